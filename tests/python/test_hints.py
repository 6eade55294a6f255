"""What pandas, Polars and XGBoost users type gets a message with risq's way."""

import copy

import numpy as np
import pyarrow as pa
import pytest

import risq

pd = pytest.importorskip("pandas")
pl = pytest.importorskip("polars")


@pytest.fixture
def frame():
    return risq.Frame({"u": ["1,200.50", "?"], "x": [1.0, 2.0], "t": ["2025-01-01"] * 2})


@pytest.mark.parametrize(
    ("mistake", "kind", "message"),
    [
        (lambda f: f.groupby, AttributeError, "group_by"),
        (lambda f: f.sort_values, AttributeError, r"sort\("),
        (lambda f: f.dropna, AttributeError, "drop_nulls"),
        (lambda f: f.dtypes, AttributeError, "Use types"),
        (lambda f: f.x, AttributeError, r'frame\["x"\]'),
        (lambda f: f.other, AttributeError, "no attribute 'other'$"),
        (lambda f: f["x"].isna, AttributeError, "is_null"),
        (lambda f: f.group_by("u").mean, AttributeError, r'agg\("mean\(x\)"\)'),
        (lambda f: f.sort("x", ascending=False), TypeError, "descending="),
        (lambda f: f.sort(by="x"), TypeError, r'sort\("a", "b"\)'),
        (lambda f: f.rename(columns={}), TypeError, '{"old": "new"}'),
        (lambda f: f.drop(columns=["x"]), TypeError, r'drop\("a", "b"\)'),
        (lambda f: f.sample(frac=1), TypeError, "fraction="),
        (lambda f: f.join_asof(f, "x", strategy="forward"), TypeError, "direction="),
        (lambda f: risq.read("a.csv", sep=";"), TypeError, "delimiter="),
        (lambda f: f.filter("x > 1", "x < 3"), TypeError, "a > 1 and b < 2"),
        (lambda f: f.filter(pl.col("x") > 1), risq.InputError, "as text"),
        (lambda f: f.agg({"x": "sum"}), risq.InputError, r'"sum\(x\)"'),
        (lambda f: f.agg(s=("x", "sum")), risq.InputError, r'"sum\(x\)"'),
        (lambda f: f.agg(pl.col("x").sum()), risq.InputError, r'"sum\(x\)"'),
        (lambda f: f.with_columns(y=f["x"]), risq.InputError, r'frame\["y"\] ='),
        (lambda f: f.with_columns(y=1), risq.InputError, r'frame\["y"\] ='),
        (lambda f: f.with_columns(y="x", sources={"s": f}), risq.InputError, "Features"),
        (lambda f: f.cast({"x": pl.Float32}), risq.InputError, "Float32 is not a type of"),
        (lambda f: f.cast({"u": "float64"}), risq.InputError, "null_values"),
        (lambda f: risq.Frame({"a": [2**63, 1]}), risq.InputError, "uint64"),
        (lambda f: risq.Frame(f.to_polars().lazy()), risq.InputError, r"collect\(\)"),
        (lambda f: risq.Frame(__file__), risq.InputError, r"risq.read\(path\)"),
        (lambda f: risq.read_csv, AttributeError, r"Use risq.read\.$"),
        (lambda f: risq.XGBClassifier, AttributeError, "risq.xgboost.XGBClassifier"),
        (lambda f: risq.BoostedRegressor(eta=1), TypeError, "^BoostedRegressor.*learning_rate="),
        (lambda f: risq.BoostedClassifier(tree_method="hist"), TypeError, "leave it out"),
        (lambda f: risq.Scorer(None, risq.Scorecard, label="x"), risq.InputError, r"card\(\)"),
        (lambda f: risq.Ridge(device="gpu").fit({"x": [1]}, [1]), risq.InputError, "^device must"),
        (lambda f: pd.DataFrame(f), BufferError, r"to_pandas\(\)"),
    ],
)
def test_a_habit_from_elsewhere_is_told_the_way_here(frame, mistake, kind, message):
    with pytest.raises(kind, match=message):
        mistake(frame)


def test_hints_leave_working_calls_alone(frame):
    assert frame.rename({"x": "sum"}).group_by("sum").agg({"u": "sum"}).shape == (2, 2)
    assert copy.deepcopy(frame).cast({"t": "datetime64[ns]"}).types["t"] == "time[ns]"
    assert frame.cast({"x": np.str_}).types["x"] == "text"


def test_columns_says_that_it_does_not_select(read):
    with pytest.warns(risq.InputWarning, match=r"frame\[\["):
        assert read("a,b,c\n1,2,3\n", columns=["a", "c"]).num_columns == 3


def test_a_header_under_other_names_needs_skip(read):
    text = "user,amount\nann,5\n"
    with pytest.raises(risq.InputError, match=r"skip=1.*skip=0"):
        read(text, columns=["id", "amt"])
    assert read(text, columns=["id", "amt"], skip=1)["amt"].to_pylist() == [5]
    assert read("bo,NA\nann,5\n", columns=["id", "amt"])["amt"].to_pylist() == [None, 5]


def test_a_date_of_zeros_is_offered_as_null(column):
    with pytest.raises(risq.InputError, match=r'null_values=\["0000-00-00"\]'):
        column(["2025-01-01", "0000-00-00", "2025-01-02"])


def test_a_byte_order_mark_names_the_encoding(read):
    with pytest.raises(risq.InputError, match='encoding="utf-16"') as caught:
        read("a,b\n1,2\n".encode("utf-16"))
    assert "cp1252" not in str(caught.value)


def test_features_take_a_memory_limit_with_a_unit(frame):
    roomy = risq.Features({"y": "x"}, memory_limit="1GiB")
    assert pa.table(roomy.transform(frame))["y"].to_pylist() == [1, 2]
    with pytest.raises(risq.InputError, match='such as "4GiB"'):
        risq.Features({"y": "x"}, memory_limit="plenty")
