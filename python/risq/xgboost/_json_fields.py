"""Typed access to a JSON document that may hold anything. Errors give the path to the fault."""

import contextlib
import json
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from risq._quoting import counted
from risq.errors import DamagedFileError


def damaged(fault: str) -> DamagedFileError:
    return DamagedFileError(f"the XGBoost model is damaged: {fault}")


class Fields:
    """One JSON object."""

    def __init__(self, content: object, path: str) -> None:
        if not isinstance(content, Mapping):
            raise damaged(f"{path} is not an object")
        self._content = content
        self._path = path

    def __contains__(self, key: str) -> bool:
        return key in self._content

    def fault(self, key: str, complaint: str) -> DamagedFileError:
        return damaged(f"{self._path}.{key} {complaint}")

    def _get(self, key: str, kind: type, described: str) -> Any:
        if key not in self._content:
            raise self.fault(key, "is missing")
        if not isinstance(self._content[key], kind):
            raise self.fault(key, f"is not {described}")
        return self._content[key]

    def _list(self, key: str, count: int | None) -> list[Any]:
        items: list[Any] = self._get(key, list, "a list")
        if count is not None and len(items) != count:
            raise self.fault(key, f"has {counted(len(items), 'item')}, and should have {count}")
        return items

    def child(self, key: str) -> Self:
        return type(self)(self._get(key, Mapping, "an object"), f"{self._path}.{key}")

    def children(self, key: str, count: int | None = None) -> list[Self]:
        items = enumerate(self._list(key, count))
        return [type(self)(item, f"{self._path}.{key}[{i}]") for i, item in items]

    def text(self, key: str) -> str:
        return str(self._get(key, str, "text"))

    def texts(self, key: str, count: int) -> list[str]:
        """`count` of them, or none if the list is empty or absent."""
        items = self._list(key, count) if key in self and self._list(key, None) else []
        if not all(isinstance(item, str) for item in items):
            raise self.fault(key, "holds something other than text")
        return items

    def all_texts(self) -> dict[str, str]:
        return {key: self.text(key) for key in self._content}

    def integer(self, key: str) -> int:
        return int(self._get(key, int, "a whole number"))

    def count(self, key: str, most: int, default: int | None = None) -> int:
        """XGBoost writes its parameters as text."""
        if default is not None and key not in self:
            return default
        with contextlib.suppress(ValueError):
            if 0 <= (number := int(self._get(key, str, "text"))) <= most:
                return number
        raise self.fault(key, f"is not the text of a whole number from 0 to {most}")

    def numbers_in_text(self, key: str) -> list[float]:
        """From "5E-1" or "[1E-1,9E-1]"."""
        text = self.text(key)
        try:
            return [float(part) for part in text.strip("[]()").split(",")]
        except ValueError:
            raise self.fault(key, f"is not numbers: {json.dumps(text):.80}") from None

    def _array(self, key: str, count: int | None, kinds: str, described: str) -> NDArray[Any]:
        items = self._list(key, count)
        with contextlib.suppress(ValueError):
            array = np.array(items)
            if array.ndim == 1 and (array.dtype.kind in kinds or not items):
                return array
        raise self.fault(key, f"holds something other than {described}")

    def integers(self, key: str, count: int | None = None) -> NDArray[np.int64]:
        """False and true count as 0 and 1."""
        return self._array(key, count, "bi", "whole numbers").astype(np.int64)

    def reals(self, key: str, count: int | None = None) -> NDArray[np.float64]:
        return self._array(key, count, "iuf", "numbers").astype(np.float64)
