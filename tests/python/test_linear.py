import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import linear_model
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import risq

RANDOM = np.random.default_rng(0)
BASE = RANDOM.normal(size=(1500, 6))
X = BASE * [1, 10, 0.1, 1, 1, 1] + [3, 0, 0, -2, 0, 0]
SIGNAL = BASE @ [1, -2, 0.5, 0, 0.05, 1.5]
Y = SIGNAL + RANDOM.normal(size=len(X)) + 7
TWO = (SIGNAL + RANDOM.logistic(size=len(X)) > 2).astype(int)
THREE = np.digitize(SIGNAL + 2 * RANDOM.normal(size=len(X)), [-2, 1])
WEIGHTS = RANDOM.integers(0, 4, len(X)) * RANDOM.random(len(X))
SAVED = Path(__file__).parents[1] / "saved"
NAMES = ["LinearRegression", "Ridge", "Lasso", "ElasticNet", "LogisticRegression"]
CONVERGED = {"tol": 1e-13, "max_iter": 100_000}


def close(ours, expected, tolerance):
    np.testing.assert_allclose(ours, expected, rtol=tolerance, atol=tolerance, strict=True)


def newton(**options):
    return linear_model.LogisticRegression(solver="newton-cholesky", tol=1e-12, **options)


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(
    ("name", "options", "peer_options"),
    [
        ("LinearRegression", {}, {}),
        ("LinearRegression", {"positive": True}, {}),
        ("Ridge", {"alpha": 40}, {}),
        ("Lasso", {"alpha": 0.2}, CONVERGED),
        ("Lasso", {"alpha": 0.02, "positive": True}, CONVERGED),
        ("ElasticNet", {"alpha": 0.3, "l1_ratio": 0.2}, CONVERGED),
        ("ElasticNet", {"alpha": 0.1, "selection": "random", "random_state": 3}, CONVERGED),
    ],
)
def test_regressions_match_scikit_learn(device, name, options, peer_options, intercept, weights):
    options = {**options, "fit_intercept": intercept}
    ours = getattr(risq, name)(**options, device=device).fit(X, Y, weights)
    peer = getattr(linear_model, name)(**options, **peer_options).fit(X, Y, weights)
    close(ours.coef_, peer.coef_, 1e-9)
    assert ours.intercept_ == pytest.approx(peer.intercept_, abs=1e-9)
    np.testing.assert_array_equal(ours.coef_ == 0, peer.coef_ == 0)
    close(ours.predict(X), peer.predict(X), 1e-9)
    assert getattr(ours, "dual_gap_", 0) < 1e-9


@pytest.mark.parametrize("name", NAMES[:4])
@pytest.mark.parametrize("width", [1, 3])
def test_a_y_of_columns_gives_scikit_learns_shapes(device, name, width):
    many = np.column_stack([Y, BASE[:, 0] * 9, -Y])[:, :width]
    ours = getattr(risq, name)(device=device).fit(X, many, WEIGHTS)
    peer = getattr(linear_model, name)(**(CONVERGED if name in NAMES[2:] else {}))
    close(ours.coef_, peer.fit(X, many, WEIGHTS).coef_, 1e-9)
    close(ours.predict(X), peer.predict(X), 1e-9)


HARD = {
    "a copy": lambda x: np.column_stack([x, x[:, 1]]),
    "a sum, in other units": lambda x: np.column_stack([x, 50 * (x[:, 0] - x[:, 1])]),
    "every level of a category": lambda x: np.column_stack([x, np.eye(3)[THREE]]),
    "a constant": lambda x: np.column_stack([x, np.full(len(x), 0.1)]),
    "nearly a copy": lambda x: np.column_stack([x, x[:, 0] + 1e-4 * np.sin(np.arange(len(x)))]),
}


@pytest.mark.parametrize("make", HARD.values(), ids=HARD)
def test_collinear_columns_give_scikit_learns_shortest_solution(device, make):
    x = make(BASE)
    ours = risq.LinearRegression(device=device).fit(x, Y)
    peer = linear_model.LinearRegression().fit(x, Y)
    assert ours.rank_ == peer.rank_
    close(ours.coef_, peer.coef_, 1e-8)
    close(ours.predict(x), peer.predict(x), 1e-9)
    close(
        risq.LogisticRegression(device=device).fit(x, TWO).predict_proba(x),
        newton().fit(x, TWO).predict_proba(x),
        1e-4,
    )


