"""What risq.xgboost has beyond today's XGBoost, and what it refuses."""

import copy
import json
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import risq
import risq.xgboost as xgb
from conftest import why_no_gpu
from risq.xgboost import _ubjson
from tree_data import table

X, Y = table()
ASKING_FOR_A_GPU = [
    {"tree_method": "gpu_hist"},
    {"tree_method": "gpu_hist", "gpu_id": 0, "predictor": "gpu_predictor"},
    {"gpu_id": 0},
    {"n_gpus": 1},
    {"updater": "grow_gpu_hist"},
    {"predictor": "gpu_predict"},
    {"device": "gpu"},
    {"device": "cuda:0", "tree_method": "hist"},
]


def predictions(params, **arguments):
    dtrain = xgb.DMatrix(X, Y)
    return xgb.train(params, dtrain, 3, **arguments).predict(dtrain).tolist()


def test_older_spellings_mean_what_the_newer_do():
    older = {"eta": 0.1, "lambda": 9, "alpha": 2, "min_split_loss": 0.5, "seed": 4, "nthread": 1}
    older |= {"objective": "reg:linear", "booster": "gbtree", "silent": 1, "gpu_id": -1}
    older |= {"monotone_constraints": "()", "interaction_constraints": "", "num_parallel_tree": 1}
    newer = {"learning_rate": 0.1, "reg_lambda": 9, "reg_alpha": 2, "gamma": 0.5, "random_state": 4}
    expected = risq.BoostedRegressor(n_estimators=3, subsample=0.5, **newer).fit(X, Y).predict(X)
    assert predictions({**older, "subsample": 0.5}) == expected.astype(np.float32).tolist()


@pytest.mark.parametrize("params", ASKING_FOR_A_GPU, ids=str)
def test_asking_for_a_gpu_gets_one_or_an_error(params):
    if why_no_gpu():
        with pytest.raises(xgb.core.XGBoostError, match=r"(?i)cuda|gpu"):
            predictions(params)
        with pytest.raises(risq.DeviceError):
            xgb.XGBClassifier(**params).fit(X, Y).predict(X)
    else:
        expected = predictions({"device": "cpu"})
        assert predictions(params) == expected
        assert risq.last_usage().device == "cuda:0"


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"booster": "dart"}, "booster='dart'"),
        ({"tree_method": "exact"}, "tree_method='exact'"),
        ({"num_parallel_tree": 4}, "num_parallel_tree=4"),
        ({"n_gpus": 2}, "n_gpus=2"),
        ({"rate_drop": 0.1}, "rate_drop"),
        ({"max_dept": 3}, 'max_dept.*Did you mean "max_depth"'),
        ({"objective": "rank:pairwise"}, "rank:pairwise"),
        ({"device": "sycl"}, "sycl"),
        ({"verbosity": 9}, "verbosity"),
    ],
    ids=str,
)
def test_an_unsupported_parameter_is_an_error_that_names_it(params, message):
    with pytest.raises(xgb.core.XGBoostError, match=message):
        predictions(params)
    with pytest.raises(ValueError, match=message):
        xgb.XGBRegressor(**params).fit(X, Y)


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda bst, d: bst.predict(d, pred_interactions=True), "pred_interactions"),
        (
            lambda bst, d: bst.predict(d, pred_contribs=True, approx_contribs=True),
            "approx_contribs",
        ),
        (lambda bst, d: bst.get_dump(fmap="featmap.txt"), "fmap"),
        (lambda bst, d: bst[::2], "step"),
        (lambda bst, d: bst.set_param("objective", "reg:logistic"), "predict for reg:logistic"),
        (lambda bst, d: xgb.DMatrix(X, qid=Y), "qid"),
        (lambda bst, d: xgb.DMatrix("train.libsvm"), "risq.read"),
        (lambda bst, d: d.set_label(Y[1:]), "599"),
        (lambda bst, d: xgb.XGBRegressor().fit(X, Y, feature_weights=[1] * 5), "feature_weights"),
        (lambda bst, d: xgb.set_config(use_rmm=True), "use_rmm"),
        (lambda bst, d: xgb.train({"n_estimators": 5}, d), "num_boost_round"),
        (lambda bst, d: xgb.train({"max_bin": 9}, xgb.QuantileDMatrix(X, Y)), "max_bin is 9"),
        (lambda bst, d: xgb.train({}, xgb.DMatrix(X)), "dtrain has no label"),
        (lambda bst, d: xgb.Booster().predict(d), "no model yet"),
        (lambda bst, d: xgb.Booster(model_file=risq.IsolationForest().fit(X)), '"isolation" model'),
    ],
)
def test_an_unsupported_call_is_an_error_that_names_it(action, message):
    dtrain = xgb.DMatrix(X, Y)
    with pytest.raises(xgb.core.XGBoostError, match=message):
        action(xgb.train({}, dtrain, 3), dtrain)


def test_a_retired_parameter_gets_a_warning_unless_verbosity_is_zero():
    retired = {"enable_experimental_json_serialization": True}
    with pytest.warns(UserWarning, match="enable_experimental_json_serialization") as caught:
        assert predictions(retired) == predictions({})
    assert [each.filename for each in caught] == [__file__]
    with pytest.warns(UserWarning, match="use_label_encoder") as caught:
        xgb.XGBClassifier(n_estimators=1, use_label_encoder=False).fit(X, Y)
    assert len(caught) == 1
    with warnings.catch_warnings(action="error"):
        predictions({**retired, "verbosity": 0})
        with xgb.config_context(verbosity=0):
            predictions(retired)
    assert xgb.get_config() == {"verbosity": 1}


