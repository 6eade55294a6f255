"""Population stability: bins that can be stored, and what has moved between them."""

import dataclasses
import itertools
import math
from typing import Any, TypeAlias

from risq._native import call, create, lib, receiving
from risq.frame import Frame
from risq.report.parts import Part, Record, column, records

Bins: TypeAlias = dict[str, list[list[Any]]]
"""For each column, [kind, bound, share] a bin, as docs/formats.md has them."""

MODERATE, LARGE = 0.1, 0.25
_BINS = 10
_CHANCE_DEVIATIONS = 4


@dataclasses.dataclass(frozen=True)
class Shift:
    psi: float
    level: str | None
    """"moderate", "large", or None."""
    bins: list[Record]

    @property
    def missing(self) -> Record:
        return self.bins[-1]


def _stored(row: Record) -> list[Any]:
    bound = row["category"] if row["upper"] is None else row["upper"]
    if isinstance(bound, float) and math.isinf(bound):
        bound = repr(bound)  # JSON has no infinity
    return [row["kind"], bound, float(f"{row['expected']:.7g}")]


def _by_feature(table: Any) -> dict[str, list[Record]]:
    grouped = itertools.groupby(records(table), lambda row: str(row["feature"]))
    return {name: list(rows) for name, rows in grouped}


def bins_of(columns: Frame, part: Part) -> Bins:
    weights = column(part.rows, "weight")
    table = create("frame", lib.risq_psi_baseline, columns._handle, weights, _BINS)
    return {name: list(map(_stored, rows)) for name, rows in _by_feature(table).items()}


def _as_frame(bins: Bins) -> Frame:
    import pyarrow as pa

    rows = [(name, *each) for name, listed in bins.items() for each in listed]
    names, kinds, _, shares = zip(*rows, strict=True)
    uppers = [float(bound) if kind == "range" else None for _, kind, bound, _ in rows]
    categories = [bound if kind == "category" else None for _, kind, bound, _ in rows]
    columns = {
        "feature": pa.array(names, pa.string()),
        "kind": pa.array(kinds, pa.string()),
        "upper": pa.array(uppers, pa.float64()),
        "category": pa.array(categories, pa.string()),
        "expected": pa.array(shares, pa.float64()),
    }
    return Frame(pa.table(columns))


def _level(psi: float, bins: list[Record], rows: tuple[int, int]) -> str | None:
    """Between two samples of one population, the index is about chi-squared times 1/n + 1/m."""
    freedom = max(sum(1 for each in bins if each["expected"] or each["actual"]) - 1, 1)
    chance = (freedom + _CHANCE_DEVIATIONS * math.sqrt(2 * freedom)) * (1 / rows[0] + 1 / rows[1])
    if psi < max(MODERATE, chance):
        return None
    return "large" if psi >= LARGE else "moderate"


def compare(bins: Bins, expected_rows: int, columns: Frame, part: Part) -> dict[str, Shift]:
    arguments = (_as_frame(bins)._handle, columns._handle, column(part.rows, "weight"))
    with receiving("frame") as (first, index), receiving("frame") as (second, by_bin):
        call(lib.risq_psi_compare, *arguments, first, second)
    details, sizes = _by_feature(by_bin[0]), (expected_rows, len(part))
    indices = {row["feature"]: row["psi"] for row in records(index[0])}
    return {
        name: Shift(psi, _level(psi, details[name], sizes), details[name])
        for name, psi in indices.items()
    }
