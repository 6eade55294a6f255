"""Cross-validation: choosing each candidate's route, and gathering the scores."""

import collections
import dataclasses
import math
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.exceptions import FitFailedWarning
from sklearn.utils import get_tags
from sklearn.utils.parallel import delayed

from risq._arguments import one_of
from risq._frames.convert import as_frame, is_from
from risq._models.c_model import as_values
from risq._native import device_name, last_usage, operation
from risq._progress import on_terminal
from risq._warnings import warn
from risq.errors import InputError
from risq.frame import Column, Frame, concat
from risq.model_selection import _direct, _general
from risq.model_selection._estimators import device_of, has_ours, last_step, own_parts, place
from risq.model_selection._rows import Folds, card_of, count_rows, indexable
from risq.model_selection._scoring import is_several, read_scoring
from risq.model_selection._splitters import folds_for
from risq.model_selection._trials import Data, Request, Trial

_METHODS = ("predict", "predict_proba", "predict_log_proba", "decision_function")


def tolerates(error_score: object) -> bool:
    if not isinstance(error_score, numbers.Real) and error_score != "raise":
        raise InputError(f'error_score must be "raise" or a number, not {error_score!r:.80}')
    return error_score != "raise"


@dataclasses.dataclass
class Validation:
    """An estimator, its data and its folds."""

    estimator: Any
    data: Data
    cv: object
    groups: object
    device: str
    n_jobs: int | None
    pre_dispatch: object
    verbose: int

    def __post_init__(self) -> None:
        if not hasattr(self.estimator, "fit"):
            raise TypeError(
                f"estimator must have a fit method, and {self.estimator!r:.80} has none"
            )
        if get_tags(self.estimator).input_tags.pairwise:
            raise InputError("a precomputed kernel or distance needs scikit-learn's own search")
        if self.device not in ("auto", "cpu") and not has_ours(self.estimator):
            raise InputError(
                f"device={self.device!r:.80} is for risq's estimators. Set this one's own instead."
            )
        if any(getattr(part, "n_gpus", None) is not None for part in own_parts(self.estimator)):
            raise InputError(
                "with n_gpus every fold would start a cluster. Leave it out, and give the search "
                "to risq.dask.fit, within risq.dask.local_cluster(n_gpus=...)."
            )
        self.data = Data(indexable(self.data.X), indexable(self.data.y), self.data.params)
        self.pool = {"n_jobs": self.n_jobs, "pre_dispatch": self.pre_dispatch}
        device = device_of(self.estimator) if self.device == "auto" else self.device
        self.folds: Folds = folds_for(
            self.cv, self.estimator, self.data.X, self.data.y, self.groups, device
        )

    def candidate(self, setting: Mapping[str, Any]) -> Any:
        made = clone(self.estimator)
        if setting:
            made.set_params(**clone(dict(setting), safe=False))
        place(made, self.device, self.n_jobs)
        return made

    def count_folds(self) -> int:
        return len(self.folds)

    def announce(self, candidates: int) -> None:
        if self.verbose:
            folds = self.count_folds()
            print(
                f"Fitting {folds} folds for each of {candidates} candidates, "
                f"totalling {folds * candidates} fits"
            )

    def run(self, settings: Sequence[Mapping[str, Any]], request: Request) -> list[list[Trial]]:
        """Each setting's trials, fold by fold."""
        self.announce(len(settings))
        trials = self.try_out(settings, request)
        _report_failures([trial for each in trials for trial in each])
        return trials

    def try_out(self, settings: Sequence[Mapping[str, Any]], request: Request) -> list[list[Trial]]:
        candidates = [self.candidate(setting) for setting in settings]
        with operation("auto", None) as usage:
            data = self.resident = _general.uploaded(self.data, candidates, len(self.folds))
            with on_terminal():
                trials = _direct.run(candidates, data, self.folds, request)
            usage.device = last_usage().device if trials else device_name(card_of(data.X))
            if rest := [number for number in range(len(settings)) if number not in trials]:
                skipped = _general.unchanged_steps(self.estimator, settings)
                left = [candidates[number] for number in rest]
                found = _general.run(left, skipped, data, self.data, self.folds, request, self.pool)
                trials.update(zip(rest, found, strict=True))
        return [trials[number] for number in range(len(settings))]

    def refit(self, setting: Mapping[str, Any]) -> Any:
        """After `run`, on its upload. But a model keeps the order of pandas' categories, and its
        out-of-bag results are where its data is, so those need the data as it was given."""
        model = self.candidate(setting)
        has_orders = is_from(self.data.X, "pandas", "DataFrame") and any(
            kind.name == "category" for kind in self.data.X.dtypes
        )
        needs_given = has_orders or getattr(last_step(model), "oob_score", False)
        return _general.fit(model, self.data if needs_given else self.resident)


def _listed_failures(trials: Sequence[Trial]) -> str:
    counts = collections.Counter(trial.failure for trial in trials)
    return "".join(f"\n{count} with: {failure}" for failure, count in counts.most_common(10))


