"""The job file: a TOML description of features, a label, a split and a model.

Only its form is checked here. The engine checks expressions, leaks, the model's options and the
search.
"""

import dataclasses
import datetime
import itertools
import math
import re
import tomllib
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any

from risq._native import lib
from risq._quoting import name_in_expression, quoted, suggestion
from risq._scoring.notes import OPTIONS, THRESHOLDS, Options, checked_options, checked_thresholds
from risq._scoring.sources import SourceOptions
from risq.errors import InputError
from risq.files.errors import InputFileError
from risq.files.options import InputOptions

MAX_FEATURES = lib.RISQ_MOST_FEATURES
_MOST_EXPANDED = 64 << 20

_PLACEHOLDER = re.compile(r"\{([\w-]+)\}")
_QUOTED = re.compile(r"'[^']*'|`[^`]*`")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Job:
    """A job with its lists expanded and its date ranges written as expressions."""

    features: dict[str, str]
    time: str | None
    label: str | None
    id: str | None
    weight: str | None
    keep_columns: bool
    ignore: list[str]
    categories: list[str]
    input: InputOptions
    sources: dict[str, SourceOptions]
    source_times: dict[str, str]
    outcome_delay: str | None
    outcome_columns: list[str]
    outcome_defaults: dict[str, float | str]
    train_where: str | None
    test_where: str | None
    seed: int
    model: dict[str, object]
    search: dict[str, object] | None
    calibration: str | None
    calibration_share: float | None
    thresholds: dict[str, float]
    live: Options
    amount: str | None
    text: str


@dataclasses.dataclass(frozen=True)
class _Kind:
    """What a key may hold: one of `types`, whose items, if it has any, are of `item_types`."""

    description: str
    types: tuple[type, ...]
    item_types: tuple[type, ...] = ()

    def admits(self, value: Any) -> bool:
        if type(value) not in self.types:
            return False
        if not self.item_types or not isinstance(value, list | dict):
            return True
        items = value.values() if isinstance(value, dict) else value
        return all(type(item) in self.item_types for item in items)


_TEXT = _Kind("text in quotes", (str,))
_NAMES = _Kind("a list of column names in quotes", (list,), (str,))
_WHOLE = _Kind("a whole number", (int,))
_TABLE = _Kind("a table", (dict,))
_VALUE = _Kind("a number, or text in quotes", (int, float, str))
_ITEMS = _Kind("a list of numbers or texts", (list,), _VALUE.types)
_RANGE = _Kind(
    "two dates or times, such as [2025-01-01, 2025-02-01]",
    (list,),
    (datetime.date, datetime.datetime, str),
)

_JOB_KEYS = {
    **dict.fromkeys(("time", "label", "id", "weight"), _TEXT),
    "keep_columns": _Kind("true or false", (bool,)),
    **dict.fromkeys(("ignore", "categories"), _NAMES),
    **dict.fromkeys(("input", "outcomes", "lists", "features", "split", "model"), _TABLE),
    **dict.fromkeys(("search", "calibration", "sources", "decision", "live", "report"), _TABLE),
}
_SOURCE = _Kind("a table, such as [sources.logins]", (dict,))
_SOURCE_KEYS = dict.fromkeys(("time", "id"), _TEXT)
_OUTCOME_KEYS = {
    "delay": _Kind('a duration in quotes, such as "7d"', (str,)),
    "columns": _NAMES,
    "defaults": _Kind("a table such as { fraud = 0 }", (dict,), (*_VALUE.types, bool)),
}
_SPLIT_KEYS = {
    **dict.fromkeys(("train", "test"), _RANGE),
    **dict.fromkeys(("train_where", "test_where"), _TEXT),
    "seed": _WHOLE,
}
_OPTION = _Kind("a number, true or false, or text in quotes", (*_VALUE.types, bool))
_DIRECTIONS = _Kind(
    "a table such as { income = -1 }, or a list such as [1, 0, -1]", (dict, list, str), (int,)
)
_MODEL_KEYS = {
    "kind": _TEXT,
    **dict.fromkeys(("monotone_constraints", "monotonic_cst"), _DIRECTIONS),
    "class_weight": _Kind(
        '"balanced", or the weights of labels 0 and 1, such as [1, 20]',
        (str, list, dict),
        (int, float),
    ),
    "interaction_constraints": _Kind(
        'lists of features, such as [["age", "income"], ["debt"]]', (list, str), (list,)
    ),
    **dict.fromkeys(
        ("base_score", "eval_metric", "quantile_alpha"),
        _Kind(_VALUE.description, (*_VALUE.types, list), _VALUE.types),
    ),
}
_SEARCH_KEYS = {**dict.fromkeys(("trials", "folds", "seed"), _WHOLE), "metric": _TEXT}
_CALIBRATION_KEYS = {"method": _TEXT, "share": _Kind("a number, such as 0.2", (float, int))}


