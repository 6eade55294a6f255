"""UMAP."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np

from risq._models.distance import distance_named
from risq._models.examples import Examples
from risq._models.matrix_model import Projecting, Unlabelled
from risq._models.options import write_options
from risq._native import Handle, create, lib
from risq._warnings import warn
from risq.bins import table_of
from risq.errors import blaming
from risq.estimator import keep_parameters


class UMAP(Projecting, Unlabelled):
    """A layout in a few dimensions that keeps each row near its neighbours.

    One `random_state` gives one layout, with any number of threads, and None is 0. `init` is
    "spectral", "random", "pca", or an array with a start for each row.
    """

    _kind = "umap"

    def __init__(
        self,
        n_neighbors: int = 15,
        n_components: int = 2,
        metric: str = "euclidean",
        *,
        n_epochs: int | None = None,
        learning_rate: float = 1.0,
        init: object = "spectral",
        min_dist: float = 0.1,
        spread: float = 1.0,
        set_op_mix_ratio: float = 1.0,
        local_connectivity: float = 1.0,
        repulsion_strength: float = 1.0,
        negative_sample_rate: int = 5,
        a: float | None = None,
        b: float | None = None,
        random_state: int | np.random.RandomState | None = None,
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(locals())

    init: object
    metric: str

    def _model_options(self) -> dict[str, object]:
        word = self.init if isinstance(self.init, str) else "given"
        return super()._model_options() | {"init": word, "metric": distance_named(self.metric)}

    @classmethod
    def _parameters_for(cls, saved: Mapping[str, object]) -> Mapping[str, object] | None:
        epochs = None if saved["n_epochs"] == -1 else saved["n_epochs"]
        own = {"n_epochs": epochs, "a": saved["a"] or None, "b": saved["b"] or None}
        return super()._parameters_for({**saved, **own})

    def _learn(self, examples: Examples) -> Handle:
        if isinstance(self.init, str):
            return super()._learn(examples)
        with blaming("init"):
            start = table_of(self.init, self._absent).frame
        options = write_options(self._kind, self._options_for(examples))
        return create("model", lib.risq_umap_fit_from, options, examples.struct, start, main=True)

    @cached_property
    def embedding_(self) -> Any:
        """The training rows' coordinates."""
        return self._by_row("embedding")

    @cached_property
    def graph_(self) -> Any:
        """How surely each two training rows are neighbours, as a SciPy matrix on the host."""
        from scipy import sparse

        parts = tuple(self._vector(f"graph_{name}") for name in ("weights", "neighbors", "starts"))
        rows = len(parts[-1]) - 1
        return sparse.csr_matrix(parts, shape=(rows, rows)).sorted_indices()

    @property
    def a_(self) -> float:
        """With `b_`, gives two rows' likeness in the layout: 1 / (1 + a distance^(2b))."""
        return float(self._vector("curve")[0])

    @property
    def b_(self) -> float:
        """The exponent of the curve that `a_` describes."""
        return float(self._vector("curve")[1])

    def fit(self, X: object, y: object = None) -> Self:  # type: ignore[override]
        """`y` is there for pipelines. Unlike umap-learn, this does not read it, and warns."""
        if y is not None:
            warn(
                "UMAP does not read y: this layout is unsupervised, where umap-learn's would not be"
            )
        return super().fit(X)

    def fit_transform(self, X: object, y: object = None) -> Any:
        """A copy of `embedding_`."""
        return self.fit(X, y)._by_row("embedding")
