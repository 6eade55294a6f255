"""Random forests against scikit-learn's, which has all the cores.

Fits include binning. A time counts only at equal quality: a mean held-out AUC over several seeds
no lower than scikit-learn's, less the larger of 0.001 and three standard errors of the difference.
Its fits take minutes, so it is warmed up on a few rows, and each timed fit is one of its seeds.
"""

import sys
from collections.abc import Iterable
from typing import Any

import sklearn
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

import risq
from harness import Bench, Comparison, judge_seeds, on_card

TREES = 100
COLUMNS = 50
WARM_UP_ROWS = 2_000
SEEDS = 6
PEER = f"scikit-learn {sklearn.__version__}"


def fit_risq(x: Any, y: Any, depth: int | None, device: str, seed: int = 0) -> Any:
    model = risq.RandomForestClassifier(TREES, max_depth=depth, random_state=seed, device=device)
    return model.fit(x, y)


def fit_peer(x: Any, y: Any, depth: int | None, seed: int = 0) -> Any:
    return RandomForestClassifier(TREES, max_depth=depth, random_state=seed, n_jobs=-1).fit(x, y)


def judge(bench: Bench, ours: Iterable[Any], peers: Iterable[Any]) -> tuple[bool, str]:
    held_x, held_y = bench.workloads.table(200_000, COLUMNS, seed=7)
    aucs, peer_aucs = (
        [roc_auc_score(held_y, model.predict_proba(held_x)[:, 1]) for model in models]
        for models in (ours, peers)
    )
    return judge_seeds(aucs, peer_aucs)


def compare(bench: Bench, device: str, rows: int, depth: int | None, required: float) -> None:
    where = "GPU" if device == "cuda" else "CPU"
    name = f"{where} forest, {rows:,} x {COLUMNS}, depth {depth or 'unlimited'}"
    if not bench.wants(name, on_gpu=device == "cuda"):
        return
    x, y = bench.workloads.table(rows, COLUMNS)
    given = on_card(x, y) if device == "cuda" else [x, y]
    ours = bench.time(lambda: fit_risq(*given, depth, device))
    peers: list[Any] = []
    peer = bench.time(
        lambda: peers.append(fit_peer(x, y, depth, seed=len(peers))),
        warm_up=lambda: fit_peer(x[:WARM_UP_ROWS], y[:WARM_UP_ROWS], depth),
    )
    quality = judge(bench, (fit_risq(*given, depth, device, seed) for seed in range(SEEDS)), peers)
    bench.record(Comparison(name, ours.seconds, PEER, peer.seconds, required, *quality))


def main() -> int:
    bench = Bench(__doc__)
    compare(bench, "cuda", 1_000_000, depth=12, required=200)
    compare(bench, "cpu", 100_000, depth=12, required=1)
    compare(bench, "cpu", 30_000, depth=None, required=1)
    return bench.finish()


if __name__ == "__main__":
    sys.exit(main())
