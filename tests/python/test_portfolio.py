"""Covariances, value at risk and credit loss, against pandas, scikit-learn and closed forms."""

import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats
from sklearn.covariance import ledoit_wolf as their_ledoit_wolf

import risq
from risq.portfolio import (
    correlation,
    covariance,
    credit_loss,
    ledoit_wolf,
    repair_covariance,
    value_at_risk,
)

pytestmark = pytest.mark.usefixtures("one_thread")

IMPOSSIBLE = np.array([[1, 0.9, -0.9], [0.9, 1, 0.9], [-0.9, 0.9, 1]])
BOOK = {"a": 100.0, "b": -40.0, "d": 70.0}


def returns_of(rows=400, gaps=0.0, seed=0):
    rng = np.random.default_rng(seed)
    values = (rng.standard_normal((rows, 1)) + rng.standard_normal((rows, 6))) * np.arange(1, 7)
    values[rng.random(values.shape) < gaps] = np.nan
    return pd.DataFrame(values / 200, columns=list("abcdef"))


def assert_adds_up(risk):
    for name in ("expected_loss", "value_at_risk", "expected_shortfall"):
        total = risk.contributions[name].to_numpy().sum()
        assert total == pytest.approx(getattr(risk, name), rel=1e-10, abs=1e-12)


@pytest.mark.parametrize("gaps", [0, 0.3])
def test_covariances_and_correlations_are_those_of_pandas(device, gaps):
    table = returns_of(gaps=gaps) + 100
    if gaps:
        table["b"] = returns_of()["b"] + 100
        table.loc[:380, "e"] = table.loc[300:, "f"] = np.nan
    for least in (2, 15):
        options = {"min_periods": least, "device": device}
        moving = (table - 100).ewm(halflife=20, min_periods=least)
        for ours, theirs in (
            (covariance(table, **options), table.cov(min_periods=least)),
            (correlation(table, **options), table.corr(min_periods=least)),
            (covariance(table, "ewma", halflife=20, **options), moving.cov().loc[399]),
            (correlation(table, "ewma", halflife=20, **options), moving.corr().loc[399]),
        ):
            pd.testing.assert_frame_equal(ours, theirs, rtol=1e-8, atol=0)


def test_a_flat_column_has_no_correlation(device):
    table = returns_of(gaps=0.1).assign(a=0.1)
    table.loc[:199, "b"] = 0.3
    table.loc[200:, "c"] = np.nan
    assert (covariance(table, device=device)["a"] == 0).all()
    for method in ("sample", "ewma", "ledoit_wolf"):
        assert correlation(table, method, device=device)["a"].isna().all()
    assert np.isnan(correlation(table, device=device).loc["b", "c"])


@pytest.mark.parametrize("shape", [(400, 6), (4, 6), (50, 1)])
def test_ledoit_wolf_is_that_of_scikit_learn(device, shape):
    values = returns_of().to_numpy()[: shape[0], : shape[1]]
    (ours, share), (theirs, their_share) = (
        ledoit_wolf(values, device=device),
        their_ledoit_wolf(values),
    )
    assert share == pytest.approx(their_share, rel=1e-10)
    assert_allclose(ours, theirs, rtol=1e-10)


def test_ledoit_wolf_keeps_the_variances_over_gaps_and_stays_definite(device):
    table = returns_of(30, gaps=0.4)
    filled = ((table - table.mean()) * np.sqrt(len(table) / table.count())).fillna(0)
    matrix = covariance(table, "ledoit_wolf", device=device)
    assert_allclose(matrix, their_ledoit_wolf(filled)[0], rtol=1e-10)
    assert np.trace(matrix) == pytest.approx(table.var(ddof=0).sum())
    assert np.linalg.eigvalsh(matrix).min() > 0


def test_a_matrix_that_gaps_have_spoilt_is_refused_until_it_is_repaired(device):
    table, amounts = returns_of(12, gaps=0.35, seed=1), np.ones(6)
    matrix = covariance(table)
    assert np.linalg.eigvalsh(matrix).min() < 0
    for method in ("normal", "monte_carlo"):
        with pytest.raises(
            risq.InputError, match=r"not positive semi-definite.*portfolio\.repair_covariance"
        ):
            value_at_risk(amounts, table, method=method, device=device)
    repaired = repair_covariance(matrix)
    assert (np.diag(repaired) == np.diag(matrix)).all()
    assert value_at_risk(amounts, covariance=repaired, device=device).value_at_risk > 0
    assert_allclose(repair_covariance(repaired), repaired, rtol=1e-12)


