"""XGBoost's matrices, objectives and metrics as a Task for the training loop."""

import dataclasses
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from risq._frames.handles import names_of
from risq._models import c_model
from risq._models.orders import as_notes
from risq._models.training import Task
from risq._native import Handle, lib
from risq.errors import InputError
from risq.xgboost._codes import orders_after
from risq.xgboost._params import Parameters
from risq.xgboost._results import on_host
from risq.xgboost.data import DMatrix

Function: TypeAlias = Callable[[Any, DMatrix], Any]
Evals: TypeAlias = Iterable[tuple[DMatrix, str]]


def checked(matrix: object, what: str) -> DMatrix:
    if not isinstance(matrix, DMatrix):
        raise TypeError(f"{what} must be a risq.xgboost.DMatrix, not {type(matrix).__name__}")
    return matrix


def labelled(matrix: object, what: str) -> DMatrix:
    if not (found := checked(matrix, what))._examples.labels:
        raise InputError(f"{what} has no label. Give it one with label= or set_label.")
    return found


def named_scores(result: Any) -> list[tuple[str, float]]:
    scores = result if isinstance(result, list) else [result]
    if not all(isinstance(each, tuple | list) and len(each) == 2 for each in scores):
        raise InputError(f"a custom metric must return (name, score), not {result!r:.80}")
    return scores


def by_name(evals: Evals | None) -> dict[str, DMatrix]:
    pairs = list(evals or ())
    matrices = {name: labelled(matrix, f'"{name}" in evals') for matrix, name in pairs}
    if len(matrices) < len(pairs):
        raise InputError("two of evals have the same name")
    return matrices


def for_training(settings: Parameters, has_own_objective: bool) -> Parameters:
    """With XGBoost's defaults, where they are not the engine's."""
    has_classes = int(str(settings.options.get("num_class", 0))) > 1
    defaults: dict[str, object] = {
        "objective": "multi:softmax" if has_classes else "reg:squarederror"
    }
    if has_own_objective:
        defaults["base_score"] = 0.5
    return dataclasses.replace(settings, options={**defaults, **settings.options})


def task_for(
    dtrain: DMatrix,
    settings: Parameters,
    earlier: Handle | None,
    evals: Evals | None = None,
    obj: Function | None = None,
    metric: Function | None = None,
    metric_takes_margins: bool = False,
) -> tuple[Task, Parameters]:
    settings = for_training(settings, obj is not None)
    bins, settings = labelled(dtrain, "dtrain")._for_training(settings)
    wanted = (
        c_model.wanted_by(earlier) if earlier else c_model.Wanted(names_of(dtrain._table.frame))
    )
    orders = orders_after(dtrain._table, earlier)
    examples = dtrain._examples_for(wanted, orders, earlier)
    if bins and examples is dtrain._examples:
        examples = dataclasses.replace(examples, bins=bins)
    matrices = by_name(evals)
    watched = {
        name: examples if matrix is dtrain else matrix._examples_for(wanted, orders, earlier)
        for name, matrix in matrices.items()
    }
    task = Task(examples, watched, notes=as_notes(orders))
    if obj is not None:
        task = dataclasses.replace(task, objective=lambda margins: obj(on_host(margins), dtrain))
    if metric is None:
        return task, settings
    output = lib.RISQ_OUTPUT_MARGIN if obj or metric_takes_margins else plain_output(settings)
    return dataclasses.replace(
        task,
        metric=lambda name, frame: named_scores(metric(on_host(frame), matrices[name])),
        metric_output=output,
    ), settings


def plain_output(settings: Parameters) -> int:
    is_class = settings.options.get("objective") == "multi:softmax"
    return int(lib.RISQ_OUTPUT_CLASS if is_class else lib.RISQ_OUTPUT_PREDICTION)
