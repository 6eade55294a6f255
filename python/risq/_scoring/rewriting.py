"""Passes some of a frame's columns through a conversion that the reader of files has for Arrow."""

from collections.abc import Callable

import pyarrow as pa

from risq._frames.convert import as_column
from risq._frames.handles import assemble, column_at, moved, names_of
from risq._native import Handle, lib
from risq._quoting import quoted
from risq.frame import Column

TIME_TYPES = (lib.RISQ_DATE, lib.RISQ_TIME_S, lib.RISQ_TIME_MS, lib.RISQ_TIME_US, lib.RISQ_TIME_NS)


def rewritten(
    frame: Handle,
    wants: Callable[[str, int], bool],
    convert: Callable[[str, pa.ChunkedArray], pa.ChunkedArray],
) -> Handle:
    """`wants` picks columns by name and type. They are converted on the host, and those that
    change go back to their device."""
    columns = {name: column_at(frame, place) for place, name in enumerate(names_of(frame))}
    changed = {}
    for name, column in columns.items():
        if not wants(name, lib.risq_column_type(column)):
            continue
        values = pa.chunked_array([Column._wrap(column).to_arrow()])
        if (converted := convert(name, values)) is not values:
            on_host = as_column(converted, f"column {quoted(name)}")
            changed[name] = moved(on_host, lib.risq_column_device(column))
    return assemble(columns, list((columns | changed).values())) if changed else frame
