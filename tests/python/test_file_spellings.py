"""Numbers and times as people write them, in a file and as one live value."""

import datetime as dt
import functools
import json
import random
import zoneinfo

import numpy as np
import pyarrow as pa
import pytest

import risq
from live_checks import small_scorer
from risq.files.options import InputOptions

BERLIN = {"time_zone": "Europe/Berlin"}
TIME = {"types": {"x": "time"}}
MOMENT = dt.datetime(2024, 2, 13, 14, 30)


@functools.cache
def scorer_with(**options):
    features = {"n": "count(over=1s)", "v": "v"}
    return small_scorer(features, {"v": [1.0, 2.0]}, notes=InputOptions(**options).as_notes())


def live_time(value, **options):
    live = scorer_with(**options).live(max_ahead=None)
    live.observe({"t": value, "v": 1})
    return pa.scalar(live.state.latest_time // 1000, pa.timestamp("us")).as_py()


def instants(column):
    return column.cast(pa.timestamp("us")).to_pylist()


NUMBERS = [
    (None, {"$12.50": 12.5, "-$3": -3, "$-3.5": -3.5, "($4)": -4, "$ (4.25)": -4.25, "$ -": 0}),
    (None, {"9.5 EUR": 9.5, "EUR 2": 2, "1 200 EUR": 1200, "7": 7}),
    (None, {"(3)": -3, "4.5-": -4.5, "\u22122": -2, "1'234.5": 1234.5}),
    (None, {"13.99%": 0.1399, "-7 %": -0.07, "(1.1%)": -0.011, "0": 0}),
    (".", {"US$1,234.50": 1234.5, "1,234": 1234, "12,34,567": 1234567, "(1,000.5)": -1000.5}),
    (",", {"1.234,56 €": 1234.56, "1.234": 1234, "1\u00a0234,5": 1234.5, "-0,5€": -0.5}),
    (",", {"12,5%": 0.125, "1.200%": 12}),
]


@pytest.mark.parametrize(("decimal", "spelled"), NUMBERS)
def test_amounts_need_no_option_in_a_file_and_mean_the_same_live(
    column, read, tmp_path, decimal, spelled
):
    expected = list(spelled.values())
    assert column(spelled).to_pylist() == expected
    assert read(pa.table({"x": list(spelled)}), types={"x": "number"})["x"].to_pylist() == expected
    lines = "".join(json.dumps({"x": each}) + "\n" for each in [*spelled, 0.0])
    assert read(lines, "a.jsonl")["x"].to_pylist() == [*expected, 0]
    pytest.importorskip("orjson", reason="the files agree, but live values need orjson")
    from risq.durable.model import Model, Overrides

    scorer_with(decimal=decimal).save(tmp_path / "model.risq")
    meaning = Model((tmp_path / "model.risq").read_bytes(), Overrides()).feeds[None].meaning
    assert [meaning.of({"v": each})["v"] for each in spelled] == expected


def test_the_decimal_mark_is_not_that_of_jsons_own_numbers(read):
    lines = '{"x": 1.234, "y": 1.234, "z": 1.5}\n{"x": "1.234", "y": 2, "z": "a\\"b"}\n'
    table = read(lines, "a.jsonl", decimal=",")
    assert table.to_pydict() == {"x": [1.234, 1234], "y": [1.234, 2], "z": ["1.5", 'a"b']}


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("1,234|0,5", [1.234, 0.5]),
        ("1,234|0.5", [1234, 0.5]),
        ("€1.234|0,5", [1234, 0.5]),
        ("01/02/2024|13/02/2024", [dt.date(2024, 2, 1), dt.date(2024, 2, 13)]),
    ],
)
def test_one_column_settles_another(read, rows, expected):
    assert list(read(f"a|b\n{rows}\n").to_pylist()[0].values()) == expected


def test_a_mark_that_one_column_shows_leaves_codes_in_another_as_text(read):
    table = read("a|address|telephone\n0,5|192.168.100.200|555 123 456\n")
    assert list(table.to_pylist()[0].values()) == [0.5, "192.168.100.200", "555 123 456"]


@pytest.mark.parametrize("rows", ["1.125|0,5", "2.5|0,5"])
def test_columns_with_different_decimal_marks_are_refused(read, rows):
    with pytest.raises(risq.InputError, match=r'"0,5" is not a number.*decimal=","'):
        read(f"a|b\n{rows}\n")


