"""The whole job, host to host: 10M events, window features, 100 trees of depth 6, a score a row.

The peer is Polars and XGBoost on the GPU, by their best route: float32 columns are uploaded and
joined on the card, and only the scores are put back in input order.
"""

import importlib
import sys
import warnings
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import xgboost
from sklearn.metrics import roc_auc_score

import risq
from harness import LEAST_MARGIN, Bench, Comparison
from polars_windows import POLARS, by_user
from trees import TREES, USUAL, XGBOOST


def run_peer(events: pl.DataFrame, booster: xgboost.Booster | None = None) -> tuple[Any, Any]:
    """Fits unless given a booster. Returns it and the scores."""
    cupy = importlib.import_module("cupy")
    features, rows = by_user(events)
    narrow = features.cast(pl.Float32).fill_null(np.nan)
    x = cupy.stack([cupy.asarray(column.to_numpy()) for column in narrow], axis=1)
    order = cupy.asarray(rows.to_numpy())
    if booster is None:
        booster = USUAL.with_xgboost(x, cupy.asarray(events["fraud"].to_numpy())[order], "cuda")
    scores = cupy.empty(len(events), cupy.float32)
    scores[order] = booster.inplace_predict(x)
    return booster, scores.get()


def main() -> int:
    bench = Bench(__doc__)
    name = "main job, 10M events"
    if bench.wants(name, on_gpu=True):
        events = pa.table(bench.workloads.events(10_000_000))
        table = pl.DataFrame(events)
        model = risq.BoostedClassifier(n_estimators=TREES, **USUAL.settings)
        features = risq.Features(bench.workloads.window_features(), time="time")
        scorer = risq.Scorer(features, model, label="fraud", device="cuda")
        ours = bench.time(lambda: scorer.fit_predict(events))
        peer = bench.time(lambda: run_peer(table))

        held = pa.table(bench.workloads.events(1_000_000, seed=7))
        with warnings.catch_warnings(action="ignore"):  # neither side has a history
            auc = roc_auc_score(held["fraud"], scorer.predict(held))
        peer_auc = roc_auc_score(held["fraud"], run_peer(pl.DataFrame(held), peer.result[0])[1])
        check = auc >= peer_auc - LEAST_MARGIN, f"AUC {auc:.4f}; the peer's {peer_auc:.4f}"
        peers = f"{POLARS} + {XGBOOST}"
        bench.record(Comparison(name, ours.seconds, peers, peer.seconds, 10, *check))
    return bench.finish()


if __name__ == "__main__":
    sys.exit(main())
