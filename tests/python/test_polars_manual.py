"""Both sides of each row of docs/polars.md's tables give the same values."""

import re

import pytest

from manual import blocks_of, text_of

PAGE = text_of("polars.md")


def pairs_under(heading):
    pairs = re.findall(r"^\| `(.+)` \| `(.+)` \|$", PAGE.split(heading)[1].split("\n## ")[0], re.M)
    assert pairs
    return pairs


@pytest.fixture(scope="module")
def names():
    pytest.importorskip("polars")
    made = {}
    exec(blocks_of("polars.md")[0].text, made)
    return made


@pytest.mark.filterwarnings("ignore:Sortedness")
@pytest.mark.parametrize(("theirs", "ours"), pairs_under("## Tables"))
def test_tables(names, theirs, ours):
    from polars.testing import assert_frame_equal

    assert_frame_equal(eval(theirs, names), eval(ours, names).to_polars(), check_dtypes=False)


@pytest.mark.filterwarnings("ignore:time=")
@pytest.mark.parametrize(("theirs", "ours"), pairs_under("## Expressions and windows"))
def test_expressions(names, theirs, ours):
    expected = names["df"].select(x=eval(theirs, names).cast(float))["x"].to_numpy()
    actual = names["frame"].select(x=ours, time="time")["x"].to_numpy()
    assert actual == pytest.approx(expected, nan_ok=True)
