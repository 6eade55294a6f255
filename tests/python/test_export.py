import datetime
import decimal
import io
import json

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

import risq
from durable_data import (
    FEATURES,
    START,
    events,
    model,  # noqa: F401
    rows,
    scores,
    send,
    start,
    table,
    train,
    without,
)
from risq.durable import Labels, Score, export

# ruff: noqa: F811

JOB = """
time = "time"
label = "fraud"
{}
[outcomes]
delay = "2h"
defaults = {{ fraud = 0 }}
[model]
n_estimators = 5
[features]
""" + "\n".join(f'{name} = "{text}"' for name, text in FEATURES.items())


def exported(folder):
    export(folder / "state", folder / "log.parquet")
    return pq.read_table(folder / "log.parquet")


@pytest.mark.parametrize("name", ["log.parquet", "log.arrow", "log.csv", "log.jsonl.gz"])
def test_an_export_trains_the_same_model_and_gives_the_live_scores(
    command, tmp_path, monkeypatch, name
):
    monkeypatch.setattr("risq.durable.exporting._BATCH_ROWS", 180)
    (tmp_path / "job.toml").write_text(JOB.format('id = "id"'))
    pq.write_table(table(rows(0, 300)), "all.parquet")
    pyarrow.csv.write_csv(table(rows(0, 100)), "past.csv")
    command("train", "job.toml", "all.parquet", "-o", "model.risq")
    with start(tmp_path, "model.risq", history="past.csv") as engine:
        requests = []
        for row in rows(100, 300):
            requests.append(Score([without(row, "fraud")]))
            requests += [Labels([{"id": row["id"], "fraud": True}])] * row["fraud"]
        live = [reply["score"] for [reply] in engine.run(requests) if "score" in reply]
        assert "300 events" in command("export", "state", "-o", name).err
    command("train", "job.toml", name, "-o", "again.risq")
    assert (tmp_path / "again.risq").read_bytes() == (tmp_path / "model.risq").read_bytes()
    batch = pyarrow.csv.read_csv(io.BytesIO(command("score", "model.risq", name).out.encode()))
    assert batch["id"].to_pylist() == list(range(300))
    assert batch["score"].to_pylist()[100:] == live


def test_an_outcome_is_its_latest_report_or_its_own_value_or_the_default(tmp_path):
    model = train(tmp_path / "model.risq", outcome_columns=["why"])
    past = [event | {"fraud": own} for event, own in zip(events(0, 3), (1, None, 0), strict=True)]
    pq.write_table(table(past), tmp_path / "past.parquet")
    with start(tmp_path, model, history=tmp_path / "past.parquet") as engine:
        scores(engine, [event | {"fraud": 1} for event in events(3, 6)] + events(6, 8))
        reports = [(2, 1), (4, 0), (5, None), (6, 0), (6, 1)]
        send(engine, Labels([{"id": id, "fraud": fraud} for id, fraud in reports]))
        send(engine, Labels([{"id": "6", "why": "stolen"}]))
    log = exported(tmp_path)
    assert log["fraud"].to_pylist() == [1, 0, 1, 1, 0, 0, 1, 0]
    assert log["why"].to_pylist() == [None] * 6 + ["stolen", None]
    assert log["id"].to_pylist() == list(range(8))


def test_a_column_s_type_holds_every_value(tmp_path, model, monkeypatch):
    monkeypatch.setattr("risq.durable.exporting._BATCH_ROWS", 2)
    sent_and_written = {
        "late": ([1, 2, 10.75], [1.0, 2.0, 10.75]),
        "code": ([7, 8, "007"], ["7", "8", "007"]),
        "long": ([2**53 + 1, -1, None], [2**53 + 1, -1, None]),
        "huge": ([2**64 - 1, 0, 1], [2**64 - 1, 0, 1]),
        "exact": ([0.1 + 0.2, 5e-324, 1.7976931348623157e308],) * 2,
        "flag": ([True, False, None],) * 2,
        "a/b~\"'": ([{"a": [1]}, "x", None], ['{"a":[1]}', "x", None]),
        "Card": (["null", "", "NA"],) * 2,
        "card": ([17.0, "17", "017"], ["17", "17", "017"]),
        "shop": ([1, 2.0, True], ["1", "2", "true"]),
        "nothing": ([None] * 3,) * 2,
    }
    sent = [
        event | {name: values[row] for name, (values, _) in sent_and_written.items()}
        for row, event in enumerate(events(0, 3))
    ]
    with start(tmp_path, model) as engine:
        scores(engine, sent)
    log = exported(tmp_path)
    for name, (_, written) in sent_and_written.items():
        assert repr(log[name].to_pylist()) == repr(written), name


