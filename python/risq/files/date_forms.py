"""The ways of writing a date and a time that need no date_format, for files and live values."""

import re

from risq.files.rewriting import Rewrites

ISO_DATE = r"\d{4}-\d\d-\d\d"
_ISO_CLOCK = r"[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?"
ISO_LOCAL = f"{ISO_DATE}(?:{_ISO_CLOCK})?"
ISO_ZONED = rf"{ISO_DATE}{_ISO_CLOCK}(?:Z| UTC| ?[+-]\d\d(?::?\d\d)?)"

_CLOCKS = ["", " %H:%M:%S", " %H:%M", " %H:%M:%S.%f"]
_CLOCKS += [" %I:%M:%S %p", " %I:%M %p", " %I:%M:%S.%f %p"]
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: [AaPp][Mm])?"
_ZONE = r"[Zz]|(?:UTC|GMT)?[+-]\d\d?(?::?\d\d)?|UT|[A-Z]{3,5}|[A-Z][A-Za-z]+/[\w/+-]+"
WITH_ZONE = f"^(?P<local>.*?[ T:]{_CLOCK}) ?(?P<zone>{_ZONE})$"
HAS_CLOCK = r":|\dT\d{6}"

_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_MONTH_END = "(?i:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)"
_WEEKDAY = "(?i:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?)"
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
_NAME = rf"({_MONTH}){_MONTH_END}?\.?"
_YEAR = r"(\d{4}|\d\d)"

# To a date in one of _FORMS, a space, a clock and a zone.
TIDY = Rewrites(
    ("[ \u00a0\u202f]{2,}|[\u00a0\u202f]", " "),
    (rf"^{_WEEKDAY}\.?,? ", ""),
    (rf"^({_MONTH} \d\d?) ({_CLOCK}(?: \S+)?) (\d{{4}})$", r"\1 \3 \2"),  # as C's ctime has it
    (rf"^{_NAME}[ /-]{_DAY},?[ /-]{_YEAR}($|[ ,])", r"\2 \1 \3\4"),
    (rf"^(\d{{4}})[ /-]{_NAME}[ /-](\d\d?)($|[ ,])", r"\3 \2 \1\4"),
    (rf"^{_DAY}\.?[ /-]?{_NAME},?[ /-]?{_YEAR}($|[ ,:])", r"\1 \2 \3\4"),
    (r"^(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]", r"\1/\2/\3"),
    (r"^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)", r"\1-\2-\3 \4:\5:\6"),
    (r"^([\d/.-]{6,10}|\d\d? \w{3} \d{2,4})(?:[Tt:]|, |,? at )(\d\d?:\d\d)", r"\1 \2"),
    (r"(:\d\d:\d\d),(\d)", r"\1.\2"),
    (r"(:\d\d(?:\.\d+)?) ?([AaPp])\.?([Mm])\.?($| )", r"\1 \2\3\4"),
    (r"([+-]\d\d:?\d\d|Z)(?:\[[\w/+-]+\]| \([\w ]+\)| [A-Z]{3,5})$", r"\1"),  # and its name too
)


def _orders(mark: str, year: str) -> list[str]:
    return [mark.join(parts) for parts in (("%d", "%m", year), ("%m", "%d", year))]


# Each shape of a tidy date, and the formats that it could be in.
_FORMS = {
    **{rf"\d{{4}}[{mark}]\d\d?[{mark}]\d\d?": [f"%Y{mark}%m{mark}%d"] for mark in "/.-"},
    **{rf"\d\d?[{mark}]\d\d?[{mark}]\d{{4}}": _orders(mark, "%Y") for mark in "/.-"},
    **{
        rf"\d\d?[{mark}]\d\d?[{mark}]\d\d": [*_orders(mark, "%y"), f"%y{mark}%m{mark}%d"]
        for mark in "/.-"
    },
    rf"\d\d? {_MONTH} \d{{4}}": ["%d %b %Y"],
    rf"\d\d? {_MONTH} \d\d": ["%d %b %y"],
}
_SHAPES = [(re.compile(f"{shape}(?: |$)", re.ASCII), formats) for shape, formats in _FORMS.items()]

# Of tidy text whose use does not say that it is a time. 1.2.10 may be a version, 12-03-45 a code.
LIKE_A_TIME = (
    rf"(?:\d{{4}}[/.-]\d\d?[/.-]\d\d?|\d\d?[/.-]\d\d?[/.-]\d{{4}}|\d\d?/\d\d?/\d\d"
    rf"|\d\d? {_MONTH} \d{{2,4}})(?: .*)?|\d\d?[.-]\d\d?[.-]\d\d {_CLOCK}.*"
)

FIRST_YEAR = 1000  # %Y would take the 24 of 1/2/24 for the year 24
DOUBTFUL_YEAR = 2040  # %y reaches 2068, but such a date may well be a birthday


def formats_for(tidy: str) -> list[str]:
    return next((formats for shape, formats in _SHAPES if shape.match(tidy)), [])


def with_clocks(date_format: str) -> list[str]:
    """A format with no clock allows the usual ones, and any format a zone after its clock."""
    date_format = date_format.removesuffix(" %Z")  # DuckDB would take IST for India's
    has_clock = re.search("%-?[HIMcXTz]", date_format)
    return [date_format + clock for clock in ([""] if has_clock else _CLOCKS)]
