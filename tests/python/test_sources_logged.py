"""Sources in the log, the stream and the server."""

import contextlib
import datetime
import io
import json
import re
import shutil
import sqlite3
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import risq
from durable_data import crash, restart, send, start
from live_checks import features_of
from risq.durable import ConflictError, Observe, Score, StorageError, export
from serving import Client, port_of, server_process
from source_data import (
    JOB,
    START,
    batch_scores,
    login_table,
    logins_in,
    payments_in,
    save_logins,
    save_payments,
    timeline,
    train,
)

ROWS = timeline(0, 300)
LOGINS = logins_in(ROWS)
SAVED = Path(__file__).parents[1] / "saved"
WITHOUT_SOURCE = re.sub(r"(?s:\[sources.*?\n\n)|.*from=.*\n", "", JOB)
OTHER_WINDOWS = JOB.replace("over=3h", "over=2d")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return train(tmp_path_factory.mktemp("model") / "model.risq")


def play(engine, rows):
    """Each is a request of its own, in one group. Gives the payments' scores."""
    requests = [Score([row]) if "id" in row else Observe([row], "logins") for row in rows]
    replies = engine.run(requests)
    assert [reply for reply in replies if isinstance(reply, Exception)] == []
    return [reply[0]["score"] for reply in replies if "score" in reply[0]]


def expected(model, first, stop):
    return batch_scores(model, ROWS[:stop])[len(payments_in(ROWS[:first])) :]


def histories(folder, stop):
    return {
        "history": save_payments(folder / "past.parquet", ROWS[:stop]),
        "sources": {"logins": save_logins(folder / "logins.csv", ROWS[:stop])},
    }


def swap(engine, model):
    engine.finish_swap(prepared := engine.prepare_swap(model.read_bytes()))
    return prepared


def version_of(state):
    with contextlib.closing(sqlite3.connect(state / "log.sqlite")) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


@pytest.mark.parametrize("has_snapshot", [True, False])
def test_rows_are_replayed_in_their_place_after_a_crash(tmp_path, model, device, has_snapshot):
    given = histories(tmp_path, 100)
    engine = start(tmp_path, model, **given, device=device)
    answered = play(engine, ROWS[100:200])
    crash(engine)
    with restart(tmp_path, model, has_snapshot, **given, device=device) as engine:
        assert answered + play(engine, ROWS[200:]) == expected(model, 100, 300)
        status = engine.status()
    assert (status.events, status.source_rows) == (len(payments_in(ROWS)), {"logins": len(LOGINS)})


def test_a_repeated_row_counts_once(tmp_path, model):
    old, new = logins_in(ROWS[:100])[-1], logins_in(ROWS[100:])[0]
    with start(tmp_path, model, **histories(tmp_path, 100)) as engine:
        again = new | {"login": str(new["login"])}
        first, second = engine.run([Observe([old, new, again], "logins"), Observe([new], "logins")])
        assert [receipt["repeat"] for receipt in first + second] == [True, False, True, True]
        assert first[1] == {"source": "logins", "id": new["login"], "repeat": False}
    with start(tmp_path, model) as engine:
        with pytest.raises(
            ConflictError, match=r'row 2: login ".*" was first sent with another "wait"'
        ):
            send(engine, Observe([old, new | {"wait": 1000}], "logins"))
        # Logins and payments have some ids in common, which are no repeats.
        assert play(engine, ROWS[100:]) == expected(model, 100, 300)
        assert engine.status().source_rows == {"logins": len(LOGINS)}


def test_without_an_id_a_repeated_row_counts_again(tmp_path):
    model = train(tmp_path / "model.risq", JOB.replace('id = "login"', ""))
    twice = [row for row in ROWS[:100] for _ in range(1 + ("login" in row))]
    with start(tmp_path, model) as engine, pytest.warns(risq.InputWarning, match="counts twice"):
        assert play(engine, twice) == batch_scores(model, twice) != expected(model, 0, 100)


