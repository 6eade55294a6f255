"""Python code between rounds of boosting, with XGBoost's protocol (docs/xgboost.md)."""

import pickle
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from risq._arguments import whole_number
from risq._drafts import write_whole
from risq._native import FilePath
from risq._quoting import counted
from risq.errors import InputError

__all__ = [
    "EarlyStopping",
    "EvaluationMonitor",
    "LearningRateScheduler",
    "TrainingCallback",
    "TrainingCheckPoint",
]

Log: TypeAlias = dict[str, dict[str, list[Any]]]
"""[set][metric][round]. A value is a number, or in cross-validation (mean, deviation)."""

_HIGHER_IS_BETTER = re.compile(r"auc|ndcg|precision|(ks|map|pre)\b")
"""How such a metric's name starts. XGBoost too judges a user's own metric by its name."""


class TrainingCallback:
    """`model` is a risq.xgboost.Booster, and `epoch` counts this fit's rounds from 0."""

    EvalsLog: TypeAlias = Log

    def before_training(self, model: Any) -> Any:
        """What it returns is the model that the other calls are given."""
        return model

    def after_training(self, model: Any) -> Any:
        """What it returns is the result of the fit."""
        return model

    def before_iteration(self, model: Any, epoch: int, evals_log: Log) -> bool:
        """True ends the training."""
        return False

    def after_iteration(self, model: Any, epoch: int, evals_log: Log) -> bool:
        """True ends the training."""
        return False


def _named_or_last(choices: dict[str, Any], name: str | None, what: str) -> str:
    if not choices:
        raise InputError("early stopping needs an evaluation set and a metric")
    if name is not None and name not in choices:
        raise InputError(f'{what} is "{name}", which is not one of {", ".join(choices)}')
    return next(reversed(choices)) if name is None else name


class EarlyStopping(TrainingCallback):
    """Stops after `rounds` rounds that do not beat the best score by more than `min_delta`.

    By default the last metric on the last set decides. `save_best` drops the rounds after the best.
    """

    def __init__(
        self,
        rounds: int,
        metric_name: str | None = None,
        data_name: str | None = None,
        maximize: bool | None = None,
        save_best: bool = False,
        min_delta: float = 0.0,
    ) -> None:
        if not min_delta >= 0:
            raise InputError(f"min_delta must be 0 or more, not {min_delta!r}")
        self.rounds = whole_number(rounds, "the rounds of early stopping", least=1)
        self.metric_name = metric_name
        self.data_name = data_name
        self.maximize = maximize
        self.save_best = save_best
        self.min_delta = min_delta

    def before_training(self, model: Any) -> Any:
        """Forgets any earlier fit's best score."""
        self._best: float | None = None
        self._best_round = model.num_boosted_rounds()
        return model

    def after_iteration(self, model: Any, epoch: int, evals_log: Log) -> bool:
        """Notes a new best round in the model's attributes."""
        metrics = evals_log[_named_or_last(evals_log, self.data_name, "data_name")]
        name = _named_or_last(metrics, self.metric_name, "metric_name")
        latest = metrics[name][-1]
        score = latest[0] if isinstance(latest, tuple) else latest
        is_maximized = self.maximize
        if is_maximized is None:
            is_maximized = bool(_HIGHER_IS_BETTER.match(name))
        merit = score if is_maximized else -score
        this_round = model.num_boosted_rounds() - 1
        if self._best is None or merit - self.min_delta > self._best:
            self._best, self._best_round = merit, this_round
            model.set_attr(best_iteration=str(this_round), best_score=str(score))
        return bool(this_round - self._best_round >= self.rounds)

    def after_training(self, model: Any) -> Any:
        """With `save_best`, gives the model up to the best round."""
        if not self.save_best or self._best is None:
            return model
        best = model[: self._best_round + 1]
        best.set_attr(**model.attributes())
        return best


class EvaluationMonitor(TrainingCallback):
    """Prints the metrics of every `period`th round, and of the last."""

    def __init__(
        self,
        rank: int = 0,
        period: int = 1,
        show_stdv: bool = False,
        logger: Callable[[str], object] | None = None,
    ) -> None:
        if rank != 0:
            raise InputError(f"rank={rank!r} is not supported: there is one worker")
        self.period = whole_number(period, "period", least=1)
        self.show_stdv = show_stdv
        self.logger = logger
        self._unprinted: str | None = None

    def _text(self, score: Any) -> str:
        if not isinstance(score, tuple):
            return f"{score:.5f}"
        return f"{score[0]:.5f}+{score[1]:.5f}" if self.show_stdv else f"{score[0]:.5f}"

    def _print(self) -> None:
        if self._unprinted and self.logger:
            self.logger(self._unprinted + "\n")
        elif self._unprinted:
            print(self._unprinted, flush=True)
        self._unprinted = None

    def after_iteration(self, model: Any, epoch: int, evals_log: Log) -> bool:
        """Prints the round's metrics, if it is their turn."""
        scores = "".join(
            f"\t{data}-{metric}:{self._text(history[-1])}"
            for data, metrics in evals_log.items()
            for metric, history in metrics.items()
        )
        self._unprinted = scores and f"[{epoch}]{scores}"
        if epoch % self.period == 0:
            self._print()
        return False

    def after_training(self, model: Any) -> Any:
        """Prints the last round's metrics, if they have not been."""
        self._print()
        return model


class LearningRateScheduler(TrainingCallback):
    """As in XGBoost, the rate for an epoch is set after it, and so is used by the next."""

    def __init__(self, learning_rates: Callable[[int], float] | Sequence[float]) -> None:
        if not callable(learning_rates) and not hasattr(learning_rates, "__getitem__"):
            raise InputError("learning_rates must be a sequence, or a function of the epoch")
        self.learning_rates = learning_rates

    def after_iteration(self, model: Any, epoch: int, evals_log: Log) -> bool:
        """Sets this epoch's rate."""
        rates = self.learning_rates
        if not callable(rates) and epoch >= len(rates):
            raise InputError(
                f"learning_rates has {counted(len(rates), 'rate')}, and needs one a round"
            )
        model.set_param("learning_rate", rates(epoch) if callable(rates) else rates[epoch])
        return False


class TrainingCheckPoint(TrainingCallback):
    """Every `interval` rounds, writes NAME_ROUND.ubj, or with `as_pickle` NAME_ROUND.pkl."""

    default_format = "ubj"

    def __init__(
        self, directory: FilePath, name: str = "model", as_pickle: bool = False, interval: int = 100
    ) -> None:
        self.directory = directory
        self.name = name
        self.as_pickle = as_pickle
        self.interval = whole_number(interval, "interval", least=1)

    def after_iteration(self, model: Any, epoch: int, evals_log: Log) -> bool:
        """Writes the model, if it is this round's turn."""
        if epoch == 0 or epoch % self.interval:
            return False
        ending = "pkl" if self.as_pickle else self.default_format
        path = Path(self.directory, f"{self.name}_{model.num_boosted_rounds() - 1}.{ending}")
        if self.as_pickle:
            write_whole(path, pickle.dumps(model))
        else:
            model.save_model(path)
        return False
