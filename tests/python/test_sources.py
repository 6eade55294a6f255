"""of= and from= through the scorer, the job file, the batch commands and risq.Live."""

import datetime
import pickle
import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import risq
from risq.job import parse_job
from source_data import (
    JOB,
    fitted,
    login_table,
    logins_in,
    payment_table,
    payments_in,
    save_logins,
    save_payments,
    seconds_of,
    timeline,
    train,
)

ROWS = timeline()
PAYMENTS, SOURCES = payment_table(ROWS), {"logins": login_table(ROWS)}
GIVEN = ("--source", "logins=logins.csv")
COLD = "there is no history"


def by_brute_force():
    for place, payment in enumerate(payments := payments_in(ROWS)):
        time, user = datetime.datetime.fromisoformat(payment["time"]), payment["user"]
        since = (time - datetime.timedelta(hours=6)).isoformat()
        ages = [(seconds_of(time) - row["at"], row) for row in logins_in(ROWS)]
        own = [(age, row["result"]) for age, row in ages if age > 0 and row["user"] == user]
        waits = [row["wait"] for age, row in ages if age > 0 and row["account"] == user]
        received = [row for row in payments[: place + 1] if row["payee"] == user]
        yield {
            "id": payment["id"],
            "amount": payment["amount"],
            "received": sum(row["amount"] for row in received if row["time"] > since),
            "denied": sum(age < 3 * 3600 and result == "denied" for age, result in own),
            "slowest": max(waits, default=None),
            "result": own[-1][1] if own and own[-1][0] < 86400 else None,
        }


@pytest.fixture(scope="module")
def scorer():
    return fitted()


@pytest.fixture(scope="module")
def scores(scorer):
    with pytest.warns(risq.InputWarning):
        return scorer.predict(PAYMENTS, sources=SOURCES).tolist()


@pytest.fixture
def files(command, scorer):
    Path("job.toml").write_text(JOB)
    save_payments("payments.parquet", ROWS)
    save_logins("logins.csv", ROWS)
    scorer.save("model.risq")


def test_a_csv_source_and_parquet_events_give_the_brute_force_features(command, files, device):
    arguments = ("job.toml", "payments.parquet", *GIVEN, "-o", "f.parquet", "--device", device)
    assert "warning" not in command("features", *arguments).err
    assert pq.read_table("f.parquet").to_pylist() == list(by_brute_force())


@pytest.mark.filterwarnings("ignore::risq.InputWarning")
def test_a_scorer_is_its_model_on_those_features(device):
    job = parse_job(JOB)
    features = risq.Features(job.features, time="time", source_times=job.source_times)
    model = risq.BoostedClassifier(**job.model, device=device)
    scorer = risq.Scorer(features, model, label="fraud")
    scores = scorer.fit_predict(PAYMENTS, sources=SOURCES)
    table = pa.Table.from_pylist(list(by_brute_force())).drop_columns("id")
    assert (scores == model.fit(table, PAYMENTS["fraud"]).predict_proba(table)[:, 1]).all()
    assert (scores == pickle.loads(pickle.dumps(scorer)).predict(PAYMENTS, sources=SOURCES)).all()
    assert scorer.source_times == {"logins": "at"}
    assert scorer.sources["logins"].keys() == {"at", "user", "account", "result", "wait"}


def test_the_commands_give_the_model_and_the_scores_of_python(command, files, scores, device):
    command("train", "job.toml", "payments.parquet", *GIVEN, "-o", "m.risq", "--device", device)
    assert Path("m.risq").read_bytes() == train(Path("python.risq")).read_bytes()
    save_payments("past.parquet", ROWS[:700])
    save_payments("today.parquet", ROWS[700:])
    arguments = ("m.risq", "today.parquet", "--history", "past.parquet", "--device", device)
    assert "warning" not in command("score", *arguments, *GIVEN, "-o", "s.parquet").err
    today = len(payments_in(ROWS[700:]))
    assert pq.read_table("s.parquet")["score"].to_pylist() == scores[-today:]


