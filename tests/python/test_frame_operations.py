"""Operations on a frame's rows and columns, against Polars on seeded tables."""

import datetime as dt

import numpy as np
import pyarrow as pa
import pytest

import risq

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
WORDS = ["", "b", "a", "B", "ab", "é", "10", "9", "z\tz", "日本"]


@pytest.fixture(scope="module")
def pl():
    return pytest.importorskip("polars")


def seeded_table(rows, seed):
    """Every type, with few distinct values, nulls, NaN and both zeros."""
    rng = np.random.default_rng(seed)
    reals = [np.nan, -0.0, 0.0, np.inf, -np.inf, 1.5, -2.25, 1e-30]

    def nullable(values, kind=None):
        return pa.array(rng.choice(values, rows), kind, mask=rng.random(rows) < 0.15)

    def extremes(kind):
        return np.array([np.iinfo(kind).min, np.iinfo(kind).max, 1, 2, 100], kind)

    ticks = np.array([-86_401, -1, 0, 5, 10**9])
    return pa.table(
        {
            "row": np.arange(rows),
            "small": rng.integers(0, 3, rows),
            "flag": nullable([True, False]),
            **{kind: nullable(extremes(kind)) for kind in INTEGERS},
            **{kind: nullable(np.array(reals, kind)) for kind in ("float32", "float64")},
            "date": nullable(np.array([-3, 0, 20_000], "int32"), pa.date32()),
            "stamp": nullable(ticks, pa.timestamp("ms")),
            "zoned": nullable(ticks * 1000, pa.timestamp("us", "Europe/Berlin")),
            "nanos": nullable(ticks, pa.timestamp("ns")),
            "odd text": nullable(WORDS, pa.string()),
        }
    )


@pytest.fixture(params=[0, 1, 700], ids=lambda rows: f"{rows} rows")
def both(request, pl, device):
    """A frame that starts in the middle of a bitmap's byte, and the same for Polars."""
    table = seeded_table(request.param + 3, request.param)
    return risq.Frame(table, device=device)[3:], pl.from_arrow(table)[3:].fill_nan(None)


def assert_same(ours, theirs):
    from polars.testing import assert_frame_equal

    assert ours.computed_on == ours.device
    assert_frame_equal(ours.to_polars().fill_nan(None), theirs, check_exact=True)


def values(frame, name="x"):
    return pa.table(frame)[name].to_pylist()


def test_sorting_by_any_column_agrees_with_polars(both):
    frame, peer = both
    for name in frame:
        for descending in (False, True):
            expected = peer.sort(name, descending=descending, nulls_last=True, maintain_order=True)
            assert_same(frame.sort(name, descending=descending), expected)


def test_sorting_by_several_keys_agrees_with_polars(both, pl):
    frame, peer = both
    rng = np.random.default_rng(0)
    for count in (2, 3, 4, 5, 6, 9):
        keys = rng.choice(frame.columns[1:], count, replace=False).tolist()
        flags = (rng.random(count) < 0.5).tolist()
        expected = peer.sort(keys, descending=flags, nulls_last=True, maintain_order=True)
        assert_same(frame.sort(keys, descending=flags), expected)
    keys = [pl.col("float64").abs(), pl.col("small") > 0]
    expected = peer.sort(keys, nulls_last=True, maintain_order=True)
    assert_same(frame.sort("abs(float64)", "small > 0"), expected)


def test_filtering_agrees_with_polars(both, pl):
    frame, peer = both
    conditions = {
        "flag": pl.col("flag"),
        "not flag or float32 > 0": ~pl.col("flag") | (pl.col("float32") > 0),
        "`odd text` == 'é' and small != 1": (pl.col("odd text") == "é") & (pl.col("small") != 1),
        "is_null(float64)": pl.col("float64").is_null(),
        "date < '1970-01-02'": pl.col("date") < dt.date(1970, 1, 2),
        "float64": pl.col("float64") != 0,
        "true": pl.lit(True),
        "null": pl.lit(False),
    }
    for text, condition in conditions.items():
        assert_same(frame.filter(text), peer.filter(condition))
    assert_same(frame[frame["flag"]], peer.filter("flag"))
    mask = (np.arange(2 * len(frame)) % 3 == 0)[::2]
    assert_same(frame[mask], peer.filter(mask))


@pytest.mark.parametrize("subset", [None, ["float32"], ["odd text", "int64", "flag"], ["small"]])
def test_dropping_rows_agrees_with_polars(both, subset):
    frame, peer = both
    assert_same(frame.drop_nulls(subset), peer.drop_nulls(subset))
    for keep in ("first", "last"):
        expected = peer.unique(subset, keep=keep, maintain_order=True)
        assert_same(frame.drop_duplicates(subset, keep=keep), expected)


