"""A model kind's options struct, written and read through the C table that describes it."""

from collections.abc import Mapping

from risq._native import Handle, call, decode, encode, ffi, lib


def _table(kind: str) -> Handle:
    return lib.risq_model_options(kind.encode())


def write_options(kind: str, values: Mapping[str, object]) -> Handle:
    """C checks the names and values. None leaves an option at its default."""
    table = _table(kind)
    options = ffi.new("int64_t[]", table.struct_size // ffi.sizeof("int64_t"))
    lib.risq_options_defaults(table, options, table.struct_size)
    for name, value in values.items():
        if value is not None:
            texts = encode(name, "an option's name"), encode(str(value), name)
            call(lib.risq_options_set, table, options, *texts)
    return options


def read_options(kind: str, options: Handle) -> dict[str, object]:
    table = _table(kind)
    values: dict[str, object] = {}
    for option in table.options[0 : table.count]:
        ctype = "double *" if option.type == lib.RISQ_OPTION_REAL else "int64_t *"
        value = ffi.cast(ctype, ffi.cast("char *", options) + option.offset)[0]
        is_choice = option.type == lib.RISQ_OPTION_CHOICE
        values[decode(option.name)] = decode(option.choices[value]) if is_choice else value
    return values
