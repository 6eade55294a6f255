"""What the commands that write a report share."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

import typer

import risq
from risq.cli.flags import as_flag
from risq.cli.outputs import check_output
from risq.files.options import InputOptions
from risq.files.paths import find_files
from risq.report.origin import Checksum

Report = Annotated[Path | None, typer.Option(metavar="PAGE", help="An HTML report to write too.")]
Amount = Annotated[
    str | None,
    typer.Option(metavar="COLUMN", help="What the report's cut-off table adds up."),
]


def check_page(page: Path, *inputs: Path | str | None, model: Path | None = None) -> None:
    if model is not None and page.resolve() == model.resolve():
        raise risq.InputError(f"{page}: the report and the model need different names.")
    check_output(page, *inputs)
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
