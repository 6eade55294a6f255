"""Sums through the host, over connections to the workers' own ports, and so with Dask's TLS.

Ranks pair up by the bits of their numbers. Small arrays are swapped whole at each step. Large ones
are halved on the way down and put together on the way up, so that a rank sends less than twice the
array however many there are. Ranks beyond a power of two lean on one within it.
"""

import asyncio
import contextlib
import itertools
import pickle
from collections.abc import Callable, Coroutine, Sequence
from typing import Any, TypeVar

import numpy as np
from distributed.comm import connect
from distributed.core import Status
from distributed.protocol import to_serialize
from numpy.typing import NDArray

from risq.errors import WorkerError

_HANDLER = "risq_link"
_WHOLE_WORDS = 1 << 14
"""Up to this many, one more message costs more than halving saves."""
_MOST_WORDS = 1 << 20
_POLL_SECONDS = 0.1

_Result = TypeVar("_Result")
_arrivals: dict[str, asyncio.Future[Any]] = {}
"""Connections from lower ranks, by the link's name. Either end may be the first to ask."""


def _arrival(link: str) -> asyncio.Future[Any]:
    return _arrivals.setdefault(link, asyncio.get_running_loop().create_future())


async def _accept(comm: Any, link: str) -> Any:
    """Dask takes the connection back when this returns."""
    arrival = _arrival(link)
    if not arrival.done():
        arrival.set_result(comm)
        while not comm.closed():
            await asyncio.sleep(_POLL_SECONDS)
    _arrivals.pop(link, None)
    comm.abort()
    return Status.dont_reply


def accept_links(worker: Any) -> None:
    worker.handlers[_HANDLER] = _accept


class Links:
    """One rank's connections. Its thread calls them, and the worker's event loop does the work."""

    def __init__(
        self,
        worker: Any,
        token: str,
        rank: int,
        addresses: Sequence[str],
        is_cancelled: Callable[[], bool],
    ) -> None:
        self._worker, self._token, self._is_cancelled = worker, token, is_cancelled
        self._rank, self._addresses = rank, addresses
        self._core = 1 << len(addresses).bit_length() - 1
        self._distances = [1 << bit for bit in range(self._core.bit_length() - 1)]
        self._comms: dict[int, Any] = {}

    def _run(self, work: Coroutine[Any, Any, _Result]) -> _Result:
        loop = self._worker.loop.asyncio_loop
        running = asyncio.run_coroutine_threadsafe(work, loop)
        while not self._is_cancelled():
            with contextlib.suppress(TimeoutError):
                running.exception(_POLL_SECONDS)
            if running.done():
                try:
                    return running.result()
                except OSError as error:
                    raise WorkerError(
                        f"the worker at {self._worker.address} lost touch with another ({error})"
                    ) from None
        running.cancel()
        # Until the loop has heard of that, a sum could still write to the caller's memory.
        asyncio.run_coroutine_threadsafe(asyncio.sleep(0), loop).result()
        raise WorkerError("the work was cancelled")

    @property
    def _outrider(self) -> int | None:
        """The partner across the power of two."""
        partner = self._rank ^ self._core
        return partner if partner < len(self._addresses) else None

    async def _link(self, peer: int) -> None:
        """The lower rank calls, and sends nothing more until the higher has taken the call."""
        link = f"{self._token}-{min(peer, self._rank)}-{max(peer, self._rank)}"
        if self._rank < peer:
            comm = await connect(self._addresses[peer], **self._worker.connection_args)
            self._comms[peer] = comm
            await comm.write({"op": _HANDLER, "link": link})
            if await comm.read() != link:
                raise WorkerError(f"the worker at {self._addresses[peer]} has been restarted")
            return
        try:
            self._comms[peer] = await _arrival(link)
        finally:
            _arrivals.pop(link, None)
        await self._comms[peer].write(link)

    async def _open(self) -> None:
        peers = [self._rank ^ each for each in self._distances if self._rank < self._core]
        await asyncio.gather(*map(self._link, {*peers, self._outrider} - {None}))  # type: ignore[arg-type]

    def open(self) -> None:
        self._run(self._open())

    async def _send(self, peer: int, topic: str, values: NDArray[np.int64]) -> None:
        """This only queues the values, hence the copy. Few are quicker inside the message."""
        data = values.tobytes()
        await self._comms[peer].write(
            (topic, to_serialize(memoryview(data)) if len(values) > _WHOLE_WORDS else data)
        )

    async def _receive(self, peer: int, topic: str) -> NDArray[np.int64]:
        theirs, data = await self._comms[peer].read()
        if theirs != topic:
            raise WorkerError(
                f"the workers are out of step: one is at {topic}, and another at {theirs}. "
                "Check that all have the same version of risq."
            )
        return np.frombuffer(data, np.int64)

    async def _swap(self, peer: int, topic: str, values: NDArray[np.int64]) -> NDArray[np.int64]:
        await self._send(peer, topic, values)
        return await self._receive(peer, topic)

    async def _sum_in_core(self, values: NDArray[np.int64], topic: str, step: int) -> None:
        if step == len(self._distances):
            return
        peer = self._rank ^ self._distances[step]
        if len(values) <= _WHOLE_WORDS or step + 1 == len(self._distances):
            values += await self._swap(peer, topic, values)
            await self._sum_in_core(values, topic, step + 1)
            return
        halves = np.array_split(values, 2)
        own, other = halves if self._rank < peer else reversed(halves)
        own += await self._swap(peer, topic, other)
        await self._sum_in_core(own, topic, step + 1)
        other[:] = await self._swap(peer, topic, own)

    async def _sum(self, values: NDArray[np.int64], topic: str) -> None:
        if (outrider := self._outrider) is None:
            await self._sum_in_core(values, topic, 0)
        elif outrider < self._rank:
            values[:] = await self._swap(outrider, topic, values)
        else:
            values += await self._receive(outrider, topic)
            await self._sum_in_core(values, topic, 0)
            await self._send(outrider, topic, values)

    def sum(self, values: NDArray[np.int64], topic: str = "a sum") -> None:
        """In place. Returns only when every rank has called it."""
        for start in range(0, len(values), _MOST_WORDS):
            self._run(self._sum(values[start : start + _MOST_WORDS], f"{topic} of {len(values)}"))

    def meet(self, topic: str) -> None:
        self.sum(np.zeros(1, np.int64), topic)

    def gather(self, value: object) -> list[Any]:
        """Every rank's value, by rank. Each writes its own part of an array of zeros."""
        own = pickle.dumps(value)
        sizes = np.zeros(len(self._addresses), np.int64)
        sizes[self._rank] = len(own)
        self.sum(sizes, "a gathering")
        starts = [0, *itertools.accumulate(sizes.tolist())]
        words = np.zeros(starts[-1] // 8 + 1, np.int64)
        view = words.data.cast("B")
        view[starts[self._rank] : starts[self._rank + 1]] = own
        self.sum(words, "a gathering")
        return [pickle.loads(view[start:stop]) for start, stop in itertools.pairwise(starts)]

    @property
    def is_broken(self) -> bool:
        """A rank that stops closes its links, so the news spreads from neighbour to neighbour."""
        return self._is_cancelled() or any(comm.closed() for comm in list(self._comms.values()))

    async def _close(self) -> None:
        for comm in self._comms.values():
            await comm.close()

    def close(self) -> None:
        """Once all ranks have come to their end."""
        self.meet("the end")
        self._run(self._close())

    def abort(self) -> None:
        def abort_all() -> None:
            for comm in self._comms.values():
                comm.abort()

        self._worker.loop.add_callback(abort_all)
