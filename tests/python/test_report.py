import hashlib
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn import metrics

import risq
from report_pages import Page, figure, loans
from risq.report import features
from risq.report.parts import Part

SAVED = Path(__file__).parents[1] / "saved"
JOB = """label = "bad"  # <b>
time = "day"
id = "id"
[decision]
decline = 0.5
[report]
amount = "amount"
[model]
"""
TREES = "n_estimators = 10\nmax_depth = 3\n"


def train(command, *flags, job=JOB + TREES, table=None, status=0):
    Path("job.toml").write_text(job)
    pq.write_table(pa.table(table or loans()), "loans.parquet")
    return command("train", "job.toml", "loans.parquet", "-o", "model.risq", *flags, status=status)


def report_on(command, table, *flags, model="model.risq"):
    pq.write_table(pa.table(table), "new.parquet")
    command("report", model, "new.parquet", "-o", "new.html", *flags)
    return Page("new.html")


def brute_psi(expected, actual, bins):
    shares = [
        np.maximum([np.mean(holds(each)) for holds in bins], 1e-4) for each in (expected, actual)
    ]
    return float(np.sum((shares[1] - shares[0]) * np.log(shares[1] / shares[0])))


def test_the_training_pages_figures_match_scikit_learn_and_brute_force(command, device):
    table = loans() | {"w": np.random.default_rng(1).integers(1, 4, 4000)}
    train(
        command,
        "--report",
        "page.html",
        "--device",
        device,
        job=f'weight = "w"\n{JOB}{TREES}',
        table=table,
    )
    page, scores = Page("page.html"), risq.load("model.risq").predict(table)
    for name, part in {"Training set": slice(3200), "Out-of-time set": slice(3200, None)}.items():
        y, p, w = table["bad"][part], scores[part], table["w"][part]
        goods, bads, _ = metrics.roc_curve(y, p, sample_weight=w)
        auc = metrics.roc_auc_score(y, p, sample_weight=w)
        expected = {
            "AUC": auc,
            "Gini": 2 * auc - 1,
            "KS": np.abs(bads - goods).max(),
            "Average precision": metrics.average_precision_score(y, p, sample_weight=w),
            "Log loss": metrics.log_loss(y, p, sample_weight=w),
            "Brier score": metrics.brier_score_loss(y, p, sample_weight=w),
        }
        shown = {key: figure(cell) for key, cell in page.column("performance", name).items()}
        assert shown == pytest.approx(expected, abs=5.1e-5)
        assert page.rows("data")[name][:2] == [f"{len(y):,}", f"{y.sum():,}"]

    _, *cutoffs = page.rows("cutoffs").items()
    assert len(cutoffs) > 10
    assert "0.5 decline" in dict(cutoffs)
    for cutoff, cells in cutoffs:
        declined, amounts = p >= float(cutoff.split()[0]), table["amount"][part] * w
        if declined.any():
            rates = [np.average(~declined, weights=w), np.average(y, weights=w * ~declined)]
            rates += [np.average(y, weights=w * declined), np.average(declined, weights=w * y)]
            assert list(map(figure, cells[:4])) == pytest.approx(rates, abs=5.1e-4)
        assert list(map(figure, cells[4:6])) == [amounts @ declined, amounts @ (declined * y)]

    y, w, region = (table[name][:3200] for name in ("bad", "w", "region"))
    shares = np.array(
        [[w @ ((y == k) & (region == r)) / (w @ (y == k)) for r in set(region)] for k in (0, 1)]
    )
    value = np.sum((shares[0] - shares[1]) * np.log(shares[0] / shares[1]))
    assert figure(page.column("features", "IV")["region"]) == pytest.approx(value, abs=6e-4)
    alone = metrics.roc_auc_score(y, table["debt"][:3200])
    assert figure(page.column("features", "AUC alone")["debt"]) == pytest.approx(alone, abs=2e-3)
    assert not page.said("warning")


