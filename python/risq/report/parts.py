"""Sets of scored rows, and the few ways in which the report reads a frame."""

import dataclasses
import functools
import math
from collections.abc import Iterable, Mapping
from typing import Any, Self, TypeAlias

from risq._frames.convert import Needs, as_frame
from risq._models.examples import Examples
from risq._native import Handle, ffi
from risq._units import is_time_type
from risq.errors import InputError
from risq.frame import Column, Frame
from risq.scorer import ScoredExamples, Scorer

Record: TypeAlias = dict[str, Any]
"""A row of a small table, in which null is None."""

_SEED = 0
"""That of a risq_parts' samples."""


def records(table: Frame | Handle) -> list[Record]:
    frame = table if isinstance(table, Frame) else Frame._wrap(table)
    columns = {name: frame[name].to_numpy().tolist() for name in frame.columns}
    return [
        {name: known(value) for name, value in zip(columns, row, strict=True)}
        for row in zip(*columns.values(), strict=True)
    ]


def known(value: Any) -> Any:
    return None if isinstance(value, float) and math.isnan(value) else value


def column(rows: Frame, name: str) -> Handle:
    """NULL if there is none."""
    return rows[name]._handle if name in rows.columns else ffi.NULL


@dataclasses.dataclass(frozen=True)
class Part:
    """`rows` has row, label and score, and whichever of weight, time, id and amount there are.

    `features` may be those of only one sample.
    """

    features: Frame
    rows: Frame

    @classmethod
    def of(cls, examples: ScoredExamples) -> Self:
        rows = Frame({"row": examples.rows, "label": examples.labels, "score": examples.scores})
        if examples.weights is not None:
            rows["weight"] = examples.weights
            rows = rows.with_columns(weight="coalesce(weight, 1)")
        return cls(examples.features, rows)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def weight(self) -> str:
        """As an expression."""
        return "weight" if "weight" in self.rows.columns else "1"

    @property
    def labelled(self) -> "Part":
        return self if self._fewer_labelled is None else self._fewer_labelled

    @functools.cached_property
    def _fewer_labelled(self) -> "Part | None":
        """None for all. A part that held itself would keep its card's memory until a collection."""
        is_weighted = "weight" in self.rows.columns
        if not is_weighted and records(self.rows.agg(n="count(label)"))[0]["n"] == len(self):
            return None
        kept = self.rows.select(kept=f"not is_null(label) and {self.weight} > 0")["kept"]
        rows = self.rows.filter(kept)
        return None if len(rows) == len(self) else Part(self.features.filter(kept), rows)

    @functools.cached_property
    def period(self) -> tuple[Any, Any] | None:
        """The first and last times, as NumPy's."""
        if "time" not in self.rows.columns:
            return None
        ends = self.rows.agg(first="min(time)", last="max(time)")
        return ends["first"].to_numpy()[0], ends["last"].to_numpy()[0]

    def sample(self, most: int) -> "Part":
        """The draw depends only on the seed and the length, so both frames keep the same rows."""
        if len(self) <= most:
            return self
        rows = self.rows.sample(most, random_state=_SEED)
        if len(self.features) < len(self):  # the fit has drawn them, and kept their order
            return Part(self.features, rows.sort("row"))
        return Part(self.features.sample(most, random_state=_SEED), rows)

    def beside(self, columns: Frame) -> "Part":
        """With its own rows of columns that have a row for every event."""
        if not columns.columns:
            return self
        rows, taken = self.rows[:], columns.take(self.rows["row"])
        for name in taken.columns:
            rows[name] = taken[name]
        return Part(self.features, rows)

    def examples(self, features: Frame | None = None) -> Examples:
        frame = self.features if features is None else features
        return Examples(frame._handle, column(self.rows, "label"), column(self.rows, "weight"))


def is_time(values: Column) -> bool:
    return is_time_type(values.type)


def check_amount(events: object, amount: str | None) -> None:
    if amount is not None:
        values = Frame._wrap(as_frame(events, Needs([amount])))[amount]
        if values.type == "text" or is_time(values):
            raise InputError(f'the amount, "{amount}", must be a column of numbers')


def columns_among(scorer: Scorer, events: object, optional: Iterable[str | None]) -> Frame:
    """These and the columns that scoring reads. The others may hold anything."""
    needs = Needs(scorer._needs().required, set(optional).__contains__)
    return Frame._wrap(scorer._as_read(as_frame(events, needs)))


def side_columns(scorer: Scorer, events: object, roles: Mapping[str, str | None]) -> Frame:
    """Those of the named columns that the events have, each called by its role."""
    names = {role: name for role, name in roles.items() if name is not None}
    check_amount(events, names.get("amount"))
    given = columns_among(scorer, events, names.values())
    found = {role: given[name] for role, name in names.items() if name in given.columns}
    if "time" in found and not is_time(found["time"]):
        del found["time"]  # a scorer that never reads its time takes any column for it
    return Frame(found)
