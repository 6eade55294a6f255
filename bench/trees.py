"""Boosted trees against XGBoost on the GPU, and against XGBoost and LightGBM on the CPU.

Fits include binning. A time counts only at equal quality: a held-out AUC no lower than XGBoost's
mean over max_bin 250 to 261, less the larger of 0.001 and three of its standard deviations.

A fit that samples differs more from seed to seed than that, in either library. So each is then
judged by its mean over twelve seeds, and the margin is three standard errors of their difference.
"""

import functools
import importlib
import statistics
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import xgboost
from sklearn.metrics import roc_auc_score

import risq
from harness import (
    LEAST_MARGIN,
    Bench,
    Comparison,
    in_mebibytes,
    judge_seeds,
    on_card,
    peak_device_bytes,
)

TREES = 100
SEEDS = 12
XGBOOST = f"XGBoost {xgboost.__version__}"


def drop_values(x: Any) -> None:
    x[np.random.default_rng(len(x)).random(x.shape, dtype=np.float32) < 0.3] = np.nan


def make_flags(x: Any) -> None:
    x[:, ::2] = x[:, ::2] > 0.5


@dataclass(frozen=True)
class Fit:
    rows: int
    columns: int
    variant: str = "depth 6"
    options: Mapping[str, Any] = field(default_factory=dict)
    alter: Callable[[Any], None] | None = None

    @property
    def name(self) -> str:
        return f"{self.rows:,} x {self.columns}, {self.variant}"

    @property
    def settings(self) -> dict[str, Any]:
        """By the names that both libraries use."""
        return {"max_depth": 6, "learning_rate": 0.1, **self.options}

    def with_options(self, **options: Any) -> "Fit":
        return replace(self, options={**self.options, **options})

    def table(self, bench: Bench, rows: int, seed: int = 0) -> tuple[Any, Any]:
        x, y = bench.workloads.table(rows, self.columns, seed=seed)
        if self.alter:
            self.alter(x)
        return x, y

    def with_risq(self, x: Any, y: Any, device: str) -> risq.BoostedClassifier:
        return risq.BoostedClassifier(n_estimators=TREES, device=device, **self.settings).fit(x, y)

    def with_xgboost(self, x: Any, y: Any, device: str, max_bin: int = 256) -> xgboost.Booster:
        settings = {"objective": "binary:logistic", "max_bin": max_bin, "device": device}
        rows = xgboost.QuantileDMatrix(x, y, max_bin=max_bin)
        return xgboost.train({**settings, **self.settings}, rows, TREES)

    def with_lightgbm(self, x: Any, y: Any) -> Any:
        lightgbm = importlib.import_module("lightgbm")
        leaves = 2 ** self.settings["max_depth"]
        settings = {"objective": "binary", "num_leaves": leaves, "verbose": -1, **self.settings}
        return lightgbm.train(settings, lightgbm.Dataset(x, y), TREES)


def judge(
    bench: Bench, fit: Fit, model: risq.BoostedClassifier, x: Any, y: Any
) -> tuple[bool, str]:
    held_x, held_y = fit.table(bench, 200_000, seed=7)
    held = xgboost.DMatrix(held_x)
    device = "cuda" if bench.has_gpu else "cpu"
    if bench.has_gpu:
        x, y = on_card(x, y)
    peer_aucs = [
        roc_auc_score(held_y, fit.with_xgboost(x, y, device, max_bin).predict(held))
        for max_bin in range(250, 262)
    ]
    least = statistics.mean(peer_aucs) - max(LEAST_MARGIN, 3 * statistics.stdev(peer_aucs))
    auc = roc_auc_score(held_y, model.predict_proba(held_x)[:, 1])
    return auc >= least, f"AUC {auc:.4f}; XGBoost's {statistics.mean(peer_aucs):.4f}"


