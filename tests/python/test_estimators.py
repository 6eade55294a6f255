import pickle

import numpy as np
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import risq
from risq._models.options import read_options, write_options

X = np.random.default_rng(0).normal(size=(2000, 3))
Y = (X[:, 0] * X[:, 1] > 0).astype(int)
NAMED = dict(zip(["amount", "age", "noise"], X.T, strict=True))
CLASSES = [risq.BoostedClassifier, risq.BoostedRegressor]


@pytest.mark.parametrize("kind", CLASSES)
def test_the_parameters_are_the_c_options_with_their_defaults(kind):
    in_c = read_options("boost", write_options("boost", {"objective": kind._usual_objective}))
    given = kind()._model_options()
    assert {**given, "num_class": 0}.keys() == in_c.keys()
    assert read_options("boost", write_options("boost", given)) == in_c


def test_a_classifier_gives_probabilities_and_their_labels(device):
    model = risq.BoostedClassifier(n_estimators=30, device=device).fit(X, Y)
    probabilities = model.predict_proba(X)
    assert model.device_.startswith(device)
    np.testing.assert_array_equal(probabilities[:, 0], 1 - probabilities[:, 1])
    np.testing.assert_array_equal(model.predict(X), probabilities.argmax(axis=1), strict=True)
    assert model.score(X, Y) > 0.95
    assert probabilities.flags.writeable


def test_predictions_stay_on_the_device_of_the_input(device):
    model = risq.BoostedRegressor(n_estimators=5).fit(X, Y)
    result = model.predict(risq.Frame(X, device=device))
    assert isinstance(result, np.ndarray if device == "cpu" else risq.Column)
    np.testing.assert_array_equal(np.asarray(result), model.predict(X))


def test_every_form_of_the_same_table_gives_the_same_model():
    expected = risq.BoostedRegressor(n_estimators=5).fit(X, Y).predict(X)
    for form in (np.asfortranarray(X), X.astype("float32"), X.tolist(), NAMED, pa.table(NAMED)):
        model = risq.BoostedRegressor(n_estimators=5).fit(form, Y.tolist())
        np.testing.assert_array_equal(model.predict(form), expected)


def test_columns_are_matched_by_name_where_both_sides_have_names():
    model = risq.BoostedRegressor(n_estimators=5).fit(NAMED, Y)
    assert model.feature_names_in_.tolist() == list(NAMED)
    shuffled = {"unreadable": [[1]] * len(X), **dict(reversed(NAMED.items()))}
    np.testing.assert_array_equal(model.predict(shuffled), model.predict(X))
    with pytest.raises(ValueError, match=r'no column "amount". Did you mean "amuont"'):
        model.predict({"amuont": X[:, 0], "age": X[:, 1], "noise": X[:, 2]})
    with pytest.raises(ValueError, match=r"X has 2 features, but .* expecting 3"):
        model.predict(X[:, :2])
    assert not hasattr(model.fit(X, Y), "feature_names_in_")
    np.testing.assert_array_equal(model.predict(NAMED), model.predict(X))


def test_rows_of_weight_zero_are_as_if_absent():
    weights = np.arange(len(X)) % 3 != 0
    weighted = risq.BoostedClassifier(n_estimators=5).fit(X, Y, sample_weight=weights)
    without = risq.BoostedClassifier(n_estimators=5).fit(X[weights], Y[weights])
    np.testing.assert_array_equal(weighted.predict_proba(X), without.predict_proba(X))


@pytest.mark.parametrize("kind", CLASSES)
def test_a_saved_or_pickled_model_comes_back_whole(kind, device, tmp_path):
    model = kind(n_estimators=4, learning_rate=0.25, random_state=7, device=device).fit(NAMED, Y)
    model.save(tmp_path / "model.risq")
    pickled = pickle.dumps(model)
    assert (tmp_path / "model.risq").read_bytes() in pickled
    for copy in (risq.load(tmp_path / "model.risq", device=device), pickle.loads(pickled)):
        assert (type(copy), copy.get_params()) == (kind, model.get_params())
        assert copy.feature_names_in_.tolist() == list(NAMED)
        np.testing.assert_array_equal(copy.set_params(device="cpu").predict(X), model.predict(X))


@pytest.mark.parametrize("kind", [*CLASSES, risq.RandomForestClassifier, risq.IsolationForest])
def test_a_subclass_may_add_parameters_and_fix_others(kind):
    class Small(kind):
        def __init__(self, team="risk", n_estimators=3):
            super().__init__(n_estimators=n_estimators, random_state=5)
            self.team = team

    expected = kind(n_estimators=3, random_state=5).fit(X, Y)
    assert clone(Small("credit")).fit(X, Y).dump() == expected.dump()


def test_scikit_learn_can_clone_and_tune_it():
    pipeline = make_pipeline(StandardScaler(), risq.BoostedClassifier(n_estimators=20))
    grid = {"boostedclassifier__max_depth": np.array([1, 4])}
    search = GridSearchCV(pipeline, grid, cv=2, scoring="roc_auc", error_score="raise").fit(X, Y)
    assert search.best_estimator_[-1].max_depth == 4
    with pytest.raises(NotFittedError):
        clone(search.best_estimator_[-1]).predict(X)


@pytest.mark.parametrize(
    ("parameters", "data", "message"),
    [
        ({"max_depth": -1}, (X, Y), "max_depth must be a whole number"),
        ({"learning_rate": "fast"}, (X, Y), "learning_rate must be a number"),
        ({}, (X, Y / 2), "continuous"),
        ({}, (X, np.where(np.arange(len(Y)) == 6, np.nan, Y)), "row 7"),
        ({}, (X, [None] * len(Y)), "label"),
        ({}, (X, Y * 0 + 2), "one class"),
        ({}, (X, Y[1:]), "1999"),
        ({}, (X[:, 0], Y), "one dimension"),
        ({}, (X, X), "y: expected one column"),
        ({}, ({"day": np.array([0, 1], "datetime64[D]")}, [0, 1]), '"day"'),
    ],
)
def test_bad_input_to_fit_is_explained(parameters, data, message):
    with pytest.raises(risq.InputError, match=message):
        risq.BoostedClassifier(**parameters).fit(*data)


def test_labels_may_be_the_result_of_a_comparison(device):
    """Booleans with a bitmap: GCC 13 miscompiles the loop that numbers them, if it is let."""
    loans = risq.Frame({"debt": np.arange(1500) % 7})
    model = risq.BoostedClassifier(n_estimators=5, device=device).fit(loans, loans["debt"] > 4)
    assert model.classes_.tolist() == [False, True]
