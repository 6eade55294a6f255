"""DMatrix and QuantileDMatrix: a table with its labels, in memory of its own."""

import copy
import dataclasses
import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from risq._arguments import whole_number
from risq._frames.convert import as_column, optional_column
from risq._frames.handles import (
    assemble,
    columns_of,
    copied,
    copied_column,
    names_of,
    place_names,
    taken,
    taken_column,
)
from risq._models.c_model import Wanted
from risq._models.examples import Examples, by_row
from risq._models.orders import Orders
from risq._models.table import Table
from risq._native import Handle, create, ffi, lib, operation
from risq._quoting import counted
from risq.errors import InputError
from risq.frame import Frame
from risq.xgboost._codes import with_codes_read
from risq.xgboost._params import Parameters, refuse, thread_count
from risq.xgboost._refused import refused

_FIELDS = {"label": "labels", "weight": "weights", "base_margin": "base_margin"}
_TYPE_NAMES = {
    lib.RISQ_BOOL: "i",
    lib.RISQ_FLOAT32: "float",
    lib.RISQ_FLOAT64: "float",
    lib.RISQ_TEXT: "c",
}


def table_from(data: Any, missing: float | None) -> Table:
    if isinstance(data, str) or hasattr(data, "__fspath__"):
        raise InputError("risq.xgboost does not read data files. Pass risq.read(path) or an array.")
    if getattr(data, "ndim", 2) == 1:
        data = data.to_frame() if hasattr(data, "to_frame") else data.reshape(-1, 1)
    table = Table(data)
    if missing is not None and not math.isnan(missing):
        table.frame = create("frame", lib.risq_frame_without_value, table.frame, missing)
    return table


def _one_a_feature(values: Any, width: int, what: str) -> list[str]:
    listed = [values] * width if isinstance(values, str) else list(values)
    if len(listed) != width:
        raise InputError(
            f"{what} has {counted(len(listed), 'item')}, "
            f"and the data has {counted(width, 'feature')}"
        )
    return listed


