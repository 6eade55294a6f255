"""k-means and neighbours against PyTorch on the card, and with DBSCAN against scikit-learn.

The input is the standardised table, in float32. A time counts only if the result is the peer's.
"""

import functools
import importlib
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import sklearn
from sklearn import cluster, neighbors

import risq
from harness import Bench, Comparison, Timing, on_card, on_host, peak_of

ROWS, COLUMNS = 1_000_000, 50
CLUSTERS, ROUNDS = 256, 20
QUERIES, NEAREST, QUERIES_AT_ONCE = 10_000, 10, 2_000
SCANNED_ROWS, SCANNED_COLUMNS = 200_000, 16


def means(library: Any, x: Any, **settings: Any) -> Any:
    model = library.KMeans(
        CLUSTERS, init=x[:CLUSTERS], n_init=1, max_iter=ROUNDS, tol=0, **settings
    )
    return model.fit(x).cluster_centers_


def torch_means(torch: Any, x: Any) -> Any:
    centres = x[:CLUSTERS].clone()
    for _ in range(ROUNDS):
        labels = torch.addmm((centres * centres).sum(1), x, centres.T, alpha=-2).argmin(1)
        sizes = torch.bincount(labels, minlength=CLUSTERS).clamp(min=1)
        centres = torch.zeros_like(centres).index_add_(0, labels, x) / sizes[:, None]
    return centres


def judge_means(x: Any, ours: Any, theirs: Any) -> tuple[bool, str]:
    """Rounding sends a few rows of the peer's another way, so the centres are not quite equal."""
    search = neighbors.NearestNeighbors(n_neighbors=1, algorithm="brute")
    own, other = (np.square(search.fit(each).kneighbors(x)[0]).sum() for each in (ours, theirs))
    return own / other < 1 + 1e-4, f"inertia {own / other:.6f} of the peer's"


def nearest(library: Any, x: Any, **settings: Any) -> Any:
    model = library.NearestNeighbors(n_neighbors=NEAREST, algorithm="brute", **settings)
    return model.fit(x).kneighbors(x[:QUERIES])[1]


def torch_nearest(torch: Any, x: Any) -> Any:
    squares = (x * x).sum(1)
    batches = x[:QUERIES].split(QUERIES_AT_ONCE)
    gaps = (torch.addmm(squares, batch, x.T, alpha=-2) for batch in batches)
    return torch.cat([each.topk(NEAREST, largest=False)[1] for each in gaps])


def judge_nearest(x: Any, ours: Any, theirs: Any) -> tuple[bool, str]:
    asked = x[: len(ours), None].astype(np.float64)
    own, other = (np.sort(np.linalg.norm(x[rows] - asked, axis=2)) for rows in (ours, theirs))
    return bool((own <= other).all()), f"none further; {np.mean(ours == theirs):.3%} the same"


def scan(library: Any, x: Any, **settings: Any) -> Any:
    return library.DBSCAN(2.0, min_samples=10, **settings).fit(x).labels_


def judge_scan(x: Any, ours: Any, theirs: Any) -> tuple[bool, str]:
    differing = int((ours != theirs).sum())
    return differing == 0, f"{differing} of {len(x):,} labels differ; {ours.max() + 1} clusters"


@dataclass(frozen=True)
class Workload:
    name: str
    fit: Callable[..., Any]
    module: Any
    """scikit-learn's."""
    judge: Callable[[Any, Any, Any], tuple[bool, str]]
    required_on_card: float
    in_torch: Callable[[Any, Any], Any] | None = None


WORKLOADS = (
    Workload("k-means", means, cluster, judge_means, 2, torch_means),
    Workload("neighbours", nearest, neighbors, judge_nearest, 3, torch_nearest),
    Workload("DBSCAN", scan, cluster, judge_scan, 100),
)


def measure(bench: Bench, workload: Workload, x: Any) -> None:
    @functools.cache
    def usual() -> tuple[str, Timing]:
        settings = {} if workload.fit is means else {"n_jobs": -1}
        work = functools.partial(workload.fit, workload.module, **settings)
        timing = bench.time(lambda: work(x), lambda: work(x[:QUERIES]))
        return f"scikit-learn {sklearn.__version__}", timing

    def record(name: str, ours: Timing, peer: tuple[str, Timing], least: float, note: str) -> None:
        agrees, check = workload.judge(x, on_host(ours.result), on_host(peer[1].result))
        bench.record(
            Comparison(name, ours.seconds, peer[0], peer[1].seconds, least, agrees, check + note)
        )

    if bench.wants(name := f"GPU {workload.name}", on_gpu=True):
        there = on_card(x)[0]
        ours = bench.time(work := functools.partial(workload.fit, risq, there, device="cuda"))
        peak = peak_of(work)
        if workload.in_torch:
            torch = importlib.import_module("torch")
            work = functools.partial(workload.in_torch, torch, torch.from_dlpack(there))
            torch.cuda.empty_cache()
            peak += f"; the peer's {peak_of(work)}"
            peer = f"PyTorch {torch.__version__}", bench.time(work)
        else:
            peer = usual()
        record(name, ours, peer, workload.required_on_card, f"; {peak}")
    if bench.wants(name := f"CPU {workload.name}", on_gpu=False):
        record(name, bench.time(lambda: workload.fit(risq, x, device="cpu")), usual(), 1, "")


def main() -> int:
    bench = Bench(__doc__, can_scale=True)
    x, _ = bench.standardised_table(ROWS, COLUMNS)
    scanned = np.ascontiguousarray(x[: bench.scaled(SCANNED_ROWS), :SCANNED_COLUMNS])
    for workload in WORKLOADS:
        measure(bench, workload, scanned if workload.fit is scan else x)
    return bench.finish()


if __name__ == "__main__":
    sys.exit(main())
