"""What an agent's tools did and printed."""