def test_a_refused_list_of_rows_changes_nothing(tmp_path, model):
    good, later = logins_in(ROWS[50:])[0], LOGINS[-1]
    with start(tmp_path, model) as engine:
        play(engine, ROWS[:50])
        for bad, message in [
            (later | {"wait": "long"}, 'row 3: .*"wait"'),
            (later | {"login": None}, 'row 3: field "login" is missing'),
            (later | {"at": 0}, "row 3: .*too late"),
            ([], "row 3: it must be a JSON object"),
        ]:
            with pytest.raises(risq.InputError, match=message):
                send(engine, Observe([LOGINS[0], good | {"wait": 999}, bad], "logins"))
        with pytest.raises(risq.InputError, match='no source "visits"'):
            send(engine, Observe([good], "visits"))
        assert play(engine, ROWS[50:]) == expected(model, 50, 300)


def test_rows_whose_commit_failed_leave_the_windows(tmp_path, model, monkeypatch):
    def fail():
        raise sqlite3.OperationalError("database or disk is full")

    with start(tmp_path, model) as engine:
        play(engine, ROWS[:50])
        with monkeypatch.context() as patch:
            patch.setattr(engine._log, "commit", fail)
            with pytest.raises(StorageError):
                send(engine, Observe(logins_in(ROWS[50:]), "logins"))
        assert play(engine, ROWS[50:]) == expected(model, 50, 300)
        assert engine.status().source_rows == {"logins": len(LOGINS)}


def test_rows_outlast_swaps_and_a_model_that_does_not_read_them(tmp_path, model):
    other = train(tmp_path / "other.risq", OTHER_WINDOWS)
    plain = train(tmp_path / "plain.risq", WITHOUT_SOURCE)
    with start(tmp_path, model, **histories(tmp_path, 50)) as engine:
        play(engine, ROWS[50:100])
        assert not swap(engine, train(tmp_path / "few.risq", JOB.replace("= 12", "= 3"))).is_rebuilt
        assert swap(engine, other).is_rebuilt
        assert play(engine, ROWS[100:200]) == expected(other, 100, 200)
        swap(engine, plain)
        with pytest.raises(risq.InputError, match='no source "logins"'):
            send(engine, Observe([LOGINS[-1]], "logins"))
    export(tmp_path / "state", tmp_path / "e.parquet", sources={"logins": tmp_path / "l.parquet"})
    assert pq.read_table(tmp_path / "l.parquet").num_rows == len(logins_in(ROWS[:200]))
    with pytest.warns(risq.InputWarning, match="swapped in since"):
        engine = start(tmp_path, model, **histories(tmp_path, 50))  # the first start's command
    with engine:
        for old, new, message in [
            ('"s"', '"ms"', r'read with \[sources.logins\] time_unit = "s"'),
            ('id = "login"', "", 'its id of "logins" is not given'),
        ]:
            with pytest.raises(risq.InputError, match=message):
                swap(engine, train(tmp_path / "changed.risq", JOB.replace(old, new)))
        swap(engine, model)
        assert engine.status().source_rows == {"logins": len(logins_in(ROWS[:200]))}
        assert play(engine, ROWS[200:]) == expected(model, 200, 300)


def test_a_new_model_takes_what_it_cannot_read_in_a_row_as_null(tmp_path, model):
    narrow = train(tmp_path / "narrow.risq", re.sub("slowest = .*", "", JOB))
    spoilt = [row | {"wait": "long"} if row.get("user") == 3 else row for row in ROWS[:200]]
    with start(tmp_path, narrow) as engine:
        play(engine, spoilt)
        with pytest.warns(risq.InputWarning, match='values of "wait" in the source "logins"'):
            swap(engine, model)
        meant = [row | {"wait": None} if row.get("wait") == "long" else row for row in spoilt]
        answered = play(engine, ROWS[200:])
    assert answered == batch_scores(model, meant + ROWS[200:])[-len(answered) :]


