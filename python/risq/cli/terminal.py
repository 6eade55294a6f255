"""Results go to standard output. Messages and progress go to standard error."""

import contextlib
import re
import sys
from collections.abc import Callable, Iterator, Mapping

from rich.console import Console
from rich.table import Table

import risq
from risq._progress import bar

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(message: str) -> str:
    """Messages quote users' files, which must not be able to steer the terminal."""
    return _CONTROL_CHARACTERS.sub(lambda found: repr(found[0])[1:-1], message)


def say(message: str) -> None:
    """A log on a full disk must neither stop the work nor hide its exit status."""
    with contextlib.suppress(OSError):
        print(printable(message), file=sys.stderr)


def print_table(rows: Mapping[str, str]) -> None:
    table = Table(box=None, show_header=False, pad_edge=False)
    table.add_column()
    table.add_column(justify="right", style="bold")
    for row in rows.items():
        table.add_row(*row)
    Console(markup=False, emoji=False, highlight=False).print(table)


@contextlib.contextmanager
def progress_bar() -> Iterator[Callable[[str], None]]:
    """On a terminal, follows the engine's stages and those passed to the function it gives."""
    if not sys.stderr.isatty():
        yield lambda _stage: None
        return
    with bar() as show, risq.progress(show):
        yield show
