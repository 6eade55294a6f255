"""NVIDIA's libraries where pip puts them, which the loader does not search."""

import contextlib
import importlib.util
import os
from collections.abc import Iterator
from pathlib import Path

_NCCL = "libnccl.so.2"


def nccl_places() -> Iterator[str]:
    """NVIDIA's wheel, and then wherever the system has it."""
    with contextlib.suppress(ImportError):
        spec = importlib.util.find_spec("nvidia.nccl")
        for folder in (spec and spec.submodule_search_locations) or ():
            yield os.fspath(Path(folder, "lib", _NCCL))
    yield _NCCL
