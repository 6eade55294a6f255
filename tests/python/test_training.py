"""The estimators' inputs, evaluation sets, callbacks and ways of going on."""

import os
import pickle
import pty
import resource
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse
from sklearn.metrics import log_loss, mean_absolute_error, roc_auc_score

import risq
from risq._models.training import Training
from risq.callback import EarlyStopping, LearningRateScheduler, TrainingCallback
from tree_data import estimator, saved, table

X, Y = table()
HELD = table(seed=1)


def margins(model, x=X, **arguments):
    return model.predict(x, output_margin=True, **arguments)


@pytest.mark.parametrize(
    "classes",
    [["bad", "good"], [False, True], [-1, 1], [0.0, 1.0], [3, 20, 2**60], ["a", "b", "ü"]],
    ids=str,
)
def test_labels_of_any_kind_are_kept_with_the_model(device, classes, tmp_path):
    x, numbers = table("multi:softprob")
    numbers %= len(classes)
    y = np.array(classes)[numbers]
    model = risq.BoostedClassifier(n_estimators=4, device=device)
    expected = np.array(classes)[model.fit(x, numbers).predict(x)].tolist()
    model.fit(x, y, eval_set=[(x[:50], y[:50])])
    model.save(tmp_path / "model.risq")
    model.save_xgboost(tmp_path / "model.json")
    for each in (
        model,
        risq.load(tmp_path / "model.risq"),
        risq.load_xgboost(tmp_path / "model.json"),
    ):
        assert each.classes_.tolist() == classes
        assert each.predict_proba(x).shape == (len(x), len(classes))
        assert np.asarray(each.predict(risq.Frame(x, device=device))).tolist() == expected


def category_forms(values):
    """One column in each library, each with its own order of categories."""
    pl = pytest.importorskip("polars")

    backwards = sorted(set(values), reverse=True)
    yield pd.DataFrame({"kind": pd.Categorical(values)})
    yield pd.DataFrame({"kind": pd.Categorical(values, categories=backwards)})
    yield pa.table({"kind": pa.array(values).dictionary_encode()})
    texts = [str(value) for value in values]
    yield pd.DataFrame({"kind": texts})
    yield pl.DataFrame({"kind": texts})
    yield pl.DataFrame({"kind": texts}, schema={"kind": pl.Categorical})
    yield pl.DataFrame({"kind": texts}, schema={"kind": pl.Enum(map(str, backwards))})


@pytest.mark.parametrize("kinds", [["z", "b", "k", "a", "q"], [70, 3, -5, 11, 8]], ids=str)
def test_categories_are_matched_by_value_and_unseen_ones_are_missing(device, kinds):
    codes = np.arange(400) % 4
    values, y = [kinds[code] for code in codes], np.array([5.0, -1, 9, 2])[codes]
    model = risq.BoostedRegressor(n_estimators=30, device=device)
    assert len({saved(model.fit(form, y)) for form in category_forms(values)}) == 1
    missing = model.predict(pd.DataFrame({"kind": pd.Categorical([None], categories=kinds)}))
    for form in category_forms(kinds[::-1]):
        np.testing.assert_allclose(model.predict(form), [*missing, 2, 9, -1, 5], atol=1e-3)


def test_categories_may_be_intervals_fractions_or_booleans():
    y = np.tile([1.0, 4.0], 50)
    for values in (pd.cut(y, 2), pd.Categorical(y + 0.5), pd.Categorical(y > 2)):
        x = pd.DataFrame({"kind": values})
        np.testing.assert_allclose(risq.BoostedRegressor().fit(x, y).predict(x), y, atol=1e-3)


@pytest.mark.parametrize("form", ["csr_matrix", "csr_array", "csc_array", "coo_array"])
def test_what_a_sparse_matrix_leaves_out_is_missing(device, form):
    dense = np.where(np.abs(X) > 0.8, X, np.nan)
    sparse = getattr(scipy.sparse, form)(np.nan_to_num(dense))
    model = risq.BoostedClassifier(n_estimators=4, device=device)
    expected = saved(model.fit(dense, Y))
    assert saved(model.fit(sparse, Y)) == expected
    np.testing.assert_array_equal(margins(model, sparse), margins(model, dense))
    model.fit(pd.DataFrame(dense).add_prefix("named"), Y, eval_set=[(sparse, Y)])
    np.testing.assert_array_equal(margins(model, sparse), margins(model, dense))


def test_repeated_sparse_entries_add_up_and_the_matrix_is_left_alone():
    matrix = scipy.sparse.csr_array(([1.0, 2, 3, 5], [1, 0, 1, 0], [0, 3, 4]), shape=(2, 2))
    model = risq.BoostedRegressor(n_estimators=3).fit(np.abs(X[:, :2]) * 4, X[:, 1] ** 2)
    np.testing.assert_array_equal(model.predict(matrix), model.predict([[2, 4], [5, np.nan]]))
    assert matrix.nnz == 4


