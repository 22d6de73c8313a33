"""What a request's history says of the calls that were passed on. Only some APIs mark a result as an error."""

import contextlib
from collections.abc import Iterable

import msgspec
from msgspec import Raw

from ..core.providers.api import Api
from ..core.providers.history import is_own
from ..core.providers.request import RawRequest
from ..core.syntax.values import Json, loads_exactly
from ..rpc.messages import encode
from ..service.service import ReplyRequest, Service
from ..system.log import log_bug
from ..workspace.registry import Registry

_split = msgspec.json.Decoder(list[Raw]).decode


def look_back(service: Service, about: ReplyRequest, tools: Registry, api: Api, asked: RawRequest) -> RawRequest | None:
    """Count how the last passed calls fared. Give the request with a note after each that failed, if any did.

    A result gets the same note in every request, since prompt caches and signed thinking depend on all of the history.
    """
    try:
        messages = _messages(asked.raw(api.history_key))
        failed = [at for at, message in enumerate(messages) if api.has_failures(bytes(message))]
        read = _turns(messages, [*failed, len(messages) - 1])
        service.count_results(about, tools, list(read.values()))
        notes = service.failure_notes(about, tools, list(read.values()))
        if not notes:
            return None
        for past, note in notes:
            api.add_note(past.result, note)
        noted = {at: read[at] for at in failed}
        return asked.with_member(api.history_key, encode([noted.get(at, each) for at, each in enumerate(messages)]))
    except (ValueError, RecursionError):
        return None  # the upstream has its own words for that
    except Exception as error:
        log_bug(error)
        return None


def _messages(history: bytes) -> list[Raw]:
    with contextlib.suppress(ValueError):
        return _split(history)
    # msgspec rejects a lone surrogate, which a tool's output may have.
    listed = loads_exactly(history)
    return [Raw(encode(message)) for message in listed] if isinstance(listed, list) else []


def _turns(messages: list[Raw], ends: Iterable[int]) -> dict[int, Json]:
    """Read only the messages at `ends`, each back to the start of the model's reply before it. They come in order."""
    read: dict[int, Json] = {}
    for end in ends:
        is_in_reply = False
        for at in range(end, -1, -1):
            if at in read:
                break
            message = loads_exactly(bytes(messages[at]))
            if is_in_reply and not is_own(message):
                break
            read[at], is_in_reply = message, is_own(message)
    return dict(sorted(read.items()))
