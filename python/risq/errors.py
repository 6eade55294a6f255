"""What risq raises. Each error is also the built-in exception that a caller would expect."""

import contextlib
from collections.abc import Iterator


class Error(Exception):
    """The base of all of risq's errors."""


class InputError(Error, ValueError):
    """A bad argument, expression or value."""


class MixedValuesError(InputError, TypeError):
    """Objects of no one type that risq reads, which NumPy and scikit-learn call a TypeError."""


class OutOfMemoryError(Error, MemoryError):
    """On the host or the GPU. Later calls work as usual."""


class DeviceError(Error, RuntimeError):
    """There is no usable GPU, or a CUDA call failed."""


class WorkerError(Error, RuntimeError):
    """One of several workers failed or was lost. There is no result."""


class FileError(Error, OSError):
    """A file could not be read or written."""


class DamagedFileError(Error, ValueError):
    """Saved bytes are not a whole, valid model or scorer."""


class InputWarning(UserWarning):
    """The call worked, but something in its input makes the result doubtful."""


@contextlib.contextmanager
def blaming(what: object) -> Iterator[None]:
    """Says which argument or file an InputError is about."""
    try:
        yield
    except InputError as error:
        kind = MixedValuesError if isinstance(error, MixedValuesError) else InputError
        raise kind(f"{what}: {error}") from None


def placed(error: Error, noun: str, place: int, count: int) -> Error:
    """Says which item of a list the error is about."""
    return error if count == 1 else type(error)(f"{noun} {place + 1}: {error}")
