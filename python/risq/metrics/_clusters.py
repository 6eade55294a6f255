"""How well clusters stand apart."""

from typing import Any

from risq._arguments import checked_seed, whole_number
from risq._frames.arrays import array_like
from risq._frames.convert import as_column, as_frame
from risq._models.distance import distance_named
from risq._native import Handle, call, create, ffi, lib, operation, with_defaults
from risq.errors import InputError
from risq.frame import Column


def _arguments(X: object, labels: object, metric: str) -> tuple[Handle, Handle, Handle, Handle]:
    options = with_defaults("silhouette")
    options.metric = getattr(lib, f"RISQ_{distance_named(metric).upper()}")
    return as_frame(X), as_column(labels, "labels"), options, ffi.new("double *")


def silhouette_samples(
    X: object,
    labels: object,
    *,
    metric: str = "euclidean",
    device: str = "auto",
    n_jobs: int | None = None,
) -> Any:
    """From -1 to 1 for each row, where X is: how much nearer it is to its own cluster than to the
    next. Every label is a cluster, DBSCAN's -1 too."""
    with operation(device, n_jobs):
        values = create("column", lib.risq_silhouette, *_arguments(X, labels, metric), main=True)
    return array_like(X, Column._wrap(values))


def silhouette_score(
    X: object,
    labels: object,
    *,
    metric: str = "euclidean",
    sample_size: int | None = None,
    random_state: Any = None,
    device: str = "auto",
    n_jobs: int | None = None,
) -> float:
    """Their mean. The time grows as the square of the rows, or of `sample_size`."""
    if sample_size == 0:
        raise InputError("sample_size must be None, or 1 or more")
    with operation(device, n_jobs):
        features, numbers, options, mean = _arguments(X, labels, metric)
        options.sample_size = whole_number(sample_size or 0, "sample_size")
        options.random_state = checked_seed(random_state)
        call(lib.risq_silhouette, features, numbers, options, mean, ffi.NULL, main=True)
    return float(mean[0])
