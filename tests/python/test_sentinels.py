"""null_values on every route, against the same data with real blanks."""

import json
import random
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import risq

WORDS = ["-999", "-9.99", "?"]
NOTES = {"input": json.dumps({"null_values": WORDS, "time_unit": "s"})}
FEATURES = {
    "balance": "balance",
    "rate": "rate",
    "grade": "grade",
    "seen": "mean(balance, by=branch, over=1h)",
}
MODEL = {"n_estimators": 10, "max_depth": 4}


@pytest.mark.parametrize(
    ("kind", "given", "expected"),
    [
        (pa.int16(), [5, -999, None], [5, None, None]),
        (pa.int8(), [5, 25], [5, 25]),
        (pa.uint64(), [2**64 - 999, 2**64 - 1, 2**64 - 2], [2**64 - 999, None, 2**64 - 2]),
        (pa.float64(), [0.0, -999.0, -9.99, -999.5], [0.0, None, None, -999.5]),
        (pa.float32(), [0.0, -999.0, -9.99], [0.0, None, None]),
        (pa.decimal128(6, 2), [Decimal("1.50"), Decimal("-9.99")], [1.5, None]),
        (pa.bool_(), [True, False], [True, False]),
        (pa.string(), ["a", "?", "-999.0", "NULL", "0"], ["a", None, None, "NULL", "0"]),
        (pa.string_view(), ["a", "?"], ["a", None]),
        (pa.dictionary(pa.int8(), pa.string()), ["a", "?"], ["a", None]),
    ],
    ids=str,
)
@pytest.mark.parametrize("suffix", ["parquet", "arrow"])
def test_typed_files_have_their_null_values_blanked(tmp_path, suffix, kind, given, expected):
    path, table = tmp_path / f"a.{suffix}", pa.table({"a": pa.array(given, kind)})
    if suffix == "parquet":
        pq.write_table(table, path)
    else:
        with pa.ipc.new_file(path, table.schema) as writer:
            writer.write(table)
    found = risq.read(path, null_values=[*WORDS, "00000", str(2**64 - 1)])
    assert pa.table(found)["a"].to_pylist() == expected


@pytest.mark.parametrize("spelled", ["-999.00", "(999)", "\N{MINUS SIGN}999", "-9.99E+02", "-$999"])
def test_a_number_is_matched_however_a_text_file_spells_it(read, spelled):
    assert read(f"id,a\n1,1.5\n2,{spelled}\n", null_values=WORDS)["a"].to_pylist() == [1.5, None]


def test_a_dictionary_of_views_as_polars_writes_it_is_read(tmp_path):
    words = pa.array(["1", "?"], pa.string_view())
    column = pa.DictionaryArray.from_arrays(pa.array([0, 1, None], pa.uint32()), words)
    table = pa.table({"word": column, "number": column})
    with pa.ipc.new_file(tmp_path / "a.arrow", table.schema) as writer:
        writer.write(table)
    found = risq.read(tmp_path / "a.arrow", null_values=WORDS, types={"number": "number"})
    assert pa.table(found).to_pydict() == {"word": ["1", None, None], "number": [1, None, None]}


def loans(is_marked):
    """Blanks and large balances go bad, so that -999 as a number would score the other way."""
    draw, rows = random.Random(0), []
    for second in range(600):
        known = {
            "balance": draw.randrange(1000),
            "rate": draw.random(),
            "grade": draw.choice("abc"),
            "branch": draw.randrange(4),
        }
        marks = {"balance": -999, "rate": -9.99, "grade": "?", "branch": -999}
        blanks = {name: marks[name] if is_marked else None for name in marks if draw.random() < 0.2}
        is_bad = "balance" in blanks or known["balance"] > 800 or draw.random() < 0.1 * len(blanks)
        rows.append({"id": second - 999, "time": second, "bad": int(is_bad), **known, **blanks})
    table = pa.Table.from_pylist(rows)
    table = table.set_column(1, "time", table["time"].cast(pa.timestamp("s")))
    return table.set_column(4, "rate", table["rate"].cast(pa.float32()))


def fitted(events, **settings):
    return risq.Scorer(FEATURES, MODEL, label="bad", time="time", **settings).fit(events)


