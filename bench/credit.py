"""The credit case of examples/credit_case.py, from a raw CSV file to a report, step by step.

The peer is pandas, scikit-learn and XGBoost by their fastest spellings: pyarrow's CSV reader,
pandas' medians, float32 matrices, and a search whose rows are uploaded once. It has the same rows,
folds, grid and calibration. Its report has fewer tables than risq's, and no leak screen. Each side
runs once, after a warm-up on a small file. With no GPU, both run on the CPU.
"""

import argparse
import importlib
import io
import sys
import tempfile
from pathlib import Path

import matplotlib.figure
import numpy as np
import pandas as pd
import xgboost
from rich import box
from rich.console import Console
from rich.table import Table
from sklearn import calibration, feature_selection, metrics
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import TargetEncoder

from harness import has_gpu, in_seconds, on_card, on_host

sys.path.insert(0, str(Path(__file__).parents[1] / "examples"))
ours = importlib.import_module("credit_case")

AUC_MARGIN = 0.002
AUC_MARGIN_ROWS = 500_000  # with fewer rows the margin grows, as the noise does
CALIBRATION_SHARE = 0.2
SHAP_ROWS = 2000
WARM_UP = (4000, 10)
DELAY = pd.Timedelta(days=int(ours.DELAY.removesuffix("d")))


def margins_of(model, x):
    return on_host(model.get_booster().inplace_predict(x, predict_type="margin"))


