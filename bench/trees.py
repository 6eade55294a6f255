"""Boosted trees against XGBoost on the GPU, and against XGBoost and LightGBM on the CPU.

Fits include binning. A time counts only at equal quality: a held-out AUC no lower than XGBoost's
mean over max_bin 250 to 261, less the larger of 0.001 and three of its standard deviations.
"""

import importlib
import statistics
import sys
from typing import Any

import xgboost
from sklearn.metrics import roc_auc_score

import risq
from harness import Bench, Comparison

TREES = 100
RATE = 0.1
LEAST_MARGIN = 0.001  # of AUC
XGBOOST = f"XGBoost {xgboost.__version__}"


def fit_risq(x: Any, y: Any, depth: int, device: str) -> risq.BoostedClassifier:
    model = risq.BoostedClassifier(
        n_estimators=TREES, max_depth=depth, learning_rate=RATE, device=device
    )
    return model.fit(x, y)


def fit_xgboost(x: Any, y: Any, depth: int, device: str, max_bin: int = 256) -> xgboost.Booster:
    settings = {
        "objective": "binary:logistic",
        "tree_method": "hist",
        "max_depth": depth,
        "eta": RATE,
        "max_bin": max_bin,
        "device": device,
    }
    return xgboost.train(settings, xgboost.QuantileDMatrix(x, y, max_bin=max_bin), TREES)


def fit_lightgbm(x: Any, y: Any, depth: int) -> Any:
    lightgbm = importlib.import_module("lightgbm")
    settings = {
        "objective": "binary",
        "max_depth": depth,
        "num_leaves": 2**depth,
        "learning_rate": RATE,
        "verbose": -1,
    }
    return lightgbm.train(settings, lightgbm.Dataset(x, y), TREES)


def on_card(*arrays: Any) -> list[Any]:
    return [importlib.import_module("cupy").asarray(array) for array in arrays]


def judge(bench: Bench, model: risq.BoostedClassifier, x: Any, y: Any) -> tuple[bool, str]:
    held_x, held_y = bench.workloads.table(200_000, x.shape[1], seed=7)
    device = "cuda" if bench.has_gpu else "cpu"
    peer_aucs = []
    for max_bin in range(250, 262):
        peer = fit_xgboost(x, y, model.max_depth, device, max_bin)
        peer_aucs.append(roc_auc_score(held_y, peer.predict(xgboost.DMatrix(held_x))))
    least = statistics.mean(peer_aucs) - max(LEAST_MARGIN, 3 * statistics.stdev(peer_aucs))
    auc = roc_auc_score(held_y, model.predict_proba(held_x)[:, 1])
    return auc >= least, f"AUC {auc:.4f}; XGBoost's {statistics.mean(peer_aucs):.4f}"


def fit_on_gpu(bench: Bench, rows: int, columns: int, depth: int, required: float) -> None:
    name = f"GPU fit, {rows:,} x {columns}, depth {depth}"
    if not bench.wants(name, on_gpu=True):
        return
    x, y = on_card(*bench.workloads.table(rows, columns))
    ours = bench.time(lambda: fit_risq(x, y, depth, "cuda"))
    peer = bench.time(lambda: fit_xgboost(x, y, depth, "cuda"))
    quality = judge(bench, ours.result, x, y)
    bench.record(Comparison(name, ours.seconds, XGBOOST, peer.seconds, required, *quality))


def predict_on_gpu(bench: Bench, rows: int, columns: int, depth: int, required: float) -> None:
    name = f"GPU predict, {rows:,} x {columns}, depth {depth}"
    if not bench.wants(name, on_gpu=True):
        return
    x, y = on_card(*bench.workloads.table(rows, columns))
    model = fit_risq(x, y, depth, "cuda")
    booster = fit_xgboost(x, y, depth, "cuda")
    ours = bench.time(lambda: model.predict_proba(x))
    peer = bench.time(lambda: booster.inplace_predict(x))
    auc, peer_auc = (
        roc_auc_score(y[::10].get(), scores[::10].get())
        for scores in (ours.result[:, 1], peer.result)
    )
    quality = auc >= peer_auc - LEAST_MARGIN, f"AUC {auc:.4f}; XGBoost's {peer_auc:.4f}"
    bench.record(Comparison(name, ours.seconds, XGBOOST, peer.seconds, required, *quality))


def fit_on_cpu(bench: Bench, rows: int, columns: int, depth: int, required: float) -> None:
    name = f"CPU fit, {rows:,} x {columns}, depth {depth}"
    if not bench.wants(name, on_gpu=False):
        return
    x, y = bench.workloads.table(rows, columns)
    ours = bench.time(lambda: fit_risq(x, y, depth, "cpu"))
    lightgbm = f"LightGBM {importlib.import_module('lightgbm').__version__}"
    peers = {
        XGBOOST: bench.time(lambda: fit_xgboost(x, y, depth, "cpu")),
        lightgbm: bench.time(lambda: fit_lightgbm(x, y, depth)),
    }
    quality = judge(bench, ours.result, x, y)
    for peer, timing in peers.items():
        bench.record(Comparison(name, ours.seconds, peer, timing.seconds, required, *quality))


def main() -> int:
    bench = Bench(__doc__)
    fit_on_gpu(bench, 1_000_000, 50, depth=6, required=2)
    fit_on_gpu(bench, 500_000, 300, depth=6, required=1.5)
    fit_on_gpu(bench, 10_000_000, 50, depth=8, required=2)
    predict_on_gpu(bench, 10_000_000, 50, depth=6, required=1)
    fit_on_cpu(bench, 1_000_000, 50, depth=6, required=0.7)
    return bench.finish()


if __name__ == "__main__":
    sys.exit(main())
