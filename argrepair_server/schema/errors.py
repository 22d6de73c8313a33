class ToolError(ValueError):
    """A tool definition that cannot be used. The message names the cause."""
