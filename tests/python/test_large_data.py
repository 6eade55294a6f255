"""Under a memory_limit, features, models and scores are those of the run in memory."""

import itertools
import pickle
import warnings

import numpy as np
import pyarrow as pa
import pytest

import risq
from risq._scoring.passes import Passes

ROWS = 6000
LIMIT = "300KiB"
FEATURES = {
    "amount": "amount",
    "spend": "sum(amount, by=user, over=2d)",
    "share": "count(by=(user, shop), over=5) / count(by=shop, over=1h)",
    "pace": "mean(since_last(by=shop), by=user, over=1d)",
    "last_shop": "lag(shop, by=user)",
    "risk": "mean(fraud, by=shop, over=1d, delay=1h)",
    "logins": "count(from=logins, by=user, over=6h)",
    "all": "count(over=10m)",
}


def payments(rows=ROWS):
    random = np.random.default_rng(rows)
    amount = random.lognormal(3, 1, rows).round(2)
    return pa.table(
        {
            "time": np.datetime64("2025-01-01", "s") + np.sort(random.integers(0, 10**6, rows)),
            "user": random.integers(0, 150, rows),
            "shop": pa.array(random.choice(list("abcdefgh"), rows), mask=amount < 3),
            "amount": amount,
            "age": random.integers(18, 80, rows),
            "fraud": (random.random(rows) < amount / 300).astype(np.int8),
        }
    )


EVENTS = payments()
SOURCES = {"logins": payments(900).select(["time", "user"])}


