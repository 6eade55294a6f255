"""From a command's input to its output: whole, or, where no row depends on another, in pieces that
are read, computed and written at the same time."""

import collections
import contextlib
import itertools
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Self

import pyarrow as pa

import risq
from risq._native import warn, withholding
from risq._passes import FEW_ROWS, Passes
from risq.cli.steps import emit_pieces
from risq.cli.terminal import progress_bar, say
from risq.files.names import Plan
from risq.files.options import InputOptions
from risq.files.pieces import find_pieces, read_ahead
from risq.files.tables import read_table


@contextlib.contextmanager
def _counting_on_from(rows: int) -> Iterator[None]:
    """An error names a cell by its row in the piece."""
    try:
        yield
    except risq.InputError as error:
        if not rows:
            raise
        message = re.sub(r'(?<=", row )\d+', lambda row: str(rows + int(row[0])), str(error))
        raise risq.InputError(message) from None


class Flow:
    """It begins by reading the first piece, which is the whole table unless the scorer has a
    memory_limit and no windows, and the files can be cut."""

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
        self._may_cut = bool(scorer.memory_limit) and not (is_whole or len(Passes(scorer)))
        self._stack, self._bar = contextlib.ExitStack(), contextlib.ExitStack()
        self._later: Iterator[pa.Table] = iter(())
        self._rows = self._columns = 0

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            stack.enter_context(self._bar).enter_context(progress_bar())("reading")
            if self._may_cut and (pieces := find_pieces(*self._input)):
                pieces = [piece for piece in pieces if piece.rows] or pieces[:1]
                tables = read_ahead(self._input[0], pieces)
                self._later = stack.enter_context(contextlib.closing(tables))
                self.first = next(tables)
            else:
                self.first = read_table(*self._input)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_exception: object) -> None:
        self._stack.close()

    def write(self, compute: Callable[[pa.Table], pa.Table], output: Path | None) -> None:
        results = self._computed(compute)
        results = itertools.chain([next(results)], results)
        if output is None:
            self._bar.close()  # since it may share the terminal
        emit_pieces(results, output)
        self._bar.close()
        if output is not None:
            device = risq.last_usage().device
            say(f"{output}: {self._rows:,} rows, {self._columns:,} columns, from {device}")

    def _computed(self, compute: Callable[[pa.Table], pa.Table]) -> Iterator[pa.Table]:
        """Models warn of whole columns, so a warning holds only if every piece gives it."""
        votes: collections.Counter[tuple[str, type[Warning]]] = collections.Counter()
        voters = 0
        for piece in itertools.chain([self.first], self._later):
            with withholding() as withheld, _counting_on_from(self._rows):
                result = compute(piece)
            votes.update(dict.fromkeys(withheld, 1))
            voters += piece.num_rows > FEW_ROWS
            self._rows, self._columns = self._rows + result.num_rows, result.num_columns
            yield result
        for warning, count in votes.items():
            if count >= voters:
                warn(*warning)
