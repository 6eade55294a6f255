import json
import random
import shutil
import sqlite3
import threading
import warnings
from contextlib import closing
from pathlib import Path

import pyarrow.csv
import pyarrow.parquet as pq
import pytest

import risq
from durable_data import (
    OTHER_FEATURES,
    batch_scores,
    crash,
    events,
    model,  # noqa: F401
    restart,
    rows,
    scores,
    send,
    start,
    table,
    train,
    without,
)
from risq.durable import ConflictError, Labels, Score, UnknownIdError, export

# ruff: noqa: F811
pytestmark = pytest.mark.filterwarnings("error::risq.InputWarning")


def replay_with_labels(engine, first, last):
    """Each fraud is reported right after its event."""
    answered = []
    for row in rows(first, last):
        requests = [Score([without(row, "fraud")])]
        requests += [Labels([{"id": row["id"], "fraud": 1}])] * row["fraud"]
        answered.append(engine.run(requests)[0][0]["score"])
    return answered


@pytest.mark.parametrize("stop", [crash, lambda engine: engine.close()], ids=["crash", "close"])
def test_scores_across_restarts_are_the_batch_run_s(tmp_path, model, device, stop):
    answered = []
    for first in (0, 40, 80):
        engine = start(tmp_path, model, device=device)
        answered += replay_with_labels(engine, first, first + 40)
        status = engine.status()
        stop(engine)
    assert answered == batch_scores(model, rows(0, 120))
    assert (status.events, status.labels) == (120, sum(row["fraud"] for row in rows(0, 120)))


def test_an_answer_is_committed_before_it_is_returned(tmp_path, model):
    with start(tmp_path, model) as engine:
        [reply] = send(engine, Score([events(0, 1)[0] | {"note": {"a": [1]}}], reasons=2))
        with closing(sqlite3.connect(tmp_path / "state/log.sqlite")) as database:
            [(body, score, reasons)] = database.execute(
                "SELECT body, score, reasons FROM entries WHERE kind = 'event'"
            )
        assert engine._log._value("PRAGMA synchronous") == 2
    assert json.loads(body) == events(0, 1)[0] | {"note": {"a": [1]}}
    assert (score, json.loads(reasons)) == (reply["score"], reply["reasons"])


def test_a_repeated_id_gets_its_first_answer_and_counts_once(tmp_path, model):
    a, b, c = (event | {"amount": 25, "card": 1} for event in events(17, 20))
    again = dict(reversed(a.items())) | {"id": "17", "amount": 25.0, "absent": None}
    with start(tmp_path, model) as engine:
        listed, grouped = engine.run([Score([a, again, b], reasons=1), Score([again])])
        assert listed[0] == listed[1] == grouped[0]
    with start(tmp_path, model) as engine:
        repeated, fresh = send(engine, Score([a | {"id": 17.0}, c]))
        assert repeated == listed[0]
        assert fresh["score"] == batch_scores(model, [a, b, c])[2]
        assert engine.status().events == 3


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"id": 0}, ConflictError, 'event 3: id "0" was first sent with another "time"'),
        ({"id": "1"}, ConflictError, 'event 3: id "1" was first sent'),
        ({"id": None}, risq.InputError, 'event 3: field "id" is missing'),
        ({"id": True}, risq.InputError, "event 3: .*whole number or"),
        ({"id": ""}, risq.InputError, "event 3: .*whole number or"),
        ({"amount": "many"}, risq.InputError, 'event 3: .*"amount"'),
        ({"time": "2024-01-01"}, risq.InputError, "event 3: "),
        ({"fraud": 7}, risq.InputError, 'event 3: field "fraud" must be 0, 1 or null'),
        ({"extra": 2**64}, risq.InputError, 'event 3: field "extra".*64 bits'),
    ],
)
def test_one_bad_event_fails_its_list_and_no_other(tmp_path, model, change, error, message):
    a, b, c = events(0, 3)
    with start(tmp_path, model) as engine:
        _, refused, after = engine.run([Score([a]), Score([a, b, c | change]), Score([c])])
        with pytest.raises(error, match=message):
            raise refused
        assert after[0]["score"] == batch_scores(model, [a, c])[1]
        assert engine.status().events == 2
        with pytest.raises(UnknownIdError):
            send(engine, Labels([{"id": b["id"], "fraud": 1}]))


