"""Window features, by shuffling the rows on each pass's key (risq/passes.h).

A table's rows are first dealt into one share a worker, so that a pass has workers² messages,
however many partitions there were.
"""

import contextlib
import dataclasses
import math
from collections.abc import Callable, Mapping
from typing import Any

from risq._frames.convert import as_frame
from risq._scoring.passes import Passes, Table, is_fitted, needs_of
from risq.dask._client import Client, Future, results_of
from risq.dask._partitions import Partitions, Run, deal, runs_of, with_own_texts
from risq.dask._tasks import Tasks, Where, placed
from risq.errors import InputError, blaming
from risq.features import Features
from risq.frame import Frame, concat
from risq.scorer import Scorer, Sources

_MOST_ROWS = 1 << 28
"""Of a share, and of the average group. A frame holds eight times that, for skewed keys."""


@dataclasses.dataclass(frozen=True)
class Shares:
    """Consecutive runs of a table's rows, with one set of types."""

    futures: list[Future]
    sizes: list[int]
    addresses: list[str]
    """Of the workers that should hold them."""

    @property
    def runs(self) -> list[Run]:
        return runs_of(self.sizes)

    def partitions(self, client: Client) -> Partitions:
        return Partitions(client, self.futures, self.sizes, [])

    def __add__(self, later: "Shares") -> "Shares":
        return Shares(
            self.futures + later.futures, self.sizes + later.sizes, self.addresses + later.addresses
        )

    def __getitem__(self, part: slice) -> "Shares":
        return Shares(self.futures[part], self.sizes[part], self.addresses[part])


def _narrow(_where: Where, owner: Features | Scorer, table: Table, part: object) -> Frame:
    """The other columns may hold anything, and need not travel."""
    with blaming(f'source "{table}"') if table else contextlib.nullcontext():
        return Frame(Frame._wrap(as_frame(part, needs_of(owner, table))), device="cpu")


def passes_of(owner: Features | Scorer, where: Where) -> Passes:
    return Passes(placed(owner, where.device, where.n_jobs))


def _prepare(where: Where, owner: Any, table: Table, share: Frame) -> Frame:
    return passes_of(owner, where).prepare(table, share)


def _split(where: Where, owner: Any, *arguments: Any) -> list[Frame]:
    return passes_of(owner, where).split(*arguments)


def _compute(where: Where, owner: Any, *arguments: Any) -> list[Frame]:
    return passes_of(owner, where).compute(*arguments)


def _join(where: Where, owner: Any, *arguments: Any) -> Frame:
    return passes_of(owner, where).join(*arguments)


def _finish(where: Where, owner: Any, share: Frame) -> Frame | None:
    return passes_of(owner, where).finish(share)


def _ends_of(_where: Where, share: Frame, time: str | None) -> Frame:
    """Two rows, at its earliest and latest times."""
    if time is None or time not in share.columns or not len(share):
        return with_own_texts(share.head(1))
    times = Frame({"time": share[time]})
    ends = share.take([0, 0])
    ends[time] = concat(times.agg(time=f"{end}(time)") for end in ("min", "max"))["time"]
    return with_own_texts(ends)