def _report_failures(trials: Sequence[Trial]) -> None:
    unfitted = [trial for trial in trials if not trial.is_fitted]
    if len(unfitted) == len(trials):
        raise InputError(f"All the {len(trials)} fits failed.{_listed_failures(unfitted)}")
    advice = 'They score error_score. To stop at the first, set error_score="raise".'
    if unfitted:
        message = f"{len(unfitted)} fits failed out of a total of {len(trials)}. {advice}"
        warn(message + _listed_failures(unfitted), FitFailedWarning)
    if unscored := [trial for trial in trials if trial.is_fitted and trial.failure]:
        warn(f"Scoring failed for {len(unscored)} fits. {advice}{_listed_failures(unscored)}")


def score_names(trials: Sequence[Sequence[Trial]], scoring: Any, request: Request) -> list[str]:
    """A user's scorer may give several scores, under names of its own."""
    if is_several(scoring):
        return list(request.scorers)
    found = {name: None for each in trials for trial in each for name in trial.test}
    return list(found or request.scorers)


def scores_of(
    trials: Sequence[Trial], side: str, name: str, error_score: Any
) -> NDArray[np.float64]:
    absent = error_score if tolerates(error_score) else math.nan
    return np.array([getattr(trial, side).get(name, absent) for trial in trials], np.float64)


def cross_validate(
    estimator: Any,
    X: object,
    y: object = None,
    *,
    groups: object = None,
    scoring: object = None,
    cv: object = None,
    n_jobs: int | None = None,
    verbose: int = 0,
    params: Mapping[str, object] | None = None,
    pre_dispatch: int | str = "2*n_jobs",
    return_train_score: bool = False,
    return_estimator: bool = False,
    return_indices: bool = False,
    error_score: float | str = math.nan,
    device: str = "auto",
) -> dict[str, Any]:
    """fit_time, score_time and test_score, or test_NAME for several, each with a value a fold.

    `params` are for `fit`. Weights among them do not weigh the scores, as in scikit-learn.
    """
    request = Request(
        read_scoring(scoring, estimator),
        scores_training=bool(return_train_score),
        tolerates_failures=tolerates(error_score),
        keeps_estimators=bool(return_estimator),
    )
    data = Data(X, y, dict(params or {}))
    validation = Validation(estimator, data, cv, groups, device, n_jobs, pre_dispatch, verbose)
    [trials] = validation.run([{}], request)
    results: dict[str, Any] = {
        name: np.array([getattr(trial, name) for trial in trials])
        for name in ("fit_time", "score_time")
    }
    if return_estimator:
        results["estimator"] = [trial.estimator for trial in trials]
    if return_indices:
        pairs = [(train.like(X), test.like(X)) for train, test in validation.folds]
        results["indices"] = dict(zip(("train", "test"), zip(*pairs, strict=True), strict=True))
    for name in score_names([trials], scoring, request):
        for side in ("test", "train") if return_train_score else ("test",):
            results[f"{side}_{name}"] = scores_of(trials, side, name, error_score)
    return results


def cross_val_score(
    estimator: Any,
    X: object,
    y: object = None,
    *,
    groups: object = None,
    scoring: object = None,
    cv: object = None,
    n_jobs: int | None = None,
    verbose: int = 0,
    params: Mapping[str, object] | None = None,
    pre_dispatch: int | str = "2*n_jobs",
    error_score: float | str = math.nan,
    device: str = "auto",
) -> NDArray[np.float64]:
    """A score for each fold."""
    results = {} if is_several(scoring) else cross_validate(**locals())
    if "test_score" not in results:
        raise InputError("cross_val_score gives one score. For several, use cross_validate.")
    return np.asarray(results["test_score"])


def _predict(estimator: Any, training: Data, X: object, method: str) -> Any:
    return getattr(_general.fit(estimator, training), method)(X)


def _tested_rows(folds: Folds, rows: int, card: int) -> Column:
    """The test sets, one after another."""
    tested = concat([test.on(card)._alone() for _, test in folds])
    if not rows == len(tested) == len(tested.drop_duplicates()):
        raise InputError(
            "cross_val_predict only works for partitions: each row must be tested once"
        )
    return tested["value"]


def cross_val_predict(
    estimator: Any,
    X: object,
    y: object = None,
    *,
    groups: object = None,
    cv: object = None,
    n_jobs: int | None = None,
    verbose: int = 0,
    params: Mapping[str, object] | None = None,
    pre_dispatch: int | str = "2*n_jobs",
    method: str = "predict",
    device: str = "auto",
) -> Any:
    """What `method` gives for each row, from the fit that did not see it."""
    one_of(method, "method", _METHODS)
    given = Data(X, y, dict(params or {}))
    validation = Validation(estimator, given, cv, groups, device, n_jobs, pre_dispatch, verbose)
    folds, candidate, card = validation.folds, validation.candidate({}), card_of(X)
    tested = _tested_rows(folds, count_rows(X), card)
    validation.announce(1)
    data = _general.uploaded(validation.data, [candidate], len(folds))
    predictions = _general.workers_for([candidate], validation.pool)(
        delayed(_predict)(clone(candidate), _general.take(data, train), test.of(data.X), method)
        for train, test in folds
    )
    parts = [Frame._wrap(as_frame(each)) for each in predictions]
    if len({part.shape[1] for part in parts}) > 1:
        raise InputError("a fold's training rows lack a class. Stratify the folds.")
    whole = Frame(concat(parts), device=device_name(card))
    whole["row"] = tested
    return as_values(X, whole.sort("row").drop("row")._handle)
