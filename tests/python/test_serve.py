"""The service, in a thread of this process."""

import asyncio
import contextlib
import gc
import json
import socket
import sqlite3
import threading
import time
import types
from concurrent.futures import ThreadPoolExecutor

import pytest

import risq
from serving import FEATURES, OTHER_FEATURES, PATIENCE, Client, as_table, some_events, train

for module in ("fastapi", "orjson", "prometheus_client", "uvicorn"):
    pytest.importorskip(module)

from risq.durable import DurableLive  # noqa: E402
from risq.durable.log import Log  # noqa: E402
from risq.service import address, groups  # noqa: E402
from risq.service import server as server_module  # noqa: E402
from risq.service.app import Service  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore::risq.InputWarning")
EVENTS = some_events(200)
FIRST, SECOND = EVENTS[:2]
LIMIT = 16 << 20


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    return {
        "first": train(folder / "first.risq"),
        "retrained": train(folder / "retrained.risq", trees=7),
        "other": train(folder / "other.risq", OTHER_FEATURES | {"fee": "fee"}),
        "unknown": train(folder / "unknown.risq", FEATURES | {"fee": "fee"}),
    }


class Running:
    def __init__(self, engine, token):
        self.engine, self.said = engine, []
        self.listener = address.listen("127.0.0.1", 0, has_token=False)
        self.port = self.listener.getsockname()[1]
        self.service = Service(engine, host="127.0.0.1", token=token, say=self.said.append)
        self.server = server_module.Server(self.service, None, [], lambda: None)
        self.thread = threading.Thread(target=self.server.run, args=([self.listener],))
        self.thread.start()
        self.client = Client(self.port)

    def send_alone(self, *request):
        with Client(self.port) as client:
            return client.send(*request)

    def wait_for_queue(self, length):
        wait_until(lambda: len(self.service._groups._requests) == length)

    def stop(self):
        self.client.connection.close()
        self.server.should_exit = True
        self.thread.join()
        self.engine.close()
        gc.unfreeze()


@pytest.fixture
def start(models, tmp_path, capsys, monkeypatch):
    # uvicorn sleeps for 0.1 s between its looks at should_exit, and again as it stops.
    hurried = types.SimpleNamespace(**vars(asyncio) | {"sleep": lambda s: asyncio.sleep(s / 10)})
    monkeypatch.setattr("uvicorn.server.asyncio", hurried)
    with contextlib.ExitStack() as stack:

        def start(token=None, **options):
            engine = DurableLive.open(tmp_path / "state", models["first"], device="cpu", **options)
            stack.callback((running := Running(engine, token)).stop)
            return running

        yield start
    assert "Traceback" not in capsys.readouterr().err


@pytest.fixture
def server(start):
    return start()


@pytest.fixture
def client(server):
    return server.client


@contextlib.contextmanager
def held(engine, method):
    """Calls of a method wait until the block ends. Gives an event that is set by the first."""
    has_begun, may_go = threading.Event(), threading.Event()
    original = getattr(engine, method)

    def waiting(*arguments):
        has_begun.set()
        assert may_go.wait(PATIENCE)
        return original(*arguments)

    setattr(engine, method, waiting)
    try:
        yield has_begun
    finally:
        may_go.set()
        delattr(engine, method)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def batch_scores(model, events):
    return risq.load(model, device="cpu").predict(as_table(events)).tolist()


def scores_of(answers):
    return [answer["score"] for answer in answers]


def test_objects_and_lists_get_the_batch_scores_and_their_decisions(client, models):
    answers = [client.score(event) for event in EVENTS[:50]] + client.score(EVENTS[50:])
    assert scores_of(answers) == batch_scores(models["first"], EVENTS)
    model = client.ask("GET", "/health")["model"]
    for event, answer in zip(EVENTS, answers, strict=True):
        score = answer["score"]
        decision = "decline" if score >= 0.4 else "review" if score >= 0.15 else "approve"
        assert answer == {"id": event["id"], "score": score, "decision": decision, "model": model}
    assert len({answer["decision"] for answer in answers}) == 3
    assert client.score([]) == []


def test_a_list_too_large_for_the_event_loop_gets_the_batch_scores(client, models):
    events = some_events(4000)
    assert len(json.dumps(events)) > groups.MOST_BYTES_ON_LOOP
    assert scores_of(client.score(events)) == batch_scores(models["first"], events)


