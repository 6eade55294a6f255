"""Each objective, option and metric of boosting against XGBoost, through the same calls."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import risq.xgboost as ours

theirs = pytest.importorskip("xgboost")

ALPHAS = [0.1, 0.5, 0.9]


def draw_labels(kind, margin, rng):
    rows = len(margin)
    chance = 1 / (1 + np.exp(-margin))
    mean = np.exp(margin / 2)
    if kind == "binary":
        return 1.0 * (rng.random(rows) < chance)
    if kind == "share":
        return rng.binomial(5, chance) / 5
    if kind == "class":
        return np.digitize(margin + rng.logistic(size=rows), [-1, 0, 2])
    if kind == "count":
        return rng.poisson(mean)
    if kind == "claim":
        return rng.gamma(2 * rng.poisson(mean / 2), 1)
    if kind == "positive":
        return rng.gamma(2, mean / 2)
    return margin + rng.standard_t(4, rows) / 2


def draw(kind, rows, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((rows, 6)).astype(np.float32)
    labels = draw_labels(kind, 1.5 * x[:, 0] - x[:, 1] + np.abs(x[:, 2]) * x[:, 3], rng)
    x[rng.random(x.shape) < 0.05] = np.nan
    return x, labels.astype(np.float32), rng.uniform(0.2, 3, rows).astype(np.float32)


def share_loss(y, p):
    return -np.mean(y * np.log(p) + (1 - y) * np.log(1 - p))


def pinball_loss(y, p):
    return sum(metrics.mean_pinball_loss(y, p[:, i], alpha=a) for i, a in enumerate(ALPHAS))


def tweedie_loss(y, p):
    return metrics.mean_tweedie_deviance(y, p, power=1.3)


# The kind of label, more options, and the loss of predictions.
OBJECTIVES = {
    "binary:logistic": ("binary", {}, share_loss),
    "binary:logitraw": ("binary", {}, lambda y, m: np.mean(np.logaddexp(0, m) - y * m)),
    "reg:logistic": ("share", {}, share_loss),
    "multi:softprob": (
        "class",
        {"num_class": 4},
        lambda y, p: -np.log(p[np.arange(len(y)), y.astype(int)]).mean(),
    ),
    "reg:squarederror": ("real", {}, metrics.mean_squared_error),
    "reg:absoluteerror": ("real", {}, metrics.mean_absolute_error),
    "reg:pseudohubererror": ("real", {"huber_slope": 2}, metrics.mean_absolute_error),
    "reg:quantileerror": ("real", {"quantile_alpha": ALPHAS}, pinball_loss),
    "count:poisson": ("count", {}, metrics.mean_poisson_deviance),
    "reg:tweedie": ("claim", {"tweedie_variance_power": 1.3}, tweedie_loss),
    "reg:gamma": ("positive", {}, metrics.mean_gamma_deviance),
}


def options_for(objective, **more):
    return {"objective": objective, **OBJECTIVES[objective][1], **more}


def matrix(library, data, rows=slice(None)):
    """`data` is DMatrix's arguments, each with an item a row."""
    return library.DMatrix(**{k: v[rows] for k, v in data.items()}, enable_categorical=True)


def assert_quality_matches(options, data, device, loss=None, rounds=25, slack=0.01):
    """The held-out loss is within the scatter of XGBoost's over seeds and nearby bin counts."""
    loss = loss or OBJECTIVES[options["objective"]][2]
    options = {"max_depth": 4, "max_bin": 256, "eta": 0.2, **options}
    train, test = slice(0, None, 2), slice(1, None, 2)

    def held_out(library, **more):
        model = library.train({**options, **more}, matrix(library, data, train), rounds)
        predictions = np.asarray(model.predict(matrix(library, data, test)), np.float64)
        return loss(np.asarray(data["label"][test]), predictions)

    peers = [held_out(theirs, seed=i, max_bin=options["max_bin"] - i, nthread=1) for i in range(3)]
    mean = np.mean(peers)
    assert held_out(ours, device=device) <= mean + max(slack * mean, 3 * np.std(peers, ddof=1))


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("objective", OBJECTIVES)
def test_objectives_grow_xgboosts_trees_where_both_see_the_same_splits(device, objective, weighted):
    x, y, weights = draw(OBJECTIVES[objective][0], 2000)
    data = {"data": np.clip(np.round(x), -2, 2), "label": y}
    options = options_for(objective, max_depth=2)
    if weighted:
        data["weight"] = weights
    if objective == "binary:logitraw":
        options["base_score"] = 0.25  # XGBoost's estimate is a share, which it takes for log odds
    if objective == "binary:logistic" and weighted:
        options["scale_pos_weight"] = 7
    margins = [
        library.train({**options, **more}, matrix(library, data), 2).predict(
            matrix(library, data), output_margin=True
        )
        for library, more in ((ours, {"device": device}), (theirs, {"nthread": 1}))
    ]
    np.testing.assert_allclose(*margins, atol=2e-4)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_each_objective_matches_in_quality_with_weights_and_a_base_margin(device, objective):
    x, y, weights = draw(OBJECTIVES[objective][0], 8000)
    data = {"data": x, "label": y}
    assert_quality_matches(options_for(objective), data, device)
    outputs = {"multi:softprob": 4, "reg:quantileerror": len(ALPHAS)}.get(objective, 1)
    offsets = np.nan_to_num(x[:, :1]) * np.linspace(0.5, 0, outputs)
    data |= {"weight": weights, "base_margin": offsets.squeeze()}
    assert_quality_matches(options_for(objective), data, device, slack=0.015)


