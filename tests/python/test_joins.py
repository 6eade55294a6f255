"""Joins, against Polars."""

import datetime

import numpy as np
import pyarrow as pa
import pytest

import risq


@pytest.fixture
def pl():
    return pytest.importorskip("polars")


def table(rows, seed):
    rng = np.random.default_rng(seed)

    def holed(values, kind=None):
        return pa.array(values, kind, mask=rng.random(rows) < 0.1)

    return pa.table(
        {
            "row": rng.permutation(2 * rows)[:rows],
            "user": holed(rng.integers(-9, 30, rows)),
            "hash": rng.integers(1, 200, rows).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15),
            "word": holed([f"w{each}" for each in rng.integers(seed, 25, rows)], pa.string()),
            "real": holed(rng.choice([np.nan, -0.0, 0.0, np.inf, *np.arange(30) / 4], rows)),
            "time": holed(rng.integers(-200, 200, rows) * 1000, pa.timestamp("ms", "UTC")),
        }
    )


def for_peer(pl, data):
    return pl.DataFrame(data).with_columns(pl.col(pl.Categorical).cast(pl.String)).fill_nan(None)


def assert_equal(pl, frame, expected):
    from polars.testing import assert_frame_equal

    assert_frame_equal(for_peer(pl, pa.table(frame)), expected, check_exact=True)


@pytest.mark.parametrize("how", ["inner", "left"])
@pytest.mark.parametrize("on", ["row", "user", "hash", "word", "real", ["word", "user"]])
def test_joins_agree_with_polars(pl, device, on, how):
    for sizes in [(700, 300), (0, 5), (5, 0)]:
        left, right = table(sizes[0], 1), table(sizes[1], 2)
        expected = for_peer(pl, left).join(
            for_peer(pl, right), on, how, maintain_order="left_right"
        )
        frame = risq.Frame(left, device=device)
        joined = frame.join(right, on, how)
        assert joined.device == frame.device
        assert_equal(pl, joined, expected)


@pytest.mark.filterwarnings("ignore:Sortedness")
@pytest.mark.parametrize("direction", ["backward", "forward"])
@pytest.mark.parametrize(
    "options",
    [
        {"on": "time"},
        {"on": "time", "by": "word", "tolerance": "20s"},
        {"on": "time", "by": ["word", "user"], "allow_exact_matches": False},
        {"on": "time", "by": "user", "tolerance": datetime.timedelta(seconds=9)},
        {"left_on": "row", "right_on": "user", "tolerance": 3, "suffix": "2"},
    ],
)
def test_asof_joins_of_unsorted_frames_agree_with_polars_on_sorted_ones(
    pl, device, options, direction
):
    left, right = table(500, 3), table(400, 4)
    on = [options.get(name, "time") for name in ("left_on", "right_on")]
    earlier = for_peer(pl, right).drop_nulls(on[1]).sort(on[1], maintain_order=True)
    numbered = for_peer(pl, left).with_row_index().sort(on[0])
    expected = numbered.join_asof(earlier, strategy=direction, **options).sort("index")
    joined = risq.Frame(left, device=device).join_asof(right, direction=direction, **options)
    assert_equal(pl, joined, expected.drop("index"))


def matches(left, right, device):
    right = {"key": right, "row": list(range(len(right)))}
    joined = risq.Frame({"key": left}, device=device).join(right, "key", "left")
    return joined["row"].to_arrow().to_pylist()


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        ([7, -1, 8], ["007", "-1", "7", "8.0"], [2, 1, None]),
        ([2**53, 2**53 + 1], [2**53 + 1], [None, 0]),
        (np.array([2**64 - 1, 3], np.uint64), [-1, 3], [None, 1]),
        ([1, 2], [2.0, 1.5], [None, 0]),
        (np.array([1, 2], "M8[D]"), np.array([86400, 172801], "M8[s]"), [0, None]),
        (np.array([2**55, 1], "M8[s]"), np.array([0, 10**9], "M8[ns]"), [None, 1]),
        (["a", None], [None, None], [None, None]),
    ],
)
@pytest.mark.filterwarnings("ignore:one key holds integers")
def test_keys_of_different_types_match_by_value(device, left, right, expected):
    assert matches(left, right, device) == expected


def test_a_join_with_unique_right_keys_shares_the_left_columns():
    values = np.arange(100)
    joined = risq.Frame({"key": values}).join({"key": [3], "x": [1]}, "key", "left")
    assert np.shares_memory(joined["key"].to_numpy(), values)


def test_one_key_can_have_very_many_matches(device):
    right = {"key": np.ones(100_000, int), "row": np.arange(100_000)}
    joined = risq.Frame({"key": [1, 0, 1]}, device=device).join(right, "key")
    assert np.array_equal(joined["row"].to_numpy(), np.tile(right["row"], 2))
    with pytest.raises(risq.InputError, match="would have 10000000000 rows"):
        risq.Frame(right, device=device).join(right, "key")


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("join", {}, "a join needs keys"),
        ("join", {"on": "usr"}, 'the left frame: no column "usr". Did you mean "user"'),
        ("join", {"on": "user", "how": "outer"}, 'how must be "inner" or "left", not "outer"'),
        ("join", {"on": "user", "left_on": "user"}, "either on, or both left_on and right_on"),
        ("join", {"left_on": ["user", "row"], "right_on": "user"}, "equally many"),
        ("join", {"left_on": "word", "right_on": "real"}, "holds text on the left"),
        ("join", {"on": "user", "suffix": ""}, "Pass another suffix"),
        ("join", {"on": 0}, "a name in on must be plain text"),
        ("join_asof", {"by": "user"}, "is on one column"),
        ("join_asof", {"on": "word"}, "two times or two numbers"),
        ("join_asof", {"on": "time", "direction": "nearest"}, '"backward" or "forward"'),
        ("join_asof", {"on": "time", "tolerance": 5}, "tolerance"),
        ("join_asof", {"on": "time", "tolerance": datetime.timedelta(-1)}, "tolerance"),
        ("join_asof", {"on": "row", "tolerance": "5m"}, "tolerance must be a number"),
    ],
)
def test_a_bad_join_is_refused(method, options, message):
    frame = risq.Frame(table(20, 0))
    with pytest.raises(risq.InputError, match=message):
        getattr(frame, method)(frame, **options)


def test_a_tolerance_too_long_for_nanoseconds_does_not_wrap_around():
    left, right = ({"t": np.array([day], "datetime64[D]"), "n": [day]} for day in (10, 0))
    just_over = np.timedelta64(2**64 // (86400 * 10**9) + 1, "D")
    found = risq.Frame(left).join_asof(right, "t", tolerance=just_over)
    assert found["n_right"].to_arrow().to_pylist() == [0]
