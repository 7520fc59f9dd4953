"""Functions, classes, members and keyword arguments."""
