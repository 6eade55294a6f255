"""Each feature's worth to the model, and what it alone tells of the label."""

import contextlib
import math
from typing import NamedTuple

from risq._frames.handles import assemble, columns_of
from risq._models import c_model, c_trees
from risq._native import call, create, ffi, lib
from risq.errors import InputError
from risq.frame import Frame
from risq.report import plots
from risq.report.parts import Part, Record, is_time, known, records
from risq.scorer import Scorer

_SHAP_ROWS = 2000
_LEAST_SHAP_ROWS = 50
_SHAP_BUDGET = 4e9  # rows times the model's bytes, which the cost is about proportional to
_SHOWN = 15


class Strip(NamedTuple):
    feature: str
    image: str


class Shap(NamedTuple):
    rows: int
    sizes: dict[str, float]
    """Each feature's mean absolute contribution."""
    strips: list[Strip]
    scale: str


def importances(scorer: Scorer) -> dict[str, float]:
    """Trees go by their total gain: the mean gain flatters a feature that is seldom used."""
    names, model = scorer.feature_names_, scorer._model
    if scorer.kind == "boosted":
        values = c_trees.importances(model, "total_gain", normalised=True)
    else:
        values = c_model.importances(model)
    return dict(zip(names, values.tolist(), strict=True))


def information_values(part: Part) -> dict[str, float | None]:
    names = part.features.columns
    values = ffi.new("double[]", len(names))
    score = lib.RISQ_SCORE_INFORMATION_VALUE
    examples = part.examples()
    call(lib.risq_feature_scores, score, examples.struct, values, ffi.NULL)
    return dict(zip(names, map(known, values), strict=True))


def screen(part: Part, columns: Frame, is_classifier: bool) -> dict[str, Record]:
    examples = part.examples(columns)
    found = create("frame", lib.risq_review_leaks, examples.struct, is_classifier)
    return {row["feature"]: row for row in records(found)}


def ordering_columns(part: Part) -> Frame:
    """The time, and the id if it spells a number. Each counts from its least, to suit float32."""
    columns = {}
    for name in [name for name in ("time", "id") if name in part.rows.columns]:
        alone = part.rows[[name]]
        with contextlib.suppress(InputError):
            alone = (alone.cast("int64") if is_time(alone[name]) else alone).cast("float64")
            if math.isfinite(least := alone[name].quantile(0)):
                columns[name] = alone[name] - least
    return Frame(columns)


def _shades(values: Frame, name: str) -> Frame:
    """From 0 to 1 between the outer twentieths, or else the extremes. Null for a category."""
    alone = Frame({"value": values[name]})
    if alone["value"].type == "text":
        return alone.select(shade="0 / 0")
    alone = alone.cast("float64").select(value="clip(value, -1e300, 1e300)")
    least, low, high, most = alone["value"].quantile([0, 0.05, 0.95, 1])
    if not low < high:
        low, high = least, most
    if not low < high:
        return alone.select(shade="value * 0 + 0.5")
    return alone.select(shade=f"clip((value - {low!r}) / ({high!r} - {low!r}), 0, 1)")


def shap(scorer: Scorer, part: Part, model_bytes: int) -> Shap:
    affordable = int(_SHAP_BUDGET / model_bytes)
    sample = part.sample(max(min(_SHAP_ROWS, affordable), _LEAST_SHAP_ROWS)).features
    names = scorer.feature_names_
    whole = c_model.evaluate(scorer._model, sample._handle, lib.RISQ_OUTPUT_CONTRIBUTIONS)
    places = [f"x{place}" for place in range(len(names))]
    found = Frame._wrap(assemble(places, columns_of(whole)[: len(names)]))
    means = records(found.agg({place: f"mean(abs({place}))" for place in places}))[0]
    ranked = sorted(zip(places, names, strict=True), key=lambda each: -(means[each[0]] or 0))
    shown = dict(ranked[:_SHOWN])
    ends = records(found[list(shown)].quantile([0, 1]).drop("level"))
    low, high = min(0, *ends[0].values()), max(0, *ends[1].values())
    margin = (high - low) / 50 or 1
    limits = (low - margin, high + margin)

    def image(place: str, name: str) -> str:
        shades = _shades(sample, name)["shade"]
        return plots.strip(found[place].to_numpy(), shades.to_numpy(), limits)

    return Shap(
        len(sample),
        {name: means[place] for place, name in ranked},
        [Strip(name, image(place, name)) for place, name in shown.items()],
        plots.strip_scale(limits),
    )
