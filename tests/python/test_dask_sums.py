"""Estimators from summed statistics, searches and simulations on workers, against one process."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import FitFailedWarning
from sklearn.pipeline import make_pipeline

import risq
from risq import options, portfolio
from risq.cli.app import run
from risq.model_selection import GridSearchCV, GroupKFold, KFold, RandomizedSearchCV

da = pytest.importorskip("dask.array")
spread = pytest.importorskip("risq.dask")

ROWS = 600
CHUNKS = (40, 0, 333, 227)
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(ROWS, 4)) * [1, 30, 0.1, 1] + np.linspace(0, 3, ROWS)[:, None]
Y = X[:, 0] - X[:, 3] + RANDOM.normal(size=ROWS)
CLASSES = np.where(np.arange(ROWS) < 200, "early", np.where(Y > 0, "high", "low"))
WEIGHTS = np.where(np.arange(ROWS) < 160, 0, RANDOM.random(ROWS))
PUT = {"type": "put", "spot": 36, "strike": 40, "rate": 0.06, "vol": 0.2, "maturity": 1}


def chunked(values):
    return da.from_array(values, chunks=(CHUNKS, *values.shape[1:]))


@pytest.mark.parametrize(
    ("model", "count"),
    [(risq.KMeans(5, random_state=1), 4), (risq.StandardScaler(), 2), (risq.MinMaxScaler(), 1)],
)
def test_exact_fits_have_the_bytes_of_one_process(workers, tmp_path, model, count):
    weights = {} if isinstance(model, risq.MinMaxScaler) else {"sample_weight": WEIGHTS}
    alone = clone(model).fit(X, **weights)
    with workers(count):
        fitted = spread.fit(clone(model), chunked(X), **weights)
        np.testing.assert_array_equal(spread.transform(fitted, chunked(X)), alone.transform(X))
    alone.save(tmp_path / "alone")
    fitted.save(tmp_path / "fitted")
    assert (tmp_path / "fitted").read_bytes() == (tmp_path / "alone").read_bytes()


def test_a_classifier_has_the_classes_and_categories_that_some_workers_lack(workers):
    table = pd.DataFrame(X, columns=list("abcd")).assign(shop=np.repeat(list("xyz"), ROWS // 3))
    table.loc[500:, "b"] = np.nan
    model = risq.LogisticRegression(missing="indicator", class_weight="balanced")
    alone = clone(model).fit(table, CLASSES)
    with workers(4):
        spread.fit(model, table, CLASSES)
    assert list(model.terms_) == list(alone.terms_)
    np.testing.assert_allclose(model.predict_proba(table), alone.predict_proba(table), atol=1e-9)


def test_regressions_and_components_are_those_of_one_process(workers):
    targets = np.c_[Y, Y**2]
    with workers(4):
        ridge = spread.fit(risq.Ridge(), chunked(X), chunked(targets), WEIGHTS)
        predicted = spread.predict(ridge, chunked(X)).compute()
        axes = spread.fit(risq.PCA(2), chunked(X))
        with pytest.raises(risq.InputError, match="cannot be fitted across workers"):
            spread.fit(risq.SimpleImputer(), X)
    expected = risq.Ridge().fit(X, targets, WEIGHTS).predict(X)
    np.testing.assert_allclose(predicted, expected, atol=1e-9)
    np.testing.assert_allclose(axes.components_, risq.PCA(2).fit(X).components_, atol=1e-9)
    assert axes.n_samples_ == ROWS


def assert_same_search(found, expected):
    assert found.cv_results_.keys() == expected.cv_results_.keys()
    for name, values in expected.cv_results_.items():
        if not name.endswith("_time"):
            np.testing.assert_array_equal(found.cv_results_[name], values)
    assert (found.best_params_, found.n_splits_) == (expected.best_params_, expected.n_splits_)
    assert repr(found.best_estimator_) == repr(expected.best_estimator_)
    np.testing.assert_array_equal(found.predict(X), expected.predict(X))


def test_a_grid_of_trees_has_the_results_of_one_process(workers):
    grid = {"max_depth": [1, 2, 3], "n_estimators": [2, 5]}
    search = GridSearchCV(risq.BoostedClassifier(), grid, cv=3, scoring="neg_log_loss")
    with workers(4):
        spread.fit(search, chunked(X), Y > 0, chunked(WEIGHTS + 1))
    assert_same_search(
        pickle.loads(pickle.dumps(search)), clone(search).fit(X, Y > 0, sample_weight=WEIGHTS + 1)
    )


def test_a_worker_whose_candidates_all_fail_does_not_end_the_search(workers):
    model = make_pipeline(risq.StandardScaler(), risq.Ridge())
    draws = {"ridge__alpha": [-1, 0.1, 300]}
    search = RandomizedSearchCV(model, draws, n_iter=3, cv=2, random_state=0)
    with workers(4), pytest.warns(FitFailedWarning, match="2 fits failed out of a total of 6"):
        spread.fit(search, X, Y)
    with pytest.warns(FitFailedWarning):
        assert_same_search(search, clone(search).fit(X, Y))


def test_a_search_reads_its_labels_and_groups_from_columns(workers):
    table = pd.DataFrame(X, columns=list("abcd"))
    groups = np.arange(ROWS) % 7
    search = GridSearchCV(risq.Lasso(), {"alpha": [0.01, 1]}, cv=GroupKFold(2))
    with workers(2):
        spread.fit(search, table.assign(y=Y, g=groups), "y", groups="g")
        predicted = spread.predict(search, table).compute()
    alone = clone(search).fit(table, Y, groups=groups)
    assert search.best_score_ == alone.best_score_
    np.testing.assert_array_equal(predicted, alone.predict(table))


def test_all_workers_get_the_same_unseeded_folds(workers):
    twins = {"copy_X": [True, False]}
    search = GridSearchCV(risq.Ridge(), twins, cv=KFold(3, shuffle=True), refit=False)
    with workers(2):
        first, second = spread.fit(search, X, Y).cv_results_["split0_test_score"]
    assert first == second


def test_candidates_that_one_fit_serves_stay_together():
    from risq.dask._search import deal_candidates

    settings = [{"max_depth": depth, "n_estimators": n} for n in (1, 2) for depth in (1, 2, 3)]
    assert deal_candidates(settings, 2) == [[0, 2, 3, 5], [1, 4]]
    assert len(deal_candidates(settings, 5)) == 3


def test_prices_and_greeks_are_those_of_one_process(workers):
    book = {"style": ["american", "european", "european"], "fixings": [None, 12, None]}
    book["kind"] = ["vanilla", "asian_arithmetic", "vanilla"]
    settings = PUT | {"paths": 20_000, "exercises_per_year": [4, None, None], "device": "cpu"}
    with workers(4):
        found = spread.price(book, **settings)
        with pytest.raises(risq.InputError, match="vol"):
            spread.price(**PUT | {"vol": -1})
    np.testing.assert_array_equal(found.to_numpy(), options.price(book, **settings).to_numpy())
    assert found.computed_on == "cpu"


def test_the_command_prices_on_a_schedulers_workers(cluster, tmp_path, capsys):
    pd.DataFrame([PUT | {"id": "007"}]).to_csv(book := tmp_path / "book.csv", index=False)
    command = ["price", str(book), "--method", "monte_carlo", "--device", "cpu"]
    joining = ["--scheduler", cluster.scheduler.address]
    assert run(command) == 0
    alone = capsys.readouterr().out
    assert run([*command, *joining]) == 0
    assert capsys.readouterr().out == alone
    assert run(["price", str(book), "--implied-vol", *joining]) == 2
    assert "--implied-vol does not work with --scheduler" in capsys.readouterr().err


def test_simulated_risks_are_those_of_one_process(workers):
    common = {"scenarios": 2001, "level": 0.95, "random_state": 3, "device": "cpu"}
    market, loans = ([1, -2, 3, 4], X / 100), (WEIGHTS, 0.05)
    with workers(2):
        found = [
            spread.value_at_risk(*market, **common),
            spread.credit_loss(*loans, correlation=0.2, **common),
        ]
        with pytest.raises(risq.InputError, match="nothing to divide"):
            spread.value_at_risk(*market, method="normal")
    expected = [
        portfolio.value_at_risk(*market, method="monte_carlo", **common),
        portfolio.credit_loss(*loans, correlation=0.2, **common),
    ]
    for risk, alone in zip(found, expected, strict=True):
        assert repr(risk) == repr(alone)
        np.testing.assert_array_equal(risk.losses.to_numpy(), alone.losses.to_numpy())
        np.testing.assert_array_equal(risk.contributions.to_numpy(), alone.contributions.to_numpy())
