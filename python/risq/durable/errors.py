"""Refusals that only a log can give."""

import re

from risq.errors import DiskError, Error, InputError, around_row


class ConflictError(Error):
    """The id is already in the log, with other content."""


class UnknownIdError(Error):
    """A label is for an id that is not in the log."""


class StorageError(DiskError):
    """The log cannot be read or written. Nothing was acknowledged, so it may be sent again."""


def split_place(error: InputError) -> tuple[int, str]:
    """Which event or row of a list the engine refused, from 0, and why."""
    if error.row is None:
        return 0, re.sub(r'^source ".*?": ', "", str(error))
    return error.row, around_row(error, error.row)[1].removeprefix(": ")
