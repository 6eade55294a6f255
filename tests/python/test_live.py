"""risq.Live against batch runs. The C tests search the engine more deeply."""

import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pytest

import risq
from live_checks import assert_answers, assert_same_bits, features_of, small_scorer
from risq.live import Field

pytestmark = pytest.mark.filterwarnings("ignore:.*history:risq.InputWarning")

EXPRESSIONS = {
    "amount": "amount",
    "hour": "hour(time)",
    "unusual": "amount / mean(amount, by=card, over=7d, self=false)",
    "devices": "distinct(device, by=card, over=30d)",
    "uses": "count(by=(card, device), over=all)",
    "risk": "mean(fraud, by=terminal, over=14d, delay=1d)",
}
START = datetime(2025, 1, 1)


def at(seconds):
    return START + timedelta(seconds=seconds)


def make_scorer(expressions=EXPRESSIONS, trees=8, **settings):
    return risq.Scorer(
        expressions,
        {"n_estimators": trees},
        label="fraud",
        time="time",
        id="id",
        outcome_delay="1d",
        outcome_defaults={"fraud": 0},
        **settings,
    )


@pytest.fixture(scope="module")
def payments():
    return pa.table(risq.datasets.simulate_payments(4000, random_state=1))


@pytest.fixture(scope="module")
def events(payments):
    return payments.to_pylist()


@pytest.fixture(scope="module")
def scorer(payments):
    return make_scorer(thresholds={"review": 0.01, "decline": 0.2}).fit(payments)


@pytest.fixture(scope="module")
def expected(scorer, payments):
    return scorer.predict(payments)


@pytest.fixture(scope="module")
def counter():
    return small_scorer({"n": "count(by=k, over=1h)", "v": "v"}, {"k": [1, 2], "v": [1.0, 2.0]})


def test_events_one_by_one_get_the_batch_runs_features_and_scores(scorer, payments, events):
    live = scorer.live()
    assert_answers([live.answer([event], features=True)[0] for event in events], scorer, payments)
    assert live.state.events == len(events)
    assert live.state.latest_time == payments["time"][-1].value * 1000


def test_dicts_lists_and_tables_can_follow_each_other(scorer, payments, events, expected, device):
    live = scorer.live(payments[:1000], device=device)
    live.observe(events[1000])
    live.observe(events[1001:1100])
    live.observe(payments[1100:1500])
    scores = [*live.score(payments[1500:2500])]
    assert risq.last_usage().device.startswith(device)
    scores += [live.score(event) for event in events[2500:2600]]
    scores += [*live.score(events[2600:3000]), *live.score([]), *live.score(payments[:0])]
    scores += [*live.score(payments[3000:].to_pandas())]
    assert_same_bits(scores, expected[1500:])


@pytest.mark.parametrize(
    "convert", [risq.Frame, pa.Table.to_pandas, pa.Table.to_pydict, lambda table: table[::-1]]
)
def test_a_history_is_any_table_in_any_order(scorer, payments, events, expected, convert):
    live = scorer.live(convert(payments[:3900]))
    assert_same_bits(live.score(events[3900:]), expected[3900:])


def test_a_long_list_is_scored_on_the_device_that_was_named(scorer, device):
    payments = pa.table(risq.datasets.simulate_payments(10_000))
    live = scorer.live(device=device)
    assert_same_bits(live.score(payments.to_pylist()), scorer.predict(payments))
    assert (live.state.card_bytes > 0) == (device != "cpu")


def test_batches_are_scored_in_turn_and_read_one_ahead(scorer, payments, expected, device):
    taken = []

    def tables():
        for start in range(0, 4000, 1000):
            taken.append(start)
            yield payments[start : start + 1000]

    batches = scorer.live(device=device).score_batches(tables())
    first = next(batches)
    assert taken == [0, 1000]
    assert_same_bits(np.concatenate([first, *batches]), expected)


@pytest.mark.parametrize("spoil", [lambda table: table.drop_columns("card"), lambda _table: 3])
def test_a_bad_batch_does_not_lose_the_one_before(scorer, payments, expected, device, spoil):
    live = scorer.live(device=device)
    batches = live.score_batches([payments[:100], spoil(payments[100:200])])
    assert_same_bits(next(batches), expected[:100])
    with pytest.raises(risq.InputError):
        next(batches)
    assert_same_bits(live.score(payments[100:200]), expected[100:200])


