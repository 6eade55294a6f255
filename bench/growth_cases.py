"""The operations of growth.py. Each function makes inputs of a size, and returns the work.

Each runs in an empty folder of its own.
"""

import contextlib
import io
import os
import pickle
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

import risq
import risq.xgboost
from risq import metrics, portfolio
from risq.cli.app import run
from risq.factors import Panel, evaluate, mine
from risq.graph import Graph
from risq.model_selection import GridSearchCV, KFold, cross_val_score, train_test_split

Work = Callable[[], object]
PLACE = {"device": os.environ.get("RISQ_GROWTH_DEVICE", "cpu")}


class Case(NamedTuple):
    name: str
    axis: str
    size: int
    prepare: Callable[[int], Work]
    exponent: float = 1
    memory_exponent: float = 1
    most_scale: float = float("inf")
    """Beyond it, ten times the size would pass a limit or take minutes."""


CASES: list[Case] = []


def add(name: str, axis: str, size: int, make: Any, work: Any, **growth: float) -> None:
    """`work` is given what `make` returns for a size."""
    CASES.append(Case(name, axis, size, lambda n: partial(work, make(n)), **growth))


def random() -> np.random.Generator:
    return np.random.default_rng(0)


def frame(data: object) -> risq.Frame:
    return risq.Frame(data, **PLACE)


def payments(rows: int) -> risq.Frame:
    return risq.datasets.simulate_payments(rows, **PLACE)


def examples(rows: int, columns: int = 10) -> tuple[Any, Any]:
    X = random().standard_normal((rows, columns), np.float32)
    return X, (X[:, 0] + X[:, -1] ** 2 + np.sin(np.arange(rows)) > 1).astype(np.int32)


def wide(columns: int, rows: int = 40) -> dict[str, Any]:
    values = random().standard_normal((columns, rows))
    return {f"c{i}": each for i, each in enumerate(values)}


def wide_events(columns: int) -> pa.Table:
    row = np.arange(40)
    return pa.table(wide(columns) | {"time": row.astype("M8[s]"), "fraud": row % 2})


def texts(count: int) -> pa.Table:
    numbers = random().permutation(2 * count) // 2
    return pa.table({"key": np.char.add("k", numbers.astype(str)), "value": numbers % 2})


