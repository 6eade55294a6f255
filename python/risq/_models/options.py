"""A kind's options struct, written and read through the C table that describes it."""

import functools
import math
from collections.abc import Mapping

from risq._native import Handle, call, decode, decode_optional, encode, ffi, lib


def _table(kind: str) -> Handle:
    return lib.risq_model_options(kind.encode()) or lib.risq_transformer_options(kind.encode())


def _is_flag(option: Handle) -> bool:
    is_choice = option.type == lib.RISQ_OPTION_CHOICE
    return bool(is_choice and decode(option.choices[0]) == "false")


@functools.cache
def flags_of(kind: str) -> frozenset[str]:
    """The options that are True or False."""
    table = _table(kind)
    return frozenset(decode(each.name) for each in table.options[0 : table.count] if _is_flag(each))


def as_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def write_options(kind: str, values: Mapping[str, object]) -> Handle:
    """C checks the names and values. None leaves an option at its default."""
    given = ((name, as_text(value)) for name, value in values.items() if value is not None)
    return _written(kind, tuple(given))


@functools.lru_cache(maxsize=64)
def _written(kind: str, given: tuple[tuple[str, str], ...]) -> Handle:
    """Nothing writes to the struct afterwards, so fits with the same options share one."""
    table = _table(kind)
    options = ffi.new("int64_t[]", table.struct_size // ffi.sizeof("int64_t"))
    lib.risq_options_defaults(table, options, table.struct_size)
    texts = [(encode(name, "an option's name"), encode(text, name)) for name, text in given]

    def set_all(context: Handle) -> int:
        statuses = (lib.risq_options_set(context, table, options, *pair) for pair in texts)
        return next(filter(None, statuses), int(lib.RISQ_OK))

    call(set_all)
    # The destructor is there to keep alive the struct, and the texts that it points into.
    return ffi.gc(ffi.cast("void *", options), lambda _pointer: (options, texts))


def _read_option(option: Handle, field: Handle) -> object:
    if option.type == lib.RISQ_OPTION_TEXT:
        text = ffi.cast("char **", field)[0]
        return decode_optional(text)
    if option.type == lib.RISQ_OPTION_REAL:
        real = ffi.cast("double *", field)[0]
        return None if math.isnan(real) else real
    whole = ffi.cast("int64_t *", field)[0]
    if _is_flag(option):
        return bool(whole)
    return decode(option.choices[whole]) if option.type == lib.RISQ_OPTION_CHOICE else whole


def read_options(kind: str, options: Handle) -> dict[str, object]:
    """An option that is absent is None."""
    table = _table(kind)
    start = ffi.cast("char *", options)
    return {
        decode(option.name): _read_option(option, start + option.offset)
        for option in table.options[0 : table.count]
    }
