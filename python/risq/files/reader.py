"""risq.read."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Literal

from risq._frames.hints import instead_of
from risq._quoting import quoted
from risq._warnings import warn
from risq.files.errors import Cure, InputFileError
from risq.files.options import InputOptions, Use
from risq.files.tables import read_table
from risq.frame import Frame

_USES = {"key": Use.KEY, "number": Use.NUMBER, "time": Use.TIME, "text": Use.VERBATIM}


@instead_of(
    sep="delimiter=",
    separator="delimiter=",
    names="columns=",
    skiprows="skip=",
    skip_rows="skip=",
    na_values="null_values=",
    dtype="types=",
    usecols='frame[["a", "b"]] after reading',
)
def read(
    path: str | os.PathLike[str],
    *,
    columns: Sequence[str] | None = None,
    delimiter: str | None = None,
    skip: int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_format: str | None = None,
    time_unit: str | None = None,
    null_values: Sequence[str] | None = None,
    footer: str | None = None,
    time_zone: str | None = None,
    clock_change: Literal["earlier", "later"] | None = None,
    types: Mapping[str, Literal["key", "number", "time", "text"]] | None = None,
) -> Frame:
    """Reads Parquet, Arrow, CSV, TSV or JSON Lines into a frame on the host.

    Parameters
    ----------
    path : A file, a folder or a glob. Text files may be gzipped.
    columns : Names for the columns of a file with no header.
    delimiter : One character. A space stands for any run of spaces.
    skip : The number of lines before the header.
    encoding : Of a text file that is not UTF-8.
    decimal : The decimal mark, "." or ",", where the values leave it open.
    date_format : A strptime pattern, such as "%d/%m/%Y".
    time_unit : What times that are numbers count from 1970: ns, us, ms, s, m, h or d.
        Or "excel", for a spreadsheet's serial days.
    null_values : More words that stand for a missing value.
    footer : The text that starts the lines after the table, or "" if the last row is no footer.
    time_zone : Of times that have none, such as "Europe/Berlin". They are converted to UTC.
    clock_change : Which instant to take for a time that the zone's clocks repeat or skip.
    types : What some columns hold, where their values leave it open.

    Raises
    ------
    ValueError : naming the column, the row, the value and the option that settles it.
    """
    options = InputOptions(
        columns=columns,
        delimiter=delimiter,
        skip=skip,
        encoding=encoding,
        decimal=decimal,
        date_format=date_format,
        time_unit=time_unit,
        null_values=null_values,
        footer=footer,
        time_zone=time_zone,
        clock_change=clock_change,
    )
    declared = {name: _use(name, kind) for name, kind in (types or {}).items()}

    def plan(names: list[str]) -> dict[str, Use]:
        uses = dict.fromkeys(names, Use.ANY) | declared
        if options.takes_numbers_as_times and Use.TIME not in declared.values():
            uses[_time_column([name for name in names if name not in declared])] = Use.TIME
        return uses

    frame = Frame(read_table(os.fspath(path), options, plan))
    if columns and frame.shape[1] > len(columns):
        warn(
            f"{path}: all {frame.shape[1]} columns were read, since columns= is for a file with "
            'no header. To pick some, write frame[["a", "b"]].'
        )
    return frame


def _use(name: str, kind: str) -> Use:
    if kind not in _USES:
        raise InputFileError(
            f"the type of {quoted(name)} must be one of {', '.join(_USES)}, not {quoted(kind)}."
        )
    return _USES[kind]


def _time_column(names: list[str]) -> str:
    """Nothing in a column of numbers says that it is the time, so its name has to."""
    candidates = [name for name in names if re.search("time|date", name, re.IGNORECASE)]
    if len(candidates) != 1:
        raise InputFileError(
            "it is not clear which columns hold times.",
            Cure("To name them", "types", dict.fromkeys(candidates or ["name"], "time")),
        )
    return candidates[0]
