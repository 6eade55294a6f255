import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import calibration as peer
from sklearn import isotonic
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline

import risq
import risq.xgboost

SAVED = Path(__file__).parents[1] / "saved"
RNG = np.random.default_rng(0)
X = RNG.normal(size=(1800, 3))
NOISY = X[:, 0] + X[:, 1] * X[:, 2] + RNG.normal(size=len(X))
LABELS = {2: np.where(NOISY > 1, "bad", "good"), 3: np.digitize(NOISY, [-1, 1])}
WEIGHTS = RNG.integers(0, 4, len(X)) / 2
each_method = pytest.mark.parametrize("method", ["sigmoid", "isotonic"])
TOLERANCES = {"sigmoid": 1e-4, "isotonic": 1e-10}


def boosted(**options):
    return risq.BoostedClassifier(n_estimators=8, max_depth=3, **options)


@pytest.mark.parametrize(
    "options",
    [{}, {"increasing": False}, {"y_min": -0.5, "y_max": 0.7}, {"out_of_bounds": "clip"}],
)
@pytest.mark.parametrize("digits", [1, 12])
def test_isotonic_regression_is_scikit_learns(options, digits, device):
    x, y = X[:, 0].round(digits), NOISY * (1 if options.get("increasing", True) else -1)
    ours = risq.IsotonicRegression(device=device, **options).fit(x, y, WEIGHTS)
    theirs = isotonic.IsotonicRegression(**options).fit(x, y, WEIGHTS)
    np.testing.assert_array_equal(ours.X_thresholds_, theirs.X_thresholds_)
    np.testing.assert_allclose(ours.y_thresholds_, theirs.y_thresholds_, atol=1e-12)
    points = np.linspace(-5, 5, 301)
    np.testing.assert_allclose(ours.predict(points), theirs.predict(points), atol=1e-12)
    again = clone(ours).set_params(device="cpu").fit(x[::-1, None], y[::-1], WEIGHTS[::-1])
    np.testing.assert_array_equal(again.transform(points), ours.predict(points))


def test_one_late_violator_pools_a_long_rise(device):
    y = np.append(np.arange(2000.0), -1e9)
    model = risq.IsotonicRegression(device=device).fit(np.arange(2001), y)
    np.testing.assert_allclose(model.y_thresholds_, [y.mean()] * 2)


def test_isotonic_regression_refuses_what_scikit_learns_does():
    model = risq.IsotonicRegression(out_of_bounds="raise")
    with pytest.raises(NotFittedError):
        model.predict([1])
    for x, message in [(X, "one feature"), ([1, np.nan], "finite"), (["a", "b"], "numbers")]:
        with pytest.raises(ValueError, match=message):
            model.fit(x, np.zeros(len(x)))
    with pytest.raises(ValueError, match="True or False"):
        risq.IsotonicRegression(increasing="auto").fit([1, 2], [1, 2])
    for x, message in [([3], "within the range"), ([np.nan], "finite")]:
        with pytest.raises(ValueError, match=message):
            model.fit([1, 2], [1, 2]).predict(x)


@pytest.mark.filterwarnings("ignore:Since FrozenEstimator does not appear to accept")
@each_method
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("way", ["frozen", "ensemble", "single"])
def test_calibration_is_scikit_learns(method, classes, way, device):
    y, options = LABELS[classes], {"method": method}
    if way == "frozen":
        inner = FrozenEstimator(risq.RandomForestClassifier(10, max_depth=4).fit(X[:600], y[:600]))
    else:
        inner = boosted()
        options |= {"cv": StratifiedKFold(3), "ensemble": way == "ensemble"}
    given = X[600:], y[600:], WEIGHTS[600:]
    ours = risq.CalibratedClassifierCV(inner, device=device, **options).fit(*given)
    theirs = peer.CalibratedClassifierCV(inner, **options).fit(*given)
    probabilities = ours.predict_proba(X)
    np.testing.assert_allclose(probabilities, theirs.predict_proba(X), atol=TOLERANCES[method])
    np.testing.assert_array_equal(ours.predict(X), ours.classes_[probabilities.argmax(axis=1)])
    assert len(ours.calibrated_classifiers_) == len(theirs.calibrated_classifiers_)
    on_host = clone(ours).set_params(device="cpu", n_jobs=1).fit(*given)
    np.testing.assert_array_equal(on_host.predict_proba(X), probabilities)


