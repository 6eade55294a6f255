"""Reads a file, folder or glob as one Arrow table of converted columns."""

import gzip
import os
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path

import duckdb
import pyarrow as pa

from risq._native import warn
from risq.errors import FileError, OutOfMemoryError
from risq.files.columnar import read_arrow, read_parquet
from risq.files.convert import convert_json, convert_text, convert_typed
from risq.files.delimited import read_delimited
from risq.files.errors import InputFileError, first_line, quoted
from risq.files.json_lines import read_json_lines
from risq.files.lookalikes import key_warning, rounding_warning
from risq.files.names import Choice, Plan
from risq.files.options import InputOptions, Use
from risq.files.paths import Format, find_files, input_format
from risq.files.settling import Converter, Results, convert_all
from risq.files.text import as_utf8, undecodable

_CONVERTERS: dict[Format, Converter] = {
    Format.PARQUET: convert_typed,
    Format.ARROW: convert_typed,
    Format.DELIMITED: convert_text,
    Format.JSON_LINES: convert_json,
}
_AS_KEYS = Use.KEY | Use.MATCHED | Use.TEXT | Use.FEATURE | Use.CATEGORY
_KEPT_ADVICE = " The job makes it a feature unless it is listed in `ignore`."
_MOST_NAMED = 20
_DAMAGE = (pa.ArrowException, duckdb.Error, gzip.BadGzipFile, zlib.error, EOFError, OSError)


def read_table(source: str, options: InputOptions, plan: Plan) -> pa.Table:
    return read_settled(source, options, plan)[0]


def read_settled(source: str, options: InputOptions, plan: Plan) -> tuple[pa.Table, InputOptions]:
    """Also the options, with those that the values settled, for a model to keep.

    The parts are joined before conversion, so that a column has one type throughout.
    """
    choice = Choice(plan)
    files = find_files(source)
    parts, delimiters = zip(
        *(_read_file(file, options, choice.choose) for file in files), strict=True
    )
    try:
        kind = _common_format(files)
        fields = _join([part.rename_columns(list(choice.uses)) for part in parts])
        results, options = convert_all(
            fields, choice.uses, _CONVERTERS[kind], options, has_semicolons=";" in delimiters
        )
        table = _assembled(results, choice.uses)
    except InputFileError as error:
        raise error.within(source) from None
    for name, use in choice.uses.items():
        doubt = key_warning(table[name]) if use & _AS_KEYS else None
        if use == Use.ANY:
            doubt = rounding_warning(fields[name], table[name])
        if doubt:
            warn(f"{source}: column {quoted(name)}: {doubt}")
    return table, options


def _read_file(
    path: Path, options: InputOptions, choose: Callable[[list[str]], list[str]]
) -> tuple[pa.Table, str | None]:
    """With its delimiter, if it has one."""

    def warn_of(doubt: str) -> None:
        warn(f"{path}: {doubt}")

    try:
        kind = input_format(path)
        if not path.stat().st_size:
            raise InputFileError("the file is empty.")
        if not kind.is_text:
            return (read_parquet if kind is Format.PARQUET else read_arrow)(path, choose), None
        with as_utf8(path, options.encoding) as text:
            if kind is Format.JSON_LINES:
                return read_json_lines(text, choose, warn_of), None
            return read_delimited(text, options, choose, warn_of)
    except InputFileError as error:
        raise error.within(path) from None
    except UnicodeError:
        raise undecodable(path, options.encoding).within(path) from None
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


def _assembled(columns: Results, uses: Mapping[str, Use]) -> pa.Table:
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
