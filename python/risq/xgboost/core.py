"""What scripts import from xgboost.core."""

from risq.errors import Error
from risq.xgboost.booster import Booster
from risq.xgboost.data import DMatrix, QuantileDMatrix

__all__ = ["Booster", "DMatrix", "QuantileDMatrix", "XGBoostError"]

XGBoostError = Error
