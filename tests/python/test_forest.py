"""Random forests, against scikit-learn's."""

import functools
import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn import ensemble, metrics, tree

import risq
from tree_data import saved

TREES = 25
NAMES = ["RandomForestClassifier", "RandomForestRegressor", "IsolationForest"]
Classifier = functools.partial(risq.RandomForestClassifier, TREES)
Regressor = functools.partial(risq.RandomForestRegressor, TREES)


@functools.cache
def table(rows=1200, seed=0):
    """Features, and a signal that rises with the first and falls with the second."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((rows, 6)).astype(np.float32)
    signal = 1.5 * x[:, 0] - x[:, 1] + x[:, 2] * x[:, 3] + rng.normal(0, 0.7, rows)
    x[:, 1] = np.exp(x[:, 1])
    x[:, 5] = np.round(x[:, 5])
    x.flags.writeable = False
    return x, signal


def labelled(kind, rows=1200, seed=0):
    x, signal = table(rows, seed)
    return x, {
        "binary": (signal > 1).astype(int),
        "classes": np.digitize(signal, [-1, 0.5, 2]),
        "real": signal,
        "counts": np.random.default_rng(seed).poisson(np.exp(signal / 3)),
    }[kind]


def pair_for(kind, **parameters):
    name = "RandomForestClassifier" if kind in ("binary", "classes") else "RandomForestRegressor"
    parameters = {"n_estimators": TREES, "random_state": 0, **parameters}
    return getattr(risq, name)(**parameters), getattr(ensemble, name)(**parameters)


def outputs(model, x):
    return model.predict_proba(x) if hasattr(model, "predict_proba") else model.predict(x)


def squared_error(model, x, y):
    wanted = y[:, None] == model.classes_ if hasattr(model, "classes_") else y
    return np.mean((outputs(model, x) - wanted) ** 2)


def mean_leaves(model, x):
    return np.mean([len(np.unique(leaves)) for leaves in model.apply(x).T])


@pytest.mark.parametrize(
    ("kind", "parameters"),
    [
        ("binary", {}),
        ("binary", {"criterion": "entropy", "max_features": "log2"}),
        ("binary", {"max_depth": 5, "max_features": None}),
        ("binary", {"min_samples_split": 0.03, "max_features": 0.5}),
        ("binary", {"class_weight": "balanced", "min_samples_leaf": 8}),
        ("binary", {"class_weight": "balanced_subsample", "min_samples_leaf": 8}),
        ("binary", {"class_weight": {1: 6}, "bootstrap": False, "max_depth": 6}),
        ("binary", {"monotonic_cst": [1, -1, 0, 0, 0, 0], "max_depth": 6}),
        ("classes", {}),
        ("classes", {"criterion": "log_loss", "min_weight_fraction_leaf": 0.02}),
        ("classes", {"max_leaf_nodes": 24, "max_features": 4}),
        ("real", {}),
        ("real", {"max_samples": 0.3, "min_samples_leaf": 0.004}),
        ("real", {"max_samples": 300, "max_features": "sqrt"}),
        ("real", {"min_impurity_decrease": 0.01}),
        ("real", {"ccp_alpha": 0.01}),
        ("counts", {"criterion": "poisson", "min_samples_leaf": 5}),
    ],
    ids=str,
)
def test_quality_and_size_match_scikit_learn(device, kind, parameters):
    x, y = labelled(kind)
    held = labelled(kind, 4000, seed=1)
    ours, peer = pair_for(kind, **parameters)
    ours.set_params(device=device).fit(x, y)
    peer.fit(x, y)
    assert squared_error(ours, *held) < 1.05 * squared_error(peer, *held)
    assert mean_leaves(ours, x) == pytest.approx(mean_leaves(peer, x), rel=0.12)
    if "monotonic_cst" not in parameters:  # it refuses the splits whose values risq clips
        np.testing.assert_allclose(ours.feature_importances_, peer.feature_importances_, atol=0.05)
    shifts = (outputs(ours, held[0]) - outputs(peer, held[0])).mean(axis=0)
    assert np.abs(shifts).max() < 0.05 * y.std()


@pytest.mark.parametrize(
    ("kind", "criterion"),
    [
        ("binary", "gini"),
        ("binary", "entropy"),
        ("classes", "gini"),
        ("classes", "entropy"),
        ("real", "squared_error"),
        ("counts", "poisson"),
    ],
)
@pytest.mark.parametrize(
    "limit",
    [
        {"max_depth": 3},
        {"min_samples_leaf": 30},
        {"min_samples_split": 100},
        {"min_weight_fraction_leaf": 0.07},
        {"max_leaf_nodes": 7},
        {"min_impurity_decrease": 0.02},
        {"ccp_alpha": 0.02},
    ],
    ids=str,
)
def test_one_tree_with_nothing_random_is_scikit_learns_tree(device, kind, criterion, limit):
    x, y = labelled(kind, 500)
    x = np.round(x, 1)  # so that every value has a bin
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    ours, _ = pair_for(kind, n_estimators=1, bootstrap=False, max_features=None)
    ours.set_params(criterion=criterion, device=device, **limit).fit(x, y, weights)
    peer = tree.DecisionTreeRegressor if kind in ("real", "counts") else tree.DecisionTreeClassifier
    peer = peer(criterion=criterion, random_state=0, **limit).fit(x, y, weights)
    np.testing.assert_allclose(outputs(ours, x), outputs(peer, x), atol=1e-5)


def test_poisson_never_predicts_zero(device):
    x, signal = table(300)
    assert Regressor(criterion="poisson", device=device).fit(x, signal > 2).predict(x).min() > 0


@pytest.mark.parametrize("name", NAMES)
def test_the_parameters_and_defaults_are_scikit_learns(name):
    assert (
        getattr(ensemble, name)().get_params().items() < getattr(risq, name)().get_params().items()
    )


def test_friedmans_criterion_is_squared_error():
    x, y = labelled("real", 300)
    np.testing.assert_array_equal(
        Regressor(criterion="friedman_mse").fit(x, y).predict(x), Regressor().fit(x, y).predict(x)
    )


@pytest.mark.parametrize(
    ("name", "label"),
    [("hmeq.csv", "BAD"), ("UCI_Credit_Card.csv.gz", "default.payment.next.month")],
)
def test_credit_data_is_ranked_as_well_as_by_scikit_learn(device, shared, name, label):
    pd = pytest.importorskip("pandas")
    data = pd.read_csv(shared / "data" / "credit" / name).sample(frac=1, random_state=0)
    y = data.pop(label)
    x = data.drop(columns="ID", errors="ignore")
    ours, peer = pair_for("binary", n_estimators=40)
    aucs = [
        metrics.roc_auc_score(
            y[3000:], model.fit(given[:3000], y[:3000]).predict_proba(given[3000:])[:, 1]
        )
        for model, given in ((ours.set_params(device=device), x), (peer, pd.get_dummies(x)))
    ]
    assert aucs[0] > aucs[1] - 0.01


@pytest.mark.parametrize("kind", ["binary", "classes", "real"])
def test_out_of_bag_score_is_near_scikit_learns_and_follows_from_its_predictions(device, kind):
    x, y = labelled(kind)
    ours, peer = pair_for(kind, oob_score=True, n_estimators=30)
    ours.set_params(device=device).fit(x, y)
    assert ours.oob_score_ == pytest.approx(peer.fit(x, y).oob_score_, abs=0.03)
    if kind == "real":
        expected = metrics.r2_score(y, ours.oob_prediction_)
    else:
        np.testing.assert_allclose(ours.oob_decision_function_.sum(axis=1), 1)
        expected = metrics.accuracy_score(y, ours.oob_decision_function_.argmax(axis=1))
    assert ours.oob_score_ == pytest.approx(expected, abs=1e-9)


def test_a_callable_scores_out_of_bag_and_a_refit_forgets_the_score():
    x, y = labelled("binary", 300)
    model = Classifier(oob_score=metrics.f1_score).fit(x, y)
    assert model.oob_score_ == metrics.f1_score(y, model.oob_decision_function_.argmax(axis=1))
    assert not hasattr(model.set_params(oob_score=False).fit(x, y), "oob_score_")


def test_a_refit_that_fails_leaves_the_model_and_its_score():
    x, y = labelled("real", 300)
    model = Regressor(oob_score=True).fit(x, y)
    before = saved(model), model.oob_score_
    with pytest.raises(risq.InputError):
        model.fit(x, y[1:])
    assert (saved(model), model.oob_score_) == before


def test_rows_that_every_tree_drew_get_a_warning():
    x, y = labelled("real", 300)
    with pytest.warns(risq.InputWarning, match="every tree drew"):
        risq.RandomForestRegressor(2, oob_score=True).fit(x, y)


def test_equal_features_share_the_importance():
    x, y = labelled("real", 300)
    model = Regressor().fit(np.tile(x[:, :1], 3), y)
    np.testing.assert_allclose(model.feature_importances_, 1 / 3, atol=0.2)


def test_a_threshold_lies_midway_between_the_rows_of_its_node():
    """Within group 0 the second feature has a gap from 10 to 90, which group 1 fills."""
    second = np.concatenate([np.arange(11), np.arange(90, 101), np.arange(101)])
    group = (np.arange(len(second)) >= 22).astype(int)
    y = np.where(group, 100, second > 50)
    model = risq.RandomForestRegressor(1, bootstrap=False).fit(np.c_[group, second], y)
    np.testing.assert_array_equal(model.predict([[0, 48], [0, 52]]), [0, 1])


@pytest.mark.parametrize(
    ("kind", "criterion"),
    [("binary", "gini"), ("binary", "entropy"), ("real", "squared_error"), ("counts", "poisson")],
)
def test_monotone_constraints_hold(device, kind, criterion):
    x, y = labelled(kind, 600)
    directions = [1, -1, 1, 0, 0, -1]
    model, _ = pair_for(kind, criterion=criterion, monotonic_cst=directions, ccp_alpha=1e-4)
    model.set_params(device=device).fit(x, y)
    for feature in np.flatnonzero(directions):
        swept = np.repeat(x[:30], 40, axis=0)
        swept[:, feature] = np.tile(np.linspace(-3, 5, 40), 30)
        steps = np.diff(outputs(model, swept).reshape(30, 40, -1)[..., -1]) * directions[feature]
        assert steps.min() >= 0
        assert feature > 1 or steps.max() > 0


@pytest.mark.parametrize("kind", ["classes", "real"])
def test_a_warm_start_gives_the_model_of_one_fit(device, kind):
    x, y = labelled(kind, 300)
    grown, _ = pair_for(kind, n_estimators=3, warm_start=True)
    grown.set_params(device=device).fit(x, y).set_params(n_estimators=8).fit(x, y)
    whole, _ = pair_for(kind, n_estimators=8)
    assert saved(grown) == saved(whole.fit(x, y))
    with pytest.warns(risq.InputWarning, match="no new trees"):
        grown.fit(x, y)
    with pytest.raises(risq.InputError, match="has 8 trees already"):
        grown.set_params(n_estimators=5).fit(x, y)


@pytest.mark.parametrize(
    "change", [{"max_samples": 0.5}, {"class_weight": "balanced"}, {"bootstrap": False}]
)
def test_a_warm_start_must_draw_its_rows_as_before(change):
    x, y = labelled("classes", 300)
    model = risq.RandomForestClassifier(3, warm_start=True).fit(x, y)
    with pytest.raises(risq.InputError, match=next(iter(change))):
        model.set_params(n_estimators=5, **change).fit(x, y)


def test_a_warm_start_keeps_its_trees_and_its_classes():
    x, y = labelled("classes", 300)
    model = risq.RandomForestClassifier(
        3, warm_start=True, random_state=np.random.RandomState(0)
    ).fit(x, y)
    before = model.dump()
    model.set_params(n_estimators=5).fit(x[y > 0], y[y > 0])
    assert model.dump()[:3] == before
    assert list(model.classes_) == [0, 1, 2, 3]


@pytest.mark.parametrize("bootstrap", [True, False])
@pytest.mark.parametrize("kind", ["binary", "real"])
def test_rows_of_weight_zero_are_as_if_absent(device, kind, bootstrap):
    x, y = labelled(kind, 400)
    weights = np.random.default_rng(0).choice([0, 1, 2.5], len(y))
    kept = weights > 0
    model, _ = pair_for(kind, n_estimators=5, bootstrap=bootstrap, min_samples_leaf=0.01)
    model.set_params(device=device)
    without = saved(model.fit(x[kept], y[kept], weights[kept]))
    assert saved(model.fit(np.where(kept[:, None], x, np.nan), y, weights)) == without


@pytest.mark.parametrize("bootstrap", [True, False])
@pytest.mark.parametrize("kind", ["binary", "real"])
def test_weights_spanning_a_million_keep_scikit_learns_quality(device, kind, bootstrap):
    x, y = labelled(kind)
    weights = 10 ** np.random.default_rng(0).uniform(-3, 3, len(y))
    held = labelled(kind, 4000, seed=1)
    ours, peer = pair_for(kind, bootstrap=bootstrap, max_features=3)
    ours.set_params(device=device).fit(x, y, weights)
    assert squared_error(ours, *held) < 1.08 * squared_error(peer.fit(x, y, weights), *held)


@pytest.mark.parametrize("kind", ["classes", "real"])
def test_without_bootstrap_a_whole_weight_is_a_repeated_row(device, kind):
    x, y = labelled(kind, 200)
    counts = np.random.default_rng(0).integers(0, 4, len(y))
    model, _ = pair_for(kind, n_estimators=3, bootstrap=False, max_depth=4)
    model.set_params(device=device)
    repeated = outputs(model.fit(x.repeat(counts, axis=0), y.repeat(counts)), x)
    np.testing.assert_array_equal(outputs(model.fit(x, y, counts), x), repeated)


def test_a_target_near_a_billion_keeps_its_decimals(device):
    x, y = labelled("real", 500)
    near, far = (Regressor(device=device, max_depth=4).fit(x, y + shift) for shift in (0, 1e9))
    assert np.median(np.abs(far.predict(x) - 1e9 - near.predict(x))) < 1e-3


def test_one_positive_in_a_thousand_is_found(device):
    x, signal = table(10_000)
    y = signal > np.quantile(signal, 0.999)
    held_x, held_signal = table(20_000, seed=1)
    model = Classifier(device=device, class_weight="balanced_subsample", min_samples_leaf=50)
    scores = model.fit(x, y).predict_proba(held_x)[:, 1]
    assert metrics.roc_auc_score(held_signal > np.quantile(signal, 0.999), scores) > 0.93


def test_missing_infinite_and_constant_values_work(device):
    x, y = labelled("binary", 600)
    x = np.c_[x, np.full(len(y), np.nan), np.ones(len(y))]
    x[:, 4] = np.where(y == 1, np.nan, x[:, 4])
    x[::7, 2], x[::11, 3] = np.inf, -np.inf
    model = Classifier(device=device).fit(x[:400], y[:400])
    x[400::2, 5] = np.nan
    assert model.score(x[400:], y[400:]) > 0.98
    assert not model.feature_importances_[-2:].any()


def test_categories_and_columns_are_matched_by_value_and_name(device):
    pd = pytest.importorskip("pandas")
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 12, 600)
    x = pd.DataFrame({"shop": [f"s{code}" for code in codes], "noise": rng.random(600)})
    y = np.array(["low", "middle", "top"])[codes % 3]
    model = Classifier(device=device).fit(x, y)
    other = x[["noise", "shop"]][::-1].astype({"shop": "category"})
    np.testing.assert_array_equal(model.predict(other), y[::-1])
    unseen = pd.DataFrame({"shop": ["new", None], "noise": 0.5})
    np.testing.assert_array_equal(*model.predict_proba(unseen))


def test_sparse_input_is_dense_input_with_zeros(device):
    x, y = labelled("real", 300)
    x = np.where(np.abs(x) > 1, x, 0)
    dense = Regressor(device=device, oob_score=True).fit(x, y)
    packed = Regressor(device=device, oob_score=True).fit(sparse.csr_array(x), y)
    assert saved(packed) == saved(dense)
    assert packed.oob_score_ == dense.oob_score_


def test_values_that_float32_merges_get_a_warning():
    with pytest.warns(risq.InputWarning, match="x0"):
        Classifier().fit(np.array([[20180131], [20180132], [20180133]]), [0, 1, 0])


def test_log_probabilities_are_logarithms(device):
    x, y = labelled("classes", 300)
    model = Classifier(device=device).fit(x, y)
    with np.errstate(divide="ignore"):
        expected = np.log(model.predict_proba(x))
    assert np.isinf(expected).any()
    np.testing.assert_allclose(model.predict_log_proba(x), expected, atol=1e-12)


def test_a_single_class_has_a_single_column():
    x, _ = table(100)
    model = Classifier(oob_score=True).fit(x, ["only"] * len(x))
    np.testing.assert_array_equal(model.predict_proba(x), np.ones((100, 1)), strict=True)
    assert model.oob_decision_function_.shape == (100, 1)


def test_a_scorer_takes_a_forest():
    x, y = labelled("binary", 300)
    features = {"first": x[:, 0], "second": x[:, 1]}
    model = Classifier(class_weight={1: 3})
    scorer = risq.Scorer(None, model, label="y").fit({**features, "y": y})
    expected = model.fit(features, y).predict_proba(features)[:, 1]
    np.testing.assert_array_equal(scorer.predict(features), expected)
    with pytest.raises(risq.InputError, match="cannot have oob_score"):
        risq.Scorer(None, Classifier(oob_score=True), label="y").fit({**features, "y": y})


def test_verbose_reports_to_standard_error(capsys):
    Classifier(verbose=1).fit(*labelled("binary", 100))
    assert f"growing trees: {TREES} of {TREES}" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("kind", "parameters"),
    [
        ("classes", {"class_weight": {0: 1.0, 1: 2.5, 2: 1.0, 3: 1.0}, "max_features": 2}),
        ("binary", {"class_weight": "balanced", "min_samples_leaf": 1e-05, "max_depth": 4}),
        ("real", {"bootstrap": False, "max_features": 1.0, "monotonic_cst": [1, -1, 0, 0, 0, 0]}),
    ],
)
def test_a_saved_forest_comes_back_with_its_parameters(kind, parameters, tmp_path):
    x, y = labelled(kind, 200)
    model = pair_for(kind, **parameters)[0].fit(x, y)
    model.save(tmp_path / "forest.risq")
    for copy in (risq.load(tmp_path / "forest.risq"), pickle.loads(pickle.dumps(model))):
        assert repr(copy) == repr(model)
        np.testing.assert_array_equal(outputs(copy, x), outputs(model, x))


@pytest.mark.parametrize(
    ("kind", "parameters", "message"),
    [
        ("real", {"criterion": "absolute_error"}, "'absolute_error' is not supported"),
        ("real", {"criterion": "gini"}, "'gini' is not supported"),
        ("real", {"criterion": "poisson"}, "not be negative, but row"),
        ("real", {"max_depth": 0}, "max_depth must be None or at least 1"),
        ("real", {"min_samples_split": 1}, "min_samples_split must be a whole number from 2"),
        ("real", {"min_samples_leaf": 1.5}, "min_samples_leaf must be"),
        ("real", {"max_features": "auto"}, 'max_features must be "sqrt"'),
        ("real", {"max_samples": 1e9}, "2\\^31 or more draws"),
        ("real", {"max_samples": 0.5, "bootstrap": False}, "max_samples needs bootstrap"),
        ("real", {"oob_score": True, "bootstrap": False}, "oob_score needs bootstrap"),
        ("real", {"bootstrap": "no"}, "bootstrap must be True or False"),
        ("real", {"monotonic_cst": [1, 0]}, "monotonic_cst"),
        ("classes", {"monotonic_cst": [1, 0, 0, 0, 0, 0]}, "two classes, and there are 4"),
        ("binary", {"class_weight": {"1": 2}}, "'1', which is not one of y's classes"),
        ("binary", {"class_weight": {1: -2}}, "class_weight must be"),
        ("binary", {"class_weight": {0: 0, 1: 0}}, "every row's weight is zero"),
    ],
    ids=str,
)
def test_a_bad_parameter_is_named(kind, parameters, message):
    with pytest.raises(risq.InputError, match=message):
        pair_for(kind, **parameters)[0].fit(*labelled(kind, 100))


@pytest.mark.filterwarnings("ignore:every tree drew")
def test_files_are_the_same_on_cpu_and_gpu(cuda):
    rng = np.random.default_rng(0)
    for seed in range(40):
        kind = ["binary", "classes", "real", "counts"][seed % 4]
        x, y = labelled(kind, [300, 3000, 40_000][seed % 3])
        x = np.where(rng.random(x.shape) < 0.1 * (seed % 5 == 0), np.nan, x)
        choices = {
            "max_depth": [None, 3, 12],
            "min_samples_leaf": [1, 1, 5],
            "max_features": ["sqrt", 1, None],
            "max_leaf_nodes": [None, None, 20],
            "ccp_alpha": [0, 0, 1e-3],
            "bootstrap": [True, True, False],
            "max_bin": [16, 256, 1024],
            "monotonic_cst": [None, None if kind == "classes" else [1, -1, 0, 0, 0, 0]],
        }
        if kind in ("binary", "classes"):
            choices["criterion"] = ["gini", "entropy"]
            choices["class_weight"] = [None, "balanced", "balanced_subsample"]
        elif kind == "counts":
            choices["criterion"] = ["poisson"]
        chosen = {name: values[rng.integers(len(values))] for name, values in choices.items()}
        weights = rng.choice([0, 0.1, 1, 30], len(y)) if rng.random() < 0.5 else None
        model, _ = pair_for(kind, random_state=seed)
        model.set_params(oob_score=chosen["bootstrap"] and weights is None, **chosen)
        model.set_params(n_estimators=40 if model.oob_score else 7)
        results = []
        for where in ("cpu", cuda):
            model.set_params(device=where).fit(x, y, weights)
            results.append((saved(model), getattr(model, "oob_score_", None)))
        assert results[0] == results[1], (seed, chosen)
