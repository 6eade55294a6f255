"""What a table loses by being written as text and read again."""

import functools
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from risq._quoting import quoted
from risq.files.convert import null_words
from risq.files.fields import first_true, is_text, matches
from risq.files.numbers import NUMBER
from risq.files.options import InputOptions
from risq.files.paths import Format

_GUARDED = "gets an apostrophe in front, so that a spreadsheet does not run it as a formula"
_MOST_NAMED = 3


def defused(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Puts an apostrophe before text that a spreadsheet would run as a formula."""
    if not is_text(column):
        return column
    guarded = pc.replace_substring_regex(column, r"^([=+\-@\t\r])", r"'\1")
    return pc.if_else(matches(column, NUMBER), column, guarded)


class Losses:
    """The first of each sort in each column, over the pieces of a table with no dictionaries."""

    def __init__(self, kind: Format) -> None:
        self._kind = kind
        self._rows = 0
        self._found: dict[tuple[int, int], str] = {}

    def look_at(self, piece: pa.Table) -> None:
        if self._kind.is_text:
            self._found = dict(self._losses(piece)) | self._found
        self._rows += piece.num_rows

    def warning(self) -> str | None:
        if not (losses := [loss for _place, loss in sorted(self._found.items())]):
            return None
        more = f"; and {len(losses) - _MOST_NAMED} more" if len(losses) > _MOST_NAMED else ""
        return f"{'; '.join(losses[:_MOST_NAMED])}{more}. Parquet keeps every row and value."

    def _losses(self, piece: pa.Table) -> Iterator[tuple[tuple[int, int], str]]:
        """Each under its column, or -1, and its sort."""
        first = self._rows + 1
        if self._kind is Format.DELIMITED:
            if (row := _first_empty_row(piece)) is not None:
                skipped = "and risq skips such rows when it reads CSV or TSV"
                yield (-1, -1), f"row {first + row} is empty, {skipped}"
            names = pa.chunked_array([piece.column_names], pa.string())
            for sort, (row, change) in enumerate(_changes(names, self._kind)):
                if row is not None:
                    yield (-1, sort), f"the name {quoted(names[row])} {change}"
        for place, (name, text) in enumerate(zip(piece.column_names, piece.columns, strict=True)):
            if not is_text(text):
                continue
            is_null_word = pc.is_in(text, pa.array(null_words(InputOptions()), text.type))
            changes = [
                *_changes(text, self._kind),
                (first_true(is_null_word), "reads back as null"),
            ]
            for sort, (row, change) in enumerate(changes):
                if row is not None:
                    value = f"column {quoted(name)}, row {first + row}: {quoted(text[row])}"
                    yield (place, sort), f"{value} {change}"


def _changes(text: pa.ChunkedArray, kind: Format) -> Iterator[tuple[int | None, str]]:
    """Of each sort, the first row, if there is one."""
    if kind is not Format.DELIMITED:
        return
    trimmed = pc.utf8_trim_whitespace(text)
    for after, change in ((defused(text), _GUARDED), (trimmed, "reads back without its spaces")):
        yield first_true(pc.not_equal(after, text)), change


def _first_empty_row(table: pa.Table) -> int | None:
    """The null of a lone column is written as "", which is a row."""
    if table.num_columns < 2 or not all(each.null_count or is_text(each) for each in table.columns):
        return None
    empties = (
        pc.equal(each, "").fill_null(True) if is_text(each) else pc.is_null(each)
        for each in table.columns
    )
    return first_true(functools.reduce(pc.and_, empties))
