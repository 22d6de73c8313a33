"""OpenAI's Chat Completions, and the many servers that copy it."""