@pytest.mark.parametrize(
    "fields",
    [
        ["1.2.10", "1.2.11"],
        ["192.168.100.200"],
        ["555 123 456"],
        ["EUR1"],
        ["12-03-45"],
        ["$5-$9"],
        ["536365", "536366", "C536379"],
    ],
)
def test_codes_that_look_like_amounts_or_dates_stay_text(column, fields):
    assert column(fields).to_pylist() == fields


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Feb 13, 2024 2:30 PM", {}),
        ("Tuesday, February 13th, 2024 at 2:30\u202fp.m.", {}),
        ("13-FEB-24 14:30", {}),
        ("13FEB2024:14:30:00", {}),
        ("2024-Feb-13 2:30pm", {}),
        ("2024年2月13日 14:30", {}),
        ("2024-02-13 2:30:00.0 PM", {}),
        ("2024-02-13 14:30:00,000", {}),
        ("20240213T143000Z", {}),
        ("Tue, 13 Feb 2024 15:30:00 +0100", {}),
        ("Tue Feb 13 09:30:00 EST 2024", {}),
        ("13/Feb/2024:14:30:00 +0000", {}),
        ("2024/02/13 20:00 GMT+5:30", {}),
        ("2024-02-13 15:30 CET", {}),
        ("2024-02-13 23:30 Asia/Tokyo", BERLIN),
        ("2024-02-13T15:30:00+01:00[Europe/Berlin]", {}),
        ("2024-02-13T15:30", BERLIN),
        ("2024-02-13T14:30Z", BERLIN),
        ("2024-02-13 08:30 CST", {"time_zone": "America/Chicago"}),
        ("2024-02-13 22:30 CST", {"time_zone": "Asia/Shanghai"}),
        ("2024-02-13 11:00", {"time_zone": "-03:30"}),
        ("13.02.2024, 15:30", BERLIN | {"date_format": "%d.%m.%Y"}),
        ("13/02/24 15:30 CET", {"date_format": "%d/%m/%y %H:%M %Z"}),
        ("13 Feb 2024 14:30", {"date_format": "%m/%d/%Y"}),
        ("20240213153000", BERLIN | {"date_format": "%Y%m%d%H%M%S"}),
        ("45335.6041666667", {"time_unit": "excel"}),
        ("45335.6458333333", BERLIN | {"time_unit": "excel"}),
        ("1707834600", BERLIN | {"time_unit": "s"}),
    ],
)
def test_a_time_is_the_same_instant_in_a_file_and_live(column, text, options):
    types = TIME if text[:5].isdigit() else {}
    assert instants(column([text, ""], **types, **options)) == [MOMENT, None]
    assert live_time(text, **options) == MOMENT


@pytest.mark.parametrize(
    "fields",
    [
        ["2/1/24 9:05", "2/13/24 14:30"],
        ["2024-02-01 09:05", "2024-02-13 2:30 PM"],
        ["20240201090500", "20240213143000"],
        ["2024-02-01 10:05+01", "2024-02-13 06:30 PST"],
    ],
)
def test_a_column_shows_its_own_form(column, fields):
    assert instants(column(fields, **TIME)) == [dt.datetime(2024, 2, 1, 9, 5), MOMENT]


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Australia/Lord_Howe", "America/Sao_Paulo"])
def test_local_times_go_back_to_the_instants_that_they_came_from(column, read, zone):
    generator = random.Random(0)
    starts = [dt.datetime(year, 1, 1, tzinfo=dt.UTC) for year in (1965, 2017, 2045)]
    seconds = [generator.randrange(1800) + 1800 * step for step in range(0, 17520, 5)]
    moments = [start + dt.timedelta(seconds=each) for start in starts for each in seconds]
    clocks = [each.astimezone(zoneinfo.ZoneInfo(zone)) for each in moments]
    plain = [each.replace(tzinfo=None) for each in clocks]
    both = (
        instants(column(plain, time_zone=zone, clock_change="earlier")),
        instants(read(pa.table({"x": plain}), time_zone=zone, clock_change="later")["x"]),
    )
    found = [both[clock.fold][row] for row, clock in enumerate(clocks)]
    assert found == [each.replace(tzinfo=None) for each in moments]


