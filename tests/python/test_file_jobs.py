"""A job on a file as a spreadsheet saves it, against the same job on the clean file."""

import datetime as dt
import io
import json
import random
import zoneinfo
from pathlib import Path

import pyarrow as pa
import pytest

import risq
from risq.files.options import InputOptions

JOB = """time = "time"
label = "fraud"
id = "id"
keep_columns = true
ignore = ["user"]
[outcomes]
delay = "1h"
columns = ["loss"]
[features]
spend = "sum(amount, by=user, over=1d)"
risk = "mean(fraud, by=user, over=3d, delay=1h)"
logins = "sum(cost, from=logins, by=user, over=1d)"
[model]
n_estimators = 5
min_child_weight = 0
"""
SOURCE = "--source", "logins=logins.csv"


def rows():
    generator = random.Random(0)
    for row in range(120):
        time = dt.datetime(2025, 3, 28, tzinfo=dt.UTC) + dt.timedelta(minutes=97 * row)
        amount = generator.randrange(900, 3000)
        yield row, time, generator.choice("ab"), amount, int(amount > generator.randrange(4000))


def local(time):
    return time.astimezone(zoneinfo.ZoneInfo("Europe/Berlin")).replace(tzinfo=None)


def spelled(time, amount):
    return f"{local(time):%d.%m.%Y %H:%M}", f"{amount:,}".replace(",", ".")


@pytest.fixture
def scores(command):
    """Of the clean file, having trained odd.risq on the other."""
    clean = ["id,time,user,amount,fraud,loss"]
    odd = ["Payments;;;;;", "", "ID;Time;User;amount;FRAUD;Loss"]
    for row, time, user, amount, fraud in rows():
        when, euros = spelled(time, amount)
        clean.append(f"{row},{time},{user},{amount},{fraud},{amount * fraud}")
        odd.append(f"{row};{when};{user};{euros},00 €;{fraud};{amount * fraud}")
    Path("job.toml").write_text(JOB)
    Path("clean.csv").write_text("\n".join(clean))
    Path("odd.csv").write_text("\r\n".join([*odd, "Total;;;;;"]), encoding="utf-8-sig")
    Path("logins.csv").write_text("TIME;User;Cost\n29/03/2025 10:00;a;1,5\n")
    command("train", "job.toml", "clean.csv", *SOURCE, "-o", "clean.risq")
    command("train", "job.toml", "odd.csv", *SOURCE, "-o", "odd.risq", "--time-zone=Europe/Berlin")
    return command("score", "clean.risq", "clean.csv", *SOURCE).out


@pytest.mark.filterwarnings("ignore::risq.InputWarning")  # of short history
def test_the_model_keeps_what_the_file_settled_and_scores_alike(command, scores):
    assert command("score", "odd.risq", "odd.csv", *SOURCE).out == scores
    scorer = risq.load("odd.risq")
    assert scorer.feature_names_ == risq.load("clean.risq").feature_names_
    assert InputOptions.from_notes(scorer.notes) == InputOptions(
        decimal=",", date_format="%d.%m.%Y", time_zone="Europe/Berlin"
    )
    assert json.loads(scorer.notes["sources"])["logins"]["input"]["decimal"] == ","
    events = [
        {"time": local(time), "user": user, "amount": amount, "fraud": fraud}
        for _, time, user, amount, fraud in rows()
    ]
    logins = {"time": [dt.datetime(2025, 3, 29, 10)], "user": ["a"], "cost": [1.5]}
    found = scorer.predict(pa.Table.from_pylist(events), sources={"logins": pa.table(logins)})
    assert list(found) == [float(line.split(",")[1]) for line in scores.splitlines()[1:]]


@pytest.mark.parametrize("flags", [(), ("--state", "state")])
def test_live_text_is_read_as_the_training_files_was(command, scores, monkeypatch, flags):
    """No one value shows that 1.234 is over a thousand, or that 01.04.2025 is in April."""
    pytest.importorskip("orjson")
    lines = Path("odd.csv").read_text(encoding="utf-8-sig").splitlines()
    Path("past.csv").write_text("\n".join(lines[:63]), encoding="utf-8")
    sent = []
    for row, time, user, amount, fraud in list(rows())[60:]:
        when, euros = spelled(time, amount)
        sent.append({"id": row, "time": when, "user": user, "amount": euros})
        sent.append({"label": {"id": row, "fraud": fraud}})
    Path("sent.jsonl").write_text("\n".join(map(json.dumps, sent)))
    with Path("sent.jsonl").open("rb") as stream:
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(stream))
        out = command("score", "odd.risq", "--stream", "--history=past.csv", *SOURCE, *flags).out
    found = [json.loads(line)["score"] for line in out.splitlines()[::2]]
    assert found == [float(line.split(",")[1]) for line in scores.splitlines()[61:]]
