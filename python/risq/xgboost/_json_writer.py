"""A boosted model as XGBoost's JSON document."""

import itertools
import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from risq._frames.handles import are_places
from risq._models import c_model, c_trees
from risq._models.orders import extended, orders_in
from risq._native import Handle, decode, lib, listed
from risq._warnings import warn
from risq.errors import InputError
from risq.xgboost._objectives import INTERCEPTS_ATTRIBUTE, OBJECTIVES
from risq.xgboost._tables import feature_types

ARRAY_TYPES = {
    **dict.fromkeys(("default_left", "split_type"), b"U"),
    **dict.fromkeys(("left_children", "right_children", "parents", "split_indices"), b"l"),
    **dict.fromkeys(("categories", "categories_nodes"), b"l"),
    **dict.fromkeys(("categories_segments", "categories_sizes"), b"L"),
    **dict.fromkeys(("base_weights", "leaf_weights", "split_conditions"), b"d"),
    **dict.fromkeys(("loss_changes", "sum_hessian"), b"d"),
}
"""Of a tree's arrays in UBJSON. If one has a type, XGBoost needs each to have just this one."""

_VERSION = [3, 1, 0]
"""The first with the values of categories, and with an intercept for each output."""
_NO_PARENT = 2**31 - 1
_INT64_ARRAY = 15
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_FEW_CODES = 1000
_CODES_A_CATEGORY = 8
"""Sets must list the unused codes too, so past these limits the categories are renumbered."""
_POISSON_DELTA_STEP = 0.7
_NEGLIGIBLE_SHARE = 1e-6
"""Of a tree's largest leaf."""


class _Coding(NamedTuple):
    """How one feature's categories are numbered in the file."""

    values: list[int] | list[str]
    """By code."""
    codes: list[int]
    """Of the model's categories."""
    unseen: list[int]
    """The other codes, which must go where missing values do."""


def _coding_in_order(categories: list[str], order: list[str]) -> _Coding:
    codes = {text: code for code, text in enumerate(extended(order, categories))}
    known = [codes[category] for category in categories]
    are_whole = all(map(_WHOLE_NUMBER.fullmatch, codes))
    values = [int(text) for text in codes] if are_whole else list(codes)
    return _Coding(values, known, sorted(set(codes.values()) - set(known)))


def _coding(categories: list[str], order: list[str] | None) -> _Coding:
    """XGBoost takes the numbers in an array as codes, so those of training are kept if they are
    known. Otherwise small whole numbers are their own."""
    if categories and order:
        if len(order) <= max(_FEW_CODES, _CODES_A_CATEGORY * len(categories)):
            return _coding_in_order(categories, order)
        warn(
            f"the model uses only {len(categories)} of the {len(order)} categories {order!r:.80}, "
            "so the file numbers them anew. Give XGBoost a data frame, not their codes."
        )
    places = list(range(len(categories)))
    if not categories or not all(map(_WHOLE_NUMBER.fullmatch, categories)):
        return _Coding(categories, places, [])
    numbers = [int(category) for category in categories]
    if min(numbers) < 0 or max(numbers) >= max(_FEW_CODES, _CODES_A_CATEGORY * len(numbers)):
        return _Coding(numbers, places, [])
    values = list(range(max(numbers) + 1))
    return _Coding(values, numbers, sorted(set(values) - set(numbers)))


def _category_values(codings: list[_Coding]) -> dict[str, Any]:
    """`sorted_idx` is what XGBoost searches. It orders text by signed bytes."""
    encodings: list[dict[str, Any]] = []
    order: list[int] = []
    for values, _, _ in codings:
        keys: list[Any] = list(values)
        if values and isinstance(values[0], int):
            encodings.append({"type": _INT64_ARRAY, "values": values})
        else:
            keys = [np.frombuffer(text.encode(), np.int8).tolist() for text in keys]
            offsets = [0, *itertools.accumulate(map(len, keys))] if keys else []
            encodings.append({"offsets": offsets, "values": list(itertools.chain(*keys))})
        order += sorted(range(len(keys)), key=keys.__getitem__)
    segments = [0, *itertools.accumulate(len(coding.values) for coding in codings)]
    return {"enc": encodings, "feature_segments": segments, "sorted_idx": order}