def test_a_row_that_one_model_took_at_any_age_counts_for_the_next(tmp_path, model):
    narrow = train(tmp_path / "narrow.risq", re.sub("slowest = .*", "", JOB))
    old = [LOGINS[0] | {"login": -1 - user, "account": user, "wait": 500} for user in range(8)]
    with start(tmp_path, narrow) as engine:
        play(engine, ROWS[:200] + old)
        swap(engine, model)
        answered = play(engine, ROWS[200:])
    assert (
        answered == batch_scores(model, old + ROWS)[-len(answered) :] != expected(model, 200, 300)
    )


def test_a_running_log_can_gain_a_source(tmp_path, model):
    plain = train(tmp_path / "plain.risq", WITHOUT_SOURCE)
    sources = histories(tmp_path, 200)["sources"]
    with start(tmp_path, plain) as engine:
        play(engine, payments_in(ROWS[:200]))
        with pytest.warns(risq.InputWarning, match='no rows of "logins"'):
            swap(engine, model)
        swap(engine, plain)
    with pytest.raises(risq.InputError, match='no source "logins"'):
        start(tmp_path, plain, sources=sources)
    with start(tmp_path, model, sources=sources) as engine:
        assert play(engine, ROWS[200:]) == expected(model, 200, 300)
    with pytest.raises(
        risq.InputError, match=r"not the logins history .* Leave out --source logins"
    ):
        start(tmp_path, model, sources=histories(tmp_path, 100)["sources"])


def test_a_source_s_history_cannot_follow_its_rows(tmp_path, model):
    with start(tmp_path, model) as engine:
        play(engine, ROWS[:20])
    with pytest.raises(risq.InputError, match='already has rows of "logins"'):
        start(tmp_path, model, sources=histories(tmp_path, 20)["sources"])


def test_an_export_retrains_to_the_same_model(command, tmp_path, model):
    rows = timeline()
    with start(tmp_path, model, **histories(tmp_path, 100)) as engine:
        play(engine, rows[100:])
    Path("job.toml").write_text(JOB)
    given = ("--source", "logins=logins.parquet")
    said = command("export", "state", "-o", "log.parquet", *given).err
    assert f"logins.parquet: {len(logins_in(rows))} rows" in said
    exported = pq.read_table("logins.parquet")
    assert exported.column_names == [*LOGINS[0], "risq_received"]
    assert exported["wait"] == login_table(rows)["wait"]
    command("train", "job.toml", "log.parquet", *given, "-o", "next.risq")
    assert Path("next.risq").read_bytes() == model.read_bytes()
    for flag, message in [("visits=v.csv", 'a source "visits"'), ("logins=e.csv", "one file")]:
        assert message in command("export", "state", "-o", "e.csv", "--source", flag, status=2).err
    assert not Path("e.csv").exists()


def test_a_source_s_time_zone_holds_through_exports_and_swaps(command, tmp_path):
    job = JOB.replace('time_unit = "s"', 'time_zone = "+02:00"')
    model = train(tmp_path / "model.risq", job)
    clock = datetime.datetime(1970, 1, 1, 2)
    local = [
        row | {"at": str(clock + datetime.timedelta(seconds=row["at"]))} if "at" in row else row
        for row in timeline()
    ]
    with start(tmp_path, model) as engine:
        assert play(engine, local) == batch_scores(model, timeline())
        for other in ('time_zone = "+03:00"', ""):
            changed = train(tmp_path / "changed.risq", JOB.replace('time_unit = "s"', other))
            with pytest.raises(risq.InputError, match=r'time_zone = "\+02:00"'):
                swap(engine, changed)
        commas = train(
            tmp_path / "commas.risq", job.replace("null_values", 'decimal = ","\nnull_values')
        )
        assert engine.prepare_swap(commas.read_bytes()).is_rebuilt
    Path("job.toml").write_text(job)
    given = ("--source", "logins=logins.parquet")
    command("export", "state", "-o", "log.parquet", *given)
    command("train", "job.toml", "log.parquet", *given, "-o", "next.risq")
    assert Path("next.risq").read_bytes() == model.read_bytes()


