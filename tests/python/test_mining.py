"""Factor evaluation against pandas, and mining against what was planted."""

import datetime
import json
import tomllib

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import risq
from risq.factors import Panel, evaluate, mine

pytestmark = pytest.mark.usefixtures("one_thread")


def pandas_of(frame):
    return pa.table(frame).to_pandas()


def long_table(**grids):
    bars, symbols = next(iter(grids.values())).shape
    return pd.DataFrame(
        {
            "date": np.repeat(pd.bdate_range("2020-01-01", periods=bars), symbols),
            "symbol": np.tile([f"S{i:03}" for i in range(symbols)], bars),
            **{name: np.asarray(grid).ravel() for name, grid in grids.items()},
        }
    )


def market(seed, bars=300, symbols=40, strength=0.0):
    """The next return leans on the last five days' correlation of volume and spread."""
    rng = np.random.default_rng(seed)
    volume, spread = (pd.DataFrame(rng.lognormal(size=(bars, symbols))) for _ in range(2))
    planted = volume.rolling(5).corr(spread).shift().fillna(0)
    close = 50 * (1 + 0.01 * (rng.standard_normal((bars, symbols)) - strength * planted)).cumprod()
    return long_table(close=close, volume=volume, spread=spread)


@pytest.fixture(scope="module")
def ragged():
    """With late listings, halts, a delisting, nulls, ties, infinities and a flat day."""
    rng = np.random.default_rng(1)
    table = market(0, 60, 23)
    table["signal"] = rng.standard_normal(len(table)).astype(np.float32)
    table.loc[rng.random(len(table)) < 0.1, "signal"] = np.nan
    table.loc[[40, 700], "signal"] = np.inf, -np.inf
    table["grade"] = table["signal"].round().where(table["date"] != "2020-01-15", 1)
    gone = (table["symbol"] < "S004") & (table["date"] < "2020-01-20")
    gone |= (table["symbol"] == "S010") & (table["date"] > "2020-02-20")
    gone |= (table["symbol"] > "S006") & (table["date"] == "2020-02-03")
    return table[~gone & (rng.random(len(table)) > 0.03)].sample(frac=1, random_state=0)


def wide(table, name):
    grid = table.pivot(index="date", columns="symbol", values=name)
    return grid.replace([np.inf, -np.inf], np.nan)


def ahead(close, start, end):
    return (close.shift(-end) / close.shift(-start) - 1).astype(np.float32).astype(float)


def correlations(factor, returns, least=5):
    both = factor.notna() & returns.notna()
    x, y = factor.where(both).astype(float), returns.where(both)
    with np.errstate(all="ignore"):
        ic, rank_ic = x.corrwith(y, axis=1), x.rank(axis=1).corrwith(y.rank(axis=1), axis=1)
    enough = both.sum(axis=1) >= least
    return ic.where(enough), rank_ic.where(enough), both.sum(axis=1)


def quantiles_of(factor, count):
    places, sizes = factor.rank(axis=1) - 1, factor.count(axis=1)
    return np.ceil((places * count).div(sizes - 1, axis=0)).clip(lower=1)


def newey_west(series, horizon):
    x, n = (series - series.mean()).fillna(0).to_numpy(), series.count()
    lags = np.arange(2 - 2 * horizon, 2 * horizon - 1)
    weights, overlaps = 1 - abs(lags) / len(lags[lags >= 0]), (horizon - abs(lags)).clip(0)
    variance = weights @ np.correlate(x, x, "full")[len(x) - 1 + lags] / (n - 2 * horizon + 1)
    return series.mean() / np.sqrt(variance * overlaps.sum() / (weights @ overlaps) / n)