OPTIONS = [
    {"grow_policy": "lossguide", "max_leaves": 12, "max_depth": 0},
    {"max_leaves": 10},
    {"max_bin": 16},
    {"max_bin": 1024},
    {"max_delta_step": 0.3},
    {"subsample": 0.5},
    {"subsample": 0.2, "sampling_method": "gradient_based"},
    {"colsample_bytree": 0.7},
    {"colsample_bylevel": 0.5},
    {"colsample_bynode": 0.5},
    {"monotone_constraints": "(1,-1)"},
    {"interaction_constraints": "[[0,1],[2,3,4]]"},
]


@pytest.mark.parametrize("objective", ["binary:logistic", "reg:absoluteerror"])
@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_each_option_matches_in_quality(device, objective, options):
    x, y, _ = draw(OBJECTIVES[objective][0], 8000)
    assert_quality_matches(
        options_for(objective, **options), {"data": x, "label": y}, device, rounds=40, slack=0.02
    )


@pytest.mark.parametrize(
    "options", [{}, {"max_cat_to_onehot": 50}, {"max_cat_threshold": 4}], ids=str
)
def test_categories_match_in_quality(device, options):
    rng = np.random.default_rng(1)
    shops, kinds = rng.integers(0, 40, 8000), rng.integers(0, 3, 8000)
    amount = rng.standard_normal(8000)
    margin = rng.standard_normal(40)[shops] + amount * (kinds - 1)
    table = pd.DataFrame({"shop": shops, "kind": kinds}).astype(str).astype("category")
    data = {"data": table.assign(amount=amount), "label": draw_labels("binary", margin, rng)}
    assert_quality_matches(options_for("binary:logistic", **options), data, device)


def test_light_categories_do_not_fit_noise_more_than_xgboosts(device):
    rng = np.random.default_rng(1)
    shops = pd.DataFrame(rng.integers(0, 60, (4000, 6))).astype(str).astype("category")
    amount = rng.standard_normal(len(shops))
    table = shops.add_prefix("shop_").assign(amount=amount)
    data = {"data": table, "label": draw_labels("binary", amount, rng)}
    options = options_for("binary:logistic", min_child_weight=20)
    assert_quality_matches(options, data, device, slack=0.02)


def coarse_table(rows):
    """Both libraries see the same splits in it, so only the rounding of gradients can differ."""
    rng = np.random.default_rng(2)
    x = np.round(rng.standard_normal((rows, 4)) * 8).clip(-24, 24) / 8
    return rng, x, 1.5 * x[:, 0] - x[:, 1] + np.abs(x[:, 2]) * x[:, 3]


def test_small_labels_are_learnt_beside_ones_a_million_times_larger(device):
    rng, x, margin = coarse_table(6000)
    is_large = rng.random(len(x)) < 0.5
    labels = (margin + rng.normal(0, 0.5, len(x))) * np.where(is_large, 1e6, 1)
    data = {"data": np.column_stack([x, is_large]), "label": labels}

    def loss(y, p):
        return np.mean((y - p)[~is_large[1::2]] ** 2)

    assert_quality_matches(options_for("reg:squarederror"), data, device, loss, rounds=60)


def test_counts_with_a_heavy_tail_match_in_quality(device):
    rng, x, margin = coarse_table(8000)
    data = {"data": x, "label": rng.poisson(np.exp(1.2 * margin))}
    assert_quality_matches(options_for("count:poisson"), data, device, rounds=60)


def test_rare_positives_match_in_quality_with_nothing_to_damp_the_steps(device):
    rng, x, margin = coarse_table(30_000)
    data = {"data": x, "label": draw_labels("binary", margin - 7, rng)}
    options = options_for("binary:logistic", reg_lambda=0, min_child_weight=0, eta=0.1)
    assert_quality_matches(options, data, device, lambda y, p: 1 - metrics.roc_auc_score(y, p))


