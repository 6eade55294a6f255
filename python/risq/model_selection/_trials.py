"""What is asked of a cross-validation, and what comes of it."""

import dataclasses
from typing import Any

from risq.model_selection._scoring import ScoreFunction


@dataclasses.dataclass(frozen=True)
class Data:
    X: Any
    y: Any
    params: dict[str, Any]
    """For `fit`."""


@dataclasses.dataclass(frozen=True)
class Request:
    scorers: dict[str, ScoreFunction]
    weighted: frozenset[str] = frozenset()
    """The scorers that get the sample weights."""
    scores_training: bool = False
    tolerates_failures: bool = False
    keeps_estimators: bool = False


@dataclasses.dataclass
class Trial:
    """One candidate on one fold. A score that could not be had is absent."""

    test: dict[str, float] = dataclasses.field(default_factory=dict)
    train: dict[str, float] = dataclasses.field(default_factory=dict)
    fit_time: float = 0.0
    score_time: float = 0.0
    is_fitted: bool = False
    failure: str | None = None
    estimator: Any = None
