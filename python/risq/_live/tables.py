"""What it takes to hand one table's rows to the live engine: the events', or a source's."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple, TypeAlias

from risq._live.times import TimeReader
from risq._live.values import Encoder
from risq._native import Handle, decode, encode, lib, listed
from risq._quoting import quoted
from risq._scoring.blanks import with_blanks
from risq._scoring.sources import input_of
from risq.errors import blaming
from risq.files.options import InputOptions
from risq.files.sentinels import Sentinels

Kind: TypeAlias = Literal["number", "integer", "time", "key", "any"]

_KINDS: dict[int, Kind] = {
    lib.RISQ_FLOAT64: "number",
    lib.RISQ_INT64: "integer",
    lib.RISQ_UINT64: "integer",
    lib.RISQ_TIME_NS: "time",
    lib.RISQ_TIME_US: "time",
    lib.RISQ_TEXT: "key",
    lib.RISQ_BOOL: "any",
}


class Field(NamedTuple):
    """What a field of an event holds, and whether an event may leave it out."""

    kind: Kind
    optional: bool


class Table:
    def __init__(
        self, fields: Iterable[Handle], options: InputOptions, id_field: str | None
    ) -> None:
        self.fields = {
            decode(each.name): Field(_KINDS[each.type], each.is_optional) for each in fields
        }
        self._times = [name for name, field in self.fields.items() if field.kind == "time"]
        self._reader = TimeReader(options)
        self._sentinels = Sentinels(options.null_values)
        self._id = id_field  # never blanked, since reports find an event by it

    def encoder_of(self, names: Iterable[str], noun: str) -> Encoder:
        wanted = dict.fromkeys(names)
        blankable = [name for name in wanted if name != self._id and self._sentinels.words]
        return Encoder(wanted, self._times, self._reader, blankable, self._sentinels, noun)

    def as_read(self, frame: Handle) -> Handle:
        return self._reader.read_columns(with_blanks(frame, self._sentinels, self._id), self._times)


class Source(Table):
    def __init__(self, live: Handle, name: str, notes: Mapping[str, str]) -> None:
        self.name = encode(name, "a source's name")
        fields = listed(lib.risq_live_source_fields, live, self.name)
        super().__init__(fields, input_of(notes, name), None)
        self.encoder = self.encoder_of(self.fields, "row")

    def as_read(self, frame: Handle) -> Handle:
        with blaming(f"source {quoted(decode(self.name))}"):
            return super().as_read(frame)

    def observe(self, context: Handle, live: Handle, rows: Handle, count: int) -> int:
        return int(lib.risq_live_observe_source(context, live, self.name, rows, count))
