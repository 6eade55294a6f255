"""Ordinary scripts give alike results with `import xgboost` and with `import risq.xgboost`."""

import contextlib
import copy
import io
import pickle
import re

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from sklearn.base import clone
from sklearn.metrics import mean_absolute_error
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import risq.xgboost
from tree_data import OBJECTIVES, table

BINARY = {"objective": "binary:logistic", "max_depth": 2, "eta": 0.4}


def coarse(objective="binary:logistic", seed=0):
    """With so few distinct values, both libraries see the same splits and grow the same trees."""
    x, y = table(objective, rows=2000, seed=seed, width=3)
    return np.clip(np.round(x), -2, 2), y


X, Y = coarse()
HELD = coarse(seed=1)
NAMED = pd.DataFrame(X, columns=["income", "age", "debt"])


def assert_alike(ours, theirs, where="the result"):
    if isinstance(theirs, pd.DataFrame):
        pd.testing.assert_frame_equal(ours, theirs, rtol=2e-3, atol=2e-4, obj=where)
    elif isinstance(theirs, np.ndarray) and theirs.dtype.kind == "f":
        np.testing.assert_allclose(ours, theirs, rtol=2e-3, atol=2e-4, strict=True, err_msg=where)
    elif isinstance(theirs, np.ndarray):
        np.testing.assert_array_equal(ours, theirs, strict=True, err_msg=where)
    elif isinstance(theirs, dict):
        assert list(ours) == list(theirs), where
        for key in theirs:
            assert_alike(ours[key], theirs[key], f"{where}[{key!r}]")
    elif isinstance(theirs, list | tuple):
        assert (type(ours), len(ours)) == (type(theirs), len(theirs)), where
        for place, pair in enumerate(zip(ours, theirs, strict=True)):
            assert_alike(*pair, f"{where}[{place}]")
    elif isinstance(theirs, float):
        assert ours == pytest.approx(theirs, rel=2e-3, abs=2e-4), where
    else:
        assert (type(ours), ours) == (type(theirs), theirs), where


def parsed(text):
    """Its words, and its decimals as numbers."""
    parts = re.split(r"(-?\d+\.\d+)", text)
    return [float(part) if place % 2 else part for place, part in enumerate(parts)]


SCRIPTS = []


def script(function):
    SCRIPTS.append(function)
    return function


@script
def train_watch_and_stop_early(xgb, on):
    dtrain, dtest = xgb.DMatrix(X, label=Y), xgb.DMatrix(HELD[0], label=np.roll(HELD[1], 1))
    params = [*BINARY.items(), *on.items(), ("eval_metric", "auc"), ("eval_metric", "logloss")]
    log = {}
    evals = [(dtrain, "train"), (dtest, "test")]
    bst = xgb.train(
        params, dtrain, 30, evals=evals, early_stopping_rounds=3, evals_result=log, verbose_eval=2
    )
    best = bst.predict(dtest, iteration_range=(0, bst.best_iteration + 1))
    lines = parsed(bst.eval(dtest)), parsed(bst.eval_set(evals, 7))
    facts = bst.best_iteration, bst.best_score, bst.num_boosted_rounds(), bst.num_features()
    return log, facts, best, bst.predict(dtest), lines, sorted(bst.attributes())


@script
def every_shape_of_prediction(xgb, on):
    results = {}
    for objective in ("binary:logistic", "multi:softprob", "multi:softmax", "reg:squarederror"):
        x, y = coarse(objective)
        classes = {"num_class": 3, "base_score": 0.5} if "multi" in objective else {}
        for rounds in (1, 2):
            params = {**BINARY, **on, **classes, "objective": objective}
            bst = xgb.train(params, xgb.DMatrix(x, y), rounds)
            for kind in ("validate_features", "output_margin", "pred_leaf", "pred_contribs"):
                for rows, strict in ((9, False), (9, True), (1, False)):
                    results[objective, rounds, kind, rows, strict] = bst.predict(
                        xgb.DMatrix(x[:rows]), **{kind: True}, strict_shape=strict
                    )
            results[objective, rounds] = [
                bst.inplace_predict(x[:9], predict_type=kind) for kind in ("value", "margin")
            ]
    return results


