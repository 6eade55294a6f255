"""The classic factors that come with risq."""

import re
import tomllib
from collections.abc import Iterable
from importlib import resources

from risq._arguments import as_list
from risq._quoting import name_in_expression
from risq.errors import InputError

_PRICES = re.compile(r"\b(open|high|low|close|volume)\b")
_LENGTH = re.compile(r"\b(?:over|span)=(\d+)")


def families() -> dict[str, dict[str, str]]:
    """The library's expressions, by their family and then their name. Each window is null until it
    is full, since a formula's constants and meaning assume its length."""
    text = (resources.files(__package__) / "library.toml").read_text("utf-8")
    return tomllib.loads(_LENGTH.sub(r"\g<0>, min_periods=\1", text))


def _quoted(name: str) -> str:
    if not isinstance(name, str):
        raise InputError(f"a column's name must be text, not {name!r}")
    return name if _PRICES.fullmatch(name) else name_in_expression(name)


def library(
    family: str | Iterable[str] | None = None,
    *,
    open: str = "open",
    high: str = "high",
    low: str = "low",
    close: str = "close",
    volume: str = "volume",
    adjusted_close: str | None = None,
) -> dict[str, str]:
    """Price and volume factors by name: all of them, or those of some `families()`.

    The other arguments name the table's columns. With `adjusted_close`, the other prices are scaled
    as the close is, and the volume inversely, so that the money traded stays the same.
    """
    known = families()
    wanted = as_list(known if family is None else family)
    if unknown := [name for name in wanted if name not in known]:
        raise InputError(f'no family "{unknown[0]}". There are: {", ".join(known)}.')
    given = {"open": open, "high": high, "low": low, "close": close, "volume": volume}
    columns = {role: _quoted(name) for role, name in given.items()}
    if adjusted_close is not None:
        adjusted = _quoted(adjusted_close)
        ratio = f"({adjusted} / {columns['close']})"
        columns = {
            role: f"({name} {'/' if role == 'volume' else '*'} {ratio})"
            for role, name in columns.items()
        } | {"close": adjusted}
    return {
        name: _PRICES.sub(lambda role: columns[role[0]], text)
        for each in wanted
        for name, text in known[each].items()
    }