def test_more_columns_than_rows_give_the_shortest_solution(device):
    x = np.random.default_rng(1).normal(size=(40, 600)) * np.linspace(1, 9, 600)
    for name in ("LinearRegression", "Ridge"):
        ours = getattr(risq, name)(device=device).fit(x[:30], Y[:30])
        close(ours.predict(x), getattr(linear_model, name)().fit(x[:30], Y[:30]).predict(x), 1e-8)


def test_units_and_origins_do_not_change_predictions(device):
    """The expected values are of the well-scaled columns, which have the same span."""
    rounded = np.round(BASE * 1024) / 1024
    x = rounded * [1e-12, 1e12, 1, 1, 1e-6, 1] + [0, 0, 1e9, 2e7, 0, 0]
    x = np.column_stack([x, x[:, 5]])
    ours = risq.LinearRegression(device=device).fit(x, Y + 1e9)
    close(
        ours.predict(x) - 1e9,
        linear_model.LinearRegression().fit(rounded, Y).predict(rounded),
        1e-5,
    )
    ours = risq.LogisticRegression(C=np.inf, device=device).fit(x, TWO)
    close(ours.predict_proba(x), newton(C=np.inf).fit(rounded, TWO).predict_proba(rounded), 1e-4)


def test_a_lasso_on_nearly_equal_columns_meets_the_conditions_for_a_minimum(device):
    x = BASE[:, :1] + 1e-3 * np.random.default_rng(2).normal(size=(len(BASE), 30))
    model = risq.Lasso(1e-5, device=device).fit(x, Y)
    pulls = (x - x.mean(axis=0)).T @ (Y - model.predict(x)) / len(x) / 1e-5
    kept = model.coef_ != 0
    assert 1 < kept.sum() < 30
    close(pulls[kept], np.sign(model.coef_[kept]), 1e-5)
    assert np.abs(pulls[~kept]).max() < 1


@pytest.mark.parametrize("y", [TWO, THREE, np.array(["b", "c", "a"])[THREE]], ids="23t")
@pytest.mark.parametrize(
    "options",
    [{}, {"C": 0.01, "fit_intercept": False}, {"class_weight": "balanced"}, {"C": np.inf}],
    ids=str,
)
def test_logistic_regression_matches_scikit_learn(device, y, options):
    ours = risq.LogisticRegression(**options, tol=1e-8, device=device).fit(X, y, WEIGHTS)
    peer = newton(**options).fit(X, y, WEIGHTS)
    close(ours.coef_, peer.coef_, 1e-6)
    close(ours.intercept_, peer.intercept_, 1e-6)
    for method in ("predict_proba", "predict_log_proba", "decision_function"):
        close(getattr(ours, method)(X), getattr(peer, method)(X), 1e-6)
    assert ours.predict(X).tolist() == peer.predict(X).tolist()


@pytest.mark.parametrize("y", [TWO, THREE], ids="23")
@pytest.mark.parametrize("share", [1, 0.4])
def test_an_l1_penalty_matches_scikit_learn(device, y, share):
    options = {"C": 0.015, "l1_ratio": share, "class_weight": {0: 0.5, 1: 2}}
    ours = risq.LogisticRegression(**options, tol=1e-8, device=device).fit(BASE, y)
    with warnings.catch_warnings(action="ignore"):  # older releases want penalty=, newer ones not
        peer = linear_model.LogisticRegression("elasticnet", **options, solver="saga", **CONVERGED)
        peer.set_params(tol=1e-9).fit(BASE, y)
    assert (peer.coef_ == 0).any()
    np.testing.assert_array_equal(ours.coef_ == 0, peer.coef_ == 0)
    close(ours.coef_, peer.coef_, 1e-5)
    close(ours.predict_proba(BASE), peer.predict_proba(BASE), 1e-5)


def test_penalty_is_another_way_to_say_it():
    def fitted(**options):
        return risq.LogisticRegression(**options).fit(X, TWO).coef_

    np.testing.assert_array_equal(fitted(penalty="l1", C=0.1), fitted(l1_ratio=1, C=0.1))
    np.testing.assert_array_equal(fitted(penalty=None), fitted(C=np.inf))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_rare_columns_that_a_sample_misses_are_fitted_too(device, dtype):
    random = np.random.default_rng(3)
    x = random.normal(size=(100_000, 5)).astype(dtype)
    x[:, 2] = np.exp(2 * x[:, 2])
    x[:, 3:] = 0
    x[[5, 70_001, 99_999], 3] = x[[8, 9], 4] = 1
    y = random.random(len(x)) < 1 / (1 + np.exp(6 - x[:, 0] - 5 * x[:, 3]))
    y[[5, 8]] = True
    ours = risq.LogisticRegression(C=100, tol=1e-7, device=device).fit(x, y)
    close(ours.coef_, newton(C=100).fit(x.astype(float), y).coef_, 1e-4)
    wide = linear_model.LinearRegression().fit(x.astype(float), y)
    close(risq.LinearRegression(device=device).fit(x, y).coef_, wide.coef_, 1e-11)


