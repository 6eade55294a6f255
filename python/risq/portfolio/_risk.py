"""Value at risk and expected shortfall, of positions and of loans."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any, Literal

from risq._arguments import checked_seed, real_number, whole_number
from risq._frames.convert import (
    Needs,
    as_column,
    as_constant,
    as_frame,
    has_names,
    is_constant,
    is_from,
)
from risq._native import Handle, create, encode, ffi, lib, operation, with_defaults
from risq._warnings import warn
from risq.errors import InputError, blaming
from risq.frame import Column, Frame
from risq.portfolio._covariance import as_returns, as_square

_MOST_ROUNDING = 1e-3
_LOAN_FIELDS = ("exposure", "default_probability", "loss_given_default", "correlation", "sector")


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class Risk:
    """Figures of a portfolio's loss, in the units of its amounts. A gain is a negative loss."""

    level: float
    value_at_risk: float
    """The loss that is exceeded with probability 1 - level."""
    expected_shortfall: float
    """The mean of the losses beyond that."""
    expected_loss: float
    volatility: float
    """The loss's standard deviation."""
    value_at_risk_stderr: float | None
    """The standard error, of a simulation."""
    expected_shortfall_stderr: float | None
    scenarios: int
    """How many were simulated or replayed."""
    computed_on: str
    """The device that did the work."""
    contributions: Frame = dataclasses.field(repr=False)
    """Each position's or loan's "expected_loss", "value_at_risk" and "expected_shortfall"."""
    losses: Column = dataclasses.field(repr=False)
    """In each scenario."""

    @property
    def unexpected_loss(self) -> float:
        """The value at risk beyond the expected loss: economic capital."""
        return self.value_at_risk - self.expected_loss


def _risk_of(handle: Handle, device: str, labels: Mapping[str, object]) -> Risk:
    info = lib.risq_risk_describe(handle)
    figures = {name: getattr(info, name) for name in dir(info) if name != "size"}
    table = Frame._wrap(create("frame", lib.risq_risk_contributions, handle))
    table = Frame({**labels} | {name: table[name] for name in table})
    return Risk(
        **{name: None if math.isnan(value) else value for name, value in figures.items()},  # type: ignore[arg-type]
        computed_on=device,
        contributions=table,
        losses=Column._wrap(create("column", lib.risq_risk_losses, handle)),
    )


def _by_name(values: Any, what: str) -> dict[str, Any] | None:
    """None for values that go by their places."""
    if is_from(values, "pandas", "Series"):
        if is_from(values.index, "pandas", "RangeIndex"):
            return None
    elif not isinstance(values, Mapping):
        return None
    named = {str(name): value for name, value in values.items()}
    if len(named) != len(values):
        raise InputError(f"{what}: a name is repeated")
    return named


def _means_of(means: object, names: list[str]) -> Handle:
    if means is None:
        return ffi.NULL
    if (named := _by_name(means, "means")) is not None:
        if absent := [name for name in names if name not in named]:
            raise InputError(f'means: there is none for "{absent[0]}"')
        means = [named[name] for name in names]
    return as_column(means, "means")


def _returns_of(returns: object, names: list[str] | None) -> Frame:
    with blaming("returns"):
        table = Frame._wrap(as_returns(returns, Needs(names) if names else None))
        return table[names] if names else table


def _covariance_of(covariance: object, names: list[str] | None) -> Frame:
    with blaming("covariance"):
        matrix = Frame._wrap(as_square(covariance))
        if not names or len(matrix) != matrix.shape[1]:
            return matrix
        places = {name: place for place, name in enumerate(matrix.columns)}
        return matrix[names].take([places[name] for name in names])


def value_at_risk(
    positions: object,
    returns: object = None,
    *,
    covariance: object = None,
    means: object = None,
    method: Literal["historical", "normal", "monte_carlo"] | None = None,
    level: float = 0.99,
    horizon: float = 1,
    scenarios: int = 100_000,
    degrees_of_freedom: float | None = None,
    random_state: int | None = 0,
    device: str = "auto",
    n_jobs: int | None = None,
) -> Risk:
    """The risk of amounts of money, over `horizon` periods of the returns.

    `positions` is a dict or a pandas Series, which picks columns by their names, or else has an
    amount for each column. Give `returns`, with a row for each period, or their `covariance`. The
    method is by default "historical" for the first and "normal" for the second.

    "normal" and "monte_carlo" take mean returns of 0 unless `means` gives them. With
    `degrees_of_freedom`, simulated returns are Student's t.
    """
    if (returns is None) == (covariance is None):
        raise InputError("give either returns or covariance")
    named = _by_name(positions, "positions")
    if named is not None and not named:
        raise InputError("there are no positions")
    names = None if named is None else list(named)
    options = with_defaults("value_at_risk")
    usual = "historical" if covariance is None else "normal"
    options.method = _text = encode(usual if method is None else method, "method")
    options.level, options.horizon = real_number(level, "level"), real_number(horizon, "horizon")
    options.scenarios = whole_number(scenarios, "scenarios")
    options.seed = checked_seed(random_state)
    if degrees_of_freedom is not None:
        options.degrees_of_freedom = real_number(degrees_of_freedom, "degrees_of_freedom")
    with operation(device, n_jobs) as usage:
        if covariance is None:
            assets = _returns_of(returns, names)
            options.returns = assets._handle
        else:
            assets = _covariance_of(covariance, names)
            options.covariance = assets._handle
        options.means = _means = _means_of(means, assets.columns)
        amounts = as_column(positions if named is None else list(named.values()), "positions")
        made = create("risk", lib.risq_value_at_risk, amounts, options, main=True)
        is_named = has_names(returns if covariance is None else covariance)
        return _risk_of(made, usage.device, {"position": assets.columns} if is_named else {})


