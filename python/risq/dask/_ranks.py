"""A worker's side of running one function on all ranks."""

import contextlib
import dataclasses
import hashlib
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import distributed
import numpy as np

from risq._native import Handle, call_settings, ffi, new_struct, progress
from risq._parts import Warnings, counting_from
from risq._warnings import withholding
from risq.dask import _nccl
from risq.dask._client import lost_error
from risq.dask._links import Links
from risq.dask._sums import Sums
from risq.dask._tasks import Where
from risq.errors import WorkerError

TOPIC = "risq"
"""Of the events that carry rank 0's progress to the client."""
_SETTINGS = ("device", "n_jobs", "n_gpus", "_arguments")
_REPORT_SECONDS = 0.2
_LEAVING = ("closing", "closed", "failed")

_Model = TypeVar("_Model")


@dataclasses.dataclass(frozen=True)
class Plan:
    """What all ranks are told. The lists are by rank."""

    token: str
    addresses: list[str]
    worker_ids: list[str]
    first_rows: list[int]
    transport: str
    where: Where


@dataclasses.dataclass
class Traffic:
    """What one rank's C calls gave to be summed."""

    transport: str
    sums: int = 0
    bytes: int = 0
    seconds: float = 0.0
    """In the sums, waiting for slower ranks included."""


class Outcome(NamedTuple):
    result: Any
    warnings: Warnings
    traffic: Traffic


class Rank:
    """What the function is given, besides its rows."""

    def __init__(self, plan: Plan, number: int, worker: Any, links: Links) -> None:
        self.sums = Sums(links, number, plan.addresses)
        self.number, self.count = number, len(plan.addresses)
        self.first_row, self.device = plan.first_rows[number], plan.where.device
        self.n_jobs: int = plan.where.n_jobs or worker.state.nthreads
        self.gather = self.sums.gather
        self.traffic = Traffic(plan.transport)
        self._plan, self._worker, self._links = plan, worker, links
        self._failure: BaseException | None = None
        self._report_due = 0.0

    def _report(self, stage: str, done: int, total: int) -> None:
        if self._links.is_broken:
            raise WorkerError("another worker stopped, or the work was cancelled")
        if self.number == 0 and time.monotonic() >= self._report_due:
            self._report_due = time.monotonic() + _REPORT_SECONDS
            self._worker.log_event(TOPIC, (self._plan.token, stage, done, total))

    def _sum_on_host(self, values: int, count: int, _stream: int) -> None:
        self.sums.sum(np.frombuffer(ffi.buffer(ffi.cast("void *", values), 8 * count), np.int64))

    @contextlib.contextmanager
    def _transport(self) -> Iterator[Callable[[int, int, int], None]]:
        if self._plan.transport == "host":
            yield self._sum_on_host
            return
        name = self.gather(None if self.number else _nccl.unique_id())[0]
        joined = _nccl.Communicator(name, self.number, self.count, lambda: self._links.is_broken)
        with contextlib.closing(joined):
            yield joined.sum
            self.sums.meet("the last sum")

    def _keep_failure(self, _kind: object, error: BaseException, _traceback: object) -> None:
        self._failure = error

    @contextlib.contextmanager
    def joining(self) -> Iterator[None]:
        """The C calls within it that can be collective are."""

        def all_reduce(_user: Handle, values: Handle, count: int, stream: Handle) -> bool:
            started = time.perf_counter()
            add(int(ffi.cast("uintptr_t", values)), count, int(ffi.cast("uintptr_t", stream)))
            self.traffic.sums += 1
            self.traffic.bytes += 8 * count
            self.traffic.seconds += time.perf_counter() - started
            return True

        workers = new_struct("risq_workers", rank=self.number, count=self.count)
        workers.all_reduce = _kept = ffi.callback(
            ffi.typeof(workers.all_reduce), all_reduce, onerror=self._keep_failure
        )
        workers.on_card = self._plan.transport == "nccl"
        self.sums.meet("the start")
        self._report("starting", 0, 1)
        with self._transport() as add, call_settings(workers=workers), progress(self._report):
            try:
                yield
            except WorkerError as error:
                raise self._failure or error from None


def run_rank(plan: Plan, number: int, function: Callable[..., Any], *shares: object) -> Outcome:
    """The task of one rank."""
    worker = distributed.get_worker()
    if worker.id != plan.worker_ids[number]:  # Dask has run a lost task again, on a successor
        raise lost_error(plan.addresses[number])
    task = worker.state.tasks[worker.get_current_task()]

    def is_cancelled() -> bool:
        return task.state == "cancelled" or worker.status.name in _LEAVING

    # With its thread given back, two calls cannot each hold a worker that the other waits for.
    distributed.secede()
    with contextlib.closing(Links(worker, plan.token, is_cancelled)) as links:
        rank = Rank(plan, number, worker, links)
        with withholding() as warned, counting_from(rank.first_row), rank.joining():
            result = function(rank, *shares)
        rank.sums.meet("the end")  # until which a closed link means a failure
    return Outcome(result, warned, rank.traffic)


def vouched(rank: Rank, fitted: object, saved: bytes) -> tuple[bytes, object]:
    """Every rank gives its model's checksum, and the first also the model."""
    return hashlib.sha256(saved).digest(), None if rank.number else fitted


def adopt(model: _Model, outcomes: Sequence[Outcome]) -> _Model:
    """Gives it the ranks' fitted state, and keeps its own settings."""
    if len({each.result[0] for each in outcomes}) > 1:
        raise WorkerError("the workers fitted different models. Give them one version of risq.")
    own = {name: value for name, value in vars(model).items() if name in _SETTINGS}
    model.__dict__ = vars(outcomes[0].result[1]) | own
    return model
