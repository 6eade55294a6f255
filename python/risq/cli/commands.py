"""features, train and score. Each checks all that it can before it reads any data."""

import dataclasses
import functools
import re
import time
from pathlib import Path
from typing import Annotated

import pyarrow as pa
import typer

import risq
from risq._limits import limit_in_bytes
from risq._quoting import name_in_expression, quoted
from risq._warnings import listening
from risq.cli import steps
from risq.cli.checkpoints import Checkpoint, CheckpointFile, CheckpointSeconds, Resume
from risq.cli.cluster import ClusterFlags, with_cluster_flags
from risq.cli.flags import (
    AsJson,
    Data,
    Device,
    History,
    JobFile,
    LiveFlags,
    MemoryLimit,
    Sources,
    TableOutput,
    Threads,
    one_history,
    source_paths,
    with_input_flags,
    with_scoring_flags,
)
from risq.cli.report import Amount, Report, check_page, checksums, command_line
from risq.cli.streaming import Flow
from risq.cli.terminal import printable, progress_bar
from risq.errors import blaming
from risq.files.options import InputOptions, Use
from risq.files.tables import read_table
from risq.job import Job, load_job
from risq.report.origin import Origin
from risq.report.parts import check_amount
from risq.report.steps import Training

_SCORE = "score"
_REASON = re.compile(r"(reason|contribution)_[1-9]\d*")


def _load_job(path: Path, input_flags: InputOptions) -> Job:
    job = load_job(path)
    return dataclasses.replace(job, input=job.input.overridden_by(input_flags))


def _features_of(job: Job, columns: list[str], scorer: risq.Scorer) -> risq.Features:
    """With those of the columns that the job keeps."""
    kept = {name: name_in_expression(name) for name in columns if scorer.keeps(name)}
    return risq.Features(
        job.features | kept,
        time=job.time,
        source_times=job.source_times,
        memory_limit=scorer.memory_limit,
        device=scorer.device,
        n_jobs=scorer.n_jobs,
    )


@with_input_flags
@with_cluster_flags
def features(
    job_file: JobFile,
    data: Data,
    output: TableOutput = None,
    source: Sources = None,
    explain: Annotated[
        bool,
        typer.Option("--explain", help="Print the plan and the memory that it needs, instead."),
    ] = False,
    memory_limit: MemoryLimit = None,
    device: Device = "auto",
    threads: Threads = None,
    *,
    input_flags: InputOptions,
    cluster_flags: ClusterFlags,
) -> None:
    """Compute a job's features for every row."""
    if explain and output is not None:
        raise risq.InputError("--explain writes nothing. Leave out --output.")
    cluster_flags.refuse(explain=explain)
    limit = limit_in_bytes(memory_limit, "--memory-limit")
    job = _load_job(job_file, input_flags)
    steps.prepare_machine(cluster_flags.device_here(device), threads)
    with blaming(job_file):
        # The scorer holds the leak guard and the rule for kept columns. A constant stands in for
        # a missing label, since it makes no column an outcome.
        scorer = steps.scorer_for(
            dataclasses.replace(job, label=job.label or "(0)"), device, threads, limit
        )
        if job.id in job.features:
            raise risq.InputError(f"a feature has the name of the id, {quoted(job.id)}.")
        inputs = _features_of(job, [], scorer).inputs if job.features else {}
        if job.id is not None:
            inputs[job.id] = inputs.get(job.id, Use.ANY) | Use.KEY
    steps.check_sources(scorer, paths := source_paths(source))
    steps.check_table_output(output, job_file, data, *paths.values())

    plan = steps.fitting_plan(scorer, inputs, job)
    if cluster_flags.is_given:
        from risq.cli import spread

        engine_with = functools.partial(_features_of, job, scorer=scorer)
        spread.features(cluster_flags, scorer, job, data, plan, paths, output, engine_with)
        return
    with Flow(scorer, data, job.input, plan, is_whole=explain) as flow:
        sources = steps.read_sources(scorer, paths, is_fitted=False)
        with blaming(data):
            engine = _features_of(job, flow.first.column_names, scorer)
            described = engine.explain(flow.first, sources=sources) if explain else None

        def compute(events: pa.Table) -> pa.Table:
            return _with_id(pa.table(engine.transform(events, sources=sources)), events, job.id)

        if described is None:
            flow.write(compute, output, data)
    if described is not None:
        print(printable(described), flush=True)