def check_against_pandas(result, name, factor, close, horizons, delay, count):
    def own(table):
        return pandas_of(table.filter(f"factor == '{name}'"))

    summary, by_time, quantiles = own(result.summary), own(result.by_time), own(result.quantiles)
    groups, sizes = quantiles_of(factor, count), factor.count(axis=1)

    def turnover(*wanted):
        held = groups.isin(wanted)
        shares = (held & (groups != groups.shift())).sum(axis=1) / held.sum(axis=1)
        return shares[(sizes >= 5) & (sizes.shift() >= 5)].mean()

    for horizon in horizons:
        returns = ahead(close, delay, delay + horizon)
        ic, rank_ic, pairs = correlations(factor, returns)
        bars, parts = (each[each["horizon"] == horizon] for each in (by_time, quantiles))
        assert list(bars["date"]) == list(close.index)
        assert list(bars["symbols"]) == list(pairs)
        np.testing.assert_allclose(bars["ic"], ic, atol=1e-5)
        np.testing.assert_allclose(bars["rank_ic"], rank_ic, atol=1e-12)
        means = [returns.where(groups == q + 1).mean(axis=1)[pairs >= 5] for q in range(count)]
        assert list(parts["quantile"]) == list(range(1, count + 1))
        np.testing.assert_allclose(parts["mean_return"], [m.mean() for m in means], atol=1e-12)
        np.testing.assert_allclose(parts["turnover"], [turnover(q + 1) for q in range(count)])
        expected = {
            "bars": rank_ic.count(),
            "t_statistic": newey_west(rank_ic, horizon),
            "spread": (means[-1] - means[0]).mean(),
            "turnover": turnover(1, count),
        }
        for kind, series in (("ic", ic), ("rank_ic", rank_ic)):
            figures = series.mean(), series.std(), series.mean() / series.std()
            expected |= zip((kind, f"{kind}_std", f"{kind}_ratio"), figures, strict=True)
        row = summary[summary["horizon"] == horizon].iloc[0]
        assert dict(row[list(expected)]) == pytest.approx(expected, abs=1e-5)
    decay = own(result.decay)
    steps = (ahead(close, delay + lag - 1, delay + lag) for lag in decay["lag"])
    expected = [correlations(factor, returns)[1].mean() for returns in steps]
    np.testing.assert_allclose(decay["rank_ic"], expected, atol=1e-12)
    assert list(decay["lag"]) == [1, 2]


def test_every_figure_matches_pandas_on_a_ragged_table(ragged, device):
    names = ["signal", "grade"]
    result = evaluate(ragged, names, horizons=[1, 4], delay=1, quantiles=3, decay=2, device=device)
    assert "rank_ic" in repr(result)
    for name in names:
        check_against_pandas(result, name, wide(ragged, name), wide(ragged, "close"), [1, 4], 1, 3)


def test_the_figures_match_pandas_on_real_stocks(shared, device):
    table = pd.read_parquet(shared / "data/stocks/stocknet_ohlcv.parquet")
    table = table.rename(columns={"Ticker": "symbol", "Date": "date", "Adj Close": "close"})
    panel, factor = Panel(table, device=device), {"reversal": "lag(close, 5) / close"}
    table = table.astype({"close": np.float32}).sort_values("date")
    table["reversal"] = table.groupby("symbol")["close"].shift(5) / table["close"]
    table["close"] = pd.Series(panel.table["close"].to_numpy())
    result = evaluate(panel, factor, horizons=5, decay=2)
    check_against_pandas(
        result, "reversal", wide(table, "reversal"), wide(table, "close"), [5], 0, 5
    )


def test_quantiles_are_those_of_qcut():
    table = market(2, 12, 18)
    ours = pandas_of(evaluate(table, "volume", horizons=1, quantiles=4).quantiles)
    table["next"] = table.groupby("symbol")["close"].shift(-1) / table["close"] - 1
    table["q"] = table.groupby("date")["volume"].transform(pd.qcut, 4, labels=False)
    expected = table.groupby(["q", "date"])["next"].mean().groupby("q").mean()
    np.testing.assert_allclose(ours["mean_return"], expected, atol=1e-8)


def test_a_factor_has_the_same_figures_among_thousands(device):
    panel = Panel(market(3, 12, 8), device=device)
    factors = [f"volume - {i} * spread / 100" for i in range(4200)]
    together = pandas_of(evaluate(panel, factors, horizons=[1, 2], decay=0).summary)
    alone = pandas_of(evaluate(panel, factors[4150], horizons=[1, 2]).summary)
    assert together["factor"][8300] == factors[4150]
    np.testing.assert_array_equal(together.iloc[8300:8302, 1:], alone.iloc[:, 1:])


