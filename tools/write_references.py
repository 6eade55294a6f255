"""Writes the manual's three references from the headers, the docstrings and the commands' help.

`make docs` runs it, with the package that it has built."""

import collections
import dataclasses
import enum
import functools
import importlib
import inspect
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import typer

from risq.cli.app import app

ROOT = Path(__file__).resolve().parents[1]
NOTICE = "<!-- Written by `make docs` from {}. Do not edit. -->"

C_OPENING = """\
Every public name, with the first sentence of its comment. The header has the types of the
arguments and the rest of the comment, and [c.md](c.md) the conventions. A function returns a
`risq_status` unless another type is shown, and `&name` is a pointer that it sets."""
PYTHON_OPENING = """\
Every public name, with its arguments and the first sentence of its docstring; `help()` has the
rest. Any other name may change. A member that classes share is described under the first of
them, and estimators also have what scikit-learn's base classes give, such as `get_params`."""
COMMAND_OPENING = """\
Every command's arguments and flags, as `risq COMMAND --help` gives them. `risq --version` prints
the version. [jobs.md](jobs.md#commands) describes the output."""

# The public modules, and the pages that describe them.
MODULES = {
    "risq": "python",
    "risq.live": "live",
    "risq.durable": "log",
    "risq.datasets": "python",
    "risq.metrics": "metrics",
    "risq.model_selection": "model-selection",
    "risq.feature_selection": "selection",
    "risq.report": "report",
    "risq.callback": "xgboost",
    "risq.graph": "graphs",
    "risq.factors": "factors",
    "risq.portfolio": "portfolio",
    "risq.options": "options",
    "risq.dask": "scaling",
    "risq.xgboost": "xgboost",
}


def summary(text: str | None) -> str:
    """The first sentence, on one line."""
    paragraph = " ".join((text or "").strip().split("\n\n")[0].split())
    sentence = re.split(r"(?<=[^.]\.) (?=[A-Z`\"]|risq_|docs/)", paragraph)[0]
    return re.sub(r"docs/(\S+\.md)", r"[\1](\1)", sentence)


def table(headings: list[str], rows: list[list[str]]) -> Iterator[str]:
    for cells in [headings, ["---"] * len(headings), *rows] if rows else []:
        yield "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
    yield ""


