"""Slips that must not give a wrong answer in silence, and habits that XGBoost's users bring."""

import html
import pickle
import shutil

import numpy as np
import pytest
import scipy.sparse

import risq
import risq.xgboost as xgb

pd = pytest.importorskip("pandas")
pytestmark = pytest.mark.filterwarnings("error::risq.InputWarning")

X = np.random.default_rng(0).normal(size=(120, 3)).astype(np.float32)
Y = (X[:, 0] + X[:, 1] ** 2 > 1).astype(np.int64)
THREE = Y + (X[:, 2] > 0)
NAMED = pd.DataFrame(X, columns=["a", "b", "c"])


def trained(params, matrix=None):
    return xgb.train(params, matrix or xgb.DMatrix(X, Y), 2).save_raw()


@pytest.mark.parametrize(
    ("winner", "loser"),
    [
        ("learning_rate", "eta"),
        ("reg_alpha", "alpha"),
        ("reg_lambda", "lambda"),
        ("min_split_loss", "gamma"),
        ("seed", "random_state"),
    ],
)
def test_of_two_names_the_one_that_xgboost_takes_wins(winner, loser):
    base = {"subsample": 0.8}
    expected = trained(base | {winner: 1})
    assert trained(base | {loser: 0}) != expected
    assert trained(base | {winner: 1, loser: "1.0"}) == expected
    for both in ({winner: 1, loser: 0}, {loser: 0, winner: 1}):
        with pytest.warns(risq.InputWarning, match=f"{loser}=0 has no effect: {winner}=1"):
            assert trained(base | both) == expected
        with pytest.warns(risq.InputWarning, match="has no effect"):
            model = xgb.XGBRegressor(n_estimators=2, **base, **both).fit(X, Y)
        assert model.get_booster().save_raw() == expected
        assert trained(base | both | {"verbosity": 0}) == expected


def test_a_seed_may_be_negative():
    assert len({bytes(trained({"seed": seed, "subsample": 0.5})) for seed in (-2, -1, 0, 1)}) == 4


@pytest.mark.parametrize(
    "older", [{"tree_method": "gpu_hist"}, {"gpu_id": 0}, {"predictor": "gpu_predictor"}], ids=str
)
def test_an_explicit_device_overrules_older_requests_for_a_gpu(older):
    model = xgb.XGBRegressor(n_estimators=2).fit(X, Y)
    expected = model.predict(X)
    model = pickle.loads(pickle.dumps(model.set_params(**older))).set_params(device="cpu")
    assert np.array_equal(model.predict(X), expected)
    with pytest.warns(risq.InputWarning, match='device="cpu" overrules'):
        model.fit(X, Y)
    assert np.array_equal(model.predict(X), expected)


@pytest.mark.parametrize(
    ("given", "message"),
    [(NAMED[["b", "a", "c"]], r"\['b', 'a'\] in other"), (NAMED.assign(d=0), r"also has \['d'\]")],
    ids=["reordered", "extra"],
)
def test_shap_values_need_the_columns_of_training(given, message):
    booster = xgb.train({}, xgb.DMatrix(NAMED, Y), 2)
    with pytest.raises(risq.InputError, match=message):
        booster.predict(xgb.DMatrix(given), pred_contribs=True)
    for estimator in (risq.BoostedClassifier, risq.RandomForestRegressor):
        model = estimator(n_estimators=2).fit(NAMED, Y)
        assert np.array_equal(model.predict(given), model.predict(NAMED))
        with pytest.raises(risq.InputError, match=message):
            model.shap_values(given)


def wipe(data):
    if isinstance(data, pd.DataFrame):
        data.iloc[:] = 0
    else:
        (data.data if scipy.sparse.issparse(data) else data)[:] = 0


@pytest.mark.parametrize(
    "form", [np.array, np.asfortranarray, pd.DataFrame, scipy.sparse.csr_array]
)
def test_matrices_and_bins_do_not_see_later_changes(form, device):
    def inputs():
        return form(X.copy()), Y.copy(), 1 + X[:, 2] ** 2, X[:, 0] / 9

    params = {"device": device}
    for kind in (xgb.DMatrix, xgb.QuantileDMatrix):
        given = inputs()
        matrix = kind(*given[:2], weight=given[2], base_margin=given[3])
        expected = trained(params, matrix)
        for each in given:
            wipe(each)
        assert trained(params, matrix) == expected
    data, y, weights, _ = inputs()
    model = risq.BoostedRegressor(n_estimators=2, device=device).fit(data, y, weights)
    expected, bins = model.predict(data), risq.Bins(data, sample_weight=weights, device=device)
    wipe(data)
    assert np.array_equal(model.fit(bins, y, weights).predict(bins), expected)


def test_labels_that_xgboost_refuses_get_a_warning_that_names_the_positive_class():
    words = np.array(["good", "bad"])[Y]
    with pytest.warns(risq.InputWarning, match=r"\['bad', 'good'\].*positive one.* is 'good'"):
        xgb.XGBClassifier(n_estimators=1).fit(X, words)
    with pytest.warns(risq.InputWarning, match=r"\[-1, 0, 1\].*none is positive"):
        xgb.XGBClassifier(n_estimators=1).fit(X, THREE - 1)
    with pytest.warns(risq.InputWarning, match="scale_pos_weight.*is 'good'"):
        risq.BoostedClassifier(n_estimators=1, scale_pos_weight=3).fit(X, words)
    risq.BoostedClassifier(n_estimators=1).fit(X, words)
    risq.BoostedClassifier(n_estimators=1, scale_pos_weight=3).fit(X, Y == 1)
    xgb.XGBClassifier(n_estimators=1, verbosity=0).fit(X, words)


