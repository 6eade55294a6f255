"""The one way in which the library is called: contexts, their settings and their callbacks."""

import contextlib
import dataclasses
import functools
import numbers
import os
import threading
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from risq import errors
from risq._native.library import Handle, ffi, lib
from risq._native.values import decode, device_name, encode, with_defaults
from risq._warnings import warn

ProgressHook: TypeAlias = Callable[[str, int, int], object]

_ERRORS = {
    lib.RISQ_INVALID: errors.InputError,
    lib.RISQ_OUT_OF_MEMORY: errors.OutOfMemoryError,
    lib.RISQ_DEVICE_ERROR: errors.DeviceError,
    lib.RISQ_IO_ERROR: errors.FileError,
    lib.RISQ_DAMAGED: errors.DamagedFileError,
    lib.RISQ_WORKER_LOST: errors.WorkerError,
}
_ERRORS_BY_TOPIC: dict[int, type[errors.Error]] = {
    lib.RISQ_TOPIC_LATE_EVENT: errors.LateEventError,
    lib.RISQ_TOPIC_DISK: errors.DiskError,
}
_WARNINGS_BY_TOPIC: dict[int, type[Warning]] = {
    lib.RISQ_TOPIC_COLD_START: errors.ColdStartWarning,
    lib.RISQ_TOPIC_UNSEEN: errors.UnseenCategoryWarning,
}


@dataclasses.dataclass
class Usage:
    """Where an operation computed, and what it moved between the host and the GPU."""

    device: str = "cpu"
    bytes_uploaded: int = 0
    bytes_downloaded: int = 0


@dataclasses.dataclass
class _Operation:
    device: str = "auto"
    threads: int = 0
    usage: Usage = dataclasses.field(default_factory=Usage)


@dataclasses.dataclass(frozen=True)
class _Settings:
    memory_limit: int = 0
    workers: Handle = None
    checkpoints: Handle = None
    repeated_rows: int | None = None
    """None unless the rows are a part of a table."""


@dataclasses.dataclass
class _Call:
    """What the callbacks leave for the end of the C call."""

    warnings: list[tuple[str, int, tuple[int, int]]] = dataclasses.field(default_factory=list)
    """Each with its topic and counts."""
    exception: BaseException | None = None


class _Thread(threading.local):
    def __init__(self) -> None:
        # A thread has a second context only if a hook or an Arrow producer itself calls risq.
        self.idle_contexts: list[Handle] = []
        self.calls: list[_Call] = []
        self.operation: _Operation | None = None
        self.settings = _Settings()
        self.hook: ProgressHook | None = None
        self.last_usage = Usage()


class _Process:
    profile: Handle = ffi.NULL


process = _Process()
_NO_SETTINGS = _Settings()
_thread = _Thread()


def _keep_exception(_kind: object, exception: BaseException, _traceback: object) -> None:
    _thread.calls[-1].exception = exception


def _report_progress(_user: Handle, stage: Handle, done: int, total: int) -> bool:
    """Even with no hook, running Python here is what lets Ctrl-C raise and so cancel the call."""
    if _thread.hook:
        _thread.hook(decode(stage), done, total)
    return _thread.calls[-1].exception is None


def _keep_warning(_user: Handle, warning: Handle) -> None:
    counts = warning.unseen, warning.surplus
    _thread.calls[-1].warnings.append((decode(warning.message), warning.topic, counts))


_ON_PROGRESS = ffi.callback(
    "bool(void *, const char *, int64_t, int64_t)", _report_progress, onerror=_keep_exception
)
_ON_WARNING = ffi.callback("void(void *, risq_notice *)", _keep_warning, onerror=_keep_exception)


def thread_count(n_jobs: int | None) -> int:
    if n_jobs is None:
        return 0
    if not isinstance(n_jobs, numbers.Integral) or n_jobs == 0 or n_jobs >= 2**31:
        raise errors.SettingError(
            f"n_jobs must be a number of threads, or -1 for all, not {n_jobs!r}"
        )
    return int(n_jobs) if n_jobs > 0 else max(len(os.sched_getaffinity(0)) + 1 + int(n_jobs), 1)


