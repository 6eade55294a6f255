"""JSON with one meaning: what the log stores must read back as what was scored."""

import collections
import json
import math
from typing import Any, NamedTuple

import orjson

from risq._quoting import quoted
from risq.errors import InputError

MOST_BYTES = 16 << 20
_MOST_LEVELS = 64
_TOO_DEEP = f"lists and objects are nested more than {_MOST_LEVELS} deep."


class _Refused(NamedTuple):
    """Stands in for a number, so that the field that holds it can be named."""

    text: str


def _as_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    made = dict(pairs)
    if len(made) < len(pairs):
        name = collections.Counter(name for name, _ in pairs).most_common(1)[0][0]
        raise InputError(f"field {quoted(name)} is given more than once.")
    return made


def _as_float(text: str) -> float | _Refused:
    number = float(text)
    return _Refused(text) if math.isinf(number) else number


# orjson would take the last of a repeated key, and round a long integer to a float.
_DECODER = json.JSONDecoder(
    object_pairs_hook=_as_object, parse_float=_as_float, parse_constant=_Refused
)


def decode_json(data: bytes) -> Any:
    """Refuses NaN, numbers out of range, repeated keys, broken Unicode and deep nesting."""
    try:
        value = _DECODER.decode(data.decode().removeprefix("\ufeff"))
    except UnicodeDecodeError as error:
        raise InputError(f"byte {error.start + 1} is not UTF-8, which JSON must be.") from None
    except json.JSONDecodeError as error:
        problem = error.msg.removesuffix(" at")
        raise InputError(f"not valid JSON: {problem} at character {error.pos + 1}.") from None
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
    except InputError:
        raise
    except ValueError:
        raise InputError("a whole number has thousands of digits. Send it as text.") from None
    encode_json(value)
    if data.count(b"[") + data.count(b"{") > _MOST_LEVELS:
        _require_shallow(value)
    return value


def encode_json(value: object) -> bytes:
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError as error:
        _require_shallow(value)
        raise InputError(_find_problem(value, "the value") or f"{error}.") from None


def _require_shallow(value: object) -> None:
    level: list[Any] = [value]
    for _ in range(_MOST_LEVELS + 1):
        groups = [each for each in level if isinstance(each, dict | list)]
        if not groups:
            return
        level = [
            item for each in groups for item in (each.values() if isinstance(each, dict) else each)
        ]
    raise InputError(_TOO_DEEP)


def _find_problem(value: object, place: str) -> str | None:
    parts: list[tuple[object, str]] = []
    if isinstance(value, _Refused):
        return f"{place}: {quoted(value.text)} is not a finite number. If it is missing, send null."
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        return f"{place}: {quoted(value)} does not fit in 64 bits. Send it as text."
    if isinstance(value, str) and value.encode(errors="ignore").decode() != value:
        return f"{place}: {quoted(value)} has half of a surrogate pair, so it is not Unicode text."
    if isinstance(value, list):
        parts = [(item, place) for item in value]
    elif isinstance(value, dict):
        parts = [(part, f"field {quoted(pair[0])}") for pair in value.items() for part in pair]
    return next(filter(None, (_find_problem(*part) for part in parts)), None)
