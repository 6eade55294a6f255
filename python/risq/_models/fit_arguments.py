"""The arguments of a boosted estimator's fit: evaluation sets and the user's functions."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from risq._quoting import counted
from risq.errors import InputError


def with_weights(function: Callable[..., Any], weights: Any, *arguments: object) -> Any:
    """Calls an objective or a metric of scikit-learn's form: (y_true, y_pred, sample_weight=)."""
    if weights is None:
        return function(*arguments)
    try:
        inspect.signature(function).bind(*arguments, sample_weight=weights)
    except TypeError:
        raise InputError(
            f"there are weights, so {name_of(function)} must take an argument sample_weight"
        ) from None
    return function(*arguments, sample_weight=weights)


def name_of(function: Callable[..., Any]) -> str:
    return str(getattr(function, "__name__", type(function).__name__))


def split_metrics(given: object) -> tuple[list[Any] | None, list[Callable[..., Any]]]:
    """An estimator's eval_metric as the engine's names, if any, and the user's functions."""
    metrics = given if isinstance(given, list | tuple) else [] if given is None else [given]
    names = [each for each in metrics if not callable(each)]
    return names or None, [each for each in metrics if callable(each)]


def _one_a_set(values: Sequence[Any] | None, count: int, what: str) -> Sequence[Any]:
    if values is not None and len(values) != count:
        raise InputError(f"{what} has {counted(len(values), 'item')}, and eval_set has {count}")
    return [None] * count if values is None else values


def evaluation_sets(
    eval_set: Any, weights: Sequence[object] | None, base_margins: Sequence[object] | None
) -> list[tuple[Any, ...]]:
    """Each as (X, y, weights, base margin)."""
    pairs = () if eval_set is None else eval_set
    if not isinstance(pairs, list | tuple) or not all(
        isinstance(pair, list | tuple) and len(pair) == 2 for pair in pairs
    ):
        raise InputError("eval_set must be a list of pairs, such as [(X, y)]")
    weights = _one_a_set(weights, len(pairs), "sample_weight_eval_set")
    base_margins = _one_a_set(base_margins, len(pairs), "base_margin_eval_set")
    return [(*pair, *rest) for pair, *rest in zip(pairs, weights, base_margins, strict=True)]


def are_same(one: tuple[Any, ...], other: tuple[Any, ...]) -> bool:
    """An evaluation set that is the training set needs no rows of its own."""
    return all(part is same for part, same in zip(one, other, strict=True))
