"""Curves and tables of scores against two classes. They are on the device of the scores."""

import math
from typing import Any

from risq._arguments import checked_flag, meaning_of, real_number, whole_number
from risq._frames.arrays import array_like
from risq._frames.convert import as_column, optional_column
from risq._native import Handle, call, create, ffi, lib, new_struct, operation, receiving
from risq.frame import Frame
from risq.metrics._inputs import Labels, values_of, warn_undefined, weights_of


def _read(
    y_true: object, y_score: object, pos_label: object, sample_weight: object
) -> list[Handle]:
    found = Labels.of(y_true)
    marks = (found.two() if pos_label is None else found).marking(pos_label)
    return [marks, as_column(y_score, "y_score"), weights_of(sample_weight)]


def _part(table: Frame, begin: int, count: int) -> Frame:
    return Frame._wrap(create("frame", lib.risq_frame_slice, table._handle, begin, count))


def _first(table: Frame, name: str) -> float:
    return float(_part(table, 0, 1)[name].to_numpy()[0])


def roc_curve(
    y_true: object,
    y_score: object,
    *,
    pos_label: object = None,
    sample_weight: object = None,
    drop_intermediate: bool = True,
    device: str = "auto",
    n_jobs: int | None = None,
) -> tuple[Any, Any, Any]:
    """The false and true positive rates of "score >= threshold", and the descending thresholds."""
    with operation(device, n_jobs):
        columns = _read(y_true, y_score, pos_label, sample_weight)
        curve = Frame._result(
            lib.risq_roc_curve, *columns, checked_flag(drop_intermediate, "drop_intermediate")
        )
        for side, lacked in (("false", "negative"), ("true", "positive")):
            if math.isnan(_first(curve, f"{side}_positive_rate")):
                warn_undefined(f"No {lacked} samples in y_true, so the {side} positive rate is NaN")
    false_rates = array_like(y_score, curve["false_positive_rate"])
    true_rates = array_like(y_score, curve["true_positive_rate"])
    return false_rates, true_rates, array_like(y_score, curve["threshold"])


def precision_recall_curve(
    y_true: object,
    y_score: object,
    *,
    pos_label: object = None,
    sample_weight: object = None,
    drop_intermediate: bool = False,
    device: str = "auto",
    n_jobs: int | None = None,
) -> tuple[Any, Any, Any]:
    """The precision and recall of "score >= threshold", and the ascending thresholds.

    The first two end with one more point, of precision 1 and recall 0.
    """
    with operation(device, n_jobs):
        columns = _read(y_true, y_score, pos_label, sample_weight)
        curve = Frame._result(
            lib.risq_precision_recall_curve,
            *columns,
            checked_flag(drop_intermediate, "drop_intermediate"),
        )
        if _first(curve, "precision") == 0:
            warn_undefined("No positive class found in y_true, recall is set to one everywhere.")
        thresholds = array_like(y_score, _part(curve, 0, len(curve) - 1)["threshold"])
    return array_like(y_score, curve["precision"]), array_like(y_score, curve["recall"]), thresholds


def calibration_curve(
    y_true: object,
    y_prob: object,
    *,
    pos_label: object = None,
    n_bins: int = 5,
    strategy: str = "uniform",
    sample_weight: object = None,
    device: str = "auto",
    n_jobs: int | None = None,
) -> tuple[Any, Any]:
    """The share of positives, and the mean probability, in each bin that has rows."""
    by_quantile = meaning_of(strategy, "strategy", {"uniform": False, "quantile": True})
    with operation(device, n_jobs):
        columns = _read(y_true, y_prob, pos_label, sample_weight)
        bins = whole_number(n_bins, "n_bins")
        curve = Frame._result(lib.risq_calibration_curve, *columns, bins, by_quantile)
    return array_like(y_prob, curve["observed"]), array_like(y_prob, curve["predicted"])


def _gains(columns: list[Handle], shares: object, bands: int) -> Frame:
    table = Frame._result(lib.risq_gains_table, *columns, shares, bands)
    if math.isnan(_first(table, "recall")):
        warn_undefined("No positive class found in y_true, so lift is not defined.")
    return table


def gains_table(
    y_true: object,
    y_score: object,
    *,
    bands: object = 10,
    pos_label: object = None,
    sample_weight: object = None,
    device: str = "auto",
    n_jobs: int | None = None,
) -> Frame:
    """A row for each band of the rows, from the highest scores down.

    `bands` is a number of equal ones, or the ascending shares at which they end. Rows that tie at
    a cut are on both sides of it, in proportion.
    """
    with operation(device, n_jobs):
        columns = _read(y_true, y_score, pos_label, sample_weight)
        if not hasattr(bands, "__len__"):
            return _gains(columns, ffi.NULL, whole_number(bands, "bands"))
        shares = [
            real_number(each, "each of bands") for each in values_of(as_column(bands, "bands"))
        ]
        return _gains(columns, shares, len(shares))


def lift_score(
    y_true: object,
    y_score: object,
    share: float = 0.1,
    *,
    pos_label: object = None,
    sample_weight: object = None,
    device: str = "auto",
    n_jobs: int | None = None,
) -> float:
    """The rate of positives in that share of the rows with the highest scores, over that in all."""
    with operation(device, n_jobs):
        columns = _read(y_true, y_score, pos_label, sample_weight)
        return _first(_gains(columns, [real_number(share, "share")], 1), "lift")


def precision_at_k(
    y_true: object,
    y_score: object,
    k: float = 100,
    *,
    days: object = None,
    cards: object = None,
    skip_caught: bool = False,
    by_day: bool = False,
    pos_label: object = None,
    sample_weight: object = None,
    device: str = "auto",
    n_jobs: int | None = None,
) -> Any:
    """The positives among the k highest scores, over k. Ties at the cut share the places left.

    With `days` there are k places a day, and the result is the days' mean, or with `by_day` a Frame
    of them. With `cards`, a card's rows of one day count as one, with their highest score and
    label. `skip_caught` leaves a card out of the days after one on which it was caught.
    """
    with operation(device, n_jobs), receiving("frame") as (place, table):
        columns = _read(y_true, y_score, pos_label, sample_weight)
        fields = {
            "days": optional_column(days, "days"),
            "cards": optional_column(cards, "cards"),
            "k": real_number(k, "k"),
            "skips_caught": checked_flag(skip_caught, "skip_caught"),
        }
        top, value = new_struct("risq_top_k", **fields), ffi.new("double *")
        call(
            lib.risq_precision_at_k, *columns, top, value, place if by_day else ffi.NULL, main=True
        )
    return Frame._wrap(table[0]) if by_day else float(value[0])