def test_reasons_come_on_request_greatest_first(client):
    reasons = client.score(FIRST | {"amount": 140}, "?reasons=2")["reasons"]
    assert 1 <= len(reasons) <= 2
    assert reasons == sorted(reasons, key=lambda reason: -reason["contribution"])
    assert (reasons[0]["feature"], reasons[0]["value"]) == ("amount", 140)
    assert len(client.score(SECOND, "?reasons=999")["reasons"]) <= len(FEATURES)


@pytest.mark.parametrize(("query", "is_on_loop"), [("", True), ("?reasons=1", False)])
def test_many_reasons_are_not_computed_on_the_event_loop(server, monkeypatch, query, is_on_loop):
    threads, apply = [], server.engine.apply
    monkeypatch.setattr(
        server.engine, "apply", lambda each: threads.append(threading.get_ident()) or apply(each)
    )
    server.client.score(EVENTS, query)
    assert (threads == [server.thread.ident]) == is_on_loop


def test_labels_reach_later_scores(client, models):
    client.score(EVENTS[:100])
    assert client.ask("POST", "/labels", {"id": 99, "fraud": 1}) == {"id": 99, "applied": True}
    reports = [{"id": number, "fraud": 1} for number in range(60, 99)]
    assert len(client.ask("POST", "/labels", reports)) == len(reports)
    labelled = [event | {"fraud": int(60 <= event["id"] < 100)} for event in EVENTS]
    expected = batch_scores(models["first"], labelled)[100:]
    assert scores_of(client.score(EVENTS[100:])) == expected
    assert expected != batch_scores(models["first"], EVENTS)[100:]


def test_a_repeat_gets_its_first_answer_and_counts_once(client, models):
    first = client.score(EVENTS[:20])
    assert client.score(EVENTS[3]) == first[3]
    assert scores_of(client.score(EVENTS)) == batch_scores(models["first"], EVENTS)


def without(event, name):
    return {key: value for key, value in event.items() if key != name}


def with_amount(text):
    return json.dumps(SECOND | {"amount": "@"}).replace('"@"', text).encode()


BAD_REQUESTS = [
    ("/score", b"", 400, "JSON"),
    ("/score", b'{"amount": ', 400, "JSON"),
    ("/score", b"\xff\xfe{}", 400, "UTF-8"),
    ("/score", b"[" * 100_000, 400, "nested"),
    ("/score", with_amount("NaN"), 400, "amount"),
    ("/score", with_amount("1e999"), 400, "amount"),
    ("/score", with_amount("9" * 30), 400, "amount"),
    ("/score", with_amount('"\\ud800"'), 400, "amount"),
    ("/score", with_amount('1, "amount": 2'), 400, "amount"),
    ("/score", b"null", 422, "object"),
    ("/score", b"17", 422, "object"),
    ("/score", [SECOND, 17], 422, "event 2"),
    ("/score", [[SECOND]], 422, "object"),
    ("/score", {}, 422, '"id"'),
    ("/score", SECOND | {"id": [1]}, 422, '"id"'),
    ("/score", without(SECOND, "card"), 422, "card"),
    ("/score", SECOND | {"amount": "much"}, 422, "amount"),
    ("/score", SECOND | {"amount": {"value": 1}}, 422, "amount"),
    ("/score", SECOND | {"amount": 1e300}, 422, "amount"),
    ("/score", SECOND | {"terminal": "a\0b"}, 422, "terminal"),
    ("/score", SECOND | {"time": None}, 422, "time"),
    ("/score", SECOND | {"time": "yesterday"}, 422, "time"),
    ("/score", SECOND | {"time": 1735689600}, 422, "time"),
    ("/score", SECOND | {"time": "2024-12-01T00:00:00"}, 422, "late"),
    ("/score", SECOND | {"time": "2200-01-01T00:00:00"}, 422, "ahead"),
    ("/score", [SECOND, EVENTS[2] | {"amount": "much"}], 422, "event 2"),
    ("/score", FIRST | {"amount": 1}, 409, "amount"),
    ("/score", [SECOND, SECOND | {"amount": 1}], 409, "event 2"),
    ("/score?reasons=-1", SECOND, 422, "reasons"),
    ("/score?reasons=all", SECOND, 422, "reasons"),
    (f"/score?reasons={'9' * 5000}", SECOND, 422, "reasons"),
    ("/score?reason=%ff", SECOND, 422, "reasons"),
    ("/score", [{}] * 100_001, 413, "100,000"),
    ("/labels", b"{", 400, "JSON"),
    ("/labels", b'"0"', 422, "object"),
    ("/labels?dry_run=1", {"id": 0, "fraud": 1}, 422, "no parameters"),
    ("/labels", {"fraud": 1}, 422, '"id"'),
    ("/labels", {"id": 0}, 422, "fraud"),
    ("/labels", {"id": 0, "fraud": "perhaps"}, 422, "fraud"),
    ("/labels", {"id": 7, "fraud": 1}, 404, "7"),
    ("/labels", [{"id": 0, "fraud": 1}, {"id": 7, "fraud": 1}], 404, "report 2"),
    ("/scores", SECOND, 404, "/score"),
    ("/health", SECOND, 405, "GET /health"),
]


