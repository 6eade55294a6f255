"""The ways of dividing rows."""

import numbers
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar

import numpy as np
from sklearn.base import is_classifier
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_random_state

from risq._arguments import checked_seed, whole_number
from risq._frames.convert import Needs, as_frame, optional_column
from risq._native import Handle, encode, lib, operation
from risq._warnings import warn
from risq.errors import InputError, blaming
from risq.frame import Column, Frame
from risq.model_selection._rows import Folds, count_rows, is_one_column, near

Seed = int | np.random.RandomState | None


def _seed(random_state: Seed) -> int:
    """As in scikit-learn, None draws from NumPy's global generator."""
    return checked_seed(check_random_state(None) if random_state is None else random_state)


def _check_shuffle(shuffle: object) -> None:
    if not isinstance(shuffle, bool | np.bool_):
        raise TypeError(f"shuffle must be True or False, not {shuffle!r:.80}")


class Splitter(BaseCrossValidator):  # type: ignore[misc]
    n_splits: int
    device: str
    n_jobs: int | None

    def __init__(self, n_splits: int, device: str, n_jobs: int | None) -> None:
        self.n_splits = whole_number(n_splits, "n_splits", least=2)
        self.device = device
        self.n_jobs = n_jobs

    def _divide(self, rows: int, X: object, y: object, groups: object) -> Folds:
        raise NotImplementedError

    def _folds(self, X: object, y: object, groups: object, device: str = "auto") -> Folds:
        """`device` is the caller's, for a splitter that has none of its own."""
        device = device if self.device == "auto" else self.device
        with operation(near(device, X, y, groups), self.n_jobs):
            return self._divide(count_rows(X, y, groups), X, y, groups)

    def split(self, X: object, y: object = None, groups: object = None) -> Iterator[Any]:
        """Each fold's training and test rows: in NumPy, or on the GPU as the kind of array X is."""
        return ((train.like(X), test.like(X)) for train, test in self._folds(X, y, groups))

    def get_n_splits(self, X: object = None, y: object = None, groups: object = None) -> int:
        """`n_splits`, whatever the data."""
        return self.n_splits

    def _pass_over(self, groups: object) -> None:
        if groups is not None:
            warn(f"The groups parameter is ignored by {type(self).__name__}")


