import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, mean_squared_error, roc_auc_score

import risq

FEW = {"n_estimators": 20, "max_depth": 4}


@pytest.fixture
def xgboost():
    return pytest.importorskip("xgboost")


def draw(rows, seed=0, shift=0.0):
    """Features, their true margin, and labels drawn from it."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((rows, 6)).astype(np.float32)
    margin = 1.5 * x[:, 0] - x[:, 1] + x[:, 2] * x[:, 3] + shift
    return x, margin.astype(np.float64), (rng.random(rows) < 1 / (1 + np.exp(-margin))).astype(int)


def scores(model, x):
    return model.predict_proba(x)[:, 1]


def saved(model):
    return model.__getstate__()["_model"]


def assert_auc_matches(xgboost, options, device, train, test, weights=None):
    """No lower than XGBoost's mean over nearby bin counts, less its own scatter."""
    peers = [
        xgboost.XGBClassifier(**options, max_bin=max_bin).fit(*train, sample_weight=weights)
        for max_bin in range(250, 262, 2)
    ]
    aucs = [roc_auc_score(test[1], scores(peer, test[0])) for peer in peers]
    model = risq.BoostedClassifier(**options, device=device).fit(*train, sample_weight=weights)
    least = np.mean(aucs) - max(0.001, 3 * np.std(aucs, ddof=1))
    assert roc_auc_score(test[1], scores(model, test[0])) >= least


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"reg_lambda": 30.0, "learning_rate": 0.7},
        {"reg_alpha": 8.0},
        {"gamma": 25.0},
        {"min_child_weight": 90.0},
        {"scale_pos_weight": 3.0},
    ],
    ids=str,
)
def test_options_mean_what_they_do_in_xgboost(xgboost, device, options):
    """With few distinct values both libraries see the same splits, and grow the same trees."""
    x, _, y = draw(4000)
    x = np.clip(np.round(x), -2, 2)
    x[::7, 0] = np.nan
    options = {"n_estimators": 3, "max_depth": 3, **options}
    peer = xgboost.XGBClassifier(**options).fit(x, y)
    model = risq.BoostedClassifier(**options, device=device).fit(x, y)
    np.testing.assert_allclose(scores(model, x), scores(peer, x), atol=1e-5)


def test_quality_matches_xgboost_with_missing_values(xgboost, device):
    x, _, y = draw(30_000)
    x[np.random.default_rng(1).random(x.shape) < 0.15 + 0.2 * y[:, None]] = np.nan
    assert_auc_matches(xgboost, FEW, device, (x[::2], y[::2]), (x[1::2], y[1::2]))


def test_quality_matches_xgboost_with_one_positive_in_a_thousand(xgboost, device):
    x, _, y = draw(200_000, shift=-9.2)
    assert 0.0005 < y.mean() < 0.002
    options = {**FEW, "learning_rate": 0.1}
    assert_auc_matches(xgboost, options, device, (x[::2], y[::2]), (x[1::2], y[1::2]))


def spread_weights(rows):
    return 10 ** np.random.default_rng(2).uniform(-3, 3, rows)


def few_heavy_weights(rows):
    return np.where(np.arange(rows) < 3, 1e6, 1.0)


@pytest.mark.parametrize("weigh", [spread_weights, few_heavy_weights])
def test_quality_matches_xgboost_with_weights_spanning_a_million(xgboost, device, weigh):
    x, _, y = draw(30_000)
    options = {**FEW, "n_estimators": 50}
    train, test = (x[::2], y[::2]), (x[1::2], y[1::2])
    assert_auc_matches(xgboost, options, device, train, test, weigh(15_000))


def regression_error(model, offset=0.0, outlier=0.0, weights=None):
    x, margin, _ = draw(20_000)
    target = margin[::2] + np.random.default_rng(3).normal(0, 0.5, 10_000) + offset
    target[0] += outlier
    errors = model.fit(x[::2], target, sample_weight=weights).predict(x[1::2]) - offset
    return np.median(np.abs(errors - margin[1::2]))


def test_a_target_near_a_billion_is_fitted_as_well_as_xgboost_fits_it_near_zero(xgboost, device):
    ours = regression_error(risq.BoostedRegressor(device=device), offset=1e9)
    assert ours < 1.05 * regression_error(xgboost.XGBRegressor())


@pytest.mark.parametrize(
    "flaw", [{"outlier": 1e6}, {"weights": few_heavy_weights(10_000)}], ids=["label", "weights"]
)
def test_a_few_huge_rows_do_not_drown_the_others(xgboost, device, flaw):
    ours = regression_error(risq.BoostedRegressor(learning_rate=0.1, device=device), **flaw)
    assert ours < 1.1 * regression_error(xgboost.XGBRegressor(learning_rate=0.1), **flaw)