def test_bins_built_once_give_each_fit_the_model_that_the_data_gives(device):
    bins = risq.Bins(X, max_bin=40, device=device)
    for objective, seed in (("binary:logistic", 1), ("reg:absoluteerror", 2)):
        model = estimator(objective, n_estimators=3, max_bin=40, random_state=seed, device=device)
        assert saved(model.fit(bins, Y, eval_set=[HELD])) == saved(model.fit(X, Y))
        np.testing.assert_array_equal(margins(model, bins), margins(model))
    with pytest.raises(risq.InputError, match="max_bin"):
        risq.BoostedClassifier().fit(bins, Y)


def test_the_logged_metrics_are_those_of_each_round(device):
    weights = np.random.default_rng(0).random(len(Y))
    model = risq.BoostedClassifier(n_estimators=4, eval_metric=["auc", "logloss"], device=device)
    model.fit(X, Y, eval_set=[(X, Y), HELD], sample_weight_eval_set=[None, weights])
    for name, (x, y), weight in (("validation_0", (X, Y), None), ("validation_1", HELD, weights)):
        by_round = [model.predict_proba(x, iteration_range=(0, end))[:, 1] for end in range(1, 5)]
        for metric, function in (("auc", roc_auc_score), ("logloss", log_loss)):
            expected = [function(y, scores, sample_weight=weight) for scores in by_round]
            np.testing.assert_allclose(model.evals_result_[name][metric], expected, rtol=1e-6)


def own_loss(y_true, y_pred):
    return log_loss(y_true, y_pred)


@pytest.mark.parametrize(
    "stopping",
    [
        {"early_stopping_rounds": 3},
        {"early_stopping_rounds": 3, "eval_metric": own_loss},
        {"early_stopping_rounds": 3, "callbacks": [TrainingCallback()]},
        {"callbacks": [EarlyStopping(3, save_best=True)]},
    ],
    ids=["engine", "function", "with a callback", "callback"],
)
def test_early_stopping_keeps_the_best_round_through_saving(device, stopping, tmp_path):
    whole = risq.BoostedClassifier(n_estimators=40, device=device).fit(X, Y, eval_set=[HELD])
    losses = whole.evals_result_["validation_0"]["logloss"]
    best = next(i for i, loss in enumerate(losses) if loss == min(losses[: i + 4]))
    model = risq.BoostedClassifier(n_estimators=40, device=device, **stopping)
    model.fit(X, Y, eval_set=[HELD]).save(tmp_path / "model.risq")
    model.save_xgboost(tmp_path / "model.ubj")
    assert model.evals_result_["validation_0"]["logloss"] == losses[: best + 4]
    copies = risq.load(tmp_path / "model.risq"), risq.load_xgboost(tmp_path / "model.ubj")
    for each in (model, pickle.loads(pickle.dumps(model)), *copies):
        assert (each.best_iteration_, each.best_score_) == (best, pytest.approx(losses[best]))
        np.testing.assert_array_equal(margins(each), margins(whole, iteration_range=(0, best + 1)))
    model.set_params(early_stopping_rounds=None, callbacks=None).fit(X, Y, init_model=model)
    assert not hasattr(model, "best_iteration_")


def test_a_fit_that_needs_no_python_is_one_run_and_printing_changes_nothing(monkeypatch, capsys):
    runs, run = [], Training.run
    monkeypatch.setattr(Training, "run", lambda *given: runs.append(run(*given)))
    model = risq.BoostedClassifier(early_stopping_rounds=2)
    silent = saved(model.fit(X, Y, eval_set=[HELD]))
    assert (len(runs), capsys.readouterr().out) == (1, "")
    assert saved(model.fit(X, Y, eval_set=[HELD], verbose=100)) == silent
    losses = model.evals_result_["validation_0"]["logloss"]
    lines = [f"[{i}]\tvalidation_0-logloss:{losses[i]:.5f}" for i in (0, len(losses) - 1)]
    assert capsys.readouterr().out.splitlines() == lines


def logistic(y_true, margin, sample_weight=1):
    p = 1 / (1 + np.exp(-margin))
    return (p - y_true) * sample_weight, p * (1 - p) * sample_weight


def softmax(y_true, margin, sample_weight):
    p = np.exp(margin) / np.exp(margin).sum(axis=1, keepdims=True)
    weight = sample_weight[:, None]
    return (p - np.eye(3)[y_true.astype(int)]) * weight, 2 * p * (1 - p) * weight


def squared(y_true, margin, sample_weight):
    return (margin - y_true) * sample_weight, sample_weight


