"""Prices and Greeks against formulas, published values and QuantLib."""

import numpy as np
import pandas as pd
import pytest

import option_references as known
import risq
from option_references import BASE, HESTON
from risq.options import implied_volatility, price

pytestmark = pytest.mark.usefixtures("one_thread")

PLAIN = BASE | {"vol": 0.25}
PUT = PLAIN | {"type": "put"}
BARRIER = PLAIN | {"kind": "barrier", "rebate": 3.0}
EXTREME = PLAIN | {"running_extreme": 100.0}
GEOMETRIC = PLAIN | {"kind": "asian_geometric"}
ARITHMETIC = PLAIN | {"kind": "asian_arithmetic"}
AMERICAN = PUT | {"style": "american", "exercises_per_year": 10}
STILL = {"vol": None, "v0": 0.25**2, "kappa": 1.0, "theta": 0.25**2, "vol_of_vol": 0.0, "rho": -0.5}
"""Heston's model, with a variance that does not move."""
CASES = {
    "call": (known.european, PLAIN),
    "put": (known.european, PUT),
    "down_out": (known.barrier, BARRIER | {"barrier_type": "down_out", "barrier": 90.0}),
    "beside": (known.barrier, BARRIER | {"barrier_type": "down_out", "barrier": 99.5}),
    "up_out": (known.barrier, BARRIER | {"barrier_type": "up_out", "barrier": 125.0}),
    "down_in": (known.barrier, BARRIER | PUT | {"barrier_type": "down_in", "barrier": 85.0}),
    "up_in": (known.barrier, BARRIER | PUT | {"barrier_type": "up_in", "barrier": 104.0}),
    "fixed_call": (known.lookback, EXTREME | {"kind": "lookback_fixed"}),
    "fixed_put": (known.lookback, EXTREME | PUT | {"kind": "lookback_fixed"}),
    "floating_call": (
        known.lookback,
        EXTREME | {"kind": "lookback_floating", "running_extreme": 90.0},
    ),
    "floating_put": (known.lookback, EXTREME | PUT | {"kind": "lookback_floating"}),
    "continuous": (known.geometric, GEOMETRIC),
    "from_today": (known.geometric, GEOMETRIC | {"fixings": 5, "first_fixing": 0.0}),
    "late": (known.geometric, GEOMETRIC | PUT | {"fixings": 9, "first_fixing": 0.5}),
    "heston": (known.heston, BASE | HESTON),
}
ASSETS = {"spot": [100.0, 50.0, 20.0], "vol": [0.3, 0.2, 0.4], "dividend": [0.01, 0.03, 0.0]}
CORRELATION = np.array([[1, 0.5, -0.2], [0.5, 1, 0.1], [-0.2, 0.1, 1]])
BASKET = {"kind": "basket", "type": "call", "rate": 0.06, "maturity": 0.8}


def one(option, **settings):
    table = price(option, **{"method": "monte_carlo", "device": "cpu", "paths": 2**14} | settings)
    return dict(zip(table.columns, table.to_numpy()[0], strict=True))


def assert_near(found, expected, slack=1e-4):
    assert abs(found["price"] - expected) < 4 * found["stderr"] + slack
    assert found["stderr"] < 0.03 * expected


def assert_greeks(found, expected, share):
    least = {"delta": 0.2, "gamma": 0.01, "vega": 10, "theta": 2, "rho": 10, "dividend_rho": 10}
    for name in expected.keys() & least:
        assert abs(found[name] - expected[name]) < share * max(abs(expected[name]), least[name]), (
            name
        )


@pytest.mark.parametrize("option", [PLAIN, PUT, PUT | {"rate": -0.01, "strike": 60.0}])
def test_the_formula_and_its_greeks(device, option):
    found = one(option, method="analytic", paths=100_000, device=device)
    assert found.pop("stderr") == 0
    assert found == pytest.approx(known.greeks(known.european, option), rel=1e-4)


