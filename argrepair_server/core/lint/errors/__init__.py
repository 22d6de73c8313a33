"""The lints that are errors: the tool is rejected, or cannot work."""
