"""200M events from Parquet to scores, by `risq train` and `risq score`, under memory limits.

The peer is risq itself with no limit. A run is too long to repeat, so each is timed once, after a
small one has started CUDA. The files go to the temporary folder, and take about 8 GB.
"""

import contextlib
import hashlib
import io
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

import risq
from harness import Bench, Comparison, in_mebibytes, peak_device_bytes
from risq.cli.app import run

ROWS = 200_000_000
FILES = 20
TREES = 100
ROOMY, TIGHT = 8 << 30, 2 << 30


def write_events(workloads: Any, rows: int, folder: Path) -> None:
    events = pa.table(workloads.events(rows))
    size = -(-rows // FILES)
    folder.mkdir()

    def write(number: int) -> None:
        pq.write_table(events.slice(number * size, size), folder / f"{number:02}.parquet")

    with ThreadPoolExecutor() as pool:
        list(pool.map(write, range(FILES)))


def write_job(workloads: Any, trees: int, path: Path) -> None:
    features = "".join(f'{name} = "{text}"\n' for name, text in workloads.window_features().items())
    model = f"n_estimators = {trees}\nmax_depth = 6\nlearning_rate = 0.1\n"
    path.write_text(f'time = "time"\nlabel = "fraud"\n[features]\n{features}[model]\n{model}')


@dataclass(frozen=True)
class Run:
    seconds: float
    peak: int
    """How far the card's free memory fell."""
    digests: list[str]
    profile: Any

    def check(self, unlimited: "Run") -> tuple[bool, str]:
        peaks = f"peak {in_mebibytes(self.peak)}; with no limit {in_mebibytes(unlimited.peak)}"
        return self.digests == unlimited.digests, f"the bytes of the model and the scores; {peaks}"


def train_and_score(job: Path, events: Path, limit: int | None) -> Run:
    outputs = [job.with_name("model.risq"), job.with_name("scores.parquet")]
    flags = ["--device", "cuda", *(["--memory-limit", f"{limit >> 20}MiB"] if limit else [])]

    def work() -> None:
        for command, first, output in (("train", job, outputs[0]), ("score", *outputs)):
            with contextlib.redirect_stdout(io.StringIO()):
                if run([command, str(first), str(events), "-o", str(output), *flags]):
                    raise RuntimeError(f"risq {command} failed")

    risq.release_memory()
    start = time.perf_counter()
    with risq.profile() as profile:
        peak = peak_device_bytes(work)
    seconds = time.perf_counter() - start
    stages = (f"{name} {profile.stages[name].seconds:.1f} s" for name in ("boosting", "writing"))
    peaks = f"peaks {in_mebibytes(peak)} card, {in_mebibytes(profile.peak_host)} host"
    print(f"{' '.join(flags)}: {seconds:.1f} s in all; {', '.join(stages)}; {peaks}")
    digests = [hashlib.sha256(output.read_bytes()).hexdigest() for output in outputs]
    return Run(seconds, peak, digests, profile)


def per_byte_as_rate(seconds: float) -> str:
    return f"{1e-9 / seconds:.1f} GB/s"


def main() -> int:
    bench = Bench(__doc__, can_scale=True)
    if not bench.wants("out of core", on_gpu=True):
        return bench.finish()
    with tempfile.TemporaryDirectory() as name:
        job, events, few = (Path(name, each) for each in ("job.toml", "events", "few"))
        write_job(bench.workloads, TREES, job)
        write_events(bench.workloads, 100_000, few)
        write_events(bench.workloads, bench.scaled(ROWS), events)
        train_and_score(job, few, None)
        unlimited, roomy, tight = (
            train_and_score(job, events, limit and bench.scaled(limit))
            for limit in (None, ROOMY, TIGHT)
        )
    bench.repeats = 1
    times = roomy.seconds, "no limit", unlimited.seconds, 1 / 3
    bench.record(Comparison("Parquet to scores under 8 GiB", *times, *roomy.check(unlimited)))
    boosting = tight.profile.stages["boosting"]
    pinned = risq.transfer_rates("cuda").pinned_upload
    rates = boosting.seconds / boosting.bytes_uploaded, "a pinned upload", 1 / pinned, 0.7
    workload = f"bins streamed under 2 GiB, in {tight.seconds:.0f} s overall"
    bench.record(Comparison(workload, *rates, *tight.check(unlimited), per_byte_as_rate))
    return bench.finish()


if __name__ == "__main__":
    sys.exit(main())