def test_expressions_keep_their_natural_types(both, pl):
    frame, peer = both
    ours = frame.with_columns(
        {"odd text": "coalesce(`odd text`, 'none')", "int8": "int8 * 2"},
        big="int16 > 1",
        either="coalesce(flag, small == 1, false)",
        exact="coalesce(int64, 7)",
        same="uint8",
        later="zoned + 1h",
        year="year(stamp)",
    )
    theirs = peer.with_columns(
        pl.col("odd text").fill_null("none"),
        pl.col("int8").cast(pl.Float64) * 2,
        big=pl.col("int16") > 1,
        either=pl.coalesce("flag", pl.col("small") == 1),
        exact=pl.col("int64").fill_null(7),
        same=pl.col("uint8"),
        later=pl.col("zoned") + dt.timedelta(hours=1),
        year=pl.col("stamp").dt.year().cast(pl.Int64),
    )
    assert_same(ours, theirs)
    expected = peer.select("odd text", (pl.col("small") > 1).alias("small > 1"), "date")
    assert_same(frame.select("odd text", ["small > 1", "date"]), expected)


def test_filling_agrees_with_polars(both, pl):
    frame, peer = both
    fills = {"odd text": "new", "flag": True, "uint64": 2**63 - 1, "date": dt.date(2025, 1, 31)}
    expected = peer.with_columns(pl.col(name).fill_null(x) for name, x in fills.items())
    assert_same(frame.fill_null(fills), expected)
    assert_same(frame.fill_null(7), peer.with_columns(pl.selectors.numeric().fill_null(7)))
    assert_same(frame.fill_null("a"), peer.with_columns(pl.col("odd text").fill_null("a")))


def test_slices_and_concatenation_agree_with_polars(both, pl):
    frame, peer = both
    for part in (slice(5), slice(-9, None), slice(7, 3), slice(1, 50, 3), slice(None, None, -1)):
        assert_same(frame[part], peer[np.arange(len(peer))[part]])
    assert_same(frame.head(), peer.head())
    assert_same(frame.tail(11), peer.tail(11))
    assert_same(frame.tail(0), peer.tail(0))
    assert_same(frame.drop("flag", ["date"]), peer.drop("flag", "date"))
    swap = {"row": "small", "small": "row"}
    assert_same(frame.rename(swap), peer.rename(swap))
    other = seeded_table(21, 99)
    whole = risq.concat([risq.Frame(), frame, other.select(other.column_names[::-1]), frame[1:]])
    assert whole.device == frame.device
    assert_same(whole, pl.concat([peer, pl.from_arrow(other).fill_nan(None), peer[1:]]))


@pytest.mark.parametrize("kind", ["int8", "int16", "float32", "int64"])
def test_long_columns_are_copied_to_places_that_are_not_aligned(kind, device):
    """From 2^19 rows the CPU writes past its cache, by stores that need 16-byte alignment."""
    matrix = np.random.default_rng(0).integers(-100, 100, (2**19 + 5, 2)).astype(kind)
    frame = risq.Frame(matrix, device=device)
    whole = risq.concat([frame[:1], frame, frame[2:]])
    expected = np.concatenate([matrix[:1], matrix, matrix[2:]])
    np.testing.assert_array_equal(whole.to_numpy(), expected, strict=True)


def test_every_type_comes_back_from_its_text(both, pl):
    frame, peer = both
    back = frame.cast("text").cast(frame.types)
    assert_same(back.drop("zoned"), peer.drop("zoned"))
    assert values(back, "zoned") == values(frame, "zoned")


def test_casts_between_numbers_fail_where_polars_does(pl, device):
    kinds = [*INTEGERS, "float32", "float64"]
    edges = [
        sign * (2**bits + step)
        for bits in (7, 8, 15, 16, 31, 32, 63)
        for step in (-1, 0, 1)
        for sign in (1, -1)
    ]
    for source in ("int64", "uint64", "float64"):
        fitting = [
            x
            for x in edges
            if source == "float64" or np.iinfo(source).min <= x <= np.iinfo(source).max
        ]
        given = np.array(fitting, source)
        frame = risq.Frame({"x": given}, device=device)
        for kind in kinds:
            expected = pl.Series(given).cast(pl.Series(np.zeros(0, kind)).dtype, strict=False)
            fits = expected.is_not_null().to_numpy()
            assert values(frame[fits].cast(kind)) == expected.drop_nulls().to_list()
            for row in np.flatnonzero(~fits):
                with pytest.raises(risq.InputError, match=f"row 1 has .* does not fit {kind}"):
                    frame[row:].cast(kind)


