"""The model wrapper, which checks a reply's function calls before the runner acts on them."""

import asyncio
import contextlib
import functools
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import replace
from typing import Any, Literal

from agents import (
    AgentOutputSchemaBase,
    Handoff,
    Model,
    ModelResponse,
    ModelSettings,
    MultiProvider,
    OpenAIChatCompletionsModel,
    OpenAIResponsesModel,
    Tool,
    TResponseInputItem,
    Usage,
)
from agents.items import TResponseStreamEvent
from openai.types.responses import Response

from .._adapters import checker_for, model_id
from .._client import Checker, Client
from .._results import Posture
from ._events import checked_events, completed_response
from ._exchange import Exchange
from ._history import Notes, for_model
from ._questions import Judged, Output
from ._stop_reason import StopReasonReader

_Ask = Callable[[list[Any]], Awaitable[Judged | None]]
"""Sends the request again with more items, and gives the model's answer."""


class RepairModel(Model):
    """Repairs each function call in the reply of `wrapped`, a model or a model's name, before the runner sees it.

    `model` replaces the `provider/model` id that is sent to argrepair. With `observe`, calls are only judged.
    """

    def __init__(
        self,
        wrapped: Model | str,
        *,
        client: Client | None = None,
        model: str | None = None,
        posture: Posture | None = None,
        observe: bool = False,
    ) -> None:
        self._wrapped, self._client, self._id = wrapped, client, model
        self._posture, self._observe = posture, observe
        self._name = wrapped if isinstance(wrapped, str) else None
        self._notes = Notes()

    @property
    def _checker(self) -> Checker:
        return checker_for(self._client, self._posture, self._observe)

    @property
    def _model(self) -> Model:
        # Looked up on first use: a provider needs its API key at once, and agents are often built at import time.
        if isinstance(self._wrapped, str):
            self._wrapped = MultiProvider().get_model(self._wrapped)
        return self._wrapped

    def __getattr__(self, name: str) -> Any:
        """Forward the optional attributes that the runner looks for on any model."""
        if name in ("model", "_supports_default_prompt_cache_key"):
            return getattr(self._model, name)
        raise AttributeError(name)

    def get_default_model_settings(self) -> ModelSettings | None:
        return self._model.get_default_model_settings()

    def _get_request_settings(self, settings: ModelSettings, **keywords: Any) -> ModelSettings:
        return self._model._get_request_settings(settings, **keywords)

    def get_live_input_mode(self) -> Literal["steer", "queue", "defer"]:
        return self._model.get_live_input_mode()

    def get_retry_advice(self, request: Any) -> Any:
        return self._model.get_retry_advice(request)

    async def close(self) -> None:
        if not isinstance(self._wrapped, str):
            await self._wrapped.close()

    async def _cleanup_on_run_end(self, owner: object) -> None:
        await self._model._cleanup_on_run_end(owner)

    async def get_response(
        self,
        system_instructions: str | None,
        input: str | list[TResponseInputItem],
        model_settings: ModelSettings,
        tools: list[Tool],
        output_schema: AgentOutputSchemaBase | None,
        handoffs: list[Handoff[Any, Any]],
        *more: Any,
        **keywords: Any,
    ) -> ModelResponse:
        shown, reader = for_model(input, self._notes), StopReasonReader(self._model, is_streamed=False)
        exchange = Exchange(
            reader, system_instructions, shown, model_settings, tools, output_schema, handoffs, more, keywords
        )
        response = await reader.model.get_response(*exchange.arguments, **keywords)

        async def ask(items: list[Any]) -> Judged:
            again = exchange.followed_by(items, StopReasonReader(self._model, is_streamed=False))
            answer = await again.reader.model.get_response(*again.arguments, **keywords)
            total = Usage()
            total.add(response.usage)
            total.add(answer.usage)
            response.usage = total
            return await self._judge(again, answer.output, answer.usage.output_tokens)

        output = await self._check(exchange, response.output, response.usage.output_tokens, ask)
        return response if output == response.output else replace(response, output=output)

    async def stream_response(
        self,
        system_instructions: str | None,
        input: str | list[TResponseInputItem],
        model_settings: ModelSettings,
        tools: list[Tool],
        output_schema: AgentOutputSchemaBase | None,
        handoffs: list[Handoff[Any, Any]],
        *more: Any,
        **keywords: Any,
    ) -> AsyncIterator[TResponseStreamEvent]:
        shown, reader = for_model(input, self._notes), StopReasonReader(self._model, is_streamed=True)
        exchange = Exchange(
            reader, system_instructions, shown, model_settings, tools, output_schema, handoffs, more, keywords
        )
        events = reader.model.stream_response(*exchange.arguments, **keywords)
        try:
            check = functools.partial(self._check_streamed, exchange)
            async for event in checked_events(events, check, may_change=not self._checker.is_passive):
                yield event
        finally:
            if close := getattr(events, "aclose", None):
                await close()

    async def _check_streamed(self, exchange: Exchange, response: Response, has_ended: bool) -> Response:
        usage = response.usage

        async def ask(items: list[Any]) -> Judged | None:
            nonlocal usage
            again = exchange.followed_by(items, StopReasonReader(self._model, is_streamed=True))
            answer = await completed_response(again.reader.model.stream_response(*again.arguments, **again.keywords))
            if usage and answer and answer.usage:
                counts = ("input_tokens", "output_tokens", "total_tokens")
                usage = usage.model_copy(
                    update={key: getattr(usage, key) + getattr(answer.usage, key) for key in counts}
                )
            return await self._judge(again, answer.output, _output_tokens(answer)) if answer else None

        output = await self._check(exchange, response.output, _output_tokens(response), ask if has_ended else None)
        return response.model_copy(update={"output": output, "usage": usage})

    async def _check(self, exchange: Exchange, sent: Output, tokens: int, ask: _Ask | None) -> Output:
        checker = self._checker
        if not checker.is_off:
            with checker.quiet_when_observing():
                judged = await self._judge(exchange, sent, tokens)
                if ask and judged.has_question:
                    # If the request fails, the question is the call's result, and the model answers in its next turn.
                    with contextlib.suppress(Exception):
                        answer = await ask(judged.question())
                        judged = judged.with_answer(sent, answer) if answer else judged
                output, notes = exchange.apply(judged)
                for call, note in notes:
                    self._notes.remember(call, note)
                return output
        return sent

    async def _judge(self, exchange: Exchange, sent: Output, tokens: int) -> Judged:
        return await asyncio.to_thread(exchange.judge, self._checker, self._id or self._model_id(), sent, tokens)

    def _model_id(self) -> str | None:
        if self._name and "/" in self._name:
            return self._name.removeprefix("litellm/").removeprefix("any-llm/")
        is_openai = isinstance(self._model, (OpenAIChatCompletionsModel, OpenAIResponsesModel))
        return model_id("openai" if is_openai else None, getattr(self._model, "model", None))


def _output_tokens(response: Response) -> int:
    return response.usage.output_tokens if response.usage else 0
