"""A column's operators, against pandas."""

import datetime as dt
import operator

import numpy as np
import pytest

import risq

pd = pytest.importorskip("pandas")

COMPARISONS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]
NASTY = "a' or `right` == '"


@pytest.fixture
def tables(device):
    table = pd.DataFrame(
        {
            "x": [1.0, None, 3.0, -2.0],
            "small": np.float32([0.1, 0.2, 0.3, 0.1]),
            "n": [1, 2, 4, 2**53 + 1],
            "u": ["a", NASTY, None, "b"],
            "v": ["b", NASTY, "c", "b"],
            "t": pd.to_datetime(["2025-01-01", "2025-01-02", None, "2025-01-03"]),
        }
    )
    return risq.Frame(table, device=device), table


def listed(column):
    return column.to_arrow().to_pylist()


@pytest.mark.parametrize("compare", COMPARISONS)
def test_comparisons_agree_with_pandas(tables, compare):
    frame, table = tables
    day = dt.datetime(2025, 1, 2)
    pairs = [("x", 1), ("x", np.float64(3)), ("small", 0.1), ("n", 2**53), ("n", [1, 3, 3, 0])]
    pairs += [("t", each) for each in (day, pd.Timestamp(day), np.datetime64(day), "2025-01-02")]
    if compare in COMPARISONS[:2]:
        pairs += [("u", "a"), ("u", NASTY), ("u", "absent")]
        assert listed(compare(frame["u"], frame["v"])) == compare(table.u, table.v).tolist()
    for name, value in pairs:
        found = compare(frame[name], value)
        assert (found.type, found.device) == ("bool", frame.device)
        assert listed(found) == compare(table[name], value).tolist(), (name, value)
    assert listed(compare(frame["t"], day.date())) == compare(table.t, day).tolist()
    assert listed(compare(frame["x"], frame["n"])) == compare(table.x, table.n).tolist()
    assert listed(compare(1, frame["x"])) == compare(1, table.x).tolist()


def test_conditions_combine_filter_and_label(tables):
    frame, _ = tables
    assert listed(frame[frame["x"] > 1]["n"]) == [4]
    assert listed((frame["x"] > 0) & ~(frame["n"] == 1) | frame["x"].is_null()) == [0, 1, 1, 0]
    assert np.where(frame["u"] == "a", 1, 0).tolist() == [1, 0, 0, 0]
    frame["flag"] = frame["u"] == "a"
    assert listed(True & frame["flag"]) == [True, False, False, False]
    assert len(frame[:0]["u"] == "a") == 0


@pytest.mark.parametrize("combine", [operator.add, operator.sub, operator.mul, operator.truediv])
def test_arithmetic_agrees_with_pandas(tables, combine):
    for pick in (lambda f: (f["x"], 2), lambda f: (2, f["x"]), lambda f: (-f["x"], f["n"])):
        found, expected = (combine(*pick(each)) for each in tables)
        np.testing.assert_array_equal(found.to_numpy(), expected)


def test_a_timedelta_moves_a_time(tables):
    frame, table = tables
    for span in (dt.timedelta(hours=-5), np.timedelta64(2, "D")):
        np.testing.assert_array_equal((frame["t"] - span).to_numpy(), table.t - span)


def test_an_operand_joins_the_column_on_its_device(tables):
    frame, table = tables
    on_host = risq.Frame(table, device="cpu")
    assert (frame["n"] == on_host["n"]).device == frame.device
    assert (frame["n"] == table.n.to_numpy()).all()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda f: bool(f["x"]), "&"),
        (lambda f: 0 < f["x"] < 2, "&"),
        (lambda f: f["n"] & 1, "parentheses"),
        (lambda f: ~f["n"], "bool"),
        (lambda f: f["x"] == None, r"is_null\(\)"),  # noqa: E711
        (lambda f: f["x"] == [1, 2], "2 rows"),
        (lambda f: f["x"] == "a", "^with float64 and text: [^\n]*text[^\n]*$"),
        (lambda f: f["u"] < "b", "== "),
        (lambda f: f["t"] > "soon", "2025-01-31"),
    ],
)
def test_a_mistake_is_refused(tables, mistake, message):
    with pytest.raises(risq.InputError, match=message):
        mistake(tables[0])


def test_a_column_prints_its_values(tables):
    frame, _ = tables
    lines = repr(frame["x"]).splitlines()
    assert lines[0] == f"risq.Column: 4 rows of float64 on {frame.device}"
    assert [line.strip() for line in lines[1:]] == ["1.0", "null", "3.0", "-2.0"]
