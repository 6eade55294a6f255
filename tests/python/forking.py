"""Runs a function in a forked child, under caps that turn a hang into a failure."""

import os
import pickle
import resource
import signal
import warnings
from pathlib import Path

MORE_BYTES = 3 << 29
PROCESSOR_SECONDS = 10
CLOCK_SECONDS = 120  # for a deadlock, which uses no processor


def _cap():
    held = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    for limit, most in {
        resource.RLIMIT_AS: held + MORE_BYTES,
        resource.RLIMIT_CPU: PROCESSOR_SECONDS,
        resource.RLIMIT_CORE: 0,
    }.items():
        resource.setrlimit(limit, (most, most))
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(CLOCK_SECONDS)


def _outcome(work):
    try:
        _cap()
        return work()
    except BaseException as error:
        return error


def in_child(work):
    """What `work` returns or raises there."""
    reading, writing = os.pipe()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of other threads
        child = os.fork()
    if not child:
        try:
            with open(writing, "wb") as pipe:
                pickle.dump(_outcome(work), pipe)
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading, "rb") as pipe:
        sent = pipe.read()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status == 0, f"the child ended with status {status}"
    return pickle.loads(sent)
