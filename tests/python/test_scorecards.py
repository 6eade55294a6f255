import math
import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

import risq

SAVED = Path(__file__).parents[1] / "saved"


def applicants(rows=3000):
    random = np.random.default_rng(1)
    age, debt = random.integers(18, 80, rows).astype(float), random.lognormal(size=rows)
    home = random.choice(["own", "rent", "other", "boat"], rows, p=[0.5, 0.3, 0.195, 0.005])
    margin = -0.5 - age / 30 + np.log(debt) * 0.7 + (home == "rent")
    debt[random.random(rows) < 0.1] = np.nan
    labels = (random.random(rows) < 1 / (1 + np.exp(-margin))).astype(int)
    return pd.DataFrame({"age": age, "debt": debt, "home": home}), labels


X, Y = applicants()


def counted(*bins):
    """A column and its labels, from (value, goods, bads)."""
    values = [value for value, goods, bads in bins for _ in range(goods + bads)]
    return {"x": values}, [label for _, goods, bads in bins for label in [0] * goods + [1] * bads]


def rows_of(table):
    return table.to_pandas().to_dict("records")


def test_the_table_is_that_of_hand_arithmetic(device):
    data, labels = counted((1.0, 40, 10), (2.0, 20, 20), (None, 20, 10))
    encoder = risq.WoeEncoder(device=device).fit(data, labels)
    woe = [0, math.log(2), math.log(0.5)]
    table = encoder.table_.to_pandas()
    assert table["bin"].tolist() == ["(missing)", "[-inf, 1.5)", "[1.5, inf)"]
    np.testing.assert_allclose(
        table[["count", "bads", "bad_rate", "woe", "iv"]].T,
        [[30, 50, 40], [10, 10, 20], [1 / 3, 0.2, 0.5], woe, np.abs(woe) / 4],
    )
    np.testing.assert_allclose(encoder.information_values_, [math.log(2) / 2])
    encoded = encoder.transform({"x": [np.nan, -np.inf, 1.49, 1.5, np.inf]})
    np.testing.assert_allclose(encoded[:, 0], np.array(woe)[[0, 1, 1, 2, 2]])


def test_a_bin_with_no_bads_is_smoothed_and_an_empty_one_is_neutral(device):
    encoder = risq.WoeEncoder(device=device).fit(*counted((1, 30, 0), (2, 60, 10)))
    expected = [0, math.log((30 / 90 + 0.05) / 0.05), math.log(60 / 90)]
    np.testing.assert_allclose(encoder.table_["woe"].to_numpy(), expected)


def test_rare_categories_are_pooled_and_unseen_ones_are_missing(device):
    data, labels = counted(("a", 50, 10), ("b", 10, 20), ("c", 4, 0), ("d", 0, 4), (None, 5, 1))
    encoder = risq.WoeEncoder(min_category_size=0.05, device=device).fit(data, labels)
    assert [(row["bin"], row["count"]) for row in rows_of(encoder.table_)] == [
        ("(missing)", 6),
        ("a", 60),
        ("c, d", 8),
        ("b", 30),
    ]
    encoded = encoder.transform({"x": ["new", None, "d"]})[:, 0]
    np.testing.assert_allclose(encoded, np.log([5 * 35 / 69, 5 * 35 / 69, 35 / 69]))


@pytest.mark.parametrize(("max_bins", "size"), [(2, 0.05), (7, 0.05), (20, 0.0101)])
def test_numbers_are_cut_as_by_a_best_first_tree(device, max_bins, size):
    weights = np.random.default_rng(2).uniform(0.1, 3, len(Y))
    tree = DecisionTreeClassifier(max_leaf_nodes=max_bins, min_weight_fraction_leaf=size)
    rates = tree.fit(X[["age"]], Y, sample_weight=weights).predict_proba(X[["age"]])
    expected = np.log(rates[:, 0] / rates[:, 1] * (weights @ Y) / (weights @ (1 - Y)))
    encoder = risq.WoeEncoder(max_bins=max_bins, min_bin_size=size, device=device)
    np.testing.assert_allclose(encoder.fit_transform(X[["age"]], Y, weights)[:, 0], expected)