@pytest.mark.parametrize(
    ("options", "times"),
    [
        ({}, ["2025-01-01", "2025-01-01t01:00:01+01", "2025-01-01 00:00:02.5 UTC"]),
        ({"time_unit": "s"}, [1735689600, "2025-01-01T00:00:01Z", 1735689602.5]),
        (
            {"date_format": "%d/%m/%Y"},
            ["01/01/2025", "2024-12-31T23:00:01-0100", "01/01/2025 00:00:02.5"],
        ),
    ],
)
def test_times_in_mixed_forms_become_the_instants_that_were_scored(tmp_path, options, times):
    model = train(tmp_path / "model.risq", notes={"input": json.dumps(options)})
    with start(tmp_path, model) as engine:
        scores(engine, [each | {"time": at} for each, at in zip(events(0, 3), times, strict=True)])
    expected = [START + datetime.timedelta(seconds=seconds) for seconds in (0, 1, 2.5)]
    assert exported(tmp_path)["time"].cast(pa.timestamp("us")).to_pylist() == expected


def test_the_history_s_types_meet_those_of_json(tmp_path, model):
    past = {
        "price": [decimal.Decimal("0.3")],
        "kind": pa.array(["a"]).dictionary_encode(),
        "born": [datetime.date(1970, 1, 2)],
        "due": [datetime.date(1970, 1, 2)],
        "tags": [[1, 2]],
        "raw": [b"\xff"],
    }
    history = table(rows(0, 1))
    for name, values in past.items():
        history = history.append_column(name, pa.array(values))
    pq.write_table(history, tmp_path / "past.parquet")
    sent = {"price": 2, "kind": 5, "born": "1980-01-01", "due": "soon", "tags": [3]}
    with start(tmp_path, model, history=tmp_path / "past.parquet") as engine:
        scores(engine, [events(1, 2)[0] | sent])
    with pytest.warns(risq.InputWarning, match='"due" is exported as text'):
        log = exported(tmp_path)
    assert log.select(list(past)).to_pydict() == {
        "price": [0.3, 2.0],
        "kind": ["a", "5"],
        "born": [datetime.datetime(1970, 1, 2), datetime.datetime(1980, 1, 1)],
        "due": ["1970-01-02", "soon"],
        "tags": ["[1,2]", "[3]"],
        "raw": [b"\xff", None],
    }


@pytest.mark.filterwarnings("ignore:events with no")
def test_answers_and_given_ids_neither_collide_nor_become_features(command, tmp_path):
    (tmp_path / "job.toml").write_text(JOB.format('keep_columns = true\nignore = ["tip"]'))
    pq.write_table(table(rows(0, 200)).drop(["id"]), "all.parquet")
    command("train", "job.toml", "all.parquet", "-o", "model.risq")
    with start(tmp_path, "model.risq", thresholds={"review": 0.3}) as engine:
        sent = [without(row, "id", "tip") | {"risq_score": 5} for row in rows(0, 200)]
        replies = send(engine, Score(sent, reasons=1))
    log = exported(tmp_path)
    for name in ("id", "score", "decision", "model"):
        assert log[f"risq_{name}"].to_pylist() == [reply[name] for reply in replies]
    assert json.loads(log["risq_reasons"][9].as_py()) == replies[9]["reasons"]
    assert log["risq_risq_score"].to_pylist() == [5] * 200
    command("train", "job.toml", "log.parquet", "-o", "again.risq")
    assert risq.load("again.risq").feature_names_ == risq.load("model.risq").feature_names_


