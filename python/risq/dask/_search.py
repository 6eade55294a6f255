"""Parameter searches whose candidates are dealt to workers, each of which has all the rows."""

import contextlib
import dataclasses
import functools
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import dask
import distributed
from sklearn.base import clone

from risq._native import last_usage, lib, operation
from risq._parts import pass_on
from risq._warnings import withholding
from risq.dask._client import Client, Future, results_of, threads_by_worker
from risq.dask._fitting import inputs_of
from risq.dask._partitions import Partitions, Run, is_listed
from risq.model_selection import _general
from risq.model_selection._estimators import own_parts
from risq.model_selection._search import Settings, _Search
from risq.model_selection._trials import Data, Request, Trial
from risq.model_selection._validation import Validation

Search = TypeVar("Search", bound=_Search)


class _Examples(NamedTuple):
    """What a worker needs for any candidate. The folds are drawn once, as they may be random."""

    data: Data
    folds: list[tuple[Any, Any]]


def deal_candidates(settings: Settings, hands: int) -> list[list[int]]:
    """Their places. Those that differ only in n_estimators stay together, as one fit serves all.
    The rest go round in turn, because neighbours in a grid tend to cost the same."""
    alike: dict[str, list[int]] = {}
    for place, setting in enumerate(settings):
        rest = {key: value for key, value in setting.items() if not key.endswith("n_estimators")}
        alike.setdefault(repr(rest), []).append(place)
    groups = list(alike.values())
    return [
        sorted(place for group in groups[hand::hands] for place in group)
        for hand in range(min(hands, len(groups)))
    ]


def _whole(client: Client, value: object) -> Future:
    """As one table or array, on a worker."""
    if isinstance(value, distributed.Future):
        return value
    if dask.is_dask_collection(value):
        return client.compute(value)
    if isinstance(value, Partitions) or is_listed(value):
        parts = Partitions.of(client, value)
        return parts.gathered(Run(0, parts.rows))
    return client.scatter([value], hash=False)[0]


@contextlib.contextmanager
def _using_the_workers_threads(estimator: object) -> Iterator[None]:
    """Dask limits OpenMP to one thread, which would be the default."""
    unset = [part for part in own_parts(estimator) if getattr(part, "n_jobs", 1) is None]
    for part in unset:
        part.n_jobs = distributed.get_worker().state.nthreads
    yield
    for part in unset:
        part.n_jobs = None


def _noting_warnings(function: Callable[..., Any], *arguments: object) -> tuple[Any, Any]:
    with withholding() as warned:
        return function(*arguments), warned


@dataclasses.dataclass(frozen=True)
class _Job:
    """The workers' side: a Validation, but for its data."""

    estimator: Any
    cv: object
    placing: tuple[str, int | None, object]

    def _validation(self, data: Data, cv: object, groups: object = None) -> Validation:
        return Validation(clone(self.estimator), data, cv, groups, *self.placing, verbose=0)

    def draw_folds(self, X: object, y: object, groups: object, params: dict[str, Any]) -> _Examples:
        made = self._validation(Data(X, y, params), self.cv, groups)
        folds = [
            (train.on(lib.RISQ_HOST).to_numpy(), test.on(lib.RISQ_HOST).to_numpy())
            for train, test in made.folds
        ]
        return _Examples(made.data, folds)

    def try_out(
        self, settings: Settings, request: Request, examples: _Examples
    ) -> tuple[list[list[Trial]], str]:
        validation = self._validation(*examples)
        with _using_the_workers_threads(validation.estimator):
            return validation.try_out(settings, request), last_usage().device

    def refit(self, setting: Mapping[str, Any], examples: _Examples) -> Any:
        model = self._validation(*examples).candidate(setting)
        with _using_the_workers_threads(model):
            return _general.fit(model, examples.data)


class _SpreadValidation(Validation):
    """The client's side."""

    def __init__(self, client: Client, *arguments: Any) -> None:
        self._client = client
        super().__init__(*arguments)

    def __post_init__(self) -> None:
        client, data = self._client, self.data
        cv = list(self.cv) if isinstance(self.cv, Iterator) else self.cv
        self._job = _Job(self.estimator, cv, (self.device, self.n_jobs, self.pre_dispatch))
        tables = [_whole(client, each) for each in (data.X, data.y, self.groups)]
        params = {name: _whole(client, value) for name, value in data.params.items()}
        self._examples = client.submit(self._job.draw_folds, *tables, params, pure=False)

    def _start(self, function: Callable[..., Any], address: str | None = None) -> Future:
        """Dask moves a lost worker's task to another."""
        noting = functools.partial(_noting_warnings, function)
        wish = {"workers": [address], "allow_other_workers": True} if address else {}
        return self._client.submit(noting, self._examples, pure=False, **wish)

    def _finish(self, futures: Sequence[Future]) -> list[Any]:
        try:
            results, warned = zip(*results_of(self._client, futures), strict=True)
        finally:
            for future in futures:
                future.release()
        pass_on(warned)
        return list(results)

    def count_folds(self) -> int:
        [count] = self._finish([self._start(lambda examples: len(examples.folds))])
        return int(count)

    def try_out(self, settings: Settings, request: Request) -> list[list[Trial]]:
        addresses = list(threads_by_worker(self._client))
        hands = deal_candidates(settings, len(addresses))
        futures = [
            self._start(
                functools.partial(self._job.try_out, [settings[place] for place in hand], request),
                address,
            )
            for hand, address in zip(hands, addresses, strict=False)
        ]
        trials: dict[int, list[Trial]] = {}
        with operation("auto", None) as usage:
            for hand, (found, usage.device) in zip(hands, self._finish(futures), strict=True):
                trials.update(zip(hand, found, strict=True))
        return [trials[place] for place in range(len(settings))]

    def refit(self, setting: Mapping[str, Any]) -> Any:
        [model] = self._finish([self._start(functools.partial(self._job.refit, setting))])
        return model


def fit_search(
    client: Client, search: Search, X: object, y: object, params: Mapping[str, object]
) -> Search:
    """As `search.fit`. Text is a path for X, and for the others the name of one of its columns."""
    given = {name: each for name, each in {"X": X, "y": y, **params}.items() if each is not None}
    if texts := {name: each for name, each in given.items() if isinstance(each, str | os.PathLike)}:
        given |= inputs_of(client, {"X": X} | texts)
    X, y = given.pop("X", None), given.pop("y", None)
    return search._fit_by(functools.partial(_SpreadValidation, client), X, y, given)
