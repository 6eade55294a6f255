"""Scoring events as they arrive, with the bits of a batch run. docs/live.md has the rules."""

import functools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self, TypeAlias, cast, overload

import numpy as np
from numpy.typing import NDArray

from risq._arguments import whole_number
from risq._forks import lock_for
from risq._frames.arrays import array_like
from risq._frames.convert import Needs, as_frame, is_from
from risq._live.answers import Answer, Decision, FeatureNames, Reason
from risq._live.tables import Field, Kind, Source, Table
from risq._live.values import Encoder, is_class_or_null
from risq._native import (
    FilePath,
    Handle,
    call,
    create,
    decode,
    decode_optional,
    encode_optional,
    encode_path,
    error_of,
    ffi,
    lib,
    listed,
    new_struct,
    operation,
    plain_context,
    receiving,
    saved_bytes,
    with_defaults,
)
from risq._quoting import counted, quoted, suggestion
from risq._scoring.notes import (
    DURATIONS,
    LIVE_NOTE,
    Options,
    checked_options,
    checked_thresholds,
    from_note,
)
from risq._scoring.sources import require_source, source_from_notes
from risq.errors import InputError, OutOfMemoryError, placed
from risq.features import as_sources
from risq.files.options import InputOptions
from risq.frame import Column
from risq.scorer import Scorer, Sources

__all__ = ["Answer", "Field", "Kind", "Live", "Reason", "State"]

Event: TypeAlias = Mapping[str, Any]

_DOUBLES = ffi.typeof("double[]")
_MOST_UNWATCHED = 4096  # events in a call that is too brief to report progress
_NO_TIME = -(2**63)


class State(NamedTuple):
    """How much a Live has seen and how much it holds. Sizes are in bytes."""

    events: int
    held_events: int
    keys: int
    bytes: int
    card_bytes: int
    latest_time: int | None
    """Nanoseconds since 1970, or None before the first event."""
    source_rows: int
    held_source_rows: int


def _c_options(options: Options) -> tuple[Handle, list[Handle]]:
    """With the texts that they point to."""
    made = with_defaults("live")
    texts = []
    for name, value in options.items():
        if name in DURATIONS:
            texts.append(value := encode_optional(value, name))
        setattr(made, name, value)
    return made, texts


def _handle_of(scorer: object) -> Handle:
    if not isinstance(scorer, Scorer):
        raise InputError(f"expected a fitted risq.Scorer, not {type(scorer).__name__}")
    return scorer._handle


def _as_event(events: Any) -> Event | None:
    if isinstance(events, Mapping):
        return events
    return dict(events.items()) if is_from(events, "pandas", "Series") else None


def _as_events(events: object) -> Sequence[Event] | None:
    """None for what can only be a table."""
    if (event := _as_event(events)) is not None:
        return (event,)
    return events if isinstance(events, list | tuple) else None


def _require_list(events: object, what: str) -> None:
    if not isinstance(events, Sequence) or isinstance(events, str):
        raise InputError(f"{what} must be a list of dicts, not {type(events).__name__}")


