import csv
import datetime as dt
import errno
import io
import json
import os
import pty
import random
import signal
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

import risq

JOB = """
time = "time"
label = "fraud"
id = "id"

[outcomes]
delay = "1d"
defaults = { fraud = 0 }

[lists]
w = ["6h", "2d"]

[features]
amount = "amount"
"spend_{w}" = "sum(amount, by=user, over={w})"
risk = "mean(fraud, by=user, over=2d, delay=1d)"

[split]
train = [2025-01-01, 2025-01-15]
test = [2025-01-17, 2025-02-01]

[model]
n_estimators = 10
max_depth = 3
"""
START = dt.datetime(2025, 1, 1)


def make_events():
    generator = random.Random(0)
    events = []
    for hour in range(600):
        amount = generator.randrange(400) / 4
        events.append(
            {
                "id": f"{hour:04}",
                "time": START + dt.timedelta(hours=hour),
                "user": generator.randrange(5),
                "amount": amount,
                "fraud": int(generator.random() < (0.7 if amount > 70 else 0.05)),
            }
        )
    return events


EVENTS = make_events()


def save_csv(path, rows, **dialect):
    with open(path, "w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def without(rows, column):
    return [{name: value for name, value in row.items() if name != column} for row in rows]


@pytest.fixture(autouse=True)
def files(tmp_path):
    (tmp_path / "job.toml").write_text(JOB)
    save_csv(tmp_path / "events.csv", EVENTS)


@pytest.fixture
def model(command):
    command("train", "job.toml", "events.csv", "-o", "model.risq")
    return "model.risq"


@pytest.fixture
def refusal(command, tmp_path):
    """Runs a command that must fail with one message and change no file, and gives the message."""

    def refusal(*arguments, status=2):
        before = {path: path.read_bytes() for path in tmp_path.iterdir()}
        printed = command(*arguments, status=status)
        assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
        assert printed.out == ""
        assert printed.err.startswith("error: ")
        assert printed.err.count("error: ") == 1
        return printed.err

    return refusal


@pytest.fixture
def start(tmp_path):
    """Starts `python -m risq` in a process of its own."""

    def start(*arguments, stderr=subprocess.PIPE, **environment):
        package = str(Path(risq.__file__).parents[1])
        path = os.pathsep.join([package, *map(os.path.abspath, sys.path)])
        return subprocess.Popen(
            [sys.executable, "-m", "risq", *arguments],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": path} | environment,
            stdout=subprocess.PIPE,
            stderr=stderr,
        )

    return start


def test_features_match_a_plain_loop(command, device):
    printed = command("features", "job.toml", "events.csv", "--device", device)
    rows = rows_of(printed.out)
    assert list(rows[0]) == ["id", "amount", "spend_6h", "spend_2d", "risk"]
    assert [row["id"] for row in rows] == [event["id"] for event in EVENTS]
    assert [float(row["spend_2d"]) for row in rows] == [
        sum(e["amount"] for e in EVENTS[max(hour - 47, 0) : hour + 1] if e["user"] == event["user"])
        for hour, event in enumerate(EVENTS)
    ]
    assert printed.err == ""


def test_features_need_no_label_and_read_no_other_column(command):
    Path("job.toml").write_text('keep_columns = true\nignore = ["c"]\n[features]\nd = "2 * a"')
    Path("t.csv").write_text("a,b b,c\n1,2,01/02/2024\n")
    rows = rows_of(command("features", "job.toml", "t.csv").out)
    assert rows == [{"d": "2", "a": "1", "b b": "2"}]


def test_reported_metrics_are_those_of_the_test_rows_scores(command, device):
    arguments = "events.csv", "--device", device
    report = json.loads(command("train", "job.toml", *arguments, "-o", "m.risq", "--json").out)
    scores = [float(row["score"]) for row in rows_of(command("score", "m.risq", *arguments).out)]
    labels = [event["fraud"] for event in EVENTS]
    test = slice(16 * 24, None)
    assert report["device"].startswith(device)
    assert (report["train_rows"], report["test_rows"]) == (14 * 24, len(labels[test]))
    assert report["test_positives"] == sum(labels[test])
    assert report["auc"] == pytest.approx(roc_auc_score(labels[test], scores[test]))
    assert report["average_precision"] == pytest.approx(
        average_precision_score(labels[test], scores[test])
    )
    table = command("train", "job.toml", *arguments, "-o", "m.risq").out
    assert f"test AUC {report['auc']:.4f}" in " ".join(table.split())


def test_a_plain_table_is_regressed_with_a_fifth_held_out(command, device):
    Path("job.toml").write_text('label = "y"\n[model]\nobjective = "reg:squarederror"')
    save_csv("t.csv", [{"x": row % 10, "y": 3 * (row % 10) + 0.5} for row in range(500)])
    printed = command("train", "job.toml", "t.csv", "-o", "m.risq", "--json", "--device", device)
    report = json.loads(printed.out)
    assert (report["test_rows"], report["auc"]) == (100, None)
    assert report["rmse"] < 0.01


def test_history_in_another_format_gives_the_scores_of_the_whole_log(command, model, device):
    whole = rows_of(command("score", model, "events.csv", "--device", device).out)
    pq.write_table(pa.Table.from_pylist(without(EVENTS[:580], "id")), "history.parquet")
    save_csv("today.csv", without(EVENTS[580:], "fraud"))
    today = command("score", model, "today.csv", "--history", "history.parquet", "--device", device)
    assert rows_of(today.out) == whole[580:]
    alone = command("score", model, "today.csv", "--device", device)
    assert rows_of(alone.out) != whole[580:]
    assert alone.err.startswith("warning: ")


def test_input_flags_are_saved_in_the_model_and_can_be_overridden(command, refusal, model):
    changed = [
        event | {"amount": f"{event['amount']}".replace(".", ","), "time": 482136 + hour}
        for hour, event in enumerate(EVENTS)
    ]
    save_csv("odd.csv", changed, delimiter=";")
    train = "train", "job.toml", "odd.csv", "-o", "odd.risq"
    assert "pass --decimal ," in refusal(*train, "--time-unit", "h", "--decimal", ".")
    assert "pass --time-unit" in refusal(*train, "--decimal", ",")
    command(*train, "--decimal", ",", "--time-unit", "h")
    expected = command("score", model, "events.csv").out
    assert command("score", "odd.risq", "odd.csv").out == expected
    assert command("score", "odd.risq", "events.csv", "--decimal", ".").out == expected


def test_a_time_that_only_the_split_reads_is_still_a_time(command):
    Path("job.toml").write_text(
        'time = "t"\nlabel = "y"\n[input]\ndate_format = "%y%m%d"\n'
        "[split]\ntest = [1993-01-21, 1994-01-01]"
    )
    save_csv("t.csv", [{"t": 930100 + day, "x": day, "y": day % 2} for day in range(1, 31)])
    report = json.loads(command("train", "job.toml", "t.csv", "-o", "m.risq", "--json").out)
    assert (report["train_rows"], report["test_rows"]) == (20, 10)


def test_a_file_with_no_rows_gets_no_scores(command, model):
    Path("none.csv").write_text("id,time,user,amount\n")
    assert command("score", model, "none.csv").out == "id,score\n"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('= "amount"', '= "amuont"', 'events.csv: no column "amuont". Did you mean "amount"?'),
        ('= "amount"', '= "amount +"', 'job.toml: feature "amount"'),
        ('= "amount"', '= "id + 1"', '"0000" is used as a key and as a number'),
        (", delay=1d", "", 'job.toml: feature "risk"'),
        ("max_depth", "max_dept", '"max_depth"'),
        ("max_depth = 3", "max_depth = -3", "max_depth"),
        ('label = "fraud"', "", "needs a label"),
        ('label = "fraud"', 'label = "2 * fraud"', "0 or 1"),
        ('id = "id"', 'keep_columns = true\nignore = ["usr"]', 'Did you mean "user"?'),
        ("[2025-01-01, 2025-01-15]", "[2020-01-01, 2020-01-15]", "train"),
    ],
)
def test_a_mistake_in_the_job_is_refused(refusal, old, new, message):
    Path("job.toml").write_text(JOB.replace(old, new))
    assert message in refusal("train", "job.toml", "events.csv", "-o", "m.risq")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"amount": "\x1b[2Jlots"}, r'column "amount", row 8: "\u001b[2Jlots" is not a number'),
        ({"time": ""}, "row 8"),
        ({"fraud": 3}, "row 8"),
    ],
)
def test_a_bad_value_is_refused_with_its_row(refusal, device, change, message):
    save_csv("events.csv", [*EVENTS[:7], EVENTS[7] | change, *EVENTS[8:]])
    error = refusal("train", "job.toml", "events.csv", "-o", "m.risq", "--device", device)
    assert error.startswith("error: events.csv: ")
    assert message in error


