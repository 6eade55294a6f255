"""Parameter searches. They are scikit-learn's classes with another `fit`, and so inherit the
methods that pass on to the best estimator."""

import math
import numbers
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn import model_selection
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from risq._arguments import whole_number
from risq._models.summary import summarize
from risq._native import FilePath, last_usage, operation
from risq._warnings import warn
from risq.errors import InputError
from risq.estimator import keep_parameters
from risq.model_selection._scoring import SOLE, is_several, read_scoring, takes_weights
from risq.model_selection._trials import Data, Request, Trial
from risq.model_selection._validation import Validation, score_names, scores_of, tolerates

Settings = Sequence[Mapping[str, Any]]

_MOST_CANDIDATES = 1 << 20


def _parameter_column(name: str, settings: Settings) -> Any:
    """Masked where a candidate does not set it."""
    given = {place: each[name] for place, each in enumerate(settings) if name in each}
    are_numbers = all(isinstance(value, numbers.Real) for value in given.values())
    dtype = np.array(list(given.values())).dtype if are_numbers else object
    values = np.zeros(len(settings), dtype)
    for place, value in given.items():
        values[place] = value
    return np.ma.MaskedArray(values, mask=[name not in each for each in settings])


def _combinations(grids: Iterable[Mapping[str, Any]]) -> float:
    """Endless if a distribution is among the lists."""
    return sum(
        math.prod(math.inf if hasattr(values, "rvs") else len(values) for values in grid.values())
        for grid in grids
    )


def _require_few(candidates: float, advice: str) -> None:
    if candidates > _MOST_CANDIDATES:
        raise InputError(
            f"{candidates:,} candidates are more than the limit of {_MOST_CANDIDATES:,}. " + advice
        )


class _Search:
    estimator: Any
    scoring: Any
    refit: Any
    cv: object
    verbose: int
    pre_dispatch: object
    error_score: float | str
    return_train_score: bool
    device: str
    n_jobs: int | None

    def _settings(self) -> Settings:
        raise NotImplementedError

    def _request(self, has_weights: bool) -> Request:
        scorers = read_scoring(self.scoring, self.estimator)
        if is_several(self.scoring):
            self._check_refit(list(scorers))
        weighted = set()
        for name, scorer in scorers.items() if has_weights else ():
            if takes_weights(scorer, self.estimator):
                weighted.add(name)
            else:
                warn(f"the scorer {name} takes no sample_weight, so only the fits are weighted")
        tolerant = tolerates(self.error_score)
        return Request(scorers, frozenset(weighted), bool(self.return_train_score), tolerant)

    def _check_refit(self, names: list[str]) -> None:
        if self.refit is not False and not callable(self.refit) and self.refit not in names:
            raise InputError(
                f"with several scores, refit must be one of {names}, a function or False, "
                f"not {self.refit!r:.80}"
            )

    def _tabulate(
        self, settings: Settings, trials: list[list[Trial]], names: list[str]
    ) -> dict[str, Any]:
        results: dict[str, Any] = {}
        for key in ("fit_time", "score_time"):
            times = ([getattr(trial, key) for trial in each] for each in trials)
            results[f"mean_{key}"], results[f"std_{key}"], _ = summarize(times)
        for name in dict.fromkeys(name for each in settings for name in each):
            results[f"param_{name}"] = _parameter_column(name, settings)
        results["params"] = settings
        for name in names:
            for side in ("test", "train") if self.return_train_score else ("test",):
                key = f"{side}_{name}"
                table = np.array([scores_of(each, side, name, self.error_score) for each in trials])
                results |= {f"split{fold}_{key}": scores for fold, scores in enumerate(table.T)}
                results[f"mean_{key}"], results[f"std_{key}"], ranks = summarize(table)
                if side == "test":
                    results[f"rank_{key}"] = ranks
        return results

    def _choose(self, results: dict[str, Any]) -> None:
        if callable(self.refit):
            best = self.refit(results)
            if not isinstance(best, numbers.Integral):
                raise TypeError(f"refit must return a candidate's number, not {best!r:.80}")
            if not 0 <= int(best) < len(results["params"]):
                raise IndexError(f"refit returned {best}, and there is no such candidate")
        else:
            name = self.refit if self.multimetric_ else SOLE
            best = results[f"rank_test_{name}"].tolist().index(1)
            self.best_score_ = results[f"mean_test_{name}"][best]
        self.best_index_ = int(best)
        self.best_params_ = results["params"][best]

    def fit(self, X: object, y: object = None, **params: Any) -> Self:
        """`groups` is for the splitter, and the rest of `params` for the estimator's `fit`.
        `sample_weight` weighs the scores too."""
        return self._fit_by(Validation, X, y, params)

    def _fit_by(
        self, validator: Callable[..., Validation], X: object, y: object, params: dict[str, Any]
    ) -> Self:
        groups = params.pop("groups", None)
        request = self._request(params.get("sample_weight") is not None)
        if not (settings := self._settings()):
            raise InputError("there are no candidates to try")
        placing = self.device, self.n_jobs, self.pre_dispatch, self.verbose
        validation = validator(self.estimator, Data(X, y, params), self.cv, groups, *placing)
        with operation("auto", None) as usage:
            trials = validation.run(settings, request)
            usage.device = last_usage().device
            self._conclude(validation, settings, trials, request)
        return self

    def _conclude(
        self,
        validation: Validation,
        settings: Settings,
        trials: list[list[Trial]],
        request: Request,
    ) -> None:
        names = score_names(trials, self.scoring, request)
        is_multimetric = is_several(self.scoring) or names != [SOLE]
        if is_multimetric:
            self._check_refit(names)
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        self.multimetric_: bool = is_multimetric
        results = self._tabulate(settings, trials, names)
        if self.refit or not is_multimetric:
            self._choose(results)
        if self.refit:
            start = time.perf_counter()
            self.best_estimator_ = best = validation.refit(self.best_params_)
            self.refit_time_ = time.perf_counter() - start
            if hasattr(best, "feature_names_in_"):
                self.feature_names_in_ = best.feature_names_in_
        self.scorer_ = request.scorers if is_several(self.scoring) else request.scorers[SOLE]
        self.cv_results_, self.n_splits_ = results, len(trials[0])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        inner = get_tags(self.estimator)
        tags.input_tags.allow_nan = inner.input_tags.allow_nan
        tags.target_tags.multi_output = inner.target_tags.multi_output
        return tags

    def save(self, path: FilePath) -> None:
        """Writes the best estimator, which is what risq.load then gives."""
        check_is_fitted(self)
        if not hasattr(self, "best_estimator_"):
            raise InputError("only a refitted model can be saved. Set refit, or use pickle.")
        if not hasattr(self.best_estimator_, "save"):
            kind = type(self.best_estimator_).__name__
            raise InputError(f"only risq's own models can be saved, not a {kind}. Use pickle.")
        self.best_estimator_.save(path)