class _Dealer(Splitter):
    _by_class: ClassVar[bool] = False
    _by_group: ClassVar[bool] = False

    def __init__(
        self,
        n_splits: int = 5,
        *,
        shuffle: bool = False,
        random_state: Seed = None,
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(n_splits, device, n_jobs)
        _check_shuffle(shuffle)
        if random_state is not None and not shuffle:
            raise InputError(
                "random_state has no effect without shuffle=True. Set both or neither."
            )
        self.shuffle = shuffle
        self.random_state = random_state

    def _divide(self, rows: int, X: object, y: object, groups: object) -> Folds:
        if self._by_class and y is None:
            raise InputError(f"{type(self).__name__} needs y")
        if self._by_group and groups is None:
            raise InputError("The 'groups' parameter should not be None.")
        if not self._by_group:
            self._pass_over(groups)
        return Folds.made(
            lib.risq_folds_deal,
            "risq_fold_options",
            rows,
            n_splits=self.n_splits,
            shuffle=bool(self.shuffle),
            random_state=_seed(self.random_state) if self.shuffle else 0,
            strata=optional_column(y if self._by_class else None, "y"),
            groups=optional_column(groups if self._by_group else None, "groups"),
        )


class KFold(_Dealer):
    """Runs of neighbouring rows, or with `shuffle` random ones. Each row is tested once."""


class StratifiedKFold(_Dealer):
    """Each fold has its share of every class of y."""

    _by_class = True


class _GroupDealer(_Dealer):
    _by_group = True

    def get_metadata_routing(self) -> Any:
        """Asks for the groups, where scikit-learn's routing is switched on."""
        request = super().get_metadata_routing()
        request.split.add_request(param="groups", alias=True)
        return request


class GroupKFold(_GroupDealer):
    """The rows of a group, such as a customer, stay in one fold."""


class StratifiedGroupKFold(_GroupDealer):
    """Groups stay whole, and the classes are spread as evenly as that allows."""

    _by_class = True


def _stretch(value: object, what: str, least: int) -> dict[str, object]:
    if isinstance(value, str):
        return {"duration": encode(value, what)}
    if value is not None and (not isinstance(value, numbers.Integral) or int(value) < least):
        raise InputError(
            f'{what} must be a count of rows from {least}, or a duration such as "7d", '
            f"not {value!r:.80}"
        )
    return {"rows": whole_number(value or 0, what)}


class TimeSeriesSplit(Splitter):
    """Test sets that follow one another up to the last row, each trained for on what precedes it.

    `time` is the name of a column of X, or the times themselves. With it, the rows may be in any
    order, those at one instant stay together, and the three lengths may be durations such as "7d".
    """

    def __init__(
        self,
        n_splits: int = 5,
        *,
        max_train_size: int | str | None = None,
        test_size: int | str | None = None,
        gap: int | str = 0,
        time: object = None,
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(n_splits, device, n_jobs)
        self.max_train_size = max_train_size
        self.test_size = test_size
        self.gap = gap
        self.time = time

    def _times(self, X: object) -> Handle:
        if not isinstance(self.time, str):
            return optional_column(self.time, "time")
        with blaming("time"):
            return Frame._wrap(as_frame(X, Needs([self.time])))[self.time]._handle

    def _divide(self, rows: int, X: object, y: object, groups: object) -> Folds:
        self._pass_over(groups)
        return Folds.made(
            lib.risq_folds_in_time,
            "risq_time_fold_options",
            rows,
            n_splits=self.n_splits,
            time=self._times(X),
            gap=_stretch(self.gap, "gap", 0),
            max_train_size=_stretch(self.max_train_size, "max_train_size", 0),
            test_size=_stretch(self.test_size, "test_size", 1),
        )


def folds_for(
    cv: Any, estimator: object, X: object, y: object, groups: object, device: str
) -> Folds:
    """`cv` is a count, any library's splitter, or the pairs of rows."""
    if cv is None or isinstance(cv, numbers.Integral):
        has_classes = is_classifier(estimator) and is_one_column(y)
        cv = (StratifiedKFold if has_classes else KFold)(5 if cv is None else int(cv))
    if isinstance(cv, Splitter) and type(cv).split is Splitter.split:
        return cv._folds(X, y, groups, device)
    if isinstance(cv, str | Mapping) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise InputError(
            f"cv must be a number of folds, a splitter or a list of pairs of rows, not {cv!r:.80}"
        )
    rows = count_rows(X, y, groups)
    if hasattr(cv, "split"):
        y, groups = (each.to_numpy() if isinstance(each, Column) else each for each in (y, groups))
        cv = cv.split(X, y, groups)
    with operation(device, None):
        return Folds.listed(cv, rows)


def _size(value: object, what: str) -> float:
    """C reads 1 as a count, and 0 as the rest."""
    if value is None:
        return 0
    is_count = isinstance(value, numbers.Integral)
    if isinstance(value, numbers.Real) and 0 < float(value) < (np.inf if is_count else 1):
        return float(value)
    raise InputError(
        f"{what} must be a share between 0 and 1, or a count of rows, not {value!r:.80}"
    )


def train_test_split(
    *arrays: object,
    test_size: float | None = None,
    train_size: float | None = None,
    random_state: Seed = None,
    shuffle: bool = True,
    stratify: object = None,
    device: str = "auto",
    n_jobs: int | None = None,
) -> list[Any]:
    """The training and then the test rows of each array, of its own kind and on its own device.

    By default a quarter is held out. `device` is where the rows are drawn, which changes nothing.
    """
    if not arrays:
        raise InputError("At least one array required as input")
    _check_shuffle(shuffle)
    with operation(near(device, *arrays, stratify), n_jobs):
        [(train, test)] = Folds.held_out(
            count_rows(*arrays),
            train_size=_size(train_size, "train_size"),
            test_size=_size(test_size, "test_size"),
            shuffle=bool(shuffle),
            random_state=_seed(random_state) if shuffle else 0,
            strata=optional_column(stratify, "stratify"),
        )
        return [rows.of(array) for array in arrays for rows in (train, test)]