def test_a_swap_never_changes_the_decimal_mark_without_a_word(tmp_path, model):
    commas = train(tmp_path / "commas.risq", JOB + '[input]\ndecimal = ","')
    with start(tmp_path, model) as engine:
        play(engine, ROWS[:20])
        with pytest.warns(risq.InputWarning, match='decimal = ","'):
            swap(engine, commas)
        with pytest.raises(risq.InputError, match='decimal = ","'):
            swap(engine, model)


def test_columns_that_a_new_model_first_reads_settle_their_decimal_mark_together(tmp_path):
    def trained(name, *columns):
        events = {"time": [START, START], "y": [0, 1], "a": [1.0, 2.0], "b": [1.0, 2.0]}
        features = {"n": "count(over=1d)"} | {each: f"sum({each}, over=1d)" for each in columns}
        risq.Scorer(features, label="y", time="time").fit(events).save(tmp_path / name)
        return tmp_path / name

    (tmp_path / "past.csv").write_text(f"time;a;b\n{START};€1.234;0,5\n", encoding="utf-8")
    with start(tmp_path, trained("first.risq"), history=tmp_path / "past.csv") as engine:
        swap(engine, trained("second.risq", "a", "b"))
        found = features_of(engine.live, {"time": START, "a": 0, "b": 0}, peek=True)
    assert found == {"n": 2, "a": 1234, "b": 0.5}


def test_a_new_time_zone_may_not_move_logged_times(tmp_path, model):
    zoned = train(tmp_path / "zoned.risq", JOB + '[input]\ntime_zone = "+02:00"')
    with start(tmp_path, model) as engine:
        play(engine, ROWS[:20])
        with pytest.raises(risq.InputError, match=r"read with no \[input\] time_zone"):
            swap(engine, zoned)


@pytest.mark.parametrize(
    ("mark", "amount", "is_refused"),
    [(",", "1.234", True), (",", 1.234, False), (".", "1.234", False)],
)
def test_text_that_version_1_read_with_a_point_does_not_change_its_meaning(
    tmp_path, mark, amount, is_refused
):
    marked = train(tmp_path / "marked.risq", JOB + f'[input]\ndecimal = "{mark}"')
    with start(tmp_path, marked) as engine:
        play(engine, [*ROWS[:20], payments_in(ROWS[20:])[0] | {"amount": amount}])
    with contextlib.closing(sqlite3.connect(tmp_path / "state/log.sqlite")) as database:
        database.executescript("DROP INDEX sources; PRAGMA user_version = 1")
    refusal = pytest.raises(risq.InputError, match=r'"amount".*"1\.234".*new state folder')
    for use in (
        lambda: export(tmp_path / "state", tmp_path / "log.parquet"),
        lambda: start(tmp_path, None).close(),
    ):
        with refusal if is_refused else contextlib.nullcontext():
            use()
    assert version_of(tmp_path / "state") == (1 if is_refused else 2)


def test_a_log_of_version_1_is_upgraded_by_a_start_that_succeeds(tmp_path):
    state = shutil.copytree(SAVED / "state-0.1", tmp_path / "state")
    export(state, tmp_path / "before.parquet")
    with pytest.raises(risq.InputError):
        start(tmp_path, None, sources={"logins": "logins.csv"})
    assert version_of(state) == 1
    start(tmp_path, None).close()
    assert version_of(state) == 2
    export(state, tmp_path / "after.parquet")
    assert (tmp_path / "after.parquet").read_bytes() == (tmp_path / "before.parquet").read_bytes()


