"""What risq raises. Each error is also the built-in exception that a caller would expect."""

import contextlib
from collections.abc import Iterator
from typing import TypeVar

_Refusal = TypeVar("_Refusal", bound="InputError")


class Error(Exception):
    """The base of all of risq's errors."""


class InputError(Error, ValueError):
    """A bad argument, expression or value."""

    row: int | None = None
    """The row or event that the engine refused, from 0. The message counts from 1."""
    _row_offset = 0


class MixedValuesError(InputError, TypeError):
    """Objects of no one type that risq reads, which NumPy and scikit-learn call a TypeError."""


class SettingError(InputError):
    """A bad device or number of threads. No column or file is to blame for it."""


class LateEventError(InputError):
    """A live event is older than the lateness allows."""


# With the bases the other way round, MemoryError.__new__ refuses it, and Dask cannot unpickle it.
class OutOfMemoryError(MemoryError, Error):
    """On the host or the GPU. Later calls work as usual."""


class DeviceError(Error, RuntimeError):
    """There is no usable GPU, or a CUDA call failed."""


class WorkerError(Error, RuntimeError):
    """One of several workers failed or was lost. There is no result."""


class FileError(Error, OSError):
    """A file could not be read or written."""


class DiskError(FileError):
    """The path was good, but the disk is full or has failed."""


class DamagedFileError(Error, ValueError):
    """Saved bytes are not a whole, valid model or scorer."""


class InputWarning(UserWarning):
    """The call worked, but something in its input makes the result doubtful."""


class ColdStartWarning(InputWarning):
    """Windows reach back past the first rows that were given."""


class UnseenCategoryWarning(InputWarning):
    """Many of a column's values were not seen in training, and are read as missing."""


def with_row(error: _Refusal, before: str, row: int | None) -> _Refusal:
    """Notes that its message goes on from `before` with the row's number."""
    error.row, error._row_offset = row, len(before)
    return error


def naming_row(kind: type[InputError], before: str, row: int, after: str) -> InputError:
    """An error whose message has the row's number between two texts."""
    return with_row(kind(f"{before}{row + 1}{after}"), before, row)


def around_row(error: InputError, row: int) -> tuple[str, str]:
    """The texts of `naming_row`. `row` is the error's."""
    message = str(error)
    return message[: error._row_offset], message[error._row_offset + len(str(row + 1)) :]


@contextlib.contextmanager
def blaming(what: object, *, keeps_row: bool = True) -> Iterator[None]:
    """Says which argument or file an InputError is about. A row of other data than the call's
    main input should not be kept."""
    try:
        yield
    except SettingError:
        raise
    except InputError as error:
        kind = type(error) if isinstance(error, MixedValuesError | LateEventError) else InputError
        if error.row is None or not keeps_row:
            raise kind(f"{what}: {error}") from None
        before, after = around_row(error, error.row)
        raise naming_row(kind, f"{what}: {before}", error.row, after) from None


def placed(error: Error, noun: str, place: int, count: int) -> Error:
    """Says which item of a list the error is about."""
    if count == 1:
        return error
    if isinstance(error, InputError):
        return naming_row(type(error), f"{noun} ", place, f": {error}")
    return type(error)(f"{noun} {place + 1}: {error}")
