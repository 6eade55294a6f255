"""The errors and warnings of a table that is computed in parts, as the whole would give them."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from risq._native import call_settings, lib
from risq._warnings import Withheld, warn
from risq.errors import InputError, UnseenCategoryWarning, around_row, naming_row

Warnings: TypeAlias = list[Withheld]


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


def as_part(repeated_rows: int = 0) -> contextlib.AbstractContextManager[None]:
    """Models then count unseen categories, for `pass_on` to judge, so warnings must be withheld.
    The first `repeated_rows` were in an earlier part too."""
    return call_settings(repeated_rows=repeated_rows)


def pass_on(warned: Iterable[Warnings]) -> None:
    """Each warning once, but one of unseen categories only if all the parts together deserve it."""
    totals: dict[tuple[str, type[Warning]], tuple[int, int]] = {}
    for own in warned:
        for key, (unseen, surplus) in {(x.message, x.category): x.counts for x in own}.items():
            before = totals.get(key, (0, 0))
            totals[key] = before[0] + unseen, before[1] + surplus
    for (message, category), counts in totals.items():
        if category is not UnseenCategoryWarning or lib.risq_unseen_are_many(*counts):
            warn(message, category, counts)
