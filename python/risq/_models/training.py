"""The one loop of boosting, for the estimators and for risq.xgboost's train and cv."""

import dataclasses
import numbers
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, Self

from risq._arguments import whole_number
from risq._forks import lock_for
from risq._models.c_model import evaluate
from risq._models.examples import Examples, by_row
from risq._models.options import write_options
from risq._native import (
    Handle,
    call,
    create,
    current_hook,
    ffi,
    lib,
    listed_texts,
    next_context,
    operation,
    progress,
)
from risq._progress import on_terminal
from risq.callback import EarlyStopping, EvaluationMonitor, Log, TrainingCallback
from risq.errors import InputError

_TRAINING_ROWS = -1


@dataclasses.dataclass(frozen=True)
class Settings:
    """The options of the kind "boost", and where to run."""

    options: Mapping[str, object]
    device: str = "auto"
    n_jobs: int | None = None

    def replacing(self, **options: object) -> Self:
        return dataclasses.replace(self, options={**self.options, **options})


@dataclasses.dataclass(frozen=True)
class Task:
    """The rows to learn from and to judge by, and the user's functions of them."""

    examples: Examples
    watched: Mapping[str, Examples] = dataclasses.field(default_factory=dict)
    objective: Callable[[Handle], tuple[Any, Any]] | None = None
    """From a frame of margins to gradients and hessians."""
    metric: Callable[[str, Handle], Sequence[tuple[str, float]]] | None = None
    """From a watched set's name and its frame of `metric_output` to named scores."""
    metric_output: int = lib.RISQ_OUTPUT_PREDICTION
    notes: Mapping[str, str] = dataclasses.field(default_factory=dict)
    """For the model."""


class Training:
    """A C booster at work on a task, and the log of its metrics.

    Its own thread trains it, and any other may ask for its model between two calls.
    """

    def __init__(self, task: Task, settings: Settings, earlier: Handle | None) -> None:
        self.task = task
        self.log: Log = {}
        self.needs_python = bool(task.objective or task.metric)
        self._lock = lock_for(self, reentrant=True)
        self._start(settings, earlier)

    def _start(self, settings: Settings, earlier: Handle | None) -> None:
        examples = self.task.examples
        with operation(settings.device, settings.n_jobs) as usage:
            parts = write_options("boost", settings.options), examples.struct, earlier or ffi.NULL
            booster = create("booster", lib.risq_booster_create, *parts, main=True)
            for each in self.task.watched.values():
                call(lib.risq_booster_watch, booster, ffi.NULL if each is examples else each.struct)
        self._booster, self._context = booster, next_context()
        self.settings, self.device = settings, usage.device
        self._metrics = listed_texts(lib.risq_booster_metrics, booster)
        self._logged = 0

    def _call(self, function: Any, *arguments: object) -> None:
        with self._lock, operation(self.device, self.settings.n_jobs):
            call(function, self._booster, *arguments, main=True)

    def _create(self, kind: str, function: Any, *arguments: object) -> Handle:
        with self._lock, operation(self.device, self.settings.n_jobs):
            return create(kind, function, self._booster, *arguments, main=True)

    @property
    def is_usable_here(self) -> bool:
        """A booster works only with the context that made it."""
        return bool(self._context == next_context())

    @property
    def rounds(self) -> int:
        with self._lock:
            return int(lib.risq_booster_rounds(self._booster))

    @property
    def best_round(self) -> int:
        return int(lib.risq_booster_best_round(self._booster))

    @property
    def has_stopped(self) -> bool:
        return bool(lib.risq_booster_has_stopped(self._booster))

    def model(self) -> Handle:
        return self._create("model", lib.risq_booster_model, 0)

    def change(self, settings: Settings) -> None:
        """For the rounds to come. A change to anything but the rate bins the rows again."""
        rate = settings.options.get("learning_rate")
        if settings == self.settings:
            return
        is_only_rate = settings == self.settings.replacing(learning_rate=rate)
        if is_only_rate and isinstance(rate, numbers.Real):
            self._call(lib.risq_booster_set_rate, float(rate))
            self.settings = settings
        else:
            self._start(settings, self.model() if self.rounds else None)

    def _record(self, data: str, metric: str, scores: Sequence[float]) -> None:
        self.log.setdefault(data, {}).setdefault(metric, []).extend(scores)

    def _record_history(self) -> None:
        count = ffi.new("int64_t *")
        history = lib.risq_booster_history(self._booster, count)
        if count[0] == self._logged:
            return
        scores = ffi.unpack(history + self._logged, count[0] - self._logged)
        self._logged = count[0]
        series = [(data, metric) for data in self.task.watched for metric in self._metrics]
        for place, names in enumerate(series):
            self._record(*names, scores[place :: len(series)])

    def run(self, rounds: int) -> None:
        self._call(lib.risq_booster_run, rounds)
        self._record_history()

    def step(self, gradients: object, hessians: object) -> None:
        rows = lib.risq_frame_rows(self.task.examples.features)
        frames = by_row(gradients, rows, "the gradients"), by_row(hessians, rows, "the hessians")
        self._call(lib.risq_booster_step, *frames)
        self._record_history()

    def follow(self, objective: Callable[[Handle], Any]) -> None:
        """One round on what the function makes of the margins."""
        output = lib.RISQ_OUTPUT_MARGIN
        pair = objective(self._create("frame", lib.risq_booster_evaluate, _TRAINING_ROWS, output))
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise InputError("an objective must return two arrays: gradients and hessians")
        self.step(*pair)

    def _judged(self, place: int, examples: Examples) -> Handle:
        """What the task's metric is given. The booster keeps margins, but no classes."""
        output = self.task.metric_output
        if output != lib.RISQ_OUTPUT_CLASS:
            return self._create("frame", lib.risq_booster_evaluate, place, output)
        with operation(self.device, self.settings.n_jobs):
            return evaluate(self.model(), examples.features, output, None, examples.base_margin)

    def advance(self) -> None:
        """One round, with the task's own objective and metric."""
        task = self.task
        if task.objective:
            self.follow(task.objective)
        else:
            self.run(1)
        if task.metric:
            for place, data in enumerate(task.watched):
                for metric, score in task.metric(data, self._judged(place, task.watched[data])):
                    self._record(data, metric, [float(score)])