def test_the_page_holds_what_rebuilds_the_model_and_the_same_page(command, device):
    train(command, "--device", device)
    without = Path("model.risq").read_bytes()
    train(command, "--report", "page.html", "--amount", "age", "--device", device)
    page, first = Page("page.html"), Path("page.html").read_bytes()
    assert Path("model.risq").read_bytes() == without
    assert JOB + TREES in page.text["rebuild"]
    for role, name in {"job": "job.toml", "data": "loans.parquet", "model": "model.risq"}.items():
        assert page.rows("rebuild")[role][-1] == hashlib.sha256(Path(name).read_bytes()).hexdigest()
    [line] = [line for line in page.text["rebuild"].splitlines() if line.startswith("Command")]
    Path("page.html").unlink()
    command(*shlex.split(line)[1:], "--device", "cpu")
    assert Path("model.risq").read_bytes() == without
    assert Path("page.html").read_bytes() == first.replace(b"cuda:0", b"cpu")


def test_new_data_is_compared_with_a_model_that_was_trained_with_no_report(command, device):
    train(command)
    old, new = loans(), loans(2000, seed=5, shift=1.0)
    new["region"] = np.where(new["age"] < 30, "west", new["region"])
    page = report_on(command, new, "--device", device)
    psi = {name: figure(cell) for name, cell in page.column("features", "PSI").items()}
    edges = [-np.inf, *np.quantile(old["debt"][:3200], np.arange(1, 10) / 10), np.inf]
    tenths = [lambda x, i=i: (edges[i] < x) & (x <= edges[i + 1]) for i in range(10)]
    regions = [lambda x, name=name: x == name for name in set(new["region"])]
    assert psi["debt"] == pytest.approx(
        brute_psi(old["debt"][:3200], new["debt"], tenths), abs=0.01
    )
    assert psi["region"] == pytest.approx(
        brute_psi(old["region"][:3200], new["region"], regions), abs=1e-3
    )
    assert "2 features have a large drift" in page.said("warning")
    assert "The scores have drifted" in page.said("warning")
    auc = metrics.roc_auc_score(new["bad"], risq.load("model.risq").predict(new))
    assert figure(page.column("performance", "New data")["AUC"]) == pytest.approx(auc, abs=5.1e-5)
    assert "Amount caught" in page.text["cutoffs"]
    assert JOB in page.text["rebuild"]


def test_new_data_may_have_no_labels_some_or_one_class(command, device):
    train(command)
    new = loans(600, seed=6)
    labels = new.pop("bad")
    page = report_on(command, new, "--device", device)
    assert "no labels" in page.said("note")
    assert not page.said("warning", "caution")
    assert {"drift", "cutoffs", "plot-shap"} <= page.ids
    assert not {"leaks", "plot-roc"} & page.ids
    page = report_on(command, new | {"bad": pa.array(labels, mask=labels == 1)}, "--device", device)
    assert f"{labels.sum()} of the rows have no label" in page.said("note")
    assert "all of one class" in page.said("warning")


def test_windows_see_the_history_and_the_sources(command, device):
    job = """label = "bad"\ntime = "day"\n[features]
seen = "count(by=region, over=2d)"
calls = "count(from=calls, by=region, over=2d)"\n[model]\n"""
    whole = pa.table(loans(1000))
    pq.write_table(whole.select(["day", "region"]), "calls.parquet")
    pq.write_table(whole[:950], "past.parquet")
    flags = ("--source", "calls=calls.parquet", "--device", device)
    train(command, *flags, job=job + TREES, table=whole)
    cold = report_on(command, whole[950:], *flags)
    warm = report_on(command, whole[950:], "--history", "past.parquet", *flags)
    assert "history" in cold.said("caution")
    assert "history" not in warm.said()
    assert figure(warm.column("features", "PSI")["seen"]) < figure(
        cold.column("features", "PSI")["seen"]
    )
    assert {"history", "source calls"} <= warm.rows("rebuild").keys()


def test_a_scorecard_shows_its_points(command, device):
    train(command, "--report", "page.html", "--device", device, job=JOB + 'kind = "scorecard"')
    rows = Page("page.html").rows("model")
    shown = {
        name: figure(cells[-1]) for name, cells in rows.items() if "east" in name or "north" in name
    }
    same = {name: np.repeat(values[:1], 2) for name, values in loans().items()}
    p = risq.load("model.risq").predict(same | {"region": ["east", "north"]})
    gap = 20 * np.diff(np.log2((1 - p) / p))[0]
    east, north = sorted(shown.values())
    assert north - east == pytest.approx(gap, abs=0.011)


