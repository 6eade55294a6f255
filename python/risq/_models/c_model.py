"""Questions to a fitted C model."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from risq._arguments import whole_number
from risq._frames.arrays import array_like
from risq._frames.handles import column_at, one_column
from risq._models.options import read_options
from risq._native import (
    Handle,
    call,
    create,
    decode,
    encode_all,
    ffi,
    lib,
    listed,
    listed_texts,
    new_struct,
    saved_bytes,
)
from risq.errors import InputError
from risq.frame import Column, Frame

Range: TypeAlias = tuple[int, int] | None
"""The rounds [first, end), where an end of 0 stands for all."""


def feature_names(model: Handle) -> list[str]:
    return listed_texts(lib.risq_model_features, model)


class Wanted(NamedTuple):
    """The features that a model reads."""

    names: list[str]
    has_codes: bool = False
    """Whether it was imported with no values for its categories."""


def wanted_by(model: Handle) -> Wanted:
    return Wanted(feature_names(model), bool(lib.risq_trees_have_codes(model)))


def linear_fit(model: Handle) -> Handle:
    """A risq_linear_description, which points into the model."""
    fit = new_struct("risq_linear_description")
    call(lib.risq_linear_describe, model, fit)
    return fit


def importances(model: Handle) -> NDArray[np.float64]:
    """One for each feature, by the measure that is usual for its kind."""
    values = np.empty(len(feature_names(model)))
    call(lib.risq_model_importances, model, ffi.from_buffer("double[]", values))
    return values


def options_of(model: Handle) -> dict[str, object]:
    return read_options(decode(lib.risq_model_kind(model)), lib.risq_model_settings(model))


def notes_of(model: Handle) -> dict[str, str]:
    return {decode(note.name): decode(note.text) for note in listed(lib.risq_model_notes, model)}


def with_notes(model: Handle, notes: Mapping[str, str]) -> Handle:
    if notes == notes_of(model):
        return model
    pairs = [encode_all(pair, "an attribute") for pair in sorted(notes.items())]
    return create("model", lib.risq_model_with_notes, model, pairs, len(pairs))


def to_bytes(model: Handle) -> bytes:
    return saved_bytes(lib.risq_model_to_bytes, model)


def from_bytes(saved: bytes) -> Handle:
    return create("model", lib.risq_model_from_bytes, saved, len(saved))


def evaluate(
    model: Handle,
    features: Handle,
    output: int,
    iteration_range: Range = None,
    base_margin: Handle = ffi.NULL,
) -> Handle:
    """A frame of one of the RISQ_OUTPUT_* kinds."""
    request = new_struct("risq_request", output=output, base_margin=base_margin)
    if iteration_range is not None:
        if not isinstance(iteration_range, tuple | list) or len(iteration_range) != 2:
            raise InputError(f"iteration_range must be (first, end), not {iteration_range!r:.80}")
        ends = [whole_number(end, "each end of iteration_range") for end in iteration_range]
        request.first_round, request.end_round = ends
    return create("frame", lib.risq_model_evaluate, model, features, request, main=True)


def as_matrix(given: object, result: Handle) -> Any:
    """A new frame as an array that suits the input `given`."""
    return array_like(given, Frame._wrap(result))


def as_values(given: object, result: Handle) -> Any:
    """The same, but a single column gives a vector."""
    if lib.risq_frame_width(result) == 1:
        return array_like(given, Column._wrap(column_at(result, 0)))
    return as_matrix(given, result)


def by_class(model: Handle, probabilities: Handle) -> Handle:
    """A model that knows a single class still gives two columns, and the second is dropped."""
    classes = lib.risq_model_classes(model)
    if classes and lib.risq_column_rows(classes) == 1:
        return one_column(column_at(probabilities, 0))
    return probabilities


def by_output(contributions: Any, outputs: int) -> Any:
    """SHAP values of several outputs as [row][output][feature]. A Frame has to stay flat."""
    if outputs == 1 or isinstance(contributions, Frame):
        return contributions
    rows, width = contributions.shape
    return contributions.reshape(rows, outputs, width // outputs)
