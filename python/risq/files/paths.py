"""Which files a path stands for, and the format of each."""

import enum
import glob
from pathlib import Path

from risq._native import expanded
from risq.files.errors import InputFileError


class Format(enum.Enum):
    PARQUET = "Parquet"
    ARROW = "Arrow"
    DELIMITED = "CSV"
    JSON_LINES = "JSON Lines"

    @property
    def is_text(self) -> bool:
        return self in (Format.DELIMITED, Format.JSON_LINES)


FORMATS = {
    ".parquet": Format.PARQUET,
    ".pq": Format.PARQUET,
    ".arrow": Format.ARROW,
    ".feather": Format.ARROW,
    ".ipc": Format.ARROW,
    ".csv": Format.DELIMITED,
    ".tsv": Format.DELIMITED,
    ".jsonl": Format.JSON_LINES,
    ".ndjson": Format.JSON_LINES,
    ".json": Format.JSON_LINES,
}
_UNREADABLE = (".xlsx", ".xls", ".ods", ".zip", ".bz2", ".xz", ".zst")


def is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def extension(path: Path) -> str:
    return (path.with_suffix("") if is_gzip(path) else path).suffix.lower()


def usual_delimiter(path: Path) -> str:
    return "\t" if extension(path) == ".tsv" else ","


def input_format(path: Path) -> Format:
    """Delimited text goes by many names (.txt, .asc, .dat), so it is the default."""
    if extension(path) in _UNREADABLE:
        raise InputFileError(f"{extension(path)} files cannot be read. Save it as CSV or Parquet.")
    return FORMATS.get(extension(path), Format.DELIMITED)


def are_parquet(files: list[Path]) -> bool:
    return all(FORMATS.get(extension(file)) is Format.PARQUET for file in files)


def find_files(source: str) -> list[Path]:
    """The files of a path, folder or glob, in order of name."""
    if "://" in source:
        raise InputFileError(f"{source}: only local files can be read. Download it first.")
    path = expanded(source)
    if path.is_file():
        return [path]
    if path.is_dir():
        files = [file for file in path.rglob("*") if _is_data(file.relative_to(path))]
        problem = "the folder holds no Parquet, Arrow, CSV or JSON Lines file"
    elif path.exists():
        files, problem = [], "not a regular file. Save the data to a file first"
    else:
        files = [Path(name) for name in glob.glob(str(path), recursive=True)]
        problem = "no such file"
    if found := sorted(file for file in files if file.is_file()):
        return found
    raise InputFileError(f"{source}: {problem}.")


def _is_data(path: Path) -> bool:
    """Spark and others leave markers and unfinished parts under names starting with _ or a dot."""
    return extension(path) in FORMATS and not any(part[0] in "._" for part in path.parts)
