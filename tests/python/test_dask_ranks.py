"""Dealing rows to ranks, and the sums between them."""

import functools
import logging
import shutil
import subprocess
import time

import numpy as np
import pytest

pytest.importorskip("distributed")

import dask
import distributed

import risq
from risq.dask import _nccl
from risq.dask._client import threads_by_worker
from risq.dask._cluster import card_lists
from risq.dask._partitions import Partitions, deal
from risq.dask._together import choose_transport, run_together


def together(client, function, rows, device="cpu"):
    inputs = {"rows": Partitions.of(client, rows)}
    return [each.result for each in run_together(function, inputs, device=device, n_jobs=1)]


def test_runs_cover_the_rows_in_order_and_about_evenly():
    random = np.random.default_rng(0)
    for _ in range(300):
        sizes = random.choice([0, 1, 7, 100, 5000], random.integers(1, 9)).tolist()
        count = int(random.integers(1, 9))
        runs = deal(sizes, count)
        assert [run.start for run in runs] == [0, *(run.stop for run in runs[:-1])]
        assert runs[-1].stop == sum(sizes)
        assert len(runs) == max(min(count, sum(sizes)), 1)
        assert all(run.stop - run.start <= 1.2 * sum(sizes) / count + 1 for run in runs)
    assert deal([98, 0, 102], 2) == [(0, 98), (98, 200)]


def words_of(number, size):
    return np.random.default_rng([number, size]).integers(-(2**63), 2**63, size)


def sum_words(sizes, rank, rows):
    sums = [words_of(rank.number, size) for size in sizes]
    for values in sums:
        rank.sums.sum(values)
    expected = (sum(words_of(other, size) for other in range(rank.count)) for size in sizes)
    return list(map(np.array_equal, sums, expected)), rank.gather(rows.tolist())


def check_sums(client, count):
    sizes = [1, 1001, 40_001, 2**19 + 3]
    parts = client.scatter(np.split(np.arange(50), [0, 3, 3, 41]), hash=False)
    results = together(client, functools.partial(sum_words, sizes), parts)
    assert len(results) == count
    for are_right, gathered in results:
        assert are_right == [True] * len(sizes)
        assert np.concatenate(gathered).tolist() == list(range(50))


@pytest.mark.parametrize("count", [1, 3, 4])
def test_every_rank_gets_the_wrapped_sums_and_everyones_rows(workers, count):
    with workers(count) as client:
        check_sums(client, count)


