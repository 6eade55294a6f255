"""The main job on simulated payments."""

import time
from pathlib import Path
from typing import Annotated

import pyarrow as pa
import typer

import risq
from risq._drafts import replacing
from risq.cli.flags import AsJson, Device, Threads, prepare_machine
from risq.cli.outputs import check_output
from risq.cli.results import print_results
from risq.cli.scorers import scorer_for
from risq.cli.terminal import progress_bar, say
from risq.files.output import write_table
from risq.job import load_job
from risq.report.steps import Training

_JOB = Path(__file__).with_name("demo.toml")
_SAVED = ("job.toml", "payments.parquet", "model.risq")


def demo(
    rows: Annotated[int, typer.Option(min=1000, help="How many payments.")] = 1_000_000,
    seed: Annotated[int, typer.Option(min=0, help="Of the simulation.")] = 0,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A folder in which to save the job, data and model."),
    ] = None,
    as_json: AsJson = False,
    device: Device = "auto",
    threads: Threads = None,
) -> None:
    """Run the main job on simulated payments."""
    prepare_machine(device, threads)
    job = load_job(_JOB)
    scorer = scorer_for(job, device, threads)
    if output is not None:
        _check_folder(output)

    with progress_bar() as show:
        show("simulating")
        started = time.perf_counter()
        payments = risq.datasets.simulate_payments(
            rows, random_state=seed, device=device, n_jobs=threads
        )
        simulated = time.perf_counter()
        scorer.fit_predict(payments)
        seconds = {
            "simulate": simulated - started,
            "train and score": time.perf_counter() - simulated,
        }
    if output is not None:
        _save(output, payments, Training.recomputed(scorer, payments, None, job).scorer)
    print_results(scorer, rows, seconds, as_json=as_json)


def _check_folder(folder: Path) -> None:
    """The user did not choose the files' names, so none may replace a file of theirs."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in _SAVED:
        if (folder / name).exists():
            raise risq.InputError(f"{folder / name} already exists. Choose another folder.")
        check_output(folder / name)


def _save(folder: Path, payments: risq.Frame, scorer: risq.Scorer) -> None:
    job, data, model = (folder / name for name in _SAVED)
    write_table(pa.table(payments), data)
    scorer.save(model)
    with replacing(job) as draft:
        draft.write_bytes(_JOB.read_bytes())
    say(f"Saved {job}, {data} and {model}.")
