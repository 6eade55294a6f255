"""How good scores are, for labels of 0 and 1.

The names and arguments are scikit-learn's. Columns may be on any device, and a value does not
depend on the device or on the order of the rows. Tied scores are one step of a curve.
"""

from risq._convert import as_column, as_frame, column_at, optional_column
from risq._native import call, ffi, lib, operation

__all__ = ["average_precision_score", "ks_score", "log_loss", "roc_auc_score"]


def _compute(
    metric: int, labels: object, scores: object, weights: object, device: str, n_jobs: int | None
) -> float:
    value = ffi.new("double *")
    with operation(device, n_jobs):
        is_both_classes = metric == lib.RISQ_LOG_LOSS and getattr(scores, "shape", ())[1:] == (2,)
        columns = (
            as_column(labels, "y_true"),
            column_at(as_frame(scores), 1) if is_both_classes else as_column(scores, "the scores"),
            optional_column(weights, "sample_weight"),
        )
        call(lib.risq_metric_compute, metric, *columns, value, main=True)
    return float(value[0])


def roc_auc_score(
    y_true: object,
    y_score: object,
    *,
    sample_weight: object = None,
    device: str = "auto",
    n_jobs: int | None = None,
) -> float:
    """The area under the ROC curve."""
    return _compute(lib.RISQ_AUC, y_true, y_score, sample_weight, device, n_jobs)


def average_precision_score(
    y_true: object,
    y_score: object,
    *,
    sample_weight: object = None,
    device: str = "auto",
    n_jobs: int | None = None,
) -> float:
    """The sum of each step in recall times its precision."""
    return _compute(lib.RISQ_AVERAGE_PRECISION, y_true, y_score, sample_weight, device, n_jobs)


def ks_score(
    y_true: object,
    y_score: object,
    *,
    sample_weight: object = None,
    device: str = "auto",
    n_jobs: int | None = None,
) -> float:
    """The widest gap between the two classes' distributions of scores."""
    return _compute(lib.RISQ_KS, y_true, y_score, sample_weight, device, n_jobs)


def log_loss(
    y_true: object,
    y_proba: object,
    *,
    sample_weight: object = None,
    device: str = "auto",
    n_jobs: int | None = None,
) -> float:
    """The mean negative log-likelihood, from the probability of 1 or predict_proba's matrix."""
    return _compute(lib.RISQ_LOG_LOSS, y_true, y_proba, sample_weight, device, n_jobs)
