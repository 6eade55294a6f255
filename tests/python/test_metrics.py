import numpy as np
import pytest
from sklearn import metrics as peer

import risq


def peer_ks(labels, scores, sample_weight):
    false_rate, true_rate, _ = peer.roc_curve(labels, scores, sample_weight=sample_weight)
    return np.abs(true_rate - false_rate).max()


PEERS = {
    "roc_auc_score": peer.roc_auc_score,
    "average_precision_score": peer.average_precision_score,
    "ks_score": peer_ks,
    "log_loss": peer.log_loss,
}


@pytest.mark.parametrize("name", PEERS)
@pytest.mark.parametrize("digits", [1, 12], ids=["tied", "distinct"])
@pytest.mark.parametrize("weighted", [False, True])
def test_metrics_match_scikit_learn_in_any_row_order(name, digits, weighted, device):
    rng = np.random.default_rng(3)
    scores = rng.random(5000).round(digits)
    labels = rng.random(5000) < 0.05 + scores / 3
    weights = rng.lognormal(size=5000) if weighted else None

    def compute(rows):
        chosen = weights[rows] if weighted else None
        metric = getattr(risq.metrics, name)
        return metric(labels[rows], scores[rows], sample_weight=chosen, device=device)

    value = compute(slice(None))
    assert value == pytest.approx(PEERS[name](labels, scores, sample_weight=weights), rel=1e-7)
    assert value == compute(rng.permutation(5000))
    assert risq.last_usage().device.startswith(device)


def test_log_loss_takes_both_columns_of_predict_proba():
    both = np.array([[0.9, 0.1], [0.3, 0.7]])
    assert risq.metrics.log_loss([0, 1], both) == pytest.approx(peer.log_loss([0, 1], both))


@pytest.mark.parametrize(
    ("labels", "scores"),
    [
        ([0, 2], [0.1, 0.2]),
        ([1, 1], [0.1, 0.2]),
        ([0, 1], [0.1]),
        ([0, 1], [0.1, None]),
        (["a", "b"], [0, 1]),
    ],
)
def test_an_undefined_auc_is_an_error(labels, scores):
    with pytest.raises(risq.InputError):
        risq.metrics.roc_auc_score(labels, scores)