def test_a_sigmoid_of_log_odds_undoes_a_weight_on_the_positives(device):
    y = NOISY > 2
    skewed = boosted(scale_pos_weight=10).fit(X[:900], y[:900])
    model = risq.CalibratedClassifierCV(skewed, cv="prefit", log_odds=True, device=device)
    before = skewed.predict_proba(X[900:])[:, 1]
    after = model.fit(X[900:], y[900:]).predict_proba(X[900:])[:, 1]
    assert before.mean() > 2 * y[900:].mean()
    assert after.mean() == pytest.approx(y[900:].mean(), abs=2e-3)
    log_odds = [np.log(p / (1 - p)) for p in (before, after)]
    assert np.corrcoef(log_odds)[0, 1] == pytest.approx(1, abs=1e-12)


def test_a_constant_score_is_calibrated_to_the_smoothed_rate():
    flat, y = np.zeros((10, 1)), np.arange(10) < 2
    inner = boosted().fit(flat, y)
    for method, rate in [("isotonic", 0.2), ("sigmoid", (2 * 3 / 4 + 8 / 10) / 10)]:
        model = risq.CalibratedClassifierCV(inner, method=method, cv="prefit").fit(flat, y)
        assert model.predict_proba(flat)[0, 1] == pytest.approx(rate)


TABLE = pd.DataFrame(
    {"x": X[:, 0], "shop": np.char.add("s", (X[:, 1] * 9).astype(int).astype(str))}
)


@pytest.mark.parametrize(
    "model",
    [
        risq.CalibratedClassifierCV(boosted(), cv=3, log_odds=True),
        risq.CalibratedClassifierCV(boosted(), method="isotonic", ensemble=False),
        risq.IsotonicRegression(y_max=1.0, increasing=False, out_of_bounds="clip"),
    ],
)
def test_saved_and_pickled_models_come_back_whole(model, device, tmp_path):
    is_isotonic = isinstance(model, risq.IsotonicRegression)
    data, y = (TABLE[["x"]], -NOISY) if is_isotonic else (TABLE, LABELS[3])
    model = clone(model).set_params(device=device).fit(risq.Frame(data, device=device), y)
    model.save(tmp_path / "model.risq")
    for copy in (
        risq.load(tmp_path / "model.risq", device=device),
        pickle.loads(pickle.dumps(model)),
    ):
        assert type(copy) is type(model)
        for name in model.get_params(deep=False).keys() - {"estimator", "ensemble"}:
            assert getattr(copy, name) == getattr(model, name)
        answer = "predict" if is_isotonic else "predict_proba"
        np.testing.assert_array_equal(getattr(copy, answer)(data), getattr(model, answer)(data))


def test_the_files_of_the_first_release_load():
    line = risq.load(SAVED / "isotonic-0.1.risq")
    assert line.predict([1, 2.5, 3.5]).tolist() == [1, 2.5, 3.25]
    x = np.array([[0], [1]])
    assert risq.load(SAVED / "calibrated-isotonic-0.1.risq").predict_proba(x)[:, 1].tolist() == [
        0.25,
        0.75,
    ]
    averaged = risq.load(SAVED / "calibrated-sigmoid-0.1.risq")
    assert len(averaged.calibrated_classifiers_) == 2
    np.testing.assert_allclose(averaged.predict_proba(x)[:, 1], [1 / 3, 2 / 3])


