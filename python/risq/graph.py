"""Graphs of accounts, devices or anything else with an id. docs/graphs.md gives the rules."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, Self

from risq._convert import Needs, as_column, as_frame, is_constant, is_from
from risq._joins import Tolerance, spelled_span
from risq._native import (
    Handle,
    call,
    create,
    device_name,
    encode,
    encode_all,
    ffi,
    lib,
    operation,
    real_number,
    whole_number,
    with_defaults,
)
from risq._options import checked_flag, seed_of
from risq._rows import Names, as_list
from risq.errors import InputError, blaming
from risq.frame import Frame, concat

__all__ = ["Graph", "features_as_of"]


def _ids(given: object, what: str) -> Handle:
    """From one id, or an array or any collection of them."""
    if is_constant(given):
        given = given.reshape(1) if hasattr(given, "reshape") else [given]
    elif isinstance(given, Iterable) and not hasattr(given, "__array__"):
        given = given if hasattr(given, "__dlpack__") else list(given)
    return as_column(given, what)


def _weighted_ids(given: Any, what: str) -> tuple[Handle, Handle]:
    if isinstance(given, Mapping):
        return _ids(given.keys(), what), as_column(list(given.values()), what)
    if is_from(given, "pandas", "Series") and given.dtype.kind == "f":
        raise InputError(f"{what}: pass a Series of weights as to_dict(), or of ids as to_numpy()")
    if not hasattr(given, "columns") or given.shape[1] == 1:
        return _ids(given, what), ffi.NULL
    table = Frame(given)
    if table.shape[1] != 2:
        raise InputError(f"{what} must have a column of ids, and may have one of weights after it")
    ids, weights = (table[name]._handle for name in table)
    return ids, weights


def _needs(source: str, target: str, weight: str) -> Needs:
    if weight.isidentifier():
        return Needs([source, target, weight])
    return Needs([source, target], lambda name: str(name) in weight)


class Graph:
    """The graph whose edges are the rows of a table, which may be anything that Frame takes.

    `source` and `target` name columns of ids of any type. `weight` is a column or an expression.
    Repeated edges are one edge, with the sum of their weights if they have any. A row with a null
    id gives no edge. `nodes` are further ids, which need have no edge.

    Methods return a Frame with a row for each node, whose id is the column "node". It is on the
    device that the table was on, and has the same bits wherever it was computed.
    """

    def __init__(
        self,
        edges: object,
        source: str = "source",
        target: str = "target",
        *,
        weight: str | None = None,
        directed: bool = False,
        nodes: object = None,
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        options = with_defaults("graph")
        options.source, options.target = _names = encode(source, "source"), encode(target, "target")
        options.weight = _text = ffi.NULL if weight is None else encode(weight, "weight")
        options.directed = checked_flag(directed, "directed")
        with operation(device, n_jobs):
            options.nodes = _nodes = ffi.NULL if nodes is None else _ids(nodes, "nodes")
            frame = as_frame(edges, _needs(source, target, weight or ""))
            self._handle = create("graph", lib.risq_graph_create, frame, options, main=True)
        self._n_jobs = n_jobs

    @classmethod
    def from_shared(
        cls,
        table: object,
        node: str,
        by: Names,
        *,
        max_shared: int = 100,
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> Self:
        """Links the ids in the column `node` that occur with the same value in a column of `by`.

        The weight is the number of values that the two share. A value that more than `max_shared`
        nodes have, such as a public network's address, links none of them: `n_hubs` counts those.
        """
        names = as_list(by)
        columns = encode(node, "node"), encode_all(names, "a name in by"), len(names)
        cap = whole_number(max_shared, "max_shared")
        made = cls.__new__(cls)
        with operation(device, n_jobs):
            frame = as_frame(table, Needs([node, *names]))
            made._handle = create(
                "graph", lib.risq_graph_from_shared, frame, *columns, cap, main=True
            )
        made._n_jobs = n_jobs
        return made

    @property
    def _info(self) -> Any:
        return lib.risq_graph_describe(self._handle)

    @property
    def n_nodes(self) -> int:
        return int(self._info.nodes)

    @property
    def n_edges(self) -> int:
        """Without repeats."""
        return int(self._info.edges)

    @property
    def n_hubs(self) -> int:
        """How many values `from_shared` left out."""
        return int(self._info.hubs)

    @property
    def directed(self) -> bool:
        return bool(self._info.directed)

    @property
    def weighted(self) -> bool:
        return bool(self._info.weighted)

    @property
    def device(self) -> str:
        """Where the graph is kept and analysed: "cpu" or "cuda:N"."""
        return device_name(self._info.device)

    def __repr__(self) -> str:
        kind = ("weighted " if self.weighted else "") + ("" if self.directed else "un") + "directed"
        return f"<Graph: {self.n_nodes:,} nodes, {self.n_edges:,} {kind} edges, on {self.device}>"

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError(
            "a Graph cannot be pickled. Keep its table, or edges(), and build it again."
        )

    def _table(self, function: Any, *arguments: object) -> Frame:
        with operation(self.device, self._n_jobs) as usage:
            made = Frame._wrap(create("frame", function, self._handle, *arguments, main=True))
        made.computed_on, made._n_jobs = usage.device, self._n_jobs
        return made

    def edges(self) -> Frame:
        """A row for each edge: "source", "target" and, if it has them, "weight"."""
        return self._table(lib.risq_graph_edges)

    def degree(self) -> Frame:
        """Its "degree"; if directed also "in_degree" and "out_degree"; and if weighted the sums
        "strength", "in_strength" and "out_strength". A loop counts twice."""
        return self._table(lib.risq_graph_degree)

    def components(self) -> Frame:
        """Its "component", numbered from 0, and "component_size", whatever the directions."""
        return self._table(lib.risq_graph_components)

    def bfs(
        self,
        sources: object,
        *,
        max_depth: int | None = None,
        direction: Literal["out", "in", "both"] = "out",
    ) -> Frame:
        """Its "distance" in edges from the nearest of `sources`, one id or many, and its "parent"
        on such a path. Both are null where the search did not reach."""
        options = with_defaults("graph_bfs")
        options.direction = _text = encode(direction, "direction")
        if max_depth is not None:
            options.max_depth = whole_number(max_depth, "max_depth")
        return self._table(lib.risq_graph_bfs, _ids(sources, "sources"), options)

    def pagerank(
        self,
        damping: float = 0.85,
        *,
        personalization: object = None,
        tol: float = 1e-9,
        max_iter: int = 1000,
    ) -> Frame:
        """Its "pagerank". They sum to 1, and the last iteration changed them by `tol` in all.

        Walks start at any node, or at those of `personalization`: ids, a dict from ids to weights,
        or a table of those two columns.
        """
        options = with_defaults("graph_pagerank")
        options.damping, options.tol = real_number(damping, "damping"), real_number(tol, "tol")
        options.max_iter = whole_number(max_iter, "max_iter")
        if personalization is not None:
            _columns = _weighted_ids(personalization, "personalization")
            options.personalization, options.personalization_weights = _columns
        return self._table(lib.risq_graph_pagerank, options)

    def louvain(self, resolution: float = 1, *, random_state: object = 0) -> Frame:
        """Its "community", numbered from 0, and "community_size". A greater `resolution` gives
        smaller communities."""
        seed = whole_number(0 if random_state is None else seed_of(random_state), "random_state")
        return self._table(lib.risq_graph_louvain, real_number(resolution, "resolution"), seed)

    def modularity(
        self, partition: object, label: str = "community", *, resolution: float = 1
    ) -> float:
        """Of a table with a row for each node: its id in "node", and its group in `label`."""
        table, result = Frame(partition), ffi.new("double *")
        columns = table["node"]._handle, table[label]._handle
        strength = real_number(resolution, "resolution")
        with operation(self.device, self._n_jobs):
            call(lib.risq_graph_modularity, self._handle, *columns, strength, result, main=True)
        return float(result[0])

    def cores(self) -> Frame:
        """Its "core" number: the k-core is the nodes with `core >= k`."""
        return self._table(lib.risq_graph_cores)

    def triangles(self) -> Frame:
        """The "triangles" through it, and "clustering": their share of its pairs of neighbours."""
        return self._table(lib.risq_graph_triangles)


_FEATURES: dict[str, Callable[[Graph], Frame]] = {
    "degree": Graph.degree,
    "components": lambda graph: graph.components().drop("component"),
    "pagerank": Graph.pagerank,
    "louvain": lambda graph: graph.louvain().drop("community"),
    "cores": Graph.cores,
    "triangles": Graph.triangles,
}


def _is_time(type_name: str) -> bool:
    return type_name.startswith(("date", "time"))


def _span(given: Tolerance, what: str, time_type: str) -> str:
    """A negative delay would read the future, and so would 7 meant as days and taken as seconds."""
    text = spelled_span(given)
    if _is_time(time_type):
        form, wanted = r"(\d+(\.\d+)?[a-z]+)+", 'a duration such as "7d"'
    else:
        form, wanted = r"\d+(\.\d+)?(e[+-]\d+)?", "a number, as the times are"
    if not isinstance(text, str) or not re.fullmatch(form, text):
        raise InputError(f"{what} must be {wanted}, 0 or more, not {given!r:.80}")
    return text


def _check_times(times: Frame, name: str, dates: list[object]) -> None:
    time_type = times["time"].type
    if time_type in ("text", "bool"):
        raise InputError(f'"{name}" holds {time_type}, not times or numbers. Cast it first.')
    if missing := len(times.filter("is_null(time)")):
        raise InputError(f'"{name}" is null in {missing:,} rows. Fill or drop them first.')
    for date in dates:
        with blaming(f"the date {date!r:.80}"):
            alone = _dated(Frame({"row": [0]}), date, time_type).drop_nulls()
            if len(alone) == 0 or _is_time(alone["as_of"].type) != _is_time(time_type):
                raise InputError(f'it cannot be compared with "{name}", which holds {time_type}')


def _dated(table: Frame, date: object, time_type: str) -> Frame:
    """With the date, which text may spell, in a column "as_of"."""
    dated = table[:]
    dated["as_of"] = date
    return dated.cast({"as_of": time_type}) if isinstance(date, str) else dated


def _near_fraud(graph: Graph, known: Frame) -> list[Frame]:
    """`known` has ids in "node". Those that the graph lacks are left out."""
    nodes = graph.degree()[["node"]]
    seeds = nodes.join(known.drop_duplicates(), "node")["node"]
    distances = graph.bfs(seeds, direction="both").select("node", fraud_distance="distance")
    if len(seeds) == 0:
        return [distances, nodes.with_columns(fraud_pagerank="0.0").cast({"fraud_pagerank": float})]
    return [distances, graph.pagerank(personalization=seeds).rename({"pagerank": "fraud_pagerank"})]


def features_as_of(
    events: object,
    dates: object,
    *,
    time: str = "time",
    window: Tolerance = None,
    features: Names = tuple(_FEATURES),
    fraud: str | None = None,
    delay: Tolerance = None,
    fraud_node: str | None = None,
    device: str = "auto",
    n_jobs: int | None = None,
    **links: Any,
) -> Frame:
    """For each date, the features of each node in the graph of the events strictly before it.

    `links` are the arguments of Graph (`source`, `target` ...) or, with `by`, of Graph.from_shared.
    `window` keeps only the events of that long before the date. The result has "node", "as_of" and
    the columns of the methods that `features` names. Join it to the events with `join_asof`.

    `fraud` is a condition on an event, which is known `delay` after it and then marks its id in
    `fraud_node` (by default `node`, or `source`). That adds "fraud_distance" and "fraud_pagerank".
    """
    names, all_dates = as_list(features), as_list(dates)
    if unknown := [name for name in names if name not in _FEATURES]:
        raise InputError(f"there is no feature {unknown[0]!r:.80}: choose from {list(_FEATURES)}")
    if not all_dates or not (names or fraud):
        raise InputError("pass at least one date, and at least one feature")
    if fraud is None and (delay is not None or fraud_node is not None):
        raise InputError("delay and fraud_node describe fraud=, which was not given")
    if fraud is not None and delay is None:
        raise InputError('fraud needs delay: how long it takes to become known, such as "7d"')
    given = Frame(events)
    table = Frame(given, device=device, n_jobs=n_jobs)
    times = table[[time]].rename({time: "time"})
    time_type = times["time"].type
    _check_times(times, time, all_dates)
    recent = "" if window is None else f" and time + {_span(window, 'window', time_type)} >= as_of"
    reported = "" if delay is None else f"time + {_span(delay, 'delay', time_type)} < as_of"
    build: Callable[..., Graph] = Graph.from_shared if links.keys() & {"node", "by"} else Graph

    def before(date: object, condition: str) -> Frame:
        return table.filter(_dated(times, date, time_type).select(holds=condition)["holds"])

    def snapshot(date: object) -> Frame:
        past = before(date, "time < as_of" + recent)
        graph = build(past, **links, device=device, n_jobs=n_jobs)
        parts = [_FEATURES[name](graph) for name in names]
        if fraud is not None:
            marked = fraud_node or links.get("node") or links.get("source", "source")
            known = before(date, reported).filter(fraud)
            parts += _near_fraud(graph, known[[marked]].rename({marked: "node"}))
        made = _dated(parts[0][["node"]], date, time_type)
        for part in parts:
            for name in part.columns[1:]:
                made[name] = part[name]
        return made

    return Frame(concat([snapshot(date) for date in all_dates]), device=given.device, n_jobs=n_jobs)
