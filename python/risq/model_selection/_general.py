"""The route for any estimator and any scorer, through their Python methods."""

import contextlib
import dataclasses
import numbers
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.parallel import Parallel, delayed

from risq._frames.convert import as_column, is_sparse
from risq._models.table import Table
from risq._native import lib, operation
from risq._warnings import fitting_a_fold
from risq.bins import Bins
from risq.errors import DeviceError, InputError
from risq.estimator import Trees
from risq.frame import Column, Frame, concat
from risq.model_selection import _direct
from risq.model_selection._estimators import device_of, has_ours, is_all_ours
from risq.model_selection._rows import Folds, Rows, card_of, count_rows, is_listing, is_one_column
from risq.model_selection._scoring import Named
from risq.model_selection._trials import Data, Request, Trial

_CELLS_WORTH_A_CARD = 5e7
"""Over all the fits. With fewer, each call chooses its own device."""


def _is_by_row(value: object, rows: int) -> bool:
    return is_listing(value) and not isinstance(value, Mapping) and count_rows(value) == rows


def take(data: Data, rows: Rows) -> Data:
    total = count_rows(data.X)
    params = {k: rows.of(v) if _is_by_row(v, total) else v for k, v in data.params.items()}
    return Data(rows.of(data.X), rows.of(data.y), params)


def _alone(values: object, what: str) -> Frame:
    return Column._wrap(as_column(values, what))._alone()


def _move(data: Data, device: str, fits: int) -> Data:
    table = Table(data.X)
    if device == "auto" and table.shape[0] * table.shape[1] * fits < _CELLS_WORTH_A_CARD:
        return data
    X = Frame(Frame._wrap(table.frame), device="cuda" if device == "auto" else device)

    def beside(values: object, what: str) -> Column | None:
        return None if values is None else Frame(_alone(values, what), device=X.device)["value"]

    weights = {k: beside(v, k) for k, v in data.params.items() if k.endswith("sample_weight")}
    return Data(X, beside(data.y, "y"), data.params | weights)


def uploaded(data: Data, candidates: Sequence[Any], fold_count: int) -> Data:
    """On the card, if all the candidates take it there and are to run there. Else itself, and the
    fits then say what is wrong with it or with their device."""
    devices = set(map(device_of, candidates))
    is_movable = card_of(data.X) == lib.RISQ_HOST and not is_sparse(data.X)
    if len(devices) > 1 or devices == {"cpu"} or not is_movable:
        return data
    if all(map(is_all_ours, candidates)):
        with contextlib.suppress(InputError, DeviceError):
            return _move(data, devices.pop(), len(candidates) * fold_count)
    return data


def _fit(method: Any, data: Data) -> Any:
    return method(data.X, *(() if data.y is None else (data.y,)), **data.params)


def fit(estimator: Any, data: Data) -> Any:
    _fit(estimator.fit, data)
    return estimator


def unchanged_steps(estimator: Any, settings: Sequence[Mapping[str, Any]]) -> int:
    """How many of a pipeline's first steps, short of the last, no candidate sets."""
    if type(estimator) is not Pipeline or len(settings) == 1:
        return 0
    places = {name: place for place, (name, _) in enumerate(estimator.steps)}
    touched = (places.get(key.partition("__")[0], 0) for each in settings for key in each)
    return min([len(places) - 1, *touched])


@dataclasses.dataclass
class _Fold:
    """A fold's rows, after the steps that all candidates share. It pickles, for other processes."""

    training: Data
    scored: dict[str, Data]
    """The "test" rows, and the "train" rows if they are to be scored."""
    given: dict[str, Data]
    """The same as the user's own functions get them: of the kind that they came as."""
    head: Any = None
    head_time: float = 0.0
    failure: str | None = None
    bins: dict[int, Bins] = dataclasses.field(default_factory=dict)

    def pass_through(self, head: Any) -> None:
        start = time.perf_counter()
        names = {name for name, _ in head.steps}
        params = self.training.params
        own = {key: value for key, value in params.items() if key.partition("__")[0] in names}
        X = _fit(head.fit_transform, dataclasses.replace(self.training, params=own))
        self.training = Data(X, self.training.y, {k: params[k] for k in params if k not in own})
        self.head, self.head_time = head, time.perf_counter() - start
        self.scored = {
            side: dataclasses.replace(data, X=head.transform(data.X))
            for side, data in self.scored.items()
        }

    def training_for(self, estimator: Any) -> Data:
        """Binned once, for trees."""
        max_bin = getattr(estimator, "max_bin", None)
        is_plain = type(estimator).__module__.startswith("risq.")
        if not (isinstance(estimator, Trees) and is_plain and isinstance(max_bin, int)):
            return self.training
        if max_bin not in self.bins:
            self.bins[max_bin] = Bins(
                self.training.X,
                max_bin=max_bin,
                sample_weight=self.training.params.get("sample_weight"),
                absent=estimator._absent,
                device=estimator.device,
                n_jobs=estimator.n_jobs,
            )
        return dataclasses.replace(self.training, X=self.bins[max_bin])


@contextlib.contextmanager
def _noting_failure(holder: Trial | _Fold, request: Request) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not request.tolerates_failures or isinstance(error, MemoryError | DeviceError):
            raise
        holder.failure = f"{type(error).__name__}: {error}"


def _as_number(score: Any, name: str) -> float:
    if not isinstance(score, numbers.Real) and getattr(score, "ndim", None) != 0:
        raise InputError(f"the scorer {name} must return a number, not {score!r:.80}")
    return float(score)


