import multiprocessing
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn import model_selection as theirs
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning, NotFittedError
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import risq
from risq import model_selection as ours
from risq.model_selection import GridSearchCV, cross_val_score, cross_validate

RNG = np.random.default_rng(0)
X = RNG.normal(size=(600, 4))
VALUE = X[:, 0] * X[:, 1] + X[:, 2] + RNG.normal(size=600) / 2
Y = (VALUE > 0.3).astype(int)
GRADES = np.array(["low", "mid", "high"])[np.digitize(VALUE, [-0.5, 0.5])]
WEIGHTS = RNG.integers(0, 4, 600).astype(float)
GRID = {"max_depth": [2, 4], "n_estimators": [3, 8], "max_bin": [16, 256]}


def small(kind=risq.BoostedClassifier, **options):
    return kind(**{"n_estimators": 5, "max_depth": 3, **options})


@pytest.fixture
def fits(monkeypatch):
    """The classes of the estimators that are fitted through Python."""
    seen = []
    hold = risq.estimator.Base._hold

    def watched(self, model):
        seen.append(type(self).__name__)
        hold(self, model)

    monkeypatch.setattr(risq.estimator.Base, "_hold", watched)
    return seen


def assert_same_search(found, expected):
    assert found.cv_results_.keys() == expected.cv_results_.keys()
    for key, values in expected.cv_results_.items():
        if key.startswith("param"):
            assert list(found.cv_results_[key]) == list(values)
        elif not key.endswith("_time"):
            np.testing.assert_allclose(found.cv_results_[key], values, atol=1e-7, err_msg=key)
    assert found.best_params_ == expected.best_params_


@pytest.mark.parametrize("n_jobs", [1, 3])
@pytest.mark.parametrize("kind", [risq.BoostedClassifier, risq.RandomForestClassifier])
def test_each_score_has_the_bits_of_that_fold_fitted_by_hand(kind, n_jobs, device, fits):
    table = pd.DataFrame(X).assign(grade=GRADES[::-1])
    cv = ours.KFold(2, shuffle=True, random_state=1)
    options = {"scoring": "neg_log_loss", "cv": cv, "refit": False, "n_jobs": n_jobs}
    search = GridSearchCV(kind(), GRID, device=device, **options)
    results = search.fit(table, Y, sample_weight=WEIGHTS).cv_results_
    assert not fits
    for fold, (train, test) in enumerate(cv.split(X)):
        for setting, score in zip(
            results["params"], results[f"split{fold}_test_score"], strict=True
        ):
            model = kind(device="cpu", **setting).fit(table.iloc[train], Y[train], WEIGHTS[train])
            shares = model.predict_proba(table.iloc[test])[:, 1]
            assert -score == risq.metrics.log_loss(Y[test], shares, sample_weight=WEIGHTS[test])


@pytest.mark.parametrize(
    ("model", "y", "scoring"),
    [
        (small(), Y, ["roc_auc", "average_precision", "accuracy", "f1", "neg_brier_score"]),
        (small(), Y + 1, ["f1", "average_precision"]),
        (small(), Y, ["matthews_corrcoef", "roc_auc"]),
        (small(objective="multi:softprob"), Y, ["roc_auc", "accuracy"]),
        (small(), GRADES, ["neg_log_loss", "accuracy", "f1_macro", "roc_auc_ovr"]),
        (small(risq.RandomForestClassifier, class_weight={"low": 3}), GRADES, ["accuracy"]),
        (small(risq.BoostedRegressor), VALUE, ["r2", "neg_mean_absolute_error"]),
        (small(risq.RandomForestRegressor), VALUE, ["neg_root_mean_squared_error"]),
        (small(risq.RandomForestRegressor), np.exp(VALUE) / 1e5, ["neg_mean_gamma_deviance"]),
        (small(), Y, ["neg_mean_squared_error"]),
    ],
)
def test_a_grid_search_gives_scikit_learns_results(model, y, scoring, device):
    grid = [{"max_depth": [1, 3]}, {"n_estimators": [2]}]
    options = {"scoring": scoring, "refit": scoring[0], "cv": 2, "return_train_score": True}
    found = GridSearchCV(model, grid, device=device, error_score="raise", **options).fit(X, y)
    expected = theirs.GridSearchCV(model, grid, **options).fit(X, y)
    assert_same_search(found, expected)
    np.testing.assert_array_equal(found.predict(X), expected.predict(X))
    assert found.score(X, y) == pytest.approx(expected.score(X, y))


