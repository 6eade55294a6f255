"""The table of commands, and what becomes of their errors and warnings."""

import functools
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

import risq
from risq._native import expanded, file_error
from risq._shortage import host_shortage
from risq.cli.backtest import backtest
from risq.cli.demo import demo
from risq.cli.doctor import doctor
from risq.cli.export import export
from risq.cli.features import features
from risq.cli.flags import Command, as_flag
from risq.cli.mine import mine
from risq.cli.price import price
from risq.cli.profiling import with_profile_flag
from risq.cli.report import report
from risq.cli.score import score
from risq.cli.serve import serve
from risq.cli.terminal import say
from risq.cli.top import top
from risq.cli.train import train
from risq.files.errors import InputFileError

_BAD_INPUT = 2
_FAULTS = {MemoryError: 3, risq.DeviceError: 4, risq.DiskError: 5, risq.WorkerError: 6}


def _expanding_paths(command: Command) -> Command:
    """A shell leaves the ~ of --output=~/scores.csv as it is."""

    @functools.wraps(command)
    def expanding(**arguments: object) -> None:
        paths = {name: expanded(each) for name, each in arguments.items() if isinstance(each, Path)}
        command(**arguments | paths)

    return expanding


app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_COMMANDS = demo, features, train, report, score, serve, export, backtest, mine, price, doctor, top
for command in _COMMANDS:
    app.command()(_expanding_paths(with_profile_flag(command)))


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(f"risq {risq.__version__}")
        raise typer.Exit


@app.callback()
def _main(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Point-in-time window features and boosted trees, with the same bits on CPU and GPU."""


def run(arguments: Sequence[str]) -> int:
    """Runs a command line and returns its exit status."""
    try:
        with warnings.catch_warnings(action="always", category=risq.InputWarning):
            warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
            try:
                app(list(arguments), prog_name="risq")
            finally:
                print(end="", flush=True)  # while a full disk can still be reported
    except SystemExit as finished:
        return int(finished.code or 0)
    except (risq.Error, MemoryError, OSError, UnicodeEncodeError) as error:
        say(f"error: {_describe(error)}")
        return _status_of(error)
    return 0


def _status_of(error: Exception) -> int:
    """A fault may pass, or go away on another machine, and bad input will not."""
    if isinstance(error, OSError) and not isinstance(error, risq.Error):
        error = file_error("", error.errno)
    return next((status for kind, status in _FAULTS.items() if isinstance(error, kind)), _BAD_INPUT)


def _describe(error: Exception) -> str:
    if isinstance(error, InputFileError):
        return error.describe(as_flag)
    if isinstance(error, risq.Error):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename or 'standard output'}: {error.strerror or error}."
    if isinstance(error, UnicodeEncodeError):
        return f"{error.object!r} is not UTF-8 text."
    return str(host_shortage(error))