def _score(
    fold: _Fold, side: str, tail: Any, whole: Any, request: Request, trial: Trial
) -> dict[str, float]:
    results: dict[str, Any] = {}
    for name, scorer in request.scorers.items():
        is_named = isinstance(scorer, Named)
        data = (fold.scored if is_named else fold.given)[side]
        weights = (
            {"sample_weight": data.params["sample_weight"]} if name in request.weighted else {}
        )
        labels = () if data.y is None else (data.y,)
        with _noting_failure(trial, request):
            score = scorer(tail if is_named else whole, data.X, *labels, **weights)
            results |= score if isinstance(score, Mapping) else {name: score}
    return {name: _as_number(score, name) for name, score in results.items()}


def _try(candidate: Any, skipped: int, fold: _Fold, request: Request) -> Trial:
    trial = Trial(failure=fold.failure)
    if fold.failure:
        return trial
    tail = whole = clone(candidate)
    if skipped:
        tail, whole = whole[skipped:], Pipeline([*fold.head.steps, *whole.steps[skipped:]])
    start = time.perf_counter()
    with _noting_failure(trial, request), fitting_a_fold():
        fit(tail, fold.training_for(tail))
        trial.is_fitted = True
    trial.fit_time = fold.head_time + time.perf_counter() - start
    if skipped:
        whole.steps[skipped:] = tail.steps  # a pipeline may replace a step by its fitted clone
    if request.keeps_estimators:
        trial.estimator = whole
    if trial.is_fitted:
        start = time.perf_counter()
        trial.test = _score(fold, "test", tail, whole, request, trial)
        trial.score_time = time.perf_counter() - start
        if request.scores_training:
            trial.train = _score(fold, "train", tail, whole, request, trial)
    return trial


def _try_directly(
    candidates: Sequence[Any], skipped: int, fold: _Fold, request: Request
) -> dict[int, Trial]:
    """Hands a pipeline's last step to C, with the fold's rows one after the other. Rows that were
    cross-fitted are not those that a pipeline would score, so there can be no training scores."""
    is_last = skipped and skipped == len(candidates[0]) - 1
    if not is_last or fold.failure or request.scores_training or request.weighted:
        return {}
    prefix = f"{candidates[0].steps[-1][0]}__"
    sides = fold.training, fold.scored["test"]
    models = [each.steps[-1][1] for each in candidates]
    keys = {key: key.removeprefix(prefix) for key in fold.training.params if key.startswith(prefix)}
    is_plain = is_one_column(fold.training.y) and not is_sparse(fold.training.X)
    if len(keys) < len(fold.training.params) or not is_plain:
        return {}
    if not _direct.may_suit(models[0], Data(None, None, dict.fromkeys(keys.values())), request):
        return {}
    X = concat([Frame._wrap(Table(side.X).frame) for side in sides])
    y = concat([_alone(side.y, "y") for side in sides])
    params = {keys[k]: concat([_alone(side.params[k], k) for side in sides]) for k in keys}
    with operation(X.device, None):
        folds = Folds.held_out(len(X), train_size=count_rows(fold.training.X))
    trials = _direct.run(models, Data(X, y, params), folds, request)
    for [trial] in trials.values():
        trial.fit_time += fold.head_time
    return {place: trial for place, [trial] in trials.items()}


def _prepare(
    candidate: Any, skipped: int, data: Data, given: Data, rows: tuple[Rows, Rows], request: Request
) -> _Fold:
    sides = {"test": rows[1]} | ({"train": rows[0]} if request.scores_training else {})
    training = take(data, rows[0])
    scored = {side: training if side == "train" else take(data, sides[side]) for side in sides}
    fold = _Fold(training, scored, {})
    if not all(isinstance(each, Named) for each in request.scorers.values()):
        fold.given = scored if data is given else {s: take(given, sides[s]) for s in sides}
    if skipped:
        with _noting_failure(fold, request):
            fold.pass_through(clone(candidate[:skipped]))
    return fold


def run(
    candidates: Sequence[Any],
    skipped: int,
    data: Data,
    given: Data,
    folds: Folds,
    request: Request,
    pool: Mapping[str, object],
) -> list[list[Trial]]:
    """Each candidate's trials. Their first `skipped` steps are fitted once a fold. Other libraries'
    estimators are fitted in processes, by the settings of joblib in `pool`. `data` is `given`, or
    its copy on the card."""
    trials: dict[tuple[int, int], Trial] = {}
    asked = []

    def tasks() -> Iterator[Any]:
        for number, rows in enumerate(folds):
            fold = _prepare(candidates[0], skipped, data, given, rows, request)
            done = _try_directly(candidates, skipped, fold, request)
            for place, candidate in enumerate(candidates):
                if place in done:
                    trials[place, number] = done[place]
                else:
                    asked.append((place, number))
                    yield delayed(_try)(candidate, skipped, fold, request)

    results = workers_for(candidates, pool)(tasks())
    trials.update(zip(asked, results, strict=True))
    return [[trials[place, n] for n in range(len(folds))] for place in range(len(candidates))]


def workers_for(candidates: Sequence[Any], pool: Mapping[str, object]) -> Any:
    """One of risq's fits uses all the threads that it is allowed."""
    return Parallel(n_jobs=1) if any(map(has_ours, candidates)) else Parallel(**pool)
