"""The way past FastAPI's router and argument solving, which cost more than scoring an event."""

from collections.abc import Awaitable, Callable, Mapping

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from risq.service.replies import REFUSED, refusal_for
from risq.service.routes import route_of

Endpoint = Callable[[Request], Awaitable[Response]]


class Shortcut:
    """Hands a POST to one of `endpoints`, by route, and any other request to the application."""

    def __init__(self, app: ASGIApp, endpoints: Mapping[str, Endpoint]) -> None:
        self._app = app
        self._endpoints = endpoints

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        endpoint = scope.get("method") == "POST" and self._endpoints.get(route_of(scope["path"]))
        if not endpoint:
            return await self._app(scope, receive, send)
        try:
            response = await endpoint(Request(scope, receive))
        except REFUSED as error:
            response = refusal_for(error)
        await response(scope, receive, send)
