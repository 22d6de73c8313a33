"""Gateways to several upstreams in one server, each on a port of its own."""

from collections.abc import Mapping

from aiohttp import web

from ..system.http.failure import Failure
from .routes import Gateway


class Ports:
    def __init__(self, gateways: Mapping[int, Gateway], anthropic_port: int | None) -> None:
        """`anthropic_port` is the one that stands in for Anthropic's own URL, if any does."""
        self._gateways, self._anthropic_port = gateways, anthropic_port
        self.requests = 0

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        self.requests += 1
        port = _port(request)
        if port == self._anthropic_port and request.path == "/messages":
            # Vercel's AI SDK adds /v1 to Anthropic's own URL, and to no other.
            request = request.clone(rel_url=request.rel_url.with_path("/v1/messages", keep_query=True))
        return await self._gateways[port].handle(request)

    def error_response(self, request: web.BaseRequest, failure: Failure) -> web.Response:
        return self._gateways[_port(request)].error_response(request, failure)

    def stopping(self, open_requests: int) -> None:
        """The agent has gone, so there is nobody to tell."""

    async def close(self) -> None:
        for gateway in self._gateways.values():
            await gateway.close()


def _port(request: web.BaseRequest) -> int:
    return int(request.get_extra_info("sockname")[1])
