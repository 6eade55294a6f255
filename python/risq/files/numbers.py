"""Text to numbers and booleans."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from risq._quoting import quoted
from risq.files.amounts import UNDECORATE, UNIT, plain_value, with_decimal_point
from risq.files.errors import Cure, InputFileError
from risq.files.fields import GLANCE, all_match, bad_value, first_false, first_true, matches

NUMBER = r"[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?|(?i:inf|infinity))"
PLAIN_INTEGER = r"0|-?[1-9]\d*"
_POINT_OR_THOUSAND = r"[+-]?[1-9]\d{0,2}\.\d{3}"
_LONGEST_AMOUNT = 100

_DECIMAL_CURES = {
    ",": Cure("If the comma is a decimal mark", "decimal", ","),
    ".": Cure("If the decimal mark is a point", "decimal", "."),
}


def to_integers(text: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """Only if every value is the plain decimal text of an int64, so that nothing is lost."""
    if not all_match(text, PLAIN_INTEGER):
        return None
    try:
        return text.cast(pa.int64())
    except pa.ArrowInvalid:
        return None


def to_booleans(text: pa.ChunkedArray) -> pa.ChunkedArray | None:
    return text.cast(pa.bool_()) if all_match(text, "(?i:true|false)") else None


def to_numbers(text: pa.ChunkedArray, decimal: str | None) -> pa.ChunkedArray | None:
    """None if some value is not a number, and an error if they are numbers of doubtful size."""
    if (
        found := _from_plain(with_decimal_point(text, ",") if decimal == "," else text)
    ) is not None:
        if decimal is None and pa.types.is_floating(found.type):
            _require_clear_points(text, text, has_units=False)
        return found
    if first_false(_are_numbers(text[:GLANCE], decimal)) is not None:
        return None
    plain = with_decimal_point(UNDECORATE.of_column(text), decimal)
    if (found := _from_plain(plain)) is not None:
        unit = _one_unit(text, found)
        if decimal is None:
            _require_clear_points(text, plain, has_units=unit is not None)
    return found


def plain_number(text: str, decimal: str | None) -> str | None:
    """One value as to_numbers reads it, spelled as NUMBER. None where a file is refused."""
    if len(text) > _LONGEST_AMOUNT:
        return None
    plain = plain_value(text, decimal)
    if decimal is None and re.search(UNIT, text) and re.fullmatch(_POINT_OR_THOUSAND, plain):
        return None
    return plain if re.fullmatch(NUMBER, plain, re.ASCII) else None


def _from_plain(text: pa.ChunkedArray) -> pa.ChunkedArray | None:
    if (integers := to_integers(text)) is not None:
        return integers
    return text.cast(pa.float64()) if all_match(text, NUMBER) else None


def _are_numbers(text: pa.ChunkedArray, decimal: str | None) -> pa.ChunkedArray:
    return matches(with_decimal_point(UNDECORATE.of_column(text), decimal), NUMBER)


def _one_unit(text: pa.ChunkedArray, numbers: pa.ChunkedArray) -> str | None:
    """Some amounts may lack their currency, but 5 beside 5% could be either."""
    has_unit = pc.match_substring_regex(text, UNIT)
    if (first := first_true(has_unit)) is None:
        return None
    unit: str = re.findall(UNIT, text[first].as_py())[0]
    is_exempt = pc.equal(numbers, 0) if unit == "%" else pc.invert(has_unit)
    is_same = pc.match_substring_regex(text, rf"(?:^|[^A-Z]){re.escape(unit)}")
    if (row := first_false(pc.or_(is_same, is_exempt))) is not None:
        problem = f"is not in the unit of {quoted(text[first])} in row {first + 1}."
        raise bad_value(text, row, f"{problem} Convert the column to one unit.")
    return unit


def _require_clear_points(
    text: pa.ChunkedArray, plain: pa.ChunkedArray, *, has_units: bool
) -> None:
    """1.200 is 1.2, but not as money, nor beside 950: no program pads only some of its numbers."""
    if not all_match(plain, rf"{_POINT_OR_THOUSAND}|[+-]?\d{{1,3}}"):
        return
    is_doubtful = pc.match_substring(plain, ".")
    if not has_units:
        if pc.all(is_doubtful).as_py():
            return
        is_doubtful = pc.and_(is_doubtful, pc.ends_with(plain, "0"))
    if (row := first_true(is_doubtful)) is not None:
        raise _unclear_point(text, row)


def _unclear_point(text: pa.ChunkedArray, row: int) -> InputFileError:
    return bad_value(
        text,
        row,
        "could have a decimal point or a point between thousands, and no row settles it.",
        Cure("For thousands", "decimal", ","),
        Cure("For a decimal point", "decimal", "."),
    )


def thousands_doubt(text: pa.ChunkedArray, numbers: pa.ChunkedArray) -> InputFileError | None:
    """If every point of a column that was read as floats could stand between thousands."""
    if not pa.types.is_floating(numbers.type):
        return None
    text = pc.if_else(pc.is_valid(numbers), text, None)
    if not all_match(text, rf"[^.]*|[^\d.]*{_POINT_OR_THOUSAND}[^\d.eE]*"):
        return None
    row = first_true(pc.match_substring(text, "."))
    return None if row is None else _unclear_point(text, row)


def number_error(text: pa.ChunkedArray, decimal: str | None, *cures: Cure) -> InputFileError:
    """Names the first value that is not a number, in a column that has one."""
    row = first_false(_are_numbers(text[:GLANCE], decimal))
    if row is None:
        row = first_false(_are_numbers(text, decimal)) or 0
    value = text[row].as_py()
    problem = "is not a number."
    marks = [mark for mark in _DECIMAL_CURES if mark != decimal and plain_number(value, mark)]
    if marks:
        cures = (*(_DECIMAL_CURES[mark] for mark in marks), *cures)
    elif re.search(r"\d", value) and not value.startswith("#"):
        problem += _advice_on_digits(value)
    elif pc.any(matches(text, r"\W*\d.*")).as_py():
        problem += " If the row gives units, delete it." if row == 0 and value[:1] != "#" else ""
        cures = (Cure("If it marks a missing value", "null_values", [value]), *cures)
    elif value.isidentifier():
        problem += f" An expression can compare the column with text: == '{value[:40]}'."
    return bad_value(text, row, problem, *cures)


def _advice_on_digits(value: str) -> str:
    if any(character.isdigit() and not character.isascii() for character in value):
        return " Write it with the digits 0 to 9."
    if re.search(r"[^\W\d]", value):
        return " Of words and units, only a currency or % may stand beside one."
    return ""
