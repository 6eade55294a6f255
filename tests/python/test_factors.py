import pickle
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import risq
from live_checks import assert_answers, small_scorer
from pandas_factors import evaluator
from risq.factors import Panel, families, library

pytestmark = pytest.mark.usefixtures("one_thread")

PRICES = ["open", "high", "low", "close", "volume"]
NAN = np.nan


def market(times=150, symbols=21, seed=0):
    """Shuffled rows with listings, halts, delistings, nulls, ties and flat stretches."""
    rng = np.random.default_rng(seed)
    time, symbol = np.divmod(np.arange(times * symbols), symbols)
    walk = 50 + rng.normal(0, 0.5, (times, symbols)).cumsum(axis=0).round(1)
    walk[40:70, ::4] = walk[40, ::4]
    table = pd.DataFrame(
        {
            "date": np.datetime64("2024-01-01") + time * np.timedelta64(36, "h"),
            "symbol": np.char.add("S", symbol.astype(str)),
            "x": np.where(rng.random(time.size) < 0.05, NAN, walk.ravel()).astype("f4"),
            "y": rng.normal(size=time.size).astype("f4"),
            "z": rng.integers(0, 9, time.size),
            "sector": np.array(["oil", "tech", "bank", None])[(symbol + time // 60) % 4],
        }
    )
    begin, end = rng.integers(-times // 2, times // 3, (2, symbols))
    is_there = (time >= begin[symbol]) & (time < times - end[symbol])
    is_there &= (rng.random(time.size) > 0.1) | (symbol % 2 == 0)
    return table[is_there].sample(frac=1, random_state=seed).reset_index(drop=True)


TABLE = market()


def series(values, text, **options):
    table = {
        "date": range(len(values)),
        "symbol": ["A"] * len(values),
        "x": np.array(values, float),
    }
    return Panel(table).compute(text, **options)[text].to_numpy()


def assert_close(actual, expected, name="", tolerance=2e-6):
    expected = np.asarray(expected, float)
    scale = np.abs(expected[np.isfinite(expected)]).mean()
    np.testing.assert_allclose(actual, expected, tolerance, tolerance * scale, err_msg=name)


def test_the_library_matches_pandas_on_real_prices(shared, device):
    table = pd.read_parquet(shared / "data/stocks/stocknet_ohlcv.parquet").rename(columns=str.lower)
    table[PRICES] = table[PRICES].astype("f4").astype("f8")
    panel = Panel(table, symbol="ticker", device=device)
    expect = evaluator({c: table.pivot(index="date", columns="ticker", values=c) for c in PRICES})
    factors = library()
    computed = panel.compute_dense(factors)
    for (name, text), actual in zip(factors.items(), computed, strict=True):
        expected = expect(text).to_numpy()
        expected = np.where(np.isinf(expected), NAN, expected)
        scale = np.nanmean(np.abs(expected))
        is_same = np.isclose(actual, expected, 1e-4, 1e-4 * scale, equal_nan=True)
        # Rounding to float32 makes and breaks a few ties, and pandas has noise for flat windows.
        assert is_same.mean() > (0.99 if re.search("rank|money_flow", name) else 0.998), name


def test_the_library_has_a_hundred_different_factors_in_families():
    factors = library()
    assert len(set(factors.values())) == sum(map(len, families().values())) >= 100
    assert library("candle") == families()["candle"]
    assert (
        library(["candle"], close="Adj `Close", open="close")["body"] == "`Adj ``Close` / close - 1"
    )
    with pytest.raises(risq.InputError, match="There are: momentum, reversal"):
        library("trends")


def test_the_library_scales_every_price_as_the_adjusted_close_is():
    table = with_prices(TABLE).assign(scale=lambda rows: 2.0 ** -(rows.date.dt.month // 2))
    scaled = table.assign(**{name: table[name] * table.scale for name in PRICES[:4]})
    expected = Panel(scaled.assign(volume=table.volume / table.scale)).compute(library())
    actual = Panel(table.assign(adj=scaled.close)).compute(library(adjusted_close="adj"))
    np.testing.assert_array_equal(actual, expected)


def test_a_trend_slope_is_that_of_least_squares():
    close = np.random.default_rng(1).normal(size=20).cumsum() + 30
    slope, fit = (series(close, library(close="x")[f"trend_{k}_20"])[-1] for k in ("slope", "fit"))
    assert slope * close[-1] == pytest.approx(np.polyfit(range(20), close, 1)[0], 1e-3)
    assert fit == pytest.approx(np.corrcoef(range(20), close)[0, 1], 1e-3)


ONE = ["count", "sum", "mean", "var", "std", "skew", "min", "max", "rank"]
WINDOWS = [
    *(f"{name}(x, over={rows}" for name in ONE for rows in (1, 3, 20, 70, "all")),
    *(f"{name}(x, y, over={rows}" for name in ("cov", "corr", "slope") for rows in (2, 20, 70)),
    *(f"{name}(x, over=10, min_periods=9" for name in ONE),
    *(f"{name}(log(z), over=4" for name in ONE),
    *("corr(y, x, over=10, min_periods=9", "slope(y, x, over=5"),
    *("lag(x", "lag(x, 7", "lag(x, 999", "delta(z, 2", "zscore(y, over=9", "since_last(over=all"),
    *("median(x, over=5", "distinct(z, over=9", "last(x, over=all", "count(over=4"),
    *("mean(x, over=5d", "sum(x, over=3, where=sector == 'oil'", "max(x, over=3, self=false"),
    *("slope(x, date, over=9", "mean(x, over=3d, delay=3d, min_periods=2"),
]  # fmt: skip


@pytest.mark.parametrize("rows", ["with gaps", "complete"])
def test_a_window_gives_what_a_feature_by_the_symbol_does(rows, device):
    table = TABLE if rows == "with gaps" else TABLE[TABLE.symbol == "S2"].sort_values("date")
    factors = Panel(table, device=device).compute({call: f"{call})" for call in WINDOWS})
    features = risq.Features({call: f"{call}, by=symbol)" for call in WINDOWS}, time="date")
    expected = features.transform(table)
    for call in WINDOWS:
        if np.isfinite(expected[call].to_numpy()).any():
            assert_close(factors[call], expected[call], call)
        else:
            np.testing.assert_array_equal(factors[call], expected[call], call)


def test_row_wise_operations_give_what_features_do(device):
    texts = [
        "-x + y * 2 - 1 / (z - 3)", "least(x, y, 1) + greatest(y, z) * clip(y, -1, 1)", "sign(y)",
        "if(x > 50, abs(y), if(y <= 0, z, null))", "coalesce(x, y) + is_null(x)", "7", "z",
        "(x > 50 and y > 0) + 2 * (x != 50 or z == 2) + 4 * (not x > 51)",
        "sqrt(y) + log1p(z)", "(sector == 'oil') * y + weekday(date)",
        "floor(y) + ceil(y) * round(z / 2) + exp(y) + log(x)",
        "(y - " * 40 + "z" + ") * (y + 1) / 3" * 40,
        " + ".join(f"abs(y - {i})" for i in range(200)),
    ]  # fmt: skip
    factors = Panel(TABLE, device=device).compute(texts)
    expected = risq.Features({text: text for text in texts}).transform(TABLE)
    for text in texts:
        assert_close(factors[text], expected[text], text[:60], 2e-5)


def weighted(values, rows):
    weights = np.arange(rows - len(values) + 1, rows + 1) * ~np.isnan(values)
    return np.nansum(values * weights) / weights.sum()


def test_the_windows_that_only_factors_have_match_pandas(device):
    by_symbol = TABLE.sort_values("date").groupby("symbol").x

    def rolled(rows, reduce):
        return by_symbol.rolling(rows, 1).apply(reduce, raw=True)

    def smoothed(**options):
        return by_symbol.ewm(adjust=False, ignore_na=True, **options).mean()

    expected = {
        "argmax(x, over=7)": rolled(7, lambda values: np.nanargmax(values[::-1])),
        "argmin(x, over=all)": rolled(999, lambda values: np.nanargmin(values[::-1])),
        "decay_linear(x, over=12)": rolled(12, lambda values: weighted(values, 12)),
        "ema(x, span=9)": smoothed(span=9),
        "ema(x, halflife=2.5)": smoothed(halflife=2.5),
        "ema(x, alpha=0.3, min_periods=5)": smoothed(alpha=0.3, min_periods=5),
    }
    factors = Panel(TABLE, device=device).compute(list(expected))
    for text, values in expected.items():
        assert_close(factors[text], values.droplevel(0).sort_index(), text)


def residuals(rows, columns, dummies):
    rows = rows.dropna(subset=["x", *columns, *dummies])
    terms = [rows[columns], *(pd.get_dummies(rows[name]) for name in dummies), rows.z * 0 + 1]
    design = pd.concat(terms, axis=1).to_numpy(float)
    return rows.x - design @ np.linalg.lstsq(design, rows.x)[0]


@pytest.mark.parametrize("by", [[], ["sector"]])
def test_functions_across_symbols_match_pandas(by, device):
    table = TABLE[TABLE.date < "2024-03-01"].astype({"x": float})
    x, dates = table.groupby(["date", *by]).x, [rows for _, rows in table.groupby("date")]
    mean, std = x.transform("mean"), x.transform("std")
    low, high = (x.transform("quantile", level) for level in (0.1, 0.9))
    expected = {
        "cs_rank(x": x.rank(pct=True),
        "cs_mean(x": mean,
        "cs_sum(x": x.transform("sum"),
        "cs_min(x": x.transform("min"),
        "cs_max(x": x.transform("max"),
        "cs_std(x": std,
        "cs_zscore(x": (table.x - mean) / std,
        "cs_median(x": x.transform("median"),
        "cs_quantile(x, 0.9": high,
        "cs_winsorize(x, 0.1": table.x.clip(low, high).where(low.notna()),
        "cs_neutralize(x": table.x - mean,
        "cs_neutralize(x, y, z, 2 * z": pd.concat(residuals(d, ["y", "z"], by) for d in dates),
    }
    end = ", by=sector)" if by else ")"
    factors = Panel(table, device=device).compute({call: call + end for call in expected})
    for call, values in expected.items():
        assert_close(factors[call], values.reindex(table.index), call, 1e-5)


def test_all_kinds_of_function_nest_in_each_other(device):
    panel = Panel(TABLE, device=device)
    steps = [
        "cs_rank({})",
        "median({}, over=6d)",
        "cs_mean(y, by=(sector, {} > 0.5123))",
        "ema({}, span=3)",
    ]
    nested, table = "x", TABLE
    for step in steps:
        nested = step.format(nested)
        table = table.assign(x=Panel(table).compute({"x": step.format("x")})["x"].to_numpy())
    np.testing.assert_array_equal(panel.compute(nested)[nested], table.x)


@pytest.mark.parametrize(
    "text", ["corr(x, lag(x), over=5)", "zscore(x, over=5)", "skew(x, over=5)"]
)
def test_a_flat_price_gives_null(text):
    prices = [3.3, 1e9, 7.7, 1234.56, 0.01] + [101.37] * 90
    assert np.isnan(series(prices, text)[10:]).all()
    assert np.isfinite(series(prices, text)[3:8]).all()


def test_equal_prices_have_no_z_score_across_symbols_and_no_residual():
    panel = Panel({"date": [1] * 7, "symbol": range(7), "x": [0.1] * 7, "y": np.arange(7.0)})
    texts = ["cs_zscore(x)", "cs_neutralize(x, y)", "cs_neutralize(y / 3, y)", "cs_rank(x)"]
    np.testing.assert_array_equal(
        panel.compute(texts).to_numpy(), np.float32([[NAN, 0, 0, 4 / 7]] * 7)
    )


@pytest.mark.parametrize("name", ["sum", "mean", "std", "skew", "decay_linear"])
@pytest.mark.parametrize("spike", [1e30, 1e6, np.inf])
def test_a_huge_value_leaves_no_trace(name, spike):
    values, text = np.random.default_rng(2).normal(size=60), f"{name}(x, over=5)"
    assert_close(series([1, spike, *values], text)[7:], series(values, text)[5:], tolerance=2e-7)


def test_a_symbol_that_is_not_trading_is_not_ranked_and_has_no_return():
    rows = [(1, "old", 10), (2, "old", 20), (1, "halt", 5), (3, "halt", 6), (4, "halt", NAN)]
    rows += [(3, "new", 4), (4, "new", 2)]
    panel = Panel(pd.DataFrame(rows, columns=["date", "symbol", "x"]))
    assert list(panel.symbols) == ["halt", "new", "old"]
    returns, ranks, counts = panel.compute_dense(["delta(x)", "cs_rank(x)", "count(1, over=9)"])
    np.testing.assert_array_equal(
        returns.T, [[NAN, NAN, 1, NAN], [NAN, NAN, NAN, -2], [NAN, 10, NAN, NAN]]
    )
    np.testing.assert_array_equal(
        ranks.T, [[0.5, NAN, 1, NAN], [NAN, NAN, 0.5, 1], [1, 1, NAN, NAN]]
    )
    np.testing.assert_array_equal(counts.T, [[1, NAN, 2, 3], [NAN, NAN, 1, 2], [1, 2, NAN, NAN]])


def with_prices(table):
    close = table.x.fillna(50)
    return table.assign(
        close=close, open=close + table.y, high=close + 4, low=close - 4 - table.z, volume=table.z
    )


def test_nothing_later_changes_anything_earlier(device):
    table = with_prices(TABLE)
    is_early = (table.date < "2024-05-20").to_numpy()
    changed = table.assign(close=table.close.where(is_early, 1e7))
    whole, *others = (
        Panel(each, device=device).compute(library()).to_numpy()
        for each in (table, changed, table[is_early])
    )
    np.testing.assert_array_equal(others[0][is_early], whole[is_early])
    np.testing.assert_array_equal(others[1], whole[is_early])


def test_a_factor_has_the_same_bits_alone_in_little_memory_and_on_any_device(device):
    table, factors = with_prices(TABLE), library()
    expected = Panel(table, device="cpu", n_jobs=1).compute(factors).to_numpy()
    panel = Panel(table, device=device, n_jobs=3)
    for limit in (None, 1, "200KB"):
        assert panel.compute(factors, memory_limit=limit).to_numpy().tobytes() == expected.tobytes()


FORMS = [
    "({} + {})", "({} - {})", "({} / {})", "if({} > 0, {}, {})", "coalesce({}, {})", "log({})",
    "lag({})", "delta({}, 3)", "mean({}, over=4)", "corr({}, {}, over=5, min_periods=3)",
    "argmin({}, over=6)", "rank({}, over=3)", "cs_rank({})", "cs_neutralize({}, {}, by=sector)",
]  # fmt: skip


def test_random_formulas_equal_their_parts_computed_one_at_a_time(device):
    rng, frame = np.random.default_rng(3), risq.Frame(TABLE[:900])
    texts = {name: name for name in ("x", "y", "z", "2")}
    for name in (f"part{i}" for i in range(120)):
        short = [each for each, text in texts.items() if len(text) < 200]
        form, parts = rng.choice(FORMS), rng.choice(short, 3)
        texts[name] = form.format(*map(texts.get, parts))
        frame[name] = Panel(frame).compute({name: form.format(*parts)})[name]
    for wanted in (list(texts)[4:], list(texts)[:3:-7]):
        together = Panel(frame, device=device).compute({name: texts[name] for name in wanted})
        np.testing.assert_array_equal(together, frame.select(wanted))


def test_thousands_of_factors_are_one_call():
    values = (
        Panel(TABLE[:200]).compute([f"max(y, over=2) * 0 + {i}" for i in range(2500)]).to_numpy()
    )
    assert (values == np.arange(2500)).all()


def test_full_windows_wait_for_every_value():
    values = [1, 2, 3, NAN, 5, 6, 7]
    for text, expected in {
        "max(x, over=2)": [NAN, 2, 3, NAN, NAN, 6, 7],
        "median(x, over=3)": [NAN, NAN, 2, NAN, NAN, NAN, 6],
        "sum(x, over=2, min_periods=1)": [1, 3, 5, 3, 5, 11, 13],
        "count(x, over=2)": [1, 2, 2, 1, 1, 2, 2],
    }.items():
        np.testing.assert_array_equal(series(values, text, full_windows=True), expected, text)


def test_large_integers_compare_and_group_exactly():
    panel = Panel({"date": [1, 1], "symbol": [7, 8], "code": [2**40, 2**40 + 1]})
    values = panel.compute([f"code == {2**40}", "cs_mean(symbol, by=code)"]).to_numpy()
    assert values.tolist() == [[1, 7], [0, 8]]
    panel = Panel({"date": [1, 2, 3], "symbol": [1] * 3, "code": [20240099, 20240101, 20240102]})
    values = panel.compute(["code - 20240101", "floor(code / 100) == 202401", "code > 20240101.5"])
    assert values.to_numpy().T.tolist() == [[-2, 0, 1], [0, 1, 1], [0, 0, 1]]


def test_a_window_over_several_symbols_gets_a_warning():
    with pytest.warns(risq.InputWarning, match="use cs_mean"):
        Panel(TABLE[:9]).compute("mean(x, by=sector, over=1d)")


def test_a_dense_result_is_the_table_pivoted_and_stays_on_its_device(device):
    panel = Panel(risq.Frame(TABLE, device=device))
    expected = TABLE.pivot(index="date", columns="symbol", values="y")
    one, two = panel.compute_dense("y"), panel.compute_dense({"a": "z", "b": "y"})
    assert (one.shape, two.shape) == (panel.shape, (2, *expected.shape))
    assert {one.device, panel.compute("y").device} == {panel.device}
    np.testing.assert_array_equal(one, expected)
    np.testing.assert_array_equal(np.asarray(two)[1], expected)
    np.testing.assert_array_equal(panel.symbols, expected.columns)
    np.testing.assert_array_equal(panel.times, expected.index)


def test_the_time_and_the_symbol_may_be_a_pandas_index():
    for index in ("date", ["symbol", "date"]):
        assert Panel(TABLE.set_index(index)).shape == Panel(TABLE).shape


def test_a_panel_may_be_empty_and_cannot_be_pickled():
    panel = Panel(TABLE[:0])
    assert panel.compute(["cs_rank(x, by=sector)", "mean(x, over=2)"]).shape == (0, 2)
    assert panel.compute_dense(["x"]).shape == (1, 0, 0)
    with pytest.raises(TypeError, match="cannot be pickled"):
        pickle.dumps(panel)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (
            {"date": [1, 2, 1], "symbol": ["A"] * 3},
            'rows 1 and 3 are duplicates: both have date 1 and symbol "A"',
        ),
        ({"date": [1, None], "symbol": [1, 2]}, 'column "date", row 2: the time is null'),
        ({"date": [1, 2], "symbol": [NAN, 1]}, 'column "symbol", row 1: the symbol is null'),
        ({"date": ["2024-01-01"], "symbol": [1]}, "holds text. Cast it"),
        ({"Date": [1], "symbol": [1]}, 'Did you mean "Date"?'),
        ({"date": np.arange(5000), "symbol": np.arange(5000)}, "the grid is too sparse"),
    ],
)
def test_a_table_that_is_no_panel_is_refused(table, message, device):
    with pytest.raises(risq.InputError, match=re.escape(message)):
        Panel(table, device=device)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rank(x)", "there are cs_rank"),
        ("mean(x, 20)", "is written over=20"),
        ("ts_rank(x, over=2)", 'Did you mean "rank"?'),
        ("x ** 2", "a power is written"),
        ("neutralise(x)", 'Did you mean "cs_neutralize"?'),
        ("cs_rank(x, over=2)", "Its only option is by="),
        ("cs_winsorize(x, 0.6)", "a level from 0 to 0.5"),
        ("cs_neutralize(x, sector)", "text"),
        ("cs_neutralize(x" + ", y" * 17 + ")", "at most 16 regressors"),
        ("ema(x, over=3)", "one of span, halflife and alpha"),
        ("ema(x, span=0.5)", "span must be"),
        ("mean(x, span=3)", "only ema takes"),
        ("argmax(x, over=3d)", "needs a number of rows"),
        ("decay_linear(x, over=3, where=y > 0)", "takes no where"),
        ("mean(x, over=3, min_periods=4)", "fewer rows than min_periods"),
        ("sum(x, over=3, from=other)", "only features can do that"),
        ("lag(date)", "this is a time"),
        ("sector", "text"),
        ("cs_rank(xx)", 'factor "f": no column "xx"'),
    ],
)
def test_a_mistake_in_a_factor_is_explained(text, message):
    with pytest.raises(risq.InputError, match=re.escape(message)):
        Panel(TABLE[:9]).compute({"f": text})


def test_numbered_times_have_rows_but_no_durations():
    assert series([1, 5, 3], "median(x, over=2)").tolist() == [1, 3, 4]
    with pytest.raises(risq.InputError, match="needs elapsed time"):
        series([1], "mean(x, over=2d)")


@pytest.mark.parametrize("text", ["cs_rank(x)", "ema(x, span=2)", "argmax(x, over=2)"])
def test_what_needs_a_panel_is_refused_elsewhere(text):
    frame = risq.Frame(TABLE[:9])
    for use in (frame.filter, lambda text: risq.Features({"f": text}, time="date")):
        with pytest.raises(risq.InputError, match="only a factor can use it"):
            use(text)


@pytest.mark.filterwarnings("ignore:windows reach back")
def test_what_the_parser_spells_out_works_live():
    texts = ["delta(v)", "zscore(v, over=3)", "sign(v - 2)", "cov(v, v, over=1h, min_periods=3)"]
    scorer = small_scorer({f"f{i}": text for i, text in enumerate(texts)}, {"v": [1.0, 2.0]})
    events = pa.table(
        {"t": pa.array(range(5), pa.timestamp("s")), "y": [0] * 5, "v": [1, 4, None, 2, 7.0]}
    )
    assert_answers(scorer.live().answer(events.to_pylist(), features=True), scorer, events)


def test_a_long_call_reports_progress_and_can_be_cancelled():
    def stop(stage, done, total):
        if stage != "computing":
            raise KeyboardInterrupt(f"{stage} {total}")

    panel = Panel(TABLE)
    with risq.progress(stop), pytest.raises(KeyboardInterrupt, match="factors 2"):
        panel.compute(["x", "y"])
