"""Where the table of a delimited file starts, and what separates its fields.

Only the first lines are looked at. What is found here, DuckDB then holds every row to.
"""

import contextlib
import csv
import itertools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import duckdb

from risq._quoting import counted, quoted
from risq.files import date_forms, sql
from risq.files.convert import NULLS_AMONG_NUMBERS, null_words
from risq.files.errors import Cure, InputFileError
from risq.files.numbers import NUMBER, plain_number
from risq.files.options import InputOptions
from risq.files.paths import FORMATS, extension, usual_delimiter
from risq.files.text import encoding_error, folded, open_text

DELIMITERS = ",;\t|"
HAS_TITLE = Cure("If lines come before the header", "skip", 1)
NO_HEADER = Cure("If the file has no header", "columns", ["first", "second", "..."])

_MOST_TITLES = 30
_ROWS_SEEN = 5
_LONGEST_VALUE = 60


class Layout(NamedTuple):
    skip: int  # lines before the table
    delimiter: str
    names: list[str]
    has_header: bool
    is_aligned: bool  # with runs of spaces
    titles: int  # lines with content that were found above it, and not skipped by the option


class _Line(NamedTuple):
    number: int
    text: str


def find_layout(path: Path, options: InputOptions) -> Layout:
    lines, given = _first_lines(path, options.skip or 0), options.delimiter
    if hint := re.fullmatch(r'"?sep=(.)"?[,;\t]*\n?', lines[0].text, re.IGNORECASE):  # Excel's
        lines, given = lines[1:], given or hint[1]
        if not lines:
            raise InputFileError("the file is empty.")
    found = _below_titles(lines, given, path, options) if options.skip is None else None
    titles, given = found or (0, given)
    lines = lines[titles:]
    delimiter = given or _delimiter(lines, path, options)
    if not (rows := _rows(lines, delimiter)):
        raise InputFileError("the first line is not a header: it has a field that is too long.")
    names, has_header = rows[0], True
    if options.columns and not _is_header(names, options.columns):
        names, has_header = _given_names(options.columns, len(names)), False
        if options.skip is None and _is_other_header(rows, options):
            raise InputFileError(
                "the first line looks like a header, with other names than columns gives.",
                Cure("To replace it", "skip", lines[0].number + 1),
                Cure("If it is a row", "skip", lines[0].number),
            )
    elif not options.columns and options.skip is None and _is_data(rows):
        raise InputFileError(
            "the first line holds numbers, not names.",
            NO_HEADER,
            Cure("If it is the header", "skip", lines[0].number),
        )
    is_aligned = delimiter == " " and '"' not in lines[0].text
    return Layout(lines[0].number, delimiter, names, has_header, is_aligned, titles)


def _first_lines(path: Path, skip: int) -> list[_Line]:
    """Those with content."""
    with open_text(path) as text:
        numbered = itertools.starmap(_Line, itertools.islice(enumerate(text), skip, None))
        filled = (line for line in numbered if line.text.strip(DELIMITERS + ' "\n'))
        lines = list(itertools.islice(filled, _MOST_TITLES + _ROWS_SEEN))
    if not lines:
        raise InputFileError(
            f"the file has nothing after line {skip}." if skip else "the file is empty."
        )
    if "\0" in lines[0].text:
        raise encoding_error(None)
    return lines


def _rows(lines: Sequence[_Line], delimiter: str) -> list[list[str]]:
    """The first, and a few more."""
    texts = [line.text for line in lines]
    if delimiter == " " and '"' not in texts[0]:
        return [text.split() for text in texts[: _ROWS_SEEN + 1]]
    rows = []
    with contextlib.suppress(csv.Error):
        reader = csv.reader(texts, delimiter=delimiter, skipinitialspace=True)
        for row in itertools.islice(reader, _ROWS_SEEN + 1):
            rows.append([field.strip() for field in row])
    return rows


def _first_row(lines: Sequence[_Line], delimiter: str) -> list[str]:
    """Empty if it has a field that is too long for Python's reader."""
    return next(iter(_rows(lines, delimiter)), [])


def _is_even(rows: list[list[str]]) -> bool:
    """One may be a footer, or a bad row that is to be named."""
    widths = [len(row) for row in rows]
    return len(rows) > 1 and widths[1] == widths[0] > 1 and widths.count(widths[0]) >= len(rows) - 1


def _candidates(lines: Sequence[_Line], path: Path, options: InputOptions) -> list[str]:
    """Only a delimiter in the first line will do: one bad row makes DuckDB propose any other."""
    has_open_quote = lines[0].text.count('"') % 2
    first = "".join(line.text for line in lines[: 3 if has_open_quote else 1])
    present = [delimiter for delimiter in DELIMITERS if delimiter in first]
    return present or ([" "] if _is_spaced(lines, path, options) else [])


def _is_spaced(lines: Sequence[_Line], path: Path, options: InputOptions) -> bool:
    """Not one column of names, dates or amounts, which have spaces too."""
    rows = _rows(lines, " ")
    if options.columns:
        return len(options.columns) == len(_first_row(lines, " ")) > 1
    if not _is_even(rows) or _is_value(lines[1].text.strip()):
        return False
    numbers = sum(bool(re.fullmatch(NUMBER, field)) for field in rows[1])
    is_padded = any("  " in line.text for line in lines[: len(rows)])
    return numbers + is_padded + (extension(path) not in FORMATS) >= 2


