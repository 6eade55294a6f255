"""Numbers as the page shows them. What is unknown is a dash."""

import functools
import math
from collections.abc import Callable
from typing import Any

_UNKNOWN = "\N{EN DASH}"
_MOST_CATEGORIES = 12
_POOLS = {"other": "(new or rare)", "missing": "(missing)"}


def _or_dash(spell: Callable[..., str]) -> Callable[..., str]:
    @functools.wraps(spell)
    def spelled(value: Any, *arguments: Any) -> str:
        return spell(value, *arguments) if isinstance(value, int | float) else _UNKNOWN

    return spelled


@_or_dash
def count(value: float) -> str:
    return f"{value:,.0f}"


@_or_dash
def fixed(value: float, places: int = 3) -> str:
    return f"{value:z,.{places}f}"


@_or_dash
def number(value: float, digits: int = 4) -> str:
    """So many significant digits, or all those before the point."""
    return f"{value:,.0f}" if 10**digits - 0.5 <= abs(value) < 1e15 else f"{value:z,.{digits}g}"


@_or_dash
def percent(value: float, places: int | None = None) -> str:
    """By default, with a second decimal near either end."""
    is_near_end = 0 < value < 0.09995 or 0.99 < value < 1
    return f"{value:.{1 + is_near_end if places is None else places}%}"


def _range_name(lower: float, upper: float) -> str:
    """Digits are added until the two ends differ. A value with a bin to itself shows alone."""
    if lower == -math.inf:
        return "any value" if upper == math.inf else f"up to {number(upper, 3)}"
    if upper == math.inf:
        return f"over {number(lower, 3)}"
    for digits in (3, 4, 5, 6):
        if number(lower, digits) != number(upper, digits):
            return f"{number(lower, digits)} to {number(upper, digits)}"
    return number(upper, 6)


def shown_bins(bins: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """With names, and without the empty ones. Of many categories, those that moved most."""
    named: list[dict[str, Any]] = []
    lower = -math.inf
    for each in bins:
        if each["kind"] == "range":
            name, lower = _range_name(lower, each["upper"]), each["upper"]
        else:
            name = each["category"] if each["kind"] == "category" else _POOLS[each["kind"]]
        if each["expected"] or each["actual"]:
            named.append(each | {"name": name})
    if bins[0]["kind"] == "range" or len(named) <= _MOST_CATEGORIES:
        return named
    return sorted(named, key=lambda each: -each["psi"])[:_MOST_CATEGORIES]


FILTERS = {each.__name__: each for each in (count, fixed, number, percent, shown_bins)}
