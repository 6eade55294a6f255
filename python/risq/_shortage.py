"""The message for when Python or a library, and not the engine, runs out of memory."""

import re

from risq._native import lib
from risq.errors import OutOfMemoryError

_BYTES_ASKED_FOR = re.compile(r"alloc of size (\d+) failed")
_SIZE_ASKED_FOR = re.compile(r"to allocate (?:\w+ of size )?([\d.]+ ?\w+)")


def _size(count: int) -> str:
    return f"{count / 2**30:,.1f} GiB" if count >= 2**30 else f"{count / 2**20:,.1f} MiB"


def _needed(error: BaseException) -> str:
    """Arrow says it in the first way, and NumPy and DuckDB in the second."""
    if found := _BYTES_ASKED_FOR.search(str(error)):
        return f"{_size(int(found[1]))} more"
    return f"{found[1]} more" if (found := _SIZE_ASKED_FOR.search(str(error))) else "more"


def host_shortage(error: BaseException, stage: str | None = None) -> OutOfMemoryError:
    place = "" if stage is None else f" in {stage}"
    return OutOfMemoryError(
        f"out of memory{place}: the host has {_size(lib.risq_host_memory_available())} free, and "
        f"risq needs {_needed(error)}. Use fewer rows or columns, or free some memory."
    )