def test_repair_gives_the_published_matrix():
    """The example of Rebonato and Jaeckel's spectral method."""
    repaired = repair_covariance([[1, 0.9, 0.7], [0.9, 1, 0.3], [0.7, 0.3, 1]])
    assert_allclose(repaired[np.triu_indices(3, 1)], [0.89402, 0.69632, 0.30097], atol=1e-5)
    assert (repair_covariance([[4, np.nan], [np.nan, 1]]) == np.diag([4, 1])).all()


@pytest.mark.parametrize("level", [0.5, 0.95, 0.9963])
def test_historical_risk_is_the_quantile_and_the_mean_beyond_it(device, level):
    table = returns_of()
    by_position = -table[list(BOOK)] * pd.Series(BOOK) * 2
    losses = by_position.sum(axis=1)
    risk = value_at_risk(BOOK, table.assign(note="text"), level=level, horizon=4, device=device)
    size = 400 * (1 - level)
    weights = np.clip(size - (losses.rank(ascending=False) - 1), 0, 1) / size
    assert risk.value_at_risk == pytest.approx(losses.quantile(level))
    assert risk.volatility == pytest.approx(losses.std())
    assert_allclose(risk.contributions["expected_shortfall"], weights @ by_position)
    assert list(risk.contributions["position"]) == list(BOOK)
    assert_adds_up(risk)


def test_history_leaves_out_the_rows_in_which_a_position_has_no_return(device):
    table = returns_of(gaps=0.05)
    with pytest.warns(risq.InputWarning, match=r"\d+ of 400 rows are left out"):
        risk = value_at_risk([100, -40, 0, 70, 0, 0], table, device=device)
    whole = value_at_risk(BOOK, table[list(BOOK)].dropna())
    assert (risk.value_at_risk, risk.scenarios) == (whole.value_at_risk, whole.scenarios)
    assert_adds_up(risk)


def test_normal_contributions_are_the_derivatives_by_each_position(device):
    matrix, book = returns_of().cov(), pd.Series(BOOK)[::-1]
    means = pd.Series(np.arange(6) / 1000, index=matrix.index)

    def formula(amounts):
        variance = amounts @ matrix.loc[amounts.index, amounts.index] @ amounts
        return stats.norm.ppf(0.975) * np.sqrt(10 * variance) - 10 * (amounts * means).sum()

    risk = value_at_risk(
        book, covariance=matrix[::-1], means=means, level=0.975, horizon=10, device=device
    )
    slopes = [(formula(book * (1 + 1e-7 * row)) - formula(book)) / 1e-7 for row in np.eye(3)]
    assert risk.value_at_risk == pytest.approx(formula(book))
    assert_allclose(risk.contributions["value_at_risk"], slopes, rtol=1e-5)
    assert_adds_up(risk)


@pytest.mark.parametrize("freedom", [None, 5])
def test_a_simulation_meets_the_closed_form(device, freedom):
    matrix = returns_of().cov()
    exact = value_at_risk(BOOK, covariance=matrix)
    law = stats.t(freedom, scale=np.sqrt(1 - 2 / freedom)) if freedom else stats.norm()
    risk = value_at_risk(
        BOOK, covariance=matrix, method="monte_carlo", degrees_of_freedom=freedom, device=device
    )
    shortfall = law.expect(lb=law.ppf(0.99)) / 0.01 * exact.volatility
    assert (
        abs(risk.value_at_risk - law.ppf(0.99) * exact.volatility) < 3 * risk.value_at_risk_stderr
    )
    assert abs(risk.expected_shortfall - shortfall) < 3 * risk.expected_shortfall_stderr
    for name in ("value_at_risk", "expected_shortfall"):
        shares = [
            each.contributions[name].to_numpy() / getattr(each, name) for each in (risk, exact)
        ]
        assert_allclose(*shares, atol=0.02)
    assert_adds_up(risk)


def test_standard_errors_are_the_spread_over_seeds():
    runs = [
        value_at_risk(
            [1], covariance=[[1]], method="monte_carlo", scenarios=5000, random_state=seed
        )
        for seed in range(150)
    ]
    for name in ("value_at_risk", "expected_shortfall"):
        stated = np.mean([getattr(run, f"{name}_stderr") for run in runs])
        assert stated == pytest.approx(np.std([getattr(run, name) for run in runs]), rel=0.2)


def test_a_singular_matrix_is_allowed(device):
    for matrix in (np.ones((3, 3)), np.cov(returns_of(3).T).astype(np.float32), np.zeros((2, 2))):
        amounts = np.arange(len(matrix)) + 1.0
        risk = value_at_risk(amounts, covariance=matrix, method="monte_carlo", device=device)
        assert risk.volatility == pytest.approx(np.sqrt(amounts @ matrix @ amounts), rel=0.01)


