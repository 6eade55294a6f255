"""Point-in-time features over a log of events."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from risq._convert import Needs, as_frame
from risq._native import (
    Handle,
    create,
    decode,
    encode,
    ffi,
    lib,
    listed,
    operation,
    with_defaults,
)
from risq.errors import InputError
from risq.frame import Frame


def _output_type(dtype: DTypeLike) -> int:
    for name in ("float64", "float32"):
        try:
            if np.dtype(dtype) == name:
                return int(getattr(lib, f"RISQ_{name.upper()}"))
        except TypeError:
            break
    raise InputError(f"dtype must be float64 or float32, not {dtype!r}")


def parse_features(expressions: Mapping[str, str], time: str | None, dtype: DTypeLike) -> Handle:
    options = with_defaults("features")
    options.type = _output_type(dtype)
    options.time = _kept_alive = ffi.NULL if time is None else encode(time, "time")
    pairs = [
        (encode(name, "a feature's name"), encode(text, f'feature "{name}"'))
        for name, text in expressions.items()
    ]
    return create("features", lib.risq_features_create, pairs, len(pairs), options)


class Features:
    """Named expressions, such as {"spend": "sum(amount, by=user, over=1d)"}.

    `time` is the column that orders the events. The expressions are parsed here, so a mistake in
    one is reported before any data is read.
    """

    def __init__(
        self,
        expressions: Mapping[str, str],
        *,
        time: str | None = None,
        dtype: DTypeLike = "float64",
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        if not isinstance(expressions, Mapping):
            raise InputError("features must be a dict from names to expressions")
        self._expressions = dict(expressions)
        self._time = time
        self._dtype = dtype
        self.device = device
        self.n_jobs = n_jobs
        with operation(device, n_jobs):
            self._handle = parse_features(self._expressions, time, dtype)

    @property
    def expressions(self) -> Mapping[str, str]:
        return MappingProxyType(self._expressions)

    @property
    def time(self) -> str | None:
        return self._time

    @property
    def inputs(self) -> dict[str, int]:
        """The columns that are read, each with the RISQ_USE_* flags that say how."""
        return {
            decode(each.name): each.uses for each in listed(lib.risq_features_inputs, self._handle)
        }

    def transform(self, events: object) -> Frame:
        """A column for each feature, in the order of the events and on the device they are on."""
        with operation(self.device, self.n_jobs) as usage:
            frame = as_frame(events, Needs(self.inputs))
            result = Frame._wrap(
                create("frame", lib.risq_features_transform, self._handle, frame, main=True)
            )
        result.computed_on = usage.device
        return result

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_handle"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._handle = parse_features(self._expressions, self._time, self._dtype)

    def __repr__(self) -> str:
        return f"Features({self._expressions!r}, time={self._time!r})"
