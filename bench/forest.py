"""Random forests against scikit-learn's, which has all the cores.

Fits include binning. A time counts only at equal quality: a held-out AUC no lower than
scikit-learn's, less a margin for the luck of the draw. Its fits take minutes, so they are warmed
up on a few rows.
"""

import importlib
import sys
from typing import Any

import sklearn
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

import risq
from harness import Bench, Comparison

TREES = 100
COLUMNS = 50
WARM_UP_ROWS = 2_000
PEER = f"scikit-learn {sklearn.__version__}"


def fit_risq(x: Any, y: Any, depth: int | None, device: str) -> risq.RandomForestClassifier:
    model = risq.RandomForestClassifier(TREES, max_depth=depth, random_state=0, device=device)
    return model.fit(x, y)


def fit_peer(x: Any, y: Any, depth: int | None) -> RandomForestClassifier:
    return RandomForestClassifier(TREES, max_depth=depth, random_state=0, n_jobs=-1).fit(x, y)


def compare(
    bench: Bench, device: str, rows: int, depth: int | None, required: float, margin: float
) -> None:
    where = "GPU" if device == "cuda" else "CPU"
    name = f"{where} forest, {rows:,} x {COLUMNS}, depth {depth or 'unlimited'}"
    if not bench.wants(name, on_gpu=device == "cuda"):
        return
    x, y = bench.workloads.table(rows, COLUMNS)
    given = [importlib.import_module("cupy").asarray(a) if device == "cuda" else a for a in (x, y)]
    ours = bench.time(lambda: fit_risq(*given, depth, device))
    peer = bench.time(
        lambda: fit_peer(x, y, depth),
        warm_up=lambda: fit_peer(x[:WARM_UP_ROWS], y[:WARM_UP_ROWS], depth),
    )
    held_x, held_y = bench.workloads.table(200_000, COLUMNS, seed=7)
    auc, peer_auc = (
        roc_auc_score(held_y, timing.result.predict_proba(held_x)[:, 1]) for timing in (ours, peer)
    )
    quality = auc >= peer_auc - margin, f"AUC {auc:.4f}; scikit-learn's {peer_auc:.4f}"
    bench.record(Comparison(name, ours.seconds, PEER, peer.seconds, required, *quality))


def main() -> int:
    bench = Bench(__doc__)
    compare(bench, "cuda", 1_000_000, depth=12, required=200, margin=0.002)
    compare(bench, "cpu", 100_000, depth=12, required=1, margin=0.003)
    compare(bench, "cpu", 30_000, depth=None, required=1, margin=0.005)
    return bench.finish()


if __name__ == "__main__":
    sys.exit(main())
