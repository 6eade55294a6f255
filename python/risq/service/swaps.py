"""Changing the model while requests go on."""

import asyncio
import contextlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from risq.durable import DurableLive, Swap
from risq.errors import Error
from risq.service.groups import Groups
from risq.service.metrics import Metrics


class Swaps:
    """One at a time, in the order asked for."""

    def __init__(
        self, engine: DurableLive, groups: Groups, metrics: Metrics, say: Callable[[str], None]
    ) -> None:
        self._engine, self._groups, self._metrics, self._say = engine, groups, metrics, say
        self._turn = asyncio.Lock()
        # Not the loop's own pool, which the loop waits for. Closing the engine ends a rebuild.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="risq-swap")

    async def swap(self, read_model: Callable[[], bytes], source: str) -> Swap:
        async with self._turn:
            try:
                swap = await asyncio.get_running_loop().run_in_executor(
                    self._thread, lambda: self._engine.prepare_swap(read_model())
                )
                await self._groups.between(lambda: self._engine.finish_swap(swap))
            except (Error, MemoryError, OSError) as error:
                self._metrics.swaps_refused.inc()
                why = getattr(error, "strerror", None) or str(error)
                kept = self._engine.status().model
                self._say(f"warning: {source}: {why.rstrip('.')}. Model {kept} is still in use.")
                raise
        self._metrics.swaps_done.inc()
        rebuilt = ", with its state rebuilt from the log" if swap.is_rebuilt else ""
        self._say(f"{source}: model {swap.model} is in use{rebuilt}")
        return swap

    async def reload(self, path: Path) -> None:
        with contextlib.suppress(Error, MemoryError, OSError):  # swap has said why
            await self.swap(path.read_bytes, str(path))
