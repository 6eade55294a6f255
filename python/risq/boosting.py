"""Histogram gradient boosting, with XGBoost's parameter names and defaults (docs/python.md)."""

import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, ClassVar, Self

from risq._frames.convert import Needs
from risq._frames.handles import names_of
from risq._frames.hints import instead_of
from risq._models import c_model, c_trees
from risq._models.c_model import Range
from risq._models.classes import (
    classes_column,
    classified,
    for_classes,
    labels_for,
    warn_unless_numbered,
)
from risq._models.examples import Examples, require_labels, warn_of_column_vector
from risq._models.fit_arguments import (
    are_same,
    evaluation_sets,
    name_of,
    split_metrics,
    with_weights,
)
from risq._models.orders import Orders, as_notes
from risq._models.spelling import spelled
from risq._models.table import Table
from risq._models.training import Schedule, Settings, Task
from risq._native import FilePath, Handle, ffi, lib, operation
from risq.bins import examples_of, source_of, table_of
from risq.callback import Log, TrainingCallback
from risq.errors import InputError, blaming
from risq.estimator import Classifier, Regressor, Trees, keep_parameters
from risq.xgboost import _files
from risq.xgboost._codes import orders_after
from risq.xgboost.booster import Booster

_CLASSIFYING = ("binary:logistic", "multi:softprob", "multi:softmax")
_NOT_OPTIONS = ("callbacks", "importance_type")


class _UserView:
    """A set's labels and weights, as arrays of the kind that its X is."""

    def __init__(self, X: object, examples: Examples) -> None:
        self._source = source_of(X)
        self._labels = examples.shown(examples.labels, self._source)
        self._weights = examples.shown(examples.weights, self._source)

    def ask(self, function: Callable[..., Any], output: Handle) -> Any:
        values = c_model.as_values(self._source, output)
        return with_weights(function, self._weights, self._labels, values)


