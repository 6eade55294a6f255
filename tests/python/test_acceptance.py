"""The example jobs, from the command line, on the published data sets."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

EXAMPLES = Path(__file__).parents[2] / "examples"
DATA = {
    "handbook": "handbook/transactions.parquet",
    "bitcoin": "events/soc-sign-bitcoinotc.csv.gz",
    "credit": "credit/UCI_Credit_Card.csv.gz",
}


@pytest.fixture
def example(shared):
    return lambda name: (EXAMPLES / f"{name}.toml", shared / "data" / DATA[name])


@pytest.fixture
def features(command, example, device):
    def features(name):
        command("features", *example(name), "-o", "features.parquet", "--device", device)
        return pd.read_parquet("features.parquet")

    return features


@pytest.fixture
def train(command, example, device):
    def train(name):
        printed = command("train", *example(name), "-o", "m.risq", "--json", "--device", device)
        return json.loads(printed.out)

    return train


def check_against_xgboost(report, features, labels, is_test):
    """The bar is XGBoost's mean AUC over twelve bin counts, less three standard deviations."""
    xgboost = pytest.importorskip("xgboost")
    assert (report["train_rows"], report["test_rows"]) == ((~is_test).sum(), is_test.sum())
    assert report["features"] == features.shape[1]
    aucs = []
    for max_bin in range(250, 262):
        peer = xgboost.XGBClassifier(
            n_estimators=100, max_depth=6, learning_rate=0.1, max_bin=max_bin
        ).fit(features[~is_test], labels[~is_test])
        aucs.append(roc_auc_score(labels[is_test], peer.predict_proba(features[is_test])[:, 1]))
    print(f"AUC {report['auc']:.4f}; XGBoost's {np.mean(aucs):.4f} ± {np.std(aucs, ddof=1):.4f}")
    assert report["auc"] >= np.mean(aucs) - max(0.001, 3 * np.std(aucs, ddof=1))


def test_the_handbook_job_gives_the_books_feature_values(features, shared):
    published = shared / "data/handbook/features_2018-07-25_2018-08-14.parquet"
    book = pd.read_parquet(published).set_index("TRANSACTION_ID")
    ours = features("handbook").set_index("TRANSACTION_ID").loc[book.index, book.columns]
    agrees = pd.DataFrame(np.isclose(ours, book, rtol=0, atol=1e-9), book.index, book.columns)
    # These two share a card and a second, and the book takes the later one first.
    assert list(book.index[~agrees.all(axis=1)]) == [1240489, 1240490]
    assert agrees.drop(columns=book.filter(like="CUSTOMER_ID").columns).all(axis=None)


def test_the_handbook_job_finds_fraud(train):
    report = train("handbook")
    assert (report["train_rows"], report["train_positives"]) == (67_240, 598)
    assert (report["test_rows"], report["test_positives"]) == (67_080, 568)
    print(f"AUC {report['auc']:.4f}, average precision {report['average_precision']:.4f}")
    assert report["auc"] >= 0.895
    assert report["average_precision"] >= 0.72


def test_bitcoin_ratings_are_predicted_as_well_as_by_xgboost(train, features, example):
    ratings = pd.read_csv(example("bitcoin")[1], names=["source", "target", "rating", "time"])
    is_test = ratings["time"] >= pd.Timestamp("2013-09-01", tz="UTC").timestamp()
    check_against_xgboost(train("bitcoin"), features("bitcoin"), ratings["rating"] < 0, is_test)


def test_credit_defaults_are_predicted_as_well_as_by_xgboost(train, example):
    table = pd.read_csv(example("credit")[1], index_col="ID").drop(columns=["SEX", "MARRIAGE"])
    labels = table.pop("default.payment.next.month")
    check_against_xgboost(train("credit"), table, labels, table.index % 5 == 0)


def test_a_feature_that_reads_its_own_rating_is_refused(command, example):
    job, data = example("bitcoin")
    leak = '[features]\nleak = "mean(rating, by=target, over=all)"'
    Path("leaky.toml").write_text(job.read_text().replace("[features]", leak))
    for name, output in (("train", "m.risq"), ("features", "f.csv")):
        error = command(name, "leaky.toml", data, "-o", output, status=2).err
        assert '"leak"' in error
        assert "self=false" in error
        assert not Path(output).exists()


@pytest.mark.parametrize("name", DATA)
def test_every_file_is_the_same_on_any_device_and_thread_count(command, example, device, name):
    job, data = example(name)
    outputs = "features.arrow", "model.risq", "scores.csv"

    def digests(*placement):
        command("features", job, data, "-o", outputs[0], *placement)
        command("train", job, data, "-o", outputs[1], *placement)
        command("score", outputs[1], data, "-o", outputs[2], *placement)
        return [hashlib.sha256(Path(output).read_bytes()).hexdigest() for output in outputs]

    assert digests("--device", device, "--threads", 16) == digests(
        "--device", "cpu", "--threads", 1
    )