def test_a_job_with_no_id_gives_events_one(tmp_path):
    model = train(tmp_path / "model.risq", id=None)
    a, b = events(0, 2)
    with start(tmp_path, model) as engine:
        assert send(engine, Score([a])) == send(engine, Score([a]))
        with pytest.warns(risq.InputWarning, match="counts twice"):
            first, second = send(engine, Score([without(b, "id")] * 2))
        assert first["id"] != second["id"]
        assert send(engine, Labels([{"id": first["id"], "fraud": 1}]))[0]["applied"]
        assert engine.status().events == 3


@pytest.mark.parametrize(
    ("report", "error", "message"),
    [
        ({"id": 99, "fraud": 1}, UnknownIdError, 'report 2: no event has the id "99"'),
        ({"id": 1, "amount": 1}, risq.InputError, '"amount" is not an outcome'),
        ({"id": 1, "fraud": "yes"}, risq.InputError, 'must be 0, 1 or null, not "yes"'),
        ({"id": 1, "why": [1]}, risq.InputError, '"why" must be a number, text or null'),
        ({"id": 1, "fraud": 1e300}, risq.InputError, "too large"),
        ({"id": 1}, risq.InputError, "no outcome"),
        ({"fraud": 1}, risq.InputError, '"id" is missing'),
        (5, risq.InputError, "must be a JSON object"),
    ],
)
def test_a_bad_label_fails_its_list_though_no_window_reads_it(tmp_path, report, error, message):
    model = train(tmp_path / "model.risq", {"amount": "amount"}, outcome_columns=["why"])
    with start(tmp_path, model) as engine:
        scores(engine, events(0, 2))
        with pytest.raises(error, match=message):
            send(engine, Labels([{"id": 0, "fraud": 1}, report]))
        assert engine.status().labels == 0


@pytest.mark.parametrize("damage", ["cut", "flipped", "foreign"])
def test_without_a_good_snapshot_the_whole_log_is_replayed(tmp_path, model, damage):
    with start(tmp_path, model) as engine:
        replay_with_labels(engine, 0, 30)
    snapshot = tmp_path / "state/snapshot"
    saved = snapshot.read_bytes()
    if damage == "foreign":
        with start(tmp_path / "other", model) as engine:
            scores(engine, events(0, 5))
        shutil.copy(tmp_path / "other/state/snapshot", snapshot)
    else:
        snapshot.write_bytes(
            saved[:9] if damage == "cut" else saved[:-1] + bytes([~saved[-1] & 255])
        )
    with pytest.warns(risq.InputWarning, match="Replaying the whole log"):
        engine = start(tmp_path, model)
    with engine:
        assert replay_with_labels(engine, 30, 50) == batch_scores(model, rows(0, 50))[30:]


def test_snapshots_are_taken_as_the_log_grows(tmp_path, model, monkeypatch):
    monkeypatch.setattr("risq.durable.engine._LEAST_ENTRIES_A_SNAPSHOT", 20)
    monkeypatch.setattr("risq.durable.engine._STATE_BYTES_AN_ENTRY", 1 << 40)
    engine = start(tmp_path, model)
    engine._snapshots.wait()
    scores(engine, events(0, 25))
    scores(engine, events(25, 30))
    crash(engine)
    assert risq.Live.from_bytes(engine._snapshots.read().live).state.events == 25
    with start(tmp_path, model) as engine:
        assert scores(engine, events(30, 40)) == batch_scores(model, events(0, 40))[30:]


@pytest.mark.parametrize("has_snapshot", [True, False])
def test_stricter_options_do_not_refuse_what_is_logged(tmp_path, model, has_snapshot):
    sent = [*events(300, 600), *events(0, 300), events(0, 1)[0] | {"id": -1, "time": "2200-01-01"}]
    engine = start(tmp_path, model, lateness="1.5d90h", max_ahead=None)
    scores(engine, sent)
    crash(engine)
    with restart(tmp_path, model, has_snapshot, max_gap="1m", memory_limit=1) as engine:
        assert engine.status().events == len(sent)
        assert engine.live.options["lateness"] == "0s"