@pytest.mark.parametrize("name", CASES)
def test_paths_give_the_price_and_greeks_of_the_closed_form(device, name):
    value, option = CASES[name]
    expected = known.greeks(value, option)
    if value is known.geometric:
        lapse = 0.004
        expected["theta"] = (value(option, lapse) - expected["price"]) / lapse
    found = one(option, sobol=True, paths=2**15, device=device)
    assert_near(found, expected["price"], 2e-4)
    assert_greeks(found, expected, 0.1 if name == "heston" else 0.04)


@pytest.mark.parametrize("name", ["up_out", "beside", "down_in", "floating_call", "fixed_put"])
@pytest.mark.parametrize("steps", [1, 3, 40])
def test_a_continuous_watch_matches_the_closed_form_on_a_coarse_grid(device, name, steps):
    value, option = CASES[name]
    option = option | {"rate": 0.3}  # so that the time of a rebate matters
    assert_near(one(option, steps=steps, sobol=True, greeks=False, device=device), value(option))


@pytest.mark.parametrize("name", ["call", "up_out", "down_in", "fixed_call", "from_today", "late"])
def test_heston_without_noise_is_black_scholes(device, name):
    value, option = CASES[name]
    settings = {"sobol": True, "steps": 8, "paths": 2**15, "device": device}
    found, plain = one(option | STILL, **settings), one(option, **settings)
    assert_near(found, value(option), 2e-3)
    del plain["vega"]
    assert_greeks(found, plain, 0.2 if value is known.geometric else 0.1)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_heston_where_the_variance_reaches_zero(device, dtype):
    option = BASE | {"v0": 0.04, "kappa": 0.5, "theta": 0.04, "vol_of_vol": 1.0, "rho": -0.9}
    found = one(option, sobol=True, greeks=False, dtype=dtype, device=device)
    assert_near(found, known.heston(option))


def test_an_asians_theta_is_the_change_as_its_dates_come_nearer(device):
    settings = {"sobol": True, "paths": 2**16, "steps": 8, "device": device}
    for model in ({}, {"vol": None} | HESTON):
        option = ARITHMETIC | model | {"fixings": 3, "first_fixing": 0.4}
        sooner, later = (
            one(
                option | {"maturity": 0.8 + lapse, "first_fixing": 0.4 + lapse},
                greeks=False,
                **settings,
            )
            for lapse in (-0.05, 0.05)
        )
        expected = (sooner["price"] - later["price"]) / 0.1
        assert one(option, **settings)["theta"] == pytest.approx(expected, rel=0.08)


def test_an_arithmetic_average_with_a_fixing_today_is_a_share_of_a_vanilla(device):
    def value(option, fixed):
        return known.european(option | {"strike": 2 * option["strike"] - fixed}) / 2

    expected = known.greeks(lambda option: value(option, option["spot"]), PLAIN)
    found = one(
        ARITHMETIC | {"fixings": 2, "first_fixing": 0}, sobol=True, paths=2**16, device=device
    )
    assert_near(found, expected["price"])
    assert_greeks(found, expected, 0.02)


@pytest.mark.parametrize("kind", ["asian_arithmetic", "lookback_fixed", "barrier"])
def test_dates_are_watched_as_a_plain_simulation_watches_them(device, kind):
    option = BARRIER | {
        "kind": kind,
        "fixings": 4,
        "first_fixing": 0.5,
        "barrier_type": "up_out",
        "barrier": 120,
    }
    times = known.fixing_times(option)
    moves = np.random.default_rng(0).normal(size=(100_000, 4)) * np.diff(times, prepend=0) ** 0.5
    prices = 100 * np.exp(known.drift(option) * times + 0.25 * moves.cumsum(axis=1))
    level = {"asian_arithmetic": prices.mean(axis=1), "lookback_fixed": prices.max(axis=1)}
    paid = known.discount(option) * np.maximum(level.get(kind, prices[:, -1]) - 102, 0)
    if kind == "barrier":
        hits = prices >= 120
        paid = np.where(hits.any(axis=1), 3 * np.exp(-0.06 * times[hits.argmax(axis=1)]), paid)
    found = one(option, sobol=True, greeks=False, device=device)
    assert_near(found, paid.mean(), 3 * paid.std() / len(paid) ** 0.5)


