"""CSV and its relatives, with every field as text."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from risq._quoting import quoted
from risq.files import sql
from risq.files.errors import Cure, InputFileError
from risq.files.fields import first_false
from risq.files.footers import totals_label
from risq.files.header import HAS_TITLE, Layout, find_layout
from risq.files.options import InputOptions
from risq.files.text import encoding_error, temporary_copy
from risq.files.tidying import table_part

# DuckDB forgives one extra field if it spells null, so null is given a spelling that no field has.
_STRICT = """auto_detect = false, strict_mode = true, null_padding = false, nullstr = chr(10),
    allow_quoted_nulls = false, delim = $delimiter, columns = $columns"""
_FEW_TITLES = 2  # more may be a small table of their own


def read_delimited(
    path: Path,
    options: InputOptions,
    choose: Callable[[list[str]], list[str]],
    warn: Callable[[str], None],
) -> tuple[pa.Table, str]:
    """The columns that `choose` picks from the names, without their padding, and the delimiter."""
    layout = find_layout(path, options)
    places = {name: place for place, name in enumerate(layout.names)}
    chosen = choose([name for name in layout.names if name])
    wanted = sorted({0, *(places[name] for name in chosen)})  # totals are labelled in the first
    fields, footer = _read_table(path, layout, wanted, options.footer)
    fields = [pc.utf8_trim_whitespace(field[int(layout.has_header) :]) for field in fields]
    if options.footer != "" and (label := totals_label(fields)) is not None:
        fields, footer = [field[:-1] for field in fields], [label]
    if layout.titles > _FEW_TITLES:
        warn(f"the header is line {layout.skip + 1}, and the lines above it are left out.")
    if footer and options.footer is None:
        warn(f"the last row, {quoted(footer[0])}, is a footer and is left out.")
    columns = dict(zip(wanted, fields, strict=True))
    return pa.table([columns[places[name]] for name in chosen], names=chosen), layout.delimiter


def _read_table(
    path: Path, layout: Layout, places: Sequence[int], footer: str | None
) -> tuple[list[pa.ChunkedArray], list[str]]:
    """Its fields, header included, and the footer's lines. A clean file is read in place."""
    if not (layout.skip or footer or layout.is_aligned):
        try:
            return _read_separated(path, layout.delimiter, len(layout.names), places), []
        except duckdb.InvalidInputException:
            pass  # if the fault is in the table itself, the copy has it too
    left_out: list[str] = []
    with temporary_copy(".csv", table_part(path, layout, footer, left_out)) as copy:
        try:
            if layout.is_aligned:
                return _read_aligned(copy, layout, places), left_out
            return _read_separated(copy, layout.delimiter, len(layout.names), places), left_out
        except duckdb.InvalidInputException as error:
            raise _explain(str(error), layout) from None


def _read_separated(
    path: Path, delimiter: str, width: int, places: Sequence[int]
) -> list[pa.ChunkedArray]:
    columns = {f"c{place}": "VARCHAR" for place in range(width)}
    # Spreadsheets write an empty row as a line of delimiters. With one column, "" is a null.
    # A first field that sorts after the space settles most rows at once.
    has_content = f"c0 >= '!' OR ltrim(concat({', '.join(columns)})) <> ''"
    has_content += " OR c0 = ''" if width == 1 else ""
    statement = f"""SELECT {", ".join(f"c{place}" for place in places)}
        FROM read_csv({sql.CSV_ARGUMENTS}, {_STRICT})
        WHERE {has_content}"""
    values = sql.file_values(path) | {"delimiter": delimiter, "columns": columns}
    return list(sql.query(statement, values).columns)


def _read_aligned(path: Path, layout: Layout, places: Sequence[int]) -> list[pa.ChunkedArray]:
    """Fields between runs of spaces. Lines are read whole, under a delimiter that text lacks."""
    lines = pc.utf8_trim_whitespace(_read_separated(path, "\x1f", 1, [0])[0])
    lines = lines.filter(pc.not_equal(lines, ""))
    fields = pc.utf8_split_whitespace(lines)
    counts = pc.list_value_length(fields)
    if (row := first_false(pc.equal(counts, len(layout.names)))) is not None:
        place = f"row {row + 1 - layout.has_header}"
        raise _ragged(place, lines[row].as_py(), counts[row].as_py(), layout)
    return [pc.list_element(fields, place) for place in places]


def _ragged(place: str, line: str, found: int, layout: Layout) -> InputFileError:
    width = len(layout.names)
    if found > width:
        one_column = Cure("If there is one column, with commas in it", "delimiter", ";")
        return InputFileError(
            f"{place} has more fields than the {width} of the first line. "
            "Put quotes around a field that holds the delimiter.",
            HAS_TITLE,
            *([one_column] if width == 1 else []),
        )
    start = re.match(r"[^\d,;\t|]{0,20}", line.strip('" '))
    return InputFileError(
        f"{place} has {found} of {width} fields. If it is the last, the file may be cut short.",
        *(
            [Cure("If a footer starts there", "footer", start[0].strip())]
            if start and start[0]
            else []
        ),
    )


def _explain(message: str, layout: Layout) -> InputFileError:
    """DuckDB's own message runs to a page and advises options that would lose rows."""
    number = re.search(r"Error on Line: (\d+)", message)
    place = f"line {int(number[1]) + layout.skip}" if number else "a line"
    if counts := re.search(r"^Expected Number of Columns: \d+ Found: (\d+)", message, re.MULTILINE):
        line = re.search(r"^Original Line: \n*(.*)", message, re.MULTILINE)
        return _ragged(place, line[1] if line else "", int(counts[1]), layout)
    if "unterminated quote" in message:
        return InputFileError(
            f"{place} has a quote that is not closed, or not doubled inside a quoted field. "
            "If it is the last, the file may be cut short."
        )
    if "Invalid unicode" in message:
        return encoding_error(None)
    if "Maximum line size" in message:
        return InputFileError(f"{place} is longer than 2 MB, or has a quote that is not closed.")
    return InputFileError(f"{place} is not valid CSV: it has a stray quote.")