class Live:
    """A fitted scorer, and the part of the history that its windows can still see.

    It comes from `Scorer.live`, or from `risq.load` of a snapshot. An event is a dict of fields.
    A call that is refused changes nothing. Threads may share it, and take turns.
    """

    device: str
    n_jobs: int | None

    def __init__(self) -> None:
        raise TypeError("a Live comes from a fitted scorer: scorer.live()")

    @classmethod
    def _start(
        cls,
        scorer: Scorer,
        history: object,
        sources: Sources,
        options: Options,
        device: str,
        n_jobs: int | None,
    ) -> Self:
        options = from_note(scorer.notes, LIVE_NOTE, checked_options) | checked_options(options)
        settings, _texts = _c_options(options)

        @functools.cache
        def empty() -> Live:
            """It tells which fields are times."""
            return cls._start(scorer, None, None, options, device, n_jobs)

        frame = ffi.NULL if history is None else empty()._frame_of(history)
        with operation(device, n_jobs):
            tables = [
                (name, empty()._source(decode(name)).as_read(rows))
                for name, rows in as_sources(sources, scorer.sources)
            ]
            arguments = (scorer._handle, frame, tables, len(tables), settings)
            handle = create("live", lib.risq_live_create_with, *arguments, main=True)
        return cls._around(handle, device, n_jobs)

    @classmethod
    def _around(cls, handle: Handle, device: str, n_jobs: int | None) -> Self:
        made = cls.__new__(cls)
        made._open(handle, device, n_jobs)
        return made

    def _open(self, handle: Handle, device: str, n_jobs: int | None) -> None:
        self._handle, self.device, self.n_jobs = handle, device, n_jobs
        self._lock = lock_for(self)
        self._context = plain_context(device, n_jobs)
        self._score = ffi.new(_DOUBLES, 1)
        self._read_scorer()

    def _read_scorer(self) -> None:
        """Keeps what each event would otherwise have to ask the library."""
        shared = lib.risq_scorer_retain(lib.risq_live_scorer(self._handle))
        self._scorer_handle = ffi.gc(shared, lib.risq_scorer_free)
        scorer = self.scorer
        self.thresholds = scorer.thresholds
        self._id = decode(lib.risq_live_id(self._handle))
        options = InputOptions.from_notes(scorer.notes)
        self._table = table = Table(listed(lib.risq_live_fields, self._handle), options, self._id)
        self._sources = {name: Source(self._handle, name, scorer.notes) for name in scorer.sources}
        self._events = table.encoder_of([self._id, *table.fields], "event")
        self._outcomes = list(scorer._outcomes())
        is_binary = scorer.label in self._outcomes and scorer._is_classifier()
        self._binary_label = scorer.label if is_binary else None
        self._reports = table.encoder_of([self._id, *self._outcomes], "report")
        self._features = FeatureNames(lib.risq_scorer_model(shared))

    def _run(self, function: Any, encoder: Encoder, events: Sequence[Event], *out: Handle) -> None:
        """The caller holds the lock."""
        array, _held = encoder.encode(events)
        if len(events) > _MOST_UNWATCHED:
            with operation(self.device, self.n_jobs):
                call(function, self._handle, array, len(events), *out)
        elif status := function(self._context, self._handle, array, len(events), *out):
            raise error_of(status, self._context)

    def _scores(self, function: Any, events: Sequence[Event]) -> NDArray[np.float64]:
        scores = np.empty(len(events))
        with self._lock:
            self._run(function, self._events, events, ffi.from_buffer(_DOUBLES, scores), ffi.NULL)
        return scores

    def _one_score(self, function: Any, event: Event) -> float:
        with self._lock:
            self._run(function, self._events, (event,), self._score, ffi.NULL)
            score: float = self._score[0]
        return score

    @overload
    def score(self, events: Event) -> float: ...
    @overload
    def score(self, events: object) -> Any: ...
    def score(self, events: object) -> Any:
        """Scores a dict, a list of them or a table, which then joins the history."""
        if (event := events if type(events) is dict else _as_event(events)) is not None:
            return self._one_score(lib.risq_live_score, event)
        if isinstance(events, list | tuple):
            return self._scores(lib.risq_live_score, events)
        return self._score_table(events, self._frame_of(events), ffi.NULL)

    @overload
    def peek(self, events: Event) -> float: ...
    @overload
    def peek(self, events: Sequence[Event]) -> NDArray[np.float64]: ...
    def peek(self, events: Event | Sequence[Event]) -> float | NDArray[np.float64]:
        """The score that each would get if it alone came next. The history is unchanged."""
        if (event := _as_event(events)) is not None:
            return self._one_score(lib.risq_live_peek, event)
        _require_list(events, "what is peeked at, if not a dict,")
        return self._scores(lib.risq_live_peek, cast("Sequence[Event]", events))

    def observe(self, events: object, *, source: str | None = None) -> None:
        """Adds a dict, a list of them or a table to the history, without scoring.

        With `source`, they are rows of the table that windows read with from= that name.
        """
        if source is not None:
            self._observe_source(events, source)
            return
        if (rows := _as_events(events)) is not None:
            with self._lock:
                self._run(lib.risq_live_observe, self._events, rows)
            return
        frame = self._frame_of(events)
        with self._lock, operation(self.device, self.n_jobs):
            call(lib.risq_live_observe_frame, self._handle, frame, main=True)

    def _source(self, name: str) -> Source:
        require_source(name, self._sources)
        return self._sources[name]

    def _observe_source(self, given: object, name: str) -> None:
        with self._lock:
            source = self._source(name)
            if (rows := _as_events(given)) is not None:
                self._run(source.observe, source.encoder, rows)
                return
            with operation(self.device, self.n_jobs):
                frame = source.as_read(as_frame(given, Needs(source.fields)))
                call(
                    lib.risq_live_observe_source_frame, self._handle, source.name, frame, main=True
                )

    def answer(
        self,
        events: Sequence[Event],
        *,
        reasons: int = 0,
        features: bool = False,
        peek: bool = False,
    ) -> list[Answer]:
        """As `score` or `peek`, with decisions, and up to `reasons` reasons for each score."""
        if type(events) is not list:
            _require_list(events, "events")
        function = lib.risq_live_peek if peek else lib.risq_live_score
        scores = self._score if len(events) == 1 else ffi.new(_DOUBLES, len(events))
        with self._lock:
            if reasons or features:
                return self._explained(function, events, scores, reasons, features)
            self._run(function, self._events, events, scores, ffi.NULL)
            return [Answer(score, self._decide(score)) for score in scores]

    def _decide(self, score: float) -> Decision | None:
        if not self._thresholds:
            return None
        if score >= self._decline:
            return "decline"
        return "review" if score >= self._review else "approve"

    def _explained(
        self, function: Any, events: Sequence[Event], scores: Handle, reasons: int, features: bool
    ) -> list[Answer]:
        count, width = len(events), len(self._features)
        most = min(whole_number(reasons, "reasons"), width) if reasons else 0
        rows = ffi.new(_DOUBLES, count * width)
        self._run(function, self._events, events, scores, rows)
        try:
            why = self._reasons(rows, count, most) if most else None
        except OutOfMemoryError as error:  # which promises that nothing has changed
            raise MemoryError(f"the events were scored, but not explained: {error}") from None
        return [
            Answer(
                score,
                self._decide(score),
                why[row] if why else None,
                self._features.named(ffi.unpack(rows + row * width, width)) if features else None,
            )
            for row, score in enumerate(scores)
        ]

    def _reasons(self, rows: Handle, count: int, most: int) -> list[list[Reason]]:
        places, shares = ffi.new("int32_t[]", count * most), ffi.new(_DOUBLES, count * most)
        arguments = (self._handle, rows, count, most, places, shares)
        if status := lib.risq_live_reasons(self._context, *arguments):
            raise error_of(status, self._context)
        return self._features.reasons(rows, places, shares, most)

    def _frame_of(self, table: object) -> Handle:
        required, is_input = self.scorer._needs()
        needs = Needs(required, lambda name: is_input(name) or name == self._id)
        with operation(self.device, self.n_jobs):
            return self._table.as_read(as_frame(table, needs))

    def _score_table(self, table: object, frame: Handle, upcoming: Handle) -> Any:
        with self._lock, operation(self.device, self.n_jobs):
            with receiving("column") as (place, scores):
                arguments = (self._handle, frame, upcoming, place, ffi.NULL)
                call(lib.risq_live_score_frame, *arguments, main=True)
            return array_like(table, Column._wrap(scores[0]))

    def score_batches(self, tables: Iterable[object]) -> Iterator[Any]:
        """The scores of each table in turn. A GPU uploads the next while it computes one.

        So each is taken from `tables` a step early, and must not reuse the memory of the last.
        """
        frames = ((table, self._frame_of(table)) for table in tables)
        current = next(frames, None)
        while current:
            try:
                upcoming = next(frames, None)
            except Exception:
                yield self._score_table(*current, ffi.NULL)  # it was taken, and must not be lost
                raise
            yield self._score_table(*current, upcoming[1] if upcoming else ffi.NULL)
            current = upcoming

    def update(self, id: object, /, **outcomes: object) -> bool:
        """Reports outcomes of an earlier event. False if no window holds one with that id."""
        for name in outcomes:
            if name not in self._outcomes:
                advice = suggestion(name, self._outcomes)
                raise InputError(f"{quoted(name)} is not an outcome. {advice}")
        return self.update_many([{**outcomes, self._id: id}])[0]

    def update_many(self, reports: Sequence[Event]) -> list[bool]:
        """As `update`, for dicts that each have the id and some outcomes. All apply, or none."""
        _require_list(reports, "reports")
        if (label := self._binary_label) is not None:
            for place, report in enumerate(reports):
                if isinstance(report, Mapping) and not is_class_or_null(report.get(label)):
                    why = f"field {quoted(label)} must be 0, 1 or None, not {report[label]!r:.60}."
                    raise placed(InputError(why), "report", place, len(reports))
        return self._apply_reports(reports)

    def _apply_reports(self, reports: Sequence[Event]) -> list[bool]:
        """For a log, whose labels were checked by the model of their day."""
        were_held = ffi.new("bool[]", len(reports))
        with self._lock:
            self._run(lib.risq_live_update, self._reports, reports, were_held)
        return list(were_held)

    def suits(self, scorer: Scorer) -> bool:
        """Whether it computes the same features from the same fields, and so can be swapped in."""
        with self._lock:
            return bool(lib.risq_live_suits(self._handle, _handle_of(scorer)))

    def swap(self, scorer: Scorer) -> None:
        """Takes another scorer and its thresholds. The history and the options stay."""
        handle = _handle_of(scorer)
        # Whatever could refuse its notes does so before anything has changed.
        scorer._require_reachable(scorer.thresholds)
        InputOptions.from_notes(scorer.notes)
        for name in scorer.sources:
            source_from_notes(scorer.notes, name)
        with self._lock, operation(self.device, self.n_jobs):
            call(lib.risq_live_swap, self._handle, handle)
            self._read_scorer()

    def configure(self, **options: object) -> None:
        """Changes any of lateness, max_ahead, max_gap and memory_limit."""
        with self._lock:
            settings, _texts = _c_options(self._read_options() | checked_options(options))
            call(lib.risq_live_configure, self._handle, settings)

    def _read_options(self) -> Options:
        settings = lib.risq_live_settings(self._handle)
        texts = {name: getattr(settings, name) for name in DURATIONS}
        durations = {name: decode_optional(text) for name, text in texts.items()}
        return {**durations, "memory_limit": settings.memory_limit}

    @property
    def options(self) -> Options:
        """Those that `configure` changes, with their defaults filled in."""
        with self._lock:
            return self._read_options()

    @property
    def thresholds(self) -> dict[str, float]:
        """The scorer's, unless they have been set since. A snapshot has only the scorer's."""
        return dict(self._thresholds)

    @thresholds.setter
    def thresholds(self, given: Mapping[str, float]) -> None:
        thresholds = checked_thresholds(given)
        self.scorer._require_reachable(thresholds)
        self._review = thresholds.get("review", math.nan)  # which no score reaches
        self._decline = thresholds.get("decline", math.nan)
        self._thresholds = thresholds

    @property
    def scorer(self) -> Scorer:
        """The one in use."""
        return Scorer._around(self._scorer_handle, self.device, self.n_jobs)

    @property
    def id(self) -> str:
        """The field by which reports name an event."""
        return self._id

    @property
    def fields(self) -> dict[str, Field]:
        """Those that an event has, by name."""
        return dict(self._table.fields)

    @property
    def sources(self) -> dict[str, dict[str, Field]]:
        """The fields of each source's rows."""
        return {name: dict(source.fields) for name, source in self._sources.items()}

    @property
    def state(self) -> State:
        """Its counts and sizes now."""
        state = new_struct("risq_live_state")
        with self._lock:
            lib.risq_live_measure(self._handle, state)
        latest = None if state.latest_time == _NO_TIME else state.latest_time
        sizes = (state.events, state.held_events, state.keys, state.bytes, state.card_bytes)
        return State(*sizes, latest, state.source_rows, state.held_source_rows)

    def save(self, path: FilePath) -> None:
        """Writes a snapshot for risq.load: the scorer, the options and the history."""
        with self._lock, operation(self.device, self.n_jobs):
            call(lib.risq_live_save, self._handle, encode_path(path))

    def to_bytes(self) -> bytes:
        """The snapshot that `save` would write."""
        with self._lock, operation(self.device, self.n_jobs):
            return saved_bytes(lib.risq_live_to_bytes, self._handle)

    @classmethod
    def from_bytes(cls, data: bytes, *, device: str = "auto", n_jobs: int | None = None) -> Self:
        """Restores what `to_bytes` gave, set to run on `device`."""
        return cls._around(_restored(data, device, n_jobs), device, n_jobs)

    def __getstate__(self) -> dict[str, Any]:
        settings = {"device": self.device, "n_jobs": self.n_jobs, "thresholds": self.thresholds}
        return {"snapshot": self.to_bytes(), **settings}

    def __setstate__(self, state: dict[str, Any]) -> None:
        device, n_jobs = state["device"], state["n_jobs"]
        self._open(_restored(state["snapshot"], device, n_jobs), device, n_jobs)
        self.thresholds = state["thresholds"]

    def __repr__(self) -> str:
        return f"<risq.Live of {self.scorer.label!r}, after {counted(self.state.events, 'event')}>"


def _restored(data: bytes, device: str, n_jobs: int | None) -> Handle:
    if not isinstance(data, bytes | bytearray | memoryview):
        raise InputError(f"a snapshot is bytes, not {type(data).__name__}")
    buffer = ffi.from_buffer(data)
    with operation(device, n_jobs):
        return create("live", lib.risq_live_from_bytes, buffer, len(buffer))
