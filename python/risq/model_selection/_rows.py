"""Folds, and taking their rows from any library's data where that data is."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

import numpy as np

from risq._frames.arrays import array_like
from risq._frames.capsules import DLPACK_CUDA
from risq._frames.convert import as_column, is_from, is_sparse
from risq._frames.handles import moved, taken_column
from risq._native import Handle, call, create, device_name, lib, new_struct, receiving
from risq.bins import Bins
from risq.errors import InputError, blaming
from risq.frame import Column, Frame


def is_listing(data: object) -> bool:
    """Whether it has rows."""
    if (shape := getattr(data, "shape", None)) is not None:
        return len(shape) > 0
    return hasattr(data, "__len__") and not isinstance(data, str | bytes)


def is_one_column(y: Any) -> bool:
    if isinstance(y, list | tuple):
        return not y or np.ndim(y[0]) == 0
    return y is not None and tuple(getattr(y, "shape", ())[1:]) in ((), (1,))


def indexable(data: Any) -> Any:
    if isinstance(data, Bins):
        raise InputError("each fold is binned by its own rows. Give X itself, and not its Bins.")
    if is_sparse(data):
        return data.tocsr()
    is_opaque = hasattr(data, "__array__") and not hasattr(data, "__getitem__")
    return np.asarray(data) if is_opaque and not isinstance(data, Column) else data


def count_rows(*tables: Any) -> int:
    """Those that they all have. None is passed over."""
    counts = []
    for table in tables:
        if isinstance(table, Mapping):
            counts.append(count_rows(*table.values()))
        elif is_listing(table := indexable(table)):
            counts.append(table.shape[0] if hasattr(table, "shape") else len(table))
        elif table is not None:
            raise InputError(f"expected a table or an array, not {type(table).__name__}")
    if len(set(counts)) > 1:
        raise InputError(f"Found input variables with inconsistent numbers of samples: {counts}")
    return int(counts[0]) if counts else 0


def card_of(*tables: Any) -> int:
    """The card that holds any of them, or RISQ_HOST."""
    for table in tables:
        if isinstance(table, Mapping):
            card = card_of(*table.values())
        elif is_sparse(table):
            card = card_of(getattr(table, "data", None))
        elif hasattr(table, "__dlpack_device__") and not is_from(table, "pyarrow", "Array"):
            kind, number = table.__dlpack_device__()
            card = number if kind == DLPACK_CUDA else lib.RISQ_HOST
        else:
            continue
        if card != lib.RISQ_HOST:
            return int(card)
    return int(lib.RISQ_HOST)


def near(device: str, *tables: object) -> str:
    """The device, with "auto" as the card that holds any of the tables."""
    card = card_of(*tables)
    return device_name(card) if device == "auto" and card != lib.RISQ_HOST else device


class Rows:
    """A list of rows, which is copied at most once to each device."""

    def __init__(self, column: Handle) -> None:
        self._column = column
        self._copies = {lib.risq_column_device(column): column}

    def on(self, card: int) -> Column:
        if card not in self._copies:
            self._copies[card] = moved(self._column, card)
        return Column._wrap(self._copies[card])

    def like(self, data: Any) -> Any:
        """As the array that indexes `data`."""
        places = array_like(data, self.on(card_of(data)))
        return places.astype(np.intp) if isinstance(places, np.ndarray) else places

    def of(self, data: Any) -> Any:
        """These rows of the data, as the same kind of thing."""
        if data is None:
            return None
        if isinstance(data, Mapping):
            return {name: self.of(values) for name, values in data.items()}
        if isinstance(data, Frame):
            return data.take(self.on(card_of(data)))
        if isinstance(data, Column):
            return Column._wrap(taken_column(data._handle, self.on(card_of(data))._handle))
        places = self.like(data := indexable(data))
        if isinstance(data, list | tuple | range):
            return list(map(data.__getitem__, places.tolist()))
        takes = type(data).__module__.partition(".")[0] in ("pandas", "pyarrow")
        return data.take(places) if takes or hasattr(data, "iloc") else data[places]


def _as_places(rows: Any) -> Handle:
    if getattr(rows, "dtype", None) == np.bool_:
        rows = rows.nonzero()[0]
    return as_column(rows, "rows")


class Folds:
    """Pairs of training and test rows."""

    def __init__(self, handle: Handle) -> None:
        self.handle = handle

    @classmethod
    def made(cls, function: Any, struct: str, rows: int, **fields: object) -> Self:
        options = new_struct(struct, **fields)
        return cls(create("folds", function, rows, options, main=True))

    @classmethod
    def held_out(cls, rows: int, **fields: object) -> Self:
        return cls.made(lib.risq_folds_hold_out, "risq_hold_out_options", rows, **fields)

    @classmethod
    def listed(cls, pairs: Iterable[Any], rows: int) -> Self:
        with blaming("cv"):
            given = list(pairs)
            if not all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in given):
                raise InputError("each fold must be a pair (training rows, test rows)")
            train, test = ([_as_places(pair[side]) for pair in given] for side in (0, 1))
            return cls(create("folds", lib.risq_folds_create, rows, train, test, len(given)))

    def __len__(self) -> int:
        return int(lib.risq_folds_count(self.handle))

    def __iter__(self) -> Iterator[tuple[Rows, Rows]]:
        for fold in range(len(self)):
            with receiving("column") as (train, trains), receiving("column") as (test, tests):
                call(lib.risq_folds_rows, self.handle, fold, train, test)
            yield Rows(trains[0]), Rows(tests[0])
