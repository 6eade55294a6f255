import io
import json
import signal
import subprocess
import sys

import pyarrow.parquet as pq
import pytest

from durable_data import (
    batch_scores,
    events,
    model,  # noqa: F401
    rows,
    start,
    table,
    train,
    without,
)
from risq.durable import MOST_BYTES, DurableLive

# ruff: noqa: F811


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


@pytest.fixture
def stream(command, monkeypatch, model):
    def stream(data, *flags, status=0):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        printed = command("score", model, "--stream", *flags, status=status)
        return [json.loads(line) for line in printed.out.splitlines()], printed.err

    return stream


@pytest.fixture(params=[(), ("--state", "state")], ids=["unlogged", "logged"])
def flags(request):
    return request.param


def test_events_and_labels_give_the_batch_scores(stream, model, flags, monkeypatch):
    monkeypatch.setattr("risq.cli.stream._CHUNK", 1000)
    pq.write_table(table([event | {"fraud": 0} for event in events(0, 50)]), "past.parquet")
    sent = [{"label": {"id": row["id"], "fraud": row["fraud"]}} for row in rows(0, 50)]
    for row in rows(50, 100):
        sent += [without(row, "fraud"), {"label": {"id": row["id"], "fraud": row["fraud"]}}]
    flags += ("--history", "past.parquet", "--reasons", 2, "--decline", 0.3)
    replies, _ = stream(lines(sent), *flags)
    answers = replies[50::2]
    assert [each["score"] for each in answers] == batch_scores(model, rows(0, 100))[50:]
    assert all((each["decision"] == "decline") == (each["score"] >= 0.3) for each in answers)
    assert max(len(each["reasons"]) for each in answers) == 2
    assert replies[-1] == {"id": 99, "applied": True}


def test_a_bad_line_gets_an_error_line_and_the_stream_goes_on(stream, model, flags):
    a, b, c = (json.dumps(event).encode() for event in events(0, 3))
    bad_amount = json.dumps(events(1, 2)[0] | {"amount": "x"}).encode()
    sent = [b"\xef\xbb\xbf" + a, b"", b"{", bad_amount, b" ", b"[]", b" " * MOST_BYTES * 2 + b, c]
    replies, message = stream(b"\r\n".join(sent), *flags, status=2)
    first, *refused, last = replies
    assert [first["score"], last["score"]] == batch_scores(model, events(0, 3)[::2])
    assert [(each["line"], each["id"]) for each in refused] == [
        (3, None),
        (4, 1),
        (6, None),
        (7, None),
    ]
    for each, word in zip(refused, ("valid JSON", "amount", "object", "16 MiB"), strict=True):
        assert word in each["error"]
    assert "4 of 6 lines were refused. The first is line 3: not valid JSON" in message


def test_with_a_state_redelivered_lines_get_their_first_answers(stream, model):
    first, _ = stream(lines(events(0, 30)), "--state", "state")
    second, _ = stream(lines(events(10, 50)), "--state", "state")
    assert second[:20] == first[10:]
    assert [each["score"] for each in second] == batch_scores(model, events(0, 50))[10:]


def test_a_full_disk_stops_the_stream_before_an_unlogged_answer(
    stream, model, tmp_path, monkeypatch
):
    begin = DurableLive._start

    def begin_full(engine, *arguments):
        begin(engine, *arguments)
        engine._log._value(f"PRAGMA max_page_count = {engine._log._value('PRAGMA page_count') + 3}")

    monkeypatch.setattr(DurableLive, "_start", begin_full)
    monkeypatch.setattr("risq.cli.stream._CHUNK", 500)
    replies, message = stream(lines(events(0, 300)), "--state", "state", status=5)
    assert f"stopped before line {len(replies) + 1}:" in message
    with start(tmp_path, model) as engine:
        assert 0 < engine.status().events == len(replies)


def test_a_slow_producer_is_answered_at_once_and_a_closed_pipe_ends_it(model, tmp_path):
    arguments = ["-m", "risq", "score", model, "--stream", "--state", tmp_path / "state"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, *arguments], bufsize=0, **pipes) as child:
        for event in events(0, 3):
            child.stdin.write(lines([event]))
            assert json.loads(child.stdout.readline())["id"] == event["id"]
        child.stdout.close()
        child.stdin.write(lines(events(3, 4)))
        assert child.wait(30) == -signal.SIGPIPE
        assert child.stderr.read().count(b"\n") == 1  # the warning of a cold start
    with start(tmp_path, model) as engine:
        assert engine.status().events == 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["data.csv", "--stream"], "Leave out DATA"),
        (["--stream", "-o", "out.csv"], "Leave out DATA"),
        (["data.csv", "--state", "state"], "--state works only with --stream"),
        (["data.csv", "--max-gap", "1d"], "--max-gap works only with --stream"),
        (["--stream", "--time-unit", "s"], "--time-unit s is for reading --history"),
        ([], "give the DATA"),
    ],
)
def test_flags_of_the_other_mode_are_refused(command, model, arguments, message):
    assert message in command("score", model, *arguments, status=2).err


def test_a_gpu_is_refused_since_it_would_not_be_used(command, model, cuda):
    assert "on the CPU" in command("score", model, "--stream", "--device", "cuda", status=2).err


def test_null_words_score_as_they_do_in_a_file_and_in_a_csv_export(
    stream, command, model, flags, tmp_path
):
    changes = [{"card": ""}, {"shop": "N/A"}, {"amount": "NA"}, {"amount": "90.5"}, {"card": "3.0"}]
    data = lines(event | changes[event["id"] % 5] for event in events(0, 100))
    (tmp_path / "sent.jsonl").write_bytes(data)
    live = [reply["score"] for reply in stream(data, *flags)[0]]
    if flags:
        command("export", "state", "-o", "log.csv")
    for name in ["sent.jsonl", "log.csv"][: 1 + bool(flags)]:
        command("score", model, name, "-o", "scores.parquet")
        assert pq.read_table("scores.parquet")["score"].to_pylist() == live


def test_only_windows_that_start_empty_give_a_warning(stream, command, flags):
    assert "reach back 2d and there is no history" in stream(lines(events(0, 1)), *flags)[1]
    if not flags:
        pq.write_table(table(rows(0, 5)), "past.parquet")
    assert not stream(b"", *flags or ("--history", "past.parquet"))[1]
    assert not command("score", train("plain.risq", {"amount": "amount"}), "--stream").err
