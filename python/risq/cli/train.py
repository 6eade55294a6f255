"""risq train. It checks all that it can before it reads any data."""

import time
from pathlib import Path
from typing import Annotated

import typer

import risq
from risq._limits import limit_in_bytes
from risq._warnings import listening
from risq.cli.checkpoints import Checkpoint, CheckpointFile, CheckpointSeconds, Resume
from risq.cli.cluster import ClusterFlags, with_cluster_flags
from risq.cli.flags import (
    AsJson,
    Data,
    Device,
    JobFile,
    MemoryLimit,
    Sources,
    Threads,
    prepare_machine,
    source_paths,
    with_input_flags,
)
from risq.cli.inputs import check_sources, read_for_training
from risq.cli.outputs import check_output
from risq.cli.pages import Amount, Report, check_page, checksums, command_line
from risq.cli.results import print_results
from risq.cli.scorers import job_with_flags, scorer_for
from risq.cli.terminal import progress_bar
from risq.errors import blaming
from risq.files.options import InputOptions
from risq.report.origin import Origin
from risq.report.parts import check_amount
from risq.report.steps import Training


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
    job = job_with_flags(job_file, input_flags)
    prepare_machine(cluster_flags.device_here(device), threads)
    with blaming(job_file):
        scorer = scorer_for(job, device, threads, limit)
    check_sources(scorer, paths := source_paths(source))
    check_output(output, job_file, data, *paths.values())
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
        events, sources, settled = read_for_training(job, scorer, data, paths, summed)
        if settled != job:
            scorer = scorer_for(settled, device, threads, limit)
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
    print_results(scorer, events.num_rows, seconds, as_json=as_json)
