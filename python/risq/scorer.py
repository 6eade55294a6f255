"""Features and a model as one thing: events in, scores out."""

import copy
import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self, TypeAlias

from risq._arguments import checked_flag, meaning_of, whole_number
from risq._frames.arrays import array_like
from risq._frames.convert import Needs, as_frame
from risq._limits import MemoryLimit, checkpoints, limit_in_bytes, limited
from risq._models.options import read_options
from risq._native import (
    FilePath,
    Handle,
    call,
    call_settings,
    create,
    decode,
    decode_optional,
    encode,
    encode_path,
    ffi,
    lib,
    listed,
    listed_texts,
    new_struct,
    operation,
    receiving,
    saved_bytes,
)
from risq._quoting import name_in_expression
from risq._scoring.notes import DECISION_NOTE, as_note, checked_thresholds, from_note
from risq._scoring.settings import CALIBRATIONS, KINDS, Settings
from risq.errors import InputError
from risq.features import Features, as_sources, uses_by_name, uses_by_source
from risq.frame import Column, Frame

if TYPE_CHECKING:
    from risq.estimator import Estimator
    from risq.live import Live

Sources: TypeAlias = Mapping[str, object] | None
"""The tables that features read with from=, by name."""

_PROBABILITIES = ("binary:logistic", "reg:logistic")
_PARTS = {"all": lib.RISQ_PART_ALL, "train": lib.RISQ_PART_TRAIN, "test": lib.RISQ_PART_TEST}


@dataclasses.dataclass(frozen=True)
class Report:
    """What fitting found. The metrics are on the test rows, and None where they do not apply."""

    train_rows: int
    train_positives: int
    test_rows: int
    test_positives: int
    auc: float | None
    average_precision: float | None
    ks: float | None
    log_loss: float | None
    rmse: float | None
    mae: float | None
    model_rows: int
    """The training rows that the model learned from: all, unless it is calibrated."""
    calibration_rows: int


class ScoredExamples(NamedTuple):
    """Events as a scorer's model sees them, on the device that they were on."""

    features: Frame
    labels: Column
    """Null where they are unknown."""
    weights: Column | None
    scores: Column
    rows: Column
    """Each one's place among the events, from 0."""


def scored_examples(features: Handle, rows: Handle) -> ScoredExamples:
    found = Frame._wrap(rows)
    weights = found["weight"] if "weight" in found.columns else None
    return ScoredExamples(
        Frame._wrap(features), found["label"], weights, found["score"], found["row"]
    )


def _read_report(report: Handle) -> Report:
    values = (getattr(report, field.name) for field in dataclasses.fields(Report))
    known: list[Any] = [None if math.isnan(value) else value for value in values]
    return Report(*known)


def _first_chosen(name: str, default: Any, *parts: object) -> Any:
    chosen = (getattr(part, name, default) for part in parts)
    return next((value for value in chosen if value != default), default)


def _as_it_is_now(argument: object) -> object:
    if isinstance(argument, Mapping):
        return dict(argument)
    is_mutable = isinstance(argument, list) or hasattr(argument, "get_params")
    return copy.copy(argument) if is_mutable else argument


def _merged_times(ours: Mapping[str, str], theirs: Mapping[str, str]) -> dict[str, str]:
    for name, time in ours.items():
        if theirs.get(name, time) != time:
            raise InputError(
                f'the time of source "{name}" is "{time}" here but "{theirs[name]}" in the features'
            )
    return {**theirs, **ours}


