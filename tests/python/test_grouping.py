"""Groups and summaries, against Polars and against the window engine."""

import datetime

import numpy as np
import pyarrow as pa
import pytest

import risq


@pytest.fixture
def pl():
    return pytest.importorskip("polars")


def table(rows, seed=0):
    rng = np.random.default_rng(seed)

    def holed(values, kind=None):
        return pa.array(values, kind, mask=rng.random(rows) < 0.1)

    words = np.array(["b", "", "é", "Z", "ab", "007", "7", "a long text, the 2nd", "a long text"])
    amount = np.round(rng.lognormal(3, 2, rows), 2) * rng.choice([1, 1, -1], rows)
    return pa.table(
        {
            "user": holed((rng.random(rows) ** 3 * 60).astype(np.int64) - 5),
            "hash": rng.choice(rng.integers(0, 2**64, 40, np.uint64), rows),
            "word": holed(rng.choice(words, rows), pa.string()),
            "day": holed(rng.integers(-9, 9, rows).astype("datetime64[D]")),
            "time": holed(rng.integers(0, 10**18, rows), pa.timestamp("ns", "Europe/Berlin")),
            "amount": holed(np.where(rng.random(rows) < 0.05, np.nan, amount)),
            "size": holed(rng.integers(0, 9, rows).astype(np.int16)),
            "ratio": rng.integers(-3, 3, rows).astype(np.float32) / 2,
            "flag": holed(rng.random(rows) < 0.3),
        }
    )


def assert_equal(pl, frame, expected):
    from polars.testing import assert_frame_equal

    ours = pl.DataFrame(pa.table(frame)).with_columns(pl.col(pl.Categorical).cast(pl.String))
    expected = expected.with_columns(
        pl.col(pl.UInt32).cast(pl.Int64), pl.col(pl.Float64).fill_nan(None)
    )
    assert_frame_equal(ours, expected, rel_tol=1e-9, abs_tol=1e-9)


def peers_aggregates(pl):
    amount, size = pl.col("amount"), pl.col("size")
    both = amount.is_not_null() & size.is_not_null()
    x, y = amount.filter(both), size.filter(both).cast(pl.Float64)
    has_two = both.sum() > 1
    found = {
        "count()": pl.len(),
        "count(where=flag)": pl.col("flag").sum(),
        "sum(size)": size.sum().cast(pl.Float64),
        "sum(amount * 2, where=size > 3) / count()": (amount * 2).filter(size > 3).sum() / pl.len(),
        "quantile(amount, 0.9)": amount.quantile(0.9, "linear"),
        "skew(amount)": pl.when(amount.count() > 2).then(amount.skew(bias=False)),
        "cov(amount, size)": pl.when(has_two).then(pl.cov(x, y)),
        "corr(amount, size)": pl.when(has_two & (y.var() > 0)).then(pl.corr(x, y)),
        "slope(size, amount)": pl.when(has_two).then(pl.cov(x, y) / x.var()),
        "max(size) > 7": size.max() > 7,
    }
    for name in ("sum", "mean", "var", "std", "median"):
        found[f"{name}(amount)"] = getattr(amount, name)()
    for name in ("amount", "size", "hash", "word", "day", "time", "ratio", "flag"):
        values = pl.col(name).drop_nulls()
        for function in ("count", "min", "max", "first", "last"):
            found[f"{function}({name})"] = getattr(values, function)()
        found[f"distinct({name})"] = values.n_unique()
        found[f"changes({name})"] = (values != values.shift()).sum()
    return found


@pytest.mark.parametrize("rows", [0, 1500])
@pytest.mark.parametrize("keys", [[], ["user"], ["hash"], ["word", "flag"], ["ratio", "day"]])
def test_aggregates_agree_with_polars(pl, device, keys, rows):
    data = table(rows)
    aggregates = peers_aggregates(pl)
    frame, peer = risq.Frame(data, device=device), pl.DataFrame(data).fill_nan(None)
    if keys:
        ours = frame.group_by(keys).agg(list(aggregates))
        expected = peer.group_by(keys).agg(**aggregates).sort(keys, nulls_last=True)
    else:
        ours, expected = frame.agg(*aggregates), peer.select(**aggregates)
    assert ours.device == frame.device
    assert_equal(pl, ours, expected)


