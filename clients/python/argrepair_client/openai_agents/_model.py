"""The model wrapper, which checks a reply's function calls before the runner acts on them."""

import asyncio
import functools
from collections.abc import AsyncIterator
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
)
from agents.items import TResponseOutputItem, TResponseStreamEvent

from .._adapters import checker_for, model_id
from .._client import Checker, Client
from .._results import Posture
from ._events import checked_events
from ._exchange import Exchange
from ._history import Hints, for_model
from ._refusals import real_tools
from ._stop_reason import StopReasonReader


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
        self._hints = Hints()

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
        shown = for_model(input, self._hints)
        reader = StopReasonReader(self._model, is_streamed=False)
        exchange = Exchange(
            reader, system_instructions, shown, model_settings, tools, output_schema, handoffs, keywords
        )
        request = (system_instructions, shown, model_settings, real_tools(tools), output_schema, handoffs)
        response = await reader.model.get_response(*request, *more, **keywords)
        output = await self._check(exchange, response.output, response.usage.output_tokens)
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
        shown = for_model(input, self._hints)
        reader = StopReasonReader(self._model, is_streamed=True)
        exchange = Exchange(
            reader, system_instructions, shown, model_settings, tools, output_schema, handoffs, keywords
        )
        request = (system_instructions, shown, model_settings, real_tools(tools), output_schema, handoffs)
        events = reader.model.stream_response(*request, *more, **keywords)
        try:
            check = functools.partial(self._check, exchange)
            async for event in checked_events(events, check, may_change=not self._checker.is_passive):
                yield event
        finally:
            if close := getattr(events, "aclose", None):
                await close()

    async def _check(
        self, exchange: Exchange, sent: list[TResponseOutputItem], tokens: int
    ) -> list[TResponseOutputItem]:
        checker = self._checker
        if not checker.is_off:
            with checker.quiet_when_observing():
                output, hints = await asyncio.to_thread(
                    exchange.check, checker, self._id or self._model_id(), sent, tokens
                )
                for call, found in hints:
                    self._hints.remember(call, found)
                return output
        return sent

    def _model_id(self) -> str | None:
        if self._name and "/" in self._name:
            return self._name.removeprefix("litellm/").removeprefix("any-llm/")
        is_openai = isinstance(self._model, (OpenAIChatCompletionsModel, OpenAIResponsesModel))
        return model_id("openai" if is_openai else None, getattr(self._model, "model", None))