@pytest.mark.parametrize("changes", [{}, {"type": "call", "dividend": 0.1}])
def test_early_exercise_matches_backward_induction(device, changes):
    option = AMERICAN | changes
    expected = known.greeks(known.bermudan, option | {"dates": 8})
    found = one(option, paths=2**16, device=device)
    assert expected["price"] > known.european(option) + 0.2
    assert_near(found, expected["price"], 1e-3)
    assert_greeks(found, expected, 0.06)
    still = one(option | STILL, greeks=False, sobol=True, steps=8, paths=2**15, device=device)
    assert_near(still, expected["price"], 0.01)


@pytest.mark.parametrize("model", [{}, STILL], ids=["plain", "heston"])
def test_the_greeks_of_frequent_exercise_match_a_tree(device, model):
    option = PUT | {"style": "american", "spot": 92.0, "dividend": 0.0}
    expected = known.greeks(known.american, option)
    del expected["gamma"]
    if model:
        option |= model | {"kappa": 0.0, "exercises_per_year": 50}
    found = one(option, paths=2**14, sobol=True, steps=8, device=device)
    assert_near(found, expected["price"], 0.05)
    assert_greeks(found, expected, 0.2 if model else 0.05)


def test_a_call_without_dividends_is_never_exercised_early(device):
    option = AMERICAN | {"type": "call", "dividend": 0.0}
    assert one(option, greeks=False, device=device)["price"] == pytest.approx(
        known.european(option), abs=1e-4
    )


def test_only_an_american_option_can_be_exercised_today(device):
    deep = AMERICAN | {"spot": 50.0}
    found = one(deep, paths=1024, device=device)
    assert (found["price"], found["delta"], found["stderr"], found["vega"]) == (52, -1, 0, 0)
    waiting = one(deep | {"style": "bermudan"}, paths=1024, device=device)
    assert_near(waiting, known.bermudan(deep | {"dates": 8}))


def test_baskets_match_the_option_to_exchange_two_assets(device):
    assets = ASSETS | {"spread": [1, -2, 0], "pair": [1, 2, None], "alone": [0, 2, 0]}
    book = {
        "kind": ["basket", "best_of", "worst_of", "basket"],
        "weights": ["spread", "pair", "pair", "alone"],
        "strike": [0, 0, 0, 102],
    }
    found = price(
        BASKET | book,
        assets=assets,
        correlation=CORRELATION,
        sobol=True,
        paths=2**15,
        device=device,
    )
    rows = [dict(zip(found.columns, row, strict=True)) for row in found.to_numpy()]
    first, second = 100 * np.exp(-0.8 * np.array([0.01, 0.03]))
    exchange = known.lognormal(1, first, second, (0.3**2 + 0.2**2 - 0.3 * 0.2) * 0.8)
    alone = known.greeks(known.european, PLAIN | {"vol": 0.2, "dividend": 0.03})
    for row, expected in zip(
        rows, [exchange, second + exchange, first - exchange, alone["price"]], strict=True
    ):
        assert_near(row, expected)
    assert rows[0]["delta"] == pytest.approx(exchange / 200, rel=0.01)
    assert_greeks(rows[3], alone, 0.01)


def test_a_baskets_control_changes_only_its_error(device):
    market = {
        "assets": ASSETS | {"weight": [0.4, 0.8, 1]},
        "correlation": CORRELATION,
        "greeks": False,
    }
    plain = one(
        BASKET | {"strike": 100}, **market, control_variate=False, sobol=True, device=device
    )
    controlled = one(BASKET | {"strike": 100}, **market, device=device)
    assert_near(controlled, plain["price"], 3 * plain["stderr"])


def test_assets_that_move_as_one_are_one_asset(device):
    many = {
        "spot": [1.0] * 70,
        "vol": [0.25] * 70,
        "dividend": [0.02] * 70,
        "weight": [100 / 70] * 70,
    }
    settings = {"greeks": False, "sobol": True, "device": device}
    option = BASKET | {"strike": 102}
    found = one(
        option,
        assets=many,
        correlation=np.ones((70, 70)),
        control_variate=False,
        paths=4096,
        **settings,
    )
    assert_near(found, known.european(PLAIN))
    pair = {name: [value] * 2 for name, value in (BASE | HESTON).items()} | {"weight": [1e-9, 1]}
    found = one(option, assets=pair, correlation=CORRELATION[:2, :2], steps=20, **settings)
    assert_near(found, known.heston(BASE | HESTON))


