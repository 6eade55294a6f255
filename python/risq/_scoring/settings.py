"""A Scorer's arguments as a risq_scorer_options."""

import numbers
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from risq._arguments import meaning_of, whole_number
from risq._models.options import as_text, write_options
from risq._models.spelling import spelled
from risq._native import Handle, encode, ffi, lib, with_defaults
from risq.errors import InputError

if TYPE_CHECKING:
    from risq.estimator import Estimator

KINDS = {"boosted": "boost", "forest": "forest", "logistic": "logistic", "scorecard": "scorecard"}
"""What jobs call each kind of model, and what C does."""
CALIBRATIONS = {"platt": lib.RISQ_SIGMOID, "isotonic": lib.RISQ_ISOTONIC}
SEARCH_SETTINGS = ("trials", "folds", "metric", "seed")

_SINGULARS = {"categories": "category", "search_axes": "search_axis"}
_JOB_DEFAULTS = {"logistic": {"standardize": True, "missing": "indicator"}}


def _value_texts(name: str, values: Any) -> list[str]:
    if isinstance(values, str | Mapping) or not isinstance(values, Collection):
        raise InputError(
            f"search: {name!r:.80} must be a list of values to try, or one of "
            f"{', '.join(SEARCH_SETTINGS)}"
        )
    if any(value is None for value in values):
        raise InputError(f"search: {name} cannot be None. For no limit, give 0.")
    return [as_text(spelled({name: value})[name] or value) for value in values]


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
        noun = _SINGULARS.get(field, field.removesuffix("s"))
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
            given = dict(model or {})
            kind = meaning_of(given.pop("kind", "boosted"), "the model's kind", KINDS)
            values = {**_JOB_DEFAULTS.get(kind, {}), **spelled(given)}
        elif isinstance(model, type):
            raise InputError(f"model must be an estimator, not a class. Write {model.__name__}().")
        elif hasattr(model, "_model_options"):
            kind, values = model._kind, model._model_options()
        else:
            raise InputError(
                f"model must be one of risq's, or a dict of options, not {model!r:.80}. Take an "
                "estimator such as risq.BoostedClassifier() or risq.Scorecard()."
            )
        self.set_texts(model_kind=kind)
        self.options.model_options = self.hold(write_options(kind, values))

    def set_search(self, search: Mapping[str, object], fixed: Collection[str]) -> None:
        """`fixed` are the options that the model was given by name."""
        if not isinstance(search, Mapping):
            raise InputError('search must be a dict, such as {"max_depth": [4, 6], "folds": 3}')
        axes = []
        for name, given in search.items():
            if name == "metric":
                self.options.search_metric = self._text(given, "the search's metric")
            elif name in SEARCH_SETTINGS:
                number = whole_number(given, f"the search's {name}")
                if number == 0 and name != "seed":  # which C would take for the default
                    raise InputError(f"search: {name} must not be 0. Leave it out for the default.")
                setattr(self.options, f"search_{name}", number)
            elif name in fixed:
                raise InputError(f"{name} is set in both the model and the search. Remove one.")
            else:
                texts = [self._text(text, name) for text in _value_texts(name, given)]
                values = self.hold(ffi.new("char *[]", texts))
                axes.append((self._text(name, "a name in search"), values, len(texts)))
        self._set_array("search_axes", "risq_search_axis", axes)

    def set_calibration(self, method: str | None, share: float | None) -> None:
        if method is not None:
            self.options.calibration = meaning_of(method, "the calibration's method", CALIBRATIONS)
        if share is not None:
            if not isinstance(share, numbers.Real) or share == 0:
                raise InputError(
                    f"calibration: the share must be above 0 and below 1, not {share!r:.80}"
                )
            self.options.calibration_share = float(share)
