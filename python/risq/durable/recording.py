"""One group of requests: each is checked, looked up by id, applied and written down."""

import collections
import secrets
from collections.abc import Callable, Sequence

import orjson

from risq._quoting import quoted
from risq.durable.errors import ConflictError, UnknownIdError, split_place
from risq.durable.feed import Feed
from risq.durable.log import EventRow, LabelRow, Log, SourceRow, id_key, kind_for, now
from risq.durable.messages import Labels, Observe, Record, Reply, Request, Score
from risq.durable.model import Model
from risq.durable.strict_json import encode_json
from risq.errors import Error, InputError, OutOfMemoryError, placed
from risq.live import Live

_LONGEST_ID = 256


class Group:
    """Requests see those before them, though nothing reaches the log until `write`.

    Whatever can refuse a request comes before the one call that changes `live`.
    """

    def __init__(self, log: Log, model: Model, live: Live, position: int) -> None:
        self._log, self._model, self._live = log, model, live
        self.position = position
        self._received = now()
        self._positions: dict[str, int] = {}
        self._new_ids: list[tuple[str, int]] = []
        self.events: dict[int, EventRow] = {}
        self.labels: list[LabelRow] = []
        self._source_rows: dict[int, SourceRow] = {}
        self.source_counts: collections.Counter[str] = collections.Counter()
        self.has_made_ids = False

    def apply(self, requests: Sequence[Request]) -> list[Reply | Error]:
        ids = list(map(self._id_keys, requests))
        self._positions = self._log.find([text for each in ids for text in each if text])
        replies: list[Reply | Error] = []
        for request, each in zip(requests, ids, strict=True):
            try:
                if isinstance(request, Score):
                    replies.append(self._score(request, each))
                elif isinstance(request, Labels):
                    replies.append(self._label(request, each))
                else:
                    replies.append(self._observe(request, each))
            except (InputError, ConflictError, UnknownIdError, OutOfMemoryError) as error:
                replies.append(error)
        return replies

    def _id_keys(self, request: Request) -> list[str | None]:
        """As the log has them."""
        if not isinstance(request, Observe):
            name = self._model.id
            return [_id_text(record, name) for record in request[0]]
        feed = self._model.sources.get(request.source)
        texts = (_id_text(row, feed.id) if feed and feed.id else None for row in request.rows)
        return [text and id_key(text, request.source) for text in texts]

    def write(self) -> None:
        if self.events:
            self._log.add_events(self.events.values())
        if self._source_rows:
            self._log.add_source_rows(self._source_rows.values())
        if self._new_ids:
            self._log.add_ids(self._new_ids)
        if self.labels:
            self._log.add_labels(self.labels)

    @property
    def size(self) -> int:
        kinds = (self.events.values(), self.labels, self._source_rows.values())
        return sum(len(row[2]) for rows in kinds for row in rows)

    def _score(self, request: Score, ids: list[str | None]) -> Reply:
        if len(ids) == 1 and (text := ids[0]) is not None and text not in self._positions:
            # Most requests are one new event, and need none of a list's bookkeeping.
            meant, body = self._checked(event := request.events[0])
            [answer] = self._live.answer([meant], reasons=request.reasons)
            return [self._note(text, body, 0, self._model.reply(event, answer))]
        fresh: dict[str, Record] = {}
        checked: list[tuple[Record, str]] = []
        replies: dict[str, Record] = {}
        texts: list[str] = []
        for event, text in zip(request.events, ids, strict=True):
            try:
                if text is None:
                    event, text = self._with_made_id(event)
                if text in self._positions:
                    replies[text] = self._first_reply(event, text)
                elif text in fresh:
                    self._require_same(event, fresh[text], text)
                else:
                    checked.append(self._checked(event))
                    fresh[text] = event
            except (InputError, ConflictError) as error:
                raise placed(error, "event", len(texts), len(ids)) from None
            texts.append(text)
        if fresh:
            try:
                answers = self._live.answer([each[0] for each in checked], reasons=request.reasons)
            except InputError as error:
                raise _renumbered(
                    error, "event", lambda seen: texts.index(list(fresh)[seen]), len(texts)
                ) from None
            for place, (text, event) in enumerate(fresh.items()):
                reply = self._model.reply(event, answers[place])
                replies[text] = self._note(text, checked[place][1], place, reply)
        return [replies[text] for text in texts]

    def _checked(self, event: Record) -> tuple[Record, str]:
        """For the engine, and for the log."""
        self._model.outcomes.check_event(meant := self._model.meaning.of(event))
        return meant, encode_json(event).decode()

    def _note(self, text: str, body: str, place: int, reply: Record) -> Record:
        self.position = position = self.position + 1
        self._positions[text] = position
        self._new_ids.append((text, position))
        reasons = orjson.dumps(reply["reasons"]).decode() if "reasons" in reply else ""
        answer = (reply["score"], reply["decision"] or "", reply["model"], reasons)
        self.events[position] = (position, self._received, body, place, *answer)
        return reply

    def _with_made_id(self, event: Record) -> tuple[Record, str]:
        name = self._model.id
        if require_object(event).get(name) is not None or self._model.scorer.id:
            raise _id_error(event, name)
        self.has_made_ids = True
        text = f"{self._received:x}-{secrets.token_hex(8)}"
        return event | {name: text}, text

    def _first_reply(self, event: Record, text: str) -> Record:
        position = self._positions[text]
        row = self.events.get(position) or self._log.event(position)
        if row is None:
            raise ConflictError(
                f"{self._model.id} {quoted(text)} is in the history, so it already counts and has "
                "no answer to repeat. A new event needs a new id."
            )
        _, _, body, _, score, decision, model, reasons = row
        first = orjson.loads(body)
        self._require_same(event, first, text)
        reply = {
            "id": first[self._model.id],
            "score": score,
            "decision": decision or None,
            "model": model,
        }
        return reply | {"reasons": orjson.loads(reasons)} if reasons else reply

    def _require_same(self, event: Record, first: Record, text: str) -> None:
        if (name := _changed_field(event, first, self._model.id)) is not None:
            raise ConflictError(
                f"{self._model.id} {quoted(text)} was first sent with another {quoted(name)}. "
                "A new event needs a new id, and an outcome is reported as a label."
            )

    def _label(self, request: Labels, ids: list[str | None]) -> Reply:
        model = self._model
        rows: list[LabelRow] = []
        for place, (report, text) in enumerate(zip(request.reports, ids, strict=True)):
            try:
                if text is None:
                    raise _id_error(require_object(report), model.id)
                model.outcomes.check_report(model.meaning.of(report), model.id)
                if text not in self._positions:
                    raise UnknownIdError(f"no event has the {model.id} {quoted(text)}.")
                body, target = encode_json(report).decode(), self._positions[text]
            except (InputError, UnknownIdError) as error:
                raise placed(error, "report", place, len(ids)) from None
            rows.append((self.position + 1 + place, self._received, body, place, target))
        reply = model.report(self._live, request.reports)
        self.labels += rows
        self.position += len(rows)
        return reply

    def _observe(self, request: Observe, keys: list[str | None]) -> Reply:
        feed = self._model.source(request.source)
        listed: dict[str, Record] = {}
        bodies: dict[int, str] = {}
        for place, (row, key) in enumerate(zip(request.rows, keys, strict=True)):
            try:
                if not self._is_repeat(feed, require_object(row), key, listed):
                    bodies[place] = encode_json(row).decode()
            except (InputError, ConflictError) as error:
                raise placed(error, "row", place, len(keys)) from None
        try:
            meant = [feed.meaning.of(request.rows[place]) for place in bodies]
            self._live.observe(meant, source=request.source)
        except InputError as error:
            raise _renumbered(error, "row", lambda seen: list(bodies)[seen], len(keys)) from None
        kind = kind_for("event", request.source)
        for number, (place, body) in enumerate(bodies.items()):
            self.position = position = self.position + 1
            self._source_rows[position] = (position, self._received, body, number, kind)
            if (key := keys[place]) is not None:
                self._positions[key] = position
                self._new_ids.append((key, position))
        self.source_counts[request.source] += len(bodies)
        return [
            feed.receipt(row, is_repeat=at not in bodies) for at, row in enumerate(request.rows)
        ]

    def _is_repeat(
        self, feed: Feed, row: Record, key: str | None, listed: dict[str, Record]
    ) -> bool:
        """`listed` has the new rows before it in its request, and gains it if it is new."""
        if feed.id is None:
            return False
        if key is None:
            raise _id_error(row, feed.id)
        if key in self._positions:
            position = self._positions[key]
            logged = self._source_rows.get(position) or self._log.event(position, feed.source)
            # The history keeps converted values, which cannot be compared with those that are sent.
            first = row if logged is None else orjson.loads(logged[2])
        elif key in listed:
            first = listed[key]
        else:
            listed[key] = row
            return False
        if (name := _changed_field(row, first, feed.id)) is not None:
            raise ConflictError(
                f"{feed.id} {quoted(row[feed.id])} was first sent with another {quoted(name)}. "
                "A new row needs a new id."
            )
        return True