def test_flags_override_the_thresholds_until_the_next_start(tmp_path, model):
    with start(tmp_path, model, thresholds={"review": 0, "decline": 0}) as engine:
        assert send(engine, Score(events(0, 1)))[0]["decision"] == "decline"
        engine.finish_swap(engine.prepare_swap(train(tmp_path / "b.risq", trees=2).read_bytes()))
        assert send(engine, Score(events(1, 2)))[0]["decision"] == "decline"
    with start(tmp_path, None) as engine:
        assert engine.live.thresholds == {"review": 0.3, "decline": 0.6}


def test_a_second_engine_on_the_folder_is_refused(tmp_path, model):
    with start(tmp_path, model), pytest.raises(risq.FileError, match="in use by another"):
        start(tmp_path, model)
    start(tmp_path, model).close()


@pytest.mark.parametrize(
    ("statement", "message"),
    [("user_version = 3", "newer risq"), ("application_id = 1", "not a log"), (None, "not a log")],
)
def test_a_later_or_foreign_log_is_refused_and_left_alone(tmp_path, model, statement, message):
    start(tmp_path, model).close()
    path = tmp_path / "state/log.sqlite"
    if statement is None:
        path.write_text("a shopping list\n" * 99)
    else:
        with closing(sqlite3.connect(path)) as database:
            database.execute(f"PRAGMA {statement}")
    before = path.read_bytes()
    with pytest.raises(risq.DamagedFileError, match=message):
        start(tmp_path, model)
    assert path.read_bytes() == before


@pytest.fixture(params=["parquet", "csv"])
def history(request, tmp_path, monkeypatch):
    """The first 100 events with no fraud reported, in three pieces of the log."""
    monkeypatch.setattr("risq.durable.history._PIECE_ROWS", 40)
    path = tmp_path / f"past.{request.param}"
    write = pq.write_table if request.param == "parquet" else pyarrow.csv.write_csv
    write(table([event | {"fraud": 0} for event in events(0, 100)[::-1]]), path)
    return path


def test_the_history_is_added_once_and_its_events_have_their_ids(tmp_path, model, history, device):
    frauds = [{"id": str(row["id"]), "fraud": 1} for row in rows(0, 100) if row["fraud"]]
    engine = start(tmp_path, model, history=history, device=device)
    assert send(engine, Labels(frauds))[-1]["applied"]
    with pytest.raises(ConflictError, match="is in the history"):
        send(engine, Score(events(99, 100)))
    answered = replay_with_labels(engine, 100, 110)
    crash(engine)
    with start(tmp_path, model, history=history, device=device) as engine:
        answered += replay_with_labels(engine, 110, 120)
    assert answered == batch_scores(model, rows(0, 120))[100:]

    other = train(tmp_path / "other.risq", OTHER_FEATURES)  # it reads a column that was unread
    history.unlink()
    with start(tmp_path, other, device=device) as engine:
        assert replay_with_labels(engine, 120, 130) == batch_scores(other, rows(0, 130))[120:]


def test_another_history_or_a_late_one_is_refused(tmp_path, model):
    for count in (5, 6):
        pq.write_table(table(rows(0, count)), tmp_path / f"{count}.parquet")
    start(tmp_path, model, history=tmp_path / "5.parquet").close()
    with pytest.raises(risq.InputError, match="is not the history that"):
        start(tmp_path, model, history=tmp_path / "6.parquet")
    with start(tmp_path / "used", model) as engine:
        scores(engine, events(9, 10))
    with pytest.raises(risq.InputError, match="already has events"):
        start(tmp_path / "used", model, history=tmp_path / "5.parquet")


def test_a_snapshot_from_before_the_history_does_not_hide_it(tmp_path, model, history):
    start(tmp_path, model).close()
    snapshot = tmp_path / "state/snapshot"
    empty = snapshot.read_bytes()
    start(tmp_path, model, history=history).close()
    snapshot.write_bytes(empty)  # as if killed before the next was written
    with pytest.warns(risq.InputWarning, match="before the history"):
        engine = start(tmp_path, model)
    with engine:
        assert scores(engine, events(100, 110)) == batch_scores(model, events(0, 110))[100:]