def test_light_rows_are_learnt_beside_a_group_a_million_times_heavier(xgboost, device):
    x, margin, _ = draw(20_000)
    heavy = np.arange(len(x)) % 2 == 0
    x = np.column_stack([x, heavy])
    target = np.where(heavy, 50 - margin, margin)
    errors = [
        mean_squared_error(
            target[~heavy],
            model.fit(x, target, sample_weight=np.where(heavy, 1e6, 1)).predict(x[~heavy]),
        )
        for model in (risq.BoostedRegressor(device=device), xgboost.XGBRegressor())
    ]
    assert errors[0] < 1.3 * errors[1]


def test_many_rounds_on_separable_data_keep_improving(device):
    x, margin, _ = draw(400)
    y = margin > 0
    losses = []
    for rounds in (10, 30, 1000):
        model = risq.BoostedClassifier(
            n_estimators=rounds, reg_lambda=0, min_child_weight=0, device=device
        )
        losses.append(mean_squared_error(y, scores(model.fit(x, y), x)))
    assert losses[0] > losses[1] > losses[2]
    assert losses[2] < 1e-10


def test_rows_of_weight_zero_leave_the_model_as_it_is_without_them(device):
    x, _, y = draw(170_000)  # more than the sample that the cuts come from
    weights = np.random.default_rng(4).integers(0, 8, len(y)) / 2
    kept = weights > 0
    y = np.where(kept, y, np.nan)
    x[~kept, :3] = [np.nan, 1e30, -np.inf]
    model = risq.BoostedClassifier(n_estimators=3, device=device)
    without = saved(model.fit(x[kept], y[kept], sample_weight=weights[kept]))
    assert saved(model.fit(x, y, sample_weight=weights)) == without


def test_missing_values_learn_their_side(device):
    x = np.tile([0.0, 1.0, np.nan], 100)[:, None]
    for like in (0, 1):
        y = np.tile([0, 1, like], 100)
        model = risq.BoostedClassifier(max_depth=1, device=device).fit(x, y)
        assert scores(model, x)[2] == scores(model, x)[like]
        assert (model.predict(x) == y).all()


def test_being_missing_can_be_the_whole_signal(device):
    x = np.tile([5.0, np.nan], 50)[:, None]
    model = risq.BoostedClassifier(device=device).fit(x, np.isnan(x[:, 0]))
    assert model.predict(np.array([[np.nan], [5], [-np.inf], [np.inf]])).tolist() == [1, 0, 0, 0]


@pytest.mark.parametrize("common", [0, 1])
def test_nan_first_seen_in_prediction_follows_most_rows(device, common):
    x = np.where(np.arange(100) < 80, common, 1 - common)[:, None]
    model = risq.BoostedRegressor(device=device).fit(x, x[:, 0])
    assert model.predict(np.array([[np.nan]])) == model.predict(np.array([[common]]))


def test_infinities_are_values_and_empty_or_constant_columns_do_no_harm(device):
    values = np.tile([-np.inf, -1e30, 0, 1e30, np.inf], 40)
    x = np.column_stack([np.full(200, np.nan), np.ones(200), values])
    y = np.tile([3.0, -1, 4, 1, 5], 40)
    np.testing.assert_allclose(
        risq.BoostedRegressor(device=device).fit(x, y).predict(x), y, atol=1e-3
    )
    constant = risq.BoostedRegressor(device=device).fit(x[:, :2], y).predict(x[:, :2])
    np.testing.assert_allclose(constant, y.mean())


@pytest.mark.parametrize("label", [0, 1])
def test_labels_of_one_class_give_that_class(device, label):
    x, _, _ = draw(50)
    model = risq.BoostedClassifier(device=device).fit(x, np.full(50, label))
    np.testing.assert_allclose(scores(model, x), label, atol=1e-5)


@pytest.mark.parametrize(
    "column",
    [
        np.array([20180131, 20180132]),
        np.array([20180131.0, 20180132.0]),
        np.array([1 + 1e-9, 1 + 2e-9]),
    ],
)
def test_values_that_are_equal_as_float32_get_a_warning(device, column):
    x = pd.DataFrame({"fine": np.arange(100), "day": np.tile(column, 50)})
    with pytest.warns(UserWarning, match='"day".*float32') as caught:
        risq.BoostedClassifier(n_estimators=1, device=device).fit(x, np.arange(100) % 2)
    assert len(caught) == 1


def test_continuous_float64_features_get_no_warning(device):
    rng = np.random.default_rng(5)
    x = np.column_stack([rng.normal(100, 1, 50_000), rng.lognormal(20, 1, 50_000)])
    assert len(np.unique(x[:, 0].astype(np.float32))) < len(x)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        risq.BoostedRegressor(n_estimators=1, device=device).fit(x, x[:, 0])


