"""Step 8: what is still wrong with the values."""
