"""A frame as a Python object: assignment, printing, the ways out, and its documentation."""

import copy
import datetime as dt
import pickle
import runpy
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
import pytest
from rich.cells import cell_len

import risq
from risq._native import operation

ROOT = Path(__file__).parents[2]


def contents(frame):
    return pa.table(frame).to_pydict()


def test_an_empty_frame_takes_the_length_of_its_first_column(device):
    frame = risq.Frame(device=device)
    assert (frame.shape, pickle.loads(pickle.dumps(frame)).shape) == ((0, 0), (0, 0))
    frame["x"] = [1.0, 2.0]
    assert frame.device.startswith(device)
    with pytest.raises(risq.InputError, match='"y" has 1 row, and the others have 2'):
        frame["y"] = [1]
    assert contents(frame) == {"x": [1.0, 2.0]}


@pytest.mark.parametrize(
    ("value", "kind", "expected"),
    [
        (3, "int64", [3, 3]),
        ("NL", "text", ["NL", "NL"]),
        (True, "bool", [True, True]),
        (None, "float64", [None, None]),
        (np.float32(0.5), "float32", [0.5, 0.5]),
        (np.datetime64("2025-01-31"), "date", [dt.date(2025, 1, 31)] * 2),
        (dt.datetime(2025, 1, 31), "time[us]", [dt.datetime(2025, 1, 31)] * 2),
        (np.arange(4, dtype="int8")[::2], "int8", [0, 2]),
        (pa.array(["a", None]), "text", ["a", None]),
        (risq.Frame({"other": [5, None]})["other"], "int64", [5, None]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_value_or_a_column_can_be_assigned(value, kind, expected, device):
    frame = risq.Frame({"x": [0, 0], "y": [1, 2]}, device=device)
    frame["x"] = value
    assert (frame.columns, frame["x"].type, contents(frame)["x"]) == (["x", "y"], kind, expected)
    assert frame["x"].device == frame.device


def test_a_column_of_nothing_but_nulls_is_filled_with_any_type(device):
    frame = risq.Frame({"x": [None, None]}, device=device)
    assert contents(frame.fill_null({"x": "a"})) == {"x": ["a", "a"]}


def test_assigning_and_deleting_change_nothing_that_was_made_before():
    frame = risq.Frame({"a": [1], "b": [2]})
    column, others = frame["a"], [frame[["a", "b"]], risq.Frame(frame), copy.copy(frame)]
    frame["a"] = 9
    del frame["b"]
    assert (contents(frame), "b" in frame, list(column)) == ({"a": [9]}, False, [1])
    assert [contents(other) for other in others] == [{"a": [1], "b": [2]}] * 3


def test_columns_are_picked_by_any_sequence_of_names():
    frame = risq.Frame({"a": [1], "b": [2], "c": [3]})
    for names in (["c", "a"], np.array(["c", "a"]), np.array(["c", "a"], object)):
        assert frame[names].columns == ["c", "a"]


def test_a_frame_prints_its_ends(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    frame = risq.Frame({"n": np.arange(1000), "half": np.arange(1000) / 2})
    frame["word"] = "日本"
    lines = repr(frame).splitlines()
    assert lines[:4] == [
        "risq.Frame: 1,000 rows, 3 columns on cpu",
        "    n     half  word",
        "int64  float64  text",
        "    0      0.0  '日本'",
    ]
    assert (len(lines), lines[8], lines[-1]) == (14, "    …        …  …", "  999    499.5  '日本'")
    assert repr(risq.Frame()) == "risq.Frame: 0 rows, 0 columns on cpu"
    assert len(repr(frame[:0]).splitlines()) == 3


@pytest.mark.parametrize("room", [45, 80, 1000])
def test_a_wide_frame_fits_the_terminal(monkeypatch, room):
    monkeypatch.setenv("COLUMNS", str(room))
    frame = risq.Frame(np.ones((3, 500)))
    frame["x0"] = "長" * 200
    lines = repr(frame).splitlines()
    assert max(map(cell_len, lines)) <= room
    assert {"x0", "…", "x499"} <= set(lines[1].split())


def test_printed_text_stays_text():
    nasty = ["\x1b[31m\n", "\u202e<b>&amp;", "null", None]
    frame = risq.Frame({"<script>\x07": nasty})
    assert repr(frame).replace("\n", "").isprintable()
    cells = [cell.text for cell in ElementTree.fromstring(frame._repr_html_()).findall(".//tr/*")]
    assert cells == [repr("<script>\x07"), "text", *map(repr, nasty[:3]), "null"]


def test_printing_downloads_only_the_rows_shown(cuda):
    frame = risq.Frame(np.ones((100_000, 3)), device=cuda)
    with operation("auto", None) as usage:
        assert "1.0" in repr(frame)
    assert usage.bytes_downloaded < 1000


TABLE = pa.table(
    {
        "time": pa.array([0, None], pa.timestamp("us", "UTC")),
        "user": pa.array(["=1+1", "b"], pa.large_string()),
        "amount": [1.5, None],
    }
)


def test_a_frame_becomes_a_pandas_or_polars_table(device):
    frame = risq.Frame(TABLE, device=device)
    pytest.importorskip("pandas").testing.assert_frame_equal(frame.to_pandas(), TABLE.to_pandas())
    assert pytest.importorskip("polars").from_arrow(TABLE).equals(frame.to_polars())


def test_a_frame_is_written_in_the_format_of_its_name(tmp_path, device):
    pytest.importorskip("duckdb")
    frame = risq.Frame(TABLE, device=device)
    frame.write(tmp_path / "a.parquet")
    assert contents(risq.read(tmp_path / "a.parquet")) == TABLE.to_pydict()
    with pytest.warns(risq.InputWarning, match="apostrophe"):
        frame.drop("time").write(str(tmp_path / "a.csv"))
    assert (tmp_path / "a.csv").read_text() == 'user,amount\n"\'=1+1",1.5\n"b",\n'
    with pytest.raises(risq.InputError, match="must end in"):
        frame.write(tmp_path / "a.xlsx")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "a.parquet"]


def test_a_column_passes_through_a_kernel_with_no_copy(cuda):
    pytest.importorskip("cupy")
    frame = runpy.run_path(str(ROOT / "examples/own_kernel.py"))["main"]()
    amounts = frame["amount"].to_numpy()
    assert frame.device == "cuda:0"
    np.testing.assert_allclose(frame["fee"], np.clip(0.25 + 0.014 * amounts, 0.3, 5), rtol=1e-12)


def test_arrays_on_the_card_are_assigned_and_serve_as_masks(cuda):
    cupy, torch = pytest.importorskip("cupy"), pytest.importorskip("torch")
    for device in ("cpu", cuda):
        frame = risq.Frame({"x": [1, 2, 3]}, device=device)
        frame["y"] = torch.arange(3, device="cuda")
        frame["z"] = cupy.arange(3).sum()
        assert contents(frame[cupy.arange(3) != 1]) == {"x": [1, 3], "y": [0, 2], "z": [3, 3]}


@pytest.mark.parametrize("values", [[1.5, None], ["a", None, "b"], [True, False]])
def test_a_column_pickles_to_the_host(device, values):
    column = pickle.loads(pickle.dumps(risq.Frame({"x": values}, device=device)["x"]))
    assert (column.device, column.to_arrow().to_pylist()) == ("cpu", values)
