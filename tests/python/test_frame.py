import ctypes
import datetime
import gc
import pickle
import random
import weakref
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

import risq
from risq._frames.capsules import _pointers
from risq._native import ffi

NUMBERS = ["bool", "float32", "float64"] + [
    f"{u}int{n}" for u in ("", "u") for n in (8, 16, 32, 64)
]
WORDS = ["007", "7", None, "", "naïve", "longer than twelve bytes", "7", "nul\0inside"]


def through(values, device="cpu"):
    table = pa.table(risq.Frame(pa.table({"x": values}), device=device))
    table.validate(full=True)
    return table["x"]


def address(array):
    return array.__array_interface__["data"][0]


@pytest.mark.parametrize("name", NUMBERS)
def test_sliced_and_chunked_numbers_keep_type_values_and_nulls(name, device):
    rng = np.random.default_rng(0)
    whole = pa.array(rng.integers(0, 3, 70).astype(name), mask=rng.random(70) < 0.3)
    for values in ([whole[3:]], [whole[9:20], whole[:0], whole[21:]], []):
        chunks = pa.chunked_array(values, type=whole.type)
        assert through(chunks, device).equals(chunks)


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.string_view()], ids=str)
def test_every_layout_of_strings_is_read(kind, device):
    words = pa.array(WORDS * 3, kind)
    chunks = pa.chunked_array([words[1:10], words[10:]])
    assert through(chunks, device).to_pylist() == (WORDS * 3)[1:]


def test_chunks_with_their_own_dictionaries_are_matched_by_value(device):
    def chunk(indices, values):
        return pa.DictionaryArray.from_arrays(pa.array(indices, pa.int32()), values)

    chunks = [chunk([1, None, 0], ["a", "b"]), chunk([0, 1, 2, 3], ["b", None, "c", "b"])]
    result = through(pa.chunked_array(chunks), device).chunk(0)
    assert result.to_pylist() == ["b", None, "a", "b", None, "c", "b"]
    assert result.dictionary.to_pylist() == ["a", "b", "c"]
    numbers = pa.chunked_array([chunk([1, None], [10, 20]), chunk([0, 1], [20, None])])
    assert through(numbers, device).to_pylist() == [20, None, 20, None]


@pytest.mark.parametrize(
    "kind",
    [pa.date32(), pa.timestamp("ms", "Europe/Berlin"), *map(pa.timestamp, ["s", "us", "ns"])],
    ids=str,
)
def test_times_keep_their_unit_and_zone(kind, device):
    ticks = pa.array([-5, None, 19000], pa.int32() if kind == pa.date32() else pa.int64())
    values = pa.chunked_array([ticks.cast(kind)] * 2)
    assert through(values, device).equals(values)


def test_other_types_become_the_nearest_one():
    day = pa.array([datetime.date(1969, 12, 30)], pa.date64())
    assert through(day).to_pylist() == [datetime.datetime(1969, 12, 30)]
    assert through(pa.nulls(3)).to_pylist() == [None] * 3


def test_every_float16_is_widened_exactly():
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    for given in (halves, pa.array(halves)):
        widened = risq.Frame({"x": given})["x"].to_numpy()
        np.testing.assert_array_equal(widened, halves.astype(np.float32), strict=True)


@pytest.mark.parametrize(
    "kind",
    [pa.decimal128(12, 2), pa.decimal128(38, 18), pa.decimal128(9, -3), pa.decimal256(76, 30)],
    ids=str,
)
def test_decimals_become_the_nearest_float(kind):
    rng = random.Random(1)
    limits = [10 ** rng.randint(1, kind.precision) for _ in range(500)]
    values = [Decimal(f"{rng.randrange(1 - n, n)}e{-kind.scale}") for n in limits]
    assert through(pa.array([*values, None], kind)).to_pylist() == [*map(float, values), None]


def test_whole_decimals_stay_exact_while_they_fit():
    ids = [2**53, 2**53 + 1, None, -(2**63)]
    assert through(pa.array(ids, pa.decimal128(20, 0))).to_pylist() == ids
    assert through(pa.array([2**63, 1], pa.decimal128(20, 0))).to_pylist() == [2.0**63, 1.0]


@pytest.mark.parametrize("values", [[[1]], [b"x"], [datetime.timedelta(1)], [datetime.time(1)]])
def test_an_unreadable_column_is_named(values):
    table = pa.table({"fine": [1], "odd": values})
    for given in (table, table.to_reader()):
        with pytest.raises(ValueError, match=r'^column "odd": it holds .* leave it out'):
            risq.Frame(given)


def test_a_stream_of_batches_is_joined_and_its_failure_is_reported():
    batch = pa.record_batch({"n": [1, None, 3], "s": ["a", "b", None]})
    reader = pa.RecordBatchReader.from_batches
    joined = risq.Frame(reader(batch.schema, [batch[1:], batch]))
    assert pa.table(joined).to_pydict() == {
        "n": [None, 3, 1, None, 3],
        "s": ["b", None, "a", "b", None],
    }
    assert risq.Frame(reader(batch.schema, [])).shape == (0, 2)

    def batches():
        yield pa.record_batch(risq.Frame(batch)).cast(batch.schema)
        raise RuntimeError("the disk is gone")

    with pytest.raises(risq.InputError, match="the disk is gone"):
        risq.Frame(reader(batch.schema, batches()))


