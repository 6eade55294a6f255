"""Threads that share a fitted model, and children forked after use."""

import multiprocessing
import pickle
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pyarrow as pa
import pytest

import risq
import risq.xgboost as xgb
from forking import in_child
from risq.factors import Panel
from risq.graph import Graph

THREADS = 6
X = np.random.default_rng(0).normal(size=(300, 4)).round(1)
Y = (X[:, 0] + X[:, 1] ** 2 > 1).astype(int)
EVENTS = pa.table(risq.datasets.simulate_payments(600, n_jobs=1).with_columns(fraud="amount > 40"))
FEW = {"n_estimators": 4}

MODELS = {
    "BoostedClassifier": (FEW, "predict_proba shap_values apply"),
    "BoostedRegressor": (FEW, "predict"),
    "RandomForestClassifier": (FEW, "predict_proba shap_values"),
    "RandomForestRegressor": (FEW, "predict"),
    "IsolationForest": (FEW, "score_samples"),
    "Ridge": ({}, "predict"),
    "LogisticRegression": ({}, "predict_proba"),
    "Scorecard": ({}, "predict_proba"),
    "KMeans": ({"n_clusters": 3}, "predict transform"),
    "KNeighborsClassifier": ({}, "predict_proba"),
    "KNeighborsRegressor": ({}, "predict"),
    "PCA": ({}, "transform"),
    "TruncatedSVD": ({}, "transform"),
    "UMAP": ({"n_epochs": 5, "random_state": 0}, "transform"),
    "StandardScaler": ({}, "transform"),
    "MinMaxScaler": ({}, "transform"),
    "SimpleImputer": ({}, "transform"),
    "OneHotEncoder": ({"sparse_output": False}, "transform"),
    "OrdinalEncoder": ({}, "transform"),
    "TargetEncoder": ({}, "transform"),
    "WoeEncoder": ({}, "transform"),
    "SelectKBest": ({"k": 2}, "transform"),
}


def as_bytes(result):
    if isinstance(result, risq.Frame):
        return repr(pa.table(result).to_pydict())
    return np.asarray(result).tobytes()


def check_shared(make, use):
    """The threads make the first use of an object, which is when any cache would be built."""
    expected, shared = use(make()), make()
    together = threading.Barrier(THREADS)

    def take_turns(_):
        together.wait()
        return [use(shared), use(shared)]

    with ThreadPoolExecutor(THREADS) as pool:
        assert all(each == [expected] * 2 for each in pool.map(take_turns, range(THREADS)))


@pytest.mark.filterwarnings("ignore:UMAP does not read y")
@pytest.mark.parametrize("name", MODELS)
def test_threads_share_an_estimator(name, device):
    options, methods = MODELS[name]
    rows = risq.Frame(X, device=device)

    def use(model):
        results = [as_bytes(getattr(model, each)(rows[:50])) for each in methods.split()]
        return results, pickle.loads(pickle.dumps(model)).n_features_in_

    check_shared(lambda: getattr(risq, name)(**options, device=device, n_jobs=1).fit(X, Y), use)


def scorer(device):
    features = {"spend": "sum(amount, by=card, over=7d)", "amount": "amount"}
    return risq.Scorer(features, FEW, label="fraud", time="time", device=device, n_jobs=1).fit(
        EVENTS
    )


def calibrated(device):
    inner = risq.LogisticRegression(device=device, n_jobs=1)
    return risq.CalibratedClassifierCV(inner, method="isotonic", cv=2).fit(X, Y)


def updated_booster(device):
    booster, rows = xgb.Booster({"device": device, "nthread": 1}), xgb.DMatrix(X, Y)
    booster.update(rows, 0)
    return booster