def heard(function, *arguments, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = function(*arguments, **options)
    return result, [str(each.message) for each in caught]


def scorer_of(**options):
    return risq.Scorer(
        FEATURES,
        {"n_estimators": 5, "max_depth": 3},
        time="time",
        label="fraud",
        keep_columns=True,
        ignore=["user", "shop", "amount"],
        outcome_delay="1h",
        outcome_defaults={"fraud": 0},
        **options,
    )


@pytest.fixture(scope="module")
def fitted():
    return heard(scorer_of(device="cpu").fit, EVENTS, sources=SOURCES)[0]


def variant(scorer, **attributes):
    copy = pickle.loads(pickle.dumps(scorer))
    vars(copy).update(attributes)
    return copy


def test_features_and_their_warnings_are_the_same_in_pieces(device):
    results = []
    for limit in (None, LIMIT):
        features = risq.Features(FEATURES, time="time", memory_limit=limit, device=device)
        frame, said = heard(features.transform, EVENTS, sources=SOURCES)
        results.append((pa.table(frame), said))
    assert results[0] == results[1]
    assert len(said) == 1
    plan = features.explain(EVENTS, sources=SOURCES)
    assert "the events in groups by user, of up to" in plan
    assert "the events in runs of time" in plan


def test_progress_counts_pieces_and_can_cancel(fitted):
    def hook(stage, done, total):
        if seen or stage != "computing":
            seen.append((stage, done <= total))
        if len(seen) > 20:
            raise KeyboardInterrupt

    seen = []
    with risq.progress(hook), pytest.raises(KeyboardInterrupt):
        heard(variant(fitted, memory_limit=LIMIT).predict, EVENTS, sources=SOURCES)
    assert seen == [("pieces", True)] * 21


def test_an_error_names_the_row_among_all_events(device):
    amounts = np.where(np.arange(ROWS) > 4321, 1e30, 1.0)
    spend = {"spend": FEATURES["spend"]}
    features = risq.Features(spend, time="time", memory_limit=LIMIT, device=device)
    with pytest.raises(risq.InputError, match='"spend": the value in row 4323 is too large') as no:
        features.transform(EVENTS.set_column(3, "amount", [amounts]))
    assert no.value.row == 4322


def test_a_window_that_cannot_be_cut_says_a_limit_that_is_enough(device):
    endless = {"n": "count(over=all)"}
    with pytest.raises(risq.OutOfMemoryError, match=r'"n".* up to ([\d.]+ \w+)\. .*memory_li') as e:
        risq.Features(endless, time="time", memory_limit="100KiB", device=device).transform(EVENTS)
    enough = str(e.value).split("up to ")[1].split(". ")[0]
    features = risq.Features(endless, time="time", memory_limit=enough, device=device)
    assert features.transform(EVENTS)["n"].to_numpy()[-1] == ROWS


def test_scores_reasons_and_examples_are_the_same_in_pieces(fitted, device):
    events, given = EVENTS[2000:].drop_columns("fraud"), {"history": EVENTS[:2100]}
    results = []
    for limit in (None, LIMIT):
        scorer = variant(fitted, memory_limit=limit, device=device)
        scores, said = heard(scorer.predict, events, sources=SOURCES, **given)
        reasons, _ = heard(scorer.reasons, events, 2, sources=SOURCES, **given)
        test, _ = heard(scorer.examples, EVENTS, sources=SOURCES)
        results.append((scores.tobytes(), said, pa.table(reasons), pa.table(test.features)))
    assert results[0] == results[1]
    assert any("counted twice" in message for message in said)


def shops(unseen, rows=ROWS):
    """A sixth are missing, so the last `rows / 6` being unseen is just enough for a warning."""
    return [None] * (rows // 6) + ["a"] * (rows - rows // 6 - unseen) + ["new"] * unseen


@pytest.mark.parametrize("method", ["predict", "reasons"])
def test_unseen_categories_are_judged_over_all_pieces(method, device):
    scorer = risq.Scorer({"shop": "shop"}, {"n_estimators": 1}, label="fraud", device=device)
    scorer.fit(EVENTS).memory_limit = "40KiB"
    for unseen, warnings_given in [(ROWS // 6 - 1, 0), (ROWS // 6, 1)]:
        assert len(heard(getattr(scorer, method), {"shop": shops(unseen)})[1]) == warnings_given
    for unseen, warnings_given in [(10, 0), (11, 1)]:
        scattered = (["new"] + [None] * 500) * unseen
        assert len(heard(getattr(scorer, method), {"shop": scattered})[1]) == warnings_given


def test_partitions_go_through_the_passes_to_the_same_scores(fitted):
    passes = pickle.loads(pickle.dumps(Passes(fitted)))
    edges = {None: [0, 0, 2500, ROWS], "logins": [0, 400, 900]}
    given = {
        name: [(EVENTS if name is None else SOURCES[name])[a:b] for a, b in itertools.pairwise(at)]
        for name, at in edges.items()
    }
    parts = {name: [passes.prepare(name, part) for part in own] for name, own in given.items()}
    for number in range(len(passes)):
        tables = passes.tables(number)
        split = [
            [
                passes.split(number, name, *pair, 3)
                for pair in zip(parts[name], edges[name][:-1], strict=True)
            ]
            for name in tables
        ]
        results = [
            passes.compute(
                number, [[each[group] for each in own] for own in split], edges[None][1:]
            )
            for group in range(3)
        ]
        parts[None] = [
            passes.join(number, part, edges[None][i], [result[i] for result in results])
            for i, part in enumerate(parts[None])
        ]
    scores = [
        passes.score(events, passes.finish(part))["score"].to_numpy()
        for events, part in zip(given[None], parts[None], strict=True)
    ]
    expected, _ = heard(fitted.predict, EVENTS, sources=SOURCES)
    assert np.concatenate(scores).tobytes() == expected.tobytes()


def test_a_scorer_can_be_pickled_before_it_is_fitted(fitted, tmp_path):
    scorer = pickle.loads(pickle.dumps(scorer_of(memory_limit=LIMIT)))
    heard(scorer.fit, EVENTS, sources=SOURCES, checkpoint=tmp_path / "trees")
    assert (tmp_path / "trees").exists()
    scorer.save(tmp_path / "a")
    fitted.save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_a_model_refuses_the_first_faulty_event_by_its_own_row(device):
    features = {"age": "age", "n": "count(by=user, over=1d)"}
    model = {"kind": "logistic", "missing": "error"}
    scorer = risq.Scorer(features, model, time="time", label="fraud", device=device).fit(EVENTS)
    ages = np.where(np.arange(ROWS) > 4321, np.nan, 40)
    scorer.memory_limit = "100KiB"
    with pytest.raises(risq.InputError, match=r'^Input X.* column "age", row 3323\. Fill'):
        scorer.predict(EVENTS.set_column(4, "age", [ages])[1000:], history=EVENTS[:1000])


def test_the_limit_that_scoring_asks_for_is_enough(device):
    scorer = risq.Scorer({"n": "count(over=all)"}, time="time", label="fraud", device=device)
    scorer.fit(EVENTS).memory_limit = "50KiB"
    with pytest.raises(risq.OutOfMemoryError) as refusal:
        scorer.predict(EVENTS)
    scorer.memory_limit = str(refusal.value).split("up to ")[1].split(". ")[0]
    assert len(heard(scorer.predict, EVENTS)[0]) == ROWS
