"""Steps that the commands share."""

import dataclasses
import json
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import pyarrow as pa

import risq
from risq._limits import MemoryLimit
from risq._quoting import quoted
from risq._scoring.notes import LIVE_NOTE, as_note
from risq._scoring.settings import SEARCH_SETTINGS
from risq._scoring.sources import (
    SourceOptions,
    input_of,
    reading_source,
    require_source,
    sources_as_notes,
)
from risq.cli.terminal import print_table, printable
from risq.errors import blaming
from risq.files.names import Plan
from risq.files.options import InputOptions, Use, uses_of
from risq.files.output import check_writable, output_format, stream_csv, write_pieces
from risq.files.paths import find_files
from risq.files.tables import read_settled
from risq.job import Job

Reader: TypeAlias = Callable[[str, InputOptions, Plan], tuple[Any, InputOptions]]
"""Like read_settled, which on workers gives partitions."""

_METRIC_TITLES = {
    "auc": "AUC",
    "average_precision": "average precision",
    "ks": "KS",
    "log_loss": "log loss",
    "rmse": "RMSE",
    "mae": "MAE",
}


def prepare_machine(device: str, threads: int | None) -> None:
    """Finds out before the data is read whether the device can be had."""
    risq.Frame({}, device=device)
    if threads is not None:
        pa.set_cpu_count(threads)


def check_output(output: Path, *sources: Path | str | None) -> None:
    inputs = [file for source in sources if source is not None for file in find_files(str(source))]
    check_writable(output, inputs)


def check_table_output(output: Path | None, *sources: Path | str | None) -> None:
    if output is not None:
        output_format(output)
        check_output(output, *sources)


def scorer_for(
    job: Job, device: str, threads: int | None, memory_limit: MemoryLimit = None
) -> risq.Scorer:
    if job.label is None:
        raise risq.InputError('the job needs a label, such as label = "fraud".')
    scorer = risq.Scorer(
        job.features,
        job.model,
        label=job.label,
        time=job.time,
        source_times=job.source_times,
        id=job.id,
        weight=job.weight,
        keep_columns=job.keep_columns,
        ignore=job.ignore,
        categories=job.categories,
        outcome_delay=job.outcome_delay,
        outcome_columns=job.outcome_columns,
        outcome_defaults=job.outcome_defaults,
        train_where=job.train_where,
        test_where=job.test_where,
        hold_out=True,
        random_state=job.seed,
        search=job.search,
        calibration=job.calibration,
        calibration_share=job.calibration_share,
        thresholds=job.thresholds,
        notes=job.input.as_notes() | sources_as_notes(job.sources) | as_note(LIVE_NOTE, job.live),
        memory_limit=memory_limit,
        device=device,
        n_jobs=threads,
    )
    for name in job.sources:
        with blaming(f"[sources.{name}]"):
            require_source(name, scorer.sources)
    return scorer


def load_scorer(model: Path, device: str, threads: int | None) -> risq.Scorer:
    scorer = risq.load(model, device=device, n_jobs=threads)
    if not isinstance(scorer, risq.Scorer):
        raise risq.InputError(
            f"{model}: it holds a bare estimator. Save a risq.Scorer to use it here."
        )
    return scorer


def check_sources(scorer: risq.Scorer, paths: Mapping[str, str], *, needs_all: bool = True) -> None:
    for name, path in paths.items():
        with blaming("--source"):
            require_source(name, scorer.sources)
        with reading_source(name):
            find_files(path)
    for name in scorer.sources if needs_all else ():
        if name not in paths:
            raise risq.InputError(
                f"the features read the source {quoted(name)}. Pass --source {name}=PATH."
            )


def read_sources(
    scorer: risq.Scorer, paths: Mapping[str, str], *, is_fitted: bool, read: Reader = read_settled
) -> dict[str, pa.Table]:
    return {
        name: _read_source(scorer, name, path, read, is_fitted=is_fitted)[0]
        for name, path in paths.items()
    }


