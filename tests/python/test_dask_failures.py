"""A fit that fails says why, promptly, and leaves the cluster as it was."""

import concurrent.futures
import functools
import os
import signal
import time

import numpy as np
import pytest
from sklearn.base import clone

pytest.importorskip("distributed")

import risq
from dask_data import long, saved, table
from risq.dask._partitions import Partitions
from risq.dask._ranks import Plan, run_rank
from risq.dask._tasks import Where
from risq.dask._together import run_together

X, Y = table()
BRIEF = risq.BoostedRegressor(n_estimators=3, max_depth=3)
ENDLESS = {"n_estimators": 100_000, "learning_rate": 0.001}


def ranks_at_work(dask_worker):
    return sum(
        str(task.key).startswith("risq-rank") for task in dask_worker.state.all_running_tasks
    )


def assert_usable(client, folder):
    for _ in range(600):
        if not any(client.run(ranks_at_work).values()):
            break
        time.sleep(0.05)
    else:
        pytest.fail("a rank is still at work")
    spread = risq.dask.fit(clone(BRIEF), X, Y, client=client)
    assert saved(spread, folder) == saved(clone(BRIEF).fit(X, Y), folder)


def once_boosting(act, after=0):
    """The client's hook hears of the rounds that the workers have done."""
    pending = [act]

    def hook(stage, done, _total):
        if stage == "boosting" and done > after and pending:
            pending.pop()()

    return risq.progress(hook)


@pytest.mark.parametrize(("count", "victim"), [(4, 2), pytest.param(1, 0, marks=long)])
def test_a_worker_killed_in_mid_training_is_named(workers, device, tmp_path, count, victim):
    model = risq.BoostedRegressor(**ENDLESS, device=device)
    with workers(count) as client:
        address, process = sorted(client.run(os.getpid).items())[victim]
        killing = once_boosting(lambda: os.kill(process, signal.SIGKILL))
        with killing, pytest.raises(risq.WorkerError, match=f"{address} was lost"):
            risq.dask.fit(model, X, Y)
    assert not hasattr(model, "n_features_in_")
    with workers():
        assert_usable(client, tmp_path)


@long
def test_a_checkpoint_takes_a_fit_past_a_lost_worker(workers, tmp_path):
    def scorer():
        return risq.Scorer(None, {"n_estimators": 1500, "max_depth": 2}, label="bad")

    events = X.assign(bad=Y > 0)
    guard = {"checkpoint": tmp_path / "trees", "checkpoint_seconds": 0, "resume": True}
    with workers(2) as client:
        process = min(client.run(os.getpid).items())[1]
        killing = once_boosting(lambda: os.kill(process, signal.SIGKILL), after=100)
        with killing, pytest.raises(risq.WorkerError):
            risq.dask.fit(scorer(), events, **guard)
    assert guard["checkpoint"].exists()
    with workers(3):
        resumed = risq.dask.fit(scorer(), events, **guard | {"checkpoint_seconds": 60})
    assert saved(resumed, tmp_path) == saved(scorer().fit(events), tmp_path)


def test_ctrl_c_stops_the_workers(workers, tmp_path, request):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job has none
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, previous))
    with workers() as client:
        interrupting = once_boosting(lambda: signal.raise_signal(signal.SIGINT))
        with interrupting, pytest.raises(KeyboardInterrupt):
            risq.dask.fit(risq.BoostedRegressor(**ENDLESS), X, Y)
        assert_usable(client, tmp_path)


def test_one_workers_bad_label_is_the_error(workers, tmp_path):
    y = np.where(np.arange(len(Y)) == 1509, np.inf, Y)
    with pytest.raises(risq.InputError, match="row 1510"):
        clone(BRIEF).fit(X, y)
    with workers() as client:
        with pytest.raises(risq.InputError, match="row 1510"):
            risq.dask.fit(clone(BRIEF), X, y)
        assert_usable(client, tmp_path)


def fit_unless_short_of_memory(rank, rows, y):
    if rank.number == 1:
        np.empty(2**60, np.uint8)
    clone(BRIEF).fit(rows, y)


def test_one_workers_lack_of_memory_is_the_error(workers):
    with workers(3) as client:
        inputs = {"X": Partitions.of(client, X), "y": Partitions.of(client, Y)}
        with pytest.raises(MemoryError, match="allocate"):
            run_together(fit_unless_short_of_memory, inputs, device="cpu", n_jobs=1)


def test_a_rank_that_dask_runs_again_on_a_new_worker_refuses(workers):
    with workers(1) as client:
        address = min(client.nthreads())
        plan = Plan("token", [address], ["its predecessor"], [0], "host", Where("cpu", 1))
        with pytest.raises(risq.WorkerError, match="was lost"):
            client.submit(run_rank, plan, 0, print, pure=False).result()


def test_fits_at_once_on_workers_of_one_thread_each_get_their_model(workers, tmp_path):
    models = [clone(BRIEF).set_params(n_estimators=6, max_depth=depth) for depth in (2, 3, 4)]
    with workers() as client, concurrent.futures.ThreadPoolExecutor(3) as pool:
        fitted = list(pool.map(functools.partial(risq.dask.fit, X=X, y=Y, client=client), models))
    for model in fitted:
        assert saved(model, tmp_path) == saved(clone(model).fit(X, Y), tmp_path)


@pytest.mark.parametrize("kind", [risq.Error, *risq.Error.__subclasses__()])
def test_every_error_arrives_from_a_worker_as_itself(workers, kind):
    def fail():
        raise kind("the cause")

    with workers(1) as client, pytest.raises(kind, match="the cause"):
        client.submit(fail, pure=False).result(timeout=60)
