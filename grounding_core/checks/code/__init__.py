"""References to code: paths, lines, symbols, settings, options and imports."""
