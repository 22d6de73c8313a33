class ToolError(ValueError):
    """A tool definition that cannot be used. The message names the cause."""


class TooSlow(Exception):
    """The time ran out on `value`, so there is no verdict: neither yes nor no."""

    def __init__(self, value: object, pattern: str | None = None) -> None:
        self.value, self.pattern = value, pattern
