"""train and cv."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from risq._arguments import whole_number
from risq._models.summary import summarize
from risq._models.training import Schedule, Training, train_rounds
from risq._native import FilePath
from risq._warnings import quiet
from risq.callback import Log, TrainingCallback
from risq.errors import InputError
from risq.xgboost._params import Params, collected
from risq.xgboost._tables import as_table
from risq.xgboost._tasks import Evals, Function, checked, task_for
from risq.xgboost.booster import Booster
from risq.xgboost.data import DMatrix


def _one_metric(custom_metric: Function | None, feval: Function | None) -> Function | None:
    if custom_metric is not None and feval is not None:
        raise InputError("give custom_metric or its older form feval, not both")
    return custom_metric or feval


def train(
    params: Params,
    dtrain: DMatrix,
    num_boost_round: int = 10,
    evals: Evals | None = None,
    obj: Function | None = None,
    feval: Function | None = None,
    maximize: bool | None = None,
    early_stopping_rounds: int | None = None,
    evals_result: Log | None = None,
    verbose_eval: int | None = True,
    xgb_model: FilePath | bytearray | Booster | None = None,
    callbacks: Sequence[TrainingCallback] | None = None,
    custom_metric: Function | None = None,
) -> Booster:
    """`feval` is given margins. `custom_metric` is given predictions, or margins with `obj`."""
    booster = Booster(params, model_file=xgb_model)
    metric = _one_metric(custom_metric, feval)
    task, booster._settings = task_for(
        dtrain, booster._settings, booster._noted_so_far(), evals, obj, metric, feval is not None
    )
    schedule = Schedule(
        num_boost_round, callbacks or (), early_stopping_rounds, maximize, verbose_eval or 0
    )
    result, log, _device = booster._train(task, schedule)
    if evals_result is not None:
        evals_result.update(log)
    return result


class _Folds:
    """Boosters that train in step. It is the model that the callbacks of cv are given."""

    has_stopped = False

    def __init__(self) -> None:
        self.boosters: list[Booster] = []
        self.trainings: list[Training] = []
        self.log: Log = {}

    def advance(self) -> None:
        for training in self.trainings:
            training.advance()
        for data, metrics in self.trainings[0].log.items():
            for metric in metrics:
                scores = [each.log[data][metric][-1] for each in self.trainings]
                (mean,), (deviation,), _ = summarize([scores])
                history = self.log.setdefault(data, {}).setdefault(metric, [])
                history.append((float(mean), float(deviation)))

    def num_boosted_rounds(self) -> int:
        return self.boosters[0].num_boosted_rounds()

    def attr(self, key: str) -> str | None:
        return self.boosters[0].attr(key)

    def set_attr(self, **attributes: object) -> None:
        for booster in self.boosters:
            booster.set_attr(**attributes)

    def set_param(self, params: Params | str, value: object = None) -> None:
        for booster in self.boosters:
            booster.set_param(params, value)


def _splits(
    dtrain: DMatrix, nfold: int, stratified: bool, folds: Any, shuffle: bool, seed: int
) -> list[tuple[Any, Any]]:
    """The rows to train on and to test on, for each fold. They are drawn by the libraries that
    XGBoost draws them with, so that a script keeps its folds."""
    rows = dtrain.num_row()
    if folds is None and not 2 <= whole_number(nfold, "nfold") <= rows:
        raise InputError(f"nfold must be from 2 to the number of rows, not {nfold}")
    if folds is None and stratified:
        from sklearn.model_selection import StratifiedKFold

        folds = StratifiedKFold(nfold, shuffle=shuffle, random_state=seed if shuffle else None)
    if folds is not None:
        pairs = (
            folds.split(np.empty((rows, 0)), dtrain.get_label())
            if hasattr(folds, "split")
            else folds
        )
        if not (listed := list(pairs)):
            raise InputError("folds is empty")
        return listed
    order = np.random.RandomState(seed).permutation(rows) if shuffle else np.arange(rows)
    parts = np.array_split(order, nfold)
    return [(np.concatenate(parts[:k] + parts[k + 1 :]), parts[k]) for k in range(nfold)]


def _table_of(log: Log, rounds: int | None, as_pandas: bool) -> Any:
    columns = {
        f"{data}-{metric}-{statistic}": [scores[place] for scores in history[:rounds]]
        for data, metrics in log.items()
        for metric, history in metrics.items()
        for place, statistic in enumerate(("mean", "std"))
    }
    return as_table(columns, as_pandas)


def cv(
    params: Params,
    dtrain: DMatrix,
    num_boost_round: int = 10,
    nfold: int = 3,
    stratified: bool = False,
    folds: Any = None,
    metrics: str | Sequence[str] = (),
    obj: Function | None = None,
    feval: Function | None = None,
    maximize: bool | None = None,
    early_stopping_rounds: int | None = None,
    fpreproc: Callable[..., tuple[DMatrix, DMatrix, Params]] | None = None,
    as_pandas: bool = True,
    verbose_eval: int | None = None,
    show_stdv: bool = True,
    seed: int = 0,
    callbacks: Sequence[TrainingCallback] | None = None,
    shuffle: bool = True,
    custom_metric: Function | None = None,
) -> Any:
    """The mean and deviation of each metric over the folds, a row a round, up to the best."""
    values = dict(params) if isinstance(params, Mapping) else collected(params)
    if metrics:
        values["eval_metric"] = metrics
    metric = _one_metric(custom_metric, feval)
    schedule = Schedule(
        num_boost_round,
        callbacks or (),
        early_stopping_rounds,
        maximize,
        verbose_eval or 0,
        show_stdv,
    )
    if any(getattr(each, "save_best", False) for each in schedule.callbacks):
        raise InputError("cv returns no model, so EarlyStopping cannot have save_best")
    together = _Folds()
    for rows in _splits(checked(dtrain, "dtrain"), nfold, stratified, folds, shuffle, seed):
        fold = (dtrain.slice(rows[0]), dtrain.slice(rows[1]), dict(values))
        fitted, tested, own = fpreproc(*fold) if fpreproc else fold
        booster = Booster(own)
        settings = booster._settings.replacing(n_estimators=max(num_boost_round, 1))
        evals = [(fitted, "train"), (tested, "test")]
        with quiet(settings.is_quiet):
            started = task_for(fitted, settings, None, evals, obj, metric, feval is not None)
            together.trainings.append(booster._start(*started))
        together.boosters.append(booster)
    train_rounds(together, schedule, schedule.all_callbacks(False, True), together)
    best = together.attr("best_iteration")
    is_cut = best is not None and together.num_boosted_rounds() < num_boost_round
    return _table_of(together.log, int(best or 0) + 1 if is_cut else None, as_pandas)
