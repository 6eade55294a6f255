"""XGBoost's scikit-learn estimators, over DMatrix and train."""

import functools
import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import NotFittedError

from risq._models import c_trees
from risq._models.c_model import Range, options_of
from risq._models.classes import (
    are_numbered,
    classes_column,
    classes_of,
    classified,
    for_classes,
    labels_for,
    warn_unless_numbered,
)
from risq._models.examples import by_row, require_labels
from risq._models.fit_arguments import (
    are_same,
    evaluation_sets,
    name_of,
    split_metrics,
    with_weights,
)
from risq._native import FilePath, Handle, ffi, lib, listed
from risq._warnings import quiet
from risq.callback import Log, TrainingCallback
from risq.errors import InputError
from risq.xgboost._objectives import OBJECTIVES, Objective
from risq.xgboost._params import Parameters, refuse
from risq.xgboost._refused import XGBRanker, XGBRFClassifier, XGBRFRegressor
from risq.xgboost._results import as_if_probability, rounds_asked, shaped
from risq.xgboost._tasks import Function, plain_output
from risq.xgboost.booster import Booster
from risq.xgboost.data import BorrowedMatrix, DMatrix, table_from
from risq.xgboost.training import train

__all__ = [
    "XGBClassifier",
    "XGBModel",
    "XGBRFClassifier",
    "XGBRFRegressor",
    "XGBRanker",
    "XGBRegressor",
]

_NOT_THE_BOOSTERS = (
    "callbacks",
    "early_stopping_rounds",
    "enable_categorical",
    "feature_types",
    "importance_type",
    "missing",
    "n_estimators",
)
_USUAL_ROUNDS = 100


def _of_matrix(function: Callable[..., Any], values: Any, matrix: DMatrix) -> Any:
    weights = matrix.get_weight()
    return with_weights(function, weights if weights.size else None, matrix.get_label(), values)


def _as_custom_metric(functions: Sequence[Callable[..., Any]]) -> Function | None:
    def metric(values: Any, matrix: DMatrix) -> list[tuple[str, float]]:
        return [(name_of(each), _of_matrix(each, values, matrix)) for each in functions]

    return metric if functions else None