@pytest.mark.parametrize(
    ("name", "function"),
    [("binary:logistic", logistic), ("multi:softprob", softmax), ("reg:squarederror", squared)],
)
def test_an_objective_written_in_python_matches_the_built_in_one(device, name, function):
    x, y = table(name, rows=3000)
    x, weights = np.round(x), 1.0 + np.arange(len(y)) % 3
    start = {"base_score": 0.25} if function is squared else {}
    model = estimator(name, n_estimators=3, max_depth=2, device=device, **start)
    expected = margins(model.fit(x, y, weights), x)
    actual = margins(model.set_params(objective=function).fit(x, y, weights), x)
    np.testing.assert_allclose(actual, expected, atol=1e-5)


def test_a_base_margin_stands_in_for_earlier_rounds(device):
    x, y = table("count:poisson")
    first = estimator("count:poisson", n_estimators=3, device=device).fit(x, y)
    start = margins(first, x)
    model = estimator("count:poisson", n_estimators=2, eval_metric="mae", device=device)
    model.fit(
        x, y, base_margin=start, eval_set=[(x[:99], y[:99])], base_margin_eval_set=[start[:99]]
    )
    predicted = model.predict(x, base_margin=start)
    np.testing.assert_allclose(model.predict(x, base_margin=start + 1), np.e * predicted)
    assert mean_absolute_error(y, predicted) < mean_absolute_error(y, first.predict(x))
    last = model.evals_result_["validation_0"]["mae"][-1]
    assert last == pytest.approx(mean_absolute_error(y[:99], predicted[:99]))


@pytest.mark.parametrize("objective", ["binary:logistic", "multi:softprob", "reg:quantileerror"])
def test_going_on_from_a_model_gives_the_trees_of_one_long_fit(device, objective, tmp_path):
    x, y = table(objective)
    options = {"subsample": 0.7, "colsample_bynode": 0.6, "device": device}
    expected = estimator(objective, n_estimators=5, **options).fit(x, y).dump(with_stats=True)
    first = estimator(objective, n_estimators=2, **options).fit(x, y)
    first.save(tmp_path / "first.risq")
    first.save_xgboost(tmp_path / "first.json")
    for start in (first, tmp_path / "first.risq", str(tmp_path / "first.json")):
        rest = estimator(objective, n_estimators=3, **options).fit(x, y, init_model=start)
        assert rest.dump(with_stats=True) == expected


class Recorder(TrainingCallback):
    def __init__(self):
        self.seen = []

    def after_iteration(self, model, epoch, evals_log):
        self.seen.append(
            (epoch, len(evals_log["validation_0"]["logloss"]), model.inplace_predict(X))
        )
        if epoch == 1:
            model.set_param("max_depth", 1)
        return epoch == 2


def test_a_callback_can_use_the_model_change_its_parameters_and_stop_it(device):
    recorder = Recorder()
    model = risq.BoostedClassifier(callbacks=[recorder], device=device).fit(X, Y, eval_set=[HELD])
    assert [seen[:2] for seen in recorder.seen] == [(0, 1), (1, 2), (2, 3)]
    for end, (*_, scores) in enumerate(recorder.seen, 1):
        expected = model.predict_proba(X, iteration_range=(0, end))[:, 1]
        np.testing.assert_array_equal(scores, expected.astype(np.float32))
    assert [tree.count("leaf") > 2 for tree in model.dump()] == [True, True, False]


def test_a_scheduled_rate_is_used_from_the_next_round_on(device):
    schedule = [LearningRateScheduler([0.1, 0.1, 0.1])]
    model = risq.BoostedClassifier(n_estimators=3, callbacks=schedule, device=device).fit(X, Y)
    first = risq.BoostedClassifier(n_estimators=1).fit(X, Y)
    rest = risq.BoostedClassifier(n_estimators=2, learning_rate=0.1).fit(X, Y, init_model=first)
    assert model.dump() == rest.dump()


@pytest.mark.parametrize("objective", ["binary:logistic", "multi:softprob"])
def test_explanations_have_their_shapes_and_add_up(device, objective):
    x, y = table(objective)
    model = estimator(objective, n_estimators=4, max_depth=3, device=device).fit(x, y)
    trees = 4 if objective == "binary:logistic" else 12
    np.testing.assert_allclose(model.shap_values(x).sum(axis=-1), margins(model, x), atol=1e-5)
    assert model.apply(x).shape == (len(x), trees) == (len(x), len(model.dump()))
    assert all(
        f"{leaf}:leaf" in tree for leaf, tree in zip(model.apply(x)[0], model.dump(), strict=True)
    )
    assert model.feature_importances_.argmax() < 3
    splits = np.array(["".join(model.dump()).count(f"[x{i}<") for i in range(5)])
    by_weight = model.set_params(importance_type="weight").feature_importances_
    np.testing.assert_allclose(by_weight, splits / splits.sum())


