"""How to read a file: a job's [input], the commands' flags and the arguments of risq.read."""

import dataclasses
import enum
import io
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, Self

from risq._native import lib
from risq._quoting import quoted
from risq._units import NANOSECONDS
from risq.errors import InputError
from risq.files.errors import InputFileError
from risq.files.zone_names import zone_named

_NOTE = "input"
EXCEL = "excel"
TIME_UNITS = (*NANOSECONDS, EXCEL)


class Use(enum.IntFlag):
    """What a column is needed as."""

    ANY = 0
    KEY = lib.RISQ_USE_KEY
    NUMBER = lib.RISQ_USE_NUMBER
    TIME = lib.RISQ_USE_TIME
    MATCHED = lib.RISQ_USE_MATCHED
    TEXT = lib.RISQ_USE_TEXT  # or a time, since quoted text can spell one
    FEATURE = lib.RISQ_USE_FEATURE  # numbers, times or categories, as its values show
    CATEGORY = lib.RISQ_USE_CATEGORY
    VERBATIM = 1 << 16  # text, whatever it looks like
    KEPT = 1 << 17  # wanted only because a job keeps every column
    WAS_KEY = 1 << 18  # compared with text or a column, and neither a number nor a time in training
    OPTIONAL = 1 << 19  # read only if the file has it


def uses_of(inputs: Mapping[str, int], time: str | None) -> dict[str, Use]:
    """A column that only has to be there is read as a key, which any value can be."""
    return {
        name: Use.TIME if name == time else Use(flags) or Use.KEY for name, flags in inputs.items()
    }


@dataclasses.dataclass(frozen=True, kw_only=True)
class InputOptions:
    """None stands for an option that was not given. docs/files.md describes each."""

    columns: Sequence[str] | None = None
    delimiter: str | None = None
    skip: int | None = None
    encoding: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    time_unit: str | None = None
    null_values: Sequence[str] | None = None
    footer: str | None = None
    time_zone: str | None = None
    clock_change: str | None = None

    def __post_init__(self) -> None:
        if self.delimiter == r"\t":  # a real tab is hard to type in a shell
            object.__setattr__(self, "delimiter", "\t")
        for name, value in self.given().items():
            is_valid, expected = _RULES[name]
            if not is_valid(value):
                raise InputFileError(f"{name} must be {expected}, not {quoted(value)}.")

    @property
    def takes_numbers_as_times(self) -> bool:
        return self.time_unit is not None or spells_digits(self.date_format or "")

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def as_notes(self) -> dict[str, str]:
        """For a scorer to keep."""
        return {_NOTE: json.dumps(self.given())}

    @classmethod
    def from_notes(cls, notes: Mapping[str, str]) -> Self:
        try:
            return cls(**json.loads(notes.get(_NOTE, "{}")))
        except (TypeError, ValueError):
            raise InputError(f'the scorer\'s "{_NOTE}" note holds no input options.') from None

    def overridden_by(self, other: "InputOptions") -> "InputOptions":
        return dataclasses.replace(self, **other.given())


def spells_digits(date_format: str) -> bool:
    return re.fullmatch("(%[YymdHMS])+", date_format) is not None


def _is_text_list(value: object) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)


def _is_delimiter(value: object) -> bool:
    return isinstance(value, str) and len(value) == 1 and value not in '"\r\n\0'


def _is_date_format(value: object) -> bool:
    if not isinstance(value, str) or "%" not in value:
        return False
    return not re.search("%-?d", value) or re.search("%-?[mbB]", value) is not None


def _is_encoding(value: Any) -> bool:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding=value)
    except (LookupError, TypeError, ValueError):
        return False
    return True


_RULES: dict[str, tuple[Any, str]] = {
    "columns": (_is_text_list, "a list of names"),
    "delimiter": (_is_delimiter, "one character"),
    "skip": (lambda value: type(value) is int and 0 <= value < 2**31, "a number of lines"),
    "encoding": (_is_encoding, 'an encoding such as "cp1252" or "utf-16"'),
    "decimal": (lambda value: value in (".", ","), '"." or ","'),
    "date_format": (
        _is_date_format,
        'a pattern such as "%d/%m/%Y %H:%M", where %m is the month and %M the minute',
    ),
    "time_unit": (lambda value: value in TIME_UNITS, f"one of {', '.join(TIME_UNITS)}"),
    "null_values": (_is_text_list, "a list of words"),
    "footer": (lambda value: isinstance(value, str), "the text that starts the footer"),
    "time_zone": (
        lambda value: isinstance(value, str) and zone_named(value) is not None,
        'a name in this system\'s time zone database, such as "Europe/Berlin", or "+05:30"',
    ),
    "clock_change": (lambda value: value in ("earlier", "later"), '"earlier" or "later"'),
}
