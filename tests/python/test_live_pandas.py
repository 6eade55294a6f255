"""What a notebook user gives to risq.Live."""

import datetime
import json

import pytest

import risq
from durable_data import batch_scores, model, rows, train  # noqa: F401

pd = pytest.importorskip("pandas")

# ruff: noqa: F811


@pytest.mark.parametrize(
    ("options", "written"),
    [
        ({"time_unit": "s"}, lambda time: (time - pd.Timestamp(0)).total_seconds() + 0.123),
        ({"time_unit": "ms"}, lambda time: time.value // 10**6),
        ({"date_format": "%d/%m/%Y"}, lambda time: time.strftime("%d/%m/%Y %H:%M")),
    ],
)
def test_a_table_s_times_are_read_as_the_job_says(tmp_path, device, options, written):
    model = train(tmp_path / "model.risq", notes={"input": json.dumps(options)})
    frame = pd.DataFrame(row | {"time": written(pd.Timestamp(row["time"]))} for row in rows(0, 90))
    live = risq.load(model).live(history=frame[:30], device=device)
    live.observe(risq.Frame(frame[30:60], device=device))
    assert list(live.score(frame[60:])) == batch_scores(model, rows(0, 90))[60:]
    with pytest.raises(risq.InputError, match='column "time", row 1'):
        live.score(frame[:1].assign(time="soon"))


def test_a_series_is_one_event(model):
    frame, live = pd.DataFrame(rows(0, 2)), risq.load(model).live()
    live.observe(frame.iloc[0])
    expected = batch_scores(model, rows(0, 2))[1]
    assert live.peek(frame.iloc[-1]) == live.score(frame.iloc[-1]) == expected


def test_a_duration_may_be_a_timedelta(model):
    scorer = risq.load(model)
    live = scorer.live(lateness=datetime.timedelta(minutes=90), max_gap=pd.Timedelta(1001, "ns"))
    assert (live.options["lateness"], live.options["max_gap"]) == ("90m", "1001ns")
    with pytest.raises(risq.InputError, match="lateness must be a duration"):
        scorer.live(lateness=-datetime.timedelta(seconds=1))


def test_a_classifier_s_label_is_reported_as_0_1_or_null(model):
    live = risq.load(model).live()
    live.observe(rows(0, 1))
    assert all(live.update(0, fraud=value) for value in (0, 1.0, True, None, pd.NA, float("nan")))
    with pytest.raises(risq.InputError, match='"fraud" must be 0, 1 or None, not 7'):
        live.update(0, fraud=7)
