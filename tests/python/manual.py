"""Reads the manual's blocks of code, and runs a page as its reader would: in order, in one folder.

    python     runs; a page's blocks share their names
    pycon      the same, and prints what is shown
    sh         each command succeeds
    console    each command after "$ " prints what is shown, where "..." is anything
    toml       is saved if its first line is "# NAME.toml". Any other is part of a job that trains.
    c          a page's blocks are one program, which compiles with no warning and succeeds
    json       parses
    text       is not code

A comment on the line before a block changes that:

    <!-- not run: WHY -->   its risq commands are only parsed
    <!-- long: WHY -->      the same, unless RISQ_LONG_TESTS is set
    <!-- on a card -->      it runs only in the test on the GPU
"""

import contextlib
import doctest
import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest
import typer

import risq
from risq.cli.app import app
from serving import port_of, server_process

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
FENCE = re.compile(r"^(?:<!-- ([^\n]*) -->\n\n?)? *```(\w*)\n(.*?)^ *```$", re.S | re.M)

_BUILDS = "it builds, installs or tests, as .ci/run does"
NOT_RUN = {
    **dict.fromkeys(["cc", "cmake", "ctest", "export", "git", "make", "pip"], _BUILDS),
    **dict.fromkeys(["ncu", "nsys"], "it needs Nsight"),
}
_BY_BASH = {"curl", "echo", "head", "sed", "tail"}
_OPTIONAL = {
    r"\b(?:import |to_)(cupy|pandas|polars|xgboost)\b(?! as xgb)": None,
    r"risq (serve)": "fastapi",
    r"--(stream)": "orjson",
}
_SHOWN_ADDRESS = "localhost:8000"


class Block(NamedTuple):
    line: int
    mark: str
    language: str
    text: str


def text_of(page):
    return PAGES[page].read_text("utf-8")


def blocks_of(page):
    text = text_of(page)
    return [
        Block(text.count("\n", 0, found.start(3)), found[1] or "", found[2], found[3])
        for found in FENCE.finditer(text)
    ]


def commands_in(block):
    """Pairs of a command and what it prints, which is None in an sh block."""
    lines = block.text.replace("\\\n", "").splitlines()
    if block.language == "sh":
        return [(line, None) for line in lines if shlex.split(line, comments=True)]
    pairs = []
    for line in lines:
        if line.startswith("$ "):
            pairs.append([line[2:], ""])
        else:
            is_in_quotes = pairs[-1][0].count("'") % 2
            pairs[-1][0 if is_in_quotes else 1] += f"\n{line}"
    return pairs


def _matches(shown, printed):
    parts = "".join(shown.split()).split("...")
    return re.fullmatch(".*".join(map(re.escape, parts)), "".join(printed.split()))


def _parse(arguments):
    """Raises if a command has no such flag, or a value that does not suit it."""
    typer.main.get_command(app).commands[arguments[0]].make_context("risq", arguments[1:])


