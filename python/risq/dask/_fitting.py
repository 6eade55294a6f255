"""Fits an estimator to rows that are spread over workers."""

import contextlib
import copy
import functools
import hashlib
from typing import Any, TypeVar

from risq._classes import classified, find_classes, knowing_classes
from risq._convert import as_column
from risq._examples import Examples
from risq._native import ffi, operation, saved_bytes
from risq.dask._client import Client, client_or_current
from risq.dask._partitions import Partitions
from risq.dask._ranks import Rank
from risq.dask._together import run_together
from risq.errors import InputError, WorkerError
from risq.estimator import Base, Classifier
from risq.frame import Column, concat

Fitted = TypeVar("Fitted", bound=Base)


def _all_classes(rank: Rank, y: object) -> contextlib.AbstractContextManager[None]:
    """A rank may hold none of some class."""
    with operation("cpu", rank.n_jobs):
        own = Column._wrap(find_classes(as_column(y, "y"))[1])._alone()
        found = concat(rank.gather(own))["value"]
        return knowing_classes(classified(Examples(ffi.NULL, found._handle)).classes)


def _fit_share(estimator: Any, rank: Rank, X: object, y: object, weights: object) -> Any:
    """Every rank gives its model's checksum, and the first also its fitted estimator."""
    fitted = copy.copy(estimator)
    fitted.device, fitted.n_jobs = rank.device, rank.n_jobs
    has_classes = isinstance(fitted, Classifier) and y is not None
    with _all_classes(rank, y) if has_classes else contextlib.nullcontext():
        fitted.fit(X, y, **({} if weights is None else {"sample_weight": weights}))
    if not rank.traffic.sums:
        raise InputError(f"{type(fitted).__name__} cannot be fitted across workers")
    checksum = hashlib.sha256(saved_bytes(fitted._in_c("to_bytes"), fitted._fitted)).digest()
    return checksum, None if rank.number else fitted


def fit(
    estimator: Fitted,
    X: object,
    y: object = None,
    sample_weight: object = None,
    *,
    client: Client | None = None,
) -> Fitted:
    """Fits the estimator to all the rows, and returns it."""
    client = client_or_current(client)
    given = {"X": X, "y": y, "sample_weight": sample_weight}
    outcomes = run_together(
        functools.partial(_fit_share, estimator),
        {
            name: None if data is None else Partitions.of(client, data)
            for name, data in given.items()
        },
        device=estimator.device,
        n_jobs=estimator.n_jobs,
    )
    if len({each.result[0] for each in outcomes}) > 1:
        raise WorkerError("the workers fitted different models. Give them one version of risq.")
    state = vars(outcomes[0].result[1]) | {"device": estimator.device, "n_jobs": estimator.n_jobs}
    estimator.__dict__ = state
    return estimator
