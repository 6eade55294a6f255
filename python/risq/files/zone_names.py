"""The names of time zones. Their rules come from the system's database, through zoneinfo."""

import datetime
import functools
import re
import zoneinfo

_OFFSET = r"(?:UTC|GMT)?([+-])(\d\d?):?([0-5]\d)?"
# Hours from UTC. CST, IST, BST and others stand for several zones, so only time_zone settles them.
_ABBREVIATIONS = {
    **dict.fromkeys(("Z", "UT", "UTC", "GMT", "WET"), 0),
    **{"WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "HKT": 8, "SGT": 8, "JST": 9, "KST": 9},
    **{"AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
    **{"EDT": -4, "EST": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8},
}


@functools.lru_cache(maxsize=1024)
def zone_named(name: str) -> datetime.tzinfo | None:
    """An offset or a place. An abbreviation will not do: does CET have a summer time?"""
    if name == "UTC":
        return datetime.UTC
    if offset := re.fullmatch(_OFFSET, name, re.ASCII):
        size = datetime.timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return None if size.days else datetime.timezone(-size if offset[1] == "-" else size)
    try:
        return zoneinfo.ZoneInfo(name) if "/" in name else None
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        return None


def abbreviated_offset(name: str) -> datetime.timedelta | None:
    hours = _ABBREVIATIONS.get(name.upper())
    return None if hours is None else datetime.timedelta(hours=hours)