def test_bad_requests_are_told_why_and_change_nothing(server, client, models):
    client.score(FIRST)
    for path, body, status, word in BAD_REQUESTS:
        answer = client.send("POST", path, body)
        assert (answer.status, word in answer.body["detail"]) == (status, True), answer.body
    assert (server.engine.status().events, server.engine.status().labels) == (1, 0)
    assert scores_of(client.score(EVENTS)) == batch_scores(models["first"], EVENTS)


def test_a_body_may_reach_the_limit_but_not_pass_it(client):
    body = json.dumps(FIRST).encode().ljust(LIMIT)
    padded = {"Content-Length": str(LIMIT).zfill(5000)}
    assert client.send("POST", "/score", body, padded).status in (200, 400)  # by the HTTP parser
    assert client.score(body)["id"] == FIRST["id"]
    for headers in ({}, {"Connection": "close"}):
        for too_large in (body + b" ", iter([body, b" "]), iter([body, body])):
            answer = client.send("POST", "/score", too_large, headers)
            assert (answer.status, "16 MiB" in answer.body["detail"]) == (413, True)


@pytest.mark.parametrize(
    ("method", "path", "header", "sent"),
    [
        ("POST", "/labels", ("Content-Length", LIMIT + 1), 0),
        ("PUT", "/model", ("Content-Length", (1 << 30) + 1), 0),
        ("POST", "/score", ("Transfer-Encoding", "chunked"), LIMIT + 1),
    ],
)
def test_a_large_body_is_refused_before_it_ends(client, method, path, header, sent):
    client.connection.putrequest(method, path)
    client.connection.putheader(*header)
    client.connection.endheaders(b"%x\r\n%s\r\n" % (sent, b" " * sent) if sent else None)
    assert client.receive().status == 413


def test_replies_wait_for_their_commit_and_those_who_wait_share_the_next(server, client):
    events = [FIRST | {"id": number} for number in range(9)]
    with ThreadPoolExecutor(9) as pool:
        with held(server.engine, "commit") as has_begun:
            sent = [pool.submit(server.send_alone, "POST", "/score", events[0])]
            assert has_begun.wait(PATIENCE)
            sent += [pool.submit(server.send_alone, "POST", "/score", each) for each in events[1:]]
            server.wait_for_queue(8)
            assert client.send("GET", "/health").status == 200
            assert not any(each.done() for each in sent)
        assert [each.result().body["id"] for each in sent] == list(range(9))
    metrics = client.metrics()
    assert (metrics["risq_group_requests_count"], metrics["risq_group_requests_sum"]) == (2, 9)


@pytest.mark.parametrize(("limit", "value"), [("MOST_WAITING", 1), ("MOST_WAITING_BYTES", 150)])
def test_a_full_queue_refuses(server, client, monkeypatch, limit, value):
    monkeypatch.setattr(groups, limit, value)
    with ThreadPoolExecutor(2) as pool, held(server.engine, "commit") as has_begun:
        pool.submit(server.send_alone, "POST", "/score", FIRST)
        assert has_begun.wait(PATIENCE)
        pool.submit(server.send_alone, "POST", "/score", SECOND)
        server.wait_for_queue(1)
        answer = client.send("POST", "/score", EVENTS[2])
    assert (answer.status, answer.headers["retry-after"]) == (503, "1")
    assert server.engine.status().events == 2


def test_clients_that_hang_up_do_no_harm(server, client, models):
    with held(server.engine, "commit") as has_begun, Client(server.port) as impatient:
        impatient.connection.request("POST", "/score", json.dumps(FIRST))
        assert has_begun.wait(PATIENCE)
    with Client(server.port) as cut_short:
        body = json.dumps(SECOND | {"amount": 1})
        cut_short.connection.request("POST", "/score", body, {"Content-Length": len(body) + 1})
    wait_until(lambda: 'risq_requests_total{route="/score",status="400"}' in client.metrics())
    wait_until(lambda: server.engine.status().events == 1)
    assert scores_of(client.score(EVENTS)) == batch_scores(models["first"], EVENTS)