@pytest.mark.parametrize(
    ("name", "grid", "y", "scoring"),
    [
        ("Ridge", {"alpha": [0.1, 300]}, VALUE, None),
        ("LogisticRegression", {"C": [0.01, 1], "l1_ratio": [0, 1]}, Y, "neg_log_loss"),
        ("LogisticRegression", {"class_weight": [None, {"low": 3}]}, GRADES, None),
        ("Scorecard", {"max_bins": [2, 6]}, Y, "roc_auc"),
    ],
)
def test_the_other_kinds_of_model_are_searched_in_c(name, grid, y, scoring, device, fits):
    model = getattr(risq, name)(device=device)
    options = {"scoring": scoring, "cv": 3, "refit": False, "error_score": "raise"}
    found = GridSearchCV(model, grid, n_jobs=3, **options).fit(X, y)
    assert not fits
    assert_same_search(found, theirs.GridSearchCV(model, grid, **options).fit(X, y))


class Eager(risq.LogisticRegression):
    def predict(self, X):
        shares = risq.Frame(self.predict_proba(X), device="cpu")
        return self.classes_[np.where(shares[shares.columns[0]].to_numpy() > 0.2, 0, -1)]


@pytest.mark.parametrize("y", [Y, Y.astype(bool), GRADES])
@pytest.mark.parametrize("scoring", [None, "f1_macro"])
def test_decisions_are_those_of_a_subclasss_own_predict(y, scoring, device):
    frame = risq.Frame(X, device=device)
    found = cross_val_score(Eager(), frame, y, scoring=scoring, error_score="raise")
    np.testing.assert_allclose(found, theirs.cross_val_score(Eager(), X, y, scoring=scoring))


def test_an_error_rate_does_not_take_margins_for_probabilities():
    found = cross_val_score(RidgeClassifier(), X, Y, scoring="neg_error_rate")
    np.testing.assert_allclose(found, theirs.cross_val_score(RidgeClassifier(), X, Y) - 1)


def test_a_search_can_be_cross_validated(device):
    inner = {"estimator": small(device=device), "param_grid": {"max_depth": [1, 3]}, "cv": 2}
    expected = theirs.cross_val_score(theirs.GridSearchCV(**inner), X, Y, cv=2)
    np.testing.assert_allclose(cross_val_score(GridSearchCV(**inner), X, Y, cv=2), expected)


def test_a_random_search_draws_scikit_learns_candidates():
    space = {"learning_rate": stats.loguniform(0.01, 1), "max_depth": [1, 2, 3]}
    found, expected = (
        library.RandomizedSearchCV(small(), space, n_iter=4, cv=2, random_state=3).fit(X, Y)
        for library in (ours, theirs)
    )
    assert_same_search(found, expected)
    assert found.best_score_ == pytest.approx(expected.best_score_)


def test_another_librarys_pipeline_is_searched_too():
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    grid = {"logisticregression__C": [0.001, 1]}
    found = GridSearchCV(pipeline, grid, scoring="roc_auc", cv=3).fit(X, Y)
    assert_same_search(
        found, theirs.GridSearchCV(pipeline, grid, scoring="roc_auc", cv=3).fit(X, Y)
    )
    gini = cross_val_score(found.best_estimator_, X, Y, scoring="gini", cv=3)
    assert gini.mean() == pytest.approx(2 * found.best_score_ - 1)


def auc_by_hand(model, X, y):
    assert isinstance(X, np.ndarray)
    return roc_auc_score(y, model.predict_proba(X)[:, 1])