def with_certificate(folder):
    if not shutil.which("openssl"):
        pytest.skip("there is no openssl to make a certificate")
    key, certificate = str(folder / "key.pem"), str(folder / "certificate.pem")
    request = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test"
    subprocess.run(
        [*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True
    )
    roles = ("client", "scheduler", "worker")
    files = {
        f"tls_{role}_{end}": each
        for role in roles
        for end, each in [("key", key), ("cert", certificate)]
    }
    return distributed.Security(require_encryption=True, tls_ca_file=certificate, **files)


@pytest.mark.parametrize(("protocol", "count"), [("tls", 2), ("inproc", 6)])
def test_sums_go_over_whichever_connections_the_cluster_has(monkeypatch, tmp_path, protocol, count):
    # Dask would name its connections by the interface that reaches the internet.
    monkeypatch.setattr("distributed.comm.inproc.get_ip", lambda: "127.0.0.1")
    with (
        distributed.LocalCluster(
            n_workers=count,
            processes=False,
            protocol=protocol,
            host="127.0.0.1" if protocol == "tls" else None,
            security=with_certificate(tmp_path) if protocol == "tls" else None,
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        ) as threads,
        distributed.Client(threads, set_as_default=False) as client,
    ):
        check_sums(client, count)


def sum_own_number_of_words(rank, _rows):
    rank.sums.sum(np.zeros(1 + rank.number, np.int64))


def test_ranks_that_are_out_of_step_fail(workers):
    with workers(2) as client, pytest.raises(risq.WorkerError, match="out of step"):
        together(client, sum_own_number_of_words, np.arange(2))


def types_seen(_rank, rows):
    return risq.Frame(rows).types


def test_ranks_agree_on_types_that_only_some_partitions_have(workers):
    with workers(2) as client:
        parts = [
            risq.Frame({"x": [1, 2], "k": [7, 8]}),
            risq.Frame({"x": [0.5, 1], "k": ["a", "b"]}),
        ]
        seen = together(client, types_seen, client.scatter(parts, hash=False))
    assert seen == [{"x": "float64", "k": "text"}] * 2


@pytest.mark.parametrize(
    ("cards", "expected"),
    [
        (["a", "b", "c"], "nccl"),
        (["a", "b", "a"], "host"),
        (["a", None], "host"),
        ([None, None], "host"),
        (["a"], "host"),
    ],
)
def test_nccl_is_chosen_only_if_each_worker_has_its_own_card(cards, expected):
    assert choose_transport("auto", cards, lambda: True) == expected
    assert choose_transport("host", cards, lambda: True) == "host"


def test_without_nccl_the_host_serves_with_a_warning_unless_nccl_was_demanded():
    with pytest.warns(risq.InputWarning, match="through the host.*lacks NCCL"):
        assert choose_transport("auto", ["a", "b"], lambda: False) == "host"
    with pytest.raises(risq.DeviceError, match="lacks NCCL"):
        choose_transport("nccl", ["a", "b"], lambda: False)
    with pytest.raises(risq.DeviceError, match="a card of its own"):
        choose_transport("nccl", ["a", "a"], lambda: True)
    with pytest.raises(risq.InputError, match="auto, host, nccl"):
        choose_transport("mpi", ["a"], lambda: True)


def test_each_local_worker_sees_its_own_card_first():
    assert card_lists(3, 8, None) == ["0,1,2", "1,2,0", "2,0,1"]
    assert card_lists(2, 3, "5,GPU-ab,1") == ["5,GPU-ab", "GPU-ab,5"]
    with pytest.raises(risq.DeviceError, match="4 GPUs are asked for, and CUDA finds 2"):
        card_lists(4, 2, None)


def test_nccl_is_aborted_when_a_rank_never_comes(cuda, monkeypatch):
    monkeypatch.setenv("NCCL_SOCKET_IFNAME", "lo")
    if _nccl.library() is None:
        pytest.skip("NCCL is not installed")
    risq.Frame({"x": [1]}, device=cuda)
    deadline = time.monotonic() + 2
    waiting = _nccl.Communicator(_nccl.unique_id(), 0, 2, lambda: time.monotonic() > deadline)
    with pytest.raises(risq.WorkerError, match="a worker stopped"):
        waiting.sum(0, 0, 0)


def test_an_annotation_chooses_the_workers_that_dask_would_run_a_task_on(workers):
    with workers() as client:
        described = client.scheduler_info(n_workers=-1)["workers"]
        address, worker = max(described.items())
        for spelling in (address, address.partition("://")[2]):
            with dask.annotate(workers=spelling):
                used = client.submit(lambda: distributed.get_worker().address, pure=False).result()
                assert list(threads_by_worker(client)) == [used]
        with dask.annotate(workers=[worker["host"]]):
            assert threads_by_worker(client).keys() == described.keys()
        with dask.annotate(workers="absent"), pytest.raises(risq.WorkerError, match="annotate"):
            threads_by_worker(client)


def note_and_fail(path, rank, rows):
    with path.open("a") as notes:
        notes.write("tried\n")
    raise risq.InputError("bad rows")


def test_a_users_retries_do_not_run_a_rank_again(workers, tmp_path):
    failing = functools.partial(note_and_fail, tmp_path / "notes")
    with workers(1) as client, dask.annotate(retries=2), pytest.raises(risq.InputError):
        together(client, failing, np.arange(4))
    assert (tmp_path / "notes").read_text() == "tried\n"
