"""What `risq train` and `risq demo` print."""

import dataclasses
import json
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

import risq
from risq._scoring.settings import SEARCH_SETTINGS
from risq.cli.terminal import print_table, printable

_METRIC_TITLES = {
    "auc": "AUC",
    "average_precision": "average precision",
    "ks": "KS",
    "log_loss": "log loss",
    "rmse": "RMSE",
    "mae": "MAE",
}


def _search_summary(scorer: risq.Scorer) -> dict[str, Any] | None:
    if (table := scorer.search_results) is None or (settings := scorer.search) is None:
        return None
    results = pa.table(table).to_pylist()
    best = {name: results[0][name] for name in settings if name not in SEARCH_SETTINGS}
    return {name: settings[name] for name in ("metric", "folds")} | {
        "best": best,
        "results": results,
    }


def _search_lines(search: Mapping[str, Any]) -> dict[str, str]:
    mean, deviation = (search["results"][0][name] for name in ("mean", "std"))
    return {
        "candidates": f"{len(search['results']):,}",
        **{f"best {name}": printable(str(value)) for name, value in search["best"].items()},
        f"{search['folds']}-fold {search['metric']}": f"{mean:.4f} +- {deviation:.4f}",
    }


def print_results(
    scorer: risq.Scorer, rows: int, seconds: Mapping[str, float], *, as_json: bool
) -> None:
    report: dict[str, Any] = dataclasses.asdict(scorer.report_)
    overview = {"device": scorer.device_, "rows": rows, "features": len(scorer.feature_names_)}
    search = _search_summary(scorer)
    if as_json:
        model = {"kind": scorer.kind, "calibration": scorer.calibration, "search": search}
        print(json.dumps(overview | report | model | {"seconds": seconds}, indent=2), flush=True)
        return
    lines = {"device": scorer.device_, "rows": f"{rows:,}", "features": f"{overview['features']:,}"}
    for part in ("train", "test"):
        lines[f"{part} rows"] = f"{report[f'{part}_rows']:,}"
        if report["train_positives"]:
            lines[f"{part} positives"] = f"{report[f'{part}_positives']:,}"
    lines["model"] = scorer.kind
    if search:
        lines |= _search_lines(search)
    if scorer.calibration:
        lines["model rows"] = f"{report['model_rows']:,}"
        lines[f"{scorer.calibration} calibration rows"] = f"{report['calibration_rows']:,}"
    for name, title in _METRIC_TITLES.items():
        if report[name] is not None:
            lines[f"test {title}"] = f"{report[name]:.4f}"
    print_table(lines | {f"seconds to {step}": f"{taken:.2f}" for step, taken in seconds.items()})
