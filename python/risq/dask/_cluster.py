"""A cluster of worker processes on this machine."""

import contextlib
import json
import logging
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import distributed

from risq._arguments import whole_number
from risq._native import thread_count
from risq.dask._cards import visible_cards
from risq.dask._client import Client
from risq.errors import DeviceError, InputError, WorkerError

_LOOPBACK = "127.0.0.1"
_START_SECONDS = 120
_USUAL = {"DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False", "NCCL_SOCKET_IFNAME": "lo"}
"""Dask's profiler would sample stacks under the GIL, which the sums need."""


def card_lists(count: int, present: int, visible: str | None) -> list[str]:
    """CUDA_VISIBLE_DEVICES for each worker. Its own card is first, and NCCL can reach the rest."""
    if count > present:
        raise DeviceError(
            f"{count} {'GPU is' if count == 1 else 'GPUs are'} asked for, and CUDA finds "
            f"{present or 'none'} on this machine"
        )
    names = visible.split(",")[:count] if visible else [str(number) for number in range(count)]
    return [",".join(names[first:] + names[:first]) for first in range(count)]


def _environments(n_workers: int | None, n_gpus: int | None) -> list[dict[str, str]]:
    if (n_workers is None) == (n_gpus is None):
        raise InputError("local_cluster needs either n_workers or n_gpus")
    if n_gpus is None:
        return [{}] * whole_number(n_workers, "n_workers", least=1)
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    present = len(visible_cards())
    count = (
        max(present, 1)
        if n_gpus == -1
        else whole_number(n_gpus, "n_gpus, unless it is -1 for all,", least=1)
    )
    lists = card_lists(count, present, visible)
    return [{"CUDA_VISIBLE_DEVICES": cards} for cards in lists]


@contextlib.contextmanager
def _worker(
    scheduler: str, threads: int, settings: dict[str, str], log: Path
) -> Iterator[subprocess.Popen[bytes]]:
    """A program of its own. Dask's usual child would run the user's script again, unless that
    guards its main part. It is in its own session, so that Ctrl-C reaches only the client."""
    options = {
        "host": _LOOPBACK,
        "dashboard_address": f"{_LOOPBACK}:0",
        "nthreads": threads,
        "memory_limit": 0,
        "death_timeout": _START_SECONDS,  # in case the client is killed before it has joined
        "local_directory": str(log.parent),
        "preload": ["risq.dask"],
    }
    spec = json.dumps({"cls": "distributed.Worker", "opts": options})
    command = [sys.executable, "-P", "-m", "distributed.cli.dask_spec", scheduler, "--spec", spec]
    own = {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": str(threads)}
    with log.open("wb") as output:
        process = subprocess.Popen(
            command,
            env=_USUAL | os.environ | own | settings,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def _wait_for_start(cluster: Any, processes: dict[Path, subprocess.Popen[bytes]]) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while len(cluster.scheduler.running) < len(processes):
        for log, process in processes.items():
            if process.poll() is not None:
                said = log.read_text(errors="replace").strip().rpartition("\n")[2]
                if process.returncode < 0:
                    said = f"signal {-process.returncode} killed it, perhaps for want of memory"
                raise WorkerError(f"a worker did not start: {said}")
        if time.monotonic() > deadline:
            raise WorkerError(f"the workers did not start within {_START_SECONDS} s")
        time.sleep(0.01)


@contextlib.contextmanager
def local_cluster(
    n_workers: int | None = None, *, n_gpus: int | None = None, n_jobs: int | None = None
) -> Iterator[Client]:
    """Starts `n_workers` processes, or one for each of `n_gpus` cards, and gives their client.

    They divide `n_jobs` threads, by default one a core, and listen only on 127.0.0.1.
    """
    environments = _environments(n_workers, n_gpus)
    threads, spare = divmod(thread_count(-1 if n_jobs is None else n_jobs), len(environments))
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="risq-")))
        cluster = stack.enter_context(
            distributed.LocalCluster(
                n_workers=0,
                host=_LOOPBACK,
                dashboard_address=f"{_LOOPBACK}:0",
                scheduler_kwargs={"dashboard": False},
                silence_logs=logging.CRITICAL,
            )
        )
        processes = {}
        for number, settings in enumerate(environments):
            log, own = folder / f"{number}.log", max(threads + (number < spare), 1)
            started = _worker(cluster.scheduler_address, own, settings, log)
            processes[log] = stack.enter_context(started)
        client = stack.enter_context(distributed.Client(cluster))
        _wait_for_start(cluster, processes)
        yield client


def on_every_card(device: str, what: str = "n_gpus") -> str:
    """The device of workers that each have their own card."""
    if device not in ("auto", "cuda"):
        raise InputError(
            f"{what} chooses the cards, so the device cannot be {device}. Leave it out."
        )
    return "cuda"
