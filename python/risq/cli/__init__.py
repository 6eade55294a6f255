"""The `risq` command."""

import contextlib
import io
import os
import signal
import sys
from typing import NoReturn


def main() -> NoReturn:
    """Sets up the process. Signals become exceptions, so that an unfinished file is removed."""
    received: list[int] = []

    def stop(number: int, _frame: object) -> NoReturn:
        received.append(number)
        raise SystemExit

    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGINT, stop)
    signal.signal(signal.SIGTERM, stop)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as nohup leaves it
        signal.signal(signal.SIGHUP, stop)
    _buffer_output()
    if sys.stderr is None:  # closed, and `print` would then put messages among the results
        sys.stderr = open(os.devnull, "w", errors="backslashreplace")  # noqa: SIM115
    try:
        from risq.cli.app import run  # slow enough to be interrupted

        sys.exit(run(sys.argv[1:]))
    finally:
        if sys.stdout and not received:
            with contextlib.suppress(OSError):  # `run` has reported it, and Python would again
                sys.stdout.close()
        _drop_unwritten_messages()
        if received:  # whatever was raised: a library may put an error of its own in its place
            sys.exit(128 + received[0])


def _drop_unwritten_messages() -> None:
    """Python would try them again as it ends, and then change the exit status to 120."""
    try:
        sys.stderr.flush()
    except OSError:
        with contextlib.suppress(OSError):
            sys.stderr.close()


def _buffer_output() -> None:
    """Under PYTHONUNBUFFERED, what a nearly full disk does not take of a write is silently lost."""
    if isinstance(raw := getattr(sys.stdout, "buffer", None), io.RawIOBase):
        sys.stdout = open(  # noqa: SIM115
            raw.fileno(), "w", 1, sys.stdout.encoding, sys.stdout.errors, closefd=False
        )
