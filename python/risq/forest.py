"""Random and isolation forests, with scikit-learn's parameters (docs/forests.md)."""

import contextlib
import json
import numbers
import re
import sys
from collections.abc import Callable, Collection, Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from risq._arguments import checked_flag, seed_of
from risq._frames.arrays import array_like
from risq._frames.convert import as_column
from risq._models import c_model
from risq._models.classes import classified, counted_and_weighted
from risq._models.examples import Examples
from risq._models.options import write_options
from risq._native import (
    Handle,
    call,
    create,
    current_hook,
    ffi,
    lib,
    operation,
    progress,
    receiving,
)
from risq._quoting import counted
from risq._warnings import warn
from risq.errors import InputError
from risq.estimator import Classifier, OutlierDetector, Regressor, Trees, keep_parameters
from risq.frame import Column

_SIZES = ("min_samples_split", "min_samples_leaf", "max_features", "max_samples")
_LIMITS = {"max_depth": 1, "max_leaf_nodes": 2}
"""The least of each. C has 0 where Python has None."""
_MOST_CONTAMINATION = 0.5
_DIRECTIONS = re.compile(r"\[-?[01](,-?[01])*\]")


def _size_from(text: object) -> object:
    """The count, fraction or word that an option's text stands for."""
    if isinstance(text, str) and not text.isalnum():
        return float(text)
    return int(text) if isinstance(text, str) and text.isdigit() else text


class _Forest(Trees):
    """What both kinds share: sizes, seeds, `verbose` and `warm_start`."""

    _python_only: ClassVar[tuple[str, ...]] = ("verbose", "warm_start")

    n_estimators: int
    verbose: int
    warm_start: bool
    bootstrap: bool

    def _require_no_python(self) -> None:
        for name in self._python_only:
            if getattr(self, name):
                raise InputError(f"a model in a Scorer or RFE cannot have {name}. Leave it out.")

    def _model_options(self) -> dict[str, object]:
        """For a Scorer, which does the fitting itself."""
        self._require_no_python()
        return self._options_for(None)

    def _options_for(self, examples: Examples | None) -> dict[str, object]:
        options = super()._model_options()
        for name in self._python_only:
            del options[name]
        if isinstance(
            state := options["random_state"], np.random.RandomState | np.random.Generator
        ):
            options["random_state"] = (
                c_model.options_of(self._model)["random_state"] if self._goes_on else seed_of(state)
            )
        return options

    @classmethod
    def _parameters_for(cls, saved: Mapping[str, object]) -> Mapping[str, object] | None:
        given = {name: value for name, value in saved.items() if value is not None}
        sizes = {name: _size_from(given[name]) for name in _SIZES if name in given}
        return given | sizes

    def _reporting(self) -> contextlib.AbstractContextManager[None]:
        if not self.verbose:
            return contextlib.nullcontext()
        hook = current_hook()
        last = None

        def report(stage: str, done: int, total: int) -> None:
            nonlocal last
            if (stage, done) != last:
                print(f"{stage}: {done} of {total}", file=sys.stderr)
            last = stage, done
            if hook:
                hook(stage, done, total)

        return progress(report)

    @property
    def _goes_on(self) -> bool:
        return checked_flag(self.warm_start, "warm_start") and self.__sklearn_is_fitted__()

    def _learn(self, examples: Examples) -> Handle:
        options = write_options(self._kind, self._options_for(examples))
        if not self._goes_on:
            arguments = lib.risq_model_fit, self._kind.encode()
        else:
            arguments = lib.risq_forest_extend, self._model
            if self.n_estimators == lib.risq_model_rounds(self._model):
                warn("warm_start without a larger n_estimators fits no new trees")
        with self._reporting():
            return create("model", *arguments, options, examples.struct, main=True)


class _RandomForest(_Forest):
    _kind = "forest"
    _python_only = (*_Forest._python_only, "oob_score")
    _criteria: ClassVar[tuple[str, ...]]

    oob_score: bool | Callable[[Any, Any], float]

    def _options_for(self, examples: Examples | None) -> dict[str, object]:
        options = super()._options_for(examples)
        if (criterion := options["criterion"]) not in self._criteria:
            raise InputError(
                f"criterion={criterion!r:.80} is not supported. Use one of "
                f"{', '.join(self._criteria)}."
            )
        for name, least in _LIMITS.items():
            if isinstance(value := options[name], numbers.Real) and value < least:
                raise InputError(f"{name} must be None or at least {least}, not {value}")
        if options["max_features"] is None:
            options["max_features"] = 1.0
        directions = options["monotonic_cst"]
        if isinstance(directions, Collection) and not isinstance(directions, str | Mapping):
            if examples and len(directions) != (width := lib.risq_frame_width(examples.features)):
                raise InputError(
                    f"monotonic_cst has {counted(len(directions), 'item')} for "
                    f"{counted(width, 'feature')}"
                )
            texts = (str(each).removesuffix(".0") for each in directions)
            options["monotonic_cst"] = f"[{','.join(texts)}]"
        return options

    @classmethod
    def _parameters_for(cls, saved: Mapping[str, object]) -> Mapping[str, object] | None:
        if saved["criterion"] not in cls._criteria:
            return None
        revived = {name: saved[name] or None for name in _LIMITS}
        if _DIRECTIONS.fullmatch(directions := str(saved["monotonic_cst"])):
            revived["monotonic_cst"] = json.loads(directions)
        return {**(super()._parameters_for(saved) or {}), **revived}

    def _fit(self, X: object, y: object, sample_weight: object) -> Self:
        wants_score = callable(self.oob_score) or checked_flag(self.oob_score, "oob_score")
        if wants_score and not self.bootstrap:
            raise InputError("oob_score needs bootstrap=True: without it, no row is out of bag")
        if self.n_gpus is not None:
            from risq.dask._fitting import fit_on_gpus

            return fit_on_gpus(self, X, y, sample_weight)
        return super()._fit(X, y, sample_weight)

    def _hold(self, model: Handle) -> None:
        super()._hold(model)
        self.n_outputs_ = 1
        for name in ("oob_score_", "oob_prediction_", "oob_decision_function_"):
            self.__dict__.pop(name, None)

    def _learned(self, X: object, examples: Examples) -> None:
        if not self.oob_score:
            return
        score = ffi.new("double *")
        arguments = self._model, examples.struct, score
        with (
            self._reporting(),
            receiving("frame") as (place, frames),
            receiving("column") as (other_place, choices),
        ):
            call(lib.risq_forest_out_of_bag, *arguments, place, other_place)
        if choices:
            self.oob_decision_function_ = c_model.as_matrix(
                X, c_model.by_class(self._model, frames[0])
            )
            predicted = array_like(X, Column._wrap(choices[0]))
        else:
            self.oob_prediction_ = predicted = c_model.as_values(X, frames[0])
        if callable(self.oob_score):
            self.oob_score_ = self.oob_score(examples.shown(examples.labels, X), predicted)
        else:
            self.oob_score_ = score[0]


