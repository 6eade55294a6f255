"""features, train and score. Each checks all that it can before it reads any data."""

import dataclasses
import time
from pathlib import Path
from typing import Annotated

import pyarrow as pa
import typer

import risq
from risq.cli import steps
from risq.cli.flags import AsJson, Data, Device, JobFile, TableOutput, Threads, with_input_flags
from risq.cli.terminal import progress_bar, say
from risq.files.errors import quoted
from risq.files.options import InputOptions, Use
from risq.files.tables import read_table
from risq.job import Job, load_job, name_in_expression

_SCORE = "score"


def _load_job(path: Path, input_flags: InputOptions) -> Job:
    job = load_job(path)
    return dataclasses.replace(job, input=job.input.overridden_by(input_flags))


def _report_written(table: pa.Table, output: Path | None, device: str) -> None:
    if output is not None:
        say(f"{output}: {table.num_rows:,} rows, {table.num_columns:,} columns, from {device}")


@with_input_flags
def features(
    job_file: JobFile,
    data: Data,
    output: TableOutput = None,
    device: Device = "auto",
    threads: Threads = None,
    *,
    input_flags: InputOptions,
) -> None:
    """Compute a job's features for every row."""
    job = _load_job(job_file, input_flags)
    steps.prepare_machine(device, threads)
    with steps.blaming(job_file):
        # The scorer holds the leak guard and the rule for kept columns. A constant stands in for
        # a missing label, since it makes no column an outcome.
        scorer = steps.scorer_for(
            dataclasses.replace(job, label=job.label or "(0)"), device, threads
        )
        if job.id in job.features:
            raise risq.InputError(f"a feature has the name of the id, {quoted(job.id)}.")
        inputs = risq.Features(job.features, time=job.time).inputs if job.features else {}
        if job.id is not None:
            inputs[job.id] = inputs.get(job.id, Use.ANY) | Use.KEY
    steps.check_table_output(output, job_file, data)

    with progress_bar() as show:
        show("reading")
        events = read_table(data, job.input, steps.fitting_plan(scorer, inputs, job))
        kept = {
            name: name_in_expression(name) for name in events.column_names if scorer.keeps(name)
        }
        with steps.blaming(data):
            engine = risq.Features(
                job.features | kept, time=job.time, device=device, n_jobs=threads
            )
            frame = engine.transform(events)
    result = _with_id(pa.table(frame), events, job.id)
    steps.emit(result, output)
    _report_written(result, output, risq.last_usage().device)


@with_input_flags
def train(
    job_file: JobFile,
    data: Data,
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    as_json: AsJson = False,
    device: Device = "auto",
    threads: Threads = None,
    *,
    input_flags: InputOptions,
) -> None:
    """Train a job's model, save it and print its test metrics."""
    job = _load_job(job_file, input_flags)
    steps.prepare_machine(device, threads)
    with steps.blaming(job_file):
        scorer = steps.scorer_for(job, device, threads)
    steps.check_output(output, job_file, data)

    with progress_bar() as show:
        show("reading")
        started = time.perf_counter()
        events = read_table(data, job.input, steps.fitting_plan(scorer, scorer.inputs, job))
        read = time.perf_counter()
        with steps.blaming(data):
            scorer.fit(events)
        seconds = {"read": read - started, "train": time.perf_counter() - read}
    scorer.save(output)
    steps.print_results(scorer, events.num_rows, seconds, as_json=as_json)


@with_input_flags
def score(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `risq train`.")],
    data: Data,
    output: TableOutput = None,
    history: Annotated[
        list[str] | None,
        typer.Option(metavar="DATA", help="Earlier events, which windows see but get no score."),
    ] = None,
    device: Device = "auto",
    threads: Threads = None,
    *,
    input_flags: InputOptions,
) -> None:
    """Give every row a score."""
    past = history[0] if history else None
    if history and len(history) > 1:
        raise risq.InputError("give --history once. It may be a folder or a quoted glob.")
    steps.prepare_machine(device, threads)
    scorer = risq.load(model, device=device, n_jobs=threads)
    with steps.blaming(model):
        if not isinstance(scorer, risq.Scorer):
            raise risq.InputError("it holds a bare estimator. Save a risq.Scorer to use it here.")
        if scorer.id == _SCORE:
            raise risq.InputError(f'its id is named "{_SCORE}", as the scores are.')
        options = steps.saved_input(scorer).overridden_by(input_flags)
    steps.check_table_output(output, model, data, past)

    with progress_bar() as show:
        show("reading")
        events = read_table(data, options, steps.scoring_plan(scorer, needs_id=True))
        earlier = None
        if past is not None:
            earlier = read_table(past, options, steps.scoring_plan(scorer, needs_id=False))
        with steps.blaming(data if past is None else f"{data} with history {past}"):
            scores = scorer.predict(events, history=earlier)
    result = _with_id(pa.table({_SCORE: scores}), events, scorer.id)
    steps.emit(result, output)
    _report_written(result, output, risq.last_usage().device)


def _with_id(result: pa.Table, events: pa.Table, id_column: str | None) -> pa.Table:
    return result if id_column is None else result.add_column(0, id_column, events[id_column])
