"""What columns and frames are built on: a C handle, and the ways out to other libraries."""

from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from risq._frames.capsules import DLPACK_CPU, DLPACK_CUDA, export_arrow, export_dlpack
from risq._frames.convert import Owner
from risq._frames.handles import columns_of, names_of
from risq._native import Handle, create, current_operation, decode, device_name, lib, operation
from risq.errors import InputError


class Array(Owner):
    """Values on some device that leave through DLPack."""

    _dlpack_flags = 0
    _grid: tuple[int, ...] = ()

    @classmethod
    def _wrap(cls, handle: Handle) -> Self:
        made = cls.__new__(cls)
        made._handle = handle
        return made

    def _ask(self, question: str) -> int:
        return int(getattr(lib, f"risq_{self._kind}_{question}")(self._handle))

    @property
    def device(self) -> str:
        """Where the values are: "cpu" or "cuda:N"."""
        return device_name(self._ask("device"))

    def to_numpy(self) -> NDArray[Any]:
        """On the host, with NaN for null. It is read-only if it shares this object's memory."""
        return np.from_dlpack(self, device="cpu")

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        array = np.from_dlpack(self, device="cpu", copy=False) if copy is False else self.to_numpy()
        return np.array(array, dtype=dtype, copy=copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        device = self._ask("device")
        return (DLPACK_CPU, 0) if device == lib.RISQ_HOST else (DLPACK_CUDA, device)

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """No stream has to wait, because risq's work is finished when a call returns."""
        flags = self._dlpack_flags
        if copy is not None:
            flags |= lib.RISQ_DLPACK_COPY if copy else lib.RISQ_DLPACK_NO_COPY
        if dl_device is not None and tuple(dl_device) != self.__dlpack_device__():
            if dl_device[0] != DLPACK_CPU:
                raise BufferError(f"the data is on {self.device}. Move it with risq.Frame first.")
            flags |= lib.RISQ_DLPACK_HOST
        is_legacy = max_version is None or max_version[0] < 1
        try:
            return export_dlpack(self._kind, self._handle, flags, is_legacy, self._grid)
        except InputError as error:
            raise BufferError(str(error)) from None


class Data(Array):
    """What frames and columns have in common: their size, their device and the ways out."""

    def __len__(self) -> int:
        return self._ask("rows")

    def __arrow_c_array__(self, requested_schema: object = None) -> Any:
        return export_arrow(self._kind, self._handle, "__arrow_c_array__", requested_schema, {})

    def __arrow_c_device_array__(self, requested_schema: object = None, **unknown: object) -> Any:
        return export_arrow(
            self._kind, self._handle, "__arrow_c_device_array__", requested_schema, unknown
        )


class FrameBase(Data):
    """A frame without its operations. Each family of them is a subclass, which Frame inherits."""

    _kind = "frame"
    _n_jobs: int | None = None

    computed_on: str | None = None
    """For the result of a computation, the device that did it."""

    @property
    def columns(self) -> list[str]:
        """Their names, in order."""
        return names_of(self._handle)

    @property
    def types(self) -> dict[str, str]:
        """Each column's type, by its name."""
        kinds = map(lib.risq_column_type, columns_of(self._handle))
        return dict(zip(self.columns, map(decode, map(lib.risq_type_name, kinds)), strict=True))

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of columns."""
        return len(self), self._ask("width")

    def _derive(self, function: Any, *arguments: object) -> Self:
        """The frame that `function(context, this frame, *arguments, &result)` makes, computed
        where this one is."""
        return self._make(function, self._handle, *arguments)

    def _make(self, function: Any, *arguments: object) -> Self:
        with operation(self.device, self._n_jobs):
            return self._result(function, *arguments)

    @classmethod
    def _result(cls, function: Any, *arguments: object) -> Self:
        """Of an operation's main call. It says where that ran, and keeps its threads."""
        made = cls._wrap(create("frame", function, *arguments, main=True))
        usage, made._n_jobs = current_operation()
        made.computed_on = usage.device
        return made

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        """Downloads a frame that is on a GPU, as __arrow_c_array__ does."""
        return export_arrow("frame", self._handle, "__arrow_c_stream__", requested_schema, {})

    def __arrow_c_device_stream__(self, requested_schema: object = None, **unknown: object) -> Any:
        return export_arrow(
            "frame", self._handle, "__arrow_c_device_stream__", requested_schema, unknown
        )