@script
def matrices_and_their_fields(xgb, on):
    weights, start = 1.0 + np.arange(len(Y)) % 3, X[:, 0] / 4
    marked = np.where(X == 2, -999, X)
    d = xgb.DMatrix(marked, Y, weight=weights, missing=-999, feature_names=["a", "b", "c"])
    empty = d.get_base_margin(), xgb.DMatrix(X).get_label(), xgb.DMatrix(X).feature_names
    d.set_base_margin(start)
    part = d.slice([5, 3, 99])
    fields = [part.get_label(), part.get_weight(), part.get_base_margin(), part.feature_names]
    bst = xgb.train({**BINARY, **on}, d, 3)
    sparse = xgb.DMatrix(scipy.sparse.csr_matrix(X), label=Y)
    types = xgb.DMatrix(NAMED.astype({"age": int, "debt": bool})).feature_types
    from_sparse = xgb.train({**BINARY, **on}, sparse, 3).predict(sparse.slice(np.arange(50)))
    return empty, fields, (part.num_row(), part.num_col()), bst.predict(part), from_sparse, types


@script
def quantile_matrices(xgb, on):
    dtrain = xgb.QuantileDMatrix(NAMED, Y, max_bin=64)
    dtest = xgb.QuantileDMatrix(NAMED[:500], Y[:500], ref=dtrain, max_bin=64)
    params = {**BINARY, **on, "max_bin": 64, "tree_method": "hist"}
    fits = [xgb.train({**params, "lambda": k}, dtrain, 2, evals=[(dtest, "t")]) for k in (1, 50)]
    return [bst.predict(dtest) for bst in fits]


@script
def categories(xgb, on):
    x = NAMED.assign(debt=pd.Categorical(np.array(list("edcba"))[X[:, 2].astype(int)]))
    y = Y ^ x["debt"].isin(["a", "d"])
    dtrain = xgb.DMatrix(x, y, enable_categorical=True)
    model = xgb.XGBClassifier(n_estimators=3, max_depth=2, enable_categorical=True, **on).fit(x, y)
    with pytest.raises(ValueError, match="enable_categorical"):
        xgb.DMatrix(x)
    return xgb.train({**BINARY, **on}, dtrain, 3).predict(dtrain), model.predict_proba(x)


@script
def own_objective_and_metric(xgb, on):
    def objective(margins, dtrain):
        p = 1 / (1 + np.exp(-margins))
        return p - dtrain.get_label(), p * (1 - p)

    def hits(predictions, dtrain):
        return "hits", float(np.mean((predictions > 0.4) == dtrain.get_label()))

    dtrain = xgb.DMatrix(X, Y)
    both = {"evals": [(dtrain, "train")], "custom_metric": hits}
    bare = {"max_depth": 2, "disable_default_eval_metric": 1, **on}
    fits = [
        xgb.train({**BINARY, **on}, dtrain, 9, maximize=True, early_stopping_rounds=1, **both),
        xgb.train({**BINARY, **on}, dtrain, 3, obj=objective, **both),
        xgb.train(bare, dtrain, 3, obj=objective, **both),
    ]
    by_hand = xgb.Booster({**BINARY, **on, "base_score": 0.5}, [dtrain])
    by_hand.update(dtrain, 0)
    by_hand.update(dtrain, 1, objective)
    grad, hess = objective(by_hand.predict(dtrain, output_margin=True), dtrain)
    by_hand.boost(dtrain, 2, grad=grad, hess=hess)
    return [bst.predict(dtrain) for bst in (*fits, by_hand)], fits[0].best_iteration


@script
def stopping_on_a_metric_whose_name_tells_its_direction(xgb, on):
    dtrain, best = xgb.DMatrix(X, Y), {}
    for name in ("auc_by_group", "precision_score", "map@5", "mape", "cost"):
        scores = iter([2.0, 3.0, 1.0, 2.0, 2.0, 2.0])
        best[name] = xgb.train(
            {**BINARY, **on},
            dtrain,
            6,
            evals=zip([dtrain], ["train"], strict=True),
            custom_metric=lambda *_, name=name, scores=scores: (name, next(scores)),
            early_stopping_rounds=3,
        ).best_iteration
    return best


