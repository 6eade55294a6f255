"""Threads for reading and writing, or none once Python has begun to exit."""

import concurrent.futures
import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class _OnThisThread(Executor):
    def submit(
        self,
        fn: Callable[_Arguments, _Result],
        /,
        *args: _Arguments.args,
        **kwargs: _Arguments.kwargs,
    ) -> Future[_Result]:
        done: Future[_Result] = Future()
        try:
            done.set_result(fn(*args, **kwargs))
        except Exception as error:
            done.set_exception(error)
        return done


def thread_pool(threads: int) -> Executor:
    """In an atexit handler, ThreadPoolExecutor takes no work, and cannot even be imported."""
    if not threading.main_thread().is_alive():
        return _OnThisThread()
    return concurrent.futures.ThreadPoolExecutor(threads)
