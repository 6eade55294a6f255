"""Fitted models, features and scorers, applied to each partition."""

from typing import Any

from risq._parts import as_part
from risq._quoting import counted
from risq.dask._client import Future
from risq.dask._partitions import Partitions, rows_of
from risq.dask._tasks import Tasks, Where, placed
from risq.dask._windows import Shares, Shuffle, passes_of
from risq.errors import InputError
from risq.features import Features
from risq.frame import Frame
from risq.scorer import Scorer, Sources


def _apply(
    where: Where, model: object, method: str, options: dict[str, Any], part: object, margin: object
) -> Any:
    options = options if margin is None else options | {"base_margin": margin}
    with as_part():
        return getattr(placed(model, where.device, where.n_jobs), method)(part, **options)


def by_rows(model: object, method: str, given: Partitions, options: dict[str, Any]) -> list[Future]:
    """A result for each partition, by a method whose rows do not depend on one another."""
    tasks = Tasks(given.client, Where.of(model))
    sent = tasks.send(model)
    filled = [number for number, rows in enumerate(given.sizes) if rows] or [0]
    runs, margins = given.runs, options.pop("base_margin", None)
    if margins is not None and (margins := Partitions.of(given.client, margins)).rows != given.rows:
        raise InputError(
            f"base_margin has {counted(margins.rows, 'row')}, and X has {given.rows:,}"
        )
    results = {
        number: tasks.submit(
            _apply,
            *(sent, method, options, given.futures[number]),
            margins and margins.gathered(runs[number]),
            among=len(filled),
            first_row=runs[number].start,
        )
        for number in filled
    }
    empty = given.client.submit(rows_of, results[filled[0]], 0, 0, pure=False)
    tasks.finish([*results.values(), empty])
    return [results.get(number, empty) for number in range(len(runs))]


def like(given: Partitions, shares: Shares, tasks: Tasks) -> list[Future]:
    """The shares' rows, in the partitions that were given."""
    parts = shares.partitions(given.client)
    results = [parts.gathered(run) for run in given.runs]
    tasks.finish(results)
    return results


def features_of(tasks: Tasks, features: Features, events: Partitions, sources: Sources) -> Shares:
    shuffle = Shuffle(tasks, features, sources)
    return shuffle.features(shuffle.shares_of(events))


def _score(where: Where, scorer: Scorer, reasons: int, events: Frame, computed: Frame) -> Frame:
    with as_part():
        return passes_of(scorer, where).score(events, computed, reasons)


def scores_of(
    tasks: Tasks, scorer: Scorer, events: Partitions, history: object, sources: Sources, most: int
) -> Shares:
    """Frames of the score and the `most` reasons."""
    shuffle = Shuffle(tasks, scorer, sources)
    shares = shuffle.shares_of(events)
    computed = shuffle.features(shares, None if history is None else shuffle.shares_of(history))
    return shuffle.each(_score, shares, most, beside=computed)
