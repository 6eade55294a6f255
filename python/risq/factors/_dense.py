"""Factors' values as an array of times and symbols."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from risq._frames.base import Array
from risq._native import lib
from risq.frame import Column, Frame


class DeviceArray(Array):
    """An array of float32 on a GPU, for `cupy.from_dlpack`, `torch.from_dlpack` or `to_numpy`."""

    _dlpack_flags = lib.RISQ_DLPACK_WRITABLE
    shape: tuple[int, ...]

    def __repr__(self) -> str:
        return f"<DeviceArray: {' x '.join(map(str, self.shape))} float32, on {self.device}>"

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a DeviceArray cannot be pickled. Keep its to_numpy().")


def folded(cells: Frame | Column, shape: tuple[int, int]) -> NDArray[np.float32] | DeviceArray:
    """Each column in that shape, sharing its memory."""
    array = DeviceArray._wrap(cells._handle)
    array._kind, array._grid = cells._kind, shape
    array.shape = (cells.shape[1], *shape) if isinstance(cells, Frame) else shape
    return array.to_numpy() if array.device == "cpu" else array
