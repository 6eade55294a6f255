"""What holds for every call from Python: errors, warnings, progress, threads and processes."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import risq

X = np.random.default_rng(0).normal(size=(20_000, 4))
Y = X[:, 0] > X[:, 1]


def run_python(code, **environment):
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), **environment}
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=environment, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_importing_loads_no_heavy_library_and_starts_nothing():
    code = """
import os, sys, numpy
threads = os.listdir("/proc/self/task")
import risq
assert os.listdir("/proc/self/task") == threads
assert "librisq_cuda" not in open("/proc/self/maps").read()
print([name for name in ("sklearn", "pyarrow", "duckdb", "pandas") if name in sys.modules])
"""
    assert run_python(code) == "[]"


def test_objects_may_outlive_the_package_as_python_exits(device):
    code = f"""
import numpy as np, pyarrow as pa, risq
frame = risq.Frame(np.zeros((9, 2)), device="{device}")
model = risq.BoostedRegressor(n_estimators=1).fit(frame, range(9))
exports = [pa.table(frame), frame.to_numpy(), frame.__dlpack__(), frame.__arrow_c_stream__()]
risq._native.ffi.dlclose(risq._native.lib)  # as the last collection may do before it frees them
"""
    run_python(code)


def test_cuda_never_falls_back():
    code = """
import risq
try:
    risq.Frame({"x": [1]}, device="cuda")
except RuntimeError as error:
    print(isinstance(error, risq.Error), "GPU" in str(error))
"""
    assert run_python(code, CUDA_VISIBLE_DEVICES="") == "True True"


def test_errors_are_also_the_built_in_ones(tmp_path):
    (tmp_path / "short.risq").write_bytes(b"risq")
    for path, kinds in [
        ("absent", (risq.FileError, OSError)),
        ("short.risq", (risq.DamagedFileError, ValueError)),
    ]:
        with pytest.raises(risq.Error, match=path) as caught:
            risq.load(tmp_path / path)
        assert all(isinstance(caught.value, kind) for kind in kinds)


@pytest.mark.parametrize(
    ("name", "value"),
    [("device", "gpu"), ("device", None), ("n_jobs", 0), ("n_jobs", 1.5), ("n_jobs", 2**40)],
)
def test_a_bad_device_or_thread_count_is_named(name, value):
    with pytest.raises(ValueError, match=f"{name} must be"):
        risq.Frame({}, **{name: value})


@pytest.mark.parametrize(
    ("setting", "start"),
    [*(({"device": each}, "device") for each in ("gpu", "cuda:x", "cpu\0", ["cpu"])),
     ({"n_jobs": 1025}, "threads")],
)  # fmt: skip
def test_no_column_is_blamed_for_a_bad_setting(setting, start):
    with pytest.raises(risq.InputError, match=f"^{start} must be"):
        risq.Ridge(**setting).fit({"x": [1]}, [1])


@pytest.mark.parametrize("setting", [{"device": "gpu"}, {"device": "cuda:x"}, {"n_jobs": 1025}])
def test_no_file_is_blamed_for_a_bad_setting(setting, tmp_path):
    from risq.durable import DurableLive

    table = {"x": [1.0, 2.0], "y": [0, 1]}
    risq.BoostedRegressor(n_estimators=1).fit(table, [0, 1]).save_xgboost(tmp_path / "m.json")
    risq.Scorer(model={"n_estimators": 1}, label="y").fit(table).save(tmp_path / "s.risq")
    with pytest.raises(risq.InputError, match=r"^(device|threads) must be"):
        risq.load_xgboost(tmp_path / "m.json", **setting)
    with pytest.raises(risq.InputError, match=r"^(device|threads) must be"):
        DurableLive.open(tmp_path / "state", tmp_path / "s.risq", **setting)


def test_usage_counts_what_an_operation_moved(cuda):
    frame = risq.Frame(X, device=cuda)
    assert risq.last_usage() == risq.Usage("cuda:0", X.nbytes, 0)
    risq.Frame(frame, device="cpu")
    assert risq.last_usage() == risq.Usage("cpu", 0, X.nbytes)


def test_a_warning_points_at_the_callers_line():
    days = {"day": np.arange(20180101, 20180141)}
    with pytest.warns(risq.InputWarning, match='"day"') as caught:
        risq.BoostedRegressor(n_estimators=1).fit(days, np.arange(40))
    assert caught[0].filename == __file__


def test_a_hook_sees_progress_and_may_itself_call_risq(device):
    seen = []
    with risq.progress(lambda *report: seen.append((*report, len(risq.Frame({"x": [1]}))))):
        model = risq.BoostedClassifier(n_estimators=5, device=device).fit(X, Y)
    assert model.device_.startswith(device)
    assert seen
    assert all(stage and 0 <= done <= total and rows == 1 for stage, done, total, rows in seen)
    count = len(seen)
    model.fit(X, Y)
    assert len(seen) == count


def test_an_exception_in_the_hook_cancels_the_call(device):
    model = risq.BoostedClassifier(n_estimators=5, device=device)
    with risq.progress(lambda *_: 1 / 0), pytest.raises(ZeroDivisionError):
        model.fit(X, Y)
    assert not hasattr(model, "n_features_in_")
    assert model.fit(X, Y).score(X, Y) > 0.9


def test_ctrl_c_stops_a_long_fit():
    """The signal comes from another thread, which can run only if the fit released the GIL."""
    started = threading.Event()
    reports = []

    def interrupt():
        started.wait()
        os.kill(os.getpid(), signal.SIGINT)

    def watch(_stage, done, total):
        reports.append((done, total))
        started.set()

    model = risq.BoostedClassifier(n_estimators=50_000, max_depth=2, device="cpu")
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    try:
        with risq.progress(watch), pytest.raises(KeyboardInterrupt):
            model.fit(X, Y)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert (50_000, 50_000) not in reports


def test_threads_share_a_model_and_a_frame(device):
    model = risq.BoostedClassifier(n_estimators=10, device=device, n_jobs=1).fit(X, Y)
    frame = risq.Frame(X, device=device)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: model.predict_proba(frame), range(16)))
    for result in results:
        np.testing.assert_array_equal(np.asarray(result), model.predict_proba(X))


def test_a_child_forked_after_use_works_on_the_cpu_and_refuses_cuda(device):
    code = f"""
