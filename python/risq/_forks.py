"""What becomes of changeable state in a forked child, where only the forking thread goes on."""

import ctypes
import os
import threading
import weakref
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

from risq.errors import Error

_Owner = TypeVar("_Owner")

_reactions: weakref.WeakKeyDictionary[Any, Callable[[Any], None]] = weakref.WeakKeyDictionary()


def on_fork(owner: _Owner, react: Callable[[_Owner], None]) -> None:
    """Has a child call `react(owner)` as it starts, if the owner is still alive."""
    _reactions[owner] = react


def _react() -> None:
    for owner, react in list(_reactions.items()):
        react(owner)


os.register_at_fork(after_in_child=_react)


def leave_to_parent(owner: object) -> None:
    """Keeps it from ever being finalised here, even as the interpreter exits."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(owner))


class _Abandoned:
    def __enter__(self) -> NoReturn:
        raise Error(
            "this process was forked while another thread was changing this object, so its copy "
            "may be half changed. Fork when it is idle, or start the process with spawn."
        )

    def __exit__(self, *_: object) -> None:
        pass


def _refuse_if_held(owner: Any) -> None:
    if owner._lock.acquire(blocking=False):
        owner._lock.release()
    else:
        owner._lock = _Abandoned()
        leave_to_parent(owner)


def lock_for(owner: object, *, reentrant: bool = False) -> Any:
    """For `owner._lock`. A child that would wait on it for ever gets an error instead."""
    on_fork(owner, _refuse_if_held)
    return threading.RLock() if reentrant else threading.Lock()