def test_a_scenario_is_the_same_whatever_the_count_threads_or_device(device):
    def simulate(**options):
        market = value_at_risk(
            BOOK, returns_of(), method="monte_carlo", degrees_of_freedom=4, level=0.9, **options
        )
        credit = credit_loss(np.arange(50), 0.1, correlation=0.2, level=0.9, **options)
        return market.losses.to_numpy()[:500], credit.losses.to_numpy()[:500]

    few = simulate(scenarios=500, n_jobs=1, device="cpu")
    assert_allclose(simulate(scenarios=9001, n_jobs=3, device=device), few, rtol=1e-9, atol=1e-12)
    assert not np.allclose(simulate(scenarios=500, random_state=1), few)


def test_a_large_even_book_follows_vasiceks_formula(device):
    risk = credit_loss(
        np.full(2000, 1 / 2000),
        0.02,
        0.45,
        correlation=0.15,
        level=0.99,
        scenarios=20_000,
        device=device,
    )

    def vasicek(level):
        shifted = stats.norm.ppf(0.02) + np.sqrt(0.15) * stats.norm.ppf(level)
        return 0.45 * stats.norm.cdf(shifted / np.sqrt(0.85))

    assert risk.expected_loss == pytest.approx(0.009)
    assert abs(risk.value_at_risk - vasicek(0.99)) < 3 * risk.value_at_risk_stderr
    shortfall = integrate.quad(vasicek, 0.99, 1)[0] / 0.01
    assert abs(risk.expected_shortfall - shortfall) < 3 * risk.expected_shortfall_stderr
    assert risk.value_at_risk_stderr < 0.03 * risk.value_at_risk
    assert_adds_up(risk)


def test_a_small_book_in_sectors_matches_every_outcomes_probability(device):
    amounts, chances = np.array([1, 2, 4, 8, 16.0]), np.array([0.3, 0.2, 0.05, 0.1, 0.04])
    correlations, sectors = np.array([0.1, 0.5, 0.3, 0.2, 0.6]), np.array([0, 1, 1, 0, 1])
    nodes, weights = np.polynomial.hermite_e.hermegauss(40)
    first, second = (each.ravel() for each in np.meshgrid(nodes, nodes))
    factors = np.stack([first, -0.6 * first + 0.8 * second], axis=1)[:, sectors]
    given = stats.norm.cdf(
        (stats.norm.ppf(chances) - np.sqrt(correlations) * factors) / np.sqrt(1 - correlations)
    )
    outcomes = np.array(list(itertools.product((0, 1), repeat=5)))[:, ::-1]  # by ascending loss
    likelihoods = np.where(outcomes[:, None], given, 1 - given).prod(axis=2)
    exact = likelihoods @ np.outer(weights, weights).ravel() / (2 * np.pi)
    beyond = np.clip(exact.cumsum() - 0.97, 0, exact) / 0.03

    risk = credit_loss(
        2 * amounts,
        np.stack([1 - chances, chances], axis=1),
        0.5,
        correlation=correlations,
        sector=np.array(["oil", "air"])[sectors],
        sector_correlation=pd.DataFrame({"air": [1, 0, -0.6], "x": [0, 1, 0], "oil": [-0.6, 0, 1]}),
        level=0.97,
        scenarios=400_000,
        device=device,
    )
    seen = np.bincount(risk.losses.to_numpy().astype(int), minlength=32) / 400_000
    assert (np.abs(seen - exact) < 4 * np.sqrt(exact / 400_000)).all()
    assert risk.value_at_risk == np.flatnonzero(beyond)[0]
    assert_allclose(risk.contributions["expected_shortfall"], beyond @ outcomes * amounts, atol=0.1)
    assert_adds_up(risk)


def test_sectors_that_are_named_by_integers_go_by_name(device):
    between = np.array([[1, 0.9, 0], [0.9, 1, 0], [0, 0, 1]])
    named = pd.DataFrame(between, columns=[1, 2, 3])
    by_name = loans(sector=[1, 2], sector_correlation=named, device=device)
    by_place = loans(sector=[0, 1], sector_correlation=between, device=device)
    assert (by_name.losses.to_numpy() == by_place.losses.to_numpy()).all()


def test_series_of_loans_are_matched_by_their_labels():
    exposure = pd.Series({"x": 100, "y": 1})
    risk = credit_loss(exposure, pd.Series({"y": 0.5, "x": 0.01}), correlation=0.1)
    assert (risk.expected_loss, risk.computed_on) == (1.5, "cpu")
    assert list(risk.contributions["loan"]) == ["x", "y"]
    with pytest.raises(risq.InputError, match="Series with different labels"):
        credit_loss(exposure, pd.Series([0.5, 0.01]), correlation=0.1)


def test_inputs_that_look_mistaken_get_a_warning():
    with pytest.warns(risq.InputWarning, match="second class is the good one"):
        loans(default_probability=np.array([[0.1, 0.9], [0.2, 0.8]]))
    with pytest.warns(risq.InputWarning, match="as prices would"):
        value_at_risk(BOOK, 50 * (1 + returns_of()).cumprod())


