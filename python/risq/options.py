"""Prices, Greeks and implied volatilities of options. docs/options.md defines a book's columns."""

from collections.abc import Mapping
from typing import Any, Literal

from numpy.typing import DTypeLike

from risq._arguments import checked_flag, checked_seed, float_type, whole_number
from risq._frames.convert import Needs, as_constant, as_frame, is_constant, is_from, optional_frame
from risq._frames.handles import assemble
from risq._frames.hints import instead_of
from risq._native import Handle, create, encode, ffi, lib, listed_texts, operation, with_defaults
from risq.errors import InputError, blaming
from risq.frame import Frame
from risq.portfolio._covariance import as_square

__all__ = ["COLUMNS", "TEXT_COLUMNS", "implied_volatility", "price"]

COLUMNS = tuple(listed_texts(lib.risq_book_columns))
"""The names that a book's columns are known by."""

TEXT_COLUMNS = tuple(listed_texts(lib.risq_book_text_columns))
"""Those whose values are text. The others' are numbers."""

_BEGINNINGS = {name[:3] for name in COLUMNS}


def _may_be_read(name: object) -> bool:
    """Names that begin alike go to C too, which warns of one that seems to be misspelt."""
    return str(name)[:3].lower() in _BEGINNINGS


def _single(value: object, name: str) -> Handle:
    """Plain values skip the general conversion, which takes longer than pricing one option."""
    if isinstance(value, str):
        text = encode(value, name)
        return create("column", lib.risq_column_create_text, [text], 1)
    if type(value) is float or (type(value) is int and abs(value) < 2**53):
        number = ffi.new("double *", value)
        return create("column", lib.risq_column_create, lib.RISQ_FLOAT64, number, ffi.NULL, 1)
    return as_constant(value, name)


def _check_indexes(given: list[Any]) -> None:
    """Rows are matched by place, which pandas users would not expect of other labels."""
    parts = [*given[0].values(), *given[1:]] if isinstance(given[0], Mapping) else given
    indexes = [each.index for each in parts if is_from(each, "pandas", "DataFrame", "Series")]
    if not all(index.equals(indexes[0]) for index in indexes[1:]):
        raise InputError("the pandas indexes differ. Align them, or pass values with to_numpy().")


def _count(value: object, what: str) -> int:
    """1e6 is a count too."""
    return whole_number(
        int(value) if isinstance(value, float) and value.is_integer() else value, what
    )


def _open(book: object, terms: dict[str, object]) -> tuple[Handle, Handle]:
    """The columns, and the single values as a frame of one row."""
    if isinstance(book, Mapping):
        given = {str(name): values for name, values in book.items() if _may_be_read(name)}
        book = {name: values for name, values in given.items() if not is_constant(values)}
        terms = {name.lower(): given[name] for name in given.keys() - book.keys()} | terms
        book = book or None
    _check_indexes([book, *terms.values()])
    singles = {name: _single(each, name) for name, each in terms.items() if is_constant(each)}
    constants = assemble(singles, list(singles.values()))
    columns = {name: values for name, values in terms.items() if name not in singles}
    if unknown := sorted(columns.keys() - COLUMNS):
        raise InputError(f'no term "{unknown[0]}". They are {", ".join(COLUMNS)}.')
    if book is not None:
        table = Frame._wrap(as_frame(book, Needs([], _may_be_read)))
        if not columns:
            return table._handle, constants
        columns = {name: table[name] for name in table} | columns
    elif not terms:
        raise InputError("give a book, or the terms of options such as spot=100.")
    return as_frame(columns) if columns else constants, constants


def _assets(assets: Any) -> Handle:
    """A pandas index of text gives the names."""
    if is_from(assets, "pandas", "DataFrame") and assets.index.inferred_type == "string":
        assets = assets if "name" in assets else assets.assign(name=assets.index)
    return optional_frame(assets, "assets")


@instead_of(seed="random_state=")
def price(
    book: object = None,
    *,
    method: Literal["auto", "analytic", "monte_carlo"] = "auto",
    paths: int = 100_000,
    random_state: int | None = 0,
    steps: int | None = None,
    antithetic: bool = True,
    control_variate: bool = True,
    sobol: bool = False,
    dtype: DTypeLike = "float32",
    greeks: bool = True,
    training_paths: int | None = None,
    assets: object = None,
    correlation: object = None,
    device: str = "auto",
    n_jobs: int | None = None,
    **terms: object,
) -> Frame:
    """A row for each option of the book: "price", "stderr", "delta", "gamma", "vega", "theta",
    "rho" and "dividend_rho". It is on the book's device.

    `book` is any table that Frame takes. `terms`, such as `rate=0.05`, are single values or
    columns, which add to the book's or replace them.

    "analytic" is the Black-Scholes formula, and "auto" uses it wherever it applies. `paths` counts
    mirrored paths too. `steps` is for paths that are not exact at their dates alone, and
    `training_paths` fit the rule of early exercise; None chooses. `dtype` is that of the paths.

    Baskets take `assets`, a table with a row for each and columns of weights, and the matrix of
    their `correlation`.
    """
    options = with_defaults("pricing")
    options.method = _method = encode(method, "method")
    options.paths, options.seed = _count(paths, "paths"), checked_seed(random_state)
    options.steps = whole_number(0 if steps is None else steps, "steps")
    if training_paths is not None:
        options.training_paths = _count(training_paths, "training_paths")
    options.antithetic = checked_flag(antithetic, "antithetic")
    options.control_variate = checked_flag(control_variate, "control_variate")
    options.sobol, options.greeks = checked_flag(sobol, "sobol"), checked_flag(greeks, "greeks")
    options.dtype = float_type(dtype)
    with operation(device, n_jobs):
        table, _constants = _open(book, terms)
        options.constants = _constants
        options.assets = _table = _assets(assets)
        with blaming("correlation"):
            options.correlation = _matrix = (
                ffi.NULL if correlation is None else as_square(correlation)
            )
        return Frame._result(lib.risq_book_price, table, options)


def implied_volatility(
    book: object = None, *, device: str = "auto", n_jobs: int | None = None, **terms: object
) -> Frame:
    """The "vol" at which each European vanilla option is worth its "price".

    `book` and `terms` are as for `price`. The result is null where the price is null and, with a
    warning, where it is outside the bounds that arbitrage sets.
    """
    with operation(device, n_jobs):
        return Frame._result(lib.risq_book_implied_volatility, *_open(book, terms))
