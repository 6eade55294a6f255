"""Results as arrays of the library that the input came from."""

import sys
from typing import Any

from numpy.typing import NDArray

from risq._frames.base import Array
from risq._native import lib


def array_like(given: object, result: Array, *, is_shared: bool = False) -> Any:
    """A result in the form that suits the input it came from, and writable unless it is shared.

    That is NumPy on the host. On a GPU it is an array of the input's library, if there is one.
    """
    return array_of(package_of(given), result, is_shared=is_shared)


def package_of(given: object) -> str:
    return type(given).__module__.partition(".")[0]


def array_of(package: str, result: Array, *, is_shared: bool = False) -> Any:
    """The same, by the package that the input came from."""
    result._dlpack_flags = 0 if is_shared else lib.RISQ_DLPACK_WRITABLE
    if result.device == "cpu":
        return result.to_numpy()
    library = sys.modules.get("cupy" if package == "cupyx" else package)
    return library.from_dlpack(result) if library and hasattr(library, "from_dlpack") else result


def numpy_of(result: Array) -> NDArray[Any]:
    """A new result as a writable array on the host, wherever it is."""
    result._dlpack_flags = lib.RISQ_DLPACK_WRITABLE
    return result.to_numpy()