class GridSearchCV(_Search, model_selection.GridSearchCV):  # type: ignore[misc]
    """Cross-validates every combination in `param_grid`, and refits the best on all the rows."""

    def __init__(
        self,
        estimator: Any,
        param_grid: Mapping[str, Any] | Sequence[Mapping[str, Any]],
        *,
        scoring: object = None,
        n_jobs: int | None = None,
        refit: object = True,
        cv: object = None,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        error_score: float | str = math.nan,
        return_train_score: bool = False,
        device: str = "auto",
    ) -> None:
        keep_parameters(locals())

    def _settings(self) -> Settings:
        grid = model_selection.ParameterGrid(self.param_grid)
        _require_few(
            _combinations(grid.param_grid), "List fewer values, or use RandomizedSearchCV."
        )
        return list(grid)


class RandomizedSearchCV(_Search, model_selection.RandomizedSearchCV):  # type: ignore[misc]
    """The same for `n_iter` draws from lists and from SciPy's distributions. For one seed they are
    scikit-learn's draws."""

    def __init__(
        self,
        estimator: Any,
        param_distributions: Mapping[str, Any] | Sequence[Mapping[str, Any]],
        *,
        n_iter: int = 10,
        scoring: object = None,
        n_jobs: int | None = None,
        refit: object = True,
        cv: object = None,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        random_state: int | np.random.RandomState | None = None,
        error_score: float | str = math.nan,
        return_train_score: bool = False,
        device: str = "auto",
    ) -> None:
        keep_parameters(locals())

    def _settings(self) -> Settings:
        draws = whole_number(self.n_iter, "n_iter")
        sampler = model_selection.ParameterSampler(
            self.param_distributions, draws, random_state=self.random_state
        )
        _require_few(min(draws, _combinations(sampler.param_distributions)), "Lower n_iter.")
        return list(sampler)
