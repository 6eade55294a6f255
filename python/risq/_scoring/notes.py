"""Thresholds and the live engine's options, which a scorer keeps as JSON in its notes."""

import datetime
import json
import math
import numbers
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from risq._arguments import size_in_bytes
from risq._units import as_duration, is_duration, length_of
from risq.errors import InputError

DECISION_NOTE = "decision"
LIVE_NOTE = "live"

THRESHOLDS = ("review", "decline")
LIMITS = ("max_ahead", "max_gap")
DURATIONS = ("lateness", *LIMITS)
OPTIONS = (*DURATIONS, "memory_limit")

Options: TypeAlias = dict[str, Any]

_NO_LIMIT = "none"


def _require_among(given: object, known: tuple[str, ...], what: str) -> None:
    if not isinstance(given, Mapping):
        raise InputError(f"{what} must be a dict, not {given!r:.80}")
    for name in given:
        if name not in known:
            raise InputError(f"{name!r:.80} is not one of the {what}: {', '.join(known)}")


def checked_thresholds(given: Mapping[str, Any]) -> dict[str, float]:
    """Without those that are None."""
    _require_among(given, THRESHOLDS, "thresholds")
    thresholds = {}
    for name in THRESHOLDS:
        if (value := given.get(name)) is None:
            continue
        is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
        if not is_number or not abs(value) < 1e308:
            raise InputError(f"{name} must be a score, such as 0.5, not {value!r:.80}")
        thresholds[name] = float(value)
    if thresholds.get("review", -math.inf) > thresholds.get("decline", math.inf):
        raise InputError(
            f"review ({thresholds['review']}) must not be above decline ({thresholds['decline']})"
        )
    return thresholds


def _duration(name: str, value: object) -> str | None:
    if isinstance(value, datetime.timedelta) and value.days >= 0:
        return as_duration(length_of(value))
    if name in LIMITS and (value is None or value == _NO_LIMIT):
        return None
    if is_duration(value):
        return value
    other = f', or "{_NO_LIMIT}"' if name in LIMITS else ""
    raise InputError(f'{name} must be a duration such as "30s" or "1d"{other}, not {value!r:.80}')


def checked_options(given: Mapping[str, Any]) -> Options:
    """As C takes them. None turns one of the LIMITS off, and otherwise stands for not given."""
    _require_among(given, OPTIONS, "live options")
    return {
        name: _duration(name, given[name])
        if name in DURATIONS
        else size_in_bytes(given[name], name)
        for name in OPTIONS
        if name in given and (given[name] is not None or name in LIMITS)
    }


def as_note(name: str, settings: Mapping[str, Any]) -> dict[str, str]:
    return {name: json.dumps(settings)} if settings else {}


def from_note(
    notes: Mapping[str, str], name: str, check: Callable[[Any], dict[str, Any]]
) -> dict[str, Any]:
    try:
        return check(json.loads(notes.get(name, "{}")))
    except ValueError as error:
        raise InputError(f'the scorer\'s "{name}" note is not valid: {error}') from None
