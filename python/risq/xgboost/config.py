"""The verbosity of this thread. At 0 there are no warnings; the other levels are alike."""

import contextlib
import contextvars
from collections.abc import Iterator
from typing import Any

from risq.errors import InputError

_verbosity = contextvars.ContextVar("verbosity", default=1)


def checked_verbosity(verbosity: Any) -> int:
    if str(verbosity) not in ("0", "1", "2", "3", "False", "True"):
        raise InputError(f"verbosity must be 0, 1, 2 or 3, not {verbosity!r}")
    return int(verbosity)


def get_config() -> dict[str, int]:
    """This thread's settings."""
    return {"verbosity": _verbosity.get()}


def set_config(*, verbosity: int | None = None, **others: object) -> None:
    """For this thread. At a `verbosity` of 0 there are no warnings."""
    if others:
        raise InputError(f"risq.xgboost does not support the setting {', '.join(others)}")
    if verbosity is not None:
        _verbosity.set(checked_verbosity(verbosity))


@contextlib.contextmanager
def config_context(**settings: Any) -> Iterator[None]:
    """As `set_config`, until the block ends."""
    before = get_config()
    set_config(**settings)
    try:
        yield
    finally:
        set_config(**before)
