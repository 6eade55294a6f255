"""Live JSON against the same lines in a file. Features are compared, since scores hide much."""

import datetime
import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import risq
from durable_data import START, crash, start
from risq.cli.inputs import scoring_plan
from risq.durable import Score, export
from risq.files.options import InputOptions
from risq.files.tables import read_table

FEATURES = {
    "by_key": "count(by=key, over=30d)",
    "total": "sum(number, by=key, over=30d)",
    "number": "number",
    "is_17": "word == '17'",
    "is_true": "word == 'true'",
    "same": "left == right",
    "absent": "is_null(other)",
    "hour": "hour(opened)",
    "category": "category",
    "by_category": "count(by=category, over=30d)",
}
USUAL = {"key": 17, "number": 2.5, "word": "17", "left": 1, "right": 17, "other": 1}
USUAL |= {"opened": "2024-05-01T10:00:00", "category": "17"}
NULLS = [None, "", "NULL", "N/A", "nan", "NaT", "\\N"]
NUMBERS = [17, 17.0, "17", "17.0", "017", "+17", "1.7e1", 1.5, "1.5", 0, -0.0, 1, "1", -999, -999.0]
RARE = [1e19, str(10**19), 1.2345678901234567e18, "1234567890123456800", 1e21, "1e21", "inf"]
WORDS = ["NA", "None", "?", " ", " 17", "17 ", "a", " a", "-999", " NULL"]
OTHERS = [True, False, "true", "True", [17], {"a": 1}, "2024-05-01T11:00:00"]


def trained(folder, options):
    rows = [
        USUAL
        | {"time": START + datetime.timedelta(hours=row), "id": row, "y": row % 2}
        | {"opened": START, "category": ["17", "true", "NA", "a", " a", "1", "0"][row % 7]}
        for row in range(28)
    ]
    scorer = risq.Scorer(
        FEATURES, {"n_estimators": 1}, label="y", time="time", id="id", notes=options.as_notes()
    )
    scorer.fit(pa.Table.from_pylist(rows)).save(folder / "model.risq")
    return scorer


def features_of(path, scorer, options):
    """As `risq score` reads the file."""
    read = read_table(str(path), options, scoring_plan(scorer, needs_id=True))
    found = pa.table(risq.Features(FEATURES, time="time", device="cpu").transform(read))
    known = {"17", "true", "NA", "a", " a", "1", "0"}
    return [
        {name: None if value != value else value for name, value in row.items()}
        | {"category": row["category"] if row["category"] in known else None}
        for row in found.to_pylist()
    ]


def spy_on(live, seen):
    answer = live.answer

    def answer_with_features(events, **options):
        answers = answer(events, features=True, **options)
        seen.extend(each.features for each in answers)
        return answers

    live.answer = answer_with_features


@pytest.mark.filterwarnings("ignore:.*count as two values")
@pytest.mark.parametrize("null_values", [None, ["?", "-999"]])
@pytest.mark.parametrize("numeric", [False, True], ids=["any", "numeric"])
def test_each_value_means_what_it_does_in_a_file_or_is_refused(tmp_path, null_values, numeric):
    options = InputOptions(null_values=null_values)
    scorer = trained(tmp_path, options)
    values = NULLS + NUMBERS + (["NA", "None"] if numeric else RARE + WORDS + OTHERS)
    changes = [{name: value} for name in USUAL for value in values]
    changes += [{"left": a, "right": b} for a in values for b in (1, "NA", "1.5")]
    # A file refuses booleans among numbers.
    changes = [each for each in changes if str(each.get("number")).lower() not in ("true", "false")]
    random.Random(1).shuffle(changes)
    seen, accepted = [], []
    engine = start(tmp_path, tmp_path / "model.risq")
    for row, change in enumerate(changes):
        if row in (0, len(changes) // 2):
            crash(engine)
            engine = start(tmp_path, tmp_path / "model.risq")
            spy_on(engine.live, seen)
        time = (START + datetime.timedelta(minutes=row)).isoformat()
        event = USUAL | change | {"id": row, "time": time}
        [result] = engine.run([Score([event])])
        if isinstance(result, list):
            accepted.append(event)
        else:
            assert isinstance(result, risq.InputError)
            assert not all(value in NULLS for value in change.values())
    engine.close()
    assert len(accepted) > len(changes) * 0.7
    (tmp_path / "sent.jsonl").write_text("".join(json.dumps(each) + "\n" for each in accepted))
    for name in ("sent.jsonl", "log.jsonl", "log.parquet"):
        if name.startswith("log"):
            with risq._warnings.quiet(True):
                export(tmp_path / "state", tmp_path / name)
        in_file = features_of(tmp_path / name, scorer, options)
        for event, live, batch in zip(accepted, seen, in_file, strict=True):
            assert live == batch, (name, event)


def test_a_boolean_key_of_a_parquet_history_is_the_one_that_json_sends(tmp_path):
    trained(tmp_path, InputOptions())
    event = USUAL | {"key": True, "id": 1, "time": START.isoformat()}
    pq.write_table(pa.Table.from_pylist([event | {"id": 0}]), tmp_path / "past.parquet")
    with start(tmp_path, tmp_path / "model.risq", history=tmp_path / "past.parquet") as engine:
        spy_on(engine.live, seen := [])
        engine.run([Score([event])])
    assert seen[0]["by_key"] == 2
