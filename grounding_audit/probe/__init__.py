"""Tests a system that has no logs yet, with questions made from its documents."""