@pytest.mark.filterwarnings("error::risq.InputWarning")
@pytest.mark.parametrize("has_snapshot", [True, False])
def test_a_saved_folder_with_a_source_carries_on(tmp_path, has_snapshot):
    """It has 40 rows of the timeline as histories, 20 before its snapshot and 20 after it."""
    shutil.copytree(SAVED / "state-sources-0.1", tmp_path / "state")
    with restart(tmp_path, None, has_snapshot) as engine:
        engine.live.scorer.save(model := tmp_path / "model.risq")
        assert play(engine, ROWS[40:120]) == expected(model, 40, 120)
        assert engine.status().source_rows == {"logins": len(logins_in(ROWS[:120]))}


@pytest.mark.parametrize("flags", [(), ("--state", "state")], ids=["unlogged", "logged"])
def test_the_stream_takes_rows_between_events(command, monkeypatch, tmp_path, model, flags):
    def stream(records, *more, status):
        lines = "".join(json.dumps(record) + "\n" for record in records).encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(lines)))
        printed = command("score", model, "--stream", *flags, *more, status=status)
        return [json.loads(line) for line in printed.out.splitlines()], printed.err

    said = stream([], status=0)[1].splitlines()
    assert len(said) == 2
    assert "there is no history" in said[0]
    assert 'the source "logins" starts with no rows' in said[1]
    histories(tmp_path, 100)
    sent = [row if "id" in row else {"source": "logins", "row": row} for row in ROWS[100:]]
    sent += [{"source": "visits", "row": {}}, {"source": "logins", "row": {"login": -1}}]
    given = ("--history", "past.parquet", "--source", "logins=logins.csv")
    (*replies, unknown, bare), said = stream(sent, *given, status=2)
    assert "warning" not in said
    assert [each["score"] for each in replies if "score" in each] == expected(model, 100, 300)
    assert {"source": "logins", "id": LOGINS[-1]["login"], "repeat": False} in replies
    assert 'no source "visits"' in unknown["error"]
    assert (bare["id"], "missing" in bare["error"]) == (-1, True)


def test_served_scores_are_those_of_risq_score_across_a_kill(command, tmp_path, model):
    pytest.importorskip("fastapi")
    histories(tmp_path, 100)
    arguments = (model, "--state", "state", "--history", "past.parquet", "--device", "cpu")
    served = []
    for rows in (ROWS[100:200], ROWS[200:]):
        with (
            server_process(*arguments, "--source", "logins=logins.csv", cwd=tmp_path) as process,
            Client(port_of(process)) as client,
        ):
            for row in rows:
                if "id" in row:
                    served.append(client.score(row)["score"])
                else:
                    assert not client.ask("POST", "/sources/logins", row)["repeat"]
            if rows[-1] is ROWS[-1]:
                check_the_route(client)
    save_payments("today.parquet", ROWS[100:])
    save_logins("all.csv", ROWS)
    flags = ("--history", "past.parquet", "--source", "logins=all.csv", "-o", "scores.parquet")
    command("score", model, "today.parquet", *flags)
    assert served == pq.read_table("scores.parquet")["score"].to_pylist()


def check_the_route(client):
    last = LOGINS[-1]
    assert [each["repeat"] for each in client.ask("POST", "/sources/logins", LOGINS)] == [
        True
    ] * len(LOGINS)
    for method, path, body, status in [
        ("POST", "/sources/login", last, 404),
        ("POST", "/sources/logins", last | {"wait": -1}, 409),
        ("POST", "/sources/logins", {"login": -1}, 422),
        ("POST", "/sources/logins?reasons=1", last, 422),
        ("GET", "/sources/logins", None, 405),
    ]:
        assert client.send(method, path, body).status == status
    metrics = client.metrics()
    assert metrics['risq_source_rows_total{source="logins"}'] == len(LOGINS)
    assert metrics['risq_requests_total{route="/sources/{name}",status="404"}'] == 1
    operation = client.ask("GET", "/openapi.json")["paths"]["/sources/logins"]["post"]
    row = operation["requestBody"]["content"]["application/json"]["schema"]["oneOf"][0]
    assert set(row["required"]) == last.keys()
    assert "number of s since 1970" in row["properties"]["at"]["description"]