import os, numpy as np, risq
X = np.random.default_rng(0).normal(size=(20_000, 4))
def fit(device):
    return risq.BoostedRegressor(n_estimators=3, n_jobs=2, device=device).fit(X, X[:, 0]).predict(X)
fit("cpu")
before = fit("{device}")
frame = risq.Frame(X, device="{device}")
if os.fork() == 0:
    del frame
    print((fit("cpu") == before).all(), flush=True)
    try:
        fit("{device}")
    except risq.DeviceError as error:
        print("forked" in str(error), flush=True)
    os._exit(0)
assert os.wait()[1] == 0 and (frame.to_numpy() == X).all()
"""
    assert run_python(code).split() == ["True"] * (1 if device == "cpu" else 2)


def test_a_thousand_fits_do_not_grow_the_process(device):
    """In a process of its own, whose heap holds nothing from other tests."""
    code = f"""
import os, pickle, numpy as np, risq
X = np.random.default_rng(0).normal(size=(1000, 4))
def resident_bytes_after(fits):
    for _ in range(fits):
        model = risq.BoostedRegressor(n_estimators=2, max_depth=3, device="{device}", n_jobs=1)
        pickle.loads(pickle.dumps(model.fit(X.copy(), X[:, 0]))).predict(X)
    return int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGESIZE")
before = resident_bytes_after(100)
print(resident_bytes_after(1000) - before)
"""
    assert int(run_python(code)) < 4_000_000  # one leaked prediction a fit would be twice this
