"""A job's kinds of model, its search and its calibration."""

import io
import json
import pickle
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import log_loss, roc_auc_score

import risq
from serving import Client, port_of, server_process

ROWS = 1500
DAY = np.timedelta64(1, "D")
JOB = """
time = "applied"
label = "bad"
id = "id"
keep_columns = true
categories = ["branch"]

[outcomes]
delay = "20d"

[features]
recent = "count(by=branch, over=3)"

[decision]
review = 0.3
"""
MODELS = {
    "boosted": "n_estimators = 5",
    "forest": "n_estimators = 5\nbootstrap = false\nclass_weight = [1, 2.5]\nmax_features = 0.5",
    "logistic": "C = 0.5",
    "scorecard": "pdo = 40\nwhole_points = true",
}
SMALL = {"n_estimators": 4}


def make_loans(seed=0):
    """One a day, out of order."""
    rng = np.random.default_rng(seed)
    income, debt = rng.lognormal(10, 0.5, ROWS), rng.random(ROWS)
    job, branch = rng.integers(3, size=ROWS), rng.integers(4, size=ROWS)
    is_blank = rng.random(ROWS) < 0.15
    odds = np.exp(4 * debt - 4 + 1.5 * (job == 1) + (branch == 2) + is_blank) * 2e4 / income
    return pa.table(
        {
            "id": np.arange(ROWS),
            "applied": np.datetime64("2020-01-01", "s") + rng.permutation(ROWS) * DAY,
            "income": pa.array(income, mask=is_blank),
            "debt": debt,
            "job": pa.array(np.array(["clerk", "=artist", "smith"])[job], mask=debt > 0.95),
            "branch": branch,
            "bad": (rng.random(ROWS) < odds / (1 + odds)).astype(int),
        }
    )


LOANS = make_loans()
PLAIN = LOANS.drop(["id", "applied"])
IN_ORDER = LOANS.sort_by("applied")


def before(day):
    """The features and labels of the earlier loans, in the order in which a scorer has them."""
    loans = PLAIN.filter(LOANS["applied"].to_numpy() < IN_ORDER["applied"].to_numpy()[day])
    return loans.drop(["bad"]), loans["bad"]


def with_labels(table, rows, labels):
    changed = table["bad"].to_numpy().copy()
    changed[rows] = labels
    return table.set_column(table.column_names.index("bad"), "bad", [changed])


@pytest.fixture
def train(command, device):
    def train(sections, *flags, status=0):
        pq.write_table(IN_ORDER[:1400], "loans.parquet")
        Path("job.toml").write_text(JOB + sections)
        arguments = ("job.toml", "loans.parquet", "-o", "m.risq", "--device", device, *flags)
        return command("train", *arguments, status=status)

    return train


@pytest.mark.parametrize(
    ("kind", "method"),
    [("boosted", "isotonic"), ("forest", "platt"), ("logistic", None), ("scorecard", "platt")],
)
def test_each_kind_scores_alike_in_batch_live_and_in_a_log(
    train, command, monkeypatch, kind, method, device
):
    calibration = f'[calibration]\nmethod = "{method}"' if method else ""
    printed = train(f'[model]\nkind = "{kind}"\n{MODELS[kind]}\n{calibration}', "--json")
    report = json.loads(printed.out)
    assert (report["kind"], report["calibration"], report["search"]) == (kind, method, None)
    assert report["auc"] > 0.68
    past, events = IN_ORDER[:1400], IN_ORDER[1400:].drop(["bad"])
    jobs = pa.array(["juggler", *events["job"].to_pylist()[1:]])
    events = events.set_column(events.column_names.index("job"), "job", jobs)
    scorer = risq.load("m.risq", device=device)
    found = pa.table(scorer.reasons(events, 2, history=past)).to_pydict()
    assert scorer.predict(events, history=past).tolist() == found["score"]
    answers = scorer.live(past).answer(events.to_pylist(), reasons=1)
    assert [answer.score for answer in answers] == found["score"]
    assert [answer.reasons[0][::2] if answer.reasons else (None, None) for answer in answers] == [
        *zip(found["reason_1"], found["contribution_1"], strict=True)
    ]
    assert {"job", "branch", "income"} <= set(found["reason_1"] + found["reason_2"])
    assert scorer.live(past).score(events).tolist() == found["score"]

    pytest.importorskip("orjson", reason="batch and live agree, but a log needs orjson")
    sent = [*events.to_pylist(), {"label": {"id": events["id"][0].as_py(), "bad": 2}}]
    lines = "".join(json.dumps(each, default=str) + "\n" for each in sent)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(lines.encode())))
    flags = ("--stream", "--state", "state", "--history", "loans.parquet", "--reasons", 1)
    *replies, refusal = map(
        json.loads, command("score", "m.risq", *flags, status=2).out.splitlines()
    )
    assert [reply["score"] for reply in replies] == found["score"]
    assert "0, 1 or null" in refusal["error"]