class Reader(contextlib.ExitStack):
    """`command` is the fixture, which has moved to an empty folder. Leaving stops any server."""

    def __init__(self, command, on_a_card=False):
        super().__init__()
        self.command = command
        self.marks = ("on a card",) * on_a_card + ("long:",) * ("RISQ_LONG_TESTS" in os.environ)
        self.names = {}
        self.port = None

    def follow(self, page):
        self.page, self.program = page, ""
        self.enter_context(mock.patch.dict(os.environ, COLUMNS="100"))
        Path("examples").symlink_to(ROOT / "examples")
        for block in blocks_of(page):
            if block.mark and not block.mark.startswith(self.marks):
                self.pass_over(block)
                continue
            for pattern, module in _OPTIONAL.items():
                for name in re.findall(pattern, block.text):
                    pytest.importorskip(module or name)
            getattr(self, f"run_{block.language}")(block)
        if self.program:
            self.run_program()

    def pass_over(self, block):
        if block.language in ("sh", "console"):
            for line, _ in commands_in(block):
                if line.startswith("risq "):
                    _parse(shlex.split(line, comments=True)[1:])
        elif block.language == "python":
            compile(block.text, self.page, "exec")

    def run_text(self, block):
        assert not re.search(r"^(>>>|\$|risq|import) ", block.text, re.M), "this is code"

    def run_diff(self, block):
        assert self.page == "adding-an-operation.md", "tests/c/new_operation reads only that page"

    def run_json(self, block):
        json.loads(block.text)

    def run_python(self, block):
        exec(compile("\n" * block.line + block.text, PAGES[self.page], "exec"), self.names)

    def run_pycon(self, block):
        parser, failures = doctest.DocTestParser(), []
        session = parser.get_doctest(block.text, self.names, self.page, self.page, block.line)
        results = doctest.DocTestRunner().run(session, out=failures.append, clear_globs=False)
        assert results.attempted
        if failures:
            pytest.fail("".join(failures), pytrace=False)
        self.names = session.globs

    def run_toml(self, block):
        if named := re.match(r"# (\S+\.toml)\n", block.text):
            Path(named[1]).write_text(block.text)
            return
        Path("part.toml").write_text(f'label = "fraud"\ntime = "time"\n{block.text}')
        risq.datasets.simulate_payments(5000).write("part.parquet")
        self.command("train", "part.toml", "part.parquet", "-o", "part.risq")

    def run_c(self, block):
        self.program += f'#line {block.line + 1} "{self.page}"\n{block.text}'

    def run_program(self):
        folder = Path(risq.__file__).with_name("librisq.so").resolve().parent
        flags = "-std=c11 -Wall -Wextra -Wno-missing-field-initializers -Werror -xc - -o program"
        paths = [f"-I{ROOT}/include", f"-L{folder}", f"-Wl,-rpath,{folder}", "-lrisq"]
        subprocess.run(["cc", *flags.split(), *paths], input=self.program, text=True, check=True)
        subprocess.run(["./program"], check=True)

    def run_sh(self, block):
        for line, shown in commands_in(block):
            printed = self.run_command(line, 2 if (shown or "").startswith("\nerror:") else 0)
            if shown is not None and not _matches(shown, printed):
                pytest.fail(f"{self.page}:{block.line}: {line}\n{printed}", pytrace=False)

    run_console = run_sh

    def run_command(self, line, status):
        program, *arguments = shlex.split(line, comments=True)
        if program in NOT_RUN:
            return ""
        if program == "python":
            return self.run_script(*arguments)
        if program != "risq":
            return self.run_bash(program, line)
        if arguments[-2:-1] == ["<"]:
            with open(arguments[-1]) as lines, mock.patch.object(sys, "stdin", lines):
                return self.command(*arguments[:-2]).out
        if arguments[0] == "serve":
            self.port = port_of(self.enter_context(server_process(*arguments[1:])))
            return "Serving on http://127.0.0.1:8000"
        if arguments[0] == "demo" and "--rows" not in arguments:
            arguments += ["--rows", "2000"]
        printed = self.command(*arguments, status=status)
        return printed.err + printed.out

    def run_script(self, path, *arguments):
        with mock.patch.multiple(sys, argv=[path, *arguments], path=["examples", *sys.path]):
            runpy.run_path(path, run_name="__main__")
        return ""

    def run_bash(self, program, line):
        assert program in _BY_BASH, f"add {program} to those that are run, or are not"
        if program == "curl":
            if not shutil.which("curl"):
                pytest.skip("there is no curl")
            assert self.port, "the page has started no server"
            assert _SHOWN_ADDRESS in line
            line = line.replace(_SHOWN_ADDRESS, f"127.0.0.1:{self.port}")
        environment = os.environ | {"no_proxy": "*"}
        done = subprocess.run(["bash", "-c", line], env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout
