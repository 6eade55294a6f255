"""scikit-learn's ways of naming a distance and a search method."""

from collections.abc import Mapping

from risq.errors import InputError

_OTHER_NAMES = {"l2": "euclidean", "l1": "manhattan", "cityblock": "manhattan"}
_BY_POWER = {None: "euclidean", 2: "euclidean", 1: "manhattan"}


def distance_named(metric: object, p: object = None) -> str:
    """As C names it. `p` is the power of "minkowski"."""
    if metric == "minkowski":
        for power, named in _BY_POWER.items():
            if p == power:
                return named
        raise InputError(f"p must be 1 (Manhattan) or 2 (Euclidean), not {p!r:.80}")
    name = _OTHER_NAMES.get(metric, metric) if isinstance(metric, str) else None
    if name not in ("euclidean", "cosine", "manhattan"):
        raise InputError(
            f'metric must be "euclidean", "cosine", "manhattan" or "minkowski", not {metric!r:.80}'
        )
    if p not in (None, 2) and not (p == 1 and name == "manhattan"):
        raise InputError(f'p is for metric="minkowski", and has no meaning with {metric!r}')
    return str(name)


def with_distance(options: Mapping[str, object]) -> dict[str, object]:
    """`metric`, `p` and `algorithm` as the one option that C has for them."""
    rest = dict(options)
    if (algorithm := rest.pop("algorithm")) not in ("auto", "brute"):
        raise InputError(
            f"algorithm={algorithm!r:.80} is not offered: risq has one search, which is exact and "
            "finds the same neighbours. Leave algorithm out."
        )
    rest["metric"] = distance_named(rest["metric"], rest.pop("p"))
    return rest