@pytest.mark.parametrize("kind", ["logistic", "scorecard"])
def test_a_served_job_gives_the_batchs_scores_and_reasons(train, kind, device):
    for module in ("fastapi", "orjson", "prometheus_client", "uvicorn"):
        pytest.importorskip(module)
    train(f'[model]\nkind = "{kind}"\n{MODELS[kind]}')
    past, events = IN_ORDER[:1400], IN_ORDER[1400:].drop(["bad"])
    batch = pa.table(risq.load("m.risq", device=device).reasons(events, 1, history=past))
    sent = [each | {"applied": each["applied"].isoformat()} for each in events.to_pylist()]
    flags = ("--state", "state", "--history", "loans.parquet", "--device", device)
    with server_process("m.risq", *flags) as process, Client(port_of(process)) as client:
        replies = [client.score(event, "?reasons=1") for event in sent[:20]]
        replies += client.score(sent[20:], "?reasons=1")
    for reply, row in zip(replies, batch.to_pylist(), strict=True):
        assert reply["score"] == row["score"]
        assert reply["decision"] == ("review" if row["score"] >= 0.3 else "approve")
        found = [(each["feature"], each["contribution"]) for each in reply["reasons"]]
        assert found == ([(row["reason_1"], row["contribution_1"])] if row["reason_1"] else [])


@pytest.mark.parametrize("kinds", [("boosted", "logistic"), ("logistic", "forest")])
def test_a_live_model_can_be_swapped_for_one_of_another_kind(kinds, device):
    features = {"usual": "mean(debt, over=3)", "income": "income", "job": "job"}
    first, second = (
        risq.Scorer(features, {"kind": kind}, label="bad", time="applied", device=device).fit(
            LOANS[:300]
        )
        for kind in kinds
    )
    live = first.live(IN_ORDER[:1400])
    live.swap(second)
    expected = second.predict(IN_ORDER[1400:], history=IN_ORDER[:1400]).tolist()
    assert [live.score(event) for event in IN_ORDER[1400:1450].to_pylist()] == expected[:50]
    assert live.score(IN_ORDER[1450:]).tolist() == expected[50:]


@pytest.mark.parametrize(
    ("name", "options", "job"),
    [
        ("RandomForestClassifier", {"n_estimators": 3, "random_state": 0}, {"kind": "forest"}),
        ("LogisticRegression", {"standardize": True, "missing": "indicator"}, {"kind": "logistic"}),
        ("Scorecard", {"pdo": 30}, {"kind": "scorecard"}),
    ],
)
def test_an_estimator_in_a_scorer_is_that_estimator(name, options, job, device):
    estimator = getattr(risq, name)(**options, device=device)
    features = PLAIN.drop(["bad"])
    expected = estimator.fit(features, PLAIN["bad"]).predict_proba(features)[:, 1]
    named = job if name == "LogisticRegression" else job | options  # those are a job's defaults
    for model in (estimator, named):
        scorer = risq.Scorer(None, model, label="bad", device=device)
        np.testing.assert_array_equal(scorer.fit_predict(PLAIN), expected)
        assert type(scorer.model) is type(estimator)


def test_a_scorers_flags_are_bools():
    options = risq.Scorer(None, {"kind": "scorecard"}, label="bad").model_options
    assert options["whole_points"] is False


