"""Whether this machine can run risq, and how fast it feeds its cards."""

import contextlib
import ctypes
import dataclasses
from typing import Any, TypeVar

from risq._arguments import whole_number
from risq._native import call, create, device_name, lib, new_struct, operation, read_struct
from risq._wheels import nccl_places

_Record = TypeVar("_Record")


@dataclasses.dataclass(frozen=True)
class Finding:
    """Something that is wrong or missing."""

    code: str
    is_failure: bool
    cause: str
    cure: str


@dataclasses.dataclass(frozen=True)
class Card:
    """`memory` is in bytes. It `passed` if the self-test ran on it and gave the CPU's bits."""

    device: str
    name: str | None
    architecture: str
    memory: int
    multiprocessors: int
    has_ecc: bool
    corrected_errors: int | None
    uncorrected_errors: int | None
    passed: bool


@dataclasses.dataclass(frozen=True)
class Diagnosis:
    """Versions are None for what is absent. `passed` is the self-test on the CPU."""

    is_healthy: bool
    version: str
    build: str
    threads: int
    passed: bool
    plugin: str | None
    runtime: str | None
    architectures: str | None
    driver: str | None
    driver_cuda: str | None
    cublas: str | None
    nccl: str | None
    nvml: str | None
    cards: list[Card]
    findings: list[Finding]


@dataclasses.dataclass(frozen=True)
class TransferRates:
    """In bytes a second. Staged is how risq copies ordinary memory, and pinned the link's speed."""

    pageable_upload: float
    pageable_download: float
    staged_upload: float
    staged_download: float
    pinned_upload: float
    pinned_download: float


def _record(kind: type[_Record], values: dict[str, Any]) -> _Record:
    return kind(**{name: values[name] for name in kind.__annotations__})


def _card(values: dict[str, Any]) -> Card:
    unknown = {name: None for name, value in values.items() if value == -1}
    return _record(Card, values | unknown | {"device": device_name(values["device"])})


def _load_nccl() -> None:
    """The copy that workers would use. Once it is loaded, the library finds it by name."""
    for place in nccl_places():
        with contextlib.suppress(OSError):
            ctypes.CDLL(place)
            return


def diagnose(device: str = "auto", *, n_jobs: int | None = None) -> Diagnosis:
    """Looks at the plugin, the driver and the cards, and runs a small main job on each.

    "cpu" leaves the GPU out, "cuda:N" tests one card, and "cuda" makes having none a failure.
    """
    if device != "cpu":
        _load_nccl()
    with operation(device, n_jobs):
        found = create("diagnosis", lib.risq_diagnose)
    cards = [_card(read_struct(found.cards[i])) for i in range(found.card_count)]
    findings = [Finding(**read_struct(found.findings[i])) for i in range(found.finding_count)]
    return _record(Diagnosis, read_struct(found[0]) | {"cards": cards, "findings": findings})


def transfer_rates(
    device: str = "cuda", *, size: int = 256 << 20, n_jobs: int | None = None
) -> TransferRates:
    """Times copies of `size` bytes to and from a card."""
    rates = new_struct("risq_transfer_rates")
    with operation(device, n_jobs):
        call(lib.risq_transfer_rates_measure, whole_number(size, "size"), rates, main=True)
    return _record(TransferRates, read_struct(rates[0]))
