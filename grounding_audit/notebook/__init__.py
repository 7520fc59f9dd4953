"""Exploring reports in a notebook."""
