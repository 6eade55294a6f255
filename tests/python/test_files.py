import csv
import datetime as dt
import gzip
import json
import random
import struct
import subprocess
import sys
from decimal import Decimal

import pyarrow as pa
import pyarrow.feather
import pytest

import risq
from risq._drafts import replacing
from risq.files.output import write_table

SAMPLE = 'user,amount,city\n007,10.75,"Köln, DE"\n12,,Oslo\n'
SAMPLE_VALUES = {"user": ["007", "12"], "amount": [10.75, None], "city": ["Köln, DE", "Oslo"]}


def nanoseconds(column):
    return column.cast(pa.timestamp("ns")).cast(pa.int64()).to_pylist()


@pytest.mark.parametrize(
    ("content", "name", "options"),
    [
        (SAMPLE, "a.csv", {}),
        (SAMPLE, "it's [odd] a=b*.txt", {}),
        (SAMPLE.rstrip(), "a.csv", {}),
        ("\ufeff" + SAMPLE.replace("\n", "\r\n"), "a.csv", {}),
        ("\n,,\n" + SAMPLE.replace("\n", "\n\n") + ",,\n", "a.csv", {}),
        ('user, amount, city\n007, 10.75, "Köln, DE"\n12, NA, Oslo\n', "a.csv", {}),
        ("user;amount;city\n007;10,75;Köln, DE\n12;;Oslo\n", "a.csv", {"decimal": ","}),
        ("user\tamount\tcity\n007\t10.75\tKöln, DE\n12\tnull\tOslo\n", "a.tsv", {}),
        (SAMPLE.replace("\n", ",\n"), "a.csv", {}),
        ("Report\nof today\n" + SAMPLE, "a.csv", {"skip": 2}),
        (SAMPLE.partition("\n")[2], "a.csv", {"columns": list(SAMPLE_VALUES)}),
        (SAMPLE, "a.csv", {"columns": list(SAMPLE_VALUES)}),
        (SAMPLE.replace(",,", ",?,"), "a.csv", {"null_values": ["?"]}),
        (SAMPLE.encode("cp1252"), "a.csv", {"encoding": "cp1252"}),
        (SAMPLE.encode("utf-16"), "a.csv", {"encoding": "utf-16"}),
        (SAMPLE.replace("\n", "\r\n", 1), "a.csv", {"encoding": "utf-8"}),
        (gzip.compress(SAMPLE.encode(), mtime=0), "a.csv.gz", {}),
        (
            '{"user":"007","amount":10.75,"city":"Köln, DE"}\n\n{"city":"Oslo","user":12}',
            "a.jsonl",
            {},
        ),
    ],
)
def test_forms_of_one_table_read_alike(read, content, name, options):
    assert read(content, name, **options).to_pydict() == SAMPLE_VALUES


def test_a_space_as_the_delimiter_stands_for_any_run_of_spaces(read):
    text = " id  day amount\r\n 001 19970101  11.77\r\n\r\n 002 19970112 2\r\n"
    assert read(text, delimiter=" ", date_format="%Y%m%d", types={"day": "time"}).to_pydict() == {
        "id": ["001", "002"],
        "day": [dt.date(1997, 1, 1), dt.date(1997, 1, 12)],
        "amount": [11.77, 2],
    }
    with pytest.raises(ValueError, match="row 3 has 2 of 3 fields"):
        read(text + "003 1\r\n", delimiter=" ")


def test_the_last_of_50000_rows_decides_a_columns_type(read):
    table = read("amount,user\n" + "7,7\n" * 50_000 + "10.75,007\n")
    assert table.slice(49_999).to_pydict() == {"amount": [7, 10.75], "user": ["7", "007"]}


def test_a_row_starting_with_a_hash_is_a_row(read):
    assert read("tag,n\na,1\n#b,2\n")["tag"].to_pylist() == ["a", "#b"]


