"""Features and Scorer as Python objects. What they compute is tested elsewhere."""

import pickle

import numpy as np
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score

import risq

EXPRESSIONS = {
    "amount": "amount",
    "spend": "mean(amount, by=card, over=7d)",
    "risk": "mean(fraud, by=terminal, over=7d, delay=1d)",
}
LOG = {"time": np.array([0, 10, 20], "datetime64[s]"), "user": ["a", None, "a"], "v": [1, 2, 4]}


@pytest.fixture(scope="module")
def payments():
    return pa.table(risq.datasets.simulate_payments(20_000, random_state=1))


def make_scorer(**options):
    features = risq.Features(EXPRESSIONS, time="time")
    return risq.Scorer(features, {"n_estimators": 8}, label="fraud", outcome_delay="1d", **options)


def test_features_say_where_they_ran_and_leave_as_nulls(device):
    expressions = {"sum": "sum(v, by=user, over=1h)"}
    features = risq.Features(expressions, time="time", dtype=np.float32, device=device)
    result = pickle.loads(pickle.dumps(features)).transform({**LOG, "unread": [[1], [], [2]]})
    assert (result.device, result.computed_on[:4], result["sum"].type) == ("cpu", device, "float32")
    assert pa.table(result).to_pydict() == {"sum": [1, None, 5]}
    np.testing.assert_array_equal(result["sum"].to_numpy(), [1, np.nan, 5])
    assert features.transform(risq.Frame(LOG, device=device)).device.startswith(device)


def test_a_missing_column_gets_a_suggestion():
    with pytest.raises(risq.InputError, match='Did you mean "user"'):
        risq.Features({"n": "count(by=usre, over=1h)"}, time="time").transform(LOG)


def test_a_scorer_is_its_features_and_then_its_model(payments, device):
    features = risq.Features(EXPRESSIONS, time="time")
    model = risq.BoostedClassifier(n_estimators=8, max_depth=3, device=device)
    scorer = risq.Scorer(features, model, label="fraud", outcome_delay="1d")
    scores = scorer.fit_predict(payments)
    assert (scorer.device_[:4], scorer.feature_names_) == (device, list(EXPRESSIONS))
    table = features.transform(payments)
    np.testing.assert_array_equal(
        scores, model.fit(table, payments["fraud"]).predict_proba(table)[:, 1]
    )
    np.testing.assert_array_equal(
        scorer.predict(payments[15_000:], history=payments[:15_000]), scores[15_000:]
    )


def test_the_report_is_on_the_test_rows(payments):
    scorer = make_scorer(test_where="id >= 15000")
    scores = scorer.fit_predict(payments)
    is_test = payments["id"].to_numpy() >= 15_000
    labels = payments["fraud"].to_numpy()[is_test]
    report = scorer.report_
    assert (report.test_rows, report.test_positives, report.rmse) == (
        len(labels),
        labels.sum(),
        None,
    )
    assert report.auc == pytest.approx(roc_auc_score(labels, scores[is_test]))


def test_a_saved_or_pickled_scorer_keeps_its_settings_and_can_be_fitted_again(payments, tmp_path):
    scorer = make_scorer(id="id", outcome_defaults={"fraud": 0}, notes={"decimal": ","})
    scores = scorer.fit_predict(payments)
    scorer.save(tmp_path / "scorer.risq")
    for copy in (risq.load(tmp_path / "scorer.risq"), pickle.loads(pickle.dumps(scorer))):
        assert (copy.label, copy.time, copy.id, copy.weight) == ("fraud", "time", "id", None)
        assert (copy.expressions, copy.notes) == (EXPRESSIONS, {"decimal": ","})
        assert copy.model_options["n_estimators"] == 8
        assert set(copy.inputs) == {"id", "time", "amount", "card", "terminal", "fraud"}
        np.testing.assert_array_equal(copy.predict(payments[9:], history=payments[:9]), scores[9:])
        np.testing.assert_array_equal(copy.fit_predict(payments), scores)


def test_a_plain_table_keeps_all_but_the_ignored_columns():
    table = {"id": ["a", "b"] * 20, "x": range(40), "junk": [[1]] * 40, "y": np.arange(40.0)}
    model = risq.BoostedRegressor(n_estimators=20)
    scorer = risq.Scorer(None, model, label="y", id="id", ignore=["junk"]).fit(table)
    assert scorer.feature_names_ == ["x"]
    assert scorer.predict({"x": [20]}) == pytest.approx([20], abs=1)