class Scorer:
    """Computes features, fits a model to them and scores events, with the data on one device.

    `model` is an estimator, of which only the parameters are used, or a dict that is like a job's
    [model]. `search` is like its [search]. Unless `device`, `n_jobs` and `memory_limit` are given,
    they are the model's or else the features'; none of them is saved. A feature that could leak an
    outcome is refused here, before any data is read. docs/python.md describes every argument.
    """

    report_: Report
    device_: str
    memory_limit: MemoryLimit = None
    n_gpus: int | None = None

    def __init__(
        self,
        features: Features | Mapping[str, str] | list[str] | None = None,
        model: "Estimator | Mapping[str, object] | None" = None,
        *,
        label: str,
        time: str | None = None,
        source_times: Mapping[str, str] | None = None,
        id: str | None = None,
        weight: str | None = None,
        keep_columns: bool = False,
        ignore: Sequence[str] = (),
        categories: Sequence[str] = (),
        outcome_delay: str | None = None,
        outcome_columns: Sequence[str] = (),
        outcome_defaults: Mapping[str, float | str] | None = None,
        train_where: str | None = None,
        test_where: str | None = None,
        hold_out: bool = False,
        random_state: int = 0,
        search: Mapping[str, object] | None = None,
        calibration: str | None = None,
        calibration_share: float | None = None,
        thresholds: Mapping[str, float] | None = None,
        notes: Mapping[str, str] | None = None,
        memory_limit: MemoryLimit = None,
        device: str | None = None,
        n_jobs: int | None = None,
        n_gpus: int | None = None,
    ) -> None:
        given = {name: each for name, each in locals().items() if name != "self"}
        self.device: str = device or _first_chosen("device", "auto", model, features)
        self.n_jobs = _first_chosen("n_jobs", None, model, features) if n_jobs is None else n_jobs
        self.n_gpus = _first_chosen("n_gpus", None, model) if n_gpus is None else n_gpus
        if memory_limit is None and isinstance(features, Features):
            memory_limit = features.memory_limit
        limit_in_bytes(memory_limit)
        self.memory_limit = memory_limit
        if not isinstance(source_times, Mapping | None):
            raise InputError("source_times must be a dict from sources to columns")
        if isinstance(features, Features):
            if time and features.time and time != features.time:
                raise InputError(f'time is "{time}" here but "{features.time}" in the features')
            source_times = _merged_times(source_times or {}, features.source_times)
            time, features = time or features.time, features.expressions
        if isinstance(features, list) and features and all(isinstance(n, str) for n in features):
            features = {name: name_in_expression(name) for name in features}
        if not isinstance(features, Mapping | None):
            raise InputError(
                "features must be a risq.Features, a dict of expressions, or a list of columns"
            )

        settings = Settings()
        settings.set_named_texts("features", features or {})
        settings.set_named_texts("source_times", source_times or {})
        settings.set_texts(label=label, time=time, id=id, weight=weight)
        settings.options.keep_columns = checked_flag(keep_columns, "keep_columns")
        settings.set_names("ignore", ignore)
        settings.set_names("categories", categories)
        settings.set_texts(outcome_delay=outcome_delay)
        settings.set_names("outcome_columns", outcome_columns)
        settings.set_outcome_defaults(outcome_defaults or {})
        settings.set_texts(train_where=train_where, test_where=test_where)
        settings.options.hold_out = checked_flag(hold_out, "hold_out")
        settings.options.random_state = whole_number(random_state, "random_state")
        if search is not None:
            settings.set_search(search, model if isinstance(model, Mapping) else ())
        settings.set_calibration(calibration, calibration_share)
        thresholds = checked_thresholds({} if thresholds is None else thresholds)
        settings.set_named_texts("notes", {**(notes or {}), **as_note(DECISION_NOTE, thresholds)})
        with operation(self.device, self.n_jobs):
            settings.set_model(model)
            self._handle = create("scorer", lib.risq_scorer_create, settings.options)
        self._require_reachable(thresholds)
        self._arguments = {name: _as_it_is_now(each) for name, each in given.items()}

    def _require_reachable(self, thresholds: Mapping[str, float]) -> None:
        for name, value in thresholds.items():
            if not 0 <= value <= 1 and self._gives_probabilities():
                raise InputError(
                    f"the {name} threshold is {value:g}, but scores are probabilities from 0 to 1"
                )

    @classmethod
    def _around(cls, handle: Handle, device: str, n_jobs: int | None) -> Self:
        made = cls.__new__(cls)
        made._handle, made.device, made.n_jobs = handle, device, n_jobs
        return made

    def _fit(self, events: object, sources: Sources, function: Any, *results: Handle) -> None:
        with limited(self.memory_limit), operation(self.device, self.n_jobs) as usage:
            fresh = create("scorer", lib.risq_scorer_create, self._settings)
            frame = self._as_read(as_frame(events, Needs(_inputs_of(fresh), self.keeps)))
            others = self._as_sources(sources)
            report = new_struct("risq_report")
            with receiving("scorer") as (place, fitted):
                arguments = (fresh, frame, others, len(others), place, report, *results)
                call(function, *arguments, main=True)
        self._handle, self.report_, self.device_ = fitted[0], _read_report(report), usage.device

    def fit(
        self,
        events: object,
        *,
        sources: Sources = None,
        checkpoint: FilePath | None = None,
        checkpoint_seconds: float | None = None,
        resume: bool = False,
    ) -> Self:
        """Sets `report_`, and `device_` to where it ran.

        Boosting writes its trees so far to the file `checkpoint`, by default every 60 seconds. With
        `resume` it goes on from that file, if there is one, to the model of an unbroken fit. The
        file is left for the caller to remove once the model is saved.
        """
        if self.n_gpus is not None:
            from risq.dask._scorers import Guard, fit_on_gpus

            guard = Guard.of(checkpoint, checkpoint_seconds, resume)
            return fit_on_gpus(self, events, sources, guard)
        with call_settings(checkpoint=self._checkpoints(checkpoint, checkpoint_seconds, resume)):
            self._fit(events, sources, lib.risq_scorer_fit_with, ffi.NULL)
        return self

    def _checkpoints(self, path: FilePath | None, seconds: float | None, resume: bool) -> Handle:
        if path is not None and self.kind != "boosted":
            raise InputError(f'only boosting writes checkpoints, and the model is "{self.kind}".')
        return checkpoints(path, seconds, resume)

    def fit_predict(self, events: object, *, sources: Sources = None) -> Any:
        """As fit and then predict, usually without computing the features twice."""
        if self.n_gpus is not None:
            return self.fit(events, sources=sources).predict(events, sources=sources)
        with receiving("column") as (place, scores):
            self._fit(events, sources, lib.risq_scorer_fit_with, place)
        return array_like(events, Column._wrap(scores[0]))

    def _fit_parts(
        self,
        events: object,
        sources: Sources,
        samples: tuple[int, int],
        function: Any = lib.risq_scorer_fit_parts,
    ) -> list[ScoredExamples]:
        """Fits, and gives the training and the test examples, as a risq_parts has them."""
        parts = new_struct("risq_parts", samples=samples)
        try:
            self._fit(events, sources, function, parts)
        finally:
            places = [*parts.features, *parts.rows]
            frames = [ffi.gc(each, lib.risq_frame_free) for each in places if each]
        return [scored_examples(*frames[part::2]) for part in range(2)]

    def _needs(self) -> Needs:
        inputs = self.inputs
        required = [name for name in inputs if name != self.id and not self.is_outcome(name)]
        return Needs(required, inputs.__contains__)

    def _as_read(self, frame: Handle, source: str | None = None) -> Handle:
        """With the job's null_values and time_zone applied, as they are in a file and live."""
        notes = "".join(self.notes.values())
        if '"time_zone"' not in notes and '"null_values"' not in notes:
            return frame  # and pyarrow stays unloaded
        from risq._live.times import TimeReader
        from risq._scoring.blanks import with_blanks
        from risq._scoring.sources import input_of
        from risq.files.sentinels import Sentinels

        options = input_of(self.notes, source)
        return TimeReader(options).in_zone(with_blanks(frame, Sentinels(options.null_values)))

    def _as_sources(self, sources: Sources) -> list[tuple[Handle, Handle]]:
        frames = as_sources(sources, self.sources)
        return [(name, self._as_read(frame, decode(name))) for name, frame in frames]

    def _scoring(
        self, events: object, history: object, sources: Sources, needs: Needs | None = None
    ) -> tuple[object, ...]:
        """The first arguments of the C calls that score. `needs` are the events'."""
        usual = self._needs()
        frames = (
            self._as_read(as_frame(events, needs or usual)),
            ffi.NULL if history is None else self._as_read(as_frame(history, usual)),
        )
        others = self._as_sources(sources)
        return (self._handle, *frames, others, len(others))

    def predict(self, events: object, *, history: object = None, sources: Sources = None) -> Any:
        """A score for each event. Windows also see `history`, as if its rows came first."""
        with limited(self.memory_limit), operation(self.device, self.n_jobs):
            arguments = self._scoring(events, history, sources)
            scores = create("column", lib.risq_scorer_predict_with, *arguments, main=True)
            return array_like(events, Column._wrap(scores))

    def reasons(
        self, events: object, most: int = 4, *, history: object = None, sources: Sources = None
    ) -> Frame:
        """Each event's score, and the features that raise it most, as live scoring gives them.

        The columns are score, reason_1, contribution_1, reason_2 ... They are null where fewer
        features raise the score.
        """
        with limited(self.memory_limit), operation(self.device, self.n_jobs):
            arguments = (*self._scoring(events, history, sources), whole_number(most, "most"))
            return Frame._result(lib.risq_scorer_reasons, *arguments)

    def examples(
        self,
        events: object,
        *,
        history: object = None,
        sources: Sources = None,
        part: Literal["all", "train", "test"] = "all",
    ) -> ScoredExamples:
        """The features, labels and scores of all events, or of those in one part of the split."""
        chosen = meaning_of(part, "part", _PARTS)
        with limited(self.memory_limit), operation(self.device, self.n_jobs):
            fresh = create("scorer", lib.risq_scorer_create, self._settings)
            read = self.inputs | _inputs_of(fresh)
            needs = Needs(self._needs()[0], read.__contains__)
            arguments = (*self._scoring(events, history, sources, needs), chosen)
            with receiving("frame") as (first, features), receiving("frame") as (second, rows):
                call(lib.risq_scorer_examples, *arguments, first, second, main=True)
            return scored_examples(features[0], rows[0])

    def with_notes(self, notes: Mapping[str, str]) -> Self:
        """A scorer that shares this one's model, and has these notes as well as its own."""
        settings = Settings()
        settings.set_named_texts("notes", {**self.notes, **notes})
        given = (settings.options.notes, settings.options.note_count)
        handle = create("scorer", lib.risq_scorer_with_notes, self._handle, *given)
        made = self._around(handle, self.device, self.n_jobs)
        vars(made).update(vars(self), _handle=handle)
        return made

    def live(
        self,
        history: object = None,
        *,
        sources: Sources = None,
        device: str | None = None,
        n_jobs: int | None = None,
        **options: object,
    ) -> "Live":
        """Starts scoring events as they arrive, after those of the table `history`.

        A source that `sources` leaves out starts empty.

        The options are lateness, max_ahead, max_gap and memory_limit (docs/live.md). Those that
        are not given are the job's, as `device` and `n_jobs` are this scorer's.
        """
        from risq.live import Live

        n_jobs = self.n_jobs if n_jobs is None else n_jobs
        return Live._start(self, history, sources, options, device or self.device, n_jobs)

    def save(self, path: FilePath) -> None:
        """Writes a file for risq.load. It holds no code and does not depend on the device."""
        call(lib.risq_scorer_save, self._handle, encode_path(path))

    @property
    def _settings(self) -> Handle:
        return lib.risq_scorer_settings(self._handle)

    def _text_setting(self, field: str) -> str | None:
        return decode_optional(getattr(self._settings, field))

    @property
    def label(self) -> str:
        """The expression that the model learns to predict."""
        return decode(self._settings.label)

    @property
    def time(self) -> str | None:
        """The column that orders the events."""
        return self._text_setting("time")

    @property
    def id(self) -> str | None:
        """The column that names each event."""
        return self._text_setting("id")

    @property
    def weight(self) -> str | None:
        """The column of the events' weights in training."""
        return self._text_setting("weight")

    @property
    def expressions(self) -> dict[str, str]:
        """Each feature's, by its name. Kept columns are not among them."""
        return _read_named_texts(self._settings.features, self._settings.feature_count)

    @property
    def notes(self) -> dict[str, str]:
        """Texts that are saved with it, by name."""
        return _read_named_texts(self._settings.notes, self._settings.note_count)

    @property
    def thresholds(self) -> dict[str, float]:
        """The scores from which a live decision is "review" or "decline"."""
        return from_note(self.notes, DECISION_NOTE, checked_thresholds)

    @property
    def kind(self) -> str:
        """Of the model, as a job names it."""
        kind = decode(self._settings.model_kind)
        return next((name for name, known in KINDS.items() if known == kind), kind)

    @property
    def calibration(self) -> str | None:
        """Its method: "platt", "isotonic" or None."""
        method = self._settings.calibration
        return next((name for name, known in CALIBRATIONS.items() if known == method), None)

    @property
    def search(self) -> dict[str, object] | None:
        """The search's settings, with defaults filled in and values as their texts."""
        settings = self._settings
        if not settings.search_axis_count:
            return None
        found: dict[str, object] = {
            decode(axis.name): [decode(text) for text in axis.values[0 : axis.count]]
            for axis in settings.search_axes[0 : settings.search_axis_count]
        }
        if settings.search_trials:
            found["trials"] = settings.search_trials
        metric = decode(settings.search_metric)
        return found | {
            "folds": settings.search_folds,
            "metric": metric,
            "seed": settings.search_seed,
        }

    @property
    def search_results(self) -> Frame | None:
        """A row a candidate, the best first: its options, and the metric's mean, std and folds."""
        if not (table := lib.risq_scorer_search_results(self._handle)):
            return None
        return Frame._wrap(create("frame", lib.risq_frame_move, table, device="cpu"))

    @property
    def model_options(self) -> dict[str, object]:
        """After a search, those of its winner."""
        return read_options(decode(self._settings.model_kind), self._settings.model_options)

    @property
    def _model(self) -> Handle:
        """The fitted C model, which keeps the scorer alive."""
        scorer = self._handle
        if not (model := lib.risq_scorer_model(scorer)):
            raise AttributeError("the scorer is not fitted")
        return ffi.gc(model, lambda _model: scorer)

    @property
    def model(self) -> "Estimator":
        """The fitted model as an estimator, which reads the features that `examples` gives."""
        from risq.loading import estimator_for

        estimator: Estimator = estimator_for(self._model, self.device, self.n_jobs)
        return estimator

    @property
    def feature_names_(self) -> list[str]:
        """What the fitted model reads, kept columns included."""
        return listed_texts(lib.risq_model_features, self._model)

    @property
    def inputs(self) -> dict[str, int]:
        """Columns, each with the RISQ_USE_* flags that say how it is read.

        Before fitting: those that fitting needs, apart from kept ones. After it: the id and those
        that scoring reads.
        """
        return _inputs_of(self._handle)

    @property
    def sources(self) -> dict[str, dict[str, int]]:
        """The tables that are read with from=, each with its own `inputs`."""
        return uses_by_source(listed(lib.risq_scorer_sources, self._handle))

    @property
    def source_times(self) -> dict[str, str]:
        """The time column of every source."""
        described = listed(lib.risq_scorer_sources, self._handle)
        return {decode(each.name): decode(each.time) for each in described}

    def keeps(self, column: str) -> bool:
        """Whether fitting would take a column of this name as a feature, as it is."""
        return bool(lib.risq_scorer_keeps(self._handle, encode(column, "a column's name")))

    def is_outcome(self, column: str) -> bool:
        """Whether it is known only later, so that scoring can do without it."""
        return bool(lib.risq_scorer_is_outcome(self._handle, encode(column, "a column's name")))

    def _named_columns(self) -> dict[str, int]:
        """Every column that the job names, with the RISQ_USE_* flags of how fitting reads it."""
        settings = self._settings
        lists = (
            (settings.outcome_columns, settings.outcome_column_count),
            (settings.ignore, settings.ignore_count),
            (settings.categories, settings.category_count),
        )
        named = {decode(names[i]): 0 for names, count in lists for i in range(count)}
        return named | _inputs_of(create("scorer", lib.risq_scorer_create, settings))

    def _is_classifier(self) -> bool:
        return bool(lib.risq_scorer_is_classifier(self._handle))

    def _gives_probabilities(self) -> bool:
        if self.kind == "boosted":
            return self.model_options["objective"] in _PROBABILITIES
        return self._is_classifier()

    def _outcomes(self) -> dict[str, int]:
        return {name: use for name, use in self._named_columns().items() if self.is_outcome(name)}

    def __getstate__(self) -> dict[str, Any]:
        """Only a fitted scorer has bytes to save. Any other is made again from its arguments."""
        state = {**vars(self), "_handle": None}
        if not lib.risq_scorer_model(self._handle):
            return state | {"_arguments": self._arguments | {"notes": self.notes}}
        state.pop("_arguments", None)
        return state | {"_handle": saved_bytes(lib.risq_scorer_to_bytes, self._handle)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if (saved := state["_handle"]) is None:
            handle = Scorer(**state["_arguments"])._handle
        else:
            handle = create("scorer", lib.risq_scorer_from_bytes, saved, len(saved))
        vars(self).update(state, _handle=handle)

    def __repr__(self) -> str:
        state = "fitted" if lib.risq_scorer_model(self._handle) else "not fitted"
        return f"<risq.Scorer of {self.label!r}, {state}>"


def _inputs_of(scorer: Handle) -> dict[str, int]:
    return uses_by_name(listed(lib.risq_scorer_inputs, scorer))


def _read_named_texts(items: Handle, count: int) -> dict[str, str]:
    return {decode(items[i].name): decode(items[i].text) for i in range(count)}
