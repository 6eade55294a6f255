"""Books at the edges, bad ones, and `risq price`."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import option_references as known
import risq
from option_references import BASE, HESTON
from risq.options import implied_volatility, price

PLAIN = BASE | {"vol": 0.25}
BARRIER = PLAIN | {"kind": "barrier", "barrier_type": "down_out", "barrier": 90, "rebate": 3}
ASIAN = PLAIN | {"kind": "asian_arithmetic"}
BASKET = {"kind": "basket", "type": "call", "strike": 100, "rate": 0.05, "maturity": 1}
ASSETS = {"spot": [100, 50, 20], "vol": [0.3, 0.2, 0.4], "weight": [0.4, 0.8, 1]}


def figures(option, **settings):
    return price(option, **{"paths": 256} | settings).to_numpy()[0].tolist()


@pytest.mark.parametrize("barrier", [100, 105])
def test_a_barrier_already_crossed_leaves_its_rebate_or_a_vanilla(device, barrier):
    crossed = BARRIER | {"barrier": barrier}
    assert figures(crossed, device=device) == [3] + [0] * 7
    assert figures(crossed, barrier_type="down_in", device=device) == figures(PLAIN, device=device)


@pytest.mark.parametrize(
    ("changes", "paid", "delta"),
    [
        ({}, 0, 0),
        ({"type": "put", "style": "american"}, 2, -1),
        ({"kind": "asian_geometric", "strike": 90, "fixings": 3}, 10, 1),
        (BARRIER | {"strike": 90}, 10, 1),
        (BARRIER | {"barrier_type": "down_in"}, 3, 0),
        ({"kind": "lookback_fixed", "running_extreme": 110}, 8, 0),
        ({"kind": "lookback_floating", "running_extreme": 93}, 7, 1),
        ({"vol": None, "strike": 95} | HESTON, 5, 1),
    ],
)
def test_an_option_at_expiry_is_worth_its_payoff(device, changes, paid, delta):
    found = figures(PLAIN | changes, maturity=0, method="monte_carlo", device=device)
    assert found == [paid, 0, delta] + [0] * 5


@pytest.mark.parametrize("sobol", [False, True])
def test_without_volatility_the_path_is_known(device, sobol):
    still = BASE | {"vol": 0.0, "strike": 90.0}
    sure = known.discount(still) * (known.forward(still) - 90)
    hit = np.log(1.01) / 0.04
    average = 100 * np.exp(0.04 * np.array([0.4, 0.8])).mean()
    cases = [
        ({}, sure),
        ({"kind": "lookback_fixed"}, sure),
        ({"style": "american", "exercises_per_year": 5}, sure),
        ({"vol": None} | HESTON | {"v0": 0, "theta": 0}, sure),
        ({"kind": "asian_arithmetic", "fixings": 2}, known.discount(still) * (average - 90)),
        (
            {"kind": "barrier", "barrier_type": "up_out", "barrier": 101, "rebate": 3},
            3 * np.exp(-0.06 * hit),
        ),
    ]
    exact = price(still, method="analytic", device=device).to_numpy()[0]
    assert np.isfinite(exact).all()
    assert exact[0] == pytest.approx(sure)
    for changes, expected in cases:
        found = figures(still, **{"method": "monte_carlo"} | changes, sobol=sobol, device=device)
        assert np.isfinite(found).all()
        assert found[0] == pytest.approx(expected, abs=1e-4)


def test_any_allowed_row_gives_finite_figures(device):
    random, rows = np.random.default_rng(1), 150

    def among(*values):
        return random.choice(values, rows)

    kind = among(
        "vanilla",
        "vanilla",
        "asian_arithmetic",
        "asian_geometric",
        "barrier",
        "lookback_fixed",
        "lookback_floating",
    )
    book = {
        "kind": kind,
        "style": np.where(kind == "vanilla", among("european", "american"), "european"),
        "type": among("call", "put"),
        "spot": among(1e-6, 1, 100, 1e9),
        "strike": among(1e-6, 1, 100, 1e9),
        "rate": among(-0.5, 0, 0.05, 2),
        "dividend": among(-0.5, 0, 2),
        "maturity": among(1e-9, 1 / 365, 1, 3),
        "barrier_type": among("up_out", "up_in", "down_out", "down_in"),
        "barrier": among(1e-7, 99.99, 100.01, 1e10),
        "rebate": among(0, 1),
        "fixings": among(np.nan, 1, 3),
        "exercises_per_year": 3,
    }
    heston = {
        "v0": among(0, 1e-8, 0.04, 1),
        "kappa": among(0, 1, 10),
        "theta": among(0, 0.04, 1),
        "vol_of_vol": among(0, 0.3, 3),
        "rho": among(-1, 0, 1),
    }
    for model in ({"vol": among(0, 1e-9, 0.2, 1.4)}, heston):
        found = price(book | model, method="monte_carlo", paths=64, steps=2, device=device)
        assert np.isfinite(found.to_numpy()).all()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"vol": [0.2, -0.2]}, '"vol", row 2: the value is -0.2, and must be a volatility'),
        ({"vol": 25}, "0.2 for 20%"),
        ({"vol": [0.2, None]}, '"vol", row 2: the value is null'),
        ({"maturity": [1, 1, -0.1]}, '"maturity", row 3: .* 0 at expiry'),
        ({"maturity": np.array(["2030-01-01"], "datetime64[D]")}, '"maturity" is date'),
        ({"spot": 0}, '"spot", row 1: the value is 0'),
        ({"strike": np.inf}, '"strike", row 1: the value is inf'),
        ({"rate": 1, "maturity": 30}, "within 25"),
        ({"type": ["put", "cal"]}, 'row 2: the value is "cal", and must be call or put'),
        ({"type": 1}, '"type" is float64, and must be text'),
        ({"kind": "barrier"}, 'no column "barrier_type", which row 1 needs'),
        ({"barrier": 90}, "has no kind"),
        ({"exercises_per_year": 50}, 'no column "style"'),
        ({"vol_of_vol": 0.5}, 'needs "v0"'),
        ({"style": "american", "training_paths": 2**24}, "over 4 GiB"),
        (HESTON, "both vol and Heston's v0"),
        (HESTON | {"kind": "heston", "rho": -1.1}, '"rho", row 1'),
        (HESTON | {"kind": "heston", "kappa": 1000, "maturity": 150}, "over 100,000 steps"),
        (ASIAN | {"style": "american"}, "only vanilla options can be exercised early"),
        (ASIAN | {"fixings": 2.5}, "a whole number"),
        (ASIAN | {"fixings": 4, "first_fixing": 0.9}, '"first_fixing", row 1'),
        (ASIAN | {"first_fixing": 0.2}, '"first_fixing", row 1'),
        (ASIAN | {"method": "analytic", "sobol": True}, "sobol is for simulations"),
        (ASIAN | {"method": "analytic"}, "row 1: the formula is for European vanilla"),
        ({"style": "american", "exercises_per_year": 1e4}, "at most 2,000 dates"),
        ({"style": "bermudan"}, 'no column "exercises_per_year"'),
        ({"kind": "basket"}, "in the table of assets"),
        ({"strik": 90}, 'Did you mean "strike"'),
        ({"strik": [90]}, 'no term "strik"'),
        ({"vol": pd.Series([0.1, 0.2]), "spot": pd.Series([1, 2], [1, 0])}, "indexes differ"),
        ({"method": "tree"}, "method must be"),
        ({"paths": 3}, "paths must be from 16"),
        ({"paths": 100.5}, "paths must be a whole number"),
        ({"steps": 10**6}, "steps must be from"),
        ({"dtype": "float16"}, "dtype must be"),
    ],
)
def test_a_bad_book_is_refused_by_its_cause(device, changes, message):
    with pytest.raises(risq.InputError, match=message):
        price(**PLAIN | changes, device=device)


@pytest.mark.parametrize(
    ("assets", "matrix", "message"),
    [
        ({}, [[1, 0.9, -0.9], [0.9, 1, 0.9], [-0.9, 0.9, 1]], "not positive semi-definite"),
        ({}, [[1, 0.5, 0], [0.4, 1, 0], [0, 0, 1]], "not symmetric"),
        ({}, np.eye(3) * 0.04, "1 on its diagonal"),
        ({}, np.eye(3) * np.nan, "is null"),
        ({}, np.eye(2), "2 rows and columns, for 3 assets"),
        ({}, None, "both assets and correlation"),
        ({"vol": [0.3, -0.2, 0.4]}, np.eye(3), 'assets: column "vol", row 2'),
        ({"name": list("aab")}, {"a": [1, 0], "b": [0, 1]}, "two assets have the name"),
        ({"name": list("abc")}, {"a": [1, 0], "b": [0, 1]}, 'no column "c"'),
        ({"weight": [0, 0, 0]}, np.eye(3), "all 0"),
    ],
)
def test_a_bad_basket_is_refused_by_its_cause(device, assets, matrix, message):
    with pytest.raises(risq.InputError, match=message):
        price(BASKET, assets=ASSETS | assets, correlation=matrix, device=device)


def test_a_labelled_correlation_is_matched_by_name(device):
    cells = np.array([[1, 0.5, -0.2, 0], [0.5, 1, 0.1, 0], [-0.2, 0.1, 1, 0], [0, 0, 0, 1]])
    expected = figures(BASKET, assets=ASSETS, correlation=cells[:3, :3], device=device)
    matrix = pd.DataFrame(cells, list("xyzw"), list("xyzw")).loc[list("ywzx"), list("zxwy")]
    for assets in (ASSETS | {"name": list("xyz")}, pd.DataFrame(ASSETS, list("xyz"))):
        assert figures(BASKET, assets=assets, correlation=matrix, device=device) == expected


def test_a_lookback_with_one_date_is_a_vanilla(device):
    settings = {"strike": 80, "method": "monte_carlo", "greeks": False, "device": device}
    found = figures(PLAIN, kind="lookback_fixed", fixings=1, paths=1e3, **settings)
    assert found == pytest.approx(figures(PLAIN, paths=1e3, **settings))


def test_a_barrier_is_hit_only_when_it_is_watched(device):
    dated = BARRIER | {"fixings": 4, "greeks": False, "paths": 4096, "device": device}
    beside = price(**dated | {"spot": [89.99, 90.01]}).to_numpy()[:, 0]
    assert beside[0] == pytest.approx(beside[1], abs=0.1)
    assert price(**dated | {"spot": 89.99, "first_fixing": 0}).to_numpy()[0, 0] == 3
    assert figures(BARRIER, running_extreme=95, device=device) == figures(BARRIER, device=device)
    assert figures(BARRIER, running_extreme=80, device=device) == [0] * 8
    assert figures(BARRIER, running_extreme=90, spot=90, device=device)[0] == 3
    knocked_in = figures(BARRIER, running_extreme=80, barrier_type="down_in", device=device)
    assert knocked_in == figures(PLAIN, device=device)


def test_doubtful_books_get_a_warning():
    book = pd.DataFrame([PLAIN]).rename(columns={"dividend": "div_yield"})
    with pytest.warns(risq.InputWarning, match=r'"div_yield" is not read.* "dividend"'):
        price(book)
    with pytest.warns(risq.InputWarning, match="row 1: its volatility times"):
        price(ASIAN, vol=4, paths=16)
    with pytest.raises(risq.InputError, match=r'no column "vol".* "volatility" meant'):
        price(pd.DataFrame([PLAIN]).rename(columns={"vol": "volatility"}))
    with pytest.raises(risq.InputError, match="row 1: only European vanilla"):
        implied_volatility(BASE, style="american", price=3)


def test_books_come_in_any_form(device):
    rows = [PLAIN | {"type": " C"}, BARRIER | {"barrier_type": "Down-Out"}]
    book = pd.DataFrame(rows).assign(fixings=None, notes=[object(), 1])
    expected = [figures(option, device=device) for option in (PLAIN, BARRIER)]
    table = pa.table(book.drop(columns="notes"))
    for given in (book, book.rename(columns=str.title), table, risq.Frame(table, device=device)):
        assert price(given, paths=256, device=device).to_numpy().tolist() == expected
    replaced = price(
        book.assign(vol=9, spot=1), vol=0.25, spot=[100, 100], paths=256, device=device
    )
    assert replaced.to_numpy().tolist() == expected
    assert price(book[:0], device=device).shape == (0, 8)
    assert price(book, greeks=False, paths=16, device=device).columns == ["price", "stderr"]


def test_a_long_call_reports_progress_and_can_be_stopped(device):
    seen = []

    def stop(stage, done, total):
        if seen or stage != "computing":
            seen.append((stage, done, total))
        if len(seen) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), risq.progress(stop):
        price(ASIAN, fixings=300, paths=10**9, device=device, n_jobs=1)
    assert seen[0] == ("pricing", 0, 1000)


def test_the_command_prices_a_file_as_python_does(command, tmp_path):
    book = pd.DataFrame([PLAIN, BARRIER, BASE | HESTON, BASKET]).assign(id=["007", "b", "c", "d"])
    matrix = pd.DataFrame([[1, 0.5, -0.2], [0.5, 1, 0.1], [-0.2, 0.1, 1]], list("xyz"), list("xyz"))
    book.rename(columns=str.title).to_csv(tmp_path / "book.csv", index=False)
    pd.DataFrame(ASSETS | {"name": list("xyz")}).to_csv(tmp_path / "assets.csv", index=False)
    matrix.loc[list("zxy"), list("zxy")].to_csv(tmp_path / "matrix.csv")
    market = "--assets", "assets.csv", "--correlation", "matrix.csv"
    printed = command(
        "price", "book.csv", *market, "--paths", 512, "--seed", 3, "--sobol", "--keep", "rho"
    )
    found = pd.read_csv(io.StringIO(printed.out), dtype={"id": str})
    expected = price(book, assets=ASSETS, correlation=matrix, paths=512, random_state=3, sobol=True)
    assert list(found) == ["id", "book_rho", *expected.columns]
    assert found.id[0] == "007"
    np.testing.assert_allclose(found[expected.columns], expected.to_numpy(), rtol=1e-9)
    assert (
        'book.csv: no column "weights", which row 4' in command("price", "book.csv", status=2).err
    )
    assert "paths must be" in command("price", "absent.csv", "--paths", 1, status=2).err


def test_the_command_finds_implied_volatilities(command, tmp_path):
    pd.DataFrame([BASE | {"price": known.european(PLAIN)}]).to_csv(tmp_path / "quotes.csv")
    command("price", "quotes.csv", "--implied-vol", "-o", "vols.parquet")
    assert pd.read_parquet(tmp_path / "vols.parquet").vol[0] == pytest.approx(0.25)
    assert (
        "simulates nothing"
        in command("price", "quotes.csv", "--implied-vol", "--sobol", status=2).err
    )
