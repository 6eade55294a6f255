"""Scalers, the imputer and the encoders, under scikit-learn's names."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from risq._native import Handle
from risq._transformer import Columns
from risq.errors import InputError
from risq.estimator import Transformer


def _require_copy(copy: object) -> None:
    if not copy:
        raise InputError("copy=False is not supported, since risq never writes to X. Leave it out.")


def _flags(saved: Mapping[str, object], *names: str) -> dict[str, object]:
    return {name: saved[name] == "true" for name in names}


class StandardScaler(Transformer):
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
        self.copy = copy
        self.with_mean = with_mean
        self.with_std = with_std
        self.columns = columns
        self.device = device
        self.n_jobs = n_jobs

    def _model_options(self) -> dict[str, object]:
        _require_copy(self.copy)
        return {"with_mean": bool(self.with_mean), "with_std": bool(self.with_std)}

    @classmethod
    def _parameters_for(cls, saved: Mapping[str, object]) -> Mapping[str, object]:
        return _flags(saved, "with_mean", "with_std")

    def _hold(self, model: Handle) -> None:
        super()._hold(model)
        found = self._attribute("statistics")
        self.mean_ = found["mean"] if self.with_mean or self.with_std else None
        self.var_ = found["variance"] if self.with_std else None
        self.scale_ = found["scale"] if self.with_std else None
        seen = found["weight"]
        self.n_samples_seen_ = seen[0] if np.all(seen == seen[0]) else seen

    def fit(self, X: object, y: object = None, sample_weight: object = None) -> Self:
        """Missing values, and rows of weight 0, are passed over."""
        self._fit(X, y, sample_weight)
        return self

    def fit_transform(self, X: object, y: object = None, sample_weight: object = None) -> Any:
        """As `fit` and then `transform`, reading X once."""
        return self._fit(X, y, sample_weight, transforms=True)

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
        self.feature_range = feature_range
        self.copy = copy
        self.clip = clip
        self.columns = columns
        self.device = device
        self.n_jobs = n_jobs

    def _model_options(self) -> dict[str, object]:
        _require_copy(self.copy)
        ends = self.feature_range
        if not isinstance(ends, tuple | list) or len(ends) != 2 or None in ends:
            raise InputError(f"feature_range must be (least, most), not {ends!r:.80}")
        return {"least": ends[0], "most": ends[1], "clip": bool(self.clip)}

    @classmethod
    def _parameters_for(cls, saved: Mapping[str, object]) -> Mapping[str, object]:
        return {"feature_range": (saved["least"], saved["most"]), **_flags(saved, "clip")}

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
