"""Files as partitions. Workers read Parquet for themselves, a few row groups at a time."""

import dataclasses
from typing import Any

from risq._warnings import warn
from risq.dask._client import Client, ask, threads_by_worker
from risq.dask._partitions import Partitions, runs_of
from risq.dask._tasks import Tasks, Where
from risq.files.names import Plan
from risq.files.options import InputOptions, Use
from risq.files.pieces import Piece, find_pieces
from risq.files.tables import read_settled


def _read(_where: Where, source: str, piece: Piece) -> Any:
    table, doubts = piece.read()
    for doubt in doubts.values():
        warn(f"{source}: {doubt}")
    return table


def _sees(paths: list[Any]) -> bool:
    return all(path.is_file() for path in paths)


def _for_workers(client: Client, source: str, pieces: list[Piece]) -> list[Piece] | None:
    """With paths that do not depend on this process's folder. None if a worker cannot see them."""
    runs = [dataclasses.replace(each.run, path=each.run.path.absolute()) for each in pieces]
    addresses = list(threads_by_worker(client))
    if not all(ask(client, addresses, _sees, [runs[0].path, runs[-1].path])):
        warn(f"{source}: not every worker sees these files, so they are read here and sent.")
        return None
    return [dataclasses.replace(each, run=run) for each, run in zip(pieces, runs, strict=True)]


def read_partitions(
    client: Client, source: str, options: InputOptions, plan: Plan
) -> tuple[Partitions, InputOptions]:
    """As read_settled. What must be seen whole to be converted, such as text, is read here."""
    pieces = find_pieces(source, options, plan)
    if not (pieces := pieces and _for_workers(client, source, pieces)):
        table, options = read_settled(source, options, plan)
        return Partitions.of(client, table), options
    tasks = Tasks(client, Where("cpu", None))
    addresses, runs = list(tasks.workers), runs_of([piece.rows for piece in pieces])
    # Each is read where its middle row will be dealt, so that few rows have to move.
    ranks = [(run.start + run.stop) // 2 * len(addresses) // (runs[-1].stop + 1) for run in runs]
    futures = [
        tasks.submit(_read, source, piece, among=1, address=addresses[rank])
        for piece, rank in zip(pieces, ranks, strict=True)
    ]
    tasks.finish(futures)
    return Partitions.of(client, futures), options


def read_all(client: Client, source: str) -> Partitions:
    """Every column, as risq.read has it."""
    found = read_partitions(
        client, source, InputOptions(), lambda names: dict.fromkeys(names, Use.ANY)
    )
    return found[0]
