"""Checks outcomes as they arrive. No window may read one, but training on an export will."""

import re

from risq._native import decode
from risq._quoting import quoted, suggestion
from risq.durable.messages import Record
from risq.durable.strict_json import encode_json
from risq.errors import InputError
from risq.files.options import Use
from risq.scorer import Scorer

_DATE = re.compile(r"\d{4}-\d\d-\d\d")


class Outcomes:
    def __init__(self, scorer: Scorer, source: str | None) -> None:
        """A source has none."""
        settings = scorer._settings
        outcomes = scorer._outcomes() if source is None else {}
        self.uses = {name: Use(flags) for name, flags in outcomes.items()}
        defaults = [settings.outcome_defaults[i] for i in range(settings.outcome_default_count)]
        self.defaults: dict[str, float | str] = {
            decode(each.column): decode(each.text) if each.text else each.number
            for each in defaults
            if source is None
        }
        self._label = scorer.label
        self._is_binary = scorer._is_classifier()

    def check_event(self, event: Record) -> None:
        for name in self.uses:
            if event.get(name) is not None:
                self._check_value(name, event[name])

    def check_report(self, report: Record, id_field: str) -> None:
        names = [name for name in report if name != id_field]
        if not names:
            raise InputError(f"it reports no outcome. {suggestion('', self.uses)}")
        for name in names:
            if name not in self.uses:
                raise InputError(
                    f"field {quoted(name)} is not an outcome, and only outcomes may be reported. "
                    + suggestion(name, self.uses)
                )
        self.check_event(report)

    def _check_value(self, name: str, value: object) -> None:
        # A window that has dropped the event would not object, but a longer one in a replay would.
        if Use.NUMBER in self.uses[name] and isinstance(value, int | float) and abs(value) >= 2**63:
            raise InputError(f"field {quoted(name)}: {value} is too large. The limit is 2^63.")
        if expected := self._expected(name, value):
            shown = encode_json(value).decode()
            raise InputError(f"field {quoted(name)} must be {expected} or null, not {shown:.60}.")

    def _expected(self, name: str, value: object) -> str | None:
        """What the value should have been, if it will not do."""
        use, default = self.uses[name], self.defaults.get(name)
        is_number, is_text = isinstance(value, int | float), isinstance(value, str)
        if name == self._label:
            if self._is_binary:
                return None if is_number and value in (0, 1) else "0, 1"
            return None if is_number else "a number"
        if isinstance(default, str) or (Use.TEXT in use and default is None):
            return None if is_text or type(value) is int else "text"
        if Use.NUMBER in use:
            # A label such as "disputed - time < 30d" reads a time as a number.
            is_time = default is None and isinstance(value, str) and _DATE.match(value)
            return None if is_number or is_time else "a number"
        return None if is_number or is_text else "a number, text"
