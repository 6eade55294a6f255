"""Features and scores from several workers are those of one process, bit for bit."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pytest

from manual import Reader

pytest.importorskip("distributed")

import dask.dataframe as dd

import risq
from dask_data import CUTS, LOGINS, PAYMENTS, WINDOWS, long, saved, scattered
from risq.files.options import InputOptions

SOURCES = {"logins": LOGINS}


def bits(tables):
    """NaN, null and -0 all count."""
    sink = pa.BufferOutputStream()
    pa.csv.write_csv(pa.table(risq.concat(tables)), sink)
    return sink.getvalue().to_pybytes()


@pytest.mark.parametrize("count", [1, 2, 4])
def test_features_keep_their_bits_and_partitions(workers, device, count):
    alone = risq.Features(WINDOWS, time="time", device="cpu").transform(PAYMENTS, sources=SOURCES)
    features = risq.Features(WINDOWS, time="time", device=device)
    with workers(count) as client:
        sources = {"logins": scattered(client, LOGINS, [10])}
        parts = risq.dask.transform(features, scattered(client, PAYMENTS), sources=sources)
        parts = client.gather(parts)
    assert list(map(len, parts)) == np.diff([0, *CUTS, len(PAYMENTS)]).tolist()
    assert bits(parts) == bits([alone])


@pytest.mark.filterwarnings("ignore:Dask annotations")
def test_a_data_frame_gets_features_with_its_index(workers):
    features = risq.Features({"spend": "sum(amount, by=user, over=1d)"}, time="time")
    events = PAYMENTS.set_axis(PAYMENTS.index + 5).assign(unread=[{"a": 1}, 2] * 1000)
    with workers(2) as client:
        rows = dd.from_pandas(events, npartitions=3)
        found = risq.dask.transform(features, rows)
        assert found.divisions == rows.divisions
        found = client.compute(found, sync=True)
    pd.testing.assert_frame_equal(
        found, features.transform(events).to_pandas().set_axis(events.index)
    )


@pytest.mark.parametrize(
    "keys", [([1, 2, 3], [1, None, 2.0]), ([None] * 3, ["a", "b", "a"])], ids=["whole", "absent"]
)
def test_partitions_may_differ_in_a_keys_type(workers, keys):
    features = risq.Features({"count": "count(by=user, over=all)"}, time="time")
    parts = [{"time": PAYMENTS["time"][:3], "user": users} for users in keys]
    with workers(2) as client:
        found = risq.dask.transform(features, client.scatter(parts, hash=False))
        assert bits(client.gather(found)) == bits([features.transform(risq.concat(parts))])


@pytest.mark.parametrize("kind", [float, str])
def test_a_source_may_hold_a_key_in_another_type(workers, kind):
    features = risq.Features({"logins": WINDOWS["logins"]}, time="time")
    sources = {"logins": LOGINS.astype({"user": kind})}
    with workers(2) as client:
        parts = client.gather(risq.dask.transform(features, PAYMENTS, sources=sources))
    assert bits(parts) == bits([features.transform(PAYMENTS, sources=SOURCES)])


def test_mistakes_and_doubts_are_told_as_by_one_process(workers):
    features = risq.Features({"logins": "count(from=logins, by=user, over=1d)"}, time="time")
    with workers(2):
        with pytest.raises(risq.InputError, match=r'no column "user".*"users"'):
            risq.dask.transform(
                features, PAYMENTS.rename(columns={"user": "users"}), sources=SOURCES
            )
        with pytest.raises(risq.InputError, match="logins"):
            risq.dask.transform(features, PAYMENTS)
        untimed = PAYMENTS.assign(time=PAYMENTS["time"].where(PAYMENTS["id"] != 1500))
        with pytest.raises(risq.InputError, match="null in row 1501"):
            risq.dask.transform(features, untimed, sources=SOURCES)
        early = {"logins": LOGINS[LOGINS["time"] < "2025-01-10"]}
        with pytest.warns(risq.InputWarning, match="past the end") as alone:
            features.transform(PAYMENTS, sources=early)
        with pytest.warns(risq.InputWarning) as spread:
            risq.dask.transform(features, PAYMENTS, sources=early)
    assert [str(each.message) for each in spread] == [str(each.message) for each in alone]


def scorer(device="cpu", **options):
    windows = {name: WINDOWS[name] for name in ("spend", "logins", "nested")}
    return risq.Scorer(
        windows | {"risk": "mean(fraud, by=shop, over=7d, delay=1d)", "shop": "shop"},
        {"n_estimators": 3, "max_depth": 3},
        label="fraud",
        time="time",
        outcome_delay="1d",
        outcome_defaults={"fraud": 0},
        hold_out=True,
        device=device,
        **options,
    )


def test_a_time_that_its_zone_skips_is_named_by_its_row_among_all(workers):
    notes = InputOptions(time_zone="Europe/Berlin").as_notes()
    zoned = risq.Scorer(
        {"amount": "amount"}, {"n_estimators": 1}, label="fraud", time="time", notes=notes
    )
    skipped = PAYMENTS["time"].where(PAYMENTS["id"] != 1500, pd.Timestamp("2025-03-30 02:30"))
    with workers(2) as client, pytest.raises(risq.InputError, match='"time", row 1501: '):
        risq.dask.fit(zoned, scattered(client, PAYMENTS.assign(time=skipped)))


@pytest.mark.filterwarnings("ignore::risq.InputWarning")
@long
def test_scores_and_reasons_see_the_history(workers, device):
    fitted = scorer(device).fit(PAYMENTS, sources=SOURCES)
    is_old = PAYMENTS["time"] < "2025-01-20"
    events, history = PAYMENTS[~is_old].drop(columns="fraud"), PAYMENTS[is_old]
    given = {"history": history, "sources": SOURCES}
    with workers(3) as client:
        parts = scattered(client, events, [0, 300])
        scores = client.compute(risq.dask.predict(fitted, parts, **given), sync=True)
        reasons = client.gather(risq.dask.reasons(fitted, parts, 2, **given))
    assert np.array_equal(scores, fitted.predict(events, **given))
    assert bits(reasons) == bits([fitted.reasons(events, 2, **given)])


@pytest.mark.parametrize(
    ("count", "options"), [(2, {}), pytest.param(4, {"calibration": "platt"}, marks=long)]
)
def test_a_scorer_has_the_bytes_and_report_of_one_process(
    workers, device, tmp_path, count, options
):
    alone = scorer(**options).fit(PAYMENTS, sources=SOURCES)
    with workers(count) as client:
        spread = risq.dask.fit(
            scorer(device, **options), scattered(client, PAYMENTS), sources=SOURCES
        )
    assert saved(spread, tmp_path) == saved(alone, tmp_path)
    assert spread.report_ == alone.report_
    assert spread.device_.startswith(device)


def test_a_scorer_takes_its_models_n_gpus(cuda, tmp_path):
    def fitted(**options):
        model = risq.BoostedClassifier(n_estimators=3, **options)
        return risq.Scorer(WINDOWS, model, label="fraud", time="time").fit(
            PAYMENTS, sources=SOURCES
        )

    spread = fitted(n_gpus=1)
    assert (spread.n_gpus, spread.device_) == (1, "cuda:0")
    assert saved(spread, tmp_path) == saved(fitted(device="cpu"), tmp_path)


@long
def test_many_texts_are_keys_and_values(workers):
    names = PAYMENTS["id"].mod(1500).astype(str).radd("n").where(PAYMENTS["user"] != 3)
    events = risq.Frame(PAYMENTS.assign(name=names))
    windows = {"seen": "count(by=name, over=all)", "before": "first(name, by=payee, over=3)"}
    features = risq.Features(windows, time="time")
    with workers(2) as client:
        parts = client.gather(risq.dask.transform(features, events))
    assert bits(parts) == bits([features.transform(events)])
    assert len(parts[0]["before"].to_arrow().dictionary) < 1500


def test_the_manuals_examples_run(workers, monkeypatch, command):
    monkeypatch.setattr(risq.dask, "local_cluster", workers)
    with Reader(command) as reader:
        reader.follow("scaling.md")
    assert reader.names["risk"].shape == (len(reader.names["events"]),)
