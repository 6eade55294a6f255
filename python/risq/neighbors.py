"""Exact nearest neighbours, and predictions from them."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from risq._arguments import checked_flag, one_of, real_number, whole_number
from risq._frames.arrays import array_of, numpy_of, package_of
from risq._models import c_model
from risq._models.distance import with_distance
from risq._models.examples import Examples, require_labels
from risq._models.matrix_model import MatrixModel, Unlabelled
from risq._models.options import write_options
from risq._native import Handle, create, ffi, lib, operation, receiving
from risq._progress import on_terminal
from risq.estimator import Classifier, Regressor, keep_parameters
from risq.frame import Column, Frame


class Neighbors(MatrixModel):
    """Keeps its training rows. Of equally near ones, the lower row comes first.

    With X None, a search asks for each training row's neighbours among the others.
    """

    _kind = "neighbors"
    _task: ClassVar[str]

    def _model_options(self) -> dict[str, object]:
        return with_distance(super()._model_options()) | {"task": self._task}

    @classmethod
    def _parameters_for(cls, saved: Mapping[str, object]) -> Mapping[str, object] | None:
        return saved if saved["task"] == cls._task else None

    @property
    def _fitted(self) -> Handle:
        """Under the parameters as they are now: a fit only keeps the rows."""
        model = super()._fitted
        classes = c_model.options_of(model)["num_class"]
        options = write_options(self._kind, self._model_options() | {"num_class": classes})
        return create("model", lib.risq_neighbors_with_options, model, options, device="cpu")

    def _hold(self, model: Handle) -> None:
        super()._hold(model)
        points = create("frame", lib.risq_model_matrix, model, b"points")
        self.n_samples_fit_ = lib.risq_frame_rows(points)

    @property
    def effective_metric_(self) -> str:
        """The distance that `metric` and `p` stand for."""
        return str(c_model.options_of(self._fitted)["metric"])

    def _search(self, function: Any, X: object, size: float, second: str) -> tuple[Frame, Handle]:
        model = self._fitted
        with (
            operation(self.device, self.n_jobs),
            on_terminal(),
            receiving(second) as (place, received),
        ):
            queries = ffi.NULL if X is None else self._read(X)[1]

            def search(context: Handle, first: Handle) -> Any:
                return function(context, model, queries, size, first, place)

            found = create("frame", search, main=True)
        return Frame._wrap(found), received[0]

    def _nearest(self, X: object, n_neighbors: int | None) -> tuple[Frame, Frame]:
        count = 0 if n_neighbors is None else whole_number(n_neighbors, "n_neighbors", least=1)
        rows, distances = self._search(lib.risq_neighbors_find, X, count, "frame")
        return Frame._wrap(distances), rows

    def kneighbors(
        self, X: object = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """(distances, rows), nearest first, as arrays where X is; or the rows alone."""
        package, device = self._origin if X is None else (package_of(X), None)
        distances, rows = (
            array_of(package, Frame(each, device=device) if device else each)
            for each in self._nearest(X, n_neighbors)
        )
        return (distances, rows) if checked_flag(return_distance, "return_distance") else rows

    def _as_graph(
        self, mode: str, distances: NDArray[Any], rows: NDArray[Any], starts: NDArray[Any]
    ) -> csr_matrix:
        one_of(mode, "mode", ("connectivity", "distance"))
        values = distances if mode == "distance" else np.ones_like(distances)
        return csr_matrix((values, rows, starts), shape=(len(starts) - 1, self.n_samples_fit_))

    def kneighbors_graph(
        self, X: object = None, n_neighbors: int | None = None, mode: str = "connectivity"
    ) -> csr_matrix:
        """On the host: a row for each query, holding ones or, with mode="distance", distances."""
        distances, rows = map(numpy_of, self._nearest(X, n_neighbors))
        starts = np.arange(0, rows.size + 1, rows.shape[1])
        return self._as_graph(mode, distances.ravel(), rows.ravel(), starts)


def _ragged(values: NDArray[Any], starts: NDArray[Any]) -> NDArray[Any]:
    pieces = np.split(values, starts[1:-1])
    return np.fromiter(pieces, object, len(starts) - 1)


class NearestNeighbors(Unlabelled, Neighbors):
    """Searches by count or by radius. `metric` is "euclidean", "cosine" or "manhattan"."""

    _task = "search"

    def __init__(
        self,
        *,
        n_neighbors: int = 5,
        radius: float = 1.0,
        algorithm: str = "auto",
        metric: str = "minkowski",
        p: float = 2,
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(locals())

    def _within(self, X: object, radius: float | None) -> tuple[Frame, Handle]:
        usual = c_model.options_of(self._fitted)["radius"]
        size = real_number(usual if radius is None else radius, "radius")
        return self._search(lib.risq_neighbors_within, X, size, "column")

    def radius_pairs(self, X: object = None, radius: float | None = None) -> Frame:
        """The columns `query`, `neighbor` and `distance`, where X is, with a row for each pair at
        `radius` or nearer. They are in order of query and then of distance."""
        return self._within(X, radius)[0]

    def _within_on_host(self, X: object, radius: float | None) -> list[NDArray[Any]]:
        pairs, starts = self._within(X, radius)
        return [
            numpy_of(each) for each in (pairs["distance"], pairs["neighbor"], Column._wrap(starts))
        ]

    def radius_neighbors(
        self,
        X: object = None,
        radius: float | None = None,
        return_distance: bool = True,
        sort_results: bool = False,
    ) -> Any:
        """The same on the host as (distances, rows), each an array of arrays; or the rows alone.
        They are always sorted, which `sort_results=False` allows too."""
        checked_flag(sort_results, "sort_results")
        distances, rows, starts = self._within_on_host(X, radius)
        if checked_flag(return_distance, "return_distance"):
            return _ragged(distances, starts), _ragged(rows, starts)
        return _ragged(rows, starts)

    def radius_neighbors_graph(
        self,
        X: object = None,
        radius: float | None = None,
        mode: str = "connectivity",
        sort_results: bool = False,
    ) -> csr_matrix:
        """As kneighbors_graph, and always sorted."""
        checked_flag(sort_results, "sort_results")
        return self._as_graph(mode, *self._within_on_host(X, radius))


class Voting(Neighbors):
    """Predicts from its neighbours' labels. With weights="distance" each counts by the inverse of
    its distance, and any at distance 0 count alone."""

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        weights: str = "uniform",
        algorithm: str = "auto",
        metric: str = "minkowski",
        p: float = 2,
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(locals())

    def fit(self, X: object, y: object) -> Self:  # type: ignore[override]
        """Keeps the rows and their labels."""
        require_labels(y)
        return self._fit(X, y, None)


class KNeighborsClassifier(Voting, Classifier):
    """The classes' shares among the nearest rows. A tie goes to the first class."""

    _task = "classify"

    def _options_for(self, examples: Examples) -> dict[str, object]:
        classes = lib.risq_column_rows(examples.classes) or None  # C says if there are no rows
        return self._model_options() | {"num_class": classes}


class KNeighborsRegressor(Voting, Regressor):
    """The mean label of the nearest rows."""

    _task = "regress"
