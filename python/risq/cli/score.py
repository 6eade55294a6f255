"""risq score. It checks all that it can before it reads any data."""

import re
from pathlib import Path
from typing import Annotated

import pyarrow as pa
import typer

import risq
from risq.cli.cluster import ClusterFlags, with_cluster_flags
from risq.cli.flags import (
    Device,
    History,
    LiveFlags,
    ModelFile,
    Sources,
    TableOutput,
    Threads,
    one_history,
    prepare_machine,
    source_paths,
    with_input_flags,
    with_scoring_flags,
)
from risq.cli.flow import Flow
from risq.cli.inputs import check_sources, read_sources, scoring_plan
from risq.cli.outputs import check_table_output, with_id
from risq.cli.scorers import load_scorer
from risq.errors import blaming
from risq.files.options import InputOptions
from risq.files.tables import read_table

_SCORE = "score"
_REASON = re.compile(r"(reason|contribution)_[1-9]\d*")


@with_input_flags
@with_scoring_flags
@with_cluster_flags
def score(
    model: ModelFile,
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
    prepare_machine(cluster_flags.device_here(device), threads)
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
    scorer = load_scorer(model, device, threads)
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
    check_sources(scorer, paths)
    check_table_output(output, model, data, past, *paths.values())

    if cluster_flags.is_given:
        from risq.cli import spread

        spread.score(cluster_flags, scorer, data, past, options, paths, output, reasons)
        return
    plan = scoring_plan(scorer, needs_id=True)
    with Flow(scorer, data, options, plan, is_whole=past is not None) as flow:
        earlier = None
        if past is not None:
            earlier = read_table(past, options, scoring_plan(scorer, needs_id=False))
        sources = read_sources(scorer, paths, is_fitted=True)

        def compute(events: pa.Table) -> pa.Table:
            scores = scorer.reasons(events, reasons, history=earlier, sources=sources)
            return with_id(pa.table(scores), events, scorer.id)

        flow.write(compute, output, data if past is None else f"{data} with history {past}")