@pytest.mark.filterwarnings("ignore:XGBoost refuses labels")
def test_the_older_arguments_of_fit_predict_and_train_work():
    held = table(seed=1)
    newer = xgb.XGBClassifier(eval_metric="auc", early_stopping_rounds=2).fit(X, Y, eval_set=[held])
    words = np.array(["no", "yes"])
    older = xgb.XGBClassifier().fit(
        X,
        words[Y],
        eval_set=[(held[0], words[held[1]])],
        eval_metric="auc",
        early_stopping_rounds=2,
    )
    assert older.evals_result() == newer.evals_result()
    assert older.predict(X).tolist() == words[newer.predict(X)].tolist()
    bst, dtrain = older.get_booster(), xgb.DMatrix(X, Y)
    limited = bst.predict(dtrain, ntree_limit=bst.best_ntree_limit)
    np.testing.assert_array_equal(limited, newer.predict_proba(X)[:, 1])
    assert not np.array_equal(limited, bst.predict(dtrain))
    log, params = {}, {"objective": "binary:logistic"}
    lowest = lambda margins, _: ("lowest", margins.min())  # noqa: E731
    bst = xgb.train(params, dtrain, 1, [(dtrain, "train")], feval=lowest, evals_result=log)
    assert log["train"]["lowest"] == [bst.predict(dtrain, output_margin=True).min()]


def test_moving_a_model_to_the_cpu_moves_its_predictions_too():
    model = xgb.XGBRegressor(n_estimators=2, predictor="gpu_predictor").fit(X, Y)
    model.set_params(device="cpu").predict(X)
    assert risq.last_usage().device == "cpu"


def test_naming_a_copy_of_a_matrix_leaves_the_original_alone():
    original = xgb.DMatrix(X, Y)
    copy.copy(original).feature_names = list("abcde")
    assert original.feature_names is None


def test_a_quantile_matrix_is_binned_once_until_its_weights_change(device):
    dtrain, params = xgb.DeviceQuantileDMatrix(X, Y, max_bin=32), {"device": device}
    assert xgb.train(params, dtrain, 3).predict(dtrain).tolist() == predictions({"max_bin": 32})
    bins = dtrain._bins
    xgb.train({**params, "eta": 1}, dtrain, 1)
    assert dtrain._bins is bins
    dtrain.set_weight(np.arange(len(Y)) < 300)
    half = xgb.train({"max_bin": 32}, xgb.DMatrix(X[:300], Y[:300]), 2)
    assert xgb.train(params, dtrain, 2).get_dump() == half.get_dump()


def test_updates_from_any_thread_give_the_trees_of_train(device):
    dtrain, params = xgb.DMatrix(X, Y), {"subsample": 0.5, "device": device}
    bst = xgb.Booster(params)
    bst.update(dtrain, 0)
    with ThreadPoolExecutor(1) as elsewhere:
        elsewhere.submit(bst.update, dtrain, 1).result()
    bst.update(dtrain, 2)
    assert bst.predict(dtrain).tolist() == predictions(params)


def test_each_library_reads_the_binary_file_that_the_other_writes(tmp_path):
    peer = pytest.importorskip("xgboost")
    x, y = table("multi:softprob", missing=0.1)
    for writer, reader in ((xgb, peer), (peer, xgb)):
        written, read = (
            writer.XGBClassifier(n_estimators=3, n_jobs=1).fit(x, y),
            reader.XGBClassifier(),
        )
        written.save_model(tmp_path / "model.ubj")
        read.load_model(tmp_path / "model.ubj")
        np.testing.assert_allclose(read.predict_proba(x), written.predict_proba(x), atol=1e-6)


def test_a_damaged_or_absent_model_file_is_one_clear_error(tmp_path):
    bst = xgb.train({"max_depth": 1}, xgb.DMatrix(X, Y), 1)
    whole = bst.save_raw()
    assert _ubjson.loads(bytes(whole)).keys() == json.loads(bst.save_raw("json")).keys()
    endless = b"{#d\x7f\x80\0\0"
    for damaged in [*(whole[:end] for end in range(0, len(whole), 7)), whole + b"}", endless]:
        with pytest.raises(risq.DamagedFileError):
            bst.load_model(damaged)
    with pytest.raises(risq.FileError, match=r"absent\.json"):
        bst.load_model(tmp_path / "absent.json")
    assert bst.save_raw() == whole


def test_importances_are_plotted_with_the_largest_on_top():
    figure = pytest.importorskip("matplotlib.figure").Figure()
    model = xgb.XGBClassifier(n_estimators=3).fit(X, Y)
    axes = xgb.plot_importance(model, figure.subplots(), max_num_features=3, color="red")
    scores = sorted(model.get_booster().get_fscore().items(), key=lambda pair: pair[1])[-3:]
    drawn = zip(axes.get_yticklabels(), axes.patches, strict=True)
    assert [(label.get_text(), bar.get_width()) for label, bar in drawn] == scores
