"""The real server, in a process of its own, under load and under signals."""

import collections
import contextlib
import hashlib
import http.client
import itertools
import os
import random
import re
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow.parquet as pq
import pytest

import risq
from manual import Reader, text_of
from serving import OTHER_FEATURES, PATIENCE, Client, payments, port_of, server_process, train

for module in ("fastapi", "orjson", "prometheus_client", "uvicorn"):
    pytest.importorskip(module)

from risq.durable import DurableLive  # noqa: E402

KILLS = int(os.environ.get("RISQ_KILLS") or (200 if os.environ.get("RISQ_LONG_TESTS") else 3))
KILLS_A_FOLDER = 20
"""A longer log would seldom be rebuilt between two kills."""
CALLERS = 6
FLAGS = ("--lateness", "9000d", "--device", "cpu")
OFTEN_SNAPSHOT = """
from risq.durable import engine
assert engine._LEAST_ENTRIES_A_SNAPSHOT and engine._STATE_BYTES_AN_ENTRY
engine._LEAST_ENTRIES_A_SNAPSHOT, engine._STATE_BYTES_AN_ENTRY = 50, 2**40
"""
GONE = (OSError, http.client.HTTPException)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """By checksum. The first two have the same features."""
    folder = tmp_path_factory.mktemp("models")
    paths = [
        train(folder / "first.risq"),
        train(folder / "retrained.risq", trees=15),
        train(folder / "other.risq", OTHER_FEATURES),
    ]
    return {hashlib.sha256(path.read_bytes()).hexdigest()[:12]: path for path in paths}


def requests_of(owner, seed):
    """Single events, lists, and the frauds among them, some before their delay and some after."""
    draw = random.Random(seed)
    rows, frauds = payments(seed, owner), []
    while True:
        taken = list(itertools.islice(rows, draw.choice([1, 1, 1, 5])))
        frauds += [{"id": event["id"], "fraud": 1} for event, fraud in taken if fraud]
        yield "/score", [event for event, _ in taken]
        if frauds and draw.random() < 0.1:
            yield "/labels", frauds
            frauds = []


class Caller:
    """Sends each request until it is acknowledged. Its keys are its own, so that its scores do not
    depend on how its requests fall among the others'."""

    def __init__(self, owner, seed):
        self._requests = requests_of(owner, seed * CALLERS + owner)
        self._next = next(self._requests)
        self.acknowledged = []

    def send(self, port, count=None):
        with contextlib.suppress(*GONE), Client(port) as client:
            for _ in itertools.islice(itertools.count(), count):
                path, records = self._next
                self.acknowledged.append((path, records, client.ask("POST", path, records)))
                self._next = next(self._requests)

    def answers(self):
        return [each for path, _, reply in self.acknowledged if path == "/score" for each in reply]

    def check_against_uninterrupted_runs(self, models):
        lives = {name: risq.load(path, device="cpu").live() for name, path in models.items()}
        for path, records, reply in self.acknowledged:
            if path == "/labels":
                for live in lives.values():
                    live.update_many(records)
            else:
                scores = {name: live.score(records).tolist() for name, live in lives.items()}
                assert [answer["score"] for answer in reply] == scores[reply[0]["model"]]


def keep_swapping(port, models, draw):
    with contextlib.suppress(*GONE), Client(port) as client:
        while True:
            client.ask("PUT", "/model", draw.choice(list(models.values())).read_bytes())
            time.sleep(draw.uniform(0, 0.05))


def wait_for_answers(callers, sending):
    deadline = time.monotonic() + PATIENCE
    counts = [len(caller.acknowledged) for caller in callers]
    while any(len(c.acknowledged) < count + 3 for c, count in zip(callers, counts, strict=True)):
        assert time.monotonic() < deadline
        assert not any(each.result() is None for each in sending if each.done())
        time.sleep(0.005)


def check_log(command, state, callers):
    """It must hold each acknowledged event once, with its answer and label, and nothing else."""
    command("export", state, "-o", "log.parquet")
    logged = pq.read_table("log.parquet").to_pylist()
    frauds = {
        report["id"]
        for caller in callers
        for path, reports, _ in caller.acknowledged
        if path == "/labels"
        for report in reports
    }
    answers = [answer for caller in callers for answer in caller.answers()]
    assert collections.Counter(
        (int(row["id"]), row["risq_score"], bool(row["fraud"])) for row in logged
    ) == collections.Counter((each["id"], each["score"], each["id"] in frauds) for each in answers)
    os.remove("log.parquet")


