"""librisq, loaded through cffi with the declarations of its public headers."""

import os
from pathlib import Path
from typing import Any, TypeAlias

import cffi

PACKAGE = Path(__file__).parents[1]


def _load_library() -> Any:
    """Unless the user has chosen, OpenMP's idle threads spin for a hundredth of their usual time.
    At the usual, a fit on cores that are shared with other work takes many times longer."""
    has_choice = "OMP_WAIT_POLICY" in os.environ or "GOMP_SPINCOUNT" in os.environ
    if not has_choice:
        os.environ["GOMP_SPINCOUNT"] = "3000"
    try:
        # Never unloaded: as the interpreter exits, handles may be freed after `lib` itself.
        return ffi.dlopen(str(PACKAGE / "librisq.so"), os.RTLD_NOW | os.RTLD_NODELETE)
    finally:
        if not has_choice:
            del os.environ["GOMP_SPINCOUNT"]


ffi: Any = cffi.FFI()
ffi.cdef((PACKAGE / "declarations.h").read_text(encoding="utf-8"))
lib: Any = _load_library()


Handle: TypeAlias = Any
"""A C pointer. One that `create` returns frees its object when it is collected."""