def test_a_start_that_fails_leaves_nothing_in_the_log(tmp_path, model):
    path = tmp_path / "past.parquet"
    pq.write_table(table([*rows(0, 5), rows(5, 6)[0] | {"time": None}]), path)
    with pytest.raises(risq.InputError, match="time"):
        start(tmp_path, model, history=path)
    pq.write_table(table(rows(0, 5) + rows(4, 5)), path)
    with pytest.warns(risq.InputWarning, match='more than one row has the id "4"'):
        engine = start(tmp_path, model, history=path)
    with engine:
        assert engine.status().events == 6


@pytest.mark.parametrize("settings", [{"trees": 3}, {"features": OTHER_FEATURES}])
def test_after_a_swap_answers_are_the_new_model_s_over_the_log(tmp_path, model, settings):
    new = train(tmp_path / "new.risq", **settings)
    engine = start(tmp_path, model)
    scores(engine, rows(0, 400))
    first = send(engine, Score(rows(0, 1)))
    swaps = []
    preparing = threading.Thread(target=lambda: swaps.append(engine.prepare_swap(new.read_bytes())))
    preparing.start()
    meanwhile = replay_with_labels(engine, 400, 420)
    preparing.join()
    meanwhile += replay_with_labels(engine, 420, 440)
    engine.finish_swap(swaps[0])
    assert swaps[0].is_rebuilt == ("features" in settings)
    assert meanwhile == batch_scores(model, rows(0, 440))[400:]
    answered = replay_with_labels(engine, 440, 460)
    assert send(engine, Score(rows(0, 1))) == first
    crash(engine)
    with pytest.warns(risq.InputWarning, match="swapped in since"):
        engine = start(tmp_path, model)
    with engine:
        answered += replay_with_labels(engine, 460, 480)
    assert answered == batch_scores(new, rows(0, 480))[440:]


def test_a_changed_model_file_is_a_swap_also_back_to_the_first(tmp_path, model):
    new = train(tmp_path / "new.risq", OTHER_FEATURES)
    with start(tmp_path, model) as engine:
        scores(engine, rows(0, 20))
        engine.finish_swap(engine.prepare_swap(new.read_bytes()))
    for first, file in ((20, new), (30, model)):
        with start(tmp_path, file) as engine:
            expected = batch_scores(file, rows(0, first + 10))[first:]
            assert scores(engine, rows(first, first + 10)) == expected


def test_a_swap_that_another_overtakes_still_gets_its_own_state(tmp_path, model):
    same = train(tmp_path / "same.risq", trees=3)
    with start(tmp_path, model) as engine:
        scores(engine, rows(0, 20))
        slow = engine.prepare_swap(same.read_bytes())
        other = train(tmp_path / "other.risq", OTHER_FEATURES)
        engine.finish_swap(engine.prepare_swap(other.read_bytes()))
        engine.finish_swap(slow)
        assert scores(engine, rows(20, 30)) == batch_scores(same, rows(0, 30))[20:]


def test_a_label_that_windows_had_dropped_reaches_a_model_that_sees_further(tmp_path, model):
    new = train(tmp_path / "new.risq", OTHER_FEATURES)
    with start(tmp_path, model) as engine:
        scores(engine, events(0, 560))
        reports = [{"id": row["id"], "fraud": row["fraud"]} for row in rows(0, 560)]
        assert not send(engine, Labels(reports))[0]["applied"]
        engine.finish_swap(engine.prepare_swap(new.read_bytes()))
        assert scores(engine, rows(560, 600)) == batch_scores(new, rows(0, 600))[560:]


def test_a_field_that_older_events_lack_is_null_in_them(tmp_path, model):
    new = train(tmp_path / "new.risq", OTHER_FEATURES)
    sent = [without(row, "tip") for row in rows(0, 20)] + rows(20, 40)
    with start(tmp_path, model) as engine:
        scores(engine, sent[:20])
        with pytest.raises(risq.InputError, match='"tip", which no logged event has'):
            engine.finish_swap(engine.prepare_swap(new.read_bytes()))
        scores(engine, sent[20:30])
        with pytest.warns(risq.InputWarning, match='some logged events lack "tip"'):
            engine.finish_swap(engine.prepare_swap(new.read_bytes()))
        assert scores(engine, sent[30:]) == batch_scores(new, sent)[30:]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"id": "card"}, 'its id is "card"'),
        ({}, 'time_unit = "s"'),
    ],
)
def test_a_model_that_cannot_read_the_log_is_refused(tmp_path, settings, message):
    in_seconds = {"notes": {"input": '{"time_unit": "s"}'}}
    model = train(tmp_path / "model.risq", **in_seconds)
    new = train(tmp_path / "new.risq", **(settings and settings | in_seconds))
    with start(tmp_path, model) as engine:
        scores(engine, rows(0, 8))
        with pytest.raises(risq.InputError, match=message):
            engine.prepare_swap(new.read_bytes())
        with pytest.raises(risq.DamagedFileError):
            engine.prepare_swap(b"not a model")
    with pytest.raises(risq.InputError, match=message):
        start(tmp_path, new)
    with start(tmp_path, model) as engine:
        assert scores(engine, rows(8, 12)) == batch_scores(model, rows(0, 12))[8:]


