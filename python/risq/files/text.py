"""Bytes to text, and text as names are compared."""

import contextlib
import gzip
import itertools
import re
import tempfile
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from risq.errors import DiskError
from risq.files.errors import Cure, InputFileError
from risq.files.paths import extension, is_gzip


def open_text(path: Path, encoding: str = "utf-8-sig") -> IO[str]:
    if is_gzip(path):
        return gzip.open(path, "rt", encoding=encoding)
    return path.open(encoding=encoding)


@contextlib.contextmanager
def as_utf8(path: Path, encoding: str | None) -> Iterator[Path]:
    """The file itself or, given an encoding, a temporary copy: DuckDB knows few encodings."""
    if encoding is None:
        yield path
        return
    with temporary_copy(extension(path), _blocks(path, encoding)) as copy:
        yield copy


def _blocks(path: Path, encoding: str) -> Iterator[str]:
    with open_text(path, encoding) as source:
        while block := source.read(1 << 20):
            yield block


@contextlib.contextmanager
def temporary_copy(suffix: str, blocks: Iterable[str]) -> Iterator[Path]:
    """A file of the blocks in UTF-8. A failure to write it is told apart from one to read them."""
    with contextlib.ExitStack() as stack:
        with _writing_copy():
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="risq-"))
        copy = Path(folder, "copy" + suffix)
        for block in itertools.chain([""], blocks):
            with _writing_copy(), copy.open("a", encoding="utf-8") as target:
                target.write(block)
        yield copy


@contextlib.contextmanager
def _writing_copy() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        folder = tempfile.tempdir or "any folder"
        raise DiskError(
            f"a temporary copy of the input cannot be written in {folder}: "
            f"{error.strerror}. Make room there, or set TMPDIR to another folder."
        ) from None


def encoding_error(encoding: str | None) -> InputFileError:
    return InputFileError(
        f"the file is not {encoding or 'UTF-8'} text.",
        Cure("If a Windows program saved it", "encoding", "cp1252"),
        Cure('If it was saved as "Unicode text"', "encoding", "utf-16"),
    )


def undecodable(path: Path, encoding: str | None) -> InputFileError:
    error = encoding_error(encoding)
    with open_text(path, "latin-1") as text:
        has_utf16_mark = text.read(2) in ("\xff\xfe", "\xfe\xff")
    if encoding is None and has_utf16_mark:
        return InputFileError(
            error.problem, Cure("Since it starts as UTF-16", "encoding", "utf-16")
        )
    return error


def folded(name: str) -> str:
    """Equal for names that differ only in letter case, spacing or Unicode form."""
    visible = re.sub("[\u200b-\u200f\u2060\ufeff]", "", name)
    return " ".join(unicodedata.normalize("NFKC", visible).casefold().split())
