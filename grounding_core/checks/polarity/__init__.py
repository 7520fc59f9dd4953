"""Denials, directions and comparisons."""
