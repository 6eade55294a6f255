"""risq report."""

from pathlib import Path
from typing import Annotated

import pyarrow as pa
import typer

import risq
from risq._quoting import counted
from risq._warnings import listening
from risq.cli.flags import (
    Data,
    Device,
    History,
    ModelFile,
    Sources,
    Threads,
    one_history,
    prepare_machine,
    source_paths,
    with_input_flags,
)
from risq.cli.inputs import check_sources, read_sources, scoring_plan
from risq.cli.pages import Amount, check_page, checksums, command_line
from risq.cli.scorers import load_scorer
from risq.cli.terminal import progress_bar, say
from risq.errors import blaming
from risq.files.options import InputOptions, Use, uses_of
from risq.files.tables import read_table
from risq.report.baseline import kept_by
from risq.report.origin import Origin
from risq.report.steps import NewData


def _read_new(
    scorer: risq.Scorer, data: str, options: InputOptions, amount: str | None
) -> pa.Table:
    """What scoring reads, and whichever of the label's columns, weight and amount are there."""
    kept = kept_by(scorer)
    usual = amount or (kept.amount if kept else None)
    wanted = scorer._named_columns()
    known = {name: wanted[name] for name in wanted if scorer.is_outcome(name) and wanted[name]}
    extras = uses_of(known, scorer.time)
    extras |= {name: Use.NUMBER for name in (scorer.weight, usual) if name is not None}
    extras |= {} if scorer.time is None else {scorer.time: Use.TIME}
    scoring = scoring_plan(scorer, needs_id=False)

    def plan(names: list[str]) -> dict[str, Use]:
        uses = {name: use if name == amount else use | Use.OPTIONAL for name, use in extras.items()}
        return uses | dict(scoring(names))

    return read_table(data, options, plan)


@with_input_flags
def report(
    model: ModelFile,
    data: Data,
    output: Annotated[Path, typer.Option("--output", "-o", help="The HTML file to write.")],
    history: History = None,
    source: Sources = None,
    amount: Amount = None,
    device: Device = "auto",
    threads: Threads = None,
    *,
    input_flags: InputOptions,
) -> None:
    """Write a page on how new data, labelled or not, compares with a model's training."""
    past, paths = one_history(history), source_paths(source)
    prepare_machine(device, threads)
    scorer = load_scorer(model, device, threads)
    with blaming(model):
        options = InputOptions.from_notes(scorer.notes).overridden_by(input_flags)
        kept_by(scorer)
    check_sources(scorer, paths)
    check_page(output, model, data, past, *paths.values())

    with progress_bar() as show, listening() as heard:
        show("reading")
        events = _read_new(scorer, data, options, amount)
        earlier = None
        if past is not None:
            earlier = read_table(past, options, scoring_plan(scorer, needs_id=False))
        sources = read_sources(scorer, paths, is_fitted=True)
        with blaming(data if past is None else f"{data} with history {past}"):
            new = NewData(scorer, events, earlier, sources, amount)
            show("reporting")
            flags = {"-o": output, "--history": past, "--amount": amount}
            command = command_line(["report", model, data], flags, paths, input_flags)
            files = checksums({"new data": data, "history": past}, paths, model=model)
            new.write(
                output, Origin(device=new.device, warnings=heard, files=files, command=command)
            )
    say(f"{output}: {counted(events.num_rows, 'row')}, from {new.device}")