CALLS = [
    *(f"{name}(amount" for name in ("count", "sum", "mean", "var", "std", "min", "max", "skew")),
    *(f"{name}(ratio" for name in ("distinct", "changes", "first", "last", "median")),
    *(f"{name}(amount, time" for name in ("cov", "corr", "slope")),
    "quantile(amount, 0.37",
    "sum(if(size == 8, exp(1000), amount)",
]


@pytest.mark.parametrize("where", ["", ", where=flag"])
def test_a_group_has_the_bits_of_the_window_over_all_at_its_last_row(device, where):
    data = table(5000, seed=1)
    key = np.where(np.arange(5000) % 2, data["hash"].to_numpy(), 0)
    frame = risq.Frame(data.append_column("key", [key]), device=device)
    windows = {call: f"{call}{where}, by=key, over=all)" for call in CALLS}
    in_order = data.append_column("key", [key]).append_column("at", [np.zeros(5000, "M8[s]")])
    by_row = risq.Features(windows, time="at", device="cpu").transform(in_order)
    last_rows = 4999 - np.unique(key[::-1], return_index=True)[1]
    by_group = frame.group_by("key").agg({call: f"{call}{where})" for call in CALLS})
    for call in CALLS:
        ours = by_group[call].to_numpy().astype(np.float64)
        assert ours.tobytes() == by_row[call].to_numpy()[last_rows].tobytes(), call


def listed(frame):
    return pa.table(frame).to_pydict()


def test_aggregates_combine_with_keys_by_name_or_by_expression(device):
    frame = risq.Frame({"x": [1.5, 2.5, 1.0], "odd name": [1, 1, 2]}, device=device)
    grouped = frame.group_by({"x": "floor(x)"}, "odd name")
    assert listed(grouped.agg(a="sum(x) - x", b="floor(x) * 10 + `odd name`")) == {
        "x": [1, 1, 2],
        "odd name": [1, 2, 1],
        "a": [0.5, 0, 0.5],
        "b": [11, 12, 21],
    }
    assert listed(frame.group_by("x > 1").agg()) == {"x > 1": [False, True]}


@pytest.mark.parametrize("shared", ["", "https://example.com/"])
def test_long_texts_are_grouped_in_the_order_of_their_bytes(device, shared):
    rng = np.random.default_rng(2)
    stems = ["", "a" * 15, "a" * 16, "é" * 8, "a" * 30]
    endings = ("".join("\0az"[i] for i in rng.integers(0, 3, size % 4)) for size in range(900))
    texts = [shared + stems[i % 5] + ending for i, ending in enumerate(endings)]
    grouped = risq.Frame({"text": texts}, device=device).group_by("text").agg()
    assert listed(grouped)["text"] == sorted(set(texts), key=str.encode)


def test_null_and_nan_keys_are_one_group_and_so_are_both_zeros(device):
    frame = risq.Frame({"k": pa.array([np.nan, -0.0, None, 0.0, np.nan])}, device=device)
    assert listed(frame.group_by("k").agg(n="count()")) == {"k": [0, None], "n": [2, 3]}


def test_sums_are_exact_and_a_column_of_nothing_has_no_values(device):
    frame = risq.Frame({"x": [1e15, 0.1, -1e15], "none": [None] * 3}, device=device)
    ours = frame.group_by("none").agg(a="sum(x)", b="sum(none)", c="max(none)", d="count(none)")
    assert listed(ours) == {"none": [None], "a": [0.1], "b": [0], "c": [None], "d": [0]}