def random_log(draw, count):
    """With ties, nulls, and times up to a minute out of order."""
    now, log = 0, []
    for place in range(count):
        now += draw.choice([0, 0, 1, 7, 40])
        event = {"id": f"e{place}", "time": at(now - draw.choice([0, 0, 0, 5, 60]))}
        event["user"] = draw.choice(["ann", "böb", "007", "7", "", None])
        event["shop"] = draw.choice([1, 2, -3, 2**53, 2**53 + 1, None])
        event["amount"] = draw.choice([None, 0.0, 1e15, draw.random(), -draw.random()])
        log.append(event | {"fraud": int(draw.random() < 0.3)})
    return log


@pytest.mark.parametrize("seed", range(3))
def test_an_answer_is_a_batch_run_over_what_has_been_received(seed):
    draw = random.Random(seed)
    log = random_log(draw, 250)
    expressions = {
        "sum": "sum(amount, by=user, over=2m)",
        "std": "std(amount, by=(user, shop), over=5)",
        "max": "max(amount, by=shop, over=all, where=user != 'ann')",
        "shops": "distinct(shop, by=user, over=90s, self=false)",
        "nested": "min(count(by=user, over=1m), by=shop, over=10m)",
        "risk": "mean(fraud, by=shop, over=1d, delay=30s)",
    }
    schema = pa.Table.from_pylist(log).schema
    settings = {"time": "time", "id": "id", "outcome_delay": "30s"}
    scorer = risq.Scorer(
        expressions, {"n_estimators": 4}, label="fraud", outcome_defaults={"fraud": 0}, **settings
    ).fit(pa.Table.from_pylist(log))

    live, known = scorer.live(lateness="1m"), []
    while len(known) < len(log):
        arriving = [event | {"fraud": 0} for event in log[len(known) :][: draw.randint(1, 9)]]
        answers = live.answer([event | {"fraud": None} for event in arriving], features=True)
        known += arriving
        assert_answers(
            answers, scorer, pa.Table.from_pylist(known, schema), slice(-len(arriving), None)
        )
        for place in draw.choices(range(len(known)), k=3):
            known[place]["fraud"] = log[place]["fraud"]
            live.update(log[place]["id"], fraud=log[place]["fraud"])
        if draw.random() < 0.1:
            live = risq.Live.from_bytes(live.to_bytes())


def test_unreported_events_count_as_the_default_and_late_reports_count_from_then():
    risk = {"risk": "mean(y, by=k, over=1h, delay=1m)"}
    settings = {"outcome_delay": "1m", "outcome_defaults": {"y": 0}}
    live = small_scorer(risk, {"k": [1, 1]}, **settings).live()
    live.observe([{"id": name, "t": at(second), "k": 1} for second, name in enumerate("abcd")])
    assert live.update("a", y=1)

    def risk_at(second):
        return features_of(live, {"t": at(second), "k": 1})["risk"]

    assert [risk_at(59), risk_at(100)] == [None, 1 / 4]
    assert live.update_many([{"id": "b", "y": True}, {"id": "z", "y": 1}]) == [True, False]
    assert risk_at(101) == 2 / 4
    assert live.update("a", y=None)
    assert risk_at(102) == 1 / 4
    assert risk_at(100_000) is None
    assert not live.update("b", y=0)


def test_a_history_gives_reports_their_ids_even_if_the_scorer_has_none():
    scorer = small_scorer({"risk": "sum(y, over=1h, self=false)"}, {})
    live = scorer.live({"t": [at(0), at(1)], "y": [0, 0], "id": [7, 8]})
    assert live.update("7", y=1)
    assert features_of(live, {"t": at(2)}) == {"risk": 1}


def test_a_report_must_name_an_outcome_and_one_bad_report_fails_them_all(scorer, events):
    live = scorer.live()
    live.observe(events[:10])
    before = live.to_bytes()
    with pytest.raises(risq.InputError, match=r'"frod" is not an outcome.*"fraud"'):
        live.update(9, fraud=1, frod=1)
    for bad, message in [
        ({"id": 8, "frod": 1}, 'report 2: .*no outcome, such as "fraud"'),
        ({"id": 8, "fraud": "yes"}, '2: .*"fraud"'),
        ({"fraud": 1}, '2: .*"id"'),
    ]:
        with pytest.raises(risq.InputError, match=message):
            live.update_many([{"id": 9, "fraud": 1}, bad])
    assert live.to_bytes() == before


def test_peeking_changes_nothing(scorer, payments, events, expected):
    live = scorer.live(payments[:3000])
    before = live.to_bytes()
    assert live.peek(events[3000]) == expected[3000]
    assert_same_bits(live.peek([events[3000]] * 3), [expected[3000]] * 3)
    assert live.answer([events[3000]], peek=True)[0].score == expected[3000]
    assert live.to_bytes() == before


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"t": at(89), "k": 1, "v": 1}, "lateness"),
        ({"t": datetime(2200, 1, 1), "k": 1, "v": 1}, "max_ahead"),
        ({"t": None, "k": 1, "v": 1}, '"t"'),
        ({"t": "soon", "k": 1, "v": 1}, '"t"'),
        ({"t": at(100), "v": 1}, '"k"'),
        ({"t": at(100), "k": 1, "v": "12"}, '"v"'),
        ("text", "expected a dict"),
    ],
)
def test_one_bad_event_fails_its_list_and_changes_nothing(counter, bad, message):
    live = counter.live(lateness="10s")
    good = {"t": at(100), "k": 1, "v": 1}
    live.score(good)
    with pytest.raises(risq.InputError, match=f"^event 2: .*{message}"):
        live.score([good, bad])
    assert (live.state.events, features_of(live, good)["n"]) == (1, 2)


def test_options_can_be_read_and_changed_one_at_a_time(counter):
    live = counter.live(max_ahead=None, memory_limit="1.5GiB")
    options = {"lateness": "0s", "max_ahead": None, "max_gap": None, "memory_limit": 3 * 2**29}
    assert live.options == options
    live.configure(max_gap="1h")
    assert pickle.loads(pickle.dumps(live)).options == options | {"max_gap": "1h"}
    live.score({"t": datetime(2200, 1, 1), "k": 1, "v": 1})
    with pytest.raises(risq.InputError, match="max_gap"):
        live.score({"t": datetime(2200, 1, 2), "k": 1, "v": 1})
    with pytest.raises(risq.InputError, match="'latenes' is not one of"):
        live.configure(latenes="1s")


def test_the_memory_limit_refuses_events_until_it_is_raised():
    live = small_scorer({"n": "count(by=k, over=all)"}, {"k": [1, 2]}).live(memory_limit="1MB")
    batches = ([{"t": START, "k": (i << 10) + k} for k in range(500)] for i in range(1000))
    with pytest.raises(risq.OutOfMemoryError, match="memory_limit"):
        list(map(live.observe, batches))
    live.configure(memory_limit="1GB")
    assert features_of(live, {"t": START, "k": 0}) == {"n": 2}


def test_decisions_start_at_their_thresholds(scorer, events, expected):
    live = scorer.live()
    decisions = [answer.decision for answer in live.answer(events)]
    levels = np.searchsorted([0.01, 0.2], expected, side="right")
    assert set(levels) == {0, 1, 2}
    assert decisions == [("approve", "review", "decline")[level] for level in levels]
    score = live.peek(events[-1])
    for thresholds, decision in [
        ({}, None),
        ({"review": score}, "review"),
        ({"decline": score}, "decline"),
        ({"decline": np.nextafter(score, 1)}, "approve"),
    ]:
        live.thresholds = thresholds
        assert live.answer(events[-1:], peek=True)[0].decision == decision


