"""Windows against worked cases. test_window_properties.py has random logs."""

import math
from datetime import date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pytest

import risq

inf, nan = math.inf, math.nan


def compute(expressions, columns, device, **options):
    columns = dict(columns)
    times = columns.get("t", range(len(next(iter(columns.values())))))
    if not isinstance(times, pa.Array | pa.ChunkedArray):
        columns["t"] = pa.array(times, pa.timestamp("s"))
    named = {f"f{i}": text for i, text in enumerate(expressions)}
    features = risq.Features(named, time="t", device=device, **options)
    return [each.to_pylist() for each in pa.table(features.transform(pa.table(columns))).columns]


TIED = {"t": [0, 10, 10, 60], "v": [1, 2, 4, 8]}
TRANSFERS = {"payer": list("abcc"), "payee": list("bcca"), "v": [1, 2, 8, 4]}
BERLIN = [datetime(2025, 3, day, 12, tzinfo=ZoneInfo("Europe/Berlin")) for day in (29, 30)]
RECODED = pa.chunked_array(
    [pa.array(part).dictionary_encode() for part in (["a", "b"], ["b", "a"])]
)


@pytest.mark.parametrize(
    ("columns", "expression", "expected"),
    [
        (TIED, "sum(v, over=60s)", [1, 3, 7, 14]),
        (TIED, "sum(v, over=60s, self=false)", [0, 1, 3, 6]),
        (TIED, "sum(v, over=60s, delay=10s)", [0, 1, 1, 7]),
        (TIED, "sum(v, over=60s, delay=0s)", [1, 3, 7, 14]),
        (TIED, "count(over=60s, where=v > 1)", [0, 1, 2, 3]),
        (TIED, "count(over=60s, where=v > 99)", [0, 0, 0, 0]),
        (TIED, "max(v, over=60s, where=v > 99)", [None] * 4),
        (TIED, "-max(t - '1970-01-01', over=all, self=false)", [None, 0, -10, -10]),
        (TIED, "sum(sum(v, over=2), over=2)", [1, 4, 9, 18]),
        (TIED, "count(by=count(over=60s), over=all)", [1, 1, 1, 2]),
        (TIED, "count(over=10500ms)", [1, 2, 3, 1]),
        (TIED, "since_last(over=all)", [None, 10, 0, 50]),
        (TIED, "since_last(over=50s)", [None, 10, 0, None]),
        (TIED, "since_last(over=all, where=v == 1)", [None, 10, 10, 60]),
        (TIED, "t - first(t, over=60s)", [0, 10, 10, 50]),
        (TIED, "lag(v)", [None, 1, 2, 4]),
        (TIED, "lag(v, 2, over=55s)", [None, None, 1, 2]),
        (TIED, "median(v, over=all)", [1, 1.5, 2, 3]),
        (TIED, "quantile(v, 0.25, over=3)", [1, 1.25, 1.5, 3]),
        (TIED, "slope(v, t, over=2)", [None, 0.1, None, 0.08]),
        ({"v": [1, None, 3]}, "lag(v)", [None, 1, None]),
        ({"v": [1, None, 3]}, "last(v, over=all, self=false)", [None, 1, 1]),
        ({"v": [5, 5, 1, 9]}, "rank(v, over=all)", [1, 1.5, 1, 4]),
        ({"v": [5, 5, 1, 9]}, "rank(v, over=all, self=false)", [None, 1.5, 1, 4]),
        ({"v": [-inf, inf, inf]}, "median(v, over=2)", [-inf, None, inf]),
        ({"v": [1e9 + 0.1] * 3, "w": [1, 2, 4]}, "corr(v, w, over=all)", [None] * 3),
        ({"v": [1e9 + 0.1] * 3, "w": [1, 2, 4]}, "cov(v, w, over=all)", [None, 0, 0]),
        ({"v": [1e9 + 1, 1e9 + 2, 1e9 + 3]}, "skew(v, over=all)", [None, None, 0]),
        ({"d": list("abaac")}, "changes(d, over=3)", [0, 1, 2, 1, 1]),
        ({"d": list("abaac")}, "is_new(d, over=all)", [1, 1, 0, 0, 1]),
        ({"d": ["a", None, "a"]}, "is_new(d, over=1)", [1, None, 1]),
        ({"d": list("abaac")}, "lag(d)", [None, "a", "b", "a", "a"]),
        ({"d": list("abaac")}, "last(d, over=all, self=false) != d", [None, 1, 1, 0, 1]),
        ({"d": list("abaac")}, "count(by=lag(d), over=all)", [None, 1, 1, 2, 3]),
        ({"k": [2**53, 2**53 + 1, 2**53 + 1]}, "lag(k) == k", [None, 0, 1]),
        ({"k": [None, None]}, "first(k, over=all)", [None, None]),
        (TRANSFERS, "sum(v, by=payee, of=payer, over=1h)", [0, 1, 10, 10]),
        (TRANSFERS, "sum(v, by=payee, of=payer, over=1h, self=false)", [0, 1, 2, 10]),
        (TRANSFERS, "count(by=(payer, payee), of=(payee, payer), over=all)", [0, 0, 1, 0]),
        ({"k": ["7", "x"], "n": [7, 7]}, "count(by=k, of=n, over=all)", [1, 1]),
        (TIED, "since_last()", [None, 10, 0, 50]),
        (TIED, "count(over=all, where=v in (2, 4 + 4))", [0, 1, 1, 2]),
        ({"in": ["a", "b", None]}, "not in in ('b')", [1, 0, None]),
        ({"t": [30, 0, 20], "v": [1, 2, 4]}, "sum(v, over=25s)", [5, 2, 6]),
        ({"t": [0, 100, 101], "v": [1e15, 0.25, 0.5]}, "sum(v, over=10s)", [1e15, 0.25, 0.75]),
        ({"v": [1, inf, 2, 3]}, "sum(v, over=2)", [1, inf, inf, 5]),
        ({"v": [inf, -inf, 2, 3]}, "mean(v, over=2)", [inf, None, -inf, 2.5]),
        ({"v": [1, 2, 4, 8]}, "sum(v, over=2, self=false)", [0, 1, 3, 6]),
        ({"v": [1, 2, 4, 8]}, "sum(v, over=2, where=v != 4)", [1, 3, 3, 10]),
        ({"v": [None, 2, nan, 4]}, "mean(v, over=2)", [None, 2, 2, 4]),
        ({"v": [-3, -1, -2]}, "max(v, over=2)", [-3, -1, -1]),
        ({"v": [2**60 + 1, -(2**60)]}, "sum(v, over=2)", [2**60, 1]),
        ({"v": [5.1] * 3}, "mean(v, over=all) == v", [1, 1, 1]),
        ({"d": list("abaac")}, "distinct(d, over=3)", [1, 2, 2, 2, 2]),
        ({"k": ["x", None, "x", None]}, "count(by=k, over=all)", [1, None, 2, None]),
        ({"k": [0.0, nan, -0.0]}, "count(by=k, over=all)", [1, None, 2]),
        ({"k": ["007", "7"]}, "count(by=k, over=all)", [1, 1]),
        ({"k": [2**53, 2**53 + 1]}, "count(by=k, over=all)", [1, 1]),
        ({"k": [-(2**63), None, 2**63 - 1, -(2**63)]}, "count(by=k, over=all)", [1, None, 1, 2]),
        ({"k": pa.array([2**64 - 1, 2**64 - 2], pa.uint64())}, "count(by=k, over=all)", [1, 1]),
        ({"k": RECODED}, "count(by=k, over=all)", [1, 1, 2, 2]),
        ({"v": pa.array([9, None, 1, 2]).slice(1)}, "sum(v, over=all)", [0, 1, 3]),
        ({"v": [Decimal("1.25"), Decimal("-0.50")]}, "sum(v, over=all)", [1.25, 0.75]),
        ({"v": pa.array([200, 100], pa.uint8())}, "sum(v, over=all)", [200, 300]),
        ({"t": pa.array(BERLIN)}, "count(over=1d)", [1, 2]),
        ({"t": [-100, -50, -41]}, "count(over=60s)", [1, 2, 3]),
        ({"t": [], "v": pa.array([], pa.float64())}, "std(v, by=v, over=1d)", []),
    ],
)
def test_worked_case(device, columns, expression, expected):
    assert compute([expression], columns, device) == [expected]


