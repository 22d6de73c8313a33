"""Records what the final message of a LangChain model call drops: the raw arguments and the request.

LangChain parses streamed arguments by dropping text from the end until the rest is JSON. `{"path": "a", dry: true}`
becomes `{"path": "a"}`, which is valid and is not what the model meant. Only the chunks have the text.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGenerationChunk
from langchain_core.tracers.context import register_configure_hook

from .._adapters import model_id, required_part


@dataclass
class Recording:
    """What was recorded of one call to a chat model."""

    model: str | None = None
    tools: list[Any] = field(default_factory=list)
    params: dict[str, Any] = field(default_factory=dict)
    """The request's settings, as far as the model reports them."""
    messages: list[BaseMessage] = field(default_factory=list)
    is_streamed: bool = False
    ids: list[str | None] = field(default_factory=list)
    _pieces: list[list[str]] = field(default_factory=list)
    _lengths: list[int] = field(default_factory=list)
    _places: dict[object, int] = field(default_factory=dict)

    def add(self, index: object, call_id: str | None, text: object, *, is_whole: bool = False) -> None:
        """Record a chunk of a tool call. With `is_whole`, `text` is all of its text so far, not just the new part."""
        place = None if index is None else self._places.get(index)
        # Some providers give every call the same index.
        if place is None or (call_id and self.ids[place] not in (None, call_id)):
            place = self._places[index] = len(self.ids)
            self.ids.append(None)
            self._pieces.append([])
            self._lengths.append(0)
        self.ids[place] = call_id or self.ids[place]
        if isinstance(text, str) and (piece := text[self._lengths[place] :] if is_whole else text):
            self._pieces[place].append(piece)
            self._lengths[place] += len(piece)

    def arguments(self, call_id: str | None, parsed: object, *, trusts_text: bool) -> object:
        """Give a call's arguments: the model's text if it is known, and otherwise `parsed`."""
        if call_id is None or self.ids.count(call_id) != 1:
            return parsed
        pieces = self._pieces[self.ids.index(call_id)]
        # When a provider sends an object, LangChain writes this text itself. It looks complete even if the call was
        # cut off, so it must not pass for the model's own.
        rewritten = (json.dumps(parsed), json.dumps(parsed, ensure_ascii=False))
        if not trusts_text and len(pieces) == 1 and pieces[0] in rewritten:
            return parsed
        return "".join(pieces) or parsed


class Recorder(BaseCallbackHandler):
    """Records each call to a chat model, through LangChain's public callbacks."""

    run_inline = True
    raise_error = True

    def __init__(self) -> None:
        self._runs: dict[UUID, Recording] = {}

    def recording_of(self, call_ids: set[str | None]) -> Recording:
        """Find the recording that has these calls. Other middleware may have called models too, or one twice."""
        # A callback that LangChain no longer has is never called, and a cut-off stream would pass for a whole reply.
        for callback in ("on_chat_model_start", "on_llm_new_token", "on_stream_event"):
            required_part(BaseCallbackHandler, callback, "langchain")
        runs = [*reversed(self._runs.values())]
        streamed = (run for run in runs if call_ids.intersection(run.ids))
        return next(streamed, None) or next((run for run in runs if not run.ids), Recording())

    def on_chat_model_start(self, serialized: Any, messages: Any, *, run_id: UUID, **more: Any) -> None:
        metadata, params = more.get("metadata") or {}, more.get("invocation_params") or {}
        model = model_id(metadata.get("ls_provider"), metadata.get("ls_model_name"))
        tools = params.get("tools")
        params = {**params, "max_tokens": params.get("max_tokens") or metadata.get("ls_max_tokens")}
        self._runs[run_id] = Recording(model, tools if isinstance(tools, list) else [], params, messages[0])

    def on_llm_new_token(self, token: Any, *, run_id: UUID, **more: Any) -> None:
        run, chunk = self._streaming(run_id), more.get("chunk")
        if isinstance(chunk, ChatGenerationChunk) and isinstance(chunk.message, AIMessageChunk):
            for piece in chunk.message.tool_call_chunks:
                run.add(piece.get("index"), piece.get("id"), piece.get("args"))

    def on_stream_event(self, event: Any, *, run_id: UUID, **more: Any) -> None:
        """Record an event of the content-block protocol, which has all of a call's text so far."""
        run = self._streaming(run_id)
        block = (event.get("delta") or {}).get("fields") or event.get("content") or {}
        if block.get("type") == "tool_call_chunk":
            run.add(event.get("index"), block.get("id"), block.get("args"), is_whole=True)

    def _streaming(self, run_id: UUID) -> Recording:
        run = self._runs.setdefault(run_id, Recording())
        run.is_streamed = True
        return run


_current: ContextVar[Recorder | None] = ContextVar("argrepair_recorder", default=None)
register_configure_hook(_current, inheritable=True)


@contextmanager
def recording_models() -> Iterator[Recorder]:
    recorder = Recorder()
    token = _current.set(recorder)
    try:
        yield recorder
    finally:
        _current.reset(token)
