"""A Scorer's arguments as a risq_scorer_options."""

import numbers
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from risq._native import Handle, decode, encode, ffi, with_defaults
from risq._options import write_options
from risq._spelling import spelled
from risq.errors import InputError

if TYPE_CHECKING:
    from risq.estimator import Estimator


class Settings:
    """Fills a risq_scorer_options, and keeps alive all that it points to."""

    def __init__(self) -> None:
        self.options = with_defaults("scorer")
        self._held: list[Handle] = []

    def hold(self, memory: Handle) -> Handle:
        self._held.append(memory)
        return memory

    def _text(self, value: object, what: str) -> Handle:
        return self.hold(encode(value, what))

    def _set_array(self, field: str, ctype: str, items: Sequence[object]) -> None:
        setattr(self.options, field, self.hold(ffi.new(f"{ctype}[]", items)))
        noun = "category" if field == "categories" else field.removesuffix("s")
        setattr(self.options, f"{noun}_count", len(items))

    def set_texts(self, **values: str | None) -> None:
        for field, value in values.items():
            if value is not None:
                setattr(self.options, field, self._text(value, field))

    def set_names(self, field: str, names: Sequence[str]) -> None:
        if isinstance(names, str):
            raise InputError(f"{field} must be a list of names, such as [{names!r}]")
        self._set_array(field, "char *", [self._text(name, f"a name in {field}") for name in names])

    def set_named_texts(self, field: str, texts: Mapping[str, str]) -> None:
        pairs = [
            (self._text(name, f"a name in {field}"), self._text(text, f'"{name}" in {field}'))
            for name, text in texts.items()
        ]
        self._set_array(field, "risq_named_text", pairs)

    def set_outcome_defaults(self, defaults: Mapping[str, float | str]) -> None:
        items = []
        for column, value in defaults.items():
            item = {"column": self._text(column, "a name in outcome_defaults")}
            if isinstance(value, numbers.Real):
                item["number"] = float(value)
            else:
                item["text"] = self._text(value, f'the default of "{column}", if not a number,')
            items.append(item)
        self._set_array("outcome_defaults", "risq_outcome_default", items)

    def set_model(self, model: "Estimator | Mapping[str, object] | None") -> None:
        if model is None or isinstance(model, Mapping):
            kind, values = decode(self.options.model_kind), spelled(model or {})
        elif hasattr(model, "_model_options"):
            kind, values = model._kind, model._model_options()
        else:
            raise InputError(
                f"model must be one of risq's, or a dict of options, not {model!r:.80}"
            )
        self.set_texts(model_kind=kind)
        self.options.model_options = self.hold(write_options(kind, values))
