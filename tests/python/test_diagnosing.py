"""risq doctor, risq top, profiles, NVTX ranges and shortages of memory.

tests/c/test_doctor.c provokes each of the doctor's findings."""

import contextlib
import ctypes
import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import risq
from risq._native import PACKAGE, call_settings
from risq._shortage import host_shortage
from risq.cli.app import app

MOCKS = Path(__file__).parents[1] / "c" / "mocks"
SPEND = {"spend": "sum(amount, by=card, over=1d)"}


def build_mock(name, target):
    subprocess.run(["cc", "-shared", "-fPIC", MOCKS / f"{name}.c", "-o", target], check=True)
    return target


def python(*arguments, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    return subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True, check=False
    )


@pytest.fixture(scope="module")
def mock_driver(tmp_path_factory):
    folder = tmp_path_factory.mktemp("driver")
    (folder / "libcuda.so.1").symlink_to(build_mock("driver", folder / "libnvidia-ml.so.1"))
    return folder


@pytest.fixture
def mock_nvml(mock_driver, monkeypatch):
    pynvml = pytest.importorskip("pynvml")
    monkeypatch.setattr(pynvml, "nvmlLib", ctypes.CDLL(str(mock_driver / "libnvidia-ml.so.1")))
    monkeypatch.setattr(pynvml, "_nvmlGetFunctionPointer_cache", {})


def test_the_doctor_passes_the_cpu_and_looks_no_further_when_told(command):
    printed = command("doctor", "--device", "cpu", "--threads", 3).out
    assert "3 threads, self-test passed" in printed
    assert "driver" not in printed
    assert printed.endswith("risq works on cpu.\n")


def test_having_no_gpu_is_a_failure_only_if_one_is_asked_for(command):
    vendors = {path.read_text() for path in Path("/sys/bus/pci/devices").glob("*/vendor")}
    if "0x10de\n" in vendors or risq.diagnose().cards:
        pytest.skip("this machine has a GPU")
    found = json.loads(command("doctor", "--json").out)
    assert found["is_healthy"]
    assert {"no_driver", "no_card"} & {each["code"] for each in found["findings"]}
    assert "problem: " in command("doctor", "--device", "cuda", status=1).out


def test_the_doctor_exits_with_1_for_cards_that_cannot_be_used(mock_driver):
    run = python("-m", "risq", "doctor", LD_LIBRARY_PATH=mock_driver, MOCK_CUDA=11080)
    has_plugin = (PACKAGE / "librisq_cuda.so").exists()
    assert (run.returncode, run.stderr) == (1, "")
    assert "590.1, runs CUDA up to 11.8" in run.stdout
    assert "Large, sm_90, 80.0 GiB, 132 multiprocessors" in run.stdout
    assert "on, 3 corrected and 0 uncorrected errors" in run.stdout
    assert ("cure: Update the driver" if has_plugin else "built without nvcc") in run.stdout


def test_a_real_card_passes_and_its_link_is_timed(command, cuda):
    found = json.loads(command("doctor", "--device", "cuda:0", "--json").out)
    (card,) = found["cards"]
    assert card["passed"]
    assert all(1e8 < rate < 1e12 for rate in card["transfer_rates"].values())


def test_hidden_cards_are_told_from_absent_ones(cuda):
    run = python("-m", "risq", "doctor", "--json", CUDA_VISIBLE_DEVICES="")
    assert run.returncode == 1
    assert "hidden_cards" in [each["code"] for each in json.loads(run.stdout)["findings"]]


def test_top_gives_each_reading_or_null(command, mock_nvml):
    large, small = json.loads(command("top", "--once", "--json").out)["cards"]
    assert (large["memory_used"], large["memory_total"]) == (20 * 2**30, 80 * 2**30)
    assert (large["utilization"], large["memory_utilization"]) == (87, 0)
    assert (large["temperature"], large["power"], large["power_limit"]) == (61, 312.5, 700)
    assert [(each["name"], each["memory_used"]) for each in large["processes"]] == [
        ("[red]train\x1b[2J\nrow", 512 * 2**20),
        (None, None),
    ]
    assert {name for name, value in small.items() if value is not None} == {"index", "name"}


def test_top_shows_unknown_readings_and_keeps_names_as_text(command, mock_nvml):
    lines = [" ".join(line.split()) for line in command("top", "--once").out.splitlines()]
    assert "0 Large 20.0 / 80.0 GiB 87% 61 C 312 / 700 W" in lines
    assert "1 Small unknown unknown unknown unknown" in lines
    assert r"0 2000000002 512 MiB [red]train\x1b[2J\nrow" in lines


def test_top_reads_again_at_its_interval(command, mock_nvml, monkeypatch):
    naps = []

    def nap(seconds):
        naps.append(seconds)
        if len(naps) == 3:
            raise SystemExit

    monkeypatch.setattr(time, "sleep", nap)
    assert len(command("top", "--json", "--interval", 60).out.splitlines()) == 3
    assert all(30 < seconds <= 60 for seconds in naps)


def test_top_without_a_driver_is_a_plain_message(command, mock_nvml, monkeypatch):
    monkeypatch.setenv("MOCK_NVML_START", "9")
    assert "Driver Not Loaded. risq doctor says why" in command("top", status=4).err


def test_top_sees_this_processs_memory_on_a_real_card(command, cuda):
    pytest.importorskip("pynvml")
    held = risq.Frame({"x": np.zeros(2**27)}, device=cuda)
    cards = json.loads(command("top", "--once", "--json").out)["cards"]
    assert max(card["memory_used"] for card in cards) > 8 * len(held)