@pytest.mark.parametrize(
    ("call", "options", "message"),
    [
        (evaluate, {"price": "clos"}, 'Did you mean "close"'),
        (evaluate, {"price": "signal"}, "must be above 0"),
        (evaluate, {"horizons": [0]}, "a horizon must be 1 bar or more"),
        (evaluate, {"horizons": []}, "the list for horizon is empty"),
        (evaluate, {"horizons": 60}, "60 bars, which is too few"),
        (evaluate, {"quantiles": 33}, "quantiles"),
        (evaluate, {"min_symbols": 24}, "only 23"),
        (mine, {"columns": ["symbol"]}, "formulas are made of numbers"),
        (mine, {"functions": ["meen"]}, 'Did you mean "mean"'),
        (mine, {"functions": "corr", "windows": 2}, "corr needs a window of 3"),
        (mine, {"test_from": "2031-01-01"}, "60 bars to search and 0 later"),
        (mine, {"test_from": "soon"}, "test_from"),
        (mine, {"test_from": 5}, "test_from"),
        (mine, {"test_from": "2020-02-03", "test_share": 0.5}, "not both"),
        (mine, {"population": 10**5, "generations": 101}, "at most"),
        (mine, {"columns": "flat", "max_size": 1}, "no formula has an IC"),
    ],
)
def test_bad_settings_are_refused_with_their_cause(ragged, call, options, message):
    with pytest.raises(risq.InputError, match=message):
        call(ragged.assign(flat=1), *(["volume"] if call is evaluate else []), **options)


SMALL = {"population": 100, "generations": 4}


def test_mining_finds_a_planted_formula(device):
    finds = pandas_of(mine(market(4, strength=0.4), population=300, generations=8, device=device))
    assert finds["formula"][0] in {
        "-corr(volume, spread, by=symbol, over=5)",
        "-corr(spread, volume, by=symbol, over=5)",
    }
    assert finds["confirmed"][0]


def test_mining_noise_shines_in_the_search_and_not_later(device):
    finds = pd.concat(pandas_of(mine(market(seed), **SMALL, device=device)) for seed in (5, 6))
    assert finds["t_statistic"].mean() > 1.7
    assert abs(finds["test_t_statistic"].mean()) < 0.7
    assert not finds["confirmed"].any()


def test_overlapping_returns_do_not_flatter_the_t_statistic():
    steady = np.random.default_rng(0).standard_normal((1, 12))
    tables = (market(seed, 260, 12).assign(x=np.tile(steady[0], 260)) for seed in range(80))
    ts = np.array(
        [evaluate(t, "x", horizons=[20, 25], decay=0).summary["t_statistic"] for t in tables]
    )
    assert ts[:, 0].std() == pytest.approx(1.28, abs=0.15)  # Student's, with 240 / 39 - 1 degrees
    assert np.isnan(ts[:, 1]).all()


def test_doubtful_results_come_with_a_warning(ragged):
    tiny = {"population": 20, "generations": 1}
    with pytest.warns(risq.InputWarning, match='"flat" has no IC at horizon 1'):
        evaluate(ragged.assign(flat=1), ["volume", "flat"])
    with pytest.warns(risq.InputWarning, match="confirming a find needs 50"):
        assert not mine(ragged, horizon=5, **tiny)["confirmed"].to_numpy().any()
    table = market(1, 60, 12)
    table["next"] = table.groupby("symbol")["close"].shift(-1) / table["close"]
    with pytest.warns(risq.InputWarning, match="next has a rank IC of 1.00"):
        mine(table, **tiny)


def test_full_windows_are_written_into_the_formulas(ragged):
    finds = mine(ragged, functions="all", full_windows=True, **SMALL)["formula"].to_numpy()
    loose, full = (Panel(ragged).compute_dense(finds, full_windows=f) for f in (False, True))
    np.testing.assert_array_equal(loose, full)
    assert any("min_periods" in formula for formula in finds)


