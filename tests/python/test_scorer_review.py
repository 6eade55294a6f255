"""What a fitted scorer tells of events besides their scores: examples by part, and reasons."""

import csv
import io
import pickle

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from sklearn.metrics import roc_auc_score

import risq

EXPRESSIONS = {
    "amount": "amount",
    "=spend": "mean(amount, by=card, over=3)",
    "risk": "mean(fraud, by=terminal, over=7d, delay=1d)",
}


@pytest.fixture(scope="module")
def payments():
    table = pa.table(risq.datasets.simulate_payments(6000, random_state=1))
    rows = np.arange(len(table))
    known = pc.if_else(rows % 9 == 0, None, table["fraud"])
    table = table.set_column(table.column_names.index("fraud"), "fraud", known)
    return table.append_column("region", [rows % 4]).append_column("share", [rows % 5 / 2])


def fitted(payments, device, model=None):
    return risq.Scorer(
        EXPRESSIONS,
        model or {"n_estimators": 8, "max_depth": 3},
        label="fraud",
        time="time",
        id="id",
        weight="share",
        keep_columns=True,
        ignore=["card", "terminal", "device"],
        categories=["region"],
        outcome_delay="1d",
        outcome_defaults={"fraud": 0},
        hold_out=True,
        device=device,
    ).fit(payments)


def test_the_parts_are_the_rows_and_features_that_fitting_used(payments, device):
    scorer = fitted(payments, device)
    train, test = (scorer.examples(payments, part=part) for part in ("train", "test"))
    assert (len(train.rows), len(test.rows)) == (
        scorer.report_.train_rows,
        scorer.report_.test_rows,
    )
    labels, scores, weights = (x.to_numpy() for x in (test.labels, test.scores, test.weights))
    assert roc_auc_score(labels, scores, sample_weight=weights) == pytest.approx(scorer.report_.auc)
    np.testing.assert_array_equal(labels, payments["fraud"].take(test.rows.to_numpy()))
    assert train.features.columns == scorer.feature_names_
    assert train.features.types["region"] == "text"
    again = risq.BoostedClassifier(n_estimators=8, max_depth=3, device=device)
    again.fit(train.features, train.labels, train.weights)
    assert again.dump() == scorer.model.dump()


def test_all_examples_are_scored_as_usual_and_need_no_labels(payments, device):
    scorer = fitted(payments, device)
    past, events = payments[:5000], payments[5000:]
    found = scorer.examples(risq.Frame(events, device=device), history=past)
    assert found.features.device.startswith(device)
    np.testing.assert_array_equal(found.scores.to_numpy(), scorer.predict(events, history=past))
    assert found.labels.to_arrow().null_count == events["fraud"].null_count
    bare = scorer.examples(events.drop(["fraud", "share"]), history=past)
    assert bare.weights is None
    assert np.isnan(bare.labels.to_numpy()).all()
    with pytest.raises(risq.InputError, match='no column "fraud"'):
        scorer.examples(events.drop(["fraud"]), part="test")
    with pytest.raises(risq.InputError, match="part must be"):
        scorer.examples(events, part="valid")


def test_notes_can_be_added_to_a_fitted_scorer(payments):
    scorer = fitted(payments, "cpu")
    noted = pickle.loads(pickle.dumps(scorer.with_notes({"a": "1"}).with_notes({"b": "2"})))
    assert (scorer.notes, noted.notes) == ({}, {"a": "1", "b": "2"})
    assert noted.report_ == scorer.report_
    assert noted.live().fields == scorer.live().fields


def test_reasons_are_the_greatest_shap_values_and_those_of_live_scoring(payments, device):
    scorer = fitted(payments, device)
    past, events = payments[:5800], payments[5800:]
    found = pa.table(scorer.reasons(events, 3, history=past)).to_pylist()
    shap = scorer.model.shap_values(scorer.examples(events, history=past).features)[:, :-1]
    answers = scorer.live(past).answer(events.to_pylist(), reasons=3)
    counts = set()
    for row, values, answer in zip(found, shap, answers, strict=True):
        given = [(row[f"reason_{rank}"], row[f"contribution_{rank}"]) for rank in (1, 2, 3)]
        best = [at for at in np.argsort(-values, kind="stable")[:3] if values[at] > 0]
        expected = [(scorer.feature_names_[at], values[at]) for at in best]
        assert given == expected + [(None, None)] * (3 - len(best))
        assert [(each.feature, each.contribution) for each in answer.reasons] == expected
        assert answer.score == row["score"]
        counts.add(len(best))
    assert len(counts) > 1
    assert scorer.reasons(events, 99, history=past).shape[1] == 1 + 2 * len(scorer.feature_names_)
    assert scorer.reasons(events[:0]).shape == (0, 9)


def test_reasons_are_the_same_in_pieces(device):
    rng = np.random.default_rng(0)
    table = {f"x{i}": column for i, column in enumerate(rng.random((1000, 100), np.float32))}
    table["y"] = table["x3"] + table["x999"] > 1
    scorer = risq.Scorer(None, {"n_estimators": 2, "max_depth": 2}, label="y", device=device)
    whole = pa.table(scorer.fit(table).reasons(table, 2))
    rows = rng.integers(100, size=17_000)  # more than 2^24 contributions
    stages = []
    with risq.progress(lambda stage, *_: stages.append(stage)):
        pieces = pa.table(scorer.reasons(risq.Frame(table).take(rows), 2))
    assert stages.count("reasons") >= 2
    assert pieces.to_pylist() == whole.take(rows).to_pylist()


def test_the_command_writes_reasons_that_a_spreadsheet_will_not_run(payments, command, tmp_path):
    scorer = fitted(payments, "cpu")
    scorer.save(tmp_path / "model.risq")
    risq.Frame(payments).write(tmp_path / "data.parquet")
    printed = command("score", "model.risq", "data.parquet", "--reasons", 2)
    rows = list(csv.DictReader(io.StringIO(printed.out)))
    assert list(rows[0]) == ["id", "score", *scorer.reasons(payments[:0], 2).columns[1:]]
    assert {"'=spend", "amount", ""} <= {row["reason_2"] for row in rows}
