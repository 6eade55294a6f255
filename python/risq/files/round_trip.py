"""What a table loses by being written as text and read again."""

import functools
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from risq.files.convert import null_words
from risq.files.errors import quoted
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


def loss_warning(table: pa.Table, kind: Format) -> str | None:
    """For a table with no dictionaries."""
    if not kind.is_text or not (losses := list(_losses(table, kind))):
        return None
    more = f"; and {len(losses) - _MOST_NAMED} more" if len(losses) > _MOST_NAMED else ""
    return f"{'; '.join(losses[:_MOST_NAMED])}{more}. Parquet keeps every row and value."


def _losses(table: pa.Table, kind: Format) -> Iterator[str]:
    if kind is Format.DELIMITED:
        if (row := _first_empty_row(table)) is not None:
            yield f"row {row + 1} is empty, and risq skips such rows when it reads CSV or TSV"
        names = pa.chunked_array([table.column_names], pa.string())
        for place, change in _changes(names, kind):
            yield f"the name {quoted(names[place])} {change}"
    for name, text in zip(table.column_names, table.columns, strict=True):
        if not is_text(text):
            continue
        is_null_word = pc.is_in(text, pa.array(null_words(InputOptions()), text.type))
        for row, change in [
            *_changes(text, kind),
            (first_true(is_null_word), "reads back as null"),
        ]:
            if row is not None:
                yield f"column {quoted(name)}, row {row + 1}: {quoted(text[row])} {change}"


def _changes(text: pa.ChunkedArray, kind: Format) -> Iterator[tuple[int, str]]:
    """Of each sort, the first."""
    if kind is not Format.DELIMITED:
        return
    trimmed = pc.utf8_trim_whitespace(text)
    for after, change in ((defused(text), _GUARDED), (trimmed, "reads back without its spaces")):
        if (row := first_true(pc.not_equal(after, text))) is not None:
            yield row, change


def _first_empty_row(table: pa.Table) -> int | None:
    """The null of a lone column is written as "", which is a row."""
    if table.num_columns < 2 or not all(each.null_count or is_text(each) for each in table.columns):
        return None
    empties = (
        pc.equal(each, "").fill_null(True) if is_text(each) else pc.is_null(each)
        for each in table.columns
    )
    return first_true(functools.reduce(pc.and_, empties))