@pytest.mark.parametrize(("scoring", "by_python"), [("roc_auc", 0), (auc_by_hand, 9)])
def test_a_pipelines_unchanged_steps_are_fitted_once_a_fold(scoring, by_python, device, fits):
    pipeline = make_pipeline(risq.StandardScaler(), small())
    grid = {"boostedclassifier__max_depth": [1, 2, 3]}
    options = {"scoring": scoring, "cv": 3, "refit": False}
    weights = {"boostedclassifier__sample_weight": WEIGHTS}
    found = GridSearchCV(pipeline, grid, device=device, **options).fit(X, Y, **weights)
    assert (fits.count("StandardScaler"), fits.count("BoostedClassifier")) == (3, by_python)
    assert_same_search(found, theirs.GridSearchCV(pipeline, grid, **options).fit(X, Y, **weights))


def test_a_pipelines_first_step_can_be_searched(device):
    pipeline = make_pipeline(risq.StandardScaler(), small(max_bin=4))
    grid = {"standardscaler": ["passthrough", risq.MinMaxScaler()]}
    found = GridSearchCV(pipeline, grid, cv=2, device=device).fit(X, Y)
    assert_same_search(found, theirs.GridSearchCV(pipeline, grid, cv=2).fit(X, Y))


@pytest.mark.parametrize("is_piped", [False, True])
def test_the_data_goes_to_the_card_once(is_piped, cuda):
    big = np.tile(X, (200, 5))
    model = make_pipeline(risq.StandardScaler(), small()) if is_piped else small()
    grid = {"boostedclassifier__" * is_piped + "max_depth": [1, 2, 3]}
    GridSearchCV(model, grid, cv=3, device=cuda).fit(big, np.tile(Y, 200))
    assert big.nbytes <= risq.last_usage().bytes_uploaded < 1.3 * big.nbytes
    assert risq.last_usage().bytes_downloaded < 0.1 * big.nbytes


