"""Replies are JSON, and a refusal is {"detail": why}."""

import asyncio
import contextlib
from collections.abc import Mapping
from http import HTTPStatus

import orjson
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from risq import errors
from risq.durable import ConflictError, UnknownIdError

_LINGER_SECONDS = 5
_STATUSES = {
    errors.InputError: HTTPStatus.UNPROCESSABLE_ENTITY,
    errors.DamagedFileError: HTTPStatus.UNPROCESSABLE_ENTITY,
    ConflictError: HTTPStatus.CONFLICT,
    UnknownIdError: HTTPStatus.NOT_FOUND,
}


class Json(Response):
    media_type = "application/json"

    def render(self, content: object) -> bytes:
        return orjson.dumps(content, option=orjson.OPT_APPEND_NEWLINE)


class Refusal(Json):
    def __init__(self, status: int, why: str, headers: Mapping[str, str] | None = None) -> None:
        detail = why.encode(errors="backslashreplace").decode()
        super().__init__({"detail": detail}, int(status), headers)
        if status == HTTPStatus.SERVICE_UNAVAILABLE:
            self.headers["Retry-After"] = "1"


class EarlyRefusal(Refusal):
    """For a request whose body has not all been read.

    It is sent at once, but ends only when the rest has been thrown away. Many clients read nothing
    until they have sent everything, and would see a broken connection instead of the reason.
    """

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        head = {"status": self.status_code, "headers": self.raw_headers}
        await send({"type": "http.response.start", **head})
        await send({"type": "http.response.body", "body": self.body, "more_body": True})
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_LINGER_SECONDS):
                while (await receive()).get("more_body"):
                    pass
        await send({"type": "http.response.body"})


class RefusedError(Exception):
    def __init__(self, refusal: Refusal) -> None:
        self.refusal = refusal


REFUSED = (RefusedError, errors.Error, MemoryError)


def refusal_for(error: Exception) -> Refusal:
    """What is not the request's fault is a want of memory, of disk or of a device."""
    if isinstance(error, RefusedError):
        return error.refusal
    status = next(
        (status for kind, status in _STATUSES.items() if isinstance(error, kind)),
        HTTPStatus.SERVICE_UNAVAILABLE,
    )
    return Refusal(status, str(error) or "out of memory on the host.")