def test_every_command_takes_the_flag(command):
    for each in app.registered_commands:
        assert "--profile" in command(each.callback.__name__, "--help").out


def test_a_profile_goes_to_standard_error_and_changes_no_result(command, device):
    demo = "demo", "--rows", 5000, "--json", "--device", device
    plain, profiled = command(*demo), command(*demo, "--profile")
    assert json.loads(plain.out) | {"seconds": 0} == json.loads(profiled.out) | {"seconds": 0}
    assert "bottleneck: " not in plain.err
    assert "\nboosting " in profiled.err
    assert ("peak GPU memory" in profiled.err) == (device == "cuda")


def test_a_command_that_fails_is_profiled_too(command):
    lines = command(
        "train", "absent.toml", "data", "-o", "m", "--profile", status=2
    ).err.splitlines()
    assert lines[-2].startswith("bottleneck: other.")
    assert lines[-1].startswith("error: absent.toml")


def test_a_profile_has_the_main_jobs_stages_and_its_bytes(device):
    events = risq.datasets.simulate_payments(100_000)
    earlier, payments = events.head(50_000), events.tail(50_000)
    features = risq.Features(SPEND, time="time")
    scorer = risq.Scorer(features, {"n_estimators": 3}, label="fraud", device=device)
    started = time.perf_counter()
    with risq.profile() as measured:
        scorer.fit(payments)
        usages = [risq.last_usage()]
        scorer.predict(payments, history=earlier)
        usages.append(risq.last_usage())
    assert measured.seconds <= time.perf_counter() - started
    assert measured.seconds == pytest.approx(sum(each.seconds for each in measured.stages.values()))
    assert {"features", "binning", "boosting", "scoring"} <= measured.stages.keys()
    assert measured.bytes_uploaded == sum(each.bytes_uploaded for each in usages)
    assert measured.bytes_uploaded / 2 <= measured.peak_held <= measured.peak_reserved
    assert (measured.upload_rate > 0) == (device == "cuda")


def test_a_profile_hears_other_threads_and_ends_with_its_block():
    def simulate():
        risq.datasets.simulate_payments(1000)

    with contextlib.suppress(KeyError), risq.profile() as measured:
        with pytest.raises(risq.InputError, match="already running"), risq.profile():
            pass
        with risq.stage("waiting"):
            thread = threading.Thread(target=simulate)
            thread.start()
            thread.join()
        raise KeyError
    heard = measured.stages["risq_simulate_payments"]
    assert heard.seconds == 0 < heard.background_seconds < measured.stages["waiting"].seconds
    with risq.profile() as later:
        pass
    assert list(later.stages) == ["other"]


def test_calls_stages_and_ops_are_nested_nvtx_ranges(tmp_path):
    if b"NVTX_INJECTION64_PATH" not in (PACKAGE / "librisq.so").read_bytes():
        pytest.skip("this risq was built without the CUDA toolkit, which has NVTX")
    script = f"""if True:
        import risq
        with risq.stage("mine"):
            payments = risq.datasets.simulate_payments(1000)
            risq.Features({SPEND}, time="time", device="cpu").transform(payments)
    """
    run = python("-c", script, NVTX_INJECTION64_PATH=build_mock("tracer", tmp_path / "tracer.so"))
    paths, path = [], []
    for line in run.stderr.splitlines():
        path = path[:-1] if line == "pop" else [*path, line.removeprefix("push ")]
        paths.append(path)
    assert (run.returncode, paths[0], paths.index([])) == (0, ["mine"], len(paths) - 1)
    assert any(each[1:2] == ["risq_simulate_payments"] and len(each) == 3 for each in paths)
    assert any("features" in each[2:-1] for each in paths)


def test_a_process_that_is_out_of_memory_says_so_and_goes_on():
    script = """if True:
        import re, resource, risq
        size = int(re.search(r"VmSize:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
        resource.setrlimit(resource.RLIMIT_AS, (size + 2**29, size + 2**29))
        try:
            risq.datasets.simulate_payments(2**28, device="cpu", n_jobs=1)
        except risq.OutOfMemoryError as error:
            print(error)
        print(len(risq.datasets.simulate_payments(1000, device="cpu", n_jobs=1)))
    """
    message, rows = python("-c", script).stdout.splitlines()
    free = message.removeprefix("out of memory in risq_simulate_payments: the host has ").split()
    assert 400 < float(free[0]) <= 512
    assert "MiB free, and risq needs 2.0 GiB more" in message
    assert rows == "1000"


def test_a_librarys_shortage_says_how_much_was_needed():
    import pyarrow as pa

    with pytest.raises(MemoryError) as arrow:
        pa.allocate_buffer(2**60)
    with pytest.raises(MemoryError) as numpy:
        np.empty(2**57)
    assert "needs 1,073,741,824.0 GiB more" in str(host_shortage(arrow.value))
    assert "needs 1.00 EiB more" in str(host_shortage(numpy.value))


def test_a_card_under_a_limit_says_what_to_raise_and_goes_on(cuda):
    values = {"x": np.zeros(2**24)}
    refusal = pytest.raises(risq.OutOfMemoryError, match=r"64.0 MiB leaves .* needs 128.0 MiB")
    with call_settings(memory_limit=2**26), refusal:
        risq.Frame(values, device=cuda)
    assert len(risq.Frame(values, device=cuda)) == 2**24
