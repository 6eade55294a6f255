"""Files in and out. Parsing is left to pyarrow and DuckDB, and no type or dialect is guessed."""

from risq.files.reader import read

__all__ = ["read"]
