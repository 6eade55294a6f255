"""risq on Dask Distributed: many processes, cards or machines (docs/scaling.md)."""

import importlib.util

if not all(map(importlib.util.find_spec, ("dask", "distributed"))):
    raise ModuleNotFoundError(
        'working on several workers needs Dask: pip install "risq[dask]"', name="distributed"
    )

from risq.dask._cluster import local_cluster
from risq.dask._fitting import fit

__all__ = ["fit", "local_cluster"]
