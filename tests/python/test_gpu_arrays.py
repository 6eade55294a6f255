"""CuPy and PyTorch, on the card."""

import ctypes
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse

import risq
import risq.xgboost
from risq._frames.capsules import _pointers
from risq._native import ffi
from tree_data import table


@pytest.fixture
def cupy(cuda):
    return pytest.importorskip("cupy")


@pytest.fixture
def torch(cuda):
    return pytest.importorskip("torch")


def test_cupy_memory_is_shared_both_ways(cupy):
    matrix = cupy.arange(60, dtype="float32").reshape(12, 5)[2:, 1:]
    frame = risq.Frame(matrix)
    assert (frame.device, risq.last_usage().bytes_downloaded) == ("cuda:0", 0)
    assert cupy.from_dlpack(frame).data.ptr == matrix.data.ptr
    assert cupy.from_dlpack(frame["x2"]).data.ptr == matrix[:, 2].data.ptr
    np.testing.assert_array_equal(frame.to_numpy(), matrix.get())


def test_a_reversed_cupy_array_keeps_its_values(cupy):
    matrix = cupy.arange(12.0).reshape(4, 3)[::-1, ::-2]
    np.testing.assert_array_equal(risq.Frame(matrix).to_numpy(), matrix.get())


def test_torch_memory_is_shared_both_ways(torch):
    matrix = torch.arange(60, device="cuda").reshape(12, 5).T
    frame = risq.Frame(matrix)
    assert torch.from_dlpack(frame).data_ptr() == matrix.data_ptr()
    np.testing.assert_array_equal(frame.to_numpy(), matrix.cpu().numpy())


def test_bfloat16_is_widened_on_the_card(torch):
    values = torch.linspace(-3, 3, 50, device="cuda").bfloat16()
    assert torch.equal(torch.from_dlpack(risq.Frame(values)["x0"]), values.float())


def test_work_queued_on_a_torch_stream_is_waited_for(torch):
    risq.Frame(torch.zeros(1, device="cuda"))
    with torch.cuda.stream(torch.cuda.Stream()):
        values = torch.zeros(1000, device="cuda")
        values += 1
        torch.cuda._sleep(200_000_000)
        values += 1
        frame = risq.Frame(values)
    assert (frame.to_numpy() == 2).all()


def test_work_queued_on_a_cupy_stream_is_waited_for(cupy):
    add_slowly = cupy.ElementwiseKernel(
        "int64 cycles",
        "float32 x",
        "for (long long end = clock64() + cycles; clock64() < end;) {} x += 1;",
    )
    risq.Frame(cupy.zeros(1))
    with cupy.cuda.Stream(non_blocking=True):
        values = cupy.zeros(32, "float32")
        add_slowly(200_000_000, values)
        frame = risq.Frame(values)
    assert (frame.to_numpy() == 1).all()


def test_an_export_outlives_its_frame(cupy):
    kept = cupy.from_dlpack(risq.Frame({"x": [1, None, 3]}, device="cuda")["x"])
    risq.Frame({"x": np.zeros(3)}, device="cuda")
    risq.release_memory()
    np.testing.assert_array_equal(kept.get(), [1, np.nan, 3])


def test_host_columns_join_those_on_the_card(cupy):
    frame = risq.Frame({"a": cupy.arange(2), "s": ["x", "y"]})
    assert (frame.device, frame["s"].to_numpy().tolist()) == ("cuda:0", ["x", "y"])


@pytest.mark.parametrize("name", ["cupy", "torch"])
def test_device_data_in_gives_that_librarys_array_out(name, request):
    library = request.getfixturevalue(name)
    X = np.random.default_rng(0).normal(size=(2000, 4))
    y = (X[:, 0] > X[:, 1]).astype(np.int8)
    there = [library.from_dlpack(risq.Frame(X, device="cuda")), risq.Frame(y, device="cuda")["x0"]]
    model = risq.BoostedClassifier(n_estimators=5).fit(*there)
    assert model.device_ == "cuda:0"
    probabilities = model.predict_proba(there[0])
    assert risq.last_usage().bytes_downloaded < len(X)
    assert type(probabilities) is type(there[0])
    on_host = risq.BoostedClassifier(n_estimators=5, device="cpu").fit(X, y)
    np.testing.assert_array_equal(risq.Frame(probabilities).to_numpy(), on_host.predict_proba(X))


