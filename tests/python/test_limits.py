"""The table of docs/limits.md. Most cases run in a child, with little memory and processor time."""

import asyncio
import json
import os
import resource
import signal
import socket
import subprocess
import sys
import warnings

import numpy as np
import pyarrow as pa
import pytest
import scipy.sparse
import scipy.stats

import risq
import risq.xgboost as xgb
import serving
from forking import in_child
from risq import (
    DBSCAN,
    PCA,
    UMAP,
    BoostedClassifier,
    BoostedRegressor,
    CalibratedClassifierCV,
    CorrelationThreshold,
    Frame,
    IsolationForest,
    KMeans,
    KNeighborsClassifier,
    LogisticRegression,
    OneHotEncoder,
    RandomForestClassifier,
    Ridge,
    SelectKBest,
    StandardScaler,
    TargetEncoder,
    TruncatedSVD,
    WoeEncoder,
    metrics,
    portfolio,
)
from risq.factors import Panel, evaluate, mine
from risq.files.sql import query
from risq.graph import Graph
from risq.job import parse_job
from risq.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    RandomizedSearchCV,
    StratifiedKFold,
    TimeSeriesSplit,
)

HUGE = 2**31 - 1
MOST_REPEATS = 10**7
X = np.random.default_rng(0).normal(size=(60, 3))
Y = np.arange(60) % 2
EVENTS = pa.table({"time": pa.array(range(60), pa.timestamp("s")), "x": X[:, 0], "y": Y})
PRICES = {"date": np.arange(600) // 10, "symbol": np.arange(600) % 10, "close": np.arange(1.0, 601)}
THOUSAND_CUBED = {name: [*range(1, 1001)] for name in ("max_depth", "n_estimators", "max_leaves")}


def zeros(*shape):
    """They take no memory."""
    return np.broadcast_to(np.float32(0), shape)


def classes(count):
    return np.arange(2.0 * count)[:, None], np.arange(2 * count) // 2


def wide(columns):
    return zeros(4, columns), Y[:4]


def feature(text):
    return risq.Features({"f": text}, time="time").transform(EVENTS)


def job(lists, length, ending=""):
    name = "_".join(f"{{{each}}}" for each in lists)
    listed = "".join(f"{each} = {list(range(length))}\n" for each in lists)
    return parse_job(f'label = "y"\n[lists]\n{listed}[features]\n"f{name}" = "1{ending}"')


def search(**table):
    return risq.Scorer(label="y", ignore=["time"], search=table).fit(EVENTS)


def self_join(rows):
    return Frame({"key": zeros(rows)}).join({"key": zeros(rows)}, on="key")


def diagonal(side):
    return Panel({"date": np.arange(side), "symbol": np.arange(side), "close": np.ones(side)})


def symbols(count):
    date, symbol = np.indices((3, count))
    return {"date": date.ravel(), "symbol": symbol.ravel(), "close": np.ones(3 * count)}


def price(**options):
    market = {"type": "put", "spot": 36, "strike": 40, "rate": 0.06, "maturity": 1, "vol": 0.2}
    return risq.options.price(**market | options)


def basket(assets):
    table = dict.fromkeys(("spot", "vol", "weight"), np.ones(assets))
    return price(
        kind="basket", spot=None, vol=None, assets=table, correlation=np.eye(min(assets, 257))
    )


def credit(**options):
    loans = {"exposure": [1, 1], "default_probability": 0.1, "loss_given_default": 0.4}
    return portfolio.credit_loss(**loans, correlation=0.1, **options)


def value_at_risk(scenarios):
    return portfolio.value_at_risk([1, 1, 1], X, method="monte_carlo", scenarios=scenarios)


def event(**fields):
    return serving.some_events(1)[0] | fields


def padded_event(size):
    return json.dumps(event(id=size)).encode().ljust(size)


def nested_event(levels):
    inner = json.loads("[" * (levels - 1) + "]" * (levels - 1))
    return json.dumps(event(id=levels, extra=inner)).encode()


def named_event(length):
    return json.dumps(event(id="\u00e9" * length)).encode()


def event_list(count):
    first = event()
    return json.dumps([first | {"id": 1000 + i} for i in range(count)]).encode()


# What makes a body of a size; the limit; and past it, the status and the cause.
SERVED = {
    "bytes": (padded_event, 16 << 20, 413, "16 MiB"),
    "levels": (nested_event, 64, 400, "more than 64 deep"),
    "id": (named_event, 256, 422, "1 to 256"),
    "list": (event_list, 100_000, 413, "the limit is 100,000"),
}

# fmt: off
REFUSED = {
    "rows of an array": (lambda: Frame(zeros(2**31, 1)), "2^31 - 1 rows"),
    "rows of a range": (lambda: Frame({"a": range(2**31)}), "2^31 - 1 rows"),
    "rows of chunks": (lambda: Frame({"a": pa.chunked_array([np.zeros(2**21)] * 1024)}), "2^31"),
    "rows of concat": (lambda: risq.concat([Frame(zeros(2**21))] * 1024), "2^31 - 1 rows"),
    "rows of a sample": (lambda: Frame(X).sample(2**31, replace=True), "2^31 - 1 rows"),
    "rows simulated": (lambda: risq.datasets.simulate_payments(2**31), "2^31 - 1 rows"),
    "rows of a join": (lambda: self_join(50_000), "the join would have 2500000000 rows"),
    "columns of an array": (lambda: StandardScaler().fit(zeros(4, 10**8)), "limit is 2^20"),
    "threads": (lambda: Ridge(n_jobs=1025).fit(X, Y), "from 1 to 1024"),
    "features": (lambda: risq.Features({f"f{i}": "x" for i in range(65_536)}), "1 to 65535"),
    "features of a model": (lambda: BoostedClassifier().fit(*wide(65_536)), "1 to 65535"),
    "sparse columns": (
        lambda: BoostedClassifier().fit(scipy.sparse.csr_array((4, 10**9)), Y[:4]), "65535"),
    "length of an expression": (lambda: feature("x" + " " * 65_536), "longer than 64 KiB"),
    "nested brackets": (lambda: feature("(" * 101 + "x" + ")" * 101), "100 levels"),
    "nested signs": (lambda: feature("-" * 60_000 + "x"), "100 levels"),
    "nested windows": (lambda: feature("sum(" * 101 + "x" + ", over=2)" * 101), "100 levels"),
    "a summed value": (lambda: feature("sum(x * 1e30, over=1d)"), "the limit is 2^63"),
    "lists of a job": (lambda: job("abcdef", 100), "1,000,000,000,000 features"),
    "text of a job": (lambda: job("ab", 250, " " * 60_000), "over 64 MiB"),
    "nesting of a job": (lambda: parse_job("a = " + "[" * 9999 + "]" * 9999), "nested too deep"),
    "rounds": (lambda: BoostedClassifier(n_estimators=HUGE).fit(X, Y), "1 to 10000000"),
    "rounds of train": (lambda: xgb.train({}, xgb.DMatrix(X, Y), HUGE), "1 to 10000000"),
    "trees": (lambda: RandomForestClassifier(HUGE).fit(X, Y), "1 to 10000000"),
    "isolation trees": (lambda: IsolationForest(n_estimators=HUGE).fit(X), "1 to 10000000"),
    "starts": (lambda: KMeans(n_init=HUGE).fit(X), "0 to 10000000"),
    "power iterations": (lambda: PCA(2, iterated_power=HUGE).fit(X), "to 10000000"),
    "iterations of SVD": (lambda: TruncatedSVD(n_iter=HUGE).fit(X), "to 10000000"),
    "bins": (lambda: BoostedClassifier(max_bin=1025).fit(X, Y), "2 to 1024"),
    "boosted classes": (lambda: BoostedClassifier().fit(*classes(513)), "to 512"),
    "forest classes": (lambda: RandomForestClassifier().fit(*classes(4097)), "to 4096"),
    "logistic classes": (lambda: LogisticRegression().fit(*classes(257)), "to 256"),
    "neighbours' classes": (lambda: KNeighborsClassifier().fit(*classes(65_536)), "to 65535"),
    "selectors' classes": (lambda: SelectKBest(k=1).fit(*classes(65_537)), "to 65535"),
    "quantiles": (lambda: BoostedRegressor(
        objective="reg:quantileerror", quantile_alpha=[0.5] * 513).fit(X, Y), "up to 512"),
    "interactions": (
        lambda: BoostedClassifier(interaction_constraints=[[0, 1]] * 4097).fit(X, Y), "4096"),
    "metrics": (lambda: BoostedClassifier(
        eval_metric=[f"error@0.{i}" for i in range(1025)]).fit(X, Y), "more than 1024 metrics"),
    "draws": (lambda: RandomForestClassifier(max_samples=2**31).fit(X, Y), "2^31 or more draws"),
    "terms": (lambda: Ridge().fit(*wide(8193)), "8192"),
    "coefficients": (
        lambda: LogisticRegression().fit(zeros(400, 100), classes(200)[1]), "limit is 8192"),
    "correlations": (lambda: CorrelationThreshold().fit(zeros(4, 8193)), "at most 8192"),
    "scorecard bins": (lambda: WoeEncoder(max_bins=256).fit(X, Y), "2 to 255"),
    "clusters": (lambda: KMeans(HUGE).fit(X), "fewer rows than clusters"),
    "neighbours": (lambda: KNeighborsClassifier(HUGE).fit(X, Y).predict(X), "n_neighbors is"),
    "components": (lambda: PCA(HUGE).fit(X), "has at most 3"),
    "side of exact PCA": (lambda: PCA(svd_solver="full").fit(zeros(16_385, 16_385)), "16384"),
    "UMAP's pairs": (lambda: UMAP(n_neighbors=40_000).fit(classes(25_000)[0]), "2^30 pairs"),
    "UMAP's components": (lambda: UMAP(n_components=129).fit(X), "1 to 128"),
    "UMAP's epochs": (lambda: UMAP(n_epochs=HUGE).fit(X), "to 1000000"),
    "folds": (lambda: list(KFold(HUGE).split(X)), "n_splits=2147483647"),
    "stratified folds": (lambda: list(StratifiedKFold(HUGE).split(X, Y)), "n_splits=2147483647"),
    "folds of groups": (lambda: list(GroupKFold(HUGE).split(X, Y, Y)), "n_splits=2147483647"),
    "folds in time": (lambda: list(TimeSeriesSplit(HUGE).split(X)), "n_splits=2147483647"),
    "folds of an encoder": (lambda: TargetEncoder(cv=HUGE).fit_transform(X, Y), "n_splits="),
    "folds of calibration": (
        lambda: CalibratedClassifierCV(LogisticRegression(), cv=HUGE).fit(X, Y), "n_splits="),
    "folds of cv": (lambda: xgb.cv({}, xgb.DMatrix(X, Y), nfold=HUGE), "nfold must be"),
    "folds of a job": (lambda: search(max_depth=[1, 2], folds=1001), "2 to 1000"),
    "candidates of a job": (lambda: search(**THOUSAND_CUBED), "the limit is 10000"),
    "candidates of a grid": (
        lambda: GridSearchCV(BoostedClassifier(), THOUSAND_CUBED).fit(X, Y), "of 1,048,576"),
    "candidates drawn": (lambda: RandomizedSearchCV(
        Ridge(), {"alpha": scipy.stats.uniform()}, n_iter=HUGE).fit(X, Y), "of 1,048,576"),
    "confusion": (lambda: metrics.confusion_matrix(range(8193), range(8193)), "8192 classes"),
    "bands": (lambda: metrics.gains_table(Y, Y, bands=HUGE), "100000 bands"),
    "calibration bins": (lambda: metrics.calibration_curve(Y, Y, n_bins=HUGE), "100000 bins"),
    "PSI bins": (lambda: metrics.psi_baseline({"a": Y}, bins=HUGE), "1000 bins"),
    "edges": (lambda: Graph(zeros(2**30, 2), "x0", "x1"), "fewer than 2^31 ids"),
    "shared links": (lambda: Graph.from_shared(
        {"a": np.arange(70_000), "b": np.zeros(70_000, int)}, "a", ["b"], max_shared=HUGE), "2^30"),
    "cells of a panel": (lambda: diagonal(50_000), "2500000000 cells"),
    "a sparse panel": (lambda: diagonal(5000), "too sparse"),
    "regressors": (lambda: Panel(PRICES).compute({"f": f"cs_neutralize({'close,' * 17}1)"}), "16"),
    "horizons": (lambda: evaluate(PRICES, {"f": "close"}, horizons=range(1, 66)), "64 horizons"),
    "factor quantiles": (lambda: evaluate(PRICES, {"f": "close"}, quantiles=33), "2 to 32"),
    "population": (lambda: mine(PRICES, population=100_001), "1 to 100000"),
    "formulas": (lambda: mine(PRICES, population=100_000, generations=101), "at most 10000000"),
    "size of a formula": (lambda: mine(PRICES, max_size=33), "1 to 32"),
    "backtests": (lambda: risq.backtest(
        PRICES, {"f": "close"}, top=range(1, 5000), rebalance=range(1, 5000)), "16777216 settings"),
    "traded symbols": (lambda: risq.backtest(symbols(65_001), {"f": "close"}), "65000 symbols"),
    "assets": (lambda: portfolio.covariance(zeros(4, 8193)), "8192 assets"),
    "market scenarios": (lambda: value_at_risk(2**31), "scenarios"),
    "credit scenarios": (lambda: credit(scenarios=2**31), "scenarios"),
    "paths": (lambda: price(method="monte_carlo", paths=2**62), "16 to 68719476736"),
    "steps": (lambda: price(method="monte_carlo", steps=100_001), "to 100000"),
    "fixings": (lambda: price(kind="asian_arithmetic", fixings=100_001), "to 100,000"),
    "exercises": (lambda: price(style="bermudan", exercises_per_year=2001), "2,000 dates"),
    "training paths": (lambda: price(style="american", training_paths=2**24), "over 4 GiB"),
    "assets of baskets": (lambda: basket(4097), "4096"),
    "assets in a basket": (lambda: basket(257), "256"),
}

TOO_LARGE_FOR_MEMORY = {
    "rows": lambda: risq.datasets.simulate_payments(HUGE),
    "a join": lambda: self_join(40_000),
    "one-hot width": lambda: OneHotEncoder(sparse_output=False).fit_transform(classes(30_000)[0]),
    "scenarios": lambda: value_at_risk(HUGE),
    "a list": lambda: Frame({"a": ["x" * 2**24] * 256}),
}

MERELY_LONG = {
    "rounds": lambda: BoostedClassifier(n_estimators=MOST_REPEATS).fit(X, Y),
    "trees": lambda: RandomForestClassifier(MOST_REPEATS).fit(X, Y),
    "isolation trees": lambda: IsolationForest(n_estimators=MOST_REPEATS).fit(X),
    "draws": lambda: RandomForestClassifier(max_samples=HUGE).fit(X, Y),
    "starts": lambda: KMeans(n_init=MOST_REPEATS).fit(X),
    "iterations": lambda: TruncatedSVD(n_iter=MOST_REPEATS).fit(X),
    "epochs": lambda: UMAP(n_epochs=10**6).fit(X),
    "paths": lambda: price(method="monte_carlo", paths=2**36),
}

COSTLESS = {
    "depth": lambda: BoostedClassifier(n_estimators=2, max_depth=HUGE).fit(X, Y),
    "leaves": lambda: BoostedClassifier(n_estimators=2, max_depth=0, max_leaves=HUGE).fit(X, Y),
    "leaves of a forest": lambda: RandomForestClassifier(2, max_leaf_nodes=HUGE).fit(X, Y),
    "Lloyd's steps": lambda: KMeans(max_iter=HUGE, tol=0).fit(X),
    "Newton's steps": lambda: LogisticRegression(max_iter=HUGE, tol=0).fit(X, Y),
    "a core's size": lambda: DBSCAN(1e300, min_samples=HUGE).fit(X),
    "oversamples": lambda: TruncatedSVD(n_oversamples=HUGE).fit(X),
    "rows of a window": lambda: feature(f"median(x, over={HUGE}) + lag(x, {HUGE})"),
    "days of a window": lambda: feature("sum(x, over=9999999999d)"),
    "a factor's window": lambda: Panel(PRICES).compute({"f": f"rank(close, over={HUGE})"}),
    "a long sum": lambda: feature("x" + "+1" * 30_000),
    "a key of many parts": lambda: feature(f"count(by=({'x,' * 9000}y), over=1d)"),
}
# fmt: on


def cases(table, costly):
    """The costly one touches a gigabyte before it is refused."""
    long = pytest.mark.skipif(
        not os.environ.get("RISQ_LONG_TESTS"), reason="make test-long runs it"
    )
    return [pytest.param(name, marks=long if name == costly else ()) for name in table]


@pytest.mark.parametrize("name", cases(REFUSED, "side of exact PCA"))
def test_what_is_past_a_limit_is_refused_by_name(name):
    work, cause = REFUSED[name]
    error = in_child(work)
    assert isinstance(error, risq.InputError), error
    assert cause in str(error)


@pytest.mark.parametrize("name", cases(TOO_LARGE_FOR_MEMORY, "a list"))
def test_what_cannot_fit_says_so(name):
    error = in_child(TOO_LARGE_FOR_MEMORY[name])
    assert isinstance(error, risq.OutOfMemoryError), error
    assert "the host has" in str(error)


@pytest.mark.parametrize("name", MERELY_LONG)
def test_what_is_at_a_limit_starts_and_can_be_stopped(name):
    reports = iter(range(2))

    def work():
        with risq.progress(lambda *_: next(reports)):
            MERELY_LONG[name]()

    assert isinstance(in_child(work), StopIteration)


@pytest.mark.parametrize("name", COSTLESS)
def test_a_bound_that_is_never_reached_costs_nothing(name):
    def work():
        with warnings.catch_warnings(action="ignore"):
            COSTLESS[name]()

    assert in_child(work) is None


@pytest.mark.parametrize("steps", [250, 4000])
def test_a_long_factor_has_the_sum_of_its_steps(steps):
    """Each sum of integers is a step for the interpreter."""
    panel = Panel(PRICES | {"k": PRICES["symbol"]}, device="cpu")
    factors = panel.compute({"f": "+".join(f"close*(k+{i})" for i in range(steps))})
    expected = PRICES["close"] * steps * (PRICES["symbol"] + (steps - 1) / 2)
    np.testing.assert_allclose(factors["f"].to_numpy(), expected, rtol=1e-3)


def test_ctrl_c_stops_a_query_and_is_raised_as_itself():
    """The query would not end, so it does not matter when the signal comes."""

    def work():
        pa.set_cpu_count(2)
        signal.signal(signal.SIGVTALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.2)
        query(f"SELECT max(hash(range)) FROM range({10**15})", {})

    assert isinstance(in_child(work), KeyboardInterrupt)


def test_a_long_list_of_live_events_can_be_stopped_and_leaves_no_trace():
    scorer = risq.Scorer({"n": "count(over=1h)"}, {"n_estimators": 1}, label="y", time="time")
    live, events = scorer.fit(EVENTS).live(), [{"time": "2025-01-01T00:00:00"}] * 70_000
    with risq.progress(lambda *_: 1 / 0), pytest.raises(ZeroDivisionError):
        live.observe(events)
    assert live.answer(events[:1], features=True)[0].features == {"n": 1}


def test_a_failed_write_in_c_is_told_from_a_wrong_path(tmp_path):
    model = Ridge().fit(X, Y)

    def save_past_a_limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))
        model.save(tmp_path / "model.risq")

    assert type(in_child(save_past_a_limit)) is risq.DiskError
    assert type(in_child(lambda: model.save(tmp_path / "absent/model.risq"))) is risq.FileError


