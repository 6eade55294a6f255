import contextlib
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

import risq
from durable_data import batch_scores, events, model, scores, send, start, train  # noqa: F401
from risq.durable import DurableLive, Score, StorageError, decode_json

# ruff: noqa: F811

# Commits fail at a real limit on the size of files, which then lifts. The child kills itself.
LIMITED = """
import os, resource, signal, sys
from pathlib import Path
from durable_data import *
from risq.durable import StorageError

engine = start(Path(sys.argv[1]), sys.argv[2])
_, most = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, most))
for done, event in enumerate(events(0, 500)):
    [result] = engine.run([Score([event])])
    if isinstance(result, StorageError):
        break
assert 0 < done < 499 and not engine.status().is_writable
assert engine.live.state.events == done
assert isinstance(engine.run([Score([event])])[0], StorageError)
resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))
assert scores(engine, events(done, 500)) == batch_scores(sys.argv[2], events(0, 500))[done:]
os.kill(os.getpid(), signal.SIGKILL)
"""


def test_a_failed_commit_is_rolled_back_and_a_kill_leaves_no_lock(tmp_path, model):
    script = f"import sys; sys.path.insert(0, {str(Path(__file__).parent)!r})\n{LIMITED}"
    child = subprocess.run([sys.executable, "-c", script, tmp_path, model], capture_output=True)
    assert child.returncode == -9, child.stderr.decode()
    with start(tmp_path, model) as engine:
        assert engine.status().events == 500
        assert scores(engine, events(490, 510)) == batch_scores(model, events(0, 510))[490:]


def test_a_full_disk_costs_one_reload_and_service_resumes(tmp_path, model, monkeypatch):
    loads = []
    load = DurableLive._load
    with start(tmp_path, model) as engine:
        monkeypatch.setattr(DurableLive, "_load", lambda self: loads.append(load(self)))
        scores(engine, events(0, 10))
        engine._log._value("PRAGMA max_page_count = 1")  # it stops at the present size
        for _ in range(5):
            refused = engine.run([Score(events(10, 11)), Score(events(11, 300))])
            assert [type(each) for each in refused] == [StorageError] * 2
        with pytest.raises(StorageError, match="full"):
            engine.finish_swap(engine.prepare_swap(train(tmp_path / "b", trees=2).read_bytes()))
        assert (len(loads), engine.live.state.events) == (1, 10)
        assert not engine.status().is_writable

        engine._log._value("PRAGMA max_page_count = 1000000")
        assert engine.run([]) == []
        assert engine.status().is_writable
        sent = events(0, 10) + events(20, 40)
        assert scores(engine, sent[10:]) == batch_scores(model, sent)[10:]


def test_another_writer_is_named_as_the_cause_and_service_resumes(tmp_path, model):
    with start(tmp_path, model) as engine:
        engine._log._value("PRAGMA busy_timeout = 0")
        with contextlib.closing(sqlite3.connect(engine._log.path)) as other:
            other.execute("BEGIN IMMEDIATE")
            (refused,) = engine.run([Score(events(0, 5))])
        assert "Another program is writing" in str(refused)
        assert scores(engine, events(0, 5)) == batch_scores(model, events(0, 5))


def test_sqlites_longest_value_refuses_a_model_and_stops_no_recovery(tmp_path, model):
    larger = train(tmp_path / "larger", trees=20).read_bytes()
    with start(tmp_path / "state", model) as engine:
        engine._log._database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, len(larger))
        with pytest.raises(risq.InputError, match=f'"model" would have {len(larger):,} bytes'):
            engine.finish_swap(engine.prepare_swap(larger))
        engine._log.require_room(2 * len(larger))
        assert scores(engine, events(0, 5)) == batch_scores(model, events(0, 5))


def test_a_folders_name_may_hold_what_is_special_in_a_uri(tmp_path, model):
    folder = tmp_path / "a?mode=ro#b%41 é"
    with start(folder, model) as engine:
        assert scores(engine, events(0, 5)) == batch_scores(model, events(0, 5))
    assert list(tmp_path.rglob("*.sqlite")) == [folder / "state" / "log.sqlite"]


