"""The route on which C does the whole search: one of risq's models, and its own metrics."""

from collections.abc import Sequence
from typing import Any

from risq._models.examples import Examples, require_labels
from risq._native import Handle, create, decode_optional, encode, ffi, lib, new_struct, operation
from risq.errors import InputError
from risq.estimator import Estimator
from risq.frame import Column
from risq.model_selection._rows import Folds, is_one_column
from risq.model_selection._scoring import Named, signed
from risq.model_selection._trials import Data, Request, Trial

_KINDS = ("boost", "forest", "linear", "logistic", "scorecard")
"""Those whose estimators add nothing to what C fits and predicts."""


def may_suit(candidate: Any, data: Data, request: Request) -> bool:
    """A user's subclass may fit or predict in a way of its own."""
    return (
        isinstance(candidate, Estimator)
        and type(candidate).__module__.startswith("risq.")
        and getattr(candidate, "_kind", None) in _KINDS
        and data.params.keys() <= {"sample_weight"}
        and not request.keeps_estimators
        and all(isinstance(each, Named) for each in request.scorers.values())
        and len(request.weighted) in (0, len(request.scorers))
    )


def _options(candidate: Any, examples: Examples) -> Handle | None:
    """None if its fit needs Python, or is refused. The general route then does it, or says why."""
    try:
        return candidate._options_in_c(examples)
    except InputError:
        return None


def _read_trial(trial: Handle, metrics: dict[str, int]) -> Trial:
    def scores(values: Handle) -> dict[str, float]:
        if trial.failure or not values:
            return {}
        return {name: signed(metrics[name], values[i]) for i, name in enumerate(metrics)}

    return Trial(
        scores(trial.test_scores),
        scores(trial.train_scores),
        trial.fit_seconds,
        trial.score_seconds,
        trial.is_fitted,
        decode_optional(trial.failure),
    )


def _setting(candidate: Any) -> tuple[object, ...]:
    return type(candidate), candidate.device, candidate.n_jobs


def run(
    candidates: Sequence[Any], data: Data, folds: Folds, request: Request
) -> dict[int, list[Trial]]:
    """The trials, fold by fold, of those candidates that C can take, by their places."""
    first = candidates[0]
    if not may_suit(first, data, request):
        return {}
    require_labels(data.y)
    if not is_one_column(data.y):
        return {}
    with operation(first.device, first.n_jobs):
        examples = first._examples(data.X, data.y, data.params.get("sample_weight"))
        classes = Column._wrap(examples.classes).to_numpy() if examples.classes else None
        named: dict[str, Any] = request.scorers
        metrics = {name: scorer.metric_for(first, classes) for name, scorer in named.items()}
        if None in metrics.values():
            return {}
        options = {
            place: written
            for place, each in enumerate(candidates)
            if type(each) is type(first) and _setting(each) == _setting(first)
            if (written := _options(each, examples)) is not None
        }
        if not options:
            return {}
        fields = {
            "kind": encode(first._kind, "kind"),
            "candidates": ffi.new("void *[]", list(options.values())),
            "candidate_count": len(options),
            "metrics": ffi.new("risq_metric[]", list(metrics.values())),
            "metric_count": len(metrics),
            "scores_training": request.scores_training,
            "weighs_scores": bool(request.weighted),
            "tolerates_failures": request.tolerates_failures,
        }
        parts = new_struct("risq_search_plan", **fields), examples.struct, folds.handle
        search = create("search", lib.risq_search_run, *parts, main=True)
    return {
        place: [
            _read_trial(lib.risq_search_trial(search, number, fold), metrics)
            for fold in range(len(folds))
        ]
        for number, place in enumerate(options)
    }
