import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn import calibration as peer_calibration
from sklearn import metrics as peer
from sklearn.exceptions import UndefinedMetricWarning

import risq
from risq import metrics

ROWS = 3000


def scored(digits, weighted, seed=3):
    rng = np.random.default_rng(seed)
    scores = rng.random(ROWS).round(digits)
    labels = rng.random(ROWS) < 0.05 + scores / 3
    weights = rng.lognormal(size=ROWS) * (rng.random(ROWS) > 0.1) if weighted else None
    return labels, scores, weights


def shuffled(*columns):
    order = np.random.default_rng(0).permutation(len(columns[0]))
    return [None if column is None else column[order] for column in columns]


def peer_ks(labels, scores, sample_weight):
    false_rate, true_rate, _ = peer.roc_curve(labels, scores, sample_weight=sample_weight)
    return np.abs(true_rate - false_rate).max()


PEERS = {
    "ks_score": peer_ks,
    "gini_score": lambda *pair, **options: 2 * peer.roc_auc_score(*pair, **options) - 1,
}
each_sample = pytest.mark.parametrize(
    ("digits", "weighted"), [(1, False), (1, True), (12, False), (12, True)]
)


@each_sample
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("roc_auc_score", {}),
        ("roc_auc_score", {"max_fpr": 0.13}),
        ("average_precision_score", {}),
        ("average_precision_score", {"pos_label": 0}),
        ("ks_score", {}),
        ("gini_score", {}),
        ("log_loss", {}),
        ("log_loss", {"normalize": False}),
        ("brier_score_loss", {}),
        ("precision_recall_curve", {}),
        ("precision_recall_curve", {"drop_intermediate": True}),
        ("roc_curve", {}),
        ("roc_curve", {"drop_intermediate": False, "pos_label": 0}),
    ],
)
def test_scores_are_judged_as_by_scikit_learn_in_any_row_order(
    name, options, digits, weighted, device
):
    def compute(labels, scores, weights):
        return getattr(metrics, name)(
            labels, scores, sample_weight=weights, device=device, **options
        )

    labels, scores, weights = scored(digits, weighted)
    ours = compute(labels, scores, weights)
    assert risq.last_usage().device.startswith(device)
    judge = PEERS.get(name) or getattr(peer, name)
    theirs = judge(labels, scores, sample_weight=weights, **options)
    for got, wanted in zip(ours, theirs, strict=True) if "curve" in name else [(ours, theirs)]:
        np.testing.assert_allclose(got, wanted, rtol=1e-10)
    np.testing.assert_equal(compute(*shuffled(labels, scores, weights)), ours)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("roc_auc_score", {}),
        ("log_loss", {}),
        ("average_precision_score", {"pos_label": "bad"}),
        ("brier_score_loss", {"pos_label": "bad"}),
    ],
)
def test_two_labels_may_be_text(name, options, device):
    labels, scores, _ = scored(2, False)
    text = np.where(labels, "bad", "good")
    assert getattr(metrics, name)(text, scores, device=device, **options) == pytest.approx(
        getattr(peer, name)(text, scores, **options), rel=1e-10
    )


@pytest.mark.parametrize(
    ("name", "options", "classes"),
    [
        ("log_loss", {}, 2),
        ("log_loss", {}, 4),
        ("brier_score_loss", {}, 2),
        ("brier_score_loss", {}, 4),
        ("brier_score_loss", {"scale_by_half": True}, 4),
        ("roc_auc_score", {"multi_class": "ovr"}, 4),
        ("roc_auc_score", {"multi_class": "ovr", "average": "weighted"}, 4),
        ("roc_auc_score", {"multi_class": "ovr", "average": None}, 4),
        ("average_precision_score", {}, 4),
    ],
)
def test_a_column_for_each_class(name, options, classes, device):
    rng = np.random.default_rng(1)
    labels = rng.integers(0, classes, ROWS) * rng.integers(0, 2, ROWS)
    scores = rng.integers(1, 6, (ROWS, classes)) + np.eye(classes)[labels]
    given = np.array(list("abcd"))[labels], scores / scores.sum(axis=1, keepdims=True)
    options = {**options, "sample_weight": rng.random(ROWS)}
    ours = getattr(metrics, name)(*given, device=device, **options)
    np.testing.assert_allclose(ours, getattr(peer, name)(*given, **options), rtol=1e-10)