def test_a_logistic_model_shows_its_coefficients_search_and_calibration(command, device):
    job = f'{JOB}kind = "logistic"\n[search]\nC = [1e-6, 1.0]\n[calibration]\nmethod = "platt"'
    train(command, "--report", "page.html", "--device", device, job=job)
    page = Page("page.html")
    rows = page.rows("model")
    assert figure(rows["debt"][0]) == pytest.approx(1, abs=0.2)
    assert figure(rows["region = east"][0]) > figure(rows["region = north"][0])
    assert float(rows["1"][0]) == risq.load("model.risq").model_options["C"]
    assert (
        rows["After"][1]
        == page.column("performance", "Out-of-time set")["Log loss"]
        != rows["Before"][1]
    )


def test_a_regression_in_python_gets_what_applies_to_it(tmp_path, device):
    table = loans(1000)
    table["loss"] = table["debt"] * 100 + table["age"] * 9 * np.random.default_rng(0).random(1000)
    table["echo"] = np.exp(table["loss"] / 50)
    model = risq.RandomForestRegressor(n_estimators=3, max_depth=4, random_state=0)
    scorer = risq.Scorer(None, model, label="loss", ignore=["day"], hold_out=True, device=device)
    risq.report.write(scorer.fit(table), table, tmp_path / "page.html")
    page, held = Page(tmp_path / "page.html"), scorer.examples(table, part="test")
    expected = metrics.r2_score(held.labels.to_numpy(), held.scores.to_numpy())
    assert figure(page.column("performance", "Random hold-out")["R²"]) == pytest.approx(
        expected, abs=5.1e-5
    )
    assert "echo looks like a leak" in page.said("warning")
    assert not {"cutoffs", "plot-roc"} & page.ids
    with pytest.raises(risq.InputError, match="write_drift"):
        risq.report.write(scorer, pa.table(table)[:500], tmp_path / "page.html")


def test_a_baseline_lasts_until_the_scorer_is_fitted_again(tmp_path):
    scorer = risq.Scorer(None, {"n_estimators": 2}, label="bad", ignore=["day", "id"])
    with pytest.raises(risq.InputError, match="not fitted"):
        risq.report.with_baseline(scorer, loans(300))
    scorer = risq.report.with_baseline(scorer.fit(loans(300)), loans(300))
    risq.report.write(scorer, loans(300), tmp_path / "page.html")
    assert "No rows were held out" in Page(tmp_path / "page.html").said("warning")
    new = loans(1, seed=2)
    risq.report.write_drift(scorer.fit(loans(300, seed=1)), new, tmp_path / "page.html")
    assert "no baseline" in Page(tmp_path / "page.html").said("warning")


def test_the_training_events_in_another_order_are_refused(tmp_path):
    table = pa.table(loans()).drop(["day", "id"])
    scorer = risq.Scorer(None, {"n_estimators": 10}, label="bad", hold_out=True).fit(table)
    shuffled = table.take(np.random.default_rng(0).permutation(len(table)))
    for each in (scorer, risq.report.with_baseline(scorer, table)):
        with pytest.raises(risq.InputError, match="in their order"):
            risq.report.write(each, shuffled, tmp_path / "report.html")


def test_a_model_with_one_score_for_all_is_a_warning(command):
    train(command, "--report", "r.html", job=JOB + 'kind = "logistic"\nl1_ratio = 1\nC = 1e-6\n')
    assert "about as well as a constant" in Path("r.html").read_text()


def test_a_leak_is_told_by_the_category_that_gives_it_away(command):
    table = loans()
    is_told = (np.asarray(table["bad"]) == 1) & (np.arange(len(table["bad"])) % 5 < 3)
    train(
        command, "--report", "r.html", table=table | {"status": np.where(is_told, "sold", "open")}
    )
    assert "telling category is &#34;sold&#34;" in Path("r.html").read_text()


def test_a_saved_baseline_keeps_working_and_holds_no_rows(command):
    model = SAVED / "scorer-baseline-0.1.risq"
    assert "debt" in report_on(command, loans(500, 3, shift=2), model=model).said("warning")
    stored = json.loads(risq.load(model).notes["baseline"])
    assert max(len(bins) for bins in stored["features"].values()) <= 11


def findings(columns, labels, device):
    rows = risq.Frame({"label": labels}, device=device)
    part = Part(risq.Frame(columns, device=device), rows)
    return features.screen(part, part.features, is_classifier=True)


