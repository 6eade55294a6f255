"""risq features. It checks all that it can before it reads any data."""

import dataclasses
import functools
from typing import Annotated

import pyarrow as pa
import typer

import risq
from risq._limits import limit_in_bytes
from risq._quoting import name_in_expression, quoted
from risq.cli.cluster import ClusterFlags, with_cluster_flags
from risq.cli.flags import (
    Data,
    Device,
    JobFile,
    MemoryLimit,
    Sources,
    TableOutput,
    Threads,
    prepare_machine,
    source_paths,
    with_input_flags,
)
from risq.cli.flow import Flow
from risq.cli.inputs import check_sources, fitting_plan, read_sources
from risq.cli.outputs import check_table_output, with_id
from risq.cli.scorers import job_with_flags, scorer_for
from risq.cli.terminal import printable
from risq.errors import blaming
from risq.files.options import InputOptions, Use
from risq.job import Job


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
    job = job_with_flags(job_file, input_flags)
    prepare_machine(cluster_flags.device_here(device), threads)
    with blaming(job_file):
        # The scorer holds the leak guard and the rule for kept columns. A constant stands in for
        # a missing label, since it makes no column an outcome.
        scorer = scorer_for(
            dataclasses.replace(job, label=job.label or "(0)"), device, threads, limit
        )
        if job.id in job.features:
            raise risq.InputError(f"a feature has the name of the id, {quoted(job.id)}.")
        inputs = _features_of(job, [], scorer).inputs if job.features else {}
        if job.id is not None:
            inputs[job.id] = inputs.get(job.id, Use.ANY) | Use.KEY
    check_sources(scorer, paths := source_paths(source))
    check_table_output(output, job_file, data, *paths.values())

    plan = fitting_plan(scorer, inputs, job)
    if cluster_flags.is_given:
        from risq.cli import spread

        engine_with = functools.partial(_features_of, job, scorer=scorer)
        spread.features(cluster_flags, scorer, job, data, plan, paths, output, engine_with)
        return
    with Flow(scorer, data, job.input, plan, is_whole=explain) as flow:
        sources = read_sources(scorer, paths, is_fitted=False)
        with blaming(data):
            engine = _features_of(job, flow.first.column_names, scorer)
            described = engine.explain(flow.first, sources=sources) if explain else None

        def compute(events: pa.Table) -> pa.Table:
            return with_id(pa.table(engine.transform(events, sources=sources)), events, job.id)

        if described is None:
            flow.write(compute, output, data)
    if described is not None:
        print(printable(described), flush=True)
