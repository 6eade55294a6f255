"""Linear and logistic regression, under scikit-learn's names."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from risq._arguments import checked_flag
from risq._frames.convert import frame_of, is_sparse
from risq._models import c_model, c_trees
from risq._models.classes import counted_and_weighted
from risq._models.examples import Examples, require_labels
from risq._models.options import write_options
from risq._native import Handle, create, ffi, lib
from risq.errors import InputError
from risq.estimator import Classifier, Regressor, Seeded, keep_parameters

_SHARES_OF_L1 = {"l1": 1.0, "l2": 0.0}


def _copied(values: Handle, *shape: int) -> NDArray[Any]:
    kind = np.float64 if ffi.typeof(values).item.cname == "double" else np.int32
    size = math.prod(shape) * np.dtype(kind).itemsize
    return np.frombuffer(ffi.buffer(values, size), kind).reshape(shape).copy()


class Linear(Seeded):
    """What can be asked of any model that has a coefficient for each term."""

    _solvers: ClassVar[tuple[str, ...]] = ()
    """The names that scikit-learn has for this kind's one method."""

    missing: str

    def _model_options(self) -> dict[str, object]:
        options = super()._model_options()
        checked_flag(options.pop("copy_X", True), "copy_X")  # either allows leaving X as it is
        if (solver := options.pop("solver", "auto")) not in ("auto", *self._solvers):
            raise InputError(
                f"solver={solver!r:.80} is not offered: risq has one solver, which takes every "
                "penalty and finds the same minimum. Leave solver out."
            )
        return options

    def _hold(self, model: Handle) -> None:
        super()._hold(model)
        fit, outputs = c_model.linear_fit(model), lib.risq_model_outputs(model)
        self.coef_ = _copied(fit.coefficients, outputs, fit.term_count)
        self.intercept_: Any = _copied(fit.intercepts, outputs)
        self.n_iter_: Any = _copied(fit.iterations, outputs)

    @property
    def terms_(self) -> NDArray[Any]:
        """What each coefficient belongs to: "income", "job=Sales" or "income is missing"."""
        fit = c_model.linear_fit(self._fitted)
        categories = c_trees.categories(self._model)

        def name_of(term: Handle) -> str:
            name = self._names[term.feature]
            if term.category >= 0:
                return f"{name}={categories[term.feature][term.category]}"
            return str(name if term.category == lib.RISQ_TERM_VALUE else f"{name} is missing")

        return np.array([name_of(term) for term in fit.terms[0 : fit.term_count]], dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.missing != "error"
        return tags


class _Regression(Linear, Regressor):
    """A `y` of several columns gets a row of `coef_` for each."""

    _kind = "linear"
    _takes_several_targets = True
    _method: ClassVar[str]
    _keeps_one_column: ClassVar[bool] = False
    """Whether a `y` of shape (rows, 1) gives results of two dimensions, as in scikit-learn."""

    _has_columns = False

    def _model_options(self) -> dict[str, object]:
        return {"method": self._method, **super()._model_options()}

    @classmethod
    def _parameters_for(cls, saved: Mapping[str, object]) -> Mapping[str, object] | None:
        return super()._parameters_for(saved) if saved["method"] == cls._method else None

    def _hold(self, model: Handle) -> None:
        super()._hold(model)
        self._has_columns |= len(self.coef_) > 1
        self._describe(c_model.linear_fit(model))
        if not self._has_columns:
            self.coef_, self.intercept_ = self.coef_[0], self.intercept_[0]
            self.n_iter_ = int(self.n_iter_[0])

    def _describe(self, fit: Handle) -> None:
        """Sets the fitted attributes of this class alone."""

    def fit(self, X: object, y: object, sample_weight: object = None) -> Self:
        """Rows of weight 0 are as if absent."""
        require_labels(y)
        shape: Any = np.shape(y) if isinstance(y, list | tuple) else getattr(y, "shape", ())
        width = shape[1] if len(shape) == 2 and not is_sparse(y) else 0
        self._has_columns = width == 1 and self._keeps_one_column
        if width < 2:
            return self._fit(X, y, sample_weight)

        def learn(examples: Examples) -> Handle:
            parts = examples.struct, frame_of(y, "y")
            options = write_options(self._kind, self._model_options())
            return create("model", lib.risq_linear_fit_many, options, *parts, main=True)

        return self._fit_by(learn, X, None, sample_weight)

    def predict(self, X: object) -> Any:
        """A value for each row, or a row of them if `y` had columns."""
        present = c_model.as_matrix if self._has_columns else c_model.as_values
        return present(*self._evaluate(X, lib.RISQ_OUTPUT_PREDICTION))


class LinearRegression(_Regression):
    """Least squares. Where several fits are best, the one with the shortest coefficients."""

    _method = "least_squares"
    _keeps_one_column = True

    def __init__(
        self,
        *,
        fit_intercept: bool = True,
        copy_X: bool = True,
        tol: float = 1e-6,
        n_jobs: int | None = None,
        positive: bool = False,
        missing: str = "error",
        device: str = "auto",
    ) -> None:
        keep_parameters(locals())

    def _model_options(self) -> dict[str, object]:
        options = super()._model_options()
        return {**options, "cutoff": options["tol"]}

    def _describe(self, fit: Handle) -> None:
        self.__dict__.pop("rank_", None)
        if fit.rank >= 0:
            self.rank_ = int(fit.rank)


class Ridge(_Regression):
    """Least squares with an L2 penalty. `max_iter` and `tol` are for `positive=True`."""

    _method = "ridge"
    _solvers = ("cholesky", "svd")

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        fit_intercept: bool = True,
        copy_X: bool = True,
        max_iter: int | None = None,
        tol: float = 1e-4,
        solver: str = "auto",
        positive: bool = False,
        standardize: bool = False,
        missing: str = "error",
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(locals())


class ElasticNet(_Regression):
    """Least squares with L1 and L2 penalties."""

    _method = "elastic_net"

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        l1_ratio: float = 0.5,
        fit_intercept: bool = True,
        max_iter: int = 1000,
        copy_X: bool = True,
        tol: float = 1e-4,
        positive: bool = False,
        random_state: int | np.random.RandomState | None = None,
        selection: str = "cyclic",
        standardize: bool = False,
        missing: str = "error",
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(locals())

    def _describe(self, fit: Handle) -> None:
        gaps = _copied(fit.dual_gaps, len(self.coef_))
        self.dual_gap_ = gaps if self._has_columns else gaps[0]


class Lasso(ElasticNet):
    """Least squares with an L1 penalty."""

    _method = "lasso"

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        fit_intercept: bool = True,
        copy_X: bool = True,
        max_iter: int = 1000,
        tol: float = 1e-4,
        positive: bool = False,
        random_state: int | np.random.RandomState | None = None,
        selection: str = "cyclic",
        standardize: bool = False,
        missing: str = "error",
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(locals())


class LogisticRegression(Linear, Classifier):
    """With L1 and L2 penalties, for any number of classes.

    `penalty` is the older way to set `l1_ratio`: "l1", "l2", "elasticnet", or None for C=inf.
    """

    _kind = "logistic"
    _solvers = ("newton-cholesky",)

    def __init__(
        self,
        penalty: str | None = "deprecated",
        *,
        C: float = 1.0,
        l1_ratio: float | None = 0.0,
        tol: float = 1e-4,
        fit_intercept: bool = True,
        class_weight: str | Mapping[Any, float] | None = None,
        random_state: int | np.random.RandomState | None = None,
        solver: str = "auto",
        max_iter: int = 100,
        standardize: bool = False,
        missing: str = "error",
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(locals())

    def _model_options(self) -> dict[str, object]:
        return self._options_for(None)

    def _options_for(self, examples: Examples | None) -> dict[str, object]:
        options = super()._model_options()
        options |= _penalised(options.pop("penalty"), options["C"], options["l1_ratio"])
        count, weights = counted_and_weighted(examples, options["class_weight"])
        return options | {"num_class": count, "class_weight": weights}

    def _hold(self, model: Handle) -> None:
        super()._hold(model)
        self.n_iter_ = self.n_iter_[:1]

    def decision_function(self, X: object) -> Any:
        """The log odds of the second class; with more classes, a margin for each."""
        return c_model.as_values(*self._evaluate(X, lib.RISQ_OUTPUT_MARGIN))


def _penalised(penalty: object, strength: object, l1_ratio: object) -> dict[str, object]:
    """The options that `penalty` stands for, unless they are set otherwise as well."""
    if penalty == "elasticnet" and l1_ratio is None:
        raise InputError('penalty="elasticnet" needs an l1_ratio from 0 to 1')
    if penalty in ("deprecated", "elasticnet"):
        return {}
    if penalty is None and strength in (1, math.inf):
        return {"C": math.inf}
    if penalty is None:
        raise InputError(f"penalty=None leaves no use for C={strength!r:.80}. Leave one out.")
    if not isinstance(penalty, str) or penalty not in _SHARES_OF_L1:
        raise InputError(f'penalty must be "l1", "l2", "elasticnet" or None, not {penalty!r:.80}')
    if l1_ratio not in (None, 0, _SHARES_OF_L1[penalty]):
        raise InputError(
            f"penalty={penalty!r} contradicts l1_ratio={l1_ratio!r:.80}. Leave one out."
        )
    return {"l1_ratio": _SHARES_OF_L1[penalty]}
