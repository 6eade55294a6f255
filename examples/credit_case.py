"""A credit model from a raw file to a report: read, clean, encode, narrow, search and document.

    python examples/credit_case.py --rows 500000 --columns 300 --device cuda -o credit-case

It first writes the file, with credit_data.py. The table goes to the device once, and every later
step works on it there. The last half year is kept out of all that learns, to test on. The saved
model reads the raw columns, so `risq score credit-case/model.risq FILE --reasons 4` works.
"""

import argparse
import time
from pathlib import Path

import credit_data

import risq
from risq import report
from risq.feature_selection import f_classif

TEST_FROM = "2024-07-01"
DELAY = "90d"  # until a loan is known to be bad
TRAINS = f"applied + {DELAY} < '{TEST_FROM}'"
MOST_CORRELATION = 0.9
KEPT_SHARE = 0.25
MODEL = {"n_estimators": 200}
GRID = {"max_depth": [3, 4, 6], "learning_rate": [0.05, 0.1], "min_child_weight": [1, 50]}
FOLDS = 4


class Case:
    """The steps, which leave their results as attributes."""

    def __init__(self, path, folder, device):
        self.path, self.folder, self.device = path, folder, device

    def read(self):
        self.raw = risq.Frame(risq.read(self.path), device=self.device)

    def clean(self):
        """Drops repeated applications, and makes the bureau's code for no record a blank."""
        self.loans = self.raw.drop_duplicates("id")
        self.expressions = {
            name: f"if({name} == {credit_data.NO_RECORD}, null, {name})"
            if name.startswith("bureau")
            else name
            for name in self.raw.drop("id", "applied", "bad")
        }
        train = self.loans.filter(TRAINS)
        self.table, self.labels = train.select(self.expressions), train["bad"]

    def encode(self):
        """Numbers with no blanks, by which to compare the columns."""
        text = [name for name, kind in self.table.types.items() if kind == "text"]
        imputer = risq.SimpleImputer(strategy="median", device=self.device)
        encoder = risq.TargetEncoder(random_state=0, device=self.device)
        self.encoded = imputer.fit_transform(self.table.drop(text))
        rates = encoder.fit_transform(self.table[text], self.labels)
        for name in text:
            self.encoded[name] = rates[name]

    def narrow(self):
        """Drops constants, then the weaker of columns that are alike, then the weakest."""
        table = self.encoded
        for selector in (
            risq.VarianceThreshold(),
            risq.CorrelationThreshold(MOST_CORRELATION, score_func=f_classif),
            risq.SelectKBest(f_classif, k=round(KEPT_SHARE * self.table.shape[1])),
        ):
            table = selector.set_params(device=self.device).fit_transform(table, self.labels)
        self.kept = table.columns

    def search(self):
        """Boosted trees take text and blanks as they are. The folds are in time."""
        self.scorer = risq.Scorer(
            {name: self.expressions[name] for name in self.kept},
            MODEL,
            label="bad",
            id="id",
            time="applied",
            outcome_delay=DELAY,
            train_where=TRAINS,
            test_where=f"applied >= '{TEST_FROM}'",
            search=GRID | {"folds": FOLDS},
            calibration="platt",
            device=self.device,
        ).fit(self.loans)
        self.auc = self.scorer.report_.auc

    def document(self):
        report.write(self.scorer, self.loans, self.folder / "report.html")
        report.with_baseline(self.scorer, self.loans).save(self.folder / "model.risq")


STEPS = ("read", "clean", "encode", "narrow", "search", "document")


def timed_steps(case):
    """Runs each step, and gives its name and its seconds."""
    for step in STEPS:
        started = time.perf_counter()
        getattr(case, step)()
        yield step, time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rows", type=int, default=500_000)
    parser.add_argument("--columns", type=int, default=300)
    parser.add_argument("--device", default="cuda", help="cuda, or cpu")
    parser.add_argument("-o", "--output", type=Path, default=Path("credit-case"), help="a folder")
    given = parser.parse_args()
    risq.Frame({}, device=given.device)  # fails now if there is no such device
    given.output.mkdir(parents=True, exist_ok=True)
    path = given.output / f"applications-{given.rows}x{given.columns}.csv"
    if not path.exists():
        credit_data.write(path, given.rows, given.columns)

    case, total = Case(path, given.output, given.device), 0
    for step, seconds in timed_steps(case):
        print(f"{step:<9}{seconds:7.2f} s", flush=True)
        total += seconds
    print(f"{'in all':<9}{total:7.2f} s, on {case.scorer.device_}")
    print(f"{len(case.loans):,} loans; {len(case.kept)} of {given.columns} columns kept")
    print(case.scorer.search_results.select(*GRID, "mean", "std").head(3))
    print(f"out-of-time AUC {case.auc:.4f}; see {given.output / 'report.html'}")


if __name__ == "__main__":
    main()