@pytest.mark.parametrize(
    ("given", "kind", "expected"),
    [
        ([1.0, np.nan, None, -0.0], np.int8, [1, None, None, 0]),
        ([0.1, 7.0, 1e300, 1 / 3, -np.inf], str, ["0.1", "7", "1e+300", repr(1 / 3), "-inf"]),
        (np.float32([0.1, 1 / 3]), "text", ["0.1", "0.33333334"]),
        ([2**53 + 2**29 + 1], "float32", [2.0**53 + 2**30]),
        (["007", "+5", "-0", None], int, [7, 5, 0, None]),
        (["1e3", "-.5", "nan", "inf"], float, [1000.0, -0.5, None, np.inf]),
        (["TRUE", "false", "1"], bool, [True, False, True]),
        ([True, None], "text", ["true", None]),
        ([None, None], "date", [None, None]),
        (["1970-01-01T01:00+01:00"], "time[s]", [dt.datetime(1970, 1, 1, tzinfo=dt.UTC)]),
        (np.array([-1, 86_400], "M8[s]"), "date", [dt.date(1969, 12, 31), dt.date(1970, 1, 2)]),
        (np.array([-1], "M8[ms]"), "text", ["1969-12-31 23:59:59.999"]),
        ([1], np.dtype("M8[ms]"), [dt.datetime(1970, 1, 1, 0, 0, 0, 1000)]),
        ([dt.date(1970, 1, 3)], "int64", [2]),
    ],
)
def test_a_cast_gives_the_value_that_was_written(given, kind, expected, device):
    assert values(risq.Frame({"x": given}, device=device).cast({"x": kind})) == expected


@pytest.mark.parametrize(
    ("given", "kind", "message"),
    [
        ([1.0, 2.5, 3.5], "int64", r"row 2 has 2.5, which does not fit int64\. Round it"),
        ([np.inf], "uint64", "row 1 has inf"),
        ([1e300], "float32", r"row 1 has 1e\+300"),
        ([1, 2], "bool", "row 2 has 2"),
        (["1", "1,5"], "float64", 'row 2 has "1,5", which cannot be read as float64'),
        *[([text], "float64", "row 1") for text in ("", " 1", "0x10", "1e999", "1\0")],
        *[([text], "int64", "row 1") for text in ("-", "1.0", "--1", "0-1", str(2**63))],
        (["300"], "uint8", 'row 1 has "300"'),
        (["2025-02-30"], "date", "Write it like"),
        ([dt.date(2999, 1, 1)], "time[ns]", "row 1 has 2999-01-01"),
        ([1], "integer", 'there is no type "integer"'),
    ],
)
def test_a_cast_names_the_row_that_does_not_fit(given, kind, message, device):
    with pytest.raises(risq.InputError, match=f'column "x": .*{message}'):
        risq.Frame({"x": given}, device=device).cast(kind)


def test_text_that_no_row_holds_any_more_does_not_stop_a_cast(device):
    frame = risq.Frame({"x": ["1", "n/a", "2"]}, device=device)
    assert values(frame.filter("x != 'n/a'").cast("int8")) == [1, 2]


def test_windows_are_those_of_features(device):
    events = risq.Frame(risq.datasets.simulate_payments(2000), device=device)
    windows = {"spend": "sum(amount, by=card, over=1d)", "busy": "count(by=card, over=1d) > 1"}
    expected = risq.Features(windows, time="time").transform(events)
    frame = events.with_columns(windows, time="time")
    assert frame.columns == [*events.columns, "spend", "busy"]
    assert (frame.types["busy"], frame.device) == ("bool", events.device)
    for name in windows:
        np.testing.assert_array_equal(frame[name], expected[name])


def test_a_sample_is_fixed_by_its_seed_on_any_device(device):
    host = risq.Frame({"x": np.arange(5000)})
    frame = risq.Frame(host, device=device)
    shuffled = values(frame.sample(fraction=1, random_state=1))
    assert sorted(shuffled) == list(range(5000))
    for n in (0, 1, 2, 40, 4999):
        assert values(frame.sample(n, random_state=1)) == shuffled[:n]
    assert (
        shuffled
        == values(host.sample(5000, random_state=1))
        != values(frame.sample(5000, random_state=2))
    )
    assert values(frame.sample(9)) != values(frame.sample(9))
    drawn = values(frame.sample(fraction=2, replace=True, random_state=1))
    assert drawn == values(host.sample(10_000, replace=True, random_state=1))
    assert len(set(drawn)) == pytest.approx(5000 * (1 - np.exp(-2)), rel=0.02)


