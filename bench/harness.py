"""What every benchmark shares: its arguments, the inputs, timing and the table of results."""

import argparse
import importlib.util
import math
import os
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from sklearn.preprocessing import StandardScaler

import risq

LEAST_REPEATS = 3
LEAST_MARGIN = 0.001  # of AUC
WATCH_SECONDS = 0.0005


def in_seconds(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms" if seconds < 1 else f"{seconds:.2f} s"


def in_mebibytes(size: float) -> str:
    return f"{size / 2**20:,.0f} MiB"


@dataclass(frozen=True)
class Timing:
    seconds: float
    result: Any


@dataclass(frozen=True)
class Comparison:
    workload: str
    cost: float
    peer: str
    peer_cost: float
    required: float
    """The least ratio of the peer's cost to ours."""
    agrees: bool
    """Whether the result is as good as the peer's. If not, the time does not count."""
    check: str
    """What was compared, for the reader."""
    spell: Callable[[float], str] = in_seconds

    @property
    def ratio(self) -> float:
        return self.peer_cost / self.cost

    @property
    def verdict(self) -> str:
        if not self.agrees:
            return "WRONG"
        return "ok" if self.ratio >= self.required else "SLOW"


def judge_seeds(aucs: list[float], peer_aucs: list[float]) -> tuple[bool, str]:
    """For fits that draw at random: whether our mean AUC is within three standard errors of the
    peer's or above it, taking our spread for both."""
    error = statistics.stdev(aucs) * math.sqrt(1 / len(aucs) + 1 / len(peer_aucs))
    least = statistics.mean(peer_aucs) - max(LEAST_MARGIN, 3 * error)
    spreads = (f"{statistics.mean(a):.4f} ± {statistics.stdev(a):.4f}" for a in (aucs, peer_aucs))
    return statistics.mean(aucs) >= least, "AUC {}; the peer's {}".format(*spreads)


def has_gpu() -> bool:
    try:
        risq.Frame({}, device="cuda")
    except risq.DeviceError:
        return False
    return True


def on_card(*arrays: Any) -> list[Any]:
    return [importlib.import_module("cupy").asarray(array) for array in arrays]


def on_host(array: Any) -> Any:
    """A NumPy array, from one of CuPy's or PyTorch's too."""
    if hasattr(array, "cpu"):
        return array.cpu().numpy()
    return array.get() if hasattr(array, "get") else array


def peak_device_bytes(work: Callable[[], Any]) -> int:
    """How far the card's free memory falls while `work` runs, watched from another thread."""
    runtime = _cuda_runtime()
    finished = threading.Event()

    def least_free() -> int:
        least: int = runtime.memGetInfo()[0]
        while not finished.wait(WATCH_SECONDS):
            least = min(least, runtime.memGetInfo()[0])
        return least

    before: int = runtime.memGetInfo()[0]
    with ThreadPoolExecutor(1) as pool:
        watch = pool.submit(least_free)
        try:
            work()
        finally:
            finished.set()
        return before - watch.result()


def peak_of(work: Callable[[], Any]) -> str:
    """The same from an empty pool, in words."""
    risq.release_memory()
    return f"peak {in_mebibytes(peak_device_bytes(work))}"


class Bench:
    """One run of a benchmark script, set up from its command line."""

    def __init__(self, description: str | None, *, can_scale: bool = False) -> None:
        parser = argparse.ArgumentParser(description=description)
        shared = Path(os.environ.get("RISQ_SHARED") or Path(__file__).parents[2] / "shared")
        parser.add_argument(
            "--workloads",
            type=Path,
            default=os.environ.get("RISQ_WORKLOADS") or shared / "tools",
            help="the folder that holds workloads.py (or set RISQ_WORKLOADS)",
        )
        parser.add_argument("--repeats", type=int, default=LEAST_REPEATS, help="timed runs")
        parser.add_argument(
            "--only",
            nargs="+",
            default=[""],
            help="run the workloads with any of these in their name",
        )
        if can_scale:
            parser.add_argument(
                "--scale", type=float, default=1, help="multiplies the inputs' rows"
            )
        arguments = parser.parse_args()
        source = arguments.workloads / "workloads.py"
        if not source.is_file():
            parser.error(f"there is no {source}: pass --workloads")
        if arguments.repeats < LEAST_REPEATS:
            parser.error(f"--repeats must be at least {LEAST_REPEATS}")
        self.workloads = _load(source)
        self.repeats: int = arguments.repeats
        self.has_gpu = has_gpu()
        self._only: list[str] = arguments.only
        self._scale: float = arguments.scale if can_scale else 1
        self._comparisons: list[Comparison] = []
        self._log = Console(stderr=True, markup=False, highlight=False)

    def scaled(self, rows: int) -> int:
        return max(round(rows * self._scale), 1)

    def standardised_table(self, rows: int, columns: int) -> tuple[Any, Any]:
        x, y = self.workloads.table(self.scaled(rows), columns)
        return StandardScaler().fit_transform(x), y

    def wants(self, workload: str, *, on_gpu: bool) -> bool:
        if not any(part in workload for part in self._only):
            return False
        runs = self.has_gpu or not on_gpu
        self._log.print(workload if runs else f"{workload}: skipped, as there is no GPU")
        return runs

    def on_both(self, workload: str, required: float) -> Iterator[tuple[str, str, float]]:
        """The name, device and least ratio of each wanted row. `required` is the GPU's."""
        for place, device, least in (("GPU", "cuda", required), ("CPU", "cpu", 1)):
            if self.wants(name := f"{place} {workload}", on_gpu=device == "cuda"):
                yield name, device, least

    def time(self, work: Callable[[], Any], warm_up: Callable[[], Any] | None = None) -> Timing:
        """The median of the repeats after a warm-up, each until the GPU is idle."""
        times = []
        for run in (warm_up or work, *[work] * self.repeats):
            result = None  # so that the previous one is not freed on the clock
            self._synchronize()
            start = time.perf_counter()
            result = run()
            self._synchronize()
            times.append(time.perf_counter() - start)
        return Timing(statistics.median(times[1:]), result)

    def record(self, comparison: Comparison) -> None:
        self._comparisons.append(comparison)

    def finish(self) -> int:
        """Prints the results as a Markdown table, and returns an exit status."""
        headings = ("workload", "risq", "peer", "its cost", "ratio", "required", "check", "")
        table = Table(*headings, box=box.MARKDOWN)
        for row in self._comparisons:
            table.add_row(
                row.workload,
                row.spell(row.cost),
                row.peer,
                row.spell(row.peer_cost),
                f"{row.ratio:.1f}x",
                f"{row.required:g}x",
                row.check,
                row.verdict,
            )
        console = Console(width=200, markup=False, highlight=False)
        console.print(self._machine())
        console.print(table)
        return int(any(row.verdict != "ok" for row in self._comparisons))

    def _synchronize(self) -> None:
        if self.has_gpu:
            _cuda_runtime().deviceSynchronize()

    def _machine(self) -> str:
        card = _cuda_runtime().getDeviceProperties(0)["name"].decode() if self.has_gpu else "no GPU"
        return f"{card}, {len(os.sched_getaffinity(0))} cores; median of {self.repeats}"


def _cuda_runtime() -> Any:
    return importlib.import_module("cupy").cuda.runtime


def _load(source: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(source.stem, source)
    assert spec
    assert spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
