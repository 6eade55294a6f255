"""PCA and TruncatedSVD against scikit-learn's SVD in float64."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from sklearn import datasets, decomposition
from sklearn.pipeline import make_pipeline

import risq

SIZES = ("explained_variance_", "explained_variance_ratio_", "singular_values_")
SAVED = Path(__file__).parents[1] / "saved"

pytestmark = pytest.mark.usefixtures("one_thread")


def table(rows, columns, decay=0.8, seed=0):
    """Its singular values fall by about `decay` each, along directions that mix all the columns."""
    rng = np.random.default_rng(seed)
    side = min(rows, columns)
    turn = np.linalg.qr(rng.normal(size=(columns, side)))[0].T
    return rng.normal(size=(rows, side)) * decay ** np.arange(side) @ turn + rng.normal(
        size=columns
    )


def exact(X, *arguments, **options):
    return decomposition.PCA(*arguments, svd_solver="full", **options).fit(X)


def assert_same_fit(ours, peer, X, tolerance=1e-9):
    for name in SIZES:
        assert_allclose(getattr(ours, name), getattr(peer, name), rtol=tolerance, err_msg=name)
    assert_allclose(ours.components_, peer.components_, atol=tolerance)
    coordinates = peer.transform(X)
    assert_allclose(ours.transform(X), coordinates, atol=tolerance * np.abs(coordinates).max())
    rows = peer.inverse_transform(coordinates)
    assert_allclose(ours.inverse_transform(coordinates), rows, atol=tolerance * np.abs(rows).max())


def assert_orthonormal(vectors):
    assert_allclose(vectors @ vectors.T, np.eye(len(vectors)), atol=1e-12)


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "diabetes", "digits"])
@pytest.mark.parametrize("size", [3, 0.9, 0.9999])
@pytest.mark.parametrize("whiten", [False, True])
def test_bundled_sets_get_scikit_learns_components(name, size, whiten, device):
    X = getattr(datasets, f"load_{name}")().data
    ours, peer = risq.PCA(size, whiten=whiten, device=device).fit(X), exact(X, size, whiten=whiten)
    assert (ours.n_components_, ours.n_samples_) == (peer.n_components_, len(X))
    assert_same_fit(ours, peer, X)
    assert_allclose(ours.mean_, peer.mean_, atol=1e-12)
    assert_allclose(ours.noise_variance_, peer.noise_variance_, rtol=1e-9)


@pytest.mark.parametrize("shape", [(700, 131), (131, 700), (9, 3), (3, 9), (40, 40), (2, 1)])
@pytest.mark.parametrize("solver", ["auto", "covariance_eigh", "arpack", "randomized"])
def test_every_solver_agrees_on_tall_and_wide_tables(shape, solver, device):
    X, count = table(*shape), min(shape[0] - 1, shape[1], 7)
    ours, peer = risq.PCA(count, svd_solver=solver, device=device), exact(X, count)
    assert_array_equal(ours.fit_transform(X), ours.transform(X))
    assert_same_fit(ours, peer, X, 1e-7 if solver == "randomized" else 1e-9)
    assert_allclose(ours.noise_variance_, peer.noise_variance_, rtol=1e-8, atol=1e-20)


def test_many_components_span_several_tiles(device):
    X = table(300, 290, decay=0.99)
    ours, peer = risq.PCA(70, device=device).fit(X), exact(X, 70)
    assert_same_fit(ours, peer, X)
    assert_allclose(ours.get_covariance(), peer.get_covariance(), atol=1e-11)


def test_a_large_table_is_randomized_and_more_iterations_are_nearer(device):
    X = np.random.default_rng(0).normal(size=(1001, 1010))
    values = [
        risq.PCA(2, iterated_power=power, device=device).fit(X).singular_values_[0]
        for power in (0, "auto", 30)
    ]
    peer = decomposition.PCA(2, random_state=0).fit(X).singular_values_[0]
    best = risq.PCA(2, svd_solver="full", device=device).fit(X).singular_values_[0]
    assert values[0] < 0.995 * peer < values[1] < values[2] < best < 1.001 * values[2]


@pytest.mark.parametrize("solver", ["full", "randomized"])
@pytest.mark.parametrize("is_wide", [False, True])
def test_small_singular_values_keep_their_digits(solver, is_wide, device):
    """Eigenvalues of the covariances would lose all those under 1e-8 of the largest."""
    X = table(400, 12, decay=0.1)
    X = X.T if is_wide else X
    ours, peer = risq.PCA(10, svd_solver=solver, device=device).fit(X), exact(X, 10)
    assert peer.singular_values_[-1] < 1e-8 * peer.singular_values_[0]
    assert_allclose(ours.singular_values_, peer.singular_values_, rtol=1e-5)
    assert_allclose(ours.components_, peer.components_, atol=1e-4)
    assert_allclose(ours.noise_variance_, peer.noise_variance_, rtol=1e-3)


def test_badly_scaled_columns_are_whitened(device):
    X = table(500, 7) * np.logspace(-6, 6, 7)
    white = risq.PCA(whiten=True, device=device).fit_transform(X)
    assert_allclose(np.cov(white.T), np.eye(7), atol=1e-4)
    ours = risq.PCA(device=device).fit(X)
    assert_allclose(ours.singular_values_, exact(X).singular_values_, rtol=1e-4)


@pytest.mark.parametrize("scale", [1e-120, 1e120])
def test_units_do_not_matter(scale, device):
    X = table(200, 40)
    assert_same_fit(risq.PCA(4, device=device).fit(X * scale), exact(X * scale, 4), X * scale)


@pytest.mark.parametrize(("kind", "offset"), [(np.float64, 1e9), (np.float32, 1e4)])
def test_far_from_the_origin_nothing_cancels(kind, offset, device):
    X = (table(2000, 6) + offset).astype(kind)
    near = X.astype(np.float64) - offset
    ours, peer = risq.PCA(4, device=device), exact(near, 4)
    coordinates = ours.fit_transform(X)
    assert coordinates.dtype == ours.inverse_transform(coordinates).dtype == kind
    assert_allclose(ours.components_, peer.components_, atol=1e-9)
    assert_allclose(coordinates, peer.transform(near), atol=1e-6)


@pytest.mark.parametrize("solver", ["full", "covariance_eigh", "randomized"])
@pytest.mark.parametrize("rows", [200, 10])
def test_collinear_and_constant_columns_add_components_with_no_variance(solver, rows, device):
    base = table(rows, 3)
    X = np.column_stack([base @ table(3, 50, decay=1), np.full(rows, 0.1)])
    ours = risq.PCA(6, svd_solver=solver, device=device).fit(X)
    assert_allclose(ours.components_[:3], exact(X, 3).components_, atol=1e-9)
    assert ours.explained_variance_ratio_[3:].max() < (1e-15 if "eigh" in solver else 1e-28)
    assert_orthonormal(ours.components_)
    assert_allclose(ours.inverse_transform(ours.transform(X)), X, atol=1e-11)


@pytest.mark.parametrize("count", [2, 10, 30])
def test_equal_variances_give_orthonormal_components(count, device):
    spikes = np.diag(np.repeat([3.0, 2, 1], [5, 15, 100]))
    X = np.vstack([spikes, -spikes])
    for rows in (X, X @ stats.ortho_group.rvs(120, random_state=0)):
        ours = risq.PCA(count, device=device).fit(rows)
        assert_orthonormal(ours.components_)
        assert_allclose(ours.explained_variance_, exact(rows, count).explained_variance_)
        assert_allclose(ours.transform(rows).var(axis=0, ddof=1), ours.explained_variance_)


@pytest.mark.parametrize("size", [2, 0.5, "mle"])
def test_equal_rows_have_no_variance(size, device):
    X = np.full((50, 40), 0.1)
    ours = risq.PCA(size, whiten=True, device=device)
    assert not ours.fit_transform(X).any()
    assert not ours.explained_variance_ratio_.any()
    assert_orthonormal(ours.components_)


@pytest.mark.parametrize("seed", range(6))
def test_mle_chooses_scikit_learns_count(seed, device):
    rng = np.random.default_rng(seed)
    X = table(30 + 40 * seed, 14, seed=seed) * 3
    X += rng.normal(size=X.shape)
    assert risq.PCA("mle", device=device).fit(X).n_components_ == exact(X, "mle").n_components_


@pytest.mark.parametrize("count", [2, 6])
@pytest.mark.parametrize("whiten", [False, True])
def test_likelihoods_are_scikit_learns_without_whitening(count, whiten, device):
    X, other = table(300, 6), table(40, 6, seed=1)
    ours, peer = risq.PCA(count, whiten=whiten, device=device).fit(X), exact(X, count)
    assert_allclose(ours.get_covariance(), peer.get_covariance(), atol=1e-12)
    assert_allclose(ours.get_precision(), peer.get_precision(), atol=1e-10)
    assert_allclose(ours.score_samples(other), peer.score_samples(other), rtol=1e-10)
    assert ours.score(other) == pytest.approx(peer.score(other), rel=1e-10)


@pytest.mark.parametrize("shape", [(900, 45), (45, 900)])
@pytest.mark.parametrize("algorithm", ["arpack", "randomized"])
@pytest.mark.parametrize("is_sparse", [False, True])
def test_truncated_svd_is_scikit_learns(shape, algorithm, is_sparse, device):
    X = table(*shape, decay=0.6)
    X[np.abs(X) < 0.5] = 0
    X = sparse.csr_array(X) if is_sparse else X
    ours = risq.TruncatedSVD(4, algorithm=algorithm, n_iter=40, device=device)
    assert_array_equal(ours.fit_transform(X), ours.transform(X))
    peer = decomposition.TruncatedSVD(4, algorithm="arpack", random_state=0).fit(X)
    assert_same_fit(ours, peer, X, 1e-8 if algorithm == "arpack" else 1e-4)


def test_truncated_svd_far_from_the_origin(device):
    X = table(300, 8) + 1e8
    ours = risq.TruncatedSVD(4, algorithm="arpack", device=device).fit(X)
    _, values, vectors = np.linalg.svd(X, full_matrices=False)
    assert_allclose(ours.singular_values_, values[:4], rtol=1e-6)
    assert_allclose(ours.explained_variance_, ((X - 1e8) @ vectors[:4].T).var(axis=0), rtol=1e-5)


@pytest.mark.parametrize("shape", [(600, 40), (40, 600)])
@pytest.mark.parametrize("solver", ["full", "randomized"])
def test_pca_centres_a_sparse_table(shape, solver, device):
    X = sparse.random_array(shape, density=0.1, rng=0, format="csr")
    ours = risq.PCA(5, svd_solver=solver, n_oversamples=35, device=device).fit(X)
    assert_same_fit(ours, exact(X.toarray(), 5), X)


def test_a_sparse_table_with_full_and_empty_columns(device):
    X = table(1500, 8)
    X[:, [0, 4, 7]] = 0
    X[np.abs(X) < 0.3] = 0
    assert_same_fit(risq.PCA(3, device=device).fit(sparse.csr_array(X)), exact(X, 3), X)
    assert not risq.PCA(2, device=device).fit_transform(sparse.csr_array((5, 4))).any()


def test_a_sparse_table_too_large_to_be_dense(device):
    rows = 100_000
    places = np.random.default_rng(0).zipf(1.5, rows) % 60_000
    X = sparse.csr_array((np.ones(rows, np.int8), (np.arange(rows), places)), (rows, 60_000))
    ours = risq.TruncatedSVD(2, n_oversamples=4, device=device).fit(X)
    assert_allclose(ours.singular_values_**2, np.sort(np.bincount(places))[:-3:-1], rtol=1e-6)
    with pytest.raises(risq.InputError, match=r'100000 by 60000. Use "randomized"'):
        risq.TruncatedSVD(algorithm="arpack", device=device).fit(X)


@pytest.mark.parametrize("solver", ["full", "randomized"])
def test_threads_do_not_change_a_fit_nor_devices_and_batches_a_transform(solver, device):
    X = table(3000, 70).astype(np.float32)
    one, three = (
        risq.PCA(9, svd_solver=solver, device=device, n_jobs=threads).fit(X) for threads in (1, 3)
    )
    assert_array_equal(one.components_, three.components_)
    coordinates = one.transform(X.astype(np.float64))
    on_cpu = three.set_params(device="cpu").transform(X[77:84].astype(np.float64))
    assert_array_equal(on_cpu, coordinates[77:84])


@pytest.mark.parametrize(
    "model",
    [
        risq.PCA(),
        risq.PCA(0.8, whiten=True),
        risq.PCA("mle"),
        risq.PCA(2, svd_solver="randomized", iterated_power=2, random_state=5),
        risq.TruncatedSVD(3, n_iter=2),
    ],
    ids=repr,
)
def test_saving_and_pickling_keep_everything(model, tmp_path):
    X = pd.DataFrame(table(60, 4), columns=list("abcd"))
    model.fit(X).save(tmp_path / "model.risq")
    for copy in (risq.load(tmp_path / "model.risq"), pickle.loads(pickle.dumps(model))):
        assert repr(copy) == repr(model)
        assert_array_equal(copy.transform(X[list("dcba")]), model.transform(X))
        assert_array_equal(copy.explained_variance_, model.explained_variance_)


def test_files_of_version_0_1_load():
    X = datasets.load_iris().data
    assert_same_fit(risq.load(SAVED / "pca-0.1.risq"), exact(X, 2, whiten=True), X)
    peer = decomposition.TruncatedSVD(2, algorithm="arpack").fit(X)
    assert_same_fit(risq.load(SAVED / "truncated-svd-0.1.risq"), peer, X)


@pytest.mark.parametrize("solver", ["full", "randomized"])
def test_a_fit_can_be_cancelled(solver):
    def stop(_stage, done, total):
        if 0 < done < total:
            raise KeyboardInterrupt

    with risq.progress(stop), pytest.raises(KeyboardInterrupt):
        risq.PCA(2, svd_solver=solver).fit(table(30, 5))


def test_it_works_in_a_pipeline():
    X, y = datasets.load_wine(return_X_y=True, as_frame=True)
    steps = make_pipeline(risq.StandardScaler(), risq.PCA(3), risq.LogisticRegression())
    assert steps.set_output(transform="pandas").fit(X, y).score(X, y) > 0.95
    assert list(steps[:-1].transform(X)) == ["pca0", "pca1", "pca2"]


def test_device_data_gives_device_data(cuda):
    cupy = pytest.importorskip("cupy")
    X = table(500, 9).astype(np.float32)
    model = risq.PCA(9)
    coordinates = model.fit_transform(cupy.asarray(X))
    assert model.device_.startswith(cuda)
    assert isinstance(model.score_samples(cupy.asarray(X)), cupy.ndarray)
    assert_allclose(model.inverse_transform(coordinates).get(), X, atol=1e-5)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (risq.PCA(6), r"n_components is 6.*5 sample.*7 feature.*at most 5"),
        (risq.TruncatedSVD(6), "n_components is 6"),
        (risq.PCA(0), "n_components must be"),
        (risq.PCA(1.0), "n_components must be"),
        (risq.PCA("all"), "n_components must be"),
        (risq.PCA("mle"), "as many rows"),
        (risq.PCA(0.5, svd_solver="randomized"), "as a count"),
        (risq.PCA(svd_solver="lobpcg"), "svd_solver must be"),
        (risq.PCA(whiten="no"), "whiten must be True or False"),
        (risq.PCA(power_iteration_normalizer="LU"), '"auto" or "QR"'),
    ],
)
def test_bad_parameters_are_refused(model, message):
    with pytest.raises(risq.InputError, match=message):
        model.fit(table(5, 7))


@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (np.inf, "inf"), (1e200, "large")])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("row", [0, 12])
def test_a_bad_value_is_named(value, word, form, row, device):
    X = table(20, 4)
    model = risq.PCA(2, device=device).fit(X)
    X[row, 2] = value
    for use in (model.transform, model.fit, model.fit_transform):
        with pytest.raises(risq.InputError, match=f'"x2", row {row + 1}: .*{word}'):
            use(form(X))


def test_other_bad_inputs_are_refused():
    with pytest.raises(risq.InputError, match='"job" is text'):
        risq.PCA().fit({"debt": [1, 2], "job": ["a", "b"]})
    with pytest.raises(risq.InputError, match="needs 2 rows"):
        risq.PCA().fit([[1, 2]])
    flat = risq.PCA().fit([[1, 2], [2, 4], [4, 8]])
    with pytest.raises(risq.InputError, match="have 3 columns, and the model has 2"):
        flat.inverse_transform(np.ones((4, 3)))
    with pytest.raises(risq.InputError, match="no variance in some direction"):
        flat.score([[1, 2]])
