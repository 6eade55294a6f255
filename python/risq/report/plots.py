"""Matplotlib's figures as data addresses.

No text of the user's is drawn: names are set beside the images as HTML, where any script shows and
nothing is read as a formula.
"""

import base64
import contextlib
import io
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from risq._quoting import counted
from risq.frame import Frame

MAIN, SECOND, BAD, GUIDE = "#1f5fa8", "#8a94a0", "#c2410c", "#c3c9d1"
_VALUES = LinearSegmentedColormap.from_list("values", [MAIN, "#b9a3c9", BAD]).with_extremes(
    bad="#9aa3ad"
)
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "risq",  # or ids are random
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": SECOND,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#eceff3",
    "legend.frameon": False,
    "lines.linewidth": 1.7,
}
_PLOT_SIZE = (4.2, 3.4)  # inches
_STRIP_SIZE = (5.0, 0.36)
_SWARM_PLACES = 100


class Plot(NamedTuple):
    name: str
    title: str
    caption: str
    image: str


@contextlib.contextmanager
def styled() -> Iterator[None]:
    """The same look whatever the user's own settings are."""
    with matplotlib.style.context(["default", _STYLE]):  # type: ignore[arg-type, unused-ignore]
        yield


def _address(figure: Figure, kind: str = "svg") -> str:
    saved = io.BytesIO()
    unstamped = {"Date": None, "Creator": None} if kind == "svg" else {"Software": None}
    figure.savefig(saved, format=kind, metadata=unstamped, dpi=200)
    media = "svg+xml" if kind == "svg" else kind
    return f"data:image/{media};base64,{base64.b64encode(saved.getvalue()).decode()}"


def new_axes(x: str, y: str, percent: str = "", size: tuple[float, float] = _PLOT_SIZE) -> Axes:
    narrowing = _PLOT_SIZE[0] / size[0]  # the margins keep their inches
    axes = Figure(size).add_axes((0.2 * narrowing, 0.15, 1 - 0.25 * narrowing, 0.82))
    axes.set(xlabel=x, ylabel=y)
    for name in percent:
        getattr(axes, f"{name}axis").set_major_formatter(PercentFormatter(1))
    return axes


def finished(axes: Axes, legend: Any = None) -> str:
    if legend:
        axes.legend(loc=legend)
    figure = axes.get_figure()
    assert isinstance(figure, Figure)
    return _address(figure)


def _draw_each(axes: Axes, frames: Mapping[str, Frame], x: str, y: str, **style: Any) -> None:
    """The last is the one that is judged."""
    for place, (name, frame) in enumerate(frames.items(), 1):
        look = {"color": MAIN} if place == len(frames) else {"color": SECOND, "linestyle": "--"}
        axes.plot(frame[x].to_numpy(), frame[y].to_numpy(), label=name, **style)[0].set(**look)


def _diagonal(axes: Axes) -> None:
    low, high = min(*axes.get_xlim(), *axes.get_ylim()), max(*axes.get_xlim(), *axes.get_ylim())
    axes.plot([low, high], [low, high], color=GUIDE, linewidth=1, zorder=1)
    axes.set(xlim=(low, high), ylim=(low, high))


def _roc(curves: Mapping[str, Frame]) -> Plot:
    axes = new_axes("Goods declined", "Bads caught", "xy")
    _draw_each(axes, curves, "goods", "bads")
    _diagonal(axes)
    caption = "The area under a curve is its AUC. The diagonal is chance."
    return Plot("roc", "ROC curve", caption, finished(axes, "lower right"))


def _precision(curves: Mapping[str, Frame], bad_rate: float) -> Plot:
    axes = new_axes("Bads caught (recall)", "Bad rate of the declined (precision)", "xy")
    _draw_each(axes, curves, "recall", "precision", drawstyle="steps-post")
    axes.axhline(bad_rate, color=GUIDE, linewidth=1)
    axes.set_ylim(-0.03, 1.03)
    caption = "The level line is the bad rate of all judged rows."
    return Plot("pr", "Precision and recall", caption, finished(axes, "best"))