def load_job(path: Path) -> Job:
    try:
        return parse_job(path.read_text(encoding="utf-8-sig"))
    except UnicodeError:
        raise InputFileError(f"{path}: a job file must be TOML in UTF-8.") from None
    except InputFileError as error:
        raise error.within(path) from None


def parse_job(text: str) -> Job:
    try:
        job = _checked(tomllib.loads(text), "", _JOB_KEYS)
    except tomllib.TOMLDecodeError as error:
        raise InputFileError(f"not valid TOML: {error}.") from None
    except RecursionError:
        raise InputFileError("its lists or tables are nested too deeply.") from None
    outcomes = _checked(job.get("outcomes", {}), "[outcomes] ", _OUTCOME_KEYS)
    split = _checked(job.get("split", {}), "[split] ", _SPLIT_KEYS)
    if split.get("seed", 0) < 0:
        raise InputFileError("[split] seed must not be negative.")
    train_where, test_where = (_where(split, part, job.get("time")) for part in ("train", "test"))
    if train_where is None and "test" in split:  # the rest would include the test's future
        known = f"{name_in_expression(job['time'])} + {outcomes.get('delay', '0s')}"
        train_where = f"{known} < '{_instant(split['test'][0]).isoformat()}'"
    sources = _section(job, "sources", _SOURCE)
    calibration = _checked(job.get("calibration", {}), "[calibration] ", _CALIBRATION_KEYS)
    if "calibration" in job and "method" not in calibration:
        raise InputFileError('[calibration] needs a method: "platt" or "isotonic".')
    return Job(
        features=_expand(_section(job, "features", _TEXT), _section(job, "lists", _ITEMS)),
        time=job.get("time"),
        label=job.get("label"),
        id=job.get("id"),
        weight=job.get("weight"),
        keep_columns=job.get("keep_columns", False),
        ignore=job.get("ignore", []),
        categories=job.get("categories", []),
        input=_input_options(job.get("input", {}), "[input]"),
        sources={name: _source_options(name, table) for name, table in sources.items()},
        source_times={name: table["time"] for name, table in sources.items() if "time" in table},
        outcome_delay=outcomes.get("delay"),
        outcome_columns=outcomes.get("columns", []),
        outcome_defaults=outcomes.get("defaults", {}),
        train_where=train_where,
        test_where=test_where,
        seed=split.get("seed", 0),
        model=_section(job, "model", _OPTION, _MODEL_KEYS),
        search=_search(job["search"]) if "search" in job else None,
        calibration=calibration.get("method"),
        calibration_share=calibration.get("share"),
        thresholds=_settings(job, "decision", THRESHOLDS, checked_thresholds),
        live=_settings(job, "live", OPTIONS, checked_options),
        amount=_checked(job.get("report", {}), "[report] ", {"amount": _TEXT}).get("amount"),
        text=text,
    )


def _require_known(table: dict[str, Any], section: str, known: Iterable[str]) -> None:
    for key in table:
        if key not in known:
            advice = suggestion(key, known)
            if section and key in _JOB_KEYS:
                advice = "It belongs at the top of the file, before any [section]."
            raise InputFileError(f"{section}{quoted(key)} is not a known key. {advice}")


def _checked(table: dict[str, Any], section: str, kinds: dict[str, _Kind]) -> dict[str, Any]:
    _require_known(table, section, kinds)
    for key, value in table.items():
        if not kinds[key].admits(value):
            raise InputFileError(
                f"{section}{key} must be {kinds[key].description}, not {quoted(value)}."
            )
    return table


def _section(
    job: dict[str, Any], name: str, kind: _Kind, special: dict[str, _Kind] | None = None
) -> dict[str, Any]:
    """A section whose keys are not checked here. All but the special ones hold one kind."""
    table = job.get(name, {})
    return _checked(table, f"[{name}] ", dict.fromkeys(table, kind) | (special or {}))


def _search(table: dict[str, Any]) -> dict[str, Any]:
    """Lists are the values of the model's options, and the other keys are the search's own."""
    for key, values in table.items():
        if key in _SEARCH_KEYS:
            _checked({key: values}, "[search] ", _SEARCH_KEYS)
        elif not isinstance(values, list):
            raise InputFileError(
                f"[search] {quoted(key)} must be a list of the values to try, or one of "
                f"{', '.join(_SEARCH_KEYS)}. A fixed option belongs in [model]."
            )
        else:
            for value in values:
                _checked({key: value}, "[search] each ", {key: _MODEL_KEYS.get(key, _OPTION)})
    if table.keys() <= _SEARCH_KEYS.keys():
        raise InputFileError("[search] needs an option to vary, such as max_depth = [4, 6].")
    return table


