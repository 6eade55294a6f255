"""Commands on workers write the files that one process does."""

import json
import os
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

pytest.importorskip("distributed")

import risq
from dask_data import LOGINS, PAYMENTS

JOB = """
time = "time"
label = "fraud"
id = "id"
weight = "payee"
keep_columns = true
categories = ["user"]
[outcomes]
delay = "1d"
defaults = { fraud = 0 }
[features]
spend = "sum(amount, by=user, over=2d)"
risk = "mean(fraud, by=shop, over=7d, delay=1d)"
logins = "count(from=logins, by=user, over=1d)"
[model]
n_estimators = 3
max_depth = 3
"""
SOURCE = ("--source", "logins=logins.csv")


@pytest.fixture
def files(tmp_path):
    """Parquet, which workers read, in files of which one is empty. The logins are text."""
    (tmp_path / "job.toml").write_text(JOB)
    (tmp_path / "events").mkdir()
    table = pa.Table.from_pandas(PAYMENTS.assign(shop=PAYMENTS["shop"].astype("category")))
    for name, part in {"a": table[:300], "b": table[:0], "c": table[300:]}.items():
        pq.write_table(part, tmp_path / "events" / f"{name}.parquet")
    LOGINS.to_csv(tmp_path / "logins.csv", index=False)
    return tmp_path


@pytest.fixture
def both(command, files, workers, device):
    """Runs a command alone and on two workers, and gives what each printed."""

    def both(*arguments, output):
        alone = command(*arguments, *SOURCE, "-o", f"alone-{output}", "--device", "cpu")
        with workers(2) as client:
            flags = ("--scheduler", client.scheduler.address, "--device", device)
            spread = command(*arguments, *SOURCE, "-o", output, *flags)
        assert (files / output).read_bytes() == (files / f"alone-{output}").read_bytes()
        said = [
            [line for line in each.err.splitlines() if "warning" in line]
            for each in (alone, spread)
        ]
        assert said[0] == said[1]
        assert arguments[0] == "train" or f"from {device}" in spread.err
        return alone.out, spread.out

    return both


def test_features_are_the_same_file(both):
    both("features", "job.toml", "events", output="features.parquet")


def test_the_model_and_its_scores_are_the_same_files(both):
    alone, spread = map(json.loads, both("train", "job.toml", "events", "--json", output="m.risq"))
    assert alone | {"seconds": 0, "device": 0} == spread | {"seconds": 0, "device": 0}
    history = ("--history", "events/a.parquet")
    both("score", "m.risq", "events/c.parquet", *history, "--reasons", "2", output="scores.csv")


def test_the_baseline_samples_the_rows_that_one_process_would(command, tmp_path, workers):
    random = np.random.default_rng(0)
    x = random.normal(size=70_000)
    loans = pa.table({"x": x, "w": np.exp(x), "bad": x + random.normal(size=len(x)) > 1})
    pq.write_table(loans, "loans.parquet")
    job = 'label = "bad"\nweight = "w"\n[model]\nn_estimators = 1\nmax_depth = 2'
    (tmp_path / "job.toml").write_text(job)
    command("train", "job.toml", "loans.parquet", "-o", "alone")
    with workers(2) as client:
        flags = ("--scheduler", client.scheduler.address, "--checkpoint-seconds", 0)
        command("train", "job.toml", "loans.parquet", "-o", "spread", *flags)
    assert (tmp_path / "spread").read_bytes() == (tmp_path / "alone").read_bytes()
    kept = (scorer := risq.load("spread")).notes["baseline"]
    assert '"binned_rows":50000' in kept
    # This samples the weights and the features from whole columns of each.
    assert risq.report.with_baseline(scorer, loans).notes["baseline"] == kept
    assert not (tmp_path / "spread.checkpoint").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            "features job.toml absent --workers 2 --explain",
            "--explain does not work with --workers",
        ),
        (
            "train job.toml absent -o m --gpus 2 --report r.html",
            "--report does not work with --gpus",
        ),
        ("score m --stream --scheduler 127.0.0.1:1", "--stream does not work with --scheduler"),
        ("features job.toml absent --workers 2 --gpus 2", "only one of"),
        ("features job.toml absent --workers 0", "--workers must be from 1"),
        ("features job.toml events --gpus 1000", "1000 GPUs are asked for"),
        ("features job.toml events --gpus 2 --device cpu", "the device cannot be cpu"),
        ("features job.toml events --scheduler ftp://127.0.0.1:1", "--scheduler takes an address"),
        ("train search.toml events -o m --workers 2", "a search cannot be fitted across workers"),
    ],
)
def test_what_does_not_go_with_workers_is_refused_at_once(command, files, arguments, message):
    (files / "search.toml").write_text(JOB + "[search]\ngamma = [0, 1]\n")
    status = 4 if "GPUs are asked for" in message else 2
    assert message in command(*arguments.split(), *SOURCE, status=status).err


def test_without_dask_the_extra_is_named(command, monkeypatch):
    monkeypatch.delitem(sys.modules, "risq.dask", raising=False)
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert '"risq[dask]"' in command("score", "m", "events", "--workers", 2, status=2).err


def test_importing_risq_leaves_dask_alone():
    program = "import sys, risq.cli.cluster; sys.exit('dask' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_python_takes_a_folder_too(files, workers):
    features = risq.Features({"spend": "sum(amount, by=shop, over=2d)"}, time="time")
    with workers(2) as client:
        parts = client.gather(risq.dask.transform(features, files / "events"))
    assert list(map(len, parts)) == [300, 0, 1700]
    assert pa.table(risq.concat(parts)) == pa.table(features.transform(PAYMENTS))


def test_a_command_starts_its_own_workers(command, files, device):
    arguments = ("features", "job.toml", "events", *SOURCE, "--device", device)
    count = 2 if device == "cuda" or os.environ.get("RISQ_LONG_TESTS") else 1
    assert command(*arguments, "--workers", count).out == command(*arguments).out
