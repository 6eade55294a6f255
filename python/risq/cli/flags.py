"""Arguments and flags that several commands share."""

import functools
import inspect
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeAlias

import pyarrow as pa
import typer

from risq._quoting import quoted
from risq._scoring.notes import THRESHOLDS, Options, checked_options, checked_thresholds
from risq._units import NANOSECONDS
from risq.errors import InputError
from risq.files.options import InputOptions
from risq.frame import Frame

JobFile = Annotated[Path, typer.Argument(metavar="JOB", help="A job file (TOML).")]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `risq train`.")]
Data = Annotated[
    str,
    typer.Argument(
        metavar="DATA", help="Parquet, Arrow, CSV or JSON Lines: a file, folder or glob."
    ),
]
TableOutput = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        help="A .parquet, .arrow, .csv, .tsv or .jsonl file. By default, CSV on standard output.",
    ),
]
History = Annotated[
    list[str] | None,
    typer.Option(metavar="DATA", help="Earlier events, which windows see but get no score."),
]
Sources = Annotated[
    list[str] | None,
    typer.Option(
        "--source",
        metavar="NAME=PATH",
        help="A table that windows read with from=NAME. Give it once for each.",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the results as JSON.")]
Device = Annotated[str, typer.Option(help="cpu, cuda, cuda:N or auto. cuda never falls back.")]
Threads = Annotated[
    int | None, typer.Option(min=1, max=1024, help="CPU threads. By default, OpenMP's count.")
]

_LIMIT_HELP = (
    "The most of the device's memory to use, such as 8GiB. Larger data goes in pieces, with the "
    "same result. By default, or with 0, what is free on the GPU."
)
MemoryLimit = Annotated[str | None, typer.Option(metavar="SIZE", help=_LIMIT_HELP)]

_INPUT_HELP = {
    "columns": "Names for a file with no header: a,b,c.",
    "delimiter": r"One character, or \t. A space stands for any run of spaces.",
    "skip": "Lines before the header.",
    "encoding": "Of a text file that is not UTF-8, such as cp1252.",
    "decimal": "The decimal mark, . or , where the values leave it open.",
    "date_format": "A strptime pattern, such as %d/%m/%Y.",
    "time_unit": f"What numeric times count from 1970: {', '.join(NANOSECONDS)}. "
    "Or excel, for a spreadsheet's serial days.",
    "null_values": "More words for a missing value: ?,unknown.",
    "footer": "The text that starts the lines after the table, or '' if there are none.",
    "time_zone": "Of times that have none, such as Europe/Berlin. They are converted to UTC.",
    "clock_change": "For a time that the zone's clocks repeat or skip: earlier or later.",
}
_LISTS = ("columns", "null_values")
_LIVE_HELP = {
    "lateness": "How long before the latest event another may be, such as 5m. By default, 0s.",
    "max_ahead": "How far past both the latest event and the clock one may be, or none. "
    "By default, 15m.",
    "max_gap": "How long after the latest event another may be, or none, the default.",
    "memory_limit": "The state's size from which events are refused, such as 4GiB. "
    "By default, half of the memory.",
    "review": "The score from which the decision is review.",
    "decline": "The score from which the decision is decline.",
}
_TYPES = {"skip": int, "workers": int, "gpus": int, "review": float, "decline": float}
_METAVARS = {"workers": "N", "gpus": "N", "scheduler": "ADDRESS"}

Command: TypeAlias = Callable[..., None]


class LiveFlags(NamedTuple):
    """Only those that were given, to lay over the job's [live] and [decision]."""

    options: Options
    thresholds: dict[str, float]


def with_flags(
    command: Command, group: str, helps: dict[str, str], gather: Callable[[dict[str, Any]], object]
) -> Command:
    """Shows Typer the flags of `helps` in place of the argument `group`, which `gather` makes."""

    @functools.wraps(command)
    def gathering(**arguments: Any) -> None:
        flags = {name: arguments.pop(name) for name in helps}
        given = {name: value for name, value in flags.items() if value is not None}
        command(**arguments, **{group: gather(given)})

    parameters = dict(inspect.signature(command).parameters)
    del parameters[group]
    for name, text in helps.items():
        kind: Any = _TYPES.get(name, str) | None
        parameters[name] = inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[kind, typer.Option(help=text, metavar=_METAVARS.get(name))],
        )
    vars(gathering)["__signature__"] = inspect.Signature(list(parameters.values()))
    gathering.__annotations__ = {name: each.annotation for name, each in parameters.items()}
    return gathering


def _input_options(given: dict[str, Any]) -> InputOptions:
    for name in given.keys() & _LISTS:
        given[name] = [item.strip() for item in given[name].split(",")]
    return InputOptions(**given)


def _live_flags(given: dict[str, Any]) -> LiveFlags:
    thresholds = {name: given.pop(name) for name in THRESHOLDS if name in given}
    return LiveFlags(checked_options(given), checked_thresholds(thresholds))


def with_input_flags(command: Command) -> Command:
    """For a command with the argument `input_flags: InputOptions`."""
    return with_flags(command, "input_flags", _INPUT_HELP, _input_options)


def with_live_flags(command: Command) -> Command:
    """For a command with the argument `live_flags: LiveFlags`."""
    return with_flags(command, "live_flags", _LIVE_HELP, _live_flags)


def with_scoring_flags(command: Command) -> Command:
    """As with_live_flags, for a command in which --memory-limit bounds a table's work too."""
    both = f"{_LIMIT_HELP} With --stream: t{_LIVE_HELP['memory_limit'][1:]}"
    return with_flags(command, "live_flags", _LIVE_HELP | {"memory_limit": both}, _live_flags)


def one_history(given: list[str] | None) -> str | None:
    """The flag is a list only so that a second one is refused, and not silently preferred."""
    if given and len(given) > 1:
        raise InputError("give --history once. It may be a folder or a quoted glob.")
    return given[0] if given else None


def source_paths(given: list[str] | None) -> dict[str, str]:
    paths: dict[str, str] = {}
    for flag in given or ():
        name, _, path = flag.partition("=")
        if not name or not path:
            raise InputError(
                f"--source takes NAME=PATH, such as logins=logins.csv, not {quoted(flag)}."
            )
        if name in paths:
            raise InputError(
                f"the source {quoted(name)} is given twice. To read several files, give a folder "
                "or a quoted glob."
            )
        paths[name] = path
    return paths


def as_flag(option: str, value: object) -> str:
    text = ",".join(value) if isinstance(value, list) else str(value)
    return f"--{option.replace('_', '-')} {shlex.quote(text)}"


def prepare_machine(device: str, threads: int | None) -> None:
    """Finds out before the data is read whether the device can be had."""
    Frame({}, device=device)
    if threads is not None:
        pa.set_cpu_count(threads)
