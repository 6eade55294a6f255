"""A frame's first and last rows as text or HTML. Only those rows leave the GPU."""

import shutil
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

import pyarrow as pa
from rich.cells import cell_len, set_cell_size

from risq._frames.rows import RowOperations
from risq._native import create, lib
from risq._quoting import counted

_ROWS_AT_EACH_END = 5
_COLUMNS_AT_EACH_END = 15
_WIDEST_CELL = 32
_WIDEST_HTML_CELL = 80
_GAP = "  "
_MORE = "…"


class _Shown(NamedTuple):
    cells: list[str]
    """The name, the type, and then the values."""
    is_number: bool = False

    @property
    def width(self) -> int:
        return max(map(cell_len, self.cells))


def _title(frame: RowOperations) -> str:
    rows, width = frame.shape
    size = f"{counted(rows, 'row')}, {counted(width, 'column')}"
    return f"risq.Frame: {size} on {frame.device}"


def _ends(count: int, at_each: int) -> list[int]:
    return [*range(min(count, at_each)), *range(max(count - at_each, at_each), count)]


def _cell(text: str | None, kind: str) -> str:
    if text is None:
        return "null"
    if kind.startswith("float"):
        return repr(float(f"{float(text):.10g}"))
    return repr(text) if kind == "text" else text  # repr escapes what a terminal would obey


def _clipped(text: str, widest: int) -> str:
    text = text[: 4 * widest]
    return text if cell_len(text) <= widest else set_cell_size(text, widest - 1) + _MORE


def _columns(frame: RowOperations, widest: int) -> list[_Shown]:
    names = frame.columns
    names = [names[place] for place in _ends(len(names), _COLUMNS_AT_EACH_END)]
    rows = _ends(len(frame), _ROWS_AT_EACH_END)
    part = frame._pick(names).take(rows)
    part = part._wrap(create("frame", lib.risq_frame_move, part._handle, device="cpu"))
    shown = []
    for name, kind, texts in zip(
        names, part.types.values(), pa.table(part.cast("text")), strict=True
    ):
        values = [_cell(text, kind) for text in texts.to_pylist()]
        if len(rows) < len(frame):
            values.insert(_ROWS_AT_EACH_END, _MORE)
        cells = [name if name.isprintable() else repr(name), kind, *values]
        shown.append(
            _Shown(
                [_clipped(cell, widest) for cell in cells],
                kind.startswith(("int", "uint", "float")),
            )
        )
    return shown


def _with_gap(shown: list[_Shown], count: int, width: int) -> list[_Shown]:
    """`count` columns from both ends, of a frame that has `width`."""
    if count == width:
        return shown
    gap = _Shown([_MORE, ""] + [_MORE] * (len(shown[0].cells) - 2))
    return [*shown[: (count + 1) // 2], gap, *shown[len(shown) - count // 2 :]]


def _padded(column: _Shown) -> list[str]:
    spaces = [" " * (column.width - cell_len(cell)) for cell in column.cells]
    pairs = zip(column.cells, spaces, strict=True)
    return [space + cell if column.is_number else cell + space for cell, space in pairs]


def as_text(frame: RowOperations) -> str:
    room = shutil.get_terminal_size((100, 24)).columns
    shown = fitting = _columns(frame, min(_WIDEST_CELL, max(room - 3, 8)))
    for count in range(len(shown), 0, -1):
        fitting = _with_gap(shown, count, frame.shape[1])
        if sum(column.width + len(_GAP) for column in fitting) - len(_GAP) <= room:
            break
    lines = (_GAP.join(cells).rstrip() for cells in zip(*map(_padded, fitting), strict=True))
    return "\n".join([_title(frame), *lines])


def column_as_text(alone: RowOperations) -> str:
    """Of a frame with one column."""
    (shown,), rows = _columns(alone, _WIDEST_CELL), len(alone)
    title = f"risq.Column: {counted(rows, 'row')} of {shown.cells[1]} on {alone.device}"
    values = _padded(shown._replace(cells=shown.cells[2:])) if rows else []
    return "\n".join([title, *map(str.rstrip, values)])


def as_html(frame: RowOperations) -> str:
    shown = _columns(frame, _WIDEST_HTML_CELL)
    # These classes keep a notebook from typesetting what lies between two dollar signs.
    table = Element("table", {"class": "dataframe tex2jax_ignore mathjax_ignore"})
    SubElement(table, "caption").text = _title(frame)
    head, body = SubElement(table, "thead"), SubElement(table, "tbody")
    columns = _with_gap(shown, len(shown), frame.shape[1])
    for place, cells in enumerate(zip(*(column.cells for column in columns), strict=True)):
        row = SubElement(head if place < 2 else body, "tr")
        for cell in cells:
            SubElement(row, "td" if place else "th").text = cell
    return tostring(table, encoding="unicode", method="html")
