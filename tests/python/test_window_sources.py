"""Windows over another table."""

import pickle
from datetime import date, datetime

import pyarrow as pa
import pytest

import risq

LOANS = pa.table({"day": [date(2025, 1, 2), date(2025, 1, 3)], "account": [7, 8], "amount": [5, 6]})
PAYMENTS = pa.table(
    {
        "at": [datetime(2025, 1, day, hour) for day, hour in [(1, 9), (1, 12), (2, 0), (3, 0)]],
        "account": ["7", "7", "7", "8"],
        "amount": [1.0, 2.0, 4.0, 8.0],
    }
)


def features_of(text, device="cpu"):
    return risq.Features({"f": text}, time="day", source_times={"payments": "at"}, device=device)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sum(amount, from=payments, by=account, over=all)", [3, 0]),
        ("sum(amount, by=account, over=15h, from=payments)", [2, 0]),
        ("sum(amount, from=payments, over=all, delay=1d)", [0, 7]),
        ("amount / sum(amount, from=payments, over=1)", [2.5, 1.5]),
        ("count(from=payments, by=amount, of=amount - 4, over=all)", [1, 1]),
        ("since_last(from=payments, by=account, over=all)", [12 * 3600, None]),
        ("rank(amount, from=payments, over=all)", [3, 4]),
        ("is_new(account, from=payments, over=all)", [0, 1]),
        ("last(account, from=payments, over=all) == account", [1, 0]),
        ("max(sum(amount, over=2), from=payments, over=all)", [3, 6]),
        ("sum(count(from=payments, over=all), over=all)", [2, 5]),
    ],
)
def test_worked_case(device, text, expected):
    found = features_of(text, device).transform(LOANS, sources={"payments": PAYMENTS})
    assert pa.table(found)["f"].to_pylist() == expected


def test_each_table_lists_its_own_inputs():
    features = features_of("amount * sum(fee, from=payments, by=payer, of=account, over=1d)")
    for each in (features, pickle.loads(pickle.dumps(features))):
        assert list(each.inputs) == ["day", "amount", "account"]
        assert {name: list(inputs) for name, inputs in each.sources.items()} == {
            "payments": ["at", "fee", "payer"]
        }


def test_decisions_past_the_end_of_a_source_are_warned_of(device):
    early = {"payments": PAYMENTS.slice(0, 2)}
    with pytest.warns(UserWarning, match='run 36h past the end of the source "payments"'):
        features_of("count(from=payments, over=1d)", device).transform(LOANS, sources=early)
    features_of("count(from=payments, over=1d, delay=2d)", device).transform(LOANS, sources=early)


def test_a_source_with_no_rows_gives_empty_windows(device):
    text = (
        "count(from=payments, by=account, over=1d) + is_null(last(amount, from=payments, over=1))"
    )
    with pytest.warns(UserWarning, match="has no rows"):
        found = features_of(text, device).transform(LOANS, sources={"payments": PAYMENTS[:0]})
    assert list(found["f"]) == [1, 1]


@pytest.mark.parametrize(
    ("sources", "message"),
    [
        (None, "from=payments, and that source was not given"),
        ({"paymnets": PAYMENTS}, 'Did you mean "payments"'),
        ({"payments": PAYMENTS, "logins": PAYMENTS}, 'no feature reads the source "logins"'),
        ({"payments": PAYMENTS.drop_columns("amount")}, 'source "payments": no column "amount"'),
        (
            {"payments": PAYMENTS.drop_columns("at")},
            'source "payments": its time, which source_times can name: no column "at"',
        ),
        ([PAYMENTS], "sources must be a dict"),
    ],
)
def test_a_wrong_source_is_named(sources, message):
    with pytest.raises(risq.InputError, match=message):
        features_of("sum(amount, from=payments, over=1d)").transform(LOANS, sources=sources)


def test_auto_takes_the_card_that_holds_a_source(cuda):
    sources = {"payments": risq.Frame(PAYMENTS, device=cuda)}
    found = features_of("count(from=payments, over=all)", "auto").transform(LOANS, sources=sources)
    assert (found.computed_on, found.device, list(found["f"])) == ("cuda:0", "cpu", [2, 3])
