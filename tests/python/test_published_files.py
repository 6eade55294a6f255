"""Real files, read with the fewest options, against Python's csv module and their row counts."""

import csv
import datetime as dt
import gzip
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import risq

pytestmark = pytest.mark.filterwarnings("error::risq.InputWarning")

STRIDE = 7  # between the rows whose values are compared
RATINGS = {"columns": ["source", "target", "rating", "time"], "time_unit": "s"}
BERKA = {"date_format": "%y%m%d"}


def day(pattern):
    return lambda text: dt.datetime.strptime(text, pattern).date()


def dollars(text):
    return float(text.replace("$", "").replace(".", "").replace(",", "."))


def nanoseconds(text):
    return int(Decimal(text) * 10**9)


# Each file's options, delimiter and rows, and how to read its columns that are not plain numbers.
FILES = {
    "events/CDNOW_master.txt": ({}, " ", 69_659, {"customer_id": str, "date": day("%Y%m%d")}),
    "events/purchasing_cards_2010.csv.gz": (
        {},
        ",",
        95_076,
        {"DATE": day("%d/%m/%Y"), "AMOUNT": dollars}
        | dict.fromkeys(["MERCHNUM", "MERCHDESCRIPTION", "MERCHSTATE", "TRANSTYPE"], str),
    ),
    "events/soc-sign-bitcoinotc.csv.gz": (RATINGS, ",", 35_592, {"time": nanoseconds}),
    "events/berka/loan.asc": (BERKA, ";", 682, {"date": day("%y%m%d"), "status": str}),
    "events/berka/account.asc": (BERKA, ";", 4_500, {"date": day("%y%m%d"), "frequency": str}),
    "events/berka/trans_first_rows.asc.gz": (
        BERKA,
        ";",
        49_102,
        {"date": day("%y%m%d")} | dict.fromkeys(["type", "operation", "k_symbol", "bank"], str),
    ),
    "credit/UCI_Credit_Card.csv.gz": ({}, ",", 30_000, {}),
    "credit/hmeq.csv": ({}, ",", 5_960, {"REASON": str, "JOB": str}),
    "credit/german.csv": (
        {"columns": [f"c{place}" for place in range(21)]},
        ",",
        1_000,
        {f"c{place}": str for place in (0, 2, 3, 5, 6, 8, 9, 11, 13, 14, 16, 18, 19)},
    ),
    "credit/lending_club_2016q1.csv.gz": (
        {},
        ",",
        9_857,
        dict.fromkeys(["term", "sub_grade", "addr_state", "verification_status"], str)
        | {"emp_length": str, "Class": str},
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_a_published_file_gives_its_values(shared, name):
    options, delimiter, count, readers = FILES[name]
    path = shared / "data" / name
    with (gzip.open if name.endswith(".gz") else open)(path, "rt", newline="") as file:
        rows = list(csv.reader(file, delimiter=delimiter, skipinitialspace=True))
    names = options.get("columns") or rows.pop(0)
    table = pa.table(risq.read(path, **options))
    assert (table.column_names, table.num_rows) == (names, count)
    places = range(count - 1, -1, -STRIDE)
    table, rows = table.take(list(places)), [rows[place] for place in places]
    for title, fields in zip(names, zip(*rows, strict=True), strict=True):
        read, column = readers.get(title, float), table[title]
        if read is nanoseconds:
            column = column.cast(pa.timestamp("ns")).cast(pa.int64())
        meant = {field: read(field.strip()) if field.strip() else None for field in set(fields)}
        assert column.to_pylist() == [meant[field] for field in fields], title


def test_a_published_parquet_file_keeps_its_values(shared):
    path = shared / "data/events/online_retail.parquet"
    table, expected = pa.table(risq.read(path)), pq.read_table(path)
    assert (table.num_rows, table["CustomerID"].null_count) == (541_909, 135_080)
    assert table.cast(expected.schema).equals(expected)
