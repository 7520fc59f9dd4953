"""The evidence, indexed once and shared by every check."""
