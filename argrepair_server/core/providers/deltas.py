"""Adding up a stream's deltas, in little more memory than their text takes."""

import hashlib
from collections.abc import Iterable

from ..reply.events import ReplyError
from ..syntax.errors import ReadError
from ..syntax.values import Json, dumps, from_python
from .whole import well_formed

LABELS = ("id", "type", "role", "name", "format", "index")
"""Servers repeat these in every delta, so they are not joined."""
UNPLACED = "an event may belong to a call, and cannot be placed"
_VALUE_SIZE = 64
"""What a value that is not text counts for towards the limit on what is held."""
_MAX_CHECKS = 16


class Buffer:
    """Text that grows. As a list of strings, tokens would take fifteen times the room."""

    def __init__(self) -> None:
        self._data = bytearray()

    def add(self, text: str) -> None:
        self._data += text.encode("utf-8", "surrogatepass")

    def __len__(self) -> int:
        """In bytes."""
        return len(self._data)

    def __str__(self) -> str:
        return self._data.decode("utf-8", "surrogatepass")


class Arguments(Buffer):
    """A call's arguments. Some servers send all of them so far in each delta, or all of them once more at the end."""

    def __init__(self) -> None:
        super().__init__()
        self._snapshot: str | None = ""
        """The last delta, while each has begun with the one before it."""
        self._checks = 0

    def add(self, text: str) -> None:
        if text and not self.are(text):
            is_snapshot = self._snapshot is not None and text.startswith(self._snapshot)
            self._snapshot = text if is_snapshot else None
            super().add(text)

    def are(self, text: str) -> bool:
        """Whether they are whole, and `text` only repeats them."""
        return len(text) <= len(self) <= 4 * len(text) and text == super().__str__() and self._are_whole()

    def end_before(self, text: str) -> bool:
        """Whether they are whole, and `text` starts another object."""
        return text.startswith("{") and self._are_whole()

    def _are_whole(self) -> bool:
        """Whether they are a JSON object. Each check reads them all, so after a few the answer is no."""
        if not self._data[-8:].rstrip().endswith(b"}"):
            return False
        self._checks += 1
        return self._checks <= _MAX_CHECKS and well_formed(str(self)) is not None

    def __str__(self) -> str:
        joined = super().__str__()
        if self._snapshot is None or self._snapshot == joined or well_formed(joined) is not None:
            return joined
        return self._snapshot


def as_text(arguments: Json) -> str:
    """Spell out arguments that a server has sent as a value. Raises ReplyError."""
    if arguments is None or isinstance(arguments, str):
        return arguments or ""
    try:
        return dumps(from_python(arguments))
    except ReadError:
        raise ReplyError("a call's arguments are a value that has no one reading") from None


def merge(total: dict[str, Json], delta: dict[str, Json], but: Iterable[str] = ()) -> int:
    """Add the fields of `delta` to `total`, and give the size that was added. `built` reads the total."""
    size = 0
    for key, item in delta.items():
        if item is None or key in but:
            continue
        if key not in total:
            size += _VALUE_SIZE + len(key)
        elif item == "":
            continue
        so_far = total.get(key)
        if isinstance(item, str) and key not in LABELS:
            if not isinstance(so_far, Buffer):
                so_far = total[key] = Buffer()
            so_far.add(item)
            size += len(item)
        elif isinstance(item, dict):
            total[key] = so_far if isinstance(so_far, dict) else {}
            size += merge(total[key], item)
        elif isinstance(item, list):
            total[key] = so_far if isinstance(so_far, list) else []
            size += sum(_merge_entry(total[key], entry) for entry in item)
        else:
            size += len(item) if isinstance(item, str) and item != so_far else 0
            total[key] = item
    return size


def _merge_entry(entries: list[Json], entry: Json) -> int:
    if not (isinstance(entry, dict) and "index" in entry):
        entries.append(entry)
        return _VALUE_SIZE + len(dumps(entry))
    if (total := next((other for other in entries[:-_MAX_CHECKS:-1] if is_same_entry(other, entry)), None)) is None:
        entries.append(total := {})
    return merge(total, entry)


def is_same_entry(a: Json, b: Json) -> bool:
    """Whether two entries of a list are fragments of one, as those of OpenRouter's `reasoning_details` may be."""
    if not (isinstance(a, dict) and isinstance(b, dict) and "index" in a and a["index"] == b.get("index")):
        return False
    return all(not (a.get(key) and b.get(key)) or a[key] == b[key] for key in ("type", "id"))


def built(total: Json) -> Json:
    """Copy what `merge` has added up as plain JSON."""
    if isinstance(total, dict):
        return {key: built(item) for key, item in total.items()}
    if isinstance(total, list):
        return list(map(built, total))
    return str(total) if isinstance(total, Buffer) else total


def give_ids(calls: list[dict[str, Json]], key: str, seed: Json) -> None:
    """Give an id to each call that has none of its own. Mistral's templates take only nine letters or digits."""
    taken = set()
    for at, call in enumerate(calls):
        if not (isinstance(call.get(key), str) and call[key]) or call[key] in taken:
            call[key] = hashlib.sha256(ascii((seed, at, call)).encode()).hexdigest()[:9]
        taken.add(call[key])
