"""A classifier's labels, to and from the numbers by which its model knows them."""

import contextlib
import contextvars
import dataclasses
import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from risq._frames.arrays import array_like
from risq._frames.convert import as_column
from risq._frames.handles import column_at, moved, one_column, taken_column
from risq._models import c_model
from risq._models.examples import Examples
from risq._native import Handle, create, ffi, lib, receiving
from risq._warnings import warn
from risq.errors import DamagedFileError, InputError
from risq.frame import Column, concat

_CLASSES_NOTE = "risq_classes"
_known: contextvars.ContextVar[Handle] = contextvars.ContextVar("classes", default=None)


@contextlib.contextmanager
def knowing_classes(classes: Handle) -> Iterator[None]:
    """For a worker's fit, whose own labels may lack some of them."""
    token = _known.set(classes)
    try:
        yield
    finally:
        _known.reset(token)


def find_classes(labels: Handle) -> tuple[Handle, Handle]:
    """Each row's number among the classes, and the classes, which ascend."""
    with receiving("column") as (place, found):
        numbers = create("column", lib.risq_classes_find, labels, place)
    return numbers, found[0]


def classified(examples: Examples, classes: Handle = ffi.NULL) -> Examples:
    """With labels that are the numbers of `classes`, by default of those that they hold.

    Labels that are all 0, or all 1, are taken to be of those two classes.
    """
    if not classes and (known := _known.get()):  # matching would refuse a missing label
        both = concat(Column._wrap(each)._alone() for each in (known, examples.labels))["value"]
        own = Column._wrap(find_classes(both._handle)[0])._alone()[lib.risq_column_rows(known) :]
        return dataclasses.replace(examples, labels=own["value"]._handle, classes=known)
    if classes:
        numbers = create("column", lib.risq_classes_match, examples.labels, classes)
        return dataclasses.replace(examples, labels=numbers, classes=classes)
    numbers, found = find_classes(examples.labels)
    if lib.risq_column_rows(found) == 1:
        only = Column._wrap(found).to_numpy()
        if only.dtype.kind in "biuf" and only[0] in (0, 1):
            return classified(examples, as_column(np.array([0, 1], only.dtype), "classes"))
    return dataclasses.replace(examples, labels=numbers, classes=found)


def in_two_classes(examples: Examples) -> Examples:
    """Classified, if they are not yet, for what tells goods from bads."""
    examples = examples if examples.classes else classified(examples)
    if (count := lib.risq_column_rows(examples.classes)) > 2:
        raise InputError(
            f"Only binary classification is supported. y holds {count} classes, and weights of "
            "evidence need two: goods and bads."
        )
    return examples


def as_goods_and_bads(examples: Examples) -> Examples:
    """In two classes, with a warning if only the alphabet says which of them is bad."""
    examples = in_two_classes(examples)
    *others, bad = Column._wrap(examples.classes).to_numpy().tolist()
    if others and isinstance(bad, str):
        warn(
            f"y is text, so the later in sorted order, {bad!r:.80}, is taken for bad and "
            f"{others[0]!r:.80} for good. To choose, give labels that are 1 for bad."
        )
    return examples


def warn_unless_numbered(classes: Handle, lead: str) -> None:
    """Says which class is the positive one, where the labels do not."""
    if are_numbered(values := Column._wrap(classes).to_numpy()):
        return
    listed = values.tolist()
    meaning = (
        f"the positive one, in predict_proba's column 1, is {listed[1]!r:.80}"
        if len(listed) == 2
        else "none is positive: predict_proba has a column for each, in that order"
    )
    warn(f"{lead}. The classes are {listed!r:.200}, and {meaning}.")


def for_classes(options: Mapping[str, object], examples: Examples) -> dict[str, object]:
    """Boosting's options, with softmax for logistic loss if there are more than two classes."""
    count = lib.risq_column_rows(examples.classes)
    if count == 1:
        raise InputError("y holds one class, and boosting needs two or more")
    if str(options["objective"]).startswith("multi:"):
        # As in XGBoost, three or more classes overrule a num_class that was given.
        return {**options, "num_class": count} if count > 2 else {"num_class": count, **options}
    return (
        {**options, "objective": "multi:softprob", "num_class": count} if count > 2 else {**options}
    )


def classes_column(model: Handle) -> Handle:
    """A model that was given numbers for labels has those as its classes."""
    if borrowed := lib.risq_model_classes(model):
        return column_at(one_column(borrowed), 0)
    count = max(lib.risq_model_outputs(model), 2)
    if (noted := c_model.notes_of(model).get(_CLASSES_NOTE)) is None:
        return as_column(np.arange(count), "classes")
    with contextlib.suppress(ValueError, RecursionError):
        classes = as_column(json.loads(noted), _CLASSES_NOTE)
        if lib.risq_column_rows(classes) == count:
            return classes
    raise DamagedFileError(f"the attribute {_CLASSES_NOTE} does not list the {count} classes")


def are_numbered(classes: NDArray[Any]) -> bool:
    return bool(classes.tolist() == list(range(len(classes))))


def with_classes_noted(model: Handle) -> Handle:
    """For XGBoost's format, which knows classes only by their numbers."""
    if not lib.risq_model_classes(model) or are_numbered(classes := classes_of(model)):
        return model
    listed = (classes.astype(str) if classes.dtype.kind == "M" else classes).tolist()
    noted = json.dumps(listed, ensure_ascii=False)
    return c_model.with_notes(model, {**c_model.notes_of(model), _CLASSES_NOTE: noted})


def classes_of(model: Handle) -> NDArray[Any]:
    return np.array(Column._wrap(classes_column(model)).to_numpy())


def labels_for(given: object, numbers: Handle, classes: NDArray[Any]) -> Any:
    """The classes that a frame of RISQ_OUTPUT_CLASS stands for, on its device."""
    column = Column._wrap(column_at(numbers, 0))
    if classes.dtype == np.int64 and are_numbered(classes):
        return array_like(given, column)
    if column.device == "cpu":
        return classes[column.to_numpy()]
    there = moved(as_column(classes, "classes_"), lib.risq_frame_device(numbers))
    labels = Column._wrap(taken_column(there, column._handle))
    return array_like(given, labels) if classes.dtype.kind in "biuf" else labels


def listed_weights(weights: object, classes: list[Any]) -> object:
    """A `class_weight` as C takes it. As in scikit-learn, a stray key is an error only if it may
    have been meant for a class."""
    if not isinstance(weights, Mapping):
        return weights
    strays = [key for key in weights if key not in classes]
    if strays and not all(each in weights for each in classes):
        raise InputError(f"class_weight has {strays[0]!r:.80}, which is not one of y's classes")
    listed = [weights.get(each, 1) for each in classes]
    return ",".join(map(str, listed if len(listed) > 1 else [*listed, 1]))


def counted_and_weighted(examples: Examples | None, weights: object) -> tuple[int, object]:
    """The number of classes and their `listed_weights`. With no examples they are 0 and 1."""
    classes = list(Column._wrap(examples.classes).to_numpy()) if examples else [0, 1]
    return max(len(classes), 2), listed_weights(weights, classes)


def weights_by_class(saved: Any, classes: NDArray[Any]) -> Any:
    """The reverse of `listed_weights`."""
    if "," not in str(saved):
        return saved
    return dict(zip(classes.tolist(), map(float, saved.strip("[]()").split(",")), strict=False))
