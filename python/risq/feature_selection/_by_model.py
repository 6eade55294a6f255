"""The selectors that go by a model's importances."""

import copy
import numbers
import re
from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import MetaEstimatorMixin, clone
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if

from risq._arguments import checked_flag, whole_number
from risq._frames.convert import has_names
from risq._models import c_model
from risq._models.examples import require_labels
from risq._models.options import read_options, write_options
from risq._native import Handle, create, decode, lib, operation
from risq.errors import InputError, blaming
from risq.estimator import Estimator, keep_parameters
from risq.feature_selection._scores import refuse_unless
from risq.feature_selection._selector import ALL, Selector
from risq.frame import Frame
from risq.loading import estimator_for
from risq.transformer import WeightedTransformer

_RELATIVE_THRESHOLD = re.compile(r"(?:(?P<threshold>.+?)\s*\*\s*)?(?P<unit>mean|median)")


class _ByModel(MetaEstimatorMixin, Selector, WeightedTransformer):  # type: ignore[misc]
    estimator: Any
    importance_getter: object

    def _checked_estimator(self) -> Any:
        refuse_unless("auto", importance_getter=self.importance_getter)
        if not isinstance(self.estimator, Estimator):
            kind = type(self.estimator)
            library = kind.__module__.partition(".")[0]
            raise InputError(
                f"estimator must be one of risq's models, not {library}'s {kind.__name__}. For "
                f"any other, use sklearn.feature_selection.{type(self).__name__}."
            )
        return self.estimator

    @property
    def _placement(self) -> tuple[str, int | None]:
        """The estimator's, where this object leaves it open."""
        model = self._checked_estimator()
        return model.device if self.device == "auto" else self.device, self.n_jobs or model.n_jobs

    def _importance(self) -> dict[str, object]:
        return {"importance": getattr(self.estimator, "importance_type", None)}

    def _saved_model(self) -> Handle:
        return c_model.from_bytes(self._attribute("model")["model"].tobytes())

    @classmethod
    def _around(cls, model: Handle, device: str, n_jobs: int | None) -> Self | None:
        if decode(lib.risq_transformer_kind(model)) != cls._kind:
            return None
        options = read_options(cls._kind, lib.risq_transformer_settings(model))
        if (saved := cls._parameters_for(options)) is None:
            return None
        made = cls(None, **saved, device=device, n_jobs=n_jobs)
        made._hold(model)
        made.estimator_ = estimator_for(made._saved_model(), device, n_jobs)
        if options["importance"] != "usual" and hasattr(made.estimator_, "importance_type"):
            made.estimator_.importance_type = options["importance"]
        made.estimator = made.estimator_ if saved.get("prefit") else clone(made.estimator_)
        return made

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = get_tags(self.estimator).input_tags.allow_nan
        return tags


