"""docs/expressions.md is true, and leaves nothing out."""

import re
from pathlib import Path

import pyarrow as pa
import pytest

import risq

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs" / "expressions.md"
TEXT = PAGE.read_text(encoding="utf-8")
TABLES = re.findall(r"^\| t \|.*?\n(?=\n)", TEXT, re.S | re.M)


def value_of(cell):
    if cell == "null":
        return None
    return cell if cell.isalpha() else float(cell)


def expression_of(heading, previous):
    """A heading such as "with `self=false`" adds an option to the first expression."""
    written = heading.split("`")[1]
    return f"{previous[0][:-1]}, {written})" if heading.startswith("with") else written


@pytest.mark.parametrize("table", TABLES, ids=range(len(TABLES)))
def test_each_worked_table_is_what_risq_computes(device, table):
    headings, _, *rows = (line.strip("| ").split(" | ") for line in table.splitlines())
    events, expected = {}, {}
    for heading, *cells in zip(headings, *rows, strict=True):
        values = [value_of(cell) for cell in cells]
        if "`" in heading:
            expected[expression_of(heading, list(expected))] = pytest.approx(values, abs=5e-5)
        else:
            events[heading] = values
    events["t"] = pa.array(map(int, events["t"]), pa.timestamp("s"))
    features = risq.Features({text: text for text in expected}, time="t", device=device)
    assert len(expected) > 1
    assert pa.table(features.transform(events)).to_pydict() == expected


@pytest.mark.filterwarnings("ignore:the events run")
def test_the_opening_examples_run(device):
    lines = re.search("```text\n(.*?)```", TEXT, re.S)[1].splitlines()
    numbers = ["amount", "user", "merchant", "device", "fraud", "terminal", "payee", "payer"]
    events = {name: [1, 2] for name in numbers} | {"country": ["NL", "BE"]}
    events["time"] = pa.array([0, 1], pa.timestamp("s"))
    features = risq.Features({line: line for line in lines}, time="time", device=device)
    assert features.transform(events, sources={"logins": events}).shape == (2, len(lines))


def test_every_function_and_option_that_the_parser_knows_is_there():
    parser = "".join(path.read_text() for path in (ROOT / "src" / "expr").glob("*calls.c"))
    names = set(re.findall(r'\{"(\w+)", (?:DO_|WINDOW_|parse_)', parser))
    in_tables = "".join(re.findall(r"^\| `.*?` \|", TEXT, re.M))
    assert len(names) > 40
    assert names <= set(re.findall(r"\w+", in_tables))