# Tables
for name, work in {
    "sort": lambda f: f.sort("card", "amount"),
    "filter": lambda f: f.filter("amount > 30"),
    "group": lambda f: f.group_by("card").agg("sum(amount)", "median(amount)", "distinct(device)"),
    "join": lambda f: f.join(f[["id", "amount"]].rename({"amount": "other"}), on="id"),
    "as-of join": lambda f: f.join_asof(f[["time", "card", "id"]], on="time", by="card"),
    "drop_duplicates": lambda f: f.drop_duplicates(["card", "terminal"]),
    "describe": lambda f: f.describe(),
    "sample": lambda f: f.sample(len(f) // 2, random_state=0),
    "cast to text": lambda f: f[["id"]].cast("text"),
    "write Parquet": lambda f: f.write("out.parquet"),
    "write CSV": lambda f: f.write("out.csv"),
}.items():
    add(name, "rows", 100_000, payments, work)

for title, work in {
    "select": lambda f: f[f.columns[::-1]],
    "each column": lambda f: [f[name] for name in f.columns],
    "rename": lambda f: f.rename({name: name + "_" for name in f.columns}),
    "drop": lambda f: f.drop(f.columns[1:]),
    "cast": lambda f: f.cast(dict.fromkeys(f.columns, "float32")),
    "fill_null": lambda f: f.fill_null(0),
    "with_columns": lambda f: f.with_columns({name: f"{name} + 1" for name in f.columns}),
    "drop_duplicates": lambda f: f.drop_duplicates(),
    "drop_nulls": lambda f: f.drop_nulls(),
    "group": lambda f: f.group_by(k="c0 > 0").agg(*(f"mean({name})" for name in f.columns)),
    "group by all": lambda f: f.group_by(*f.columns).agg("count()"),
    "sort": lambda f: f.sort(*f.columns),
    "join": lambda f: f.join(f, on="c0"),
    "join on all": lambda f: f.join(f, on=f.columns),
    "concat": lambda f: risq.concat([f, f]),
    "describe": lambda f: f.describe(),
    "to pandas": lambda f: f.to_pandas(),
    "write Parquet": lambda f: f.write("out.parquet"),
    "write CSV": lambda f: f.write("out.csv"),
}.items():
    add(title, "columns", 1000, lambda n: frame(wide(n)), work, most_scale=6)
add("from pandas", "columns", 1000, lambda n: pd.DataFrame(wide(n)), frame)
add("from Arrow", "columns", 1000, lambda n: pa.table(wide(n)), frame)
add("from a dict", "columns", 1000, wide, frame)
add("from Arrow", "texts", 50_000, texts, frame)
add("sort", "texts", 50_000, lambda n: frame(texts(n)), lambda f: f.sort("key"))
add(
    "join",
    "texts",
    50_000,
    lambda n: (frame(texts(n)), frame(texts(n)[::-1])),
    lambda pair: pair[0].join(pair[1], on="key"),
)


def chunks(count: int) -> list[pa.Table]:
    keys = ([f"{i}-{j}" for j in range(10)] for i in range(count))
    return [pa.table({"key": pa.array(each).dictionary_encode(), "x": range(10)}) for each in keys]


add("from Arrow", "chunks", 1000, lambda n: pa.concat_tables(chunks(n)), frame)
add("concat", "chunks", 1000, lambda n: [frame(each) for each in chunks(n)], risq.concat)


# Files
def written(table: object, name: str) -> str:
    frame(table).write(name)
    return name


def files(count: int, ending: str) -> str:
    Path("parts").mkdir()
    part = Path(written(payments(10), "part" + ending)).read_bytes()
    for i in range(count):
        Path(f"parts/{i:06}{ending}").write_bytes(part)
    return "parts"


def row_groups(count: int) -> str:
    pq.write_table(pa.table(payments(10 * count)), "in.parquet", row_group_size=10)
    return "in.parquet"


for kind, ending, count in ("Parquet", ".parquet", 100), ("CSV", ".csv", 5), ("JSON", ".jsonl", 5):
    add(
        f"read {kind}",
        "rows",
        30_000,
        lambda n, ending=ending: written(payments(n), "in" + ending),
        risq.read,
    )
    add(
        f"read {kind}",
        "columns",
        300,
        lambda n, ending=ending: written(wide(n), "in" + ending),
        risq.read,
        most_scale=3,
    )
    add(f"read {kind}", "files", count, partial(files, ending=ending), risq.read)
add("read Parquet", "row groups", 200, row_groups, risq.read)

# Windows and the main job
WINDOWS = {
    name: f"{call}, by=card, over=30d)"
    for name, call in {
        "spend": "std(amount",
        "most": "max(amount",
        "usual": "median(amount",
        "places": "distinct(terminal",
        "new": "is_new(device",
    }.items()
}
SMALL_MODEL = {"n_estimators": 5}


def transform(events: object, features: dict[str, str] = WINDOWS, **options: Any) -> object:
    return risq.Features(features, time="time", **PLACE, **options).transform(events)


def many_windows(count: int) -> dict[str, str]:
    return {f"f{i}": f"sum(amount + {i % 97}, by=card, over={i + 1}m)" for i in range(count)}


def fit_scorer(events: object, features: Any = WINDOWS, **options: Any) -> risq.Scorer:
    options = {"label": "fraud", "time": "time", **PLACE, **options}
    return risq.Scorer(features, SMALL_MODEL, **options).fit(events)


def keyed(keys: int) -> risq.Frame:
    return payments(2 * keys).with_columns(card="floor(id / 2)")


def job(features: int) -> list[str]:
    Path("job.toml").write_text(
        f'time = "time"\nlabel = "fraud"\n[lists]\nw = {list(range(1, features + 1))}\n'
        '[features]\n"f{w}" = "sum(amount, by=card, over={w}m)"\n[model]\nn_estimators = 2\n'
    )
    events = written(payments(100).with_columns(fraud="amount > 30"), "in.parquet")
    return ["train", "job.toml", events, "-o", "model.risq", "--device", PLACE["device"]]


def command(arguments: list[str]) -> None:
    with contextlib.redirect_stdout(io.StringIO()):
        status = run(arguments)
    if status:
        raise RuntimeError(f"exit status {status}")


def both_classes(rows: int) -> risq.Frame:
    return payments(rows).with_columns(fraud="amount > 30")


add("windows", "rows", 100_000, payments, transform)
add("windows of one key", "rows", 100_000, lambda n: payments(n).with_columns(card="1"), transform)
add("windows in pieces", "rows", 100_000, payments, partial(transform, memory_limit="16MiB"))
add("windows", "keys", 50_000, keyed, transform)
FEATURES = {"most_scale": 6}
add("windows", "features", 1000, many_windows, lambda f: transform(payments(100), f), **FEATURES)
add(
    "windows in pieces",
    "features",
    300,
    many_windows,
    lambda f: transform(payments(1000), f, memory_limit="8MiB"),
    exponent=2,
    most_scale=2,
)
add(
    "windows, each of its own key",
    "features",
    1000,
    lambda n: {f"f{i}": f"count(by=card + {i}, over=1d)" for i in range(n)},
    lambda f: transform(payments(100), f),
    **FEATURES,
)
add(
    "windows, each of its own column",
    "features",
    1000,
    wide_events,
    lambda t: transform(t, {c: f"sum({c}, over=5)" for c in t.column_names[:-2]}),
    **FEATURES,
)
add(
    "explain",
    "features",
    1000,
    many_windows,
    lambda f: risq.Features(f, time="time").explain(payments(100)),
    **FEATURES,
)
add("scorer fit", "rows", 50_000, payments, fit_scorer)
add(
    "scorer fit",
    "features",
    1000,
    many_windows,
    lambda f: fit_scorer(both_classes(100), f),
    **FEATURES,
)
add("scorer fit", "columns", 1000, wide_events, partial(fit_scorer, features=None), **FEATURES)
add(
    "scorer save, load and predict",
    "columns",
    1000,
    lambda n: (fit_scorer(wide_events(n), None), wide_events(n)),
    lambda made: pickle.loads(pickle.dumps(made[0])).predict(made[1]),
    **FEATURES,
)
add(
    "reasons",
    "rows",
    20_000,
    lambda n: (fit_scorer(payments(5000)), payments(n)),
    lambda made: made[0].reasons(made[1]),
)
add("risq train", "features", 1000, job, command, **FEATURES)
add(
    "risq train --report",
    "features",
    100,
    lambda n: [*job(n), "--report", "report.html"],
    command,
    **FEATURES,
)


# Live scoring
def stream(count: int, cards: int | None = None) -> tuple[risq.Scorer, list[dict[str, Any]]]:
    events = payments(count).drop("fraud")
    events = events if cards is None else events.with_columns(card=f"{cards} * id")
    return fit_scorer(both_classes(500), id="id"), pa.table(events).to_pylist()


def one_by_one(made: tuple[risq.Scorer, list[dict[str, Any]]]) -> None:
    live = made[0].live()
    for event in made[1]:
        live.score(event)


def logged(count: int) -> tuple[str, list[dict[str, Any]]]:
    scorer, events = stream(count)
    scorer.save("model.risq")
    return "model.risq", [event | {"time": event["time"].isoformat()} for event in events]


def log_and_restart(made: tuple[str, list[dict[str, Any]]]) -> None:
    from risq.durable import DurableLive, Score  # which needs risq[serve]

    model, events = made
    with DurableLive.open("state", model, **PLACE) as engine:
        for first in range(0, len(events), 100):
            for reply in engine.run([Score(events[first : first + 100])]):
                if isinstance(reply, Exception):
                    raise reply
    Path("state/snapshot").unlink()
    DurableLive.open("state", model, **PLACE).close()


add("live, one by one", "events", 5000, stream, one_by_one)
add("live, one key", "events", 5000, partial(stream, cards=0), one_by_one)
add("live, ever-new keys", "events", 5000, partial(stream, cards=1), one_by_one)
add("live, a list", "events", 5000, stream, lambda made: made[0].live().score(made[1]))
add(
    "live history and snapshot",
    "rows",
    30_000,
    lambda n: (fit_scorer(both_classes(500)), payments(n)),
    lambda made: risq.Live.from_bytes(made[0].live(made[1]).to_bytes(), **PLACE),
)
add(
    "live",
    "features",
    1000,
    lambda n: (fit_scorer(both_classes(100), many_windows(n)), stream(20)[1]),
    one_by_one,
    **FEATURES,
)
add(
    "live",
    "columns",
    1000,
    lambda n: (fit_scorer(wide_events(n), None), wide_events(n).to_pylist()[:5]),
    one_by_one,
    **FEATURES,
)
add("log and replay", "events", 2000, logged, log_and_restart)


# Estimators
def fit_and_use(name: str, options: dict[str, Any], data: tuple[Any, Any]) -> None:
    model = pickle.loads(pickle.dumps(getattr(risq, name)(**options, **PLACE).fit(*data)))
    for method in "transform", "predict":
        if hasattr(model, method):
            getattr(model, method)(data[0])
            return


def named_examples(columns: int) -> tuple[risq.Frame, Any]:
    return frame(wide(columns)), np.arange(40) % 2


FEW = {"n_estimators": 5}
for name, options, rows, columns in [
    ("BoostedClassifier", FEW, 50_000, 1000),
    ("RandomForestClassifier", {"n_estimators": 2}, 20_000, 1000),
    ("IsolationForest", FEW, 100_000, 1000),
    ("Ridge", {}, 100_000, 0),
    ("Lasso", {}, 100_000, 0),
    ("LogisticRegression", {}, 100_000, 0),
    ("Scorecard", {}, 50_000, 0),
    ("KMeans", {"max_iter": 10}, 50_000, 1000),
    ("PCA", {"n_components": 2}, 100_000, 1000),
    ("TruncatedSVD", {}, 100_000, 1000),
    ("StandardScaler", {}, 100_000, 1000),
    ("SimpleImputer", {"strategy": "median"}, 50_000, 1000),
    ("WoeEncoder", {}, 50_000, 1000),
    ("SelectKBest", {"k": 2}, 100_000, 1000),
    ("OrdinalEncoder", {}, 10_000, 1000),
    ("TargetEncoder", {}, 10_000, 1000),
    ("OneHotEncoder", {"max_categories": 3}, 10_000, 1000),
]:
    add(name, "rows", rows, examples, partial(fit_and_use, name, options))
    if columns:
        add(
            name,
            "columns",
            columns,
            named_examples,
            partial(fit_and_use, name, options),
            **FEATURES,
        )
for name, options in [
    ("KNeighborsClassifier", {}),
    ("DBSCAN", {"eps": 1.5}),
    ("UMAP", {"n_epochs": 20}),
]:
    add(name, "rows", 2000, examples, partial(fit_and_use, name, options), exponent=2, most_scale=3)
for name in "Ridge", "LogisticRegression", "PCA":
    add(
        f"{name}, exact",
        "columns",
        100,
        lambda n: examples(2000, n),
        partial(fit_and_use, name, {}),
        exponent=3,
        memory_exponent=2,
        most_scale=2,
    )
for name, options in [
    ("OrdinalEncoder", {}),
    ("TargetEncoder", {}),
    ("OneHotEncoder", {"max_categories": 10}),
    ("WoeEncoder", {}),
    ("BoostedClassifier", FEW),
]:
    add(
        name,
        "categories",
        5000,
        lambda n: (frame(texts(n))[["key"]], np.arange(2 * n) % 2),
        partial(fit_and_use, name, options),
        **FEATURES,
    )
for name, options in [
    ("BoostedClassifier", {}),
    ("RandomForestClassifier", {"max_depth": 6}),
    ("IsolationForest", {}),
]:
    add(
        name,
        "trees",
        300,
        lambda n, options=options: options | {"n_estimators": n},
        lambda options, name=name: fit_and_use(name, options, examples(200)),
    )
add(
    "KMeans",
    "clusters",
    30,
    lambda n: {"n_clusters": n, "max_iter": 5},
    lambda options: fit_and_use("KMeans", options, examples(10_000)),
)


def boosted(trees: int) -> Any:
    return risq.BoostedClassifier(n_estimators=trees, learning_rate=0.01, **PLACE).fit(
        *examples(200)
    )


def exchange(model: Any) -> None:
    model.save_xgboost("model.json")
    risq.load_xgboost("model.json", **PLACE)


def with_callback(rounds: int) -> None:
    rows = risq.xgboost.DMatrix(*examples(200))
    risq.xgboost.train(
        {"eta": 0.01, **PLACE},
        rows,
        rounds,
        evals=[(rows, "train")],
        verbose_eval=False,
        callbacks=[risq.callback.EarlyStopping(rounds)],
    )


def search(candidates: int) -> None:
    grid = {"alpha": list(np.linspace(0.1, 1, candidates))}
    GridSearchCV(risq.Ridge(**PLACE), grid, cv=2).fit(*examples(100))


def scores(rows: int) -> tuple[Any, Any]:
    X, y = examples(rows, 1)
    return y, X[:, 0]


add("XGBoost's format", "trees", 100, boosted, exchange)
add("dump", "trees", 100, boosted, lambda model: model.dump())
add("boosting with callbacks", "trees", 200, int, with_callback)
add(
    "SHAP values",
    "rows",
    2000,
    lambda n: (boosted(20), examples(n)[0]),
    lambda made: made[0].shap_values(made[1]),
)
add("grid search", "candidates", 100, int, search)
add(
    "cross-validation",
    "folds",
    30,
    KFold,
    lambda cv: cross_val_score(risq.Ridge(**PLACE), *examples(10_000, 2), cv=cv),
)
add(
    "stratified split",
    "rows",
    100_000,
    examples,
    lambda data: train_test_split(*data, stratify=data[1], random_state=0),
)
add("AUC", "rows", 200_000, scores, lambda data: metrics.roc_auc_score(*data, **PLACE))
add(
    "isotonic",
    "rows",
    200_000,
    scores,
    lambda data: risq.IsotonicRegression(**PLACE).fit(*data[::-1]),
)
add(
    "silhouette",
    "rows",
    1000,
    examples,
    lambda data: metrics.silhouette_score(*data, **PLACE),
    exponent=2,
    most_scale=3,
)
add(
    "PSI",
    "columns",
    1000,
    lambda n: frame(wide(n)),
    lambda f: metrics.psi_compare(metrics.psi_baseline(f, **PLACE), f, **PLACE),
    **FEATURES,
)


# Graphs, factors, portfolios and options
def edges(count: int) -> dict[str, Any]:
    return dict(zip("ab", random().integers(0, count // 5 + 2, (2, count)), strict=True))


def graph(rows: object) -> Graph:
    return Graph(rows, "a", "b", **PLACE)


def prices(days: int, symbols: int) -> Panel:
    day, symbol = np.indices((days, symbols))
    close = np.exp(random().normal(0, 0.02, day.shape).cumsum(axis=0))
    columns = {"date": day, "symbol": symbol, "close": close, "sector": symbol % 10}
    return Panel({name: values.ravel() for name, values in columns.items()}, **PLACE)


def long_factor(steps: int) -> dict[str, str]:
    """Each sum of integers is a step for the interpreter."""
    return {"f": "+".join(f"close*(sector+{i})" for i in range(steps))}


def compute_ten_times(factors: dict[str, str]) -> None:
    """Once is too quick to time, and an expression cannot be much longer."""
    panel = prices(30, 10)
    for _ in range(10):
        panel.compute(factors)


def trends(count: int) -> dict[str, str]:
    return {f"f{i}": f"cs_rank(zscore(close + {i}, over=10))" for i in range(count)}


def price(options: int, paths: int) -> None:
    book = {"strike": np.linspace(30, 50, options)}
    market = {"type": "put", "spot": 36, "vol": 0.2, "rate": 0.06, "maturity": 1}
    risq.options.price(book, **market, kind="asian_arithmetic", fixings=12, paths=paths, **PLACE)


def credit(loans: int, scenarios: int) -> None:
    portfolio.credit_loss(
        np.ones(loans),
        0.02,
        loss_given_default=0.45,
        correlation=0.12,
        scenarios=scenarios,
        **PLACE,
    )


add("graph", "edges", 100_000, edges, graph)
for name in "components", "pagerank", "louvain", "cores", "triangles":
    add(name, "edges", 50_000, lambda n: graph(edges(n)), getattr(Graph, name))
for name in "components", "cores":
    add(
        f"{name} of a chain",
        "edges",
        10_000,
        lambda n: graph({"a": np.arange(n), "b": np.arange(n) + 1}),
        getattr(Graph, name),
    )
for axis, make in ("bars", lambda n: prices(n, 100)), ("symbols", lambda n: prices(100, n)):
    add("factors", axis, 500, make, lambda panel: panel.compute(trends(5)))
    add("evaluate", axis, 300, make, lambda panel: evaluate(panel, trends(2)))
    add("backtest", axis, 500, make, lambda panel: risq.backtest(panel, trends(2), top=[5, 10]))
add("factors", "factors", 500, trends, lambda f: prices(30, 10).compute(f), **FEATURES)
add("factors, ten times", "steps", 300, long_factor, compute_ten_times, most_scale=1)
add("evaluate", "factors", 100, trends, lambda f: evaluate(prices(60, 10), f), **FEATURES)
add("backtest", "signals", 100, trends, lambda f: risq.backtest(prices(60, 10), f), **FEATURES)
add("mine", "formulas", 200, int, lambda n: mine(prices(200, 10), population=n, generations=3))
add("options", "paths", 100_000, int, partial(price, 2))
add("options", "options", 100, int, partial(price, paths=1024))
add("credit loss", "loans", 1000, int, partial(credit, scenarios=5000))
add("credit loss", "scenarios", 20_000, int, partial(credit, 200))
add(
    "covariance",
    "assets",
    200,
    lambda n: examples(500, n)[0],
    partial(portfolio.covariance, **PLACE),
    exponent=2,
    memory_exponent=2,
    most_scale=3,
)

for name in "BoostedClassifier", "KMeans", "Scorecard", "TargetEncoder", "UMAP", "SelectKBest":
    getattr(risq, name)  # imported once, and not by every run