def _settings(
    job: dict[str, Any], name: str, keys: Iterable[str], check: Callable[[Any], dict[str, Any]]
) -> dict[str, Any]:
    """A section whose values are checked as the same arguments are in Python."""
    _require_known(job.get(name, {}), f"[{name}] ", keys)
    try:
        return check(job.get(name, {}))
    except InputError as error:
        raise InputFileError(f"[{name}] {error}.") from None


def _input_options(
    table: dict[str, Any], section: str, others: Collection[str] = ()
) -> InputOptions:
    """`others` are the section's keys that are not input options."""
    names = [field.name for field in dataclasses.fields(InputOptions)]
    _require_known(table, f"{section} ", [*others, *names])
    try:
        return InputOptions(**{key: value for key, value in table.items() if key not in others})
    except InputFileError as error:
        raise error.within(section, " ") from None


def _source_options(name: str, table: dict[str, Any]) -> SourceOptions:
    section = f"[sources.{name}]"
    own = _checked(
        {key: table[key] for key in _SOURCE_KEYS if key in table}, f"{section} ", _SOURCE_KEYS
    )
    return SourceOptions(_input_options(table, section, _SOURCE_KEYS), own.get("id"))


def _expand(templates: dict[str, str], lists: dict[str, list[Any]]) -> dict[str, str]:
    """Repeats each line for every combination of the lists that it names."""
    used = {name: _lists_used(name, expression, lists) for name, expression in templates.items()}
    count = sum(math.prod(len(lists[key]) for key in keys) for keys in used.values())
    if count > MAX_FEATURES:
        raise InputFileError(
            f"[features] gives {count:,} features, and the limit is {MAX_FEATURES:,}."
        )
    features: dict[str, str] = {}
    length = 0
    for template, keys in used.items():
        for items in itertools.product(*(lists[key] for key in keys)):
            choice = dict(zip(keys, items, strict=True))
            name = _filled(template, choice)
            if name in features:
                raise InputFileError(f"[features] gives two features the name {quoted(name)}.")
            features[name] = _filled(templates[template], choice)
            if (length := length + len(name) + len(features[name])) > _MOST_EXPANDED:
                raise InputFileError(
                    f"[features] gives over {_MOST_EXPANDED >> 20} MiB of names and expressions."
                )
    return features


def _lists_used(name: str, expression: str, lists: dict[str, list[Any]]) -> list[str]:
    """Between quotes, braces that name no list are ordinary text."""
    place = f"feature {quoted(name)}"
    keys = list(dict.fromkeys(_PLACEHOLDER.findall(name)))
    for key in keys + _PLACEHOLDER.findall(_QUOTED.sub("", expression)):
        if key not in lists:
            advice = suggestion(key, lists) if lists else "Add it under [lists]."
            raise InputFileError(f"{place}: no list {quoted(key)}. {advice}")
        if not lists[key]:
            raise InputFileError(f"{place}: the list {quoted(key)} is empty.")
    for key in _PLACEHOLDER.findall(expression):
        if key in lists and key not in keys:
            raise InputFileError(
                f"{place}: put {{{key}}} in the name too, so that the names differ."
            )
    return keys


def _filled(template: str, choice: dict[str, Any]) -> str:
    return _PLACEHOLDER.sub(lambda found: str(choice.get(found[1], found[0])), template)


def _where(split: dict[str, Any], part: str, time: str | None) -> str | None:
    """The rows of one part of the split: those in its range that also meet its condition."""
    condition: str | None = split.get(f"{part}_where")
    if part not in split:
        return condition
    if time is None:
        raise InputFileError(f"[split] {part} is a range of times, so the job needs a time column.")
    try:
        start, end = map(_instant, split[part])
    except ValueError:
        raise InputFileError(f"[split] {part} must be {_RANGE.description}.") from None
    if start >= end:
        raise InputFileError(f"[split] {part} must end after it starts. Its end is not included.")
    column = name_in_expression(time)
    in_range = f"{column} >= '{start.isoformat()}' and {column} < '{end.isoformat()}'"
    return in_range if condition is None else f"{in_range} and ({condition})"


def _instant(bound: datetime.date | str) -> datetime.datetime:
    """As the engine takes times: as written with no zone, and otherwise in UTC."""
    instant = datetime.datetime.fromisoformat(str(bound))
    return instant.astimezone(datetime.UTC).replace(tzinfo=None) if instant.tzinfo else instant