class _Boosted(Trees):
    _kind = "boost"
    _absent = math.nan
    _usual_objective: ClassVar[str]

    evals_result_: Log
    _orders: Orders = MappingProxyType({})
    """For save_xgboost. They are kept out of the model, whose bits must not depend on them."""

    @instead_of(
        eta="learning_rate=",
        min_split_loss="gamma=",
        alpha="reg_alpha=",
        seed="random_state=",
        nthread="n_jobs=",
        **dict.fromkeys(
            ("booster", "enable_categorical", "missing", "tree_method", "verbosity"),
            "the classes of risq.xgboost, or leave it out: trees grow from histograms, text is "
            "categorical, and null and NaN are missing",
        ),
    )
    def __init__(
        self,
        *,
        objective: str | Callable[..., Any] | None = None,
        n_estimators: int = 100,
        max_depth: int = 6,
        learning_rate: float = 0.3,
        max_bin: int = 256,
        reg_lambda: float = 1.0,
        reg_alpha: float = 0.0,
        gamma: float = 0.0,
        min_child_weight: float = 1.0,
        scale_pos_weight: float = 1.0,
        base_score: float | Sequence[float] | None = None,
        huber_slope: float = 1.0,
        quantile_alpha: float | Sequence[float] | None = None,
        tweedie_variance_power: float = 1.5,
        grow_policy: str = "depthwise",
        max_leaves: int = 0,
        max_delta_step: float = 0.0,
        subsample: float = 1.0,
        sampling_method: str = "uniform",
        colsample_bytree: float = 1.0,
        colsample_bylevel: float = 1.0,
        colsample_bynode: float = 1.0,
        monotone_constraints: str | Sequence[int] | Mapping[str, int] | None = None,
        interaction_constraints: str | Sequence[Sequence[int | str]] | None = None,
        max_cat_to_onehot: int = 4,
        max_cat_threshold: int = 64,
        eval_metric: str | Callable[..., Any] | Sequence[str | Callable[..., Any]] | None = None,
        early_stopping_rounds: int | None = None,
        callbacks: Sequence[TrainingCallback] | None = None,
        importance_type: str = "gain",
        random_state: int | None = None,
        device: str = "auto",
        n_jobs: int | None = None,
        n_gpus: int | None = None,
    ) -> None:
        keep_parameters(locals())

    def _engine_options(self) -> dict[str, object]:
        """All but the user's functions."""
        options = super()._model_options()
        for name in _NOT_OPTIONS:
            del options[name]
        if not isinstance(self.objective, str):
            options["objective"] = self._usual_objective
        options["eval_metric"] = split_metrics(self.eval_metric)[0]
        return spelled(options)

    def _require_no_python(self) -> None:
        if callable(self.objective) or self.callbacks or split_metrics(self.eval_metric)[1]:
            raise InputError(
                "a Scorer or RFE cannot call Python: leave out the model's callbacks and functions"
            )

    def _model_options(self) -> dict[str, object]:
        """For a Scorer, which fits in C alone."""
        self._require_no_python()
        return self._engine_options()

    def _options_for(self, examples: Examples) -> dict[str, object]:
        return self._engine_options()

    @classmethod
    def _parameters_for(cls, saved: Mapping[str, object]) -> Mapping[str, object] | None:
        if (saved["objective"] in _CLASSIFYING) != issubclass(cls, Classifier):
            return None
        is_usual = saved["objective"] in (cls._usual_objective, "multi:softprob")
        return {
            **saved,
            "objective": None if is_usual else saved["objective"],
            "early_stopping_rounds": saved["early_stopping_rounds"] or None,
        }

    def _hold(self, model: Handle) -> None:
        """The rounds after the best are dropped, so that every reader of the model agrees."""
        notes = c_model.notes_of(model)
        for name in ("best_iteration_", "best_score_", "evals_result_"):
            self.__dict__.pop(name, None)
        if "best_iteration" in notes and "best_score" in notes:
            self.best_iteration_ = int(notes["best_iteration"])
            self.best_score_ = float(notes["best_score"])
            if self.best_iteration_ + 1 < lib.risq_model_rounds(model):
                model = c_model.with_notes(
                    c_trees.sliced(model, 0, self.best_iteration_ + 1), notes
                )
        super()._hold(model)

    def _labelled(self, examples: Examples, like: Handle) -> Examples:
        """`like` is a column of known classes, or NULL."""
        return examples

    def _one_set(
        self, wanted: c_model.Wanted | None, X: object, *targets: object
    ) -> tuple[Examples, Table]:
        """The targets are y, the weights and the base margin."""
        require_labels(targets[0])
        table = table_of(X, self._absent, Needs(wanted.names) if wanted else None)
        features = table.frame_for(wanted, type(self).__name__) if wanted else table.frame
        return examples_of(X, features, *targets), table

    def _task(
        self, given: Sequence[tuple[Any, ...]], earlier: Handle | None
    ) -> tuple[Task, Orders]:
        """Each of `given` is (X, y, weights, base margin). The first is for training."""
        warn_of_column_vector(given[0][1])
        wanted = c_model.wanted_by(earlier) if earlier else None
        read, table = self._one_set(wanted, *given[0])
        training = self._labelled(read, classes_column(earlier) if earlier else ffi.NULL)
        sets = {}
        for place, parts in enumerate(given[1:]):
            examples = training
            if not are_same(parts, given[0]):
                wanted = wanted or c_model.Wanted(names_of(training.features))
                with blaming(f"eval_set[{place}]", keeps_row=False):
                    read, _ = self._one_set(wanted, *parts)
                    examples = self._labelled(read, training.classes)
            sets[f"validation_{place}"] = parts[0], examples
        task = Task(training, {name: examples for name, (_, examples) in sets.items()})
        if callable(objective := self.objective):
            view = _UserView(given[0][0], training)
            task = dataclasses.replace(
                task,
                objective=lambda margins: view.ask(objective, margins),
                metric_output=lib.RISQ_OUTPUT_MARGIN,
            )
        if metrics := split_metrics(self.eval_metric)[1]:
            views = {name: _UserView(*pair) for name, pair in sets.items()}
            task = dataclasses.replace(
                task,
                metric=lambda name, output: [
                    (name_of(metric), views[name].ask(metric, output)) for metric in metrics
                ],
            )
        return task, orders_after(table, earlier)

    def fit(
        self,
        X: object,
        y: object,
        sample_weight: object = None,
        *,
        base_margin: object = None,
        eval_set: Sequence[tuple[object, object]] | None = None,
        sample_weight_eval_set: Sequence[object] | None = None,
        base_margin_eval_set: Sequence[object] | None = None,
        verbose: int | None = None,
        init_model: "_Boosted | Booster | FilePath | None" = None,
    ) -> Self:
        """Null and NaN in X are missing values. Rows of weight 0 are as if absent.

        `verbose` is how often to print the metrics of `eval_set`. By default a long fit shows a
        bar on a terminal instead, and with False it shows nothing. `init_model` is a fitted model,
        or its file, to which this fit adds `n_estimators` rounds.
        """
        c_trees.importance_kind(self.importance_type)
        if self.n_gpus is not None:
            from risq.dask._fitting import fit_on_gpus

            return fit_on_gpus(
                self,
                X,
                y,
                sample_weight,
                base_margin=base_margin,
                eval_set=eval_set,
                sample_weight_eval_set=sample_weight_eval_set,
                base_margin_eval_set=base_margin_eval_set,
                verbose=verbose,
                init_model=init_model,
            )
        given = evaluation_sets(eval_set, sample_weight_eval_set, base_margin_eval_set)
        schedule = Schedule(
            self.n_estimators, self.callbacks or (), self.early_stopping_rounds, verbose=verbose
        )
        with operation(self.device, self.n_jobs) as usage:
            earlier = _files.model_of(init_model)
            task, orders = self._task([(X, y, sample_weight, base_margin), *given], earlier)
            settings = Settings(self._options_for(task.examples), self.device, self.n_jobs)
            booster, log, usage.device = Booster._around(earlier, settings)._train(task, schedule)
            self._hold(booster._fitted)
        self.evals_result_, self.device_, self._orders = log, usage.device, orders
        return self

    @property
    def _importance_kind(self) -> str:
        return str(self.importance_type)

    def _margins(self, X: object, iteration_range: Range, base_margin: object) -> Any:
        output = lib.RISQ_OUTPUT_MARGIN
        return c_model.as_values(*self._evaluate(X, output, iteration_range, base_margin))

    def save_xgboost(self, path: FilePath) -> None:
        """Writes XGBoost's JSON if the name ends in .json, and else its UBJSON."""
        notes = c_model.notes_of(self._fitted) | as_notes(self._orders)
        _files.save(c_model.with_notes(self._fitted, notes), path)