def test_a_limit_trims_the_pool_that_an_earlier_call_left(cuda):
    def peak_reserved(rows, limit):
        features = {"usual": "median(amount, by=card, over=30d)"}
        features = risq.Features(features, time="time", device=cuda, memory_limit=limit)
        events = risq.datasets.simulate_payments(rows, device="cpu")
        with risq.profile() as profile:
            features.transform(events)
        return profile.peak_reserved

    assert peak_reserved(5_000_000, None) > 256 << 20
    assert peak_reserved(1000, "256MiB") <= 256 << 20


@pytest.fixture(scope="module")
def served_model(tmp_path_factory):
    for module in ("fastapi", "prometheus_client", "uvicorn"):
        pytest.importorskip(module)
    return serving.train(tmp_path_factory.mktemp("served") / "model.risq", trees=1)


@pytest.fixture(scope="module")
def port(served_model):
    with serving.server_process(served_model, "--state", served_model.parent / "state") as process:
        yield serving.port_of(process)


@pytest.mark.parametrize("name", SERVED)
def test_a_request_may_reach_a_limit_and_not_pass_it(port, name):
    body, limit, status, cause = SERVED[name]
    with serving.Client(port) as client:
        client.score(body(limit))
        refusal = client.send("POST", "/score", body(limit + 1))
    assert (refusal.status, cause in refusal.body["detail"]) == (status, True)