@contextlib.contextmanager
def operation(device: str, n_jobs: int | None) -> Iterator[Usage]:
    """Sets where the C calls within it run, and adds up what they move."""
    outer = _thread.operation
    current = _Operation(device, thread_count(n_jobs))
    _configure(next_context(), device, current.threads)  # refuses them before an input is blamed
    try:
        _thread.operation = current
        yield current.usage
    finally:
        _thread.operation = outer
        if outer:
            outer.usage.bytes_uploaded += current.usage.bytes_uploaded
            outer.usage.bytes_downloaded += current.usage.bytes_downloaded
        _thread.last_usage = current.usage


@contextlib.contextmanager
def call_settings(
    *,
    memory_limit: int | None = None,
    workers: Handle = None,
    checkpoint: Handle = None,
    repeated_rows: int | None = None,
) -> Iterator[None]:
    """Sets those of the context's options that are given, for this thread's calls within it.

    `workers` is a risq_workers *, and `checkpoint` a risq_checkpoints *. Any `repeated_rows` says
    that the rows are a part of a table.
    """
    outer = _thread.settings
    _thread.settings = _Settings(
        memory_limit or outer.memory_limit,
        workers or outer.workers,
        checkpoint or outer.checkpoints,
        outer.repeated_rows if repeated_rows is None else repeated_rows,
    )
    try:
        yield
    finally:
        _thread.settings = outer


def _new_context() -> Handle:
    created = ffi.new("risq_context **")
    if lib.risq_context_create(created) != lib.RISQ_OK:
        raise errors.OutOfMemoryError("out of memory on the host")
    return ffi.gc(created[0], lib.risq_context_free)


def next_context() -> Handle:
    """The one that a call from here would use. It is another in another thread or in a hook."""
    if not _thread.idle_contexts:
        _thread.idle_contexts.append(_new_context())
    return _thread.idle_contexts[-1]


@functools.lru_cache(maxsize=64)
def _context_options(device: str, threads: int) -> tuple[Handle, Handle]:
    """With the text that they point to."""
    options = with_defaults("context")
    options.device = text = encode(device, "device")
    options.threads = threads
    options.progress = _ON_PROGRESS
    options.warning = _ON_WARNING
    return options, text


def _apply_options(context: Handle, options: Handle) -> None:
    if lib.risq_context_configure(context, options) != lib.RISQ_OK:
        raise errors.SettingError(decode(lib.risq_context_message(context)))


def _configure(context: Handle, device: str, threads: int) -> None:
    try:
        options, _text = _context_options(device, threads)
    except (errors.InputError, TypeError):  # a TypeError if it cannot be a key of the cache
        raise errors.SettingError(f"device must be plain text, not {device!r:.80}") from None
    if (settings := _thread.settings) != _NO_SETTINGS or process.profile:
        options = ffi.new("risq_context_options *", options[0])
        options.memory_limit = settings.memory_limit
        options.workers = settings.workers or ffi.NULL
        options.checkpoints = settings.checkpoints or ffi.NULL
        options.is_part = settings.repeated_rows is not None
        options.repeated_rows = settings.repeated_rows or 0
        options.profile = _kept = process.profile
    _apply_options(context, options)


def plain_context(device: str, n_jobs: int | None) -> Handle:
    """For calls too brief to afford `call`. It reports no progress and no warnings."""
    context = _new_context()
    options = with_defaults("context")
    options.device = _text = encode(device, "device")
    options.threads = thread_count(n_jobs)
    options.profile = _kept = process.profile
    _apply_options(context, options)
    return context


