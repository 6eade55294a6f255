"""The log: one SQLite file, whose entries are only ever added. docs/formats.md has the layout."""

import contextlib
import itertools
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import orjson

from risq.durable.errors import StorageError
from risq.durable.messages import Record
from risq.errors import DamagedFileError, Error, FileError, InputError

PRIVATE = 0o600
"""The mode of each file in a state folder."""

_NAME = "log.sqlite"
_APPLICATION_ID = int.from_bytes(b"risq")
_FIRST_SCHEMA = (
    f"PRAGMA application_id = {_APPLICATION_ID}",
    """CREATE TABLE entries (
        position INTEGER PRIMARY KEY, kind TEXT NOT NULL, received INTEGER NOT NULL, body NOT NULL,
        target INTEGER, place INTEGER, score REAL, decision TEXT, model TEXT, reasons TEXT)""",
    "CREATE INDEX labels ON entries (target) WHERE target IS NOT NULL",
    "CREATE INDEX setup ON entries (kind) WHERE place IS NULL",
    "CREATE TABLE ids (id TEXT PRIMARY KEY, position INTEGER NOT NULL) WITHOUT ROWID",
    "CREATE TABLE probe (filler BLOB)",
)
# SQLite uses a partial index only for a query that repeats its condition.
_OF_A_SOURCE = "kind GLOB 'event:*'"
_UPGRADES = (_FIRST_SCHEMA, (f"CREATE INDEX sources ON entries (kind) WHERE {_OF_A_SOURCE}",))
"""What makes each version of the one before it. A log with nothing in it is version 0."""
_VERSION = len(_UPGRADES)
_WRITER_SETTINGS = (
    "journal_mode = WAL",
    "synchronous = FULL",
    "fullfsync = ON",  # macOS's fsync stops at the drive's cache
    "cache_size = -65536",  # KiB
    "wal_autocheckpoint = 4096",  # pages
    f"journal_size_limit = {64 << 20}",
    "secure_delete = OFF",
)
_IDS_A_QUERY = 64  # so few that a statement of each length stays prepared
_MOST_BYTES_READ = 16 << 20
_REST_OF_ROW_BYTES = 1000
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)

EventRow = tuple[int, int, str, int, float, str | None, str, str | None]
"""position, received, body, place, score, decision, model, reasons. To write null, "" is faster."""
LabelRow = tuple[int, int, str, int, int]
"""position, received, body, place, target"""
SourceRow = tuple[int, int, str, int, str]
"""position, received, body, place, kind"""


class Entry(NamedTuple):
    position: int
    kind: str
    place: int | None
    body: Any


def kind_for(kind: str, source: str | None) -> str:
    """A source has the kinds "history", "rows" and "event" too, followed by its name."""
    return kind if source is None else f"{kind}:{source}"


def source_of(kind: str) -> str | None:
    return kind.partition(":")[2] or None


def id_key(text: str, source: str | None) -> str:
    """An id that is sent is printable, so those of different tables cannot meet."""
    return text if source is None else f"{source}\x1f{text}"


def _is_kind(source: str | None) -> str:
    return "kind = ?" if source is None else f"kind = ? AND {_OF_A_SOURCE}"


def now() -> int:
    return time.time_ns() // 1000


