"""From a command's input to its output: whole, or, where no row depends on a distant one, in pieces
that are read, computed and written at the same time."""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Self

import pyarrow as pa

import risq
from risq._parts import Warnings, as_part, counting_from, pass_on
from risq._scoring.passes import Passes
from risq._warnings import withholding
from risq.cli.outputs import emit_rows
from risq.cli.terminal import progress_bar
from risq.errors import blaming
from risq.files.names import Plan
from risq.files.options import InputOptions
from risq.files.pieces import Piece, find_pieces, read_ahead
from risq.files.tables import read_table
from risq.files.time_runs import can_run_by_time, ends_of, runs_by_time


class Flow:
    """It begins by reading the first piece, which is the whole table unless the scorer has a
    memory_limit and the files can be cut. With windows, they must also be in order of time."""

    def __init__(
        self,
        scorer: risq.Scorer,
        data: str,
        options: InputOptions,
        plan: Plan,
        *,
        is_whole: bool = False,
    ) -> None:
        self._input = (data, options, plan)
        self._may_cut = bool(scorer.memory_limit) and not is_whole
        self._reach = Passes(scorer).reach if self._may_cut else 0
        self._time = scorer.time if self._reach else None
        """None unless the pieces are runs of time."""
        self._stack, self._bar = contextlib.ExitStack(), contextlib.ExitStack()
        self._later: Iterator[pa.Table] = iter(())

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            stack.enter_context(self._bar).enter_context(progress_bar())("reading")
            if pieces := self._find_pieces():
                tables = read_ahead(self._input[0], pieces)
                self._later = stack.enter_context(contextlib.closing(tables))
                self.first = next(tables)
            else:
                self.first, self._time = read_table(*self._input), None
            self._stack = stack.pop_all()
        return self

    def _find_pieces(self) -> list[Piece]:
        found = (self._may_cut and find_pieces(*self._input)) or []
        pieces = [piece for piece in found if piece.rows] or found[:1]
        if pieces and self._time and not can_run_by_time(pieces, self._time, self._reach):
            return []
        return pieces

    def __exit__(self, *_exception: object) -> None:
        self._stack.close()

    def write(
        self, compute: Callable[[pa.Table], pa.Table], output: Path | None, blamed: str
    ) -> None:
        """An error of `compute` is said to be about `blamed`."""
        emit_rows(
            self._computed(compute, blamed), output, self._bar, lambda: risq.last_usage().device
        )

    def _computed(self, compute: Callable[[pa.Table], pa.Table], blamed: str) -> Iterator[pa.Table]:
        """A warning that is not the same for every piece is about a piece, and is dropped."""
        warned: list[Warnings] = []
        rows = 0
        tables = itertools.chain([self.first], self._later)
        runs = ((table, 0) for table in tables)
        for run, earlier in runs_by_time(tables, self._time, self._reach) if self._time else runs:
            with (
                withholding() as withheld,
                as_part(earlier),
                blaming(blamed),
                counting_from(rows - earlier),
            ):
                result = compute(run).slice(earlier)
            warned.append(withheld)
            rows += result.num_rows
            yield result
        common = set.intersection(*({each.message for each in own} for own in warned))
        warned = [[each for each in own if each.message in common] for own in warned]
        if self._time:  # whether a history is missed depends on the span of all the events
            ends = ends_of([self.first, run], self._time)
            with withholding() as withheld, as_part(ends.num_rows), blaming(blamed):
                compute(ends)
            warned = [[x for x in own if x.category is not risq.ColdStartWarning] for own in warned]
            warned.insert(0, withheld)
        pass_on(warned)
