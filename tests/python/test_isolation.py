"""Isolation forests, against scikit-learn's."""

import numpy as np
import pytest
from scipy import sparse
from sklearn import ensemble, metrics

import risq
from tree_data import saved


def cloud(rows=1000):
    """A cluster with a constant column, and 3% of rows scattered around it."""
    rng = np.random.default_rng(0)
    is_odd = rng.random(rows) < 0.03
    x = np.where(is_odd[:, None], rng.uniform(-5, 5, (rows, 5)), rng.standard_normal((rows, 5)))
    return np.c_[x, np.ones(rows)].astype(np.float32), is_odd


@pytest.mark.parametrize(
    ("parameters", "is_weighted"),
    [
        ({}, False),
        ({"max_samples": 0.05, "bootstrap": True}, False),
        ({"max_samples": 1.0, "max_features": 2}, False),
        ({"max_samples": 64, "bootstrap": True}, True),
        ({"max_samples": 64}, True),
    ],
    ids=str,
)
def test_scores_match_scikit_learns(device, parameters, is_weighted):
    x, is_odd = cloud()
    weights = np.exp(np.clip(x[:, 0], -2, 2) * 2, dtype=float) if is_weighted else None
    ours = risq.IsolationForest(n_estimators=300, device=device, **parameters)
    peer = ensemble.IsolationForest(n_estimators=100, random_state=0, **parameters)
    scores, expected = (m.fit(x, sample_weight=weights).score_samples(x) for m in (ours, peer))
    assert ours.max_samples_ == peer.max_samples_
    assert np.abs(scores - expected).mean() < 0.02
    assert metrics.roc_auc_score(is_odd, -scores) > metrics.roc_auc_score(is_odd, -expected) - 0.01


@pytest.mark.parametrize("contamination", ["auto", 0.03, 0.5])
def test_contamination_sets_the_offset_and_is_saved(device, contamination, tmp_path):
    x, _ = cloud()
    model = risq.IsolationForest(contamination=contamination, random_state=0, device=device)
    labels = model.fit_predict(x)
    scores = model.score_samples(x)
    offset = -0.5 if contamination == "auto" else np.quantile(scores, contamination)
    assert model.offset_ == pytest.approx(offset, abs=1e-14)
    np.testing.assert_array_equal(model.decision_function(x), scores - model.offset_)
    np.testing.assert_array_equal(labels, np.where(scores < model.offset_, -1, 1))
    model.save(tmp_path / "model.risq")
    loaded = risq.load(tmp_path / "model.risq", device=device)
    assert (repr(loaded), loaded.offset_) == (repr(model), model.offset_)
    np.testing.assert_array_equal(loaded.predict(x), labels)


@pytest.mark.parametrize("value", [np.inf, -np.inf, 3e38, np.nan])
def test_an_extreme_or_missing_flag_stands_out(device, value):
    x = np.c_[cloud(200)[0][:, :2], np.zeros(200), np.full(200, np.nan)]
    x[7] = 0, 0, value, np.nan
    assert risq.IsolationForest(device=device).fit(x).score_samples(x).argmin() == 7


def test_rows_that_cannot_be_told_apart_score_a_half(device):
    for rows in (1, 50):
        model = risq.IsolationForest(device=device).fit(np.ones((rows, 2)))
        np.testing.assert_allclose(model.score_samples([[1, 1], [5, np.nan]]), -0.5)


def test_rows_of_weight_zero_are_as_if_absent(device):
    x, is_odd = cloud(400)
    model = risq.IsolationForest(n_estimators=10, contamination=0.1, device=device)
    without = saved(model.fit(x[~is_odd]))
    assert saved(model.fit(x, sample_weight=1.0 - is_odd)) == without


def test_a_warm_start_gives_the_model_of_one_fit(device):
    x, _ = cloud(400)
    model = risq.IsolationForest(n_estimators=4, contamination=0.1, warm_start=True, device=device)
    grown = saved(model.fit(x).set_params(n_estimators=9).fit(x))
    assert saved(model.set_params(warm_start=False).fit(x)) == grown


def test_sparse_input_is_dense_input_with_zeros(device):
    x, _ = cloud(400)
    x = np.where(np.abs(x) > 1.5, x, 0)
    model = risq.IsolationForest(n_estimators=10, contamination=0.1, device=device)
    assert saved(model.fit(sparse.csc_array(x))) == saved(model.fit(x))


def test_more_samples_than_rows_get_a_warning():
    with pytest.warns(risq.InputWarning, match="more than the 100 rows"):
        assert risq.IsolationForest(max_samples=500).fit(cloud(100)[0]).max_samples_ == 100


@pytest.mark.parametrize(
    "parameters",
    [{"contamination": 0}, {"contamination": 0.6}, {"max_samples": 1.5}, {"max_features": 0}],
    ids=str,
)
def test_a_bad_parameter_is_named(parameters):
    with pytest.raises(risq.InputError, match=f"{next(iter(parameters))} must be"):
        risq.IsolationForest(**parameters).fit(cloud(100)[0])


def test_text_is_refused():
    with pytest.raises(risq.InputError, match='"shop" is categorical'):
        risq.IsolationForest().fit({"shop": ["a", "b"], "amount": [1.0, 2.0]})


def test_files_are_the_same_on_cpu_and_gpu(cuda):
    rng = np.random.default_rng(0)
    x, _ = cloud(20_000)
    x[rng.random(x.shape) < 0.02] = np.nan
    for seed in range(12):
        model = risq.IsolationForest(
            n_estimators=20,
            max_samples=["auto", 3, 0.5][seed % 3],
            max_features=int(rng.integers(1, 7)),
            bootstrap=seed % 2 == 0,
            contamination=rng.uniform(0.001, 0.5),
            random_state=seed,
        )
        weights = rng.choice([0, 0.1, 1, 30], len(x)) if seed >= 6 else None
        on_cpu, on_gpu = (
            saved(model.set_params(device=where).fit(x, sample_weight=weights))
            for where in ("cpu", cuda)
        )
        assert on_cpu == on_gpu, seed
