"""JSON Lines, with every field as text. A key that a line lacks is null there."""

import re
from collections.abc import Callable
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from risq._quoting import first_line, quoted
from risq.files import sql
from risq.files.errors import InputFileError
from risq.files.fields import first_false
from risq.files.text import encoding_error, folded


def read_json_lines(
    path: Path, choose: Callable[[list[str]], list[str]], warn: Callable[[str], None]
) -> pa.Table:
    """The columns that `choose` picks from the keys of all the lines."""
    lines = _read_lines(path)
    if not lines.num_rows:
        raise InputFileError("the file is empty.")
    if (row := first_false(lines["is_record"])) is not None:
        raise InputFileError(
            f"row {row + 1}: {quoted(lines['json'][row])} is not an object with distinct keys. "
            "JSON Lines has one object a line."
        )
    keys = pc.unique(pc.list_flatten(lines["keys"])).to_pylist()
    chosen = choose(keys)
    read = {folded(name): name for name in chosen}
    for key in sorted(set(keys).difference(chosen)):
        if (name := read.get(folded(key))) is not None:
            warn(f"only {quoted(name)} is read, but some lines have {quoted(key)}.")
    fields = sql.map_column(
        "json_extract(item, $pointers)::VARCHAR[]", lines["json"], pointers=pointers_to(chosen)
    )
    return pa.table(
        {name: _values(pc.list_element(fields, place)) for place, name in enumerate(chosen)}
    )


def _values(json: pa.ChunkedArray) -> pa.ChunkedArray:
    """Each one's text, and whether it was in quotes."""
    is_string = pc.starts_with(json, '"')
    text = pc.if_else(pc.equal(json, "null"), None, json)
    if pc.any(is_string).as_py():
        if pc.any(pc.match_substring_regex(json, r"\\")).as_py():
            text = sql.map_column("json_extract_string(item, '$')", json)
        else:
            text = pc.ascii_trim(text, '"')
    return pc.make_struct(text, is_string, field_names=["text", "is_string"])


def pointers_to(names: list[str]) -> list[str]:
    """JSON Pointers, in which no character of a name has a meaning."""
    return ["/" + name.replace("~", "~0").replace("/", "~1") for name in names]


def _read_lines(path: Path) -> pa.Table:
    statement = f"""SELECT json::VARCHAR AS json, json_keys(json) AS keys,
        starts_with(json, '{{') AND list_unique(keys) = len(keys) AS is_record
        FROM read_ndjson_objects({sql.FILE_ARGUMENTS})"""
    try:
        return sql.query(statement, sql.file_values(path))
    except duckdb.InvalidInputException as error:
        found = re.search(r"in line (\d+): ([^.]*)", first_line(error))
        if found is None:
            raise
        if "UTF-" in found[2].upper():
            raise encoding_error(None) from None
        row = max(int(found[1]) - 1, 1)  # DuckDB counts the lines with content, from 2
        raise InputFileError(
            f"row {row} is not a whole JSON object: {found[2]}. JSON Lines has one object a line, "
            "each ended by a line feed, with no array, title or comment around them. "
            "If it is the last, the file may be cut short."
        ) from None
