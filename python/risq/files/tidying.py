"""A copy of a delimited file that holds just its table, with one kind of line end.

DuckDB refuses mixed line ends and short empty rows. Its own `skip` is not used, because it loses
rows without a word when a skipped line has a quote or ends in another way.
"""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from risq.files.footers import MOST_LINES, footer_start
from risq.files.header import Layout
from risq.files.text import open_text

_BLOCK = 1 << 22  # characters


def table_part(
    path: Path, layout: Layout, footer: str | None, left_out: list[str]
) -> Iterator[str]:
    """In blocks. Empty rows become empty lines, which keeps the lines' numbers. The footer's lines
    are added to `left_out`."""
    with open_text(path) as source:
        for _ in itertools.islice(source, layout.skip):
            pass
        emptier = _Emptier(layout.delimiter)
        held: list[str] = []
        for lines in _blocks(source):
            held += lines
            yield emptier.emptied("".join(held[:-MOST_LINES]))
            held = held[-MOST_LINES:]
    last = emptier.emptied("".join(held)).split("\n")
    start = footer_start(last, footer, layout.delimiter, len(layout.names))
    left_out += filter(None, last[start:])
    yield "\n".join(last[:start])


def _blocks(source: IO[str]) -> Iterator[list[str]]:
    while lines := source.readlines(_BLOCK):
        yield lines


class _Emptier:
    """Leaves alone the lines inside a quoted field, which may span blocks."""

    def __init__(self, delimiter: str) -> None:
        self._empty_row = re.compile(rf"\n[ \t\u00a0{re.escape(delimiter)}]+(?=\n|\Z)")
        self._is_quoted = False

    def emptied(self, lines: str) -> str:
        pieces = self._empty_row.split(text := "\n" + lines)
        rows = [*self._empty_row.findall(text), ""] if len(pieces) > 1 else [""]
        kept = []
        for piece, row in zip(pieces, rows, strict=True):
            self._is_quoted ^= piece.count('"') % 2 == 1
            kept += [piece, row if self._is_quoted else row[:1]]
        return "".join(kept)[1:]
