"""The errors and warnings of a table that is computed in parts, as the whole would give them."""

import collections
import contextlib
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from risq._warnings import warn
from risq.errors import InputError, around_row, naming_row

Warnings: TypeAlias = list[tuple[str, type[Warning]]]
FEW_ROWS = 10
"""A part of so few says nothing about a whole column."""


@contextlib.contextmanager
def counting_from(first_row: int) -> Iterator[None]:
    """Renumbers an error's row, which a part counts from its own first."""
    try:
        yield
    except InputError as error:
        if error.row is None:
            raise
        before, after = around_row(error, error.row)
        raise naming_row(type(error), before, first_row + error.row, after) from None


def agreed_among(warned: Iterable[Warnings], least: int) -> Warnings:
    """Each warning that `least` of the parts gave, once."""
    votes = collections.Counter(each for own in warned for each in dict.fromkeys(own))
    return [warning for warning, count in votes.items() if count >= least]


def pass_on(warned: Iterable[Warnings], least: int = 1) -> None:
    for message, category in agreed_among(warned, least):
        warn(message, category)
