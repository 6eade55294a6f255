"""Models' options from Python values to the texts that C reads."""

import numbers
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from risq._arguments import seed_of
from risq._quoting import name_in_expression
from risq.errors import InputError


def _feature(feature: object) -> str:
    """A place or a name."""
    if isinstance(feature, numbers.Integral):
        return str(int(feature))
    return name_in_expression(str(feature))


def _joined(values: Any) -> str:
    return ", ".join(map(str, values)) if isinstance(values, Iterable) else str(values)


def _monotone(constraints: Any) -> str:
    if isinstance(constraints, Mapping):
        return ", ".join(f"{_feature(str(name))}: {sign}" for name, sign in constraints.items())
    return f"({_joined(constraints)})"


def _interaction(groups: Any) -> str:
    is_nested = isinstance(groups, Iterable) and all(
        isinstance(group, Iterable) and not isinstance(group, str) for group in groups
    )
    if not is_nested:
        raise InputError(
            f"interaction_constraints must be a list of lists of features, not {groups!r:.80}"
        )
    return f"[{_joined(f'[{_joined(map(_feature, group))}]' for group in groups)}]"


def _class_weights(weights: Any) -> str:
    """Of the labels 0 and 1."""
    if isinstance(weights, Mapping):
        if strays := [key for key in weights if key not in (0, 1, "0", "1")]:
            raise InputError(f"class_weight has {strays[0]!r:.80}, and the labels are 0 and 1")
        weights = [weights.get(label, weights.get(str(label), 1)) for label in (0, 1)]
    return ",".join(map(str, weights)) if isinstance(weights, Iterable) else str(weights)


_SPELLINGS: Mapping[str, Callable[[Any], object]] = {
    "base_score": _joined,
    "class_weight": _class_weights,
    "eval_metric": _joined,
    "interaction_constraints": _interaction,
    "monotone_constraints": _monotone,
    "monotonic_cst": _monotone,
    "quantile_alpha": _joined,
    "random_state": seed_of,
}
_NO_CONSTRAINTS = ("", "()", "[]")


def _spelled(name: str, value: object) -> object:
    if value is not None and name in _SPELLINGS and not isinstance(value, str):
        value = _SPELLINGS[name](value)
    return None if name.endswith("_constraints") and value in _NO_CONSTRAINTS else value


def spelled(options: Mapping[str, object]) -> dict[str, object]:
    return {name: _spelled(name, value) for name, value in options.items()}
