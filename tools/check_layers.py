"""Checks that a folder of src/ includes only the folders before it, and that only primitives/ uses
CUB's device-wide functions."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[1] / "src"
LAYERS = [
    "core", "primitives", "column", "expr", "aggregate", "frame", "graph", "features",
    "simulate", "metrics", "bins", "ensemble", "trees", "boost", "forest", "woe", "prep", "linear",
    "neighbors", "cluster", "embed", "factors", "mining", "portfolio", "options",
    "model", "selection", "search", "scorer", "review", "doctor",
]  # fmt: skip


def faults(source: Path) -> Iterator[str]:
    layer = source.relative_to(SOURCES).parts[0]
    if layer not in LAYERS:
        yield f"{layer} is not in the list of layers"
        return
    text = source.read_text()
    for included in re.findall(r'#include "([^"/]+)/', text):
        if included not in ["risq", *LAYERS[: LAYERS.index(layer) + 1]]:
            yield f"includes {included}/, which does not come before {layer}/"
    if layer != "primitives" and "cub::Device" in text:
        yield "calls one of CUB's device-wide functions"


if __name__ == "__main__":
    sources = sorted(SOURCES.rglob("*.*"))
    sys.exit("\n".join(f"{each}: {fault}" for each in sources for fault in faults(each)) or None)