def stability(expected, actual):
    """A column's population stability index, on deciles and a bin for blanks."""
    edges = np.unique(
        np.nanquantile(expected[:: 1 + len(expected) // 50_000], np.arange(1, 10) / 10)
    )
    edges = np.append(edges, np.inf)
    a, b = (
        np.maximum(np.bincount(edges.searchsorted(x), minlength=len(edges) + 1) / len(x), 1e-4)
        for x in (expected, actual)
    )
    return np.sum((a - b) * np.log(a / b))


class Peer:
    """The steps of credit_case.Case. The file is in order of time."""

    def __init__(self, path, folder, device):
        self.path, self.folder, self.device = path, folder, device

    def read(self):
        self.raw = pd.read_csv(self.path, engine="pyarrow", parse_dates=["applied"])

    def clean(self):
        loans = self.raw.drop_duplicates("id")
        self.time, self.labels = loans["applied"], loans["bad"].to_numpy()
        table = loans.drop(columns=["id", "applied", "bad"])
        self.text = list(table.select_dtypes(exclude="number"))
        numbers = table.drop(columns=self.text).astype(np.float32)
        codes = numbers.filter(like="bureau")
        numbers[codes.columns] = codes.mask(codes == ours.credit_data.NO_RECORD)
        categories = {name: table[name].astype("category").cat.codes for name in self.text}
        self.table = pd.concat([numbers, pd.DataFrame(categories).astype(np.float32)], axis=1)
        self.table[self.text] = self.table[self.text].mask(self.table[self.text] < 0)
        self.test_begin = self.time.searchsorted(pd.Timestamp(ours.TEST_FROM))
        self.train_end = self.time.searchsorted(pd.Timestamp(ours.TEST_FROM) - DELAY)

    def encode(self):
        table, labels = self.table[: self.train_end], self.labels[: self.train_end]
        numbers = table.drop(columns=self.text)
        rates = TargetEncoder().fit_transform(table[self.text], labels)
        filled = numbers.fillna(numbers.median()).to_numpy()
        self.encoded = np.hstack([filled, rates.astype(np.float32)])

    def narrow(self):
        varies = np.flatnonzero(np.ptp(self.encoded, axis=0))
        x = self.encoded[:, varies]
        x -= x.mean(axis=0, dtype=np.float64).astype(np.float32)
        scores = feature_selection.f_classif(x, self.labels[: self.train_end])[0]
        alike = np.abs(np.corrcoef(x, rowvar=False, dtype=np.float32)) > ours.MOST_CORRELATION
        kept = []
        for column in np.argsort(-scores):
            if not alike[column, kept].any():
                kept.append(column)
        best = kept[: round(ours.KEPT_SHARE * self.table.shape[1])]
        self.kept = list(self.table.columns[varies[best]])

    def held_back(self, rows):
        """Where the rows that precede the last so many by the delay end, and where those begin."""
        start = self.time.iloc[rows]
        return self.time.searchsorted(start - DELAY), self.time.searchsorted(start)

    def search(self):
        self.matrix = np.ascontiguousarray(self.table[self.kept].to_numpy())
        self.x = on_card(self.matrix)[0] if self.device == "cuda" else self.matrix
        end, calibration_begin = self.held_back(int(self.train_end * (1 - CALIBRATION_SHARE)))
        size = end // (ours.FOLDS + 1)
        bounds = [self.held_back(end - size * (ours.FOLDS - fold)) for fold in range(ours.FOLDS)]
        test_ends = [begin for _, begin in bounds[1:]] + [end]
        folds = [
            (np.arange(train_end), np.arange(begin, test_end))
            for (train_end, begin), test_end in zip(bounds, test_ends, strict=True)
        ]
        model = xgboost.XGBClassifier(
            **ours.MODEL,
            device=self.device,
            enable_categorical=True,
            feature_types=["c" if name in self.text else "q" for name in self.kept],
        )
        search = GridSearchCV(
            model,
            ours.GRID,
            scoring=lambda model, x, y: metrics.roc_auc_score(y, margins_of(model, x)),
            cv=folds,
            error_score="raise",
        )
        self.model = search.fit(self.x[:end], self.labels[:end]).best_estimator_
        margins = margins_of(self.model, self.x)[:, None]
        held = slice(calibration_begin, self.train_end)
        platt = LogisticRegression(C=np.inf).fit(margins[held], self.labels[held])
        self.scores = platt.predict_proba(margins)[:, 1]
        test = slice(self.test_begin, None)
        self.auc = metrics.roc_auc_score(self.labels[test], self.scores[test])

    def document(self):
        figure = matplotlib.figure.Figure()
        roc, precision, reliability, shap = figure.subplots(2, 2).flat
        parts = slice(self.train_end), slice(self.test_begin, None)
        for part in parts:
            pair = self.labels[part], self.scores[part]
            roc.plot(*metrics.roc_curve(*pair)[:2])
            precision.plot(*metrics.precision_recall_curve(*pair, drop_intermediate=True)[1::-1])
            reliability.plot(*calibration.calibration_curve(*pair, n_bins=10, strategy="quantile"))
        sample = xgboost.DMatrix(
            self.x[-SHAP_ROWS:], feature_types=self.model.feature_types, enable_categorical=True
        )
        values = on_host(self.model.get_booster().predict(sample, pred_contribs=True))
        shap.barh(self.kept, np.abs(values[:, :-1]).mean(axis=0))
        drift = {
            name: stability(*(self.table[name].to_numpy()[part] for part in parts))
            for name in self.kept
        }
        figure.savefig(drawing := io.StringIO(), format="svg")
        page = drawing.getvalue() + pd.Series(drift).to_frame("PSI").to_html()
        (self.folder / "peer.html").write_text(page)
        self.model.save_model(self.folder / "peer.ubj")


def run(folder, rows, columns, device):
    """Each side's finished case, with its seconds by step."""
    path = folder / f"{rows}x{columns}.csv"
    ours.credit_data.write(path, rows, columns)
    results = []
    for case in (side(path, folder, device) for side in (ours.Case, Peer)):
        seconds = {}
        for step, taken in ours.timed_steps(case):
            print(f"{rows:,} rows, {type(case).__name__}.{step}: {taken:.2f} s", file=sys.stderr)
            seconds[step] = taken
        results.append((case, seconds | {"in all": sum(seconds.values())}))
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=500_000)
    parser.add_argument("--columns", type=int, default=300)
    given = parser.parse_args()
    device = "cuda" if has_gpu() else "cpu"
    with tempfile.TemporaryDirectory() as folder:
        grid, ours.GRID = ours.GRID, {"max_depth": [2, 3]}
        run(Path(folder), *WARM_UP, device)
        ours.GRID = grid
        (case, seconds), (peer, peer_seconds) = run(Path(folder), given.rows, given.columns, device)

    table = Table("step", "risq", "pandas, scikit-learn, XGBoost", "ratio", box=box.MARKDOWN)
    for step, taken in seconds.items():
        ratio = f"{peer_seconds[step] / taken:.1f}x"
        table.add_row(step, in_seconds(taken), in_seconds(peer_seconds[step]), ratio)
    console = Console(width=200, markup=False, highlight=False)
    console.print(f"{given.rows:,} x {given.columns} on {device}; XGBoost {xgboost.__version__}")
    console.print(table)
    shared = len(set(case.kept) & set(peer.kept))
    console.print(f"{len(case.kept)} columns kept; the peer {len(peer.kept)}; both {shared}")
    agrees = case.auc >= peer.auc - AUC_MARGIN * max(AUC_MARGIN_ROWS / given.rows, 1) ** 0.5
    verdict = "ok" if agrees else "WRONG"
    console.print(f"out-of-time AUC {case.auc:.4f}; the peer's {peer.auc:.4f}: {verdict}")
    return int(not agrees)


if __name__ == "__main__":
    sys.exit(main())
