"""The log as training data: a row for each event, with its outcomes as they are now known,
and a table for each source.

It reads the log twice, in batches: to find each column's type, and then to write.
"""

import collections
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.compute as pc

from risq._native import FilePath, expanded
from risq._quoting import first_line, quoted
from risq._warnings import warn
from risq.durable import columns
from risq.durable.feed import Feed
from risq.durable.history import History
from risq.durable.log import EventRow, Log
from risq.durable.meaning import dropped_warnings
from risq.durable.model import logged_feed
from risq.durable.older_logs import require_same_meaning
from risq.durable.retraining import Review
from risq.errors import InputError
from risq.files.options import Use
from risq.files.output import output_format, write_tables

_BATCH_ROWS = 1 << 16
_BATCH_CELLS = 1 << 21
# No job keeps a column with this prefix as a feature.
_PREFIX = "risq_"
_ANSWER = pa.schema(
    {
        f"{_PREFIX}received": pa.timestamp("us", "UTC"),
        f"{_PREFIX}score": pa.float64(),
        f"{_PREFIX}decision": pa.large_string(),
        f"{_PREFIX}model": pa.large_string(),
        f"{_PREFIX}reasons": pa.large_string(),
    }
)
_ANSWER_PLACES = (1, 4, 5, 6, 7)  # in an EventRow


def export(
    state: FilePath, output: FilePath, *, sources: Mapping[str, FilePath] | None = None
) -> int:
    """Writes the events that the log holds as this starts, and returns their number.

    The rows that each of `sources` has at that moment go to its file.
    """
    return export_tables(state, dict([(None, output), *(sources or {}).items()]))[None]


def export_tables(state: FilePath, outputs: Mapping[str | None, FilePath]) -> dict[str | None, int]:
    """None stands for the events. Returns each table's number of rows."""
    paths = {name: expanded(path) for name, path in outputs.items()}
    if len({path.resolve() for path in paths.values()}) < len(paths):
        raise InputError("two tables would be written to one file. Give each its own.")
    with Log(expanded(state)) as log:
        require_same_meaning(log)
        end = log.last_position()
        tables = {name: _Rows(log, _feed_of(log, name, end), end) for name in paths}
        return {name: _write(rows, paths[name]) for name, rows in tables.items()}


def _feed_of(log: Log, source: str | None, end: int) -> Feed:
    if (feed := logged_feed(log, source, end)) is None:
        raise InputError(f"{log.folder}: no model in the log reads a source {quoted(source)}.")
    return feed


def _write(rows: "_Rows", output: Path) -> int:
    try:
        return write_tables(_reviewed(rows, output), output)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise InputError(
            f"{output}: a column of the history cannot be written ({first_line(error)}). "
            "Parquet holds every type."
        ) from None


def _reviewed(rows: "_Rows", output: Path) -> Iterator[pa.Table]:
    review = Review(rows.feed, output_format(output))
    for table in rows.tables():
        review.look_at(table)
        yield table
    for message in review.warnings():
        warn(message)


