"""UMAP. The graph and the spectral start are checked against brute force. umap-learn takes a minute
to compile, so its figures are recorded here, and bench/embed.py runs it."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, optimize, sparse
from scipy.spatial.distance import cdist
from sklearn import datasets
from sklearn.manifold import trustworthiness
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale

import risq

pytestmark = pytest.mark.usefixtures("one_thread")


def cloud(rows, columns=5, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns))


def nearest_gaps(embedding):
    return NearestNeighbors(n_neighbors=1).fit(embedding).kneighbors()[0]


SETS = {  # with umap-learn 0.6.1's mean trustworthiness at 15 neighbours, over seeds 0 to 4
    "iris": (lambda: datasets.load_iris().data, 0.9795),
    "wine": (lambda: scale(datasets.load_wine().data), 0.9453),
    "cancer": (lambda: scale(datasets.load_breast_cancer().data), 0.9205),
    "diabetes": (lambda: datasets.load_diabetes().data, 0.9325),
    "digits": (lambda: datasets.load_digits().data, 0.9872),
    "roll": (lambda: datasets.make_swiss_roll(1000, random_state=0)[0], 0.9982),
    "blobs": (lambda: datasets.make_blobs(1000, 20, centers=12, random_state=0)[0], 0.9814),
    "noise": (lambda: cloud(1000, 30), 0.6769),
}


@pytest.mark.parametrize("name", SETS)
def test_layouts_are_as_trustworthy_as_umap_learns(name, device):
    make, peers = SETS[name]
    X = make()
    embedding = risq.UMAP(device=device).fit_transform(X)
    assert trustworthiness(X, embedding, n_neighbors=15) > peers - 0.01


def brute_graph(X, metric, k, connectivity, mix):
    distances = cdist(X, X, {"manhattan": "cityblock"}.get(metric, metric))
    np.fill_diagonal(distances, np.inf)
    weights = np.zeros_like(distances)
    for row, near in enumerate(np.argsort(distances)[:, : k - 1]):
        reach = np.interp(connectivity, range(k), [0, *distances[row, near]])
        excess = np.maximum(distances[row, near] - reach, 0)
        rate = optimize.brentq(lambda r, e=excess: np.exp(-r * e).sum() - np.log2(k), 0, 1e9)
        weights[row, near] = np.exp(-min(rate, 1000 * k / distances[row, near].sum()) * excess)
    both = weights * weights.T
    return mix * (weights + weights.T - both) + (1 - mix) * both


@pytest.mark.parametrize(
    ("metric", "k", "connectivity", "mix"),
    [
        ("euclidean", 15, 1, 1),
        ("cosine", 6, 0, 0),
        ("manhattan", 40, 2.5, 0.3),
        ("euclidean", 90, 0.5, 1),
    ],
)
def test_the_graph_is_the_union_of_fuzzy_sets(metric, k, connectivity, mix, device):
    X = cloud(90)
    options = {"local_connectivity": connectivity, "set_op_mix_ratio": mix}
    graph = risq.UMAP(k, metric=metric, n_epochs=0, device=device, **options).fit(X).graph_
    assert_allclose(graph.toarray(), brute_graph(X, metric, k, connectivity, mix), atol=2e-6)
    assert (graph != graph.T).nnz == 0


def assert_spectral(graph, start):
    weights = graph.toarray().astype(np.float64)
    weights[weights < 1 / 500] = 0
    count = start.shape[1]
    vectors = linalg.eigh(weights, np.diag(weights.sum(axis=1)))[1][:, : -count - 2 : -1]
    for axis in range(count):
        assert abs(np.corrcoef(start[:, axis], vectors[:, axis + 1])[0, 1]) > 0.99


@pytest.mark.parametrize(("count", "k"), [(2, 15), (5, 15), (2, 80)])
def test_the_start_is_the_graphs_eigenvectors(count, k, device):
    X = np.random.default_rng(0).random((500, 3)) * [3.3, 1.4, 0.1]
    model = risq.UMAP(k, count, n_epochs=0, device=device).fit(X)
    assert_spectral(model.graph_, model.embedding_)
    assert_allclose(np.ptp(model.embedding_, axis=0), 10, atol=1e-3)


def test_each_island_has_its_own_start_and_place(device):
    rng = np.random.default_rng(0)
    sizes, places = [300, 60, 200, 10], [0, 100, 130, 300]
    X = np.vstack([rng.random((n, 2)) * [3, 1] + x for n, x in zip(sizes, places, strict=True)])
    order = rng.permutation(len(X))
    island = np.repeat(range(4), sizes)[order]
    model = risq.UMAP(8, n_epochs=0, device=device).fit(X[order])
    for rows in (np.flatnonzero(island == each) for each in range(3)):
        assert_spectral(model.graph_[rows][:, rows], model.embedding_[rows])
    assert np.argsort([model.embedding_[island == i, 0].mean() for i in range(4)]).tolist() in (
        [0, 1, 2, 3],
        [3, 2, 1, 0],
    )


def test_many_islands_stay_apart(device):
    X, y = datasets.make_blobs(1200, 8, centers=100, cluster_std=0.01, random_state=0)
    embedding = risq.UMAP(6, n_epochs=100, device=device).fit_transform(X)
    assert KNeighborsClassifier(3).fit(embedding, y).score(embedding, y) > 0.99


@pytest.mark.parametrize(("min_dist", "spread"), [(0, 1), (0.1, 1), (1, 1), (0.5, 3)])
def test_the_curve_is_the_least_squares_one(min_dist, spread):
    distances = np.linspace(0, 3 * spread, 300)
    wanted = np.exp(-np.maximum(distances - min_dist, 0) / spread)
    best, _ = optimize.curve_fit(lambda d, a, b: 1 / (1 + a * d ** (2 * b)), distances, wanted)
    model = risq.UMAP(min_dist=min_dist, spread=spread, n_epochs=0).fit(cloud(20))
    assert_allclose([model.a_, model.b_], best, rtol=1e-4)


@pytest.mark.parametrize(
    "looser",
    [
        {"min_dist": 0.9},
        {"spread": 4},
        {"repulsion_strength": 8},
        {"negative_sample_rate": 30},
        {"a": 0.1, "b": 1.5},
    ],
    ids=str,
)
def test_parameters_loosen_the_layout(looser, device):
    usual, loose = (
        np.median(
            nearest_gaps(risq.UMAP(n_epochs=100, device=device, **o).fit_transform(cloud(200)))
        )
        for o in ({}, looser)
    )
    assert loose > 1.3 * usual


@pytest.mark.parametrize("init", ["random", "pca"])
@pytest.mark.parametrize(("count", "peers"), [(1, 0.9125), (3, 0.9471), (10, 0.9489)])
def test_other_starts_and_dimensions(init, count, peers, device):
    X = scale(datasets.load_wine().data)
    embedding = risq.UMAP(n_components=count, init=init, device=device).fit_transform(X)
    assert embedding.shape == (len(X), count)
    assert trustworthiness(X, embedding, n_neighbors=15) > peers - 0.01


def test_a_given_start_is_scaled_and_a_rate_of_0_keeps_it(device):
    start = cloud(50, 2, seed=1) * [1e-30, 1e100]
    embedding = risq.UMAP(init=start, learning_rate=0, device=device).fit_transform(cloud(50))
    assert_allclose(embedding, 10 * (start - start.min(0)) / np.ptp(start, axis=0), atol=2e-4)


@pytest.mark.parametrize("count", [1, 2, 3, 6, 12, 17])
def test_a_seed_gives_one_layout_on_any_device_and_threads(count, device):
    X = np.vstack([cloud(900, 30), cloud(300, 30, seed=1) + 50]).astype(np.float32)
    first, again, other = (
        risq.UMAP(n_components=count, n_epochs=12, random_state=seed, device=on, n_jobs=jobs).fit(X)
        for seed, on, jobs in [(1, "cpu", 1), (1, device, 3), (2, device, 1)]
    )
    assert first.embedding_.dtype == np.float32
    assert_array_equal(first.embedding_, again.embedding_)
    assert_array_equal(first.transform(X[:70] + 0.1), again.transform(X[:70] + 0.1))
    assert np.abs(first.embedding_ - other.embedding_).mean() > 0.1


def test_new_rows_land_among_their_kind_in_any_batch(device):
    X, y = datasets.load_digits(return_X_y=True)
    model = risq.UMAP(n_epochs=150, device=device).fit(X[::2])
    placed = model.transform(X[1::2])
    assert KNeighborsClassifier().fit(model.embedding_, y[::2]).score(placed, y[1::2]) > 0.96
    assert trustworthiness(X[1::2], placed, n_neighbors=15) > 0.97
    assert_array_equal(model.transform(X[1::2][40:7:-1]), placed[40:7:-1])
    assert model.transform(X[:0]).shape == (0, 2)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_equal_rows_share_a_place_which_transform_gives_too(metric, device):
    base = cloud(100)
    X = np.vstack([base, base[:10], np.repeat(base[50:51], 400, axis=0)])
    model = risq.UMAP(metric=metric, n_epochs=60, device=device).fit(X)
    assert len(np.unique(model.embedding_, axis=0)) == len(base)
    assert_array_equal(model.transform(X), model.embedding_)
    assert trustworthiness(base, model.embedding_[:100], metric=metric) > 0.8


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("value", [0, 3])
def test_a_table_of_one_value_is_one_point(metric, value, device):
    embedding = risq.UMAP(metric=metric, device=device).fit_transform(np.full((60, 3), value))
    assert np.isfinite(embedding).all()
    assert len(np.unique(embedding, axis=0)) == 1 or (metric, value) == ("cosine", 0)


def test_units_and_constant_columns_change_nothing(device):
    X = cloud(120)
    usual = risq.UMAP(n_epochs=20, device=device).fit(X)
    for same in (X * 2.0**-300, X * 2.0**300, np.column_stack([X, np.full(len(X), 7)])):
        model = risq.UMAP(n_epochs=20, device=device).fit(same)
        assert_allclose(model.graph_.toarray(), usual.graph_.toarray(), atol=1e-6)


@pytest.mark.parametrize("rows", [2, 3, 14])
def test_few_rows_are_all_neighbours(rows, device):
    with pytest.warns(risq.InputWarning, match=f"n_neighbors is 15, and there are only {rows}"):
        model = risq.UMAP(n_components=4, device=device).fit(cloud(rows))
    assert len(np.unique(model.embedding_, axis=0)) == rows
    assert np.isfinite(model.transform(cloud(5, seed=1))).all()


@pytest.mark.parametrize(
    "options",
    [
        {"set_op_mix_ratio": 0, "n_neighbors": 2},
        {"local_connectivity": 100},
        {"n_components": 128, "n_epochs": 3},
        {"spread": 0.001, "min_dist": 0.001, "learning_rate": 1000, "repulsion_strength": 1e6},
        {"a": 1e12, "b": 100, "negative_sample_rate": 0},
        {"a": 1e-300, "b": 1e-300, "negative_sample_rate": 1000, "n_epochs": 3},
    ],
    ids=str,
)
def test_extreme_parameters_stay_finite(options, device):
    model = risq.UMAP(**{"n_epochs": 30, **options}, device=device).fit(cloud(300))
    assert np.isfinite(model.embedding_).all()
    assert np.isfinite(pickle.loads(pickle.dumps(model)).transform(cloud(9, seed=1))).all()


def test_saving_and_pickling_keep_everything(tmp_path):
    X = pd.DataFrame(cloud(60, 3), columns=list("abc"))
    new = X[list("cab")] + 0.1
    model = risq.UMAP(5, metric="cosine", min_dist=0.3, random_state=4).fit(X)
    model.save(tmp_path / "model.risq")
    for copy in (risq.load(tmp_path / "model.risq"), pickle.loads(pickle.dumps(model))):
        assert repr(copy) == repr(model)
        assert_array_equal(copy.embedding_, model.embedding_)
        assert_array_equal(copy.transform(new), model.transform(new))
        assert (copy.graph_ != model.graph_).nnz == 0


def test_a_file_of_version_0_1_gives_its_places():
    model = risq.load(Path(__file__).parents[1] / "saved/umap-0.1.risq")
    recorded = [[1.5273785591125488, 6.1493821144104], [5.6341705322265625, 4.501911163330078]]
    assert model.transform([[5, 3, 1.5, 0.2], [6, 3, 5, 2]]).tolist() == recorded


def test_the_model_keeps_its_own_rows_and_embedding():
    X = cloud(40)
    model = risq.UMAP(n_epochs=9)
    embedding = model.fit_transform(X)
    before, given = embedding.copy(), X.copy()
    X[:], embedding[:] = 0, 0
    assert_array_equal(model.transform(given), before)


def test_a_given_start_is_recorded_and_needed_again(tmp_path):
    risq.UMAP(metric="l1", init=cloud(20, 2), n_epochs=0).fit(cloud(20)).save(tmp_path / "model")
    loaded = risq.load(tmp_path / "model")
    assert (loaded.init, loaded.metric) == ("given", "manhattan")
    with pytest.raises(risq.InputError, match="Give that array"):
        loaded.fit(cloud(20))


@pytest.mark.parametrize("stage", ["spectral start", "epochs"])
def test_a_fit_can_be_cancelled(stage, device):
    def stop(reported, done, total):
        if reported == stage and 0 < done < total:
            raise KeyboardInterrupt

    with risq.progress(stop), pytest.raises(KeyboardInterrupt):
        risq.UMAP(device=device).fit(cloud(100))


def test_it_works_in_a_pipeline():
    X, y = datasets.load_wine(return_X_y=True, as_frame=True)
    steps = make_pipeline(risq.StandardScaler(), risq.UMAP(), risq.LogisticRegression())
    with pytest.warns(risq.InputWarning, match="does not read y"):
        steps.set_output(transform="pandas").fit(X[::2], y[::2])
    assert steps.score(X[1::2], y[1::2]) > 0.9
    assert list(steps[:-1].transform(X)) == ["umap0", "umap1"]


def test_device_data_gives_device_data(cuda):
    cupy = pytest.importorskip("cupy")
    X = cupy.asarray(cloud(300), dtype="float32")
    model = risq.UMAP(init=X[:, :2])
    for result in (model.fit_transform(X), model.embedding_, model.transform(X + 1)):
        assert isinstance(result, cupy.ndarray)
    assert model.device_.startswith(cuda)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_neighbors": 1}, "n_neighbors must be"),
        ({"n_components": 129}, "n_components must be"),
        ({"metric": "hamming"}, "metric must be"),
        ({"min_dist": 2}, "at most spread"),
        ({"a": 1}, "both a and b"),
        ({"init": "tsne"}, "init must be"),
        ({"init": np.zeros((19, 2))}, "init is 19 by 2"),
        ({"init": np.full((20, 2), np.nan)}, 'init: column "x0", row 1'),
        ({"init": "pca", "n_components": 6}, 'init "pca": n_components is 6'),
    ],
)
def test_bad_parameters_are_refused(options, message):
    with pytest.raises(risq.InputError, match=message):
        risq.UMAP(**options).fit(cloud(20))


def test_bad_inputs_are_refused(device):
    X = cloud(20)
    model = risq.UMAP(n_epochs=0, device=device).fit(X)
    with pytest.raises(risq.InputError, match="sparse"):
        model.transform(sparse.csr_array(X))
    X[12, 2] = np.nan
    for use in (model.transform, model.fit):
        with pytest.raises(risq.InputError, match='"x2", row 13: the value is null or NaN'):
            use(X)
    with pytest.raises(risq.InputError, match="need 2 rows"):
        model.fit(X[:1])
    with pytest.raises(risq.InputError, match="Lower n_neighbors"):
        risq.UMAP(40_000, device=device).fit(np.zeros((40_000, 1)))
