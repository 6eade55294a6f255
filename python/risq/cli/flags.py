"""Arguments and flags that several commands share."""

import functools
import inspect
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from risq.files.options import NANOSECONDS, InputOptions

JobFile = Annotated[Path, typer.Argument(metavar="JOB", help="A job file (TOML).")]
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
AsJson = Annotated[bool, typer.Option("--json", help="Print the results as JSON.")]
Device = Annotated[str, typer.Option(help="cpu, cuda, cuda:N or auto. cuda never falls back.")]
Threads = Annotated[
    int | None, typer.Option(min=1, max=1024, help="CPU threads. By default, OpenMP's count.")
]

_INPUT_HELP = {
    "columns": "Names for a file with no header: a,b,c.",
    "delimiter": r"One character, or \t. A space stands for any run of spaces.",
    "skip": "Lines before the header.",
    "encoding": "Of a text file that is not UTF-8, such as cp1252.",
    "decimal": "The decimal mark, . or , (thousands may then be grouped).",
    "date_format": "A strptime pattern, such as %d/%m/%Y.",
    "time_unit": f"What numeric times count from 1970: {', '.join(NANOSECONDS)}.",
    "null_values": "More words for a missing value: ?,unknown.",
}
_LISTS = ("columns", "null_values")


def with_input_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer one flag an input option, in place of the command's `input_flags`."""

    @functools.wraps(command)
    def gathering(**arguments: Any) -> None:
        given = {name: arguments.pop(name) for name in _INPUT_HELP}
        for name in _LISTS:
            if given[name] is not None:
                given[name] = [item.strip() for item in given[name].split(",")]
        command(**arguments, input_flags=InputOptions(**given))

    parameters = dict(inspect.signature(command).parameters)
    del parameters["input_flags"]
    for name, text in _INPUT_HELP.items():
        kind: Any = (int if name == "skip" else str) | None
        parameters[name] = inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[kind, typer.Option(help=text)],
        )
    vars(gathering)["__signature__"] = inspect.Signature(list(parameters.values()))
    gathering.__annotations__ = {name: each.annotation for name, each in parameters.items()}
    return gathering


def as_flag(option: str, value: object) -> str:
    text = ",".join(value) if isinstance(value, list) else str(value)
    return f"--{option.replace('_', '-')} {shlex.quote(text)}"