@pytest.mark.filterwarnings("ignore:windows reach back", "ignore::risq.UnseenCategoryWarning")
def test_a_scorer_applies_its_null_values_to_tables_and_to_events(device):
    clean, marked = loans(is_marked=False), loans(is_marked=True)
    plain = fitted(clean, device=device)
    expected = np.asarray(plain.predict(clean)).tolist()
    assert np.asarray(plain.predict(marked)).tolist() != expected

    resident = risq.Frame(marked, device=device)
    scorer = fitted(resident, notes=NOTES, device=device)
    assert scorer.reasons(resident)["score"].to_numpy().tolist() == expected
    assert np.asarray(scorer.predict(marked[300:], history=marked[:300])).tolist() == expected[300:]
    assert np.asarray(scorer.live().score(marked)).tolist() == expected
    live = scorer.live(marked[:300])
    assert [live.score(event) for event in marked[300:].to_pylist()] == expected[300:]


def test_a_live_event_keeps_an_id_that_spells_null():
    features = {"bad_rate": "mean(bad, by=branch, over=1h, delay=1s)"}
    settings = {"label": "bad", "time": "time", "id": "id", "outcome_delay": "1s", "notes": NOTES}
    scorer = risq.Scorer(features, MODEL, **settings).fit(loans(is_marked=True)[1:])
    for first in (
        {"id": -999, "time": 0, "branch": 1},
        risq.Frame({"id": [-999], "time": [0], "branch": [1]}),
    ):
        live = scorer.live()
        live.observe(first)
        assert live.update(-999, bad=1)


def test_a_job_on_parquet_scores_as_it_does_live(command, monkeypatch, tmp_path):
    features = "\n".join(f'{name} = "{text}"' for name, text in FEATURES.items())
    job = f'time = "time"\nlabel = "bad"\n[model]\nn_estimators = 10\n[features]\n{features}\n'
    scores = {}
    for name, options in (("clean", ""), ("marked", f"[input]\nnull_values = {json.dumps(WORDS)}")):
        pq.write_table(loans(is_marked=name == "marked"), f"{name}.parquet")
        (tmp_path / "job.toml").write_text(job + options)
        command("train", "job.toml", f"{name}.parquet", "-o", f"{name}.risq")
        command("score", f"{name}.risq", f"{name}.parquet", "-o", f"{name}.out.parquet")
        scores[name] = pq.read_table(f"{name}.out.parquet")["score"].to_pylist()
    assert scores["marked"] == scores["clean"]

    lines = "".join(
        json.dumps(row, default=str) + "\n" for row in loans(is_marked=True).to_pylist()
    )
    (tmp_path / "events.jsonl").write_text(lines)
    with (tmp_path / "events.jsonl").open() as events:
        monkeypatch.setattr("sys.stdin", events)
        answers = command("score", "marked.risq", "--stream").out.splitlines()
    assert [json.loads(answer)["score"] for answer in answers] == scores["clean"]


def test_the_log_keeps_a_history_s_ids_and_values_as_they_came(command, monkeypatch, tmp_path):
    history, event = loans(is_marked=True)[:-1], loans(is_marked=True).to_pylist()[-1]
    features = FEATURES | {"bad_rate": "mean(bad, over=1h, delay=1s)"}
    settings = {"label": "bad", "time": "time", "id": "id", "outcome_delay": "1s", "notes": NOTES}
    scorer = risq.Scorer(features, MODEL, **settings).fit(history)
    scorer.save("model.risq")
    pq.write_table(history, "history.parquet")
    lines = [json.dumps(event, default=str), json.dumps({"label": {"id": -999, "bad": 1}})]
    (tmp_path / "lines").write_text("\n".join(lines))
    with (tmp_path / "lines").open() as given:
        monkeypatch.setattr("sys.stdin", given)
        printed = command(
            "score", "model.risq", "--stream", "--state", "state", "--history", "history.parquet"
        )
    scored, labelled = map(json.loads, printed.out.splitlines())
    clean = loans(is_marked=False)
    assert scored["score"] == np.asarray(scorer.predict(clean[-1:], history=clean[:-1]))[0]
    assert labelled == {"id": -999, "applied": True}
    assert "null" not in command("export", "state", "-o", "log.csv").err
    command("export", "state", "-o", "log.parquet")
    assert pq.read_table("log.parquet")["balance"][:-1].equals(history["balance"])
