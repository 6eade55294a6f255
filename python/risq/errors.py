"""What risq raises. Each error is also the built-in exception that a caller would expect."""

import contextlib
import errno
from collections.abc import Iterator

_OF_A_BAD_PATH = {
    errno.EACCES,
    errno.EEXIST,
    errno.EINVAL,
    errno.EISDIR,
    errno.ELOOP,
    errno.ENAMETOOLONG,
    errno.ENOENT,
    errno.ENOTDIR,
    errno.ENXIO,
    errno.EPERM,
}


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


class DiskError(FileError):
    """The path was good, but the disk is full or has failed."""


class DamagedFileError(Error, ValueError):
    """Saved bytes are not a whole, valid model or scorer."""


class InputWarning(UserWarning):
    """The call worked, but something in its input makes the result doubtful."""


def file_error(message: str, number: int | None) -> FileError:
    """Of the kind that suits the system's errno, if there is one."""
    return DiskError(message) if number and number not in _OF_A_BAD_PATH else FileError(message)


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
