"""Pictures of a model. Matplotlib and graphviz are imported when they are needed."""

import importlib
import io
import json
from collections.abc import Mapping
from typing import Any

from risq._arguments import whole_number
from risq.errors import InputError


def _booster_of(model: Any) -> Any:
    return model.get_booster() if hasattr(model, "get_booster") else model


def plot_importance(
    booster: Any,
    ax: Any = None,
    *,
    height: float = 0.2,
    xlim: tuple[float, float] | None = None,
    ylim: tuple[float, float] | None = None,
    title: str | None = "Feature importance",
    xlabel: str | None = "Importance score",
    ylabel: str | None = "Features",
    fmap: str = "",
    importance_type: str = "weight",
    max_num_features: int | None = None,
    grid: bool = True,
    show_values: bool = True,
    values_format: str = "{v}",
    **bar_style: Any,
) -> Any:
    """Draws the scores of a Booster, an estimator or a dict, largest on top, and gives the axes."""
    booster = _booster_of(booster)
    scores = booster if isinstance(booster, Mapping) else booster.get_score(fmap, importance_type)
    if not scores:
        raise InputError("there is nothing to plot: no tree has a split")
    names = sorted(scores, key=scores.__getitem__)[-(max_num_features or len(scores)) :]
    values = [scores[name] for name in names]
    if ax is None:
        ax = importlib.import_module("matplotlib.pyplot").subplots()[1]
    bars = ax.barh(range(len(names)), values, height=height, **bar_style)
    ax.set_yticks(range(len(names)), names, parse_math=False)
    if show_values:
        ax.bar_label(bars, [values_format.format(v=value) for value in values], padding=2)
    ax.set(xlim=xlim or (0, 1.1 * values[-1]), ylim=ylim or (-1, len(names)))
    ax.set(title=title, xlabel=xlabel, ylabel=ylabel)
    ax.grid(grid)
    return ax


def _nodes_under(root: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    nodes = [root]
    for node in nodes:
        nodes += node.get("children", ())
    return nodes


def _label_lines(node: Mapping[str, Any]) -> list[str]:
    if "leaf" in node:
        question = f"leaf={node['leaf']}"
    elif isinstance(condition := node["split_condition"], list):
        question = f"{node['split']}:{{{','.join(map(str, condition))}}}"
    else:
        question = f"{node['split']}<{condition}"
    return [question, *(f"{name}={node[name]}" for name in ("gain", "cover") if name in node)]


def to_graphviz(
    booster: Any,
    *,
    fmap: str = "",
    num_trees: int | None = None,
    rankdir: str | None = None,
    yes_color: str | None = None,
    no_color: str | None = None,
    condition_node_params: Mapping[str, str] | None = None,
    leaf_node_params: Mapping[str, str] | None = None,
    with_stats: bool = False,
    tree_idx: int = 0,
    **graph_style: str,
) -> Any:
    """One tree as a graphviz.Source. `num_trees` is the older name of `tree_idx`."""
    graphviz = importlib.import_module("graphviz")
    trees = _booster_of(booster).get_dump(fmap, with_stats, "json")
    place = whole_number(tree_idx if num_trees is None else num_trees, "tree_idx")
    if not 0 <= place < len(trees):
        raise InputError(f"there is no tree {place}: the model has {len(trees)}")
    graph = graphviz.Digraph(graph_attr={"rankdir": rankdir or "TB", **graph_style})
    colors = {"yes": yes_color or "#0000FF", "no": no_color or "#FF0000"}
    for node in _nodes_under(json.loads(trees[place])):
        label = graphviz.nohtml("\\n".join(map(graphviz.escape, _label_lines(node))))
        style = leaf_node_params if "leaf" in node else condition_node_params
        graph.node(str(node["nodeid"]), label, **style or {})
        for answer in () if "leaf" in node else colors:
            text = f"{answer}, missing" if node[answer] == node["missing"] else answer
            graph.edge(str(node["nodeid"]), str(node[answer]), text, color=colors[answer])
    return graphviz.Source(graph.source)


def plot_tree(booster: Any, *, ax: Any = None, **arguments: Any) -> Any:
    """Draws what to_graphviz makes of the arguments, and gives the axes."""
    picture = io.BytesIO(to_graphviz(booster, **arguments).pipe(format="png"))
    pyplot = importlib.import_module("matplotlib.pyplot")
    if ax is None:
        ax = pyplot.subplots()[1]
    ax.imshow(pyplot.imread(picture))
    ax.set_axis_off()
    return ax
