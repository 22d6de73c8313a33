"""Text in, JSON values out. Pure, and knows nothing of schemas."""
