"""Tables of typed, nullable columns, on the host or on a GPU."""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from risq._convert import as_frame, assemble
from risq._data import Data, FrameBase
from risq._native import create, decode, encode, lib, operation

_COLUMNS_IN_REPR = 20


class Column(Data):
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


class Frame(FrameBase):
    """Named columns of one length on one device. A frame never changes.

    `data` is a dict of columns, a pandas, Polars or Arrow table, or a NumPy, CuPy or PyTorch
    array. Its memory is shared where possible, so leave it unchanged while the frame is in use.
    With `device="auto"` the data stays where it is.
    """

    def __init__(self, data: object, *, device: str = "auto", n_jobs: int | None = None) -> None:
        with operation(device, n_jobs):
            self._handle = create("frame", lib.risq_frame_move, as_frame(data), main=True)
        self._n_jobs = n_jobs

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __getitem__(self, name: str) -> Column:
        encoded = encode(name, "a column's name")
        return Column._wrap(create("column", lib.risq_frame_get, self._handle, encoded))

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
