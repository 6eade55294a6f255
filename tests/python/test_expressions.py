"""Row-wise expressions against Python's own arithmetic and calendar."""

import math
import random
from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa
import pytest

import risq

inf, nan = math.inf, math.nan


def evaluate(expression, device, **columns):
    features = risq.Features({"f": expression}, time="t", device=device)
    return pa.table(features.transform(pa.table(columns)))["f"].to_pylist()


TABLE = {
    "x": [1.5, -2.0, None, 0.0],
    "n": [3, 0, 2, None],
    "s": ["a", "it's", None, "7"],
    "r": ["7", "it's", "b", "a"],
    "id": [7, 2**53 + 1, -(2**53) - 1, 7],
    "u": pa.array([2**64 - 1, 2**64 - 2, 7, None], pa.uint64()),
    "odd `name`": [1, 2, 3, 4],
    "dotted.name": [True, False, None, True],
    "t": [datetime(2025, 1, 6, 23), datetime(1969, 12, 31, 1), datetime(2025, 1, 7), None],
}


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("1 + 2 * 3 - 8 / 4 / 2", [6] * 4),
        ("-x * -2 - -1", [4, -3, None, 1]),
        ("x / n", [0.5, None, None, None]),
        ("x > 0 or n > 0", [1, 0, 1, None]),
        ("x > 0 and n == 0", [0, 0, 0, 0]),
        ("not x >= 0 and true", [0, 1, None, 0]),
        ("if(x < 0, 10, n)", [3, 10, None, None]),
        ("if(x < 0, null, x)", [1.5, None, None, 0]),
        ("coalesce(x, n, 9)", [1.5, -2, 2, 0]),
        ("is_null(sqrt(x)) + is_null(s)", [0, 1, 2, 0]),
        ("clip(x, -1, 1)", [1, -1, None, 0]),
        ("greatest(x, n, 1) + least(x, 0)", [3, -1, None, None]),
        ("abs(x) + floor(x) + 10 * ceil(x) + 100 * round(x + 1)", [222.5, -120, None, 100]),
        ("log(x - x)", [-inf, -inf, None, -inf]),
        ("s == 'it''s'", [0, 1, None, 0]),
        ("s != 'absent'", [1, 1, None, 1]),
        ("s == r", [0, 1, None, 0]),
        ("coalesce(s, r) == 'b'", [0, 0, 1, 0]),
        ("if(x > 0, 'up', s) == 'up'", [1, 0, None, 0]),
        ("s == id", [0, 0, None, 1]),
        ("s == 0 or s == 9223372036854775808", [0, 0, None, 0]),
        ("id == '7' and id != '007'", [1, 0, 0, 1]),
        ("id == 9007199254740992 or id == -9007199254740992", [0, 0, 0, 0]),
        ("id < -9007199254740992", [0, 0, 1, 0]),
        ("u == 18446744073709551615", [1, 0, 0, None]),
        ("u > id", [1, 1, 1, None]),
        ("coalesce(u, 0) == 18446744073709551614", [0, 1, 0, 0]),
        ("`odd ``name``` + dotted.name", [2, 2, None, 5]),
        ("1h30m + 1.5s + 2e1 + .5", [5422] * 4),
        ("hour(t + 8h)", [7, 9, 8, None]),
        ("weekday(t - 2h)", [0, 1, 0, None]),
        ("t >= '2025-01-07'", [0, 0, 1, None]),
        ("t == '2025-01-07T01:00:00+02:00'", [1, 0, 0, None]),
        ("(t - '2025-01-06 12:00') / 1h > 11.5", [0, 0, 1, None]),
        ("coalesce(t, '1970-01-02') < '1971-01-01'", [0, 1, 0, 1]),
    ],
)
def test_worked_case(device, expression, expected):
    assert evaluate(expression, device, **TABLE) == expected


@pytest.mark.parametrize("unit", ["s", "us", "ns"])
def test_calendar_fields_match_datetime(device, unit):
    rng = random.Random(1)
    span = 9 * 10**9 if unit == "ns" else 6 * 10**10
    seconds = [rng.randrange(-span, span) for _ in range(3000)] + [951782400, 4107542399, -1]
    moments = [datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=each) for each in seconds]
    times = pa.array(seconds, pa.timestamp("s")).cast(pa.timestamp(unit))
    for field in ("minute", "hour", "day", "month", "year"):
        assert evaluate(f"{field}(t)", device, t=times) == [getattr(m, field) for m in moments]
    assert evaluate("weekday(t)", device, t=times) == [m.weekday() for m in moments]
    assert evaluate("t", device, t=times) == seconds