@pytest.mark.parametrize("bad_rate", [0.3, 0.01])
def test_each_kind_of_leak_is_caught_and_noise_is_not(device, bad_rate):
    draw, rows = np.random.default_rng(0), 20_000
    y = draw.random(rows) < bad_rate
    noise, chance = draw.normal(size=rows), draw.random(rows)
    leaks = {
        "copy": y,
        "inverse": 1 - y,
        "noisy": y + 0.4 * noise,
        "flipped": y ^ (chance < 0.05),
        "middle": np.where(y, 0.01 * noise, noise + np.sign(noise)),
        "blank for bads": np.where(y, np.nan, noise),
        "blank for some bads": np.where(y & (chance < 0.4), np.nan, noise),
        "known for some goods": np.where(~y & (chance < 0.5), noise, np.nan),
        "status": np.where(y & (chance < 0.4), "charged off", draw.choice(["a", "b"], rows)),
        "recovered": np.where(y & (chance < 0.6), np.exp(noise), 0),
        "serial": 10**6 + np.argsort(np.argsort(y, kind="stable")),
    }
    honest = {
        "noise": noise,
        "good": y + noise,
        "branch": draw.integers(900, size=rows).astype(str),
        "blanks": np.where(chance < 0.2 + 0.1 * y, np.nan, noise),
        "constant": np.zeros(rows),
        "empty": np.full(rows, np.nan),
    }
    found = findings(leaks | honest, y, device)
    assert {name: found[name]["finding"] for name in honest} == dict.fromkeys(honest)
    assert [name for name in leaks if found[name]["finding"] not in ("separates", "decides")] == []
    assert found["status"]["category"] == "charged off"
    blank = np.isnan(honest["blanks"])
    assert found["blanks"]["missing_auc"] == pytest.approx(metrics.roc_auc_score(y, blank))


def test_an_id_that_sorts_the_label_is_a_warning(command):
    table = loans(500)
    table["id"] = np.argsort(np.argsort(table["bad"], kind="stable")).astype(str)
    train(command, "--report", "page.html", table=table)
    assert "The id, id, sorts the label" in Page("page.html").said("warning")


@pytest.mark.parametrize(
    ("name", "label", "expected"),
    [
        ("UCI_Credit_Card.csv.gz", "default.payment.next.month", {}),
        ("hmeq.csv", "BAD", {"DEBTINC": "missing"}),
    ],
)
def test_honest_credit_tables_have_no_leak(shared, device, name, label, expected):
    table = risq.read(shared / "data" / "credit" / name)
    found = findings(table.drop(label), table[label], device)
    assert {name: each["finding"] for name, each in found.items() if each["finding"]} == expected


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--report", "absent/page.html"], "cannot be written"),
        (["--report", "."], "regular file"),
        (["--report", "model.risq"], "different names"),
        (["--report", "job.toml"], "overwrite an input"),
        (["--report", "page.pdf"], ".html"),
        (["--amount", "amount"], "only with --report"),
        (["--report", "page.html", "--amount", "amuont"], 'Did you mean "amount"'),
        (["--report", "page.html", "--amount", "region"], "numbers"),
    ],
)
def test_a_bad_report_is_refused_before_training(command, tmp_path, flags, message):
    assert message in train(command, *flags, table=loans(100), status=2).err
    assert {path.name for path in tmp_path.iterdir()} == {"job.toml", "loans.parquet"}


def test_only_a_page_loads_jinja2_and_matplotlib(command):
    train(command, table=loans(200))
    script = """import sys, risq.cli.app
assert risq.cli.app.run(["train", "job.toml", "loans.parquet", "-o", "model.risq"]) == 0
assert not {"jinja2", "matplotlib"} & sys.modules.keys()"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_overfitting_is_not_called_drift_on_a_random_hold_out(command):
    job = 'label = "bad"\n[model]\nkind = "forest"\nn_estimators = 20\n'
    table = {name: column for name, column in loans().items() if name not in ("id", "day")}
    train(command, "--report", "page.html", job=job, table=table)
    page = Page("page.html")
    assert float(re.search(r"The score PSI\s([\d.]+)", page.text["drift"])[1]) > 0.1
    assert "drifted" not in page.said("caution") + page.said("warning")
