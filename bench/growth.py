"""Runs each operation at one size and at ten times it, and compares processor time and memory.

It also measures the longest wait for a signal's handler, which is how long Ctrl-C can take.
Each run has a process of its own, with one thread. On a card, that thread spins while it waits, so
its time is the card's too, and the memory is the host's and the card's together.
"""

import argparse
import contextlib
import ctypes
import gc
import math
import multiprocessing
import os
import re
import resource
import signal
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

import risq
from growth_cases import CASES, PLACE, Case
from harness import in_mebibytes, in_seconds

FACTOR = 10
# Sorting and falling out of the caches cost up to this much more than the exponent says.
SLACK = 0.5
# Below these, a ratio says more about noise than about the operation.
LEAST_SECONDS = 0.01
LEAST_BYTES = 4 << 20
TICK_SECONDS = 0.005


class Cost(NamedTuple):
    seconds: float
    peak: int
    longest_wait: float


def resident(field: str) -> int:
    found = re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    assert found
    return int(found[1]) << 10


def cost_of(work: Callable[[], object]) -> Cost:
    latest = longest = 0.0

    def tick(*_: object) -> None:
        nonlocal latest, longest
        now = time.process_time()
        latest, longest = now, max(longest, now - latest)

    gc.freeze()
    risq.release_memory()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # which resets the peak
    before = resident("VmRSS")
    signal.signal(signal.SIGALRM, tick)
    signal.setitimer(signal.ITIMER_REAL, TICK_SECONDS, TICK_SECONDS)
    start = latest = time.process_time()
    is_on_card = PLACE["device"] != "cpu"
    with risq.profile() if is_on_card else contextlib.nullcontext(risq.Profile()) as profile:
        work()
    tick()
    signal.setitimer(signal.ITIMER_REAL, 0)
    return Cost(latest - start, max(resident("VmHWM") - before, 0) + profile.peak_held, longest)


def measure(place: int, size: int, most_seconds: int) -> Cost:
    resource.setrlimit(resource.RLIMIT_CPU, (most_seconds, most_seconds))
    warnings.simplefilter("ignore")
    pa.set_cpu_count(1)
    case = CASES[place]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        case.prepare(max(case.size // FACTOR, 2))()  # loads whatever is loaded on first use
        os.chdir(tempfile.mkdtemp(dir=folder))
        return cost_of(case.prepare(size))


def in_child(place: int, size: int, most_seconds: int) -> Cost | str:
    """Or why there is none."""
    ours, theirs = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("forkserver").Process(
        target=send_cost, args=(theirs, place, size, most_seconds)
    )
    child.start()
    theirs.close()
    try:
        return ours.recv()
    except EOFError:
        return f"no result in {most_seconds} s"
    finally:
        child.join()


def send_cost(pipe, *arguments: int) -> None:
    try:
        pipe.send(measure(*arguments))
    except Exception as error:
        pipe.send(repr(error)[:200])


def judge(case: Case, size: int, small: Cost, large: Cost) -> tuple[str, bool]:
    of_time = math.log(max(large.seconds, 0.001) / max(small.seconds, LEAST_SECONDS), FACTOR)
    of_memory = math.log(max(large.peak, 1) / max(small.peak, LEAST_BYTES), FACTOR)
    is_ok = of_time <= case.exponent + SLACK and of_memory <= case.memory_exponent + SLACK
    cells = (
        case.name,
        f"{size:,} {case.axis}",
        f"{in_seconds(small.seconds)}, {in_seconds(large.seconds)}",
        f"{large.seconds / max(small.seconds, 0.001):.1f}x of {FACTOR**case.exponent:.0f}x",
        f"{in_mebibytes(small.peak)}, {in_mebibytes(large.peak)}",
        in_seconds(large.longest_wait),
        "ok" if is_ok else "GROWS",
    )
    return f"| {' | '.join(cells)} |", is_ok


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the sizes")
    parser.add_argument("--only", default="", help='a pattern for "name by axis"')
    parser.add_argument("--jobs", type=int, default=1, help="runs at a time")
    parser.add_argument("--most-seconds", type=int, default=120, help="of each run")
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    os.environ["RISQ_GROWTH_DEVICE"] = arguments.device

    def compare(place: int) -> bool:
        case = CASES[place]
        size = max(round(case.size * min(arguments.scale, case.most_scale)), 2)
        costs = [in_child(place, each, arguments.most_seconds) for each in (size, FACTOR * size)]
        if reasons := [each for each in costs if isinstance(each, str)]:
            line, is_ok = f"| {case.name} | {size:,} {case.axis} | {reasons[0]} ||||FAILED |", False
        else:
            line, is_ok = judge(case, size, *costs)
        print(line, flush=True)
        return is_ok

    multiprocessing.set_forkserver_preload(["growth_cases", "harness"])
    # For the server that preloads them.
    os.environ.update(PYTHONPATH=os.pathsep.join(sys.path), OMP_NUM_THREADS="1")
    print("| operation | n | time at n, 10n | ratio | memory at n, 10n | Ctrl-C at 10n | |")
    print("|---|---|---|---|---|---|---|")
    chosen = [i for i, c in enumerate(CASES) if re.search(arguments.only, f"{c.name} by {c.axis}")]
    with ThreadPoolExecutor(arguments.jobs) as pool:
        return int(not all(list(pool.map(compare, chosen))))


if __name__ == "__main__":
    sys.exit(main())
