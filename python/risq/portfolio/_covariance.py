"""Covariance and correlation matrices of returns that may have gaps."""

import math
from typing import Any, Literal, TypeAlias

from risq._arguments import real_number, whole_number
from risq._frames.arrays import array_like
from risq._frames.convert import Needs, as_frame, has_names, is_from
from risq._native import Handle, create, encode, ffi, lib, operation, with_defaults
from risq.errors import InputError
from risq.frame import Frame

Method: TypeAlias = Literal["sample", "ewma", "ledoit_wolf"]


def as_square(matrix: Any) -> Handle:
    """Rows that pandas has labelled like the columns are put in the columns' order."""
    if is_from(matrix, "pandas", "DataFrame"):
        rows, columns = matrix.index, matrix.columns
        if rows.is_unique and not rows.equals(columns) and set(rows) == set(columns):
            matrix = matrix.loc[columns]
    return as_frame(matrix)


def as_returns(returns: Any, needs: Needs | None = None) -> Handle:
    if is_from(returns, "pandas", "DataFrame", "Series") and returns.index.nlevels > 1:
        raise InputError(
            "the returns need a column for each asset, and their index has several levels. "
            "Use unstack()."
        )
    return as_frame(returns, needs)


def _require_oldest_first(returns: Any) -> None:
    is_pandas = is_from(returns, "pandas", "DataFrame", "Series")
    is_dated = is_pandas and is_from(returns.index, "pandas", "DatetimeIndex", "PeriodIndex")
    if is_dated and not returns.index.is_monotonic_increasing:
        raise InputError('"ewma" needs the oldest row first. Use sort_index().')


def _like(given: Any, made: Handle, device: str) -> Any:
    matrix = Frame._wrap(made)
    matrix.computed_on = device
    if is_from(given, "pandas", "DataFrame"):
        cells = array_like(given, matrix)
        return type(given)(cells, index=given.columns, columns=given.columns)
    return matrix if has_names(given) else array_like(given, matrix)


def _decay_of(decay: float | None, halflife: float | None) -> float:
    if halflife is None:
        if decay is not None and math.isnan(real_number(decay, "decay")):
            raise InputError("decay must be above 0 and at most 1, not nan")
        return math.nan if decay is None else float(decay)
    if decay is not None:
        raise InputError("give decay or halflife, not both")
    if not real_number(halflife, "halflife") > 0:
        raise InputError(f"halflife must be a number of rows above 0, not {halflife!r}")
    return math.pow(0.5, 1 / halflife)


def _estimate(
    returns: object,
    method: str,
    decay: float,
    min_periods: int,
    device: str,
    n_jobs: int | None,
    *,
    is_correlation: bool = False,
) -> tuple[Any, float]:
    options, shrinkage = with_defaults("covariance"), ffi.new("double *")
    options.method = _text = encode(method, "method")
    options.decay, options.correlation = decay, is_correlation
    options.min_periods = whole_number(min_periods, "min_periods")
    if method == "ewma":
        _require_oldest_first(returns)
    with operation(device, n_jobs) as usage:
        table = as_returns(returns)
        made = create("frame", lib.risq_covariance, table, options, shrinkage, main=True)
        return _like(returns, made, usage.device), float(shrinkage[0])


def covariance(
    returns: object,
    method: Method = "sample",
    *,
    decay: float | None = None,
    halflife: float | None = None,
    min_periods: int = 2,
    device: str = "auto",
    n_jobs: int | None = None,
) -> Any:
    """Of a table with a column for each asset and a row for each period, the oldest first.

    "sample" and "ewma" take each pair over the rows that have both, as pandas does, and give null
    for fewer than `min_periods`. In "ewma" a row weighs `decay` times as much as the next (0.94),
    or half as much as the one `halflife` rows later.

    An array gives an array, a pandas table one like it, and any other table a Frame.
    """
    return _estimate(returns, method, _decay_of(decay, halflife), min_periods, device, n_jobs)[0]


def correlation(
    returns: object,
    method: Method = "sample",
    *,
    decay: float | None = None,
    halflife: float | None = None,
    min_periods: int = 2,
    device: str = "auto",
    n_jobs: int | None = None,
) -> Any:
    """As `covariance`. A column that is constant has null with every column."""
    factor = _decay_of(decay, halflife)
    return _estimate(returns, method, factor, min_periods, device, n_jobs, is_correlation=True)[0]


def ledoit_wolf(
    returns: object, *, min_periods: int = 2, device: str = "auto", n_jobs: int | None = None
) -> tuple[Any, float]:
    """The shrunk covariance, and the share of it that is a multiple of the identity."""
    return _estimate(returns, "ledoit_wolf", math.nan, min_periods, device, n_jobs)


def repair_covariance(matrix: object) -> Any:
    """A positive semi-definite covariance or correlation matrix with the same diagonal.

    Negative eigenvalues of the correlations become 0, and a null counts as no correlation. It is
    computed on the host, and returned to where the matrix was.
    """
    with operation("auto", None):
        made = create("frame", lib.risq_covariance_repair, as_square(matrix), main=True)
        return _like(matrix, made, "cpu")
