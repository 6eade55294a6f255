"""How well a part's scores match its labels."""

from collections.abc import Sequence

from risq._frames.handles import assemble
from risq._native import Handle, call, create, ffi, lib
from risq.errors import OutOfMemoryError
from risq.frame import Frame
from risq.report.parts import Part, Record, column, known, records
from risq.scorer import Scorer

_METRICS = {
    True: {
        "auc": lib.RISQ_AUC,
        "gini": lib.RISQ_GINI,
        "ks": lib.RISQ_KS,
        "average_precision": lib.RISQ_AVERAGE_PRECISION,
        "log_loss": lib.RISQ_LOG_LOSS,
        "brier": lib.RISQ_BRIER,
    },
    False: {"r2": lib.RISQ_R2, "rmse": lib.RISQ_RMSE, "mae": lib.RISQ_MAE},
}
_OF_AN_ORDER = ("auc", "gini", "ks", "average_precision")
_APPROVAL_RATES = (
    0.1,
    0.2,
    0.3,
    0.4,
    0.5,
    0.6,
    0.7,
    0.8,
    0.85,
    0.9,
    0.95,
    0.98,
    0.99,
    0.995,
    0.999,
)
_BANDS = 10
_LIFT_POINTS = 200
_RARE = 0.05
_CURVE_POINTS = 2000


def _judged(part: Part) -> tuple[Handle, Handle, Handle]:
    return column(part.rows, "label"), column(part.rows, "score"), column(part.rows, "weight")


def _mean(part: Part, name: str) -> str:
    if "weight" not in part.rows.columns:
        return f"sum({name}) / count()"
    return f"sum({name} * weight) / sum(weight)"


def _measured(part: Part, metrics: dict[str, int], card: str | None) -> Record:
    labels, scores, weights = _judged(part)
    values = ffi.new("double[]", len(metrics))
    judged = (labels, assemble(["score"], [scores]), weights, values)
    arguments = (lib.risq_metric_compute_many, list(metrics.values()), len(metrics), *judged)
    try:
        call(*arguments, device=card)
    except OutOfMemoryError:
        if card is None:
            raise
        call(*arguments)
    return dict(zip(metrics, map(known, values), strict=True))


def summarize(part: Part, is_classifier: bool, card: str | None = None) -> Record:
    """Counts, means and metrics. All but rows and mean_score are of the labelled rows.

    For rows on the host, `card` takes the metrics that it has room for. Those of an order go apart
    from the rest, which needs less at once.
    """
    labelled = part.labelled
    found = records(part.rows.agg(rows="count()", mean_score=_mean(part, "score")))[0]
    found["labelled"] = len(labelled)
    if not len(labelled):
        return found
    found |= records(labelled.rows.agg(mean_label=_mean(part, "label")))[0]
    found["mean_labelled_score"] = found["mean_score"]
    if labelled is not part:
        found |= records(labelled.rows.agg(mean_labelled_score=_mean(part, "score")))[0]
    if is_classifier:
        found |= records(labelled.rows.agg(bads="count(where=label == 1)"))[0]
    for is_of_order in (True, False):
        metrics = {
            name: metric
            for name, metric in _METRICS[is_classifier].items()
            if (name in _OF_AN_ORDER) == is_of_order
        }
        found |= _measured(labelled, metrics, card) if metrics else {}
    return found


def has_both_classes(summary: Record) -> bool:
    return summary.get("auc") is not None


def _frame(function: Handle, *arguments: object) -> Frame:
    return Frame._wrap(create("frame", function, *arguments))


def _thinned(curve: Frame) -> Frame:
    """Evenly, with both ends, to more points than a plot can show."""
    last = len(curve) - 1
    step = -(-last // _CURVE_POINTS)
    return curve if step <= 1 else curve.take([*range(0, last, step), last])


def curves(part: Part, bad_rate: float) -> dict[str, Frame]:
    judged = _judged(part)
    roc = _frame(lib.risq_roc_curve, *judged, True).select(
        goods="false_positive_rate",
        bads="true_positive_rate",
        declined=f"{bad_rate!r} * true_positive_rate + (1 - {bad_rate!r}) * false_positive_rate",
    )
    # Where bads are rare, bins of equal weight would all lie in the plot's corner.
    by_quantile = _RARE <= bad_rate <= 1 - _RARE
    return {
        "roc": _thinned(roc),
        "widest": roc.sort("abs(bads - goods)", descending=True).head(1),
        "precision": _thinned(_frame(lib.risq_precision_recall_curve, *judged, True)),
        "calibration": _frame(lib.risq_calibration_curve, *judged, _BANDS, by_quantile),
        "lift": _frame(lib.risq_gains_table, *judged, ffi.NULL, _LIFT_POINTS),
    }


def gains(part: Part) -> list[Record]:
    return records(_frame(lib.risq_gains_table, *_judged(part), ffi.NULL, _BANDS))


def value_bands(part: Part) -> Frame:
    """A regressor's rows in tenths of its predictions."""
    edges = part.rows["score"].quantile([band / _BANDS for band in range(1, _BANDS)])
    band = " + ".join(f"if(score > {edge!r}, 1, 0)" for edge in edges)
    return part.rows.group_by(band=band).agg(
        rows="count()",
        lowest="min(score)",
        predicted=_mean(part, "score"),
        observed=_mean(part, "label"),
        mae=_mean(part, "abs(label - score)"),
    )


def usual_cutoffs(scorer: Scorer, part: Part) -> list[float]:
    """Quantiles of the scores, rounded first so that the page shows the very numbers it used."""
    rounded = (float(f"{each:.4g}") for each in part.rows["score"].quantile(_APPROVAL_RATES))
    return sorted({*rounded, *scorer.thresholds.values()})


def _cut(part: Part, labels: Handle, cutoffs: Sequence[float]) -> list[Record]:
    scores, weights, amounts = (column(part.rows, name) for name in ("score", "weight", "amount"))
    arguments = (scores, labels, weights, amounts, list(cutoffs), len(cutoffs))
    return records(_frame(lib.risq_review_cutoffs, *arguments))


def approval_rates(part: Part, cutoffs: Sequence[float]) -> list[float]:
    return [row["approval_rate"] for row in _cut(part, ffi.NULL, cutoffs)]


def cutoff_table(part: Part, cutoffs: Sequence[float]) -> list[Record]:
    """What is approved and declined is of all rows, and what is bad of the labelled ones."""
    table, labelled = _cut(part, ffi.NULL, cutoffs), part.labelled
    if not len(labelled):
        return table
    of_labelled = _cut(labelled, column(labelled.rows, "label"), cutoffs)
    return [
        row | {name: whole[name] for name in ("approval_rate", "amount_declined")}
        for row, whole in zip(of_labelled, table, strict=True)
    ]
