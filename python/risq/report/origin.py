"""Where a page's model and data came from."""

import dataclasses
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self


class Checksum(NamedTuple):
    role: str
    name: str
    size: int
    sha256: str

    @classmethod
    def of_file(cls, role: str, path: Path) -> Self:
        with path.open("rb") as file:
            return cls(
                role,
                str(path),
                path.stat().st_size,
                hashlib.file_digest(file, "sha256").hexdigest(),
            )


@dataclasses.dataclass(frozen=True, kw_only=True)
class Origin:
    """What only the command line knows is empty in Python."""

    device: str
    warnings: Sequence[str] = ()
    """The engine's, from reading, fitting and scoring."""
    files: Sequence[Checksum] = ()
    command: str | None = None