@pytest.mark.parametrize(
    ("values", "expected"), [([1e9, 5.1, 5.1, 5.1], 0), ([1e9 + 1, 1e9 + 2, 1e9 + 3], 1)]
)
def test_std_has_no_cancellation_error(device, values, expected):
    assert compute(["std(v, over=3)"], {"v": values}, device)[0][-1] == expected


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns", "date", "zoned"])
def test_the_unit_of_time_changes_nothing(device, unit):
    days = [date(1969, 12, 30), date(1969, 12, 31), date(1970, 1, 1), date(2200, 1, 1)]
    times = pa.array(days)
    if unit != "date":
        times = times.cast(pa.timestamp("s" if unit == "zoned" else unit))
    if unit == "zoned":
        times = times.cast(pa.timestamp("ms", "Asia/Tokyo"))
    expressions = ["count(over=2d)", "count(over=49h)", "count(over=1d, delay=1s)"]
    expressions += ["count(over=99999999999999d)", "count(over=all, delay=99999999999999d)"]
    assert compute(expressions, {"t": times}, device) == [
        [1, 2, 2, 1],
        [1, 2, 3, 1],
        [0, 1, 1, 0],
        [1, 2, 3, 4],
        [0, 0, 0, 0],
    ]


def test_times_at_both_ends_of_their_type_do_not_overflow(device):
    times = pa.array([-(2**63) + 1, 2**63 - 1], pa.timestamp("ns"))
    counts = compute(["count(over=213503d)", "count(over=213504d)"], {"t": times}, device)
    assert counts == [[1, 1], [1, 2]]


