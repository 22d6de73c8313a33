"""The middleware, which checks a reply's tool calls before the agent acts on them."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse

from .._adapters import checker_for
from .._client import Checker, Client
from .._results import Posture
from ._messages import for_model
from ._recorder import Recorder, recording_models
from ._responses import checked_response


class RepairMiddleware(AgentMiddleware[Any, Any, Any]):
    """Repairs each tool call in the model's reply, before it enters the agent's state. List it first.

    `model` replaces the `provider/model` id that is sent to argrepair. With `observe`, calls are only judged.
    """

    def __init__(
        self,
        *,
        client: Client | None = None,
        model: str | None = None,
        posture: Posture | None = None,
        observe: bool = False,
    ) -> None:
        self._client, self._model, self._posture, self._observe = client, model, posture, observe

    @property
    def _checker(self) -> Checker:
        return checker_for(self._client, self._posture, self._observe)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        request = request.override(messages=for_model(request.messages))
        with recording_models() as recorder:
            response = handler(request)
        return self._check(request, response, recorder)

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        request = request.override(messages=for_model(request.messages))
        with recording_models() as recorder:
            response = await handler(request)
        return await asyncio.to_thread(self._check, request, response, recorder)

    def _check(
        self, request: ModelRequest[Any], response: ModelResponse[Any], recorder: Recorder
    ) -> ModelResponse[Any]:
        checker = self._checker
        if not checker.is_off:
            with checker.quiet_when_observing():
                return checked_response(checker, self._model, request, response, recorder)
        return response
