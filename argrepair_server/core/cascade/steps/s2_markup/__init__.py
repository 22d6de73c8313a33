"""Step 2: a model's own markup and tokens, inside what it sent."""
