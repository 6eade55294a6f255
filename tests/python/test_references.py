"""The references are current, and leave out no public name."""

import importlib
import inspect
import re
import runpy

import pytest

from manual import ROOT, text_of
from risq._native import ffi, lib


@pytest.fixture(scope="module")
def tool():
    pytest.importorskip("distributed")
    pytest.importorskip("orjson")
    return runpy.run_path(str(ROOT / "tools" / "write_references.py"))


def names_in(text):
    return {word for code in re.findall("`(.*?)`", text) for word in re.findall(r"\w+", code)}


def test_the_references_are_current(tool):
    written = tool["references"]()
    stale = [path.name for path, text in written.items() if path.read_text("utf-8") != text]
    assert not stale, "run make docs"


def test_the_c_reference_has_every_name_that_cffi_read():
    types, structs, _ = ffi.list_types()
    fields = [name for each in structs for name, _ in ffi.typeof(f"struct {each}").fields or []]
    assert {*dir(lib), *types, *fields} - names_in(text_of("c-reference.md")) == set()


def test_the_python_reference_has_every_name_and_member(tool):
    page, missing = text_of("python-reference.md"), []
    for module in map(importlib.import_module, tool["MODULES"]):
        section = page.split(f"\n## {module.__name__}\n")[1].split("\n## ")[0]
        assert set(module.__all__) - names_in(section) == set()
        for name, entry in re.findall(r"^- `([A-Z]\w*)(.*\n(?:  .*\n)*)", section, re.M):
            kind = getattr(module, name)
            theirs = (base for base in kind.__mro__ if not base.__module__.startswith("risq"))
            own = set(dir(kind)).difference(*map(dir, theirs))
            own = {each for each in own if hasattr(inspect.getattr_static(kind, each), "__get__")}
            # scikit-learn adds the set_..._request methods.
            public = {each for each in own if not re.match(r"_|set_\w+_request", each)}
            missing += [(name, each) for each in public - names_in(entry.partition("\n")[2])]
    assert not missing
