"""Scores over the folds of a cross-validation."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from risq._native import call, ffi, lib


def summarize(values: Iterable[Any]) -> tuple[NDArray[Any], ...]:
    """The mean, standard deviation and rank of each candidate's values."""
    table = np.array(list(values), np.float64)
    results = np.empty(len(table)), np.empty(len(table)), np.empty(len(table), np.int32)
    types = "double[]", "double[]", "int32_t[]"
    outputs = map(ffi.from_buffer, types, results)
    call(lib.risq_scores_summarize, ffi.from_buffer("double[]", table), *table.shape, *outputs)
    return results