def test_a_line_of_a_stream_has_the_limits_of_a_body(served_model, tmp_path):
    limits = [each for name, each in SERVED.items() if name != "list"]
    lines = b"\n".join(body(limit + more) for body, limit, *_ in limits for more in (0, 1))
    command = [sys.executable, "-m", "risq", "score", served_model, "--stream", "--state", tmp_path]
    answers = subprocess.run(command, input=lines, capture_output=True).stdout.splitlines()
    for (*_, cause), at, past in zip(limits, answers[::2], answers[1::2], strict=True):
        assert "score" in json.loads(at)
        assert cause in json.loads(past)["error"]


@pytest.mark.parametrize(("size", "status"), [(1 << 30, 100), ((1 << 30) + 1, 413)])
def test_a_model_of_a_gibibyte_is_asked_for_and_no_larger_one(port, size, status):
    head = f"PUT /model HTTP/1.1\r\nHost: localhost\r\nContent-Length: {size}\r\n"
    with socket.create_connection(("127.0.0.1", port), serving.PATIENCE) as connection:
        connection.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode())
        with connection.makefile("rb") as reply:
            assert int(reply.readline().split()[1]) == status


@pytest.mark.parametrize(("requests", "size"), [(4096, 1), (4, 16 << 20)])
def test_the_queue_holds_4096_requests_or_64_mib(requests, size):
    groups = pytest.importorskip("risq.service.groups")

    async def fill():
        queue = groups.Groups(None, None)  # it is not running, so all of them wait
        for _ in range(requests):
            queue.submit(None, size)
        with pytest.raises(groups.RefusedError) as refused:
            queue.submit(None, 1)
        assert refused.value.refusal.status_code == 503

    asyncio.run(fill())


def test_a_server_waits_75_seconds_for_an_idle_client_and_10_to_stop():
    config = pytest.importorskip("risq.service.server").Server(None, None, [], None).config
    assert (config.timeout_keep_alive, config.timeout_graceful_shutdown) == (75, 10)