def test_separable_classes_end_with_finite_coefficients(device):
    model = risq.LogisticRegression(C=np.inf, device=device).fit(BASE, SIGNAL > 0)
    assert model.score(BASE, SIGNAL > 0) == 1
    assert np.isfinite(model.coef_).all()


def test_text_and_missing_values_become_terms(device):
    table = pd.DataFrame(
        {"debt": X[:, 1], "job": np.array(["b", "a", None])[THREE], "age": X[:, 0]}
    )
    table.loc[::7, "debt"] = np.nan
    debt = table["debt"].fillna(table["debt"].mean())
    scales = np.array([table["debt"].fillna(debt).std(ddof=0), 1, 1, 1, 1, X[:, 0].std()])
    by_hand = np.column_stack(
        [debt, table["debt"].isna(), THREE == 1, THREE == 0, THREE == 2, X[:, 0]]
    )
    options = {"missing": "indicator", "standardize": True, "C": 0.05, "tol": 1e-8}
    ours = risq.LogisticRegression(**options, device=device).fit(table, TWO)
    peer = newton(C=0.05).fit(by_hand / scales, TWO)
    terms = ["debt", "debt is missing", "job=a", "job=b", "job is missing", "age"]
    assert ours.terms_.tolist() == terms
    close(ours.coef_ * scales, peer.coef_, 1e-6)
    close(ours.predict_proba(table), peer.predict_proba(by_hand / scales), 1e-6)
    new = pd.DataFrame({"debt": [1.0, 1], "job": ["unseen", "a"], "age": [np.nan, 2]})
    rows = np.array([[1, 0, 0, 0, 1, X[:, 0].mean()], [1, 0, 1, 0, 0, 2]])
    close(ours.predict_proba(new), peer.predict_proba(rows / scales), 1e-6)


def test_every_form_of_the_same_table_gives_the_same_model(device):
    x = np.round(np.maximum(X, 0) * 4)
    expected = risq.Ridge(device=device).fit(x, Y)
    for form in (np.asfortranarray(x), x.astype("float32"), x.astype("int16"), sparse.csr_array(x)):
        model = risq.Ridge(device=device).fit(form, Y)
        np.testing.assert_array_equal(model.coef_, expected.coef_)
        np.testing.assert_array_equal(model.predict(form), expected.predict(x))


def test_a_fit_does_not_depend_on_threads_nor_a_prediction_on_the_device(device):
    x, y = np.tile(X, (30, 4)) + np.arange(24) ** 0.5, np.tile(THREE, 30)
    one, three = (risq.LogisticRegression(device=device, n_jobs=n).fit(x, y) for n in (1, 3))
    np.testing.assert_array_equal(one.coef_, three.coef_)
    there = one.predict_proba(x)
    np.testing.assert_array_equal(one.set_params(device="cpu").predict_proba(x), there)


def test_rows_of_weight_zero_may_hold_anything(device):
    x = np.where(WEIGHTS[:, None] > 0, X, np.nan)
    ours = risq.Lasso(0.1, device=device).fit(x, Y, WEIGHTS)
    kept = WEIGHTS > 0
    without = risq.Lasso(0.1, device=device).fit(X[kept], Y[kept], WEIGHTS[kept])
    np.testing.assert_array_equal(ours.coef_, without.coef_)


def test_data_on_the_card_stays_there(cuda):
    x, y = (
        risq.Frame(np.tile(X, (100, 1)), device="cuda"),
        risq.Frame({"y": np.tile(TWO, 100)}, device="cuda")["y"],
    )
    model = risq.LogisticRegression().fit(x, y)
    assert risq.last_usage().bytes_downloaded < 10_000
    assert model.predict_proba(x).device.startswith("cuda")


@pytest.mark.parametrize(
    "model",
    [
        risq.LinearRegression(fit_intercept=False, tol=1e-5),
        risq.Ridge(3.0, max_iter=50, positive=True),
        risq.Lasso(0.1, missing="indicator"),
        risq.ElasticNet(0.1, l1_ratio=0.3, random_state=4, selection="random"),
        risq.LogisticRegression(C=np.inf, class_weight={0: 1.0, 1: 2.0, 2: 1.5}),
    ],
    ids=NAMES,
)
def test_a_saved_or_pickled_model_comes_back_whole(model, tmp_path):
    model.fit(X, THREE).save(tmp_path / "model.risq")
    for copy in (risq.load(tmp_path / "model.risq"), pickle.loads(pickle.dumps(model))):
        assert (type(copy), copy.get_params()) == (type(model), model.get_params())
        np.testing.assert_array_equal(copy.coef_, model.coef_, strict=True)
        np.testing.assert_array_equal(copy.predict(X), model.predict(X))


