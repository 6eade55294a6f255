"""features, train and score on workers. They write what one process would, byte for byte."""

import contextlib
import functools
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

import risq
from risq._quoting import counted
from risq._warnings import warn
from risq.cli.checkpoints import Checkpoint
from risq.cli.cluster import ClusterFlags
from risq.cli.inputs import read_for_training, read_sources, scoring_plan
from risq.cli.outputs import emit_rows, with_id
from risq.cli.results import print_results
from risq.cli.scorers import scorer_for
from risq.cli.terminal import progress_bar
from risq.dask._applying import features_of, like, scores_of
from risq.dask._client import results_of
from risq.dask._files import read_partitions
from risq.dask._partitions import Partitions
from risq.dask._ranks import adopt
from risq.dask._scorers import Guard, fit_for_baseline, require_spreadable, run_fit
from risq.dask._tasks import Tasks, Where, placed
from risq.dask._windows import Shares
from risq.errors import blaming
from risq.files.names import Plan
from risq.files.options import InputOptions
from risq.job import Job
from risq.report.steps import Training

_MOST_JUDGED_ROWS = 2**31 - 1
"""What one process could train on."""


class _Session:
    """A command's cluster. Leaving `bar` takes the progress bar off the terminal."""

    def __init__(self, client: Any, where: Where, bar: contextlib.ExitStack) -> None:
        self.client, self.where, self.bar = client, where, bar
        self.show = bar.enter_context(progress_bar())
        self.read = functools.partial(read_partitions, client)

    def write(
        self, tasks: Tasks, events: Partitions, results: Shares, id: str | None, output: Path | None
    ) -> None:
        """The partitions come here one at a time, each with its events' ids."""
        parts = like(events, results, tasks)
        ids = self.client.map(_ids_of, events.futures, id=id, pure=False)
        fetched = (results_of(self.client, futures) for futures in zip(parts, ids, strict=True))
        tables = (with_id(pa.table(result), own_ids, id) for result, own_ids in fetched)
        count = len(tasks.workers)
        origin = f"{tasks.device} on {counted(count, 'worker')}"
        self.show("writing")
        emit_rows(tables, output, self.bar, lambda: origin)


def _ids_of(events: pa.Table, id: str | None) -> Any:
    return None if id is None else events.select([id])


@contextlib.contextmanager
def _session(flags: ClusterFlags, scorer: risq.Scorer) -> Iterator[_Session]:
    with (
        flags.client(scorer.device, scorer.n_jobs) as (client, device, n_jobs),
        contextlib.ExitStack() as bar,
    ):
        session = _Session(client, Where(device, n_jobs), bar)
        session.show("reading")
        yield session


def features(
    flags: ClusterFlags,
    scorer: risq.Scorer,
    job: Job,
    data: str,
    plan: Plan,
    paths: Mapping[str, str],
    output: Path | None,
    engine_with: Callable[[list[str]], risq.Features],
) -> None:
    """`engine_with` takes the names of the events' columns."""
    with _session(flags, scorer) as session:
        events, _ = session.read(data, job.input, plan)
        sources = read_sources(scorer, paths, is_fitted=False, read=session.read)
        names = events.samples[0].column_names
        tasks = Tasks(session.client, session.where)
        session.show("features")
        with blaming(data):
            computed = features_of(tasks, engine_with(names), events, sources)
            tasks.finish()
        session.write(tasks, events, computed, job.id, output)


@contextlib.contextmanager
def _resumable(checkpoint: Path | None) -> Iterator[None]:
    try:
        yield
    except risq.WorkerError as error:
        if checkpoint is None:
            raise
        cure = f"To go on from {checkpoint}, pass --resume."
        raise risq.WorkerError(f"{str(error).rstrip('.')}. {cure}") from None


def train(
    flags: ClusterFlags,
    scorer: risq.Scorer,
    job: Job,
    data: str,
    paths: Mapping[str, str],
    output: Path,
    checkpoint: Checkpoint,
    *,
    as_json: bool,
) -> None:
    require_spreadable(scorer)
    guard = Guard.of(*checkpoint.arguments)
    with _session(flags, scorer) as session:
        client, started = session.client, time.perf_counter()
        events, sources, settled = read_for_training(job, scorer, data, paths, read=session.read)
        scorer = scorer_for(settled, *session.where, scorer.memory_limit)
        read = time.perf_counter()
        session.show("features")
        with blaming(data), _resumable(checkpoint.path):
            if events.rows > _MOST_JUDGED_ROWS:
                warn(f"past {_MOST_JUDGED_ROWS:,} events, the model keeps no baseline for drift.")
                saved = adopt(
                    scorer, run_fit(client, scorer, events, sources, guard, is_judged=False)
                )
            else:
                times, examples = fit_for_baseline(client, scorer, events, sources, guard)
                saved = Training(placed(scorer, "cpu", None), times, examples, "cpu", job).scorer
        seconds = {"read": read - started, "train": time.perf_counter() - read}
        saved.save(output)
        checkpoint.discard()
    print_results(scorer, events.rows, seconds, as_json=as_json)


def score(
    flags: ClusterFlags,
    scorer: risq.Scorer,
    data: str,
    past: str | None,
    options: InputOptions,
    paths: Mapping[str, str],
    output: Path | None,
    reasons: int,
) -> None:
    with _session(flags, scorer) as session:
        events, _ = session.read(data, options, scoring_plan(scorer, needs_id=True))
        history = None
        if past is not None:
            history, _ = session.read(past, options, scoring_plan(scorer, needs_id=False))
        sources = read_sources(scorer, paths, is_fitted=True, read=session.read)
        tasks = Tasks(session.client, session.where)
        session.show("scoring")
        with blaming(data if past is None else f"{data} with history {past}"):
            scores = scores_of(tasks, scorer, events, history, sources, reasons)
            tasks.finish()
        session.write(tasks, events, scores, scorer.id, output)
