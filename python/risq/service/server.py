"""Running the application in this process, and what signals do to it."""

import asyncio
import gc
import socket
from collections.abc import Callable
from pathlib import Path
from types import FrameType

import uvicorn

from risq.service.app import Service

_PATIENCE_SECONDS = 10
"""How long a stop waits for unfinished requests, such as a half-sent one or a rebuild."""
_IDLE_SECONDS = 75
"""Longer than load balancers usually keep an idle connection, so that they are first to close."""
_OBJECTS_A_COLLECTION = 50_000
"""Requests that wait for a commit hold more than the usual threshold, and none of it is garbage."""


class Server(uvicorn.Server):
    """SIGINT and SIGTERM stop it once its requests are answered.

    It reloads `model` whenever something is added to `hang_ups`.
    """

    def __init__(
        self, service: Service, model: Path, hang_ups: list[object], on_start: Callable[[], None]
    ) -> None:
        config = uvicorn.Config(
            service,
            lifespan="on",
            ws="none",
            log_level="error",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=_IDLE_SECONDS,
            timeout_graceful_shutdown=_PATIENCE_SECONDS,
        )
        super().__init__(config)
        self._service, self._model, self._on_start = service, model, on_start
        self._reloads: set[asyncio.Task[None]] = set()
        self._hang_ups = hang_ups

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        gc.freeze()  # or each full collection would stall requests to walk every imported module
        gc.set_threshold(_OBJECTS_A_COLLECTION)
        self._on_start()

    async def on_tick(self, counter: int) -> bool:
        if self._hang_ups:
            self._hang_ups.clear()
            self._reloads.add(task := asyncio.create_task(self._service.swaps.reload(self._model)))
            task.add_done_callback(self._reloads.discard)
        return await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for task in self._reloads:
            task.cancel()
        await super().shutdown(sockets)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """uvicorn's would raise the signal again, and skip the clean-up on a second one."""
        self.should_exit = True
