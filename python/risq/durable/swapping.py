"""Whether another model can take over a log, and the state that it then needs."""

from collections.abc import Callable, Collection

from risq._quoting import quoted
from risq._warnings import warn
from risq.durable.errors import StorageError
from risq.durable.feed import Feed
from risq.durable.folder import Snapshot
from risq.durable.log import Log
from risq.durable.meaning import dropped_warnings
from risq.durable.model import Model, logged_feed
from risq.durable.replay import Gaps, Replay
from risq.errors import InputError, blaming
from risq.live import Live

_REFUSED = "the new model cannot take over"
_TIME_OPTIONS = ("time_unit", "date_format", "time_zone", "clock_change")


class Swap:
    """A model that is ready to take over. If it needs another state, this replays the log."""

    def __init__(
        self,
        log: Log,
        predecessor: Model,
        successor: Model,
        is_cancelled: Callable[[], bool],
        fresh: Collection[str | None] = (),
    ) -> None:
        """`fresh` are the tables whose history the successor itself has just added."""
        self._fresh = fresh
        self.predecessor, self.successor = predecessor, successor
        self.model = successor.checksum
        self.is_rebuilt = bool(fresh) or not successor.can_follow(predecessor)
        self.warnings: list[str] = []
        self.snapshot: Snapshot | None = None
        self._replay: Replay | None = None
        with blaming(_REFUSED):
            self._review_reading(log)
            if self.is_rebuilt:
                self._replay = replay = Replay(log, successor, is_trial=True)
                _catch_up(replay, log, is_cancelled)
                # Taken here, it keeps no request waiting.
                self.snapshot = Snapshot.take(log, replay.position, replay.live)
                _catch_up(replay, log, is_cancelled)

    def finish(self, log: Log) -> Live | None:
        """The new state at the end of the log, or None if the old one serves."""
        with blaming(_REFUSED):
            self.warnings += self._review_reading(log)
            if self._replay is None:
                return None
            live = self._replay.finish(log)
            for source, gaps in self._replay.gaps.items():
                self.warnings += _review_gaps(log, source, gaps)
        for message in self.warnings:
            warn(message)
        self._replay = None
        return live

    def _review_reading(self, log: Log) -> list[str]:
        """Logged rows are kept as they were sent, so they must go on meaning the same.

        Gives the warnings.
        """
        warnings = []
        for source, new in self.successor.feeds.items():
            if source in self._fresh or not log.has_rows(source):
                continue
            old = self.predecessor.feeds.get(source) or logged_feed(
                log, source, log.last_row(source)
            )
            if old is not None:
                _require_same_feed(old, new)
                if old.input.decimal != new.input.decimal == ",":
                    warnings.append(
                        f'the new model has {new.section} decimal = ",", so a number that is sent '
                        'as the text "1.234" is now over a thousand, in the log too.'
                    )
        return warnings


def _require_same_feed(old: Feed, new: Feed) -> None:
    if old.id not in (None, new.id):
        whose = "its id" if new.source is None else f"its id of {quoted(new.source)}"
        given = "not given" if new.id is None else quoted(new.id)
        raise InputError(
            f"{whose} is {given}, and the log's is {quoted(old.id)}. "
            "Train it with that id, or start a new state folder."
        )
    for name in _TIME_OPTIONS:
        value = getattr(old.input, name)
        if value not in (None, getattr(new.input, name)):
            raise InputError(
                f"the log's times are read with {new.section} {name} = {quoted(value)}. "
                "Train it with that, or start a new state folder."
            )
    if old.input.decimal == "," != new.input.decimal:
        raise InputError(
            f'numbers in text are read from the log with {new.section} decimal = ",". '
            "Train it with that, or start a new state folder."
        )
    if old.input.time_zone != new.input.time_zone:  # a first one would move times that were read
        raise InputError(
            f"the log's times are read with no {new.section} time_zone. "
            "Train it without one, or start a new state folder."
        )


def _review_gaps(log: Log, source: str | None, gaps: Gaps) -> list[str]:
    """Gives the warnings."""
    one, some = "event", "events"
    if source is not None:
        one, some = f"row of {quoted(source)}", f"rows of {quoted(source)}"
    if not log.has_rows(source):
        return [] if source is None else [f"the log has no {some}, so its windows start empty."]
    if gaps.unseen:
        raise InputError(
            f"it reads {quoted(min(gaps.unseen))}, which no logged {one} has. "
            "Start sending that field first: every field is logged, read or not."
        )
    lacking = [
        f"some logged {some} lack {quoted(name)}, so it is null in them."
        for name in sorted(gaps.lacking)
    ]
    return lacking + dropped_warnings(gaps.dropped, source)


def _catch_up(replay: Replay, log: Log, is_cancelled: Callable[[], bool]) -> None:
    while replay.step(log):
        if is_cancelled():
            raise StorageError("the swap was given up, since the log was closed.")