@pytest.mark.parametrize(
    "cv",
    [theirs.ShuffleSplit(2, random_state=0), list(theirs.KFold(3).split(X)), ours.GroupKFold(2)],
)
@pytest.mark.filterwarnings("ignore:The groups parameter")
def test_any_folds_and_any_data_give_scikit_learns_scores(cv, device):
    given = {"cv": cv, "groups": np.arange(600) // 7, "params": {"sample_weight": WEIGHTS}}
    expected = theirs.cross_val_score(small(), X, Y, **given)
    for form in (risq.Frame(X, device=device), sparse.csr_matrix(X)):
        found = cross_val_score(small(device=device), form, Y.tolist(), **given)
        np.testing.assert_allclose(found, expected, atol=1e-9)


def test_cross_validate_returns_what_is_asked_for():
    def both(model, X, y):
        return {"auc": auc_by_hand(model, X, y), "rows": len(y)}

    asked = {"return_estimator": True, "return_indices": True, "return_train_score": True}
    found = cross_validate(small(), X, Y, scoring=both, cv=2, **asked)
    assert found.keys() == theirs.cross_validate(small(), X, Y, scoring=both, cv=2, **asked).keys()
    test = found["indices"]["test"][1]
    assert found["test_auc"][1] == auc_by_hand(found["estimator"][1], X[test], Y[test])


@pytest.mark.parametrize("method", ["predict", "predict_proba"])
def test_each_row_is_predicted_by_the_fit_that_did_not_see_it(method, device):
    options = {"cv": ours.KFold(3, shuffle=True, random_state=0), "method": method}
    found = ours.cross_val_predict(small(), X, GRADES, device=device, **options)
    np.testing.assert_array_equal(found, theirs.cross_val_predict(small(), X, GRADES, **options))
    with pytest.raises(ValueError, match="only works for partitions"):
        ours.cross_val_predict(small(), X, Y, cv=ours.TimeSeriesSplit())


@pytest.mark.parametrize("bad", [{"max_depth": [-1]}, {"monotone_constraints": ["nobody: 1"]}])
def test_a_failed_candidate_gets_the_error_score_or_stops_the_search(bad, device):
    search = GridSearchCV(small(device=device), [bad, {"max_depth": [2]}], cv=2, n_jobs=2)
    with pytest.warns(FitFailedWarning, match="2 fits failed out of a total of 4"):
        search.fit(X, Y)
    assert np.isnan(search.cv_results_["mean_test_score"][0])
    assert search.cv_results_["rank_test_score"].tolist() == [2, 1]
    with pytest.warns(FitFailedWarning):
        assert search.set_params(error_score=0).fit(X, Y).cv_results_["mean_test_score"][0] == 0
    with pytest.raises(risq.InputError, match=r"max_depth must be|nobody"):
        search.set_params(error_score="raise").fit(X, Y)
    with pytest.raises(ValueError, match="All the 2 fits failed"):
        GridSearchCV(small(), bad, cv=2).fit(X, Y)


def test_a_warning_from_many_fits_is_given_once(device):
    search = GridSearchCV(small(), GRID, cv=ours.KFold(2), scoring="roc_auc", n_jobs=3, refit=False)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        search.set_params(device=device).fit(X, np.arange(600) < 100)
    assert ["roc_auc is NaN" in str(each.message) for each in caught] == [True]


def test_a_hook_sees_the_search_and_can_cancel_it(device):
    seen = []

    def hook(stage, done, total):
        seen.append((stage, total))
        if done:
            raise KeyboardInterrupt

    search = GridSearchCV(small(), GRID, n_jobs=3, device=device)
    with risq.progress(hook), pytest.raises(KeyboardInterrupt):
        search.fit(X, Y)
    assert set(seen) - {("computing", 1)} == {("searching", 20)}
    assert search.fit(X, Y).best_score_ > 0.7


def scores_on_the_cpu():
    return cross_val_score(small(), X, Y, n_jobs=3, device="cpu").tolist()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_can_search():
    expected = scores_on_the_cpu()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(scores_on_the_cpu).get(60) == expected


def test_a_search_pickles_and_saves_its_best_model(tmp_path):
    search = GridSearchCV(small(), GRID, scoring="ks", cv=2, refit=lambda results: 5)
    with pytest.raises(NotFittedError):
        search.save(tmp_path / "best.risq")
    assert search.fit(X, Y).best_params_ == search.cv_results_["params"][5]
    search.set_params(refit=True).fit(X, Y).save(tmp_path / "best.risq")
    copy = pickle.loads(pickle.dumps(search))
    assert copy.score(X, Y) == search.score(X, Y)
    for model in (copy, risq.load(tmp_path / "best.risq"), clone(search).fit(X, Y)):
        np.testing.assert_array_equal(model.predict_proba(X), search.predict_proba(X))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scoring": "roc_acu"}, 'Did you mean "roc_auc"'),
        ({"scoring": "log_loss"}, "neg_log_loss"),
        ({"scoring": roc_auc_score}, "is a metric"),
        ({"scoring": ["f1", "recall"]}, "refit must be one of"),
        ({"error_score": "skip"}, "error_score must be"),
        ({"cv": "five"}, "cv must be"),
        ({"cv": [([0, 1], [600])]}, "cv: fold 0: the test rows must be from 0 to 599"),
        ({"param_grid": {"max_dpeth": [1]}}, "Invalid parameter"),
        ({"estimator": LogisticRegression(), "param_grid": {}, "device": "cuda"}, "is for risq's"),
    ],
)
def test_a_bad_setting_is_explained(options, message):
    with pytest.raises(ValueError, match=message):
        GridSearchCV(**{"estimator": small(), "param_grid": GRID, **options}).fit(X, Y)


@pytest.mark.parametrize("scoring", ["roc_auc", lambda model, x, y: model.score(x, y)])
def test_a_folds_warning_is_not_taken_for_the_final_models(scoring):
    x = np.random.default_rng(0).standard_normal((200, 3))
    grid = {"max_iter": [1, 100]}
    search = risq.model_selection.GridSearchCV(
        risq.LogisticRegression(), grid, scoring=scoring, refit=False
    )
    with pytest.warns(ConvergenceWarning, match="^in a fit to a fold: did not converge"):
        search.fit(x, x[:, 0] > 0)