def test_explain_prints_the_plan_and_writes_nothing(command, files):
    job = parse_job(JOB)
    features = risq.Features(job.features, time="time", source_times=job.source_times)
    before = set(Path().iterdir())
    printed = command("features", "job.toml", "payments.parquet", *GIVEN, "--explain")
    assert printed.out.strip() == str(features.explain(PAYMENTS, sources=SOURCES)).strip()
    arguments = ("job.toml", "payments.parquet", *GIVEN, "--explain", "-o", "f.csv")
    assert "--explain writes nothing" in command("features", *arguments, status=2).err
    assert set(Path().iterdir()) == before


COMMANDS = [
    ("features", "job.toml", "payments.parquet", "-o", "out.csv"),
    ("train", "job.toml", "payments.parquet", "-o", "out.csv"),
    ("score", "model.risq", "payments.parquet", "-o", "out.csv"),
]


@pytest.mark.parametrize("arguments", COMMANDS, ids=lambda arguments: arguments[0])
def test_events_past_the_end_of_a_source_are_warned_of_once(command, files, arguments):
    save_logins("logins.csv", ROWS[:600])
    assert len(re.findall("warning: .*past.*logins", command(*arguments, *GIVEN).err)) == 1


@pytest.mark.parametrize("arguments", COMMANDS, ids=lambda arguments: arguments[0])
def test_a_wrong_source_is_refused_before_any_data_is_read(command, files, arguments):
    Path("payments.parquet").write_text("not read")
    for flags, message in [
        ((), 'read the source "logins". Pass --source logins=PATH'),
        (("--source", "login=logins.csv"), 'no source "login". Did you mean "logins"?'),
        (GIVEN * 2, '"logins" is given twice'),
        (("--source", "logins.csv"), "--source takes NAME=PATH"),
        (("--source", "logins=absent.csv"), 'source "logins": absent.csv: no such file'),
        ((*GIVEN, "-o", "logins.csv"), "input"),
    ]:
        assert message in command(*arguments, *flags, status=2).err
    assert not Path("out.csv").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('time_unit = "s"', "", r'source "logins": .*time_unit = .* \[sources.logins\]'),
        ("delimiter", "delimeter", r'\[sources.logins\] "delimeter" .* Did you mean "delimiter"'),
        ('time = "at"', "time = 3", r"\[sources.logins\] time must be text"),
        ('time = "at"', "", 'source "logins": .*no column "time"'),
        ("[sources.logins]", "[sources]", r"\[sources\] time must be a table"),
        (
            "[features]",
            "[sources.visits]\n[features]",
            r'\[sources.visits\]: .* no source "visits"',
        ),
        ('"fraud"', '"count(from=logins, by=user, over=1d) > 0"', "label reads .* only features"),
        (
            "[model]",
            '[split]\ntest_where = "count(from=logins, over=1d) > 9"\n[model]',
            "test_where reads .* only features",
        ),
        ("sum(amount, by=payee", "sum(fraud, by=payee", "would leak"),
        ("of=user, over=all", "of=fraud, over=all", "would leak"),
    ],
)
def test_a_mistake_in_a_job_s_source_is_named(command, files, old, new, message):
    Path("job.toml").write_text(JOB.replace(old, new))
    assert re.search(message, command(*COMMANDS[1], *GIVEN, status=2).err)


def test_python_names_a_wrong_source(scorer):
    logins = SOURCES["logins"]
    for sources, message in [
        (None, "from=logins, and that source was not given"),
        (SOURCES | {"login": logins}, 'Did you mean "logins"'),
        ({"logins": logins.drop_columns("wait")}, 'source "logins": no column "wait"'),
        (logins, "must be a dict"),
    ]:
        with pytest.raises(risq.InputError, match=message):
            scorer.predict(PAYMENTS, sources=sources)
        with pytest.raises(risq.InputError, match=message):
            scorer.fit(PAYMENTS, sources=sources)


