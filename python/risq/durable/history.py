"""--history and --source: a table that is logged in bulk, with all its columns, ahead of any row
that is sent."""

import dataclasses
import hashlib
from collections.abc import Collection, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from risq._native import file_error
from risq._quoting import first_line, quoted
from risq._warnings import warn
from risq.durable.columns import from_history
from risq.durable.feed import Feed
from risq.durable.log import Log, id_key, kind_for
from risq.errors import InputError
from risq.files.convert import convert_text, convert_typed, convert_unblanked
from risq.files.errors import InputFileError
from risq.files.fields import TEXT_TYPES, plain_text
from risq.files.options import InputOptions, Use
from risq.files.paths import find_files, input_format
from risq.files.settling import Results, convert_all
from risq.files.tables import read_settled

_PIECE_ROWS = 1 << 16
_PIECE_BYTES = 64 << 20


def add_history(log: Log, path: str, options: InputOptions, feed: Feed) -> bool:
    """False if the log already has these very files. `options` override the model's."""
    fingerprint = _fingerprint(path)
    if not _is_new(log, path, fingerprint, feed.source):
        return False
    options = feed.input.overridden_by(options)
    table, text_columns, options = _read(path, options, feed)
    described = {"source": path.encode(errors="replace").decode(), "sha256": fingerprint}
    entry = described | {"input": options.given(), "text": text_columns}
    log.add(kind_for("history", feed.source), entry)
    start = log.last_position()
    rows = max(1, min(_PIECE_ROWS, _PIECE_BYTES * table.num_rows // max(table.nbytes, 1)))
    for first in range(0, table.num_rows, rows):
        piece = table.slice(first, rows)
        log.add(kind_for("rows", feed.source), _packed(piece), start + first + piece.num_rows)
    if feed.id in table.column_names:
        time = table[feed.time] if feed.time in table.column_names else None
        _add_ids(log, _id_texts(table[feed.id], path), time, start + 1, path, feed.source)
    return True


def _is_new(log: Log, path: str, fingerprint: str, source: str | None) -> bool:
    flag = "--history" if source is None else f"--source {source}"
    for logged in log.records_of(kind_for("history", source)):
        if logged["sha256"] == fingerprint:
            return False
        raise InputError(
            f"{path} is not the {_title(source)} that {log.folder} started from, which was "
            f"{logged['source']} as it was then. Leave out {flag}, since the log holds the "
            "first one, or start a new state folder."
        )
    if log.has_rows(source):
        rows = "events" if source is None else f"rows of {quoted(source)}"
        raise InputError(
            f"{log.folder} already has {rows}, and a history must come before them. "
            f"Leave out {flag}, or start a new state folder."
        )
    return True


def _title(source: str | None) -> str:
    return "history" if source is None else f"{source} history"


def _fingerprint(pattern: str) -> str:
    whole = hashlib.sha256()
    for path in find_files(pattern):
        try:
            with path.open("rb") as file:
                whole.update(hashlib.file_digest(file, "sha256").digest())
        except OSError as error:
            raise file_error(f"{path}: cannot be read: {error.strerror}.", error.errno) from None
    return whole.hexdigest()


def _read(path: str, options: InputOptions, feed: Feed) -> tuple[pa.Table, list[str], InputOptions]:
    """Columns of a text file that the model does not read stay text, for a later one to convert.

    Other files keep their null_values, as a logged event does.
    """
    is_text = input_format(find_files(path)[0]).is_text
    uses = {name: use for name, use in feed.outcomes.uses.items() if use} | feed.uses
    required = {name: uses[name] for name in feed.needed}
    unread = Use.VERBATIM if is_text else Use.ANY
    optional = {name: use | Use.OPTIONAL for name, use in uses.items()}
    table, options = read_settled(
        path,
        options,
        lambda names: dict.fromkeys(names, unread) | optional | required,
        convert_unblanked,
    )
    return table, [name for name in table.column_names if is_text and name not in uses], options


def _packed(piece: pa.Table) -> bytes:
    """Without dictionaries, each of which would be repeated whole in every piece."""
    columns = [_plain(column) for column in piece.columns]
    plain = pa.table(columns, names=piece.column_names).combine_chunks()
    sink = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="zstd")
    with pa.ipc.new_stream(sink, plain.schema, options=options) as writer:
        writer.write_table(plain)
    return bytes(sink.getvalue())


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    return plain_text(column) if kind in TEXT_TYPES else column.cast(kind)


def _id_texts(ids: pa.ChunkedArray, path: str) -> pa.Array:
    """To the engine, 17.0 is 17 and NaN is null."""
    has_point = pa.types.is_floating(ids.type) or getattr(ids.type, "scale", 0) > 0
    try:
        whole = from_history(ids, pa.int64()) if has_point else ids
        return whole.cast(pa.large_string()).combine_chunks()
    except pa.ArrowException as error:
        raise InputError(
            f"{path}: the ids must be text or whole numbers ({first_line(error)})."
        ) from None


def _add_ids(
    log: Log,
    texts: pa.Array,
    time: pa.ChunkedArray | None,
    first: int,
    path: str,
    source: str | None,
) -> None:
    """In the index's own order, which is several times faster.

    Of a repeated id, the latest event wins, as it does in the engine.
    """
    keys = pa.table({"id": texts} if time is None else {"id": texts, "time": time})
    order = pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names])
    order = order[: len(texts) - texts.null_count]
    texts, positions = texts.take(order), pc.add(order.cast(pa.int64()), first)
    if (row := pc.index(pc.equal(texts[1:], texts[:-1]), True).as_py()) >= 0:
        warn(
            f"{path}: more than one row has the id {quoted(texts[row])}. Each counts"
            + (" as an event, and a label reaches only the latest." if source is None else ".")
        )
    if source is not None:
        texts = pc.utf8_replace_slice(texts, 0, 0, id_key("", source))
    for start in range(0, len(texts), _PIECE_ROWS):
        part = slice(start, start + _PIECE_ROWS)
        log.add_ids(zip(texts[part].to_pylist(), positions[part].to_pylist(), strict=True))