def decided(classes):
    rng = np.random.default_rng(2)
    labels = rng.integers(0, max(len(classes) - 1, 2), ROWS)
    predicted = np.where(rng.random(ROWS) < 0.6, labels, rng.integers(0, len(classes), ROWS))
    return np.array(classes)[labels], np.array(classes)[predicted], rng.lognormal(size=ROWS)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "classes", [[False, True], ["good", "bad"], [7, -1, 2**40, 3], [2.0, 1.0, 0.0], list("cabd")]
)
def test_predicted_classes_are_judged_as_by_scikit_learn(classes, device):
    labels, predicted, weights = decided(classes)
    cases = [("accuracy_score", {"normalize": flag}) for flag in (True, False)]
    cases += [("balanced_accuracy_score", {"adjusted": flag}) for flag in (True, False)]
    cases += [("confusion_matrix", {"normalize": way}) for way in (None, "true", "pred", "all")]
    cases += [("confusion_matrix", {"labels": classes[1::-1]})]
    for name in ("precision_score", "recall_score", "f1_score"):
        cases += [(name, {"average": way}) for way in (None, "micro", "macro", "weighted")]
        cases += [(name, {"average": "macro", "zero_division": value}) for value in (1, np.nan)]
        cases += [(name, {"average": "micro", "labels": classes[-2:]})]
        cases += [(name, {"pos_label": each}) for each in classes if len(classes) == 2]
    for name, options in cases:
        ours = getattr(metrics, name)(
            labels, predicted, sample_weight=weights, device=device, **options
        )
        theirs = getattr(peer, name)(labels, predicted, sample_weight=weights, **options)
        np.testing.assert_allclose(ours, theirs, rtol=1e-12, err_msg=f"{name} {options}")
    counts = metrics.confusion_matrix(labels, predicted, device=device)
    np.testing.assert_array_equal(counts, peer.confusion_matrix(labels, predicted), strict=True)


@pytest.mark.parametrize(
    "name", ["r2_score", "mean_squared_error", "root_mean_squared_error", "mean_absolute_error"]
)
def test_values_are_judged_as_by_scikit_learn(name, device):
    rng = np.random.default_rng(4)
    labels = rng.normal([0, 1e9, -5], [1, 10, 1e-3], (ROWS, 3))
    predicted, weights = labels + rng.normal(0, [1, 3, 1e-4], (ROWS, 3)), rng.random(ROWS)
    ways = ["raw_values", "uniform_average", [1, 2, 0.5]]
    for way in ways + ["variance_weighted"] * (name == "r2_score"):
        options = {"multioutput": way, "sample_weight": weights}
        ours = getattr(metrics, name)(labels, predicted, device=device, **options)
        np.testing.assert_allclose(
            ours, getattr(peer, name)(labels, predicted, **options), rtol=1e-10
        )


def test_r2_of_constant_labels_is_one_or_zero(device):
    labels, weights = np.full(999, 0.1), np.random.default_rng(0).random(999)
    options = {"sample_weight": weights, "device": device}
    assert metrics.r2_score(labels, labels, **options) == 1
    assert metrics.r2_score(labels, labels + 1, **options) == 0
    assert np.isnan(metrics.r2_score(labels, labels, force_finite=False, **options))
    assert metrics.r2_score(labels, labels + 1, force_finite=False, **options) == -np.inf