class RandomForestClassifier(Classifier, _RandomForest):
    """The mean of many trees' class shares. The model is the same on every device."""

    _criteria = ("gini", "entropy", "log_loss")

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: str | float | None = "sqrt",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        oob_score: bool | Callable[[Any, Any], float] = False,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: int = 0,
        warm_start: bool = False,
        class_weight: str | Mapping[Any, float] | None = None,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: Collection[int] | Mapping[str, int] | None = None,
        max_bin: int = 256,
        device: str = "auto",
        n_gpus: int | None = None,
    ) -> None:
        keep_parameters(locals())

    def _examples(self, X: object, y: object, sample_weight: object) -> Examples:
        if not self._goes_on:
            return super()._examples(X, y, sample_weight)
        examples = _RandomForest._examples(self, X, y, sample_weight)
        return classified(examples, as_column(self.classes_, "classes_"))

    def _options_for(self, examples: Examples | None) -> dict[str, object]:
        options = super()._options_for(examples)
        count, weights = counted_and_weighted(examples, options["class_weight"])
        return options | {"n_classes": count, "class_weight": weights}


class RandomForestRegressor(Regressor, _RandomForest):
    """The mean of many trees' means. The model is the same on every device."""

    _criteria = ("squared_error", "friedman_mse", "poisson")

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: str | float | None = 1.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        oob_score: bool | Callable[[Any, Any], float] = False,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: int = 0,
        warm_start: bool = False,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: Collection[int] | Mapping[str, int] | None = None,
        max_bin: int = 256,
        device: str = "auto",
        n_gpus: int | None = None,
    ) -> None:
        keep_parameters(locals())


class IsolationForest(OutlierDetector, _Forest):
    """Finds the rows that few random splits set apart. The model is the same on every device."""

    _kind = "isolation"

    def __init__(
        self,
        *,
        n_estimators: int = 100,
        max_samples: str | float = "auto",
        contamination: str | float = "auto",
        max_features: float = 1.0,
        bootstrap: bool = False,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: int = 0,
        warm_start: bool = False,
        device: str = "auto",
    ) -> None:
        keep_parameters(locals())

    def _options_for(self, examples: Examples | None) -> dict[str, object]:
        options = super()._options_for(examples)
        share = options["contamination"]
        if share == "auto":
            options["contamination"] = 0
        elif not (isinstance(share, numbers.Real) and 0 < float(share) <= _MOST_CONTAMINATION):
            raise InputError(
                f'contamination must be "auto", or above 0 and at most 0.5, not {share!r:.80}'
            )
        return options

    @classmethod
    def _parameters_for(cls, saved: Mapping[str, object]) -> Mapping[str, object] | None:
        share = saved["contamination"] or "auto"
        return {**(super()._parameters_for(saved) or {}), "contamination": share}

    def _hold(self, model: Handle) -> None:
        super()._hold(model)
        self.offset_: float = lib.risq_isolation_offset(model)
        self.max_samples_: int = lib.risq_isolation_samples(model)

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """There are none, since the splits are random."""
        raise AttributeError("random splits have no feature_importances_. Try shap_values.")

    def _judge(self, X: object, output: int) -> Any:
        model = self._fitted
        with operation(self.device, self.n_jobs):
            source, features = self._read(X)
            judged = create(
                "column", lib.risq_isolation_evaluate, model, features, output, main=True
            )
        return array_like(source, Column._wrap(judged))

    def score_samples(self, X: object) -> Any:
        """From -1 to 0: the lower, the more abnormal."""
        return self._judge(X, lib.RISQ_ISOLATION_SCORE)

    def decision_function(self, X: object) -> Any:
        """The scores less `offset_`, so negative for an outlier."""
        return self._judge(X, lib.RISQ_ISOLATION_DECISION)

    def predict(self, X: object) -> Any:
        """-1 for an outlier, and otherwise 1."""
        return self._judge(X, lib.RISQ_ISOLATION_LABEL)
