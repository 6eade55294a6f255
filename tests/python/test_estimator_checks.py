"""What every estimator owes. Of scikit-learn's checks, just those in the manual may fail."""

import re
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.utils.estimator_checks import check_estimator

import risq
from risq.model_selection import GridSearchCV, RandomizedSearchCV

# scikit-learn has no checks for an input of one dimension.
UNCHECKED = {"IsotonicRegression", "LabelEncoder"}

SEARCH = {"cv": 2, "error_score": "raise"}
PARAMETERS = {
    "BoostedClassifier": {"n_estimators": 10},
    "BoostedRegressor": {"n_estimators": 10},
    "CalibratedClassifierCV": {"estimator": risq.LogisticRegression(tol=1e-12), "cv": 2},
    "GridSearchCV": {"estimator": risq.Ridge(), "param_grid": {"alpha": [1]}, **SEARCH},
    "IsolationForest": {"n_estimators": 8},
    "OneHotEncoder": {"handle_unknown": "ignore"},
    "OrdinalEncoder": {"handle_unknown": "use_encoded_value", "unknown_value": -1},
    "RFE": {"estimator": risq.LogisticRegression()},
    "RandomForestClassifier": {"n_estimators": 8},
    "RandomForestRegressor": {"n_estimators": 8},
    "RandomizedSearchCV": {
        "estimator": risq.BoostedClassifier(n_estimators=10),
        "param_distributions": {"max_depth": [3]},
        "n_iter": 1,
        **SEARCH,
    },
    "SelectFromModel": {"estimator": risq.LogisticRegression()},
    "SelectKBest": {"k": 2},
}


def estimators():
    public = (getattr(risq, name) for name in risq.__all__ if name not in UNCHECKED)
    ours = [each for each in public if isinstance(each, type) and issubclass(each, BaseEstimator)]
    return [*ours, GridSearchCV, RandomizedSearchCV]


def exceptions_of(name):
    page = (Path(__file__).parents[2] / "docs/python.md").read_text()
    rows = re.findall(r"^\| (.+?) \| (`check_.+?) \| .+ \|$", page, re.MULTILINE)
    listed = (checks for classes, checks in rows if f"`{name}`" in classes)
    return set(re.findall(r"check_\w+", " ".join(listed)))


@pytest.mark.filterwarnings("ignore::risq.InputWarning")
@pytest.mark.parametrize("kind", estimators())
def test_just_the_listed_checks_fail(kind):
    estimator = kind(**PARAMETERS.get(kind.__name__, {}), device="cpu", n_jobs=1)
    results = check_estimator(estimator, on_fail=None, on_skip=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert len(results) > 20
    assert failed.keys() == exceptions_of(kind.__name__), failed


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        (risq.StandardScaler, "with_mean"),
        (risq.MinMaxScaler, "clip"),
        (risq.SimpleImputer, "add_indicator"),
        (risq.OneHotEncoder, "sparse_output"),
        (risq.Scorecard, "whole_points"),
        (risq.Ridge, "positive"),
        (risq.IsolationForest, "bootstrap"),
    ],
)
def test_a_flag_is_a_bool_and_never_a_word(kind, name, tmp_path):
    data = [[1.0], [2.0], [3.0], [4.0]], [0, 0, 1, 1]
    with pytest.raises(risq.InputError, match=f"{name} must be True or False"):
        kind(**{name: "false"}).fit(*data)
    for value in (True, False):
        kind(**{name: np.bool_(value)}).fit(*data).save(tmp_path / "saved.risq")
        assert getattr(risq.load(tmp_path / "saved.risq"), name) is value
