"""Events, models and the batch oracle for the tests of the log, the export and the stream."""

import datetime
import functools
import random

import pyarrow as pa
import pytest

import risq

pytest.importorskip("orjson")

from risq.durable import DurableLive, Score

START = datetime.datetime(2025, 1, 1)
FEATURES = {
    "amount": "amount",
    "spend": "sum(amount, by=card, over=6h)",
    "seen": "count(by=card, over=2d)",
    "risk": "mean(fraud, by=shop, over=1d, delay=2h)",
}
OTHER_FEATURES = {
    "amount": "amount",
    "tips": "sum(tip, by=shop, over=all)",
    "risk": "sum(fraud, by=card, over=30d, delay=2h)",
}


@functools.cache
def _rows():
    draw = random.Random(4)
    rows = []
    for number in range(600):
        shop, amount = draw.randrange(5), round(draw.expovariate(0.02), 2)
        rows.append(
            {
                "id": number,
                "time": (START + datetime.timedelta(minutes=10 * number)).isoformat(),
                "card": draw.randrange(8),
                "shop": f"s{shop}",
                "amount": amount,
                "tip": draw.randrange(10),
                "fraud": int(draw.random() < 0.1 + 0.1 * shop + amount / 500),
            }
        )
    return rows


def rows(start, stop):
    return [dict(row) for row in _rows()[start:stop]]


def events(start, stop):
    """As production sends them, with no outcome."""
    return [without(row, "fraud") for row in rows(start, stop)]


def without(row, *names):
    return {name: value for name, value in row.items() if name not in names}


def table(records):
    names = dict.fromkeys(name for record in records for name in record)
    columns = {name: pa.array([record.get(name) for record in records]) for name in names}
    return pa.table(columns | {"time": columns["time"].cast(pa.timestamp("us"))})


def train(path, features=FEATURES, trees=12, **settings):
    settings = {"id": "id", "thresholds": {"review": 0.3, "decline": 0.6}} | settings
    scorer = risq.Scorer(
        features,
        {"n_estimators": trees, "max_depth": 4},
        label="fraud",
        time="time",
        outcome_delay="2h",
        outcome_defaults={"fraud": 0},
        device="cpu",
        **settings,
    )
    scorer.fit(table([row | {"why": "none"} for row in rows(0, 600)])).save(path)
    return path


def batch_scores(model, records):
    with risq._warnings.quiet(True):
        return risq.load(model, device="cpu").predict(table(records)).tolist()


def start(folder, model, **options):
    return DurableLive.open(folder / "state", model, **{"device": "cpu"} | options)


def restart(folder, model, has_snapshot, **options):
    if has_snapshot:
        return start(folder, model, **options)
    (folder / "state/snapshot").unlink()
    with pytest.warns(risq.InputWarning, match="Replaying the whole log"):
        return start(folder, model, **options)


def send(engine, request):
    [result] = engine.run([request])
    if isinstance(result, Exception):
        raise result
    return result


def scores(engine, records):
    """Each is a request of its own, in one group."""
    results = engine.run([Score([record]) for record in records])
    for result in results:
        if isinstance(result, Exception):
            raise result
    return [result[0]["score"] for result in results]


def crash(engine):
    """Leaves the folder as a killed process does, with no last snapshot."""
    engine._resources.close()


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    return train(tmp_path_factory.mktemp("model") / "model.risq")
