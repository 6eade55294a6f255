"""Features over tables in partitions, a step at a time. include/risq/passes.h has the method."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

from risq._arguments import whole_number
from risq._frames.convert import Needs, as_frame
from risq._limits import limited
from risq._native import Handle, call, create, ffi, lib, listed, operation
from risq.features import Features
from risq.frame import Frame
from risq.scorer import Scorer

Table: TypeAlias = str | None
"""A source's name, or None for the events."""


def _frames(count: int, function: Any, *arguments: object, main: bool = False) -> list[Frame]:
    places = ffi.new("risq_frame *[]", count)
    try:
        call(function, *arguments, places, main=main)
    finally:
        frames = [ffi.gc(each, lib.risq_frame_free) for each in places if each]
    return [Frame._wrap(each) for each in frames]


def is_fitted(owner: Features | Scorer) -> bool:
    return isinstance(owner, Scorer) and bool(lib.risq_scorer_model(owner._handle))


def needs_of(owner: Features | Scorer, table: Table) -> Needs:
    """The columns of a table that it reads."""
    if table is not None:
        return Needs(owner.sources[table])
    if isinstance(owner, Features):
        return Needs(owner.inputs)
    return owner._needs() if is_fitted(owner) else Needs(owner.inputs, owner.keeps)


class Passes:
    """The plan of some features, or of a scorer's. It can be pickled if they can.

    Each step runs with their device, threads and memory_limit, and gives frames on the host.
    """

    def __init__(self, owner: Features | Scorer) -> None:
        self._owner = owner
        self._tables: list[Table] = [None, *owner.sources]
        features = owner._handle
        if isinstance(owner, Scorer):
            features = lib.risq_scorer_features(features)
        self._handle = create("passes", lib.risq_passes_create, features) if features else None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._owner,)

    @contextmanager
    def _running(self) -> Iterator[None]:
        with limited(self._owner.memory_limit), operation(self._owner.device, self._owner.n_jobs):
            yield

    def _described(self) -> list[Handle]:
        return list(listed(lib.risq_passes_list, self._handle)) if self._handle else []

    def __len__(self) -> int:
        """0 without windows."""
        return len(self._described())

    @property
    def reach(self) -> float:
        """As risq_passes_reach, and 0 without windows."""
        return float(lib.risq_passes_reach(self._handle)) if self._handle else 0

    def tables(self, number: int) -> list[Table]:
        """Those that a pass reads. The first asks, and gets the results."""
        described = self._described()[number]
        return [self._tables[table] for table in described.tables[0 : described.table_count]]

    def has_key(self, number: int) -> bool:
        """Without one, every row goes to group 0."""
        return bool(self._described()[number].has_key)

    def prepare(self, table: Table, partition: object) -> Frame:
        """The first step: a partition with the columns that the features read, as they do."""
        owner = self._owner
        with self._running():
            frame = as_frame(partition, needs_of(owner, table))
            if isinstance(owner, Features):
                return Frame._wrap(frame)
            frame, place = owner._as_read(frame, table), self._tables.index(table)
            return Frame._wrap(
                create("frame", lib.risq_scorer_prepare, owner._handle, place, frame)
            )

    def split(
        self, number: int, table: Table, partition: Frame, first_row: int, groups: int
    ) -> list[Frame]:
        """The partition's rows that each group needs."""
        arguments = (number, self._tables.index(table), partition._handle, first_row, groups)
        with self._running():
            return _frames(groups, lib.risq_passes_split, self._handle, *arguments)

    def compute(
        self, number: int, parts: Sequence[Sequence[Frame]], ends: Sequence[int]
    ) -> list[Frame]:
        """One group's results for each partition of the asking table, which end at these rows.

        `parts` has, for each of the pass's tables, the group's part of every partition in order.
        """
        if len(parts) != len(self.tables(number)):
            raise ValueError("there must be parts for each of the pass's tables")
        with self._running():
            tables = [
                create("frame", lib.risq_frame_concat, [part._handle for part in own], len(own))
                for own in parts
            ]
            arguments = (self._handle, number, tables, list(ends), len(ends))
            return _frames(len(ends), lib.risq_passes_compute, *arguments, main=True)

    def join(
        self, number: int, partition: Frame, first_row: int, results: Sequence[Frame]
    ) -> Frame:
        """What takes the partition's place, given its result from every group."""
        handles = [result._handle for result in results]
        arguments = (number, partition._handle, first_row, handles, len(handles))
        with self._running():
            return Frame._wrap(create("frame", lib.risq_passes_join, self._handle, *arguments))

    def finish(self, partition: Frame) -> Frame | None:
        """The features of a partition that has been through every pass. A scorer may have none."""
        if self._handle is None:
            return None
        with self._running():
            return Frame._result(lib.risq_passes_finish, self._handle, partition._handle)

    def score(self, events: object, computed: Frame | None, reasons: int = 0) -> Frame:
        """As Scorer.reasons, from a partition of the events as they came and its features."""
        scorer = self._owner
        if not isinstance(scorer, Scorer):
            raise TypeError("only a scorer's passes can score")
        with self._running():
            frame = scorer._as_read(as_frame(events, scorer._needs()))
            features = ffi.NULL if computed is None else computed._handle
            arguments = (scorer._handle, frame, features, whole_number(reasons, "reasons"))
            return Frame._result(lib.risq_scorer_reasons_from, *arguments)
