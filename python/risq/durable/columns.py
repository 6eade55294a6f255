"""Logged JSON as typed columns. A column's type comes from all its values, and loses none."""

from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from risq._live.times import TimeReader
from risq.errors import InputError
from risq.files import sql
from risq.files.date_forms import ISO_LOCAL, ISO_ZONED
from risq.files.fields import all_match, matches
from risq.files.json_lines import pointers_to
from risq.files.options import InputOptions

# The forms of a value: DuckDB's JSON types, and these. UBIGINT is from 0, and BIGINT below it.
WHOLE, HUGE, TIME = "whole double", "from 2^63", "time"
TEXT = "VARCHAR"
_FORMS = f"""SELECT name, CASE
        WHEN form = 'UBIGINT' AND TRY_CAST(text AS BIGINT) IS NULL THEN '{HUGE}'
        WHEN form = 'DOUBLE' AND ends_with(text, '.0')
            AND TRY_CAST(text AS BIGINT) IS NOT NULL THEN '{WHOLE}'
        ELSE form END, min(place)
    FROM (SELECT unnest(names) AS name, unnest(range(len(names))) AS place,
            unnest(json_type(item, '$.*')) AS form, unnest(json_extract_string(item, '$.*')) AS text
        FROM (SELECT item, json_keys(item) AS names FROM rows))
    GROUP BY ALL ORDER BY 3, 1"""


class Values(NamedTuple):
    """One field of some objects. Both are null where it is absent, and `text` where it is null."""

    text: pa.ChunkedArray
    form: pa.ChunkedArray


def forms_in(bodies: Sequence[object]) -> list[tuple[str, str]]:
    """Each field's name, with each form that its values take."""
    found = sql.query(_FORMS, {}, _as_rows(bodies))
    return list(zip(found[0].to_pylist(), found[1].to_pylist(), strict=True))


def values_in(bodies: Sequence[object], names: list[str]) -> dict[str, Values]:
    statement = "SELECT json_extract_string(item, $pointers), json_type(item, $pointers) FROM rows"
    texts, forms = sql.query(statement, {"pointers": pointers_to(names)}, _as_rows(bodies)).columns
    return {
        name: Values(pc.list_element(texts, place), pc.list_element(forms, place))
        for place, name in enumerate(names)
    }


def _as_rows(bodies: Sequence[object]) -> pa.Table:
    return pa.table({"item": pa.array(bodies, pa.large_string())})


def form_of(kind: pa.DataType) -> str:
    """Of a column of the history."""
    if pa.types.is_integer(kind):
        return HUGE if kind == pa.uint64() else "BIGINT"
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return "DOUBLE"
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return TIME
    return {pa.bool_(): "BOOLEAN", pa.null(): "NULL"}.get(kind, TEXT)


def form_of_default(default: float | str) -> str:
    if isinstance(default, str):
        return TEXT
    return "BIGINT" if default.is_integer() else "DOUBLE"


def type_for(forms: set[str], *, is_key: bool) -> pa.DataType:
    """Among numbers, true is 1. As a key, 17.0 is 17."""
    whole = {"UBIGINT", "BOOLEAN"} | ({WHOLE} if is_key else set())
    if forms == {"BOOLEAN"}:
        return pa.bool_()
    if forms <= whole | {"BIGINT"}:
        return pa.int64()
    if forms <= whole | {HUGE}:
        return pa.uint64()
    if not is_key and forms <= whole | {"BIGINT", HUGE, WHOLE, "DOUBLE"}:
        return pa.float64()
    return pa.large_string()


def from_json(
    values: Values, kind: pa.DataType, options: InputOptions, *, is_key: bool
) -> pa.ChunkedArray:
    """Raises InputError for a value that is not a time, if `kind` is one."""
    text = values.text
    if is_key or pa.types.is_timestamp(kind):
        plain = pc.replace_substring_regex(text, r"^(?:-(0)|(-?\d+))\.0$", r"\1\2")
        text = pc.if_else(pc.equal(values.form, "DOUBLE"), plain, text)
    if pa.types.is_timestamp(kind):
        return _to_times(text, kind, options)
    if is_key or pa.types.is_integer(kind) or pa.types.is_floating(kind):
        digits = pc.equal(text, "true").cast(pa.int8()).cast(text.type)
        text = pc.if_else(pc.equal(values.form, "BOOLEAN"), digits, text)
    return text.cast(kind)


def from_history(column: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    if column.type == kind:
        return column
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    if pa.types.is_decimal(column.type) and not pa.types.is_integer(kind):
        # Only from text does Arrow find the nearest double
        return column.cast(pa.large_string()).cast(kind)
    if pa.types.is_nested(column.type):
        return sql.map_column("to_json(item)::VARCHAR", column).cast(kind)
    if form_of(column.type) == TEXT:
        return sql.map_column("item::VARCHAR", column).cast(kind)
    return column.cast(kind, safe=not pa.types.is_floating(kind))


def _to_times(text: pa.ChunkedArray, kind: pa.DataType, options: InputOptions) -> pa.ChunkedArray:
    """Unlike those of a file, each may be in another form, so they go through the live reader."""
    try:
        reader = TimeReader(options)
        if reader.is_iso_only and all_match(text, f"(?i:{ISO_LOCAL}|{ISO_ZONED})"):
            return _from_iso(text, kind)
        distinct = text.drop_null().unique()
        read = list(map(reader.read_text, distinct.to_pylist()))
        scale = 1 if kind.unit == "ns" else 1000
        counted = pa.array(
            [each // scale if isinstance(each, int) else None for each in read], kind
        )
        spelled = pa.array([each if isinstance(each, str) else None for each in read], pa.string())
        return pc.take(pc.coalesce(counted, _from_iso(spelled, kind)), pc.index_in(text, distinct))
    except (pa.ArrowInvalid, OverflowError) as error:
        raise InputError(str(error)) from None


def _from_iso(text: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    text = pc.replace_substring_regex(pc.ascii_upper(text), " UTC$", "Z")
    text = pc.replace_substring_regex(text, r" ([+-])", r"\1")
    if kind.unit == "us":
        text = pc.replace_substring_regex(text, r"(\.\d{6})\d+", r"\1")
    is_zoned = matches(text, r".{11,}[Z+-].*")
    zoned = pc.if_else(is_zoned, text, None).cast(pa.timestamp(kind.unit, "UTC"))
    local = pc.if_else(is_zoned, None, text).cast(pa.timestamp(kind.unit))
    return pc.coalesce(zoned.cast(kind), local.cast(kind))
