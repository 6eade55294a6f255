"""Converts a table's columns, settling the decimal mark and the date format where they show them.

What was settled is returned as options. A model keeps those, since one live value, or a short file,
does not show what the training file did.
"""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

import pyarrow as pa

from risq.files.errors import InputFileError, UnsettledError
from risq.files.fields import is_text
from risq.files.numbers import thousands_doubt
from risq.files.options import InputOptions, Use
from risq.files.pools import thread_pool

Converter: TypeAlias = Callable[[str, pa.ChunkedArray, Use, InputOptions], pa.ChunkedArray]
Results: TypeAlias = dict[str, pa.ChunkedArray | InputFileError]
_Attempt: TypeAlias = Callable[[Iterable[str], InputOptions], Results]


def convert_all(
    table: pa.Table,
    uses: Mapping[str, Use],
    convert: Converter,
    options: InputOptions,
    *,
    has_semicolons: bool = False,
) -> tuple[Results, InputOptions]:
    """Semicolons separate fields where the comma is the decimal mark, so 1.234 is then in doubt."""

    def attempt(names: Iterable[str], options: InputOptions) -> Results:
        def converted(name: str) -> tuple[str, pa.ChunkedArray | InputFileError]:
            try:
                column = convert(name, table[name], uses[name], options)
            except InputFileError as error:
                return name, error
            if has_semicolons and options.decimal is None:
                return name, thousands_doubt(table[name], column) or column
            return name, column

        with thread_pool(pa.cpu_count()) as pool:
            return dict(pool.map(converted, names))

    results = attempt(uses, options)
    if options.decimal is None and _asking_for("decimal", results):
        results, options = _settle_decimal(results, uses, attempt, options)
    return _settle_dates(results, attempt, options)


def _offered(option: str, result: object) -> list[object]:
    cures = result.cures if isinstance(result, InputFileError) else ()
    return [cure.value for cure in cures if cure.option == option]


def _asking_for(option: str, results: Results) -> list[str]:
    return [name for name, result in results.items() if _offered(option, result)]


def _settle_decimal(
    results: Results, uses: Mapping[str, Use], attempt: _Attempt, options: InputOptions
) -> tuple[Results, InputOptions]:
    """Takes the one mark that every column can be read with, if it changes no number."""
    asking = _asking_for("decimal", results)
    read = {name: each for name, each in results.items() if not isinstance(each, InputFileError)}
    others = [name for name in read if _follows_decimal(read[name], uses[name])]
    fitting = []
    for mark in ".,":
        marked = dataclasses.replace(options, decimal=mark)
        trial = attempt(asking, marked)
        if not _asking_for("decimal", trial):
            trial |= attempt(others, marked)
            if not any(isinstance(trial[name], InputFileError) for name in others):
                fitting.append((trial, marked))
    if len(fitting) == 1 and all(_is_kept(read[name], fitting[0][0][name]) for name in others):
        return results | fitting[0][0], fitting[0][1]
    return results, options


def _follows_decimal(column: pa.ChunkedArray, use: Use) -> bool:
    """Text of unknown use stays text: no other column shows that 192.168.100.200 is a number."""
    return use != Use.ANY if is_text(column) else not pa.types.is_integer(column.type)


def _is_kept(before: pa.ChunkedArray, after: pa.ChunkedArray) -> bool:
    return is_text(before) or bool(before.equals(after))


def _settle_dates(
    results: Results, attempt: _Attempt, options: InputOptions
) -> tuple[Results, InputOptions]:
    """Each column keeps the format that it shows. If all show one, it is the file's."""
    shown = {name: each for name, each in results.items() if isinstance(each, UnsettledError)}
    results = results | {name: each.reading for name, each in shown.items()}
    formats = {str(each.cures[0].value) for each in shown.values()}
    if len(formats) != 1 or options.date_format is not None:
        return results, options
    options = dataclasses.replace(options, date_format=formats.pop())
    doubtful = [
        name
        for name, result in results.items()
        if options.date_format in (offered := _offered("date_format", result)) and len(offered) > 1
    ]
    return results | attempt(doubtful, options), options