def read_credit(shared, name, label):
    table = pd.read_csv(shared / "data" / "credit" / name)
    labels = table.pop(label)
    text = table.select_dtypes(exclude="number").columns
    return table.astype(dict.fromkeys(text, "category")), labels.to_numpy(np.float32)


@pytest.mark.parametrize("options", [{}, *OPTIONS], ids=str)
def test_each_option_matches_in_quality_on_home_equity_loans(shared, device, options):
    table, bad = read_credit(shared, "hmeq.csv", "BAD")
    if "interaction_constraints" in options:
        options = {"interaction_constraints": [list(table)[:6], list(table)[6:]]}
    options = options_for("binary:logistic", **options)
    assert_quality_matches(options, {"data": table, "label": bad}, device, slack=0.03)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_each_objective_matches_in_quality_on_credit_cards(shared, device, objective):
    table, default = read_credit(shared, "UCI_Credit_Card.csv.gz", "default.payment.next.month")
    table, default = table.drop(columns="ID")[:6000], default[:6000]
    late = table.pop("PAY_0").to_numpy().clip(0, 3)
    limit, paid = (table.pop(name).to_numpy() / 1e5 for name in ("LIMIT_BAL", "PAY_AMT1"))
    labels = {"binary": default, "share": late / 3, "class": late, "count": late, "claim": paid}
    data = {"data": table, "label": labels.get(OBJECTIVES[objective][0], limit)}
    assert_quality_matches(options_for(objective), data, device, rounds=15, slack=0.02)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("objective", "names"),
    [
        ("binary:logistic", "logloss error error@0.7 auc aucpr rmse"),
        ("reg:logistic", "logloss error"),
        ("multi:softprob", "mlogloss merror auc aucpr"),
        ("reg:gamma", "rmsle mae mape mphe gamma-nloglik gamma-deviance"),
        ("reg:tweedie", "poisson-nloglik tweedie-nloglik@1.7"),
        ("reg:pseudohubererror", "mphe"),
        ("reg:quantileerror", "quantile"),
    ],
)
def test_metrics_equal_xgboosts_on_the_same_predictions(device, objective, names, weighted):
    """With no learning, both predict from the base margin, which has ties."""
    x, y, weights = draw(OBJECTIVES[objective][0], 600)
    if objective == "reg:gamma":
        y /= 50  # so that the log-likelihood is negative
    outputs = {"multi:softprob": 4, "reg:quantileerror": len(ALPHAS)}.get(objective, 1)
    margins = np.round(np.nan_to_num(x[:, :outputs]) * 4) / 4 + np.log(np.abs(y).mean())
    data = {"data": x, "label": y, "base_margin": margins.squeeze()}
    if weighted:
        data["weight"] = weights
    options = options_for(objective, eta=0, eval_metric=names.split())
    logs = {}, {}
    for library, more, log in ((ours, {"device": device}, logs[0]), (theirs, {}, logs[1])):
        rows = matrix(library, data)
        sets = [(rows, "own"), (matrix(library, data, slice(300)), "other")]
        library.train(
            {**options, **more}, rows, 1, evals=sets, evals_result=log, verbose_eval=False
        )
    for name, values in logs[1].items():
        assert list(logs[0][name]) == list(values)
        np.testing.assert_allclose(list(logs[0][name].values()), list(values.values()), rtol=1e-4)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_the_default_metric_has_xgboosts_name(device, objective):
    x, y, _ = draw(OBJECTIVES[objective][0], 50)
    logs = {}, {}
    for library, more, log in ((ours, {"device": device}, logs[0]), (theirs, {}, logs[1])):
        rows = library.DMatrix(x, y)
        options = options_for(objective, **more)
        library.train(options, rows, 1, evals=[(rows, "own")], evals_result=log, verbose_eval=False)
    assert list(logs[0]["own"]) == list(logs[1]["own"])


def test_ks_is_the_widest_gap_of_scikit_learns_roc_curve(device):
    x, y, weights = draw("binary", 600)
    rows, log = ours.DMatrix(x, y, weight=weights), {}
    options = options_for("binary:logistic", eval_metric="ks", max_depth=2, device=device)
    model = ours.train(
        options, rows, 2, evals=[(rows, "own")], evals_result=log, verbose_eval=False
    )
    alarms, caught, _ = metrics.roc_curve(y, model.predict(rows), sample_weight=weights)
    assert log["own"]["ks"][-1] == pytest.approx(np.abs(caught - alarms).max(), abs=1e-6)