class Shuffle:
    """Takes the tables of a set of features, or of a scorer, through all of its passes."""

    def __init__(self, tasks: Tasks, owner: Features | Scorer, sources: Sources) -> None:
        if not isinstance(sources, Mapping | None):
            raise InputError("sources must be a dict from names to tables")
        self.tasks, self._owner = tasks, owner
        self.sent = tasks.send(owner)
        """What stands for the owner among a task's arguments."""
        self.sources = {
            name: self.shares_of(table, name) for name, table in (sources or {}).items()
        }

    def _address(self, number: int) -> str:
        addresses = list(self.tasks.workers)
        return addresses[number % len(addresses)]

    def _count_for(self, rows: int) -> int:
        return max(len(self.tasks.workers), math.ceil(rows / _MOST_ROWS))

    def shares_of(self, data: object, table: Table = None) -> Shares:
        given = Partitions.of(self.tasks.client, data)
        narrowed = [
            self.tasks.submit(
                _narrow, self.sent, table, each, among=len(given.futures), computes=False
            )
            for each in given.futures
        ]
        parts = Partitions.of(self.tasks.client, narrowed)
        runs = deal(parts.sizes, self._count_for(parts.rows))
        addresses = list(map(self._address, range(len(runs))))
        futures = [
            parts.gathered(*each, is_tied=False) for each in zip(runs, addresses, strict=True)
        ]
        return Shares(futures, [run.stop - run.start for run in runs], addresses)

    def each(
        self,
        function: Callable[..., Any],
        shares: Shares,
        *arguments: object,
        beside: Shares | None = None,
    ) -> Shares:
        """Of `function(where, owner, *arguments, share, the same rows of beside)`."""
        rows = zip(*(each.futures for each in (shares, beside) if each), strict=True)
        submitted = [
            self._submit(function, shares, number, *arguments, *own, computes=True)
            for number, own in enumerate(rows)
        ]
        return dataclasses.replace(shares, futures=submitted)

    def _submit(
        self,
        function: Callable[..., Any],
        shares: Shares,
        number: int,
        *arguments: object,
        computes: bool,
    ) -> Future:
        """One that does not compute is told its first row, and so needs no help to number them."""
        return self.tasks.submit(
            function,
            self.sent,
            *arguments,
            among=len(shares.sizes),
            first_row=sum(shares.sizes[:number]) if computes else 0,
            address=shares.addresses[number],
            computes=computes,
        )

    def _ends(self, shares: Shares, time: str | None) -> Frame:
        ends = [
            self.tasks.submit(_ends_of, each, time, among=1, computes=False)
            for each in shares.futures
        ]
        return concat(results_of(self.tasks.client, ends))

    def _review(self, events: Shares, history: Shares | None) -> None:
        """One process checks the tables' types, and warns of what their times leave uncovered. It
        would say the same of their first and last rows."""
        owner, time = self._owner, self._owner.time
        ends = self._ends(events, time)
        sources = {
            name: self._ends(shares, owner.source_times.get(name, time))
            for name, shares in self.sources.items()
        }
        if isinstance(owner, Features):
            placed(owner, "cpu", 1).transform(ends, sources=sources)
        elif is_fitted(owner):
            earlier = history and self._ends(history, time)
            placed(owner, "cpu", 1).predict(ends, history=earlier, sources=sources)
        elif sources or owner.sources:
            passes = Passes(placed(owner, "cpu", 1))
            own = {name: passes.prepare(name, rows) for name, rows in sources.items()}
            features = Features(owner.expressions, time=time, source_times=owner.source_times)
            placed(features, "cpu", 1).transform(passes.prepare(None, ends), sources=own)

    def _run_pass(self, passes: Passes, number: int, tables: Mapping[Table, Shares]) -> Shares:
        """The asking table, with the pass's columns."""
        tasks, names = self.tasks, passes.tables(number)
        asker = tables[names[0]]
        rows = sum(sum(tables[name].sizes) for name in names)
        groups = self._count_for(rows) if passes.has_key(number) else 1

        def split(name: Table, place: int) -> list[Future]:
            shares = tables[name]
            arguments = number, name, shares.futures[place], shares.runs[place].start, groups
            return tasks.items(
                self._submit(_split, shares, place, *arguments, computes=False), groups
            )

        parts = [[split(name, i) for i in range(len(tables[name].sizes))] for name in names]
        ends = [run.stop for run in asker.runs]
        results = []
        for group in range(groups):
            own = [[by_group[group] for by_group in table] for table in parts]
            computed = tasks.submit(
                _compute, self.sent, number, own, ends, among=groups, address=self._address(group)
            )
            results.append(tasks.items(computed, len(ends)))
        joined = [
            self._submit(
                _join,
                asker,
                i,
                number,
                share,
                run.start,
                [each[i] for each in results],
                computes=False,
            )
            for i, (share, run) in enumerate(zip(asker.futures, asker.runs, strict=True))
        ]
        return dataclasses.replace(asker, futures=joined)

    def features(self, events: Shares, history: Shares | None = None) -> Shares:
        """Those of the events. Windows also see the history, as if its rows came first."""
        self._review(events, history)
        tables: dict[Table, Shares] = {None: history + events if history else events}
        tables |= self.sources.items()
        tables = {name: self.each(_prepare, shares, name) for name, shares in tables.items()}
        passes = Passes(placed(self._owner, "cpu", 1))
        for number in range(len(passes)):
            tables[passes.tables(number)[0]] = self._run_pass(passes, number, tables)
        return self.each(_finish, tables[None][-len(events.sizes) :])
