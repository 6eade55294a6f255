"""Features cut into bins once, for many fits."""

import dataclasses
import math

from risq._arguments import whole_number
from risq._frames.convert import Needs, optional_column
from risq._frames.handles import copied, copied_column
from risq._models.examples import Examples
from risq._models.table import Table, empty_error
from risq._native import Handle, create, lib, operation
from risq._quoting import counted
from risq.errors import InputError


class Bins:
    """Stands in for `X` in any tree estimator with the same `max_bin`, and spares it the binning.

    The model is the one that `X` itself gives. Rows of weight 0 take no part in the cuts, so a fit
    that has some needs bins with the same `sample_weight`. `absent` is what a sparse `X` holds
    where it stores nothing: NaN for boosting, 0 for forests. It keeps a copy of the values, so
    later changes to `X` do not reach it.
    """

    def __init__(
        self,
        X: object,
        *,
        max_bin: int = 256,
        sample_weight: object = None,
        absent: float = math.nan,
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.max_bin = whole_number(max_bin, "max_bin")
        with operation(device, n_jobs) as usage:
            self._table = Table(X, absent)
            self._table.frame = copied(self._table.frame)
            weights = optional_column(sample_weight, "sample_weight")
            parts = self._table.frame, weights and copied_column(weights)
            self._handle = create("bins", lib.risq_bins_create, *parts, self.max_bin, main=True)
        self.device = usage.device

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of features."""
        return self._table.shape

    def __len__(self) -> int:
        return self.shape[0]

    def __reduce__(self) -> tuple[object, ...]:
        raise TypeError("Bins cannot be pickled. Pass X itself, and bin it in each process.")

    def __repr__(self) -> str:
        rows, width = self.shape
        size = f"{counted(rows, 'row')}, {counted(width, 'feature')}"
        return f"<risq.Bins: {size}, {self.max_bin} bins, {self.device}>"


def table_of(X: object, absent: float, needs: Needs | None = None) -> Table:
    """Of data, or of the bins that stand in for it."""
    if not isinstance(X, Bins):
        return Table(X, absent, needs)
    if X._table.is_sparse and math.isnan(X._table.absent) != math.isnan(absent):
        raise InputError(
            f"this estimator reads what a sparse matrix leaves out as {absent}. "
            f"Build its bins with absent={absent}."
        )
    return X._table


def source_of(X: object) -> object:
    return X._table.source if isinstance(X, Bins) else X


def examples_of(X: object, features: Handle, *targets: object) -> Examples:
    """`features` is the frame of X; under other names, it is binned again. The targets are y, the
    weights and the base margin."""
    if not lib.risq_frame_width(features):
        raise empty_error("feature", getattr(X, "shape", (0, 0)))
    examples = Examples.of(features, *targets)
    if isinstance(X, Bins) and features is X._table.frame:
        return dataclasses.replace(examples, bins=X._handle)
    return examples
