"""Sums from card to card with NCCL, which is loaded on first use.

NCCL does not notice a lost rank, and may be aborted only between its calls. So the communicator
does not block, and every wait is a loop here that also asks whether the others are still there.
"""

import contextlib
import ctypes
import functools
import time
from collections.abc import Callable
from typing import Any

from risq._wheels import nccl_places
from risq.dask._cards import driver
from risq.errors import DeviceError, WorkerError

_OLDEST = 21800
_SUCCESS, _IN_PROGRESS, _INT64, _SUM = 0, 7, 4, 0
_STREAM_NOT_READY = 600
_UNSET = -(2**31)
_SPIN_SECONDS, _NAP_SECONDS = 0.02, 0.001


class _UniqueId(ctypes.Structure):
    _fields_ = (("internal", ctypes.c_ubyte * 128),)


class _Config(ctypes.Structure):
    """ncclConfig_t as version 2.18 has it. Later ones read the size, and default the rest."""

    _fields_ = (
        ("size", ctypes.c_size_t),
        ("magic", ctypes.c_uint),
        ("version", ctypes.c_uint),
        ("blocking", ctypes.c_int),
        ("cgaClusterSize", ctypes.c_int),
        ("minCTAs", ctypes.c_int),
        ("maxCTAs", ctypes.c_int),
        ("netName", ctypes.c_char_p),
        ("splitShare", ctypes.c_int),
        ("trafficClass", ctypes.c_int),  # padding in 2.18, and so within the size
    )


@functools.cache
def library() -> Any:
    """None if there is none, or it is too old."""
    for place in nccl_places():
        with contextlib.suppress(OSError):
            nccl, version = ctypes.CDLL(place), ctypes.c_int()
            if nccl.ncclGetVersion(ctypes.byref(version)) == _SUCCESS and version.value >= _OLDEST:
                pointer, number = ctypes.c_void_p, ctypes.c_int
                nccl.ncclGetErrorString.restype = nccl.ncclGetLastError.restype = ctypes.c_char_p
                nccl.ncclCommInitRankConfig.argtypes = pointer, number, _UniqueId, number, pointer
                sized = pointer, pointer, ctypes.c_size_t
                nccl.ncclAllReduce.argtypes = *sized, number, number, pointer, pointer
                return nccl
    return None


def _check(result: int) -> None:
    if result not in (_SUCCESS, _IN_PROGRESS):
        nccl = library()
        said = b": ".join(
            filter(None, [nccl.ncclGetErrorString(result), nccl.ncclGetLastError(None)])
        )
        raise WorkerError(
            f"NCCL failed ({said.decode(errors='replace').strip()}). To sum through the host, "
            'set Dask\'s "risq.transport" to "host".'
        )


def unique_id() -> bytes:
    """One rank makes it, and all give it to their communicators."""
    made = _UniqueId()
    _check(library().ncclGetUniqueId(ctypes.byref(made)))
    return bytes(made)


class Communicator:
    """It joins the others at the first sum, because the thread is then on its card."""

    def __init__(self, name: bytes, rank: int, count: int, is_broken: Callable[[], bool]) -> None:
        self._name, self._rank, self._count, self._is_broken = name, rank, count, is_broken
        self._handle = ctypes.c_void_p()

    def _is_at_work(self) -> bool:
        state = ctypes.c_int()
        _check(library().ncclCommGetAsyncError(self._handle, ctypes.byref(state)))
        _check(state.value)
        return state.value == _IN_PROGRESS

    def _wait_while(self, is_busy: Callable[[], bool]) -> None:
        patient_from = time.monotonic() + _SPIN_SECONDS
        while is_busy():
            if time.monotonic() > patient_from:
                if self._is_broken():
                    raise WorkerError("a worker stopped while the others were summing with NCCL")
                time.sleep(_NAP_SECONDS)

    def _join(self) -> None:
        unset = _UNSET, _UNSET, _UNSET, None, _UNSET, _UNSET
        config = _Config(ctypes.sizeof(_Config), 0xCAFEBEEF, _OLDEST, 0, *unset)
        name = _UniqueId.from_buffer_copy(self._name)
        arguments = ctypes.byref(self._handle), self._count, name, self._rank, ctypes.byref(config)
        _check(library().ncclCommInitRankConfig(*arguments))
        self._wait_while(self._is_at_work)

    def _is_summing(self, stream: int) -> bool:
        state = driver().cuStreamQuery(ctypes.c_void_p(stream))
        if state not in (_SUCCESS, _STREAM_NOT_READY):
            raise DeviceError(f"the card failed during a sum, with the driver's error {state}")
        return self._is_at_work() or bool(state == _STREAM_NOT_READY)

    def sum(self, values: int, count: int, stream: int) -> None:
        """Waits for the stream, so that nothing can go on from a sum that was cut short."""
        try:
            if not self._handle:
                self._join()
            place = values, values, count
            _check(library().ncclAllReduce(*place, _INT64, _SUM, self._handle, stream))
            self._wait_while(self._is_at_work)
            self._wait_while(lambda: self._is_summing(stream))
        except BaseException:
            self.close()  # or its kernel would hold the stream for ever
            raise

    def close(self) -> None:
        """Aborting waits for no other rank, and after a finished sum it loses nothing."""
        handle, self._handle = self._handle, ctypes.c_void_p()
        if handle:
            library().ncclCommAbort(handle)
