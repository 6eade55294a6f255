"""What all tree models share: importances, dumps, slices and the table of nodes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from risq._arguments import meaning_of, whole_number
from risq._frames.convert import as_frame
from risq._models.options import write_options
from risq._native import (
    Handle,
    call,
    create,
    encode_all,
    ffi,
    lib,
    listed,
    listed_texts,
    new_struct,
    saved_bytes,
)
from risq._quoting import counted
from risq.errors import InputError
from risq.frame import Frame

_IMPORTANCES = {
    "weight": lib.RISQ_IMPORTANCE_WEIGHT,
    "gain": lib.RISQ_IMPORTANCE_GAIN,
    "cover": lib.RISQ_IMPORTANCE_COVER,
    "total_gain": lib.RISQ_IMPORTANCE_TOTAL_GAIN,
    "total_cover": lib.RISQ_IMPORTANCE_TOTAL_COVER,
    "impurity": lib.RISQ_IMPORTANCE_IMPURITY,
}
_DUMP_FORMATS = {"text": lib.RISQ_DUMP_TEXT, "json": lib.RISQ_DUMP_JSON}


def _width(model: Handle) -> int:
    return len(listed(lib.risq_model_features, model))


def importance_kind(name: object) -> int:
    return int(meaning_of(name, "importance_type", _IMPORTANCES))


def importances(model: Handle, kind: str, normalised: bool) -> NDArray[np.float64]:
    """One for each feature."""
    chosen = importance_kind(kind)
    values = np.empty(_width(model))
    call(lib.risq_trees_importances, model, chosen, normalised, ffi.from_buffer("double[]", values))
    return values


def dump(
    model: Handle, with_stats: bool, dump_format: str, names: Sequence[str] | None = None
) -> list[str]:
    """A text for each tree. `names` stand in for those of the model's features."""
    layout = meaning_of(dump_format, "dump_format", _DUMP_FORMATS)
    if names is not None and len(names) != _width(model):
        raise InputError(f"the model has {counted(_width(model), 'feature')}, not {len(names)}")
    encoded = [] if names is None else encode_all(names, "a feature's name")
    shown = ffi.new("char *[]", encoded) if encoded else ffi.NULL
    style = layout, bool(with_stats), shown
    return [
        saved_bytes(lib.risq_trees_dump, model, tree, *style).decode(errors="replace")
        for tree in range(lib.risq_trees_count(model))
    ]


def nodes(model: Handle) -> Frame:
    """tree, node, left, right, feature, threshold, missing_left, gain, cover and value."""
    return Frame._wrap(create("frame", lib.risq_trees_nodes, model))


def category_sets(model: Handle) -> Frame:
    """Each `category` that goes right at a `row` of the nodes, as a place in `categories`."""
    return Frame._wrap(create("frame", lib.risq_trees_category_sets, model))


def categories_of(model: Handle, feature: int) -> list[str]:
    return listed_texts(lib.risq_model_categories, model, feature)


def categories(model: Handle) -> list[list[str]]:
    """For each feature; a number has none."""
    return [categories_of(model, place) for place in range(_width(model))]


def sliced(model: Handle, first: int, end: int) -> Handle:
    """The model of rounds [first, end)."""
    ends = whole_number(first, "the first round"), whole_number(end, "the end of the rounds")
    return create("model", lib.risq_trees_slice, model, *ends)


def assembled(
    options: Mapping[str, object],
    names: Sequence[str],
    categories: Sequence[Sequence[str]],
    has_codes: bool,
    intercepts: Sequence[float],
    nodes: Mapping[str, NDArray[Any]],
    category_sets: Mapping[str, NDArray[Any]],
) -> Handle:
    """A boosted model from the tables that `nodes` and `category_sets` give."""
    encoded = encode_all(names, "a feature's name")
    columns = [
        create("column", lib.risq_column_create_text, encode_all(texts, "a category"), len(texts))
        if texts
        else ffi.NULL
        for texts in categories
    ]
    parts = {
        "options": write_options("boost", options),
        "features": ffi.new("char *[]", encoded),
        "width": len(names),
        "categories": ffi.new("risq_column *[]", columns),
        "has_codes": has_codes,
        "intercepts": ffi.new("double[]", list(intercepts)),
        "outputs": len(intercepts),
        "nodes": as_frame(nodes),
        "category_sets": as_frame(category_sets),
    }
    return create("model", lib.risq_trees_assemble, new_struct("risq_tree_parts", **parts))
