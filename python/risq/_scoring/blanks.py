"""A job's null_values in a table that did not come from its reader of files."""

import pyarrow as pa

from risq._frames.convert import as_column
from risq._frames.handles import assemble, column_at, moved, names_of
from risq._live.times import TIME_TYPES
from risq._native import Handle, lib
from risq._quoting import quoted
from risq.files.sentinels import Sentinels
from risq.frame import Column


def _blanked(name: str, column: Handle, sentinels: Sentinels) -> Handle:
    kind = lib.risq_column_type(column)
    if kind in (lib.RISQ_BOOL, *TIME_TYPES) or not (sentinels.reals or kind == lib.RISQ_TEXT):
        return column
    values = pa.chunked_array([Column._wrap(column).to_arrow()])
    if (blanked := sentinels.blanked(values)) is values:
        return column
    return moved(as_column(blanked, f"column {quoted(name)}"), lib.risq_column_device(column))


def with_blanks(frame: Handle, sentinels: Sentinels, id_field: str | None = None) -> Handle:
    if not (sentinels.words and (names := names_of(frame))):
        return frame
    columns = [column_at(frame, place) for place in range(len(names))]
    for place, name in enumerate(names):
        if name != id_field:
            columns[place] = _blanked(name, columns[place], sentinels)
    return assemble(names, columns)
