"""What follows a table: a row of totals, a count of rows, or the text that `footer` gives."""

import math
import re
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from risq._quoting import quoted
from risq.files.amounts import UNDECORATE, with_decimal_point
from risq.files.errors import Cure, InputFileError
from risq.files.fields import matches
from risq.files.numbers import NUMBER

_TOTAL = (
    r"(?i:(?:grand )?(?:totals?|totale|totaal|sum|summe|summa|gesamt(?:summe)?|итого|всего)"
    r"|合计|合計|总计|總計|総計|합계) ?:?"
)
_ROW_COUNT = r"\(\d+ rows?(?:\(s\))?(?: affected)?\)|\x1a"  # or the end-of-file mark of DOS
MOST_LINES = 20


def footer_start(lines: Sequence[str], footer: str | None, delimiter: str, width: int) -> int:
    """Among a file's last lines. With no `footer`, only a line that cannot be a row starts one."""
    for place in reversed(range(len(lines))):
        line = lines[place].strip(" \n")
        if footer and (line.startswith(footer) or line.startswith(f'"{footer}')):
            return place
        if line and not footer:
            fields = line.split() if delimiter == " " else line.split(delimiter)
            is_count = re.fullmatch(_ROW_COUNT, line)
            is_total = len(fields) < width and re.fullmatch(_TOTAL, fields[0].strip('"'))
            return place if footer is None and (is_count or is_total) else len(lines)
    return len(lines)


def totals_label(columns: Sequence[pa.ChunkedArray]) -> str | None:
    """The last row's, if it holds totals. `columns` starts with the file's first.

    A shop may be called Total, so the label must have a sum or a gap beside it.
    """
    if len(columns[0]) < 3:
        return None
    last = [column[-1].as_py() for column in columns]
    place = next((place for place, field in enumerate(last) if field), 0)
    label: str = last[place]
    is_labelled = re.fullmatch(_TOTAL, label) and _is_only_last(columns[place], label)
    if not is_labelled and last[0]:
        return None
    has_gap = any(_is_only_last(column, "") for column in columns[: None if is_labelled else 1])
    if is_labelled and (has_gap or any(map(_adds_up, columns))):
        return label
    if is_labelled or (has_gap and any(map(_adds_up, columns))):
        raise InputFileError(
            f"the last row, which starts with {quoted(label)}, may hold totals."
            + ("" if is_labelled else ' If so, delete it or write "Total" in its first field.'),
            *([Cure("If it does", "footer", label)] if is_labelled else []),
            Cure("If it is a row like the others", "footer", ""),
        )
    return None


def _is_only_last(column: pa.ChunkedArray, field: str) -> bool:
    is_last = column[-1].as_py() == field
    return bool(is_last and pc.index(column, field).as_py() == len(column) - 1)


def _adds_up(column: pa.ChunkedArray) -> bool:
    if not re.search(r"\d", column[-1].as_py()):
        return False
    bare = UNDECORATE.of_column(column)
    for decimal in ".,":
        plain = with_decimal_point(bare, decimal)
        numbers = pc.if_else(matches(plain, NUMBER), plain, "0").cast(pa.float64())
        total, parts = numbers[-1].as_py(), numbers[:-1]
        is_sum = math.isclose(pc.sum(parts).as_py(), total, rel_tol=1e-6)
        if is_sum and pc.sum(pc.not_equal(parts, 0)).as_py() > 1:
            return True
    return False
