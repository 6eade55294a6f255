"""Draws docs/speed.svg from the table under "Speed" in the README: python bench/chart.py"""

import math
import re
from html import escape
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
CHART = ROOT / "docs" / "speed.svg"

# The picture has no background, and each colour has about the same contrast with white as with a
# dark page.
INK, BAR = "#727b86", "#2f7fe0"
WIDTH, ROW, TOP, AXIS, LONGEST = 900, 28, 30, 380, 370


class Headline(NamedTuple):
    job: str
    anchor: str  # of its section of docs/benchmarks.md
    time: str
    peer: str
    peers_time: str
    ratio: str

    @property
    def factor(self) -> float:
        return float(self.ratio.replace(",", "")[:-1])


def headlines() -> list[Headline]:
    section = (ROOT / "README.md").read_text("utf-8").split("\n## Speed\n")[1].split("\n## ")[0]
    rows = [line for line in section.splitlines() if line.startswith("|")][2:]
    shape = r"\| \[(.+)\]\(docs/benchmarks\.md#(.+)\) \| (.+) \| (.+) \| (.+) \| \*\*(.+)\*\* \|"
    return [Headline(*re.fullmatch(shape, row).groups()) for row in rows]


def drawing(rows: list[Headline]) -> str:
    """Bars from 1 on a logarithmic axis, so a loss would point left."""
    decades = math.log10(max(row.factor for row in rows))
    bottom = TOP + ROW * len(rows)

    def place(factor: float) -> int:
        return AXIS + round(LONGEST * math.log10(factor) / decades)

    def text(x: int, y: int, content: str, anchor: str = "start") -> str:
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{content}</text>'

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 28}" '
        f'width="{WIDTH}" font-family="Helvetica,Arial,sans-serif" font-size="14" fill="{INK}">',
        text(AXIS, 16, "Times as fast as the peer, on a logarithmic scale"),
        f'<path d="M{AXIS} {TOP}V{bottom + 2}H{AXIS + LONGEST}" fill="none" stroke="{INK}"/>',
    ]
    for power in range(math.floor(decades) + 1):
        x = place(10**power)
        parts.append(f'<path d="M{x} {bottom + 2}v5" stroke="{INK}"/>')
        parts.append(text(x, bottom + 22, f"{10**power:,}&#215;", "middle"))
    for number, row in enumerate(rows):
        y, end = TOP + ROW * number + ROW // 2, place(row.factor)
        figure = f'<tspan font-weight="bold" fill="{BAR}">{row.ratio}</tspan> {escape(row.peer)}'
        parts.append(text(AXIS - 10, y + 5, escape(row.job), "end"))
        parts.append(f'<path d="M{AXIS} {y}H{end}" stroke="{BAR}" stroke-width="16"/>')
        parts.append(text(max(end, AXIS) + 8, y + 5, figure))
    return "\n".join([*parts, "</svg>\n"])


if __name__ == "__main__":
    CHART.write_text(drawing(headlines()), "utf-8")
