"""Live scoring where random logs seldom go: fields of unlike types, and the memory limit."""

import numpy as np
import pyarrow as pa
import pytest

import risq
from live_checks import assert_answers, small_scorer

LARGE = 2**60
MEBIBYTE = 2**20


def events_of(first_ms=0, **columns):
    rows = np.arange(len(next(iter(columns.values()))))
    return pa.table({"t": pa.array(first_ms + rows, pa.timestamp("ms")), "y": rows % 2, **columns})


def fitted(expressions, events, **settings):
    return risq.Scorer(expressions, {"n_estimators": 1}, label="y", time="t", **settings).fit(
        events
    )


@pytest.mark.filterwarnings("ignore::risq.InputWarning")
@pytest.mark.parametrize(
    ("expression", "a", "b"),
    [
        ("count(by=coalesce(a, b), over=1h)", [LARGE, LARGE + 1, None], [1, 2, 3]),
        ("sum(if(b < 3, a, b), over=1h)", [LARGE + 1, -LARGE, 0], [1, 2, 3]),
        ("a == b", np.array([2**63 + 1, 5], np.uint64), np.array([2**63 + 1, 6], np.uint64)),
        ("is_null(coalesce(a, b))", *[pa.array([0, None], pa.timestamp("s"))] * 2),
    ],
)
def test_fields_that_meet_are_as_exact_as_in_a_batch(expression, a, b):
    events = events_of(a=a, b=b)
    scorer = fitted({"met": expression, "b": "b"}, events)
    assert_answers(scorer.live().answer(events.to_pylist(), features=True), scorer, events)


@pytest.mark.filterwarnings("ignore::risq.InputWarning")
def test_a_report_moves_a_row_between_the_keys_of_an_inner_window():
    events = events_of(id=range(8))
    nested = {"n": "sum(count(by=y, over=1h), over=1h, self=false)"}
    scorer = fitted(nested, events, id="id", outcome_delay="0s")
    rows = events.to_pylist()
    live = scorer.live()
    live.observe([row | {"y": 0} for row in rows[:-1]])
    live.update_many([{"id": row["id"], "y": 1} for row in rows[:-1] if row["y"]])
    assert_answers(live.answer(rows[-1:], features=True), scorer, events, slice(-1, None))


@pytest.mark.parametrize("over", ["1h", "all"])
@pytest.mark.parametrize("spell", [int, "key {}".format], ids=["numbers", "texts"])
def test_a_call_too_large_for_the_limit_is_refused_and_leaves_room(over, spell):
    scorer = small_scorer({"spread": f"std(v, by=k, over={over})"}, {"k": [1, 2], "v": [1, 2]})
    flood = events_of(k=[spell(key) for key in range(30_000)], v=np.ones(30_000))
    live = scorer.live(memory_limit=MEBIBYTE)
    with pytest.raises(risq.OutOfMemoryError, match="memory_limit"):
        live.observe(flood)
    live.observe(flood[:100])
    assert live.state.keys == 100
    assert live.state.bytes < MEBIBYTE / 4


def test_idle_keys_make_way_at_the_limit():
    scorer = small_scorer({"spread": "std(v, by=k, over=1h)"}, {"k": [1, 2], "v": [1, 2]})
    live = scorer.live()
    live.observe(events_of(k=np.arange(20_000), v=np.ones(20_000)))
    live.configure(memory_limit=MEBIBYTE)
    for next_day in range(10**8, 10**8 + 3):
        live.observe(events_of(next_day, k=[1], v=[1]))
    assert live.state.bytes < MEBIBYTE


def test_an_event_that_is_peeked_at_does_not_close_the_gap_for_the_next():
    live = small_scorer({"n": "count(over=1h)"}, {}).live(max_gap="10s")
    live.observe({"t": "2025-01-01T00:00:00"})
    with pytest.raises(risq.InputError, match=r"event 2.*max_gap"):
        live.peek([{"t": "2025-01-01T00:00:09"}, {"t": "2025-01-01T00:00:18"}])
