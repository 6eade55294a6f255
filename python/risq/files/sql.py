"""DuckDB, set up to touch nothing but the files that it is given."""

import glob
from collections.abc import Callable
from concurrent.futures import wait
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from risq.files.paths import is_gzip
from risq.files.pools import thread_pool

_POLL_SECONDS = 0.1


def _interruptibly(connection: duckdb.DuckDBPyConnection, run: Callable[[], pa.Table]) -> pa.Table:
    """On the main thread, DuckDB would put an error of its own in the place of Ctrl-C's."""
    with thread_pool(1) as pool:
        running = pool.submit(run)
        try:
            while not wait([running], _POLL_SECONDS).done:
                pass
        finally:
            while not running.done():  # again, in case the query had not begun
                connection.interrupt()
                wait([running], _POLL_SECONDS)
        return running.result()


def query(statement: str, values: dict[str, Any], rows: pa.Table | None = None) -> pa.Table:
    """The statement sees `rows` as a table. Users' text belongs in `values`, never in it."""
    settings: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "python_enable_replacements": False,
        "preserve_insertion_order": True,
        "temp_directory": "",
        "threads": pa.cpu_count(),
    }
    with duckdb.connect(config=settings) as connection:
        connection.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
        if rows is not None:
            connection.register("rows", rows)
        return _interruptibly(
            connection, lambda: connection.sql(statement, params=values).to_arrow_table()
        )


def map_column(expression: str, column: pa.ChunkedArray, **values: Any) -> pa.ChunkedArray:
    """The expression for each `item` of the column."""
    return query(f"SELECT {expression} FROM rows", values, pa.table({"item": column})).column(0)


# Goes with file_values. Left alone, DuckDB would add a column for a folder named like a=b.
FILE_ARGUMENTS = "$path, compression = $compression, hive_partitioning = false"
CSV_ARGUMENTS = f"""{FILE_ARGUMENTS}, header = false, quote = '"', escape = '"', comment = ''"""


def file_values(path: Path) -> dict[str, Any]:
    return {
        "path": glob.escape(str(path.absolute())),
        "compression": "gzip" if is_gzip(path) else "uncompressed",
    }
