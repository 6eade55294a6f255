"""The one way in which risq warns, and what a thread may do with its warnings instead."""

import contextlib
import sys
import threading
import warnings
from collections.abc import Iterator
from types import FrameType
from typing import NamedTuple

from risq import errors


class Withheld(NamedTuple):
    message: str
    category: type[Warning]
    counts: tuple[int, int] = (0, 0)
    """A risq_notice's `unseen` and `surplus`."""


class _Thread(threading.local):
    is_quiet = False
    warning_lead = ""
    heard: list[str] | None = None
    withheld: list[Withheld] | None = None


_thread = _Thread()


@contextlib.contextmanager
def quiet(is_quiet: bool) -> Iterator[None]:
    """Drops this thread's warnings. Python's own filters are shared by all threads."""
    outer, _thread.is_quiet = _thread.is_quiet, is_quiet
    try:
        yield
    finally:
        _thread.is_quiet = outer


@contextlib.contextmanager
def fitting_a_fold() -> Iterator[None]:
    """Marks this thread's warnings as a search in C does, since the final model may have none."""
    outer, _thread.warning_lead = _thread.warning_lead, "in a fit to a fold: "
    try:
        yield
    finally:
        _thread.warning_lead = outer


@contextlib.contextmanager
def listening() -> Iterator[list[str]]:
    """Also lists this thread's warnings."""
    heard: list[str] = []
    outer, _thread.heard = _thread.heard, heard
    try:
        yield heard
    finally:
        _thread.heard = outer


@contextlib.contextmanager
def withholding() -> Iterator[list[Withheld]]:
    """Lists this thread's warnings in place of issuing them, for another process to issue."""
    withheld: list[Withheld] = []
    outer, _thread.withheld = _thread.withheld, withheld
    try:
        yield withheld
    finally:
        _thread.withheld = outer


def warn(
    message: str, category: type[Warning] = errors.InputWarning, counts: tuple[int, int] = (0, 0)
) -> None:
    """Blames the first caller outside the package."""
    if _thread.is_quiet:
        return
    message = _thread.warning_lead + message.removeprefix(_thread.warning_lead)
    if _thread.withheld is not None:
        _thread.withheld.append(Withheld(message, category, counts))
        return
    if _thread.heard is not None:
        _thread.heard.append(message)
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "risq":
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)