@pytest.mark.parametrize(
    "settings",
    [{"antithetic": False, "control_variate": False}, {}, {"sobol": True}],
    ids=["plain", "usual", "sobol"],
)
def test_intervals_cover_the_closed_forms_as_often_as_they_claim(device, settings):
    cases = [CASES[name] for name in ("call", "up_out", "floating_put", "from_today")]
    book = risq.Frame(pd.DataFrame([option for _, option in cases]))
    expected = np.array([value(option) for value, option in cases])
    common = {"method": "monte_carlo", "paths": 4096, "greeks": False, "device": device}
    results = np.array(
        [price(book, random_state=seed, **common, **settings).to_numpy() for seed in range(300)]
    )
    scores = (results[..., 0] - expected) / results[..., 1]
    covered = (np.abs(scores) < 1.96).mean(axis=0)
    assert ((covered > 0.9) & (covered < 0.985)).all()
    assert abs(covered.mean() - 0.95) < 0.025


def test_intervals_allow_for_events_that_few_paths_meet(device):
    far = [PLAIN | {"strike": strike} for strike in (40.0, 250.0)]
    walls = [BARRIER | {"barrier_type": "up_out", "barrier": level} for level in (230.0, 290.0)]
    expected = [*map(known.european, far), *map(known.barrier, walls)]
    book = risq.Frame(pd.DataFrame(far + walls))
    common = {"method": "monte_carlo", "paths": 4096, "greeks": False, "device": device}
    results = np.array([price(book, random_state=seed, **common).to_numpy() for seed in range(100)])
    assert ((np.abs(results[..., 0] - expected) < 1.96 * results[..., 1]).mean(axis=0) > 0.88).all()


def test_each_way_to_reduce_the_variance_does(device):
    def error(**settings):
        plain = {"antithetic": False, "control_variate": False, "greeks": False, "device": device}
        return one(ARITHMETIC | {"fixings": 50}, **plain | settings)["stderr"]

    assert error(antithetic=True) < 0.9 * error()
    assert error(control_variate=True) < error() / 15
    assert error(sobol=True) < error() / 6


MIXED = [option for _, option in CASES.values()] + [
    AMERICAN,
    ARITHMETIC,
    AMERICAN | {"vol": None} | HESTON,
]


@pytest.mark.parametrize("sobol", [False, True])
def test_a_price_depends_on_neither_the_book_nor_the_machine(device, sobol):
    settings = {"method": "monte_carlo", "paths": 1500, "sobol": sobol, "steps": 6}
    book = pd.DataFrame(MIXED)
    whole = price(book, **settings, device=device).to_numpy()
    backwards = price(book[::-1], **settings, device=device, n_jobs=3).to_numpy()
    assert (whole == backwards[::-1]).all()
    for row in (4, 12, 15):
        assert (
            price(book[row : row + 1], **settings, device=device).to_numpy() == whole[row]
        ).all()
    for other in ({"device": "cpu"}, {"device": device, "dtype": "float64"}):
        prices = price(book, **settings, **other, greeks=False).to_numpy()[:, 0]
        allowed = np.where(book["style"].isna(), 0.002, 0.3) * whole[:, 1] + 1e-5
        assert (np.abs(prices - whole[:, 0]) < allowed).all()


def test_the_published_values(shared, device):
    book = pd.read_csv(shared / "data/options/reference_values.csv")
    is_price = book.quantity == "price"
    found = price(
        book[is_price], method="monte_carlo", paths=2**13, sobol=True, greeks=False, device=device
    )
    values, errors = found.to_numpy().T
    assert (abs(values - book.value[is_price]) < book.tolerance[is_price] + 4 * errors).all()
    plain = book[(book.kind == "vanilla") & (book["style"] == "european")]
    found = price(plain, device=device)
    for row, (name, value) in enumerate(zip(plain.quantity, plain.value, strict=True)):
        assert found[name].to_numpy()[row] == pytest.approx(value, abs=1e-4)


