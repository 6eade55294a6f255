"""The bases of models that are a few matrices: neighbours, clusters and embeddings."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from risq._frames.arrays import array_of, numpy_of, package_of
from risq._frames.handles import column_at
from risq._models import c_model
from risq._models.examples import Examples
from risq._native import Handle, create, device_name, lib
from risq.estimator import Seeded
from risq.frame import Column, Frame


class MatrixModel(Seeded):
    """Reads dense, finite numbers. Attributes with an item for each training row are where X was,
    in its library's arrays; after loading or unpickling they are NumPy's, as the others always are.
    """

    _origin = ("numpy", "cpu")

    def _learned(self, X: object, examples: Examples) -> None:
        self._origin = package_of(X), device_name(lib.risq_frame_device(examples.features))

    def _copy_on(self, device: str, name: str) -> Handle:
        """A matrix of the model's, which the caller may then change."""
        shared = create("frame", lib.risq_model_matrix, self._fitted, name.encode())
        is_there = device_name(lib.risq_frame_device(shared)) == device
        function = lib.risq_frame_copy if is_there else lib.risq_frame_move
        return create("frame", function, shared, device=device)

    def _matrix(self, name: str) -> NDArray[Any]:
        copy = numpy_of(Frame._wrap(self._copy_on("cpu", name)))
        copy.flags.writeable = False  # a change would not reach the model
        return copy

    def _vector(self, name: str) -> NDArray[Any]:
        return np.ravel(self._matrix(name))

    def _by_row(self, name: str, *, is_vector: bool = False) -> Any:
        package, device = self._origin
        copy = self._copy_on(device, name)
        return array_of(
            package, Column._wrap(column_at(copy, 0)) if is_vector else Frame._wrap(copy)
        )

    def __setattr__(self, name: str, value: object) -> None:
        if name in self._cached_names():
            raise AttributeError(f"{name} cannot be set: a fitted model never changes. Fit again.")
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        state.pop("_origin", None)
        return state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = False
        tags.input_tags.sparse = False
        return tags


class Unlabelled(MatrixModel):
    """Learns with no labels and no weights."""

    def fit(self, X: object, y: object = None) -> Self:  # type: ignore[override]
        """`y` is there for pipelines, and is not read."""
        return self._fit(X, None, None)


class Projecting(ClassNamePrefixFeaturesOutMixin, TransformerMixin, MatrixModel):  # type: ignore[misc]
    """Its model's predictions are new coordinates for the rows."""

    @property
    def _n_features_out(self) -> int:
        return int(lib.risq_model_outputs(self._fitted))

    def transform(self, X: object) -> Any:
        """An array where X is: float32 for float32, and otherwise float64."""
        return c_model.as_matrix(*self._evaluate(X, lib.RISQ_OUTPUT_PREDICTION))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
