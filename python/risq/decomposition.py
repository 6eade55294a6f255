"""Principal components and the truncated SVD."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from risq._arguments import checked_flag, one_of
from risq._frames.arrays import array_like, numpy_of
from risq._models import c_model
from risq._models.examples import Examples
from risq._models.matrix_model import Projecting, Unlabelled
from risq._models.options import write_options
from risq._native import Handle, create, ffi, lib, operation, receiving
from risq.bins import source_of, table_of
from risq.estimator import keep_parameters
from risq.frame import Column, Frame


class _Components(Projecting, Unlabelled):
    """The fitted attributes are float64, whatever X is. A sparse X stays sparse."""

    def _model_options(self) -> dict[str, object]:
        options = super()._model_options()
        normalizer = options.pop("power_iteration_normalizer")
        one_of(normalizer, "power_iteration_normalizer", ("auto", "QR"))
        return options

    @cached_property
    def components_(self) -> NDArray[np.float64]:
        """A row of length 1 for each component, whose item of the greatest size is positive."""
        return self._matrix("components")

    @cached_property
    def explained_variance_(self) -> NDArray[np.float64]:
        """The variance of the training rows along each component."""
        return self._vector("explained_variance")

    @cached_property
    def explained_variance_ratio_(self) -> NDArray[np.float64]:
        """The same, as shares of the features' total variance."""
        return self._vector("explained_variance_ratio")

    @cached_property
    def singular_values_(self) -> NDArray[np.float64]:
        """One for each component."""
        return self._vector("singular_values")

    def fit_transform(self, X: object, y: object = None) -> Any:
        """As `fit` and then `transform`, reading X once."""
        results = []

        def learn(examples: Examples) -> Handle:
            options = write_options(self._kind, self._options_for(examples))
            with receiving("model") as (place, models):
                arguments = self._kind.encode(), options, examples.struct, place
                results.append(create("frame", lib.risq_pca_fit_transform, *arguments, main=True))
            return models[0]

        self._fit_by(learn, X, None, None)
        return c_model.as_matrix(source_of(X), results[0])

    def inverse_transform(self, X: object) -> Any:
        """The rows that have these coordinates, as an array where X is."""
        model = self._fitted
        with operation(self.device, self.n_jobs):
            table = table_of(X, self._absent)
            rows = create("frame", lib.risq_pca_invert, model, table.frame, main=True)
        return c_model.as_matrix(table.source, rows)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class PCA(_Components):
    """The directions of the greatest variance.

    `n_components` is a count, the share of the variance to exceed, "mle", or None for all.
    """

    _kind = "pca"

    def __init__(
        self,
        n_components: float | str | None = None,
        *,
        copy: bool = True,
        whiten: bool = False,
        svd_solver: str = "auto",
        iterated_power: int | str = "auto",
        n_oversamples: int = 10,
        power_iteration_normalizer: str = "auto",
        random_state: int | np.random.RandomState | None = None,
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(locals())

    def _model_options(self) -> dict[str, object]:
        options = super()._model_options()
        checked_flag(options.pop("copy"), "copy")  # either allows leaving X as it is
        if options["iterated_power"] == "auto":
            options["iterated_power"] = None
        return options

    @classmethod
    def _parameters_for(cls, saved: Mapping[str, object]) -> Mapping[str, object] | None:
        size, power = saved["n_components"], saved["iterated_power"]
        if isinstance(size, str) and size != "mle":
            size = int(size) if size.isdigit() else float(size)
        own = {"n_components": size, "iterated_power": "auto" if power == -1 else power}
        return super()._parameters_for({**saved, **own})

    @cached_property
    def mean_(self) -> NDArray[np.float64]:
        """Each feature's, in training."""
        return self._vector("mean")

    @property
    def n_components_(self) -> int:
        """How many were kept."""
        return self._n_features_out

    @property
    def n_samples_(self) -> int:
        """The number of training rows."""
        return int(self._vector("n_samples")[0])

    @property
    def noise_variance_(self) -> float:
        """The mean variance along the components that are left out."""
        return float(self._vector("noise_variance")[0])

    def _covariance(self, inverts: bool) -> NDArray[np.float64]:
        made = create("frame", lib.risq_pca_covariance, self._fitted, inverts)
        return numpy_of(Frame._wrap(made))

    def get_covariance(self) -> NDArray[np.float64]:
        """The components' variances along them, and `noise_variance_` across."""
        return self._covariance(False)

    def get_precision(self) -> NDArray[np.float64]:
        """The inverse of `get_covariance()`."""
        return self._covariance(True)

    def _scores(self, X: object) -> tuple[Any, float]:
        model, mean = self._fitted, ffi.new("double *")
        with operation(self.device, self.n_jobs):
            source, features = self._read(X)
            scores = create("column", lib.risq_pca_score, model, features, mean, main=True)
        return array_like(source, Column._wrap(scores)), mean[0]

    def score_samples(self, X: object) -> Any:
        """Each row's log-likelihood under a normal distribution with `get_covariance()`."""
        return self._scores(X)[0]

    def score(self, X: object, y: object = None) -> float:
        """The mean of `score_samples`."""
        return self._scores(X)[1]


class TruncatedSVD(_Components):
    """The leading singular vectors of a table that is not centred, such as a sparse one."""

    _kind = "truncated_svd"

    def __init__(
        self,
        n_components: int = 2,
        *,
        algorithm: str = "randomized",
        n_iter: int = 5,
        n_oversamples: int = 10,
        power_iteration_normalizer: str = "auto",
        random_state: int | np.random.RandomState | None = None,
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(locals())