def test_each_table_that_starts_too_late_has_its_own_warning(scorer):
    past, today = payment_table(ROWS[:700]), payment_table(ROWS[700:])
    first = next(place for place in range(700, 800) if "id" in ROWS[place])
    with pytest.warns(risq.ColdStartWarning, match=f"reach back 6h and {COLD}"):
        scorer.predict(today, sources=SOURCES)
    with pytest.warns(risq.InputWarning, match='without limit into the source "logins"'):
        scorer.predict(today, history=past, sources={"logins": login_table(ROWS[first:])})
    # Here no window reads the events, so they need no history, and a history is not read.
    alone = fitted(re.sub("received = .*", "", JOB))
    assert (
        alone.predict(today, sources=SOURCES)
        == alone.predict(today, history=today, sources=SOURCES)
    ).all()


def test_a_source_s_numbers_may_be_declared_categories(command, files):
    job = 'categories = ["account"]\n' + JOB.replace("last(result", "last(account")
    Path("job.toml").write_text(job)
    pq.write_table(SOURCES["logins"], "logins.parquet")
    command(
        "train", "job.toml", "payments.parquet", "--source=logins=logins.parquet", "-o", "m.risq"
    )
    scorer = fitted(job)
    assert Path("m.risq").read_bytes() == train(Path("python.risq"), job).read_bytes()
    live = scorer.live(sources={"logins": login_table(ROWS[:700])})
    [answer] = live.answer(payments_in(ROWS[700:])[:1], features=True)
    assert answer.features["result"] in map(str, range(8))


@pytest.mark.parametrize("size", [1, 7])
@pytest.mark.parametrize("as_tables", [False, True])
def test_live_scores_are_the_batch_s(scorer, scores, device, size, as_tables):
    live = scorer.live(
        payment_table(ROWS[:700]), sources={"logins": login_table(ROWS[:700])}, device=device
    )
    answered = []
    for first in range(700, 900, size):
        rows = ROWS[first : first + size]
        if logins := logins_in(rows):  # with times as the job's time_unit has them
            live.observe(pa.Table.from_pylist(logins) if as_tables else logins, source="logins")
        if payments := payments_in(rows):
            answered += live.score(payment_table(payments) if as_tables else payments).tolist()
        if first == 770:
            live = pickle.loads(pickle.dumps(live))
    skipped = len(payments_in(ROWS[:700]))
    assert answered == scores[skipped : skipped + len(answered)]


def test_live_explains_a_score_by_a_source_s_features(scorer):
    live = scorer.live(sources=SOURCES)
    answers = live.answer(payments_in(ROWS), reasons=1, features=True)
    for answer, expected in zip(answers, by_brute_force(), strict=True):
        assert answer.features | {"id": expected["id"]} == expected
    riskiest = answers[np.argmax([answer.score for answer in answers])]
    assert riskiest.reasons[0][:2] == ("result", "denied")


def test_live_refuses_a_wrong_row_and_changes_nothing(scorer, scores):
    live = scorer.live()
    assert live.sources["logins"]["at"].kind == "time"
    good, bad = logins_in(ROWS)[:2]
    with pytest.raises(risq.InputError, match=r'no source "login"\. Did you mean "logins"'):
        live.observe(good, source="login")
    with pytest.raises(risq.InputError, match=r'no source "login"\. Did you mean "logins"'):
        scorer.live(sources={"login": SOURCES["logins"]})
    with pytest.raises(risq.InputError, match=r'row 2: .*"wait"'):
        live.observe([good, bad | {"wait": "long"}], source="logins")
    live.observe(logins_in(ROWS), source="logins")
    assert (live.state.events, live.state.source_rows) == (0, len(logins_in(ROWS)))
    assert live.score(payments_in(ROWS)).tolist() == scores