def test_an_empty_log_has_columns_and_a_folder_without_one_is_refused(command, tmp_path, model):
    assert "not a state folder" in command("export", "state", "-o", "a.csv", status=2).err
    assert not list(tmp_path.iterdir())
    start(tmp_path, model).close()
    log = exported(tmp_path)
    assert log.num_rows == 0
    assert {"id", "time", "amount", "fraud", "risq_score"} < set(log.column_names)


@pytest.mark.filterwarnings("ignore:.*more than one row has the id")
@pytest.mark.parametrize(
    "ids", [[1, 1], [1.0, float("nan")], [decimal.Decimal("1.00"), decimal.Decimal("2.00")]]
)
def test_a_label_reaches_the_same_row_of_the_history_live_and_in_an_export(tmp_path, model, ids):
    past = [row | {"fraud": 0} for row in rows(0, 2)[::-1]]
    pq.write_table(table(past).set_column(0, "id", pa.array(ids)), tmp_path / "past.parquet")
    event = events(20, 21)[0] | {"shop": past[0]["shop"]}
    with start(tmp_path, model, history=tmp_path / "past.parquet") as engine:
        send(engine, Labels([{"id": 1, "fraud": 1}]))
        assert engine.live.answer([event], features=True, peek=True)[0].features["risk"] == 1
        send(engine, Score([event]))
    export(tmp_path / "state", tmp_path / "log.parquet")
    assert pq.read_table(tmp_path / "log.parquet")["fraud"].to_pylist() == [1, 0, 0]


def test_a_key_sent_as_a_double_beyond_int64_is_exported_as_its_digits(tmp_path, model):
    with start(tmp_path, model) as engine:
        send(engine, Score([events(0, 1)[0] | {"card": 3.0}]))
        send(engine, Score([events(1, 2)[0] | {"card": 1e19}]))
    export(tmp_path / "state", tmp_path / "log.parquet")
    assert pq.read_table(tmp_path / "log.parquet")["card"].to_pylist() == ["3", str(10**19)]


def test_a_job_for_files_with_no_header_reads_a_csv_export(command, tmp_path):
    names = ["id", "time", "card", "shop", "amount", "tip", "fraud"]
    (tmp_path / "job.toml").write_text(JOB.format(f'id = "id"\n[input]\ncolumns = {names}'))
    bare = pyarrow.csv.WriteOptions(include_header=False)
    pyarrow.csv.write_csv(table(rows(0, 200)), "all.csv", bare)
    command("train", "job.toml", "all.csv", "-o", "model.risq")
    with start(tmp_path, "model.risq") as engine:
        scores(engine, rows(0, 200))
    command("export", "state", "-o", "log.csv")
    command("train", "job.toml", "log.csv", "-o", "again.risq")
    assert (tmp_path / "again.risq").read_bytes() == (tmp_path / "model.risq").read_bytes()


def test_an_export_names_the_columns_that_the_job_would_newly_keep(command, tmp_path):
    (tmp_path / "job.toml").write_text(JOB.format('id = "id"\nkeep_columns = true'))
    pq.write_table(table(rows(0, 200)), "all.parquet")
    command("train", "job.toml", "all.parquet", "-o", "model.risq")
    with start(tmp_path, "model.risq") as engine:
        scores(engine, events(0, 1))
        assert "warning" not in command("export", "state", "-o", "log.csv").err
        scores(engine, [events(1, 2)[0] | {"trace": "a1"}])
    assert 'add the features ["trace"]' in command("export", "state", "-o", "log.csv").err


@pytest.mark.parametrize("change", [{"shop": " s1"}, {"shop": "=s1"}, {"card": "NA"}])
def test_a_csv_export_warns_of_a_key_that_it_would_change(command, tmp_path, model, change):
    with start(tmp_path, model) as engine:
        scores(engine, [*events(0, 1), events(1, 2)[0] | change])
    assert f'"{min(change)}" has values' in command("export", "state", "-o", "log.csv").err
    assert "warning" not in command("export", "state", "-o", "log.jsonl").err
