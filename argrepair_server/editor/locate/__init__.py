"""Finding where a tool is defined in Python, TypeScript or JavaScript. The source is parsed, and never run."""
