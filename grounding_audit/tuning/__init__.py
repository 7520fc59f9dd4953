"""From marks and labels to settings."""
