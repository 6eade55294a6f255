"""The values of a live event mean what they mean in a table or a file."""

import csv
import json
import random
from collections import UserDict
from datetime import date, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import risq
from live_checks import features_of, small_scorer
from risq.files.options import NANOSECONDS

NOON = datetime(2025, 3, 30, 12)
NOON_NS = 1_743_336_000 * 10**9


@pytest.fixture(scope="module")
def scorer():
    return small_scorer({"n": "count(by=k, over=1h)", "v": "v"}, {"k": [1, 2], "v": [1.0, 2.0]})


def timed_scorer(**options):
    return small_scorer({"n": "count(over=1s)"}, {}, notes={"input": json.dumps(options)})


def instant_of(scorer, value):
    live = scorer.live(max_ahead=None)
    live.observe({"t": value, "k": 1})
    return live.state.latest_time


def instants_in(path, **options):
    times = pa.table(risq.read(path, types={"t": "time"}, **options))["t"]
    return times.cast(pa.timestamp("ns", getattr(times.type, "tz", None))).cast("int64").to_pylist()


def instants_in_csv(folder, values, **options):
    with open(folder / "times.csv", "w", newline="") as file:
        csv.writer(file).writerows([["t", "k"], *([value, 1] for value in values)])
    return instants_in(folder / "times.csv", delimiter=",", **options)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        *[(value, 1) for value in (1, 1.0, True, np.True_, np.uint8(1), Decimal(1))],
        *[(value, None) for value in (None, np.nan, pd.NA, pd.NaT, Decimal("NaN"))],
        (np.float32(0.1), 0.10000000149011612),
        (Decimal("0.10"), 0.1),
        (2**63, 2.0**63),
        (-(2**63), -(2.0**63)),
        (-np.inf, -np.inf),
    ],
)
def test_numbers_and_nulls_of_every_type(scorer, value, expected):
    assert features_of(scorer.live(), UserDict(t=NOON, k=1, v=value))["v"] == expected


def test_a_whole_number_is_the_key_that_its_text_is(scorer):
    keys = [7, "7", np.int16(7), np.str_("7"), Decimal(7), "007", 2**64 - 1, str(2**64 - 1), -1]
    answers = scorer.live().answer([{"t": NOON, "k": key, "v": 0} for key in keys], features=True)
    assert [answer.features["n"] for answer in answers] == [1, 2, 3, 4, 5, 1, 1, 2, 1]


