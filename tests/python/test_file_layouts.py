"""Titles, footers, empty rows, line ends, separators and headers as people save them."""

import gzip
import random

import pyarrow as pa
import pytest

import risq
from risq.files.options import InputOptions, Use
from risq.files.output import write_tables
from risq.files.tables import read_table

pytestmark = pytest.mark.filterwarnings("error::risq.InputWarning")

CLEAN = "user,amount,n\nann,10.5,1\nbob,20,2\ncy,4,6\n"
VALUES = {"user": ["ann", "bob", "cy"], "amount": [10.5, 20, 4], "n": [1, 2, 6]}


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.replace(",", delimiter) for delimiter in (";", "\t", "|", " ", "   ")),
        '"user" "amount" "n"\n"ann" 10.5 1\n"bob" 20 2\n"cy" 4 6\n',
        "\ufeffsep=;\r\n" + CLEAN.replace(",", ";"),
        "sep=:\n" + CLEAN.replace(",", ":"),
        "Payments\n\n" + CLEAN,
        "Payments,,\n,,\n" + CLEAN,
        'The "best payments\r\n' + CLEAN,
        "Payments, by user, and day\nAs of: 2024-01-15\n" + CLEAN.replace(",", ";"),
        "Exported,2024-01-15,\nBy:,ann,\n" + CLEAN,
        "Who,,\n" + CLEAN,
        "May payments\n" + CLEAN.replace(",", "  "),
        CLEAN.replace("\n", "\n \t \n,\n , , \n,,,,,\n"),
        CLEAN.replace("\n", "\n , , \n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\r\n"),
        CLEAN.replace("\n", "\r\n", 1),
    ],
)
def test_a_layout_that_leaves_no_doubt_needs_no_option(read, content):
    assert read(content, "data.txt").to_pydict() == VALUES


def test_many_lines_above_the_header_are_left_out_with_a_warning(read):
    with pytest.warns(risq.InputWarning, match="header is line 4"):
        assert read("Account,17\nOpening,5.5\nClosing,40\n" + CLEAN).to_pydict() == VALUES


def test_no_mix_of_line_ends_and_empty_rows_loses_a_row(read):
    generator = random.Random(0)
    for _ in range(10):
        lines = ["Title"] * generator.randrange(2) + CLEAN.splitlines()
        ends = generator.sample(["\n", "\r\n", "\r", "\n\n", "\r\n  \r\n", "\n,\n"], 2)
        text = "".join(line + generator.choice(ends) for line in lines)
        assert read(gzip.compress(text.encode()), "a.csv.gz").to_pydict() == VALUES, repr(text)


def test_an_empty_line_inside_quotes_is_kept_while_others_are_dropped(read, monkeypatch):
    monkeypatch.setattr("risq.files.tidying._BLOCK", 7)
    table = read("n,note\n" + '1,"a\n,\n \nb"\n \n' * 30)
    assert table["note"].to_pylist() == ["a\n,\n \nb"] * 30


def test_a_long_field_among_the_first_rows_is_read(read):
    note = "x" * 200_000
    assert read(f"n,note\n1,a\n2,{note}\n3,b\n")["note"].to_pylist() == ["a", note, "b"]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_header_may_have_a_line_break_in_a_name(read, end):
    table = read(f'\ufeff"net\namount",n{end}1,2{end}3,4{end}')
    assert table.to_pydict() == {"net\namount": [1, 3], "n": [2, 4]}


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("date of birth\n1 Mar 2024\n2 Mar 2024\n", ["date of birth"]),
        ("full name\nAnn Lee\nBob Ray\n", ["full name"]),
        ("country,2023,2024\nDE,1,2\n", ["country", "2023", "2024"]),
        ("a,,c\nx,y,NA\nx,y,3\nx,y,4\n", ["a", "c"]),
        (",a,b\n0,x,1\n1,y,2\n", ["a", "b"]),
    ],
)
def test_a_first_line_that_can_be_the_header_is(read, content, names):
    assert read(content, "data.txt").column_names == names


@pytest.mark.parametrize(
    "footer", ["Total,34.5,9", "TOTAL:,,9", "Summe,34.5", ",合计,9", "\n(3 rows affected)"]
)
def test_a_footer_that_leaves_no_doubt_is_left_out_with_a_warning(read, footer):
    with pytest.warns(risq.InputWarning, match="is a footer"):
        assert read(f"{CLEAN}{footer}\n,,\n").to_pydict() == VALUES


