"""The values that an agent passes to a tool, held against what it was given."""
