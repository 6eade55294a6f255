"""The `risq` command."""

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
    try:
        from risq.cli.app import run  # slow enough to be interrupted

        sys.exit(run(sys.argv[1:]))
    finally:
        if received:  # whatever was raised: DuckDB puts an error of its own in the signal's place
            sys.exit(128 + received[0])