def quoted(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


# C

COMMENT = r"/\*.*?\*/"


def words_of(comment: str) -> str:
    return re.sub(r"^ ?/?\*(?!/) ?|\*/$", "", comment, flags=re.M)


def declarations(source: str) -> Iterator[tuple[str, list[str]]]:
    """Each run of declarations with no blank line or comment between them, and its comment."""
    source = re.sub(r"^(#(.*\\\n)*.*|RISQ_BEGIN|RISQ_END)$", "", source, flags=re.M)
    comment, run, code, depth = "", [], "", 0
    for token in re.findall(rf"{COMMENT}|\n\n|.", source + "\n\n", re.S):
        if len(token) == 1:
            code += token
            depth += (token == "{") - (token == "}")
            if token == ";" and not depth:
                run.append(" ".join(code.split()))
                code = ""
        elif not code.strip():
            if run:
                yield comment, run
            comment, run = words_of(token) if code.endswith("\n") or not run else "", []


def declared_name(declarator: str) -> str:
    pointer = re.search(r"\(\*(\w+)\)", declarator)
    return (pointer or re.search(r"(\w+)(\[.*\])?$", declarator.strip()))[1]


def prototype(declaration: str) -> str:
    result, name, parameters = re.fullmatch(r"RISQ_API (.*?)(\w+)\((.*)\);", declaration).groups()
    each = [] if parameters == "void" else re.split(r",(?![^(]*\))", parameters)
    names = ", ".join("&" * ("**" in one) + declared_name(one) for one in each)
    return f"`{result.removeprefix('risq_status ')}{name}({names})`"


def definition(declaration: str) -> tuple[str, str]:
    """A type's name and its members."""
    shape = re.fullmatch(r"(?:typedef )?(\w+) (\w*) ?\{(.*)\} ?(\w*);", declaration)
    if not shape:
        return f"`{declared_name(declaration[:-1])}`", ""
    kind, tag, body, name = shape.groups()
    if kind == "enum":
        members = [item.strip() for item in body.split(",") if item.strip()]
    else:
        fields = (field for field in body.split(";") if field.strip())
        parts = (part for each in fields for part in ([each] if "(" in each else each.split(",")))
        members = [declared_name(part) for part in parts]
    return f"`{name or tag}`" if name or tag else "constants", quoted(members)


def c_header(path: Path) -> Iterator[str]:
    opening, source = re.fullmatch(f"({COMMENT})(.*)", path.read_text("utf-8"), re.S).groups()
    yield from [f"## {path.name}", ""]
    yield from [
        f"[`risq/{path.name}`](../include/risq/{path.name}): {summary(words_of(opening))}",
        "",
    ]
    types, functions = [], []
    for comment, run in declarations(source):
        if calls := [prototype(each) for each in run if each.startswith("RISQ_API")]:
            functions.append(["<br>".join(calls), summary(comment)])
        for each in run:
            if not each.startswith("RISQ_API"):
                types.append([*definition(each), summary(comment)])
                comment = ""
    macros = re.findall(r"^#define (\w+) +\S", source, re.M)
    if macros := [name for name in macros if name not in ("RISQ_API", "RISQ_BEGIN", "RISQ_END")]:
        types.append(["macros", quoted(macros), ""])
    yield from table(["type", "members", ""], types)
    yield from table(["function", ""], functions)


def c_reference() -> Iterator[str]:
    yield from ["# C reference", "", NOTICE.format("include/risq/"), ""]
    yield C_OPENING
    headers = [path for path in sorted(ROOT.glob("include/risq/*.h")) if path.name != "risq.h"]
    yield from ["", " · ".join(f"[{path.stem}](#{path.stem}h)" for path in headers), ""]
    for path in headers:
        yield from c_header(path)


# Python


def is_ours(thing: object) -> bool:
    return (getattr(thing, "__module__", None) or "").startswith("risq")


def call_of(name: str, function: object) -> str:
    """Without annotations, and without defaults that are not plain values."""
    shown = []
    for each in inspect.signature(function).parameters.values():
        if each.name in ("self", "cls") or each.name.startswith("_"):
            continue
        if each.kind is each.KEYWORD_ONLY and not any(one.startswith("*") for one in shown):
            shown.append("*")
        text = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind, "") + each.name
        if each.default is not each.empty:
            is_plain = isinstance(each.default, str | int | float | tuple | None)
            text += "=" + (repr(each.default).replace("'", '"') if is_plain else "...")
        shown.append(text)
    return f"`{name}({', '.join(shown)})`"


def members_of(kind: type) -> dict[str, object]:
    """Functions, properties, and None for attributes. Those of other libraries are left out."""
    members = {}
    for base in filter(is_ours, reversed(kind.__mro__)):
        declared = inspect.get_annotations(base)
        fitted = re.findall(r"self\.(\w+_)\b", inspect.getsource(base))
        is_estimator = hasattr(kind, "get_params")
        members |= {n: None for n in [*declared, *fitted] if n.endswith("_") or not is_estimator}
        for name, member in vars(base).items():
            if isinstance(member, property | functools.cached_property):
                members[name] = member
            elif is_ours(function := getattr(member, "fn", getattr(member, "__func__", member))):
                members[name] = (
                    None if isinstance(function, enum.Enum) else inspect.unwrap(function)
                )
    return {name: member for name, member in members.items() if not name.startswith("_")}


def entry(shown: str, docstring: str | None) -> str:
    return f"- {shown}: {summary(docstring)}" if docstring else f"- {shown}"


