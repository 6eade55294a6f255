"""The Python in the manual runs, and prints what is shown."""

import doctest
import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


def python_in(page):
    return "\n".join(
        re.findall("```(?:python|pycon)\n(.*?)```", (DOCS / page).read_text("utf-8"), re.S)
    )


@pytest.mark.parametrize(
    "page",
    [
        "backtests.md",
        "clustering.md",
        "diagnosing.md",
        "embeddings.md",
        "expressions.md",
        "factors.md",
        "frames.md",
        "graphs.md",
        "grouping.md",
        "large-data.md",
        "linear.md",
        "metrics.md",
        "mining.md",
        "neighbors.md",
        "portfolio.md",
        "options.md",
        "scorecards.md",
        "selection.md",
        "preprocessing.md",
        "model-selection.md",
    ],
)
def test_a_pages_sessions_print_what_is_shown(monkeypatch, page):
    monkeypatch.setenv("COLUMNS", "100")
    examples = doctest.DocTestParser().get_doctest(python_in(page), {}, page, None, 0)
    results = doctest.DocTestRunner().run(examples)
    assert not results.failed
    assert results.attempted == (DOCS / page).read_text("utf-8").count("\n>>> ") > 0


def test_the_code_of_live_scoring_runs(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(python_in("live.md"), names)
    assert names["live"].state.events