def test_a_calibration_is_not_lost_silently(tmp_path):
    model = risq.CalibratedClassifierCV(boosted(), ensemble=False).fit(X, LABELS[2])
    model.save(tmp_path / "model.risq")
    for loses in (
        lambda: boosted().fit(X, LABELS[2], init_model=model),
        lambda: risq.xgboost.Booster(model_file=tmp_path / "model.risq"),
    ):
        with pytest.raises(risq.InputError, match="calibrated"):
            loses()
    assert model.calibrated_classifiers_[0].estimator.shap_values(X).shape == (len(X), 4)


@pytest.mark.parametrize(
    ("model", "y", "message"),
    [
        (risq.CalibratedClassifierCV(), LABELS[2], "one of risq's"),
        (risq.CalibratedClassifierCV(make_pipeline(boosted())), LABELS[2], "last step"),
        (risq.CalibratedClassifierCV(boosted(), method="temperature"), LABELS[2], "method must"),
        (risq.CalibratedClassifierCV(boosted(), cv="prefit"), LABELS[2], "not fitted"),
        (risq.CalibratedClassifierCV(boosted(), cv="prefit", ensemble=True), LABELS[2], "no folds"),
        (risq.CalibratedClassifierCV(boosted()), np.zeros(len(X)), "one class"),
    ],
)
def test_what_cannot_be_calibrated_is_refused(model, y, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, y)


@each_method
def test_a_credit_table_is_calibrated_as_by_scikit_learn(method, shared):
    table = pd.read_csv(shared / "data/credit/hmeq.csv").sample(frac=1, random_state=0)
    y = table.pop("BAD")
    inner = FrozenEstimator(boosted(scale_pos_weight=4).fit(table[:3000], y[:3000]))
    ours, theirs = (
        library.CalibratedClassifierCV(inner, method=method)
        .fit(table[3000:], y[3000:])
        .predict_proba(table)
        for library in (risq, peer)
    )
    np.testing.assert_allclose(ours, theirs, atol=TOLERANCES[method])
    assert risq.metrics.brier_score_loss(y, ours) < risq.metrics.brier_score_loss(
        y, inner.predict_proba(table)
    )


@each_method
@pytest.mark.parametrize("kind", [risq.LogisticRegression, risq.Scorecard])
@pytest.mark.filterwarnings("ignore:y is text")
def test_a_classifier_with_margins_is_calibrated_on_them(kind, method, device):
    ours, theirs = (
        library.CalibratedClassifierCV(kind(device=device), method=method, cv=StratifiedKFold(3))
        .fit(X, LABELS[2])
        .predict_proba(X)
        for library in (risq, peer)
    )
    np.testing.assert_allclose(ours, theirs, atol=TOLERANCES[method])


def test_a_calibrated_scorecard_is_saved_with_its_points(device, tmp_path):
    """The card sees only a third of the goods, so its own probabilities are too high."""
    bad = NOISY > 1
    seen = bad | (np.arange(len(bad)) % 3 == 0)
    card = risq.Scorecard(whole_points=True, device=device).fit(TABLE[seen], bad[seen])
    calibrated = risq.CalibratedClassifierCV(FrozenEstimator(card), device=device).fit(TABLE, bad)
    calibrated.save(tmp_path / "card.risq")
    loaded = risq.load(tmp_path / "card.risq", device=device)
    risks = loaded.predict_proba(TABLE)[:, 1]
    np.testing.assert_array_equal(risks, calibrated.predict_proba(TABLE)[:, 1])
    assert card.predict_proba(TABLE)[:, 1].mean() > bad.mean() + 0.1
    assert risks.mean() == pytest.approx(bad.mean(), abs=1e-3)
    points = loaded.calibrated_classifiers_[0].estimator.points(TABLE)
    np.testing.assert_array_equal(points, card.points(TABLE))
    assert (np.diff(risks[points.argsort()]) <= 0).all()