@pytest.mark.parametrize("digits", [1, 12])
@pytest.mark.parametrize("strategy", ["uniform", "quantile"])
def test_the_calibration_curve_is_scikit_learns_and_weights_are_repeats(digits, strategy, device):
    labels, scores, _ = scored(digits, False)
    repeats = np.random.default_rng(1).integers(0, 4, ROWS)
    options = {"n_bins": 10, "strategy": strategy}
    for weights in (None, repeats):
        rows = np.repeat(np.arange(ROWS), 1 if weights is None else weights)
        ours = metrics.calibration_curve(
            labels, scores, sample_weight=weights, device=device, **options
        )
        theirs = peer_calibration.calibration_curve(labels[rows], scores[rows], **options)
        np.testing.assert_allclose(ours, theirs, rtol=1e-12)


def parts_inside(scores, weights, room):
    """The part of each row that is within the top `room` of the weight."""
    above = (scores[None, :] > scores[:, None]) @ weights
    tied = (scores[None, :] == scores[:, None]) @ weights
    return np.clip((room - above) / np.where(tied > 0, tied, 1), 0, 1)


@each_sample
def test_gains_share_tied_rows_between_bands(digits, weighted, device):
    labels, scores, weights = (None if c is None else c[:400] for c in scored(digits, weighted))
    options = {"sample_weight": weights, "device": device}
    table = metrics.gains_table(labels, scores, **options)
    weights = np.ones(400) if weights is None else weights
    inside = np.array([parts_inside(scores, weights, weights.sum() * i / 10) for i in range(1, 11)])
    caught, alarms = inside @ (weights * labels), inside @ (weights * ~labels)
    usual, band = caught[-1] / weights.sum(), weights.sum() / 10
    expected = {
        "share": np.arange(1, 11) / 10,
        "threshold": [scores[(part > 1e-9) & (weights > 0)].min() for part in inside],
        "weight": band,
        "positives": np.diff(caught, prepend=0),
        "rate": np.diff(caught, prepend=0) / band,
        "lift": np.diff(caught, prepend=0) / band / usual,
        "precision": caught / (caught + alarms),
        "recall": caught / caught[-1],
        "false_positive_rate": alarms / alarms[-1],
        "cumulative_lift": caught / (caught + alarms) / usual,
        "ks": abs(caught / caught[-1] - alarms / alarms[-1]),
    }
    assert table.columns == list(expected)
    for name, values in expected.items():
        np.testing.assert_allclose(table[name].to_numpy(), values, atol=1e-9, err_msg=name)
    lift = metrics.lift_score(labels, scores, 0.7, **options)
    assert lift == pytest.approx(expected["cumulative_lift"][6])
    chosen = metrics.gains_table(labels, scores, bands=[0.3, 0.7], **options)
    np.testing.assert_array_equal(chosen["threshold"], table["threshold"].to_numpy()[[2, 6]])


def test_ties_at_k_share_the_places_that_are_left(device):
    labels, scores = [1, 0, 1, 0, 0, 1], [9, 5, 5, 5, 5, 1]
    assert metrics.precision_at_k(labels, scores, 3, device=device) == (1 + 2 / 4) / 3
    assert metrics.precision_at_k(labels, scores, 10, device=device) == 3 / 10