@pytest.mark.parametrize("is_pinned", [False, True])
def test_an_arrow_array_is_read_only_after_its_event(cupy, is_pinned):
    late_fill = cupy.RawKernel(
        """extern "C" __global__ void late_fill(double *values) {
            for (long long start = clock64(); clock64() - start < 500000000;) {}
            values[threadIdx.x] = 7;
        }""",
        "late_fill",
    )
    values = (
        np.frombuffer(cupy.cuda.alloc_pinned_memory(64), count=8) if is_pinned else cupy.empty(8)
    )
    values[:] = 0
    features = risq.Features({"copy": "x"})
    frame = risq.Frame({"x": values})
    features.transform(frame)  # the first call loads kernels, which waits for the whole card
    capsules = frame.__arrow_c_device_array__()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        late_fill((1,), (8,), (np.uint64(values.ctypes.data) if is_pinned else values,))
        event = stream.record()
    handle = ffi.new("uintptr_t *", event.ptr)
    (array,) = _pointers(capsules[1:], [b"arrow_device_array"])
    described = ffi.cast("struct ArrowDeviceArray *", array)
    described.sync_event = handle
    described.device_type = 3 if is_pinned else 2  # ARROW_DEVICE_CUDA_HOST, ARROW_DEVICE_CUDA

    class Producer:
        def __arrow_c_device_array__(self, requested_schema=None):
            return capsules

    assert features.transform(Producer())["copy"].to_numpy().tolist() == [7] * 8


def on_card(library, values):
    frame = risq.Frame(values, device="cuda")
    return library.from_dlpack(frame if values.ndim == 2 else frame["x0"])


@pytest.mark.parametrize("name", ["cupy", "torch"])
def test_every_answer_of_an_estimator_stays_on_the_card(name, request):
    library = request.getfixturevalue(name)
    X, y = table("multi:softprob")
    y = y * 10 + 5
    there = on_card(library, X), on_card(library, y)
    for kind in (risq.BoostedClassifier, risq.xgboost.XGBClassifier):
        on_host = kind(n_estimators=3, device="cpu").fit(X, y)
        model = kind(n_estimators=3).fit(*there, eval_set=[there], verbose=False)
        for method in {"predict", "predict_proba", "apply", "shap_values"} & set(dir(kind)):
            answer, expected = getattr(model, method)(there[0]), getattr(on_host, method)(X)
            assert type(answer) is type(there[0])
            np.testing.assert_allclose(answer.tolist(), expected, atol=1e-6)


def test_a_custom_objective_works_on_the_card(cupy):
    def squared(y_true, margin):
        assert type(y_true) is type(margin)
        return margin - y_true, 0 * margin + 1

    X, y = table("reg:squarederror")
    model = risq.BoostedRegressor(n_estimators=3, objective=squared)
    expected = model.fit(X, y).predict(X)
    assert model.fit(cupy.asarray(X), y).device_ == "cuda:0"
    np.testing.assert_array_equal(model.predict(X), expected)


def test_a_cupy_sparse_matrix_gives_the_model_that_scipys_does(cupy):
    X, y = table()
    matrix = scipy.sparse.csr_matrix(X * (X > 0))
    there = pytest.importorskip("cupyx.scipy.sparse").csr_matrix(matrix)
    model = risq.BoostedClassifier(n_estimators=3)
    expected = model.fit(matrix, y).predict_proba(matrix)
    assert model.fit(there, cupy.asarray(y)).device_ == "cuda:0"
    np.testing.assert_array_equal(model.predict_proba(there).get(), expected)