@pytest.mark.parametrize(
    ("key", "aggregate", "message"),
    [
        ("usr", "count()", 'key "usr": no column "usr". Did you mean "user"'),
        ("user", "sum(amuont)", 'aggregate "a": no column "amuont". Did you mean "amount"'),
        ("user", "amount + sum(amount)", '"amount" is not a key'),
        ("user", "sum(amount - mean(amount))", "cannot be part of a key or of another aggregate"),
        ("count()", "count()", "cannot be part of a key"),
        ("user", "sum(word)", "a number is needed here, and this is text"),
        ("user", "count(where=day)", "a number is needed here, and this is a time"),
        ("user", "sum(amount, over=1d)", "takes no over"),
        ("user", "mean(hash)", "is too large to sum exactly"),
        ("user", 3, "as text.*not as int"),
        ({"a": "user"}, "count()", 'two columns are named "a"'),
        ([], "count()", "group_by needs a key"),
    ],
)
def test_a_bad_grouping_is_refused(key, aggregate, message):
    with pytest.raises(risq.InputError, match=message):
        risq.Frame(table(50)).group_by(key).agg(a=aggregate)


@pytest.mark.parametrize("keys", [["word"], ["flag", "size"]])
def test_value_counts_agree_with_polars(pl, device, keys):
    data = table(400)
    counted = pl.DataFrame(data).group_by(keys).len("n").sort(keys, nulls_last=True)
    expected = counted.sort("n", descending=True, maintain_order=True)
    assert_equal(pl, risq.Frame(data, device=device).value_counts(keys, name="n"), expected)


@pytest.mark.parametrize("rows", [0, 1, 700])
def test_quantiles_and_descriptions_of_numbers_agree_with_polars(pl, device, rows):
    data = table(rows).select(["amount", "size", "ratio"])
    frame, peer = (
        risq.Frame(data, device=device),
        pl.DataFrame(data).cast(pl.Float64).fill_nan(None),
    )
    described = peer.describe(interpolation="linear")
    assert_equal(
        pl,
        frame.describe(),
        described.with_columns(pl.col("statistic").replace("null_count", "nulls")),
    )
    levels = [0.0, 0.31, 1.0]
    rows = [
        peer.quantile(at, "linear").select(pl.lit(at).alias("level"), pl.all()) for at in levels
    ]
    assert_equal(pl, frame.quantile(levels), pl.concat(rows))


def test_times_are_described_in_text(device):
    days = [datetime.date(2025, 1, day) for day in (9, 1, 2)]
    described = risq.Frame({"statistic": [*days, None]}, device=device).describe()
    assert described.columns == ["_statistic", "statistic"]
    assert listed(described)["statistic"] == [
        *("3", "1", "2025-01-04", None, "2025-01-01"),
        *("2025-01-02", "2025-01-02", "2025-01-06", "2025-01-09"),
    ]


def test_a_column_too_large_to_sum_is_still_described():
    with pytest.warns(risq.InputWarning, match='"x" has no mean or std: row 2'):
        described = listed(risq.Frame({"x": [0, 1e300]}).describe())["x"]
    assert described == [2, 0, None, None, 0, 2.5e299, 5e299, 7.5e299, 1e300]


def test_a_column_has_the_summaries_too(device):
    column = risq.Frame({"x": [4, 1, None, 4]}, device=device)["x"]
    assert (column.quantile(0.25), column.quantile([0, 1])) == (2.5, [1, 4])
    assert listed(column.value_counts()) == {"value": [4, 1, None], "count": [2, 1, 1]}
    assert listed(column.describe())["value"][:3] == [3, 1, 3]


@pytest.mark.parametrize(
    ("summarise", "message"),
    [
        (lambda frame: frame.quantile(95), "from 0 to 1, such as 0.95, not 95"),
        (lambda frame: frame.quantile("half"), "levels must be numbers"),
        (lambda frame: frame["word"].quantile(), "quantiles are of numbers"),
        (lambda frame: frame.value_counts("size", name="size"), "another name for the counts"),
    ],
)
def test_a_bad_summary_is_refused(summarise, message):
    with pytest.raises(risq.InputError, match=message):
        summarise(risq.Frame(table(5)))
