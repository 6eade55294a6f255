"""The live engine and its log, kept in step."""

import collections
import contextlib
import dataclasses
import os
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from risq._forks import leave_to_parent, on_fork
from risq._native import FilePath, expanded
from risq._scoring.sources import reading_source
from risq._warnings import warn
from risq.durable import folder
from risq.durable.errors import StorageError
from risq.durable.feed import Feed
from risq.durable.history import History, add_history
from risq.durable.log import Log, kind_for
from risq.durable.messages import Reply, Request
from risq.durable.model import Model, Overrides, checksum_of, logged_feed, read_model
from risq.durable.older_logs import require_same_meaning
from risq.durable.recording import Group
from risq.durable.replay import Replay, from_snapshot
from risq.durable.swapping import Swap
from risq.errors import Error, FileError, InputError
from risq.files.options import InputOptions
from risq.live import Live, State

# A snapshot's cost grows with the state, so it waits for a number of entries that does too.
_LEAST_ENTRIES_A_SNAPSHOT = 50_000
_STATE_BYTES_AN_ENTRY = 128
_LEAST_ROOM = 256 << 10


class Status(NamedTuple):
    """As of the last commit. `events` and `source_rows` count the histories' too."""

    model: str
    events: int
    labels: int
    state: State
    is_writable: bool
    source_rows: Mapping[str, int]


def _count_source_rows(log: Log, model: Model) -> collections.Counter[str]:
    return collections.Counter(
        {
            name: History(log, feed).rows + log.count_sent(name)
            for name, feed in model.sources.items()
        }
    )