def test_quantlib_agrees_where_there_is_no_closed_form(device):
    ql = pytest.importorskip("QuantLib")
    today, days = ql.Date(1, 1, 2025), ql.Actual365Fixed()
    ql.Settings.instance().evaluationDate = today
    end, spot = today + 292, ql.QuoteHandle(ql.SimpleQuote(100))
    rate, dividend = (
        ql.YieldTermStructureHandle(ql.FlatForward(today, each, days)) for each in (0.06, 0.02)
    )
    vol = ql.BlackVolTermStructureHandle(ql.BlackConstantVol(today, ql.NullCalendar(), 0.25, days))
    plain = ql.BlackScholesMertonProcess(spot, dividend, rate, vol)
    heston = ql.HestonProcess(rate, dividend, spot, *HESTON.values())
    put, once = ql.PlainVanillaPayoff(ql.Option.Put, 102), ql.EuropeanExercise(end)
    dates, model = [today + 73 * (i + 1) for i in range(4)], ql.HestonModel(heston)
    stochastic = BASE | HESTON | {"type": "put"}
    cases = [
        (
            ARITHMETIC | PUT | {"fixings": 4},
            ql.DiscreteAveragingAsianOption(ql.Average.Arithmetic, 0, 0, dates, put, once),
            ql.MCDiscreteArithmeticAPEngine(
                plain, "ld", requiredSamples=2**14, controlVariate=True
            ),
        ),
        (
            stochastic | {"kind": "asian_geometric", "fixings": 4},
            ql.DiscreteAveragingAsianOption(ql.Average.Geometric, 1, 0, dates, put, once),
            ql.AnalyticDiscreteGeometricAveragePriceAsianHestonEngine(heston),
        ),
        (
            stochastic | {"kind": "barrier", "barrier_type": "up_out", "barrier": 115},
            ql.BarrierOption(ql.Barrier.UpOut, 115, 0, put, once),
            ql.FdHestonBarrierEngine(model, 40, 100, 30),
        ),
        (
            stochastic | {"style": "bermudan", "exercises_per_year": 5},
            ql.VanillaOption(put, ql.BermudanExercise(dates)),
            ql.FdHestonVanillaEngine(model, 40, 100, 30),
        ),
    ]
    for option, theirs, engine in cases:
        theirs.setPricingEngine(engine)
        assert_near(
            one(option, sobol=True, greeks=False, paths=2**15, device=device), theirs.NPV(), 0.005
        )


def test_implied_volatility_undoes_the_formula_far_from_the_money(device):
    random = np.random.default_rng(0)
    vol, years = 10 ** random.uniform(-3, 0.4, 5000), 10 ** random.uniform(-3, 1, 5000)
    away = np.clip(random.uniform(-30, 30, 5000) * vol * years**0.5, -20, 20)
    book = BASE | {"maturity": years, "strike": 100 * np.exp(0.04 * years + away)}
    book["type"] = np.where(away > 0, "call", "put")
    prices = price(book, vol=vol, device=device)["price"]
    assert prices.to_numpy().min() < 1e-190
    found = implied_volatility(book, price=prices, device=device)
    np.testing.assert_allclose(found["vol"].to_numpy(), vol, rtol=1e-9)


def test_implied_volatility_in_the_money_and_at_the_bounds(device):
    book = BASE | {"strike": 80.0}
    held = 100 * np.exp(-0.02 * 0.8)
    floor = held - 80 * known.discount(book)
    prices = [known.european(book | {"vol": 0.3}), floor, None, floor - 0.01, held + 1e-9, -1]
    with pytest.warns(risq.InputWarning, match="no volatility gives the price of row 4"):
        found = implied_volatility(book, price=prices, device=device)["vol"].to_numpy()
    np.testing.assert_allclose(found, [0.3, 0, *[np.nan] * 4], rtol=1e-12)


def test_a_book_on_the_card_is_answered_there(cuda):
    book = risq.Frame(pd.DataFrame(MIXED), device=cuda)
    assert price(book, paths=64).device == book.device
    assert price(pd.DataFrame(MIXED), paths=64, device=cuda).device == "cpu"
