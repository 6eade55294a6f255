"""Graph algorithms on an R-MAT graph against the faster of NetworKit and igraph. Every side has
built its graph beforehand, and all get the same one: undirected, with no loops or repeats."""

import math
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import igraph
import networkit
import numpy as np

import risq
from harness import Bench, Comparison, Timing, in_seconds, peak_of
from risq.graph import Graph
from rmat import rmat_edges

EDGES = 1 << 26
TOL = 1e-9
SCOUT_EDGES = 1 << 19
MOST_LAG = 3


def networkit_pagerank(graph: Any) -> Any:
    ranks = networkit.centrality.PageRank(graph, 0.85, TOL)
    ranks.norm = networkit.centrality.Norm.L1_NORM
    return ranks.run().scores


def networkit_louvain(graph: Any) -> Any:
    return networkit.community.PLM(graph).run().getPartition().getVector


def later(result: Any, name: str) -> Callable[[], Any]:
    return lambda: getattr(result, name)


def ready(result: Any) -> Callable[[], Any]:
    return lambda: result


def same_groups(_graph: Graph, ours: Any, peers: Any) -> tuple[bool, str]:
    pairs = np.unique(ours.astype(np.int64) << 32 | peers.astype(np.int64))
    return len(pairs) == len(np.unique(ours)) == len(np.unique(peers)), f"{len(pairs):,} components"


def same_values(_graph: Graph, ours: Any, peers: Any) -> tuple[bool, str]:
    return np.allclose(ours, peers, 1e-12, 0), "every node"


def same_ranks(_graph: Graph, ours: Any, peers: Any) -> tuple[bool, str]:
    gap = np.abs(ours - peers).sum()
    return gap < 100 * TOL, f"ranks differ by {gap:.0e} in all"


def as_modular(graph: Graph, ours: Any, peers: Any) -> tuple[bool, str]:
    nodes = np.arange(graph.n_nodes)
    own, theirs = (graph.modularity({"node": nodes, "community": each}) for each in (ours, peers))
    return own >= 0.99 * theirs, f"modularity {own:.4f}; the peer's {theirs:.4f}"


@dataclass(frozen=True)
class Workload:
    """A peer returns a function that gives its values, so that listing them is off the clock."""

    name: str
    ours: Callable[[Graph], risq.Frame]
    column: str
    check: Callable[[Graph, Any, Any], tuple[bool, str]]
    peers: dict[str, Callable[[Any], Callable[[], Any]]]


WORKLOADS = [
    Workload(
        "components",
        Graph.components,
        "component",
        same_groups,
        {
            "NetworKit": lambda g: (
                networkit.components.ConnectedComponents(g).run().getPartition().getVector
            ),
            "NetworKit, parallel": lambda g: (
                networkit.components.ParallelConnectedComponents(g).run().getPartition().getVector
            ),
            "igraph": lambda g: later(g.connected_components(), "membership"),
        },
    ),
    Workload(
        "PageRank",
        lambda graph: graph.pagerank(tol=TOL),
        "pagerank",
        same_ranks,
        {"NetworKit": networkit_pagerank, "igraph": lambda g: ready(g.pagerank())},
    ),
    Workload(
        "cores",
        Graph.cores,
        "core",
        same_values,
        {
            "NetworKit": lambda g: networkit.centrality.CoreDecomposition(g).run().scores,
            "igraph": lambda g: ready(g.coreness()),
        },
    ),
    Workload(
        "triangles",
        Graph.triangles,
        "clustering",
        same_values,
        {
            "NetworKit": lambda g: (
                networkit.centrality.LocalClusteringCoefficient(g, turbo=True).run().scores
            ),
            "igraph": lambda g: ready(g.transitivity_local_undirected(mode="zero")),
        },
    ),
    Workload(
        "Louvain",
        Graph.louvain,
        "community",
        as_modular,
        {
            "NetworKit": networkit_louvain,
            "igraph": lambda g: later(g.community_multilevel(), "membership"),
        },
    ),
]


class Peers:
    """The peers' copies of one graph, each built when it is first needed."""

    def __init__(self, edges: dict[str, Any]) -> None:
        self._ends = edges["source"], edges["target"]
        self._graphs: dict[str, Any] = {}

    def graph_of(self, peer: str) -> Any:
        library = peer.partition(",")[0]
        if library not in self._graphs:
            nodes = int(self._ends[1].max()) + 1
            if library == "igraph":
                self._graphs[library] = igraph.Graph(nodes, np.column_stack(self._ends))
            else:
                self._graphs[library] = networkit.Graph(nodes)
                self._graphs[library].addEdges(tuple(e.astype(np.uint64) for e in self._ends))
        return self._graphs[library]


def contenders(work: Workload, scouts: Peers) -> list[str]:
    """Those that are not far behind on a small graph, since a serial peer takes many minutes."""
    seconds = dict.fromkeys(work.peers, math.inf)
    for peer, run in [*work.peers.items()] * 2:
        graph, start = scouts.graph_of(peer), time.perf_counter()
        run(graph)
        seconds[peer] = min(seconds[peer], time.perf_counter() - start)
    return [peer for peer in seconds if seconds[peer] <= MOST_LAG * min(seconds.values())]


def time_peers(bench: Bench, work: Workload, peers: Peers, scouts: Peers) -> tuple[str, Timing]:
    timings = {}
    for peer in contenders(work, scouts):
        run, graph, small = work.peers[peer], peers.graph_of(peer), scouts.graph_of(peer)
        timings[peer] = bench.time(partial(run, graph), warm_up=partial(run, small))
    return min(timings.items(), key=lambda item: item[1].seconds)


def build(bench: Bench, edges: dict[str, Any], device: str) -> Graph:
    frame = risq.Frame(edges, device=device)
    make = partial(Graph, frame, device=device)
    peak = f"; {peak_of(make)}" if device == "cuda" else ""
    timing = bench.time(make)
    print(f"{timing.result} built in {in_seconds(timing.seconds)}{peak}")
    return timing.result


def main() -> int:
    bench = Bench(__doc__, can_scale=True)
    edges = rmat_edges(bench.scaled(EDGES))
    peers, scouts = Peers(edges), Peers(rmat_edges(min(bench.scaled(EDGES), SCOUT_EDGES)))
    graphs: dict[str, Graph] = {}
    for work in WORKLOADS:
        fastest = None
        for name, device, required in bench.on_both(work.name, 20):
            graph = graphs[device] = graphs.get(device) or build(bench, edges, device)
            peer, timing = fastest = fastest or time_peers(bench, work, peers, scouts)
            run = partial(work.ours, graph)
            peak = f"; {peak_of(run)} beyond the graph" if device == "cuda" else ""
            ours = bench.time(run)
            values = ours.result[work.column].to_numpy(), np.asarray(timing.result())
            agrees, check = work.check(graph, *values)
            bench.record(
                Comparison(name, ours.seconds, peer, timing.seconds, required, agrees, check + peak)
            )
    return bench.finish()


if __name__ == "__main__":
    sys.exit(main())