@pytest.mark.parametrize("name", ["exp", "log", "log1p"])
def test_exact_math_is_within_two_units_in_the_last_place(device, name):
    rng = np.random.default_rng(0)
    near = rng.uniform(-1, 1, 20_000) * 10.0 ** rng.integers(-20, 1, 20_000)
    far = rng.uniform(-745, 709, 20_000)
    x = {"exp": [near, far], "log": [1 + near, np.exp(far)], "log1p": [near, np.exp(far)]}[name]
    x = np.concatenate(x)
    expected = getattr(np, name)(x.astype(np.longdouble))
    error = np.abs(np.array(evaluate(f"{name}(x)", device, x=x)) - expected)
    assert (error <= 2 * np.spacing(np.abs(expected.astype(float)))).all()


def test_exact_math_at_the_ends_of_its_range(device):
    x = [-inf, -1.0, 0.0, 800.0, inf, nan]
    assert evaluate("exp(x) * (x != -1)", device, x=x) == [0, 0, 1, inf, inf, None]
    assert evaluate("log(x / 800)", device, x=x) == [None, None, -inf, 0, inf, None]
    assert evaluate("log1p(x * (x != 800))", device, x=x) == [None, -inf, 0, 0, inf, None]


def test_more_shared_values_than_registers_are_recomputed_rightly(device):
    terms = [f"(x + {i})" for i in range(300)]
    expression = f"({' + '.join(terms)}) * ({' - '.join(terms)})"
    values = [1 + i for i in range(300)]
    assert evaluate(expression, device, x=[1]) == [sum(values) * (2 * values[0] - sum(values))]


def test_the_longest_and_the_bushiest_expressions_run(device):
    assert evaluate("+".join(["x"] * 32_768), device, x=[2]) == [65_536]
    leaves = iter(range(3**8))

    def tree(depth):
        if depth == 0:
            leaf = next(leaves)
            return f"x+{leaf}", leaf - 3
        (a, condition), (b, yes), (c, no) = tree(depth - 1), tree(depth - 1), tree(depth - 1)
        return f"if({a},{b},{c})", yes if condition else no

    expression, expected = tree(8)
    assert evaluate(expression, device, x=[-3]) == [expected]


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("", "ends where a value should follow"),
        ("x +", "ends where a value should follow"),
        ("(x", "ends where ) should follow"),
        ("x n", 'expected an operator, not "n"'),
        ("x = 1", "write =="),
        ("0 < x < 1", "do not chain"),
        ("x > 0 && n", "and, or, not"),
        ('s == "a"', "single quotes"),
        ("s == 'a", "never closed"),
        ("x % 2", '"%" has no meaning'),
        ("7days", "neither a number nor a duration"),
        ("sqr(x)", 'no function "sqr". Did you mean "sqrt"?'),
        ("abs(x, n)", "abs takes 1 argument, not 2"),
        ("coalesce(x)", "2 or more arguments"),
        ("max(x, n)", "use least or greatest"),
        ("sum(over=1d)", "sum needs a value"),
        ("sum(x)", "needs a window"),
        ("sum(x, over=0s)", "over must be"),
        ("sum(x, over=1.5)", "over must be"),
        ("sum(x, over=1, delay=3)", "delay must be"),
        ("sum(x, over=1, self=0)", "self must be"),
        ("sum(x, over=1, over=2)", "given twice"),
        ("sum(x, ovre=1)", 'Did you mean "over"?'),
        ("count(by='s', over=1)", "quoted text"),
        ("s + 1", "a number is needed"),
        ("dotted.name == 'True'", "true or false is needed"),
        ("s < 'b'", "a number is needed"),
        ("t > 20250101", "a date or a time is needed"),
        ("t > '2025-02-30'", "a time like"),
        ("hour(x)", "a date or a time is needed"),
        ("mean(t, over=1)", "this is a time"),
        ("(" * 101 + "x" + ")" * 101, "more than 100 levels"),
        ("-" * 5000 + "x", "more than 100 levels"),
        ("x" * 65_537, "longer than 64 KiB"),
    ],
    ids=lambda text: text[:24],
)
def test_a_bad_expression_is_explained(expression, message):
    with pytest.raises(risq.InputError, match='feature "f"') as caught:
        evaluate(expression, "cpu", **TABLE)
    assert message in str(caught.value)


def test_an_error_points_at_the_place_and_suggests_a_name():
    with pytest.raises(risq.InputError) as caught:
        evaluate("é + log(amuont)", "cpu", é=[1], amount=[1])
    assert str(caught.value).splitlines() == [
        'feature "f": no column "amuont". Did you mean "amount"?',
        "    é + log(amuont)",
        "            ^",
    ]


def test_a_window_needs_a_time():
    with pytest.raises(risq.InputError, match="`time` must name"):
        risq.Features({"f": "count(over=1d)"})
