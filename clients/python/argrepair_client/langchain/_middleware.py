"""The middleware, which checks a reply's tool calls before the agent acts on them."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse

from .._adapters import checker_for
from .._client import Checker, Client
from .._results import Posture
from ._messages import for_model
from ._responses import checked_response
from ._tap import Tap, listening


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
        with listening() as tap:
            response = handler(request.override(messages=for_model(request.messages)))
        return self._check(request, response, tap)

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        with listening() as tap:
            response = await handler(request.override(messages=for_model(request.messages)))
        return await asyncio.to_thread(self._check, request, response, tap)

    def _check(self, request: ModelRequest[Any], response: ModelResponse[Any], tap: Tap) -> ModelResponse[Any]:
        checker = self._checker
        if not checker.is_off:
            with checker.sparing_the_host():
                return checked_response(checker, self._model, request, response, tap)
        return response
