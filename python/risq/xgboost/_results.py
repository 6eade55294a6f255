"""The engine's results in XGBoost's shapes and types."""

from typing import Any

import numpy as np

from risq._arguments import whole_number
from risq._frames.convert import as_column
from risq._frames.handles import assemble, column_at, moved, one_column, taken_column
from risq._models import c_model
from risq._models.c_model import Range
from risq._native import Handle, create, lib
from risq.errors import InputError
from risq.features import Features
from risq.frame import Column, Frame


def _as_float32(array: Any) -> Any:
    """NumPy and CuPy convert with astype, and PyTorch with float. risq's data stays as it is."""
    if isinstance(array, Column | Frame):
        return array
    return array.astype(np.float32) if hasattr(array, "astype") else array.float()


def shaped(
    given: object, result: Handle, output: int, outputs: int = 1, is_strict: bool = False
) -> Any:
    """`given` is the input whose library and device the result follows; None for NumPy."""
    if given is None:
        values = Frame._wrap(result).to_numpy()
    else:
        values = (c_model.as_matrix if is_strict else c_model.as_values)(given, result)
    if isinstance(values := _as_float32(values), Column | Frame):
        return values
    rows, width = len(values), lib.risq_frame_width(result)
    if output == lib.RISQ_OUTPUT_CONTRIBUTIONS and (is_strict or outputs > 1):
        return values.reshape(rows, outputs, width // outputs)
    if output == lib.RISQ_OUTPUT_LEAVES and is_strict:
        return values.reshape(rows, width // outputs, outputs, 1)
    return values.reshape(rows) if width == 1 and not is_strict else values


def on_host(frame: Handle) -> Any:
    """As XGBoost hands predictions to a user's function."""
    return shaped(None, frame, lib.RISQ_OUTPUT_PREDICTION)


def as_if_probability(predictions: Handle, output: int, n_jobs: int | None) -> Handle:
    """The classes or probabilities that XGBClassifier makes of any objective's one output."""
    device = lib.risq_frame_device(predictions)
    values = Frame._wrap(assemble(["p"], [column_at(predictions, 0)]))
    is_class = output == lib.RISQ_OUTPUT_CLASS
    expressions = {"x0": "p > 0.5"} if is_class else {"x0": "1 - p", "x1": "p"}
    result = Features(expressions, device=values.device, n_jobs=n_jobs).transform(values)._handle
    if not is_class:
        return result
    classes = as_column(np.arange(2), "classes")
    places = create("column", lib.risq_classes_match, column_at(result, 0), classes)
    return one_column(taken_column(moved(classes, device), places))


def rounds_asked(iteration_range: Range, ntree_limit: int | None) -> Range:
    """`ntree_limit` is the older spelling of (0, rounds)."""
    if not ntree_limit:
        return iteration_range
    if iteration_range and iteration_range[1]:
        raise InputError("give iteration_range or ntree_limit, not both")
    return 0, whole_number(ntree_limit, "ntree_limit")
