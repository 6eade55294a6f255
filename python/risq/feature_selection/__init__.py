"""Choosing features, under scikit-learn's names (docs/selection.md)."""

from risq.feature_selection._by_model import RFE, SelectFromModel
from risq.feature_selection._filters import (
    CorrelationThreshold,
    InformationValueThreshold,
    SelectKBest,
    SelectPercentile,
    VarianceThreshold,
)
from risq.feature_selection._scores import f_classif, f_regression, information_value

__all__ = [
    "RFE",
    "CorrelationThreshold",
    "InformationValueThreshold",
    "SelectFromModel",
    "SelectKBest",
    "SelectPercentile",
    "VarianceThreshold",
    "f_classif",
    "f_regression",
    "information_value",
]
