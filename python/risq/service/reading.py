"""What a request holds. The content type is not looked at, so a plain `curl -d` works."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qsl

from starlette.requests import Request

from risq._quoting import quoted
from risq.durable import decode_json
from risq.errors import InputError
from risq.service.replies import EarlyRefusal, Refusal, RefusedError

MOST_REASONS = 65_535
MOST_ITEMS = 100_000
"""A body could hold millions of empty objects, each of which costs as much as an event."""
MOST_BYTES_ON_LOOP = 256 << 10
"""More is worked on in a thread, so that /health is not kept waiting."""

# One thread, since a decoded body takes many times the memory of its text.
_decoding = ThreadPoolExecutor(1, thread_name_prefix="risq-decode")


async def read_body(request: Request, most: int) -> bytes:
    """Starlette's own limit answers in plain text, without saying what the limit is."""
    for name, value in request.scope["headers"]:
        if name == b"content-length" and float(value) > most:  # int() refuses long padding
            raise _too_large(most, has_more=True)
    pieces, size, has_more = [], 0, True
    while has_more:
        message = await request.receive()
        if message["type"] == "http.disconnect":
            raise RefusedError(Refusal(HTTPStatus.BAD_REQUEST, "the body was cut short."))
        pieces.append(piece := message.get("body", b""))
        size, has_more = size + len(piece), message.get("more_body", False)
        if size > most:
            raise _too_large(most, has_more=has_more)
    return b"".join(pieces)


def _too_large(most: int, *, has_more: bool) -> RefusedError:
    why = f"the body is larger than the limit of {most >> 20:,} MiB."
    kind = EarlyRefusal if has_more else Refusal
    return RefusedError(kind(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, why))


async def read_records(body: bytes, noun: str) -> tuple[list[Any], bool]:
    """The objects of a body, and whether they came as a list."""
    try:
        if len(body) > MOST_BYTES_ON_LOOP:
            content = await asyncio.wrap_future(_decoding.submit(decode_json, body))
        else:
            content = decode_json(body)
    except InputError as error:
        raise RefusedError(Refusal(HTTPStatus.BAD_REQUEST, str(error))) from None
    if isinstance(content, dict):
        return [content], False
    if not isinstance(content, list):
        raise InputError(f"the body must be {noun}, as a JSON object, or a list of them.")
    if len(content) > MOST_ITEMS:
        why = f"the list has {len(content):,} items, and the limit is {MOST_ITEMS:,}. Split it."
        raise RefusedError(Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, why))
    return content, True


def read_reasons(request: Request) -> int:
    reasons = 0
    if query := request.scope["query_string"]:
        for name, value in parse_qsl(query.decode("latin-1"), keep_blank_values=True):
            if name != "reasons":
                raise InputError(f'the only parameter is "reasons", not {quoted(name)}.')
            if not re.fullmatch("[0-9]{1,5}", value) or (reasons := int(value)) > MOST_REASONS:
                raise InputError(
                    f'"reasons" must be a number from 0 to {MOST_REASONS:,}, such as ?reasons=3, '
                    f"not {quoted(value)}."
                )
    return reasons