class History:
    """The logged one, which has no columns and no pieces if there is none."""

    def __init__(self, log: Log, feed: Feed) -> None:
        self._log, self._feed = log, feed
        self._ends = log.positions_of(kind_for("rows", feed.source))
        self._entry: dict[str, Any] = next(
            iter(log.records_of(kind_for("history", feed.source))), {}
        )
        self.schema = pa.schema([])
        if self._ends:
            self.schema = pa.ipc.open_stream(log.body(self._ends[0])).schema

    @property
    def rows(self) -> int:
        """Each took a position after the entry that describes them."""
        starts = self._log.positions_of(kind_for("history", self._feed.source))
        return self._ends[-1] - starts[0] if self._ends else 0

    def pieces(self) -> Iterator[tuple[int, pa.Table]]:
        """Each with the position of its first row."""
        for end in self._ends:
            piece = pa.ipc.open_stream(self._log.body(end)).read_all()
            yield end - piece.num_rows + 1, piece

    def table(self) -> pa.Table | None:
        """What the model reads, with nulls for a column that the history lacks."""
        if not self._ends:
            return None
        uses = self._feed.uses
        present = [name for name in uses if name in self.schema.names]
        pieces = [piece.select(present) for _, piece in self.pieces()]
        rows = sum(piece.num_rows for piece in pieces)
        columns = {name: pa.nulls(rows) for name in self._feed.needed}
        stored = pa.concat_tables(pieces)
        return pa.table(columns | self._converted(stored, {name: uses[name] for name in present}))

    def lacks(self, names: Collection[str]) -> set[str]:
        return set(names).difference(self.schema.names) if self._ends else set()

    def _converted(self, stored: pa.Table, uses: dict[str, Use]) -> Results:
        """All at once, since one column may show the decimal mark or date format of another."""
        feed, options = self._feed, InputOptions(**self._entry["input"])
        words = [*(options.null_values or ()), *(feed.input.null_values or ())]
        options = dataclasses.replace(options, null_values=words)
        columns, _ = convert_all(stored, uses, self._convert, options)
        for name, result in columns.items():
            if isinstance(result, InputFileError):
                raise InputError(
                    f"the {_title(feed.source)}'s column {quoted(name)}, {result.problem} To take "
                    f"it as null, train the model with that value in {feed.section} null_values."
                )
        return columns

    def _convert(
        self, name: str, column: pa.ChunkedArray, use: Use, options: InputOptions
    ) -> pa.ChunkedArray:
        typed = convert_unblanked if name == self._feed.id else convert_typed
        convert = convert_text if name in self._entry["text"] else typed
        return convert(name, column, use, options)
