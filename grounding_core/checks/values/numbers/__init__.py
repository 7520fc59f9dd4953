"""Quantities: looked up, derived, or missing."""
