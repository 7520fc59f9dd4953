"""Imports and dependencies."""
