"""PCA against PyTorch on the card and scikit-learn on the CPU, and UMAP against umap-learn.

The input is the standardised table, in float32. PCA's time counts only if its coordinates are as
near to scikit-learn's float64 fit as scikit-learn's own float32 ones; UMAP's, only if its
trustworthiness is no more than 0.01 under umap-learn's.
"""

import functools
import importlib
import sys
import warnings
from typing import Any

import numpy as np
import sklearn
from sklearn import datasets, decomposition
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

import risq
from harness import Bench, Comparison, Timing, on_card, on_host, peak_of

PCA_SHAPE, COMPONENTS = (500_000, 300), 20
UMAP_SHAPE = 200_000, 50
WARM_UP_ROWS = 5_000
NEIGHBORS, JUDGED_ROWS, MOST_LOSS = 15, 2_000, 0.01
LAYOUTS = {"default": True, "new": False}
"""Each of umap-learn's, by its `compatibility_layout`."""
BUNDLED = ("iris", "wine", "breast_cancer", "diabetes", "digits")


def trustworthiness(x: Any, embedding: Any) -> float:
    """scikit-learn's, as a mean over the first rows alone: all of them would need rows² ranks."""
    judged, squares = min(JUDGED_ROWS, len(x)), (x * x).sum(axis=1)
    search = NearestNeighbors(n_neighbors=NEIGHBORS + 1).fit(embedding)
    excess = 0
    for row, near in enumerate(search.kneighbors(embedding[:judged], return_distance=False)):
        distances = squares - 2 * (x @ x[row])
        distances[row] = np.inf
        others = distances[near[near != row][:NEIGHBORS]]
        excess += sum(max(np.count_nonzero(distances < d) + 1 - NEIGHBORS, 0) for d in others)
    return float(1 - 2 * excess / (judged * NEIGHBORS * (2 * len(x) - 3 * NEIGHBORS - 1)))


def torch_pca(torch: Any, x: Any) -> Any:
    centred = x - x.mean(0)
    return centred @ torch.linalg.eigh(centred.T @ centred)[1][:, -COMPONENTS:]


def compare_pca(bench: Bench) -> None:
    places = [name for name in ("GPU", "CPU") if bench.wants(f"{name} PCA", on_gpu=name == "GPU")]
    if not places:
        return
    x, _ = bench.standardised_table(*PCA_SHAPE)
    exact = decomposition.PCA(COMPONENTS).fit_transform(x.astype(np.float64))
    usual = bench.time(lambda: decomposition.PCA(COMPONENTS).fit_transform(x))
    most_gap = np.abs(usual.result - exact).max()

    def judge(ours: Timing) -> tuple[bool, str]:
        gap = np.abs(on_host(ours.result) - exact).max()
        return gap <= most_gap, f"within {gap:.1e} of float64; scikit-learn {most_gap:.1e}"

    def fit(given: Any, device: str) -> Any:
        return risq.PCA(COMPONENTS, device=device).fit_transform(given)

    if "GPU" in places:
        torch, (there,) = importlib.import_module("torch"), on_card(x)
        ours = bench.time(work := functools.partial(fit, there, "cuda"))
        peer = bench.time(functools.partial(torch_pca, torch, torch.from_dlpack(there)))
        agrees, check = judge(ours)
        figures = ours.seconds, f"PyTorch {torch.__version__}", peer.seconds, 1
        bench.record(Comparison("GPU PCA", *figures, agrees, f"{check}; {peak_of(work)}"))
    if "CPU" in places:
        ours = bench.time(functools.partial(fit, x, "cpu"))
        figures = ours.seconds, f"scikit-learn {sklearn.__version__}", usual.seconds, 1
        bench.record(Comparison("CPU PCA", *figures, *judge(ours)))


def umap_learn(x: Any, layout: str) -> Any:
    """With no seed, which would hold it to one thread."""
    with warnings.catch_warnings(action="ignore"):
        umap = importlib.import_module("umap")
        return umap.UMAP(compatibility_layout=LAYOUTS[layout]).fit_transform(x)


def compare_umap(bench: Bench, x: Any, rows: list[tuple[str, str, float]]) -> None:
    """`rows` are as Bench.on_both gives them."""
    peers = {}
    for layout in LAYOUTS:
        warm_up = functools.partial(umap_learn, x[:WARM_UP_ROWS], layout)
        peer = bench.time(functools.partial(umap_learn, x, layout), warm_up)
        peers[f"umap-learn, {layout} layout"] = peer.seconds, trustworthiness(x, peer.result)
    for name, device, ratio in rows:
        given = on_card(x)[0] if device == "cuda" else x
        ours = bench.time(work := functools.partial(risq.UMAP(device=device).fit_transform, given))
        trust = trustworthiness(x, on_host(ours.result))
        peak = f"; {peak_of(work)}" if device == "cuda" else ""
        for label, (seconds, theirs) in peers.items():
            check = f"trustworthiness {trust:.4f}; the peer's {theirs:.4f}{peak}"
            figures = ours.seconds, label, seconds, ratio, trust >= theirs - MOST_LOSS
            bench.record(Comparison(name, *figures, check))


def main() -> int:
    bench = Bench(__doc__, can_scale=True)
    compare_pca(bench)
    if wanted := list(bench.on_both("UMAP", 60)):
        compare_umap(bench, bench.standardised_table(*UMAP_SHAPE)[0], wanted)
    for name in BUNDLED:
        if bench.wants(workload := f"CPU layout of {name}", on_gpu=False):
            x = getattr(datasets, f"load_{name}")().data
            x = x if name == "digits" else StandardScaler().fit_transform(x)
            compare_umap(bench, x, [(workload, "cpu", 1)])
    return bench.finish()


if __name__ == "__main__":
    sys.exit(main())
