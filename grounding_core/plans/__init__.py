"""Plans and structured output, checked before anything acts on them."""
