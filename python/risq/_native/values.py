"""Text, arrays and structs on their way to C and back."""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

from risq import errors
from risq._native.library import Handle, ffi, lib

FilePath: TypeAlias = str | os.PathLike[str]


def decode(text: Handle) -> str:
    return str(ffi.string(text), "utf-8", "replace")


def encode(text: object, what: str) -> Handle:
    """A C string, which lives as long as the result does."""
    if isinstance(text, str) and "\0" not in text:
        with contextlib.suppress(UnicodeEncodeError):
            return ffi.new("char[]", text.encode())
    raise errors.InputError(f"{what} must be plain text, not {text!r:.80}")


def decode_optional(text: Handle) -> str | None:
    return decode(text) if text else None


def encode_optional(text: object, what: str) -> Handle:
    return ffi.NULL if text is None else encode(text, what)


def encode_all(texts: Iterable[object], what: str) -> list[Handle]:
    return [encode(text, what) for text in texts]


def expanded(path: FilePath) -> Path:
    """With a home folder for a leading ~. Path.expanduser would raise for a name like ~old.csv."""
    return Path(os.path.expanduser(path))


def encode_path(path: FilePath) -> bytes:
    encoded = os.fsencode(os.path.expanduser(path))
    if b"\0" in encoded:
        raise errors.InputError(f"{path!r} is not a path")
    return encoded


def with_defaults(name: str) -> Handle:
    """A new risq_NAME_options, filled by risq_NAME_defaults."""
    options = ffi.new(f"risq_{name}_options *")
    getattr(lib, f"risq_{name}_defaults")(options, ffi.sizeof(options[0]))
    return options


def listed(function: Any, *arguments: object) -> list[Any]:
    """The items of a C function that returns an array and writes its length."""
    count = ffi.new("int64_t *")
    items = function(*arguments, count)
    return [items[i] for i in range(count[0])]


def read_struct(struct: Handle) -> dict[str, Any]:
    """Its fields by name, with text decoded."""
    values = {name: getattr(struct, name) for name, _ in ffi.typeof(struct).fields}
    for name, value in values.items():
        if isinstance(value, ffi.CData) and ffi.typeof(value) is ffi.typeof("char *"):
            values[name] = decode_optional(value)
    return values


def device_name(device: int) -> str:
    return "cpu" if device == lib.RISQ_HOST else f"cuda:{device}"


VERSION = decode(lib.risq_version())


def new_struct(kind: str, /, **fields: object) -> Handle:
    """A pointer to a struct that starts with its own size. It keeps nothing else alive."""
    return ffi.new(f"{kind} *", {"size": ffi.sizeof(kind), **fields})


def listed_texts(function: Any, *arguments: object) -> list[str]:
    return list(map(decode, listed(function, *arguments)))