def _read_source(
    scorer: risq.Scorer, name: str, path: str, read: Reader, *, is_fitted: bool
) -> tuple[pa.Table, InputOptions]:
    uses = uses_of(scorer.sources[name], scorer.source_times[name])
    if is_fitted:
        _mark_keys(uses, scorer, name)
    with reading_source(name):
        return read(path, input_of(scorer.notes, name), _fixed_plan(uses))


def read_for_training(
    job: Job,
    scorer: risq.Scorer,
    data: str,
    paths: Mapping[str, str],
    amount: str | None = None,
    read: Reader = read_settled,
) -> tuple[pa.Table, dict[str, pa.Table], Job]:
    """The events, the sources, and the job with the input options that their files settled."""
    fitting = fitting_plan(scorer, scorer.inputs, job)

    def plan(names: list[str]) -> dict[str, Use]:
        uses = dict(fitting(names))
        if amount is not None:
            uses.setdefault(amount, Use.NUMBER)
        return uses

    events, settled = read(data, job.input, plan)
    tables, sources = {}, dict(job.sources)
    for name, path in paths.items():
        given = sources.get(name, SourceOptions())
        tables[name], options = _read_source(scorer, name, path, read, is_fitted=False)
        if options != given.input:
            sources[name] = given._replace(input=options)
    return events, tables, dataclasses.replace(job, input=settled, sources=sources)


def _fixed_plan(uses: Mapping[str, Use]) -> Plan:
    return lambda _names: uses


def _mark_keys(uses: dict[str, Use], scorer: risq.Scorer, source: str | None) -> None:
    """A column that is only compared is read as it was in training."""
    if compared := {name for name, use in uses.items() if use & (Use.MATCHED | Use.TEXT)}:
        live = scorer.live(device="cpu")
        for name, field in (live.fields if source is None else live.sources[source]).items():
            if name in compared and field.kind == "key":
                uses[name] |= Use.WAS_KEY


def fitting_plan(scorer: risq.Scorer, inputs: Mapping[str, int], job: Job) -> Plan:
    """The inputs, and every column that the scorer keeps.

    Other columns that the job names are asked for only if absent, so that a misspelling shows,
    and so that an outcome under a header in another case is not kept as a feature.
    """
    in_sources = {name for columns in scorer.sources.values() for name in columns}
    categories = [name for name in job.categories if name not in in_sources]
    named = [*job.ignore, *categories, *([] if job.time is None else [job.time])]

    def plan(names: list[str]) -> dict[str, Use]:
        uses = {name: Use.FEATURE | Use.KEPT for name in names if scorer.keeps(name)}
        for name, use in uses_of(inputs, scorer.time).items():
            uses[name] = uses.get(name, Use.ANY) | use
        for name in uses.keys() & job.categories:
            uses[name] |= Use.CATEGORY
        absent = {name: Use.OPTIONAL for name in scorer._named_columns() if name not in names}
        return absent | uses | {name: Use.ANY for name in named if name not in names}

    return plan


def scoring_plan(scorer: risq.Scorer, *, needs_id: bool) -> Plan:
    """Outcomes may not be known yet, so their columns may be absent."""

    def is_optional(name: str) -> bool:
        return scorer.is_outcome(name) or (name == scorer.id and not needs_id)

    uses = uses_of(scorer.inputs, scorer.time)
    _mark_keys(uses, scorer, None)
    return _fixed_plan(
        {name: use | Use.OPTIONAL if is_optional(name) else use for name, use in uses.items()}
    )


def emit(table: pa.Table, output: Path | None) -> None:
    emit_pieces([table], output)


def emit_pieces(pieces: Iterable[pa.Table], output: Path | None) -> None:
    if output is not None:
        write_pieces(pieces, output)
        return
    stream_csv(pieces, pa.PythonFile(sys.stdout.buffer, mode="w"))
    sys.stdout.buffer.flush()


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
