"""Arrow files, memory-mapped."""

from collections.abc import Callable
from pathlib import Path

import pyarrow as pa

_ARROW_FILE_MAGIC = b"ARROW1"


def read_arrow(path: Path, choose: Callable[[list[str]], list[str]]) -> pa.Table:
    """Arrow's file and stream layouts share their extensions."""
    source = pa.memory_map(str(path))
    is_file = source.read_at(len(_ARROW_FILE_MAGIC), 0) == _ARROW_FILE_MAGIC
    table = (pa.ipc.open_file if is_file else pa.ipc.open_stream)(source).read_all()
    table = table.select(choose(table.column_names))
    table.validate(full=True)  # mapping checks no offsets, and the engine trusts them
    return table
