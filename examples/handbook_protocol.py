"""The validation protocol of the Fraud Detection Handbook, from its raw transactions.

    python examples/handbook_protocol.py transactions.parquet --seeds 10

Le Borgne, Siblini, Lebichot and Bontempi (2022) train on one week, skip one while its labels
arrive, and test on the next. Each test day leaves out the cards that are by then known to be
compromised. Card precision is the share of each day's 100 most suspect cards that had a fraud; a
card that is caught is blocked from then on. The features are those of handbook.toml.
"""

import argparse
import statistics
from pathlib import Path

from sklearn.pipeline import make_pipeline

import risq
from risq import metrics
from risq.job import load_job

JOB = load_job(Path(__file__).with_name("handbook.toml"))
FEATURES = list(JOB.features)


def split(path, device="auto"):
    """The training rows and the test rows, with their features. Day 0 is the first of training."""
    table = (
        risq.Frame(risq.read(path), device=device)
        .with_columns(
            JOB.features, day="floor((TX_DATETIME - '2018-07-25') / 86400)", time=JOB.time
        )
        .filter("day >= 0 and day < 21")
        .with_columns(
            first_fraud="min(day, by=CUSTOMER_ID, over=all, where=TX_FRAUD == 1)", time=JOB.time
        )
    )
    return table.filter("day < 7"), table.filter(
        "day >= 14 and (is_null(first_fraud) or first_fraud > day - 8)"
    )


def models(seed=0, device="auto"):
    """With the book's settings. Only the forest draws at random."""
    return {
        "logistic": make_pipeline(
            risq.StandardScaler(device=device), risq.LogisticRegression(device=device)
        ),
        "forest": risq.RandomForestClassifier(n_estimators=100, random_state=seed, device=device),
        "boosted": risq.BoostedClassifier(**JOB.model, device=device),
    }


def assess(model, train, test):
    """AUC, average precision and card precision at 100."""
    model.fit(train[FEATURES], train["TX_FRAUD"])
    labels = test["TX_FRAUD"]
    scores = risq.Frame(model.predict_proba(test[FEATURES]))["x1"]
    return (
        metrics.roc_auc_score(labels, scores),
        metrics.average_precision_score(labels, scores),
        metrics.precision_at_k(
            labels, scores, 100, days=test["day"], cards=test["CUSTOMER_ID"], skip_caught=True
        ),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("transactions", type=Path)
    parser.add_argument("--seeds", type=int, default=1, help="how many forests to grow")
    parser.add_argument("--device", default="auto")
    given = parser.parse_args()
    train, test = split(given.transactions, given.device)
    print(f"{len(train):,} training rows and {len(test):,} test rows; AUC / AP / card precision")
    for name in models():
        seeds = range(given.seeds if name == "forest" else 1)
        runs = [assess(models(seed, given.device)[name], train, test) for seed in seeds]
        print(f"{name:<9}", " / ".join(f"{value:.3f}" for value in runs[0]))
        if len(runs) > 1:
            spreads = (
                f"{statistics.mean(each):.3f} ± {statistics.stdev(each):.3f}"
                for each in zip(*runs, strict=True)
            )
            print(f"{'':<9}", " / ".join(spreads), f"over {len(runs)} seeds")


if __name__ == "__main__":
    main()