class _Rows:
    def __init__(self, log: Log, feed: Feed, end: int) -> None:
        self._log, self.feed, self._end = log, feed, end
        self._history = History(log, feed)
        # A source's rows get no answer, only the time that they were received.
        self._answer = _ANSWER if feed.source is None else pa.schema([_ANSWER[0]])
        self._stored = {field.name: field.type for field in self._history.schema}
        self._keys = {name for name, field in feed.fields.items() if field.kind == "key"}
        self._ids = [] if feed.id is None else [feed.id]
        self._keys.update(self._ids)
        self._reported: set[str] = set()
        self._dropped: collections.Counter[str] = collections.Counter()
        self._types = self._find_types()
        for message in dropped_warnings(self._dropped, feed.source):
            warn(message)
        self._names = self._choose_names()

    def _batches(self, rows: int) -> Iterator[list[EventRow]]:
        after = 0
        while batch := self._log.events(after, self._end, rows, self.feed.source):
            yield batch
            after = batch[-1][0]

    def _labels(self, first: int, last: int) -> list[tuple[int, str]]:
        return self._log.labels(first, last, self._end) if self.feed.source is None else []

    def _meant(self, bodies: Sequence[Any]) -> list[str]:
        """As a replay gives them to the engine."""
        read, dropped = self.feed.meaning.of_logged, self._dropped
        return [
            body if (meant := read(sent, dropped)) is sent else orjson.dumps(meant).decode()
            for body, sent in zip(bodies, map(orjson.loads, bodies), strict=True)
        ]

    def _find_types(self) -> dict[str, pa.DataType]:
        """Also of columns that were never sent, if training would ask for them."""
        feed = self.feed
        forms: dict[str, set[str]] = collections.defaultdict(set)
        forms.update((name, set()) for name in [*self._ids, *self._stored])
        times = {name: self._time_type(name) for name in [*feed.fields, *self._stored]}
        times = {name: kind for name, kind in times.items() if kind is not None}
        for batch in self._batches(_BATCH_ROWS):
            for name, form in self._survey([row[2] for row in batch], times):
                forms[name].add(form)
        for first in range(0, self._end + 1, _BATCH_ROWS):
            labels = self._labels(first, first + _BATCH_ROWS - 1)
            for name, form in self._survey([body for _, body in labels], times) if labels else ():
                if name != feed.id:
                    forms[name].add(form)
                    self._reported.add(name)
        for name, default in feed.outcomes.defaults.items():
            forms[name].add(columns.form_of_default(default))
        named = feed.scorer._named_columns() if feed.source is None else {}
        return {
            name: self._type_of(name, forms[name] - {"NULL"}, times.get(name))
            for name in dict.fromkeys([*forms, *feed.fields, *named])
        }

    def _survey(
        self, bodies: Sequence[object], times: dict[str, pa.DataType]
    ) -> list[tuple[str, str]]:
        """Each field's name with each of its forms. It drops the `times` that prove not to be."""
        bodies = self._meant(bodies)
        found = columns.forms_in(bodies)
        if names := list(times.keys() & dict(found).keys()):
            for name, values in columns.values_in(bodies, names).items():
                try:
                    columns.from_json(values, times[name], self.feed.input, is_key=False)
                except InputError as error:
                    del times[name]
                    warn(f"{quoted(name)} is exported as text: {first_line(error)}.")
        return found

    def _time_type(self, name: str) -> pa.DataType | None:
        field, stored = self.feed.fields.get(name), self._stored.get(name, pa.null())
        form = columns.form_of(stored)
        if form != columns.TIME and not (field and field.kind == "time"):
            return None
        is_fine = name == self.feed.time or getattr(stored, "unit", None) == "ns"
        # The job's time_zone has been applied, and training would apply it again to a bare time.
        zone = getattr(stored, "tz", None) or (self.feed.input.time_zone and "UTC")
        return pa.timestamp("ns" if is_fine else "us", zone)

    def _type_of(self, name: str, forms: set[str], as_time: pa.DataType | None) -> pa.DataType:
        stored = self._stored.get(name, pa.null())
        stored_form = columns.form_of(stored)
        if as_time is not None and stored_form in (columns.TIME, "NULL"):
            return as_time
        if not forms:
            return stored
        if Use(self.feed.inputs.get(name, 0)) & (Use.CATEGORY | Use.TEXT):
            return pa.large_string()
        is_key = name in self._keys
        if is_key and stored_form == "DOUBLE":
            stored_form = columns.WHOLE
        return columns.type_for(forms | {stored_form} - {"NULL"}, is_key=is_key)

    def _choose_names(self) -> list[str]:
        """A field gives way to a column of the answer, and an id must not become a feature."""
        feed = self.feed
        taken = {*self._types, *self._answer.names}
        is_id_kept = any(feed.keeps(name) and name not in feed.inputs for name in self._ids)
        names = []
        for name in self._types:
            if name in self._answer.names or (name == feed.id and is_id_kept):
                while name in taken:
                    name = _PREFIX + name
                taken.add(name)
            names.append(name)
        return names + list(self._answer.names)

    def tables(self) -> Iterator[pa.Table]:
        """The first has no rows, so that an empty log has its columns too."""
        schema = pa.schema(
            zip(self._names, [*self._types.values(), *self._answer.types], strict=True)
        )
        yield schema.empty_table()
        for first, piece in self._history.pieces():
            count = piece.num_rows
            fields = {
                name: self._history_column(piece, name, kind) for name, kind in self._types.items()
            }
            self._fill_outcomes(fields, pa.arange(first, first + count))
            answers = [pa.nulls(count, kind) for kind in self._answer.types]
            yield pa.table([*fields.values(), *answers], schema=schema)
        for batch in self._batches(max(1, min(_BATCH_ROWS, _BATCH_CELLS // len(schema)))):
            parts = list(zip(*batch, strict=True))
            found = columns.values_in(self._meant(parts[2]), list(self._types))
            fields = {name: self._converted(name, values) for name, values in found.items()}
            self._fill_outcomes(fields, pa.array(parts[0], pa.int64()))
            answers = [
                pa.array(parts[place], kind)
                for place, kind in zip(_ANSWER_PLACES, self._answer.types, strict=False)
            ]
            yield pa.table([*fields.values(), *answers], schema=schema)

    def _history_column(self, piece: pa.Table, name: str, kind: pa.DataType) -> pa.ChunkedArray:
        if name not in self._stored:
            return pa.nulls(piece.num_rows, kind)
        return columns.from_history(piece[name], kind)

    def _converted(self, name: str, values: columns.Values) -> pa.ChunkedArray:
        kind = self._types[name]
        if values.text.null_count == len(values.text):
            return pa.nulls(len(values.text), kind)
        return columns.from_json(values, kind, self.feed.input, is_key=name in self._keys)

    def _fill_outcomes(self, fields: dict[str, pa.ChunkedArray], positions: pa.Array) -> None:
        """The latest report, else the event's own value, else the job's default."""
        labels = self._labels(positions[0].as_py(), positions[-1].as_py())
        if labels:
            targets, bodies = zip(*reversed(labels), strict=True)
            found = columns.values_in(self._meant(bodies), list(self._reported))
            for name, values in found.items():
                is_given = pc.is_valid(values.form)
                latest = pc.index_in(positions, pc.filter(pa.array(targets), is_given))
                reported = pc.take(pc.filter(self._converted(name, values), is_given), latest)
                fields[name] = pc.if_else(pc.is_valid(latest), reported, fields[name])
        for name, default in self.feed.outcomes.defaults.items():
            column = fields[name]
            is_unknown = pc.is_null(column, nan_is_null=True)
            fields[name] = pc.if_else(is_unknown, pa.scalar(default).cast(column.type), column)
