"""What XGBoost has and risq lacks. The names exist, so that only their use stops a script."""

from collections.abc import Callable
from typing import Any, ClassVar, NoReturn

from risq.errors import InputError


def refused(name: str, cure: str = "") -> Callable[..., NoReturn]:
    def refuse(*_arguments: object, **_keywords: object) -> NoReturn:
        raise InputError(f"risq.xgboost does not support {name}. {cure}".rstrip())

    refuse.__doc__ = f"Not supported. {cure}".rstrip()
    return refuse


class _Refused:
    _cure: ClassVar[str] = ""

    def __init__(self, *_arguments: Any, **_keywords: Any) -> None:
        ours = next(each for each in type(self).__mro__ if each.__module__ == __name__)
        refused(ours.__name__, self._cure)()


class XGBRanker(_Refused):
    """Not supported. Making one raises an error that says what to use."""

    _cure = "It has no ranking objectives."


class XGBRFClassifier(_Refused):
    """Not supported. Making one raises an error that says what to use."""

    _cure = "Use risq.RandomForestClassifier."


class XGBRFRegressor(_Refused):
    """Not supported. Making one raises an error that says what to use."""

    _cure = "Use risq.RandomForestRegressor."


class DataIter(_Refused):
    """Not supported. Making one raises an error that says what to use."""

    _cure = "Give a DMatrix all the rows at once."


class ExtMemQuantileDMatrix(_Refused):
    """Not supported. Making one raises an error that says what to use."""

    _cure = "Give a QuantileDMatrix all the rows at once."