class DurableLive:
    """One thread at a time may call it, but for `status` and `prepare_swap`."""

    live: Live
    _model: Model
    _status: Status

    def __init__(self, state: Path, overrides: Overrides) -> None:
        """Use `open`."""
        self._overrides = overrides
        self._snapshots = folder.SnapshotFile(state)
        self._snapshot_position: int | None = None
        self._position = self._labels = 0
        self._source_rows: collections.Counter[str] = collections.Counter()
        self._group: Group | None = None
        self._model_file: str | None = None
        # Whether `live` is exactly what the log holds. Any interruption leaves it false.
        self._is_in_step = False
        self._failure: str | None = None
        self._room = _LEAST_ROOM
        self._sources_warned_of: set[str] = set()
        self._has_warned_of_ids = self._is_closed = self._is_inherited = False
        with contextlib.ExitStack() as stack:
            self._folder_lock = stack.enter_context(folder.lock(state))
            self._log = Log(state, writes=True)
            stack.callback(self._log.close)
            stack.callback(self._snapshots.wait)
            self._resources = stack.pop_all()
        on_fork(self, DurableLive._disown)

    def _disown(self) -> None:
        """A child that used or even closed its parent's SQLite connection could damage the log.
        Its copy of the folder's lock would keep out a restart of the parent."""
        self._is_closed = self._is_inherited = True
        self._folder_lock.close()
        leave_to_parent(self)

    def _require_own(self) -> None:
        if self._is_inherited:
            raise FileError(
                f"{self._log.folder}: this process was forked from the one that has the log open, "
                "and only that one may use it."
            )

    @classmethod
    def open(
        cls,
        state: FilePath,
        model: FilePath | None,
        *,
        history: FilePath | None = None,
        sources: Mapping[str, FilePath] | None = None,
        input_options: InputOptions | None = None,
        device: str = "auto",
        n_jobs: int | None = None,
        thresholds: Mapping[str, float] | None = None,
        **live_options: Any,
    ) -> Self:
        """Starts a log in the folder `state`, or carries on with the one there.

        `model` is swapped in unless it is the very file that the previous start was given.
        `sources` has the histories of any of its sources.
        """
        overrides = Overrides(device, n_jobs, dict(thresholds or {}), live_options)
        given = None if model is None else read_model(expanded(model), overrides)
        folder = expanded(state)
        if given is None and not Log.exists(folder):
            raise InputError(f"{state}: there is no log here yet, so a model is needed.")
        engine = cls(folder, overrides)
        try:
            with engine._log.explaining():
                engine._start(given, history, sources or {}, input_options or InputOptions())
        except BaseException:
            engine._resources.close()
            raise
        return engine

    def _start(
        self,
        given: Model | None,
        history: FilePath | None,
        sources: Mapping[str, FilePath],
        options: InputOptions,
    ) -> None:
        """All that a start adds is one transaction, so one that fails leaves no trace."""
        log = self._log
        require_same_meaning(log)
        log.begin()
        logged = log.records_of("options")
        self._model_file = logged[-1]["model_file"] if logged else None
        current = log.body(log.positions_of("model")[-1]) if logged else None
        self._model = model = self._choose_model(given, current)
        if given is not None:
            self._model_file = given.checksum
        if model.saved != current:
            log.add("model", model.saved)
        if logged[-1:] != [self._describe(model)]:
            log.add("options", self._describe(model))
        fresh = self._add_histories(history, sources, options)
        if current is not None and model.saved != current:
            previous = Model(current, dataclasses.replace(self._overrides, thresholds={}))
            self._load_for_swap(previous, fresh)
        elif fresh:
            self.live = Replay(log, model, is_trial=True).finish(log)
        else:
            self._load()
        log.commit()
        self._count()
        self._settle(log.last_position())
        if self._snapshot_position != self._position:
            self._take_snapshot()

    def _add_histories(
        self, history: FilePath | None, sources: Mapping[str, FilePath], options: InputOptions
    ) -> list[str | None]:
        """Gives the tables whose history was new."""
        log, model = self._log, self._model
        feeds = {name: self._feed_for_history(name) for name in sources}
        fresh: list[str | None] = []
        if history is not None and add_history(log, os.fspath(history), options, model.events):
            fresh.append(None)
        for name, feed in feeds.items():
            with reading_source(name):
                if add_history(log, os.fspath(sources[name]), InputOptions(), feed):
                    fresh.append(name)
        return fresh

    def _feed_for_history(self, source: str) -> Feed:
        """An unchanged command must still start after a swap to a model that drops the source."""
        if source not in self._model.sources:
            for position in self._log.positions_of(kind_for("history", source)):
                if (feed := logged_feed(self._log, source, position)) is not None:
                    return feed
        return self._model.source(source)

    def _count(self) -> None:
        self._labels = self._log.count_labels()
        self._source_rows = _count_source_rows(self._log, self._model)

    def _choose_model(self, given: Model | None, current: bytes | None) -> Model:
        if current is None:
            if given is None:
                raise InputError(f"{self._log.folder}: the log is empty, so a model is needed.")
            return given
        if given is not None:
            if given.checksum != self._model_file or given.saved == current:
                return given
            warn(
                f"using model {checksum_of(current)}, which has been swapped in since the last "
                f"start with this file ({given.checksum}). To go back, swap the file in again."
            )
        return Model(current, self._overrides)

    def _describe(self, model: Model) -> dict[str, Any]:
        return {
            "model_file": self._model_file,
            "thresholds": model.thresholds,
            "live": model.options,
        }

    def _load(self) -> None:
        found = from_snapshot(self._log, self._snapshots, self._model)
        if found is None:
            self.live = Replay(self._log, self._model).finish(self._log)
            self._snapshot_position = None
        else:
            self.live, self._snapshot_position = found

    def _load_for_swap(self, previous: Model, fresh: list[str | None]) -> None:
        swap = Swap(self._log, previous, self._model, lambda: False, fresh)
        if (rebuilt := swap.finish(self._log)) is None:
            self._load()
        else:
            self.live = rebuilt

    def _settle(self, position: int) -> None:
        self._position, self._is_in_step = position, True
        state = self.live.state
        rows = {name: self._source_rows[name] for name in self._model.sources}
        self._status = Status(
            self._model.checksum, state.events, self._labels, state, self._failure is None, rows
        )

    @property
    def model(self) -> Model:
        """The one in use."""
        return self._model

    def warn_if_cold(self) -> None:
        """Warns of windows that start with no rows."""
        self._model.warn_of_cold_start(self._log.has_rows)

    def status(self) -> Status:
        """As of the last commit."""
        return self._status

    def run(self, requests: Sequence[Request]) -> list[Reply | Error]:
        """Applies each request in turn, all or nothing, and commits them together."""
        try:
            self._make_writable()
            replies = self.apply(requests)
            self.commit()
        except StorageError as error:
            return [error] * len(requests)
        return replies

    def apply(self, requests: Sequence[Request]) -> list[Reply | Error]:
        """The half of `run` that computes. No reply may be sent until `commit` has returned."""
        self._notice_interruption()
        if self._failure is not None:
            return [StorageError(self._failure)] * len(requests)
        self._is_in_step = False
        self._group = group = Group(self._log, self._model, self.live, self._position)
        try:
            replies = group.apply(requests)
            group.write()
        except sqlite3.Error as error:
            return [self._fail(self._log.explain(error))] * len(requests)
        if group.has_made_ids and not self._has_warned_of_ids:
            self._has_warned_of_ids = True
            warn(
                f'events with no "{self._model.id}" are given one. '
                "If such an event is sent twice, it counts twice."
            )
        if group.source_counts:
            self._warn_of_no_id(group.source_counts)
        return replies

    def _warn_of_no_id(self, sources: Iterable[str]) -> None:
        for name in sources:
            if self._model.sources[name].id is None and name not in self._sources_warned_of:
                self._sources_warned_of.add(name)
                warn(f"the job's [sources.{name}] has no id, so a row sent twice counts twice.")

    def commit(self) -> None:
        """The half of `run` that waits for the disk. After a failure, it tries to recover."""
        self._require_own()
        if self._failure is not None:
            self._recover()
        elif (group := self._group) is not None:
            try:
                self._log.commit()
            except sqlite3.Error as error:
                failure = self._fail(self._log.explain(error))
                with contextlib.suppress(Error, sqlite3.Error):
                    self._roll_back()
                raise failure from None
            self._group = None
            self._labels += len(group.labels)
            if group.source_counts:
                self._source_rows += group.source_counts
            self._settle(group.position)
            if self._is_snapshot_due():
                self._take_snapshot()

    def _notice_interruption(self) -> None:
        self._require_own()
        if self._failure is None and (not self._is_in_step or self._log.is_in_transaction):
            self._fail(StorageError(f"{self._log.path}: a write was interrupted."))

    def _make_writable(self) -> None:
        self._notice_interruption()
        if self._failure is not None:
            self._recover()

    def _fail(self, error: Error) -> StorageError:
        """Until there is room for what failed and more, nothing is tried that could fail again."""
        self._room = max(_LEAST_ROOM, 3 * self._group.size if self._group else 0)
        self._group = None
        self._failure = f"{error} Nothing was recorded, so it can be sent again."
        self._status = self._status._replace(is_writable=False)
        return StorageError(self._failure)

    def _roll_back(self) -> None:
        self._log.roll_back()
        if not self._is_in_step:
            self._load()
            self._count()
            self._settle(self._log.last_position())

    def _recover(self) -> None:
        try:
            self._roll_back()
            self._log.require_room(self._room)
        except (Error, sqlite3.Error):
            raise StorageError(self._failure) from None
        self._failure = None
        self._settle(self._position)

    def _is_snapshot_due(self) -> bool:
        if self._snapshots.is_busy:
            return False
        gap = max(_LEAST_ENTRIES_A_SNAPSHOT, self._status.state.bytes // _STATE_BYTES_AN_ENTRY)
        return self._snapshot_position is None or self._position - self._snapshot_position >= gap

    def _take_snapshot(self) -> None:
        self._snapshot_position = self._position
        try:
            snapshot = folder.Snapshot.take(self._log, self._position, self.live)
        except (MemoryError, sqlite3.Error) as error:
            warn(f"no snapshot was taken: {error}. A restart will replay more of the log.")
        else:
            self._snapshots.start_writing(snapshot)

    def prepare_swap(self, model_bytes: bytes) -> Swap:
        """The slow part of a swap, which may run beside `run`. It changes nothing."""
        self._require_own()
        model = Model(model_bytes, self._overrides)
        with Log(self._log.folder) as log:
            return Swap(log, self._model, model, lambda: self._is_closed)

    def finish_swap(self, swap: Swap) -> None:
        """Catches up, logs the new model and switches to it. If it fails, the old one stays."""
        self._make_writable()
        model = swap.successor
        if model.saved == self._model.saved:
            return
        with self._log.explaining():
            if swap.predecessor is not self._model:
                swap = Swap(self._log, self._model, model, lambda: False)
            rebuilt = swap.finish(self._log)
            if model.sources.keys() != self._model.sources.keys():
                self._source_rows |= _count_source_rows(self._log, model)
        try:
            self._log.add("model", model.saved)
            self._log.add("options", self._describe(model))
            position = self._log.last_position()
            self._log.commit()
        except sqlite3.Error as error:
            raise self._fail(self._log.explain(error)) from None
        self._model, self._is_in_step = model, False
        if rebuilt is None:
            self.live.swap(model.scorer)
            model.configure(self.live)
        else:
            self.live = rebuilt
        self._settle(position)
        if swap.snapshot is not None:
            self._snapshots.start_writing(swap.snapshot)
            self._snapshot_position, swap.snapshot = swap.snapshot.position, None

    def close(self) -> None:
        """Takes a last snapshot, and lets go of the folder."""
        if self._is_closed:
            return
        self._is_closed = True
        with self._resources:
            if self._is_in_step and self._snapshot_position != self._position:
                self._take_snapshot()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
