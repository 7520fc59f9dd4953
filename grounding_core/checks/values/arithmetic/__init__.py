"""Calculations that an answer writes out."""
