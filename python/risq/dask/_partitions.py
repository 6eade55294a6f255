"""Rows as an ordered list of partitions on a cluster, and their dealing to ranks."""

import bisect
import dataclasses
import itertools
import math
import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import dask
import distributed
import numpy as np
from dask.sizeof import sizeof

from risq._frames.convert import has_names, is_from, is_sparse
from risq._models.table import Table
from risq.dask._client import Client, Future, results_of, threads_by_worker
from risq.errors import InputError
from risq.frame import Column, Frame, concat

_SLACK = 0.1
"""The part of a rank's rows by which its run may miss, to end where a partition does."""
_CELL_BYTES = 8
_FEW_TEXTS = 1000


@sizeof.register(Frame)  # type: ignore[untyped-decorator]
def _size_of_frame(frame: Frame) -> int:
    """Roughly, for Dask to decide what to move and what to spill."""
    return _CELL_BYTES * math.prod(frame.shape)


def _sliceable(part: Any) -> Any:
    if isinstance(part, Mapping):
        return Frame(part)
    if isinstance(part, Column):
        return part._alone()
    if is_sparse(part):
        return part.tocsr()
    if not hasattr(part, "shape") and not hasattr(part, "__len__"):
        raise InputError(f"expected a table or an array, not {type(part).__name__}")
    return np.asarray(part) if isinstance(part, list | tuple) else part


def row_count(part: Any) -> int:
    part = _sliceable(part)
    return int(part.shape[0] if hasattr(part, "shape") else len(part))


def with_own_texts(part: Frame) -> Frame:
    """Rows of a frame share all of its texts, which would be sent along with them."""
    lean = part[:]
    for name, kind in part.types.items():
        if kind == "text" and len((texts := part[name].to_arrow()).dictionary) > _FEW_TEXTS:
            used = texts.indices.dictionary_encode()
            lean[name] = type(texts).from_arrays(
                used.indices, texts.dictionary.take(used.dictionary)
            )
    return lean


def rows_of(part: Any, start: int, stop: int) -> Any:
    part = _sliceable(part)
    if isinstance(part, Frame):
        return with_own_texts(part[start:stop])
    if is_from(part, "pyarrow", "Table", "RecordBatch", "Array", "ChunkedArray"):
        return part.take(np.arange(start, stop))  # a slice would be pickled with all the rest
    return getattr(part, "iloc", part)[start:stop]


def as_frame(part: Any) -> Frame:
    """A table's categorical columns become text, as they do for a model."""
    is_table = has_names(part) and len(getattr(part, "shape", ())) == 2
    return Frame._wrap(Table(part).frame) if is_table else Frame(part)


def _types_of(part: Any) -> str:
    """Equal for partitions that need no conversion to be joined."""
    if is_from(part, "pandas", "DataFrame"):
        return repr([(name, _types_of(values)) for name, values in part.items()])
    if isinstance(part, Frame):
        return repr(part.head(1)._as_pickled().schema.types)
    kind = getattr(part, "dtype", None)
    if getattr(kind, "name", None) == "object":
        return repr(type(next(iter(part[part == part]), None)))
    named = (getattr(part, name, None) for name in ("schema", "type"))
    return repr((type(part), kind, next(filter(None, named), None)))


def _measure(part: Any) -> tuple[int, str, Any]:
    """Its rows, its types, and one row that has them."""
    part = _sliceable(part)
    rows = row_count(part)
    return rows, _types_of(part), rows_of(part, 0, min(rows, 1))


def joined(parts: Sequence[Any], samples: Sequence[Any] = ()) -> Any:
    """One after another, in types that would also hold the rows of `samples`."""
    parts = [_sliceable(part) for part in parts]
    first, agree = parts[0], len(samples) < 2
    if agree and len(parts) == 1:
        return first
    if all(is_sparse(part) for part in parts):
        return sys.modules["scipy.sparse"].vstack(parts, format="csr")
    if all(isinstance(part, np.ndarray) for part in (*parts, *samples)):
        return np.concatenate([*(sample[:0] for sample in samples), *parts])
    in_pandas = agree and all(is_from(part, "pandas", "DataFrame") for part in parts)
    if in_pandas and all(first.dtypes.equals(part.dtypes) for part in parts):
        return sys.modules["pandas"].concat(parts, ignore_index=True)
    leading = [] if agree else samples  # an empty table would widen nothing
    return concat(map(as_frame, [*leading, *parts]))[len(leading) :]