class Rounds(Protocol):
    """A Training, or those of several folds in step."""

    log: Log

    @property
    def has_stopped(self) -> bool: ...

    def advance(self) -> None: ...


@dataclasses.dataclass(frozen=True)
class Schedule:
    """How long to train, and what to do between rounds."""

    rounds: int
    callbacks: Sequence[TrainingCallback] = ()
    early_stopping_rounds: int | None = None
    maximize: bool | None = None
    verbose: int | None = None
    """The period of printed metrics. Where none are printed, a bar is shown unless it is 0."""
    show_stdv: bool = False

    def __post_init__(self) -> None:
        whole_number(self.rounds, "the number of rounds")
        whole_number(self.verbose or 0, "verbose")
        if not isinstance(self.callbacks, Sequence) or not all(
            isinstance(each, TrainingCallback) for each in self.callbacks
        ):
            raise InputError("callbacks must be a list of risq.callback.TrainingCallback objects")

    def engine_can_stop(self, task: Task) -> bool:
        """It knows only its own metrics, and does not tell callbacks of its best round."""
        return not self.callbacks and not task.metric and self.maximize is None

    def all_callbacks(self, engine_stops: bool, has_metrics: bool) -> list[TrainingCallback]:
        callbacks = list(self.callbacks)
        if self.verbose and has_metrics:
            callbacks.append(EvaluationMonitor(period=self.verbose, show_stdv=self.show_stdv))
        if self.early_stopping_rounds and not engine_stops:
            callbacks.append(EarlyStopping(self.early_stopping_rounds, maximize=self.maximize))
        return callbacks


def _round_by_round(
    training: Rounds, rounds: int, callbacks: Sequence[TrainingCallback], model: Any
) -> None:
    """Every callback hears of a round, even after one has asked to stop."""
    report = current_hook()
    with progress(lambda _stage, _done, _total: None):
        for epoch in range(rounds):
            if sum(bool(each.before_iteration(model, epoch, training.log)) for each in callbacks):
                return
            training.advance()
            stops = sum(
                bool(each.after_iteration(model, epoch, training.log)) for each in callbacks
            )
            if report:
                report("boosting", epoch + 1, rounds)
            if stops or training.has_stopped:
                return


def _passed_through(hook: Callable[[Any], Any], model: Any) -> Any:
    if (result := hook(model)) is None:
        raise InputError(f"{hook.__qualname__} must return the model")
    return result


def train_rounds(
    training: Rounds, schedule: Schedule, callbacks: Sequence[TrainingCallback], model: Any
) -> Any:
    """`model` is what the callbacks see. The result is the one that they leave."""
    for each in callbacks:
        model = _passed_through(each.before_training, model)
    prints = any(isinstance(each, EvaluationMonitor) for each in callbacks)
    with on_terminal(schedule.verbose != 0 and not prints):
        if isinstance(training, Training) and not training.needs_python and not callbacks:
            training.run(schedule.rounds)
        else:
            _round_by_round(training, schedule.rounds, callbacks, model)
    for each in callbacks:
        model = _passed_through(each.after_training, model)
    return model


def measure(model: Handle, settings: Settings, examples: Examples) -> dict[str, float]:
    """A model's metrics on any rows: those of one more round, which is given no weight."""
    idle = settings.replacing(learning_rate=0, max_depth=1, early_stopping_rounds=None)
    training = Training(Task(examples, {"": examples}), idle, model)
    training.run(1)
    return {metric: scores[0] for metric, scores in training.log.get("", {}).items()}