@pytest.mark.parametrize("replace", [False, True])
def test_every_ordered_pair_is_sampled_equally_often(replace):
    frame = risq.Frame({"x": np.arange(5)})
    pairs = [
        frame.sample(2, replace=replace, random_state=seed)["x"].to_numpy() for seed in range(1000)
    ]
    counts = np.unique(pairs, axis=0, return_counts=True)[1]
    assert len(counts) == (25 if replace else 20)
    assert ((counts - counts.mean()) ** 2 / counts.mean()).sum() < 52  # chi-squared, p = 0.001


def test_the_columns_of_a_matrix_are_sorted_and_filtered_like_any(device):
    matrix = np.random.default_rng(0).integers(0, 9, (300, 20)).astype("float32")[::-2, 1::2]
    frame = risq.Frame(matrix, device=device)
    np.testing.assert_array_equal(frame.sort("x3"), matrix[np.argsort(matrix[:, 3], stable=True)])
    np.testing.assert_array_equal(frame.filter("x9 > x0"), matrix[matrix[:, 9] > matrix[:, 0]])


def test_integers_that_have_lost_their_nulls_stay_integers_in_numpy(device):
    frame = risq.Frame({"x": [2**53 + 1, None]}, device=device)
    for whole in (frame.drop_nulls(), frame[:1], frame.select(x="coalesce(x, 0)")):
        assert whole["x"].to_numpy().tolist()[0] == 2**53 + 1
    assert frame.select(x="is_null(x)")["x"].to_numpy().dtype == bool


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda f: f.select("amuont"), 'Did you mean "amount"'),
        (lambda f: f.drop("amuont"), 'Did you mean "amount"'),
        (lambda f: f.rename({"amuont": "a"}), 'Did you mean "amount"'),
        (lambda f: f.fill_null({"amuont": 0}), 'Did you mean "amount"'),
        (lambda f: f.drop_nulls("amuont"), 'Did you mean "amount"'),
        (lambda f: f.sort("-amuont"), r'sort: .*Did you mean "amount"'),
        (lambda f: f.select("amount", amount="1"), 'two columns are named "amount"'),
        (lambda f: f.with_columns(x=5), 'write "x" as an expression in text'),
        (lambda f: f.with_columns(x="count(over=2)"), "`time` must name"),
        (lambda f: f.with_columns(time="amount + 1"), "goes in a dict"),
        (lambda f: f.filter("count(over=2) > 1"), "Make it a column first"),
        (lambda f: f.filter("user"), "a condition is needed"),
        (lambda f: f.filter([True]), "the mask has 1 row, and the frame has 2"),
        (lambda f: f[[0, 1]], "a mask must be bool"),
        (lambda f: f["user" == "a"], "write the condition as text"),
        (lambda f: f[0], "a frame takes a name"),
        (lambda f: f.fill_null(0.5), 'column "amount": its fill value: .*0.5'),
        (lambda f: f.fill_null([1, 2]), "a single value"),
        (lambda f: f.drop_duplicates(keep=False), "keep must be"),
        (lambda f: f.drop_duplicates([]), "subset names no columns"),
        (lambda f: f.sort(), "needs a column"),
        (lambda f: f.sort("user", descending=[True, False]), "a list of 1"),
        (lambda f: f.sample(3), "cannot draw 3 rows from 2 without replacement"),
        (lambda f: f[:0].sample(1, replace=True), "cannot draw 1 row from 0"),
        (lambda f: f.sample(2**40, replace=True), "2\\^31"),
        (lambda f: f.sample(), "either n or fraction"),
        (lambda f: f.sample(fraction=np.nan), "fraction must be"),
        (lambda f: f.head(-1), "n must be"),
        (lambda f: risq.concat([f, f.drop("user")]), 'frame 1 has a column "user", and frame 2'),
        (lambda f: risq.concat([f, f.cast({"amount": "date"})]), 'column "amount": it holds'),
        (lambda f: risq.concat(f), "a list of tables"),
    ],
)
def test_a_mistake_is_named(action, message):
    with pytest.raises(risq.InputError, match=message):
        action(risq.Frame({"amount": [1, None], "user": ["a", "b"]}))


def test_a_time_with_no_window_is_not_taken_for_a_new_column():
    with pytest.warns(risq.InputWarning, match="makes no column called time"):
        risq.Frame({"at": [1]}).with_columns(time="at", x="1")
