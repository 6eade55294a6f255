"""Reads a file, folder or glob as one Arrow table of converted columns."""

import contextlib
from collections.abc import Mapping
from pathlib import Path

import pyarrow as pa

from risq._profile import stage
from risq._quoting import first_line, quoted
from risq._warnings import warn
from risq.files.arrow import read_arrow
from risq.files.convert import convert_json, convert_text, convert_typed
from risq.files.delimited import read_delimited
from risq.files.errors import InputFileError
from risq.files.failures import reading, require_contents
from risq.files.fields import is_text
from risq.files.json_lines import read_json_lines
from risq.files.lookalikes import key_warning, rounding_warning
from risq.files.names import Choice, Plan
from risq.files.options import InputOptions, Use
from risq.files.parquet import find_runs, read_runs
from risq.files.paths import Format, are_parquet, find_files, input_format
from risq.files.settling import Converter, Results, convert_all
from risq.files.text import as_utf8, undecodable

_TEXT_CONVERTERS: dict[Format, Converter] = {
    Format.DELIMITED: convert_text,
    Format.JSON_LINES: convert_json,
}
_AS_KEYS = Use.KEY | Use.MATCHED | Use.TEXT | Use.FEATURE | Use.CATEGORY
_KEPT_ADVICE = " The job makes it a feature unless it is listed in `ignore`."
_MOST_NAMED = 20
_MISMATCH = (pa.ArrowInvalid, pa.ArrowTypeError)


def read_table(source: str, options: InputOptions, plan: Plan) -> pa.Table:
    return read_settled(source, options, plan)[0]


@stage("reading")
def read_settled(
    source: str, options: InputOptions, plan: Plan, typed: Converter = convert_typed
) -> tuple[pa.Table, InputOptions]:
    """Also the options, with those that the values settled, for a model to keep.

    The parts are joined before conversion, so that a column has one type throughout.
    `typed` converts those of Parquet and Arrow files.
    """
    choice = Choice(plan)
    files = find_files(source)
    wholes: dict[str, pa.Array] = {}
    delimiters: tuple[str | None, ...] = ()
    origins = files
    if are_parquet(files):
        runs = find_runs(files, choice)
        wholes, parts = read_runs(runs)
        origins = [run.path for run in runs]
    else:
        found, delimiters = zip(*(_read_file(each, options, choice) for each in files), strict=True)
        parts = [part.rename_columns(list(choice.uses)) for part in found]
    try:
        kind = _common_format(files)
        others = _join(parts, origins)
        fields = pa.table(
            {name: wholes[name] if name in wholes else others[name] for name in choice.uses}
        )
        results, options = convert_all(
            fields,
            choice.uses,
            _TEXT_CONVERTERS.get(kind, typed),
            options,
            has_semicolons=";" in delimiters,
        )
        table = _assembled(results, choice.uses)
    except InputFileError as error:
        raise error.within(source) from None
    for doubt in key_doubts(fields, table, choice.uses).values():
        warn(f"{source}: {doubt}")
    return table, options


def key_doubts(fields: pa.Table, converted: pa.Table, uses: Mapping[str, Use]) -> dict[str, str]:
    doubts = {}
    for name, use in uses.items():
        doubt = key_warning(converted[name]) if use & _AS_KEYS else None
        if use == Use.ANY:
            doubt = rounding_warning(fields[name], converted[name])
        if doubt:
            doubts[name] = f"column {quoted(name)}: {doubt}"
    return doubts


def _read_file(path: Path, options: InputOptions, choice: Choice) -> tuple[pa.Table, str | None]:
    """With its delimiter, if it has one."""

    def warn_of(doubt: str) -> None:
        warn(f"{path}: {doubt}")

    if are_parquet([path]):  # among others, which will be refused
        return find_runs([path], choice)[0].schema.empty_table(), None
    with reading(path):
        kind = input_format(path)
        require_contents(path)
        if kind is Format.ARROW:
            return read_arrow(path, choice.choose), None
        try:
            with as_utf8(path, options.encoding) as text:
                if kind is Format.JSON_LINES:
                    return read_json_lines(text, choice.choose, warn_of), None
                return read_delimited(text, options, choice.choose, warn_of)
        except UnicodeError:
            raise undecodable(path, options.encoding) from None


def _common_format(files: list[Path]) -> Format:
    kinds = {input_format(file) for file in files}
    if len(kinds) > 1:
        found = " and ".join(sorted(kind.value for kind in kinds))
        raise InputFileError(
            f"it mixes {found} files. Pick one kind with a glob such as *.parquet."
        )
    return kinds.pop()


def _with_text_for_integers(parts: list[pa.Table]) -> list[pa.Table]:
    """Where a column is text in some files, as an integer key equals its decimal text."""
    for name in parts[0].column_names:
        if any(is_text(part[name]) for part in parts):
            parts = [
                part.set_column(
                    part.column_names.index(name), name, part[name].cast(pa.large_string())
                )
                if pa.types.is_integer(part.schema.field(name).type)
                else part
                for part in parts
            ]
    return parts


def _join(parts: list[pa.Table], origins: list[Path]) -> pa.Table:
    with contextlib.suppress(*_MISMATCH):
        return pa.concat_tables(parts, promote_options="permissive")
    parts = _with_text_for_integers(parts)
    place = ""
    try:
        schema = parts[0].schema
        for part, origin in zip(parts, origins, strict=True):
            place = f", first in {origin}"
            schema = pa.unify_schemas([schema, part.schema], promote_options="permissive")
        place = ""
        return pa.concat_tables(parts, promote_options="permissive")
    except _MISMATCH as error:
        raise InputFileError(
            f"the files' columns differ in type{place} ({first_line(error)}). Give each column one "
            "type in all of them."
        ) from None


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