class SelectFromModel(_ByModel):
    """Keeps the features whose importance to a fitted model is at least `threshold`.

    That is a number, or "mean" or "median" with an optional factor, as in "1.25*mean".
    """

    _method = "from_model"

    def __init__(
        self,
        estimator: Any,
        *,
        threshold: str | float | None = None,
        prefit: bool = False,
        norm_order: int = 1,
        max_features: int | Callable[[Any], int] | None = None,
        importance_getter: object = "auto",
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(locals())

    def _settings(self) -> dict[str, object]:
        refuse_unless(1, norm_order=self.norm_order)
        checked_flag(self.prefit, "prefit")
        if self.threshold is None:
            return {"threshold": 1, "unit": "usual", **self._importance()}
        if not isinstance(self.threshold, str):
            return {"threshold": self.threshold, **self._importance()}
        if not (parts := _RELATIVE_THRESHOLD.fullmatch(self.threshold.strip())):
            raise InputError(
                f'threshold must be a number, "mean", "median" or like "1.25*mean", not '
                f"{self.threshold!r:.80}"
            )
        return {**parts.groupdict("1"), **self._importance()}

    @classmethod
    def _from_settings(cls, saved: Mapping[str, Any]) -> Mapping[str, object]:
        factor, unit = saved["threshold"], saved["unit"]
        relative = unit if factor == 1 else f"{factor}*{unit}"
        return {
            "threshold": {"one": factor, "usual": None}.get(unit, relative),
            "max_features": None if saved["count"] == ALL else saved["count"],
        }

    def _of_model(self, estimator: Any, most: object) -> Handle:
        count = ALL if most is None else whole_number(most, "max_features")
        options = write_options(self._kind, {**self._model_options(), "count": count})
        return create("transformer", lib.risq_selector_from_model, options, estimator._fitted)

    def _choose(self, X: object, table: Handle, y: object, sample_weight: object) -> Handle:
        self._model_options()  # a fault in them should not cost a fit
        most = self.max_features(X) if callable(self.max_features) else self.max_features
        if self.prefit:
            fitted = copy.copy(self.estimator)
        else:
            device, n_jobs = self._placement
            fitted = clone(self.estimator).set_params(device=device, n_jobs=n_jobs)
            fitted.fit(X, y, **({} if sample_weight is None else {"sample_weight": sample_weight}))
        selector = self._of_model(fitted, most)
        self.estimator_ = fitted
        if most is not None:
            self.max_features_ = most
        return selector

    def _fit(
        self, X: object, y: object, sample_weight: object = None, transforms: bool = False
    ) -> Any:
        super()._fit(X, y, sample_weight)
        self.device_ = getattr(self.estimator_, "device_", "cpu")
        return self.transform(X) if transforms else self

    @property
    def _fitted(self) -> Handle:
        """With `prefit`, it can be used without a fit of its own."""
        if self.prefit and not self.__sklearn_is_fitted__() and not callable(self.max_features):
            self._hold(self._of_model(self._checked_estimator(), self.max_features))
        return super()._fitted

    def _hold(self, model: Handle) -> None:
        super()._hold(model)
        self.threshold_ = float(self._attribute("threshold")["threshold"][0])


def _delegated(name: str) -> Any:
    def method(self: "RFE", X: object) -> Any:
        kept = self._kept(X)
        return getattr(self.estimator_, name)(kept)

    method.__name__ = name
    method.__doc__ = "That of `estimator_`, on the features that are kept."
    return available_if(lambda self: hasattr(self.estimator, name))(method)


class RFE(_ByModel):
    """Fits a model, drops its `step` least important features, and so on until enough are left.

    X goes to the device once. `n_features_to_select` is a number or a share, by default half.
    """

    _method = "recursive"

    def __init__(
        self,
        estimator: Any,
        *,
        n_features_to_select: float | None = None,
        step: float = 1,
        verbose: int = 0,
        importance_getter: object = "auto",
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(locals())

    def _settings(self) -> dict[str, object]:
        refuse_unless(0, verbose=self.verbose)
        wanted = self.n_features_to_select
        settings = {"step": self.step, **self._importance()}
        if isinstance(wanted, numbers.Integral) and int(wanted) > 0:
            return {**settings, "count": wanted}
        if wanted is None or (isinstance(wanted, numbers.Real) and 0 < float(wanted) <= 1):
            return {**settings, "share": wanted}
        raise InputError(
            f"n_features_to_select must be a whole number above 0 or a share, not {wanted!r:.80}"
        )

    @classmethod
    def _from_settings(cls, saved: Mapping[str, Any]) -> Mapping[str, object]:
        share = None if saved["share"] == 0.5 else saved["share"]
        return {
            "n_features_to_select": share if saved["count"] == ALL else saved["count"],
            "step": saved["step"] if saved["step"] < 1 else int(saved["step"]),
        }

    def _choose(self, X: object, table: Handle, y: object, sample_weight: object) -> Handle:
        require_labels(y)
        options = write_options(self._kind, self._model_options())
        model = clone(self.estimator)
        examples = model._examples(X, y, sample_weight)
        with blaming("estimator"):
            model_options = model._options_in_c(examples)
        arguments = options, model._kind.encode(), model_options, examples.struct
        return create("transformer", lib.risq_selector_eliminate, *arguments, main=True)

    def _hold(self, model: Handle) -> None:
        super()._hold(model)
        self.ranking_ = self._attribute("features")["rank"].astype(np.int64)
        self.support_ = self.get_support()
        self.n_features_ = len(self.get_support(indices=True))
        if self.estimator is not None:
            self.estimator_ = clone(self.estimator).set_params(device=self._placement[0])
            self.estimator_._hold(self._saved_model())

    def _kept(self, X: object) -> object:
        """In a form that gives the estimator's results the type that X would."""
        model = self._fitted
        with operation(*self._placement):
            _, frame = self._read(X, self._names)
            kept = create("frame", lib.risq_transformer_transform, model, frame, device="auto")
        is_array = not has_names(X) and lib.risq_frame_device(kept) != lib.RISQ_HOST
        return c_model.as_matrix(X, kept) if is_array else Frame._wrap(kept)

    predict = _delegated("predict")
    predict_proba = _delegated("predict_proba")
    decision_function = _delegated("decision_function")

    @available_if(lambda self: hasattr(self.estimator, "score"))  # type: ignore[untyped-decorator]
    def score(self, X: object, y: object, sample_weight: object = None) -> Any:
        """That of `estimator_`, on the features that are kept."""
        kept = self._kept(X)
        return self.estimator_.score(kept, y, sample_weight=sample_weight)

    @property
    def classes_(self) -> Any:
        """Those of `estimator_`."""
        return self.estimator_.classes_

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.estimator_type = inner.estimator_type
        tags.classifier_tags, tags.regressor_tags = inner.classifier_tags, inner.regressor_tags
        for each in filter(None, (tags.classifier_tags, tags.regressor_tags)):
            each.poor_score = True  # it may drop a feature that the estimator needs
        tags.target_tags.required = True
        return tags
