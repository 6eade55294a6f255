"""k-means, DBSCAN and silhouettes against scikit-learn."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import cluster, datasets, metrics
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline

import risq
from risq.metrics import silhouette_samples, silhouette_score

METRICS = ["euclidean", "cosine", "manhattan"]
SAVED = Path(__file__).parents[1] / "saved"


def blobs(rows=1500, width=5, centres=8, spread=2.0):
    return datasets.make_blobs(rows, width, centers=centres, cluster_std=spread, random_state=3)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(
    ("width", "clusters", "settings"),
    [(2, 3, {"tol": 0}), (40, 45, {"tol": 0}), (70, 6, {"max_iter": 2}), (5, 20, {"tol": 0.01})],
)
def test_rounds_from_given_centres_are_scikit_learns(
    width, clusters, settings, is_weighted, device
):
    x, _ = blobs(width=width)
    weights = np.random.default_rng(0).uniform(0.9, 1.1, len(x)) * 1e3 if is_weighted else None
    ours = risq.KMeans(clusters, init=x[:clusters], **settings, device=device)
    theirs = cluster.KMeans(clusters, init=x[:clusters], n_init=1, **settings)
    assert_array_equal(ours.fit_predict(x, None, weights), theirs.fit_predict(x, None, weights))
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-11)
    assert ours.inertia_ == pytest.approx(theirs.inertia_, rel=1e-11)
    assert ours.n_iter_ == theirs.n_iter_
    other = x[:200] + 0.5
    assert_array_equal(ours.predict(other), theirs.predict(other))
    assert_allclose(ours.transform(other), theirs.transform(other), rtol=1e-9)
    assert ours.score(x, None, weights) == -ours.inertia_


def test_float32_far_from_the_origin_loses_nothing(device):
    x = (blobs(spread=0.3)[0] + 1e5).astype(np.float32)
    model = risq.KMeans(8, tol=0, device=device).fit(x)
    means = [x[model.labels_ == i].mean(0, dtype=np.float64) for i in range(8)]
    assert_array_equal(model.cluster_centers_, np.float32(means))
    assert model.transform(x).dtype == np.float32
    assert_array_equal(model.transform(x).argmin(1), model.labels_)


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_starts_are_as_good_as_scikit_learns(init, device):
    x, _ = blobs(600, 4, 30, 0.5)
    ours, theirs = (
        np.mean(
            [
                kind(30, init=init, n_init=1, random_state=i, **more).fit(x).inertia_
                for i in range(20)
            ]
        )
        for kind, more in ((risq.KMeans, {"device": device}), (cluster.KMeans, {}))
    )
    assert ours == pytest.approx(theirs, rel=0.15)


def test_digits_cluster_as_tightly_as_by_scikit_learn(device):
    x, _ = datasets.load_digits(return_X_y=True)
    ours = risq.KMeans(10, n_init=10, device=device).fit(x).inertia_
    assert ours == pytest.approx(
        cluster.KMeans(10, n_init=10, random_state=0).fit(x).inertia_, 0.005
    )
    assert ours < risq.KMeans(10, device=device).fit(x).inertia_


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_a_seed_gives_the_same_file_on_any_device_and_threads(init, tmp_path, device):
    x = blobs(9000, 7)[0].astype(np.float32)
    saved = []
    for where, threads, seed in (("cpu", 1, 5), (device, 3, 5), (device, 3, 6)):
        model = risq.KMeans(
            12, init=init, n_init=2, random_state=seed, device=where, n_jobs=threads
        )
        model.fit(x).save(tmp_path / "model.risq")
        saved.append(((tmp_path / "model.risq").read_bytes(), model.inertia_))
    assert saved[0] == saved[1]
    assert saved[0][1] != saved[2][1]


@pytest.mark.parametrize(("huge", "dtype"), [(3e38, np.float32), (1e130, np.float64)])
def test_an_outlier_or_a_heavy_row_costs_other_centres_no_digits(huge, dtype, device):
    x, labels = blobs(300, 2, 2, 0.3)
    table = np.vstack([x, [huge, 0]]).astype(dtype)
    start = table[[labels.argmin(), labels.argmax(), -1]]
    means = [table[:-1][labels == i].mean(0, dtype=np.float64) for i in (0, 1)]
    for weights in (None, [1] * 300 + [1e40]):
        model = risq.KMeans(3, init=start, device=device).fit(table, sample_weight=weights)
        assert_allclose(model.cluster_centers_[:2], means, rtol=8 * np.finfo(dtype).eps)


def test_centres_cannot_be_edited():
    model = risq.KMeans(2).fit([[0], [1], [5]])
    with pytest.raises(AttributeError, match="cannot be set"):
        model.cluster_centers_ = model.cluster_centers_[::-1]
    with pytest.raises(ValueError, match="read-only"):
        model.cluster_centers_[0] = 9


def test_an_empty_cluster_takes_the_furthest_row(device):
    x = np.array([[0.0], [1], [2], [30]])
    model = risq.KMeans(2, init=[[1], [-100]], device=device).fit(x)
    assert model.cluster_centers_.tolist() == [[1], [30]]
    assert model.labels_.tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_fewer_distinct_rows_than_clusters_give_a_warning(init, device):
    x = np.repeat([[0.1, 0.7], [0.3, 0.9]], 10, axis=0)
    with pytest.warns(ConvergenceWarning, match="n_clusters = 4 clusters, but only 2"):
        model = risq.KMeans(4, init=init, device=device).fit(x)
    assert model.inertia_ < 1e-28
    assert model.n_iter_ < 10


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_rows_of_weight_0_get_labels_and_move_no_centre(init, device):
    x = np.array([[0.0], [1], [10], [11], *[[1e6]] * 20])
    model = risq.KMeans(2, init=init, device=device).fit(x, sample_weight=[1, 3, 1, 1] + [0] * 20)
    assert sorted(model.cluster_centers_[:, 0]) == [0.75, 10.5]
    assert model.labels_[-1] == model.labels_[2]


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(
    ("width", "share", "least"), [(2, 0.004, 5), (3, 0.05, 40), (40, 0.003, 4)]
)
def test_dbscan_gives_scikit_learns_labels(width, share, least, metric, device):
    x, _ = blobs(width=width)
    eps = np.quantile(metrics.pairwise_distances(x[:300], metric=metric), share + 1 / 300) * 1.00001
    ours = risq.DBSCAN(eps, min_samples=least, metric=metric, device=device).fit(x)
    theirs = cluster.DBSCAN(eps, min_samples=least, metric=metric).fit(x)
    assert theirs.labels_.max() > 0
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_array_equal(ours.core_sample_indices_, theirs.core_sample_indices_)
    assert_array_equal(ours.components_, theirs.components_)


def test_dbscan_counts_weights_and_follows_long_chains(device):
    x, _ = datasets.make_moons(2000, noise=0.06, random_state=0)
    weights = np.random.default_rng(0).integers(0, 4, len(x)) / 2
    ours = risq.DBSCAN(0.05, min_samples=6, device=device).fit_predict(x, None, weights)
    assert_array_equal(ours, cluster.DBSCAN(0.05, min_samples=6).fit_predict(x, None, weights))


def test_dbscan_of_rows_that_are_all_near_or_all_far(device):
    assert not risq.DBSCAN(1e9, device=device).fit_predict(blobs(200_000, 2)[0]).any()
    assert not risq.DBSCAN(device=device).fit_predict(np.ones((50, 3))).any()
    apart = risq.DBSCAN(1e-9, device=device).fit(blobs(100)[0])
    assert (apart.labels_ == -1).all()
    assert (apart.core_sample_indices_.shape, apart.components_.shape) == ((0,), (0, 5))
    alone = risq.DBSCAN(1e-9, min_samples=1, device=device).fit_predict(blobs(100)[0])
    assert_array_equal(alone, np.arange(100))


@pytest.mark.parametrize("metric", METRICS)
def test_silhouettes_are_scikit_learns(metric, device):
    x, labels = blobs(700)
    x[3:5] = 0
    labels[0], labels[1:3] = 99, -1
    expected = metrics.silhouette_samples(x, labels, metric=metric)
    assert_allclose(
        silhouette_samples(x, labels, metric=metric, device=device), expected, atol=1e-9
    )
    score = silhouette_score(x, labels.astype(str), metric=metric, device=device)
    assert score == pytest.approx(expected.mean(), abs=1e-12)


def test_a_sample_estimates_the_silhouette(device):
    x, labels = blobs()
    scores = [
        silhouette_score(x, labels, sample_size=500, random_state=i, device=device)
        for i in (1, 1, 2)
    ]
    assert scores[0] == scores[1] != scores[2]
    assert scores[0] == pytest.approx(metrics.silhouette_score(x, labels), abs=0.03)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([1, 1, 1], "the number of labels is 1"),
        ([1, 2, 3], "the number of labels is 3"),
        ([1, 2], "2 labels for 3 rows"),
        ([1, 2, np.nan], "the label of row 3 is missing"),
    ],
)
def test_a_silhouette_needs_some_clusters(labels, message, device):
    with pytest.raises(risq.InputError, match=message):
        silhouette_score([[1], [2], [3]], labels, device=device)


@pytest.mark.parametrize(
    ("model", "x", "message"),
    [
        (risq.KMeans(3), [[1], [2]], "n_samples=2, n_clusters=3"),
        (risq.KMeans(1), [[1], [np.nan]], "row 2: the value is null or NaN"),
        (risq.KMeans(2, init=[[1, 2], [3, 4]]), [[1], [2]], r"init: its shape is \(2, 2\)"),
        (risq.KMeans(1, init=[[np.nan]]), [[1]], "init: .* NaN"),
        (risq.KMeans(1, init=[[1e100]]), np.ones((2, 1), "f"), "init: 1e.100 is too large"),
        (risq.KMeans(1, init=None), [[1]], "init must be"),
        (risq.KMeans(1, init="k-means||"), [[1]], "init must be .* an array of centres"),
        (risq.KMeans(1, n_init=0), [[1]], "n_init"),
        (risq.DBSCAN(), [[1], [np.nan]], "row 2: the value is null or NaN"),
        (risq.DBSCAN(-1), [[1]], "eps"),
        (risq.DBSCAN(metric="precomputed"), [[1]], "metric must be"),
    ],
)
def test_bad_input_is_refused_with_its_cause(model, x, message, device):
    with pytest.raises(risq.InputError, match=message):
        model.set_params(device=device).fit(x)


def test_clusters_are_saved_pickled_and_piped(tmp_path, device):
    x, _ = datasets.load_iris(return_X_y=True)
    for model in (risq.KMeans(3, init=x[::50], device=device), risq.DBSCAN(device=device)):
        labels = make_pipeline(risq.StandardScaler(), model).fit_predict(x)
        model.save(tmp_path / "model.risq")
        for copy in (risq.load(tmp_path / "model.risq"), pickle.loads(pickle.dumps(model))):
            assert_array_equal(copy.labels_, labels)
            assert_array_equal(copy.fit_predict(risq.StandardScaler().fit_transform(x)), labels)


def test_saved_files_still_open():
    """Both were fitted to the rows 0, 1, 2, 10, 11 and 40."""
    means = risq.load(SAVED / "kmeans-0.1.risq")
    assert means.cluster_centers_[means.predict([[0], [9], [30]]), 0].tolist() == [1, 10.5, 40]
    assert means.inertia_ == 2.5
    assert risq.load(SAVED / "dbscan-0.1.risq").labels_.tolist() == [0, 0, 0, 1, 1, -1]
