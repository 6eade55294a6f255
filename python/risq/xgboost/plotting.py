"""plot_importance. Matplotlib is imported when it is called."""

import importlib
from collections.abc import Mapping
from typing import Any

from risq.errors import InputError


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
    if hasattr(booster, "get_booster"):
        booster = booster.get_booster()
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
