"""Builds a model's live state from the log: on a restart, after a failed commit, and for a swap."""

import collections
import itertools
from collections.abc import Iterable

import orjson
import pyarrow as pa

from risq._quoting import quoted
from risq._units import NANOSECONDS, as_duration, nanoseconds_in
from risq._warnings import warn
from risq.durable.errors import split_place
from risq.durable.feed import Feed
from risq.durable.folder import SnapshotFile
from risq.durable.history import History
from risq.durable.log import Log, source_of
from risq.durable.messages import Record
from risq.durable.model import Model
from risq.errors import DamagedFileError, InputError, LateEventError, blaming
from risq.live import Live

# Small enough that the thread which serves requests never waits long for the interpreter.
_STEP = 256
_NO_MEMORY_LIMIT = 2**62
# Lateness in nanoseconds. Each try keeps more events in memory, and there are at most nine.
_FIRST_RETRY, _RETRY_FACTOR, _ANY_LATENESS = NANOSECONDS["h"], 8, 2**64


class Gaps:
    """Where one table's logged rows fall short of what a model reads."""

    def __init__(self, feed: Feed) -> None:
        self._feed = feed
        self._nulls = {name: None for name, field in feed.fields.items() if not field.optional}
        self.lacking: set[str] = set()
        self.unseen = set(self._nulls)
        self.dropped: collections.Counter[str] = collections.Counter()

    def read_history(self, log: Log) -> pa.Table | None:
        history = History(log, self._feed)
        self.lacking = history.lacks(self._feed.fields.keys() & self._feed.needed)
        self.unseen -= set(history.schema.names)
        return history.table()

    def fill(self, rows: list[Record]) -> None:
        required = self._nulls.keys()
        for place, row in enumerate(rows):
            if self.unseen:
                self.unseen.difference_update(row)
            if not row.keys() >= required:
                self.lacking |= required - row.keys()
                rows[place] = self._nulls | row


class Replay:
    """What was accepted once must be accepted again, whatever the clock and the options are now.
    So limits are lifted, and the lateness is the longest that the log has known. A model with
    no windows takes events in any order, so if one is late even so, it starts again with more.

    A field that the model reads and an event lacks is null, as it is in an export. So is a
    value that it cannot read. The rows of a source that it does not read are passed over.
    """

    def __init__(
        self,
        log: Log,
        model: Model,
        live: Live | None = None,
        after: int = 0,
        *,
        is_trial: bool = False,
    ) -> None:
        """A trial is of a model or a history not yet accepted, and keeps to the memory limit."""
        self.model = model
        self._lateness = _longest_lateness(log, model)
        self._memory_limit = model.options["memory_limit"] if is_trial else _NO_MEMORY_LIMIT
        self._begin(log, live, after)

    def _begin(self, log: Log, live: Live | None, after: int) -> None:
        model = self.model
        self.position = after
        self.gaps = {name: Gaps(feed) for name, feed in model.feeds.items()}
        options: Record = {
            "lateness": as_duration(self._lateness),
            "max_ahead": None,
            "max_gap": None,
            "memory_limit": self._memory_limit,
        }
        if live is None:
            tables = {name: gaps.read_history(log) for name, gaps in self.gaps.items()}
            sources = {name: table for name, table in tables.items() if name and table is not None}
            with blaming("the history"):
                live = model.scorer.live(tables[None], sources=sources, **options)
        else:
            live.swap(model.scorer)
            live.configure(**options)
        self.live = live

    def step(self, log: Log) -> bool:
        """Replays some whole requests, and says whether more may follow."""
        end = log.last_position()
        entries = log.requests(self.position, _STEP)
        for kind, run in itertools.groupby(entries, lambda entry: entry.kind):
            if (feed := self.model.feeds.get(source_of(kind))) is None:
                continue
            records = orjson.loads(f"[{','.join(entry.body for entry in run)}]")
            dropped = self.gaps[feed.source].dropped
            records = [feed.meaning.of_logged(each, dropped) for each in records]
            if kind == "label":
                self._report(records)
            elif not self._observe(feed, records):
                self._lateness = max(_FIRST_RETRY, self._lateness * _RETRY_FACTOR)
                del self.live  # so that two are never in memory
                self._begin(log, None, 0)
                return True
        if entries:
            self.position = entries[-1].position
        if len(entries) < _STEP:  # the rest, up to `end`, were not requests
            self.position = max(self.position, end)
        return len(entries) >= _STEP

    def finish(self, log: Log) -> Live:
        while self.step(log):
            pass
        self.model.configure(self.live)
        return self.live

    def _report(self, reports: list[Record]) -> None:
        """Some may have been outcomes only for an earlier model."""
        outcomes = self.model.outcomes.uses.keys()
        with blaming("a logged label"):
            self.live._apply_reports([each for each in reports if not outcomes.isdisjoint(each)])

    def _observe(self, feed: Feed, events: list[Record]) -> bool:
        """False if one is too late."""
        self.gaps[feed.source].fill(events)
        try:
            self.live.observe(events, source=feed.source)
        except InputError as error:
            if isinstance(error, LateEventError) and self._lateness < _ANY_LATENESS:
                return False
            place, problem = split_place(error)
            which = f"a logged row of {quoted(feed.source)}"
            if feed.source is None:
                which = f"the logged event {quoted(events[place].get(self.model.id))}"
            raise InputError(f"{which}: {problem}") from None
        return True


def _longest_lateness(log: Log, model: Model) -> int:
    known: Iterable[Record] = [model.options, *(each["live"] for each in log.records_of("options"))]
    return max(nanoseconds_in(options["lateness"]) for options in known)


def from_snapshot(log: Log, file: SnapshotFile, model: Model) -> tuple[Live, int] | None:
    """The state at the end of the log and the snapshot's position, or None if it is of no use."""
    try:
        position, received, saved = file.read()
        if log.received(position) != received:
            raise DamagedFileError("it was taken from another log, or is ahead of this one")
        if log.last_piece() > position:
            raise DamagedFileError("it was taken before the history was added")
        live = Live.from_bytes(saved, device=model.scorer.device, n_jobs=model.scorer.n_jobs)
        del saved
        if not model.can_take_over(live):
            return None
        return Replay(log, model, live, position).finish(log), position
    except (OSError, DamagedFileError, InputError) as error:
        if any(map(log.has_rows, model.feeds)):
            reason = getattr(error, "strerror", None) or str(error).rstrip(".")
            warn(f"{file.path}: {reason}. Replaying the whole log instead.")
        return None
