"""Graph 500's R-MAT graphs (Chakrabarti, Zhan and Faloutsos, 2004), whose degrees are skewed."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

import risq
from risq.graph import Graph

QUADRANTS = (0.57, 0.19, 0.19, 0.05)
EDGES_A_NODE = 16
CHUNK = 1 << 18


def _draw(count: int, bits: int, seed: int) -> Any:
    rng = np.random.default_rng(seed)
    first, second, third, _ = np.cumsum(QUADRANTS, dtype=np.float32)
    ends = np.zeros((2, count), np.int32)
    for _ in range(bits):
        draws = rng.random(count, np.float32)
        ends <<= 1
        ends[0] |= draws >= second
        ends[1] |= (draws >= first) ^ (draws >= second) ^ (draws >= third)
    return ends


def rmat_edges(draws: int) -> dict[str, Any]:
    """What is left of so many draws without loops and repeats, in order. The nodes that have
    an edge are numbered from 0, at random."""
    bits = max(round(np.log2(draws / EDGES_A_NODE)), 2)
    with ThreadPoolExecutor() as pool:
        starts = range(0, draws, CHUNK)
        ends = np.hstack([*pool.map(lambda at: _draw(min(CHUNK, draws - at), bits, at), starts)])
    ends = ends[:, ends[0] != ends[1]]
    has_edge = np.zeros(1 << bits, bool)
    has_edge[ends.ravel()] = True
    numbers = np.zeros(1 << bits, np.int32)
    numbers[has_edge] = np.random.default_rng(0).permutation(has_edge.sum())
    table = risq.Frame({"source": numbers[ends[0]], "target": numbers[ends[1]]})
    edges = Graph(table).edges()
    return {name: edges[name].to_numpy() for name in edges}
