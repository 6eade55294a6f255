"""Payments with logins beside them, for the tests of sources."""

import datetime
import functools
import random
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

import risq
from risq.cli.scorers import scorer_for
from risq.job import parse_job
from risq.report.steps import Training

START = datetime.datetime(2025, 1, 1)
JOB = """
time = "time"
label = "fraud"
id = "id"

[sources.logins]
time = "at"
id = "login"
delimiter = ";"
time_unit = "s"
null_values = ["?"]

[features]
amount = "amount"
received = "sum(amount, by=payee, of=user, over=6h)"
denied = "count(from=logins, by=user, over=3h, where=result == 'denied')"
slowest = "max(wait, from=logins, by=account, of=user, over=all)"
result = "last(result, from=logins, by=user, over=1d)"

[model]
n_estimators = 12
max_depth = 4
"""


@functools.cache
def _timeline():
    draw = random.Random(5)
    denied, timeline = {}, []
    for number in range(500):
        time = START + datetime.timedelta(minutes=10 * number)
        for _ in range(draw.randrange(3) if 0 < number < 499 else 1):
            user, result = draw.randrange(8), draw.choice(["ok", "ok", "denied", "expired"])
            denied[user] = result == "denied"
            login = {
                "login": len(timeline),
                "at": seconds_of(time),
                "user": user,
                "account": draw.randrange(8),
                "result": result,
                "wait": draw.randrange(400) / 4,
            }
            timeline.append(login)
        user = draw.randrange(8)
        payment = {
            "id": number,
            "time": (time + datetime.timedelta(minutes=draw.choice([0, 5]))).isoformat(),
            "user": user,
            "payee": draw.randrange(8),
            "amount": draw.randrange(400) / 4,
            "fraud": int(draw.random() < (0.7 if denied.get(user) else 0.1)),
        }
        timeline.append(payment)
    return [*timeline, login | {"login": len(timeline), "at": seconds_of(time) + 600}]


def seconds_of(time):
    return int(time.replace(tzinfo=datetime.UTC).timestamp())


def timeline(start=0, stop=None):
    """Payments and logins in order of time. It starts and ends with a login, and some tie."""
    return [dict(row) for row in _timeline()[start:stop]]


def payments_in(rows):
    return [row for row in rows if "id" in row]


def logins_in(rows):
    return [row for row in rows if "login" in row]


def payment_table(rows):
    table = pa.Table.from_pylist(payments_in(rows))
    return table.set_column(1, "time", table["time"].cast(pa.timestamp("us")))


def login_table(rows):
    table = pa.Table.from_pylist(logins_in(rows))
    return table.set_column(1, "at", table["at"].cast(pa.timestamp("s")))


def save_payments(path, rows):
    pq.write_table(payment_table(rows), path)
    return path


def save_logins(path, rows):
    """In the form that the job describes."""
    logins = logins_in(rows)
    lines = [logins[0].keys(), *(row.values() for row in logins)]
    Path(path).write_text("".join(";".join(map(str, line)) + "\n" for line in lines))
    return path


def _sources_for(scorer, rows):
    """Marked as UTC where the job's time_zone would apply to them."""
    table = login_table(rows)
    if "time_zone" in scorer.notes.get("sources", ""):
        table = table.set_column(1, "at", table["at"].cast(pa.timestamp("s", "UTC")))
    return dict.fromkeys(scorer.sources, table)


def fitted(job=JOB, device="cpu"):
    scorer = scorer_for(parse_job(job), device, None)
    sources = _sources_for(scorer, timeline())
    return scorer.fit(payment_table(timeline()), sources=sources)


def train(path, job=JOB):
    """Saves the scorer with its baseline, as the command does."""
    scorer, rows = fitted(job), timeline()
    sources = _sources_for(scorer, rows)
    Training.recomputed(scorer, payment_table(rows), sources, parse_job(job)).scorer.save(path)
    return path


def batch_scores(model, rows):
    scorer = risq.load(model, device="cpu")
    sources = _sources_for(scorer, rows)
    with risq._warnings.quiet(True):
        return scorer.predict(payment_table(rows), sources=sources).tolist()