def test_a_sliced_struct_array_gives_its_fields():
    rows = pa.array([{"a": 1}, None, {"a": 3}, {"a": None}])
    assert pa.table(risq.Frame(rows[2:])).to_pydict() == {"a": [3, None]}
    with pytest.raises(ValueError, match="null as a whole"):
        risq.Frame(rows)


def test_host_memory_is_shared_both_ways():
    values = np.arange(100.0)
    for given in (values[7:], pa.array(values)[7:]):
        column = risq.Frame({"x": given})["x"]
        assert address(column.to_numpy()) == address(values[7:])
        assert pa.array(column).buffers()[1].address == address(values[7:])
        assert not column.to_numpy().flags.writeable
    assert address(np.from_dlpack(column, copy=True)) != address(values[7:])


@pytest.mark.parametrize("order", "CF")
def test_a_matrix_is_shared_and_not_split(order):
    matrix = np.arange(60, dtype=np.float32).reshape(12, 5, order=order)[1::2, 1:4]
    frame = risq.Frame(matrix)
    assert frame.columns == ["x0", "x1", "x2"]
    assert (address(frame.to_numpy()), frame.to_numpy().strides) == (
        address(matrix),
        matrix.strides,
    )


def test_arrays_of_any_layout_keep_their_values(device):
    matrix = np.arange(24).reshape(6, 4)
    unaligned = np.frombuffer(b"\0" + matrix.tobytes(), np.int64, offset=1).reshape(6, 4)
    layouts = [
        matrix[::-1, ::-2],
        matrix.T,
        matrix[:0],
        matrix[:1],
        matrix.astype(">i4"),
        unaligned,
    ]
    for given in [*layouts, np.broadcast_to(matrix[0], (6, 4))]:
        frame = risq.Frame(given, device=device)
        np.testing.assert_array_equal(frame.to_numpy(), given)
        assert pa.table(frame)["x1"].to_pylist() == given[:, 1].tolist()


def test_numpy_times_strings_masks_and_records_are_read():
    days = np.array(["1969-12-31", "NaT"], "datetime64[D]")
    words = np.array(["a", "bc"])
    given = {
        "days": days,
        "hours": days.astype("datetime64[h]"),
        "nanoseconds": days.astype("datetime64[ns]"),
        "words": words,
        "strings": words.astype(np.dtypes.StringDType()),
        "objects": np.array(["a", None]),
    }
    frame = risq.Frame(given)
    for name, values in given.items():
        np.testing.assert_array_equal(frame[name].to_numpy(), values)
    masked = risq.Frame({"x": np.ma.array([1, 2], mask=[True, False])})
    np.testing.assert_array_equal(masked["x"].to_numpy(), [np.nan, 2])
    records = risq.Frame(np.array([(1, 2.5), (3, 4.5)], [("a", "i1"), ("b", "f8")]))
    np.testing.assert_array_equal(records.to_numpy(), [[1, 2.5], [3, 4.5]])


def test_pandas_comes_back_as_it_went_in_without_its_index(device):
    pd = pytest.importorskip("pandas")
    given = pd.DataFrame(
        {
            "real": [1.5, np.nan, 3],
            "whole": pd.array([1, None, 3], "Int64"),
            "word": ["a", None, "b"],
            "kind": pd.Categorical(["y", "x", None]),
            "time": pd.to_datetime(["2025-03-30", None, "1960-01-01"]).tz_localize("Europe/Berlin"),
        }
    ).set_axis([7, 3, 5])
    frame = risq.Frame(given, device=device)
    assert frame.columns == list(given)
    back = pa.table(frame).to_pandas()
    for name in given:
        assert back[name].isna().tolist() == given[name].isna().tolist()
        assert back[name].dropna().tolist() == given[name].dropna().tolist()


def test_polars_comes_back_as_it_went_in(device):
    pl = pytest.importorskip("polars")
    part = pl.DataFrame({"word": WORDS, "n": [1, None] * 4, "flag": [True, False, None, True] * 2})
    part = part.with_columns(kind=pl.col("word").cast(pl.Categorical), nothing=None)
    given = pl.concat([part[3:], part], rechunk=False)
    assert pl.DataFrame(risq.Frame(given, device=device)).to_dicts() == given.to_dicts()


class Speaking:
    """Has only the named methods of another object."""

    def __new__(cls, source, *methods):
        return type(
            "Speaker", (), {name: staticmethod(getattr(source, name)) for name in methods}
        )()


@pytest.mark.parametrize("protocol", ["array", "stream", "device_array", "device_stream"])
def test_only_the_device_protocols_leave_data_on_its_device(protocol, device):
    columns = {"n": [1, None], "s": ["a", "b"]}
    frame = risq.Frame(columns, device=device)
    back = risq.Frame(Speaking(frame, f"__arrow_c_{protocol}__"))
    assert back.device == (frame.device if protocol.startswith("device") else "cpu")
    assert pa.table(back).to_pydict() == columns


