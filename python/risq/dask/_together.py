"""Runs one function on every rank at once: the client's side."""

import contextlib
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import dask
import distributed

from risq._native import current_hook, warn
from risq._progress import on_terminal
from risq.dask import _nccl
from risq.dask._cards import card_of
from risq.dask._client import Client, lost_error, results_of, threads_by_worker, wait_for
from risq.dask._links import accept_links
from risq.dask._partitions import Partitions, deal
from risq.dask._ranks import TOPIC, Outcome, Plan, run_rank
from risq.errors import DeviceError, InputError, WorkerError
from risq.frame import Frame

_TRANSPORTS = ("auto", "host", "nccl")
_latest: dict[str, tuple[str, int, int] | None] = {}
"""The progress of each call that is under way, by its token."""


class Survey(NamedTuple):
    """What a worker says of itself."""

    worker_id: str
    card: str | None


def _survey(device: str, dask_worker: Any) -> Survey:
    accept_links(dask_worker)
    return Survey(dask_worker.id, card_of(device))


def _why_no_nccl(device: str) -> str | None:
    try:
        Frame({}, device=device)
    except DeviceError as error:
        return str(error)
    return None if _nccl.library() else "NCCL 2.18 or later is missing: pip install risq[nccl]"


def _ask(
    client: Client, addresses: Sequence[str], function: Callable[..., Any], *arguments: object
) -> list[Any]:
    answers = client.run(function, *arguments, workers=list(addresses), on_error="return")
    for address in addresses:
        if isinstance(answer := answers.get(address, OSError()), OSError):
            raise lost_error(address)
        if isinstance(answer, Exception):
            raise WorkerError(f"the worker at {address} cannot run risq: {answer!r}")
    return [answers[address] for address in addresses]


def choose_transport(
    wanted: object, cards: Sequence[str | None], obstacle: Callable[[], str | None]
) -> str:
    """NCCL needs a different card for every rank. `obstacle` says what else prevents it."""
    if wanted not in _TRANSPORTS:
        raise InputError(f"risq.transport must be one of {', '.join(_TRANSPORTS)}, not {wanted!r}")
    have_own = None not in cards and len(set(cards)) == len(cards)
    if wanted == "host" or (wanted == "auto" and (not have_own or len(cards) == 1)):
        return "host"
    reason = obstacle() if have_own else "not every worker has a card of its own"
    if reason and wanted == "nccl":
        raise DeviceError(f'risq.transport is "nccl", but {reason}')
    if reason:
        warn(f"the workers sum through the host, which is slower, because {reason}")
    return "host" if reason else "nccl"


def _hear(event: tuple[float, tuple[str, str, int, int]]) -> None:
    token, stage, done, total = event[1]
    if token in _latest:
        _latest[token] = stage, done, total


@contextlib.contextmanager
def _following(client: Client, token: str) -> Iterator[Callable[[], bool]]:
    """Gives a function that passes progress to this thread's hook, and says if there is any."""

    def relay() -> bool:
        if (latest := _latest[token]) and (hook := current_hook()):
            hook(*latest)
        return latest is not None

    _latest[token] = None
    client.subscribe_topic(TOPIC, _hear)
    try:
        with on_terminal():
            yield relay
    finally:
        del _latest[token]


def _turn_for(client: Client, transport: str) -> contextlib.AbstractContextManager[object]:
    """Two NCCL communicators on the same cards can deadlock, so such calls take turns."""
    if transport != "nccl":
        return contextlib.nullcontext()
    lock = distributed.Lock("risq-nccl", scheduler_rpc=client.scheduler, loop=client.loop)
    return lock  # type: ignore[no-any-return]


def run_together(
    function: Callable[..., Any],
    inputs: Mapping[str, Partitions | None],
    *,
    device: str,
    n_jobs: int | None,
    memory_limit: int | None = None,
) -> list[Outcome]:
    """Deals the rows to the workers, and has each call `function(rank, *its rows of each input)`.

    The inputs are named for errors, and the first cannot be None. C calls within the function are
    collective. It should run them on `rank.device`, with `rank.n_jobs` threads.
    """
    (lead_name, lead), *_ = inputs.items()
    assert lead is not None
    for name, each in inputs.items():
        if each is not None and each.rows != lead.rows:
            raise InputError(f"{name} has {each.rows:,} rows, and {lead_name} has {lead.rows:,}")
    client = lead.client
    workers = list(threads_by_worker(client))
    runs = deal(lead.sizes, len(workers))
    addresses = workers[: len(runs)]
    ids, cards = zip(*_ask(client, addresses, _survey, device), strict=True)
    on_card = "cuda" if device == "auto" else device
    transport = choose_transport(
        dask.config.get("risq.transport", "auto"),
        cards,
        lambda: next(filter(None, _ask(client, addresses, _why_no_nccl, on_card)), None),
    )
    device = on_card if transport == "nccl" else device
    token = uuid.uuid4().hex
    plan = Plan(token, addresses, list(ids), runs, transport, device, n_jobs, memory_limit)
    shares = [
        [each and each.gathered(run, address) for each in inputs.values()]
        for run, address in zip(runs, addresses, strict=True)
    ]
    tasks: list[Any] = [share for own in shares for share in own if share is not None]
    try:
        wait_for(client, tasks, addresses)
        with _turn_for(client, transport), _following(client, token) as relay:
            ranks = [
                client.submit(
                    run_rank,
                    *(plan, number, function, *shares[number]),
                    key=f"risq-rank-{token}-{number}",
                    workers=[address],
                    priority=1,
                    retries=0,
                )
                for number, address in enumerate(addresses)
            ]
            tasks += ranks
            outcomes: list[Outcome] = results_of(client, ranks, addresses, relay)
    finally:
        for task in tasks:  # which stops the ranks, and frees their rows whoever keeps the error
            task.release()
    for message, category in dict.fromkeys(each for one in outcomes for each in one.warnings):
        warn(message, category)
    return outcomes
