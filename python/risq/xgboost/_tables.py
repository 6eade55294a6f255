"""A model's features and nodes, as XGBoost shows them."""

import importlib.util
from typing import Any

import numpy as np

from risq._arguments import whole_number
from risq._frames.handles import are_places
from risq._models import c_model, c_trees
from risq._native import Handle
from risq.errors import InputError
from risq.frame import Frame


def shown_names(model: Handle) -> list[str]:
    """Features that have only places are f0, f1 and so on."""
    names = c_model.feature_names(model)
    return [f"f{place}" for place in range(len(names))] if are_places(names) else names


def feature_types(model: Handle) -> list[str]:
    """XGBoost keeps none for a bare matrix of numbers."""
    types = ["c" if categories else "float" for categories in c_trees.categories(model)]
    return [] if "c" not in types and are_places(c_model.feature_names(model)) else types


def _histogram(values: Frame, most: int | None) -> list[tuple[float, int]]:
    """Of the column "value" in bins of one width, as numpy.histogram cuts them: the upper edge and
    the count of each that has some."""
    if not len(values):
        return []
    low, high = values["value"].quantile([0, 1])
    low, high = (low, high) if low < high else (low - 0.5, high + 0.5)
    count = len(values.drop_duplicates())
    count = count if most is None else max(min(count, most), 1)
    edges = [place * ((high - low) / count) + low for place in range(count)] + [high]
    binned = values.join_asof({"value": edges[:-1], "upper": edges[1:]}, "value")
    counts = binned.group_by("upper").agg(count="count()")
    return list(zip(counts["upper"], counts["count"], strict=True))


def split_histogram(model: Handle, feature: str, bins: int | None, as_pandas: bool) -> Any:
    """It has at most as many bins as there are distinct thresholds."""
    if feature not in (names := shown_names(model)):
        raise InputError(f'the model has no feature "{feature}"')
    if c_trees.categories_of(model, place := names.index(feature)):
        raise InputError(f'"{feature}" is categorical, so its splits have no values')
    most = None if bins is None else whole_number(bins, "bins")
    splits = c_trees.nodes(model).filter(f"feature == {place} and abs(threshold) < 1e300")
    values = splits.select(value="threshold").cast("float64")
    rows = np.array(_histogram(values, most), np.float64).reshape(-1, 2)
    return as_table(rows, as_pandas, columns=["SplitValue", "Count"])


def as_table(data: object, as_pandas: bool, **labels: object) -> Any:
    """As in XGBoost, it stays as it is where pandas is not installed."""
    if not as_pandas or importlib.util.find_spec("pandas") is None:
        return data
    return importlib.import_module("pandas").DataFrame(data, **labels)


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
