"""Step 3: keys that the schema does not declare."""
