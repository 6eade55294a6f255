"""Point-in-time window features and boosted trees, with the same bits on CPU and GPU."""

import contextlib
import importlib
from typing import TYPE_CHECKING, Any

from risq import callback, datasets, factors, graph, metrics, options, portfolio, report
from risq._doctor import diagnose, transfer_rates
from risq._native import VERSION as __version__
from risq._native import Usage, last_usage, progress, release_memory
from risq._profile import Profile, profile, stage
from risq.bins import Bins
from risq.errors import (
    ColdStartWarning,
    DamagedFileError,
    DeviceError,
    DiskError,
    Error,
    FileError,
    InputError,
    InputWarning,
    LateEventError,
    OutOfMemoryError,
    UnseenCategoryWarning,
    WorkerError,
)
from risq.features import Features
from risq.frame import Column, Frame, concat
from risq.loading import load, load_xgboost
from risq.portfolio import backtest
from risq.scorer import Report, Scorer

if TYPE_CHECKING:
    from risq import feature_selection, model_selection
    from risq.boosting import BoostedClassifier, BoostedRegressor
    from risq.calibration import CalibratedClassifierCV, IsotonicRegression
    from risq.cluster import DBSCAN, KMeans
    from risq.decomposition import PCA, TruncatedSVD
    from risq.encoders import LabelEncoder, OneHotEncoder, OrdinalEncoder, TargetEncoder
    from risq.feature_selection import (
        RFE,
        CorrelationThreshold,
        InformationValueThreshold,
        SelectFromModel,
        SelectKBest,
        SelectPercentile,
        VarianceThreshold,
    )
    from risq.files import read
    from risq.forest import IsolationForest, RandomForestClassifier, RandomForestRegressor
    from risq.linear import ElasticNet, Lasso, LinearRegression, LogisticRegression, Ridge
    from risq.live import Live
    from risq.manifold import UMAP
    from risq.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestNeighbors
    from risq.preprocessing import MinMaxScaler, SimpleImputer, StandardScaler
    from risq.scorecard import Scorecard, WoeEncoder

__all__ = [
    "DBSCAN",
    "PCA",
    "RFE",
    "UMAP",
    "Bins",
    "BoostedClassifier",
    "BoostedRegressor",
    "CalibratedClassifierCV",
    "ColdStartWarning",
    "Column",
    "CorrelationThreshold",
    "DamagedFileError",
    "DeviceError",
    "DiskError",
    "ElasticNet",
    "Error",
    "Features",
    "FileError",
    "Frame",
    "InformationValueThreshold",
    "InputError",
    "InputWarning",
    "IsolationForest",
    "IsotonicRegression",
    "KMeans",
    "KNeighborsClassifier",
    "KNeighborsRegressor",
    "LabelEncoder",
    "Lasso",
    "LateEventError",
    "LinearRegression",
    "Live",
    "LogisticRegression",
    "MinMaxScaler",
    "NearestNeighbors",
    "OneHotEncoder",
    "OrdinalEncoder",
    "OutOfMemoryError",
    "Profile",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "Report",
    "Ridge",
    "Scorecard",
    "Scorer",
    "SelectFromModel",
    "SelectKBest",
    "SelectPercentile",
    "SimpleImputer",
    "StandardScaler",
    "TargetEncoder",
    "TruncatedSVD",
    "UnseenCategoryWarning",
    "Usage",
    "VarianceThreshold",
    "WoeEncoder",
    "WorkerError",
    "__version__",
    "backtest",
    "callback",
    "concat",
    "datasets",
    "diagnose",
    "factors",
    "feature_selection",
    "graph",
    "last_usage",
    "load",
    "load_xgboost",
    "metrics",
    "model_selection",
    "options",
    "portfolio",
    "profile",
    "progress",
    "read",
    "release_memory",
    "report",
    "stage",
    "transfer_rates",
]

# Reading a file may import pandas, which needs this, and in an atexit handler it is too late.
with contextlib.suppress(RuntimeError):
    importlib.import_module("concurrent.futures.thread")

# These import scikit-learn or the file readers, which take longer than many jobs do.
_LAZY = {
    "boosting": "BoostedClassifier BoostedRegressor",
    "calibration": "CalibratedClassifierCV IsotonicRegression",
    "cluster": "DBSCAN KMeans",
    "decomposition": "PCA TruncatedSVD",
    "encoders": "LabelEncoder OneHotEncoder OrdinalEncoder TargetEncoder",
    "feature_selection": "CorrelationThreshold InformationValueThreshold RFE SelectFromModel "
    "SelectKBest SelectPercentile VarianceThreshold",
    "files": "read",
    "forest": "IsolationForest RandomForestClassifier RandomForestRegressor",
    "linear": "ElasticNet Lasso LinearRegression LogisticRegression Ridge",
    "live": "Live",
    "manifold": "UMAP",
    "neighbors": "KNeighborsClassifier KNeighborsRegressor NearestNeighbors",
    "preprocessing": "MinMaxScaler SimpleImputer StandardScaler",
    "scorecard": "Scorecard WoeEncoder",
}
_MODULES = {name: module for module, names in _LAZY.items() for name in names.split()}
_LAZY_PACKAGES = ("dask", "feature_selection", "model_selection", "xgboost")
_HINTS = {
    "DataFrame": "risq.Frame",
    **{f"read_{kind}": "risq.read" for kind in ("csv", "ipc", "json", "ndjson", "parquet")},
    **{name: f"risq.xgboost.{name}" for name in ("DMatrix", "XGBClassifier", "XGBRegressor")},
}


def __getattr__(name: str) -> Any:
    if name in _LAZY_PACKAGES:
        return importlib.import_module(f"risq.{name}")
    if name not in _MODULES:
        advice = f". Use {_HINTS[name]}." if name in _HINTS else ""
        raise AttributeError(f"module 'risq' has no attribute {name!r}{advice}")
    return getattr(importlib.import_module(f"risq.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
