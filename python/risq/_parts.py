"""The errors and warnings of a table that is computed in parts, as the whole would give them."""

import collections
import contextlib
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

from risq._warnings import warn
from risq.errors import InputError, UnseenCategoryWarning, around_row, naming_row

Warnings: TypeAlias = list[tuple[str, type[Warning]]]
_FEW_ROWS = 10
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


def _by_first_line(warned: Iterable[Warnings]) -> dict[str, tuple[str, type[Warning]]]:
    """Later lines give examples, which differ from part to part. The earliest is kept."""
    kept: dict[str, tuple[str, type[Warning]]] = {}
    for message, category in itertools.chain.from_iterable(warned):
        kept.setdefault(message.partition("\n")[0], (message, category))
    return kept


def agreed_among(warned: Sequence[Warnings], sizes: Sequence[int]) -> Warnings:
    """Each warning that all parts but tiny ones gave. One of unseen categories is about a share of
    the rows, so parts with half of them are enough."""
    votes: collections.Counter[str] = collections.Counter()
    for own, rows in zip(warned, sizes, strict=True):
        votes.update(dict.fromkeys(_by_first_line([own]), rows))
    half, whole = sum(sizes) / 2, sum(rows for rows in sizes if rows > _FEW_ROWS)
    return [
        (message, category)
        for line, (message, category) in _by_first_line(warned).items()
        if votes[line] >= (half if category is UnseenCategoryWarning else whole)
    ]


def pass_on(warned: Iterable[Warnings]) -> None:
    """Each once."""
    for message, category in _by_first_line(warned).values():
        warn(message, category)
