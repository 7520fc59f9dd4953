"""Rewriting a checked answer: dropping what blocks it, and citing what supports it."""
