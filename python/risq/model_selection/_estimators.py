"""Whose an estimator is, and where it runs."""

from collections.abc import Iterator
from typing import Any

from sklearn.pipeline import Pipeline


def _is_ours(part: object) -> bool:
    return any(each.__module__.startswith("risq.") for each in type(part).__mro__)


def _parts(estimator: Any) -> Iterator[Any]:
    """It and the estimators inside it, but for pipelines, which only pass data on."""
    inner = estimator.get_params().values() if hasattr(estimator, "get_params") else ()
    for part in (estimator, *inner):
        if hasattr(part, "fit") and type(part) is not Pipeline:
            yield part


def own_parts(estimator: object) -> list[Any]:
    return list(filter(_is_ours, _parts(estimator)))


def is_all_ours(estimator: object) -> bool:
    """If so, it takes data on a GPU."""
    return all(map(_is_ours, _parts(estimator)))


def has_ours(estimator: object) -> bool:
    return any(map(_is_ours, _parts(estimator)))


def last_step(estimator: Any) -> Any:
    return last_step(estimator.steps[-1][1]) if isinstance(estimator, Pipeline) else estimator


def place(estimator: Any, device: str, n_jobs: int | None) -> None:
    """Gives risq's parts of it those of a search's settings that are not the defaults."""
    if device == "auto" and n_jobs is None:
        return
    for part in own_parts(estimator):
        if device != "auto" and hasattr(part, "device"):
            part.device = device
        if n_jobs is not None and hasattr(part, "n_jobs"):
            part.n_jobs = n_jobs


def device_of(estimator: object) -> str:
    """That of the last of risq's parts of it that has one."""
    devices = [getattr(part, "device", None) for part in own_parts(estimator)]
    return next((str(each) for each in reversed(devices) if each not in (None, "auto")), "auto")