@pytest.mark.parametrize("first", range(0, KILLS, KILLS_A_FOLDER))
def test_kills_lose_nothing_double_nothing_and_change_no_score(models, tmp_path, command, first):
    draw = random.Random(first)
    arguments = (next(iter(models.values())), "--state", tmp_path / "state", *FLAGS)
    callers = [Caller(owner, first) for owner in range(CALLERS)]
    start_seconds = 0.0
    for kill in range(first, min(first + KILLS_A_FOLDER, KILLS)):
        if kill % 5 == 4:  # also while it restores, which is the last thing that a start does
            with server_process(*arguments, set_up=OFTEN_SNAPSHOT):
                time.sleep(start_seconds * draw.uniform(0.7, 1))
        started = time.monotonic()
        with (
            ThreadPoolExecutor(CALLERS + 1) as pool,
            server_process(*arguments, set_up=OFTEN_SNAPSHOT) as process,
        ):
            port = port_of(process)
            start_seconds = time.monotonic() - started
            sending = [pool.submit(caller.send, port) for caller in callers]
            if kill % 3:
                sending.append(pool.submit(keep_swapping, port, models, random.Random(kill)))
            wait_for_answers(callers, sending)
            time.sleep(draw.uniform(0, 0.5))
            process.kill()
            said = process.stderr.read()
            assert process.wait() == -signal.SIGKILL
            assert "Traceback" not in said
            assert "whole log" not in said
        for each in sending:
            each.result()

    with server_process(*arguments) as process:
        port = port_of(process)
        for caller in callers:
            caller.send(port, count=20)
        with Client(port) as client:
            counted = client.metrics()["risq_events_total"]
    assert counted == sum(len(caller.answers()) for caller in callers)
    check_log(command, tmp_path / "state", callers)
    for caller in callers:
        caller.check_against_uninterrupted_runs(models)


@pytest.mark.filterwarnings("error::risq.InputWarning")
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_stop_under_load_answers_all_that_it_logs(models, tmp_path, command, stop):
    state = tmp_path / "state"
    callers = [Caller(owner, seed=0) for owner in range(CALLERS)]
    with (
        ThreadPoolExecutor(CALLERS) as pool,
        server_process(next(iter(models.values())), "--state", state, *FLAGS) as process,
    ):
        port = port_of(process)
        sending = [pool.submit(caller.send, port) for caller in callers]
        wait_for_answers(callers, sending)
        for number in (signal.SIGPIPE, stop, stop):
            process.send_signal(number)
        assert process.wait(PATIENCE) == 0
        assert process.stderr.read().count("\n") == 2  # the cold start, and the state
    for each in sending:
        each.result()
    check_log(command, state, callers)
    snapshot = (state / "snapshot").read_bytes()
    DurableLive.open(state, None, device="cpu", lateness="9000d").close()
    assert (state / "snapshot").read_bytes() == snapshot  # a start that had to replay takes another


def test_a_hang_up_reloads_the_file_unless_it_is_bad(models, tmp_path):
    (first, first_path), _, (other, other_path) = models.items()
    model = shutil.copy(first_path, tmp_path / "model.risq")
    caller = Caller(owner=0, seed=0)
    with (
        ThreadPoolExecutor(1) as pool,
        server_process(model, "--state", tmp_path / "state", *FLAGS) as process,
    ):
        sending = [pool.submit(caller.send, port_of(process))]
        assert "there is no history" in process.stderr.readline()
        assert first in process.stderr.readline()
        for change, outcome in (
            (lambda: model.write_text("not a model"), f"Model {first} is still in use"),
            (model.unlink, f"Model {first} is still in use"),
            (lambda: shutil.copy(other_path, model), f"model {other} is in use"),
        ):
            change()
            process.send_signal(signal.SIGHUP)
            assert outcome in process.stderr.readline()
            wait_for_answers([caller], sending)
    assert [name for name, _ in itertools.groupby(a["model"] for a in caller.answers())] == [
        first,
        other,
    ]
    caller.check_against_uninterrupted_runs(models)


def test_the_manual_is_true(command):
    with Reader(command) as reader:
        reader.follow("serving.md")
        with Client(reader.port) as client:
            exposed = re.findall(r"# TYPE (risq_\w+)", client.ask("GET", "/metrics"))
    listed = set(re.findall(r"`(risq_\w+)", text_of("serving.md")))
    assert listed == {name for name in exposed if not name.endswith("_created")}
