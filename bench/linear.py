"""Linear and logistic regression against PyTorch on the card, and scikit-learn on the CPU.

The input is the standardised table, in float32. A time counts only if the predictions are those of
scikit-learn's float64 fit, run to convergence.
"""

import functools
import importlib
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import sklearn
from sklearn import linear_model

import risq
from harness import Bench, Comparison, on_card

ROWS, COLUMNS = 500_000, 300
MODELS: dict[str, dict[str, Any]] = {
    "LinearRegression": {},
    "Ridge": {},
    "Lasso": {"alpha": 0.001},
    "LogisticRegression": {},
}
CONVERGED: dict[str, dict[str, Any]] = {
    "Lasso": {"tol": 1e-10, "precompute": True},
    "LogisticRegression": {"tol": 1e-9},
}
MOST_GAP = {"LogisticRegression": 1e-3}
USUAL_MOST_GAP = 1e-8


def torch_linear(torch: Any, x: Any, y: Any) -> Any:
    return torch.linalg.solve((x.T @ x).double(), (x.T @ y).double())


def torch_logistic(torch: Any, x: Any, y: Any) -> Any:
    weights = torch.zeros(x.shape[1] + 1, device="cuda", requires_grad=True)
    solver = torch.optim.LBFGS(
        [weights], max_iter=100, tolerance_grad=1e-4, line_search_fn="strong_wolfe"
    )

    def measure() -> Any:
        solver.zero_grad()
        margins = x @ weights[:-1] + weights[-1]
        loss = torch.nn.functional.binary_cross_entropy_with_logits(margins, y)
        loss = loss + (weights[:-1] ** 2).sum() / (2 * len(x))
        loss.backward()
        return loss

    solver.step(measure)
    return weights


ON_CARD: dict[str, tuple[Callable[..., Any], float]] = {
    "LinearRegression": (torch_linear, 0.7),
    "LogisticRegression": (torch_logistic, 2),
}


def predictions(model: Any, x: Any) -> Any:
    return model.predict_proba(x)[:, 1] if hasattr(model, "classes_") else model.predict(x)


class Case:
    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.x, self.y = bench.standardised_table(ROWS, COLUMNS)
        self._expected: dict[str, Any] = {}

    def judge(self, name: str, ours: Any) -> tuple[bool, str]:
        if name not in self._expected:
            wide = self.x.astype(np.float64)
            peer = getattr(linear_model, name)(**MODELS[name], **CONVERGED.get(name, {}))
            self._expected[name] = predictions(peer.fit(wide, self.y.astype(np.float64)), wide)
        gap = np.abs(predictions(ours, self.x) - self._expected[name]).max()
        return gap <= MOST_GAP.get(name, USUAL_MOST_GAP), f"within {gap:.1e} of float64"

    def on_card(self, name: str) -> None:
        if not self.bench.wants(workload := f"GPU {name}", on_gpu=True):
            return
        torch = importlib.import_module("torch")
        fit_peer, required = ON_CARD[name]
        given = on_card(self.x, self.y)
        ours = self.bench.time(lambda: getattr(risq, name)(**MODELS[name]).fit(*given))
        peer = self.bench.time(functools.partial(fit_peer, torch, *map(torch.from_dlpack, given)))
        figures = ours.seconds, f"PyTorch {torch.__version__}", peer.seconds, required
        self.bench.record(Comparison(workload, *figures, *self.judge(name, ours.result)))

    def on_cpu(self, name: str) -> None:
        if not self.bench.wants(workload := f"CPU {name}", on_gpu=False):
            return
        given, options = (self.x, self.y), MODELS[name]
        ours = self.bench.time(lambda: getattr(risq, name)(**options, device="cpu").fit(*given))
        peer = self.bench.time(lambda: getattr(linear_model, name)(**options).fit(*given))
        figures = ours.seconds, f"scikit-learn {sklearn.__version__}", peer.seconds, 1
        self.bench.record(Comparison(workload, *figures, *self.judge(name, ours.result)))


def main() -> int:
    bench = Bench(__doc__, can_scale=True)
    case = Case(bench)
    for name in ON_CARD:
        case.on_card(name)
    for name in MODELS:
        case.on_cpu(name)
    return bench.finish()


if __name__ == "__main__":
    sys.exit(main())