@pytest.mark.parametrize(
    ("text", "problem", "hours"),
    [("2025-03-30 02:30", "does not exist", (0, 1)), ("2025-10-26 02:30", "happens twice", (0, 1))],
)
def test_an_hour_that_is_skipped_or_repeated_needs_a_choice(column, text, problem, hours):
    local = dt.datetime.fromisoformat(text)
    with pytest.raises(risq.InputError, match=f'row 2: "{text}" {problem}.*clock_change='):
        column(["2025-01-01 00:00", text], **BERLIN)
    with pytest.raises(risq.InputError, match=f"{problem}.*clock_change="):
        live_time(text, **BERLIN)
    for choice, hour in zip(("earlier", "later"), hours, strict=True):
        options = BERLIN | {"clock_change": choice}
        assert instants(column([text], **options)) == [local.replace(hour=hour)]
        assert live_time(text, **options) == live_time(local, **options) == local.replace(hour=hour)


def test_a_zones_name_settles_a_repeated_hour_and_a_date_is_in_no_zone(column):
    fields = ["2025-10-26 02:30 CEST", "2025-10-26 02:30 CET", "2025-10-26 03:30"]
    assert [each.hour for each in instants(column(fields, **BERLIN))] == [0, 1, 2]
    assert column(["1 Mar 2024"], **BERLIN).to_pylist() == [dt.date(2024, 3, 1)]
    for day in ("1 Mar 2024", "2024-03-01", dt.date(2024, 3, 1), np.datetime64("2024-03-01")):
        assert live_time(day, **BERLIN) == dt.datetime(2024, 3, 1)


@pytest.mark.parametrize("count", ["1707834600", "1707834600.0", 1707834600])
def test_a_count_from_1970_is_not_moved_by_the_jobs_zone(read, count):
    options = BERLIN | {"time_unit": "s"}
    history = read(pa.table({"t": [count], "v": [1.0]}), types={"t": "time"}, **options)
    assert scorer_with(**options).live(history).state.latest_time == 1707834600 * 10**9


def test_a_tables_repeated_hour_is_named_with_its_cure():
    events = {"t": [dt.datetime(2025, 10, 26, 2, 30)], "v": [1.0]}
    with pytest.raises(risq.InputError, match=r'column "t", row 1.*twice.*clock_change='):
        scorer_with(**BERLIN).predict(events)


@pytest.mark.parametrize(
    ("fields", "options", "message"),
    [
        (["$5", "€5"], {}, 'row 2: "€5" is not in the unit of "\\$5"'),
        (["$5", "C$5"], {}, "row 2.*unit"),
        (["5%", "0.05"], {}, "row 2.*unit"),
        (["950", "1.200"], {}, 'row 2: "1.200" could have.*decimal=",".*decimal="."'),
        (["€1.234"], {}, "row 1.*could have"),
        (["1", "(-5)"], {"types": {"x": "number"}}, "row 2.*not a number"),
        (["1", "2", "#DIV/0!"], {}, "row 3.*null_values="),
        (["1E5", "100000"], {}, 'row 1: "1E5" could be a code.*"number".*"text"'),
        (["13/02/24"], {}, 'day or the year first.*"%d/%m/%y".*"%y/%m/%d"'),
        (["12/34/56"], {}, 'not a valid time.*"text"'),
        (["0000-01-01 00:00"], BERLIN, "year 0 is too far"),
        (["01-Jan-55"], {}, "either century"),
        (["45335"], TIME, 'time_unit="excel"'),
        (["12"], TIME | {"time_unit": "excel"}, "not a spreadsheet's serial"),
        (["2024-02-13 08:30 CST"], {}, "several zones share.*time_zone="),
        (["2024-02-13 08:30", "2024-02-14"], BERLIN, "row 2.*no time of day"),
        (["13/02/2024", "infinity"], TIME, "row 2"),
    ],
)
def test_a_doubtful_spelling_is_named_with_its_cure(column, fields, options, message):
    with pytest.raises(risq.InputError, match=message):
        column(fields, **options)


@pytest.mark.parametrize("zone", ["CET", "Europe/Nowhere", "../x/y", "+25:00"])
def test_a_time_zone_must_be_a_place_or_an_offset(zone):
    with pytest.raises(risq.InputError, match="time_zone must be"):
        risq.read("any.csv", time_zone=zone)