@pytest.mark.parametrize(
    ("columns", "expression", "message"),
    [
        ({"t": [0, None, None]}, "count(over=1d)", 'time column "t" is null in row 2'),
        ({"t": pa.array([1, 2])}, "count(over=1d)", "int64, not dates or times"),
        ({"t": [5, 0], "v": [1.0, -(2.0**63)]}, "sum(v, over=1)", "row 2 is too large"),
        (
            {"v": ["a"], "w": [0.5]},
            "count(by=v, of=w, over=1)",
            "float64 in the row that asks and text",
        ),
        ({"v": [1]}, "min(t, over=1)", "use first or last"),
        ({"v": ["a"]}, "median(v, over=1)", "a number is needed here"),
        ({"v": ["a"]}, "corr(t, v, over=1)", "a number is needed here"),
        ({"v": [1, 1e19]}, "cov(t, v, over=1)", "row 2 is too large"),
        ({"v": ["a"]}, "sum(v, over=1)", 'a number is needed here, and this is text \\("a"\\)'),
    ],
)
def test_bad_events_are_named(device, columns, expression, message):
    with pytest.raises(risq.InputError, match=message):
        compute([expression], columns, device)


def test_float32_output_is_the_rounded_float64_output(device):
    columns = {"v": [0.1, None, 1e-3, 7.7]}
    expressions = ["mean(v, over=1)", "std(v, over=3)", "v / std(v, over=3)"]
    wide = np.array(compute(expressions, columns, device), dtype=float)
    narrow = np.array(compute(expressions, columns, device, dtype="float32"), dtype=float)
    np.testing.assert_array_equal(narrow, wide.astype(np.float32))


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("quantile(v, over=1)", "quantile needs a level"),
        ("quantile(v, 90, over=1)", "a level from 0 to 1"),
        ("distinct('v', over=1)", "this value is quoted text"),
        ("count(*, over=1)", "count with no value"),
        ("nunique(v, over=1)", 'Did you mean "distinct"'),
        ("mean(v, by=a)", "use group_by and join"),
        ("count(by=[a, b], over=1)", "round brackets"),
        ("count(over=1, where=v != null)", "never true. Write is_null"),
        ("count(over=1, where=v is null)", "write is_null"),
        ("count(over=1, where=v not in (1, 2))", "not x in"),
        ("count(over=1, where=t > 2025-01-02)", "quotes: '2025-01-02'"),
        ("lag(v, 0)", "a number of rows from 1"),
        ("lag(v, -1)", "a number of rows from 1"),
        ("lag(v, 3, over=2)", "fewer rows than lag goes back"),
        ("corr(v, over=1)", "corr needs two values"),
        ("median(v, 0.5, over=1)", "takes one value"),
        ("since_last(v, over=1)", "takes no value"),
        ("is_new(v, over=1, self=true)", "is_new never sees the row itself"),
        ("count(from=s, over=1, self=true)", "from= never sees the row itself"),
        ("count(from='s', over=1)", "the name of a source"),
        ("count(of=v, over=1)", "of needs a by"),
        ("count(by=(a, b), of=v, over=1)", "as many keys"),
        ("count(from=s, by=lag(v), over=1)", "needs an of="),
        ("rank(lag(v), from=s, over=1)", "cannot hold a window"),
    ],
)
def test_a_misspelt_window_is_explained(expression, message):
    with pytest.raises(risq.InputError, match=message):
        risq.Features({"f": expression}, time="t")


@pytest.mark.parametrize("text", ["007", "7.0"])
def test_a_key_spelt_so_that_no_integer_matches_is_warned_of(device, text):
    keys = {"k": [text], "n": [7]}
    with pytest.warns(UserWarning, match=f'"{text}", which matches no integer'):
        assert compute(["count(by=k, of=n, over=all)"], keys, device) == [[0]]
    frame = risq.Frame(keys, device=device)
    with pytest.warns(UserWarning, match="matches no integer"):
        assert len(frame.join(frame, left_on="n", right_on="k")) == 0


def test_a_feature_that_names_another_is_told_to_write_it_out():
    with pytest.raises(risq.InputError, match="cannot read each other"):
        risq.Features({"a": "v * 2", "b": "a + 1"}).transform({"v": [1]})
