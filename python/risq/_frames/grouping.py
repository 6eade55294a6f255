"""A frame's groups and summaries."""

import numbers
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Generic, Self, TypeVar

from risq._arguments import as_list
from risq._frames import hints
from risq._frames.base import FrameBase
from risq._frames.rows import Wanted, named_texts
from risq._native import Handle, encode, lib
from risq.errors import InputError

Grouped = TypeVar("Grouped", bound=FrameBase)


class GroupBy(Generic[Grouped]):
    """A frame and some keys, waiting for `agg`."""

    def __init__(self, frame: Grouped, keys: list[tuple[Handle, Handle]]) -> None:
        self._frame = frame
        self._keys = keys

    def agg(self, /, *aggregates: Wanted, **named: str) -> Grouped:
        """A row for each group, ordered by the keys, with the keys and then the aggregates.

        An aggregate is an expression such as "sum(amount, where=fraud) / count()". Name it with a
        dict or a keyword; otherwise its text is its name.
        """
        keys, listed = self._keys, named_texts((*aggregates, named), ())
        try:
            return self._frame._derive(
                lib.risq_frame_aggregate, keys, len(keys), listed, len(listed)
            )
        except InputError as error:
            texts = (
                x
                for each in (*aggregates, named)
                if isinstance(each, Mapping)
                for x in each.values()
            )
            bare = next((x for x in texts if x in hints.AGGREGATES), None)
            if bare is None or f'no column "{bare}"' not in str(error):
                raise
            call = hints.AGGREGATES[bare]
            raise InputError(f'"{bare}" is no aggregate. Write a call: "{call}"') from None

    if not TYPE_CHECKING:  # a type checker would then let any name pass

        def __getattr__(self, name):
            raise hints.no_attribute(self, name, hints.OF_GROUPS.get(name))


class Summaries(FrameBase):
    def group_by(self, /, *keys: Wanted, **named: str) -> GroupBy[Self]:
        """Keys are columns' names or row-wise expressions, which a dict or a keyword can name.
        Rows with a null key form a group too."""
        listed = named_texts((*keys, named), self.columns)
        if not listed:
            raise InputError("group_by needs a key. For the whole frame, use frame.agg.")
        return GroupBy(self, listed)

    def agg(self, /, *aggregates: Wanted, **named: str) -> Self:
        """One row of aggregates over the whole frame, given as to `group_by(...).agg`."""
        return GroupBy(self, []).agg(*aggregates, **named)

    def value_counts(self, *keys: Wanted, name: str = "count") -> Self:
        """The rows that have each set of keys, commonest first. By default, of all columns."""
        listed = named_texts(keys or self.columns, self.columns)
        return self._derive(lib.risq_frame_value_counts, listed, len(listed), encode(name, "name"))

    def quantile(self, levels: float | Iterable[float] = 0.5) -> Self:
        """A row for each level, from 0 to 1, with the quantiles of every column of numbers."""
        listed = as_list(levels)
        if not all(isinstance(level, numbers.Real) for level in listed):
            raise InputError(f"levels must be numbers from 0 to 1, not {levels!r:.80}")
        return self._derive(lib.risq_frame_quantiles, list(map(float, listed)), len(listed))

    def describe(self) -> Self:
        """Each column's count, nulls, mean, std, min, quartiles and max."""
        return self._derive(lib.risq_frame_describe)