@each_sample
@pytest.mark.parametrize("way", ["rows", "cards", "skipping"])
def test_daily_precision_follows_its_definition(way, digits, weighted, device):
    labels, scores, weights = scored(digits, weighted)
    rng = np.random.default_rng(5)
    times = np.datetime64("1969-12-29", "s") + rng.integers(0, 6 * 86400, ROWS)
    cards = np.char.add("c", rng.integers(0, 150, ROWS).astype(str))
    rows = pd.DataFrame({"day": times.astype("M8[D]"), "card": cards, "y": labels, "score": scores})
    rows = rows.assign(weight=1.0 if weights is None else weights).query("weight > 0")
    left, expected = pd.Series(1.0, np.unique(cards)), []
    for _, day in rows.groupby("day"):
        units = day if way == "rows" else day.groupby("card", as_index=False).max()
        present = units.weight.to_numpy() * left[units.card].to_numpy()
        caught = parts_inside(units.score.to_numpy(), present, 20) * units.y.to_numpy()
        expected.append(caught @ present / 20)
        if way == "skipping":
            left[units.card] *= 1 - caught

    def compute(labels, scores, weights, times, cards, **options):
        options |= {"cards": None if way == "rows" else cards, "skip_caught": way == "skipping"}
        return metrics.precision_at_k(
            labels, scores, 20, days=times, sample_weight=weights, device=device, **options
        )

    given = labels, scores, weights, times, cards
    table = compute(*given, by_day=True)
    np.testing.assert_allclose(table["precision"], expected, rtol=1e-10)
    np.testing.assert_array_equal(table["day"].to_numpy(), np.unique(rows.day))
    assert compute(*given) == compute(*shuffled(*given)) == pytest.approx(np.mean(expected))


def index_of(bins, weights):
    shares = [
        np.maximum(np.bincount(each, weight, minlength=1000) / weight.sum(), 1e-4)
        for each, weight in zip(bins, weights, strict=True)
    ]
    return ((shares[1] - shares[0]) * np.log(shares[1] / shares[0])).sum()


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("layout", ["C", "F"])
def test_psi_cuts_every_column_at_the_expected_quantiles(weighted, layout, device):
    rng = np.random.default_rng(6)
    sides = [
        rng.normal(shift, 1, (rows, 140)).astype("f", layout)
        for shift, rows in [(0, 903), (0.3, 500)]
    ]
    for side, share in zip(sides, [0.1, 0.3], strict=True):
        side[rng.random(side.shape) < share] = np.nan
    weights = [
        rng.integers(0, 5, len(side)) if weighted else np.ones(len(side), int) for side in sides
    ]
    given = (
        dict(zip(["expected_weight", "actual_weight"], weights, strict=True)) if weighted else {}
    )
    table = metrics.psi_table(*sides, bins=8, device=device, **given)
    expected = []
    for pair in zip(sides[0].T, sides[1].T, strict=True):
        repeated = np.repeat(pair[0], weights[0])
        edges = np.nanquantile(repeated, np.arange(1, 8) / 8, method="inverted_cdf")
        bins = [np.where(np.isnan(each), 8, np.searchsorted(edges, each)) for each in pair]
        expected.append(index_of(bins, weights))
    np.testing.assert_allclose(table["psi"], expected, rtol=1e-10)


def test_psi_sees_flags_categories_and_missing_values(device):
    ones = np.ones(100)
    flags = [(np.arange(100) >= zeros).astype(int) for zeros in (3, 40)]
    for pair in (flags, [1 - each for each in flags], [-each for each in flags]):
        assert metrics.psi_score(*pair, device=device) == pytest.approx(
            index_of(flags, [ones, ones])
        )
    before, after = ["a"] * 70 + ["b"] * 20 + [None] * 10, ["new"] * 5 + ["b"] * 45 + ["a"] * 50
    bins = [np.repeat([0, 1, 2], [70, 20, 10]), np.repeat([3, 1, 0], [5, 45, 50])]
    assert metrics.psi_score(before, after, device=device) == pytest.approx(
        index_of(bins, [ones, ones])
    )
    assert metrics.psi_score(before, before, device=device) == 0
    assert metrics.psi_score([None, None], ["a", None], device=device) > 1
    assert metrics.psi_score(["a", "b"], [None, None], device=device) > 1


