"""The client's view of a cluster: who its workers are, and waiting for them without hanging."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Collection, Sequence
from typing import Any, TypeAlias

import dask
import distributed

from risq._profile import stage
from risq.errors import InputError, WorkerError

Client: TypeAlias = Any
Future: TypeAlias = Any

_POLL_SECONDS = 0.25
_CAUSE_SECONDS = 10.0
"""How long to wait for the failure that another worker's complaint follows from."""
_PAUSED_SECONDS = 60.0


def client_or_current(client: Client | None) -> Client:
    if client is None:
        try:
            client = distributed.get_client()
        except ValueError:
            raise InputError(
                "there is no Dask client. Pass client=, or start one: "
                "with risq.dask.local_cluster(4): ..."
            ) from None
    if not isinstance(client, distributed.Client) or client.asynchronous:
        raise InputError(f"client must be a distributed.Client that blocks, not {client!r:.80}")
    return client


def _described(client: Client) -> dict[str, dict[str, Any]]:
    try:
        return dict(client.sync(client.scheduler.identity, n_workers=-1)["workers"])
    except (OSError, AttributeError) as error:  # a closed client has no scheduler
        raise WorkerError(f"the Dask scheduler cannot be reached ({error})") from None


def _is_annotated(address: str, worker: dict[str, Any]) -> bool:
    """Dask takes one or several names, hosts and addresses, with or without their protocol."""
    chosen = dask.get_annotations().get("workers", ())
    if callable(chosen):
        raise InputError("dask.annotate(workers=...) must name the workers, and not be a function")
    listed = chosen if isinstance(chosen, list | tuple | set) else [chosen]
    spellings = address, address.partition("://")[2], worker["name"], worker["host"]
    return not listed or any(each in spellings for each in listed)


def threads_by_worker(client: Client) -> dict[str, int]:
    """All, or those named by `dask.annotate(workers=...)`. They are in order of address, which
    puts those of one machine side by side."""
    staying = {
        address: each
        for address, each in sorted(_described(client).items())
        if each["status"] in ("init", "running", "paused")
    }
    if not staying:
        raise WorkerError("the Dask cluster has no workers. Start some, and wait until they join.")
    chosen = [address for address, each in staying.items() if _is_annotated(address, each)]
    if not chosen:
        raise WorkerError("none of the workers that dask.annotate names is in the Dask cluster")
    return {address: int(staying[address]["nthreads"]) for address in chosen}


def lost_error(address: str) -> WorkerError:
    return WorkerError(
        f"the worker at {address} was lost: it was killed, ran out of the host's memory or left "
        "the cluster."
    )


def ask(
    client: Client, addresses: Sequence[str], function: Callable[..., Any], *arguments: object
) -> list[Any]:
    """What `function` gives on each of the workers, without waiting for their tasks."""
    answers = client.run(function, *arguments, workers=list(addresses), on_error="return")
    for address in addresses:
        if isinstance(answer := answers.get(address, OSError()), OSError):
            raise lost_error(address)
        if isinstance(answer, Exception):
            raise WorkerError(f"the worker at {address} cannot run risq: {answer!r}")
    return [answers[address] for address in addresses]


class _Roll:
    """A task that is tied to a lost or paused worker would wait for ever."""

    def __init__(self, client: Client, needed: Collection[str]) -> None:
        self._client, self._needed = client, needed
        self._all_ran_at = time.monotonic()

    def check(self, has_started: bool) -> None:
        present = _described(self._client)
        for address in self._needed:
            if address not in present:
                raise lost_error(address)
        paused = [each for each in self._needed if present[each]["status"] == "paused"]
        if has_started or not paused:
            self._all_ran_at = time.monotonic()
        elif time.monotonic() - self._all_ran_at > _PAUSED_SECONDS:
            raise WorkerError(
                f"Dask has paused the worker at {paused[0]}, which is near its memory limit. "
                "Raise that limit, or add workers."
            )


def _error_of(future: Future) -> BaseException | None:
    if future.status == "cancelled":
        return WorkerError("Dask cancelled the work, or lost data that it cannot compute again")
    error = future.exception() if future.status == "error" else None
    if isinstance(error, distributed.KilledWorker):
        return lost_error(error.last_worker.address)
    return error


@stage("waiting for workers")
def wait_for(
    client: Client,
    futures: Sequence[Future],
    needed: Collection[str] = (),
    on_poll: Callable[[], bool] = lambda: False,
) -> None:
    """Until all have finished. Raises the first error that is not a consequence of another.

    `needed` are the workers that tasks are tied to. `on_poll` says whether they are at work.
    """
    roll, deadline = _Roll(client, needed), None
    while True:
        with client.as_current(), contextlib.suppress(TimeoutError, distributed.CancelledError):
            distributed.wait(futures, timeout=_POLL_SECONDS)
        if all(each.status == "finished" for each in futures):
            return
        is_over = all(each.done() for each in futures)
        errors = [error for each in futures if (error := _error_of(each))]
        for error in errors:
            if not isinstance(error, WorkerError):
                raise error
        roll.check(on_poll())
        if errors:
            deadline = deadline or time.monotonic() + _CAUSE_SECONDS
            if is_over or time.monotonic() > deadline:
                raise errors[0]
            time.sleep(_POLL_SECONDS / 10)


async def _fetch(client: Client, futures: Sequence[Future]) -> list[Any] | None:
    """None if a result is lost meanwhile, which Dask would wait to have computed again."""
    fetching = asyncio.ensure_future(client.gather(list(futures), asynchronous=True))
    while all(each.status == "finished" for each in futures):
        if (await asyncio.wait([fetching], timeout=_POLL_SECONDS))[0]:
            return list(fetching.result())
    fetching.cancel()
    return None


def results_of(
    client: Client,
    futures: Sequence[Future],
    needed: Collection[str] = (),
    on_poll: Callable[[], bool] = lambda: False,
) -> list[Any]:
    """As `wait_for`, and then brings the results to the client."""
    results: list[Any] | None = None
    while results is None:
        wait_for(client, futures, needed, on_poll)
        results = client.sync(_fetch, client, futures)
    return results
