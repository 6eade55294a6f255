"""A scorer as the log knows it: its bytes, their checksum, and the answers that it gives."""

import dataclasses
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa

from risq._native import create, file_error, lib, operation
from risq._quoting import quoted
from risq._scoring.sources import input_of, require_source
from risq._units import nanoseconds_in
from risq._warnings import warn
from risq.durable.feed import Feed
from risq.durable.log import Log
from risq.durable.messages import Observe, Record, Reply, Request
from risq.errors import DamagedFileError, InputError, SettingError
from risq.files.options import InputOptions
from risq.live import Answer, Live
from risq.scorer import Scorer


@dataclasses.dataclass(frozen=True)
class Overrides:
    """What a start was given, which holds for every model until the next start."""

    device: str = "auto"
    n_jobs: int | None = None
    thresholds: dict[str, float] = dataclasses.field(default_factory=dict)
    live_options: dict[str, Any] = dataclasses.field(default_factory=dict)


def checksum_of(saved: bytes) -> str:
    return hashlib.sha256(saved).hexdigest()[:12]


class Model:
    def __init__(self, saved: bytes, overrides: Overrides) -> None:
        self.saved = saved
        self.checksum = checksum_of(saved)
        with operation(overrides.device, overrides.n_jobs):
            handle = create("scorer", lib.risq_scorer_from_bytes, saved, len(saved))
        self.scorer = Scorer._around(handle, overrides.device, overrides.n_jobs)
        # With no events, it checks the options and fills in their defaults.
        self._empty = empty = self.scorer.live(**overrides.live_options)
        empty.thresholds = empty.thresholds | overrides.thresholds
        self.events = Feed(empty, None)
        self.sources = {name: Feed(empty, name) for name in empty.sources}
        self.feeds = {feed.source: feed for feed in (self.events, *self.sources.values())}
        self.input, self.meaning = self.events.input, self.events.meaning
        self.outcomes = self.events.outcomes
        self.id, self.fields = empty.id, empty.fields
        self.options, self.thresholds = empty.options, empty.thresholds

    def source(self, name: str) -> Feed:
        require_source(name, self.sources)
        return self.sources[name]

    def ids_in(self, request: Request) -> list[Any]:
        """As they were sent, with None for a record that has none."""
        feed = self.sources.get(request.source) if isinstance(request, Observe) else self.events
        name = None if feed is None else feed.id
        return [each.get(name) if name and isinstance(each, dict) else None for each in request[0]]

    def can_take_over(self, live: Live) -> bool:
        """Whether a replay would give no more. A shorter lateness has let go of events."""
        ours, theirs = (nanoseconds_in(each["lateness"]) for each in (self.options, live.options))
        reads_alike = all(
            _value_options(input_of(live.scorer.notes, name)) == _value_options(feed.input)
            for name, feed in self.feeds.items()
        )
        return live.suits(self.scorer) and ours <= theirs and reads_alike

    def can_follow(self, other: "Model") -> bool:
        return self.can_take_over(other._empty)

    def configure(self, live: Live) -> None:
        live.configure(**self.options)
        live.thresholds = self.thresholds

    def warn_of_cold_start(self, has_rows: Callable[[str | None], bool]) -> None:
        """A batch of one event with no history gives the events' warning, if they need one.

        Each source then has a row before it and one after, so that none is warned of.
        """
        if not has_rows(None) and self.scorer.time in self.fields:
            sources = {name: _null_rows(feed, [-1, 1]) for name, feed in self.sources.items()}
            self.scorer.predict(_null_rows(self.events, [0]), sources=sources)
        for name in self.sources:
            if not has_rows(name):
                warn(
                    f"the source {quoted(name)} starts with no rows, so its windows are empty at "
                    f"first. Pass its latest rows as --source {name}=PATH."
                )

    def reply(self, event: Record, answer: Answer) -> Record:
        reply = {
            "id": event.get(self.id),
            "score": answer.score,
            "decision": answer.decision,
            "model": self.checksum,
        }
        if answer.reasons is not None:
            reply["reasons"] = [reason._asdict() for reason in answer.reasons]
        return reply

    def report(self, live: Live, reports: list[Record]) -> Reply:
        applied = live._apply_reports(list(map(self.meaning.of, reports)))
        return [
            {"id": report[self.id], "applied": was_held}
            for report, was_held in zip(reports, applied, strict=True)
        ]


def _value_options(options: InputOptions) -> tuple[set[str], str | None]:
    """Those that say what a logged value means, and that a swap may change."""
    return set(options.null_values or ()), options.decimal


def _null_rows(feed: Feed, seconds: list[int]) -> pa.Table:
    nulls = {name: pa.nulls(len(seconds)) for name in feed.fields}
    return pa.table(nulls | {feed.time: pa.array(seconds, pa.timestamp("s"))})


def logged_feed(log: Log, source: str | None, end: int) -> Feed | None:
    """A table as the latest model up to `end` to read it did. Later ones may have dropped it."""
    for position in reversed(log.positions_of("model")):
        if position <= end:
            feeds = Model(log.body(position), Overrides(device="cpu")).feeds
            if source in feeds:
                return feeds[source]
    return None


def read_model(path: Path, overrides: Overrides) -> Model:
    try:
        return Model(path.read_bytes(), overrides)
    except OSError as error:
        raise file_error(f"{path}: cannot be read: {error.strerror}.", error.errno) from None
    except SettingError:
        raise
    except (DamagedFileError, InputError) as error:
        raise type(error)(f"{path}: {error}") from None
