"""Errors in users' files, with the options that would settle them."""

import difflib
import json
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Self

from risq.errors import InputError

_SAMPLE_LENGTH = 60
_LONGEST_MISSPELLING = 1000


class Cure(NamedTuple):
    """An option to pass, and the circumstance in which it helps."""

    when: str
    option: str
    value: object


def as_argument(option: str, value: object) -> str:
    return f"{option}={json.dumps(value, ensure_ascii=False)}"


class InputFileError(InputError):
    """The cures are kept apart because Python and the command line spell options differently."""

    def __init__(self, problem: str, *cures: Cure) -> None:
        super().__init__(problem, *cures)
        self.problem = problem
        self.cures = cures

    def __str__(self) -> str:
        return self.describe(as_argument)

    def describe(self, spell: Callable[[str, object], str]) -> str:
        advice = (f" {cure.when}, pass {spell(cure.option, cure.value)}" for cure in self.cures)
        return self.problem + ".".join(advice)

    def within(self, place: object, separator: str = ": ") -> Self:
        return type(self)(f"{place}{separator}{self.problem}", *self.cures)


class UnsettledError(InputFileError):
    """The column shows which cure it needs. Whoever keeps that option may take the `reading`."""

    reading: Any


def quoted(text: object) -> str:
    """A user's text for a message: short, on one line, with no control characters."""
    shown = str(text)
    if len(shown) > _SAMPLE_LENGTH:
        shown = shown[:_SAMPLE_LENGTH] + "..."
    return json.dumps(shown, ensure_ascii=not shown.isprintable())


def suggestion(name: str, known: Iterable[str], listed: int = 12) -> str:
    """A sentence giving the nearest known name or, failing that, the first few."""
    names = list(known)
    folded = {other.casefold(): other for other in names}
    if nearest := difflib.get_close_matches(name[:_LONGEST_MISSPELLING].casefold(), folded, n=1):
        meant = folded[nearest[0]]
        return f"Did you mean {quoted(meant)}?{_stray_letter(name, meant)}"
    more = f" and {len(names) - listed} more" if len(names) > listed else ""
    return f"The choices are {', '.join(map(quoted, names[:listed]))}{more}."


def _stray_letter(name: str, meant: str) -> str:
    """A Cyrillic or Greek letter can look just like the Latin one."""
    for letter in sorted(set(name) ^ set(meant)):
        if (title := unicodedata.name(letter, "")).startswith(("CYRILLIC", "GREEK")):
            return f" One of the two has a {title}." if name.isascii() != meant.isascii() else ""
    return ""


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0].strip().rstrip(".")
