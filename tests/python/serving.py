"""What the tests of `risq serve` share: models, a client, and a server in a process of its own."""

import contextlib
import datetime
import http.client
import json
import os
import random
import subprocess
import sys
from typing import Any, NamedTuple

import pyarrow as pa

import risq

START = datetime.datetime(2025, 1, 1)
FEATURES = {
    "amount": "amount",
    "payments": "count(by=card, over=1d)",
    "spend": "sum(amount, by=card, over=6h)",
    "frauds": "mean(fraud, by=terminal, over=1d, delay=1h)",
}
OTHER_FEATURES = FEATURES | {"largest": "max(amount, by=terminal, over=12h)"}
PATIENCE = 60


def payments(seed=0, owner=0):
    """Endless events in order of time, each with its label. Owners share no key and no id."""
    draw = random.Random(seed)
    time = START
    for number in range(10**7):
        time += datetime.timedelta(seconds=draw.randrange(600))
        amount = round(draw.lognormvariate(3, 1), 2)
        event = {
            "id": owner * 10**7 + number,
            "time": time.isoformat(),
            "card": owner * 100 + draw.randrange(12),
            "terminal": f"t{owner}-{draw.randrange(5)}",
            "amount": amount,
            "fee": draw.randrange(5),
        }
        yield event, int(draw.random() < amount / 150)


def some_events(count):
    return [event for (event, _), _ in zip(payments(seed=1), range(count), strict=False)]


def as_table(events):
    times = [datetime.datetime.fromisoformat(event["time"]) for event in events]
    return pa.Table.from_pylist(events).drop_columns("time").append_column("time", pa.array(times))


def train(path, features=FEATURES, trees=20):
    rows = zip(payments(), range(3000), strict=False)
    scorer = risq.Scorer(
        features,
        {"n_estimators": trees},
        label="fraud",
        time="time",
        id="id",
        outcome_delay="1h",
        outcome_defaults={"fraud": 0},
        thresholds={"review": 0.15, "decline": 0.4},
        device="cpu",
    )
    scorer.fit(as_table([event | {"fraud": fraud} for (event, fraud), _ in rows])).save(path)
    return path


class Answer(NamedTuple):
    status: int
    body: Any
    headers: Any


class Client:
    """One connection, which is opened again if the server closes it."""

    def __init__(self, port):
        self.port = port
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)

    def send(self, method, path, body=None, headers=None):
        if isinstance(body, dict | list):
            body = json.dumps(body).encode()
        self.connection.request(method, path, body, headers or {})
        return self.receive()

    def receive(self):
        response = self.connection.getresponse()
        content = response.read().decode()
        is_json = response.headers["content-type"] == "application/json"
        return Answer(
            response.status, json.loads(content) if is_json else content, response.headers
        )

    def ask(self, method, path, body=None):
        """For a request that must succeed."""
        answer = self.send(method, path, body)
        assert answer.status == 200, answer.body
        return answer.body

    def score(self, events, query=""):
        return self.ask("POST", f"/score{query}", events)

    def metrics(self):
        lines = (line for line in self.ask("GET", "/metrics").splitlines() if line[0] != "#")
        return {name: float(value) for name, value in (line.rsplit(" ", 1) for line in lines)}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.connection.close()


@contextlib.contextmanager
def server_process(*arguments, set_up="", cwd=None):
    """`risq serve` on a free port, after the statements of `set_up`."""
    program = f"{set_up}\nfrom risq.cli import main\nmain()"
    command = [sys.executable, "-c", program, "serve", *map(str, arguments), "--port", "0"]
    environment = {name: value for name, value in os.environ.items() if name != "RISQ_TOKEN"}
    environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=environment, cwd=cwd, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def port_of(process):
    line = process.stdout.readline()
    assert line.startswith("Serving on http://127.0.0.1:"), process.stderr.read()
    return int(line.rpartition(":")[2])
