"""Universal Binary JSON (draft 12), the form in which XGBoost saves a model by default."""

import struct
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

_NUMBERS = {b"i": ">b", b"U": ">B", b"I": ">h", b"l": ">i", b"L": ">q", b"d": ">f", b"D": ">d"}
_CONSTANTS = {b"Z": None, b"T": True, b"F": False}


def _sized(text: str) -> bytes:
    encoded = text.encode()
    return b"L" + struct.pack(">q", len(encoded)) + encoded


def _parts(
    value: Any, array_types: Mapping[str, bytes], item_type: bytes | None = None
) -> Iterator[bytes]:
    """Reals are written as float32, which is all that XGBoost keeps."""
    if isinstance(value, dict):
        yield b"{"
        for key, item in value.items():
            yield _sized(key)
            yield from _parts(item, array_types, array_types.get(key))
        yield b"}"
    elif isinstance(value, list) and item_type:
        yield b"[$" + item_type + b"#L" + struct.pack(">q", len(value))
        yield np.array(value, _NUMBERS[item_type]).tobytes()
    elif isinstance(value, list):
        yield b"[#L" + struct.pack(">q", len(value))
        for item in value:
            yield from _parts(item, array_types)
    elif isinstance(value, str):
        yield b"S" + _sized(value)
    elif value is None or isinstance(value, bool):
        yield b"Z" if value is None else b"T" if value else b"F"
    else:
        marker = b"L" if isinstance(value, int) else b"d"
        yield marker + struct.pack(_NUMBERS[marker], value)


def dumps(document: Any, array_types: Mapping[str, bytes]) -> bytes:
    """A list under one of the keys of `array_types` is packed, with items of that marker."""
    return b"".join(_parts(document, array_types))


class _Reader:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self.place = 0

    def _take(self, count: int) -> bytes:
        if not 0 <= count <= len(self._data) - self.place:
            raise ValueError("it ends too soon")
        self.place += count
        return self._data[self.place - count : self.place]

    def _skips(self, marker: bytes) -> bool:
        is_next = self._data.startswith(marker, self.place)
        self.place += is_next
        return is_next

    def _numbers(self, marker: bytes, count: int) -> Any:
        if marker not in _NUMBERS:
            raise ValueError(f"there is no number at byte {self.place}")
        kind = np.dtype(_NUMBERS[marker])
        return np.frombuffer(self._take(count * kind.itemsize), kind).tolist()

    def _count(self) -> int:
        if not isinstance(count := self._numbers(self._take(1), 1)[0], int):
            raise ValueError(f"the count before byte {self.place} is not a whole number")
        return count

    def _text(self) -> str:
        return self._take(self._count()).decode()

    def _items(self, end: bytes) -> Iterator[object]:
        """Yields once for each item of a container, which gives their count or marks its end."""
        return (
            iter(range(self._count()))
            if self._skips(b"#")
            else iter(lambda: self._skips(end), True)
        )

    def _array(self) -> Any:
        if not self._skips(b"$"):
            return [self.value() for _ in self._items(b"]")]
        marker = self._take(1)
        if not self._skips(b"#"):
            raise ValueError(f"there is no count at byte {self.place}")
        return self._numbers(marker, self._count())

    def value(self) -> Any:
        marker = self._take(1)
        if marker == b"{":
            return {self._text(): self.value() for _ in self._items(b"}")}
        if marker == b"[":
            return self._array()
        if marker == b"S":
            return self._text()
        return _CONSTANTS[marker] if marker in _CONSTANTS else self._numbers(marker, 1)[0]


def loads(data: bytes) -> Any:
    """Raises ValueError for anything but one whole document."""
    reader = _Reader(data)
    document = reader.value()
    if reader.place != len(data):
        raise ValueError(f"there is more after its end, at byte {reader.place}")
    return document
