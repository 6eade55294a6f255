"""The manual's code runs and prints what is shown, and its links and names lead somewhere."""

import functools
import pkgutil
import re

import pytest

from manual import FENCE, PAGES, ROOT, Reader, blocks_of, text_of

# test_dask_features.py runs the first on its cluster, and test_serve_process.py the other.
RUN_ELSEWHERE = ("scaling.md", "serving.md")
WITH_CODE = [page for page in PAGES if blocks_of(page) and page not in RUN_ELSEWHERE]
FOR_A_CARD = [page for page in PAGES if any(each.mark == "on a card" for each in blocks_of(page))]


def prose_of(page):
    return FENCE.sub("", text_of(page))


@functools.cache
def anchors_of(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.usefixtures("one_thread")
@pytest.mark.parametrize("page", WITH_CODE)
def test_a_pages_code_runs_as_shown(command, page):
    with Reader(command) as reader:
        reader.follow(page)


@pytest.mark.parametrize("page", FOR_A_CARD)
def test_a_pages_code_runs_on_a_card(cuda, command, page):
    with Reader(command, on_a_card=True) as reader:
        reader.follow(page)


def test_every_block_is_run_or_says_why_not():
    for page in PAGES:
        assert not re.search(r"```|~~~|\n\n    \S", prose_of(page)), page
        for block in blocks_of(page):
            assert hasattr(Reader, f"run_{block.language}"), (page, block.line)
            assert re.fullmatch(r"|on a card|(not run|long): \S.+", block.mark), (page, block.line)


def test_links_and_their_anchors_resolve():
    broken = []
    for page, path in PAGES.items():
        for file, anchor in re.findall(r"\]\((?!https://)([^)#]*)#?([^)]*)\)", prose_of(page)):
            target = path.parent / file if file else path
            if not target.exists() or (anchor and anchor not in anchors_of(target.name)):
                broken.append(f"{page}: {file}#{anchor}")
    assert not broken


def test_the_readmes_table_has_every_page_once():
    listed = re.findall(r"\]\(docs/(.+?)\)", text_of("README.md").partition("\n## Manual\n")[2])
    assert sorted(listed) == sorted(PAGES.keys() - {"README.md"})


def test_the_sources_cite_pages_that_exist():
    files = [*ROOT.glob("include/*/*.h"), *ROOT.glob("src/**/*.[ch]"), *ROOT.glob("python/**/*.py")]
    cited = {name for file in files for name in re.findall(r"docs/(\S+\.md)", file.read_text())}
    assert cited
    assert cited <= PAGES.keys()


def test_the_names_that_pages_give_exist():
    # These name columns and metrics, or make a function of their own.
    others = {"log.md", "serving.md", "adding-an-operation.md"}
    manual = "".join(map(text_of, PAGES.keys() - others))
    files = [*ROOT.glob("include/risq/*.h"), *ROOT.glob("python/risq/**/*.py")]
    known = set(re.findall(r"\w+", "".join(file.read_text() for file in files)))
    assert set(re.findall(r"`(risq_[a-z_]*[a-z])[`(]", manual)) - known == set()
    pytest.importorskip("distributed")
    pytest.importorskip("orjson")
    for name in set(re.findall(r"`(risq(?:\.\w+)+)[`(]", manual)) - {"risq.h", "risq.pc"}:
        pkgutil.resolve_name(name)


def test_the_files_that_pages_name_exist():
    folders = ["bench", "examples", "include", "python", "src", "tests", "tools"]
    files = "".join(f"{file}\n" for folder in folders for file in (ROOT / folder).rglob("*.*"))
    pattern = r"`([\w/]+\.(?:c|h|cu|cuh|py))`"
    named = {name for page in PAGES for name in re.findall(pattern, prose_of(page))}
    assert named
    outside = {"workloads.py"}  # kept with the data sets
    assert {name for name in named - outside if f"/{name}\n" not in files} == set()
