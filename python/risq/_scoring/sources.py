"""How a source's files and rows are read: a job's [sources.NAME], which a scorer keeps as notes."""

import contextlib
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from risq._quoting import quoted, suggestion
from risq._scoring.notes import as_note
from risq.errors import InputError
from risq.files.errors import InputFileError
from risq.files.options import InputOptions

_NOTE = "sources"


class SourceOptions(NamedTuple):
    """`id` is the field by which a log knows a row that is sent again."""

    input: InputOptions = InputOptions()
    id: str | None = None


def sources_as_notes(sources: Mapping[str, SourceOptions]) -> dict[str, str]:
    stored = {name: {"input": each.input.given(), "id": each.id} for name, each in sources.items()}
    return as_note(_NOTE, dict(sorted(stored.items())))


def source_from_notes(notes: Mapping[str, str], name: str) -> SourceOptions:
    try:
        stored = json.loads(notes.get(_NOTE, "{}")).get(name, {})
        options = SourceOptions(InputOptions(**stored.get("input", {})), stored.get("id"))
        if isinstance(options.id, str | None):
            return options
    except (AttributeError, TypeError, ValueError):
        pass
    raise InputError(f'the scorer\'s "{_NOTE}" note holds no options of sources.')


def input_of(notes: Mapping[str, str], source: str | None) -> InputOptions:
    """Of the events, or of a source."""
    if source is None:
        return InputOptions.from_notes(notes)
    return source_from_notes(notes, source).input


def require_source(name: object, known: Iterable[str]) -> None:
    if name not in (names := list(known)):
        advice = suggestion(str(name), names) if names else "None of them has from=."
        raise InputError(f"the features read no source {quoted(name)}. {advice}")


@contextlib.contextmanager
def reading_source(name: str) -> Iterator[None]:
    """The input flags are for the events, so a cure must name the job's key."""

    def spell(option: str, value: object) -> str:
        return f"{option} = {json.dumps(value, ensure_ascii=False)} in the job's [sources.{name}]"

    try:
        yield
    except InputFileError as error:
        raise InputError(f"source {quoted(name)}: {error.describe(spell)}") from None