def test_an_xgboost_script_takes_cupy_arrays(cupy):
    X, y = table()
    dtrain = risq.xgboost.QuantileDMatrix(cupy.asarray(X), cupy.asarray(y))
    bst = risq.xgboost.train({"tree_method": "gpu_hist"}, dtrain, 3)
    np.testing.assert_array_equal(dtrain.get_label(), y)
    in_place = bst.inplace_predict(cupy.asarray(X))
    np.testing.assert_array_equal(in_place.get(), bst.predict(dtrain), strict=True)


def test_a_fit_works_after_one_that_ran_out_of_gpu_memory(cupy):
    X, y = table()
    model = risq.BoostedRegressor(n_estimators=2, device="cuda")
    expected = model.fit(X, y).predict(X)
    large = np.zeros((4_000_000, 200), np.int8)
    risq.release_memory()
    taken = cupy.cuda.runtime.malloc(cupy.cuda.runtime.memGetInfo()[0] - 2**28)
    try:
        with pytest.raises(risq.OutOfMemoryError):
            model.fit(large, large[:, 0])
    finally:
        cupy.cuda.runtime.free(taken)
    np.testing.assert_array_equal(model.fit(X, y).predict(X), expected)


@pytest.mark.parametrize("library", ["cupy", "torch"])
def test_neighbours_and_clusters_stay_on_the_card_with_the_hosts_bits(library, request):
    module, cupy = request.getfixturevalue(library), request.getfixturevalue("cupy")
    X = np.random.default_rng(0).normal(size=(20_000, 6)).astype(np.float32)

    def answers(x, device):
        search = risq.NearestNeighbors(device=device).fit(x)
        means = risq.KMeans(9, device=device).fit(x)
        scan = risq.DBSCAN(0.7, device=device).fit(x)
        votes = risq.KNeighborsClassifier(device=device).fit(x, means.labels_)
        return [
            *search.kneighbors(),
            *search.kneighbors(x[:50]),
            *(means.labels_, means.predict(x), means.transform(x)),
            *(scan.labels_, scan.core_sample_indices_, scan.components_),
            *(votes.predict(x), votes.predict_proba(x)),
            risq.metrics.silhouette_samples(x[:3000], means.labels_[:3000], device=device),
        ]

    there = module.from_dlpack(cupy.asarray(X))
    for found, expected in zip(answers(there, "auto"), answers(X, "cpu"), strict=True):
        assert type(found) is type(there)
        np.testing.assert_array_equal(cupy.from_dlpack(found).get(), expected)
    assert risq.NearestNeighbors().fit(there).radius_pairs(there[:9]).device == "cuda:0"


def fit_on_the_card():
    """With a staged upload, a recorded graph, and frees."""
    X = np.random.default_rng(0).random((300_000, 4), "float32")
    data = risq.xgboost.DMatrix(X, X[:, 0])
    return risq.xgboost.train({"device": "cuda"}, data, 3).predict(data)


def test_a_thread_with_no_cuda_context_is_left_with_none(cuda):
    def fit_and_look():
        fit_on_the_card()
        context = ctypes.c_void_p(1)
        assert ctypes.CDLL("libcuda.so.1").cuCtxGetCurrent(ctypes.byref(context)) == 0
        return context.value

    with ThreadPoolExecutor(1) as other:
        assert other.submit(fit_and_look).result() is None


def test_a_fit_does_not_spoil_a_graph_that_another_thread_is_recording(torch):
    with ThreadPoolExecutor(1) as other:
        expected = other.submit(fit_on_the_card).result()
        counter, graph = torch.zeros(1, device="cuda"), torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, capture_error_mode="global"):
            counter += 1
            beside = other.submit(fit_on_the_card).result()
    graph.replay()
    assert counter.item() == 1
    np.testing.assert_array_equal(beside, expected)
