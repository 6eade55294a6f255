"""The scalers, the imputer and the encoders against scikit-learn's, each as one fit_transform.

The numbers are table(500k, 300) in float32 with a tenth left blank. The categories are 30 of its
columns cut into about ten whole numbers each. The credit table has 280 columns of numbers and 20 of
text, and is imputed, scaled and one-hot encoded. scikit-learn takes seconds, so it is warmed up on
a few rows, and its time serves both devices. The GPU's input and output are on the card.
"""

import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from sklearn import impute, preprocessing
from sklearn.compose import make_column_transformer
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline

import risq
from harness import Bench, Comparison, on_card

ROWS, COLUMNS, CODED, TEXTS = 500_000, 300, 30, 20
WARM_UP_ROWS = CHECKED_ROWS = 2_000
TOLERANCE = 1e-3  # scikit-learn sums some float32 columns in float32
PEER = f"scikit-learn {sklearn.__version__}"

Step = Callable[..., Any]


def first_rows(result: Any) -> Any:
    head = result[:CHECKED_ROWS]
    for to_dense in ("toarray", "to_numpy", "get"):
        if hasattr(head, to_dense):
            return getattr(head, to_dense)()
    return head


def compare(bench: Bench, name: str, ours: Step, theirs: Step, x: Any, y: Any) -> None:
    @functools.cache
    def peer() -> tuple[float, Any]:
        timing = bench.time(
            lambda: theirs().fit_transform(x, y),
            warm_up=lambda: theirs().fit_transform(x[:WARM_UP_ROWS], y[:WARM_UP_ROWS]),
        )
        return timing.seconds, first_rows(timing.result).copy()

    for workload, device, required in bench.on_both(name, 10):
        if isinstance(x, pd.DataFrame):
            given = [risq.Frame(x, device=device), y]
        else:
            given = on_card(x, y) if device == "cuda" else [x, y]
        timing = bench.time(functools.partial(fit_transform, ours, device, *given))
        seconds, expected = peer()
        gap = np.nanmax(np.abs(first_rows(timing.result) - expected))
        check = gap <= TOLERANCE, f"differs by {gap:.0e}"
        bench.record(Comparison(workload, timing.seconds, PEER, seconds, required, *check))


def fit_transform(step: Step, device: str, x: Any, y: Any) -> Any:
    return step(device=device).fit_transform(x, y)


def clean(device: str) -> Any:
    return make_pipeline(
        risq.SimpleImputer(columns="numbers", device=device),
        risq.StandardScaler(columns="numbers", device=device),
        risq.OneHotEncoder(columns="text", dtype=np.float32, device=device),
    )


def clean_by_peer() -> Any:
    numbers = make_pipeline(impute.SimpleImputer(), preprocessing.StandardScaler())
    words = preprocessing.OneHotEncoder(dtype=np.float32, sparse_output=False)
    return make_column_transformer((numbers, slice(0, -TEXTS)), (words, slice(-TEXTS, None)))


def main() -> int:
    bench = Bench(__doc__, can_scale=True)
    x, y = bench.workloads.table(bench.scaled(ROWS), COLUMNS)
    codes = np.clip(x[:, :CODED] * 2, -5, 5).astype(np.int64)
    x[np.random.default_rng(0).random(x.shape, np.float32) < 0.1] = np.nan
    for library, kind, parameters, given in (
        (preprocessing, "StandardScaler", {}, x),
        (preprocessing, "MinMaxScaler", {}, x),
        (impute, "SimpleImputer", {"strategy": "mean"}, x),
        (impute, "SimpleImputer", {"strategy": "median"}, x),
        (preprocessing, "OrdinalEncoder", {}, codes),
        (preprocessing, "OneHotEncoder", {}, codes),
    ):
        name = " ".join([kind, *parameters.values(), "{:,} x {}".format(*given.shape)])
        ours, theirs = (
            functools.partial(getattr(each, kind), **parameters) for each in (risq, library)
        )
        compare(bench, name, ours, theirs, given, y)
    compare(
        bench,
        "TargetEncoder {:,} x {}".format(*codes.shape),
        functools.partial(risq.TargetEncoder, shuffle=False),
        functools.partial(preprocessing.TargetEncoder, cv=StratifiedKFold()),
        codes,
        y,
    )
    credit = pd.DataFrame(x[:, TEXTS:]).add_prefix("number_")
    for i in range(TEXTS):
        credit[f"text_{i}"] = pd.Categorical.from_codes(codes[:, i] + 5, list("abcdefghijk"))
    compare(bench, "credit table {:,} x {}".format(*credit.shape), clean, clean_by_peer, credit, y)
    return bench.finish()


if __name__ == "__main__":
    sys.exit(main())
