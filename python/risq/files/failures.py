"""Turns what libraries raise while they read a file into risq's errors."""

import contextlib
import gzip
import os
import zlib
from collections.abc import Iterator
from pathlib import Path

import duckdb
import pyarrow as pa

from risq._native import file_error
from risq._quoting import first_line
from risq._shortage import host_shortage
from risq.errors import DiskError
from risq.files.errors import InputFileError
from risq.files.paths import input_format

_DAMAGE = (pa.ArrowException, duckdb.Error, gzip.BadGzipFile, zlib.error, EOFError, OSError)


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputFileError as error:
        raise error.within(path) from None
    except DiskError:
        raise
    except (MemoryError, UnicodeError, *_DAMAGE) as error:
        if _is_out_of_memory(error):
            raise host_shortage(error, f"reading {path}") from None
        if isinstance(error, OSError) and error.errno is not None:
            raise file_error(
                f"{path}: cannot be read: {os.strerror(error.errno)}.", error.errno
            ) from None
        raise InputFileError(
            f"{path}: the file is cut short, damaged or not {input_format(path).value} "
            f"({first_line(error)})."
        ) from None


def _is_out_of_memory(error: Exception) -> bool:
    """Arrow has no type for a thread that could not get its stack."""
    is_typed = isinstance(error, MemoryError | duckdb.OutOfMemoryException)
    return is_typed or "launch worker thread" in str(error)


def require_contents(path: Path) -> None:
    if not path.stat().st_size:
        raise InputFileError("the file is empty.")