def error_of(status: int, context: Handle) -> errors.Error:
    failure = lib.risq_context_failure(context)
    kind = _ERRORS_BY_TOPIC.get(failure.topic) or _ERRORS.get(status, errors.Error)
    error = kind(decode(failure.message))
    if failure.row < 0 or not isinstance(error, errors.InputError):
        return error
    before = ffi.unpack(failure.message, failure.row_offset).decode(errors="replace")
    return errors.with_row(error, before, failure.row)


def file_error(message: str, number: int | None) -> errors.Error:
    """Of the kind that suits the system's errno, if there is one."""
    return _ERRORS_BY_TOPIC.get(lib.risq_system_error_topic(number or 0), errors.FileError)(message)


def _category_of(topic: int) -> type[Warning]:
    if topic != lib.RISQ_TOPIC_UNCONVERGED:
        return _WARNINGS_BY_TOPIC.get(topic, errors.InputWarning)
    from sklearn.exceptions import ConvergenceWarning

    return ConvergenceWarning  # type: ignore[no-any-return]


def call(function: Any, *arguments: object, device: str | None = None, main: bool = False) -> None:
    """Calls a C function that takes a context and returns a status.

    `device` overrides the operation's. The `main` call is the one whose device is reported.
    """
    current = _thread.operation or _Operation()
    context = _thread.idle_contexts.pop() if _thread.idle_contexts else _new_context()
    this = _Call()
    _thread.calls.append(this)
    try:
        _configure(context, current.device if device is None else device, current.threads)
        status = function(context, *arguments)
    finally:
        _thread.calls.pop()
        _thread.idle_contexts.append(context)
    usage = lib.risq_context_usage(context)
    current.usage.bytes_uploaded += usage.bytes_uploaded
    current.usage.bytes_downloaded += usage.bytes_downloaded
    if main:
        current.usage.device = device_name(usage.device)
    if this.exception:
        raise this.exception
    if status != lib.RISQ_OK:
        raise error_of(status, context)
    for message, topic, counts in this.warnings:
        warn(message, _category_of(topic), counts)


@contextlib.contextmanager
def receiving(kind: str) -> Iterator[tuple[Handle, list[Handle]]]:
    """A place for C to write a risq_KIND *, and a list that gets the handle when the block ends.

    The handle is adopted on failure too: Ctrl-C, or a warning, can raise after C has succeeded.
    """
    place = ffi.new(f"risq_{kind} **")
    received: list[Handle] = []
    try:
        yield place, received
    finally:
        if place[0]:
            received.append(ffi.gc(place[0], getattr(lib, f"risq_{kind}_free")))


def create(
    kind: str, function: Any, *arguments: object, device: str | None = None, main: bool = False
) -> Handle:
    """As `call`, for a function whose last argument receives a new risq_KIND."""
    with receiving(kind) as (place, received):
        call(function, *arguments, place, device=device, main=main)
    return received[0]


def saved_bytes(function: Any, *arguments: object) -> bytes:
    saved = create("bytes", function, *arguments)
    return bytes(ffi.buffer(lib.risq_bytes_data(saved), lib.risq_bytes_size(saved)))


@contextlib.contextmanager
def progress(hook: ProgressHook) -> Iterator[None]:
    """Has this thread's long calls report to `hook(stage, done, total)`.

    An exception from the hook cancels the call, and is raised from it.
    """
    outer, _thread.hook = _thread.hook, hook
    try:
        yield
    finally:
        _thread.hook = outer


def current_operation() -> tuple[Usage, int | None]:
    """Its usage so far, and its `n_jobs`."""
    current = _thread.operation or _Operation()
    return current.usage, current.threads or None


def current_hook() -> ProgressHook | None:
    return _thread.hook


def last_usage() -> Usage:
    """Of this thread's latest transform, fit, prediction, metric or new Frame."""
    return dataclasses.replace(_thread.last_usage)


def release_memory() -> None:
    """Returns the memory, on GPUs and the host, that this thread's pools hold but do not use."""
    call(lib.risq_context_release_memory)
