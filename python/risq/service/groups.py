"""Group commit: requests wait in one queue, and all that wait are applied and committed together.

A group is applied on the event loop, because a thread would have to win the interpreter's lock
back after each of its many short calls into C. It is committed in a thread, and meanwhile the loop
reads the requests of the next group.
"""

import asyncio
import contextlib
import threading
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from typing import TypeVar

from risq.durable import DurableLive, Reply, Request, Score
from risq.service.metrics import Metrics
from risq.service.reading import MOST_BYTES_ON_LOOP
from risq.service.replies import Refusal, RefusedError

MOST_WAITING = 4096
MOST_WAITING_BYTES = 64 << 20
PROBE_SECONDS = 1.0
_MOST_EXPLAINED_ON_LOOP = 16

_Result = TypeVar("_Result")


class Groups:
    def __init__(self, engine: DurableLive, metrics: Metrics) -> None:
        self._engine = engine
        self._metrics = metrics
        self._requests: list[Request] = []
        self._replies: list[asyncio.Future[Reply]] = []
        self._bytes = 0
        self._has_work = asyncio.Event()
        self._turn = asyncio.Lock()
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="risq-commit")

    def submit(self, request: Request, size: int) -> asyncio.Future[Reply]:
        """The future is done once the request is on the disk. `size` is its body's."""
        if len(self._requests) >= MOST_WAITING or self._bytes + size > MOST_WAITING_BYTES:
            why = "too many requests are waiting. Send this one again in a moment."
            raise RefusedError(Refusal(HTTPStatus.SERVICE_UNAVAILABLE, why))
        reply: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._requests.append(request)
        self._replies.append(reply)
        self._bytes += size
        self._has_work.set()
        return reply

    async def between(self, work: Callable[[], _Result]) -> _Result:
        """Gives `work` the engine between two groups, even if the caller is cancelled meanwhile."""

        async def take_turn() -> _Result:
            async with self._turn:
                return await self._in_thread(work)

        return await asyncio.shield(take_turn())

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """When it ends, nothing is using the engine."""
        tasks = [asyncio.create_task(self._work()), asyncio.create_task(self._probe())]
        try:
            yield
        finally:
            async with self._turn:
                for task in tasks:
                    task.cancel()
            self._thread.shutdown()

    def _in_thread(self, work: Callable[[], _Result]) -> asyncio.Future[_Result]:
        """Blocks until `work` has begun. Otherwise the thread would get the interpreter's lock only
        once the loop had nothing left to do, and a commit would overlap with nothing."""
        has_begun = threading.Lock()
        has_begun.acquire()

        def begin() -> _Result:
            has_begun.release()
            return work()

        result = asyncio.get_running_loop().run_in_executor(self._thread, begin)
        has_begun.acquire()
        return result

    async def _probe(self) -> None:
        """A server that fails its health check gets no traffic, so it must look for room itself."""
        while True:
            await asyncio.sleep(PROBE_SECONDS)
            if not self._engine.status().is_writable:
                self._has_work.set()

    async def _work(self) -> None:
        while True:
            await self._has_work.wait()
            async with self._turn:
                self._has_work.clear()
                requests, replies, size = self._requests, self._replies, self._bytes
                self._requests, self._replies, self._bytes = [], [], 0
                _settle(replies, await self._run(requests, size))

    async def _run(self, requests: list[Request], size: int) -> list[Reply | Exception]:
        try:
            if size > MOST_BYTES_ON_LOOP or any(map(_explains_many, requests)):
                results = await self._in_thread(lambda: self._engine.apply(requests))
            else:
                results = self._engine.apply(requests)
            started = time.perf_counter()
            await self._in_thread(self._engine.commit)
        except Exception as error:
            return [error] * len(requests)
        if requests:
            self._metrics.commit_seconds.observe(time.perf_counter() - started)
            self._metrics.group_requests.observe(len(requests))
        return list(results)


def _explains_many(request: Request) -> bool:
    """An event's reasons can take a thousand times as long as its score."""
    return (
        len(request[0]) > _MOST_EXPLAINED_ON_LOOP
        and isinstance(request, Score)
        and request.reasons > 0
    )


def _settle(replies: list[asyncio.Future[Reply]], results: list[Reply | Exception]) -> None:
    for reply, result in zip(replies, results, strict=True):
        if reply.cancelled():
            continue
        if isinstance(result, Exception):
            reply.set_exception(result)
        else:
            reply.set_result(result)
