"""The base of the selectors. A selector shares the columns that it keeps."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from risq._frames.handles import columns_of
from risq._models import c_transformer
from risq._models.examples import Examples
from risq._models.options import write_options
from risq._native import Handle, create, lib, operation
from risq._progress import on_terminal
from risq.feature_selection._scores import Scores, doubles
from risq.transformer import Transformer

ALL = -1
"""As a count of features in C."""


class Selector(Transformer):
    _kind = "select"
    _method: ClassVar[str]

    def _settings(self) -> dict[str, object]:
        """The C options besides the method. By default they are the parameters."""
        return super()._model_options()

    def _model_options(self) -> dict[str, object]:
        return {"method": self._method, **self._settings()}

    @classmethod
    def _from_settings(cls, saved: Mapping[str, Any]) -> Mapping[str, object]:
        return saved

    @classmethod
    def _parameters_for(cls, saved: Mapping[str, object]) -> Mapping[str, object] | None:
        return cls._from_settings(saved) if saved["method"] == cls._method else None

    def _filter(
        self,
        examples: Examples,
        settings: Mapping[str, object],
        scores: Scores | None = None,
        p_values: Scores | None = None,
    ) -> Handle:
        options = write_options(self._kind, {**self._model_options(), **settings})
        arguments = options, examples.struct, doubles(scores), doubles(p_values)
        return create("transformer", lib.risq_selector_fit, *arguments, main=True)

    def _choose(self, X: object, table: Handle, y: object, sample_weight: object) -> Handle:
        """The fitted selector. It is called within the fit's `operation`."""
        return self._filter(self._examples(table, y, sample_weight), {})

    @property
    def _placement(self) -> tuple[str, int | None]:
        return self.device, self.n_jobs

    def _fit(
        self, X: object, y: object, sample_weight: object = None, transforms: bool = False
    ) -> Any:
        with operation(*self._placement) as usage, on_terminal():
            table = c_transformer.table_to_fit(X).frame
            self._hold(self._choose(X, table, y, sample_weight))
            self.device_ = usage.device
            return self._apply(X, table) if transforms else self

    def _apply(self, X: object, frame: Handle) -> Any:
        """Nothing is computed, so the columns stay where they are."""
        function = lib.risq_transformer_transform
        return self._present(X, create("frame", function, self._fitted, frame, device="auto"))

    def _present(self, X: object, result: Handle) -> Any:
        """A table whose kept columns are not all numbers stays a table."""
        types = map(lib.risq_column_type, columns_of(result))
        is_mixed = any(each > lib.RISQ_FLOAT64 for each in types)
        return c_transformer.present(X, result, self._container, is_mixed)

    def get_support(self, indices: bool = False) -> NDArray[Any]:
        """A flag for each feature, or with `indices` the places of those that are kept."""
        kept: NDArray[Any] = self._attribute("features")["rank"] == 1
        return np.flatnonzero(kept) if indices else kept

    def inverse_transform(self, X: object) -> Any:
        """With zeros for the features that were dropped."""
        return self._invert(X)