class BoostedClassifier(Classifier, _Boosted):
    """Boosted trees with logistic or softmax loss. The model is the same on every device."""

    _usual_objective = "binary:logistic"

    def _labelled(self, examples: Examples, like: Handle) -> Examples:
        return classified(examples, like)

    def _options_for(self, examples: Examples) -> dict[str, object]:
        options = self._engine_options()
        if options["objective"] not in _CLASSIFYING:
            raise InputError(
                f"a classifier's objective is one of {', '.join(_CLASSIFYING)} or a function, "
                f"not {self.objective!r}"
            )
        chosen = for_classes(options, examples)
        if self.scale_pos_weight not in (1, None):
            lead = "scale_pos_weight is set, and the labels are not 0 and 1"
            warn_unless_numbered(examples.classes, lead)
        return chosen

    def predict_proba(
        self, X: object, *, base_margin: object = None, iteration_range: Range = None
    ) -> Any:
        """A column for each of `classes_`."""
        output = lib.RISQ_OUTPUT_PROBABILITIES
        return c_model.as_matrix(*self._evaluate(X, output, iteration_range, base_margin))

    def predict(
        self,
        X: object,
        *,
        output_margin: bool = False,
        base_margin: object = None,
        iteration_range: Range = None,
    ) -> Any:
        """The likeliest class, by the rounds [first, end) of `iteration_range`."""
        if output_margin:
            return self._margins(X, iteration_range, base_margin)
        numbers = self._evaluate(X, lib.RISQ_OUTPUT_CLASS, iteration_range, base_margin)
        return labels_for(*numbers, self.classes_)


class BoostedRegressor(Regressor, _Boosted):
    """Boosted trees, by default with squared loss. The model is the same on every device."""

    _usual_objective = "reg:squarederror"

    def _options_for(self, examples: Examples) -> dict[str, object]:
        if self.objective in _CLASSIFYING:
            raise InputError(f"objective={self.objective!r} is for BoostedClassifier")
        options = self._engine_options()
        return {**options, "objective": "custom"} if callable(self.objective) else options

    def predict(
        self,
        X: object,
        *,
        output_margin: bool = False,
        base_margin: object = None,
        iteration_range: Range = None,
    ) -> Any:
        """By the rounds [first, end) of `iteration_range`. Several quantiles give a column each."""
        if output_margin:
            return self._margins(X, iteration_range, base_margin)
        output = lib.RISQ_OUTPUT_PREDICTION
        return c_model.as_values(*self._evaluate(X, output, iteration_range, base_margin))
