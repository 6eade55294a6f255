"""The bases of every transformer."""

from collections.abc import Iterable
from typing import Any, Self

from numpy.typing import NDArray
from sklearn import get_config
from sklearn.base import TransformerMixin

from risq._frames.convert import Needs
from risq._frames.handles import names_of
from risq._models import c_model, c_transformer
from risq._models.c_transformer import Columns, Treatment
from risq._models.examples import Examples
from risq._models.options import write_options
from risq._models.table import Table
from risq._native import Handle, create, lib, listed_texts, operation
from risq._progress import on_terminal
from risq.estimator import Base


class Transformer(TransformerMixin, Base):  # type: ignore[misc]
    """Turns a table into another.

    With `columns` it works on those alone, and the others pass through in their places. They are
    a list of names or of places, or "numbers" or "text" for all the columns of that sort.
    """

    _family = "transformer"
    columns: Columns = None

    @classmethod
    def _around(cls, model: Handle, device: str, n_jobs: int | None) -> Self | None:
        made = super()._around(model, device, n_jobs)
        if made is not None and made._features != made._names:
            made.columns = made._features
        return made

    @staticmethod
    def _input_names(model: Handle) -> list[str]:
        return listed_texts(lib.risq_transformer_inputs, model)

    def _hold(self, model: Handle) -> None:
        super()._hold(model)
        self._features = listed_texts(lib.risq_transformer_features, model)

    def _attribute(self, name: str, feature: int = 0) -> dict[str, NDArray[Any]]:
        """One of the kind's tables, by its columns."""
        return c_transformer.attribute(self._fitted, name, feature)

    def _as_read(self, table: Table, frame: Handle, features: list[str]) -> Handle:
        """The frame of a table, with its features as this kind wants them."""
        return frame

    def _examples(self, table: Handle, y: object, sample_weight: object) -> Examples:
        """By default y is there for pipelines, and is not read."""
        return Examples.of(table, None, sample_weight)

    def _treatment(self, chosen: Treatment, X: object, y: object) -> Treatment:
        """A subclass may add to the choice of columns."""
        return chosen

    def _learn(
        self, examples: Examples, treatment: Treatment, transforms: bool
    ) -> tuple[Handle, Handle | None]:
        """The fitted transformer, and if it `transforms`, the examples' result. None leaves that
        to the base. It is called within the fit's `operation`."""
        options = write_options(self._kind, self._model_options())
        return c_transformer.fit(self._kind, options, examples, treatment, transforms)

    def _fit(
        self, X: object, y: object, sample_weight: object = None, transforms: bool = False
    ) -> Any:
        """Returns the transformed X if it `transforms`, and otherwise this object."""
        with operation(self.device, self.n_jobs) as usage, on_terminal():
            table = c_transformer.table_to_fit(X)
            chosen = c_transformer.choose(table.frame, self.columns)
            frame = self._as_read(table, table.frame, chosen or names_of(table.frame))
            examples = self._examples(frame, y, sample_weight)
            treatment = self._treatment(Treatment(chosen), X, y)
            model, result = self._learn(examples, treatment, transforms)
            self._hold(model)
            self.device_ = usage.device
            if not transforms:
                return self
            return self._apply(X, frame) if result is None else self._present(X, result)

    def fit(self, X: object, y: object = None) -> Self:
        """Null and NaN in X are missing values."""
        self._fit(X, y)
        return self

    def fit_transform(self, X: object, y: object = None) -> Any:
        """As `fit` and then `transform`, reading X once."""
        return self._fit(X, y, transforms=True)

    def _read(self, X: object, names: list[str]) -> tuple[Table, Handle]:
        table = c_transformer.table_of(X, Needs(names))
        return table, table.frame_for(c_model.Wanted(names), type(self).__name__)

    def _apply(self, X: object, frame: Handle) -> Any:
        made = create("frame", lib.risq_transformer_transform, self._fitted, frame, main=True)
        return self._present(X, made)

    @property
    def _container(self) -> str:
        """What set_output, or scikit-learn's configuration, asks for."""
        own = getattr(self, "_sklearn_output_config", {})
        return str(own.get("transform", get_config()["transform_output"]))

    def _present(self, X: object, result: Handle) -> Any:
        return c_transformer.present(X, result, self._container, self.columns is not None)

    def transform(self, X: object) -> Any:
        """A Frame for a Frame, on its device, and otherwise an array where X is. With `columns`,
        a table with names gives a table of the same library."""
        model = self._fitted
        with operation(self.device, self.n_jobs):
            table, frame = self._read(X, self._input_names(model))
            return self._apply(X, self._as_read(table, frame, self._features))

    def _invert(self, X: object) -> Any:
        model = self._fitted
        with operation(self.device, self.n_jobs):
            _, frame = self._read(X, listed_texts(lib.risq_transformer_outputs, model))
            result = create("frame", lib.risq_transformer_invert, model, frame, main=True)
            return c_transformer.present(X, result, "default", self.columns is not None)

    def get_feature_names_out(self, input_features: Iterable[str] | None = None) -> NDArray[Any]:
        """`input_features` names the columns of a matrix that the fit knew only by place."""
        model = self._fitted
        known = self._names if hasattr(self, "feature_names_in_") else None
        return c_transformer.output_names(model, known, input_features)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class WeightedTransformer(Transformer):
    """One whose fit takes weights."""

    def fit(self, X: object, y: object = None, sample_weight: object = None) -> Self:
        """Null and NaN in X are missing values. Rows of weight 0 are as if absent."""
        self._fit(X, y, sample_weight)
        return self

    def fit_transform(self, X: object, y: object = None, sample_weight: object = None) -> Any:
        """As `fit` and then `transform`, reading X once."""
        return self._fit(X, y, sample_weight, transforms=True)
