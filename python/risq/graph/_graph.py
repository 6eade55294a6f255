"""The graph and its algorithms."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self

from risq._arguments import as_list, checked_flag, checked_seed, real_number, whole_number
from risq._frames.convert import Needs, as_column, as_frame, is_constant, is_from
from risq._frames.rows import Names
from risq._native import (
    Handle,
    call,
    create,
    device_name,
    encode,
    encode_all,
    encode_optional,
    ffi,
    lib,
    operation,
    with_defaults,
)
from risq._quoting import counted
from risq.errors import InputError
from risq.frame import Frame


def _ids(given: object, what: str) -> Handle:
    """From one id, or an array or any collection of them."""
    if is_constant(given):
        given = given.reshape(1) if hasattr(given, "reshape") else [given]
    elif isinstance(given, Iterable) and not hasattr(given, "__array__"):
        given = given if hasattr(given, "__dlpack__") else list(given)
    return as_column(given, what)


def _weighted_ids(given: Any, what: str) -> tuple[Handle, Handle]:
    if isinstance(given, Mapping) and all(map(is_constant, given.values())):
        return _ids(given.keys(), what), as_column(list(given.values()), what)
    if is_from(given, "pandas", "Series") and given.dtype.kind in "biuf":
        raise InputError(f"{what}: pass a Series of weights as to_dict(), or of ids as to_numpy()")
    if not isinstance(given, Mapping) and not hasattr(given, "columns"):
        return _ids(given, what), ffi.NULL
    table = Frame(given)
    if table.shape[1] == 1:
        return _ids(table, what), ffi.NULL
    if table.shape[1] != 2 or "node" not in table.columns:
        raise InputError(f'{what} must have the ids in a column "node", and one column of weights')
    return table["node"]._handle, as_column(table.drop("node"), what)


def _needs(source: str, target: str, weight: str) -> Needs:
    if weight.isidentifier():
        return Needs([source, target, weight])
    return Needs([source, target], lambda name: str(name) in weight)


def edge_options(
    source: str = "source",
    target: str = "target",
    weight: str | None = None,
    directed: bool = False,
    nodes: object = None,
) -> tuple[Handle, object]:
    """A risq_graph_options, and what must live as long as it is used."""
    if isinstance(nodes, str):
        raise InputError("nodes takes ids, such as a column's values, and not its name")
    options = with_defaults("graph")
    options.source, options.target = names = encode(source, "source"), encode(target, "target")
    options.weight = text = encode_optional(weight, "weight")
    options.directed = checked_flag(directed, "directed")
    options.nodes = ids = ffi.NULL if nodes is None else _ids(nodes, "nodes")
    return options, (names, text, ids)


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
        with operation(device, n_jobs):
            options, _kept = edge_options(source, target, weight, directed, nodes)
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
        """With those that have no edge."""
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
        """Whether an edge leads only from its source to its target."""
        return bool(self._info.directed)

    @property
    def weighted(self) -> bool:
        """Whether its edges have weights."""
        return bool(self._info.weighted)

    @property
    def device(self) -> str:
        """Where the graph is kept and analysed: "cpu" or "cuda:N"."""
        return device_name(self._info.device)

    def __repr__(self) -> str:
        kind = ("weighted " if self.weighted else "") + ("" if self.directed else "un") + "directed"
        size = f"{counted(self.n_nodes, 'node')}, {counted(self.n_edges, f'{kind} edge')}"
        return f"<Graph: {size}, on {self.device}>"

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError(
            "a Graph cannot be pickled. Keep its table, or edges(), and build it again."
        )

    def _table(self, function: Any, *arguments: object) -> Frame:
        with operation(self.device, self._n_jobs):
            return Frame._result(function, self._handle, *arguments)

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
        or a table of "node" and a weight.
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
        seed = checked_seed(random_state)
        return self._table(lib.risq_graph_louvain, real_number(resolution, "resolution"), seed)

    def modularity(
        self, partition: object, label: str = "community", *, resolution: float = 1
    ) -> float:
        """Of a table with a row for each node: its id in "node", and its group in `label`."""
        if isinstance(partition, list | tuple):
            raise InputError(f'pass the partition as a table of "node" and "{label}"')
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