def test_a_group_that_was_never_committed_is_in_no_snapshot(tmp_path, model):
    with start(tmp_path, model) as engine:
        scores(engine, events(0, 5))
        engine.apply([Score(events(5, 10))])
    with start(tmp_path, model) as engine:
        assert engine.status().events == 5


def raising(error):
    def fail(*_):
        raise error

    return fail


@pytest.mark.parametrize("swaps", [False, True])
@pytest.mark.parametrize(
    ("step", "error"),
    [
        ("risq.durable.log.Log.add_ids", KeyboardInterrupt()),
        ("risq.live.Live._reasons", risq.OutOfMemoryError()),
    ],
)
def test_an_interrupted_group_leaves_no_trace(tmp_path, model, monkeypatch, step, error, swaps):
    new = train(tmp_path / "new.risq", trees=2) if swaps else model
    with start(tmp_path, model) as engine:
        with monkeypatch.context() as patch:
            patch.setattr(step, raising(error))
            with pytest.raises((KeyboardInterrupt, MemoryError)):
                engine.run([Score(events(0, 5), reasons=1)])
        if swaps:
            engine.finish_swap(engine.prepare_swap(new.read_bytes()))
        assert scores(engine, events(0, 9)) == batch_scores(new, events(0, 9))
        assert engine.status().events == 9


def test_an_interrupted_swap_is_not_committed_by_the_next_group(tmp_path, model, monkeypatch):
    new = train(tmp_path / "new.risq", trees=2)
    with start(tmp_path, model) as engine:
        [first] = send(engine, Score(events(0, 1)))
        with monkeypatch.context() as patch:
            patch.setattr(DurableLive, "_describe", raising(MemoryError()))
            with pytest.raises(MemoryError):
                engine.finish_swap(engine.prepare_swap(new.read_bytes()))
        send(engine, Score(events(0, 1)))
    with start(tmp_path, None) as engine:
        assert engine.status().model == first["model"]


def test_a_snapshot_that_cannot_be_written_is_only_a_warning(tmp_path, model):
    engine = start(tmp_path, model)
    send(engine, Score(events(0, 5)))
    engine._snapshots.wait()
    (tmp_path / "state/snapshot.part").mkdir()
    with pytest.warns(risq.InputWarning, match="Nothing is lost"):
        engine.close()
    (tmp_path / "state/snapshot.part").rmdir()
    with start(tmp_path, model) as engine:
        assert engine.status().events == 5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b'{"a": NaN}', 'field "a": "NaN" is not a finite number'),
        (b'[{"a": [-Infinity]}]', 'field "a": "-Infinity"'),
        (b'{"a": 1e999}', 'field "a": "1e999"'),
        (b'{"a": 18446744073709551616}', 'field "a": .* does not fit in 64 bits'),
        (b'{"a": ' + b"9" * 5000 + b"}", "thousands of digits"),
        (b'{"a": 1, "\\u0061": 2}', 'field "a" is given more than once'),
        (b'{"a": "\\ud800"}', "surrogate"),
        (b'{"\\ud800": 1}', "surrogate"),
        (b'{"a": "\xff"}', "byte 8 is not UTF-8"),
        (b"[" * 65 + b"]" * 65, "nested more than 64"),
        (b"[" * 300 + b"]" * 300, "nested more than 64"),
        (b"[" * 100_000, "nested more than 64"),
        (b'{"a": 1} x', "not valid JSON"),
        (b"", "not valid JSON"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_json_with_no_single_meaning_is_refused(text, message):
    with pytest.raises(risq.InputError, match=message):
        decode_json(text)


def test_json_keeps_long_integers_and_wide_lists():
    text = b"\xef\xbb\xbf[" + b'{"a": 18446744073709551615, "b": 0.1},' * 99 + b"[]]"
    assert decode_json(text) == [{"a": 2**64 - 1, "b": 0.1}] * 99 + [[]]
