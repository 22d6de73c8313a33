"""Step 1: from what was sent to one object."""
