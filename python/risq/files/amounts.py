"""Numbers as people write them: $1,234.50, 1.234,5 EUR, (12), 12-, 5%."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from risq.files.fields import matches
from risq.files.rewriting import Rewrites

_SPACES = " \u00a0\u202f\u2009"
_GROUP_MARKS = _SPACES + "'\u2019"
_GAP = f"[{_SPACES}]*"
_DASH = "[\u2212\u2013]"
_MINUS = "[-\u2212\u2013]"
_SIGN = "[-+(\u2212\u2013]"
_DIGITS = rf"[\d.,][\d.,{_GROUP_MARKS}]*"

_CODES = (
    "AED|ARS|AUD|BGN|BRL|CAD|CHF|CLP|CNY|COP|CZK|DKK|EGP|EUR|GBP|HKD|HUF|IDR|ILS|INR|JPY|KES|KRW|"
    "MXN|MYR|NGN|NOK|NZD|PHP|PLN|RMB|RON|RUB|SAR|SEK|SGD|THB|TRY|TWD|UAH|USD|VND|ZAR"
)
_SYMBOL = "[A-Z]{0,2}\\$|[¢£¥฿\u20a0-\u20bf\uffe5元円원]"
_WORD = rf"{_CODES}|kr\.?|Rs\.?|zł|Kč|Ft|руб\.?"  # noqa: RUF001
# A word needs a space before the digits, since EUR1 may be a code.
_BEFORE = f"(?:{_SYMBOL}){_GAP}|(?:{_WORD})[{_SPACES}]+"
_AFTER = f"{_GAP}(?:{_SYMBOL})|[{_SPACES}]+(?:{_WORD})"
UNIT = f"{_SYMBOL}|{_WORD}|%"

# The shape of an amount with a unit or an accountant's sign, whatever its decimal mark.
DECORATED = (
    rf"{_SIGN}?{_GAP}(?:{_BEFORE}){_SIGN}?{_DIGITS}[-)]?|{_SIGN}?{_DIGITS}[-)]?(?:{_AFTER}|%)[-)]?"
    rf"|\({_DIGITS}\)|[\d.,]*[.,]\d+-|{_DASH}{_DIGITS}"
)
SPACED = rf"-?[1-9]\d{{0,2}}(?:[{_GROUP_MARKS}]\d{{3}})+(?:[.,]\d+)?"

UNDECORATE = Rewrites(
    (f"^(?:(?:{_BEFORE})-|-(?:{_AFTER}))$", "0"),  # a spreadsheet's accounting format
    (rf"^({_SIGN}?[\d.,{_GROUP_MARKS}]*\d){_GAP}%(\)?)$", r"\1e-2\2"),
    (f"^({_SIGN}?){_GAP}(?:{_BEFORE})", r"\1"),
    (f"(?:{_AFTER})([-)]?)$", r"\1"),
    (rf"^\({_GAP}(.*\d){_GAP}\)$", r"-\1"),
    (rf"^([\d.,{_GROUP_MARKS}]*\d){_MINUS}$", r"-\1"),
    (f"^{_DASH}", "-"),
)


def _thousands_marks(decimal: str | None) -> str:
    """A point or a comma groups thousands only once the other is known to be the decimal mark."""
    return _GROUP_MARKS + {None: "", ",": ".", ".": ","}[decimal]


def _grouped(decimal: str | None) -> str:
    """By threes with one mark throughout, or in India's way: 12,34,567."""
    groups = [rf"\d{{0,2}}(?:[{mark}]\d{{3}})+" for mark in _thousands_marks(decimal)]
    if decimal == ".":
        groups.append(r"\d?(?:,\d\d)+,\d{3}")
    return rf"[+-]?[1-9](?:{'|'.join(groups)})(?:[{decimal or '.'}]\d*)?(?:e-2)?"


_GROUPED = {decimal: re.compile(_grouped(decimal), re.ASCII) for decimal in (None, ".", ",")}


def with_decimal_point(text: pa.ChunkedArray, decimal: str | None) -> pa.ChunkedArray:
    """Rewrites 1.234,5 as 1234.5."""
    is_grouped = matches(text, _GROUPED[decimal].pattern)
    if pc.any(is_grouped).as_py():
        marks = f"[{_thousands_marks(decimal)}]"
        text = pc.if_else(is_grouped, pc.replace_substring_regex(text, marks, ""), text)
    if decimal != ",":
        return text
    # A point that is left is not a decimal mark, so it must not come to look like one.
    return pc.replace_substring(pc.replace_substring(text, ".", "?"), ",", ".")


def plain_value(text: str, decimal: str | None) -> str:
    """What UNDECORATE and with_decimal_point make of one value."""
    text = UNDECORATE.of_value(text)
    if _GROUPED[decimal].fullmatch(text):
        text = re.sub(f"[{_thousands_marks(decimal)}]", "", text)
    return text.replace(".", "?").replace(",", ".") if decimal == "," else text
