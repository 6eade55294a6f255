"""What the CUDA driver says of this process's cards."""

import ctypes
import functools
import uuid
from typing import Any


@functools.cache
def driver() -> Any:
    """None where there is no driver, or it finds no card."""
    try:
        library = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    return None if library.cuInit(0) else library


def visible_cards() -> list[str]:
    """Their UUIDs, by number. Unlike the numbers, they mean the same in every process."""
    count, card, name = ctypes.c_int(), ctypes.c_int(), ctypes.create_string_buffer(16)
    if not (cuda := driver()) or cuda.cuDeviceGetCount(ctypes.byref(count)):
        return []
    cards = []
    for number in range(count.value):
        # The first version of the call gives the whole card's, which is what NCCL tells apart.
        if cuda.cuDeviceGet(ctypes.byref(card), number) or cuda.cuDeviceGetUuid(name, card):
            return []
        cards.append(str(uuid.UUID(bytes=name.raw)))
    return cards


def card_of(device: str) -> str | None:
    """The UUID of the card that calls on `device` would use."""
    if device == "cpu":
        return None
    number = device.partition(":")[2] or "0"
    return dict(enumerate(visible_cards())).get(int(number) if number.isdigit() else -1)
