"""Reads the stop reason of Chat Completions, which the OpenAI Agents SDK does not pass on."""

import copy
from collections.abc import AsyncIterator
from typing import Any

from agents import Model, OpenAIChatCompletionsModel, OpenAIResponsesModel

from .._adapters import required_part
from .._client import NO_REASON_GIVEN

# The SDK has no public hook that sees the provider's reply, so this private method is wrapped.
_FETCH = "_fetch_response"


class StopReasonReader:
    """Notes the stop reason of the one request that is made through its `model`."""

    def __init__(self, model: Model, *, is_streamed: bool) -> None:
        self.model = self._original = model
        self._is_streamed = is_streamed
        self._reason: str | None = None
        if isinstance(model, OpenAIChatCompletionsModel) and hasattr(model, _FETCH):
            self.model = copy.copy(model)
            vars(self.model)[_FETCH] = self._fetch

    def reason(self) -> object:
        """Give the stop reason, after the reply. Raises ArgrepairError if this version of the SDK hides it."""
        if isinstance(self._original, OpenAIChatCompletionsModel):
            required_part(self._original, _FETCH, "openai-agents")
            return self._reason or (None if self._is_streamed else NO_REASON_GIVEN)
        # The SDK raises for any other status of the Responses API.
        return "completed" if isinstance(self._original, OpenAIResponsesModel) else NO_REASON_GIVEN

    async def _fetch(self, *args: Any, **keywords: Any) -> Any:
        fetched = await getattr(self._original, _FETCH)(*args, **keywords)
        if isinstance(fetched, tuple):
            return fetched[0], _Stream(fetched[1], self)
        self.read(fetched)
        return fetched

    def read(self, completion: Any) -> None:
        """Take the stop reason from a completion or from a chunk of one."""
        for choice in getattr(completion, "choices", None) or ():
            if not choice.index and choice.finish_reason:
                self._reason = choice.finish_reason


class _Stream:
    """The provider's stream, with each chunk shown to the reader."""

    def __init__(self, stream: Any, reader: StopReasonReader) -> None:
        self._stream, self._reader = stream, reader
        self._chunks = aiter(stream)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def __aiter__(self) -> AsyncIterator[Any]:
        return self

    async def __anext__(self) -> Any:
        chunk = await anext(self._chunks)
        self._reader.read(chunk)
        return chunk