@pytest.mark.parametrize("has_snapshot", [True, False])
def test_a_folder_of_the_first_release_carries_on(tmp_path, has_snapshot):
    """It has 30 events of history, 20 more with their labels, a swap, and 10 after its snapshot."""
    shutil.copytree(Path(__file__).parents[1] / "saved/state-0.1", tmp_path / "state")
    with restart(tmp_path, None, has_snapshot) as engine:
        engine.live.scorer.save(tmp_path / "model.risq")
        expected = batch_scores(tmp_path / "model.risq", rows(0, 70))
        assert scores(engine, events(50, 60)) == expected[50:60]
        assert replay_with_labels(engine, 60, 70) == expected[60:]
    export(tmp_path / "state", tmp_path / "log.parquet")
    assert pq.read_table(tmp_path / "log.parquet")["fraud"] == table(rows(0, 70))["fraud"]


def test_a_model_whose_state_would_pass_the_memory_limit_is_refused(tmp_path):
    model = train(tmp_path / "model.risq", {"amount": "amount"})
    new = train(tmp_path / "new.risq", OTHER_FEATURES)
    with start(tmp_path, model, memory_limit=10_000) as engine:
        scores(engine, rows(0, 590))
        with pytest.raises(risq.OutOfMemoryError):
            engine.prepare_swap(new.read_bytes())
        assert scores(engine, rows(590, 600)) == batch_scores(model, rows(590, 600))


@pytest.mark.parametrize("seed", range(2))
def test_any_run_of_late_events_labels_swaps_and_crashes_equals_a_batch(tmp_path, model, seed):
    warnings.simplefilter("ignore", risq.InputWarning)
    draw = random.Random(seed)
    models = [model, train(tmp_path / "b", trees=3), train(tmp_path / "c", OTHER_FEATURES)]
    current, received = model, {}
    engine = start(tmp_path, model, lateness="3h")
    for first in range(0, 560, 8):
        step = draw.choice(["events", "events", "labels", "labels", "swap", "restart"])
        if step == "labels" and received:
            reports = [
                {"id": draw.choice(list(received)[-60:]), "fraud": draw.choice([0, 1, None])}
            ]
            reports += [{"id": draw.choice(list(received)), "fraud": 1}]
            send(engine, Labels(reports))
            for report in reports:
                received[report["id"]] |= report
        elif step == "swap":
            current = draw.choice(models)
            engine.finish_swap(engine.prepare_swap(current.read_bytes()))
        elif step == "restart":
            draw.choice([crash, type(engine).close])(engine)
            if draw.random() < 0.3:
                (tmp_path / "state/snapshot").unlink()
            engine = start(tmp_path, model, lateness=draw.choice(["0s", "30m", "3h"]))
        listed = draw.sample(rows(max(first - 12, 0), first + 8), draw.randrange(1, 4))
        [result] = engine.run([Score(listed)])
        if isinstance(result, risq.InputError):
            assert "late" in str(result)
            continue
        fresh = [row["id"] for row in listed if row["id"] not in received]
        received |= {row["id"]: row for row in listed if row["id"] in fresh}
        expected = dict(zip(received, batch_scores(current, list(received.values())), strict=True))
        answered = {reply["id"]: reply["score"] for reply in result}
        assert [answered[id] for id in fresh] == [expected[id] for id in fresh]
    assert engine.status().events == len(received) > 50
    engine.close()