def test_the_search_reads_nothing_of_the_later_period(device):
    table, other = market(7, 120, 20), market(8, 120, 20)
    edge = datetime.date(2020, 4, 15)
    changed = table.where(table["date"] < str(edge), other)
    settings = {"test_from": edge, "horizon": 3, "delay": 1, "functions": "all", "device": device}
    first, second = (pandas_of(mine(each, **SMALL, **settings)) for each in (table, changed))
    searched = ["formula", "fitness", "rank_ic", "t_statistic"]
    assert first[searched].equals(second[searched])
    assert (first["test_rank_ic"] != second["test_rank_ic"]).all()


def test_finds_have_their_figures_and_are_small_and_unlike(ragged):
    settings = {"max_correlation": 0.4, "max_size": 6, "size_penalty": 0.01, "test_share": 0.25}
    finds = pandas_of(mine(ragged, columns=["volume", "spread"], finds=4, **SMALL, **settings))
    values = pandas_of(Panel(ragged).compute(finds["formula"])).set_index(ragged.index)
    grids = [wide(ragged.assign(x=values[formula]), "x") for formula in finds["formula"]]
    returns = ahead(wide(ragged, "close"), 0, 1)
    assert len(finds) == 4
    assert finds["size"].max() <= 6
    for place, (grid, find) in enumerate(zip(grids, finds.itertuples(), strict=True)):
        _, rank_ic, pairs = correlations(grid, returns)
        covered = (rank_ic * pairs / returns.count(axis=1))[:44].sum() / 44
        assert find.rank_ic == pytest.approx(rank_ic[:44].mean())
        assert find.test_rank_ic == pytest.approx(rank_ic[45:].mean())
        assert find.fitness == pytest.approx(covered - 0.01 * find.size)
        assert all(abs(correlations(grid, g)[1][:44].mean()) <= 0.4 for g in grids[:place])


def test_the_later_period_starts_in_the_tables_own_zone():
    table, tiny = market(9, 60, 12), {"population": 10, "generations": 1, "test_from": "2020-02-20"}
    zoned = table.assign(date=table["date"].dt.tz_localize("Asia/Tokyo"))
    assert pandas_of(mine(zoned, **tiny)).equals(pandas_of(mine(table, **tiny)))


def test_a_seed_decides_the_search():
    panel = Panel(market(9, 60, 12))
    first, again, other = (pandas_of(mine(panel, random_state=seed, **SMALL)) for seed in (1, 1, 2))
    assert first.equals(again)
    assert first.equals(pandas_of(mine(market(9, 60, 12).iloc[:, ::-1], random_state=1, **SMALL)))
    assert set(first["formula"]) != set(other["formula"])


def test_printed_formulas_run_as_a_jobs_features(command, tmp_path):
    names = {"symbol": "the ticker", "volume": 'vol "x"\n1', "spread": "null"}
    table = market(4, 80, 20, strength=1).rename(columns=names)
    table.to_csv("prices.csv", index=False)
    flags = "prices.csv", "--symbol", "the ticker", "--population", 150, "--generations", 3
    printed = command("mine", *flags).out
    (tmp_path / "job.toml").write_text(f'time = "date"\n{printed}')
    command("features", "job.toml", "prices.csv", "-o", "features.parquet")
    formulas = tomllib.loads(printed)["features"]
    features = pd.read_parquet("features.parquet")
    factors = pandas_of(Panel(table, symbol="the ticker").compute(formulas))
    for name in formulas:
        assert np.isclose(features[name], factors[name], 1e-2, 1e-4, equal_nan=True).mean() > 0.97
    pasted = "-s", printed.splitlines()[2], "-s", f"plain={formulas['mined_1']}"
    command("backtest", *flags[:3], *pasted, "-o", "tested.csv")
    assert pd.read_csv("tested.csv")["sharpe"].nunique() == 1
    finds = json.loads(command("mine", *flags, "--json", "-o", "finds.csv").out)["finds"]
    assert [find["formula"] for find in finds] == list(formulas.values())
    assert len(pd.read_csv("finds.csv")) == len(finds) == 10
