"""`risq serve`. It checks all that it can before it touches the state folder."""

import contextlib
import signal
import warnings
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

import risq
from risq._quoting import counted
from risq.cli.flags import (
    Device,
    History,
    LiveFlags,
    ModelFile,
    Sources,
    Threads,
    one_history,
    prepare_machine,
    source_paths,
    with_input_flags,
    with_live_flags,
)
from risq.cli.terminal import progress_bar, say
from risq.files.options import InputOptions
from risq.service.address import TOKEN_VARIABLE, listen, read_token, url_of

_EXTRA = ("fastapi", "prometheus_client", "uvicorn")


@with_live_flags
@with_input_flags
def serve(
    model: ModelFile,
    state: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder of the log. A restart carries on there.")
    ],
    history: History = None,
    source: Sources = None,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any but a loopback one needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    token_file: Annotated[
        Path | None,
        typer.Option(help=f"Holds the bearer token that requests need. Or set {TOKEN_VARIABLE}."),
    ] = None,
    device: Device = "auto",
    threads: Threads = None,
    *,
    input_flags: InputOptions,
    live_flags: LiveFlags,
) -> None:
    """Score events over HTTP, and log each before its answer is sent."""
    if not all(map(find_spec, _EXTRA)):
        raise risq.InputError("serving needs more packages. Run: pip install 'risq[serve]'")
    past, paths = one_history(history), source_paths(source)
    token = read_token(token_file)
    hang_ups: list[object] = []
    with contextlib.ExitStack() as stack:
        listener = stack.enter_context(listen(host, port, has_token=token is not None))
        stack.enter_context(_handling(signal.SIGHUP, hang_ups.append))
        prepare_machine(device, threads)
        from risq.durable import DurableLive
        from risq.service.app import Service
        from risq.service.server import Server

        with progress_bar() as show:
            show("restoring")
            engine = DurableLive.open(
                state,
                model,
                history=past,
                sources=paths,
                input_options=input_flags,
                device=device,
                n_jobs=threads,
                thresholds=live_flags.thresholds,
                **live_flags.options,
            )

        def announce() -> None:
            status = engine.status()
            _say_if_heard(f"{state}: {counted(status.events, 'event')}, model {status.model}")
            print(f"Serving on {url_of(listener)}", flush=True)

        warnings.showwarning = lambda message, *_, **__: _say_if_heard(f"warning: {message}")
        service = Service(engine, host=host, token=token, say=_say_if_heard)
        server = Server(service, model, hang_ups, announce)
        # A client that has gone must not end the process, nor a second signal the last snapshot.
        stack.enter_context(_handling(signal.SIGPIPE, lambda _: None))
        for number in (signal.SIGINT, signal.SIGTERM):
            stack.enter_context(_handling(number, lambda sent: server.handle_exit(sent, None)))
        stack.enter_context(contextlib.closing(engine))
        engine.warn_if_cold()
        server.run([listener])


@contextlib.contextmanager
def _handling(number: signal.Signals, action: Callable[[int], None]) -> Iterator[None]:
    previous = signal.signal(number, lambda sent, _frame: action(sent))
    try:
        yield
    finally:
        signal.signal(number, previous)


def _say_if_heard(message: str) -> None:
    """A server outlives the terminal or pipe that it was started on."""
    with contextlib.suppress(OSError):
        say(message)
