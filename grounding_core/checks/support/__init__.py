"""Whole sentences, scored by their overlap with the evidence."""
