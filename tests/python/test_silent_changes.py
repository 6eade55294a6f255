"""Values that could change on their way into or out of a frame stay, or the user is told."""

import datetime as dt

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import risq

pytestmark = pytest.mark.filterwarnings("error::risq.InputWarning")


@pytest.mark.parametrize(
    "amounts", [["1.234", "950", "12.345"], ["2.500", "NA"], ["1.234", "1500"]]
)
def test_points_before_three_digits_are_in_doubt_between_semicolons(read, amounts):
    text = "Datum;Betrag\n" + "".join(f"13.01.2025;{amount}\n" for amount in amounts)
    with pytest.raises(risq.InputError, match=r'"Betrag", row 1.*decimal=",".*decimal="\."'):
        read(text)
    assert read(text, decimal=",")["Betrag"][0].as_py() == int(amounts[0].replace(".", ""))
    for clear in (read(text, decimal="."), read(text.replace(";", ","))):
        assert clear["Betrag"][0].as_py() == float(amounts[0])


@pytest.mark.parametrize(
    ("rows", "first"),
    [
        ("1.234;0,5", 1234),
        ("1.234;0.5", 1.234),
        ("1.234;1\n0.125;1", 1.234),
        ("1.234;1.234.567", 1234),
    ],
)
def test_another_value_settles_a_point_between_semicolons(read, rows, first):
    assert read(f"a;b\n{rows}\n")["a"][0].as_py() == first


def test_long_ids_stay_apart_when_one_ends_in_point_zero(column):
    ids = [9111111111111113, 9111111111111112, 7]
    assert column([ids[0], f"{ids[1]}.0", "7.0"]).to_pylist() == ids
    assert column([f"{each}.0" for each in ids]).to_pylist() == ids
    assert column([ids[1], "0.5"]).type == pa.float64()


def test_ids_that_a_spreadsheet_rounded_get_a_warning_whatever_their_type(column):
    for other in ("4111110000001", "", "007", "C536379"):
        with pytest.warns(risq.InputWarning, match="a spreadsheet has rounded"):
            column(["4.11111E+15", other])
    column(["4.11111E+15", "0.5"])
    column(["4.11111E+15"], types={"x": "number"})


def test_to_pandas_keeps_large_integers_beside_nulls(device):
    pytest.importorskip("pandas")
    large = {"id": [2**53 + 1, None], "low": [-(2**53) - 1, None]}
    large["top"] = pa.array([2**64 - 1, None], pa.uint64())
    others = {"small": [1, None], "whole": [2**53 + 1, 1], "none": pa.nulls(2, pa.int64())}
    table = risq.Frame(large | others, device=device).to_pandas()
    assert list(map(str, table.dtypes)) == [
        "Int64",
        "Int64",
        "UInt64",
        "float64",
        "int64",
        "float64",
    ]
    assert [int(table[name][0]) for name in large] == [2**53 + 1, -(2**53) - 1, 2**64 - 1]
    assert table["id"].isna().tolist() == [False, True]


@pytest.mark.parametrize(
    ("values", "name", "message"),
    [
        ({"a": ["x", None, "y"], "b": [1, None, 2]}, "a.csv", "row 2 is empty"),
        ({"a": ["x", "+31 6"], "b": [1, 2]}, "a.tsv", '"a", row 2.*apostrophe'),
        ({"=a": [1], "b": [1]}, "a.csv", '"=a".*apostrophe'),
        ({"a": ["x", " y"], "b": [1, 2]}, "a.csv", '"a", row 2.*spaces'),
        ({"a": ["x", "N/A"], "b": [1, 2]}, "a.jsonl", '"a", row 2.*null'),
    ],
)
def test_writing_warns_of_what_will_not_read_back(tmp_path, device, values, name, message):
    frame = risq.Frame(values, device=device)
    with pytest.warns(risq.InputWarning, match=message):
        frame.write(tmp_path / name)
    assert pa.table(risq.read(tmp_path / name)).to_pydict() != values
    frame.write(tmp_path / "a.parquet")
    assert pa.table(risq.read(tmp_path / "a.parquet")).to_pydict() == values


@pytest.mark.parametrize(
    ("values", "name"),
    [
        ({"a": ["x", None, "-5"], "b": [None, -1, 2]}, "a.csv"),
        ({"a": [1, None, 2]}, "a.csv"),
        ({"a": ["@x ", None], "b": [1, None]}, "a.jsonl"),
    ],
)
def test_writing_is_quiet_about_what_reads_back(tmp_path, values, name):
    risq.Frame(values).write(tmp_path / name)
    assert pa.table(risq.read(tmp_path / name)).to_pydict() == values


@pytest.mark.parametrize(
    ("number", "kind"),
    [(930705, "date"), (20250131.0, "date"), (-99999, "date"), (1740839400000, "time[s]")],
)
def test_a_number_is_not_cast_to_an_unlikely_year(device, number, kind):
    with pytest.raises(risq.InputError, match=r"row 2 .*1800 to 2199.*date_format"):
        risq.Frame({"x": [0, number]}, device=device).cast(kind)


def test_likely_counts_and_any_spelled_year_are_cast_to_dates(device):
    ends = [dt.date(1800, 1, 1), dt.date(2199, 12, 31)]
    days = [(end - dt.date(1970, 1, 1)).days for end in ends]
    frame = risq.Frame({"n": days, "text": ["0001-01-01", "9999-12-31"]}, device=device)
    dates = pa.table(frame.cast("date").cast("time[s]").cast("date")).to_pydict()
    assert dates == {"n": ends, "text": [dt.date.min, dt.date.max]}


def test_what_pandas_means_as_null_leaves_as_null(tmp_path, device):
    pd = pytest.importorskip("pandas")
    table = pd.DataFrame({"k": [1, 2], "x": [1, None], "y": np.float32([1, np.nan])})
    frame = risq.Frame(table, device=device).join(table, on="k").join_asof(table, "k", suffix="2")
    frame["z"] = table["x"]
    frame.write(tmp_path / "a.parquet")
    for left in (pa.table(frame), pq.read_table(tmp_path / "a.parquet")):
        assert [each.null_count for each in left.columns] == [0] + [1] * 7
    assert frame.types["y"] == "float32"
    assert pa.table(risq.Frame(table["x"], device=device))[0].null_count == 1
