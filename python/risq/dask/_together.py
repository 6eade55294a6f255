"""Runs one function on every rank at once: the client's side."""

import contextlib
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import dask
import distributed

from risq._native import current_hook
from risq._parts import pass_on
from risq._progress import on_terminal
from risq._quoting import counted
from risq._warnings import warn
from risq.dask import _nccl
from risq.dask._cards import card_of
from risq.dask._client import Client, ask, results_of, threads_by_worker, wait_for
from risq.dask._links import accept_links
from risq.dask._partitions import Partitions, Run, deal
from risq.dask._ranks import TOPIC, Outcome, Plan, run_rank
from risq.dask._tasks import Where
from risq.errors import DeviceError, InputError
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


def _can_use_card() -> bool:
    with contextlib.suppress(DeviceError):
        return Frame({}, device="cuda") is not None
    return False


def _has_nccl() -> bool:
    return _nccl.library() is not None


def _are_own(cards: Sequence[str | None]) -> bool:
    return None not in cards and len(set(cards)) == len(cards)


def choose_transport(
    wanted: object, cards: Sequence[str | None], have_nccl: Callable[[], bool]
) -> str:
    """NCCL refuses two ranks on one card."""
    if wanted not in _TRANSPORTS:
        raise InputError(f"risq.transport must be one of {', '.join(_TRANSPORTS)}, not {wanted!r}")
    if wanted == "host" or (wanted == "auto" and (not _are_own(cards) or len(cards) == 1)):
        return "host"
    if not _are_own(cards):
        raise DeviceError('risq.transport is "nccl", but not every worker has a card of its own')
    if have_nccl():
        return "nccl"
    missing = 'a worker lacks NCCL 2.18 or later: pip install "risq[nccl]"'
    if wanted == "nccl":
        raise DeviceError(f'risq.transport is "nccl", but {missing}')
    warn(f"the workers sum through the host, which is slower, because {missing}")
    return "host"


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


def _plan(client: Client, addresses: list[str], first_rows: list[int], where: Where) -> Plan:
    """Ranks must agree on the device, so "auto" takes cards only if each has one to itself."""
    ids, cards = zip(*ask(client, addresses, _survey, where.device), strict=True)
    wanted = dask.config.get("risq.transport", "auto")
    if where.device == "auto" and (len(cards) > 1 or wanted == "nccl"):
        has_cards = _are_own(cards) and all(ask(client, addresses, _can_use_card))
        where = where._replace(device="cuda" if has_cards else "cpu")
    cards = cards if where.device != "cpu" else (None,) * len(cards)
    transport = choose_transport(wanted, cards, lambda: all(ask(client, addresses, _has_nccl)))
    return Plan(uuid.uuid4().hex, addresses, list(ids), first_rows, transport, where)


def _run(
    client: Client, plan: Plan, function: Callable[..., Any], shares: Sequence[Sequence[Any]]
) -> list[Outcome]:
    """`shares` has each rank's arguments, of which the futures are released afterwards."""
    tasks = [each for own in shares for each in own if isinstance(each, distributed.Future)]
    try:
        # A rank that had yet to get its rows would keep all the others waiting.
        wait_for(client, tasks, plan.addresses)
        with (
            _turn_for(client, plan.transport),
            _following(client, plan.token) as relay,
            # A rank cannot move or run again. As arguments, these would yield to a user's.
            dask.annotate(allow_other_workers=False, retries=0),
        ):
            ranks = [
                client.submit(
                    run_rank,
                    *(plan, number, function, *shares[number]),
                    key=f"risq-rank-{plan.token}-{number}",
                    workers=[address],
                    priority=1,
                )
                for number, address in enumerate(plan.addresses)
            ]
            tasks += ranks
            outcomes: list[Outcome] = results_of(client, ranks, plan.addresses, relay)
    finally:
        for task in tasks:  # which stops the ranks, and frees their rows whoever keeps the error
            task.release()
    pass_on(each.warnings for each in outcomes)
    return outcomes


def run_together(
    function: Callable[..., Any],
    inputs: Mapping[str, Partitions | None],
    whole: Sequence[Partitions | None] = (),
    *,
    dealt: Sequence[Partitions] = (),
    device: str,
    n_jobs: int | None,
) -> list[Outcome]:
    """Deals the rows to the workers, and has each call `function(rank, *its rows of each input)`.

    The inputs are named for errors, and the first cannot be None. Every rank also gets all the rows
    of each of `whole`, and then a share of each of `dealt`, which may be empty. C calls within the
    function are collective. It should run them on `rank.device`, with `rank.n_jobs` threads.
    """
    (lead_name, lead), *_ = inputs.items()
    assert lead is not None
    for name, each in inputs.items():
        if each is not None and each.rows != lead.rows:
            raise InputError(
                f"{name} has {counted(each.rows, 'row')}, and {lead_name} has {lead.rows:,}"
            )
    workers = list(threads_by_worker(lead.client))
    runs = deal(lead.sizes, len(workers))
    where = Where(device, n_jobs)
    plan = _plan(lead.client, workers[: len(runs)], [run.start for run in runs], where)
    others = [[*deal(each.sizes, len(runs)), *[Run(0, 0)] * len(runs)] for each in dealt]
    shares = [
        [each and each.gathered(run, address) for each in inputs.values()]
        + [each and each.gathered(Run(0, each.rows), address) for each in whole]
        + [each.gathered(own[number], address) for each, own in zip(dealt, others, strict=True)]
        for number, (run, address) in enumerate(zip(runs, plan.addresses, strict=True))
    ]
    return _run(lead.client, plan, function, shares)


def run_everywhere(
    client: Client,
    function: Callable[..., Any],
    shared: object,
    *,
    device: str,
    n_jobs: int | None,
) -> list[Outcome]:
    """The same with no rows: every worker calls `function(rank, shared)`."""
    addresses = list(threads_by_worker(client))
    plan = _plan(client, addresses, [0] * len(addresses), Where(device, n_jobs))
    sent = client.scatter([shared], workers=addresses, broadcast=True, hash=False)
    return _run(client, plan, function, [sent] * len(addresses))
