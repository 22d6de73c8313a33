"""What ends a request early."""


class Failure(Exception):
    """The client gets this as its protocol's own error, and the terminal shows it."""

    was_sent = True
    """False where it is certain that the upstream never had the request."""

    def __init__(self, status: int, message: str, quoted: str = "") -> None:
        """`message` holds nothing of the request or the reply. `quoted` may, so it is for the agent alone."""
        super().__init__(message)
        self.status, self.message, self._quoted = status, message, quoted

    @property
    def for_the_agent(self) -> str:
        return f"argrepair: {self.message}. {self._quoted}".rstrip()


def too_large(status: int, what: str, limit: int) -> Failure:
    return Failure(status, f"{what} is over the limit of {limit >> 20} MiB")
