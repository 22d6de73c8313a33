"""For a tool's author: `check`, the report behind `stats`, and `replay`."""
