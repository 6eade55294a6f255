"""Local times to UTC, by one rule for a file's column and for a live value."""

import contextlib
import datetime

import pyarrow as pa
import pyarrow.compute as pc

from risq.files.errors import Cure, InputFileError
from risq.files.fields import bad_row, bad_value, first_false
from risq.files.options import InputOptions
from risq.files.zone_names import abbreviated_offset, zone_named

_LAST_MINUTE = datetime.timedelta(hours=23, minutes=59)


def offset_of(local: datetime.datetime, name: str, options: InputOptions) -> datetime.timedelta:
    """From UTC. `name` is the zone written after the time, or "" for the option's.

    An error's problem is a predicate, to follow the value.
    """
    place = name or options.time_zone or "UTC"
    minute = local.replace(second=0, microsecond=0)
    if (zone := zone_named(place)) is None:
        return _offset_of_abbreviation(minute, name, options)
    before, after = (zone.utcoffset(minute.replace(fold=fold)) for fold in (0, 1))
    assert before is not None and after is not None  # noqa: PT018
    if before != after and options.clock_change is None:
        how = "happens twice" if before > after else "does not exist"
        raise InputFileError(
            f"{how} in {place}, whose clocks change then.",
            Cure("For the earlier of the two instants it could be", "clock_change", "earlier"),
            Cure("For the later", "clock_change", "later"),
        )
    return min(before, after) if options.clock_change == "later" else max(before, after)


def _offset_of_abbreviation(
    local: datetime.datetime, name: str, options: InputOptions
) -> datetime.timedelta:
    zone = zone_named(options.time_zone or "UTC")
    readings = [local.replace(tzinfo=zone, fold=fold) for fold in (0, 1)]
    offsets = [reading.utcoffset() for reading in readings if reading.tzname() == name]
    if (offset := offsets[0] if offsets else abbreviated_offset(name)) is None:
        raise InputFileError(
            "has a time zone that is not known, or whose name several zones share.",
            Cure("To say where clocks go by that name", "time_zone", "America/Chicago"),
        )
    return offset


def in_zone(times: pa.ChunkedArray, options: InputOptions) -> pa.ChunkedArray:
    """Timestamps with no zone are in the option's, if there is one."""
    if options.time_zone is None or not pa.types.is_timestamp(times.type) or times.type.tz:
        return times
    return to_utc(times, None, times, options)


def to_utc(
    local: pa.ChunkedArray,
    names: pa.ChunkedArray | None,
    shown: pa.ChunkedArray,
    options: InputOptions,
) -> pa.ChunkedArray:
    """`names` has each row's zone, as offset_of takes it. Messages quote `shown`.

    Arrow's own conversion has no summer time after 2037, so zoneinfo is asked: once for each day,
    and on a day when the clocks change, for each minute.
    """
    years = pc.year(local)
    is_known = pc.and_(pc.greater_equal(years, 1), pc.less_equal(years, datetime.MAXYEAR))
    if (row := first_false(is_known)) is not None:
        raise bad_row(row, f"the year {years[row]} is too far for a time zone.")
    if names is None:
        names = pa.chunked_array([pa.repeat("", len(local))])
    offsets = _offsets(pc.floor_temporal(local, unit="day"), names, _LAST_MINUTE, options)
    if offsets.null_count > local.null_count:
        minutes = pc.if_else(pc.is_null(offsets), pc.floor_temporal(local, unit="minute"), None)
        offsets = pc.coalesce(offsets, _offsets(minutes, names, datetime.timedelta(0), options))
    if (row := first_false(pc.or_(pc.is_null(local), pc.is_valid(offsets)))) is not None:
        try:
            offset_of(
                local[row].cast(pa.timestamp("s"), safe=False).as_py(), names[row].as_py(), options
            )
        except InputFileError as error:
            raise bad_value(shown, row, error.problem, *error.cures) from None
    return pc.subtract(local, offsets).cast(pa.timestamp(local.type.unit, "UTC"))


def _offsets(
    starts: pa.ChunkedArray, names: pa.ChunkedArray, span: datetime.timedelta, options: InputOptions
) -> pa.ChunkedArray:
    """Null unless one offset holds for the span after a row's start."""
    starts = starts.cast(pa.timestamp("s"))
    known = names.unique()
    places = pc.index_in(names, known)
    pairs = pc.add(pc.multiply(starts.cast(pa.int64()), len(known)), places)
    distinct = pairs.drop_null().unique()
    rows = pc.index_in(distinct, pairs)
    found = [
        _steady_offset(start, span, name, options)
        for start, name in zip(
            starts.take(rows).to_pylist(), names.take(rows).to_pylist(), strict=True
        )
    ]
    return pc.take(pa.array(found, pa.duration("s")), pc.index_in(pairs, distinct))


def _steady_offset(
    start: datetime.datetime, span: datetime.timedelta, name: str, options: InputOptions
) -> datetime.timedelta | None:
    with contextlib.suppress(InputFileError):
        if (offset := offset_of(start, name, options)) == offset_of(start + span, name, options):
            return offset
    return None
