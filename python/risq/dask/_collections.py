"""Results by partition, as the kind of Dask collection that suits the input."""

import importlib
from collections.abc import Sequence
from typing import Any

import dask
import dask.array

from risq._frames.convert import has_names, is_from
from risq._frames.handles import place_names
from risq.dask._client import Future, results_of
from risq.dask._partitions import Partitions, rows_of
from risq.frame import Frame


def _in_pandas(result: Any, index: Any) -> Any:
    pandas = importlib.import_module("pandas")
    if is_from(result, "pandas", "DataFrame", "Series"):
        return result.set_axis(index)
    if has_names(result):
        return Frame(result).to_pandas().set_axis(index)
    # Dask's shuffle fails on a name that is not text.
    if result.ndim == 1:
        return pandas.Series(result, index, name="prediction")
    return pandas.DataFrame(result, index, place_names(result.shape[1]))


def _index_of(part: Any) -> Any:
    return part.index


def _as_data_frame(given: Partitions, results: Sequence[Future], empty: Any) -> Any:
    client = given.client
    indexes = client.map(_index_of, given.futures, pure=False)
    return importlib.import_module("dask.dataframe").from_delayed(
        list(client.map(_in_pandas, results, indexes, pure=False)),
        meta=_in_pandas(empty, given.source._meta.index),
        divisions=given.source.divisions,
        verify_meta=False,
    )


def collected(given: Partitions, results: Sequence[Future]) -> Any:
    """For a Dask DataFrame, a DataFrame or Series with its index. Otherwise a Dask Array of arrays,
    or the futures of tables."""
    client = given.client
    (empty,) = results_of(client, [client.submit(rows_of, results[0], 0, 0, pure=False)])
    if given.source is not None:
        return _as_data_frame(given, results, empty)
    if has_names(empty):
        return list(results)
    chunks = [
        dask.array.from_delayed(each, (rows, *empty.shape[1:]), empty.dtype, meta=empty)
        for each, rows in zip(results, given.sizes, strict=True)
    ]
    return dask.array.concatenate(chunks)