@pytest.mark.parametrize(
    ("fields", "options", "expected"),
    [
        (["1", "-2", "NA"], {}, [1, -2, None]),
        (["5.00E+05", "1", ".5", "-inf"], {}, [5e5, 1.0, 0.5, float("-inf")]),
        ([2**53, 2**53 + 1], {}, [2**53, 2**53 + 1]),
        ([2**64, 2**64 + 1], {}, [str(2**64), str(2**64 + 1)]),
        (["1e5", "100000"], {"types": {"x": "key"}}, ["1e5", "100000"]),
        (["12.0", "", "7.0"], {"types": {"x": "key"}}, [12, None, 7]),
        (["007", "12"], {"types": {"x": "number"}}, [7.0, 12.0]),
        (["1", "2024-01-01"], {"types": {"x": "text"}}, ["1", "2024-01-01"]),
        (["TRUE", "false"], {}, [True, False]),
        (["NA", "ZA", "NULL"], {}, ["NA", "ZA", None]),
        (["1.234,56", "1.234", "-0,5"], {"decimal": ","}, [1234.56, 1234.0, -0.5]),
        (["1,234.56", "1,234"], {"decimal": "."}, [1234.56, 1234.0]),
    ],
)
def test_fields_become_what_they_spell(column, fields, options, expected):
    assert list(map(repr, column(fields, **options).to_pylist())) == list(map(repr, expected))


@pytest.mark.parametrize(
    ("fields", "options"),
    [
        (["2024-02-01", "2024-02-13 14:30"], {}),
        (["2024-02-01T01:00:00+01:00", "2024-02-13 14:30:00 UTC"], {}),
        (["01/02/2024", "13/02/2024 14:30"], {}),
        (["2/1/2024 12:00 AM", "2/13/2024 2:30 PM"], {}),
        (["1 Feb 2024", "13 Feb 2024 14:30:00"], {}),
        (["01.02.24 00:00", "13.02.24 14:30"], {"date_format": "%d.%m.%y %H:%M"}),
        (["2024-02-01", "2024-02-13 14:30"], {"date_format": "%d/%m/%Y"}),
        (["1706745600", "1707834600"], {"time_unit": "s", "types": {"x": "time"}}),
        (["1.7067456E+12", "1707834600000"], {"time_unit": "ms", "types": {"x": "time"}}),
        (["474096", "474398.5"], {"time_unit": "h", "types": {"x": "time"}}),
    ],
)
def test_spellings_of_the_same_instants_agree(column, fields, options):
    assert nanoseconds(column(fields, **options)) == [1706745600 * 10**9, 1707834600 * 10**9]


def test_fractions_of_a_second_are_exact(read):
    fields = ["1289241911.72836", "1289241911.123456789", "-0.5"]
    expected = [int(Decimal(field) * 10**9) for field in fields]
    assert nanoseconds(read("time\n" + "\n".join(fields), time_unit="s")["time"]) == expected
    floats = pa.table({"time": [1289241911.72836]})
    assert nanoseconds(read(floats, time_unit="s")["time"]) == expected[:1]
    iso = read("time\n2010-11-08 18:45:11.123456789")
    assert nanoseconds(iso["time"]) == expected[1:2]


def test_a_date_stored_as_a_number_gets_its_leading_zero_back(read):
    table = read(pa.table({"date": [930101, 50101]}), date_format="%y%m%d")
    assert table["date"].to_pylist() == [dt.date(1993, 1, 1), dt.date(2005, 1, 1)]


TIME = {"types": {"x": "time"}}


@pytest.mark.parametrize(
    ("fields", "options", "message"),
    [
        (["1", "2", "abc"], {}, 'row 3: "abc" is not a number.*null_values.*types='),
        (["1.5", "1.234,56"], {}, 'row 2: "1.234,56" is not a number.*decimal=","'),
        (["1,234"], {}, 'decimal=",".*decimal="."'),
        (["1,5", "2.5"], {"decimal": ","}, 'row 2: "2.5" is not a number'),
        (["1", "0x10"], {"types": {"x": "number"}}, 'row 2: "0x10"'),
        (["01/01/2024", "01/02/2024"], {}, 'row 2: "01/02/2024".*"%d/%m/%Y".*"%m/%d/%Y"'),
        (["13/01/2024", "01/13/2024"], {}, 'row 2: "01/13/2024" is not a date'),
        (["1/2/24"], TIME, "row 1.*date_format"),
        (["1/2/24"], TIME | {"date_format": "%d/%m/%Y"}, "row 1.*does not fit"),
        (["930101"], TIME, 'row 1: "930101".*time_unit.*date_format="%y%m%d"'),
        (["1706745600000"], TIME | {"time_unit": "s"}, 'row 1.*time_unit="ms"'),
        (["1.5", "1706745600000.5"], TIME | {"time_unit": "s"}, "row 2.*too far"),
        (["2024-01-01", "2024-02-30", "2024-03-01"], {}, 'row 2: "2024-02-30" is not a valid'),
        (["2024-01-01 10:00", "2024-01-01 10:00Z"], {}, "row 1.*without a zone.*time_zone="),
    ],
)
def test_a_doubtful_value_is_named_with_its_cure(column, fields, options, message):
    with pytest.raises(ValueError, match=f'data.csv: column "x", .*{message}'):
        column(fields, **options)


