"""The `risq` command."""

import signal
import sys
from typing import NoReturn


def main() -> NoReturn:
    """Sets up the process. Signals become exceptions, so that an unfinished file is removed."""
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda number, _frame: sys.exit(128 + number))

    from risq.cli.app import run  # slow enough to be interrupted

    sys.exit(run(sys.argv[1:]))
