"""The flags with which `risq train` guards a long fit."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

import risq
from risq._limits import CHECKPOINT_SECONDS
from risq._native import call_settings
from risq.cli.outputs import check_output
from risq.cli.terminal import say
from risq.errors import blaming

CheckpointFile = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="Where boosting keeps its trees so far, until the model is saved. With only one of "
        "the next two flags, it is the output's name and .checkpoint.",
    ),
]
CheckpointSeconds = Annotated[
    float | None,
    typer.Option(
        min=0, help=f"From one checkpoint to the next. By default, {CHECKPOINT_SECONDS:g}."
    ),
]
Resume = Annotated[
    bool, typer.Option("--resume", help="Go on from the checkpoint, if there is one yet.")
]


class Checkpoint:
    """Does nothing unless one of the flags is given."""

    def __init__(
        self,
        scorer: risq.Scorer,
        path: Path | None,
        seconds: float | None,
        resume: bool,
        output: Path,
    ) -> None:
        if path is None and (resume or seconds is not None):
            path = output.with_name(f"{output.name}.checkpoint")
        self.path = path
        self.arguments = (path, seconds, resume)
        self._resume = resume
        self._settings = scorer._checkpoints(path, seconds, resume)

    def check(self, outputs: list[Path | None], *inputs: Path | str) -> None:
        if self.path is None:
            return
        if any(each is not None and each.resolve() == self.path.resolve() for each in outputs):
            raise risq.InputError(f"{self.path}: the checkpoint needs a name of its own.")
        with blaming("--checkpoint"):
            check_output(self.path, *inputs)
        if self.path.exists() and not self._resume:
            raise risq.InputError(
                f"{self.path} is there already. Pass --resume to go on from it, or remove it."
            )
        if self.path.exists():
            say(f"going on from {self.path}")
        elif self._resume:
            say(f"there is no {self.path} yet, so training starts afresh")

    @contextlib.contextmanager
    def guarding(self) -> Iterator[None]:
        with call_settings(checkpoint=self._settings):
            yield

    def discard(self) -> None:
        if self.path is not None:
            self.path.unlink(missing_ok=True)
