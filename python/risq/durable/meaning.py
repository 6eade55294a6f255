"""A JSON object as the engine takes it: each value means what it does in a JSON Lines file.

files/convert.py has the same rules for whole columns. The log keeps what was sent, so whatever
reads the log comes through here.
"""

import collections
import datetime
import decimal
import math
import re
from typing import Any, NamedTuple

from risq._quoting import quoted
from risq._scoring.notes import LIMITS
from risq.durable.messages import Record
from risq.errors import InputError
from risq.files.convert import NULLS_AMONG_NUMBERS, null_words
from risq.files.numbers import NUMBER, PLAIN_INTEGER, plain_number
from risq.files.options import InputOptions, Use
from risq.live import Kind, Live
from risq.scorer import Scorer

_NUMBER = re.compile(NUMBER, re.ASCII)
_INTEGER = re.compile(PLAIN_INTEGER, re.ASCII)
_TRUTHS = {"true": True, "false": False}
_EXACT = 2.0**53
_ANY_TIME = datetime.datetime(2000, 1, 1)
_ROWS_A_JUDGE = 4096


class _Rule(NamedTuple):
    kind: Kind
    use: Use
    nulls: frozenset[str]
    decimal: str | None = None


def _spelled(value: float | str) -> str:
    """As the reader of files spells it."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and (value == 0 or 1e-6 <= abs(value) < 1e21):
        text = f"{decimal.Decimal(repr(value)):f}"
        return text if "." in text else f"{text}.0"
    return re.sub(r"e\+?(-?)0*", r"e\1", repr(value)) if isinstance(value, float) else str(value)


def _as_number(sent: str, rule: _Rule) -> Any:
    """Text that will not do is left for the engine to refuse."""
    is_plain = rule.decimal != "," and _NUMBER.fullmatch(sent)
    if (text := sent if is_plain else plain_number(sent, rule.decimal)) is None:
        return sent if Use.KEY in rule.use else _TRUTHS.get(sent.lower(), sent)
    number = float(text)
    if abs(number) < 2**63 and _INTEGER.fullmatch(text):
        return int(text)
    is_changed = Use.KEY in rule.use and _spelled(number) != text
    return number if math.isfinite(number) and not is_changed else sent


def _as_key(value: Any, text: str, use: Use) -> Any:
    if type(value) is int or (type(value) is float and not value.is_integer()):
        return value
    if Use.CATEGORY not in use:
        if Use.TEXT in use:
            return text
        if Use.MATCHED in use and text.lower() in _TRUTHS:
            return int(_TRUTHS[text.lower()])
    if not (text.endswith(".0") and _INTEGER.fullmatch(text[:-2])):
        return text
    return int(value) if type(value) is float and abs(value) < _EXACT else text[:-2]


def _meant(value: Any, rule: _Rule) -> Any:
    if not isinstance(value, str | int | float):
        return value
    if (text := _spelled(value)) in rule.nulls:
        return None
    if rule.kind == "key":
        return _as_key(value, text, rule.use)
    if isinstance(value, str) and rule.kind in ("number", "integer"):
        return _as_number(value, rule)
    return value


def _usual_types(rule: _Rule, has_numeric_nulls: bool) -> frozenset[type]:
    """Those whose values all mean themselves."""
    if has_numeric_nulls:
        return frozenset()
    return frozenset([int] if rule.kind == "key" else [int, float, bool])


class Meaning:
    """Of the events, or of one source's rows."""

    def __init__(self, scorer: Scorer, options: InputOptions, source: str | None) -> None:
        self._scorer, self._source = scorer, source
        self._judge = self._new_judge()
        if source is None:
            fields, uses, self._time = self._judge.fields, scorer.inputs, scorer.time
            outcomes, id_field = list(scorer._outcomes()), self._judge.id
        else:
            fields, uses = self._judge.sources[source], scorer.sources[source]
            self._time, outcomes, id_field = scorer.source_times[source], [], None
        self._blank = dict.fromkeys(fields)
        words = frozenset(null_words(options))
        self._rules = {name: _Rule("any", Use.ANY, words) for name in outcomes}
        for name, field in fields.items():
            use = Use(uses.get(name, 0))
            is_word = field.kind in ("key", "any") or (use == Use.KEY and name != self._time)
            nulls = words if is_word else words.union(NULLS_AMONG_NUMBERS)
            self._rules[name] = _Rule(field.kind, use, nulls, options.decimal)
        if id_field is not None:
            self._rules.pop(id_field, None)
        numeric = any(_NUMBER.fullmatch(word) or word in _TRUTHS for word in words)
        self._steps = [
            (name, _usual_types(rule, numeric), rule.nulls, _is_text_plain(rule))
            for name, rule in self._rules.items()
        ]
        self._judged = [
            (name, fields[name].kind) for name in fields if name not in (self._time, id_field)
        ]

    def _new_judge(self) -> Live:
        """With no events and no limits, it refuses only what a value itself is to blame for."""
        self._rows_judged = 0
        limits: dict[str, Any] = dict.fromkeys(LIMITS)
        return self._scorer.live(device="cpu", memory_limit=0, **limits)

    def of(self, record: Record) -> Record:
        """The record itself unless some value differs. This runs for every live event."""
        meant = record
        for name, usual, nulls, is_text_plain in self._steps:
            value = record.get(name)
            if (kind := type(value)) in usual or value is None:
                continue
            if kind is str and is_text_plain and value not in nulls and value[-2:] != ".0":
                continue
            meant = meant | {name: _meant(value, self._rules[name])}
        return meant

    def of_logged(self, record: Record, dropped: collections.Counter[str]) -> Record:
        """Null for a value that this model cannot read, and an earlier one let in unread.

        Those are counted by field in `dropped`.
        """
        meant = self.of(record)
        doubtful = [name for name, kind in self._judged if not _is_sound(meant.get(name), kind)]
        if not doubtful or self._takes(meant):
            return meant
        rest = meant | dict.fromkeys(doubtful)
        if not self._takes(rest):
            return meant
        bad = [name for name in doubtful if not self._takes(rest | {name: meant[name]})]
        dropped.update(bad)
        return meant | dict.fromkeys(bad)

    def _takes(self, record: Record) -> bool:
        event = self._blank | record | ({self._time: _ANY_TIME} if self._time else {})
        try:
            if self._source is None:
                self._judge.peek(event)
            else:
                self._judge_row(event)
        except InputError:
            return False
        return True

    def _judge_row(self, row: Record) -> None:
        """A source's row cannot be peeked at, so the judge keeps it, until it is replaced."""
        if self._rows_judged >= _ROWS_A_JUDGE:
            self._judge = self._new_judge()
        self._rows_judged += 1
        self._judge.observe(row, source=self._source)


def _is_text_plain(rule: _Rule) -> bool:
    """Whether text means itself, but for null words and a closing ".0"."""
    return rule.kind in ("time", "any") or (rule.kind == "key" and Use.MATCHED not in rule.use)


def _is_sound(value: Any, kind: Kind) -> bool:
    """False if only the engine can tell."""
    if type(value) is int or (type(value) is float and kind == "number"):
        return kind in ("key", "number", "any") and abs(value) < _EXACT
    if type(value) is str:
        return kind in ("key", "any") and "\0" not in value
    return value is None or (type(value) is bool and kind == "number")


def dropped_warnings(dropped: collections.Counter[str], source: str | None) -> list[str]:
    place = "" if source is None else f" in the source {quoted(source)}"
    return [
        f"the model cannot read {count:,} of the logged values of {quoted(name)}{place}, "
        "so they are taken as null. The log keeps them as they were sent."
        for name, count in sorted(dropped.items())
    ]
