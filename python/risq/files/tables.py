"""Reads a file, folder or glob as one Arrow table of converted columns."""

import collections
import dataclasses
import gzip
import os
import zlib
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pyarrow as pa

from risq.errors import FileError, OutOfMemoryError
from risq.files.columnar import read_arrow, read_parquet
from risq.files.convert import convert_json, convert_text, convert_typed
from risq.files.delimited import HAS_TITLE, NO_HEADER, read_delimited
from risq.files.errors import Cure, InputFileError, first_line, quoted, suggestion
from risq.files.json_lines import read_json_lines
from risq.files.options import InputOptions, Use
from risq.files.paths import Format, find_files, input_format
from risq.files.text import as_utf8, encoding_error

Plan = Callable[[list[str]], Mapping[str, Use]]
"""Given the names in a file, says which columns to read and as what."""

_KEPT_ADVICE = " The job makes it a feature unless it is listed in `ignore`."
_MOST_NAMED = 20
_DAMAGE = (pa.ArrowException, duckdb.Error, gzip.BadGzipFile, zlib.error, EOFError, OSError)


def read_table(source: str, options: InputOptions, plan: Plan) -> pa.Table:
    """The parts are joined before conversion, so that a column has one type throughout."""
    uses: dict[str, Use] = {}

    def choose(names: list[str]) -> list[str]:
        _require_distinct(names)
        wanted = plan(names)
        _require_columns([*uses, *wanted], names)
        if uses and (extra := wanted.keys() - uses.keys()):
            raise InputFileError(
                f"column {quoted(min(extra))} is not in the files before this one."
            )
        if not wanted:
            raise InputFileError("the file has no columns to read.")
        uses.update(wanted)
        return list(uses)

    files = find_files(source)
    parts = [_read_file(file, options, choose) for file in files]
    try:
        kind = _common_format(files)
        return _convert(_join(parts), kind, uses, options)
    except InputFileError as error:
        raise error.within(source) from None


def _read_file(
    path: Path, options: InputOptions, choose: Callable[[list[str]], list[str]]
) -> pa.Table:
    try:
        kind = input_format(path)
        if not path.stat().st_size:
            raise InputFileError("the file is empty.")
        if not kind.is_text:
            return (read_parquet if kind is Format.PARQUET else read_arrow)(path, choose)
        with as_utf8(path, options.encoding) as text:
            if kind is Format.JSON_LINES:
                return read_json_lines(text, choose)
            return read_delimited(text, options, choose)
    except InputFileError as error:
        raise error.within(path) from None
    except UnicodeError:
        raise encoding_error(options.encoding).within(path) from None
    except (MemoryError, *_DAMAGE) as error:
        if _is_out_of_memory(error):
            raise OutOfMemoryError(f"{path}: out of memory while reading it.") from None
        if isinstance(error, OSError) and error.errno is not None:
            raise FileError(f"{path}: cannot be read: {os.strerror(error.errno)}.") from None
        raise InputFileError(
            f"{path}: the file is cut short, damaged or not {kind.value} ({first_line(error)})."
        ) from None


def _is_out_of_memory(error: Exception) -> bool:
    """Arrow has no type for a thread that could not get its stack."""
    is_typed = isinstance(error, MemoryError | duckdb.OutOfMemoryException)
    return is_typed or "launch worker thread" in str(error)


def _require_distinct(names: list[str]) -> None:
    for name, count in collections.Counter(names).items():
        if count > 1:
            raise InputFileError(
                f"{count} columns are named {quoted(name)}. Give each its own name.",
                *_header_cures(names),
            )


def _require_columns(wanted: Iterable[str], names: list[str]) -> None:
    present = set(names)
    for name in wanted:
        if name not in present:
            advice = suggestion(name, names) if names else "The file has no columns."
            raise InputFileError(f"no column {quoted(name)}. {advice}", *_header_cures(names))


def _header_cures(names: list[str]) -> list[Cure]:
    if any(name.lstrip("-").replace(".", "").isdigit() for name in names):
        return [NO_HEADER]
    if len(names) == 1:
        return [HAS_TITLE, Cure("If spaces separate the fields", "delimiter", " ")]
    return []


def _common_format(files: list[Path]) -> Format:
    kinds = {input_format(file) for file in files}
    if len(kinds) > 1:
        found = " and ".join(sorted(kind.value for kind in kinds))
        raise InputFileError(
            f"it mixes {found} files. Pick one kind with a glob such as *.parquet."
        )
    return kinds.pop()


def _join(parts: list[pa.Table]) -> pa.Table:
    try:
        return pa.concat_tables(parts, promote_options="permissive")
    except (pa.ArrowInvalid, pa.ArrowTypeError) as error:
        raise InputFileError(f"the files' columns differ in type ({first_line(error)}).") from None


def _convert(
    table: pa.Table, kind: Format, uses: Mapping[str, Use], options: InputOptions
) -> pa.Table:
    convert = convert_text if kind.is_text else convert_typed
    if kind is Format.JSON_LINES:  # whose numbers always have a decimal point
        convert, options = convert_json, dataclasses.replace(options, decimal=None)

    def converted(name: str) -> pa.ChunkedArray | InputFileError:
        try:
            return convert(name, table[name], uses[name], options)
        except InputFileError as error:
            return error

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        columns = dict(zip(uses, pool.map(converted, uses), strict=True))
    failures = {name: each for name, each in columns.items() if isinstance(each, InputFileError)}
    if not failures:
        return pa.table(columns)
    (name, error), *others = failures.items()
    problem = f"column {quoted(name)}, {error.problem}"
    if Use.KEPT in uses[name]:
        problem += _KEPT_ADVICE
    if others:
        names = ", ".join(quoted(other) for other, _ in others[:_MOST_NAMED])
        problem += f" Other columns that cannot be converted: {names}."
    raise InputFileError(problem, *error.cures)
