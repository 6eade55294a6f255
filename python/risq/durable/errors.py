"""Refusals that only a log can give."""

import re

from risq.errors import DiskError, Error


class ConflictError(Error):
    """The id is already in the log, with other content."""


class UnknownIdError(Error):
    """A label is for an id that is not in the log."""


class StorageError(DiskError):
    """The log cannot be read or written. Nothing was acknowledged, so it may be sent again."""


def split_place(error: Error) -> tuple[int, str]:
    """Which event or row of a list the engine refused, from 0, and why."""
    message = re.sub(r'^source ".*?": ', "", str(error))
    found = re.match(r"(?:event|row) (\d+): (.*)", message, re.DOTALL)
    return (int(found[1]) - 1, found[2]) if found else (0, message)