def test_monotone_bins_without_limits_are_isotonic_regressions(device):
    options = {"max_bins": 255, "min_bin_size": 0, "monotone": "descending", "device": device}
    data, labels = counted(*[(i, 9 + i + i * 7 % 11, 30 - i // 2) for i in range(40)])
    rates = IsotonicRegression(increasing=False).fit_transform(data["x"], labels)
    expected = np.log((1 - rates) / rates * np.mean(labels) / (1 - np.mean(labels)))
    encoded = risq.WoeEncoder(**options).fit_transform(data, labels)
    np.testing.assert_allclose(encoded[:, 0], expected)


def test_auto_finds_each_direction_and_the_wrong_one_leaves_little():
    def steps(monotone, feature):
        table = risq.WoeEncoder(monotone=monotone).fit(X, Y).table_.to_pandas()
        return np.diff(table[table.feature == feature].woe[1:])

    assert (steps("auto", "age") > 0).sum() == len(steps("auto", "age")) > 3
    assert (steps("auto", "debt") < 0).sum() == len(steps("auto", "debt")) > 3
    assert len(steps("descending", "debt")) == 0


def test_smoothing_does_not_break_a_monotone_trend():
    data, labels = counted((1, 10, 0), (2, 2000, 1), (3, 100, 100))
    encoder = risq.WoeEncoder(monotone="ascending", min_bin_size=0).fit(data, labels)
    assert encoder.table_["count"].to_numpy().tolist() == [0, 2011, 200]


def test_whole_weights_are_repeated_rows(device):
    weights = np.arange(len(Y)) % 3
    table = X[["age", "home"]]
    weighted = risq.WoeEncoder(device=device).fit(table, Y, weights)
    repeated = risq.WoeEncoder(device="cpu").fit(
        table.loc[table.index.repeat(weights)], Y.repeat(weights)
    )
    pd.testing.assert_frame_equal(weighted.table_.to_pandas(), repeated.table_.to_pandas())


def test_hundreds_of_categories_keep_their_own_evidence(device):
    bins = [(f"c{i}", 3 + i % 2 * 4, 2) for i in range(600)]
    encoder = risq.WoeEncoder(min_category_size=0, device=device).fit(*counted(*bins))
    encoded = encoder.transform({"x": [name for name, *_ in bins]})[:, 0]
    np.testing.assert_allclose(encoded, np.log([0.6, 1.4] * 300))


def test_a_scorecard_is_scikit_learns_regression_on_the_evidence(device):
    weights = np.arange(len(Y)) % 4 / 2
    card = risq.Scorecard(C=0.5, tol=1e-8, device=device).fit(X, Y, weights)
    encoded = risq.WoeEncoder().fit_transform(X, Y, weights)
    peer = LogisticRegression(C=0.5, tol=1e-10).fit(encoded, Y, weights)
    np.testing.assert_allclose(card.coef_, peer.coef_, atol=1e-6)
    np.testing.assert_allclose(card.intercept_, peer.intercept_, atol=1e-6)
    np.testing.assert_allclose(card.predict_proba(X), peer.predict_proba(encoded), atol=1e-6)
    np.testing.assert_allclose(
        card.decision_function(X), peer.decision_function(encoded), atol=1e-5
    )
    np.testing.assert_array_equal(card.predict(X), peer.predict(encoded))


def test_points_double_the_odds_from_the_base_score(device):
    data, labels = counted(("even", 200, 10), ("good", 400, 10), ("bad", 50, 10))
    options = {"base_score": 500, "base_odds": 20, "pdo": 40, "C": math.inf, "tol": 1e-9}
    card = risq.Scorecard(**options, device=device).fit(data, labels)
    np.testing.assert_allclose(card.points({"x": ["even", "good", "bad"]}), [500, 540, 420])


def applies(row, value):
    if row["bin"] == "(missing)" or pd.isna(value):
        return row["bin"] == "(missing)" and pd.isna(value)
    if isinstance(value, str):
        return value in row["bin"].split(", ")
    low, high = map(np.float32, row["bin"][1:-1].split(", "))
    return low <= np.float32(value) < high


@pytest.mark.parametrize("whole", [False, True])
def test_the_rows_of_the_table_add_up_to_each_score(device, whole):
    card = risq.Scorecard(whole_points=whole, device=device).fit(X, Y)
    base, *rows = rows_of(card.table_)
    found = np.array(
        [
            [row["points"] for row in rows if applies(row, person[row["feature"]])]
            + [base["points"]]
            for person in X[:200].to_dict("records")
        ]
    )
    scores = card.points(X[:200])
    np.testing.assert_array_equal(card.points(X[:200], by_feature=True), found)
    np.testing.assert_allclose(scores, found.sum(axis=1), rtol=1e-15)
    assert (found == found.round()).all() == whole
    odds = 50 * 2 ** ((scores - 600) / 20)
    np.testing.assert_allclose(card.predict_proba(X[:200])[:, 1], 1 / (1 + odds))


def test_contributions_are_centred_and_add_up_to_the_margin(device):
    card = risq.Scorecard(device=device).fit(X, Y)
    values = card.shap_values(X)
    np.testing.assert_allclose(values.sum(axis=1), card.decision_function(X), atol=1e-12)
    np.testing.assert_allclose(values[:, :-1].mean(axis=0), 0, atol=1e-12)
    spreads = values[:, :-1].std(axis=0)
    np.testing.assert_allclose(card.feature_importances_, spreads / spreads.sum())


def test_a_coefficient_of_the_wrong_sign_is_named():
    cells = {(0, 0): (800, 80), (0, 1): (200, 10), (1, 0): (100, 100), (1, 1): (400, 200)}
    data, labels = counted(*[(cell, *counts) for cell, counts in cells.items()])
    with pytest.warns(risq.InputWarning, match='wrong sign for "x1":'):
        risq.Scorecard().fit(np.array(data["x"]), labels)


def test_sparse_rows_and_bins_give_the_same_card(device):
    dense = X[["age", "debt"]].fillna(0).to_numpy() * (np.arange(len(Y)) % 11 == 0)[:, None]
    with warnings.catch_warnings(action="ignore", category=risq.InputWarning):
        expected = risq.Scorecard(min_bin_size=0.01, device=device).fit(dense, Y).points(dense)
        for form in (sparse.csr_array(dense), risq.Bins(dense, device=device)):
            card = risq.Scorecard(min_bin_size=0.01, device=device).fit(form, Y)
            np.testing.assert_array_equal(card.points(form), expected)


def test_a_table_on_the_card_stays_there(cuda):
    table, labels = risq.Frame(X, device=cuda), risq.Frame({"y": Y}, device=cuda)["y"]
    encoder = risq.WoeEncoder().fit(table, labels)
    card = risq.Scorecard().fit(table, labels)
    for function in (encoder.transform, card.points):
        assert function(table).device.startswith("cuda")
        assert risq.last_usage().bytes_downloaded < len(Y)
    expected = risq.WoeEncoder(device="cpu").fit_transform(X, Y)
    np.testing.assert_array_equal(encoder.transform(table).to_numpy(), expected)


def test_live_scores_have_the_bits_of_the_batch(device):
    events = risq.datasets.simulate_payments(3000)
    features = risq.Features({"amount": "amount", "uses": "count(by=card, over=7d)"}, time="time")
    with warnings.catch_warnings(action="ignore", category=risq.InputWarning):
        scorer = risq.Scorer(features, risq.Scorecard(), label="fraud", device=device).fit(events)
    table = events.to_pandas()
    live = scorer.live(history=table[:-20])
    scores = [live.score(event) for event in table[-20:].to_dict("records")]
    np.testing.assert_array_equal(scores, scorer.predict(table[-20:], history=table[:-20]))
    assert len(set(scores)) > 1


@pytest.mark.parametrize(
    ("made", "method"),
    [
        (risq.WoeEncoder(monotone="auto", columns=["age", "home"]), "transform"),
        (risq.Scorecard(whole_points=True, pdo=30), "points"),
    ],
)
def test_it_comes_back_whole_from_a_file_or_a_pickle(made, method, tmp_path):
    with pytest.raises(NotFittedError):
        getattr(made, method)(X)
    made.fit(X, Y).save(tmp_path / "saved.risq")
    for copy in (risq.load(tmp_path / "saved.risq"), pickle.loads(pickle.dumps(made))):
        assert copy.get_params() == made.get_params()
        pd.testing.assert_frame_equal(copy.table_.to_pandas(), made.table_.to_pandas())
        np.testing.assert_array_equal(getattr(copy, method)(X), getattr(made, method)(X))


def test_the_files_of_the_first_release_still_load():
    """Both were fitted on counted(("even", 200, 10), ("good", 400, 10), ("bad", 50, 10))."""
    rows = {"x": ["even", "good", "bad"]}
    encoded = risq.load(SAVED / "woe-0.1.risq").transform(rows)
    np.testing.assert_allclose(encoded[:, 0], np.log(np.array([20, 40, 5]) * 30 / 650))
    np.testing.assert_allclose(
        risq.load(SAVED / "scorecard-0.1.risq").points(rows), [500, 540, 420]
    )


@pytest.mark.parametrize("kind", [risq.WoeEncoder, risq.Scorecard])
@pytest.mark.parametrize(
    ("options", "labels", "message"),
    [
        ({}, np.zeros(len(Y)), "only one class"),
        ({}, np.arange(len(Y)) % 3, "Only binary classification is supported"),
        ({}, Y[1:], "2999 labels for 3000 rows"),
        ({"monotone": "up"}, Y, 'monotone must be "none", "ascending"'),
        ({"max_bins": 1}, Y, "max_bins must be a whole number from 2 to 255"),
    ],
)
def test_bad_input_is_refused(kind, options, labels, message):
    with pytest.raises(ValueError, match=message):
        kind(**options).fit(X, labels)


def test_a_solver_that_stops_early_warns():
    with pytest.warns(ConvergenceWarning):
        risq.Scorecard(max_iter=1).fit(X, Y)


def test_a_card_on_home_equity_loans_matches_its_peer_and_ranks_well(shared, device):
    loans = pd.read_csv(shared / "data/credit/hmeq.csv")
    table, labels = loans.drop(columns="BAD"), loans["BAD"]
    with warnings.catch_warnings(action="ignore", category=risq.InputWarning):
        card = risq.Scorecard(tol=1e-8, device=device).fit(table[::2], labels[::2])
    encoder = risq.WoeEncoder(device=device).fit(table[::2], labels[::2])
    peer = LogisticRegression(tol=1e-10).fit(encoder.transform(table[::2]), labels[::2])
    expected = peer.predict_proba(encoder.transform(table[1::2]))
    np.testing.assert_allclose(card.predict_proba(table[1::2]), expected, atol=1e-5)
    assert roc_auc_score(labels[1::2], -card.points(table[1::2])) > 0.88


@pytest.mark.parametrize("kind", [risq.Scorecard, risq.WoeEncoder])
def test_labels_of_text_get_a_warning_that_says_which_is_bad(kind):
    with pytest.warns(risq.InputWarning, match="'good', is taken for bad"):
        kind().fit({"debt": np.arange(40.0)}, ["good", "bad"] * 20)
