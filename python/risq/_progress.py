"""A progress bar on standard error."""

import contextlib
import multiprocessing
import sys
import threading
import time
from collections.abc import Callable, Iterator

from risq._native import current_hook, progress

_QUIET_SECONDS = 1.0


@contextlib.contextmanager
def bar() -> Iterator[Callable[..., None]]:
    """Gives `show(stage, done, total)`. The bar leaves nothing behind."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    display = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )

    def show(stage: str, done: int = 0, total: int | None = None) -> None:
        if not display.tasks or display.tasks[0].description != stage:
            for finished in display.task_ids:
                display.remove_task(finished)
            display.add_task(stage, total=total)
        display.update(display.task_ids[0], completed=done, total=total)

    with display:
        yield show


def _owns_terminal() -> bool:
    """The workers of a parallel search share one, and would draw over each other."""
    is_main = threading.current_thread() is threading.main_thread()
    has_terminal = sys.stderr is not None and sys.stderr.isatty()
    return has_terminal and is_main and multiprocessing.parent_process() is None


@contextlib.contextmanager
def on_terminal(is_wanted: bool = True) -> Iterator[None]:
    """Shows a bar once the calls within have run for a while, unless the user has a hook."""
    if not is_wanted or current_hook() or not _owns_terminal():
        yield
        return
    due = time.monotonic() + _QUIET_SECONDS
    show: Callable[..., None] | None = None

    def report(stage: str, done: int, total: int) -> None:
        nonlocal show
        if time.monotonic() >= due:
            show = show or stack.enter_context(bar())
            show(stage, done, total)

    with contextlib.ExitStack() as stack, progress(report):
        yield
