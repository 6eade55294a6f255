"""Tables of typed, nullable columns, on the host or on a GPU."""

import sys
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from risq._capsules import DLPACK_CPU, DLPACK_CUDA, export_arrow, export_dlpack
from risq._convert import Owner, as_frame, assemble, names_of
from risq._native import Handle, create, decode, device_name, encode, lib, operation
from risq.errors import InputError

_COLUMNS_IN_REPR = 20


class _Data(Owner):
    """What frames and columns have in common: their size, their device and the ways out."""

    _dlpack_flags = 0

    @classmethod
    def _wrap(cls, handle: Handle) -> Self:
        made = cls.__new__(cls)
        made._handle = handle
        return made

    def _ask(self, question: str) -> int:
        return int(getattr(lib, f"risq_{self._kind}_{question}")(self._handle))

    def __len__(self) -> int:
        return self._ask("rows")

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

    def __arrow_c_array__(self, requested_schema: object = None) -> Any:
        return export_arrow(self._kind, self._handle, "__arrow_c_array__", {})

    def __arrow_c_device_array__(self, requested_schema: object = None, **unknown: object) -> Any:
        return export_arrow(self._kind, self._handle, "__arrow_c_device_array__", unknown)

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
            return export_dlpack(self._kind, self._handle, flags, is_legacy)
        except InputError as error:
            raise BufferError(str(error)) from None


class Column(_Data):
    """One column of a Frame. It stays valid without the frame."""

    _kind = "column"

    def __init__(self) -> None:
        raise TypeError("a Column comes from a frame: risq.Frame({'x': values})['x']")

    @property
    def type(self) -> str:
        """Such as "int64", "float32", "date", "time[ms]" or "text"."""
        return decode(lib.risq_type_name(self._ask("type")))

    def to_arrow(self) -> Any:
        """A pyarrow array on the host. Text is dictionary-encoded."""
        import pyarrow as pa

        alone = Frame._wrap(assemble(["x0"], [self._handle]))
        return pa.table(alone).column(0).chunk(0)

    def to_numpy(self) -> NDArray[Any]:
        """On the host. Null is NaN in numbers, NaT in times and None in text."""
        if self._ask("type") <= lib.RISQ_FLOAT64:
            return super().to_numpy()
        array = self.to_arrow()
        plain = array.dictionary_decode() if self.type == "text" else array
        return np.asarray(plain.to_numpy(zero_copy_only=False))

    def __iter__(self) -> Iterator[Any]:
        """Without this, pandas would take a column for a single value."""
        return iter(self.to_numpy())

    def __repr__(self) -> str:
        return f"<risq.Column: {len(self):,} rows of {self.type} on {self.device}>"


class Frame(_Data):
    """Named columns of one length on one device. A frame never changes.

    `data` is a dict of columns, a pandas, Polars or Arrow table, or a NumPy, CuPy or PyTorch
    array. Its memory is shared where possible, so leave it unchanged while the frame is in use.
    With `device="auto"` the data stays where it is.
    """

    _kind = "frame"

    computed_on: str | None = None
    """For the result of a computation, the device that did it."""

    def __init__(self, data: object, *, device: str = "auto", n_jobs: int | None = None) -> None:
        with operation(device, n_jobs):
            self._handle = create("frame", lib.risq_frame_move, as_frame(data), main=True)

    @property
    def columns(self) -> list[str]:
        return names_of(self._handle)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self._ask("width")

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __getitem__(self, name: str) -> Column:
        encoded = encode(name, "a column's name")
        return Column._wrap(create("column", lib.risq_frame_get, self._handle, encoded))

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        """Downloads a frame that is on a GPU, as __arrow_c_array__ does."""
        return export_arrow("frame", self._handle, "__arrow_c_stream__", {})

    def __arrow_c_device_stream__(self, requested_schema: object = None, **unknown: object) -> Any:
        return export_arrow("frame", self._handle, "__arrow_c_device_stream__", unknown)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles the values and not the device."""
        import pyarrow as pa

        return Frame, (pa.table(self),)

    def __repr__(self) -> str:
        rows, width = self.shape
        lines = [f"  {name}: {self[name].type}" for name in self.columns[:_COLUMNS_IN_REPR]]
        if width > _COLUMNS_IN_REPR:
            lines.append(f"  and {width - _COLUMNS_IN_REPR:,} more")
        return "\n".join([f"risq.Frame: {rows:,} rows, {width:,} columns on {self.device}", *lines])


def array_like(given: object, result: Column | Frame, *, is_shared: bool = False) -> Any:
    """A result in the form that suits the input it came from, and writable unless it is shared.

    That is NumPy on the host. On a GPU it is an array of the input's library, if there is one.
    """
    result._dlpack_flags = 0 if is_shared else lib.RISQ_DLPACK_WRITABLE
    if result.device == "cpu":
        return result.to_numpy()
    package = type(given).__module__.partition(".")[0]
    library = sys.modules.get("cupy" if package == "cupyx" else package)
    return library.from_dlpack(result) if library and hasattr(library, "from_dlpack") else result
