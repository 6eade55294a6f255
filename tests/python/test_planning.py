"""What features share, and cutting them into pieces."""

import random
import re

import pyarrow as pa
import pytest

import risq
from brute_windows import CALLS, VALUE_MAKERS, Window, as_table, make_log

RNG = random.Random(5)
EVENTS = as_table(make_log(RNG, 4000, VALUE_MAKERS[1]))
WINDOWS = [Window.draw(RNG)._replace(is_foreign=False) for _ in range(12)]
MANY = {text: text for window in WINDOWS for text in map(window.spell, CALLS)}
MANY |= {"ratio": "v / mean(v / max(v, by=a, over=5), by=b, over=9)", "plain": "u + 1"}
OUTPUT_BYTES = 8 * len(MANY) * len(EVENTS)


def explain(*texts):
    return risq.Features({text: text for text in texts}, time="t").explain()


def test_the_plan_shows_what_is_shared():
    plan = explain(
        "sum(v, by=(a, b), over=1h)",
        "v / mean(v, by=(a,b), over=60m)",
        "mean(v, by=(a, b), over=1h)",
        "count(by=(a, b), over=20, self=false)",
        "max(log(v), from=other, by=a, of=c, over=7d, where=u > 0)",
    )
    assert plan.partition("\nmemory")[0].splitlines() == [
        "5 features from 4 windows and 2 sorts",
        "sort the events by a, b",
        "  every row, over 20 rows without self, 1h, in 1 pass",
        "    rows: 1 count",
        "    v: 1 sum, 1 mean",
        "sort other by a, with the events by c among them",
        "  where u > 0, over 7d, in 1 pass",
        "    log(v): 1 max",
    ]
    assert "38.2 MiB for the output" in plan  # 5 * 8 * 10^6 bytes


@pytest.mark.parametrize(
    ("texts", "sorts"),
    [
        (["max(sum(v, by=a, over=1), by=a, over=2)"], 1),
        (["sum(v, by=a, over=1)", "max(sum(v, by=b, over=1), by=a, over=2)"], 2),
        (["min(max(sum(v, by=a, over=1), by=b, over=2), by=a, over=3)"], 3),
    ],
)
def test_a_key_is_sorted_again_only_if_another_must_come_between(texts, sorts):
    assert f" and {sorts} sort" in explain(*texts)


def in_pieces(device, limit):
    features = risq.Features(MANY, time="t", device=device, memory_limit=limit)
    return features, int(re.search(r"in (\d+) piece", features.explain(EVENTS))[1])


def test_pieces_give_the_bits_of_one(device):
    (whole, one), (cut, many) = (in_pieces(device, n) for n in (None, OUTPUT_BYTES + 2_700_000))
    assert one == 1 < many
    assert pa.table(cut.transform(EVENTS)).equals(pa.table(whole.transform(EVENTS)))


def test_output_too_large_for_the_card_goes_to_the_host_piece_by_piece(cuda):
    features = risq.Features(MANY, time="t", device="cuda", memory_limit=OUTPUT_BYTES // 3)
    expected = pa.table(risq.Features(MANY, time="t", device="cpu").transform(EVENTS))
    assert pa.table(features.transform(EVENTS)).equals(expected)
    with pytest.warns(UserWarning, match="returned on the host"):
        found = features.transform(risq.Frame(EVENTS, device="cuda"))
    assert (found.device, found.computed_on) == ("cpu", "cuda:0")
    assert pa.table(found).equals(expected)


def test_a_limit_that_cannot_be_kept_is_refused(device):
    with pytest.raises(risq.OutOfMemoryError, match="Raise memory_limit"):
        risq.Features(MANY, time="t", device=device, memory_limit=9999).transform(EVENTS)


def test_a_scorer_takes_the_memory_limit_of_its_features():
    assert risq.Scorer(risq.Features({"v": "v"}, memory_limit=99), label="y").memory_limit == 99
