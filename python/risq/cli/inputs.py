"""Which columns of its files a scorer reads and as what, and the reading of its sources."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import pyarrow as pa

import risq
from risq._quoting import quoted
from risq._scoring.sources import SourceOptions, input_of, reading_source, require_source
from risq.errors import blaming
from risq.files.names import Plan
from risq.files.options import InputOptions, Use, uses_of
from risq.files.paths import find_files
from risq.files.tables import read_settled
from risq.job import Job

Reader: TypeAlias = Callable[[str, InputOptions, Plan], tuple[Any, InputOptions]]
"""Like read_settled, which on workers gives partitions."""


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
