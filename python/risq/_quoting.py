"""Other people's text, as it goes into messages and expressions."""

import difflib
import json
import unicodedata
from collections.abc import Iterable

_SAMPLE_LENGTH = 60
_LONGEST_MISSPELLING = 1000


def quoted(text: object) -> str:
    """A user's text for a message: short, on one line, with no control characters."""
    shown = str(text)
    if len(shown) > _SAMPLE_LENGTH:
        shown = shown[:_SAMPLE_LENGTH] + "..."
    return json.dumps(shown, ensure_ascii=not shown.isprintable())


def suggestion(name: str, known: Iterable[str], listed: int = 12) -> str:
    """A sentence giving the nearest known name or, failing that, the first few."""
    names = list(known)
    folded = {other.casefold(): other for other in names}
    if nearest := difflib.get_close_matches(name[:_LONGEST_MISSPELLING].casefold(), folded, n=1):
        meant = folded[nearest[0]]
        return f"Did you mean {quoted(meant)}?{_stray_letter(name, meant)}"
    more = f" and {len(names) - listed} more" if len(names) > listed else ""
    return f"The choices are {', '.join(map(quoted, names[:listed]))}{more}."


def _stray_letter(name: str, meant: str) -> str:
    """A Cyrillic or Greek letter can look just like the Latin one."""
    for letter in sorted(set(name) ^ set(meant)):
        if (title := unicodedata.name(letter, "")).startswith(("CYRILLIC", "GREEK")):
            return f" One of the two has a {title}." if name.isascii() != meant.isascii() else ""
    return ""


def counted(count: int, noun: str) -> str:
    """As in "1 row" and "2,000 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0].strip().rstrip(".")


def name_in_expression(column: str) -> str:
    """In the backticks that let it hold anything."""
    return "`" + column.replace("`", "``") + "`"
