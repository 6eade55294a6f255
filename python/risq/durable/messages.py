"""What goes in and what comes out. Every value is one that JSON can hold."""

from typing import Any, NamedTuple

Record = dict[str, Any]


class Score(NamedTuple):
    """Events that are received together, and how many reasons to give for each."""

    events: list[Record]
    reasons: int = 0


class Labels(NamedTuple):
    """Each report has an event's id and some of its outcomes."""

    reports: list[Record]


class Observe(NamedTuple):
    """Rows of a source that are received together."""

    rows: list[Record]
    source: str


Request = Score | Labels | Observe
Reply = list[Record]
