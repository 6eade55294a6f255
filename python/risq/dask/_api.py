"""What users call. Each takes an ordinary risq object, and rows in any form that
`Partitions.of` takes."""

from typing import Any, TypeVar

from risq._arguments import whole_number
from risq._scoring.passes import is_fitted
from risq.dask._applying import by_rows, features_of, like, scores_of
from risq.dask._client import Client, Future, client_or_current, wait_for
from risq.dask._collections import collected
from risq.dask._partitions import Partitions, is_dask_table
from risq.dask._ranks import adopt
from risq.dask._tasks import Tasks, Where
from risq.errors import InputError
from risq.features import Features
from risq.frame import Frame
from risq.scorer import Scorer, Sources

_Model = TypeVar("_Model")


def _refuse(what: object, **given: object) -> None:
    for name, value in given.items():
        if value is not None:
            raise InputError(f"{type(what).__name__} takes no {name}. Leave it out.")


def fit(
    model: _Model,
    X: object,
    y: object = None,
    sample_weight: object = None,
    *,
    client: Client | None = None,
    **options: Any,
) -> _Model:
    """Fits an estimator, a Scorer or a search to all the rows, and returns it.

    `options` are those of its own `fit`. `y`, `sample_weight` and `base_margin` may name columns of
    X. Every worker gets each evaluation set whole. Trees are the same as from one process.
    A search's candidates are dealt to the workers, and each of those gets all the rows.
    """
    from risq.dask._fitting import fit_estimator  # scikit-learn is slow to import
    from risq.dask._scorers import fit_scorer
    from risq.dask._search import fit_search
    from risq.model_selection import GridSearchCV, RandomizedSearchCV

    client = client_or_current(client)
    if getattr(model, "n_gpus", None) is not None:
        raise InputError("n_gpus starts a cluster of its own. With a client, leave it out.")
    if isinstance(model, Scorer):
        _refuse(model, y=y, sample_weight=sample_weight)
        return adopt(model, fit_scorer(client, model, X, **options))
    options["sample_weight"] = sample_weight
    if isinstance(model, GridSearchCV | RandomizedSearchCV):
        return fit_search(client, model, X, y, options)
    return adopt(model, fit_estimator(client, model, X, y, options))


def _applied(model: object, method: str, X: object, client: Client | None, **options: Any) -> Any:
    if not hasattr(type(model), method):
        raise InputError(f"{type(model).__name__} has no {method}")
    given = Partitions.of(client_or_current(client), X)
    return collected(given, by_rows(model, method, given, options))


def transform(
    model: object, X: object, *, sources: Sources = None, client: Client | None = None
) -> Any:
    """By Features, whose windows see all partitions, or by a fitted transformer.

    The result has the partitions of X, and has been computed. It is a Dask DataFrame if X is one.
    Otherwise arrays make a Dask Array, and tables a list of futures.
    """
    if not isinstance(model, Features):
        _refuse(model, sources=sources)
        return _applied(model, "transform", X, client)
    given = Partitions.of(client_or_current(client), X)
    tasks = Tasks(given.client, Where.of(model))
    return collected(given, like(given, features_of(tasks, model, given, sources), tasks))


def _scored(
    scorer: object, events: object, most: int, history: object, sources: Sources, client: Client
) -> tuple[Partitions, list[Future]]:
    if not isinstance(scorer, Scorer) or not is_fitted(scorer):
        raise InputError(f"expected a fitted Scorer, not {scorer!r:.80}")
    given = Partitions.of(client_or_current(client), events)
    tasks = Tasks(given.client, Where.of(scorer))
    return given, like(given, scores_of(tasks, scorer, given, history, sources, most), tasks)


def _scores_in(scored: Frame) -> Any:
    return scored["score"].to_numpy()


def predict(
    model: object,
    X: object,
    *,
    history: object = None,
    sources: Sources = None,
    client: Client | None = None,
    **options: Any,
) -> Any:
    """By a fitted estimator or Scorer: a Dask Series if X is a Dask DataFrame, and else an Array.

    `history` and `sources` are a Scorer's, and `options` those of an estimator's `predict`.
    """
    if not isinstance(model, Scorer):
        _refuse(model, history=history, sources=sources)
        return _applied(model, "predict", X, client, **options)
    _refuse(model, **options)
    given, scored = _scored(model, X, 0, history, sources, client)
    scores = given.client.map(_scores_in, scored, pure=False)
    wait_for(given.client, scores)
    return collected(given, scores)


def predict_proba(model: object, X: object, *, client: Client | None = None, **options: Any) -> Any:
    """A column for each of a fitted classifier's classes, after which a DataFrame's are named."""
    shares = _applied(model, "predict_proba", X, client, **options)
    if is_dask_table(shares) and hasattr(model, "classes_"):
        shares.columns = list(map(str, model.classes_))
    return shares


def reasons(
    scorer: Scorer,
    events: object,
    most: int = 4,
    *,
    history: object = None,
    sources: Sources = None,
    client: Client | None = None,
) -> Any:
    """As Scorer.reasons, in the form that `transform` gives."""
    return collected(*_scored(scorer, events, whole_number(most, "most"), history, sources, client))