def test_a_search_in_time_tests_each_fold_on_what_follows_the_delay(device):
    search = {"max_depth": [1, 3], "learning_rate": [0.01, 0.5], "folds": 3, "metric": "log_loss"}
    scorer = risq.Scorer(
        None,
        SMALL,
        label="bad",
        time="applied",
        id="id",
        outcome_delay="20d",
        train_where="applied - 1200d < '2020-01-01'",
        search=search,
        device=device,
    ).fit(LOANS)
    results = pa.table(pickle.loads(pickle.dumps(scorer)).search_results).to_pylist()
    assert len({(row["max_depth"], row["learning_rate"]) for row in results}) == 4
    x, y = IN_ORDER.drop(["id", "applied", "bad"]), IN_ORDER["bad"].to_numpy()

    def fitted(row, end):
        options = {name: row[name] for name in ("max_depth", "learning_rate")}
        return risq.BoostedClassifier(**SMALL, **options).fit(*before(end))

    for row in results:
        losses = [
            log_loss(y[at : at + 300], fitted(row, at - 20).predict_proba(x[at : at + 300]))
            for at in (300, 600, 900)
        ]
        assert [row[f"fold_{fold}"] for fold in (1, 2, 3)] == pytest.approx(losses, rel=1e-9)
        assert (row["mean"], row["std"]) == pytest.approx((np.mean(losses), np.std(losses)))
    assert [row["mean"] for row in results] == sorted(row["mean"] for row in results)
    assert scorer.model_options["max_depth"] == results[0]["max_depth"]
    best = fitted(results[0], 1200).predict_proba(x)[:, 1]
    np.testing.assert_array_equal(scorer.predict(IN_ORDER), best)


def test_a_search_with_no_time_is_stratified_and_drawn_by_its_seed(device):
    def results(table, **settings):
        search = {"max_depth": [1, 2, 3], "reg_lambda": [0, 1, 10], "trials": 4} | settings
        scorer = risq.Scorer(None, SMALL, label="bad", search=search, device=device)
        return pa.table(scorer.fit(table).search_results)

    first = results(PLAIN)
    assert first.shape == (4, 9)
    assert first["mean"].to_pylist() == sorted(first["mean"].to_pylist(), reverse=True)
    assert results(PLAIN) == first != results(PLAIN, seed=1)
    rare = with_labels(PLAIN, slice(None), np.arange(ROWS) < 5)
    assert not np.isnan(results(rare)["mean"]).any()


@pytest.mark.parametrize("time", [None, "applied"])
def test_the_test_rows_change_neither_the_search_nor_the_calibration(time, device, tmp_path):
    def saved(table):
        scorer = risq.Scorer(
            None,
            SMALL,
            label="bad",
            time=time,
            ignore=["id", "applied"],
            test_where="id >= 1200",
            search={"max_depth": [1, 2], "folds": 2},
            calibration="isotonic",
            device=device,
        )
        scorer.fit(table).save(tmp_path / "m.risq")
        return (tmp_path / "m.risq").read_bytes()

    labels = 1 - LOANS["bad"].to_numpy()
    assert saved(LOANS) == saved(with_labels(LOANS, slice(1200, None), labels[1200:]))
    assert saved(LOANS) != saved(with_labels(LOANS, slice(1100, None), labels[1100:]))


def test_calibration_is_on_the_latest_training_rows_after_a_gap(device):
    scorer = risq.Scorer(
        None,
        {"n_estimators": 20},
        label="bad",
        time="applied",
        id="id",
        outcome_delay="20d",
        train_where="applied - 1200d < '2020-01-01'",
        calibration="isotonic",
        calibration_share=0.25,
        device=device,
    ).fit(LOANS)
    report = scorer.report_
    assert (report.train_rows, report.model_rows, report.calibration_rows) == (1200, 880, 300)
    x, y = IN_ORDER.drop(["id", "applied", "bad"]), IN_ORDER["bad"].to_numpy()
    raw = risq.BoostedClassifier(n_estimators=20).fit(*before(880)).predict_proba(x)[:, 1]
    peer = IsotonicRegression().fit(raw[900:1200], y[900:1200]).predict(raw[900:1200])
    scores = scorer.predict(IN_ORDER)
    np.testing.assert_allclose(scores[900:1200], peer, atol=1e-9)
    assert report.auc == pytest.approx(roc_auc_score(y[1200:], scores[1200:]))