def _delimiter(lines: Sequence[_Line], path: Path, options: InputOptions) -> str:
    present = _candidates(lines, path, options)
    even = [each for each in present if _is_even(_rows(lines, each))]
    fitting = even or present
    if len(fitting) <= 1:
        return fitting[0] if fitting else usual_delimiter(path)
    if not even and (proposal := _proposal(path, lines[0].number)) in present:
        return proposal
    raise InputFileError(
        "the first line holds more than one possible delimiter.",
        *(Cure(f"If it is {quoted(other)}", "delimiter", other) for other in fitting),
    )


def _proposal(path: Path, skip: int) -> str:
    statement = f"""SELECT Delimiter FROM sniff_csv({sql.CSV_ARGUMENTS}, skip = $skip,
        all_varchar = true, ignore_errors = true, strict_mode = false)"""
    try:
        return str(sql.query(statement, sql.file_values(path) | {"skip": skip})[0][0].as_py())
    except duckdb.InvalidInputException:
        return ""


def _below_titles(
    lines: list[_Line], given: str | None, path: Path, options: InputOptions
) -> tuple[int, str] | None:
    """The place and delimiter of a header that is not the first line, if there is no doubt of it.

    It names each column and has numbers or dates below it, and no line above could be a row.
    """
    for place in range(min(_MOST_TITLES + 1, len(lines) - 1)):
        rest = lines[place:]
        for delimiter in [given] if given else _candidates(rest, path, options):
            rows = _rows(rest, delimiter)
            if not _is_even(rows) or not _names_every_column(rows):
                continue
            if place == 0:
                if len(_first_row(lines[-2:], delimiter)) == len(rows[0]):
                    return None
            elif _heads_values(rows, options) and all(
                _is_title(line, delimiter, len(rows[0])) for line in lines[:place]
            ):
                return place, delimiter
    return None


def _names_every_column(rows: list[list[str]]) -> bool:
    """But for the first, which pandas and R leave without a name."""
    whole = [row for row in rows if len(row) == len(rows[0])]
    names = [column[0] for column in zip(*whole, strict=True) if any(column)]
    return all(names[1:]) and len(set(names)) == len(names) and len(set(names) - {""}) > 1


def _heads_values(rows: list[list[str]], options: InputOptions) -> bool:
    if options.columns:
        return _is_header(rows[0], options.columns)
    return not any(map(_is_value, rows[0])) and any(map(_is_value, rows[1]))


def _is_title(line: _Line, delimiter: str, width: int) -> bool:
    """Or a setting, such as "Exported,2024-01-15".

    A line that is one field short may be a header over rows with a label in front.
    """
    fields = _first_row([line], delimiter)
    filled = [field for field in fields if field]
    if delimiter == " " and '"' not in line.text:
        return len(fields) != width and sum(map(_is_value, fields)) <= max(1, len(fields) // 2)
    if len(filled) > 1 and any(map(_is_value, filled)):
        return len(filled) == 2 < width and not _is_value(filled[0])
    is_sparse = len(filled) <= max(1, width // 2) or (len(filled) == 2 and filled[0].endswith(":"))
    return is_sparse or len(fields) not in (width, width - 1)


def _is_value(field: str) -> bool:
    if len(field) > _LONGEST_VALUE or not re.search(r"\d", field):
        return False
    is_number = any(plain_number(field, mark) for mark in ".,")
    return is_number or bool(date_forms.formats_for(date_forms.TIDY.of_value(field)))


def _is_header(fields: Sequence[str], columns: Sequence[str]) -> bool:
    """Of some of the given columns, or of all and more, as an export has."""
    found, given = set(map(folded, fields)), set(map(folded, columns))
    return found <= given or found >= given


def _is_other_header(rows: list[list[str]], options: InputOptions) -> bool:
    """Whether the first row is all words, one of them over numbers or dates."""
    nulls = {*null_words(options), *NULLS_AMONG_NUMBERS}
    if len(rows) == 1 or any(
        field in nulls or not field[0].isalpha() or _is_value(field) for field in rows[0]
    ):
        return False
    return any(
        not re.search(r"\d", name) and all(map(_is_value, values))
        for name, *values in zip(*rows, strict=False)
    )


def _is_data(rows: list[list[str]]) -> bool:
    """Whether the first row has numbers just where the next has, and they are not a series.

    pandas names columns 0, 1, 2 when they have no names, and people name them 2023, 2024.
    """
    first = [field for field in rows[0] if field]
    if rows[0] == [str(place) for place in range(len(first))]:
        return False
    if all(re.fullmatch(NUMBER, field) for field in first):
        return True
    values = [field for field in first if _is_value(field)]
    if not values or len(rows) == 1 or (len(values) > 1 and _is_series(values)):
        return False
    pairs = zip(rows[0], rows[1], strict=False)
    return all(_is_value(above) == _is_value(below) for above, below in pairs if above and below)


def _is_series(values: list[str]) -> bool:
    if not all(value.isascii() and value.isdigit() for value in values):
        return False
    return all(int(after) == int(before) + 1 for before, after in itertools.pairwise(values))


def _given_names(columns: Sequence[str], width: int) -> list[str]:
    if len(columns) != width:
        raise InputFileError(
            f"columns gives {counted(len(columns), 'name')}, but the first line has "
            f"{counted(width, 'field')}.",
            HAS_TITLE,
        )
    return list(columns)
