"""Tasks that each work alone. Dask computes them again if their worker is lost."""

import dataclasses
import operator
import threading
import uuid
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import cloudpickle
import distributed

from risq._native import last_usage, operation, release_memory
from risq._parts import Warnings, counting_from, pass_on
from risq._warnings import withholding
from risq.dask._cards import card_of
from risq.dask._client import Client, Future, results_of, threads_by_worker, wait_for
from risq.dask._partitions import with_own_texts

_Model = TypeVar("_Model")

_MOST_KEPT_BYTES = 8 << 20
_card = threading.Lock()
"""Each task plans for all of the card's free memory, or all of its limit."""


class Where(NamedTuple):
    """How one worker computes. `n_jobs` None leaves the threads to the cluster."""

    device: str
    n_jobs: int | None

    @classmethod
    def of(cls, model: object) -> "Where":
        return cls(getattr(model, "device", "auto"), getattr(model, "n_jobs", None))


def placed(model: _Model, device: str, n_jobs: int | None) -> _Model:
    """A twin that runs there. Tasks share the model, and a copy would load its trees again."""
    twin = object.__new__(type(model))
    settings = {"device": device, "n_jobs": n_jobs, "n_gpus": None}
    twin.__dict__ = vars(model) | {name: settings[name] for name in settings.keys() & vars(model)}
    return twin


@dataclasses.dataclass(frozen=True)
class _Task:
    function: Callable[..., Any]
    where: Where
    threads: int
    """Its part of the cluster's, unless `where` has some."""
    first_row: int

    def _run(self, threads: int, arguments: Sequence[object]) -> tuple[Any, tuple[Warnings, str]]:
        with operation("cpu", None):
            pass  # so that the last usage is not that of an earlier task
        with withholding() as warned, counting_from(self.first_row):
            result = self.function(
                Where(self.where.device, self.where.n_jobs or threads), *arguments
            )
        notes = warned, last_usage().device
        return list(map(with_own_texts, result)) if isinstance(result, list) else result, notes

    def move(self, *arguments: object) -> Any:
        return self._run(self.threads, arguments)[0]

    def compute(self, *arguments: object) -> tuple[Any, tuple[Warnings, str]]:
        if card_of(self.where.device) is None:
            return self._run(self.threads, arguments)
        with _card:
            try:
                return self._run(distributed.get_worker().state.nthreads, arguments)
            finally:
                release_memory()  # the next task may be on another thread, with another pool


class Tasks:
    """Submits tasks, and keeps what they have to say apart from their results."""

    def __init__(self, client: Client, where: Where) -> None:
        self.client, self.where = client, where
        self.workers = threads_by_worker(client)
        self.device = "cpu"
        """After `finish`: a card, if any task used one."""
        self._notes: list[Future] = []

    def send(self, model: object) -> Future:
        """The scheduler keeps a small one, and so can give it out again if a worker is lost."""
        pickled = cloudpickle.dumps(model)
        if len(pickled) > _MOST_KEPT_BYTES:
            (pickled,) = self.client.scatter([pickled], hash=False)
        return self.client.submit(cloudpickle.loads, pickled, pure=False)

    def threads_among(self, count: int) -> int:
        """For each of that many tasks. A worker runs as many at once as it has threads."""
        threads = self.workers.values()
        return min(max(sum(threads) // max(count, 1), 1), *threads)

    def submit(
        self,
        function: Callable[..., Any],
        *arguments: object,
        among: int,
        first_row: int = 0,
        address: str | None = None,
        computes: bool = True,
    ) -> Future:
        """Of `function(where, *arguments)`, which is one of `among` tasks of its kind.

        One that only moves rows on the host has nothing to say, which spares two more tasks.
        A list that it gives is of frames for other workers.
        """
        task = _Task(function, self.where, self.threads_among(among), first_row)
        place = {"workers": [address], "allow_other_workers": True} if address else {}
        key = f"risq-{function.__name__.strip('_').replace('_', '-')}-{uuid.uuid4().hex}"
        if not computes:
            return self.client.submit(task.move, *arguments, key=key, **place)
        result, notes = self.items(
            self.client.submit(task.compute, *arguments, key=key, **place), 2
        )
        self._notes.append(notes)
        return result

    def items(self, listed: Future, count: int) -> list[Future]:
        """Each apart, so that only what another worker needs is sent to it."""
        # Dask never moves a task of this name to an idle worker, which would send it the whole.
        keys = [f"split-shuffle-{uuid.uuid4().hex}" for _ in range(count)]
        return list(self.client.map(operator.getitem, [listed] * count, range(count), key=keys))

    def finish(self, results: Sequence[Future] = ()) -> None:
        """Waits for all that was submitted, and passes on its warnings."""
        notes, self._notes = self._notes, []
        wait_for(self.client, [*notes, *results])
        said = results_of(self.client, notes)
        pass_on(warned for warned, _ in said)
        self.device = max([self.device, *(device for _, device in said)])
