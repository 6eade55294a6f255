"""Fits an estimator to rows that are spread over workers."""

import contextlib
import functools
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from risq._frames.convert import as_column, has_names, is_from
from risq._models import c_model
from risq._models.classes import classified, find_classes, knowing_classes
from risq._models.examples import Examples
from risq._models.fit_arguments import evaluation_sets
from risq._native import ffi, operation, saved_bytes
from risq.bins import Bins
from risq.dask._client import Client
from risq.dask._cluster import local_cluster, on_every_card
from risq.dask._partitions import Partitions, as_frame
from risq.dask._ranks import Outcome, Rank, adopt, vouched
from risq.dask._tasks import Where, placed
from risq.dask._together import run_together
from risq.errors import InputError
from risq.estimator import Base, Classifier
from risq.frame import Column, Frame, concat
from risq.xgboost import _files

_Model = TypeVar("_Model")

_BY_ROW = ("sample_weight", "base_margin")
_EVALUATION = ("eval_set", "sample_weight_eval_set", "base_margin_eval_set")


def _require_spreadable(estimator: Any, X: object) -> None:
    """C refuses the kinds that do not spread. These are the parts that Python adds."""
    name = type(estimator).__name__
    if type(estimator).__module__.startswith("risq.xgboost"):
        raise InputError(
            f"{name} cannot be fitted across workers. Use risq.BoostedClassifier or "
            "risq.BoostedRegressor."
        )
    if not isinstance(estimator, Base):
        raise InputError(f"expected one of risq's estimators or a Scorer, not {estimator!r:.80}")
    if hasattr(estimator, "estimator") or estimator._kind == "select":
        raise InputError(f"{name} cannot be fitted across workers. Fit it in one process.")
    if isinstance(X, Bins):
        raise InputError("Bins cannot be spread over workers. Pass X itself.")
    if getattr(estimator, "oob_score", False):
        raise InputError("oob_score does not work across workers. Leave it out.")
    if getattr(estimator, "callbacks", None):
        raise InputError("callbacks do not work across workers. Use early_stopping_rounds.")


def _all_classes(rank: Rank, y: object) -> contextlib.AbstractContextManager[None]:
    """A rank may hold none of some class."""
    with operation("cpu", rank.n_jobs):
        own = Column._wrap(find_classes(as_column(y, "y"))[1])._alone()
        found = concat(rank.gather(own))["value"]
        return knowing_classes(classified(Examples(ffi.NULL, found._handle)).classes)


def _fit_share(
    estimator: Any, names: Sequence[str], options: Mapping[str, object], rank: Rank, *rows: object
) -> tuple[bytes, object]:
    """`rows` are this rank's of each of `names`, and then four for each evaluation set."""
    own = {name: each for name, each in zip(names, rows, strict=False) if each is not None}
    if sets := rows[len(names) :]:
        pairs = list(zip(sets[0::4], sets[1::4], strict=True))
        own |= zip(_EVALUATION, (pairs, sets[2::4], sets[3::4]), strict=True)
    if rank.number and "verbose" in options:
        options = {**options, "verbose": 0}
    fitted = placed(estimator, rank.device, rank.n_jobs)
    has_classes = isinstance(fitted, Classifier) and "y" in own
    with _all_classes(rank, own["y"]) if has_classes else contextlib.nullcontext():
        fitted.fit(own.pop("X"), own.pop("y", None), **own, **options)
    if not rank.traffic.sums:
        raise InputError(f"{type(fitted).__name__} cannot be fitted across workers")
    return vouched(rank, fitted, saved_bytes(fitted._in_c("to_bytes"), fitted._fitted))


def _as_table(part: Any) -> Any:
    if not has_names(part):
        raise InputError("X has no named columns, so give y as its values and not as a name")
    return part if is_from(part, "pandas", "DataFrame") else as_frame(part)


def _column(part: Any, name: str) -> Any:
    table = _as_table(part)
    if name not in table.columns:
        raise InputError(f'X has no column "{name}"')
    return table[[name]] if isinstance(table, Frame) else table[name]


def _without(part: Any, names: list[str]) -> Any:
    table = _as_table(part)
    return table[[name for name in table.columns if name not in names]]


def inputs_of(client: Client, given: Mapping[str, object]) -> dict[str, Partitions | None]:
    """Text names a column of X, which is then no feature."""
    named = {what: name for what, name in given.items() if isinstance(name, str) and what != "X"}
    data = dict(given, X=Partitions.of(client, given["X"]))
    if named:
        parts = Partitions.of(client, data["X"]).futures
        data["X"] = client.map(_without, parts, names=list(named.values()), pure=False)
        for what, name in named.items():
            data[what] = client.map(_column, parts, name=name, pure=False)
    return {
        what: None if each is None else Partitions.of(client, each) for what, each in data.items()
    }


def fit_estimator(
    client: Client, estimator: _Model, X: object, y: object, options: Mapping[str, Any]
) -> list[Outcome]:
    """`options` are those of its own `fit`."""
    _require_spreadable(estimator, X)
    rest = {name: value for name, value in options.items() if value is not None}
    inputs = inputs_of(client, {"X": X, "y": y} | {name: rest.pop(name, None) for name in _BY_ROW})
    whole = [
        each
        for parts in evaluation_sets(*(rest.pop(name, None) for name in _EVALUATION))
        for each in inputs_of(client, dict(zip(inputs, parts, strict=True))).values()
    ]
    if "init_model" in rest:  # a file is the client's
        rest["init_model"] = c_model.to_bytes(_files.model_of(rest["init_model"]))
    function = functools.partial(_fit_share, estimator, list(inputs), rest)
    where = Where.of(estimator)
    return run_together(function, inputs, whole, **where._asdict())


def fit_on_gpus(
    estimator: _Model, X: object, y: object, sample_weight: object, **options: object
) -> _Model:
    """For an estimator's `n_gpus`."""
    _require_spreadable(estimator, X)
    where = Where.of(estimator)
    on_cards = placed(estimator, on_every_card(where.device), None)
    with local_cluster(n_gpus=vars(estimator)["n_gpus"], n_jobs=where.n_jobs) as client:
        options["sample_weight"] = sample_weight
        return adopt(estimator, fit_estimator(client, on_cards, X, y, options))
