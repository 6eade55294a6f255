"""DuckDB, set up to touch nothing but the files that it is given."""

import glob
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from risq.files.paths import is_gzip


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
        return connection.sql(statement, params=values).to_arrow_table()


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
