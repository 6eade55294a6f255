"""Finds the columns that a job names among those of a file."""

import collections
from collections.abc import Callable, Iterable, Mapping

from risq._quoting import quoted, suggestion
from risq.files.errors import Cure, InputFileError
from risq.files.header import HAS_TITLE, NO_HEADER
from risq.files.options import Use
from risq.files.text import folded

Plan = Callable[[list[str]], Mapping[str, Use]]
"""Given the names in a file, says which columns to read and as what."""


class Choice:
    """The columns to read from each file in turn. The first file decides which they are."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.uses: dict[str, Use] = {}

    def choose(self, header: list[str]) -> list[str]:
        """The file's own names for the columns of `uses`."""
        _require_distinct(header)
        names = _respelled(header, [*self.uses, *self._plan(header)])
        wanted = {
            name: use & ~Use.OPTIONAL
            for name, use in self._plan(list(names)).items()
            if name in names or Use.OPTIONAL not in use
        }
        _require_one_spelling(wanted, names)
        _require_columns([*self.uses, *wanted], list(names))
        if self.uses and (extra := wanted.keys() - self.uses.keys()):
            raise InputFileError(
                f"column {quoted(min(extra))} is not in the files before this one."
            )
        if not wanted:
            raise InputFileError("the file has no columns to read.")
        self.uses.update(wanted)
        return [names[name] for name in self.uses]


def _respelled(header: list[str], wanted: Iterable[str]) -> dict[str, str]:
    """The header's names, each under the wanted name that it stands for, or else its own."""
    present = set(header)
    missing = [name for name in wanted if name not in present]
    alike = collections.defaultdict(list)
    for name in header if missing else ():
        alike[folded(name)].append(name)
    meant: dict[str, str] = {}
    for name in missing:
        found = alike[folded(name)]
        if len(found) > 1:
            raise InputFileError(
                f"no column {quoted(name)}, and it could be {' or '.join(map(quoted, found))}. "
                "Spell it as one of them."
            )
        if found:
            meant.setdefault(found[0], name)
    return {meant.get(name, name): name for name in header}


def _require_one_spelling(wanted: Iterable[str], names: Mapping[str, str]) -> None:
    """The leak guard would take the label under another spelling for another column."""
    missing = {folded(name): name for name in wanted if name not in names}
    for name in names if missing else ():
        if (other := missing.get(folded(name))) is not None:
            raise InputFileError(
                f"{quoted(name)} and {quoted(other)} are both asked for, and the file has only "
                f"{quoted(names[name])}. If they are one column, spell it in one way."
            )


def _require_distinct(names: list[str]) -> None:
    for name, count in collections.Counter(names).items():
        if count > 1:
            raise InputFileError(
                f"{count} columns are named {quoted(name)}. Give each its own name.",
                *_header_cures(names),
            )


def _require_columns(wanted: Iterable[str], names: list[str]) -> None:
    present = set(names)
    for name in wanted:
        if name not in present:
            advice = suggestion(name, names) if names else "The file has no columns."
            raise InputFileError(f"no column {quoted(name)}. {advice}", *_header_cures(names))


def _header_cures(names: list[str]) -> list[Cure]:
    if any(name.lstrip("-").replace(".", "").isdigit() for name in names):
        return [NO_HEADER]
    if len(names) == 1:
        return [HAS_TITLE, Cure("If spaces separate the fields", "delimiter", " ")]
    return []
