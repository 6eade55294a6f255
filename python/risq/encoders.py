"""The encoders of categories, under scikit-learn's names."""

import dataclasses
import functools
import numbers
from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from risq._arguments import checked_flag, one_of
from risq._frames.arrays import array_like
from risq._frames.convert import as_column, as_constant, is_from, is_sparse
from risq._frames.handles import assemble, column_at, columns_of, names_of, one_column
from risq._models import c_transformer
from risq._models.c_transformer import Columns, Treatment, is_missing
from risq._models.classes import find_classes
from risq._models.examples import Examples, require_labels
from risq._models.table import Table
from risq._native import Handle, create, ffi, lib, listed_texts, operation
from risq._quoting import counted
from risq.errors import InputError
from risq.estimator import keep_parameters
from risq.frame import Column, Frame
from risq.transformer import Transformer


def _listed(values: Any, what: str) -> list[Any]:
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"{what} must be a list with an item for each feature, not {values!r:.80}")
    return list(values)


def _type_name(dtype: DTypeLike) -> str:
    return str(np.dtype(dtype).name)


def _limits(min_frequency: Any, max_categories: Any) -> dict[str, object]:
    """C has 0 for no limit."""
    is_count = isinstance(min_frequency, numbers.Integral) and int(min_frequency) >= 1
    is_share = isinstance(min_frequency, numbers.Real) and 0 < float(min_frequency) < 1
    if min_frequency is not None and not (is_count or is_share):
        raise InputError(
            f"min_frequency must be a count from 1 or a share under 1, not {min_frequency!r:.80}"
        )
    if max_categories == 0:
        raise InputError("max_categories must be 1 or more, or None")
    return {"min_frequency": min_frequency, "max_categories": max_categories}


def _saved_limits(saved: Mapping[str, Any]) -> dict[str, object]:
    least = saved["min_frequency"]
    return {
        "dtype": np.dtype(saved["dtype"]).type,
        "handle_unknown": saved["handle_unknown"],
        "min_frequency": (int(least) if least >= 1 else least) or None,
        "max_categories": saved["max_categories"] or None,
    }


class _Encoder(Transformer):
    categories: object = "auto"

    def _as_read(self, table: Table, frame: Handle, features: list[str]) -> Handle:
        """A table makes text of pandas' categoricals, and an encoder wants their own values."""
        if not is_from(table.source, "pandas", "DataFrame"):
            return frame
        names, columns = names_of(frame), columns_of(frame)
        own = dict(zip(names_of(table.frame), names, strict=True))
        wanted = set(features)
        for label, dtype in table.source.dtypes.items():
            name = own.get(str(label))
            is_categorical = is_from(dtype, "pandas", "CategoricalDtype")
            if name in wanted and is_categorical and dtype.categories.dtype.kind in "biuf":
                columns[names.index(name)] = as_column(table.source[label], f'column "{name}"')
        return assemble(names, columns)

    def _treatment(self, chosen: Treatment, X: object, y: object) -> Treatment:
        if isinstance(self.categories, str) and self.categories == "auto":
            return chosen
        listed = [as_column(each, "categories") for each in _listed(self.categories, "categories")]
        return dataclasses.replace(chosen, categories=listed)

    @functools.cached_property
    def _tables(self) -> list[dict[str, NDArray[Any]]]:
        places = range(len(listed_texts(lib.risq_transformer_features, self._fitted)))
        tables = [self._attribute("categories", place) for place in places]
        for categories in (table["category"] for table in tables):
            if categories[-1] is None:
                categories[-1] = np.nan
        return tables

    @functools.cached_property
    def categories_(self) -> list[NDArray[Any]]:
        """Each feature's, in order. A missing value is one too, and comes last as NaN."""
        return [table["category"] for table in self._tables]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = True
        tags.transformer_tags.preserves_dtype = ["float64"]
        return tags


class _GroupingEncoder(_Encoder):
    min_frequency: float | None
    max_categories: int | None

    @property
    def infrequent_categories_(self) -> list[NDArray[Any] | None]:
        """For each feature, those that are encoded as one, or None."""
        if self.min_frequency is None and self.max_categories is None:
            raise AttributeError("infrequent_categories_ needs min_frequency or max_categories")
        found = (table["category"][table["is_infrequent"]] for table in self._tables)
        return [each if len(each) else None for each in found]

    def inverse_transform(self, X: Any) -> Any:
        """Back to the categories. One that was unknown is missing."""
        return self._invert(X.toarray() if is_sparse(X) else X)


def _code(value: Any, what: str) -> int:
    if isinstance(value, numbers.Integral) and int(value) != lib.RISQ_NAN_CODE:
        return int(value)
    if value is None or not is_missing(value):
        raise TypeError(f"{what} should be an integer or np.nan, got {value!r:.80}")
    return int(lib.RISQ_NAN_CODE)