@pytest.mark.parametrize(
    ("parameters", "arguments", "message"),
    [
        ({"early_stopping_rounds": 2}, {}, "needs an evaluation set"),
        ({}, {"eval_set": HELD}, "list of pairs"),
        ({}, {"eval_set": [HELD], "sample_weight_eval_set": []}, "sample_weight_eval_set has 0"),
        ({}, {"eval_set": [(X, Y + 1)]}, "eval_set.*none of the classes"),
        ({}, {"eval_set": [(X[:, :2], Y)]}, "eval_set.*2 features"),
        ({"eval_metric": "acu"}, {"eval_set": [HELD]}, "acu"),
        ({"objective": "count:poisson"}, {}, "classifier's objective"),
        ({"objective": lambda y, margin: (y, y)}, {"sample_weight": Y + 1}, "sample_weight"),
        ({"objective": lambda y, margin: (y[1:], y[1:])}, {}, "599"),
        ({"objective": lambda y, margin: margin}, {}, "gradients and hessians"),
        ({"callbacks": [print]}, {}, "TrainingCallback"),
        ({"interaction_constraints": [0, 1]}, {}, "list of lists"),
        ({"monotone_constraints": {"incmoe": 1}}, {}, "incmoe"),
        ({"importance_type": "gian"}, {}, "importance_type"),
        ({}, {"init_model": 3}, "model to go on from"),
    ],
)
def test_a_fit_that_cannot_work_says_why(parameters, arguments, message):
    with pytest.raises(risq.InputError, match=message):
        risq.BoostedClassifier(**parameters).fit(X, Y, **arguments)


def test_a_scorer_takes_the_new_options_and_refuses_python_functions():
    events = {"income": X[:, 0], "age": X[:, 1], "bad": Y}
    model = risq.BoostedClassifier(n_estimators=3, subsample=0.5, monotone_constraints={"age": 1})
    scores = risq.Scorer(model=model, label="bad").fit_predict(events)
    features = {"income": X[:, 0], "age": X[:, 1]}
    np.testing.assert_array_equal(scores, model.fit(features, Y).predict_proba(features)[:, 1])
    with pytest.raises(risq.InputError, match="cannot call Python"):
        risq.Scorer(model=model.set_params(objective=logistic), label="bad")


def test_a_fit_works_after_one_that_ran_out_of_host_memory():
    huge = np.broadcast_to(np.int8(0), (1_000_000, 2000))
    model, labels = (
        risq.BoostedRegressor(n_estimators=2, device="cpu", n_jobs=1),
        np.zeros(len(huge)),
    )
    expected, limits = saved(model.fit(X, Y)), resource.getrlimit(resource.RLIMIT_AS)
    mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (mapped + 2**26, limits[1]))
    try:
        with pytest.raises(risq.OutOfMemoryError):
            model.fit(huge, labels)
    finally:
        resource.setrlimit(resource.RLIMIT_AS, limits)
    assert saved(model) == saved(model.fit(X, Y)) == expected


def test_a_model_from_a_gpu_gives_the_same_scores_where_there_is_none(cuda, tmp_path):
    model = risq.BoostedClassifier(n_estimators=5, device=cuda).fit(X, Y)
    model.save(tmp_path / "model.risq")
    np.save(tmp_path / "x.npy", X)
    script = (
        "import numpy, risq, sys\n"
        "scores = risq.load(sys.argv[1]).predict_proba(numpy.load(sys.argv[2]))\n"
        "sys.stdout.buffer.write(scores.tobytes())"
    )
    hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    files = tmp_path / "model.risq", tmp_path / "x.npy"
    scores = subprocess.check_output([sys.executable, "-c", script, *files], env=hidden)
    assert scores == model.predict_proba(X).tobytes()


ENDLESS = """
import sys, numpy as np, risq
x = np.random.default_rng(0).random((3000, 4))
model = risq.BoostedRegressor(n_estimators=10**7, max_depth=2, device=sys.argv[1], n_jobs=1)
try:
    {fit}
except KeyboardInterrupt:
    print("stopped", model.set_params(n_estimators=2).fit(x, x[:, 0]).predict(x).shape)
"""


def read_until(terminal, text):
    seen = b""
    while text not in seen:
        seen += os.read(terminal, 4096)


@pytest.mark.parametrize("callbacks", [None, "[risq.callback.TrainingCallback()]"])
def test_a_long_fit_shows_a_bar_on_a_terminal_and_ctrl_c_stops_it(device, callbacks):
    script = ENDLESS.format(fit=f"model.set_params(callbacks={callbacks}).fit(x, x[:, 0])")
    terminal, its_end = pty.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    command = [sys.executable, "-c", script, device]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=its_end, env=environment
    ) as child:
        os.close(its_end)
        try:
            read_until(terminal, b"%")
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=120)[0] == b"stopped (3000,)\n"
        finally:
            child.kill()
            os.close(terminal)
