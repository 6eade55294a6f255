"""Where a job's time and memory go."""

import contextlib
import dataclasses
import threading
from collections.abc import Iterator

from risq._native import Handle, create, decode, encode, ffi, lib, process, read_struct
from risq.errors import InputError

_only_one = threading.Lock()


@dataclasses.dataclass(frozen=True)
class Stage:
    """`seconds` are those of the thread that began the profile, and `background_seconds` all
    others'. `peak_held` is in bytes on a GPU."""

    name: str
    seconds: float
    background_seconds: float
    bytes_uploaded: int
    bytes_downloaded: int
    peak_held: int


@dataclasses.dataclass
class Profile:
    """It is filled in when its block ends, and prints as a table. Rates are in bytes a second, and
    peaks in bytes: `peak_held` and `peak_reserved` on a GPU, and `peak_host` since Python began."""

    seconds: float = 0
    stages: dict[str, Stage] = dataclasses.field(default_factory=dict)
    bytes_uploaded: int = 0
    bytes_downloaded: int = 0
    bytes_exchanged: int = 0
    upload_rate: float = 0
    download_rate: float = 0
    peak_held: int = 0
    peak_reserved: int = 0
    peak_host: int = 0
    bottleneck: str = ""
    advice: str = ""
    _text: str = dataclasses.field(default="a profile whose block has not ended", repr=False)

    def __str__(self) -> str:
        return self._text

    def _fill(self, summary: Handle) -> None:
        found = read_struct(summary[0])
        vars(self).update({name: found[name] for name in vars(self).keys() & found.keys()})
        stages = (Stage(**read_struct(summary.stages[i])) for i in range(summary.stage_count))
        self.stages = {each.name: each for each in stages}
        self._text = decode(summary.text)


@contextlib.contextmanager
def profile() -> Iterator[Profile]:
    """Measures all that risq does within it, on any thread of this process, even if it fails."""
    if not _only_one.acquire(blocking=False):
        raise InputError("a profile is already running, and a process can have only one.")
    try:
        result = Profile()
        process.profile = running = create("profile", lib.risq_profile_start)
        try:
            yield result
        finally:
            process.profile = ffi.NULL
            result._fill(lib.risq_profile_stop(running))
    finally:
        _only_one.release()


@contextlib.contextmanager
def stage(name: str) -> Iterator[None]:
    """Names a step of your own, for a profile and for Nsight. It must end on the thread where it
    began, so a generator should not yield within it."""
    running = process.profile
    lib.risq_profile_enter(running, encode(name, "a stage's name"))
    try:
        yield
    finally:
        lib.risq_profile_leave(running)
