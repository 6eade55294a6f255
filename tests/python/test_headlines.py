"""The README's figures are those of docs/benchmarks.md, and its chart is of them."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
chart = runpy.run_path(str(ROOT / "bench" / "chart.py"))
HEADLINES = chart["headlines"]()


def seconds(time):
    number, unit = time.split()
    return float(number) * {"s": 1, "ms": 1e-3, "µs": 1e-6}[unit]


def test_the_chart_is_of_the_table():
    is_current = chart["CHART"].read_text("utf-8") == chart["drawing"](HEADLINES)
    assert is_current, "run python bench/chart.py"


@pytest.mark.parametrize("row", HEADLINES, ids=lambda row: row.anchor)
def test_a_headline_has_the_figures_of_its_section(row):
    sections = (ROOT / "docs" / "benchmarks.md").read_text("utf-8").split("\n## ")
    (section,) = (s for s in sections if s.lower().replace(" ", "-").startswith(f"{row.anchor}\n"))
    for figure in (row.time, row.peers_time, row.ratio):
        assert re.search(rf"(?<![\d.,]){re.escape(figure)}(?!\w)", section), figure
    assert row.factor == pytest.approx(seconds(row.peers_time) / seconds(row.time), rel=0.03)
