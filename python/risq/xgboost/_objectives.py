"""How XGBoost's model format describes each objective, and its intercept."""

import dataclasses
import math
from typing import Literal

import numpy as np

INTERCEPTS_ATTRIBUTE = "risq_intercepts"
"""Marks a file that risq wrote. It holds the margins that base_score rounds to float32."""

_LEAST_PROBABILITY = np.float32(1e-6)
"""XGBoost keeps a logistic base_score this far from 0 and from 1."""
_FLOAT32 = np.finfo(np.float32)


@dataclasses.dataclass(frozen=True)
class Objective:
    scale: Literal["margin", "probability", "exponential"] = "margin"
    """That of base_score."""
    section: str | None = None
    """Where the file keeps `option`, the objective's one parameter."""
    option: str | None = None

    def margin(self, base_score: float) -> float:
        """In float32, as XGBoost has it: for a probability near 1 the rounding shows."""
        score = np.float32(base_score)
        if self.scale == "probability":
            inside = min(max(score, _LEAST_PROBABILITY), 1 - _LEAST_PROBABILITY)
            return -math.log(1 / inside - 1)
        return math.log(score) if self.scale == "exponential" else float(score)

    def allows(self, base_score: float) -> bool:
        if self.scale == "probability":
            return 0 <= base_score <= 1
        least = _FLOAT32.tiny if self.scale == "exponential" else _FLOAT32.min
        return float(least) <= base_score <= float(_FLOAT32.max)

    def base_score(self, margin: float) -> float:
        """The nearest that XGBoost allows."""
        if self.scale == "probability":
            least = float(_LEAST_PROBABILITY)
            score = min(max((1 + math.tanh(margin / 2)) / 2, least), 1 - least)
        elif self.scale == "exponential":
            score = math.exp(min(max(margin, -87), 88))
        else:
            score = margin
        return float(np.float32(score))


_WEIGHTED = ("reg_loss_param", "scale_pos_weight")
_CLASSES = Objective("margin", "softmax_multiclass_param", "num_class")

OBJECTIVES = {
    "binary:logistic": Objective("probability", *_WEIGHTED),
    "binary:logitraw": Objective("margin", *_WEIGHTED),
    "count:poisson": Objective("exponential", "poisson_regression_param", "max_delta_step"),
    "multi:softmax": _CLASSES,
    "multi:softprob": _CLASSES,
    "reg:absoluteerror": Objective(),
    "reg:gamma": Objective("exponential", *_WEIGHTED),
    "reg:logistic": Objective("probability", *_WEIGHTED),
    "reg:pseudohubererror": Objective("margin", "pseudo_huber_param", "huber_slope"),
    "reg:quantileerror": Objective("margin", "quantile_loss_param", "quantile_alpha"),
    "reg:squarederror": Objective("margin", *_WEIGHTED),
    "reg:tweedie": Objective("exponential", "tweedie_regression_param", "tweedie_variance_power"),
}

PREDICTING_MARGINS = (
    "rank:map",
    "rank:ndcg",
    "rank:pairwise",
    "reg:expectileerror",
    "reg:squaredlogerror",
)
"""risq does not fit these, but their predictions are plain margins, like a custom objective's."""


def link_of(name: object) -> str:
    """Objectives with the same link make the same predictions of a margin."""
    objective = OBJECTIVES.get(str(name), Objective())
    return "softmax" if objective is _CLASSES else objective.scale
