"""What every request passes through: the check of who sent it, and its measurement."""

import asyncio
import hmac
import time
from http import HTTPStatus

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from risq.service.address import TOKEN_VARIABLE, is_loopback
from risq.service.metrics import Metrics
from risq.service.replies import EarlyRefusal, Refusal

OPEN_ROUTE = "/health"
"""Needs no token, since a load balancer's probe often cannot send one."""
_NEEDS_TOKEN = f"Start the server with a token ({TOKEN_VARIABLE} or --token-file) to allow it."


class Gate:
    """With no token, it keeps out web pages, which a browser lets post to any address.

    A page of another site gives itself away by Origin. One whose own name has been pointed at this
    machine gives itself away by Host.
    """

    def __init__(self, app: ASGIApp, token: bytes | None, host: str, metrics: Metrics) -> None:
        self._app = app
        self._token = token
        self._names = {"localhost", host.lower()}
        self._metrics = metrics
        self._usual_host = b""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started = time.perf_counter()
        status = 0

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await (self._objection(scope) or self._app)(scope, receive, send_noting_status)
        except asyncio.CancelledError:  # uvicorn would print a traceback and answer 500
            if not status:
                stopping = Refusal(HTTPStatus.SERVICE_UNAVAILABLE, "the server is stopping.")
                await stopping(scope, receive, send_noting_status)
        finally:
            seconds = time.perf_counter() - started
            self._metrics.count_request(scope["path"], int(status or 500), seconds)

    def _objection(self, scope: Scope) -> Refusal | None:
        headers: dict[bytes, bytes] = dict(scope["headers"])
        if self._token is None:
            return self._objection_to_page(headers.get(b"host", b""), headers.get(b"origin"))
        scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
        is_bearer = scheme.lower() == b"bearer"
        is_right = is_bearer and hmac.compare_digest(given.strip(), self._token)
        if is_right or scope["path"] == OPEN_ROUTE:
            return None
        if is_bearer:
            why, challenge = "the bearer token is wrong.", 'Bearer error="invalid_token"'
        else:
            why, challenge = 'send the header "Authorization: Bearer TOKEN".', "Bearer"
        return EarlyRefusal(HTTPStatus.UNAUTHORIZED, why, {"WWW-Authenticate": challenge})

    def _objection_to_page(self, host: bytes, origin: bytes | None) -> Refusal | None:
        if host and host != self._usual_host:
            name = _without_port(host.decode("latin-1").lower())
            if name not in self._names and not is_loopback(name):
                why = f"the Host header is not localhost or a loopback address. {_NEEDS_TOKEN}"
                return EarlyRefusal(HTTPStatus.FORBIDDEN, why)
            self._usual_host = host
        if origin is not None and origin != b"http://" + host:
            why = f"the Origin header says that another site's page sent this. {_NEEDS_TOKEN}"
            return EarlyRefusal(HTTPStatus.FORBIDDEN, why)
        return None


def _without_port(host: str) -> str:
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
