"""Each file that Python writes, on a disk that fills up or fails.

The error names it, what was there is unchanged, and nothing else is left. The kernel's limit on a
file's size makes writes really fail.
"""

import contextlib
import errno
import os
import resource
import stat
import subprocess
import sys
import tempfile

import pyarrow.csv
import pytest

import risq
from durable_data import batch_scores, events, model, rows, scores, start, table  # noqa: F401
from risq.durable import StorageError

# ruff: noqa: F811

OLD = b"what was there"
DISK = 5  # the exit status
TABLES = ["a.parquet", "a.arrow", "a.csv", "a.csv.gz", "a.jsonl"]
JOB = """
time = "time"
label = "fraud"
features = { spend = "sum(amount, by=card, over=6h)" }
model = { n_estimators = 2 }
"""


@contextlib.contextmanager
def room_for(size):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@contextlib.contextmanager
def failing(name, nth=1):
    real, calls = getattr(os, name), []

    def fail(*arguments, **keywords):
        calls.append(arguments)
        if len(calls) == nth:
            raise OSError(errno.EIO, os.strerror(errno.EIO))
        return real(*arguments, **keywords)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, name, fail)
        yield


def faults(size):
    """From no room to one byte too little, and then each step after the writing."""
    yield from map(room_for, [0, size // 2, size - 1])
    yield from map(failing, ["fsync", "replace"])


def half_the_room(size):
    return [room_for(size // 2)]


def check_survival(path, write, refusal, faults=faults):
    """`refusal` writes as `write` does, and gives the message that it must end with."""
    write()
    whole = path.read_bytes()
    path.write_bytes(OLD)
    others = set(path.parent.iterdir())
    for fault in faults(len(whole)):
        with fault:
            message = refusal()
        assert f"{path.name}: " in message
        assert "File too large" in message or "Input/output error" in message
        assert (path.read_bytes(), set(path.parent.iterdir())) == (OLD, others)


def check_call(path, write):
    def refusal():
        with pytest.raises(risq.DiskError) as raised:
            write(path)
        return str(raised.value)

    check_survival(path, lambda: write(path), refusal)


def check_command(command, path, *arguments, **settings):
    def refusal():
        printed = command(*arguments, status=DISK).err
        assert printed.count("error: ") == 1
        return printed

    check_survival(path, lambda: command(*arguments), refusal, **settings)


@pytest.fixture
def inputs(tmp_path):
    (tmp_path / "job.toml").write_text(JOB)
    pyarrow.csv.write_csv(table(rows(0, 600)), tmp_path / "events.csv")


@pytest.mark.parametrize("name", TABLES)
def test_a_table(tmp_path, name):
    check_call(tmp_path / name, risq.Frame(table(rows(0, 600)), device="cpu").write)


@pytest.mark.parametrize("name", ["a.json", "a.ubj"])
def test_a_model_for_xgboost(tmp_path, name):
    fitted = risq.BoostedRegressor(n_estimators=2, device="cpu").fit([[1], [2]], [1, 2])
    check_call(tmp_path / name, fitted.save_xgboost)


@pytest.mark.usefixtures("inputs")
def test_features_and_scores(command, tmp_path, model):
    for name, first in ("features", "job.toml"), ("score", model):
        check_command(command, tmp_path / "a.csv", name, first, "events.csv", "-o", "a.csv")


@pytest.mark.usefixtures("inputs")
def test_a_trained_model(command, tmp_path):
    arguments = "train", "job.toml", "events.csv", "-o", "a.risq"
    check_command(command, tmp_path / "a.risq", *arguments, faults=half_the_room)


@pytest.mark.usefixtures("inputs")
def test_a_report(command, tmp_path, model):
    pytest.importorskip("matplotlib")
    arguments = "report", model, "events.csv", "-o", "a.html"
    check_command(command, tmp_path / "a.html", *arguments, faults=half_the_room)


def test_an_export(command, tmp_path, model):
    with start(tmp_path, model) as engine:
        scores(engine, events(0, 600))
        # With the log open, its reader has no files of its own to make.
        check_command(command, tmp_path / "a.jsonl", "export", "state", "-o", "a.jsonl")


def test_a_private_file_is_never_readable_while_it_is_written(tmp_path, monkeypatch):
    path, modes = tmp_path / "a.csv", []
    path.touch(0o600)
    monkeypatch.setattr(os, "fsync", lambda descriptor: modes.append(os.fstat(descriptor).st_mode))
    risq.Frame({"x": [1]}, device="cpu").write(path)
    assert stat.S_IMODE(modes[0]) == stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_renaming_that_may_not_last_is_an_error(tmp_path):
    with failing("fsync", 2), pytest.raises(risq.DiskError, match="Input/output error"):
        risq.Frame({"x": [1]}, device="cpu").write(tmp_path / "a.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["x\n1\n"]


@pytest.mark.parametrize("options", [{"encoding": "cp1252"}, {"skip": 1}])
def test_no_room_for_a_temporary_copy_is_not_blamed_on_the_input(tmp_path, monkeypatch, options):
    (tmp_path / "a.csv").write_text("x,y\n" + "1,2\n" * 100)
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    with room_for(10), pytest.raises(risq.DiskError, match=r"scratch: File too large.*TMPDIR"):
        risq.read(tmp_path / "a.csv", **options)
    assert not list(scratch.iterdir())


@pytest.mark.usefixtures("inputs")
@pytest.mark.parametrize(
    ("arguments", "unbuffered"), [("features job.toml events.csv", "1"), ("--version", "")]
)
def test_a_full_standard_output_is_one_error(tmp_path, arguments, unbuffered):
    with (tmp_path / "out").open("wb") as output, room_for(8):
        child = subprocess.run(
            [sys.executable, "-m", "risq", *arguments.split()],
            stdout=output,
            stderr=subprocess.PIPE,
            cwd=tmp_path,
            text=True,
            env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONUNBUFFERED": unbuffered},
        )
    assert (child.returncode, child.stderr) == (DISK, "error: standard output: File too large.\n")


@pytest.mark.usefixtures("inputs")
@pytest.mark.parametrize(
    ("line", "status", "lines", "message"),
    [
        ("features job.toml events.csv -o a.csv", 0, 0, "a.csv: 600 rows, 1 column, from"),
        ("features job.toml events.csv 2>&-", 0, 601, ""),
        ("features job.toml events.csv -o a.csv 2>/dev/full", 0, 0, ""),
        ("features job.toml absent.csv 2>/dev/full", 2, 0, ""),
        ("features job.toml events.csv >&-", 2, 0, "error: standard output is closed"),
    ],
)
def test_a_closed_or_full_stream_leaves_a_true_status(tmp_path, line, status, lines, message):
    child = subprocess.run(
        ["sh", "-c", f'"$0" -m risq {line}', sys.executable],
        capture_output=True,
        cwd=tmp_path,
        text=True,
        env=os.environ | {"PYTHONUNBUFFERED": ""},
    )
    assert (child.returncode, child.stdout.count("\n")) == (status, lines)
    assert child.stderr.startswith(message)
    assert child.stderr.count("\n") == bool(message)


@pytest.mark.filterwarnings("ignore::risq.InputWarning")
def test_a_log_that_could_not_be_started_can_be_started_later(tmp_path, model):
    history, refused = tmp_path / "history.csv", 0
    pyarrow.csv.write_csv(table(rows(0, 100)), history)
    wanted = batch_scores(model, rows(0, 100) + events(100, 105))[100:]
    for size in [0, *(1500 << power for power in range(9))]:
        folder = tmp_path / str(size)
        try:
            with room_for(size), start(folder, model, history=history):
                needed = {}
        except StorageError:
            refused, needed = refused + 1, {"history": history}
        with start(folder, model, **needed) as engine:
            assert scores(engine, events(100, 105)) == wanted
    assert 3 < refused < 10
