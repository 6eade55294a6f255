"""Windows against worked cases, and against a brute-force reference in exact fractions."""

import math
import random
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction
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


def is_missing(value):
    return value is None or value != value


def aggregate(function, values):
    values = [value for value in values if not is_missing(value)]
    count = len(values)
    if function in ("count", "distinct"):
        return count if function == "count" else len(set(values))
    if function in ("min", "max"):
        return float({"min": min, "max": max}[function](values)) if values else None
    if infinities := {value for value in values if math.isinf(value)}:
        return infinities.pop() if len(infinities) == 1 and function in ("sum", "mean") else None
    units = [round(Fraction(value) * 2**64) for value in values]
    if function == "sum":
        return sum(units) / 2**64
    if function == "mean":
        return sum(units) / (count * 2**64) if count else None
    if count < 2:
        return None
    numerator = count * sum(unit * unit for unit in units) - sum(units) ** 2
    variance = numerator / 2**128 / (count * (count - 1))
    return variance if function == "var" else math.sqrt(variance)


def rows_in_window(log, row, keys, over, delay, with_self, where):
    time = log["t"]
    seen = [
        other
        for other in sorted(range(len(time)), key=time.__getitem__)
        if all(log[key][other] == log[key][row] for key in keys)
        and (time[other], other) <= ((time[row] - delay, inf) if delay else (time[row], row))
        and (with_self or other != row)
        and (not where or log["w"][other])
    ]
    if over.endswith("s"):
        return [other for other in seen if time[other] > time[row] - delay - int(over[:-1])]
    return seen if over == "all" else seen[-int(over) :]


# Each kind of value leads the engine to another width of sums.
VALUE_MAKERS = [
    lambda rng: rng.randrange(-5, 6),
    lambda rng: round(rng.lognormvariate(3, 1), 2),
    lambda rng: rng.uniform(-1, 1) * 2.0 ** rng.randrange(-80, 63),
    lambda rng: rng.choice([None, nan, -0.0, 0.0, rng.gauss(0, 1), rng.gauss(1e9, 1)]),
    lambda rng: rng.choices([inf, -inf, None, rng.random()], [1, 1, 2, 30])[0],
    lambda rng: rng.randrange(-(2**63) + 1, 2**63),
]
FUNCTIONS = ["count", "sum", "mean", "var", "std", "min", "max", "distinct"]


@pytest.mark.parametrize("seed", range(24))
def test_random_logs_match_brute_force(device, seed):
    rng = random.Random(seed)
    rows = range(rng.choice([3, 40, 150]))
    log = {
        "t": [rng.randrange(-40, 60) for _ in rows],
        "a": [rng.choice(["x", "x", "x", "y", None]) for _ in rows],
        "b": [rng.choice([-1, 2**40, 2**40]) for _ in rows],
        "v": [VALUE_MAKERS[seed % len(VALUE_MAKERS)](rng) for _ in rows],
        "w": [rng.choice([True, True, False, None]) for _ in rows],
    }
    if seed % 4 == 0:
        log["t"].sort()
    expressions, expected = [], []
    for _ in range(6):
        keys = rng.choice([(), ("a",), ("b",), ("a", "b")])
        over = rng.choice(["1s", "7s", "60s", "1", "5", "70", "all"])
        delay, with_self, where = rng.choice([0, 0, 1, 9]), rng.random() < 0.6, rng.random() < 0.4
        options = f"over={over}, delay={delay}s, self={str(with_self).lower()}"
        options += f", by=({', '.join(keys)})" * bool(keys) + ", where=w" * where
        windows = [
            None
            if any(log[key][row] is None for key in keys)
            else [
                log["v"][i] for i in rows_in_window(log, row, keys, over, delay, with_self, where)
            ]
            for row in rows
        ]
        expressions += [f"{name}(v, {options})" for name in FUNCTIONS] + [f"count({options})"]
        expected += [[None if w is None else aggregate(f, w) for w in windows] for f in FUNCTIONS]
        expected.append([None if w is None else len(w) for w in windows])
    found = compute(expressions, log, device)
    assert dict(zip(expressions, found, strict=True)) == dict(
        zip(expressions, expected, strict=True)
    )
