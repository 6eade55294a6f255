"""The order of categories in training, which gives them the codes that XGBoost knows them by.

A model matches categories by value and does not depend on it, so it travels as a note.
"""

import contextlib
import functools
import json
from collections.abc import Mapping
from typing import Any, TypeAlias

from risq.errors import DamagedFileError

ORDERS_NOTE = "risq_category_orders"

Orders: TypeAlias = Mapping[int, list[str]]
"""From a feature's place to its categories by code, for the features where that is known."""


def as_notes(orders: Orders) -> dict[str, str]:
    return {ORDERS_NOTE: json.dumps(orders, ensure_ascii=False)} if orders else {}


def _is_order(texts: Any) -> bool:
    are_texts = isinstance(texts, list) and all(isinstance(text, str) for text in texts)
    return are_texts and len(set(texts)) == len(texts)


@functools.lru_cache(maxsize=16)
def _parsed(note: str) -> Orders:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(orders := json.loads(note), dict) and all(map(_is_order, orders.values())):
            return {int(place): texts for place, texts in orders.items()}
    raise DamagedFileError(f"the attribute {ORDERS_NOTE} does not list features' categories")


def orders_in(notes: Mapping[str, str]) -> Orders:
    return _parsed(notes.get(ORDERS_NOTE, "{}"))


def extended(order: list[str], more: list[str]) -> list[str]:
    """New categories get the next codes."""
    return list(dict.fromkeys([*order, *more]))