def test_a_models_probabilities_stay_on_the_card(cuda):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((20_000, 3))
    model = risq.LogisticRegression().fit(x, x[:, 0] + rng.standard_normal(len(x)) > 2.5)
    chances = model.predict_proba(risq.Frame(x, device=cuda))
    risk = credit_loss(1000, chances, 0.4, correlation=0.1, scenarios=5000)
    assert risk.contributions.device == risk.losses.device == "cuda:0"
    assert risq.last_usage().bytes_downloaded < 10_000
    assert risk.expected_loss == pytest.approx(400 * model.predict_proba(x)[:, 1].sum())
    assert covariance(risq.Frame(x, device=cuda)).device == "cuda:0"


def test_a_simulation_can_be_cancelled_and_warns_when_it_is_too_short():
    def stop(*_):
        raise KeyboardInterrupt

    with risq.progress(stop), pytest.raises(KeyboardInterrupt):
        credit_loss(np.ones(10**5), 0.1, correlation=0.1, scenarios=10**6)
    with pytest.warns(risq.InputWarning, match="It takes 1000 or more"):
        credit_loss(1, 0.1, correlation=0.1, scenarios=999)


def loans(**changes):
    usual = {"exposure": [1, 2], "default_probability": 0.1, "correlation": 0.1}
    return credit_loss(**usual | changes)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: covariance(returns_of(), "shrunk"), '"sample", "ewma" or "ledoit_wolf"'),
        (lambda: covariance(returns_of(), halflife=5), 'needs the method "ewma"'),
        (lambda: covariance(returns_of(), "ewma", decay=94), "at most 1, not 94"),
        (lambda: covariance(returns_of(1)), "2 rows of returns or more"),
        (lambda: covariance({"a": [1, np.inf]}), 'column "a", row 2: the value is infinity'),
        (lambda: covariance({"day": np.arange(2).astype("M8[D]")}), 'column "day" is date'),
        (lambda: covariance(np.zeros((2, 8193))), "at most 8192 assets"),
        (lambda: ledoit_wolf(returns_of().assign(c=np.nan)), 'column "c" has 0 values'),
        (lambda: covariance(returns_of().stack()), "Use unstack"),
        (
            lambda: covariance(
                returns_of().set_axis(pd.date_range("2020", periods=400)[::-1]), "ewma"
            ),
            "oldest row first",
        ),
        (lambda: loans(default_probability=np.full((2, 2), 0.1)), "do not add up to 1"),
        (lambda: value_at_risk(BOOK), "either returns or covariance"),
        (lambda: value_at_risk({"z": 1}, returns_of()), 'returns: no column "z"'),
        (lambda: value_at_risk([1, 2], returns_of()), "2 positions, and 6 columns"),
        (lambda: value_at_risk({"a": np.nan}, returns_of()), 'that of "a" is null'),
        (lambda: value_at_risk(BOOK, returns_of(), level=0.01), "it is 0.99"),
        (
            lambda: value_at_risk(BOOK, returns_of(), random_state=1),
            'need the method "monte_carlo"',
        ),
        (lambda: value_at_risk(BOOK, returns_of().assign(b=np.nan)), '"b" lacks 400 of 400'),
        (lambda: value_at_risk([1, 1], covariance=[[1, 0], [0.5, 1]]), "not symmetric"),
        (lambda: value_at_risk([1, 1], covariance=[[1, 0], [0, -1]]), "0 or more, not -1"),
        (lambda: value_at_risk([1, 1], covariance=[[0, 1], [1, 1]]), "has no variance"),
        (lambda: value_at_risk([1, 1], covariance=np.ones((3, 2))), "must be square"),
        (lambda: loans(default_probability=[0.1, 5]), "row 2: it must be from 0 to 1, not 5"),
        (lambda: loans(exposure=[1, None]), "exposure, row 2: the value is null"),
        (lambda: loans(correlation=-0.1), "correlation must be from 0 to 1"),
        (lambda: loans(loss_given_default=[1, 1, 1]), "3 rows, and there are 2 loans"),
        (lambda: loans(sector=[0, 1]), "both sector and sector_correlation"),
        (lambda: loans(sector=[0, 2], sector_correlation=np.eye(2)), "from 0 to 1, and this is 2"),
        (lambda: loans(sector="oil", sector_correlation={"air": [1]}), 'no column "oil"'),
        (lambda: loans(sector=0, sector_correlation=[[2]]), "2 with itself"),
        (lambda: loans(sector=0, sector_correlation=IMPOSSIBLE), "not positive semi-definite"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, message):
    with pytest.raises(risq.InputError, match=message):
        call()
