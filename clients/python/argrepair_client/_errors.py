"""What the client raises."""


class ArgrepairError(Exception):
    """A call could not be checked, so it must not be run. A refusal is not an error, but a Result."""


class ServerUnavailable(ArgrepairError):
    """The server cannot be started, keeps ending, or did not answer in time."""


class ToolRejected(ArgrepairError):
    """Some tool definitions cannot be used. `reasons` says why, by name."""

    def __init__(self, reasons: dict[str, str]) -> None:
        super().__init__(reasons)
        self.reasons = reasons

    def __str__(self) -> str:
        return "; ".join(f"the tool {name} is rejected: {reason}" for name, reason in self.reasons.items())