def test_a_baseline_kept_as_plain_values_stands_for_the_expected_rows(device):
    before = pd.DataFrame({"age": np.arange(600), "id": np.arange(600).astype(str)})
    after = before.iloc[200:, ::-1].assign(extra=1)
    baseline = metrics.psi_baseline(before, bins=4, device=device)
    kept = pa.table(baseline).to_pydict()
    assert kept["upper"][:4] == [149, 299, 449, np.inf]
    assert kept["kind"] == ["range"] * 4 + ["missing"] + ["category"] * 256 + ["other", "missing"]
    by_bin = metrics.psi_compare(kept, after, by_bin=True, device=device)
    assert by_bin["actual"].to_numpy()[:5].tolist() == [0, 0.25, 0.375, 0.375, 0]
    whole = metrics.psi_table(before, after, bins=4, device=device)
    assert whole["psi"].to_numpy()[0] == pytest.approx(by_bin["psi"].to_numpy()[:5].sum())
    with pytest.raises(risq.InputError, match="row 262 is not a bin"):
        metrics.psi_compare(baseline.head(262), after)


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("roc_auc_score", ([1, 1], [0.1, 0.2])),
        ("average_precision_score", ([0, 0], [0.1, 0.2])),
        ("average_precision_score", ([1, 1], [0.1, 0.2])),
        ("roc_curve", ([1, 1], [0.1, 0.2])),
        ("precision_recall_curve", ([0, 0], [0.1, 0.2])),
        ("precision_score", ([0, 1], [0, 0])),
        ("recall_score", ([0, 0], [0, 1])),
        ("f1_score", ([0, 0], [0, 0])),
        ("f1_score", ([0, 1], [0, 0])),
        ("balanced_accuracy_score", ([0, 0], [0, 1])),
        ("confusion_matrix", ([0, 0], [0, 0])),
        ("r2_score", ([1], [2])),
        ("log_loss", ([0, 1, 2], np.full((3, 3), 0.5))),
    ],
)
def test_an_undefined_metric_gives_scikit_learns_value_and_warning(name, given):
    results = []
    for module in (metrics, peer):
        with warnings.catch_warnings(record=True) as heard:
            warnings.simplefilter("always")
            results.append((getattr(module, name)(*given), {each.category for each in heard}))
    (ours, our_warnings), (theirs, their_warnings) = results
    np.testing.assert_equal(ours, theirs)
    assert bool(our_warnings) == bool(their_warnings)
    assert their_warnings & {UndefinedMetricWarning} <= our_warnings


