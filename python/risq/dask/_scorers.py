"""Fits a Scorer to events that are spread over workers."""

import functools
import os
from typing import Any, NamedTuple, Self, TypeVar

from risq._native import FilePath, call, call_settings, create, expanded, ffi, lib
from risq.dask._client import Client
from risq.dask._cluster import local_cluster, on_every_card
from risq.dask._ranks import Outcome, Rank, adopt, vouched
from risq.dask._tasks import Tasks, Where, placed
from risq.dask._together import run_together
from risq.dask._windows import Shuffle
from risq.errors import InputError
from risq.frame import Column, Frame, concat
from risq.report.baseline import MOST_BINNED_ROWS
from risq.scorer import ScoredExamples, Scorer, Sources, scored_examples

_Scorer = TypeVar("_Scorer", bound=Scorer)


class Guard(NamedTuple):
    """The checkpoint's arguments. Rank 0 alone opens the file."""

    path: str | None = None
    seconds: float | None = None
    resume: bool = False

    @classmethod
    def of(cls, path: FilePath | None, seconds: float | None, resume: bool) -> Self:
        return cls(None if path is None else os.path.abspath(expanded(path)), seconds, resume)

    def elsewhere(self) -> Self:
        """For a process that must know of the checkpoints, and may not have their folder."""
        return self._replace(path=self.path and os.path.basename(self.path))


class _Unfitted(Scorer):
    """Another's settings. That one is what is pickled, since it may be from a file."""

    _origin: Scorer

    def __reduce__(self) -> tuple[Any, ...]:
        return _unfitted, (self._origin,)


def _unfitted(scorer: Scorer) -> Scorer:
    made = object.__new__(_Unfitted)
    fresh = create("scorer", lib.risq_scorer_create, scorer._settings)
    made.__dict__ = vars(scorer) | {"_handle": fresh, "_origin": scorer}
    return made


def require_spreadable(scorer: Scorer) -> None:
    """Finds out now what a fit would refuse only once the features are computed."""
    call(lib.risq_scorer_check_share, scorer._handle)


class _Judged(NamedTuple):
    """One rank's part of what the baseline is measured on."""

    times: Frame
    sample: Frame
    """Of the training features."""
    train: Frame
    test: Frame


def _shifted(rows: Column, by: int) -> Column:
    return Frame({"row": rows + by}).cast("int64")["row"]


def _rows_of(part: ScoredExamples, first_row: int) -> Frame:
    """As C gives them, and numbered over all ranks."""
    rows = Frame(
        {"row": _shifted(part.rows, first_row), "label": part.labels, "score": part.scores}
    )
    if part.weights is not None:
        rows["weight"] = part.weights
    return rows


def _fit_share(
    scorer: Scorer,
    guard: Guard,
    is_judged: bool,
    rank: Rank,
    events: Frame,
    computed: Frame | None,
    *sources: Frame,
) -> tuple[Any, ...]:
    def fit_share(context: Any, fresh: Any, frame: Any, *others: Any) -> Any:
        given = ffi.NULL if computed is None else computed._handle
        return lib.risq_scorer_fit_share(context, fresh, frame, given, *others)

    fitted = placed(scorer, rank.device, rank.n_jobs)
    named = dict(zip(scorer.sources, sources, strict=True))
    guard = guard.elsewhere() if rank.number else guard
    with call_settings(checkpoint=fitted._checkpoints(*guard)):
        if not is_judged:
            fitted._fit(events, named, fit_share, ffi.NULL)
            return vouched(rank, fitted, fitted.__getstate__()["_handle"])
        train, test = fitted._fit_parts(events, named, (MOST_BINNED_ROWS, 0), fit_share)
    judged = _Judged(
        events[[name for name in events.columns if name == scorer.time]],
        train.features,
        *(_rows_of(each, rank.first_row) for each in (train, test)),
    )
    return *vouched(rank, fitted, fitted.__getstate__()["_handle"]), judged


def run_fit(
    client: Client, scorer: Scorer, events: object, sources: Sources, guard: Guard, is_judged: bool
) -> list[Outcome]:
    require_spreadable(scorer)
    scorer._checkpoints(*guard.elsewhere())
    tasks = Tasks(client, Where.of(scorer))
    shuffle = Shuffle(tasks, _unfitted(scorer), sources)
    shares = shuffle.shares_of(events)
    if not sum(shares.sizes):
        raise InputError("there are no events to learn from")
    computed = shuffle.features(shares).partitions(client) if scorer.expressions else None
    tasks.finish()
    return run_together(
        functools.partial(_fit_share, scorer, guard, is_judged),
        {"events": shares.partitions(client), "features": computed},
        dealt=[shuffle.sources[name].partitions(client) for name in scorer.sources],
        **tasks.where._asdict(),
    )


def fit_scorer(
    client: Client,
    scorer: Scorer,
    events: object,
    *,
    sources: Sources = None,
    checkpoint: FilePath | None = None,
    checkpoint_seconds: float | None = None,
    resume: bool = False,
) -> list[Outcome]:
    """With the arguments of Scorer.fit."""
    guard = Guard.of(checkpoint, checkpoint_seconds, resume)
    return run_fit(client, scorer, events, sources, guard, is_judged=False)


def fit_on_gpus(scorer: _Scorer, events: object, sources: Sources, guard: Guard) -> _Scorer:
    """For its `n_gpus`."""
    require_spreadable(scorer)
    on_cards = placed(scorer, on_every_card(scorer.device), None)
    with local_cluster(n_gpus=scorer.n_gpus, n_jobs=scorer.n_jobs) as client:
        return adopt(scorer, run_fit(client, on_cards, events, sources, guard, is_judged=False))


def fit_for_baseline(
    client: Client, scorer: Scorer, events: object, sources: Sources, guard: Guard
) -> tuple[Frame, list[ScoredExamples]]:
    """Fits it, and brings here the events' times and what Scorer._fit_parts would give."""
    outcomes = run_fit(client, scorer, events, sources, guard, is_judged=True)
    adopt(scorer, outcomes)
    whole = _Judged(*map(concat, zip(*(each.result[2] for each in outcomes), strict=True)))
    parts = (whole.sample, whole.train), (Frame(), whole.test)
    return whole.times, [
        scored_examples(features._handle, rows._handle) for features, rows in parts
    ]
