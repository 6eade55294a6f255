"""Text as a feature of scorers and jobs."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import risq

RISKS = {"DE": 0.0, "NA": 3.0, "12": 1.0, "007": 2.0, "=FR": 4.0}
MODEL = {"objective": "reg:squarederror", "n_estimators": 12, "learning_rate": 0.8}
MODEL_TABLE = "[model]\n" + "".join(f"{key} = {json.dumps(MODEL[key])}\n" for key in MODEL)


@pytest.fixture
def loans():
    random = np.random.default_rng(0)
    country = random.choice([*RISKS, None], 600)
    branch = random.integers(20180131, 20180135, len(country))
    loss = np.array([RISKS.get(name, 9.0) for name in country]) + 10 * (branch % 2)
    return pd.DataFrame({"country": country, "branch": branch, "loss": loss})


def train(command, job, device="cpu", status=0):
    Path("job.toml").write_text('label = "loss"\n' + job)
    arguments = "train", "job.toml", "loans.csv", "-o", "m.risq", "--device", device
    return command(*arguments, status=status)


@pytest.mark.parametrize("features", [None, {"c": "coalesce(country, 'none')", "b": "branch"}])
def test_a_scorer_matches_categories_by_value(loans, device, features, tmp_path):
    scorer = risq.Scorer(features, MODEL, label="loss", categories=["branch"], device=device)
    scorer.fit(loans).save(tmp_path / "m.risq")
    later = loans[::-1].astype({"country": "category", "branch": float})
    scores = risq.load(tmp_path / "m.risq", device=device).predict(later)
    np.testing.assert_allclose(scores, later["loss"], atol=0.01)


def test_an_unseen_category_is_missing_and_a_number_matches_its_text(loans, device):
    scorer = risq.Scorer(None, MODEL, label="loss", ignore=["branch"], device=device).fit(loans)
    by_text = scorer.predict({"country": ["12", "new", None, "007"]})
    assert by_text[1] == by_text[2] != by_text[3]
    assert list(scorer.predict({"country": [12, 7]})) == list(by_text[:2])


def test_too_many_categories_get_a_warning(device):
    table = {"name": [f"n{row}" for row in range(1100)], "loss": np.arange(1100.0)}
    with pytest.warns(risq.InputWarning, match='"name" has 1100 categories'):
        risq.Scorer(None, MODEL, label="loss", device=device).fit(table)


@pytest.mark.parametrize("features", ["", '[features]\nc = "country"\nb = "branch"\n'])
def test_a_column_that_was_text_is_read_as_text_when_scoring(command, loans, device, features):
    loans.replace("007", "CH").to_csv("loans.csv", index=False)
    train(command, 'categories = ["branch"]\n' + features + MODEL_TABLE, device)
    Path("new.csv").write_text("country,branch\n12,20180131\nNA,20180132.0\n012,20180134\n")
    pd.DataFrame({"country": [12], "branch": [20180131]}).to_parquet("new.parquet")
    for name, expected in {"new.csv": [11, 3, 9], "new.parquet": [11]}.items():
        scores = command("score", "m.risq", name, "--device", device).out.split()[1:]
        np.testing.assert_allclose(np.array(scores, float), expected, atol=0.02)


def test_the_features_command_passes_text_through(command, loans):
    loans.to_csv("loans.csv", index=False)
    Path("job.toml").write_text('label = "loss"')
    command("features", "job.toml", "loans.csv", "-o", "out.csv")
    written = pd.read_csv("out.csv", dtype=str, keep_default_na=False)["country"]
    assert list(written) == list(loans["country"].fillna("").replace("=FR", "'=FR"))


@pytest.mark.parametrize("form", ["{}.5 kg", "1,00{}", "~{}", "1 0{}"])
def test_amounts_that_cannot_be_read_do_not_become_categories(command, form):
    table = pd.DataFrame({"amount": [form.format(row % 7) for row in range(30)], "loss": 1})
    table.to_csv("loans.csv", index=False)
    cure = "--decimal" if form == "1,00{}" else 'categories = ["amount"]'
    assert cure in train(command, MODEL_TABLE, status=2).err
    train(command, 'categories = ["amount"]\n' + MODEL_TABLE)


def test_numbers_among_many_markers_of_missing_do_not_become_categories(command):
    pd.DataFrame({"pay": ["?"] * 20 + [1.5, 2.5, 3.5], "loss": 1}).to_csv("loans.csv", index=False)
    assert "--null-values" in train(command, MODEL_TABLE, status=2).err


def test_a_job_gives_constraints_as_tables_and_lists(command, device):
    x, z = np.random.default_rng(0).random((2, 500))
    pd.DataFrame({"x": x, "odd z": z, "loss": np.sin(9 * x) * z}).to_csv("loans.csv", index=False)
    limits = 'monotone_constraints = { x = -1 }\ninteraction_constraints = [[0], ["odd z"]]'
    train(command, MODEL_TABLE + limits, device)
    grid = np.linspace(0, 1, 50)
    low, high = (
        risq.load("m.risq").predict({"x": grid, "odd z": np.full(50, z)}) for z in (0.1, 0.9)
    )
    assert (np.diff(low) <= 0).all()
    assert low[0] > low[-1]
    assert np.ptp(high - low) < 1e-9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"objective": "multi:softprob"}, "one score"),
        ({"objective": "reg:quantileerror", "quantile_alpha": [0.1, 0.9]}, "one number"),
        ({"objective": "custom"}, "custom objective"),
        ({"early_stopping_rounds": 5}, "early_stopping_rounds needs an evaluation set"),
        ({"eval_metric": ["auc"]}, "eval_metric needs an evaluation set"),
    ],
)
def test_a_model_that_cannot_be_served_is_refused_before_any_data(options, message):
    with pytest.raises(risq.InputError, match=message):
        risq.Scorer(None, options, label="loss")
