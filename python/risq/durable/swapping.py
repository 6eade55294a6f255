"""Whether another model can take over a log, and the state that it then needs."""

from collections.abc import Callable

from risq._native import warn
from risq.durable.errors import StorageError
from risq.durable.folder import Snapshot
from risq.durable.log import Log
from risq.durable.meaning import dropped_warnings
from risq.durable.model import Model
from risq.durable.replay import Replay
from risq.errors import InputError, blaming
from risq.files.errors import quoted
from risq.live import Live

_REFUSED = "the new model cannot take over"
_TIME_OPTIONS = ("time_unit", "date_format")


class Swap:
    """A model that is ready to take over. If it needs another state, this replays the log."""

    def __init__(
        self, log: Log, predecessor: Model, successor: Model, is_cancelled: Callable[[], bool]
    ) -> None:
        self.predecessor, self.successor = predecessor, successor
        self.model = successor.checksum
        self.is_rebuilt = not successor.can_follow(predecessor)
        self.warnings: list[str] = []
        self.snapshot: Snapshot | None = None
        self._replay: Replay | None = None
        with blaming(_REFUSED):
            self._require_same_reading(log)
            if self.is_rebuilt:
                self._replay = replay = Replay(log, successor, is_trial=True)
                _catch_up(replay, log, is_cancelled)
                # Taken here, it keeps no request waiting.
                self.snapshot = Snapshot.take(log, replay.position, replay.live)
                _catch_up(replay, log, is_cancelled)

    def finish(self, log: Log) -> Live | None:
        """The new state at the end of the log, or None if the old one serves."""
        with blaming(_REFUSED):
            self._require_same_reading(log)
            if self._replay is None:
                return None
            live = self._replay.finish(log)
            if self._replay.unseen and live.state.events:
                raise InputError(
                    f"it reads {quoted(min(self._replay.unseen))}, which no logged event has. "
                    "Start sending that field first: every field is logged, read or not."
                )
        for name in sorted(self._replay.lacking):
            self.warnings.append(f"some logged events lack {quoted(name)}, so it is null in them.")
        self.warnings += dropped_warnings(self._replay.dropped)
        for message in self.warnings:
            warn(message)
        self._replay = None
        return live

    def _require_same_reading(self, log: Log) -> None:
        """Logged events are kept as they were sent, so they must go on meaning the same."""
        old, new = self.predecessor, self.successor
        if not log.has_events():
            return
        if old.id != new.id:
            raise InputError(
                f"its id is {quoted(new.id)}, and the log's is {quoted(old.id)}. "
                "Train it with that id, or start a new state folder."
            )
        for name in _TIME_OPTIONS:
            value = getattr(old.input, name)
            if value not in (None, getattr(new.input, name)):
                raise InputError(
                    f"the log's times are read with [input] {name} = {quoted(value)}. "
                    "Train it with that, or start a new state folder."
                )


def _catch_up(replay: Replay, log: Log, is_cancelled: Callable[[], bool]) -> None:
    while replay.step(log):
        if is_cancelled():
            raise StorageError("the swap was given up, since the log was closed.")
