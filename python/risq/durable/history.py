"""--history: a table that is logged in bulk, with all its columns, ahead of any event."""

import dataclasses
import hashlib
from collections.abc import Collection, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from risq._native import warn
from risq.durable.columns import from_history
from risq.durable.log import Log
from risq.durable.model import Model
from risq.errors import FileError, InputError
from risq.files.convert import convert_text, convert_typed
from risq.files.errors import InputFileError, first_line, quoted
from risq.files.options import InputOptions, Use, uses_of
from risq.files.paths import find_files, input_format
from risq.files.tables import read_table

_PIECE_ROWS = 1 << 16
_PIECE_BYTES = 64 << 20


def add_history(log: Log, source: str, options: InputOptions, model: Model) -> bool:
    """False if the log already has these very files. `options` override the model's."""
    fingerprint = _fingerprint(source)
    for logged in log.records_of("history"):
        if logged["sha256"] == fingerprint:
            return False
        raise InputError(
            f"{source} is not the history that {log.folder} started from, which was "
            f"{logged['source']} as it was then. Leave out --history, since the log holds the "
            "first one, or start a new state folder."
        )
    if log.has_events():
        raise InputError(
            f"{log.folder} already has events, and a history must come before them. "
            "Leave out --history, or start a new state folder."
        )
    options = model.input.overridden_by(options)
    table, text_columns = _read(source, options, model)
    described = {"source": source.encode(errors="replace").decode(), "sha256": fingerprint}
    log.add("history", described | {"input": options.given(), "text": text_columns})
    start = log.last_position()
    rows = max(1, min(_PIECE_ROWS, _PIECE_BYTES * table.num_rows // max(table.nbytes, 1)))
    for first in range(0, table.num_rows, rows):
        piece = table.slice(first, rows)
        log.add("rows", _packed(piece), start + first + piece.num_rows)
    if model.id in table.column_names:
        time = table[model.scorer.time] if model.scorer.time in table.column_names else None
        _add_ids(log, _id_texts(table[model.id], source), time, start + 1, source)
    return True


def _fingerprint(source: str) -> str:
    whole = hashlib.sha256()
    for path in find_files(source):
        try:
            with path.open("rb") as file:
                whole.update(hashlib.file_digest(file, "sha256").digest())
        except OSError as error:
            raise FileError(f"{path}: cannot be read: {error.strerror}.") from None
    return whole.hexdigest()


def _uses(model: Model) -> dict[str, Use]:
    return {model.id: Use.KEY} | uses_of(model.scorer.inputs, model.scorer.time)


def _read(source: str, options: InputOptions, model: Model) -> tuple[pa.Table, list[str]]:
    """Columns of a text file that the model does not read stay text, for a later one to convert."""
    is_text = input_format(find_files(source)[0]).is_text
    uses = {name: use for name, use in model.outcomes.uses.items() if use} | _uses(model)
    required = {name: uses[name] for name in model.scorer.inputs if name != model.id}
    unread = Use.VERBATIM if is_text else Use.ANY
    table = read_table(
        source, options, lambda names: {name: uses.get(name, unread) for name in names} | required
    )
    return table, [name for name in table.column_names if is_text and name not in uses]


def _packed(piece: pa.Table) -> bytes:
    """Without dictionaries, each of which would be repeated whole in every piece."""
    columns = [column.cast(_plain(column.type)) for column in piece.columns]
    plain = pa.table(columns, names=piece.column_names).combine_chunks()
    sink = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="zstd")
    with pa.ipc.new_stream(sink, plain.schema, options=options) as writer:
        writer.write_table(plain)
    return bytes(sink.getvalue())


def _plain(kind: pa.DataType) -> pa.DataType:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return pa.large_string() if kind in (pa.string(), pa.string_view()) else kind


def _id_texts(ids: pa.ChunkedArray, source: str) -> pa.Array:
    """To the engine, 17.0 is 17 and NaN is null."""
    has_point = pa.types.is_floating(ids.type) or getattr(ids.type, "scale", 0) > 0
    try:
        whole = from_history(ids, pa.int64()) if has_point else ids
        return whole.cast(pa.large_string()).combine_chunks()
    except pa.ArrowException as error:
        raise InputError(
            f"{source}: the ids must be text or whole numbers ({first_line(error)})."
        ) from None


def _add_ids(
    log: Log, texts: pa.Array, time: pa.ChunkedArray | None, first: int, source: str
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
            f"{source}: more than one row has the id {quoted(texts[row])}. "
            "Each counts as an event, and a label reaches only the latest."
        )
    for start in range(0, len(texts), _PIECE_ROWS):
        part = slice(start, start + _PIECE_ROWS)
        log.add_ids(zip(texts[part].to_pylist(), positions[part].to_pylist(), strict=True))


class History:
    """The logged one, which has no columns and no pieces if there is none."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._ends = log.positions_of("rows")
        self._entry: dict[str, Any] = next(iter(log.records_of("history")), {})
        self.schema = pa.schema([])
        if self._ends:
            self.schema = pa.ipc.open_stream(log.body(self._ends[0])).schema

    def pieces(self) -> Iterator[tuple[int, pa.Table]]:
        """Each with the position of its first row."""
        for end in self._ends:
            piece = pa.ipc.open_stream(self._log.body(end)).read_all()
            yield end - piece.num_rows + 1, piece

    def table_for(self, model: Model) -> pa.Table | None:
        """What the model reads, with nulls for a column that the history lacks."""
        if not self._ends:
            return None
        uses = _uses(model)
        present = [name for name in uses if name in self.schema.names]
        pieces = [piece.select(present) for _, piece in self.pieces()]
        rows = sum(piece.num_rows for piece in pieces)
        columns = {name: pa.nulls(rows) for name in uses if name != model.id}
        stored = pa.concat_tables(pieces)
        for name in present:
            columns[name] = self._converted(name, stored[name], uses[name], model)
        return pa.table(columns)

    def lacks(self, names: Collection[str]) -> set[str]:
        return set(names).difference(self.schema.names) if self._ends else set()

    def _converted(
        self, name: str, column: pa.ChunkedArray, use: Use, model: Model
    ) -> pa.ChunkedArray:
        convert = convert_text if name in self._entry["text"] else convert_typed
        options = InputOptions(**self._entry["input"])
        words = [*(options.null_values or ()), *(model.input.null_values or ())]
        try:
            return convert(name, column, use, dataclasses.replace(options, null_values=words))
        except InputFileError as error:
            raise InputError(
                f"the history's column {quoted(name)}, {error.problem} To take it as null, "
                "train the model with that value in [input] null_values."
            ) from None