def test_an_unreadable_column_of_a_plain_table_is_refused_with_the_way_to_leave_it_out(refusal):
    Path("job.toml").write_text('label = "y"')
    Path("t.csv").write_text("pay,y\n5.5 kg,1\n")
    assert "`ignore`" in refusal("train", "job.toml", "t.csv", "-o", "m.risq")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("features job.toml empty.csv", "empty.csv: the file is empty"),
        ("features job.toml absent.csv", "absent.csv: no such file"),
        ("features absent.toml events.csv", "absent.toml: No such file"),
        ("features job.toml events.csv --decimal x", "decimal must be"),
        ("score job.toml events.csv", "job.toml"),
        # These name an empty file, to show that they are found before any data is read.
        ("features job.toml empty.csv -o out.xlsx", "must end in .parquet"),
        ("features job.toml empty.csv -o absent/out.csv", "cannot be written"),
        ("features job.toml *.csv -o ./events.csv", "would overwrite an input"),
        ("train job.toml empty.csv -o job.toml", "would overwrite an input"),
        ("train job.toml empty.csv -o .", "must be a regular file"),
        ("train job.toml empty.csv -o m.risq --device cuda:99", "cuda"),
        ("train job.toml empty.csv -o m.risq --device tpu", "tpu"),
        ("demo -o .", "job.toml already exists"),
    ],
)
def test_a_bad_argument_is_refused(refusal, arguments, message):
    Path("empty.csv").touch()
    assert message in refusal(*arguments.split())