class XGBModel(BaseEstimator):  # type: ignore[misc]
    """None stands for a parameter's default. Any other of XGBoost's may be given by keyword."""

    _usual_objective: ClassVar[str | None] = None

    def __init__(
        self,
        *,
        objective: str | Callable[..., Any] | None = None,
        n_estimators: int | None = None,
        max_depth: int | None = None,
        max_leaves: int | None = None,
        max_bin: int | None = None,
        grow_policy: str | None = None,
        learning_rate: float | None = None,
        verbosity: int | None = None,
        booster: str | None = None,
        tree_method: str | None = None,
        n_jobs: int | None = None,
        gamma: float | None = None,
        min_child_weight: float | None = None,
        max_delta_step: float | None = None,
        subsample: float | None = None,
        sampling_method: str | None = None,
        colsample_bytree: float | None = None,
        colsample_bylevel: float | None = None,
        colsample_bynode: float | None = None,
        reg_alpha: float | None = None,
        reg_lambda: float | None = None,
        scale_pos_weight: float | None = None,
        base_score: float | Sequence[float] | None = None,
        random_state: int | np.random.RandomState | None = None,
        missing: float | None = math.nan,
        num_parallel_tree: int | None = None,
        monotone_constraints: str | Sequence[int] | Mapping[str, int] | None = None,
        interaction_constraints: str | Sequence[Sequence[int | str]] | None = None,
        importance_type: str | None = None,
        device: str | None = None,
        validate_parameters: bool | None = None,
        enable_categorical: bool = False,
        feature_types: Sequence[str] | None = None,
        max_cat_to_onehot: int | None = None,
        max_cat_threshold: int | None = None,
        multi_strategy: str | None = None,
        eval_metric: str | Callable[..., Any] | Sequence[str | Callable[..., Any]] | None = None,
        early_stopping_rounds: int | None = None,
        callbacks: Sequence[TrainingCallback] | None = None,
        **kwargs: Any,
    ) -> None:
        self.objective = self._usual_objective if objective is None else objective
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.max_leaves = max_leaves
        self.max_bin = max_bin
        self.grow_policy = grow_policy
        self.learning_rate = learning_rate
        self.verbosity = verbosity
        self.booster = booster
        self.tree_method = tree_method
        self.n_jobs = n_jobs
        self.gamma = gamma
        self.min_child_weight = min_child_weight
        self.max_delta_step = max_delta_step
        self.subsample = subsample
        self.sampling_method = sampling_method
        self.colsample_bytree = colsample_bytree
        self.colsample_bylevel = colsample_bylevel
        self.colsample_bynode = colsample_bynode
        self.reg_alpha = reg_alpha
        self.reg_lambda = reg_lambda
        self.scale_pos_weight = scale_pos_weight
        self.base_score = base_score
        self.random_state = random_state
        self.missing = missing
        self.num_parallel_tree = num_parallel_tree
        self.monotone_constraints = monotone_constraints
        self.interaction_constraints = interaction_constraints
        self.importance_type = importance_type
        self.device = device
        self.validate_parameters = validate_parameters
        self.enable_categorical = enable_categorical
        self.feature_types = feature_types
        self.max_cat_to_onehot = max_cat_to_onehot
        self.max_cat_threshold = max_cat_threshold
        self.multi_strategy = multi_strategy
        self.eval_metric = eval_metric
        self.early_stopping_rounds = early_stopping_rounds
        self.callbacks = callbacks
        self.kwargs = kwargs

    @classmethod
    @functools.cache
    def _get_param_names(cls) -> list[str]:
        """Those of a subclass too, which may pass the rest on as keywords."""
        initialisers = [each.__init__ for each in cls.__mro__ if issubclass(each, XGBModel)]
        declared = [list(inspect.signature(each).parameters.values())[1:] for each in initialisers]
        named = (each for group in declared for each in group if each.kind != each.VAR_KEYWORD)
        return sorted({each.name for each in named})

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """With those that were given as further keywords."""
        return {name: getattr(self, name) for name in self._get_param_names()} | self.kwargs

    def set_params(self, **params: Any) -> Self:
        """Those that say where to run reach a fitted model too."""
        for name, value in params.items():
            if name in self._get_param_names():
                setattr(self, name, value)
            else:
                self.kwargs = {**self.kwargs, name: value}
        if self.__sklearn_is_fitted__():
            placement = ("device", "gpu_id", "predictor", "n_jobs", "nthread")
            self._Booster.set_param({name: params.get(name) for name in placement})
        return self

    def get_xgb_params(self) -> dict[str, Any]:
        """The parameters for train."""
        declared = XGBModel._get_param_names()
        values = {name: getattr(self, name) for name in declared if name not in _NOT_THE_BOOSTERS}
        values["eval_metric"] = split_metrics(self.eval_metric)[0]
        if callable(self.objective):
            values["objective"] = self._usual_objective
        return values | self.kwargs

    def get_num_boosting_rounds(self) -> int:
        """`n_estimators`, or its default."""
        return _USUAL_ROUNDS if self.n_estimators is None else self.n_estimators

    def _matrix(self, X: object, y: object, weight: object, base_margin: object) -> DMatrix:
        require_labels(y)
        return BorrowedMatrix(
            X,
            y,
            weight=weight,
            base_margin=base_margin,
            missing=self.missing,
            feature_types=self.feature_types,
            nthread=self.n_jobs,
            enable_categorical=self.enable_categorical,
        )

    def _parameters_for(
        self, matrices: Sequence[DMatrix], earlier: Handle | None
    ) -> dict[str, Any]:
        """The first matrix is for training."""
        return self.get_xgb_params()

    def fit(
        self,
        X: object,
        y: object,
        sample_weight: object = None,
        *,
        base_margin: object = None,
        eval_set: Sequence[tuple[object, object]] | None = None,
        verbose: int | None = True,
        xgb_model: "XGBModel | Booster | FilePath | None" = None,
        sample_weight_eval_set: Sequence[object] | None = None,
        base_margin_eval_set: Sequence[object] | None = None,
        eval_metric: str | Sequence[str] | Function | None = None,
        early_stopping_rounds: int | None = None,
        callbacks: Sequence[TrainingCallback] | None = None,
        **unsupported: object,
    ) -> Self:
        """The last three arguments are the older places of the parameters of the same names."""
        refuse(**unsupported)
        first = (X, y, sample_weight, base_margin)
        others = evaluation_sets(eval_set, sample_weight_eval_set, base_margin_eval_set)
        dtrain = self._matrix(*first)
        matrices = [dtrain if are_same(each, first) else self._matrix(*each) for each in others]
        earlier = Booster(model_file=xgb_model)
        params = self._parameters_for(list(dict.fromkeys([dtrain, *matrices])), earlier._so_far())
        if eval_metric is not None and not callable(eval_metric):
            params["eval_metric"] = eval_metric
        objective, log = self.objective, Log()
        self._Booster = train(
            params,
            dtrain,
            self.get_num_boosting_rounds(),
            evals=[(matrix, f"validation_{place}") for place, matrix in enumerate(matrices)],
            obj=functools.partial(_of_matrix, objective) if callable(objective) else None,
            feval=eval_metric if callable(eval_metric) else None,
            custom_metric=_as_custom_metric(split_metrics(self.eval_metric)[1]),
            early_stopping_rounds=early_stopping_rounds or self.early_stopping_rounds,
            evals_result=log,
            verbose_eval=verbose,
            xgb_model=earlier,
            callbacks=callbacks or self.callbacks,
        )
        self.evals_result_ = log
        return self

    def get_booster(self) -> Booster:
        """The fitted Booster itself, and not a copy."""
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} needs fit or load_model first.")
        return self._Booster

    @property
    def _fitted(self) -> Handle:
        return self.get_booster()._fitted

    def evals_result(self) -> Log:
        """The metrics of the fit's `eval_set`, as [set][metric][round]."""
        if not getattr(self, "evals_result_", None):
            raise InputError("there are no evaluation results: fit was given no eval_set")
        return self.evals_result_

    def _evaluate(
        self,
        X: object,
        output: int,
        rounds: Range,
        base_margin: object = None,
        validate_features: bool = True,
    ) -> Handle:
        """By default with the rounds up to the best."""
        booster = self.get_booster()
        table = table_from(X, self.missing)
        margin = by_row(base_margin, table.shape[0], "base_margin")
        if not rounds or not rounds[1]:
            rounds = rounds[0] if rounds else 0, booster.best_ntree_limit
        return booster._evaluate(table, output, rounds, margin, validate_features)

    def predict(
        self,
        X: object,
        output_margin: bool = False,
        *,
        validate_features: bool = True,
        base_margin: object = None,
        iteration_range: Range = None,
        ntree_limit: int | None = None,
    ) -> Any:
        """By default with the rounds up to the best, and on the device that X is on."""
        output = lib.RISQ_OUTPUT_MARGIN if output_margin else self._plain_output()
        rounds = rounds_asked(iteration_range, ntree_limit)
        result = self._evaluate(X, output, rounds, base_margin, validate_features)
        return shaped(X, result, output) if output_margin else self._predictions(X, result)

    def _plain_output(self) -> int:
        return plain_output(self.get_booster()._settings)

    def _predictions(self, X: object, result: Handle) -> Any:
        return shaped(X, result, lib.RISQ_OUTPUT_PREDICTION)

    def apply(
        self, X: object, iteration_range: Range = None, ntree_limit: int | None = None
    ) -> Any:
        """A column a tree: the leaf that each row reaches."""
        output = lib.RISQ_OUTPUT_LEAVES
        return shaped(
            X, self._evaluate(X, output, rounds_asked(iteration_range, ntree_limit)), output
        )

    @property
    def feature_importances_(self) -> NDArray[np.float32]:
        """By `importance_type`, or else "gain", as shares of their sum."""
        kind = self.importance_type or "gain"
        return c_trees.importances(self._fitted, kind, normalised=True).astype(np.float32)

    @property
    def intercept_(self) -> NDArray[np.float32]:
        """The base score of each output, as it is saved."""
        model = self._fitted
        objective = OBJECTIVES.get(str(options_of(model)["objective"]), Objective())
        margins = listed(lib.risq_trees_intercepts, model)
        return np.array([objective.base_score(margin) for margin in margins], np.float32)

    @property
    def n_features_in_(self) -> int:
        """How many the model reads."""
        return self.get_booster().num_features()

    @property
    def feature_names_in_(self) -> NDArray[np.str_]:
        """Only if X had names."""
        if (names := self.get_booster().feature_names) is None:
            raise AttributeError("feature_names_in_ is only defined when X has names")
        return np.array(names)

    @property
    def best_iteration(self) -> int:
        """The round that early stopping chose, from 0."""
        return self.get_booster().best_iteration

    @property
    def best_score(self) -> float:
        """The deciding metric at `best_iteration`."""
        return self.get_booster().best_score

    @property
    def best_ntree_limit(self) -> int:
        """The number of rounds that predictions use by default."""
        return self.get_booster().best_ntree_limit

    def save_model(self, fname: FilePath) -> None:
        """As Booster.save_model."""
        self.get_booster().save_model(fname)

    def load_model(self, fname: FilePath | bytearray) -> None:
        """As Booster.load_model. The file's objective becomes this object's."""
        booster = Booster(self.get_xgb_params())
        booster.load_model(fname)
        self._Booster, self.objective = booster, str(booster._settings.options["objective"])

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_Booster")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


