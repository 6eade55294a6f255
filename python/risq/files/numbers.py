"""Text to numbers and booleans."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from risq.files.errors import Cure, InputFileError
from risq.files.fields import all_match, bad_value, first_false, matches

NUMBER = r"[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?|(?i:inf|infinity))"
PLAIN_INTEGER = r"0|-?[1-9]\d*"
_GROUP_MARKS = " '\u00a0\u202f\u2019"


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
    plain = with_decimal_point(text, decimal)
    if (integers := to_integers(plain)) is not None:
        return integers
    return plain.cast(pa.float64()) if all_match(plain, NUMBER) else None


def with_decimal_point(text: pa.ChunkedArray, decimal: str | None) -> pa.ChunkedArray:
    """Rewrites 1.234,5 as 1234.5. Thousands may be grouped only once the decimal mark is known."""
    if decimal is None:
        return text
    marks = f"[{_GROUP_MARKS}{'.' if decimal == ',' else ','}]"
    is_grouped = matches(text, rf"[+-]?[1-9]\d{{0,2}}(?:{marks}\d{{3}})+(?:[{decimal}]\d*)?")
    text = pc.if_else(is_grouped, pc.replace_substring_regex(text, marks, ""), text)
    if decimal == ".":
        return text
    # A point that is left is not a decimal mark, so it must not come to look like one.
    return pc.replace_substring(pc.replace_substring(text, ".", "?"), ",", ".")


def are_numbers(text: pa.ChunkedArray, decimal: str | None) -> pa.ChunkedArray:
    return matches(with_decimal_point(text, decimal), NUMBER)


def number_error(text: pa.ChunkedArray, decimal: str | None, *cures: Cure) -> InputFileError:
    """Names the first value that is not a number, in a column that has one."""
    passed = are_numbers(text, decimal)
    row = first_false(passed) or 0
    value = text[row].as_py()
    problem = "is not a number."
    if re.fullmatch(rf"[+-]?[\d.,{_GROUP_MARKS}]*\d", value):
        cures = (*_decimal_cures(value, decimal), *cures)
    elif pc.any(passed).as_py() and not re.search(r"\d", value):
        cures = (Cure("If it marks a missing value", "null_values", [value]), *cures)
    elif value.isidentifier() and not pc.any(passed).as_py():
        problem += f" An expression can compare the column with text: == '{value[:40]}'."
    return bad_value(text, row, problem, *cures)


def _decimal_cures(value: str, decimal: str | None) -> list[Cure]:
    cures = {
        ",": Cure("If the comma is a decimal mark", "decimal", ","),
        ".": Cure("If the decimal mark is a point", "decimal", "."),
    }
    sample = pa.chunked_array([[value]])
    return [
        cure
        for mark, cure in cures.items()
        if mark != decimal and to_numbers(sample, mark) is not None
    ]
