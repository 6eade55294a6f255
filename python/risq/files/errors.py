"""Errors in users' files, with the options that would settle them."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple, Self

from risq.errors import InputError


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
