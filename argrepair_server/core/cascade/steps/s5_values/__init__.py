"""Step 5: values that fail their schema, but have one reading that does not."""
