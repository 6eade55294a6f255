"""Frames and columns to and from the capsules of Arrow's and DLPack's Python protocols."""

import ctypes
from collections.abc import Mapping
from typing import Any

from risq._native import PACKAGE, Handle, call, create, ffi, lib
from risq._quoting import counted
from risq.errors import InputError

DLPACK_CPU = 1
DLPACK_CUDA = 2
_DLPACK_CUDA_MANAGED = 13
_DLPACK_VERSION = (1, 0)

_library = ctypes.PyDLL(str(PACKAGE / "librisq_capsules.so"))


def _declare(name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *arguments)((name, _library))


_for_arrow = _declare("risq_capsule_for_arrow", ctypes.py_object, ctypes.c_char_p)
_for_tensor = _declare("risq_capsule_for_tensor", ctypes.py_object, ctypes.c_void_p, ctypes.c_bool)
_take_tensor = _declare(
    "risq_capsule_take_tensor", ctypes.c_void_p, ctypes.py_object, ctypes.c_bool
)
_contents = _declare("risq_capsule_contents", ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)

# Each method, with the names of its capsules and the end of its C functions' names. Those that
# leave data on its device come first.
_ARROW_METHODS = {
    "__arrow_c_device_stream__": ([b"arrow_device_array_stream"], "arrow_device_stream"),
    "__arrow_c_device_array__": ([b"arrow_schema", b"arrow_device_array"], "arrow_device"),
    "__arrow_c_stream__": ([b"arrow_array_stream"], "arrow_stream"),
    "__arrow_c_array__": ([b"arrow_schema", b"arrow_array"], "arrow"),
}


def _pointers(capsules: tuple[object, ...], names: list[bytes]) -> list[Handle]:
    return [ffi.cast("void *", _contents(*pair)) for pair in zip(capsules, names, strict=True)]


def speaks_arrow(data: object) -> bool:
    return any(hasattr(type(data), method) for method in _ARROW_METHODS)


def import_arrow(data: object) -> Handle:
    method = next(method for method in _ARROW_METHODS if hasattr(type(data), method))
    names, suffix = _ARROW_METHODS[method]
    given = getattr(data, method)()
    capsules = given if len(names) > 1 else (given,)
    return create("frame", getattr(lib, f"risq_frame_from_{suffix}"), *_pointers(capsules, names))


def _check_request(kind: str, handle: Handle, requested: object) -> None:
    """The protocol lets a producer answer with its own types, but not with other fields."""
    schema = ffi.cast("struct ArrowSchema *", _contents(requested, b"arrow_schema"))
    fields = lib.risq_frame_width(handle) if kind == "frame" else 0
    if schema.n_children != fields:
        raise InputError(
            f"the requested schema has {counted(schema.n_children, 'field')}, "
            f"and the {kind} has {fields}"
        )


def export_arrow(
    kind: str, handle: Handle, method: str, requested: object, unknown: Mapping[str, object]
) -> Any:
    if given := [name for name, value in unknown.items() if value is not None]:
        raise NotImplementedError(f"{method} does not support {', '.join(given)}")
    if requested is not None:
        _check_request(kind, handle, requested)
    names, suffix = _ARROW_METHODS[method]
    capsules = tuple(_for_arrow(name) for name in names)
    call(getattr(lib, f"risq_{kind}_to_{suffix}"), handle, *_pointers(capsules, names))
    return capsules if len(names) > 1 else capsules[0]


def _stream_for(array: Any) -> int | None:
    """The producer makes this stream wait for its own, and the import then waits for this one."""
    device_type, card = array.__dlpack_device__()
    if device_type not in (DLPACK_CUDA, _DLPACK_CUDA_MANAGED):
        return None
    stream = ffi.new("void **")
    call(lib.risq_context_stream, card, stream)
    return int(ffi.cast("uintptr_t", stream[0]))


def _ask_for_tensor(array: Any) -> object:
    stream = _stream_for(array)
    try:
        return array.__dlpack__(stream=stream, max_version=_DLPACK_VERSION)
    except TypeError:  # a producer from before DLPack 1
        return array.__dlpack__(stream=stream)


def import_dlpack(array: object) -> Handle:
    try:
        capsule = _ask_for_tensor(array)
    except BufferError as error:
        raise InputError(f"cannot read the array: {error}") from None
    tensor = ffi.new("struct DLManagedTensorVersioned **")
    if address := _take_tensor(capsule, False):
        tensor[0] = ffi.cast("void *", address)
    else:
        legacy = ffi.cast("void *", _take_tensor(capsule, True) or 0)
        call(lib.risq_dlpack_from_legacy, legacy, tensor)
    return create("frame", lib.risq_frame_from_dlpack, tensor[0])


def export_dlpack(
    kind: str, handle: Handle, flags: int, is_legacy: bool, grid: tuple[int, ...]
) -> object:
    """`grid` is empty, or the height and width that the rows are folded to."""
    tensor = ffi.new("struct DLManagedTensorVersioned **")
    export = getattr(lib, f"risq_{kind}_to_dlpack{'_grid' if grid else ''}")
    call(export, handle, *grid, flags, tensor)
    if is_legacy:
        versioned, tensor = tensor[0], ffi.new("struct DLManagedTensor **")
        call(lib.risq_dlpack_to_legacy, versioned, tensor)
    return _for_tensor(int(ffi.cast("uintptr_t", tensor[0])), is_legacy)
