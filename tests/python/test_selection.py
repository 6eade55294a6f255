import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import feature_selection as peer
from sklearn import linear_model
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

import risq
from risq import feature_selection as ours
from risq._native import call, ffi, lib

X, Y = make_classification(600, 12, n_informative=5, n_redundant=0, n_classes=3, random_state=0)
BAD = (Y == 1).astype(int)
TARGET = X @ np.arange(12) + np.random.default_rng(0).normal(size=len(X)) * 20
GAPPED = np.where(np.random.default_rng(1).random(X.shape) < 0.2, np.nan, X)
TABLE = pd.DataFrame(GAPPED).add_prefix("f").assign(grade=np.where(BAD & (X[:, 0] > 0), "c", "a"))


@pytest.mark.parametrize(("name", "y"), [("f_classif", Y), ("f_regression", TARGET)])
def test_f_scores_are_scikit_learns_on_the_rows_that_are_there(device, name, y):
    function, expected = getattr(ours, name), getattr(peer, name)
    np.testing.assert_allclose(function(X, y, device=device), expected(X, y), rtol=1e-9)
    each = [expected(x[x == x, None], y[x == x]) for x in GAPPED.T]
    np.testing.assert_allclose(function(GAPPED, y, device=device), np.hstack(each), rtol=1e-9)
    far = function(np.asfortranarray(X + 1e9), y, device=device)[0]
    np.testing.assert_allclose(far, expected(X, y)[0], rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize(("rows", "classes"), [(4, 2), (30, 7), (100_000, 2), (20_000, 40)])
def test_p_values_are_scipys_far_into_the_tail(rows, classes):
    labels = np.arange(rows) % classes
    effects = labels[:, None] / classes * np.geomspace(0.01, 60, 8) / np.sqrt(rows)
    scores, p_values = ours.f_classif(np.random.default_rng(0).normal(effects), labels)
    np.testing.assert_allclose(p_values, stats.f.sf(scores, classes - 1, rows - classes), rtol=1e-8)


def test_constant_empty_and_perfect_features_have_defined_scores(device):
    table = np.array([[0.1, np.nan, 0], [0.1, np.nan, 0], [0.1, np.nan, 1], [0.1, np.nan, 1]])
    found = ours.f_classif(table, ["a", "a", "b", "b"], device=device)
    np.testing.assert_array_equal(found, [[np.nan, np.nan, np.inf], [np.nan, np.nan, 0]])
    found = ours.f_regression(table, [0, 0, 1, 1], device=device)
    np.testing.assert_array_equal(found, [[0, 0, np.finfo(float).max], [1, 1, 0]])
    assert risq.VarianceThreshold(device=device).fit(table).get_support(True).tolist() == [2]


def tied(X, y):
    return np.array([3, 1, np.nan, 3, 2, 3, 0, 2, 2, 5, 1, 3])


@pytest.mark.filterwarnings("ignore:No features were selected")
@pytest.mark.parametrize("function", [None, tied, peer.f_regression])
def test_the_best_are_those_that_scikit_learn_keeps(device, function):
    given = [function] if function else []
    cases = [("SelectKBest", {"k": k}) for k in (0, 1, 3, 7, "all")]
    cases += [("SelectPercentile", {"percentile": p}) for p in (0, 10, 30, 45, 50, 95, 100)]
    for name, options in cases:
        selector = getattr(ours, name)(*given, **options, device=device)
        expected = getattr(peer, name)(*given, **options)
        np.testing.assert_array_equal(selector.fit_transform(X, Y), expected.fit_transform(X, Y))
    np.testing.assert_allclose(selector.scores_, expected.scores_)
    assert (selector.pvalues_ is None) == (expected.pvalues_ is None)


def test_variances_are_scikit_learns(device):
    selector = risq.VarianceThreshold(1.2, device=device).fit(GAPPED)
    expected = peer.VarianceThreshold(1.2).fit(GAPPED)
    np.testing.assert_allclose(selector.variances_, expected.variances_, rtol=1e-12)
    np.testing.assert_array_equal(
        selector.get_feature_names_out(), expected.get_feature_names_out()
    )
    kept = selector.transform(X)
    np.testing.assert_array_equal(
        selector.inverse_transform(kept), expected.inverse_transform(kept)
    )


def test_information_values_are_the_encoders_and_text_stays_in_its_table(device):
    values = risq.WoeEncoder().fit(TABLE, BAD).information_values_
    np.testing.assert_array_equal(ours.information_value(TABLE, BAD, device=device), values)
    kept = risq.InformationValueThreshold(0.3, device=device).fit_transform(TABLE, BAD)
    assert "grade" in kept
    assert kept.columns.tolist() == TABLE.columns[values >= 0.3].tolist()
    best = risq.SelectKBest(ours.information_value, k=1, device=device).fit(TABLE, BAD)
    assert best.get_support(indices=True).tolist() == [values.argmax()]


@pytest.mark.parametrize("y", [None, BAD, TARGET], ids=["none", "classes", "numbers"])
def test_of_correlated_features_the_more_informative_is_kept(device, y):
    noise = np.random.default_rng(3).normal(size=X.shape) * np.linspace(0.1, 3, 12)
    table = pd.DataFrame(np.hstack([noise - X, GAPPED])).add_prefix("f")
    scores = np.zeros(24)
    if y is not None:
        scores = ours.information_value(table, y) if y is BAD else ours.f_regression(table, y)[0]
    correlations, kept = table.fillna(table.mean()).corr().abs().to_numpy(), []
    for place in np.argsort(-scores, kind="stable"):
        kept += [place] * bool((correlations[place, kept] <= 0.6).all())
    selector = risq.CorrelationThreshold(0.6, device=device).fit(table, y)
    assert selector.get_support(indices=True).tolist() == sorted(kept)
    assert 12 < len(kept) < 24


def test_text_is_never_dropped_as_correlated(device):
    table = TABLE[["grade", "f0"]].assign(same=TABLE.grade, twice=TABLE.f0 * 2)
    selector = risq.CorrelationThreshold(device=device).fit(table, BAD)
    assert selector.get_feature_names_out().tolist() == ["grade", "f0", "same"]


LINEAR = [
    ("LogisticRegression", {"tol": 1e-8}, Y),
    ("Ridge", {}, TARGET),
    ("Lasso", {"alpha": 3}, TARGET),
]


@pytest.mark.parametrize(("name", "options", "y"), LINEAR, ids=[name for name, *_ in LINEAR])
def test_linear_models_select_as_in_scikit_learn(device, name, options, y):
    model, other = getattr(risq, name)(**options), getattr(linear_model, name)(**options)
    for settings in ({}, {"threshold": "median"}, {"threshold": "0.5 * mean", "max_features": 2}):
        selector = risq.SelectFromModel(model, **settings, device=device).fit(X, y)
        expected = peer.SelectFromModel(other, **settings).fit(X, y)
        np.testing.assert_array_equal(selector.get_support(), expected.get_support())
        assert selector.threshold_ == pytest.approx(expected.threshold_, rel=1e-3)
    for settings in ({}, {"n_features_to_select": 2, "step": 0.3}, {"n_features_to_select": 0.3}):
        selector = risq.RFE(model, **settings, device=device).fit(X, y)
        expected = peer.RFE(other, **settings).fit(X, y)
        np.testing.assert_array_equal(selector.ranking_, expected.ranking_)
        assert selector.score(X, y) == pytest.approx(expected.score(X, y), rel=1e-3)


@pytest.mark.parametrize(
    "model",
    [
        risq.BoostedClassifier(n_estimators=3, max_depth=3, importance_type="total_cover"),
        risq.RandomForestClassifier(n_estimators=3, max_depth=3, random_state=0),
    ],
)
def test_trees_select_as_under_scikit_learns_loop(device, model):
    labels = np.array(["a", "b", "c"])[Y]
    selector = risq.RFE(model, n_features_to_select=4, step=3, device=device).fit(GAPPED, labels)
    expected = peer.RFE(model, n_features_to_select=4, step=3).fit(GAPPED, labels)
    np.testing.assert_array_equal(selector.ranking_, expected.ranking_)
    np.testing.assert_array_equal(selector.predict(GAPPED), expected.predict(GAPPED))
    np.testing.assert_array_equal(selector.predict_proba(GAPPED), expected.predict_proba(GAPPED))
    fitted = clone(model).fit(GAPPED, labels)
    np.testing.assert_array_equal(
        risq.SelectFromModel(fitted, prefit=True).transform(GAPPED),
        peer.SelectFromModel(fitted, prefit=True).transform(GAPPED),
    )


def test_a_linear_models_importances_are_the_spreads_of_its_contributions():
    model = risq.LogisticRegression(standardize=True, missing="indicator").fit(TABLE, BAD)
    spreads = model._evaluate(TABLE, lib.RISQ_OUTPUT_CONTRIBUTIONS)[1]
    spreads = risq.Frame._wrap(spreads).to_numpy()[:, :-1].std(axis=0)
    values = ffi.new("double[]", len(spreads))
    call(lib.risq_model_importances, model._fitted, values)
    np.testing.assert_allclose(list(values), spreads / spreads.sum())


def test_kept_columns_share_the_frames_memory(device):
    frame = risq.Frame(TABLE[["f0", "f1", "f2"]].fillna(0), device=device)
    kept = risq.SelectKBest(k=1).fit(frame, Y).transform(frame)
    usage = risq.last_usage()
    assert (kept.device, usage.bytes_uploaded, usage.bytes_downloaded) == (frame.device, 0, 0)
    if device == "cpu":
        (name,) = kept.columns
        assert np.shares_memory(kept[name].to_numpy(), frame[name].to_numpy())


def test_elimination_uploads_the_table_once(cuda):
    table = np.tile(X, (40, 1))
    risq.RFE(risq.Ridge(), n_features_to_select=2, device=cuda).fit(table, np.tile(TARGET, 40))
    assert table.nbytes <= risq.last_usage().bytes_uploaded < 1.5 * table.nbytes


SELECTORS = [
    risq.VarianceThreshold(0.01),
    risq.SelectKBest(k=1),
    risq.SelectPercentile(ours.f_regression, percentile=60),
    risq.InformationValueThreshold(0.0),
    risq.CorrelationThreshold(0.8),
    risq.SelectFromModel(risq.Ridge(alpha=2.0), threshold="0.5*median"),
    risq.RFE(risq.LogisticRegression(), step=2),
]


@pytest.mark.parametrize("made", SELECTORS, ids=lambda made: type(made).__name__)
def test_a_selector_saves_pickles_and_works_in_a_pipeline(made, tmp_path):
    with pytest.raises(NotFittedError):
        clone(made).get_support()
    pipeline = make_pipeline(clone(made), linear_model.LogisticRegression()).fit(X, BAD)
    fitted = pipeline[0]
    fitted.save(tmp_path / "saved.risq")
    for copy in (risq.load(tmp_path / "saved.risq"), pickle.loads(pickle.dumps(fitted))):
        assert type(copy) is type(made)
        np.testing.assert_array_equal(copy.transform(X), X[:, fitted.get_support()])
        np.testing.assert_array_equal(clone(copy).fit(X, BAD).get_support(), fitted.get_support())


def test_the_file_of_the_first_release_still_loads():
    """RFE(Ridge(alpha=0), n_features_to_select=2), fitted to a + 3 b + 2 c."""
    selector = risq.load(Path(__file__).parents[1] / "saved/select-0.1.risq")
    assert selector.ranking_.tolist() == [2, 1, 1]
    np.testing.assert_allclose(selector.predict({"a": [9], "b": [1], "c": [10]}), [23])


@pytest.mark.parametrize(
    ("made", "table", "message"),
    [
        (risq.VarianceThreshold(100), X, "No feature in X meets the variance threshold"),
        (risq.VarianceThreshold(-1), X, "threshold must be 0 or more"),
        (risq.CorrelationThreshold(2), X, "threshold must be from 0 to 1"),
        (risq.SelectKBest(), TABLE, 'column "grade" is text'),
        (risq.SelectKBest(), np.where(X > 3, np.inf, X), "contains infinity"),
        (risq.SelectKBest(k=0.5), X, "must be a whole number"),
        (risq.SelectKBest(lambda X, y: [1, 2]), X, "one score for each feature"),
        (risq.RFE(linear_model.Ridge()), X, "use sklearn.feature_selection.RFE"),
        (risq.RFE(risq.Ridge(), n_features_to_select=0), X, "n_features_to_select must be"),
        (risq.RFE(risq.Ridge(), importance_getter="coef_"), X, "is not supported"),
        (risq.SelectFromModel(risq.Ridge(), threshold="most"), X, "threshold must be a number"),
        (risq.SelectFromModel(risq.Ridge(), prefit="no"), X, "prefit must be True or False"),
        (risq.RFE(risq.CalibratedClassifierCV(risq.Scorecard())), X, "the classifier itself"),
    ],
)
def test_bad_input_is_refused(made, table, message):
    with pytest.raises(ValueError, match=message):
        made.fit(table, BAD)


def test_asking_for_too_many_or_getting_none_warns():
    with pytest.warns(UserWarning, match="only 12 to choose from"):
        assert risq.SelectKBest(k=13).fit(X, Y).get_support().all()
    with pytest.warns(UserWarning, match="No features were selected"):
        assert risq.InformationValueThreshold(50).fit_transform(X, BAD).shape == (len(X), 0)


def test_scores_of_credit_cards_are_scikit_learns(shared, device):
    table = pd.read_csv(shared / "data/credit/UCI_Credit_Card.csv.gz")
    features, labels = table.iloc[:, 1:-1], table.iloc[:, -1]
    for name in ("f_classif", "f_regression"):
        found = getattr(ours, name)(features, labels, device=device)
        np.testing.assert_allclose(found, getattr(peer, name)(features, labels), 1e-7, 1e-300)


@pytest.mark.parametrize("k", [1, 3])
def test_writing_to_selected_columns_leaves_a_read_only_input_as_it_was(k):
    given = np.arange(30.0).reshape(10, 3) ** 2 % 7
    given.flags.writeable = False
    before = given.copy()
    ours.SelectKBest(k=k).fit_transform(given, np.arange(10) % 2)[:] = -1
    np.testing.assert_array_equal(given, before)