@with_input_flags
@with_cluster_flags
def train(
    job_file: JobFile,
    data: Data,
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    source: Sources = None,
    report: Report = None,
    amount: Amount = None,
    as_json: AsJson = False,
    memory_limit: MemoryLimit = None,
    checkpoint: CheckpointFile = None,
    checkpoint_seconds: CheckpointSeconds = None,
    resume: Resume = False,
    device: Device = "auto",
    threads: Threads = None,
    *,
    input_flags: InputOptions,
    cluster_flags: ClusterFlags,
) -> None:
    """Train a job's model, save it and print its test metrics."""
    cluster_flags.refuse(report=report)
    limit = limit_in_bytes(memory_limit, "--memory-limit")
    job = _load_job(job_file, input_flags)
    steps.prepare_machine(cluster_flags.device_here(device), threads)
    with blaming(job_file):
        scorer = steps.scorer_for(job, device, threads, limit)
    steps.check_sources(scorer, paths := source_paths(source))
    steps.check_output(output, job_file, data, *paths.values())
    if report is not None:
        check_page(report, job_file, data, *paths.values(), model=output)
    elif amount is not None:
        raise risq.InputError("--amount works only with --report.")
    guard = Checkpoint(scorer, checkpoint, checkpoint_seconds, resume, output)
    guard.check([output, report], job_file, data, *paths.values())
    if cluster_flags.is_given:
        from risq.cli import spread

        spread.train(cluster_flags, scorer, job, data, paths, output, guard, as_json=as_json)
        return
    summed = None if report is None else amount or job.amount

    with progress_bar() as show, listening() as heard:
        show("reading")
        started = time.perf_counter()
        events, sources, settled = steps.read_for_training(job, scorer, data, paths, summed)
        if settled != job:
            scorer = steps.scorer_for(settled, device, threads, limit)
        read = time.perf_counter()
        with blaming(data), guard.guarding():
            check_amount(events, summed)
            training = Training.fitted(scorer, events, sources, job, reports=report is not None)
        seconds = {"read": read - started, "train": time.perf_counter() - read}
        training.scorer.save(output)
        guard.discard()
        if report is not None:
            show("reporting")
            started = time.perf_counter()
            flags = {"-o": output, "--report": report, "--amount": amount}
            command = command_line(["train", job_file, data], flags, paths, input_flags)
            files = checksums({"job": job_file, "data": data}, paths, model=output)
            origin = Origin(device=training.device, warnings=heard, files=files, command=command)
            with blaming(f"{output} is saved, but not the report"):
                training.write(report, origin, summed)
            seconds["report"] = time.perf_counter() - started
    steps.print_results(scorer, events.num_rows, seconds, as_json=as_json)


@with_input_flags
@with_scoring_flags
@with_cluster_flags
def score(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `risq train`.")],
    data: Annotated[
        str | None,
        typer.Argument(metavar="[DATA]", help="As for `risq train`. Left out with --stream."),
    ] = None,
    output: TableOutput = None,
    history: History = None,
    source: Sources = None,
    stream: Annotated[
        bool, typer.Option("--stream", help="Answer each JSON line of standard input as it comes.")
    ] = False,
    state: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="With --stream, a folder for the log and the snapshot."),
    ] = None,
    reasons: Annotated[
        int | None, typer.Option(min=0, max=65535, help="The most reasons to give for each score.")
    ] = None,
    device: Device = "auto",
    threads: Threads = None,
    *,
    input_flags: InputOptions,
    cluster_flags: ClusterFlags,
    live_flags: LiveFlags,
) -> None:
    """Give every row a score, or with --stream every event as it arrives."""
    cluster_flags.refuse(stream=stream)
    past, paths = one_history(history), source_paths(source)
    steps.prepare_machine(cluster_flags.device_here(device), threads)
    if stream:
        from risq.cli.stream import score_stream

        if data is not None or output is not None:
            raise risq.InputError(
                "--stream reads standard input and writes standard output. "
                "Leave out DATA and --output, and use < and > for files."
            )
        score_stream(
            model, past, paths, state, reasons or 0, device, threads, input_flags, live_flags
        )
        return
    live_options = dict(live_flags.options)
    limit = live_options.pop("memory_limit", None)
    given = [] if state is None else ["state"]
    if given := [*given, *live_options, *live_flags.thresholds]:
        raise risq.InputError(f"--{given[0].replace('_', '-')} works only with --stream.")
    if data is None:
        raise risq.InputError("give the DATA to score, or --stream to read standard input.")
    scorer = steps.load_scorer(model, device, threads)
    scorer.memory_limit = limit
    _score_table(scorer, model, data, past, paths, output, reasons or 0, input_flags, cluster_flags)


def _score_table(
    scorer: risq.Scorer,
    model: Path,
    data: str,
    past: str | None,
    paths: dict[str, str],
    output: Path | None,
    reasons: int,
    input_flags: InputOptions,
    cluster_flags: ClusterFlags,
) -> None:
    with blaming(model):
        if scorer.id == _SCORE:
            raise risq.InputError(f'its id is named "{_SCORE}", as the scores are.')
        if reasons and _REASON.fullmatch(scorer.id or ""):
            raise risq.InputError(f'its id is named "{scorer.id}", as a column of reasons is.')
        options = InputOptions.from_notes(scorer.notes).overridden_by(input_flags)
    steps.check_sources(scorer, paths)
    steps.check_table_output(output, model, data, past, *paths.values())

    if cluster_flags.is_given:
        from risq.cli import spread

        spread.score(cluster_flags, scorer, data, past, options, paths, output, reasons)
        return
    plan = steps.scoring_plan(scorer, needs_id=True)
    with Flow(scorer, data, options, plan, is_whole=past is not None) as flow:
        earlier = None
        if past is not None:
            earlier = read_table(past, options, steps.scoring_plan(scorer, needs_id=False))
        sources = steps.read_sources(scorer, paths, is_fitted=True)

        def compute(events: pa.Table) -> pa.Table:
            scores = scorer.reasons(events, reasons, history=earlier, sources=sources)
            return _with_id(pa.table(scores), events, scorer.id)

        flow.write(compute, output, data if past is None else f"{data} with history {past}")


def _with_id(result: pa.Table, events: pa.Table, id_column: str | None) -> pa.Table:
    return result if id_column is None else result.add_column(0, id_column, events[id_column])
