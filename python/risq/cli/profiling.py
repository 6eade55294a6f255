"""--profile, which every command takes."""

import contextlib
import functools
import inspect
from collections.abc import Iterator
from typing import Annotated, Any

import typer

import risq
from risq.cli.flags import Command
from risq.cli.terminal import say

_Flag = Annotated[
    bool, typer.Option("--profile", help="At the end, show where the time and the memory went.")
]


@contextlib.contextmanager
def _shown_profile() -> Iterator[None]:
    measured = None
    try:
        with risq.profile() as measured:
            yield
    finally:
        if measured is not None:
            say(str(measured))


def with_profile_flag(command: Command) -> Command:
    @functools.wraps(command)
    def profiling(*, profile: bool, **arguments: Any) -> None:
        with _shown_profile() if profile else contextlib.nullcontext():
            command(**arguments)

    flag = inspect.Parameter(
        "profile", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=_Flag
    )
    parameters = [*inspect.signature(command).parameters.values(), flag]
    vars(profiling)["__signature__"] = inspect.Signature(parameters)
    profiling.__annotations__ = {each.name: each.annotation for each in parameters}
    return profiling
