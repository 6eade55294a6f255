"""Splitting rows, cross-validation and parameter search, under scikit-learn's names
(docs/model-selection.md)."""

from risq.model_selection._search import GridSearchCV, RandomizedSearchCV
from risq.model_selection._splitters import (
    GroupKFold,
    KFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    TimeSeriesSplit,
    train_test_split,
)
from risq.model_selection._validation import cross_val_predict, cross_val_score, cross_validate

__all__ = [
    "GridSearchCV",
    "GroupKFold",
    "KFold",
    "RandomizedSearchCV",
    "StratifiedGroupKFold",
    "StratifiedKFold",
    "TimeSeriesSplit",
    "cross_val_predict",
    "cross_val_score",
    "cross_validate",
    "train_test_split",
]
