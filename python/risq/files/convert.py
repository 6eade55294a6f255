"""Converts a whole column to what its use requires, or says which value stands in the way."""

import contextlib
import dataclasses
import re

import pyarrow as pa
import pyarrow.compute as pc

from risq._quoting import quoted
from risq.files import amounts, counts, numbers, times, zones
from risq.files.errors import Cure, InputFileError, UnsettledError
from risq.files.fields import (
    TEXT_TYPES,
    all_match,
    bad_value,
    first_true,
    first_value,
    is_all_null,
    matches,
    plain_text,
)
from risq.files.options import EXCEL, InputOptions, Use
from risq.files.sentinels import Sentinels
from risq.files.strptime import fits_format

NULLS = ("", "NULL", "null", r"\N", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT")
# Among other words these may be meant: NA is Namibia.
NULLS_AMONG_NUMBERS = ("NA", "na", "None", "none", "Null", "NAN", "-nan")

_IDENTIFIER = r"0\d+|[+-]?\d{16,}|\+\d{7,}"  # zero-padded, too long for a double, or a telephone's
_WHOLE = rf"(?:{numbers.PLAIN_INTEGER})(?:\.0)?"
_LONG_WHOLE = r"-?(?:9\d{15}|\d{17,})(?:\.0)?"  # from just under 2^53
_ZERO_DATE = r"0+[-/.]00[-/.]0+(?:[ T][0:.]+)?"  # MySQL's null
_CODE = r"\d+-\d{5,}|[A-Z]+\d{5,}|\d{5,}[A-DF-Z][A-Z\d]*"  # an invoice's or an account's
_DATE_NAME = "(?<![A-Za-z])(?i:date)|Date"
_FRACTION = r"[+-]?\d*[.,]\d+"
_NUMERAL = numbers.NUMBER + r"|[+-]?[\d.]+,[\d,.]+|-?\d{1,3}(?:\.\d{3}){2}"  # either mark
# A quantity with something around it: $12, 5 %, (3), 1 200, EUR 9.50. "65+" and "<25" are bands.
_AMOUNT = r"[^\pL\d<>+]*\d[\d.,'\pZ\x{2019}]*[^\pL\d<>+]*|\D*\d[\d.,]*[.,]\d+\D*"


def null_words(options: InputOptions) -> tuple[str, ...]:
    return (*NULLS, *Sentinels(options.null_values).words)


def convert_json(
    name: str, values: pa.ChunkedArray, use: Use, options: InputOptions
) -> pa.ChunkedArray:
    """As convert_text, but no key depends on the other lines, which a live event cannot see."""
    text = pc.struct_field(values, "text")
    if use != Use.KEY and (Use.WAS_KEY not in use or Use.CATEGORY in use):
        return _convert_json_text(name, text, pc.struct_field(values, "is_string"), use, options)
    words = _with_nulls(text, null_words(options))
    if is_all_null(words):
        return _without_values(words, use)
    if Use.TEXT in use:
        return words
    if Use.MATCHED in use:
        words = pc.replace_substring_regex(words, "^(?i:true)$", "1")
        words = pc.replace_substring_regex(words, "^(?i:false)$", "0")
    return _to_keys(words, words)


def _convert_json_text(
    name: str, text: pa.ChunkedArray, is_string: pa.ChunkedArray, use: Use, options: InputOptions
) -> pa.ChunkedArray:
    """The decimal mark is that of strings. JSON's own numbers always have a point."""
    if options.decimal == "," and Use.TIME not in use and pc.any(is_string).as_py():
        respelled = pc.if_else(is_string, text, pc.replace_substring(text, ".", ","))
        converted = convert_text(name, respelled, use, options)
        if converted.type != text.type:
            return converted
    elif options.decimal == ",":
        options = dataclasses.replace(options, decimal=".")
    return convert_text(name, text, use, options)


def convert_text(
    name: str, text: pa.ChunkedArray, use: Use, options: InputOptions
) -> pa.ChunkedArray:
    """Converts a column of a text file."""
    words = _with_nulls(text, null_words(options))
    if use == Use.VERBATIM:
        return words
    values = _with_nulls(words, NULLS_AMONG_NUMBERS)
    if Use.CATEGORY in use and not use & (Use.TIME | Use.NUMBER):
        return _to_categories(words)
    if is_all_null(values):
        return _without_values(words, use)
    if Use.TIME in use:
        return times.to_times(values, options)
    if Use.TEXT in use:
        return times.to_times(values, options) if _are_times(values, options) else words
    if Use.NUMBER in use:
        _require_plain_keys(values, use)
        return _to_quantities(values, options)
    if Use.FEATURE in use:
        return _to_feature(name, words, values, use, options)
    if Use.MATCHED in use and _first_identifier(values) is None:
        return _to_matched(words, values, options)
    if use & (Use.KEY | Use.MATCHED):
        return _to_keys(words, values)
    return _infer(name, words, values, options)


def convert_typed(
    name: str, column: pa.ChunkedArray, use: Use, options: InputOptions
) -> pa.ChunkedArray:
    """Converts a column of a Parquet or Arrow file, after making its null_values null."""
    return convert_unblanked(name, Sentinels(options.null_values).blanked(column), use, options)


def convert_unblanked(
    name: str, column: pa.ChunkedArray, use: Use, options: InputOptions
) -> pa.ChunkedArray:
    """A column whose own type will do is left as it is."""
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    if kind in TEXT_TYPES:
        if use & (Use.TIME | Use.NUMBER | Use.FEATURE | Use.CATEGORY):
            return convert_text(name, plain_text(column), use, options)
    elif Use.TIME in use and not (pa.types.is_timestamp(kind) or pa.types.is_date(kind)):
        return _numbers_to_times(name, column, options)
    elif _is_wanted_as_text(kind, use):
        return column.cast(pa.large_string())
    return column if use == Use.KEY else zones.in_zone(column, options)


def converts_by_row(kind: pa.DataType, use: Use, options: InputOptions) -> bool:
    """Whether convert_typed cannot fail, and gives each value what it would among any others."""
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    if kind in TEXT_TYPES:
        return not use & (Use.TIME | Use.NUMBER) and (Use.CATEGORY in use or Use.FEATURE not in use)
    if pa.types.is_timestamp(kind):
        return options.time_zone is None or kind.tz is not None
    return Use.TIME not in use or pa.types.is_date(kind)


def _is_wanted_as_text(kind: pa.DataType, use: Use) -> bool:
    if pa.types.is_boolean(kind):
        return use == Use.KEY  # so that they are the keys that a text file has
    return bool(use & (Use.TEXT | Use.VERBATIM | Use.CATEGORY) and pa.types.is_integer(kind))


def _numbers_to_times(name: str, column: pa.ChunkedArray, options: InputOptions) -> pa.ChunkedArray:
    if pa.types.is_integer(column.type) and options.time_unit and options.time_unit != EXCEL:
        return counts.to_times(column, options.time_unit, options)
    if pa.types.is_nested(column.type) or pa.types.is_temporal(column.type):
        raise InputFileError(f"of type {column.type}, does not hold dates or times.")
    # A float's shortest text is what a CSV of the same table holds, so the two agree.
    options = dataclasses.replace(options, decimal=None, null_values=None)
    return convert_text(name, column.cast(pa.large_string()), Use.TIME, options)


def _with_nulls(text: pa.ChunkedArray, spellings: tuple[str, ...]) -> pa.ChunkedArray:
    is_null = pc.is_in(text, pa.array(spellings, text.type))
    return pc.if_else(is_null, None, text) if pc.any(is_null).as_py() else text


def _without_values(words: pa.ChunkedArray, use: Use) -> pa.ChunkedArray:
    if Use.TIME in use:
        return pa.chunked_array([pa.nulls(len(words), pa.timestamp("s"))])
    if use & (Use.NUMBER | Use.FEATURE) or is_all_null(words):
        return pa.chunked_array([pa.nulls(len(words))])
    return words


def _are_times(values: pa.ChunkedArray, options: InputOptions) -> bool:
    """Digits alone are taken for a time only where a time is required."""
    if all_match(values.slice(first_value(values), 1), numbers.NUMBER):
        return False
    return times.looks_like_times(values) or fits_format(values, options.date_format)


def _to_quantities(values: pa.ChunkedArray, options: InputOptions, *cures: Cure) -> pa.ChunkedArray:
    if (converted := numbers.to_numbers(values, options.decimal)) is not None:
        return Sentinels(options.null_values).blanked(converted)
    if (converted := numbers.to_booleans(values)) is not None:
        return converted
    if _are_times(values, options):
        return times.to_times(values, options)
    raise numbers.number_error(values, options.decimal, *cures)


def _to_matched(
    words: pa.ChunkedArray, values: pa.ChunkedArray, options: InputOptions
) -> pa.ChunkedArray:
    try:
        return _to_quantities(values, options)
    except UnsettledError:
        raise
    except InputFileError:
        return _to_keys(words, values)


def _require_plain_keys(values: pa.ChunkedArray, use: Use) -> None:
    if Use.KEY in use and (row := _first_identifier(values)) is not None:
        raise bad_value(values, row, "is used as a key and as a number, which would change it.")


def _are_mostly_amounts(values: pa.ChunkedArray) -> bool:
    return bool(
        pc.mean(matches(values, f"{_NUMERAL}|{_AMOUNT}|{amounts.DECORATED}")).as_py() > 1 / 2
    )


def _to_feature(
    name: str, words: pa.ChunkedArray, values: pa.ChunkedArray, use: Use, options: InputOptions
) -> pa.ChunkedArray:
    """Categories only if few values look like quantities, so that a misread number shows."""
    try:
        quantities = _to_quantities(values, options)
    except InputFileError as error:
        are_times = _are_times(values, options)
        if (
            are_times
            or _are_mostly_amounts(values)
            or _are_mostly_amounts(pa.chunked_array([values.unique()]))
        ):
            if any(cure.option != "null_values" for cure in error.cures):
                raise
            advice = f" If it holds codes, put categories = [{quoted(name)}] in the job."
            raise InputFileError(error.problem + advice, *error.cures) from None
        return _to_categories(words)
    _require_plain_keys(values, use)
    return quantities


def _to_categories(words: pa.ChunkedArray) -> pa.ChunkedArray:
    """pandas writes every integer as 12.0 once one is missing; it is still customer 12."""
    if not pc.any(pc.ends_with(words, ".0")).as_py():
        return words
    return pc.replace_substring_regex(words, rf"^({numbers.PLAIN_INTEGER})\.0$", r"\1")


def _to_keys(words: pa.ChunkedArray, values: pa.ChunkedArray) -> pa.ChunkedArray:
    keys = _to_categories(values if all_match(values, numbers.NUMBER) else words)
    integers = numbers.to_integers(keys)
    return keys if integers is None else integers


def _first_identifier(values: pa.ChunkedArray) -> int | None:
    """A row whose digits a number would not preserve, in a column with no fractions."""
    if all_match(values, _WHOLE) and pc.any(pc.ends_with(values, ".0")).as_py():
        return first_true(matches(values, _LONG_WHOLE))
    row = first_true(matches(values, _IDENTIFIER))
    if row is None or numbers.to_integers(values) is not None:
        return None
    return None if pc.any(matches(values, _FRACTION)).as_py() else row


def _infer(
    name: str, words: pa.ChunkedArray, values: pa.ChunkedArray, options: InputOptions
) -> pa.ChunkedArray:
    """For a column whose use is not known."""
    if re.search(_DATE_NAME, name) and all_match(values, times.COMPACT_DATE):
        with contextlib.suppress(InputFileError):
            return times.to_times(values, InputOptions(date_format="%Y%m%d"))
    if (integers := numbers.to_integers(values)) is not None:
        return integers
    as_text = Cure("To keep it as text", "types", {name: "text"})
    if _are_times(values, options) or numbers.to_booleans(values) is not None:
        try:
            return _to_quantities(values, options)
        except InputFileError as error:
            if (row := first_true(matches(values, _ZERO_DATE))) is not None:
                as_null = Cure("If it marks a missing value", "null_values", [values[row].as_py()])
                raise bad_value(values, row, "is not a date.", as_null, as_text) from None
            raise error if error.cures else InputFileError(error.problem, as_text) from None
    if _first_identifier(values) is not None:
        return _to_keys(words, values)
    if not _are_mostly_numerals(values, options):
        return words
    try:
        quantities = _to_quantities(values, options, as_text)
    except InputFileError:
        if (
            pc.any(matches(values, _CODE)).as_py()
            and not pc.any(matches(values, _FRACTION)).as_py()
        ):
            return words
        raise
    if (row := _first_code(values, quantities)) is not None:
        as_number = Cure("If it is a number", "types", {name: "number"})
        problem = "could be a code, which as a number would equal another row's."
        raise bad_value(values, row, problem, as_number, as_text)
    return quantities


def _are_mostly_numerals(values: pa.ChunkedArray, options: InputOptions) -> bool:
    """Digits in threes, with no other number beside them, may be a telephone's or an address."""
    if pc.mean(matches(values, f"{_NUMERAL}|{amounts.DECORATED}|{amounts.SPACED}")).as_py() > 1 / 2:
        return options.decimal is not None or not all_match(values, r"\d{3}(?: \d{3})+")
    return options.decimal is not None and numbers.to_numbers(values, options.decimal) is not None


def _first_code(values: pa.ChunkedArray, quantities: pa.ChunkedArray) -> int | None:
    """A row such as 1E5, in a column of digits that the conversion merged with others."""
    if not all_match(values, r"\d+(?:[eE]\d+)?"):
        return None
    if pc.count_distinct(values).as_py() == pc.count_distinct(quantities).as_py():
        return None
    return first_true(pc.match_substring(values, "e", ignore_case=True))
