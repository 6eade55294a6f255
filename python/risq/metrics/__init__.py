"""How good predictions are.

Names and arguments are scikit-learn's where it has the function. Columns may be on any device, and
a result does not depend on the device or on the order of the rows. Tied scores are one step.
"""

from risq.metrics._classes import (
    accuracy_score,
    balanced_accuracy_score,
    confusion_matrix,
    f1_score,
    precision_score,
    recall_score,
)
from risq.metrics._clusters import silhouette_samples, silhouette_score
from risq.metrics._curves import (
    calibration_curve,
    gains_table,
    lift_score,
    precision_at_k,
    precision_recall_curve,
    roc_curve,
)
from risq.metrics._scores import (
    average_precision_score,
    brier_score_loss,
    gini_score,
    ks_score,
    log_loss,
    roc_auc_score,
)
from risq.metrics._stability import psi_baseline, psi_compare, psi_score, psi_table
from risq.metrics._values import (
    mean_absolute_error,
    mean_squared_error,
    r2_score,
    root_mean_squared_error,
)

__all__ = [
    "accuracy_score",
    "average_precision_score",
    "balanced_accuracy_score",
    "brier_score_loss",
    "calibration_curve",
    "confusion_matrix",
    "f1_score",
    "gains_table",
    "gini_score",
    "ks_score",
    "lift_score",
    "log_loss",
    "mean_absolute_error",
    "mean_squared_error",
    "precision_at_k",
    "precision_recall_curve",
    "precision_score",
    "psi_baseline",
    "psi_compare",
    "psi_score",
    "psi_table",
    "r2_score",
    "recall_score",
    "roc_auc_score",
    "roc_curve",
    "root_mean_squared_error",
    "silhouette_samples",
    "silhouette_score",
]
