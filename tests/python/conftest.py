import contextlib
import functools
import logging
import os
from pathlib import Path

import pytest

import risq


@functools.cache
def why_no_gpu():
    try:
        risq.Frame({}, device="cuda")
    except risq.DeviceError as error:
        return str(error)
    return None


@pytest.fixture
def cuda():
    """Skips where there is no GPU, unless RISQ_TEST_GPU says that there must be one."""
    if reason := why_no_gpu():
        (pytest.fail if os.environ.get("RISQ_TEST_GPU") else pytest.skip)(reason)
    return "cuda"


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    return "cpu" if request.param == "cpu" else request.getfixturevalue("cuda")


@pytest.fixture(scope="module")
def one_thread():
    """For risq and BLAS alike: many short parallel loops crawl where tests share the cores."""
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder whose data/ holds the real data sets, which are not in the repository."""
    folder = Path(os.environ.get("RISQ_SHARED") or Path(__file__).parents[3] / "shared")
    if not (folder / "data").is_dir():
        pytest.skip(
            f"there is no {folder / 'data'}: set RISQ_SHARED to the folder that holds data/"
        )
    return folder


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    """Runs `risq` in this process and in tmp_path, checks its status and gives what it printed."""
    import pyarrow as pa

    from risq.cli.app import run

    threads = pa.cpu_count()
    monkeypatch.chdir(tmp_path)

    def command(*arguments, status=0):
        actual = run([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert actual == status, printed.err
        return printed

    yield command
    pa.set_cpu_count(threads)  # --threads changes it


@pytest.fixture
def read(tmp_path):
    """Saves text, bytes or an Arrow table under a name, and reads it back as an Arrow table."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    def read(content, name="data.csv", **options):
        path = tmp_path / name
        if isinstance(content, pa.Table):
            path = path.with_suffix(".parquet")
            pq.write_table(content, path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return pa.table(risq.read(path, **options))

    return read


@pytest.fixture
def column(read):
    def column(fields, **options):
        text = "n|x\n" + "".join(f"1|{field}\n" for field in fields)
        return read(text, **options)["x"]

    return column


@contextlib.contextmanager
def started_cluster():
    distributed = pytest.importorskip("distributed")
    import dask

    settings = {
        "distributed.worker.multiprocessing-method": "forkserver",
        "distributed.worker.profile.enabled": False,
        "distributed.nanny.pre-spawn-environ": {},  # or later tests would inherit it
        "distributed.admin.tick.interval": "1s",
        "distributed.admin.system-monitor.interval": "60s",
    }
    with dask.config.set(settings):
        # So that the imports, which take longer than the tests, happen once for all workers.
        slow = [
            "risq.dask._fitting",
            "risq.boosting",
            "risq.forest",
            "risq.cli.spread",
            "dask.dataframe",
            "pytest",
        ]
        distributed.utils.get_mp_context().set_forkserver_preload(slow)
        with (
            distributed.LocalCluster(
                n_workers=4,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
                worker_dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                memory_limit=0,
                silence_logs=logging.CRITICAL,
            ) as started,
            distributed.Client(started, set_as_default=False) as client,
        ):
            yield client


_for_cluster = contextlib.ExitStack()


@functools.cache
def shared_client():
    _for_cluster.callback(shared_client.cache_clear)
    return _for_cluster.enter_context(started_cluster())


@pytest.hookimpl(trylast=True)
def pytest_runtest_teardown(nextitem):
    """An idle cluster keeps part of a core busy, so it lasts only while Dask's tests do."""
    if nextitem is None or not nextitem.path.name.startswith("test_dask_"):
        _for_cluster.close()


@pytest.fixture
def cluster():
    """The client of four worker processes of one thread, which come back if they are killed."""
    return shared_client()


@pytest.fixture
def workers(cluster):
    """`with workers(2) as client:` is the current client, kept to that many of its workers."""
    import dask

    @contextlib.contextmanager
    def workers(count=4):
        cluster.wait_for_workers(4, timeout=60)
        with cluster.as_current(), dask.annotate(workers=sorted(cluster.nthreads())[:count]):
            yield cluster

    return workers
