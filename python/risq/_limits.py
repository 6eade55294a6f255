"""The settings of a call that bound its memory and guard its work."""

import contextlib
import numbers
import os
from typing import TypeAlias

from risq._arguments import size_in_bytes
from risq._native import FilePath, Handle, call_settings, encode_path, expanded, ffi, new_struct
from risq.errors import InputError

MemoryLimit: TypeAlias = int | str | None
"""Bytes, or a size such as "8GiB"."""

CHECKPOINT_SECONDS = 60.0


def limit_in_bytes(memory_limit: MemoryLimit, name: str = "memory_limit") -> int:
    """0 for none."""
    return 0 if memory_limit is None else size_in_bytes(memory_limit, name)


def limited(memory_limit: MemoryLimit) -> contextlib.AbstractContextManager[None]:
    return call_settings(memory_limit=limit_in_bytes(memory_limit))


def checkpoints(path: FilePath | None, seconds: float | None, resume: bool) -> Handle:
    """A risq_checkpoints *, or None without a path."""
    if path is None:
        if resume or seconds is not None:
            name = "resume" if resume else "checkpoint_seconds"
            raise InputError(f"{name} needs a checkpoint, the path of a file.")
        return None
    seconds = CHECKPOINT_SECONDS if seconds is None else seconds
    if not isinstance(seconds, numbers.Real) or not 0 <= seconds < float("inf"):
        raise InputError(f"checkpoint_seconds must be a number from 0, not {seconds!r:.80}")
    text = ffi.new("char[]", encode_path(path))
    if not os.path.isdir(folder := os.path.dirname(os.path.abspath(expanded(path)))):
        raise InputError(f"the checkpoint's folder, {folder}, does not exist.")
    made = new_struct("risq_checkpoints", path=text, seconds=seconds, resumes=bool(resume))
    return ffi.gc(made, lambda _made: text)