@pytest.mark.parametrize("field", ["t", "k", "v", "id"])
@pytest.mark.parametrize(
    "value",
    [
        [1],
        {"a": 1},
        b"1",
        2**64,
        -(2**63) - 1,
        10**5000,
        "a\0b",
        "\ud800",
        np.timedelta64(1, "s"),
        1j,
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_value_that_is_not_plain_is_refused_only_where_it_is_read(scorer, field, value):
    live = scorer.live()
    event = {"t": NOON, "k": 1, "v": 1, "unread": value, 5: value}
    with pytest.raises(risq.InputError, match=f'^field "{field}": '):
        live.score(event | {field: value})
    assert features_of(live, event)["n"] == 1


@pytest.mark.parametrize(
    ("value", "after_noon"),
    [
        (NOON + timedelta(microseconds=1), 1000),
        (datetime(2025, 3, 30, 14, tzinfo=ZoneInfo("Europe/Berlin")), 0),
        (date(2025, 3, 31), 12 * NANOSECONDS["h"]),
        (pd.Timestamp("2025-03-30 21:00:00.000001007", tz="Asia/Tokyo"), 1007),
        (pd.Timestamp("1969-12-31 23:59:59.999999999"), -NOON_NS - 1),
        (np.datetime64("2025-03-30T12:00:00.000000007"), 7),
        (np.datetime64("2025-03-30T12:00:00.007"), 7 * 10**6),
        (np.datetime64("2025-03-30T12"), 0),
        (np.datetime64("2025-04"), 36 * NANOSECONDS["h"]),
    ],
)
def test_times_of_every_type(scorer, value, after_noon):
    assert instant_of(scorer, value) == NOON_NS + after_noon


@pytest.mark.parametrize("unit", NANOSECONDS)
def test_a_count_from_1970_is_the_instant_that_a_file_gives(unit, tmp_path):
    draw, scorer = random.Random(unit), timed_scorer(time_unit=unit)
    most = 4 * 10**18 // NANOSECONDS[unit]
    counts = [draw.randrange(-most, most) for _ in range(10)]
    counts += [round(draw.uniform(-most, most), draw.randrange(9)) for _ in range(60)]
    counts += [draw.uniform(-1, 1) for _ in range(30)]
    counts += [0.5, 2.5, -0.5, 1.5e-9, -2.5e-9, Decimal("0.0000000004999996"), "12.5", "1e3"]
    expected = instants_in_csv(tmp_path, counts, time_unit=unit)
    assert [instant_of(scorer, count) for count in counts] == expected


def test_a_float_is_the_instant_that_parquet_gives(tmp_path):
    import pyarrow.parquet as pq

    scorer = timed_scorer(time_unit="s")
    for seconds in (np.array([1289241911.72836, 1e9]), np.array([0.1, 86400.3], np.float32)):
        pq.write_table(pa.table({"t": seconds}), tmp_path / "times.parquet")
        expected = instants_in(tmp_path / "times.parquet", time_unit="s")
        assert [instant_of(scorer, each) for each in seconds] == expected


@pytest.mark.parametrize(
    ("date_format", "values"),
    [
        (None, ["2025-03-30", "2025-03-30 12:00", "2025-03-30T12:00:00.123456789"]),
        (None, ["2025-03-30T12:00Z", "2025-03-30 12:00:01.5 UTC", "2025-03-30 12:00:00 -0130"]),
        ("%d/%m/%Y", ["01/02/2024", "1/2/2024 3:04:05.25", "1/2/2024 12:04 AM", "1/2/2024 13:04"]),
        ("%d/%m/%Y", ["2024-01-02T03:04:05"]),
        ("%Y-%d-%m", ["2024-01-02", "2024-01-02 03:04"]),
        ("%Y-%m-%d", ["2024-01-02T03:04:05+01:00"]),
        ("%y%m%d", [930101, "050101", 50101, 680101, 690101]),
        ("%b %d, %Y %I:%M %p", ["Feb 1, 2024 12:30 PM", "feb 01, 2024 1:30 am"]),
        ("%-d.%-m.%Y %H:%M %z", ["1.2.2024 03:04 +02"]),
    ],
)
def test_text_is_the_instant_that_a_file_gives(date_format, values, tmp_path):
    scorer = timed_scorer(date_format=date_format)
    expected = instants_in_csv(tmp_path, values, date_format=date_format)
    assert [instant_of(scorer, value) for value in values] == expected


@pytest.mark.parametrize(
    ("options", "value", "message"),
    [
        ({}, 1743336000, "time_unit"),
        ({}, "30/03/2025", "30/03/2025"),
        ({}, np.datetime64("NaT", "s"), "null"),
        ({}, datetime(9999, 1, 1), ""),
        ({"time_unit": "s"}, 1743336000000, "too far from 1970 as a time in s"),
        ({"time_unit": "s"}, np.inf, "too far"),
        ({"time_unit": "s"}, "1e999999999999", "too far"),
        pytest.param({"time_unit": "s"}, "1" * 10**6 + "x", "not a time", id="many digits"),
        ({"time_unit": "s"}, np.nan, "null"),
        ({"time_unit": "s"}, True, ""),
        ({"date_format": "%d/%m/%Y"}, "03/30/2025", "does not fit the date format"),
        ({"date_format": "%d/%m/%Y"}, "1/2/24", "does not fit the date format"),
    ],
)
def test_a_time_that_cannot_be_read_is_refused(options, value, message):
    with pytest.raises(risq.InputError, match=f'"t".*{message}'):
        instant_of(timed_scorer(**options), value)
