"""Reading saved scorers, models and live snapshots."""

from typing import Any

import risq
from risq._native import FilePath, Handle, call, create, decode, encode_path, ffi, lib, operation
from risq.errors import InputError
from risq.scorer import Scorer

_ESTIMATORS = {
    "boost": ("BoostedClassifier", "BoostedRegressor"),
    "forest": ("RandomForestClassifier", "RandomForestRegressor"),
    "isotonic": ("IsotonicRegression",),
    "isolation": ("IsolationForest",),
    "linear": ("LinearRegression", "Ridge", "Lasso", "ElasticNet"),
    "logistic": ("LogisticRegression",),
    "pca": ("PCA",),
    "truncated_svd": ("TruncatedSVD",),
    "umap": ("UMAP",),
    "scorecard": ("Scorecard",),
    "neighbors": ("NearestNeighbors", "KNeighborsClassifier", "KNeighborsRegressor"),
    "kmeans": ("KMeans",),
    "dbscan": ("DBSCAN",),
    "woe": ("WoeEncoder",),
    "select": (
        "VarianceThreshold",
        "InformationValueThreshold",
        "SelectKBest",
        "SelectPercentile",
        "CorrelationThreshold",
        "SelectFromModel",
        "RFE",
    ),
    "standard_scaler": ("StandardScaler",),
    "min_max_scaler": ("MinMaxScaler",),
    "imputer": ("SimpleImputer",),
    "label": ("LabelEncoder",),
    "ordinal": ("OrdinalEncoder",),
    "one_hot": ("OneHotEncoder",),
    "target": ("TargetEncoder",),
}


def estimator_for(model: Handle, device: str, n_jobs: int | None, family: str = "model") -> Any:
    if family == "model" and lib.risq_model_calibration(model):
        return risq.CalibratedClassifierCV._around(model, device, n_jobs)
    kind = decode(getattr(lib, f"risq_{family}_kind")(model))
    for name in _ESTIMATORS.get(kind, ()):
        if (estimator := getattr(risq, name)._around(model, device, n_jobs)) is not None:
            return estimator
    raise InputError(f"Python has no class for {family}s of kind {kind}")


def load(path: FilePath, *, device: str = "auto", n_jobs: int | None = None) -> Any:
    """The Scorer, estimator, transformer or Live saved at `path`, set to run on `device`.

    `load_xgboost` reads XGBoost's files.
    """
    encoded = encode_path(path)
    saved = ffi.new("risq_saved *")
    with operation(device, n_jobs):
        call(lib.risq_saved_identify, encoded, saved)
        if saved[0] == lib.RISQ_SAVED_SCORER:
            return Scorer._around(create("scorer", lib.risq_scorer_load, encoded), device, n_jobs)
        if saved[0] == lib.RISQ_SAVED_MODEL:
            return estimator_for(create("model", lib.risq_model_load, encoded), device, n_jobs)
        if saved[0] == lib.RISQ_SAVED_TRANSFORMER:
            transformer = create("transformer", lib.risq_transformer_load, encoded)
            return estimator_for(transformer, device, n_jobs, "transformer")
        return risq.Live._around(create("live", lib.risq_live_load, encoded), device, n_jobs)


def load_xgboost(path: FilePath, *, device: str = "auto", n_jobs: int | None = None) -> Any:
    """A model in XGBoost's JSON or UBJSON, as a BoostedClassifier or a BoostedRegressor."""
    from risq.xgboost import _files

    with operation(device, n_jobs):
        return estimator_for(_files.load(path), device, n_jobs)