def test_calibration_with_no_time_undoes_a_class_weight(device):
    def fitted(method):
        model = {"n_estimators": 10, "max_depth": 2, "scale_pos_weight": 10}
        return risq.Scorer(None, model, label="bad", calibration=method, device=device).fit(PLAIN)

    fresh = make_loans(1)
    rate = np.mean(fresh["bad"].to_numpy())
    assert fitted(None).predict(fresh).mean() > rate + 0.2
    calibrated = fitted("platt")
    assert calibrated.predict(fresh).mean() == pytest.approx(rate, abs=0.04)
    assert (calibrated.report_.model_rows, calibrated.report_.calibration_rows) == (1200, 300)


def test_train_shows_the_winner_and_saves_the_table(train):
    sections = '[model]\nkind = "logistic"\n[search]\nC = [1e-6, 1]\nmetric = "log_loss"\nfolds = 2'
    search = json.loads(train(sections, "--json").out)["search"]
    assert (search["best"], search["metric"], search["folds"]) == ({"C": 1}, "log_loss", 2)
    assert search["results"] == pa.table(risq.load("m.risq").search_results).to_pylist()
    assert ["best", "C", "1.0"] in [line.split() for line in train(sections).out.splitlines()]


def test_a_tuned_scorer_of_version_0_1_gives_its_scores_and_its_search(device):
    scorer = risq.load(Path(__file__).parents[1] / "saved/scorer-tuned-0.1.risq", device=device)
    loans = {
        "income": [9000, None, 40000],
        "debt": [0.9, 0.5, 0.1],
        "job": ["clerk", "=artist", None],
        "branch": [0, 2, 1],
    }
    recorded = [0.6934573872232002, 0.3057205489262476, 0.10775418791959998]
    assert (scorer.predict(loans).tolist(), scorer.calibration) == (recorded, "platt")
    assert scorer.search == {
        "max_depth": ["1", "2"],
        "learning_rate": ["0.1", "0.5"],
        "grow_policy": ["depthwise"],
        **{"trials": 3, "folds": 2, "metric": "log_loss", "seed": 4},
    }
    best = list(pa.table(scorer.search_results).to_pylist()[0].values())
    assert best[:4] == [2, 0.5, "depthwise", 0.5010937384013602]


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ('[model]\nkind = "tree"', '"boosted", "forest", "logistic" or "scorecard"'),
        ('[model]\nkind = "logistic"\nmax_depth = 2', 'no option "max_depth"'),
        ('[model]\nkind = "forest"\nn_classes = 3', "one score"),
        ('[model]\nkind = "logistic"\nnum_class = 3', "one score"),
        ('[model]\nkind = "forest"\nclass_weight = { 2 = 1 }', "the labels are 0 and 1"),
        ("[search]", "needs an option to vary"),
        ("[search]\nmax_depth = 3", "belongs in [model]"),
        ("[search]\nmax_dept = [3]", 'Did you mean "max_depth"'),
        ("[search]\nmax_depth = []", "max_depth"),
        ("[search]\nmax_depth = [2, -1]", 'not "-1"'),
        ("[search]\nmax_depth = [[2]]", "each max_depth must be a number"),
        ("[model]\nmax_depth = 2\n[search]\nmax_depth = [3]", "in both"),
        ("[search]\nmax_depth = [2]\nfolds = 1", "folds must be from 2"),
        ("[search]\nmax_depth = [2]\ntrials = 0", "trials must not be 0"),
        ('[search]\nmax_depth = [2]\nmetric = "roc_au"', 'Did you mean "roc_auc"'),
        ('[search]\nobjective = ["reg:squarederror"]', "all be classifiers"),
        ("[search]\nearly_stopping_rounds = [3]", "evaluation set"),
        (f"[search]\nmax_depth = {[1] * 101}\ngamma = {[1] * 100}", "Set trials"),
        ("[search]\nn_estimators = [1]\nfolds = 100", "all of one class"),
        ("[calibration]", "needs a method"),
        ('[calibration]\nmethod = "beta"', '"platt" or "isotonic"'),
        ('[calibration]\nmethod = "platt"\nshare = 1', "below 1"),
        ('[calibration]\nmethod = "platt"\nshare = 0.9999', "leaves 0 rows to fit"),
        ('[model]\nobjective = "reg:squarederror"\n[calibration]\nmethod = "platt"', "classifier"),
    ],
    ids=lambda text: text[:40],
)
def test_a_mistake_is_named_and_leaves_no_model(train, sections, message):
    assert message in train(sections, status=2).err
    assert not Path("m.risq").exists()
