"""k-means and DBSCAN."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

from sklearn.base import ClusterMixin

from risq._frames.convert import optional_frame
from risq._models import c_model
from risq._models.distance import with_distance
from risq._models.examples import Examples
from risq._models.matrix_model import MatrixModel, Projecting
from risq._models.options import write_options
from risq._native import Handle, call, create, ffi, lib, operation
from risq.errors import InputError
from risq.estimator import keep_parameters


class Clusterer(ClusterMixin, MatrixModel):  # type: ignore[misc]
    """Gives each training row a label."""

    def fit(self, X: object, y: object = None, sample_weight: object = None) -> Self:
        """`y` is there for pipelines, and is not read."""
        return self._fit(X, None, sample_weight)

    def fit_predict(self, X: object, y: object = None, sample_weight: object = None) -> Any:
        """The `labels_` of a fit."""
        return self.fit(X, y, sample_weight).labels_

    @cached_property
    def labels_(self) -> Any:
        """An int32 for each training row."""
        return self._by_row("labels", is_vector=True)


class KMeans(Clusterer, Projecting):
    """Lloyd's algorithm. `init` is "k-means++", "random" or an array of centres, and `transform`
    gives the distance to each centre."""

    _kind = "kmeans"

    init: Any

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        random_state: Any = None,
        algorithm: str = "lloyd",
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(locals())

    def _model_options(self) -> dict[str, object]:
        options = super()._model_options()
        if (algorithm := options.pop("algorithm")) != "lloyd":
            raise InputError(
                f"algorithm={algorithm!r:.80} is not offered: Lloyd's finds the same clusters. "
                "Leave algorithm out."
            )
        is_unknown = isinstance(self.init, str) and self.init not in ("k-means++", "random")
        if self.init is None or callable(self.init) or is_unknown:
            raise InputError('init must be "k-means++", "random" or an array of centres')
        if options["n_init"] == 0:
            raise InputError('n_init must be "auto", or 1 or more')
        return options | {
            "init": self.init if isinstance(self.init, str) else "given",
            "n_init": None if options["n_init"] == "auto" else options["n_init"],
        }

    @classmethod
    def _parameters_for(cls, saved: Mapping[str, object]) -> Mapping[str, object] | None:
        return super()._parameters_for({**saved, "n_init": saved["n_init"] or "auto"})

    @classmethod
    def _around(cls, model: Handle, device: str, n_jobs: int | None) -> Self | None:
        """A file does not keep the centres that were given, so those that were found stand in."""
        made = super()._around(model, device, n_jobs)
        if made is not None and made.init == "given":
            made.init = made._matrix("centres")
        return made

    def _learn(self, examples: Examples) -> Handle:
        if isinstance(self.init, str):
            return super()._learn(examples)
        options = write_options(self._kind, self._model_options())
        centres = optional_frame(self.init, "init")
        return create(
            "model", lib.risq_kmeans_fit_from, options, examples.struct, centres, main=True
        )

    def _hold(self, model: Handle) -> None:
        super()._hold(model)
        self.inertia_ = float(self._vector("inertia")[0])
        self.n_iter_ = int(self._vector("rounds")[0])

    @cached_property
    def cluster_centers_(self) -> Any:
        """Of the type of X: float32 or float64."""
        return self._matrix("centres")

    def predict(self, X: object) -> Any:
        """Each row's nearest centre, where X is."""
        return c_model.as_values(*self._evaluate(X, lib.RISQ_OUTPUT_CLASS))

    def score(self, X: object, y: object = None, sample_weight: object = None) -> float:
        """Minus the inertia of X."""
        model, inertia = self._fitted, ffi.new("double *")
        with operation(self.device, self.n_jobs):
            examples = Examples.of(self._read(X)[1], None, sample_weight)
            call(lib.risq_kmeans_inertia, model, examples.struct, inertia, main=True)
        return -float(inertia[0])


class DBSCAN(Clusterer):
    """Clusters by density, with -1 for noise. Its memory is linear in the rows."""

    _kind = "dbscan"

    def __init__(
        self,
        eps: float = 0.5,
        *,
        min_samples: int = 5,
        metric: str = "euclidean",
        algorithm: str = "auto",
        p: float | None = None,
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(locals())

    def _model_options(self) -> dict[str, object]:
        return with_distance(super()._model_options())

    @cached_property
    def core_sample_indices_(self) -> Any:
        """The core rows' places among the training rows."""
        return self._by_row("core_rows", is_vector=True)

    @cached_property
    def components_(self) -> Any:
        """A copy of each core row."""
        return self._by_row("cores")