class Run(NamedTuple):
    """Rows from `start` up to but not including `stop`, counted over all partitions."""

    start: int
    stop: int


def runs_of(sizes: Sequence[int]) -> list[Run]:
    return list(itertools.starmap(Run, itertools.pairwise(itertools.accumulate(sizes, initial=0))))


def deal(sizes: Sequence[int], count: int) -> list[Run]:
    """`count` runs of about equal length, or one a row if that is fewer. Only no rows give an
    empty one."""
    ends = list(itertools.accumulate(sizes, initial=0))
    total, cuts = ends[-1], {0, ends[-1]}
    for rank in range(1, count):
        even = total * rank // count
        after = bisect.bisect(ends, even)
        nearest = min(ends[after - 1 : after + 1], key=lambda end: abs(end - even))
        cuts.add(nearest if abs(nearest - even) <= _SLACK * total / count else even)
    return list(itertools.starmap(Run, itertools.pairwise(sorted(cuts)))) or [Run(0, 0)]


def is_dask_table(data: object) -> bool:
    return is_from(data, "dask.dataframe", "DataFrame", "Series")


def is_listed(data: object) -> bool:
    def is_partition(item: object) -> bool:
        return isinstance(item, distributed.Future) or bool(dask.is_dask_collection(item))

    return isinstance(data, list | tuple) and bool(data) and all(map(is_partition, data))


def _futures_of(client: Client, data: Any) -> list[Future]:
    if is_from(data, "dask.array", "Array"):
        whole_rows = data.rechunk(dict.fromkeys(range(1, data.ndim), -1))
        data = list(whole_rows.to_delayed().ravel())
    elif is_dask_table(data):
        data = data.simplify().to_delayed(optimize_graph=False)  # which could merge partitions
    elif isinstance(data, distributed.Future):
        data = [data]
    if is_listed(data):
        return list(client.compute(list(data)))
    data, workers = _sliceable(data), threads_by_worker(client)
    return [
        client.scatter([rows_of(data, *run)], workers=[address], hash=False)[0]
        for address, run in zip(workers, deal([row_count(data)], len(workers)), strict=False)
    ]


@dataclasses.dataclass(frozen=True)
class Partitions:
    """Futures of tables or arrays that have been computed, in the order of their rows."""

    client: Client
    futures: list[Future]
    sizes: list[int]
    samples: list[Any]
    """A row of each different set of types among them."""
    source: Any = None
    """The Dask DataFrame that they are of, if any."""

    @classmethod
    def of(cls, client: Client, data: object) -> "Partitions":
        """Takes a Dask DataFrame, Series or Array, a list of futures or of delayed tables, the path
        of Parquet files, or a table or an array in this process, which is split and sent."""
        if isinstance(data, Partitions):
            return data
        if isinstance(data, str | os.PathLike):
            from risq.dask._files import read_all

            return read_all(client, os.fspath(data))
        futures = _futures_of(client, data)
        measured = results_of(client, client.map(_measure, futures, pure=False))
        filled = [each for each in measured if each[0]] or measured[:1]
        samples = list({types: sample for _, types, sample in filled}.values())
        sizes = [rows for rows, _, _ in measured]
        return cls(client, futures, sizes, samples, data if is_dask_table(data) else None)

    @property
    def rows(self) -> int:
        return sum(self.sizes)

    @property
    def runs(self) -> list[Run]:
        """Each partition's."""
        return runs_of(self.sizes)

    def gathered(self, run: Run, address: str | None = None, *, is_tied: bool = True) -> Future:
        """The rows of a run as one table or array, on the worker at `address`. Unless it is tied
        there, another worker takes over if that one is lost."""
        parts, first = [], 0
        for future, size in zip(self.futures, self.sizes, strict=True):
            start, stop = max(run.start - first, 0), min(run.stop - first, size)
            if 0 < stop - start < size:
                parts.append(self.client.submit(rows_of, future, start, stop, pure=False))
            elif start < stop:
                parts.append(future)
            first += size
        parts = parts or [self.client.submit(rows_of, self.futures[0], 0, 0, pure=False)]
        place = {"workers": [address], "allow_other_workers": not is_tied} if address else {}
        return self.client.submit(joined, parts, self.samples, **place, pure=False)