def _by_loan(values: object, what: str) -> Handle:
    return as_constant(values, what) if is_constant(values) else as_column(values, what)


def _probabilities(values: Any) -> Handle:
    """A classifier's `predict_proba` has them in the second of two columns."""
    if tuple(getattr(values, "shape", ()))[1:] != (2,):
        return _by_loan(values, "default_probability")
    both = Frame._wrap(as_frame(values))
    pair = Frame(dict(zip(("first", "second"), (both[name] for name in both), strict=True)))
    with blaming("default_probability"):
        found = pair.agg(error="max(abs(first + second - 1))", mean="mean(second)")
    error, mean = found.to_numpy()[0]
    if error > _MOST_ROUNDING:
        raise InputError("default_probability has two columns that do not add up to 1. Give one.")
    if mean > 1 / 2:
        warn(
            f"the second column of default_probability is taken for a default, and its mean is "
            f"{mean:.2f}. If the model's second class is the good one, give the first column."
        )
    return pair["second"]._handle


def _aligned(columns: dict[str, Any]) -> tuple[dict[str, Any], dict[str, object]]:
    """With every pandas Series in the order of the first, and that one's labels if it has any."""
    series = {name: each for name, each in columns.items() if is_from(each, "pandas", "Series")}
    if not series:
        return columns, {}
    (leader, first), *others = series.items()
    index, aligned = first.index, dict(columns)
    for name, other in others:
        if not other.index.equals(index):
            is_same = len(other) == len(index) and index.isin(other.index).all()
            if not (is_same and index.is_unique):
                raise InputError(
                    f"{leader} and {name} are Series with different labels. To pair them by "
                    "their places, use to_numpy()."
                )
            aligned[name] = other.reindex(index)
    is_labelled = (
        index.nlevels == 1 and not is_from(index, "pandas", "RangeIndex") and len(index) > 1
    )
    return aligned, {"loan": index} if is_labelled else {}


def credit_loss(
    exposure: object,
    default_probability: object,
    loss_given_default: object = 1.0,
    *,
    correlation: object,
    sector: object = None,
    sector_correlation: object = None,
    level: float = 0.999,
    scenarios: int = 100_000,
    random_state: int | None = 0,
    device: str = "auto",
    n_jobs: int | None = None,
) -> Risk:
    """The loss from defaults in one period, under a Gaussian copula.

    Each of the first five is a column with a row for each loan, or one value for them all.
    pandas Series are matched by their labels. `default_probability` may be what `predict_proba`
    gave, if the second class is the default. `correlation` is that of the assets of two such
    borrowers in one sector. `sector` has the names of columns of the matrix `sector_correlation`,
    or their places; without it there is one factor.
    """
    options = with_defaults("credit_loss")
    options.level = real_number(level, "level")
    options.scenarios = whole_number(scenarios, "scenarios")
    options.seed = checked_seed(random_state)
    given = exposure, default_probability, loss_given_default, correlation, sector
    columns, labels = _aligned(dict(zip(_LOAN_FIELDS, given, strict=True)))
    with operation(device, n_jobs) as usage:
        chances = _probabilities(columns.pop("default_probability"))
        read = {name: _by_loan(each, name) for name, each in columns.items() if each is not None}
        options.loss_given_default = read.get("loss_given_default", ffi.NULL)
        options.correlation = read.get("correlation", ffi.NULL)
        options.sectors = read.get("sector", ffi.NULL)
        if sector_correlation is not None:
            with blaming("sector_correlation"):
                options.sector_correlation = _matrix = as_square(sector_correlation)
        loans = read.get("exposure", ffi.NULL), chances
        made = create("risk", lib.risq_credit_loss, *loans, options, main=True)
        return _risk_of(made, usage.device, labels)