def test_the_layout_and_type_of_the_input_do_not_change_the_model(device):
    x, _, y = draw(3000)
    x = np.round(x * 20)
    names = [f"x{i}" for i in range(x.shape[1])]
    types = ["int8", "int32", "int64", "float64", "Int16", "Float32"]
    model = risq.BoostedClassifier(**FEW, device=device)
    expected = saved(model.fit(x, y)), scores(model, x).tolist()
    for form in (
        np.asfortranarray(x),
        x.astype(np.float64),
        x.astype(np.int16),
        np.repeat(x, 2, axis=1)[:, ::2],
        pd.DataFrame(x, columns=names).astype(dict(zip(names, types, strict=True))),
    ):
        assert (saved(model.fit(form, y)), scores(model, form).tolist()) == expected


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": [0, 1e39, 1]}, "row 2.*float32"),
        ({"sample_weight": [1, 1, 1e39]}, "row 3.*float32"),
        ({"y": [0, 1e12, 1], "sample_weight": [1e30] * 3}, "row 2.*product.*float32"),
        ({"sample_weight": [1e-60] * 3}, "every weight is below"),
        ({"y": [0, np.inf, 1]}, "row 2"),
        ({"sample_weight": [1, -1, 1]}, "row 2"),
        ({"X": np.zeros((3, 65_536), np.int8)}, "65535 features"),
    ],
)
def test_what_cannot_be_fitted_is_refused(device, change, message):
    with pytest.raises(risq.InputError, match=message):
        risq.BoostedRegressor(device=device).fit(**{"X": np.eye(3), "y": [0, 1, 1], **change})


def test_no_weight_left_after_scale_pos_weight_is_refused(device):
    with pytest.raises(risq.InputError, match="scale_pos_weight"):
        risq.BoostedClassifier(scale_pos_weight=0, device=device).fit(np.eye(3), [1, 1, 1])


@pytest.mark.parametrize(
    ("rows", "columns", "options"),
    [
        (1_000_000, 50, {"max_depth": 8}),
        (200_000, 300, {}),
        (300_000, 40, {"max_bin": 1024}),
        (300_000, 40, {"max_bin": 512, "max_depth": 24, "min_child_weight": 0.0}),
    ],
)
def test_large_models_have_the_same_bytes_on_both_devices(cuda, rows, columns, options):
    rng = np.random.default_rng(6)
    x = rng.standard_normal((rows, columns), dtype=np.float32)
    y = x[:, :9].sum(axis=1) + rng.logistic(size=rows) > 2
    x[:, ::3][x[:, ::3] > 1] = np.nan
    models = [
        risq.BoostedClassifier(n_estimators=4, **options, device=device).fit(x, y)
        for device in ("cpu", cuda)
    ]
    assert saved(models[0]) == saved(models[1])
    assert np.array_equal(scores(models[0], x), scores(models[1], x))
    moved = pickle.loads(pickle.dumps(models[1])).set_params(device="cpu")
    assert np.array_equal(scores(moved, x[:1000]), scores(models[1], x[:1000]))


def test_more_than_two_billion_cells_fit_on_both_devices(cuda):
    """Only the last column of the last rows tells the label, so every offset to it is large."""
    rows, columns, marked = 4_400_000, 500, 20_000
    x = np.zeros((rows, columns), np.int8)
    x[-marked:, -1] = 1
    for device in (cuda, "cpu"):
        model = risq.BoostedRegressor(n_estimators=1, learning_rate=1, reg_lambda=0, device=device)
        np.testing.assert_allclose(model.fit(x, x[:, -1]).predict(x), x[:, -1], atol=1e-6)


def test_the_handbook_features_reach_their_published_quality(shared, device):
    folder = shared / "data" / "handbook"
    features = pd.read_parquet(folder / "features_2018-07-25_2018-08-14.parquet")
    events = pd.read_parquet(folder / "transactions.parquet").iloc[features.TRANSACTION_ID]
    own = [name for name in features if name not in events]
    x = np.column_stack([events.TX_AMOUNT, features[own]])
    y = events.TX_FRAUD.to_numpy()
    train = (events.TX_DATETIME < "2018-08-01").to_numpy()
    test = (events.TX_DATETIME >= "2018-08-08").to_numpy()
    model = risq.BoostedClassifier(learning_rate=0.1, device=device).fit(x[train], y[train])
    assert roc_auc_score(y[test], scores(model, x[test])) >= 0.895
    assert average_precision_score(y[test], scores(model, x[test])) >= 0.72
