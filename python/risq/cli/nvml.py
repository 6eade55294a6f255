"""Readings of the cards from NVML. One that a card does not support is None."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pynvml

from risq.errors import DeviceError


@dataclasses.dataclass(frozen=True)
class Process:
    pid: int
    name: str | None
    memory_used: int | None


@dataclasses.dataclass(frozen=True)
class Reading:
    """In bytes, percent, degrees Celsius and watts. `index` is NVML's, as nvidia-smi shows it."""

    index: int
    name: str | None = None
    uuid: str | None = None
    memory_used: int | None = None
    memory_total: int | None = None
    utilization: int | None = None
    memory_utilization: int | None = None
    temperature: int | None = None
    power: float | None = None
    power_limit: float | None = None
    processes: list[Process] | None = None


@contextlib.contextmanager
def card_reader() -> Iterator[Callable[[], list[Reading]]]:
    try:
        pynvml.nvmlInit()
        count = pynvml.nvmlDeviceGetCount()
    except pynvml.NVMLError as error:
        raise DeviceError(
            f"NVML, a part of NVIDIA's driver, cannot start: {error}. risq doctor says why."
        ) from None
    try:
        if not count:
            raise DeviceError("the driver finds no card. risq doctor says why.")
        yield lambda: [_read_card(index) for index in range(count)]
    finally:
        _ask(pynvml.nvmlShutdown)


def _ask(function: Callable[..., Any], *arguments: object) -> Any:
    try:
        return function(*arguments)
    except (pynvml.NVMLError, pynvml.NVMLLibraryMismatchError, UnicodeDecodeError):
        return None


def _read_card(index: int) -> Reading:
    card = _ask(pynvml.nvmlDeviceGetHandleByIndex, index)
    if card is None:
        return Reading(index)
    # The first version of the call counts the driver's own memory as used.
    memory = _ask(pynvml.nvmlDeviceGetMemoryInfo, card, pynvml.nvmlMemory_v2)
    memory = memory or _ask(pynvml.nvmlDeviceGetMemoryInfo, card)
    rates = _ask(pynvml.nvmlDeviceGetUtilizationRates, card)
    milliwatts = _ask(pynvml.nvmlDeviceGetPowerUsage, card)
    most_milliwatts = _ask(pynvml.nvmlDeviceGetEnforcedPowerLimit, card)
    return Reading(
        index,
        name=_ask(pynvml.nvmlDeviceGetName, card),
        uuid=_ask(pynvml.nvmlDeviceGetUUID, card),
        memory_used=memory and memory.used,
        memory_total=memory and memory.total,
        utilization=rates and rates.gpu,
        memory_utilization=rates and rates.memory,
        temperature=_ask(pynvml.nvmlDeviceGetTemperature, card, pynvml.NVML_TEMPERATURE_GPU),
        power=milliwatts and milliwatts / 1000,
        power_limit=most_milliwatts and most_milliwatts / 1000,
        processes=_processes_on(card),
    )


def _processes_on(card: object) -> list[Process] | None:
    computing = _ask(pynvml.nvmlDeviceGetComputeRunningProcesses, card)
    drawing = _ask(pynvml.nvmlDeviceGetGraphicsRunningProcesses, card)
    if computing is None and drawing is None:
        return None
    memory = {each.pid: each.usedGpuMemory for each in (*(drawing or ()), *(computing or ()))}
    found = [Process(pid, _name_of(pid), used) for pid, used in memory.items()]
    return sorted(found, key=lambda each: -(each.memory_used or 0))


def _name_of(pid: int) -> str | None:
    """The program alone, since its arguments may hold secrets."""
    name: str | None = _ask(pynvml.nvmlSystemGetProcessName, pid)
    with contextlib.suppress(OSError):
        return name or Path(f"/proc/{pid}/comm").read_text("utf-8", "replace").removesuffix("\n")
    return None
