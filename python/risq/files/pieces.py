"""A folder of Parquet files as pieces that can each be read and converted alone."""

import collections
import dataclasses
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import Future

import pyarrow as pa

from risq._profile import stage
from risq._warnings import warn
from risq.files.convert import convert_typed, converts_by_row
from risq.files.names import Choice, Plan
from risq.files.options import InputOptions, Use
from risq.files.parquet import RUN_ROWS, Run, find_runs
from risq.files.paths import are_parquet, find_files
from risq.files.pools import thread_pool
from risq.files.tables import key_doubts

_READ_AHEAD = 4


@dataclasses.dataclass(frozen=True)
class Piece:
    """It can be pickled, for another process that sees the same files."""

    run: Run
    uses: Mapping[str, Use]
    options: InputOptions

    @property
    def rows(self) -> int:
        return self.run.rows

    def read(self) -> tuple[pa.Table, dict[str, str]]:
        """These rows of what read_table gives, and by column a doubt to warn of."""
        with stage("reading"):
            fields = self.run.read()
            table = pa.table(
                {
                    name: convert_typed(name, fields[name], use, self.options)
                    for name, use in self.uses.items()
                }
            )
            return table, key_doubts(fields, table, self.uses)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (dataclasses.replace(self.run, footer=None), self.uses, self.options)


def find_pieces(
    source: str, options: InputOptions, plan: Plan, rows: int = RUN_ROWS
) -> list[Piece] | None:
    """At least one. None unless the files are Parquet, their columns' types agree, and no
    conversion needs to see a whole column."""
    files, choice = find_files(source), Choice(plan)
    if not are_parquet(files):
        return None
    runs = find_runs(files, choice, rows)
    schema = runs[0].schema
    if any(run.schema != schema for run in runs) or not all(
        converts_by_row(field.type, choice.uses[field.name], options) for field in schema
    ):
        return None
    return [Piece(run, choice.uses, options) for run in runs]


def read_ahead(source: str, pieces: Sequence[Piece]) -> Generator[pa.Table, None, None]:
    """In order, while other threads read the next few."""
    doubted: set[str] = set()
    pending: collections.deque[Future[tuple[pa.Table, dict[str, str]]]] = collections.deque()
    pool = thread_pool(min(_READ_AHEAD, pa.cpu_count()))
    try:
        for place in range(len(pieces)):
            later = pieces[place + len(pending) : place + _READ_AHEAD]
            pending.extend(pool.submit(piece.read) for piece in later)
            with stage("reading"):
                table, doubts = pending.popleft().result()
            for name in sorted(doubts.keys() - doubted):
                warn(f"{source}: {doubts[name]}")
            doubted |= doubts.keys()
            yield table
    finally:
        pool.shutdown(cancel_futures=True)
