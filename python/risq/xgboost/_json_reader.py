"""A model from XGBoost's JSON document, of any release from 1.0. C checks the trees themselves."""

import itertools
import json
import math
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from risq._frames.handles import place_names
from risq._models import c_model, c_trees
from risq._models.orders import as_notes
from risq._native import Handle, lib
from risq._warnings import warn
from risq.errors import DamagedFileError, InputError
from risq.xgboost._json_fields import Fields, damaged
from risq.xgboost._objectives import INTERCEPTS_ATTRIBUTE, OBJECTIVES, PREDICTING_MARGINS, Objective

_OLD_BINARY_START = b"binf"
_MOST_COUNT = 2**31 - 1
_MOST_OUTPUTS = 2**16
_MOST_CODES = 2**16
_LOWEST_FLOAT32 = np.finfo(np.float32).min
_ROUNDING_OF_BASE_SCORE = 1e-6
_UNSIGNED_BITS = {12: 16, 14: 32}
"""By the type of a feature's categories. UBJSON has no such arrays, so they are written signed."""
_ESCAPE = re.compile(rb"(\\u(?![0-9a-fA-F]{4}))|\\.")


class _Tree(NamedTuple):
    nodes: dict[str, NDArray[Any]]
    values: NDArray[np.float64]
    """[node][leaf size]"""
    set_nodes: NDArray[np.int64]
    set_codes: NDArray[np.int64]
    """With `set_nodes`, an item for each category that a node sends right."""


def _leaf_vectors(tree: Fields, is_leaf: NDArray[Any], leaf_size: int) -> NDArray[np.float64]:
    """A leaf's right child is the place of its vector."""
    if "leaf_weights" not in tree:
        raise InputError(
            "its trees have a vector in each leaf, in the layout from before XGBoost 3.2, which "
            'risq does not read. Train it with multi_strategy="one_output_per_tree".'
        )
    vectors = tree.reals("leaf_weights", int(is_leaf.sum()) * leaf_size).reshape(-1, leaf_size)
    places = np.where(is_leaf, tree.integers("right_children"), 0)
    if not 0 <= places.min() <= places.max() < len(vectors):
        raise tree.fault("right_children", "leads outside leaf_weights")
    return vectors[places]


