"""The scalers and the imputer, under scikit-learn's names."""

import contextlib
import functools
import numbers
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from risq._models.c_transformer import Columns, is_missing
from risq._native import Handle
from risq.errors import InputError
from risq.estimator import keep_parameters
from risq.transformer import Transformer, WeightedTransformer


def _without_copy(options: dict[str, object]) -> dict[str, object]:
    if not options.pop("copy"):
        raise InputError("copy=False is not supported, since risq never writes to X. Leave it out.")
    return options


class StandardScaler(WeightedTransformer):
    """Subtracts each feature's mean and divides by its standard deviation. NaN stays NaN."""

    _kind = "standard_scaler"

    def __init__(
        self,
        *,
        copy: bool = True,
        with_mean: bool = True,
        with_std: bool = True,
        columns: Columns = None,
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(locals())

    def _model_options(self) -> dict[str, object]:
        return _without_copy(super()._model_options())

    def _hold(self, model: Handle) -> None:
        super()._hold(model)
        found = self._attribute("statistics")
        self.mean_ = found["mean"] if self.with_mean or self.with_std else None
        self.var_ = found["variance"] if self.with_std else None
        self.scale_ = found["scale"] if self.with_std else None
        seen = found["weight"]
        self.n_samples_seen_ = seen[0] if np.all(seen == seen[0]) else seen

    def inverse_transform(self, X: object) -> Any:
        """Back to the original units."""
        return self._invert(X)


class MinMaxScaler(Transformer):
    """Maps each feature's range onto `feature_range`. NaN stays NaN."""

    _kind = "min_max_scaler"

    def __init__(
        self,
        feature_range: tuple[float, float] = (0, 1),
        *,
        copy: bool = True,
        clip: bool = False,
        columns: Columns = None,
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(locals())

    def _model_options(self) -> dict[str, object]:
        options = _without_copy(super()._model_options())
        ends = options.pop("feature_range")
        if not isinstance(ends, tuple | list) or len(ends) != 2 or None in ends:
            raise InputError(f"feature_range must be (least, most), not {ends!r:.80}")
        return options | {"least": ends[0], "most": ends[1]}

    @classmethod
    def _parameters_for(cls, saved: Mapping[str, object]) -> Mapping[str, object]:
        return {**saved, "feature_range": (saved["least"], saved["most"])}

    def _hold(self, model: Handle) -> None:
        super()._hold(model)
        found = self._attribute("statistics")
        self.data_min_, self.data_max_ = found["min"], found["max"]
        self.data_range_ = found["range"]
        self.scale_, self.min_ = found["scale"], found["offset"]
        self.n_samples_seen_ = int(found["rows"][0])

    def inverse_transform(self, X: object) -> Any:
        """Back to the original units."""
        return self._invert(X)


def _constant_text(value: object, what: str) -> str | None:
    if isinstance(value, str):
        return value
    if is_missing(value):
        return None
    if isinstance(value, numbers.Integral | np.bool_):
        return str(int(value))
    if isinstance(value, numbers.Real):
        return repr(float(value))
    raise InputError(f"{what} must be a number or a text, not {value!r:.80}")


def _constant_of(text: Any, otherwise: object) -> object:
    """The number that a saved text spells, if that is written back the same."""
    for kind in (int, float):
        with contextlib.suppress(ValueError, TypeError):
            if repr(kind(text)) == text:
                return kind(text)
    return otherwise if text is None else text


class SimpleImputer(Transformer):
    """Fills missing values with each feature's mean, median or commonest value, or a constant.

    Null and NaN are always missing, and `missing_values` names one more value that is.
    """

    _kind = "imputer"

    def __init__(
        self,
        *,
        missing_values: object = np.nan,
        strategy: str = "mean",
        fill_value: object = None,
        copy: bool = True,
        add_indicator: bool = False,
        keep_empty_features: bool = False,
        columns: Columns = None,
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(locals())

    def _model_options(self) -> dict[str, object]:
        fill = _constant_text(self.fill_value, "fill_value")
        return _without_copy(super()._model_options()) | {
            "missing_values": _constant_text(self.missing_values, "missing_values"),
            "strategy": str(self.strategy),
            "fill_value": "nan" if fill is None and self.fill_value is not None else fill,
        }

    @classmethod
    def _parameters_for(cls, saved: Mapping[str, object]) -> Mapping[str, object]:
        return {
            **saved,
            "missing_values": _constant_of(saved["missing_values"], np.nan),
            "fill_value": _constant_of(saved["fill_value"], None),
        }

    @functools.cached_property
    def statistics_(self) -> NDArray[Any]:
        """Each feature's filling, and NaN for one that is left out."""
        found = self._attribute("statistics")
        is_text = found["text"] != None  # noqa: E711
        return (
            np.where(is_text, found["text"], found["number"]) if is_text.any() else found["number"]
        )

    @functools.cached_property
    def indicator_(self) -> SimpleNamespace | None:
        """With `add_indicator`, its `features_` are the places of those that have one."""
        flagged = self._attribute("statistics")["has_indicator"]
        return SimpleNamespace(features_=np.flatnonzero(flagged)) if self.add_indicator else None

    def inverse_transform(self, X: object) -> Any:
        """Puts back what was missing. It needs `add_indicator`."""
        return self._invert(X)