def test_a_folder_of_other_files_is_refused_and_an_empty_one_gets_private_files(tmp_path, model):
    state = tmp_path / "state"
    (state / "lost+found").mkdir(parents=True)
    (state / "snapshot").write_text("mine")
    with pytest.raises(risq.FileError, match='not empty: it holds "snapshot"'):
        start(tmp_path, model)
    assert (state / "snapshot").read_text() == "mine"
    (state / "snapshot").unlink()
    with pytest.raises(risq.Error, match="absent"):
        start(tmp_path, model, history=tmp_path / "absent.csv")
    with start(tmp_path, model) as engine:
        engine._snapshots.wait()
        modes = [path.stat().st_mode & 0o777 for path in state.iterdir() if path.is_file()]
    assert modes == [0o600] * 5


@pytest.mark.parametrize("stop", [crash, lambda engine: engine.close()], ids=["crash", "close"])
def test_a_start_with_a_longer_lateness_takes_late_events_at_once(tmp_path, model, stop):
    sent = events(0, 10) + events(30, 31)
    engine = start(tmp_path, model)
    scores(engine, sent)
    stop(engine)
    start(tmp_path, model).close()
    with start(tmp_path, model, lateness="4h") as engine:
        expected = batch_scores(model, sent + events(10, 20))[11:]
        assert scores(engine, events(10, 20)) == expected


@pytest.mark.parametrize("oldest", ["2024-12-01", "1700-01-01"])
def test_events_that_a_model_without_windows_took_in_any_order_replay(tmp_path, model, oldest):
    plain = train(tmp_path / "plain.risq", {"amount": "amount"})
    sent = [*rows(0, 560)[::-1], rows(0, 1)[0] | {"id": -1, "time": oldest}]
    with start(tmp_path, plain) as engine:
        scores(engine, sent)
        engine.finish_swap(engine.prepare_swap(model.read_bytes()))
        answered = scores(engine, rows(560, 580))
    with restart(tmp_path, None, has_snapshot=False) as engine:
        answered += scores(engine, rows(580, 600))
        with pytest.raises(risq.LateEventError, match="too late"):
            scores(engine, [rows(590, 591)[0] | {"id": -2}])
    assert answered == batch_scores(model, sent + rows(560, 600))[-40:]


def test_values_that_only_a_new_model_reads_and_cannot_are_null(tmp_path, model):
    new = train(tmp_path / "new.risq", OTHER_FEATURES)
    tips = ["abc", [1], 2**53 + 1, 1e300, "n/a", "7"]
    sent, meant = rows(0, 60), rows(0, 60)
    for place, tip in enumerate(tips):
        sent[place]["tip"], meant[place]["tip"] = tip, 7 if tip == "7" else None
    with start(tmp_path, model) as engine:
        scores(engine, sent[:20])
        with pytest.warns(risq.InputWarning, match='4 of the logged values of "tip"'):
            engine.finish_swap(engine.prepare_swap(new.read_bytes()))
        answered = scores(engine, sent[20:40])
    with restart(tmp_path, None, has_snapshot=False) as engine:
        answered += scores(engine, sent[40:])
    assert answered == batch_scores(new, meant)[20:]
    with pytest.warns(risq.InputWarning, match='4 of the logged values of "tip"'):
        export(tmp_path / "state", tmp_path / "log.parquet")
    assert pq.read_table(tmp_path / "log.parquet")["tip"] == table(meant)["tip"]


def test_a_bad_value_of_the_history_is_settled_by_the_new_job_s_null_values(tmp_path, model):
    past = [row | {"tip": str(row["tip"]) if row["id"] else "abc"} for row in rows(0, 20)]
    pyarrow.csv.write_csv(table(past), tmp_path / "past.csv")
    start(tmp_path, model, history=tmp_path / "past.csv").close()
    with pytest.raises(risq.InputError, match="null_values"):
        start(tmp_path, train(tmp_path / "new.risq", OTHER_FEATURES))
    new = train(tmp_path / "new.risq", OTHER_FEATURES, notes={"input": '{"null_values": ["abc"]}'})
    with start(tmp_path, new) as engine:
        expected = batch_scores(new, [rows(0, 1)[0] | {"tip": None}, *rows(1, 30)])
        assert scores(engine, rows(20, 30)) == expected[20:]
