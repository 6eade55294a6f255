"""The state folder's lock and its snapshot."""

import fcntl
import os
import struct
import threading
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple, Self

from risq._drafts import sync_folder
from risq._native import file_error
from risq._quoting import quoted
from risq._warnings import warn
from risq.durable.errors import StorageError
from risq.durable.log import PRIVATE, Log
from risq.errors import DamagedFileError, FileError
from risq.live import Live

_SNAPSHOT = "snapshot"
_SIGNATURE = b"risqsnap"
_VERSION = 1
_HEADER = struct.Struct("<8sqqq")
_LOCK = "lock"
# What a new volume holds, and a start that ended before it made the log.
_HARMLESS = {"lost+found", _LOCK}


def lock(folder: Path) -> BinaryIO:
    """Makes the folder, and holds it until the result is closed or the process ends."""
    try:
        if not folder.is_dir():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            sync_folder(folder.absolute().parent)
        others = set(os.listdir(folder)) - _HARMLESS
        file = None if others and not Log.exists(folder) else _open_private(folder / _LOCK, "ab")
    except FileExistsError:
        raise FileError(f"{folder}: the state must be a folder, and this is a file.") from None
    except OSError as error:
        raise file_error(
            f"{folder}: cannot hold the state: {error.strerror}.", error.errno
        ) from None
    if file is None:
        raise FileError(
            f"{folder}: not a state folder, and not empty: it holds {quoted(min(others))}. "
            "Choose a new or empty folder."
        )
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        file.close()
        if isinstance(error, BlockingIOError):
            raise FileError(
                f"{folder}: in use by another risq process. Stop it, or choose another folder."
            ) from None
        raise StorageError(f"{folder}: cannot be locked: {error.strerror}.") from None
    return file


def _open_private(path: Path, mode: Literal["ab", "wb"]) -> BinaryIO:
    return open(path, mode, opener=lambda name, flags: os.open(name, flags, PRIVATE))


class Snapshot(NamedTuple):
    """The live state after the entry at `position`, whose time ties it to one log."""

    position: int
    received: int
    live: bytes

    @classmethod
    def take(cls, log: Log, position: int, live: Live) -> Self:
        return cls(position, log.received(position) or 0, live.to_bytes())


class SnapshotFile:
    """Writes in a thread of its own. A failure costs only a longer replay, so it is a warning."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / _SNAPSHOT
        # One name, so that a draft left by a crash is written over.
        self._draft = folder / f"{_SNAPSHOT}.part"
        self._writer: threading.Thread | None = None

    def read(self) -> Snapshot:
        self.wait()
        with self.path.open("rb") as file:
            header = file.read(_HEADER.size).ljust(_HEADER.size, b"\0")
            signature, version, position, received = _HEADER.unpack(header)
            if (signature, version) != (_SIGNATURE, _VERSION):
                raise DamagedFileError("it is not a snapshot that this risq can read")
            return Snapshot(position, received, file.read())

    @property
    def is_busy(self) -> bool:
        return self._writer is not None and self._writer.is_alive()

    def wait(self) -> None:
        if self._writer is not None:
            self._writer.join()

    def start_writing(self, snapshot: Snapshot) -> None:
        self.wait()
        writer = threading.Thread(target=self._write, args=(snapshot,), name="risq snapshot")
        writer.start()
        self._writer = writer

    def _write(self, snapshot: Snapshot) -> None:
        try:
            try:
                with _open_private(self._draft, "wb") as file:
                    file.write(_HEADER.pack(_SIGNATURE, _VERSION, *snapshot[:2]))
                    file.write(snapshot.live)
                    file.flush()
                    os.fsync(file.fileno())
                self._draft.replace(self.path)
            finally:
                self._draft.unlink(missing_ok=True)
        except OSError as error:
            warn(
                f"{self.path}: cannot be written: {error.strerror}. "
                "Nothing is lost, but a restart will replay more of the log."
            )
