"""The example scripts, and figures that others have measured on the published data sets."""

import functools
import importlib
import json
import os
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from sklearn.model_selection import StratifiedKFold

import risq

EXAMPLES = Path(__file__).parents[2] / "examples"
IS_LONG = bool(os.environ.get("RISQ_LONG_TESTS"))


def example(name):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(EXAMPLES)
        return importlib.import_module(name)


@functools.cache
def handbook_rows(shared, device):
    return example("handbook_protocol").split(shared / "data/handbook/transactions.parquet", device)


@pytest.fixture
def handbook(shared, device):
    """Gives a model's AUC, average precision and card precision."""
    protocol, parts = example("handbook_protocol"), handbook_rows(shared, device)
    counts = [(len(part), part["TX_FRAUD"].to_numpy().sum()) for part in parts]
    assert counts == [(67_240, 598), (58_264, 385)]

    def figures(name, seed=0):
        found = np.array(protocol.assess(protocol.models(seed, device)[name], *parts))
        print(name, found)
        return found

    return figures


def test_the_handbooks_protocol_gives_its_logistic_row(handbook):
    assert handbook("logistic").round(3).tolist() == [0.871, 0.606, 0.291]


def test_the_handbooks_protocol_gives_its_forest_row(handbook):
    """The book's is one forest, so the margins are about three deviations over seeds."""
    mean = np.mean([handbook("forest", seed) for seed in range(10 if IS_LONG else 1)], axis=0)
    assert (abs(mean - [0.867, 0.658, 0.287]) < [0.014, 0.013, 0.005]).all()


def test_boosting_is_as_good_as_xgboost_under_the_handbooks_protocol(handbook):
    """XGBoost has 0.881, 0.634 and 0.289. Over 250 to 261 bins, its AUC's deviation is 0.003."""
    auc, precision, card_precision = handbook("boosted")
    assert auc >= 0.881 - 0.003
    assert precision >= 0.634
    assert card_precision >= 0.289


@pytest.mark.parametrize(
    ("file", "label", "boosted", "logistic", "flagged"),
    [
        ("hmeq.csv", "BAD", 0.961, 0.804, 0.908),
        pytest.param(
            *("UCI_Credit_Card.csv.gz", "default.payment.next.month", 0.779, 0.723, 0.723),
            marks=pytest.mark.skipif(not IS_LONG, reason="a long test: set RISQ_LONG_TESTS"),
        ),
    ],
)
def test_credit_tables_get_the_aucs_of_xgboost_and_scikit_learn(
    shared, device, file, label, boosted, logistic, flagged
):
    table = risq.Frame(risq.read(shared / "data/credit" / file), device=device)
    x, y = table.drop(label, {"ID"} & set(table)), table[label]
    folds = StratifiedKFold(5, shuffle=True, random_state=0).split(y.to_numpy(), y.to_numpy())
    text = [name for name, kind in x.types.items() if kind == "text"]
    trees = risq.BoostedClassifier(learning_rate=0.1, device=device)
    as_in_jobs = risq.LogisticRegression(standardize=True, missing="indicator", device=device)

    def auc(model, x, train, test):
        scores = risq.Frame(
            model.fit(x.take(train), table.take(train)[label]).predict_proba(x.take(test))
        )
        return risq.metrics.roc_auc_score(table.take(test)[label], scores["x1"])

    def filled(train):
        imputer = risq.SimpleImputer(strategy="median", device=device).fit(x.drop(text).take(train))
        numbers = imputer.transform(x.drop(text))
        for name in text:
            numbers[name] = x[name]
        return numbers

    aucs = np.array(
        [
            [
                auc(trees, x, train, test),
                auc(as_in_jobs, filled(train), train, test),
                auc(as_in_jobs, x, train, test),
            ]
            for train, test in folds
        ]
    )
    print(f"boosted, logistic, and with flags: {aucs.mean(axis=0)} ± {aucs.std(axis=0)}")
    assert aucs[:, 0].mean() >= boosted - 0.001
    np.testing.assert_allclose(aucs[:, 1:].mean(axis=0), [logistic, flagged], atol=0.001)


def test_the_scorecard_job_ranks_loans_and_gives_reasons(shared, command, device):
    data, flags = shared / "data/credit/hmeq.csv", ("--device", device)
    printed = command("train", EXAMPLES / "scorecard.toml", data, "-o", "m.risq", "--json", *flags)
    assert json.loads(printed.out)["auc"] > 0.88
    command("score", "m.risq", data, "--reasons", 4, "-o", "scores.parquet", *flags)
    riskiest = pa.table(risq.read("scores.parquet").sort("score").tail(500))
    assert riskiest["reason_1"].to_pylist().count("DEBTINC") > 250  # its blanks are 62% bad


def test_the_credit_case_runs_from_a_raw_file_to_a_report(
    device, command, monkeypatch, capsys, tmp_path
):
    case = example("credit_case")
    monkeypatch.setattr(case, "MODEL", {"n_estimators": 20})
    monkeypatch.setattr(case, "GRID", {"max_depth": [2, 3]})
    flags = ["--rows", "6000", "--columns", "30", "--device", device, "-o", "case"]
    monkeypatch.setattr(sys, "argv", ["credit_case.py", *flags])
    case.main()
    printed = capsys.readouterr().out
    assert [line.split()[0] for line in printed.splitlines()[:6]] == list(case.STEPS)
    assert "5,970 loans" in printed
    assert float(printed.split("AUC ")[1][:6]) > 0.7
    kept = set(risq.load("case/model.risq").feature_names_)
    assert len(kept & {"balance_0", "balance_k_0"}) == 1
    assert not kept & {"flag_0", "ratio_0"}
    page = (tmp_path / "case/report.html").read_text()
    assert all(name in page for name in kept)
    command("score", "case/model.risq", "case/applications-6000x30.csv", "--reasons", 4)