def test_the_footer_option_drops_lines_only_where_they_are(read):
    for footer in ("", "Printed by ann\nPage 1 of 1\n"):
        assert read(CLEAN + footer, footer="Printed").to_pydict() == VALUES
    assert read(CLEAN + "Total,52,1\n", footer="").num_rows == 4
    assert read(CLEAN + "Total,5,1\nTotal,52,1\n").num_rows == 5
    assert read(CLEAN + ",52,1\n").num_rows == 4


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "Total,52,1\n", 'may hold totals.*footer="Total".*footer=""'),
        (CLEAN + ",34.5,9\n", 'may hold totals.*footer=""'),
        ("Title\n\n" + CLEAN + "Printed 2024-01-15\n", 'line 7 has 1 of 3.*footer="Printed"'),
        ("Title\n" + CLEAN + "dan,1,2,3\n", "line 6 has more fields"),
        (CLEAN + "\nOther\nd,e\n1,2\n", "line 6 has 1 of 3"),
        ("pay, EUR;n\n1,5;2\n3,5;4\n", 'more than one possible delimiter.*delimiter=";"'),
        ("pay\n1,5\n2,5\n", 'one column.*delimiter=";"'),
        ("a,b\nx,y,NA\nx,z,3\nx,y,4\n", "line 2 has more fields"),
        ("ann,10.5,x\nbob,3,y\n", "numbers, not names.*columns=.*skip=0"),
        ("user,amount\n,EUR\nann,1\nbob,2\n", 'row 1: "EUR".*gives units'),
    ],
)
def test_a_doubtful_layout_is_named_with_its_cure(read, content, message):
    with pytest.raises(risq.InputError, match=message):
        read(content)


WANTED = {"amount": Use.NUMBER, "café": Use.KEY, "сумма": Use.NUMBER | Use.OPTIONAL}


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet", "a.arrow"])
@pytest.mark.parametrize("amount", ["AMOUNT", " Amount\u00a0", "\uff41mount\u200b"])
def test_names_match_whatever_their_case_spaces_and_unicode_form(tmp_path, name, amount):
    write_tables(
        [pa.table({"сумма".upper(): [3], "CAFE\u0301": [2], amount: [1]})], tmp_path / name
    )
    table = read_table(str(tmp_path / name), InputOptions(), lambda _: WANTED)
    assert table.to_pydict() == {"amount": [1], "café": [2], "сумма": [3]}


def test_a_key_that_only_some_json_lines_spell_otherwise_gets_a_warning(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"n": 1}\n{"N": 2}\n')
    with pytest.warns(risq.InputWarning, match='some lines have "N"'):
        read_table(str(tmp_path / "a.jsonl"), InputOptions(), lambda _: {"n": Use.NUMBER})


def test_an_exact_name_wins_and_other_near_names_are_refused(tmp_path):
    def read(header, *wanted):
        (tmp_path / "a.csv").write_text(f"{header}\n1,2\n")
        uses = dict.fromkeys(wanted, Use.NUMBER)
        return read_table(str(tmp_path / "a.csv"), InputOptions(), lambda _: uses).to_pydict()

    assert read("Tax,tax", "tax") == {"tax": [2]}
    with pytest.raises(risq.InputError, match='could be "Tax" or "TAX"'):
        read("Tax,TAX", "tax")
    with pytest.raises(risq.InputError, match="spell it in one way"):
        read("fraud,n", "fraud", "FRAUD")
    with pytest.raises(risq.InputError, match="CYRILLIC SMALL LETTER A"):
        read("\u0430mount,n", "amount")


@pytest.mark.parametrize(
    "keys", [["Zoë", "Zoe\u0308"], ["A1", "\uff21\uff11"], ["paris", "Paris"], ["5.73E+12", "1"]]
)
def test_keys_that_look_alike_stay_apart_with_a_warning(column, keys):
    with pytest.warns(risq.InputWarning, match="two values|rounded"):
        assert column(keys, types={"x": "key"}).to_pylist() == keys


def test_generated_ids_may_differ_in_case(column):
    column([f"{start}{n}" for n in range(100) for start in ("ab", "aB")], types={"x": "key"})
