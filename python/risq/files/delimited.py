"""CSV and its relatives, with every field as text. DuckDB proposes the delimiter and no more."""

import csv
import itertools
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from risq.files import sql
from risq.files.errors import Cure, InputFileError, quoted
from risq.files.fields import first_false
from risq.files.numbers import NUMBER
from risq.files.options import InputOptions
from risq.files.paths import usual_delimiter
from risq.files.text import encoding_error, open_text

_DELIMITERS = ",;\t|"
_DIALECT = f"""{sql.FILE_ARGUMENTS}, skip = $skip, header = false,
    quote = '"', escape = '"', comment = ''"""
# DuckDB forgives one extra field if it spells null, so null is given a spelling that no field has.
_STRICT = """auto_detect = false, strict_mode = true, null_padding = false, nullstr = chr(10),
    allow_quoted_nulls = false, delim = $delimiter, columns = $columns"""

HAS_TITLE = Cure("If lines come before the header", "skip", 1)
NO_HEADER = Cure("If the file has no header", "columns", ["first", "second", "..."])


def read_delimited(
    path: Path, options: InputOptions, choose: Callable[[list[str]], list[str]]
) -> pa.Table:
    """The columns that `choose` picks from the file's names, without their padding."""
    skip, line = _first_line(path, options.skip or 0)
    delimiter = options.delimiter or _propose_delimiter(path, skip, line)
    first = _split(line, delimiter)
    if options.columns and not _is_header(set(first), set(options.columns)):
        names = _given_names(options.columns, len(first))
    elif not options.columns and _is_data(first):
        raise InputFileError("the first line holds numbers, not names.", NO_HEADER)
    else:
        names, skip = first, skip + 1
    positions = {name: position for position, name in enumerate(names)}
    chosen = choose([name for name in names if name])
    read = _read_aligned if delimiter == " " else _read_separated
    fields = read(path, skip, delimiter, len(names), [positions[name] for name in chosen])
    return pa.table([pc.utf8_trim_whitespace(field) for field in fields], names=chosen)


def _first_line(path: Path, skip: int) -> tuple[int, str]:
    """The first line with content, and the number of lines before it."""
    with open_text(path) as text:
        for number, line in itertools.islice(enumerate(text), skip, None):
            if "\0" in line:
                raise encoding_error(None)
            if line.strip(_DELIMITERS + " \n"):
                return number, line.rstrip("\n")
    raise InputFileError(
        f"the file has nothing after line {skip}." if skip else "the file is empty."
    )


def _propose_delimiter(path: Path, skip: int, line: str) -> str:
    """Only a delimiter in the first line will do: one bad row makes DuckDB propose any other."""
    present = [delimiter for delimiter in _DELIMITERS if delimiter in line]
    if len(present) <= 1:
        return present[0] if present else usual_delimiter(path)
    statement = f"""SELECT Delimiter FROM sniff_csv({_DIALECT},
        all_varchar = true, ignore_errors = true, strict_mode = false)"""
    proposal = str(sql.query(statement, sql.file_values(path) | {"skip": skip})[0][0].as_py())
    if proposal not in present:
        raise InputFileError(
            "the first line holds more than one possible delimiter.",
            *(Cure(f"If it is {quoted(other)}", "delimiter", other) for other in present),
        )
    return proposal


def _split(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        return line.split()
    try:
        fields = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise InputFileError(f"the first line is not a header: {error}.") from None
    return [field.strip() for field in fields]


def _is_header(fields: set[str], columns: set[str]) -> bool:
    """Of some of the given columns, or of all and more, as an export has."""
    return fields <= columns or fields >= columns


def _is_data(fields: list[str]) -> bool:
    """pandas names columns 0, 1, 2 when they have no names."""
    is_counting = fields == [str(place) for place in range(len(fields))]
    return not is_counting and all(re.fullmatch(NUMBER, field) for field in fields if field)


def _given_names(columns: Sequence[str], width: int) -> list[str]:
    if len(columns) != width:
        raise InputFileError(
            f"columns gives {len(columns)} names, but the first line has {width} fields.", HAS_TITLE
        )
    return list(columns)


def _read_separated(
    path: Path, skip: int, delimiter: str, width: int, positions: Sequence[int]
) -> list[pa.ChunkedArray]:
    columns = {f"c{position}": "VARCHAR" for position in range(width)}
    # Spreadsheets write an empty row as a line of delimiters. With one column, "" is a null.
    has_content = f"concat({', '.join(columns)}) <> ''" if width > 1 else "true"
    statement = f"""SELECT {", ".join(f"c{position}" for position in positions)}
        FROM read_csv({_DIALECT}, {_STRICT}) WHERE {has_content}"""
    values = sql.file_values(path) | {"skip": skip, "delimiter": delimiter, "columns": columns}
    try:
        return list(sql.query(statement, values).columns)
    except duckdb.InvalidInputException as error:
        raise _explain(str(error), width) from None


def _read_aligned(
    path: Path, skip: int, delimiter: str, width: int, positions: Sequence[int]
) -> list[pa.ChunkedArray]:
    """Fields between runs of spaces. Lines are read whole, under a delimiter that text lacks."""
    lines = pc.utf8_trim(_read_separated(path, skip, "\x1f", 1, [0])[0], delimiter)
    fields = pc.utf8_split_whitespace(lines.filter(pc.not_equal(lines, "")))
    counts = pc.list_value_length(fields)
    if (row := first_false(pc.equal(counts, width))) is not None:
        raise _ragged(f"row {row + 1}", counts[row].as_py(), width)
    return [pc.list_element(fields, position) for position in positions]


def _ragged(place: str, found: int, width: int) -> InputFileError:
    if found > width:
        return InputFileError(
            f"{place} has more fields than the {width} of the first line. "
            "Put quotes around a field that holds the delimiter.",
            HAS_TITLE,
        )
    return InputFileError(
        f"{place} has {found} of {width} fields. If it is the last, the file may be cut short."
    )


def _explain(message: str, width: int) -> InputFileError:
    """DuckDB's own message runs to a page and advises options that would lose rows."""
    line = re.search(r"Error on Line: (\d+)", message)
    place = f"line {line[1]}" if line else "a line"
    if counts := re.search(r"^Expected Number of Columns: \d+ Found: (\d+)", message, re.MULTILINE):
        return _ragged(place, int(counts[1]), width)
    if "unterminated quote" in message:
        return InputFileError(
            f"{place} has a quote that is not closed, or not doubled inside a quoted field. "
            "If it is the last, the file may be cut short."
        )
    if "Invalid unicode" in message:
        return encoding_error(None)
    if "Maximum line size" in message:
        return InputFileError(f"{place} is longer than 2 MB, or has a quote that is not closed.")
    return InputFileError(
        f"{place} is not valid CSV: it has a stray quote, or the file mixes line endings.",
        Cure("To even out line endings", "encoding", "utf-8"),
    )