def test_a_damaged_model_is_refused(refusal, model):
    saved = bytearray(Path(model).read_bytes())
    saved[len(saved) // 2] ^= 1
    for damaged in (saved, saved[:100], b""):
        Path(model).write_bytes(damaged)
        assert model in refusal("score", model, "events.csv", "-o", "scores.csv")


def test_running_out_of_memory_is_a_plain_message(refusal, monkeypatch):
    def exhaust(*_):
        pa.allocate_buffer(2**62)

    monkeypatch.setattr(pyarrow.csv, "write_csv", exhaust)
    message = refusal("features", "job.toml", "events.csv", "-o", "out.csv", status=3)
    assert "out of memory" in message


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (risq.DeviceError("no card"), 4),
        (OSError(errno.ENOSPC, "full"), 5),
        (OSError(errno.EIO, "broken"), 5),
        (OSError(errno.EACCES, "forbidden"), 2),
        (risq.WorkerError("lost"), 6),
    ],
)
def test_a_fault_has_a_status_apart_from_bad_input(refusal, monkeypatch, error, status):
    def fail(*_):
        raise error

    monkeypatch.setattr(pyarrow.csv, "write_csv", fail)
    refusal("features", "job.toml", "events.csv", "-o", "out.csv", status=status)


def test_the_demo_writes_only_when_asked_and_its_files_repeat_it(command, device, tmp_path):
    demo = "demo", "--rows", 20_000, "--json", "--device", device
    before = set(tmp_path.iterdir())
    report = json.loads(command(*demo).out)
    assert set(tmp_path.iterdir()) == before
    assert report["device"].startswith(device)
    assert report["auc"] > 0.7
    command(*demo, "-o", "demo")
    command("train", "demo/job.toml", "demo/payments.parquet", "-o", "again.risq")
    assert Path("again.risq").read_bytes() == Path("demo/model.risq").read_bytes()