class DMatrix:
    """It keeps a copy of what it is given, on the same device."""

    _is_kept = True

    def __init__(
        self,
        data: object,
        label: object = None,
        *,
        weight: object = None,
        base_margin: object = None,
        missing: float | None = None,
        silent: bool = False,
        feature_names: Sequence[str] | None = None,
        feature_types: Sequence[str] | None = None,
        nthread: int | None = None,
        enable_categorical: bool = False,
        **unsupported: object,
    ) -> None:
        """It prints nothing, whatever `silent` is."""
        refuse(**unsupported)
        self._n_jobs = thread_count(nthread)
        with operation("auto", self._n_jobs):
            self._table = table_from(data, missing)
            if self._is_kept:
                self._table.frame, self._table.source = copied(self._table.frame), None
            self._examples = Examples(self._table.frame)
            self._types: list[str] | None = None
            if self._table.has_names and not enable_categorical:
                self._refuse_categories()
            self.set_info(
                label=label,
                weight=weight,
                base_margin=base_margin,
                feature_names=feature_names,
                feature_types=feature_types,
            )

    def _refuse_categories(self) -> None:
        for name, kind in zip(names_of(self._table.frame), self.feature_types or (), strict=True):
            if kind == "c":
                raise InputError(f'column "{name}" holds categories. Pass enable_categorical=True.')

    def _set_features(self, frame: Handle) -> None:
        self._table.frame = frame
        self._examples = dataclasses.replace(self._examples, features=frame)

    def _examples_for(self, wanted: Wanted, orders: Orders, model: Handle | None) -> Examples:
        frame = self._table.frame_for(wanted)
        features = with_codes_read(self._table, frame, wanted.names, orders, model)
        if features is self._examples.features:
            return self._examples
        return dataclasses.replace(self._examples, features=features)

    def _for_training(self, settings: Parameters) -> tuple[Handle, Parameters]:
        """Its bins, if it has any, and the settings that go with them."""
        return ffi.NULL, settings

    def num_row(self) -> int:
        """The number of rows."""
        return self._table.shape[0]

    def num_col(self) -> int:
        """The number of features."""
        return self._table.shape[1]

    @property
    def feature_names(self) -> list[str] | None:
        """None if the features are known only by their places."""
        return names_of(self._table.frame) if self._table.has_names else None

    @feature_names.setter
    def feature_names(self, names: Sequence[str] | None) -> None:
        width = self.num_col()
        chosen = _one_a_feature(
            place_names(width) if names is None else names, width, "feature_names"
        )
        self._set_features(self._table.frame_named(chosen))
        self._table.has_names = names is not None

    @property
    def feature_types(self) -> list[str] | None:
        """Those that were set, or else those of a table's columns. Categories are "c"."""
        if self._types or self._table.is_sparse or not self._table.has_names:
            return self._types
        types = map(lib.risq_column_type, columns_of(self._table.frame))
        return [_TYPE_NAMES.get(kind, "int") for kind in types]

    @feature_types.setter
    def feature_types(self, types: Sequence[str] | None) -> None:
        """A feature of type "c" holds categories, as whole numbers or texts."""
        chosen = None if types is None else _one_a_feature(types, self.num_col(), "feature_types")
        if unknown := set(chosen or ()) - {"c", "q", "i", "int", "float"}:
            raise InputError(f'feature_types may be "q" or "c", not {unknown.pop()!r}')
        if chosen and "c" in chosen:
            self._table.categorise([place for place, kind in enumerate(chosen) if kind == "c"])
            self._set_features(self._table.frame)
        self._types = chosen

    def set_info(
        self,
        *,
        label: object = None,
        weight: object = None,
        base_margin: object = None,
        feature_names: Sequence[str] | None = None,
        feature_types: Sequence[str] | None = None,
        **unsupported: object,
    ) -> None:
        """Sets each of these that is not None."""
        refuse(**unsupported)
        for field, values in zip(_FIELDS, (label, weight, base_margin), strict=True):
            if values is not None:
                self.set_float_info(field, values)
        if feature_names is not None:
            self.feature_names = feature_names
        if feature_types is not None:
            self.feature_types = feature_types

    def set_float_info(self, field: str, data: object) -> None:
        """Sets the "label", "weight" or "base_margin"."""
        refuse(**{field: field not in _FIELDS})
        if field == "base_margin":
            values = by_row(data, self.num_row(), field)
            rows = values and lib.risq_frame_rows(values)
        else:
            values = optional_column(data, field)
            rows = values and lib.risq_column_rows(values)
        # As in XGBoost, an empty array clears a field of the user's own matrix.
        is_given = bool(values) and (rows > 0 or not self._is_kept or not self.num_row())
        if is_given and rows != self.num_row():
            raise InputError(
                f"{field} has {counted(rows, 'row')}, and the data has {self.num_row()}"
            )
        if is_given and self._is_kept:
            values = (copied if field == "base_margin" else copied_column)(values)
        changes = {_FIELDS[field]: values if is_given else ffi.NULL}
        self._examples = dataclasses.replace(self._examples, **changes)

    def get_float_info(self, field: str) -> NDArray[np.float32]:
        """The "label", "weight" or "base_margin" on the host, and empty if there is none."""
        refuse(**{field: field not in _FIELDS})
        if not (values := getattr(self._examples, _FIELDS[field])):
            return np.zeros(0, np.float32)
        frame = values if field == "base_margin" else assemble([field], [values])
        return Frame._wrap(frame).to_numpy().astype(np.float32).ravel()

    def set_label(self, label: object) -> None:
        """One for each row."""
        self.set_float_info("label", label)

    def set_weight(self, weight: object) -> None:
        """One for each row."""
        self.set_float_info("weight", weight)

    def set_base_margin(self, margin: object) -> None:
        """A margin for each row and output, to which the trees add."""
        self.set_float_info("base_margin", margin)

    def get_label(self) -> NDArray[np.float32]:
        """On the host, and empty if there is none."""
        return self.get_float_info("label")

    def get_weight(self) -> NDArray[np.float32]:
        """On the host, and empty if there is none."""
        return self.get_float_info("weight")

    def get_base_margin(self) -> NDArray[np.float32]:
        """Flat, row after row, and empty if there is none."""
        return self.get_float_info("base_margin")

    get_categories = refused("DMatrix.get_categories")
    get_data = refused("DMatrix.get_data", "Keep the data that the matrix was made from.")
    get_group = refused("DMatrix.get_group")
    get_quantile_cut = refused("DMatrix.get_quantile_cut")
    get_uint_info = refused("DMatrix.get_uint_info")
    num_nonmissing = refused("DMatrix.num_nonmissing")
    save_binary = refused("DMatrix.save_binary", "Save the data as Parquet, for risq.read.")
    set_group = refused("DMatrix.set_group")
    set_uint_info = refused("DMatrix.set_uint_info")

    def __copy__(self) -> Self:
        """It shares the data, but names and types that are set on one are its own."""
        made = type(self).__new__(type(self))
        vars(made).update(vars(self), _table=copy.copy(self._table))
        return made

    def slice(self, rindex: object) -> Self:
        """A matrix of the given rows."""
        part, whole = copy.copy(self), self._examples
        with operation("auto", self._n_jobs):
            rows = as_column(rindex, "rindex")
            part._table.frame = taken(whole.features, rows)
            part._examples = Examples(
                part._table.frame,
                whole.labels and taken_column(whole.labels, rows),
                whole.weights and taken_column(whole.weights, rows),
                whole.base_margin and taken(whole.base_margin, rows),
            )
        return part


class BorrowedMatrix(DMatrix):
    """Shares its input's memory, so it must not outlive the call that made it."""

    _is_kept = False


class QuantileDMatrix(DMatrix):
    """Its bins are built by the first training on a device, and reused by those that follow.

    Evaluation reads values and not bins, so all that `ref` has to give is its `max_bin`.
    """

    def __init__(
        self,
        data: object,
        label: object = None,
        *,
        max_bin: int | None = None,
        ref: DMatrix | None = None,
        **arguments: Any,
    ) -> None:
        super().__init__(data, label, **arguments)
        if ref is not None and ref.num_col() != self.num_col():
            raise InputError(
                f"ref has {counted(ref.num_col(), 'feature')}, and the data {self.num_col()}"
            )
        self.max_bin = whole_number(
            getattr(ref, "max_bin", 256) if max_bin is None else max_bin, "max_bin"
        )
        self._bins_key: tuple[object, ...] = ()
        self._bins = ffi.NULL

    def _for_training(self, settings: Parameters) -> tuple[Handle, Parameters]:
        if str(asked := settings.options.get("max_bin", self.max_bin)) != str(self.max_bin):
            raise InputError(
                f"max_bin is {asked}, and the QuantileDMatrix has {self.max_bin}. Make them equal."
            )
        parts = self._examples.features, self._examples.weights, self.max_bin
        if self._bins_key != (*parts, settings.device):
            with operation(settings.device, settings.n_jobs or self._n_jobs):
                self._bins = create("bins", lib.risq_bins_create, *parts)
            self._bins_key = (*parts, settings.device)
        return self._bins, settings.replacing(max_bin=self.max_bin)


DeviceQuantileDMatrix = QuantileDMatrix