def python_class(name: str, kind: type, described: dict[object, str]) -> Iterator[str]:
    is_record = dataclasses.is_dataclass(kind) or issubclass(kind, tuple)
    is_made = is_ours(kind.__init__) and not is_record
    heading = call_of(name, kind.__init__) if is_made else f"`{name}`"
    if is_made and described.setdefault(kind.__init__, name) != name:
        heading = f"`{name}`, with the arguments of `{described[kind.__init__]}`"
    is_automatic = (kind.__doc__ or "").startswith(f"{kind.__name__}(")
    yield entry(heading, None if is_automatic else kind.__doc__)
    others = []
    for member, value in members_of(kind).items():
        if value is None or value in described:
            others.append(f"`{member}`")
            continue
        described[value] = member
        shown = call_of(member, value) if callable(value) else f"`{member}`"
        if value.__doc__:
            yield f"  {entry(shown, value.__doc__)}"
        else:
            others.append(shown)
    if others:
        yield f"  - {', '.join(others)}"


def place_of(thing: object) -> tuple[str, int]:
    """In the sources, whose order keeps a subject together and lets a docstring say "the same"."""
    if not (callable(thing) and is_ours(thing)):
        return "", 0
    return thing.__module__, list(vars(sys.modules[thing.__module__]).values()).index(thing)


def python_reference() -> Iterator[str]:
    yield from ["# Python reference", "", NOTICE.format("the docstrings"), ""]
    yield PYTHON_OPENING
    yield from ["", " · ".join(f"[{name}](#{name.replace('.', '')})" for name in MODULES), ""]
    described: dict[object, str] = {}
    for module_name, page in MODULES.items():
        module = importlib.import_module(module_name)
        yield from [f"## {module_name}", "", f"Described in [{page}.md]({page}.md).", ""]
        others = []
        for name in sorted(module.__all__, key=lambda name: place_of(getattr(module, name))):
            value = getattr(module, name)
            if not callable(value) or value in described or not is_ours(value):
                others.append(name)
            elif isinstance(value, type):
                described[value] = name
                yield from python_class(name, value, described)
            else:
                described[value] = name
                yield entry(call_of(name, value), value.__doc__)
        yield from (
            [f"- Modules, constants and names from above: {quoted(others)}.", ""]
            if others
            else [""]
        )


# Commands


def flag_row(flag: typer.core.TyperOption) -> tuple[str, str, str]:
    is_switch = getattr(flag, "is_flag", False)
    if flag.param_type_name == "argument":
        spelling = flag.name.upper()
    else:
        spelling = ", ".join([*flag.opts, *flag.secondary_opts])
        spelling += "" if is_switch else f" {flag.metavar or 'VALUE'}"
    has_default = flag.default not in (None, "", ()) and not is_switch
    default = "required" if flag.required else f"`{flag.default}`" if has_default else ""
    return f"`{spelling}`", default, " ".join((flag.help or "").split())


def command_reference() -> Iterator[str]:
    yield from ["# Command reference", "", NOTICE.format("the commands' help"), ""]
    yield from [COMMAND_OPENING, ""]
    commands = typer.main.get_command(app).commands
    users = collections.defaultdict(list)
    for name, command in commands.items():
        for flag in command.params:
            users[flag_row(flag)].append(name)
    shared = {row: names for row, names in users.items() if len(names) > 2 and "--" in row[0]}
    for name, command in commands.items():
        yield from [f"## risq {name}", "", " ".join(command.help.split()), ""]
        rows = list(map(flag_row, command.params))
        yield from table(["argument", "default", ""], [row for row in rows if row not in shared])
        flags = [re.search(r"--[\w-]+", row[0])[0] for row in rows if row in shared]
        yield from [f"[Also](#shared-flags) {quoted(flags)}.", ""]
    yield from ["## Shared flags", ""]
    yield from table(["flag", "default", ""], list(shared))


def references() -> dict[Path, str]:
    writers = {"c": c_reference, "python": python_reference, "command": command_reference}
    return {
        ROOT / "docs" / f"{name}-reference.md": re.sub(
            r"\n{3,}", "\n\n", "\n".join(write())
        ).strip()
        + "\n"
        for name, write in writers.items()
    }


if __name__ == "__main__":
    for path, text in references().items():
        path.write_text(text, "utf-8")