def test_a_numeric_time_in_parquet_needs_a_unit(read):
    table = pa.table({"x": [1706745600]})
    with pytest.raises(ValueError, match=r'column "x", row 1.*time_unit="s"'):
        read(table, **TIME)
    assert read(table, time_unit="s", **TIME)["x"].to_pylist() == [dt.datetime(2024, 2, 1)]
    with pytest.raises(ValueError, match="which columns hold times"):
        read(table, time_unit="s")


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "empty"),
        ("\n\n", "a.csv", "empty"),
        ("", "a.parquet", "empty"),
        ("\n", "a.jsonl", "empty"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "a.csv", "line 3 has more fields"),
        ("a,b\n1,2\n3,4,\n6,7\n", "a.csv", "line 3 has more fields"),
        ("a;b\n1;2\n3", "a.csv", "line 3 has 1 of 2 fields.*cut short"),
        ('a,b\n1,2\n3,"4\n5,6\n', "a.csv", "line 3 has a quote"),
        ("6,2,4.5\n1,2,3\n", "a.csv", "numbers, not names.*columns="),
        ("a,b,a\n1,2,3\n", "a.csv", '2 columns are named "a"'),
        (b"a,b\n1,\xe9\n", "a.csv", "not UTF-8.*encoding="),
        (b"a,b\n" + b"1,2\n" * 9000 + b"1,\xe9\n", "a.csv", "not UTF-8.*encoding="),
        ("a,b\n1,2\n".encode("utf-16"), "a.csv", "not UTF-8.*utf-16"),
        ('{"a":1}\n{"a":2}\n{"a":', "a.jsonl", "row 3 is not a whole JSON object"),
        ('{"a":1}\n[1]\n', "a.jsonl", "row 2.*not an object"),
        ('{"a":1,"a":2}\n', "a.jsonl", "distinct keys"),
        ("a,b\n1,2\n", "a.parquet", "not Parquet"),
        ("PK", "a.xlsx", "Save it as CSV"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_a_malformed_file_is_refused(read, content, name, message):
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        read(content, name)


@pytest.mark.parametrize("name", ["a.parquet", "a.arrow", "a.csv.gz", "a.jsonl.gz"])
@pytest.mark.parametrize("kept", [0.001, 0.5, 0.9999])
def test_a_file_cut_short_is_refused(read, tmp_path, name, kept):
    write_table(pa.table({"a": range(20_000), "b": range(20_000)}), tmp_path / name)
    whole = (tmp_path / name).read_bytes()
    with pytest.raises(ValueError, match="cut short"):
        read(whole[: int(len(whole) * kept)], name)


def test_only_local_files_are_read(tmp_path):
    with pytest.raises(ValueError, match="only local files"):
        risq.read(f"file://{tmp_path}/a.csv")
    with pytest.raises(ValueError, match="no such file"):
        risq.read(tmp_path / "*.csv")


def test_parts_are_joined_in_order_of_name_and_typed_together(tmp_path):
    (tmp_path / "2.csv").write_text("n,user\n2,007\n")
    (tmp_path / "1.csv").write_text("user,n\n7,1\n")
    (tmp_path / "_unfinished.csv").write_text("x\n")
    for source in (tmp_path, tmp_path / "?.csv"):
        assert pa.table(risq.read(source)).to_pydict() == {"user": ["7", "007"], "n": [1, 2]}
    (tmp_path / "3.csv").write_text("n\n3\n")
    with pytest.raises(ValueError, match=r'3\.csv: no column "user"'):
        risq.read(tmp_path)


def test_typed_files_keep_their_types(read, tmp_path):
    table = pa.table({"code": ["1", "NA"], "n": pa.array([1, None], pa.int8())})
    pyarrow.feather.write_feather(table, tmp_path / "a.feather")
    with pa.ipc.new_stream(tmp_path / "a.arrow", table.schema) as stream:
        stream.write_table(table)
    frames = [read(table), risq.read(tmp_path / "a.feather"), risq.read(tmp_path / "a.arrow")]
    for frame in frames:
        assert pa.table(frame).to_pydict() == table.to_pydict()
        assert pa.table(frame)["n"].type == pa.int8()


@pytest.mark.parametrize("name", ["a.parquet", "a.arrow", "a.csv", "a.tsv.gz", "a.jsonl"])
def test_what_is_written_reads_back_and_depends_on_the_values_alone(tmp_path, name):
    generator = random.Random(0)
    floats = [struct.unpack("d", generator.randbytes(7) + bytes([top]))[0] for top in range(127)]
    table = pa.table(
        {
            "x": [*floats, None],
            "X": [2**62 + row for row in range(128)],
            'it\'s, "odd"': ["007", 'a,"b"\nc'] * 64,
            "time": pa.array(range(10**18, 10**18 + 128), pa.timestamp("ns")),
        }
    )
    path = tmp_path / name
    write_table(table, path)
    first = path.read_bytes()
    result = pa.table(risq.read(path))
    assert result.cast(table.schema).equals(table)
    write_table(pa.concat_tables([table[:5], table[5:]]), path)
    assert path.read_bytes() == first


def test_a_null_in_the_only_column_is_still_a_row(tmp_path):
    write_table(pa.table({"x": [0.5, None, 2]}), tmp_path / "a.csv")
    assert pa.table(risq.read(tmp_path / "a.csv"))["x"].to_pylist() == [0.5, None, 2]


def test_text_that_a_spreadsheet_would_run_is_marked_as_text_in_csv_only(tmp_path):
    table = pa.table({"=name": ["=1+1", "@a", "-a", "-5", "a=b"], "n": [-1] * 5})
    with pytest.warns(risq.InputWarning, match="apostrophe"):
        write_table(table, tmp_path / "a.csv")
    rows = list(csv.reader((tmp_path / "a.csv").read_text().splitlines()))
    assert [row[0] for row in rows] == ["'=name", "'=1+1", "'@a", "'-a", "-5", "a=b"]
    assert rows[1][1] == "-1"
    write_table(table, tmp_path / "a.jsonl")
    lines = (tmp_path / "a.jsonl").read_text().splitlines()
    assert list(map(json.loads, lines)) == table.to_pylist()


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as draft:  # noqa: PT012
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_date_format_with_minutes_for_months_is_refused():
    with pytest.raises(risq.InputError, match="%m is the month"):
        risq.read("any.csv", date_format="%d/%M/%Y")


def test_a_tilde_is_the_home_folder_in_every_path(command, monkeypatch, tmp_path):
    (home := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(home))
    table = {"x": [1.0, 2.0], "y": [0, 1]}
    risq.Frame(table).write("~/t.csv")
    scorer = risq.Scorer(model={"n_estimators": 1}, label="y")
    scorer.fit(table, checkpoint="~/fit", checkpoint_seconds=0).save("~/s.risq")
    assert len(risq.load("~/s.risq").predict(risq.read("~/t.csv"))) == 2
    risq.BoostedRegressor(n_estimators=1).fit(table, [0, 1]).save_xgboost("~/m.json")
    risq.load_xgboost("~/m.json")
    command("score", "~/s.risq", "~/t.csv", "--output=~/o.csv")
    assert {each.name for each in home.iterdir()} >= {"t.csv", "s.risq", "m.json", "o.csv"}
    risq.Frame(table).write("~$nobody.csv")
    assert risq.read("~$nobody.csv").shape == (2, 2)
    assert {each.name for each in tmp_path.iterdir()} == {"home", "~$nobody.csv"}


@pytest.mark.parametrize("before", ["", "risq.read('a.csv')"], ids=["first use", "later use"])
def test_files_are_read_and_written_in_an_atexit_handler(tmp_path, before):
    (tmp_path / "a.csv").write_text("x,y\n1,a\n2,b\n")
    script = f"""import atexit, risq
{before}
atexit.register(lambda: risq.read('b.parquet').write('c.csv'))
atexit.register(lambda: risq.read('a.csv').write('b.parquet'))"""
    ended = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert ended.stderr == b""
    assert (tmp_path / "c.csv").read_text() == 'x,y\n1,"a"\n2,"b"\n'
