"""The report command, and the report that `train` can write."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

import pyarrow as pa
import typer

import risq
from risq._warnings import listening
from risq.cli import steps
from risq.cli.flags import (
    Data,
    Device,
    History,
    Sources,
    Threads,
    as_flag,
    one_history,
    source_paths,
    with_input_flags,
)
from risq.cli.terminal import progress_bar, say
from risq.errors import blaming
from risq.files.options import InputOptions, Use, uses_of
from risq.files.paths import find_files
from risq.files.tables import read_table
from risq.report.baseline import kept_by
from risq.report.origin import Checksum, Origin
from risq.report.steps import NewData

Report = Annotated[Path | None, typer.Option(metavar="PAGE", help="An HTML report to write too.")]
Amount = Annotated[
    str | None,
    typer.Option(metavar="COLUMN", help="What the report's cut-off table adds up."),
]


def check_page(page: Path, *inputs: Path | str | None, model: Path | None = None) -> None:
    if model is not None and page.resolve() == model.resolve():
        raise risq.InputError(f"{page}: the report and the model need different names.")
    steps.check_output(page, *inputs)
    if page.suffix.lower() not in (".html", ".htm"):
        raise risq.InputError(f"{page}: a report's name must end in .html.")


def command_line(
    words: Sequence[object],
    flags: Mapping[str, object],
    sources: Mapping[str, str],
    input_flags: InputOptions,
) -> str:
    """For a shell. It leaves out the device, which the page gives apart, and the threads."""
    pairs = [*flags.items(), *(("--source", f"{name}={path}") for name, path in sources.items())]
    given = [word for pair in pairs if pair[1] is not None for word in pair]
    inputs = [
        as_flag(name, value) for name, value in vars(input_flags).items() if value is not None
    ]
    return " ".join([shlex.join(map(str, ["risq", *words, *given])), *inputs])


def checksums(
    inputs: Mapping[str, Path | str | None],
    sources: Mapping[str, str],
    *,
    model: Path | None = None,
) -> list[Checksum]:
    named = {**inputs, **{f"source {name}": path for name, path in sources.items()}, "model": model}
    return [
        Checksum.of_file(role, file)
        for role, path in named.items()
        if path is not None
        for file in find_files(str(path))
    ]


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
    scoring = steps.scoring_plan(scorer, needs_id=False)

    def plan(names: list[str]) -> dict[str, Use]:
        uses = {name: use if name == amount else use | Use.OPTIONAL for name, use in extras.items()}
        return uses | dict(scoring(names))

    return read_table(data, options, plan)


@with_input_flags
def report(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `risq train`.")],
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
    steps.prepare_machine(device, threads)
    scorer = steps.load_scorer(model, device, threads)
    with blaming(model):
        options = InputOptions.from_notes(scorer.notes).overridden_by(input_flags)
        kept_by(scorer)
    steps.check_sources(scorer, paths)
    check_page(output, model, data, past, *paths.values())

    with progress_bar() as show, listening() as heard:
        show("reading")
        events = _read_new(scorer, data, options, amount)
        earlier = None
        if past is not None:
            earlier = read_table(past, options, steps.scoring_plan(scorer, needs_id=False))
        sources = steps.read_sources(scorer, paths, is_fitted=True)
        with blaming(data if past is None else f"{data} with history {past}"):
            new = NewData(scorer, events, earlier, sources, amount)
            show("reporting")
            flags = {"-o": output, "--history": past, "--amount": amount}
            command = command_line(["report", model, data], flags, paths, input_flags)
            files = checksums({"new data": data, "history": past}, paths, model=model)
            new.write(
                output, Origin(device=new.device, warnings=heard, files=files, command=command)
            )
    say(f"{output}: {events.num_rows:,} rows, from {new.device}")