@pytest.mark.parametrize(
    "objective",
    ["binary:logitraw", "reg:squarederror", "reg:linear", "reg:logistic", "count:poisson"],
)
def test_a_classifier_predicts_with_any_objective_as_xgboost_does(objective, device):
    ours = xgb.XGBClassifier(objective=objective, n_estimators=5, device=device).fit(X, Y)
    theirs = pytest.importorskip("xgboost").XGBClassifier(n_jobs=1)
    theirs.load_model(ours.get_booster().save_raw())
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X), strict=True)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), 0, 1e-5, strict=True)


def test_the_objective_of_the_last_fit_is_reported():
    model = xgb.XGBClassifier(n_estimators=1)
    assert model.fit(X, THREE).get_xgb_params()["objective"] == "multi:softprob"
    assert model.fit(X, Y).get_xgb_params()["objective"] == "binary:logistic"
    assert model.predict(X, output_margin=True).shape == Y.shape


def test_sparse_columns_of_pandas_are_read_as_their_values():
    def dummies(sparse):
        flags = pd.get_dummies(THREE, sparse=sparse)
        return flags.assign(b=pd.arrays.SparseArray(X[:, 1]) if sparse else X[:, 1])

    assert trained({}, xgb.DMatrix(dummies(True), Y)) == trained({}, xgb.DMatrix(dummies(False), Y))


def test_the_levels_of_a_multiindex_are_joined_by_spaces():
    columns = pd.MultiIndex.from_tuples([("LOAN", "mean"), ("LOAN", 1), ("AGE", "")])
    names = xgb.DMatrix(pd.DataFrame(X, columns=columns)).feature_names
    assert names == ["LOAN mean", "LOAN 1", "AGE "]


def test_the_histogram_of_thresholds_is_xgboosts():
    ours = xgb.train({}, xgb.DMatrix(NAMED, Y), 3)
    theirs = pytest.importorskip("xgboost").Booster(model_file=ours.save_raw())
    for bins in (None, 2):
        tables = [each.get_split_value_histogram("b", bins=bins) for each in (ours, theirs)]
        pd.testing.assert_frame_equal(*tables, atol=1e-6)


@pytest.mark.parametrize("feature", ["f0", "f1", "f2"])
@pytest.mark.parametrize("bins", [None, 0, 3, 7])
def test_a_histogram_of_splits_is_numpys_for_many_values_one_and_none(feature, bins):
    x = np.random.default_rng(0).normal(size=(300, 3)) * [1, 1, 0]
    x[:, 1] = x[:, 1] > 0
    booster = xgb.train({}, xgb.DMatrix(x, np.sin(3 * x[:, 0]) + x[:, 1]), 3)
    nodes = booster.trees_to_dataframe()
    values = nodes["Split"][nodes["Feature"] == feature]
    distinct = values.nunique()
    counts, edges = np.histogram(values, max(distinct if bins is None else min(distinct, bins), 1))
    found = booster.get_split_value_histogram(feature, bins=bins, as_pandas=False)
    assert np.array_equal(found, np.column_stack([edges[1:], counts])[counts > 0])


@pytest.fixture
def drawable():
    pytest.importorskip("graphviz")
    data = NAMED.rename(columns={"a": '<a"\\>'}).assign(c=pd.Categorical(np.where(Y, "x", "y")))
    return xgb.XGBRegressor(n_estimators=2, enable_categorical=True).fit(data, THREE + X[:, 0])


def test_a_drawing_has_an_edge_to_each_node_but_the_root(drawable):
    source = xgb.to_graphviz(drawable, tree_idx=1, rankdir="LR").source
    assert source.count("->") == drawable.get_booster().get_dump()[1].count("\n") - 1
    assert "rankdir=LR" in source


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz's dot is not installed")
def test_a_tree_is_drawn_with_names_as_they_are(drawable):
    assert '<a"\\><' in html.unescape(xgb.to_graphviz(drawable).pipe(format="svg").decode())
    axes = pytest.importorskip("matplotlib.figure").Figure().subplots()
    assert xgb.plot_tree(drawable, num_trees=1, ax=axes).images


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: xgb.XGBRanker(), "support XGBRanker"),
        (lambda: xgb.XGBRFClassifier(n_estimators=3), "risq.RandomForestClassifier"),
        (lambda: xgb.sklearn.XGBRFRegressor(), "risq.RandomForestRegressor"),
        (lambda: xgb.Booster().save_config(), "support Booster.save_config"),
        (lambda: xgb.Booster().load_config("{}"), "support Booster.load_config"),
        (lambda: xgb.DMatrix(X).save_binary("d.buffer"), "support DMatrix.save_binary"),
        (lambda: xgb.DMatrix(X).get_data(), "support DMatrix.get_data"),
        (lambda: xgb.XGBClassifier().fit(X[:0], Y[:0]), "no rows"),
        (lambda: xgb.XGBRegressor().fit(X[:0], Y[:0]), "no rows"),
        (lambda: xgb.XGBRegressor().fit(X, Y[:0]), "0 rows, and the data has 120"),
        (lambda: trained({"eval_metric": "map"}), 'use "aucpr"'),
        (lambda: risq.Scorer(model={"eta": 0.1}, label="a").fit(NAMED), 'mean "learning_rate"'),
        (
            lambda: risq.BoostedClassifier().fit(X[:3], ["good", np.nan, "bad"]),
            "must not be missing, but row 2",
        ),
    ],
)
def test_a_refusal_names_its_cause(action, message):
    with pytest.raises(risq.InputError, match=message):
        action()


def test_forests_have_one_output():
    for estimator in (risq.RandomForestClassifier, risq.RandomForestRegressor):
        assert estimator(n_estimators=1).fit(X, Y).n_outputs_ == 1
