"""Writes a seeded file of loan applications, as untidy as a bureau's extract.

    python examples/credit_data.py applications.csv --rows 500000 --columns 300

It has an id, an application date over three years, the label `bad`, and so many other columns. Of
every ten of those, one is text, two tell of the risk, two repeat those in other units, and five are
noise or constant. Numbers have blanks, some of which tell of the risk too, and the bureau's codes
for "no record". One application in two hundred is there twice.
"""

import argparse
from pathlib import Path

import numpy as np
import pyarrow as pa

import risq

FIRST_DAY = np.datetime64("2022-01-01")
DAYS = 1096
NO_RECORD = -999


def text_column(rng, rows, levels, strength):
    """With the log odds that it adds."""
    codes = (rng.random(rows) ** 2 * levels).astype(np.int32)
    names = [f"K{level:03}" for level in range(levels)]
    column = pa.DictionaryArray.from_arrays(codes, names, mask=rng.random(rows) < 0.02)
    return column, rng.normal(0, strength, levels)[codes]


def simulate(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    originals = rows - rows // 200
    day = np.sort(rng.integers(DAYS, size=originals))
    margin = np.full(originals, -3.7) + 0.2 * day / DAYS
    table = {"id": np.arange(originals), "applied": FIRST_DAY + day}

    def normal():
        return rng.standard_normal(originals, np.float32)

    def blanks(share):
        return rng.random(originals, np.float32) < share

    for group in range(-(-columns // 10)):
        strength = 0.7 / (1 + group) ** 0.8
        segment, effect = text_column(rng, originals, (4, 12, 60)[group % 3], strength / 2)
        wealth, strain = normal(), normal()
        wealth += (group == 1) * day / DAYS  # incomes drift
        is_unstated = blanks(0.1)
        late = np.floor(np.exp(0.8 * strain)).astype(np.int32)
        margin += effect + strength * (
            0.8 * strain - 0.7 * wealth + 0.5 * (strain > 0.5) * (wealth < 0) + 0.6 * is_unstated
        )
        balance = np.exp(8 + 0.6 * wealth).astype(np.int32)
        made = {
            "segment": segment,
            "balance": pa.array(balance, mask=is_unstated),
            "bureau_late": np.where(blanks(0.03), NO_RECORD, late),
            "balance_k": pa.array(np.round(balance / 1000, 1), mask=is_unstated),
            "days_late": late * 30 + rng.integers(5, size=originals),
            "ratio": pa.array(np.round(rng.random(originals), 3), mask=blanks(0.2)),
            "months": rng.integers(240, size=originals),
            "enquiries": rng.integers(8, size=originals) // 3,
            "spend": pa.array(np.exp(5 + normal()).astype(np.int32), mask=blanks(0.05)),
            "flag": blanks(0.3 * (group % 2)).astype(np.int8),
        }
        for name in list(made)[: columns - 10 * group]:
            table[f"{name}_{group}"] = made[name]
    table["bad"] = (rng.random(originals) < 1 / (1 + np.exp(-margin))).astype(np.int8)
    repeated = rng.integers(originals, size=rows - originals)
    return pa.table(table).take(np.sort(np.concatenate([np.arange(originals), repeated])))


def write(path, rows, columns, seed=0):
    """In the format that the name ends in."""
    risq.Frame(simulate(rows, columns, seed)).write(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("path", type=Path, help="a .csv or .parquet file to write")
    parser.add_argument("--rows", type=int, default=500_000)
    parser.add_argument("--columns", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    write(**vars(parser.parse_args()))
