"""What the tests of several workers share."""

import itertools

import numpy as np
import pandas as pd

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


def scattered(client, data, cuts=CUTS):
    ends = [0, *cuts, len(data)]
    rows = getattr(data, "iloc", data)
    return client.scatter([rows[a:b] for a, b in itertools.pairwise(ends)], hash=False)


def saved(model, folder):
    model.save(folder / "saved.risq")
    return (folder / "saved.risq").read_bytes()