class XGBRegressor(RegressorMixin, XGBModel):  # type: ignore[misc]
    """Boosted trees, by default with squared loss."""

    _usual_objective = "reg:squarederror"


class XGBClassifier(ClassifierMixin, XGBModel):  # type: ignore[misc]
    """Its labels may be of any type, as in XGBoost before 1.6."""

    _usual_objective = "binary:logistic"

    def _parameters_for(
        self, matrices: Sequence[DMatrix], earlier: Handle | None
    ) -> dict[str, Any]:
        classes = classes_column(earlier) if earlier else ffi.NULL
        for matrix in matrices:
            matrix._examples = classified(matrix._examples, classes)
            classes = matrix._examples.classes
        given = self.get_xgb_params()
        if self.__sklearn_is_fitted__():  # the last fit's classes do not decide this one's loss
            given["objective"] = super().get_xgb_params()["objective"]
        params = for_classes(given, matrices[0]._examples)
        with quiet(Parameters({}, verbosity=self.verbosity).is_quiet):
            warn_unless_numbered(classes, "XGBoost refuses labels other than 0 to n - 1")
        return params

    def get_xgb_params(self) -> dict[str, Any]:
        """After a fit of more than two classes, with the objective that it used."""
        params = super().get_xgb_params()
        has_several = (
            self.__sklearn_is_fitted__() and lib.risq_model_outputs(self._Booster._current) > 1
        )
        if has_several and not str(params["objective"]).startswith("multi:"):
            params["objective"] = "multi:softprob"
        return params

    def _evaluate(
        self,
        X: object,
        output: int,
        rounds: Range,
        base_margin: object = None,
        validate_features: bool = True,
    ) -> Handle:
        booster, rest = self.get_booster(), (rounds, base_margin, validate_features)
        is_of_classes = output in (lib.RISQ_OUTPUT_CLASS, lib.RISQ_OUTPUT_PROBABILITIES)
        is_logistic = booster._settings.options["objective"] == self._usual_objective
        if not is_of_classes or is_logistic or lib.risq_model_outputs(booster._current) > 1:
            return super()._evaluate(X, output, *rest)
        predictions = super()._evaluate(X, lib.RISQ_OUTPUT_PREDICTION, *rest)
        return as_if_probability(predictions, output, booster._settings.n_jobs)

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels, ascending."""
        classes = classes_of(self.get_booster()._current)
        return classes.astype(np.int64) if are_numbered(classes) else classes

    @property
    def n_classes_(self) -> int:
        """The number of `classes_`."""
        return len(self.classes_)

    def _plain_output(self) -> int:
        return int(lib.RISQ_OUTPUT_CLASS)

    def _predictions(self, X: object, result: Handle) -> Any:
        return labels_for(X, result, self.classes_)

    def predict_proba(
        self,
        X: object,
        *,
        validate_features: bool = True,
        base_margin: object = None,
        iteration_range: Range = None,
        ntree_limit: int | None = None,
    ) -> Any:
        """A column for each of `classes_`."""
        output, rounds = lib.RISQ_OUTPUT_PROBABILITIES, rounds_asked(iteration_range, ntree_limit)
        return shaped(X, self._evaluate(X, output, rounds, base_margin, validate_features), output)
