"""Jobs that are trained from the command line and then scored live."""

import collections
import os
from datetime import timedelta
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
import typer

import risq
from live_checks import assert_answers, assert_same_bits, batch_features
from risq.cli.flags import LiveFlags, with_live_flags
from risq.job import parse_job

pytestmark = pytest.mark.filterwarnings("ignore:.*history:risq.InputWarning")

EXAMPLES = Path(__file__).parents[2] / "examples"
IS_LONG = bool(os.environ.get("RISQ_LONG_TESTS"))


@pytest.fixture
def train(command):
    def train(job, data):
        command("train", job, data, "-o", "model.risq")
        return risq.load("model.risq")

    return train


def test_the_handbook_replayed_with_late_reports_has_the_batch_runs_bits(train, shared):
    """Its first six weeks at a tenth of the terminals, or under `make test-long` all of it."""
    data = shared / "data/handbook/transactions.parquet"
    if not IS_LONG:
        pq.write_table(pq.read_table(data, filters=pc.field("TERMINAL_ID") < 1000), "few.parquet")
        data = "few.parquet"
    scorer = train(EXAMPLES / "handbook.toml", data)
    payments = pq.read_table(data, columns=list(scorer.inputs)).sort_by("TX_DATETIME")
    if not IS_LONG:
        payments = payments.filter(pc.field("TX_DATETIME") < pd.Timestamp("2018-05-13"))
    features, scores = batch_features(scorer, payments), scorer.predict(payments)

    live, unreported, done = scorer.live(), collections.deque(), 0
    for part in payments.to_batches(50_000):
        answers = []
        for event in part.to_pylist():
            now = event["TX_DATETIME"]
            while unreported and unreported[0][0] <= now:
                assert live.update(unreported.popleft()[1], TX_FRAUD=1)
            if event.pop("TX_FRAUD"):
                unreported.append((now + timedelta(days=7), event["TRANSACTION_ID"]))
            answers += live.answer([event], features=True)
        rows, done = slice(done, done + len(part)), done + len(part)
        assert_same_bits([list(answer.features.values()) for answer in answers], features[rows])
        assert_same_bits([answer.score for answer in answers], scores[rows])

    assert live.state.events == (1_754_155 if IS_LONG else len(payments))
    assert features[:, scorer.feature_names_.index("TERMINAL_ID_RISK_7DAY_WINDOW")].any()
    assert live.thresholds == {"review": 0.3, "decline": 0.8}


def test_bitcoin_ratings_with_times_in_seconds_have_the_batch_runs_bits(train, shared):
    data = shared / "data/events/soc-sign-bitcoinotc.csv.gz"
    scorer = train(EXAMPLES / "bitcoin.toml", data)
    columns = ["source", "target", "rating", "time"]
    count = None if IS_LONG else 10_000
    ratings = pd.read_csv(data, names=columns, converters={"time": float}, nrows=count)
    live, answers = scorer.live(), []
    for place, event in enumerate(ratings.to_dict("records")):
        if place % 2:
            rating = event.pop("rating")
            answers += live.answer([event | {"id": place}], features=True)
            assert live.update(place, rating=rating)
        else:
            answers += live.answer([event], features=True)
    as_read = risq.read(data, columns=columns, time_unit="s")
    assert_answers(answers, scorer, as_read, slice(count))


def test_a_credit_job_with_categories_and_no_windows_keeps_nothing(train, shared):
    data = shared / "data/credit/hmeq.csv"
    Path("job.toml").write_text('label = "BAD"')
    scorer = train("job.toml", data)
    loans = pa.table(risq.read(data))
    events = loans.drop_columns("BAD").to_pylist()
    live = scorer.live()
    answers = live.answer(events, features=True)
    assert_same_bits([answer.score for answer in answers], scorer.predict(loans))
    assert [answer.features for answer in answers] == events
    assert live.score(events[0] | {"JOB": "Astronaut"}) == live.score(events[0] | {"JOB": None})
    assert (live.state.held_events, live.state.keys) == (0, 0)


def test_the_model_holds_the_jobs_thresholds_and_options(train, tmp_path):
    pq.write_table(pa.table(risq.datasets.simulate_payments(2000)), "payments.parquet")
    Path("job.toml").write_text("""
        time = "time"
        label = "fraud"
        [features]
        spend = "sum(amount, by=card, over=1d)"
        [decision]
        decline = 1
        [live]
        lateness = "1h30m"
        max_ahead = "none"
        max_gap = "7d"
        memory_limit = "2 GB"
    """)
    scorer = train("job.toml", "payments.parquet")
    assert scorer.thresholds == {"decline": 1.0}
    options = {"lateness": "1h30m", "max_ahead": None, "max_gap": "7d", "memory_limit": 2 * 10**9}
    assert scorer.live().options == options
    changes = {"lateness": "5s", "max_gap": None}
    assert scorer.live(**changes, memory_limit=None).options == options | changes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[decision]\nreveiw = 0.1", r'\[decision\] "reveiw".*Did you mean "review"'),
        ('[decision]\nreview = "0.1"', r"\[decision\] review must be a score"),
        ("[decision]\ndecline = nan", "decline must be a score"),
        ("[decision]\nreview = 0.9\ndecline = 0.5", "must not be above decline"),
        ('[live]\nmax_lateness = "1s"', 'Did you mean "lateness"'),
        ("[live]\nlateness = 5", r"\[live\] lateness must be a duration"),
        ('[live]\nlateness = "none"', "lateness must be a duration"),
        ('[live]\nmax_gap = "1 week"', 'max_gap must be a duration.*or "none"'),
        ('[live]\nmemory_limit = "lots"', "memory_limit must be bytes"),
        ("[live]\nmemory_limit = -1", "memory_limit must be bytes"),
    ],
)
def test_a_mistake_in_the_live_tables_is_named(text, message):
    with pytest.raises(risq.InputError, match=message):
        parse_job(text)


def test_a_threshold_that_no_probability_reaches_is_refused_before_the_data_is_read(command):
    Path("job.toml").write_text('label = "y"\n[decision]\ndecline = 80')
    error = command("train", "job.toml", "absent.csv", "-o", "model.risq", status=2).err
    assert "job.toml: the decline threshold is 80, but scores are probabilities" in error
    regressor = {"objective": "reg:squarederror"}
    assert risq.Scorer(None, regressor, label="y", thresholds={"decline": 80}).thresholds


def test_a_command_gets_only_the_live_flags_that_were_given():
    app, seen = typer.Typer(), []

    @app.command()
    @with_live_flags
    def record(*, live_flags: LiveFlags):
        seen.append(live_flags)

    app(["--max-ahead", "none", "--memory-limit", "4GiB", "--review", "0"], standalone_mode=False)
    assert seen == [({"max_ahead": None, "memory_limit": 4 * 2**30}, {"review": 0})]
