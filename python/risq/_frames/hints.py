"""What to write in place of other libraries' spellings, which risq does not take."""

import functools
from collections.abc import Callable, Mapping
from typing import ParamSpec, TypeVar

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def _by_spelling(hints: Mapping[str, str]) -> dict[str, str]:
    return {name: hint for names, hint in hints.items() for name in names.split()}


AGGREGATES = _by_spelling(
    {
        name: f"{name}(x)"
        for name in [
            "count",
            "sum",
            "mean",
            "var",
            "std",
            "min",
            "max",
            "median",
            "first",
            "last",
            "skew",
        ]
    }
    | {"size len": "count()", "nunique n_unique": "distinct(x)", "avg": "mean(x)"}
)
OF_GROUPS = {name: f'agg("{call}")' for name, call in AGGREGATES.items()}
OF_FRAMES = OF_GROUPS | _by_spelling(
    {
        "groupby": "group_by(keys).agg(aggregates)",
        "sort_values": "sort(columns, descending=False)",
        "dropna": "drop_nulls()",
        "fillna fill_nan": "fill_null(value)",
        "dtypes schema": "types",
        "astype": "cast(types)",
        "merge": "join(other, on)",
        "assign": 'with_columns(name="expression")',
        "query loc": 'filter("x > 1")',
        "iloc": "frame[10:20] or take(rows)",
        "unique": "drop_duplicates()",
        "to_csv to_parquet write_csv write_parquet": "write(path)",
    }
)
OF_COLUMNS = {name: f"frame.{hint}" for name, hint in OF_GROUPS.items()} | _by_spelling(
    {
        "isna isnull": "is_null()",
        "notna notnull is_not_null": "~column.is_null()",
        "dtype": "type",
        "values tolist to_list": "to_numpy()",
        "isin is_in": 'frame.filter("x in (1, 2)")',
    }
)


def no_attribute(owner: object, name: str, hint: str | None) -> AttributeError:
    advice = f". Use {hint}." if hint else ""
    return AttributeError(f"{type(owner).__name__!r} object has no attribute {name!r}{advice}")


def instead_of(
    **hints: str,
) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    """Each keyword is one that the function lacks, with what to write."""

    def decorate(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
        @functools.wraps(function)
        def checked(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
            for name in keywords:
                if name in hints:
                    called = type(arguments[0]) if function.__name__ == "__init__" else function
                    raise TypeError(f"{called.__name__}() has no {name}=. Use {hints[name]}")
            return function(*arguments, **keywords)

        return checked

    return decorate
