"""Step 6: the unknown keys that are left."""