def test_a_list_of_features_names_columns_whatever_they_are_called():
    table = {"a - b": range(40), "a": [0] * 40, "b": [0] * 40, "y": np.arange(40.0)}
    scorer = risq.Scorer(["a - b"], risq.BoostedRegressor(n_estimators=20), label="y").fit(table)
    assert scorer.feature_names_ == ["a - b"]
    assert scorer.predict({"a - b": [20]}) == pytest.approx([20], abs=1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"features": {"leak": "y * 2"}}, "leak"),
        ({"features": "x"}, "dict of expressions"),
        ({"features": []}, "list of columns"),
        ({"features": ["x", 1]}, "list of columns"),
        ({"features": ["y"]}, "leak"),
        ({"features": {"x": 1}}, '"x" in features must be plain text'),
        ({"model": {"max_dept": 3}}, 'Did you mean "max_depth"'),
        ({"model": "trees"}, "model must be"),
        ({"ignore": "junk"}, "list of names"),
        ({"random_state": -1}, "random_state must be"),
    ],
)
def test_bad_settings_are_refused_before_any_data_is_read(arguments, message):
    with pytest.raises(risq.InputError, match=message):
        risq.Scorer(label="y", **arguments)


def test_a_scorer_and_its_features_must_agree_on_the_time():
    with pytest.raises(risq.InputError, match='"time" in the features'):
        make_scorer(time="sent")


def test_a_scorer_must_be_fitted_before_it_scores(payments):
    with pytest.raises(risq.InputError, match="fit"):
        make_scorer().predict(payments)


@pytest.mark.parametrize(
    ("history", "message"),
    [(slice(0, 20_000), "counted twice"), (slice(0, 100), "history ends earlier")],
)
def test_a_history_that_does_not_lead_up_to_the_events_is_warned_of(payments, history, message):
    scorer = make_scorer().fit(payments)
    with pytest.warns(risq.InputWarning, match=message):
        scorer.predict(payments[19_000:], history=payments[history])


def test_keys_that_have_lost_the_history_s_leading_zeros_are_warned_of(payments):
    scorer = make_scorer().fit(payments)
    padded = pa.array([f"{key:08}" for key in payments["card"][:19_000].to_pylist()])
    history = payments[:19_000].drop_columns("card").append_column("card", padded)
    with pytest.warns(risq.InputWarning, match='"card" holds integers in the events.*"000'):
        scorer.predict(payments[19_000:], history=history)


@pytest.mark.filterwarnings("error")
def test_a_history_needs_its_outcomes_and_the_same_clock(payments):
    scorer = make_scorer().fit(payments)
    history, events = payments[:19_000], payments[19_000:]
    scorer.predict(events.drop_columns("fraud"), history=history)
    with pytest.raises(risq.InputError, match='history: no column "fraud"'):
        scorer.predict(events, history=history.drop_columns("fraud"))
    zoned = events["time"].cast(pa.timestamp("us", "Asia/Tokyo"))
    with pytest.warns(risq.InputWarning, match="events have a zone"):
        scorer.predict(events.drop_columns("time").append_column("time", zoned), history=history)


@pytest.mark.filterwarnings("ignore::risq.InputWarning")
def test_fit_predict_gives_null_outcomes_their_default_as_predict_does(payments, device):
    fraud = pa.array(payments["fraud"].to_numpy(), mask=np.arange(len(payments)) % 2 == 0)
    events = payments.drop_columns("fraud").append_column("fraud", fraud)
    scorer = make_scorer(outcome_defaults={"fraud": 0}, device=device)
    np.testing.assert_array_equal(scorer.fit_predict(events), scorer.predict(events))


@pytest.mark.filterwarnings("ignore::risq.InputWarning")
@pytest.mark.parametrize("defaults", [{}, {"code": 7}])
def test_a_column_of_nulls_or_an_absent_outcome_stands_for_any_type(device, defaults):
    rows = np.arange(400)
    log = {"time": rows.astype("datetime64[s]"), "user": ["a", "b"] * 200, "code": rows % 8}
    expressions = {
        "is_a": "user == 'a'",
        "sevens": "count(by=user, over=9s, self=false, where=code == '7')",
    }
    options = {"time": "time", "outcome_defaults": defaults, "device": device}
    scorer = risq.Scorer(expressions, label="code > 4", **options).fit(log)
    event = {"time": np.array([400], "datetime64[s]"), "user": [None]}
    typed = {**event, "user": pa.array([None], pa.string()), "code": pa.array([None], pa.int64())}
    for history in (None, log):
        assert scorer.predict(event, history=history) == scorer.predict(typed, history=history)


def test_saving_through_a_link_replaces_its_target(payments, tmp_path):
    (tmp_path / "v1.risq").write_text("old")
    (tmp_path / "latest.risq").symlink_to("v1.risq")
    make_scorer().fit(payments).save(tmp_path / "latest.risq")
    assert (tmp_path / "latest.risq").is_symlink()
    assert risq.load(tmp_path / "v1.risq").label == "fraud"
