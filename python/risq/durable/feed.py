"""One table as a model reads it: the events, or a source."""

from risq._scoring.sources import input_of, source_from_notes
from risq.durable.meaning import Meaning
from risq.durable.messages import Record
from risq.durable.outcomes import Outcomes
from risq.files.options import Use, uses_of
from risq.live import Live


class Feed:
    """`source` is None for the events, which alone have outcomes and always have an id."""

    def __init__(self, live: Live, source: str | None) -> None:
        self.source = source
        self.scorer = scorer = live.scorer
        self.input = input_of(scorer.notes, source)
        self.meaning = Meaning(scorer, self.input, source)
        self.outcomes = Outcomes(scorer, source)
        self.id: str | None
        if source is None:
            self.id, self.time = live.id, scorer.time
            self.fields, self.inputs = live.fields, scorer.inputs
        else:
            self.id, self.time = (
                source_from_notes(scorer.notes, source).id,
                scorer.source_times[source],
            )
            self.fields, self.inputs = live.sources[source], scorer.sources[source]
        self.noun = "event" if source is None else "row"
        self.section = "[input]" if source is None else f"[sources.{source}]"

    @property
    def uses(self) -> dict[str, Use]:
        """Of the id and the columns that the model reads."""
        return ({self.id: Use.KEY} if self.id else {}) | uses_of(self.inputs, self.time)

    @property
    def needed(self) -> list[str]:
        """Those that a history must have."""
        return [name for name in self.inputs if self.source is not None or name != self.id]

    def keeps(self, name: str) -> bool:
        return self.source is None and self.scorer.keeps(name)

    def receipt(self, row: Record, *, is_repeat: bool) -> Record:
        given = row.get(self.id) if self.id else None
        return {"source": self.source, "id": given, "repeat": is_repeat}
