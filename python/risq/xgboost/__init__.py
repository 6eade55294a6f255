"""XGBoost's Python interface on risq's engine: `import risq.xgboost as xgb` (docs/xgboost.md)."""

import importlib
from typing import TYPE_CHECKING, Any

from risq._native import VERSION as __version__
from risq.xgboost import callback, core
from risq.xgboost._refused import (
    DataIter,
    ExtMemQuantileDMatrix,
    XGBRanker,
    XGBRFClassifier,
    XGBRFRegressor,
)
from risq.xgboost.booster import Booster
from risq.xgboost.config import config_context, get_config, set_config
from risq.xgboost.data import DeviceQuantileDMatrix, DMatrix, QuantileDMatrix
from risq.xgboost.plotting import plot_importance, plot_tree, to_graphviz
from risq.xgboost.training import cv, train

if TYPE_CHECKING:
    from risq.xgboost.sklearn import XGBClassifier, XGBModel, XGBRegressor

__all__ = [
    "Booster",
    "DMatrix",
    "DataIter",
    "DeviceQuantileDMatrix",
    "ExtMemQuantileDMatrix",
    "QuantileDMatrix",
    "XGBClassifier",
    "XGBModel",
    "XGBRFClassifier",
    "XGBRFRegressor",
    "XGBRanker",
    "XGBRegressor",
    "__version__",
    "callback",
    "config_context",
    "core",
    "cv",
    "get_config",
    "plot_importance",
    "plot_tree",
    "set_config",
    "to_graphviz",
    "train",
]


def __getattr__(name: str) -> Any:
    """The estimators import scikit-learn, which takes longer than many fits do."""
    if name not in ("XGBClassifier", "XGBModel", "XGBRegressor", "sklearn"):
        raise AttributeError(f"risq.xgboost does not support {name}")
    module = importlib.import_module("risq.xgboost.sklearn")
    return module if name == "sklearn" else getattr(module, name)