@script
def looking_inside(xgb, on):
    results = []
    for x in (X, NAMED):
        bst = xgb.train({**BINARY, **on}, xgb.DMatrix(x, Y), 3)
        kinds = ("weight", "gain", "cover", "total_gain", "total_cover")
        results += [dict(sorted(bst.get_score(importance_type=k).items())) for k in kinds]
        bst.dump_model("dump.txt")
        with open("dump.txt") as dumped:
            outline = re.sub(r"<.*|=.*", "", dumped.read())
        nodes = bst.trees_to_dataframe()
        results += [bst.feature_names, outline, nodes.drop(columns=["Split", "Missing"])]
    bst.feature_names = ["p", "q", "r"]
    return results, sorted(bst.get_fscore())


@script
def saving_slicing_and_going_on(xgb, on):
    dtrain = xgb.DMatrix(NAMED, Y)
    bst = xgb.train({**BINARY, **on}, dtrain, 4)
    bst.set_attr(owner="risk", gone="soon")
    bst.set_attr(gone=None)
    copies = [pickle.loads(pickle.dumps(bst)), bst.copy(), copy.deepcopy(bst)]
    for name in ("model.json", "model.ubj"):
        bst.save_model(name)
        copies.append(xgb.Booster(model_file=name))
    copies += [xgb.Booster(model_file=bst.save_raw(form)) for form in ("json", "ubj")]
    longer = [xgb.train({**BINARY, **on}, dtrain, 2, xgb_model=m) for m in (bst, "model.json")]
    parts = [bst[1:3], bst[:2], *bst]
    everything = (*copies, *longer, *parts, bst)
    return [(b.predict(dtrain)[:20], b.num_boosted_rounds(), b.attr("owner")) for b in everything]


@script
def callbacks(xgb, on):
    class Notes(xgb.callback.TrainingCallback):
        def before_iteration(self, model, epoch, evals_log):
            print("before", epoch, model.num_boosted_rounds(), list(evals_log))
            return epoch == 5

    dtrain, dtest = xgb.DMatrix(X, Y), xgb.DMatrix(*HELD)
    run = {"evals": [(dtest, "test"), (dtrain, "train")], "verbose_eval": False}
    first = [
        Notes(),
        xgb.callback.LearningRateScheduler(lambda epoch: 0.5 / (epoch + 1)),
        xgb.callback.TrainingCheckPoint(".", name="point", interval=2),
    ]
    second = [
        xgb.callback.EvaluationMonitor(period=3),
        xgb.callback.EarlyStopping(
            rounds=2, metric_name="logloss", data_name="test", save_best=True, min_delta=0.05
        ),
    ]
    fits = [xgb.train({**BINARY, **on}, dtrain, 20, callbacks=c, **run) for c in (first, second)]
    fits.append(xgb.Booster(model_file="point_4.ubj"))
    return [(b.predict(dtest), b.num_boosted_rounds()) for b in fits], fits[1].best_iteration


@script
def cross_validation(xgb, on):
    def balance(dtrain, dtest, params):
        return dtrain, dtest, {**params, "scale_pos_weight": 1 + float(dtrain.get_label().mean())}

    dtrain, params = xgb.DMatrix(X, Y), {**BINARY, **on, "base_score": 0.5}
    stop = [xgb.callback.EarlyStopping(rounds=2, min_delta=0.05)]
    return [
        xgb.cv(params, dtrain, 3, nfold=4, metrics=["auc", "error"], seed=5, verbose_eval=True),
        xgb.cv(params, dtrain, 2, stratified=True, verbose_eval=1, show_stdv=False),
        xgb.cv(params, dtrain, 2, folds=KFold(2), as_pandas=False),
        xgb.cv(params, dtrain, 2, folds=[(range(900), range(900, 2000))], fpreproc=balance),
        xgb.cv(params, dtrain, 30, shuffle=False, callbacks=stop),
        xgb.cv(params, xgb.DMatrix(X, np.roll(Y, 1)), 30, early_stopping_rounds=2).shape[1],
    ]


