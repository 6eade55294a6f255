"""A model's features and nodes, as XGBoost shows them."""

import importlib.util
from typing import Any

import numpy as np

from risq._arguments import whole_number
from risq._frames.convert import are_places
from risq._models import c_model, c_trees
from risq._native import Handle
from risq.errors import InputError


def shown_names(model: Handle) -> list[str]:
    """Features that have only places are f0, f1 and so on."""
    names = c_model.feature_names(model)
    return [f"f{place}" for place in range(len(names))] if are_places(names) else names


def feature_types(model: Handle) -> list[str]:
    """XGBoost keeps none for a bare matrix of numbers."""
    types = ["c" if categories else "float" for categories in c_trees.categories(model)]
    return [] if "c" not in types and are_places(c_model.feature_names(model)) else types


def split_histogram(model: Handle, feature: str, bins: int | None, as_pandas: bool) -> Any:
    """It has at most as many bins as there are distinct thresholds."""
    if feature not in (names := shown_names(model)):
        raise InputError(f'the model has no feature "{feature}"')
    if c_trees.categories_of(model, place := names.index(feature)):
        raise InputError(f'"{feature}" is categorical, so its splits have no values')
    nodes = c_trees.nodes(model)
    values = nodes["threshold"].to_numpy()[nodes["feature"].to_numpy() == place]
    values = values[np.isfinite(values)].astype(np.float64)
    count = len(np.unique(values))
    count = count if bins is None else min(count, whole_number(bins, "bins"))
    counts, edges = np.histogram(values, max(count, 1))
    rows = np.column_stack([edges[1:], counts])[counts > 0]
    if not as_pandas or importlib.util.find_spec("pandas") is None:
        return rows
    return importlib.import_module("pandas").DataFrame(rows, columns=["SplitValue", "Count"])


def nodes_table(model: Handle) -> Any:
    """A pandas DataFrame. In a split on categories, those listed go to `Yes`."""
    pandas = importlib.import_module("pandas")
    nodes, sets = (
        pandas.DataFrame({name: frame[name].to_numpy() for name in frame})
        for frame in (c_trees.nodes(model), c_trees.category_sets(model))
    )
    is_split = nodes["left"] >= 0
    is_on_numbers = nodes["threshold"].notna()

    def ids(numbers: Any) -> Any:
        return nodes["tree"].astype(str) + "-" + numbers.astype(str)

    left, right = ids(nodes["left"]).where(is_split), ids(nodes["right"]).where(is_split)
    texts = c_trees.categories(model)
    members = {
        row: [texts[nodes["feature"][row]][category] for category in group]
        for row, group in sets.groupby("row")["category"]
    }
    return pandas.DataFrame(
        {
            "Tree": nodes["tree"].astype("int64"),
            "Node": nodes["node"].astype("int64"),
            "ID": ids(nodes["node"]),
            "Feature": nodes["feature"].map(dict(enumerate(shown_names(model))) | {-1: "Leaf"}),
            "Split": nodes["threshold"].astype("float64"),
            "Yes": left.where(is_on_numbers, right),
            "No": right.where(is_on_numbers, left),
            "Missing": left.where(nodes["missing_left"], right),
            "Gain": nodes["gain"].where(is_split, nodes.get("value")).astype("float64"),
            "Cover": nodes["cover"].astype("float64"),
            "Category": pandas.Series(members, dtype=object if members else "float64"),
        }
    )