def test_a_constant_that_starts_missing_gets_no_coefficient():
    rng = np.random.default_rng(0)
    values, weights = rng.normal(size=2000), rng.random(2000)
    constant = np.where(np.arange(2000) % 3 == 0, np.nan, 1000.1)
    model = risq.LinearRegression(missing="indicator")
    model.fit(np.c_[values, constant], values + rng.normal(size=2000), sample_weight=weights)
    assert (model.coef_[1], model.rank_) == (0, 2)


def test_models_saved_by_the_first_format_still_load():
    """Both were fitted on these four rows: the first exactly, and the second to their shares."""
    table = {"x": [0.0, 1.0, None, 0.0], "kind": ["a", "a", "a", "b"]}
    close(risq.load(SAVED / "linear-0.1.risq").predict(table), np.array([1.0, 3, 7, -2]), 1e-12)
    shares = risq.load(SAVED / "logistic-0.1.risq").predict_proba(table)[:, 1]
    close(shares, np.array([0.2, 0.5, 0.75, 0.1]), 1e-8)


@pytest.mark.parametrize(
    ("file", "label"),
    [("hmeq.csv", "BAD"), ("UCI_Credit_Card.csv.gz", "default.payment.next.month")],
)
def test_credit_tables_give_scikit_learns_probabilities(device, shared, file, label):
    table = pd.read_csv(shared / "data/credit" / file)
    y = table.pop(label)
    x = pd.get_dummies(table).astype(float)
    x = x.fillna(x.median())
    expected = make_pipeline(StandardScaler(), newton()).fit(x, y).predict_proba(x)
    ours = make_pipeline(StandardScaler(), risq.LogisticRegression(device=device))
    close(ours.fit(x, y).predict_proba(x), expected, 1e-3)
    unscaled = risq.LogisticRegression(standardize=True, tol=1e-8, device=device)
    close(unscaled.fit(x, y).predict_proba(x), expected, 1e-6)


@pytest.mark.parametrize(
    "model", [risq.LogisticRegression(max_iter=1), risq.Lasso(0.01, max_iter=1)]
)
def test_a_solver_that_runs_out_of_steps_warns(model):
    with pytest.warns(ConvergenceWarning, match="Raise max_iter"):
        model.fit(X, TWO)
    assert getattr(model, "dual_gap_", 1) > 1e-9


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_missing_value_is_refused_by_its_place(device, bad):
    x = X.copy()
    x[[40, 900], [4, 0]] = bad
    model = risq.Ridge(device=device)
    with pytest.raises(NotFittedError):
        model.predict(X)
    with pytest.raises(ValueError, match=r'contains NaN.*"x4", row 41'):
        model.fit(x, Y)
    with pytest.raises(ValueError, match=r'contains NaN.*"x4", row 41'):
        model.fit(X, Y).predict(x)


@pytest.mark.parametrize(
    ("model", "data", "message"),
    [
        (risq.LogisticRegression(), (X, TWO * 0), "at least 2 classes"),
        (risq.LogisticRegression(), (X, TWO * 0 + 5), "at least 2 classes"),
        (risq.LogisticRegression(), (X, TWO, TWO), "at least 2 classes"),
        (risq.LogisticRegression(), (X, Y), "continuous"),
        (risq.LogisticRegression(C=0), (X, TWO), "C must be above 0"),
        (risq.LogisticRegression(solver="saga"), (X, TWO), "Leave solver out"),
        (risq.LogisticRegression("l2", l1_ratio=0.5), (X, TWO), "contradicts"),
        (risq.LogisticRegression("elasticnet", l1_ratio=None), (X, TWO), "needs an l1_ratio"),
        (risq.LogisticRegression(class_weight="even"), (X, TWO), "class_weight must be"),
        (risq.Ridge(-1), (X, Y), "alpha must be"),
        (risq.Ridge(), (X * 1e200, Y), '"x0" is too large'),
        (risq.Ridge(), (X, np.column_stack([Y, Y * np.inf])), "column 2 of y"),
        (risq.Ridge(), (np.ones((2, 9000)), [0, 1]), "9000 terms"),
    ],
)
def test_bad_input_to_fit_is_explained(model, data, message):
    with pytest.raises(risq.InputError, match=message):
        model.fit(*data)
