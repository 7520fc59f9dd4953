"""Reads what tracers export: spans in each format, and the turn that a trace ends in."""