def test_dlpack_from_before_version_1_works_both_ways():
    class Old:
        def __init__(self, source):
            self.__dlpack_device__ = source.__dlpack_device__
            self.__dlpack__ = lambda stream=None: source.__dlpack__()

    values = np.arange(4)
    assert address(np.from_dlpack(Old(risq.Frame(Old(values))["x0"]))) == address(values)


@pytest.mark.parametrize("protocol", ["array", "stream", "device_array", "device_stream"])
def test_a_requested_schema_may_have_other_types_but_not_other_fields(protocol):
    export = getattr(risq.Frame({"a": [1], "b": [2]}), f"__arrow_c_{protocol}__")
    assert export(pa.schema({"a": pa.int8(), "b": pa.float64()}).__arrow_c_schema__())
    with pytest.raises(ValueError, match="schema has 1 field, and the frame has 2"):
        export(pa.schema({"a": pa.int64()}).__arrow_c_schema__())


@pytest.mark.parametrize("method", ["__dlpack__", "__arrow_c_array__"])
def test_a_capsule_dropped_by_an_exception_can_run_a_producers_python_release(method):
    released = []
    schema, array = pa.array([1.5]).__arrow_c_array__()
    struct = ffi.cast("struct ArrowArray *", *_pointers((array,), [b"arrow_array"]))
    pyarrows_release = struct.release

    @ctypes.CFUNCTYPE(None, ctypes.c_void_p)
    def release(moved):
        pyarrows_release(ffi.cast("struct ArrowArray *", moved))
        released.append(True)

    struct.release = ffi.cast("void *", ctypes.cast(release, ctypes.c_void_p).value)
    producer = type("Producer", (), {"__arrow_c_array__": lambda _self: (schema, array)})()
    with pytest.raises(ZeroDivisionError):
        print(getattr(risq.Frame(producer), method)(), 1 / len(released))
    assert released == [True]


def test_what_an_array_cannot_hold_is_a_buffer_error():
    frame = risq.Frame({"n": [1, None], "s": ["a", "b"]})
    with pytest.raises(BufferError, match='column "s": it holds text'):
        np.from_dlpack(frame)
    with pytest.raises(BufferError, match="without a copy"):
        np.from_dlpack(frame["n"], copy=False)


@pytest.mark.parametrize(
    "export",
    [
        lambda frame: frame["x"],
        lambda frame: frame["x"].to_numpy(),
        lambda frame: frame.__dlpack__(),
        lambda frame: frame.__dlpack__(max_version=(1, 0)),
        lambda frame: frame.__arrow_c_array__(),
        lambda frame: frame.__arrow_c_stream__(),
        lambda frame: frame.__arrow_c_device_array__(),
        lambda frame: frame.__arrow_c_device_stream__(),
        pa.table,
    ],
)
def test_memory_lives_exactly_as_long_as_its_last_user(export):
    values = np.arange(5.0)
    watch = weakref.ref(values)
    user = export(risq.Frame({"x": values}))
    del values
    gc.collect()
    assert watch() is not None
    del user
    assert watch() is None


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"a": [1, 2], "b": [1]}, 'column "b" has 1 row,'),
        ({"a": [1, "x"]}, 'column "a": its values are not all of one type'),
        ({"a": np.zeros((2, 2))}, 'column "a": expected one column, not 2'),
        ({"a": 3}, "not int"),
        ({"a\0b": [1]}, "name must be plain text"),
        (pa.table([[1], [2]], names=["a", "a"]), 'two columns are named "a"'),
        (np.zeros((2, 2, 2)), "3 dimensions"),
        (np.zeros(2, complex), "complex"),
        ([[1, 2], [3]], "one length"),
        ("payments.csv", "expected a table or an array, not str"),
    ],
)
def test_bad_data_is_explained(data, message):
    with pytest.raises(risq.InputError, match=message):
        risq.Frame(data)


def test_a_column_of_nothing_but_none_can_still_join_text_after_a_pickle():
    frame = risq.Frame({"blank": [None], "real": pa.nulls(1, pa.float64())})
    frame = pickle.loads(pickle.dumps(frame))
    assert risq.concat([frame[["blank"]], {"blank": ["a"]}]).types == {"blank": "text"}
    with pytest.raises(risq.InputError, match="real"):
        risq.concat([frame[["real"]], {"real": ["a"]}])


def test_a_frame_describes_itself_and_pickles():
    frame = pickle.loads(pickle.dumps(risq.Frame({"amount": [1.5, None], "user": ["a", "b"]})))
    assert (len(frame), frame.shape, "user" in frame) == (2, (2, 2), True)
    assert frame.types == {"amount": "float64", "user": "text"}
    with pytest.raises(risq.InputError, match='Did you mean "amount"'):
        frame["amuont"]


def test_pandas_takes_a_column_as_its_values():
    pandas = pytest.importorskip("pandas")
    table = pandas.DataFrame({"a": [0, 0]}).assign(b=risq.Frame({"x": [1.5, 2.5]})["x"])
    assert table["b"].tolist() == [1.5, 2.5]
