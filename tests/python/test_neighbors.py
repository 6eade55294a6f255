"""Neighbours against every distance, measured by SciPy, and predictions against scikit-learn's."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn import datasets, neighbors
from sklearn.pipeline import make_pipeline

import risq
from risq.model_selection import GridSearchCV

METRICS = {"euclidean": "euclidean", "cosine": "cosine", "manhattan": "cityblock"}
SAVED = Path(__file__).parents[1] / "saved"


def points(rows, width, shape="normal", seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, width))
    if shape == "far":
        x = x + 1e5
    if shape == "scales":
        x = x * 10.0 ** rng.integers(-6, 7, width)
    if shape == "tails":
        x = rng.standard_cauchy((rows, width)) ** 3
    if shape == "specks":
        x = 1e3 * rng.normal(size=(3, width))[rng.integers(3, size=rows)] + 1e-2 * x
    if shape in ("tiny", "huge"):
        x = x * (1e-30 if shape == "tiny" else 1e30)
    if shape == "sorted":
        x = np.cumsum(np.abs(x), axis=0)
    return x


def brute(x, queries, metric):
    x, queries = (np.asarray(each, np.float64) for each in (x, queries))
    if metric != "cosine":
        return cdist(queries, x, METRICS[metric])
    unit = [each / np.linalg.norm(each, axis=1, keepdims=True) for each in (queries, x)]
    return cdist(*unit, "sqeuclidean") / 2


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(
    ("shape", "width", "dtype"),
    [
        ("normal", 3, np.float32),
        ("normal", 50, np.float32),
        ("normal", 131, np.float64),
        ("far", 33, np.float32),
        ("scales", 12, np.float64),
        ("tails", 8, np.float32),
        ("specks", 17, np.float64),
        ("tails", 21, np.float32),
        ("specks", 64, np.float64),
        ("tiny", 5, np.float32),
        ("huge", 5, np.float32),
        ("sorted", 4, np.float64),
    ],
)
def test_the_nearest_are_those_of_all_the_distances(shape, width, dtype, metric, device):
    table = points(4700, width, shape).astype(dtype)
    x, queries = table[70:], table[:70]
    model = risq.NearestNeighbors(n_neighbors=7, metric=metric, device=device).fit(x)
    distances, rows = model.kneighbors(queries)
    expected = brute(x, queries, metric)
    assert_allclose(distances, np.sort(expected)[:, :7], rtol=1e-7)
    assert_allclose(np.take_along_axis(expected, rows, 1), distances, rtol=1e-7)
    assert all(len(set(each)) == 7 for each in rows)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_of_equally_near_rows_the_lower_comes_first(metric, device):
    x = np.random.default_rng(1).integers(0, 3, (9000, 4))
    found = risq.NearestNeighbors(metric=metric, device=device).fit(x).kneighbors(x[:40], 20)[1]
    assert_array_equal(found, np.argsort(brute(x, x[:40], metric), kind="stable")[:, :20])


@pytest.mark.parametrize("metric", METRICS)
def test_a_row_far_from_the_origin_is_its_own_nearest_at_distance_0(metric, device):
    x = (points(300, 20) + 1e4).astype(np.float32)
    distances, rows = risq.NearestNeighbors(metric=metric, device=device).fit(x).kneighbors(x, 1)
    assert_array_equal(rows[:, 0], np.arange(300))
    assert not distances.any()


def test_queries_far_outside_the_points_and_of_another_type_are_exact(device):
    x = points(500, 6).astype(np.float32)
    queries = points(30, 6, seed=1) * 10.0 ** np.arange(-15, 15)[:, None]
    distances, _ = risq.NearestNeighbors(device=device).fit(x).kneighbors(queries)
    assert_allclose(distances, np.sort(brute(x, queries, "euclidean"))[:, :5], rtol=1e-12)


def test_with_no_queries_a_row_is_left_out_and_its_duplicates_are_not(device):
    model = risq.NearestNeighbors(n_neighbors=2, device=device).fit([[0], [0], [0], [5]])
    distances, rows = model.kneighbors()
    assert rows.tolist() == [[1, 2], [0, 2], [0, 1], [0, 1]]
    assert distances.tolist() == [[0, 0], [0, 0], [0, 0], [5, 5]]
    assert [each.tolist() for each in model.radius_neighbors()[1]] == [[1, 2], [0, 2], [0, 1], []]


def test_a_row_of_zeros_is_at_a_right_angle_to_every_row(device):
    x = np.array([[0, 0], [1, 0], [-1, 0], [2, 1]], float)
    ours = risq.NearestNeighbors(n_neighbors=4, metric="cosine", device=device).fit(x)
    theirs = neighbors.NearestNeighbors(n_neighbors=4, metric="cosine").fit(x)
    assert_allclose(ours.kneighbors(x.copy())[0], theirs.kneighbors(x.copy())[0], atol=1e-15)


@pytest.mark.parametrize("metric", METRICS)
def test_a_radius_finds_all_the_rows_within_it_in_order(metric, device):
    x, queries = points(900, 5), points(50, 5, seed=2)
    expected = brute(x, queries, metric)
    radius = np.quantile(expected, 0.01)
    model = risq.NearestNeighbors(radius=radius, metric=metric, device=device).fit(x)
    distances, rows = model.radius_neighbors(queries)
    for i, row in enumerate(expected):
        assert_array_equal(rows[i], np.argsort(row)[: (row <= radius).sum()])
        assert_allclose(distances[i], row[rows[i]], rtol=1e-9)
    pairs = model.radius_pairs(queries)
    assert_array_equal(pairs["query"].to_numpy(), np.nonzero(expected <= radius)[0])
    assert_array_equal(pairs["neighbor"].to_numpy(), np.concatenate(rows))


def test_a_row_at_just_the_radius_is_within_it(device):
    model = risq.NearestNeighbors(device=device).fit([[1, 1, 1], [2, 2, 2]])
    assert model.radius_neighbors([[0, 0, 0]], 3**0.5, return_distance=False)[0].tolist() == [0]
    assert len(model.radius_pairs([[0, 0, 0]], np.nextafter(3**0.5, 0))) == 0
    assert len(model.radius_pairs([[0, 0, 0]], np.inf)) == 2


@pytest.mark.parametrize("mode", ["connectivity", "distance"])
@pytest.mark.parametrize("method", ["kneighbors_graph", "radius_neighbors_graph"])
def test_graphs_are_scikit_learns(method, mode, device):
    x = points(120, 3)
    ours, theirs = risq.NearestNeighbors(device=device).fit(x), neighbors.NearestNeighbors().fit(x)
    for queries in (None, points(9, 3, seed=3)):
        found, expected = (getattr(each, method)(queries, mode=mode) for each in (ours, theirs))
        assert_allclose(found.toarray(), expected.toarray(), rtol=1e-12)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_predictions_are_scikit_learns(weights, metric, device):
    settings = {"n_neighbors": 4, "weights": weights, "metric": metric}
    x, y = datasets.load_wine(return_X_y=True)
    y = np.array(["low", "middle", "high"])[y]
    ours = risq.KNeighborsClassifier(**settings, device=device).fit(x[::2], y[::2])
    theirs = neighbors.KNeighborsClassifier(**settings).fit(x[::2], y[::2])
    assert_allclose(ours.predict_proba(x), theirs.predict_proba(x), atol=1e-5)
    assert_array_equal(ours.predict(x), theirs.predict(x))
    x, y = datasets.load_diabetes(return_X_y=True)
    ours = risq.KNeighborsRegressor(**settings, device=device).fit(x[::2], y[::2])
    theirs = neighbors.KNeighborsRegressor(**settings).fit(x[::2], y[::2])
    assert_allclose(ours.predict(x[1::2]), theirs.predict(x[1::2]), rtol=1e-9)


def test_changing_the_training_array_leaves_the_model_as_it_was(device):
    x = points(50, 2)
    queries = x.copy()
    model = risq.NearestNeighbors(device=device).fit(x)
    x[:] = 0
    assert_array_equal(model.kneighbors(queries, 1, return_distance=False)[:, 0], np.arange(50))


def test_parameters_that_are_set_after_a_fit_take_effect(tmp_path, device):
    x, y = datasets.load_wine(return_X_y=True)
    settings = {"n_neighbors": 40, "weights": "distance", "p": 1}
    model = risq.KNeighborsClassifier(1, device=device).fit(x, y).set_params(**settings)
    expected = neighbors.KNeighborsClassifier(**settings).fit(x, y).predict_proba(x + 1)
    model.save(tmp_path / "model.risq")
    for each in (model, risq.load(tmp_path / "model.risq")):
        assert_allclose(each.predict_proba(x + 1), expected, atol=1e-12)


def test_a_selector_says_that_neighbours_have_no_importances():
    with pytest.raises(risq.InputError, match="importances"):
        risq.SelectFromModel(risq.KNeighborsClassifier()).fit(*datasets.load_iris(return_X_y=True))


def test_tiny_rows_have_directions(device):
    x = points(40, 3)
    found = risq.NearestNeighbors(metric="cosine", device=device).fit(x * 1e-200).kneighbors(x)
    assert_allclose(found[0], np.sort(brute(x, x, "cosine"))[:, :5], atol=1e-15)


def test_a_long_search_can_be_cancelled():
    def stop(*_):
        raise KeyboardInterrupt

    x = points(100_000, 2)
    for work in (
        risq.NearestNeighbors(n_jobs=1, device="cpu").fit(x).kneighbors,
        lambda: risq.DBSCAN(1e-9, n_jobs=1, device="cpu").fit(x),
    ):
        with risq.progress(stop), pytest.raises(KeyboardInterrupt):
            work()


def test_no_queries_give_no_rows(device):
    model = risq.NearestNeighbors(device=device).fit(points(50, 2))
    assert model.kneighbors(np.empty((0, 2)))[0].shape == (0, 5)
    assert len(model.radius_neighbors(np.empty((0, 2)))[0]) == 0


def test_it_is_tuned_in_a_pipeline_and_matches_columns_by_name(device):
    x, y = datasets.load_wine(return_X_y=True, as_frame=True)
    steps = make_pipeline(risq.StandardScaler(), risq.KNeighborsClassifier(device=device))
    grid = {"kneighborsclassifier__n_neighbors": [5, 140]}
    assert GridSearchCV(steps, grid).fit(x, y).best_index_ == 0
    model = risq.KNeighborsClassifier(device=device).fit(x, y)
    assert_array_equal(model.predict(x[x.columns[::-1]]), model.predict(x))


@pytest.mark.parametrize(
    ("settings", "x", "message"),
    [
        ({"n_neighbors": 3}, [[1], [2], [3]], "n_neighbors is 3, .* n_samples = 2"),
        ({"n_neighbors": 0}, [[1]], "n_neighbors"),
        ({}, [[1, 2], [3, np.nan]], 'column "x1", row 2: the value is null or NaN'),
        ({}, [[np.inf]], "infinity"),
        ({}, pd.DataFrame({"city": ["a", "b"]}), 'column "city" is text'),
        ({"metric": "hamming"}, [[1]], 'metric must be "euclidean"'),
        ({"p": 3}, [[1]], "p must be 1"),
        ({"metric": "cosine", "p": 1}, [[1]], "p is for"),
        ({"algorithm": "kd_tree"}, [[1]], "Leave algorithm out"),
    ],
)
def test_bad_input_is_refused_with_its_cause(settings, x, message, device):
    with pytest.raises(risq.InputError, match=message):
        risq.NearestNeighbors(**settings, device=device).fit(x).kneighbors()


def test_it_is_saved_and_pickled_whole(tmp_path, device):
    x, y = datasets.load_iris(return_X_y=True)
    for model in (
        risq.NearestNeighbors(radius=0.5, p=1, device=device).fit(x),
        risq.KNeighborsClassifier(3, metric="cosine", device=device).fit(x, y),
        risq.KNeighborsRegressor(weights="distance", device=device).fit(x, y),
    ):
        model.save(tmp_path / "model.risq")
        for copy in (risq.load(tmp_path / "model.risq"), pickle.loads(pickle.dumps(model))):
            assert type(copy) is type(model)
            assert_array_equal(copy.kneighbors(), model.kneighbors())
            if hasattr(model, "predict"):
                assert_array_equal(copy.predict(x + 0.01), model.predict(x + 0.01))


def test_a_saved_file_still_opens():
    """It holds the rows 0, 1, 2, 10 and 11, of the classes a, a, b, b and b, with 3 neighbours."""
    model = risq.load(SAVED / "neighbors-0.1.risq")
    assert model.predict([[0.5], [9]]).tolist() == ["a", "b"]
    assert model.kneighbors([[9]])[0].tolist() == [[1, 2, 7]]
