"""What an agent says that it did, held against its tool calls."""