def _decimals(values: NDArray[Any]) -> list[float]:
    """Floats that print with just the digits that float32 needs."""
    exact = values.astype(np.float32).ravel()
    short = exact.astype(str).astype(np.float64)
    return list(np.where(short.astype(np.float32) == exact, short, exact).tolist())


def _splits_on_categories(
    nodes: Mapping[str, NDArray[Any]], sets: Mapping[str, NDArray[Any]], codings: list[_Coding]
) -> dict[str, list[int]]:
    has_set = (nodes["left"] >= 0) & np.isnan(nodes["threshold"])
    places = np.flatnonzero(has_set)
    begins, ends = (np.searchsorted(sets["row"], places + step) for step in (0, 1))
    members: list[list[int]] = []
    for place, begin, end in zip(places, begins, ends, strict=True):
        coding = codings[nodes["feature"][place]]
        codes = [coding.codes[category] for category in sets["category"][begin:end].tolist()]
        codes += [] if nodes["missing_left"][place] else coding.unseen
        # XGBoost refuses an empty set, so that gets a code that no category has.
        members.append(sorted(codes) or [len(coding.values)])
    sizes = [len(codes) for codes in members]
    return {
        "categories": list(itertools.chain(*members)),
        "categories_nodes": places.tolist(),
        "categories_segments": [0, *itertools.accumulate(sizes)][:-1],
        "categories_sizes": sizes,
        "split_type": has_set.astype(int).tolist(),
    }


def _tree(nodes: Mapping[str, NDArray[Any]], width: int) -> dict[str, Any]:
    """`value` is [node][leaf size]."""
    size, leaf_size = nodes["value"].shape
    is_leaf = nodes["left"] < 0
    # Minus infinity, which sets missing values apart, is not JSON. No finite value is below either.
    thresholds = np.nan_to_num(nodes["threshold"], nan=0.0, posinf=np.inf)
    tree = {
        "base_weights": _decimals(nodes["value"]),
        "default_left": nodes["missing_left"].astype(int).tolist(),
        "left_children": nodes["left"].tolist(),
        "loss_changes": _decimals(nodes["gain"]),
        "parents": [_NO_PARENT, *np.flatnonzero(~is_leaf).repeat(2).tolist()],
        "right_children": nodes["right"].tolist(),
        "split_conditions": _decimals(np.where(is_leaf, nodes["value"][:, 0], thresholds)),
        "split_indices": np.where(is_leaf, 0, nodes["feature"]).tolist(),
        "sum_hessian": _decimals(nodes["cover"]),
        "tree_param": {
            "num_deleted": "0",
            "num_feature": str(width),
            "num_nodes": str(size),
            "size_leaf_vector": str(leaf_size),
        },
    }
    if leaf_size > 1:
        tree["parents"] = [-1, *tree["parents"][1:]]
        tree["leaf_weights"] = _decimals(nodes["value"][is_leaf])
        tree["right_children"] = np.where(is_leaf, is_leaf.cumsum() - 1, nodes["right"]).tolist()
    return tree


def _node_table(model: Handle) -> dict[str, NDArray[Any]]:
    frame = c_trees.nodes(model)
    table = {name: frame[name].to_numpy() for name in frame}
    values = [table.pop(name) for name in frame if name.startswith("value")]
    return {**table, "value": np.column_stack(values).astype(np.float64)}


def _absorb(table: Mapping[str, NDArray[Any]], remainders: list[float]) -> bool:
    """Adds to the first round's leaves what base_score cannot hold, unless that is negligible."""
    per_round = len(remainders) // table["value"].shape[1]
    end = np.searchsorted(table["tree"], per_round)
    values = table["value"][:end]
    if not end or max(map(abs, remainders)) <= _NEGLIGIBLE_SHARE * np.abs(values).max():
        return False
    values += np.reshape(remainders, (per_round, -1))[table["tree"][:end]]
    return True


