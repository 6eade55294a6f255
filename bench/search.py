"""A grid search of boosting against scikit-learn's GridSearchCV around XGBoost.

Both sides have the same stratified folds, are scored by AUC, and do not refit. On the GPU the data
is there already, and XGBoost is scored by a function that predicts there. On the CPU the peer is
tried on three settings with a fit on each core and with all the cores on each fit, and takes the
faster way. It takes minutes, so it is timed once, after a warm-up on a few rows. A time
counts only if our best and mean AUC are within 0.001 of the peer's or above; for few rows, 0.005.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import xgboost
from sklearn import model_selection
from sklearn.metrics import roc_auc_score

import risq
from harness import LEAST_MARGIN, Bench, Comparison, Timing, on_card

GRID = {
    "max_depth": [3, 4, 5, 6, 7],
    "learning_rate": [0.05, 0.1, 0.15, 0.2, 0.3],
    "reg_lambda": [1, 10],
}
TREES = 100
FOLDS = 5
WARM_UP_ROWS = 5_000
WARM_UP_GRID = {"max_depth": [3]}
TRIAL_GRID = {"max_depth": [4, 5, 6]}
FEW_ROWS = 100_000
MARGIN_FOR_FEW_ROWS = 0.005
PEER = f"GridSearchCV, XGBoost {xgboost.__version__}"


def search_risq(x: Any, y: Any, device: str, n_jobs: int | None = None, grid: Any = GRID) -> Any:
    model = risq.BoostedClassifier(n_estimators=TREES, device=device, n_jobs=n_jobs)
    search = risq.model_selection.GridSearchCV(
        model, grid, scoring="roc_auc", cv=FOLDS, refit=False
    )
    return search.fit(x, y).cv_results_["mean_test_score"]


def auc_from_card(model: Any, x: Any, y: Any) -> float:
    return float(roc_auc_score(y, model.get_booster().inplace_predict(x).get()))


def search_peer(x: Any, y: Any, device: str, processes: int | None, grid: Any = GRID) -> Any:
    model = xgboost.XGBClassifier(
        n_estimators=TREES, device=device, n_jobs=1 if processes else None
    )
    scoring = auc_from_card if device == "cuda" else "roc_auc"
    search = model_selection.GridSearchCV(
        model, grid, scoring=scoring, cv=FOLDS, refit=False, n_jobs=processes, error_score="raise"
    )
    return search.fit(x, y).cv_results_["mean_test_score"]


def time_once(work: Callable[[], Any]) -> Timing:
    """Scores come back to the host, so the GPU is idle when a search returns."""
    start = time.perf_counter()
    result = work()
    return Timing(time.perf_counter() - start, result)


def time_peer(x: Any, y: Any, device: str, processes: int | None, grid: Any = GRID) -> Timing:
    search_peer(x[:WARM_UP_ROWS], y[:WARM_UP_ROWS], device, processes, WARM_UP_GRID)
    return time_once(lambda: search_peer(x, y, device, processes, grid))


def compare(bench: Bench, device: str, rows: int, columns: int, required: float) -> None:
    rows = bench.scaled(rows)
    name = f"{'GPU' if device == 'cuda' else 'CPU'} search, {rows:,} x {columns}"
    if not bench.wants(name, on_gpu=device == "cuda"):
        return
    x, y = bench.workloads.table(rows, columns)
    given = on_card(x, y) if device == "cuda" else [x, y]
    ours = bench.time(
        lambda: search_risq(*given, device),
        warm_up=lambda: search_risq(*given, device, grid=WARM_UP_GRID),
    )
    processes = None
    if device == "cpu":
        processes = min((-1, None), key=lambda n: time_peer(x, y, device, n, TRIAL_GRID).seconds)
    peer = time_peer(given[0], y, device, processes)
    margin = MARGIN_FOR_FEW_ROWS if rows < FEW_ROWS else LEAST_MARGIN
    pairs = {how.__name__: (how(ours.result), how(peer.result)) for how in (np.max, np.mean)}
    agrees = all(own >= other - margin for own, other in pairs.values())
    check = "; ".join(f"{how} AUC {own:.4f}, {other:.4f}" for how, (own, other) in pairs.items())
    bench.record(Comparison(name, ours.seconds, PEER, peer.seconds, required, agrees, check))


def compare_workers(bench: Bench, rows: int, columns: int) -> None:
    name = f"workers on the GPU, {rows:,} x {columns}"
    if not bench.wants(name, on_gpu=True):
        return
    given = on_card(*bench.workloads.table(rows, columns))
    several = bench.time(lambda: search_risq(*given, "cuda"))
    one = bench.time(lambda: search_risq(*given, "cuda", n_jobs=1))
    agrees = np.array_equal(several.result, one.result)
    peer = "risq, one fit at a time"
    bench.record(Comparison(name, several.seconds, peer, one.seconds, 1, agrees, "the same bits"))


def main() -> int:
    bench = Bench(__doc__, can_scale=True)
    compare(bench, "cuda", 500_000, 300, required=6)
    compare_workers(bench, 10_000, 50)
    compare(bench, "cpu", 10_000, 50, required=1)
    return bench.finish()


if __name__ == "__main__":
    sys.exit(main())