def _ks(name: str, roc: Frame, widest: Frame, ks: float) -> Plot:
    axes = new_axes("Rows declined, highest score first", "Share of the class", "xy")
    declined = roc["declined"].to_numpy()
    axes.plot(declined, roc["bads"].to_numpy(), color=BAD, label="Bads")
    axes.plot(declined, roc["goods"].to_numpy(), color=MAIN, label="Goods")
    at, goods, bads = (widest[each].to_numpy() for each in ("declined", "goods", "bads"))
    axes.vlines(at, goods, bads, color="#20262e", linestyle=":", label=f"KS {ks:.3f}")
    caption = f"{name}. KS is the widest gap between the two classes."
    return Plot("ks", "Kolmogorov-Smirnov", caption, finished(axes, "lower right"))


def _calibration(curves: Mapping[str, Frame]) -> Plot:
    axes = new_axes("Mean score", "Observed bad rate", "xy")
    _draw_each(axes, curves, "predicted", "observed", marker="o", markersize=4)
    _diagonal(axes)
    caption = "A point is a band of scores. Above the diagonal, the model understates the risk."
    return Plot("calibration", "Calibration", caption, finished(axes, "lower right"))


def _lift(curves: Mapping[str, Frame]) -> Plot:
    axes = new_axes("Rows declined, highest score first", "Lift", "x")
    _draw_each(axes, curves, "share", "cumulative_lift")
    axes.axhline(1, color=GUIDE, linewidth=1)
    axes.set_ylim(bottom=0)
    caption = "The bad rate of the declined, as a multiple of that of all rows."
    return Plot("lift", "Cumulative lift", caption, finished(axes, "upper right"))


def of_classifier(
    curves: Mapping[str, Mapping[str, Frame]], bad_rate: float, ks: float
) -> list[Plot]:
    """`curves` has those of each part, and the figures are the last part's."""

    def each(kind: str) -> dict[str, Frame]:
        return {name: found[kind] for name, found in curves.items()}

    *_, (name, judged) = curves.items()
    return [
        _roc(each("roc")),
        _precision(each("precision"), bad_rate),
        _ks(name, judged["roc"], judged["widest"], ks),
        _calibration(each("calibration")),
        _lift(each("lift")),
    ]


def of_regressor(bands: Mapping[str, Frame], sample: Frame) -> list[Plot]:
    """`sample` is of the last part."""
    banded = new_axes("Mean prediction", "Mean label")
    _draw_each(banded, bands, "predicted", "observed", marker="o", markersize=4)
    _diagonal(banded)
    rows = new_axes("Prediction", "Label")
    points = (sample[name].to_numpy() for name in ("score", "label"))
    rows.plot(*points, ".", color=MAIN, alpha=0.35, label=[*bands][-1], rasterized=True)
    _diagonal(rows)
    by_band = "A point is a tenth of the predictions. Above the diagonal, the model is too low."
    return [
        Plot("calibration", "Calibration", by_band, finished(banded, "upper left")),
        Plot("fit", "Row by row", f"{counted(len(sample), 'row')}.", finished(rows, "upper left")),
    ]


def _swarm(x: Any, limits: tuple[float, float]) -> Any:
    """Heights that stack the points of each place outward from the middle."""
    places = ((x - limits[0]) / (limits[1] - limits[0]) * _SWARM_PLACES).astype(int)
    order = np.argsort(places, kind="stable")
    depth = np.empty(len(x))
    depth[order] = np.arange(len(x)) - np.searchsorted(places[order], places[order])
    return np.ceil(depth / 2) * (-1.0) ** depth / max(depth.max() / 2, 4)


def _strip_axes(limits: tuple[float, float], bottom: float = 0) -> tuple[Figure, Axes]:
    figure = Figure(_STRIP_SIZE)
    axes = figure.add_axes((0.03, bottom, 0.94, 1 - bottom))
    axes.set(xlim=limits, ylim=(-1.3, 1.3), yticks=[])
    axes.grid(False)
    axes.spines["left"].set_visible(False)
    return figure, axes


def strip(contributions: Any, shades: Any, limits: tuple[float, float]) -> str:
    """One feature's SHAP values. `shades` go from 0 to 1, and NaN is grey."""
    figure, axes = _strip_axes(limits)
    axes.set_axis_off()
    axes.axvline(0, color=GUIDE, linewidth=1, zorder=0)
    heights = _swarm(contributions, limits)
    axes.scatter(contributions, heights, s=5, c=_VALUES(shades), linewidths=0)
    return _address(figure, "png")


def strip_scale(limits: Sequence[float]) -> str:
    return _address(_strip_axes((limits[0], limits[1]), bottom=0.9)[0])