def test_a_stop_gives_up_on_a_half_sent_request(start, monkeypatch):
    monkeypatch.setattr(server_module, "_PATIENCE_SECONDS", 0.05)
    server = start()
    with Client(server.port) as slow:
        slow.ask("GET", "/health")
        slow.connection.request("POST", "/score", "{", {"Content-Length": 2})
        wait_until(lambda: server.server.server_state.tasks)
        server.stop()
        assert slow.receive().status == 503


def test_a_full_disk_acknowledges_nothing_and_health_returns_unprompted(start, models, monkeypatch):
    def fail(*_):
        error = sqlite3.OperationalError("database or disk is full")
        error.sqlite_errorcode, error.sqlite_errorname = sqlite3.SQLITE_FULL, "SQLITE_FULL"
        raise error

    monkeypatch.setattr(groups, "PROBE_SECONDS", 0.02)
    client = start().client
    client.score(FIRST)
    with monkeypatch.context() as full:
        full.setattr(Log, "commit", fail)
        full.setattr(Log, "require_room", fail)
        for _ in range(2):
            assert client.send("POST", "/score", SECOND | {"amount": 1}).status == 503
        assert client.send("PUT", "/model", models["other"].read_bytes()).status == 503
        assert client.send("GET", "/health").status == 503
        assert client.metrics()["risq_log_writable"] == 0
    wait_until(lambda: client.send("GET", "/health").status == 200)
    assert scores_of(client.score(EVENTS)) == batch_scores(models["first"], EVENTS)


def test_the_memory_limit_is_a_503(start):
    client = start(memory_limit=1 << 20).client
    for first in range(0, 100_000, 1000):
        events = [FIRST | {"id": key, "card": key} for key in range(first, first + 1000)]
        if (answer := client.send("POST", "/score", events)).status != 200:
            break
    assert (answer.status, "memory" in answer.body["detail"]) == (503, True)


@pytest.mark.parametrize(("name", "is_rebuilt"), [("retrained", False), ("other", True)])
def test_a_swap_keeps_the_history_and_holds_up_nobody(server, client, models, name, is_rebuilt):
    old = client.score(EVENTS[:50])[0]["model"]
    with ThreadPoolExecutor(1) as pool, held(server.engine, "prepare_swap") as has_begun:
        swap = pool.submit(server.send_alone, "PUT", "/model", models[name].read_bytes())
        assert has_begun.wait(PATIENCE)
        assert client.score(EVENTS[50:100])[0]["model"] == old
    answers = client.score(EVENTS[100:])
    assert scores_of(answers) == batch_scores(models[name], EVENTS)[100:]
    assert answers[0]["model"] != old
    assert swap.result().body == {
        "model": answers[0]["model"],
        "rebuilt": is_rebuilt,
        "warnings": [],
    }


def test_a_bad_model_leaves_the_old_one_serving(server, client, models):
    events = [without(event, "fee") for event in EVENTS]
    old = client.score(events[0])["model"]
    whole = models["other"].read_bytes()
    for body in (b"", b"{}", whole[:-9], models["unknown"].read_bytes()):
        assert client.send("PUT", "/model", body).status == 422
        assert f"Model {old} is still in use" in server.said[-1]
    assert "fee" in server.said[-1]
    assert scores_of(client.score(events)) == batch_scores(models["first"], events)
    assert client.metrics()['risq_swaps_total{result="refused"}'] == 4


def test_openapi_describes_the_fields_of_the_model_in_use(client, models):
    def schemas():
        return client.ask("GET", "/openapi.json")["components"]["schemas"]

    event, report = schemas()["Event"], schemas()["Report"]
    assert set(event["required"]) == {"id", "time", "card", "terminal", "amount"}
    assert event["properties"]["time"]["type"] == ["string"]
    assert "number" in event["properties"]["amount"]["type"]
    assert (list(report["properties"]), report["required"]) == (["id", "fraud"], ["id"])
    assert set(schemas()["Answer"]["properties"]) == set(client.score(FIRST, "?reasons=1"))
    client.ask("PUT", "/model", models["other"].read_bytes())
    assert "fee" in schemas()["Event"]["required"]
    assert "/openapi.json" in client.ask("GET", "/docs")


def test_metrics_count_what_happened_under_a_few_labels(client):
    answers = client.score(EVENTS)
    client.ask("POST", "/labels", {"id": 0, "fraud": 1})
    client.send("POST", "/score", b"{")
    for number in range(3):
        client.send("GET", f"/page{number}")
    metrics = client.metrics()
    declined = sum(answer["decision"] == "decline" for answer in answers)
    expected = {
        'risq_requests_total{route="/score",status="200"}': 1,
        'risq_requests_total{route="/score",status="400"}': 1,
        'risq_requests_total{route="other",status="404"}': 3,
        'risq_request_seconds_count{route="/score"}': 2,
        'risq_decisions_total{decision="decline"}': declined,
        f'risq_model_info{{model="{answers[0]["model"]}"}}': 1,
        "risq_events_total": 200,
        "risq_labels_total": 1,
        "risq_state_keys": 12 + 5,
    }
    assert {name: metrics.get(name) for name in expected} == expected
    assert metrics["risq_state_bytes"] > 0