def _read_sets(tree: Fields, has_set: NDArray[Any]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    if not has_set.any():
        return np.empty(0, np.int64), np.empty(0, np.int64)
    places = tree.integers("categories_nodes")
    starts = tree.integers("categories_segments", len(places))
    sizes = tree.integers("categories_sizes", len(places))
    codes = tree.integers("categories")
    ends = [0, *itertools.accumulate(sizes.tolist())]
    if starts.tolist() != ends[:-1] or ends[-1] != len(codes) or (sizes < 0).any():
        raise tree.fault("categories_segments", "does not match the categories")
    is_inside = ((places >= 0) & (places < len(has_set))).all()
    if not is_inside or not np.isin(np.flatnonzero(has_set), places).all():
        raise tree.fault("categories_nodes", "does not match split_type")
    # A split that was pruned to a leaf keeps its set.
    is_used = has_set[places].repeat(sizes)
    return places.repeat(sizes)[is_used], codes[is_used]


def _read_tree(tree: Fields, outputs: int) -> _Tree:
    parameters = tree.child("tree_param")
    size = parameters.count("num_nodes", _MOST_COUNT)
    leaf_size = max(parameters.count("size_leaf_vector", outputs, default=1), 1)
    if size == 0 or leaf_size not in (1, outputs):
        raise tree.fault("tree_param", "gives an impossible size")
    left = tree.integers("left_children", size)
    right = tree.integers("right_children", size)
    conditions = tree.reals("split_conditions", size)
    values = conditions[:, None] if leaf_size == 1 else _leaf_vectors(tree, left == -1, leaf_size)
    types = tree.integers("split_type", size) if "split_type" in tree else np.zeros(size)
    if not np.isin(types, (0, 1)).all():
        raise tree.fault("split_type", "holds an unknown type")
    has_set = (types == 1) & (left != -1)
    with np.errstate(over="ignore"):
        thresholds = conditions.astype(np.float32)
    thresholds[thresholds == _LOWEST_FLOAT32] = -np.inf
    thresholds[has_set] = np.nan
    nodes: dict[str, NDArray[Any]] = {
        "left": left,
        "right": right,
        "feature": tree.integers("split_indices", size),
        "threshold": thresholds,
        "missing_left": tree.integers("default_left", size),
        "gain": tree.reals("loss_changes", size),
        "cover": tree.reals("sum_hessian", size),
    }
    return _Tree(nodes, values, *_read_sets(tree, has_set))


def _in_rounds(booster: Fields, trees: list[_Tree], outputs: int) -> list[_Tree]:
    """With num_parallel_tree, each output's trees come together. Here the outputs take turns."""
    groups = booster.integers("tree_info", len(trees))
    leaf_sizes = {tree.values.shape[1] for tree in trees}
    if len(leaf_sizes) > 1:
        raise InputError("only some of its trees have vectors in their leaves, and risq needs all")
    per_round = outputs // max(leaf_sizes, default=1)
    order = np.argsort(groups, kind="stable")
    if not np.array_equal(groups[order], np.arange(per_round).repeat(len(trees) // per_round)):
        raise booster.fault("tree_info", f"does not give each of {per_round} outputs as many trees")
    return [trees[place] for place in order.reshape(per_round, -1).T.ravel()]


def _read_booster(learner: Fields, outputs: int) -> tuple[Fields, list[_Tree]]:
    outer = learner.child("gradient_booster")
    name = outer.text("name")
    if name not in ("gbtree", "dart"):
        raise InputError(f'its booster is "{name:.40}", and risq reads only "gbtree" and "dart"')
    booster = (outer.child("gbtree") if "gbtree" in outer else outer).child("model")
    count = booster.child("gbtree_model_param").count("num_trees", _MOST_COUNT)
    trees = [_read_tree(tree, outputs) for tree in booster.children("trees", count)]
    # The weights are beside the model until XGBoost 3.3, which calls dart gbtree, and then in it.
    if name == "dart" or "weight_drop" in booster or "weight_drop" in outer:
        weights = (booster if "weight_drop" in booster else outer).reals("weight_drop", count)
        with np.errstate(over="ignore", invalid="ignore"):
            pairs = zip(trees, weights, strict=True)
            trees = [tree._replace(values=tree.values * weight) for tree, weight in pairs]
    return booster, _in_rounds(booster, trees, outputs)


def _tables(trees: list[_Tree]) -> tuple[dict[str, NDArray[Any]], dict[str, NDArray[Any]]]:
    """The nodes and the category sets, as risq_trees_assemble takes them."""
    if not trees:
        names = "tree left right feature threshold missing_left gain cover value"
        nothing = np.empty(0, np.int64)
        return dict.fromkeys(names.split(), nothing), {"row": nothing, "category": nothing}
    sizes = [len(tree.values) for tree in trees]
    nodes = {name: np.concatenate([tree.nodes[name] for tree in trees]) for name in trees[0].nodes}
    nodes["tree"] = np.arange(len(trees)).repeat(sizes)
    values = np.concatenate([tree.values for tree in trees]).T
    for item, column in enumerate(values):
        nodes[f"value_{item}" if len(values) > 1 else "value"] = column
    starts = zip(trees, itertools.accumulate(sizes, initial=0), strict=False)
    rows = np.concatenate([tree.set_nodes + start for tree, start in starts])
    return nodes, {"row": rows, "category": np.concatenate([tree.set_codes for tree in trees])}


def _category_texts(encoding: Fields, name: str, may_be_miscut: bool) -> list[str]:
    values = encoding.integers("utf8_bytes" if "utf8_bytes" in encoding else "values")
    if "offsets" not in encoding:
        bits = _UNSIGNED_BITS.get(encoding.integer("type"))
        return [str(value % 2**bits if bits else value) for value in values.tolist()]
    offsets = encoding.integers("offsets").tolist() or [0]
    joined = values.astype(np.uint8).tobytes()
    if offsets != sorted(offsets) or offsets[0] != 0 or offsets[-1] != len(joined):
        raise encoding.fault("offsets", "does not match the values")
    # From a pandas column, XGBoost 3.1 to 3.3 count characters where they should count bytes.
    cause = "XGBoost before 3.4 can cut categories that are not ASCII at the wrong bytes"
    cure = "train it on ASCII categories or on their codes"
    try:
        texts = [joined[begin:end].decode() for begin, end in itertools.pairwise(offsets)]
    except UnicodeDecodeError:
        raise damaged(f'the categories of "{name}" are not UTF-8. {cause}: {cure}.') from None
    if not joined.isascii() and may_be_miscut:
        warn(f'{cause}. Those of "{name}" read {texts!r:.200}. If that is wrong, {cure}.')
    return texts


def _codes(
    names: list[str],
    types: list[str],
    nodes: Mapping[str, NDArray[Any]],
    sets: Mapping[str, NDArray[Any]],
) -> list[list[str]]:
    """For a file with no values of categories: the codes up to the first that no set holds."""
    highest = {place: -1 for place, kind in enumerate(types) if kind in ("c", "categorical")}
    features = nodes["feature"][sets["row"]]
    for feature in np.unique(features).tolist():
        highest[feature] = int(sets["category"][features == feature].max())
    if (code := max(highest.values(), default=0)) >= _MOST_CODES:
        raise InputError(f"it has the category code {code}, and risq reads up to {_MOST_CODES - 1}")
    counts = [highest[place] + 2 if place in highest else 0 for place in range(len(names))]
    return [[str(code) for code in range(count)] for count in counts]


def _without_placeholders(
    sets: Mapping[str, NDArray[Any]], nodes: Mapping[str, NDArray[Any]], categories: list[list[str]]
) -> dict[str, NDArray[Any]]:
    """An empty set is written as the code after its feature's last."""
    counts = np.array([len(texts) for texts in categories])
    is_real = sets["category"] != counts.take(nodes["feature"][sets["row"]], mode="clip")
    return {name: column[is_real] for name, column in sets.items()}


def _read_objective(learner: Fields, outputs: int) -> tuple[Objective, dict[str, object]]:
    described = learner.child("objective")
    name = described.text("name").replace("reg:linear", "reg:squarederror")
    if name == "reg:expectileerror" and outputs > 1:
        raise InputError(
            "it has several expectiles, which XGBoost stacks on each other, and risq reads only "
            "one. Train a model for each expectile_alpha."
        )
    if name in PREDICTING_MARGINS:
        return Objective(), {"objective": "custom"}
    if name not in OBJECTIVES:
        raise InputError(
            f'risq cannot predict for the objective "{name:.40}". It reads '
            f"{', '.join([*OBJECTIVES, *PREDICTING_MARGINS])}."
        )
    objective = OBJECTIVES[name]
    options: dict[str, object] = {"objective": name}
    if objective.option == "num_class":
        options["num_class"] = outputs
    elif objective.section and objective.option and objective.section in described:
        numbers = described.child(objective.section).numbers_in_text(objective.option)
        options[objective.option] = ", ".join(map(repr, numbers))
    return objective, options


def _read_intercepts(
    parameters: Fields, attributes: Fields, objective: Objective, outputs: int
) -> list[float]:
    scores = parameters.numbers_in_text("base_score")
    if len(scores) not in (1, outputs) or not all(map(objective.allows, scores)):
        raise parameters.fault("base_score", "does not suit the objective")
    scores *= outputs // len(scores)
    margins = [objective.margin(score) for score in scores]
    if INTERCEPTS_ATTRIBUTE not in attributes:
        return margins
    # They are used only while they agree with base_score, which XGBoost or a person may have set.
    exact = attributes.numbers_in_text(INTERCEPTS_ATTRIBUTE)
    pairs = zip(exact, margins, strict=False)
    close = dict.fromkeys(("rel_tol", "abs_tol"), _ROUNDING_OF_BASE_SCORE)
    agree = len(exact) == outputs and all(math.isclose(*pair, **close) for pair in pairs)
    return exact if agree else margins


def _read_notes(attributes: Fields, booster: Fields) -> dict[str, str]:
    notes = attributes.all_texts()
    notes.pop(INTERCEPTS_ATTRIBUTE, None)
    parallel = booster.child("gbtree_model_param").count("num_parallel_tree", _MOST_COUNT, 1)
    if parallel > 1 and "best_iteration" in notes:
        best = attributes.count("best_iteration", _MOST_COUNT)
        notes["best_iteration"] = str((best + 1) * parallel - 1)
    return notes


def decode_document(saved: bytes | bytearray) -> Any:
    if saved.startswith(_OLD_BINARY_START):
        raise InputError(
            "it is in XGBoost's old binary format, and risq reads only its JSON and UBJSON. Load "
            'it in XGBoost and call save_model("model.json").'
        )
    try:
        # XGBoost writes some control characters as they are, and the backslash of "C:\users" too.
        if b"\\u" in saved:
            saved = _ESCAPE.sub(lambda found: b"\\" * bool(found[1]) + found[0], saved)
        return json.loads(saved, strict=False)
    except (ValueError, RecursionError) as error:
        raise DamagedFileError(
            f"not a whole JSON model ({error}). In XGBoost, write one with "
            'save_model("model.json").'
        ) from None


def _learner_of(document: object) -> Fields:
    if not isinstance(document, Mapping) or "learner" not in document:
        raise DamagedFileError(
            'it is JSON, but not an XGBoost model: it has no "learner". Write one with '
            'save_model("model.json"); what dump_model writes cannot be loaded.'
        )
    return Fields(document["learner"], "learner")


def _release_of(document: object) -> list[int]:
    whole = Fields(document, "the file")
    return list(whole.integers("version").tolist()) if "version" in whole else []


def model_from_json(document: object) -> Handle:
    """Its attributes become the model's notes. Features with no names are x0, x1 and so on."""
    learner = _learner_of(document)
    parameters = learner.child("learner_model_param")
    attributes = learner.child("attributes") if "attributes" in learner else Fields({}, "")
    width = parameters.count("num_feature", lib.RISQ_MOST_FEATURES)
    outputs = max(1, *(parameters.count(n, _MOST_OUTPUTS, 0) for n in ("num_class", "num_target")))
    objective, options = _read_objective(learner, outputs)
    intercepts = _read_intercepts(parameters, attributes, objective, outputs)
    booster, trees = _read_booster(learner, outputs)
    nodes, sets = _tables(trees)
    names = learner.texts("feature_names", width) or place_names(width)
    has_values = "cats" in booster and bool(booster.child("cats").children("enc"))
    is_from_risq = INTERCEPTS_ATTRIBUTE in attributes
    is_before_3_4 = _release_of(document) < [3, 4]
    if options["objective"] == "reg:quantileerror" and outputs > 1 and not is_before_3_4:
        warn(
            "the XGBoost that wrote this model sorts each row's quantiles, and risq does not. "
            "Where they cross, sort each row of the predictions to get XGBoost's."
        )
    if has_values:
        may_be_miscut = is_before_3_4 and not is_from_risq
        encodings = zip(booster.child("cats").children("enc", width), names, strict=True)
        categories = [_category_texts(*named, may_be_miscut) for named in encodings]
        sets = _without_placeholders(sets, nodes, categories)
    else:
        categories = _codes(names, learner.texts("feature_types", width), nodes, sets)
    options["n_estimators"] = max(
        len(trees) * (trees[0].values.shape[1] if trees else 1) // outputs, 1
    )
    notes = _read_notes(attributes, booster)
    if has_values and not is_from_risq:
        notes |= as_notes({place: texts for place, texts in enumerate(categories) if texts})
    try:
        model = c_trees.assembled(
            options, names, categories, not has_values, intercepts, nodes, sets
        )
        return c_model.with_notes(model, notes)
    except InputError as error:
        raise damaged(str(error)) from None