def _changed_field(record: Record, first: Record, id_field: str) -> str | None:
    names = (name for name in first | record if name != id_field)
    return next((name for name in names if record.get(name) != first.get(name)), None)


def _id_text(record: object, name: str) -> str | None:
    """17, 17.0 and "17" are one id. None if there is none, or it will not do."""
    value = record.get(name) if isinstance(record, dict) else None
    if type(value) is str:
        return value if 0 < len(value) <= _LONGEST_ID and value.isprintable() else None
    if type(value) is float and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    return str(value) if type(value) is int else None


def require_object(record: object) -> Record:
    if not isinstance(record, dict):
        raise InputError("it must be a JSON object, with a field for each column.")
    return record


def _id_error(record: Record, name: str) -> InputError:
    if record.get(name) is None:
        return InputError(f"field {quoted(name)} is missing. It is the id, which the log needs.")
    return InputError(
        f"field {quoted(name)} is the id, and must be a whole number or 1 to {_LONGEST_ID} "
        f"printable characters, not {quoted(record[name])}."
    )


def _renumbered(
    error: InputError, noun: str, place_sent: Callable[[int], int], count: int
) -> Error:
    """The engine numbered those that it saw, which were not the repeats."""
    place, problem = split_place(error)
    return placed(type(error)(problem), noun, place_sent(place), count)
