"""Files that are written beside their place and renamed, so that none is ever half written."""

import contextlib
import errno
import os
import secrets
from collections.abc import Iterable, Iterator
from pathlib import Path

from risq._native import FilePath, expanded, file_error
from risq.errors import FileError, InputError

# Of a folder that may not be read, or whose file system has no way to flush it.
_CANNOT_SYNC = {errno.EACCES, errno.EBADF, errno.EINVAL, errno.ENOTSUP, errno.EPERM}


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a file to write, which takes the place of `path` only if the block finishes."""
    with draft_beside(path) as draft:
        yield draft
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path.resolve())
        sync_folder(draft.parent)


def sync_folder(folder: Path) -> None:
    """Makes its new names outlast a crash."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno not in _CANNOT_SYNC:
            raise


@contextlib.contextmanager
def draft_beside(path: Path) -> Iterator[Path]:
    draft = path.resolve().with_name(f".risq-{secrets.token_hex(8)}.part")
    try:
        # A file that is there may be private, so its draft is until it gets that mode.
        draft.touch(0o600 if path.exists() else 0o666, exist_ok=False)
        try:
            yield draft
        finally:
            draft.unlink(missing_ok=True)
    except FileError:  # of an input that is read as the draft is written
        raise
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise file_error(f"{path}: cannot be written: {reason}.", error.errno) from None


def write_whole(path: FilePath, contents: bytes) -> None:
    with replacing(expanded(path)) as draft:
        draft.write_bytes(contents)


def check_writable(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Finds out now what would otherwise be found out after the work."""
    if path.exists():
        if not path.is_file():
            raise InputError(f"{path}: the output must be a regular file.")
        if any(path.samefile(other) for other in inputs):
            raise InputError(f"{path}: the output would overwrite an input. Choose another name.")
    with draft_beside(path):
        pass