def _booster(model: Handle, table: Mapping[str, NDArray[Any]]) -> dict[str, Any]:
    orders = orders_in(c_model.notes_of(model))
    codings = [_coding(each, orders.get(i)) for i, each in enumerate(c_trees.categories(model))]
    frame = c_trees.category_sets(model)
    rows, categories = frame["row"].to_numpy(), frame["category"].to_numpy()
    count = lib.risq_trees_count(model)
    per_round = lib.risq_model_outputs(model) // table["value"].shape[1]
    starts = np.searchsorted(table["tree"], np.arange(count + 1, dtype=np.int32))
    trees = []
    for number, (begin, end) in enumerate(itertools.pairwise(starts)):
        nodes = {name: column[begin:end] for name, column in table.items()}
        members = slice(*np.searchsorted(rows, np.array([begin, end], np.int32)))
        sets = {"row": rows[members] - begin, "category": categories[members]}
        splits = _splits_on_categories(nodes, sets, codings)
        trees.append({**splits, "id": number, **_tree(nodes, len(codings))})
    has_values = any(coding.values for coding in codings) and not lib.risq_trees_have_codes(model)
    no_values: dict[str, Any] = {"enc": [], "feature_segments": [], "sorted_idx": []}
    return {
        "cats": _category_values(codings) if has_values else no_values,
        "gbtree_model_param": {"num_parallel_tree": "1", "num_trees": str(count)},
        "iteration_indptr": list(range(0, count + 1, per_round)),
        "tree_info": [number % per_round for number in range(count)],
        "trees": trees,
    }


def _objective(name: str, options: Mapping[str, object], outputs: int) -> dict[str, Any]:
    objective = OBJECTIVES[name]
    if objective.section is None or objective.option is None:
        return {"name": name}
    value = options[objective.option]
    if objective.option == "num_class":
        value = outputs
    elif objective.option == "max_delta_step":
        value = value or _POISSON_DELTA_STEP
    elif objective.option == "quantile_alpha":
        alphas = re.findall(r"[-+.0-9eE]+", str(value))
        value = json.dumps([float(alpha) for alpha in alphas], separators=(",", ":"))
    return {"name": name, objective.section: {objective.option: str(value)}}


def _base_score_text(scores: list[float]) -> str:
    """A single number where one will do, since XGBoost before 3.1 reads no list."""
    texts = [repr(score) for score in _decimals(np.array(scores))]
    return texts[0] if len(set(texts)) == 1 else f"[{','.join(texts)}]"


def model_to_json(model: Handle) -> dict[str, Any]:
    """The model's notes become attributes. Features that have only places are left unnamed."""
    if (kind := decode(lib.risq_model_kind(model))) != "boost":
        raise InputError(
            f'only boosted trees can be written in XGBoost\'s format. Save a "{kind}" model in '
            "risq's own."
        )
    options = c_model.options_of(model)
    name = "reg:squarederror" if options["objective"] == "custom" else str(options["objective"])
    objective = OBJECTIVES[name]
    intercepts = listed(lib.risq_trees_intercepts, model)
    scores = [objective.base_score(intercept) for intercept in intercepts]
    margins = [objective.margin(score) for score in scores]
    table = _node_table(model)
    if _absorb(table, [exact - near for exact, near in zip(intercepts, margins, strict=True)]):
        intercepts = margins
    names = c_model.feature_names(model)
    has_classes = objective.option == "num_class"
    learner = {
        "attributes": {**c_model.notes_of(model), INTERCEPTS_ATTRIBUTE: json.dumps(intercepts)},
        "feature_names": [] if are_places(names) else names,
        "feature_types": feature_types(model),
        "gradient_booster": {"model": _booster(model, table), "name": "gbtree"},
        "learner_model_param": {
            "base_score": _base_score_text(scores),
            "boost_from_average": "0",
            "num_class": str(len(scores) if has_classes else 0),
            "num_feature": str(len(names)),
            "num_target": str(1 if has_classes else len(scores)),
        },
        "objective": _objective(name, options, len(scores)),
    }
    return {"learner": learner, "version": list(_VERSION)}


def encode_document(document: Mapping[str, Any]) -> bytes:
    """Text stays UTF-8, because XGBoost does not decode \\u escapes."""
    return json.dumps(document, ensure_ascii=False, separators=(",", ":")).encode()