@pytest.mark.parametrize(
    ("name", "given", "options", "message"),
    [
        ("roc_auc_score", ([0, 1], [0.1]), {}, "1 scores for 2 rows"),
        ("roc_auc_score", ([0, 1], [0.1, None]), {}, "row 2 is null"),
        ("roc_auc_score", ([0, None, 1], [1, 2, 3]), {}, "row 2 is null"),
        ("roc_auc_score", ([0, 1, 2], np.eye(3)), {}, "multi_class='ovr'"),
        ("roc_auc_score", ([0, 1, 2], np.eye(3)), {"multi_class": "ovo"}, '"raise" or "ovr", not'),
        ("roc_auc_score", ([0, 1], [1, 2]), {"max_fpr": 0}, "above 0"),
        ("roc_curve", ([0, None, 1], [1, 2, 3]), {"pos_label": 0}, "row 2 is null"),
        ("ks_score", ([0, 1, 2], [1, 2, 3]), {}, "3 classes"),
        ("roc_curve", (["a", "b"], [1, 2]), {}, "pos_label is not specified"),
        ("lift_score", (["a", "b"], [1, 2]), {"pos_label": "c"}, "not a valid label"),
        ("lift_score", ([0, 1], [1, 2], 10), {}, "at most 1"),
        ("log_loss", ([1, 1], [0.5, 0.5]), {}, "only one label"),
        ("log_loss", ([0, 1], np.eye(3)[:2]), {}, "2 classes, and the scores have 3"),
        ("log_loss", ([0, 1], [0.5, 0.5]), {"labels": [1, 0]}, "ascending"),
        ("brier_score_loss", ([0, 1], [0.5, 1.5]), {}, "from 0 to 1"),
        ("brier_score_loss", ([], []), {}, "no rows"),
        ("accuracy_score", ([0, 1], [0.5, 1]), {}, "not continuous"),
        ("accuracy_score", ([0, 1], ["0", "1"]), {}, "Convert"),
        ("accuracy_score", ([0, 1], [0, np.nan]), {}, "row 2 is null"),
        ("accuracy_score", ([0, 1], [0]), {}, "1 prediction for 2"),
        ("accuracy_score", ([0, 1], [0, 1]), {"sample_weight": [1, -1]}, "not negative"),
        ("f1_score", ([0, 1, 2], [0, 1, 2]), {}, "multiclass"),
        ("f1_score", (["a", "b"], ["a", "b"]), {}, "not a valid label"),
        ("f1_score", ([0, 1], [0, 1]), {"average": "samples"}, '"weighted" or None, not'),
        ("confusion_matrix", ([0, 1], [0, 1]), {"labels": [5]}, "At least one"),
        ("confusion_matrix", (range(9000), range(9000)), {}, "1 to 8192 classes"),
        ("r2_score", (np.eye(2), [1, 2]), {}, "2 outputs"),
        ("mean_squared_error", ([1, 2], [1, np.inf]), {}, "finite"),
        ("precision_at_k", ([0, 1], [1, 2], 0), {}, "above 0"),
        ("precision_at_k", ([0, 1], [1, 2]), {"skip_caught": True}, "days and cards"),
        ("precision_at_k", ([0, 1], [1, 2]), {"cards": ["a", None]}, "row 2 is null"),
        ("calibration_curve", ([0, 1], [0, 1]), {"n_bins": 0}, "1 to 100000 bins"),
        ("psi_score", ([1, 2], ["a", "b"]), {}, "holds text"),
        ("psi_score", ([1, 2], []), {}, "no rows"),
        ("psi_table", ({"amount": [1]}, {"amuont": [1]}), {}, "Did you mean"),
    ],
)
def test_bad_input_is_refused_with_its_cause(name, given, options, message):
    with pytest.raises(risq.InputError, match=message):
        getattr(metrics, name)(*given, **options)


def test_score_and_curves_stay_where_the_data_is(device):
    labels, scores, _ = scored(12, False)
    frame = risq.Frame({"x": scores, "y": np.where(labels, "bad", "good")}, device=device)
    X = frame.drop("y")
    classifier = risq.BoostedClassifier(n_estimators=3).fit(X, frame["y"])
    regressor = risq.BoostedRegressor(n_estimators=3).fit(X, frame["x"])
    accuracy = classifier.score(X, frame["y"])
    assert risq.last_usage().bytes_downloaded < 1000
    assert accuracy == np.mean(classifier.predict({"x": scores}) == np.where(labels, "bad", "good"))
    assert regressor.score(X, frame["x"]) == pytest.approx(
        peer.r2_score(scores, regressor.predict({"x": scores}))
    )
    rates = metrics.roc_curve(frame["y"], frame["x"], pos_label="bad")[0]
    assert risq.last_usage().bytes_downloaded < 1000
    assert isinstance(rates, np.ndarray) == (device == "cpu")


def test_metrics_load_neither_scikit_learn_nor_pyarrow():
    code = (
        "import sys, numpy, risq; y = numpy.array([0, 1]);"
        "risq.metrics.f1_score(y, y), risq.metrics.roc_auc_score(y, y);"
        "assert not {'sklearn', 'pyarrow'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("digits", [2, 7])
def test_many_rows_with_few_positives_give_the_bits_of_equal_weights(digits):
    rng = np.random.default_rng(digits)
    scores = rng.random(1 << 20).round(digits)
    labels = rng.random(len(scores)) < (scores > 0.1) * scores / 20
    for metric in (metrics.roc_auc_score, metrics.average_precision_score, metrics.ks_score):
        assert metric(labels, scores) == metric(labels, scores, sample_weight=np.ones(len(scores)))