def test_the_version_is_printed(command):
    assert command("--version").out == f"risq {risq.__version__}\n"


def test_a_closed_pipe_ends_the_command_quietly(start):
    with start("features", "job.toml", "events.csv") as process:
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == -signal.SIGPIPE


def test_a_terminal_shows_progress_and_ctrl_c_leaves_nothing(start, tmp_path):
    endless = JOB.replace("n_estimators = 10", "n_estimators = 100000")
    (tmp_path / "job.toml").write_text(endless)
    before = set(tmp_path.iterdir())
    ours, theirs = pty.openpty()
    train = "train", "job.toml", "events.csv", "-o", "m.risq"
    with start(*train, stderr=theirs, TERM="xterm") as process, open(ours, "rb", 0) as terminal:
        os.close(theirs)
        shown = b""
        while b"%" not in shown:
            shown += terminal.read(4096)
        process.send_signal(signal.SIGINT)
        with pytest.raises(OSError, match="Input/output"):  # noqa: PT012 (how a terminal ends)
            while True:
                shown += terminal.read(4096)
    assert process.returncode == 130
    assert b"Traceback" not in shown
    assert set(tmp_path.iterdir()) == before


@pytest.mark.parametrize(
    ("inherited", "status", "left"), [("SIG_DFL", 129, []), ("SIG_IGN", 0, ["out.csv"])]
)
def test_a_hang_up_leaves_no_draft_and_nohup_is_obeyed(tmp_path, inherited, status, left):
    script = f"""import pathlib, signal, risq.cli.app
def run(_arguments):
    with risq._drafts.replacing(pathlib.Path("out.csv")):
        signal.raise_signal(signal.SIGHUP)
signal.signal(signal.SIGHUP, signal.{inherited})
risq.cli.app.run = run
risq.cli.main()"""
    (folder := tmp_path / "empty").mkdir()
    assert subprocess.run([sys.executable, "-c", script], cwd=folder).returncode == status
    assert [each.name for each in folder.iterdir()] == left


def features_of(command, job, text):
    Path("job.toml").write_text(job)
    Path("data.csv").write_text(text)
    printed = command("features", "job.toml", "data.csv").out
    return pyarrow.csv.read_csv(io.BytesIO(printed.encode())).to_pydict()


def test_equality_on_a_csv_compares_values_and_not_spellings(command):
    job = '[features]\nzero = "a == 0"\nsame = "a == b"\non = "flag == true"\nown = "p == q"'
    text = "a,b,flag,p,q\n0.0,0,True,007,7\n10.50,10.5,False,x,x\n1,2,True,7,7\n"
    assert features_of(command, job, text) == {
        "zero": [1, 0, 0],
        "same": [1, 1, 0],
        "on": [1, 0, 1],
        "own": [0, 1, 1],
    }


@pytest.mark.parametrize("other", ["13", "guest"])
def test_a_key_that_pandas_widened_is_the_same_key(command, other):
    job = 'time = "t"\n[features]\nn = "count(by=k, over=all)"'
    text = f"t,k\n2025-01-13,12.0\n2025-01-13,{other}\n2025-01-13,12\n"
    assert features_of(command, job, text) == {"n": [1, 1, 2]}


def test_a_column_named_0_is_kept_when_there_is_no_label(command):
    assert features_of(command, "", "0,a\n5,6\n") == {"0": [5], "a": [6]}


def test_every_column_that_cannot_be_read_is_named_at_once(command):
    Path("job.toml").write_text('label = "y"')
    Path("data.csv").write_text("y,pay,rate\n0,$5,1%\n1,€6,2\n")
    error = command("train", "job.toml", "data.csv", "-o", "m.risq", status=2).err
    assert '"pay"' in error
    assert '"rate"' in error


def test_a_second_history_is_refused_and_not_dropped(command):
    error = command("score", "m", "d", "--history", "a", "--history", "b", status=2).err
    assert "--history once" in error
