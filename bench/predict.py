"""Predictions and SHAP values against XGBoost's, on the GPU and on the CPU.

Both libraries have the same trees: risq fits them, and XGBoost loads its export. A time counts only
if the results differ by at most 1e-5 of the largest.
"""

import sys
from typing import Any

import numpy as np
import xgboost

import risq
import risq.xgboost
from harness import Bench, Comparison, Timing, on_card, on_host
from trees import XGBOOST

TRAINING_ROWS = 200_000
COLUMNS = 50
SETTINGS = {"n_estimators": 100, "max_depth": 6, "learning_rate": 0.1}
TOLERANCE = 1e-5


def the_same_model(bench: Bench, device: str) -> tuple[Any, xgboost.Booster]:
    x, y = bench.workloads.table(TRAINING_ROWS, COLUMNS, seed=1)
    model = risq.BoostedClassifier(**SETTINGS, device=device).fit(x, y)
    peer = xgboost.Booster(model_file=risq.xgboost.Booster(model_file=model).save_raw("json"))
    peer.set_param({"device": device})
    return model, peer


def rows_on(bench: Bench, device: str, rows: int) -> Any:
    x, _ = bench.workloads.table(rows, COLUMNS)
    return x if device == "cpu" else on_card(x)[0]


def judge(bench: Bench, name: str, ours: Timing, peer: Timing, required: float) -> None:
    values, peer_values = on_host(ours.result), on_host(peer.result)
    error = float(np.abs(values - peer_values).max() / np.abs(peer_values).max())
    check = error <= TOLERANCE, f"differs by {error:.0e} of the largest"
    bench.record(Comparison(name, ours.seconds, XGBOOST, peer.seconds, required, *check))


def begin(bench: Bench, device: str, job: str, rows: int) -> str | None:
    """The workload's name, if it is to run."""
    name = f"{'CPU' if device == 'cpu' else 'GPU'} {job}, {rows:,} x {COLUMNS}, depth 6"
    return name if bench.wants(name, on_gpu=device != "cpu") else None


def predict(bench: Bench, device: str, rows: int, required: float) -> None:
    if name := begin(bench, device, "predict", rows):
        model, booster = the_same_model(bench, device)
        x = rows_on(bench, device, rows)
        ours = bench.time(lambda: model.predict_proba(x)[:, 1])
        judge(bench, name, ours, bench.time(lambda: booster.inplace_predict(x)), required)


def explain(bench: Bench, device: str, rows: int, required: float) -> None:
    """XGBoost's matrix is made off the clock. Its values can only come to the host, so on the GPU
    ours are downloaded on the clock too."""
    if name := begin(bench, device, "SHAP", rows):
        model, booster = the_same_model(bench, device)
        x = rows_on(bench, device, rows)
        matrix = xgboost.DMatrix(x)
        ours = bench.time(lambda: on_host(model.shap_values(x)))
        peer = bench.time(lambda: booster.predict(matrix, pred_contribs=True))
        judge(bench, name, ours, peer, required)


def main() -> int:
    bench = Bench(__doc__)
    predict(bench, "cuda", 10_000_000, required=5)
    explain(bench, "cuda", 100_000, required=1.5)
    predict(bench, "cpu", 1_000_000, required=1)
    explain(bench, "cpu", 10_000, required=1)
    return bench.finish()


if __name__ == "__main__":
    sys.exit(main())
