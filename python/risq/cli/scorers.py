"""A command's scorer, from a job or from a file."""

import dataclasses
from pathlib import Path

import risq
from risq._limits import MemoryLimit
from risq._scoring.notes import LIVE_NOTE, as_note
from risq._scoring.sources import require_source, sources_as_notes
from risq.errors import blaming
from risq.files.options import InputOptions
from risq.job import Job, load_job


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


def job_with_flags(path: Path, input_flags: InputOptions) -> Job:
    job = load_job(path)
    return dataclasses.replace(job, input=job.input.overridden_by(input_flags))