class OrdinalEncoder(_GroupingEncoder):
    """Numbers each feature's categories from 0, in ascending order."""

    _kind = "ordinal"

    def __init__(
        self,
        *,
        categories: object = "auto",
        dtype: DTypeLike = np.float64,
        handle_unknown: str = "error",
        unknown_value: float | None = None,
        encoded_missing_value: float = np.nan,
        min_frequency: float | None = None,
        max_categories: int | None = None,
        columns: Columns = None,
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(locals())

    def _model_options(self) -> dict[str, object]:
        encodes = self.handle_unknown == "use_encoded_value"
        if not encodes and self.unknown_value is not None:
            raise TypeError(
                'unknown_value should only be set when handle_unknown is "use_encoded_value"'
            )
        return {
            "dtype": _type_name(self.dtype),
            "handle_unknown": self.handle_unknown,
            "unknown_value": _code(self.unknown_value, "unknown_value") if encodes else None,
            "encoded_missing_value": _code(self.encoded_missing_value, "encoded_missing_value"),
            **_limits(self.min_frequency, self.max_categories),
        }

    @classmethod
    def _parameters_for(cls, saved: Mapping[str, object]) -> Mapping[str, object]:
        names = ["encoded_missing_value"]
        if saved["handle_unknown"] == "use_encoded_value":
            names.append("unknown_value")
        codes = {
            name: np.nan if saved[name] == lib.RISQ_NAN_CODE else saved[name] for name in names
        }
        return {**_saved_limits(saved), **codes}


class OneHotEncoder(_GroupingEncoder):
    """A column of 0 and 1 for each category.

    `sparse_output` gives a SciPy matrix where the result would be a NumPy array of these columns
    alone. A table, and anything on a GPU, is dense.
    """

    _kind = "one_hot"

    def __init__(
        self,
        *,
        categories: object = "auto",
        drop: object = None,
        sparse_output: bool = True,
        dtype: DTypeLike = np.float64,
        handle_unknown: str = "error",
        min_frequency: float | None = None,
        max_categories: int | None = None,
        feature_name_combiner: str = "concat",
        columns: Columns = None,
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(locals())

    def _model_options(self) -> dict[str, object]:
        if self.feature_name_combiner != "concat":
            raise InputError(
                'feature_name_combiner must be "concat", since a saved encoder holds no code'
            )
        return {
            "dtype": _type_name(self.dtype),
            "drop": self.drop if isinstance(self.drop, str) else None,
            "handle_unknown": self.handle_unknown,
            "sparse_output": checked_flag(self.sparse_output, "sparse_output"),
            **_limits(self.min_frequency, self.max_categories),
        }

    @classmethod
    def _parameters_for(cls, saved: Mapping[str, object]) -> Mapping[str, object]:
        drop = None if saved["drop"] == "none" else saved["drop"]
        return {**_saved_limits(saved), "sparse_output": saved["sparse_output"], "drop": drop}

    def _treatment(self, chosen: Treatment, X: object, y: object) -> Treatment:
        chosen = super()._treatment(chosen, X, y)
        if self.drop is None or isinstance(self.drop, str):
            return chosen
        dropped = [as_constant(each, "drop") for each in _listed(self.drop, "drop")]
        return dataclasses.replace(chosen, dropped=dropped)

    @property
    def drop_idx_(self) -> NDArray[Any] | None:
        """For each feature, the place in `categories_` of the one that is dropped, or None."""
        dropped = [np.flatnonzero(table["is_dropped"]) for table in self._tables]
        if self.drop is None and not any(map(len, dropped)):
            return None
        return np.array([int(each[0]) if len(each) else None for each in dropped], dtype=object)

    def _may_be_sparse(self, X: object, frame: Handle) -> bool:
        is_table = isinstance(X, Frame) or self.columns is not None or self._container != "default"
        return self.sparse_output and not is_table and lib.risq_frame_device(frame) == lib.RISQ_HOST

    def _learn(
        self, examples: Examples, treatment: Treatment, transforms: bool
    ) -> tuple[Handle, Handle | None]:
        """A result that may be sparse is left to `_apply`."""
        return super()._learn(examples, treatment, transforms and not self.sparse_output)

    def _apply(self, X: object, frame: Handle) -> Any:
        if self._may_be_sparse(X, frame):
            return c_transformer.as_sparse(self._fitted, frame)
        return super()._apply(X, frame)


def _target_type(classes: int) -> str:
    return "multiclass" if classes > 2 else "binary" if classes else "continuous"


class TargetEncoder(_Encoder):
    """Replaces each category by its mean target, drawn towards the mean of all.

    `fit_transform` encodes each fold of `cv` by the other folds alone, so that a model fitted on
    its result does not see its own labels. `shuffle` and `random_state` are for a `cv` that is a
    number.
    """

    _kind = "target"

    def __init__(
        self,
        categories: object = "auto",
        target_type: str = "auto",
        smooth: float | str = "auto",
        cv: object = 5,
        shuffle: bool = True,
        random_state: int | np.random.RandomState | None = None,
        *,
        columns: Columns = None,
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(locals())

    def _model_options(self) -> dict[str, object]:
        if self.smooth == "auto":
            return {}
        if not isinstance(self.smooth, numbers.Real) or float(self.smooth) < 0:
            raise InputError(f'smooth must be "auto", or 0 or more, not {self.smooth!r:.80}')
        return {"smooth": self.smooth}

    @classmethod
    def _parameters_for(cls, saved: Mapping[str, object]) -> Mapping[str, object]:
        return {"smooth": "auto" if saved["smooth"] == -1 else saved["smooth"]}

    def _examples(self, table: Handle, y: object, sample_weight: object) -> Examples:
        wanted = self.target_type
        one_of(wanted, "target_type", ("auto", "continuous", "binary", "multiclass"))
        require_labels(y)
        examples = Examples.of(table, y, None)
        if wanted == "continuous":
            return examples
        try:
            numbered, classes = find_classes(examples.labels)
        except InputError:  # a label has a fraction
            if wanted == "auto":
                return examples
            raise
        if wanted not in ("auto", _target_type(count := lib.risq_column_rows(classes))):
            raise InputError(f'target_type is "{wanted}", and y has {counted(count, "class")}')
        return dataclasses.replace(examples, labels=numbered, classes=classes)

    def _fold_numbers(self, examples: Examples) -> Handle:
        from risq.model_selection._splitters import KFold, StratifiedKFold, folds_for

        cv = self.cv
        if isinstance(cv, numbers.Integral):
            seed = self.random_state if self.shuffle else None
            splitter = StratifiedKFold if examples.classes else KFold
            cv = splitter(int(cv), shuffle=self.shuffle, random_state=seed, n_jobs=self.n_jobs)
        elif self.random_state is not None:
            raise InputError(
                "random_state is for a cv that is a number. Seed the splitter instead."
            )
        X, y = Frame._wrap(examples.features), Column._wrap(examples.labels)
        folds = folds_for(cv, None, X, y, None, self.device)
        return create("column", lib.risq_folds_numbers, folds.handle)

    def _learn(
        self, examples: Examples, treatment: Treatment, transforms: bool
    ) -> tuple[Handle, Handle | None]:
        folds = self._fold_numbers(examples) if transforms else ffi.NULL
        return super()._learn(examples, dataclasses.replace(treatment, folds=folds), transforms)

    def _hold(self, model: Handle) -> None:
        super()._hold(model)
        classes, means = self._attribute("classes")["class"], self._attribute("target")["mean"]
        self.target_type_ = _target_type(len(classes))
        self.classes_ = classes if len(classes) else None
        self.target_mean_ = means if len(means) > 1 else means[0]

    @functools.cached_property
    def encodings_(self) -> list[NDArray[np.float64]]:
        """For each feature, and with more than two classes for each class: one a category."""
        tables = (self._attribute("encodings", place) for place in range(len(self._tables)))
        return [encodings for table in tables for encodings in table.values()]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class LabelEncoder(Transformer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Numbers labels from 0, in ascending order. It takes and gives a single column."""

    _kind = "label"

    def __init__(self, *, device: str = "auto", n_jobs: int | None = None) -> None:
        keep_parameters(locals())

    @staticmethod
    def _alone(y: object) -> Frame:
        return Frame._wrap(one_column(as_column(y, "y")))

    def _hold(self, model: Handle) -> None:
        super()._hold(model)
        self.classes_ = self._attribute("categories")["category"]

    def _run(self, function: Any, y: object) -> Any:
        model = self._fitted
        with operation(self.device, self.n_jobs):
            alone = assemble(self._names, [as_column(y, "y")])
            result = create("frame", function, model, alone, main=True)
        column = Column._wrap(column_at(result, 0))
        if isinstance(y, Column):
            return column
        is_number = lib.risq_column_type(column._handle) <= lib.RISQ_FLOAT64
        return array_like(y, column) if is_number or column.device == "cpu" else column

    def fit(self, y: object) -> Self:  # type: ignore[override]
        """Finds `classes_`."""
        self._fit(self._alone(y), None)
        return self

    def fit_transform(self, y: object) -> Any:  # type: ignore[override]
        """As `fit` and then `transform`."""
        return self.fit(y).transform(y)

    def transform(self, y: object) -> Any:
        """int64. A label that the fit did not see is an error."""
        return self._run(lib.risq_transformer_transform, y)

    def inverse_transform(self, y: object) -> Any:
        """Back to the labels. Text on a GPU is a Column."""
        return self._run(lib.risq_transformer_invert, y)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.target_tags.one_d_labels = True
        return tags
