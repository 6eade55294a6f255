"""A scorer as the log knows it: its bytes, their checksum, and the answers that it gives."""

import dataclasses
import hashlib
from pathlib import Path
from typing import Any

import pyarrow as pa

from risq._live_settings import nanoseconds_in
from risq._native import create, lib, operation
from risq.durable.meaning import Meaning
from risq.durable.messages import Record, Reply
from risq.durable.outcomes import Outcomes
from risq.errors import DamagedFileError, FileError, InputError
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
        self.input = InputOptions.from_notes(self.scorer.notes)
        self.outcomes = Outcomes(self.scorer)
        # With no events, it checks the options and fills in their defaults.
        self._empty = empty = self.scorer.live(**overrides.live_options)
        empty.thresholds = empty.thresholds | overrides.thresholds
        self.meaning = Meaning(self.scorer, self.input)
        self.id, self.fields = empty.id, empty.fields
        self.options, self.thresholds = empty.options, empty.thresholds

    def can_take_over(self, live: Live) -> bool:
        """Whether a replay would give no more. A shorter lateness has let go of events."""
        ours, theirs = (nanoseconds_in(each["lateness"]) for each in (self.options, live.options))
        words = InputOptions.from_notes(live.scorer.notes).null_values
        has_same_nulls = set(words or ()) == set(self.input.null_values or ())
        return live.suits(self.scorer) and ours <= theirs and has_same_nulls

    def can_follow(self, other: "Model") -> bool:
        return self.can_take_over(other._empty)

    def configure(self, live: Live) -> None:
        live.configure(**self.options)
        live.thresholds = self.thresholds

    def warn_of_cold_start(self) -> None:
        """A batch of one event with no history gives the warning, if there are windows."""
        if (time := self.scorer.time) in self.fields:
            nulls = {name: pa.nulls(1) for name in self.fields}
            self.scorer.predict(pa.table(nulls | {time: pa.array([0], pa.timestamp("s"))}))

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


def read_model(path: Path, overrides: Overrides) -> Model:
    try:
        return Model(path.read_bytes(), overrides)
    except OSError as error:
        raise FileError(f"{path}: cannot be read: {error.strerror}.") from None
    except (DamagedFileError, InputError) as error:
        raise type(error)(f"{path}: {error}") from None