def test_a_token_is_needed_for_all_but_health(start):
    client = start(token=b"open-sesame").client
    routes = ["POST /score", "POST /labels", "PUT /model", "GET /metrics", "GET /openapi.json"]
    for given in (None, "", "Bearer", "Bearer open", "Bearer open-sesamé", "Basic open-sesame"):
        for route in routes:
            headers = {} if given is None else {"Authorization": given}
            answer = client.send(*route.split(), FIRST, headers)
            assert (answer.status, answer.headers["www-authenticate"][:6]) == (401, "Bearer")
    assert client.send("GET", "/health").status == 200
    headers = {"Authorization": "bearer open-sesame", "Host": "scores.example"}
    assert client.send("POST", "/score", FIRST | {"amount": 1}, headers).status == 200
    assert client.send("GET", "/openapi.json", None, headers).body["security"] == [{"token": []}]


def test_without_a_token_pages_are_refused_and_curl_is_not(server, client):
    for headers in (
        {"Origin": "https://shop.example"},
        {"Origin": "null"},
        {"Origin": f"http://127.0.0.1:{server.port + 1}"},
        {"Host": "shop.example", "Origin": "http://shop.example"},
        {"Host": "127.0.0.1.shop.example"},
    ):
        assert client.send("POST", "/score", FIRST, headers).status == 403
    assert server.engine.status().events == 0
    for headers in (
        {"Content-Type": "application/x-www-form-urlencoded"},
        {"Host": f"LOCALHOST:{server.port}"},
        {"Host": f"[::1]:{server.port}"},
        {"Origin": f"http://127.0.0.1:{server.port}"},
    ):
        assert client.send("POST", "/score", FIRST, headers).status == 200


@pytest.fixture
def refused(command, models, tmp_path, monkeypatch):
    """The one line of a start that fails, which must not have made its state folder."""
    monkeypatch.delenv("RISQ_TOKEN", raising=False)

    def refused(*flags, model=models["first"], state="fresh"):
        printed = command("serve", model, "--state", state, "--port", 0, *flags, status=2)
        assert (printed.out, printed.err.count("\n")) == ("", 1)
        assert not (tmp_path / "fresh").exists()
        return printed.err

    return refused


def test_other_addresses_need_a_token(refused, monkeypatch, tmp_path):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it would listen"))
    for host in ("0.0.0.0", "::", "0"):
        assert "needs a bearer token" in refused("--host", host)
    (tmp_path / "token").write_text("\n")
    assert "token must hold a token" in refused("--host", "0.0.0.0", "--token-file", "token")
    assert "absent" in refused("--token-file", "absent")
    monkeypatch.setenv("RISQ_TOKEN", "")
    assert "RISQ_TOKEN must hold a token" in refused("--host", "0.0.0.0")


def test_a_token_file_is_preferred_to_the_variable(monkeypatch, tmp_path):
    monkeypatch.setenv("RISQ_TOKEN", "one")
    (tmp_path / "token").write_text("two\n")
    assert (address.read_token(None), address.read_token(tmp_path / "token")) == (b"one", b"two")


def test_a_port_or_a_folder_in_use_is_refused(refused, server, client):
    assert f"port {server.port} of 127.0.0.1 is in use" in refused("--port", server.port)
    assert "state" in refused(state="state")
    assert client.score(FIRST)["id"] == FIRST["id"]


def test_bad_files_and_flags_are_refused(refused, tmp_path):
    (tmp_path / "notes.txt").write_text("not a model")
    risq.BoostedRegressor(n_estimators=1).fit([[0], [1]], [0, 1]).save(tmp_path / "bare.risq")
    for name in ("notes.txt", "bare.risq", "absent.risq"):
        assert name in refused(model=name)
    assert "lateness" in refused("--lateness", "soon")
    assert "once" in refused("--history", "a.csv", "--history", "b.csv")


def test_without_the_extra_it_says_what_to_install(refused, monkeypatch):
    monkeypatch.setattr("risq.cli.serve.find_spec", lambda name: name != "uvicorn")
    assert "pip install 'risq[serve]'" in refused()
