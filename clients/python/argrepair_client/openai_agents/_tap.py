"""The stop reason of Chat Completions, which the OpenAI Agents SDK reads and does not pass on."""

import copy
from collections.abc import AsyncIterator
from typing import Any

from agents import Model, OpenAIChatCompletionsModel


class Tap:
    """Make one request through `model`. Then, if `can_hear`, `reason` is what the provider said."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.reason: str | None = None
        # This method is private to the SDK. If it goes, only a call's text shows a cut-off.
        self._fetch: Any = getattr(model, "_fetch_response", None)
        self.can_hear = bool(self._fetch) and isinstance(model, OpenAIChatCompletionsModel)
        if self.can_hear:
            self.model = copy.copy(model)
            vars(self.model)["_fetch_response"] = self._fetch_and_hear

    async def _fetch_and_hear(self, *args: Any, **keywords: Any) -> Any:
        fetched = await self._fetch(*args, **keywords)
        if isinstance(fetched, tuple):
            return fetched[0], _Stream(fetched[1], self)
        self.hear(fetched)
        return fetched

    def hear(self, completion: Any) -> None:
        for choice in getattr(completion, "choices", None) or ():
            if not choice.index and choice.finish_reason:
                self.reason = choice.finish_reason


class _Stream:
    def __init__(self, stream: Any, tap: Tap) -> None:
        self._stream, self._tap = stream, tap
        self._chunks = aiter(stream)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def __aiter__(self) -> AsyncIterator[Any]:
        return self

    async def __anext__(self) -> Any:
        chunk = await anext(self._chunks)
        self._tap.hear(chunk)
        return chunk
