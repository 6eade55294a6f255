"""What the tests of several workers share."""

import itertools
import os

import numpy as np
import pandas as pd
import pytest

long = pytest.mark.skipif(not os.environ.get("RISQ_LONG_TESTS"), reason="make test-long runs it")
CUTS = [0, 0, 7, 1100, 1100, 1250]
"""Between uneven partitions, two of which are empty."""


def table(rows=2000):
    """Some classes and categories are only in its first or its last rows."""
    random = np.random.default_rng(5)
    X = pd.DataFrame(random.normal(size=(rows, 4)), columns=list("abcd"))
    X["shop"] = random.choice(["north", "south", "east"], rows)
    X.loc[rows - 200 :, "shop"] = "west"
    y = X["a"] * X["b"] + (X["shop"] == "west") + random.normal(size=rows) / 2
    X.loc[random.random(rows) < 0.1, "c"] = np.nan
    return X, y


def _events(rows, seed):
    """In no order, with ties in time, null keys and a user who has a third of them."""
    random = np.random.default_rng(seed)
    hours = pd.to_timedelta(random.integers(0, 30 * 24, rows), "h")
    user = np.where(random.random(rows) < 0.3, 7, random.integers(0, 60, rows))
    amount = random.lognormal(3, 1, rows).round(2)
    return pd.DataFrame(
        {
            "id": np.arange(rows),
            "time": (pd.Timestamp("2025-01-01") + hours).as_unit("us"),
            "user": user,
            "payee": random.integers(0, 60, rows),
            "shop": random.choice(["north", "south", "east", None], rows),
            "amount": amount,
            "fraud": (random.random(rows) < amount / 200).astype(np.int8),
        }
    )


PAYMENTS, LOGINS = _events(2000, 1), _events(3000, 2)[["time", "user"]]
WINDOWS = {
    "spend": "sum(amount, by=user, over=2d)",
    "last_shop": "last(shop, by=user, over=all, self=false)",
    "nested": "max(mean(amount, by=user, over=5), by=shop, over=6h)",
    "received": "sum(amount, by=payee, of=user, over=1d)",
    "logins": "count(from=logins, by=user, over=1d)",
    "share": "amount / sum(amount, over=1d)",
}


def scattered(client, data, cuts=CUTS):
    ends = [0, *cuts, len(data)]
    rows = getattr(data, "iloc", data)
    return client.scatter([rows[a:b] for a, b in itertools.pairwise(ends)], hash=False)


def saved(model, folder):
    model.save(folder / "saved.risq")
    return (folder / "saved.risq").read_bytes()
