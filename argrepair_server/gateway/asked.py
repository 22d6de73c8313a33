"""An agent's request. Its members stay as bytes until one is needed, so a long history costs next to nothing."""

from ..core.syntax.values import Json, loads_exactly
from ..rpc.messages import split


class Asked:
    def __init__(self, body: bytes) -> None:
        """Raises ValueError unless `body` is a JSON object."""
        self._body = body
        self._members = split(body)

    def raw(self, name: str) -> bytes:
        return bytes(self._members.get(name, b"null"))

    def value(self, name: str) -> Json:
        return loads_exactly(self.raw(name)) if name in self._members else None

    def mentions(self, name: str, text: bytes) -> bool:
        return text in self.raw(name)

    def whole(self) -> dict[str, Json]:
        request: dict[str, Json] = loads_exactly(self._body)
        return request
