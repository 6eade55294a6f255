"""risq on Dask Distributed: many processes, cards or machines (docs/scaling.md)."""

import importlib.util

if not all(map(importlib.util.find_spec, ("dask", "distributed"))):
    raise ModuleNotFoundError(
        'working on several workers needs Dask: pip install "risq[dask]"', name="distributed"
    )

from risq.dask._api import fit, predict, predict_proba, reasons, transform
from risq.dask._cluster import local_cluster
from risq.dask._simulation import credit_loss, price, value_at_risk

__all__ = [
    "credit_loss",
    "fit",
    "local_cluster",
    "predict",
    "predict_proba",
    "price",
    "reasons",
    "transform",
    "value_at_risk",
]
