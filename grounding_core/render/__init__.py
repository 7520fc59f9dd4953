"""Terminal and HTML views of an answer and its claims."""
