"""Histogram gradient boosting, with XGBoost's parameter names and defaults (docs/trees.md)."""

from collections.abc import Mapping
from typing import ClassVar

from risq.estimator import BinaryClassifier, Estimator, Regressor


class _Boosted(Estimator):
    _kind = "boost"

    def __init__(
        self,
        *,
        n_estimators: int = 100,
        max_depth: int = 6,
        learning_rate: float = 0.3,
        max_bin: int = 256,
        reg_lambda: float = 1.0,
        reg_alpha: float = 0.0,
        gamma: float = 0.0,
        min_child_weight: float = 1.0,
        scale_pos_weight: float = 1.0,
        random_state: int | None = None,
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.learning_rate = learning_rate
        self.max_bin = max_bin
        self.reg_lambda = reg_lambda
        self.reg_alpha = reg_alpha
        self.gamma = gamma
        self.min_child_weight = min_child_weight
        self.scale_pos_weight = scale_pos_weight
        self.random_state = random_state
        self.device = device
        self.n_jobs = n_jobs


class BoostedClassifier(BinaryClassifier, _Boosted):
    """Boosted trees with logistic loss. The model is the same on every device."""

    _fixed_options: ClassVar[Mapping[str, object]] = {"objective": "binary:logistic"}


class BoostedRegressor(Regressor, _Boosted):
    """Boosted trees with squared loss. The model is the same on every device."""

    _fixed_options: ClassVar[Mapping[str, object]] = {"objective": "reg:squarederror"}
