"""What exists in a folder, whether it was retrieved or not."""
