"""The errors and warnings of a table that is computed in parts, as the whole would give them."""

import collections
import contextlib
import re
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from risq._warnings import warn
from risq.errors import InputError

Warnings: TypeAlias = list[tuple[str, type[Warning]]]
FEW_ROWS = 10
"""A part of so few says nothing about a whole column."""

_TEXT_OR_ROW = re.compile(r'"(?!, row \d)[^"]*"|\n.*|(?<=\brow )(\d+)', re.DOTALL)
"""What is in quotes, and the expression below a message, is the user's own text."""


@contextlib.contextmanager
def counting_from(first_row: int) -> Iterator[None]:
    """Renumbers an error's rows, which a part counts from its own first. An evaluation set is
    never in parts."""
    try:
        yield
    except InputError as error:
        said = str(error)
        counted = _TEXT_OR_ROW.sub(lambda at: str(int(at[1]) + first_row) if at[1] else at[0], said)
        if counted == said or said.startswith("eval_set"):
            raise
        raise InputError(counted) from None


def agreed_among(warned: Iterable[Warnings], least: int) -> Warnings:
    """Each warning that `least` of the parts gave, once."""
    votes = collections.Counter(each for own in warned for each in dict.fromkeys(own))
    return [warning for warning, count in votes.items() if count >= least]


def pass_on(warned: Iterable[Warnings], least: int = 1) -> None:
    for message, category in agreed_among(warned, least):
        warn(message, category)