class Log:
    """One connection. Readers keep each query short, since a long one stops the WAL's reuse."""

    def __init__(self, folder: Path, *, writes: bool = False) -> None:
        self.folder = folder
        self.path = folder / _NAME
        if not writes and not self.exists(folder):
            raise FileError(f"{folder}: not a state folder, since it has no {_NAME}.")
        if writes:
            # SQLite gives its other files this one's mode, and reports it if it cannot be made.
            with contextlib.suppress(OSError):
                self.path.touch(PRIVATE, exist_ok=False)
        address = f"{self.path.absolute().as_uri()}?mode={'rwc' if writes else 'ro'}"
        with self.explaining():
            self._database = sqlite3.connect(
                address, uri=True, isolation_level=None, check_same_thread=False
            )
            try:
                self._version = self.opened_version = self._check_format()
                if not self._version and not writes:
                    raise FileError(f"{folder}: the log is empty. No start has finished yet.")
                for setting in _WRITER_SETTINGS if writes else ():
                    self._database.execute(f"PRAGMA {setting}")
            except BaseException:
                self.close()
                raise

    @staticmethod
    def exists(folder: Path) -> bool:
        return (folder / _NAME).is_file()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: object, _traceback: object) -> None:
        self.close()
        if isinstance(error, sqlite3.Error):
            raise self.explain(error) from None

    def close(self) -> None:
        self._database.close()

    def explain(self, error: sqlite3.Error) -> Error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in _DAMAGE:
            return DamagedFileError(f"{self.path}: damaged, or not a log of risq's ({error}).")
        if code == sqlite3.SQLITE_BUSY:
            return StorageError(
                f"{self.path}: {error}. Another program is writing to it, or is recovering it "
                "after a crash. Try again when it has finished."
            )
        return StorageError(f"{self.path}: {error}. Check that its disk has room and is writable.")

    @contextlib.contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise self.explain(error) from None

    def _value(self, statement: str, *values: object) -> Any:
        rows = self._database.execute(statement, values).fetchall()
        return rows[0][0] if rows else None

    def _check_format(self) -> int:
        """Gives the version."""
        owner, version = self._value("PRAGMA application_id"), self._value("PRAGMA user_version")
        if not owner and not self._value("SELECT count(*) FROM sqlite_master"):
            return 0
        if owner != _APPLICATION_ID or version < 1:
            raise DamagedFileError(f"{self.path}: an SQLite file, but not a log of risq's.")
        if version > _VERSION:
            raise DamagedFileError(
                f"{self.path}: written by a newer risq (version {version}). Upgrade risq."
            )
        return int(version)

    def last_position(self) -> int:
        return int(self._value("SELECT max(position) FROM entries") or 0)

    def received(self, position: int) -> int | None:
        found: int | None = self._value("SELECT received FROM entries WHERE position = ?", position)
        return found

    def count_labels(self) -> int:
        return int(self._value("SELECT count(*) FROM entries WHERE target IS NOT NULL"))

    def count_sent(self, source: str) -> int:
        statement = f"SELECT count(*) FROM entries WHERE {_is_kind(source)}"
        return int(self._value(statement, kind_for("event", source)))

    def has_rows(self, source: str | None) -> bool:
        """Of a source, or else events. Those of its history count."""
        return self.last_row(source) > 0

    def last_row(self, source: str | None) -> int:
        """The position of the latest of those, or 0."""
        statement = f"SELECT position FROM entries WHERE {_is_kind(source)} ORDER BY 1 DESC LIMIT 1"
        sent = self._value(statement, kind_for("event", source))
        return int(sent or max(self.positions_of(kind_for("rows", source)), default=0))

    def last_piece(self) -> int:
        """The position of the latest rows of any history, or 0."""
        statement = """SELECT max(position) FROM entries INDEXED BY setup
            WHERE place IS NULL AND kind GLOB 'rows*'"""
        return int(self._value(statement) or 0)

    def positions_of(self, kind: str) -> list[int]:
        """For any kind but those of requests."""
        statement = "SELECT position FROM entries WHERE place IS NULL AND kind = ? ORDER BY 1"
        return [row[0] for row in self._database.execute(statement, (kind,))]

    def body(self, position: int) -> Any:
        return self._value("SELECT body FROM entries WHERE position = ?", position)

    def records_of(self, kind: str) -> list[Record]:
        return [orjson.loads(self.body(position)) for position in self.positions_of(kind)]

    def find(self, ids: Sequence[str]) -> dict[str, int]:
        """The positions of those that are in the log."""
        found: dict[str, int] = {}
        for start in range(0, len(ids), _IDS_A_QUERY):
            part = ids[start : start + _IDS_A_QUERY]
            wanted = ",".join(["(?)"] * len(part))
            statement = f"SELECT id, position FROM (VALUES {wanted}) CROSS JOIN ids ON id = column1"
            found.update(self._database.execute(statement, part))
        return found

    def event(self, position: int, source: str | None = None) -> EventRow | None:
        """None for one of the history."""
        rows = self.events(position - 1, position, 1, source)
        return rows[0] if rows else None

    def events(self, after: int, last: int, most: int, source: str | None = None) -> list[EventRow]:
        """Or the rows that were sent to a source, which have no answers."""
        statement = f"""SELECT position, received, body, place, score, decision, model, reasons
            FROM entries WHERE position > ? AND position <= ? AND {_is_kind(source)}
            ORDER BY position LIMIT ?"""
        values = (after, last, kind_for("event", source), most)
        events: list[EventRow] = []
        size = 0
        with contextlib.closing(self._database.execute(statement, values)) as rows:
            for row in rows:
                events.append(row)
                if (size := size + len(row[2])) > _MOST_BYTES_READ:
                    break
        return events

    def requests(self, after: int, about: int) -> list[Entry]:
        """The next events, labels and rows of sources, up to the end of a request."""
        statement = """SELECT position, kind, place, body FROM entries
            WHERE position > ? AND place IS NOT NULL ORDER BY position"""
        entries: list[Entry] = []
        with contextlib.closing(self._database.execute(statement, (after,))) as rows:
            for entry in map(Entry._make, rows):
                if len(entries) >= about and not entry.place:
                    break
                entries.append(entry)
        return entries

    def labels(self, first: int, last: int, end: int) -> list[tuple[int, str]]:
        """The target and body of the reports up to `end` for some events, oldest first for each."""
        statement = """SELECT target, body FROM entries INDEXED BY labels
            WHERE target BETWEEN ? AND ? AND position <= ? ORDER BY target, position"""
        return self._database.execute(statement, (first, last, end)).fetchall()

    @property
    def is_in_transaction(self) -> bool:
        return self._database.in_transaction

    def begin(self) -> None:
        if self._database.in_transaction:
            return
        self._database.execute("BEGIN IMMEDIATE")
        if self._version < _VERSION:
            for statement in itertools.chain(*_UPGRADES[self._version :]):
                self._database.execute(statement)
            self._database.execute(f"PRAGMA user_version = {_VERSION}")
            self._version = _VERSION

    def commit(self) -> None:
        if self._database.in_transaction:
            self._database.execute("COMMIT")

    def roll_back(self) -> None:
        """After a full disk or an I/O error, SQLite may or may not have done so itself."""
        if self._database.in_transaction:
            self._database.execute("ROLLBACK")

    def _most_bytes(self) -> int:
        """Of a value. SQLite's limit, usually 10^9, is on its whole row."""
        return self._database.getlimit(sqlite3.SQLITE_LIMIT_LENGTH) - _REST_OF_ROW_BYTES

    def add(self, kind: str, body: bytes | Record, position: int | None = None) -> None:
        stored = body if isinstance(body, bytes) else orjson.dumps(body).decode()
        if len(stored) > self._most_bytes():
            raise InputError(
                f'{self.path}: an entry of the kind "{kind}" would have {len(stored):,} bytes, and '
                f"SQLite holds up to {self._most_bytes():,}."
            )
        self.begin()
        statement = "INSERT INTO entries (position, kind, received, body) VALUES (?, ?, ?, ?)"
        self._database.execute(statement, (position, kind, now(), stored))

    def add_events(self, rows: Iterable[EventRow]) -> None:
        self.begin()
        statement = """INSERT INTO entries
            (position, kind, received, body, place, score, decision, model, reasons)
            VALUES (?, 'event', ?, ?, ?, ?, nullif(?, ''), ?, nullif(?, ''))"""
        self._database.executemany(statement, rows)

    def add_labels(self, rows: Iterable[LabelRow]) -> None:
        self.begin()
        statement = """INSERT INTO entries (position, kind, received, body, place, target)
            VALUES (?, 'label', ?, ?, ?, ?)"""
        self._database.executemany(statement, rows)

    def add_source_rows(self, rows: Iterable[SourceRow]) -> None:
        self.begin()
        statement = (
            "INSERT INTO entries (position, received, body, place, kind) VALUES (?, ?, ?, ?, ?)"
        )
        self._database.executemany(statement, rows)

    def add_ids(self, pairs: Iterable[tuple[str, int]]) -> None:
        self.begin()
        self._database.executemany("INSERT OR REPLACE INTO ids VALUES (?, ?)", pairs)

    def require_room(self, size: int) -> None:
        """Commits `size` bytes and frees them, which leaves their pages for later entries."""
        self.roll_back()
        self._database.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
        self._database.execute("DELETE FROM probe")
        self._database.execute(
            "INSERT INTO probe VALUES (zeroblob(?))", (min(size, self._most_bytes()),)
        )
        self._database.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
        self._database.execute("DELETE FROM probe")