def judge_over_seeds(bench: Bench, fit: Fit, x: Any, y: Any) -> tuple[bool, str]:
    held_x, held_y = fit.table(bench, 200_000, seed=7)
    held = xgboost.DMatrix(held_x)
    fits = [fit.with_options(random_state=seed) for seed in range(SEEDS)]
    ours = [
        roc_auc_score(held_y, each.with_risq(x, y, "cuda").predict_proba(held_x)[:, 1])
        for each in fits
    ]
    peers = [roc_auc_score(held_y, each.with_xgboost(x, y, "cuda").predict(held)) for each in fits]
    return judge_seeds(ours, peers)


def fit_on_gpu(bench: Bench, fit: Fit, required: float) -> None:
    name = f"GPU fit, {fit.name}"
    if not bench.wants(name, on_gpu=True):
        return
    x, y = on_card(*fit.table(bench, fit.rows))
    ours = bench.time(lambda: fit.with_risq(x, y, "cuda"))
    peer = bench.time(lambda: fit.with_xgboost(x, y, "cuda"))
    if "subsample" in fit.options:
        quality = judge_over_seeds(bench, fit, x, y)
    else:
        quality = judge(bench, fit, ours.result, x, y)
    bench.record(Comparison(name, ours.seconds, XGBOOST, peer.seconds, required, *quality))


def memory_on_gpu(bench: Bench, fit: Fit) -> None:
    """It must come first, while neither library holds memory from an earlier fit."""
    name = f"GPU memory, {fit.name}"
    if not bench.wants(name, on_gpu=True):
        return
    x, y = on_card(*fit.table(bench, fit.rows))
    peaks = []
    for train in (fit.with_risq, fit.with_xgboost):
        train(x[:100], y[:100], "cuda")  # loads the kernels
        risq.release_memory()
        peaks.append(peak_device_bytes(functools.partial(train, x, y, "cuda")))
    check = "the peak beyond the input"
    bench.record(Comparison(name, peaks[0], XGBOOST, peaks[1], 1, True, check, in_mebibytes))


def fit_on_cpu(bench: Bench, fit: Fit, required: float) -> None:
    name = f"CPU fit, {fit.name}"
    if not bench.wants(name, on_gpu=False):
        return
    x, y = fit.table(bench, fit.rows)
    ours = bench.time(lambda: fit.with_risq(x, y, "cpu"))
    lightgbm = f"LightGBM {importlib.import_module('lightgbm').__version__}"
    peers = {
        XGBOOST: bench.time(lambda: fit.with_xgboost(x, y, "cpu")),
        lightgbm: bench.time(lambda: fit.with_lightgbm(x, y)),
    }
    quality = judge(bench, fit, ours.result, x, y)
    for peer, timing in peers.items():
        bench.record(Comparison(name, ours.seconds, peer, timing.seconds, required, *quality))


USUAL = Fit(1_000_000, 50)
LARGE = Fit(10_000_000, 50, "depth 8", {"max_depth": 8})
AWKWARD = (
    Fit(1_000_000, 50, "30% missing", alter=drop_values),
    Fit(1_000_000, 50, "half the columns 0/1", alter=make_flags),
    Fit(1_000_000, 50, "sampled", {"subsample": 0.5, "colsample_bytree": 0.5}),
    Fit(
        1_000_000, 50, "255 leaves", {"grow_policy": "lossguide", "max_leaves": 255, "max_depth": 0}
    ),
)


def main() -> int:
    bench = Bench(__doc__)
    memory_on_gpu(bench, LARGE)
    for fit in (USUAL, Fit(500_000, 300), LARGE):
        fit_on_gpu(bench, fit, required=5)
    for fit in AWKWARD:
        fit_on_gpu(bench, fit, required=3)
    fit_on_gpu(bench, Fit(10_000, 50), required=6)
    fit_on_cpu(bench, USUAL, required=1.3)
    return bench.finish()


if __name__ == "__main__":
    sys.exit(main())
