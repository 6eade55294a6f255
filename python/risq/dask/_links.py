"""Connections between ranks. Dask makes them, to the workers' own ports and with its TLS."""

import asyncio
import concurrent.futures
import contextlib
import select
import socket
import ssl
from collections.abc import Callable, Coroutine, Iterator, Sequence
from typing import Any, TypeVar

from distributed.comm import connect
from distributed.comm.tcp import TCP
from distributed.core import Status

from risq.errors import WorkerError

_HANDLER = "risq_link"
_POLL_SECONDS = 0.1
_WOULD_WAIT = (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError)
NOTHING = memoryview(b"")

_Result = TypeVar("_Result")
_arrivals: dict[str, asyncio.Future[Any]] = {}
"""Connections from lower ranks, by the link's name. Either end may be the first to ask."""


def _arrival(name: str) -> asyncio.Future[Any]:
    return _arrivals.setdefault(name, asyncio.get_running_loop().create_future())


async def _accept(comm: Any, name: str) -> Any:
    """Dask takes the connection back when this returns."""
    _arrival(name).set_result(comm)
    while not comm.closed():
        await asyncio.sleep(_POLL_SECONDS)
    _arrivals.pop(name, None)
    return Status.dont_reply


def accept_links(worker: Any) -> None:
    worker.handlers[_HANDLER] = _accept


class Link:
    """Any of Dask's connections, by way of the worker's event loop."""

    def __init__(self, links: "Links", comm: Any) -> None:
        self._links, self.comm = links, comm

    async def _swap(self, outgoing: bytes, is_owed: bool) -> object:
        if outgoing:
            await self.comm.write(outgoing)
        return await self.comm.read() if is_owed else b""

    def swap(self, outgoing: memoryview, incoming: memoryview) -> None:
        """Sends some bytes while it receives others."""
        received = self._links.on_loop(self._swap(bytes(outgoing), bool(incoming)))
        if not isinstance(received, bytes):
            raise ConnectionRefusedError("it has been restarted")
        if incoming:
            incoming[:] = received

    @property
    def is_closed(self) -> bool:
        return bool(self.comm.closed())


class SocketLink(Link):
    """A TCP or TLS connection, whose socket the rank's own thread uses. That spares each step of a
    sum two changes of thread, and four copies."""

    def __init__(self, links: "Links", comm: Any) -> None:
        super().__init__(links, comm)
        self._socket = comm.stream.socket
        comm.stream.io_loop.remove_handler(self._socket)
        # A peer may compute for minutes before it reads. Keep-alives still find a dead machine.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 0)

    def _is_ready(self, events: int, seconds: float) -> bool:
        poller = select.poll()
        poller.register(self._socket, events)
        return bool(poller.poll(1000 * seconds))

    def swap(self, outgoing: memoryview, incoming: memoryview) -> None:
        while outgoing or incoming:
            sent = received = 0
            with contextlib.suppress(*_WOULD_WAIT):
                sent = self._socket.send(outgoing) if outgoing else 0
            with contextlib.suppress(*_WOULD_WAIT):
                if incoming and not (received := self._socket.recv_into(incoming)):
                    raise ConnectionResetError("it closed the connection")
            outgoing, incoming = outgoing[sent:], incoming[received:]
            events = select.POLLOUT * bool(outgoing) | select.POLLIN * bool(incoming)
            if not (sent or received or self._is_ready(events, _POLL_SECONDS)):
                self._links.require_wanted()

    @property
    def is_closed(self) -> bool:
        return super().is_closed or self._is_ready(select.POLLRDHUP, 0)


class Links:
    """One rank's, for its own thread to call."""

    def __init__(self, worker: Any, token: str, is_cancelled: Callable[[], bool]) -> None:
        self._worker, self._token, self._is_cancelled = worker, token, is_cancelled
        self._links: dict[int, Link] = {}

    def require_wanted(self) -> None:
        if self._is_cancelled():
            raise WorkerError("the work was cancelled")

    def on_loop(self, work: Coroutine[Any, Any, _Result]) -> _Result:
        running = asyncio.run_coroutine_threadsafe(work, self._worker.loop.asyncio_loop)
        try:
            while not concurrent.futures.wait([running], _POLL_SECONDS).done:
                self.require_wanted()
            return running.result()
        finally:
            running.cancel()

    @contextlib.contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise WorkerError(
                f"the worker at {self._worker.address} lost touch with another: {error}"
            ) from None

    async def _link(self, rank: int, peer: int, address: str) -> None:
        name = f"{self._token}-{min(rank, peer)}-{max(rank, peer)}"
        if rank < peer:
            comm = await connect(address, **self._worker.connection_args)
            await comm.write({"op": _HANDLER, "name": name})
        else:
            try:
                comm = await _arrival(name)
            finally:
                _arrivals.pop(name, None)
        if comm.closed():
            raise ConnectionResetError("it closed the connection")
        self._links[peer] = (SocketLink if isinstance(comm, TCP) else Link)(self, comm)

    def open(self, rank: int, peers: Sequence[int], addresses: Sequence[str]) -> None:
        """The lower rank calls, and sends no more until the higher has taken the call from Dask."""
        with self._reaching():
            for peer in sorted(peers, reverse=True):
                self.on_loop(self._link(rank, peer, addresses[peer]))
        for peer in sorted(peers):
            byte = memoryview(bytearray(1))
            self.swap(peer, *((byte, NOTHING) if peer < rank else (NOTHING, byte)))

    def swap(self, peer: int, outgoing: memoryview, incoming: memoryview) -> None:
        with self._reaching():
            self._links[peer].swap(outgoing, incoming)

    @property
    def is_broken(self) -> bool:
        """A rank that stops closes its links, so the news spreads from neighbour to neighbour."""
        return self._is_cancelled() or any(link.is_closed for link in self._links.values())

    async def _close(self) -> None:
        for link in list(self._links.values()):
            await link.comm.close()

    def close(self) -> None:
        """What was sent still arrives."""
        asyncio.run_coroutine_threadsafe(self._close(), self._worker.loop.asyncio_loop)
