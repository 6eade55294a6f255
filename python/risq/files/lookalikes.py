"""Keys are identities and are never merged, so those that only look alike get a warning."""

import pyarrow as pa
import pyarrow.compute as pc

from risq._quoting import quoted
from risq.files.fields import all_match, first_true, is_text, matches

_SAMPLE = 1024  # rows
_FEW = 64  # distinct values in the sample, up to which they are words and not generated ids
_ROUNDED = r"\d\.\d{1,5}E\+[12]\d"


def _rounded(keys: pa.ChunkedArray) -> str | None:
    if (row := first_true(matches(keys, _ROUNDED))) is None:
        return None
    return (
        f"{quoted(keys[row])} looks like a long number that a spreadsheet has rounded, "
        "so different keys may have become one. Export the column as text."
    )


def rounding_warning(fields: pa.ChunkedArray, converted: pa.ChunkedArray) -> str | None:
    """For a column of unknown use, which may hold keys unless it has fractions."""
    if not is_text(fields):
        return None
    if is_text(converted):
        return _rounded(fields[:_SAMPLE])
    are_whole = pa.types.is_floating(converted.type) and all_match(fields, rf"[^.,]*|{_ROUNDED}")
    return _rounded(fields) if are_whole else None


def key_warning(keys: pa.ChunkedArray) -> str | None:
    if not is_text(keys):
        return None
    if doubt := _rounded(keys[:_SAMPLE]):
        return doubt
    are_words = pc.count_distinct(keys[:_SAMPLE]).as_py() <= _FEW
    if not are_words and pc.all(pc.string_is_ascii(keys)).as_py():
        return None
    distinct = keys.unique().drop_null()
    plain = pc.utf8_trim_whitespace(pc.utf8_normalize(distinct, "NFKC"))
    if are_words:
        is_code = pc.less(pc.utf8_length(plain), 3)  # grades a and A may well differ
        plain = pc.if_else(is_code, plain, pc.utf8_rtrim(pc.utf8_lower(plain), "."))
    firsts = distinct.take(pc.index_in(plain, plain))
    if (place := first_true(pc.not_equal(distinct, firsts))) is None:
        return None
    return (
        f"{firsts[place].as_py()[:60]!a} and {distinct[place].as_py()[:60]!a} differ only in "
        "letter case, spaces, a closing period or Unicode form, and count as two values. "
        "If they are one, spell them alike."
    )