def test_reasons_are_the_greatest_positive_shap_values(scorer, payments, events):
    table = risq.Features(EXPRESSIONS, time="time").transform(payments)
    model = risq.BoostedClassifier(n_estimators=8).fit(table, payments["fraud"])
    shares = model.shap_values(table)[3800:, :-1]
    live = scorer.live(payments[:3800])
    answers = live.answer(events[3800:], reasons=2, features=True)
    assert {len(answer.reasons) for answer in answers} >= {1, 2}
    for answer, row in zip(answers, shares, strict=True):
        best = sorted(zip(row, EXPRESSIONS, strict=True), key=lambda pair: -pair[0])[:2]
        assert answer.reasons == [
            (name, answer.features[name], share) for share, name in best if share > 0
        ]
    assert len(live.answer(events[-1:], reasons=10**9)[0].reasons) <= len(EXPRESSIONS)


def test_a_snapshot_goes_on_where_it_left_off(scorer, payments, expected, device, tmp_path):
    live = scorer.live(payments[:3000], device=device)
    live.thresholds = {"review": 0.5}
    live.save(tmp_path / "live.risq")
    loaded = risq.load(tmp_path / "live.risq", device=device)
    unpickled = pickle.loads(pickle.dumps(live))
    assert (loaded.thresholds, unpickled.thresholds) == (scorer.thresholds, {"review": 0.5})
    for each in (live, loaded, unpickled, risq.Live.from_bytes(live.to_bytes(), device="cpu")):
        assert_same_bits(each.score(payments[3000:]), expected[3000:])
    with pytest.raises(risq.DamagedFileError):
        risq.Live.from_bytes(live.to_bytes()[:-9])


def test_a_swap_keeps_the_history_and_takes_the_new_thresholds(scorer, payments, events):
    live = scorer.live(payments[:3900])
    other = make_scorer({"spend": "sum(amount, by=card, over=1d)"}).fit(payments)
    assert not live.suits(other)
    with pytest.raises(risq.InputError):
        live.swap(other)
    former, better = live.scorer, make_scorer(trees=3, thresholds={"decline": 0.5}).fit(payments)
    assert live.suits(better)
    live.swap(better)
    assert (live.thresholds, former.thresholds) == ({"decline": 0.5}, scorer.thresholds)
    assert_same_bits(live.score(events[3900:]), better.predict(payments)[3900:])


def test_fitting_a_scorer_again_does_not_reach_its_live(payments, events, expected):
    scorer = make_scorer().fit(payments)
    live = scorer.live()
    scorer.fit(payments[:500])
    assert_same_bits(live.score(events[:200]), expected[:200])


def test_threads_take_turns(counter):
    live = counter.live()

    def counts(_thread):
        return [features_of(live, {"t": START, "k": 1, "v": 0})["n"] for _ in range(300)]

    with ThreadPoolExecutor(4) as pool:
        seen = [count for part in pool.map(counts, range(4)) for count in part]
    assert sorted(seen) == list(range(1, 1201))


def test_a_live_says_what_it_reads(scorer):
    live = scorer.live()
    assert live.id == "id"
    assert live.fields == {
        "time": Field("time", optional=False),
        "amount": Field("number", optional=False),
        **dict.fromkeys(["card", "terminal", "device"], Field("key", optional=False)),
        "fraud": Field("number", optional=True),
        "id": Field("key", optional=True),
    }
    assert (live.state.events, live.state.latest_time) == (0, None)
    assert repr(live) == "<risq.Live of 'fraud', after 0 events>"


def test_wrong_arguments_are_named(scorer, payments, events):
    live = scorer.live()
    for act, message in [
        (make_scorer().live, "fitted"),
        (lambda: scorer.live(lateness=5), "lateness must be a duration"),
        (lambda: scorer.live(payments.drop_columns("card")), '"card"'),
        (lambda: live.peek(payments), "list of dicts, not Table"),
        (lambda: live.answer(events[0]), "list of dicts, not dict"),
        (lambda: live.answer(events[:1], reasons=-1), "reasons must be a whole number"),
        (lambda: live.swap("model.risq"), "expected a fitted risq.Scorer"),
        (lambda: live.swap(make_scorer()), "fitted"),
        (lambda: risq.Live.from_bytes("live.risq"), "a snapshot is bytes"),
    ]:
        with pytest.raises(risq.InputError, match=message):
            act()
    assert live.state.events == 0
