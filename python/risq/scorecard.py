"""Weights of evidence, and the points tables that are made of them.

The second of the two classes, usually 1, is bad. A bin's WoE is ln(share of goods / share of bads).
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import ClassifierTags

from risq._arguments import checked_flag
from risq._models import c_model
from risq._models.c_transformer import Columns
from risq._models.classes import as_goods_and_bads
from risq._models.examples import Examples, require_labels
from risq._native import Handle, create, lib, listed, operation
from risq.estimator import Classifier, keep_parameters
from risq.frame import Frame
from risq.transformer import WeightedTransformer


def _with_monotone(saved: Mapping[str, object]) -> dict[str, object]:
    return {**saved, "monotone": None if saved["monotone"] == "none" else saved["monotone"]}


class WoeEncoder(WeightedTransformer):
    """Cuts each feature into bins by the labels, and replaces a value by its bin's WoE.

    Text is categories. Missing values, and categories that were not seen, have a bin of their own.
    `monotone` is the way that the bad rate must go as a number grows: None, "ascending",
    "descending" or "auto".
    """

    _kind = "woe"

    def __init__(
        self,
        *,
        max_bins: int = 10,
        min_bin_size: float = 0.05,
        min_category_size: float = 0.01,
        monotone: str | None = None,
        smoothing: float = 0.5,
        columns: Columns = None,
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(locals())

    @classmethod
    def _parameters_for(cls, saved: Mapping[str, object]) -> Mapping[str, object]:
        return _with_monotone(saved)

    def _examples(self, table: Handle, y: object, sample_weight: object) -> Examples:
        require_labels(y)
        return as_goods_and_bads(Examples.of(table, y, sample_weight))

    def _hold(self, model: Handle) -> None:
        super()._hold(model)
        self.information_values_ = self._attribute("information_values")["iv"]

    @property
    def table_(self) -> Frame:
        """A row a bin: feature, bin, count, bads, bad_rate, woe and iv."""
        return Frame._wrap(
            create("frame", lib.risq_transformer_attribute, self._fitted, b"bins", 0)
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        tags.transformer_tags.preserves_dtype = ["float64"]
        return tags


class Scorecard(Classifier):
    """A logistic regression on weights of evidence, kept as a table of points.

    A score of `base_score` stands for `base_odds` goods to a bad, and `pdo` more points for twice
    that. The other parameters are those of WoeEncoder and of LogisticRegression.
    """

    _kind = "scorecard"

    def __init__(
        self,
        *,
        base_score: float = 600,
        base_odds: float = 50,
        pdo: float = 20,
        whole_points: bool = False,
        max_bins: int = 10,
        min_bin_size: float = 0.05,
        min_category_size: float = 0.01,
        monotone: str | None = None,
        smoothing: float = 0.5,
        C: float = 1.0,
        l1_ratio: float = 0.0,
        tol: float = 1e-4,
        max_iter: int = 100,
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(locals())

    @classmethod
    def _parameters_for(cls, saved: Mapping[str, object]) -> Mapping[str, object]:
        return _with_monotone(saved)

    def _examples(self, X: object, y: object, sample_weight: object) -> Examples:
        return as_goods_and_bads(super()._examples(X, y, sample_weight))

    def _hold(self, model: Handle) -> None:
        super()._hold(model)
        *coefficients, intercept = listed(lib.risq_scorecard_coefficients, model)
        self.coef_ = np.array([coefficients])
        self.intercept_ = np.array([intercept])
        self.information_values_ = np.array(listed(lib.risq_scorecard_information_values, model))
        self.n_iter_ = np.array([lib.risq_scorecard_iterations(model)])

    @property
    def table_(self) -> Frame:
        """The base points, and then a row a bin. A score is the sum of the rows that apply."""
        return Frame._wrap(create("frame", lib.risq_scorecard_table, self._fitted))

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """The standard deviation of each feature's points in training, as shares of their sum."""
        return c_model.importances(self._fitted)

    def points(self, X: object, *, by_feature: bool = False) -> Any:
        """Each row's score; or, `by_feature`, a column a feature and then the base points."""
        model = self._fitted
        with operation(self.device, self.n_jobs):
            source, features = self._read(X, in_order=by_feature)
            arguments = model, features, checked_flag(by_feature, "by_feature")
            result = create("frame", lib.risq_scorecard_points, *arguments, main=True)
        return c_model.as_values(source, result)

    def decision_function(self, X: object) -> Any:
        """The log-odds of bad, which fall as the points rise."""
        return c_model.as_values(*self._evaluate(X, lib.RISQ_OUTPUT_MARGIN))

    def shap_values(self, X: object) -> Any:
        """What each feature adds to the log-odds of bad against its mean, and then the bias."""
        return c_model.as_matrix(*self._evaluate(X, lib.RISQ_OUTPUT_CONTRIBUTIONS))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