def panel(device):
    row = np.arange(300)
    return Panel({"date": row // 10, "symbol": row % 10, "close": X[:, 0] + 9}, device=device)


OTHERS = {
    "scorer": (scorer, lambda made: made.predict(EVENTS)),
    "reasons": (scorer, lambda made: made.reasons(EVENTS[:50])),
    "a live state each": (scorer, lambda made: made.live().score(EVENTS[:50].to_pylist())),
    "features": (
        lambda device: risq.Features({"n": "count(over=1d)"}, time="time", device=device),
        lambda made: made.transform(EVENTS),
    ),
    "calibrated": (calibrated, lambda made: made.predict_proba(X)),
    "isotonic": (
        lambda device: risq.IsotonicRegression(device=device).fit(X[:, 0], Y),
        lambda made: made.predict(X[:, 0]),
    ),
    "booster": (updated_booster, lambda made: made.inplace_predict(X)),
    "bins": (
        lambda device: risq.Bins(X, device=device),
        lambda made: risq.BoostedClassifier(**FEW, n_jobs=1).fit(made, Y).predict_proba(X),
    ),
    "frame": (lambda device: risq.Frame(EVENTS, device=device), lambda made: made.sort("amount")),
    "graph": (lambda device: Graph(EVENTS, "card", "terminal", device=device), Graph.pagerank),
    "panel": (panel, lambda made: made.compute({"f": "cs_rank(mean(close, over=3))"})),
}


@pytest.mark.filterwarnings("ignore::risq.InputWarning")
@pytest.mark.parametrize("name", OTHERS)
def test_threads_share_what_else_never_changes(name, device):
    make, use = OTHERS[name]
    check_shared(lambda: make(device), lambda made: as_bytes(use(made)))


def test_a_booster_predicts_from_whole_rounds_while_it_trains(device):
    booster, rows = updated_booster(device), xgb.DMatrix(X, Y)
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(lambda: {booster.inplace_predict(X).tobytes() for _ in range(30)})
        for number in range(1, 30):
            booster.update(rows, number)
    whole = {booster.inplace_predict(X, iteration_range=(0, n)).tobytes() for n in range(1, 31)}
    assert reading.result() <= whole


def on_two_threads(path):
    """Uses OpenMP, OpenBLAS, DuckDB and Arrow's threads."""
    rows, place = np.tile(X, (40, 1)), {"device": "cpu", "n_jobs": 2}
    trees = risq.BoostedRegressor(**FEW, **place).fit(rows, rows[:, 0])
    axes = risq.PCA(**place).fit(rows).components_
    return as_bytes(trees.predict(X)), as_bytes(axes), as_bytes(risq.read(path))


def by_multiprocessing(work, path):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(work, [path]).get(timeout=120)


def by_joblib(work, path):
    return joblib.Parallel(2, backend="multiprocessing", timeout=120)([joblib.delayed(work)(path)])[
        0
    ]


@pytest.mark.filterwarnings("ignore:.*fork.*")
@pytest.mark.parametrize("in_fork", [by_multiprocessing, by_joblib])
def test_a_pool_forked_after_use_gives_the_same_results(in_fork, tmp_path):
    risq.Frame(X).write(path := tmp_path / "rows.csv")
    expected = on_two_threads(path)
    assert in_fork(on_two_threads, path) == expected


def test_a_child_goes_on_from_a_copy_of_an_idle_live_state():
    live, events = scorer("cpu").live(EVENTS[:500]), EVENTS[500:].to_pylist()
    assert in_child(lambda: as_bytes(live.score(events))) == as_bytes(live.score(events))


def test_a_child_refuses_a_live_state_that_another_thread_was_changing():
    live, event = scorer("cpu").live(), EVENTS[:1].to_pylist()[0]
    is_inside, may_finish = threading.Event(), threading.Event()

    class Slow(list):
        def __len__(self):
            is_inside.set()
            may_finish.wait()
            return super().__len__()

    with ThreadPoolExecutor(1) as pool:
        scoring = pool.submit(live.observe, Slow([event]))
        try:
            assert is_inside.wait(120)
            error = in_child(lambda: live.score(event))
        finally:
            may_finish.set()
    assert isinstance(error, risq.Error)
    assert "forked while another thread" in str(error)
    scoring.result()
    assert live.state.events == 1


def test_a_child_leaves_its_parents_log_alone(tmp_path):
    durable = pytest.importorskip("risq.durable")
    scorer("cpu").save(model := tmp_path / "model.risq")
    request = durable.Score([{"time": "2025-06-01T00:00:00", "card": 1, "amount": 5}])

    def sizes():
        return {path: path.stat().st_size for path in tmp_path.glob("state/log*")}

    def use_and_close():
        with engine:
            engine.run([request])

    with (
        warnings.catch_warnings(action="ignore", category=risq.InputWarning),
        durable.DurableLive.open(tmp_path / "state", model, device="cpu") as engine,
    ):
        engine.run([request])
        assert len(files := sizes()) == 3  # with SQLite's own two
        assert "forked from the one that has the log" in str(in_child(use_and_close))
        assert sizes() == files
        with pytest.raises(risq.FileError, match="in use"):
            durable.DurableLive.open(tmp_path / "state", model)
        engine.run([request])
        assert engine.status().events == 2