@script
def classifiers(xgb, on):
    results = []
    for objective in ("binary:logistic", "multi:softprob"):
        x, y = coarse(objective)
        x, wrong = pd.DataFrame(x, columns=NAMED.columns), np.roll(y, 1)
        model = xgb.XGBClassifier(max_depth=2, early_stopping_rounds=2, base_score=0.5, **on)
        model.fit(x, pd.Series(y), eval_set=[(x, y), (x, wrong)])
        model.save_model("model.json")
        loaded = xgb.XGBClassifier()
        loaded.load_model("model.json")
        for m in (model, loaded, pickle.loads(pickle.dumps(model))):
            results += [m.predict(x), m.predict_proba(x), m.predict(x, output_margin=True)]
            results += [m.classes_, m.n_classes_, m.best_iteration, m.best_score, m.apply(x)]
            results += [m.n_features_in_, m.feature_names_in_, m.feature_importances_]
        results += [
            model.intercept_,
            loaded.objective,
            model.evals_result(),
            model.get_booster().num_boosted_rounds(),
        ]
    return results


@script
def regressors_in_scikit_learn(xgb, on):
    def squared(y_true, y_pred):
        return y_pred - y_true, np.ones_like(y_pred)

    x, y = coarse("reg:squarederror")
    model = xgb.XGBRegressor(n_estimators=3, max_depth=2, eta=0.5, **on)
    grid = {"xgbregressor__max_depth": [1, 2], "xgbregressor__alpha": [0, 300]}
    search = GridSearchCV(make_pipeline(StandardScaler(), model), grid, cv=2).fit(x, y)
    own = clone(model).set_params(objective=squared, eval_metric=mean_absolute_error)
    own.fit(x, y, eval_set=[(x, y)], verbose=2)
    longer = clone(model).fit(x, y, xgb_model=search.best_estimator_[-1].fit(x, y).get_booster())
    return (
        (
            search.best_params_,
            search.cv_results_["mean_test_score"],
            clone(model).get_params()["eta"],
        ),
        (own.predict(x), longer.predict(x), longer.predict(x, iteration_range=(1, 4))),
        cross_val_score(
            xgb.XGBClassifier(n_estimators=2, max_depth=2, **on), X, Y, scoring="roc_auc"
        ),
    )


def run(function, xgb, device, folder):
    folder.mkdir()
    with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()) as printed:
        result = function(xgb, {"device": device, "n_jobs": 1})
    return result, parsed(printed.getvalue()), sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize("function", SCRIPTS)
def test_a_script_gives_prints_and_writes_what_it_does_with_xgboost(function, device, tmp_path):
    theirs = run(function, pytest.importorskip("xgboost"), "cpu", tmp_path / "theirs")
    assert_alike(run(function, risq.xgboost, device, tmp_path / "ours"), theirs)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_each_objective_has_xgboosts_metric_and_reaches_its_quality(objective, device):
    x, y = table(objective, rows=6000, missing=0.05)
    params = {"objective": objective, "max_depth": 4, "nthread": 1, **OBJECTIVES[objective]}
    params |= {"num_class": 3} if "multi" in objective else {}
    params |= {"eval_metric": "auc"} if objective == "binary:logitraw" else {}
    logs = {}, {}
    libraries = (pytest.importorskip("xgboost"), "cpu"), (risq.xgboost, device)
    for (xgb, where), log in zip(libraries, logs, strict=True):
        dtrain, evals = xgb.DMatrix(x[::2], y[::2]), [(xgb.DMatrix(x[1::2], y[1::2]), "test")]
        xgb.train(
            {**params, "device": where},
            dtrain,
            20,
            evals=evals,
            evals_result=log,
            verbose_eval=False,
        )
    ((name, theirs),) = logs[0]["test"].items()
    assert (logs[1]["test"][name][-1] - theirs[0]) / (theirs[-1] - theirs[0]) > 0.9


def test_a_classifier_never_has_more_outputs_than_classes():
    model = risq.xgboost.XGBClassifier(n_estimators=1, objective="multi:softprob", num_class=5)
    fitted = pickle.loads(pickle.dumps(model.fit(X, np.arange(len(X)) % 3)))
    assert fitted.predict_proba(X).shape == (len(X), 3)
    with pytest.raises(risq.InputError, match=r"tells 5 classes apart, but its list .* has 2"):
        model.fit(X, np.arange(len(X)) % 2)
