import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn import model_selection as theirs
from sklearn.linear_model import LogisticRegression

import risq
from risq import model_selection as ours
from risq.model_selection import TimeSeriesSplit, train_test_split

DEALERS = ["KFold", "StratifiedKFold", "GroupKFold", "StratifiedGroupKFold"]
DAY = np.timedelta64(1, "D")


def listed(splitter, *data):
    return [tuple(np.asarray(rows).tolist() for rows in pair) for pair in splitter.split(*data)]


def case(name, seed):
    rng = np.random.default_rng(seed)
    rows = int(rng.integers(100, 400))
    y = rng.choice([7, 3, 5], rows, p=[0.6, 0.25, 0.15]) % (8 if seed % 2 else 4)
    groups = rng.integers(0, 40, rows) ** 2
    if seed % 3 == 0:
        y, groups = y.astype(str), groups.astype(str)
    return np.zeros((rows, 1)), y, groups if "Group" in name else None


@pytest.mark.parametrize("name", DEALERS)
def test_unshuffled_folds_are_scikit_learns(name, device):
    for seed in range(12):
        data, count = case(name, seed), 2 + seed % 5
        expected = listed(getattr(theirs, name)(count), *data)
        assert listed(getattr(ours, name)(count, device=device), *data) == expected


@pytest.mark.parametrize("name", DEALERS)
def test_shuffled_folds_keep_their_promises_on_any_device(name, device):
    X, y, groups = data = case(name, 1)
    make = getattr(ours, name)
    folds = listed(make(4, shuffle=True, random_state=3, device=device), *data)
    assert folds == listed(make(4, shuffle=True, random_state=3, device="cpu", n_jobs=1), *data)
    assert folds != listed(make(4, shuffle=True, random_state=4), *data)
    assert sorted(row for _, test in folds for row in test) == list(range(len(X)))
    for train, test in folds:
        assert sorted(train + test) == list(range(len(X)))
        if groups is None:
            assert abs(len(test) - len(X) / 4) < 1
        else:
            assert not set(groups[train]) & set(groups[test])
        for label in set(y) if "Stratified" in name else ():
            slack = 1 if groups is None else 5
            assert abs((y[test] == label).sum() - (y == label).sum() / 4) < slack


@pytest.mark.parametrize(
    "options", [{}, {"gap": 3}, {"max_train_size": 10}, {"test_size": 7, "gap": 2}]
)
def test_time_folds_in_rows_are_scikit_learns(options, device):
    X = np.zeros((53, 1))
    expected = listed(theirs.TimeSeriesSplit(4, **options), X)
    assert listed(TimeSeriesSplit(4, device=device, **options), X) == expected


def random_days():
    return np.datetime64("1969-12-01") + np.random.default_rng(0).integers(0, 60, 900) * DAY


@pytest.mark.parametrize("unit", ["D", "s", "ns"])
def test_time_folds_by_durations_hold_just_the_rows_in_their_periods(unit, device):
    days = random_days()
    table = {"day": days.astype(f"datetime64[{unit}]"), "unreadable": [[1]] * len(days)}
    splitter = TimeSeriesSplit(
        3, time="day", gap="7d", test_size="5d", max_train_size="20d", device=device
    )
    for fold, (train, test) in enumerate(listed(splitter, table)):
        start = days.max() - ((3 - fold) * 5 - 1) * DAY
        assert test == np.flatnonzero((days >= start) & (days < start + 5 * DAY)).tolist()
        assert (
            train == np.flatnonzero((days < start - 7 * DAY) & (days >= start - 27 * DAY)).tolist()
        )


def test_time_folds_never_part_an_instant(device):
    days = random_days()
    splitter = TimeSeriesSplit(4, time=days, gap=20, max_train_size=150, device=device)
    folds = listed(splitter, np.zeros((900, 1)))
    for train, test in folds:
        for rows in (train, test):
            assert np.isin(days, days[rows]).sum() == len(rows)
        assert 20 <= ((days > days[train].max()) & (days < days[test].min())).sum() < 50
        assert 120 < len(train) <= 150
    assert 720 <= sum(len(test) for _, test in folds) < 750


def test_scikit_learn_takes_our_splitters():
    _, y, groups = case("Group", 1)
    X = np.random.default_rng(0).normal(size=(len(y), 2))

    def scores(cv, **given):
        return theirs.cross_val_score(LogisticRegression(), X, y, cv=cv, **given).tolist()

    expected = scores(theirs.GroupKFold(3), groups=groups)
    assert scores(ours.GroupKFold(3), groups=groups) == expected
    with config_context(enable_metadata_routing=True):
        assert scores(ours.GroupKFold(3), params={"groups": groups}) == expected


@pytest.mark.parametrize(
    "sizes",
    [
        {},
        {"test_size": 0.33},
        {"train_size": 0.33},
        {"test_size": 1},
        {"train_size": 9, "test_size": 0.2},
    ],
)
def test_the_sets_have_scikit_learns_sizes(sizes, device):
    rows = np.arange(47)
    expected = theirs.train_test_split(rows, shuffle=False, **sizes)
    plain = train_test_split(rows, shuffle=False, device=device, **sizes)
    assert [part.tolist() for part in plain] == [part.tolist() for part in expected]
    train, test = train_test_split(rows, random_state=1, device=device, **sizes)
    assert (len(train), len(test)) == tuple(map(len, expected))
    assert not set(train) & set(test)
    assert train.tolist() != sorted(train)


def test_a_stratified_split_gives_each_class_its_share(device):
    y = np.repeat(["good", "bad", "fraud"], [900, 90, 10])
    sizes = {"test_size": 0.2, "train_size": 0.5}
    train, test = train_test_split(y, stratify=y, random_state=0, device=device, **sizes)
    assert np.unique(train, return_counts=True)[1].tolist() == [45, 5, 450]
    assert np.unique(test, return_counts=True)[1].tolist() == [18, 2, 180]
    assert len(set(test[:40])) > 1 < len(set(test[-40:]))


def test_a_seeds_split_is_the_same_in_every_release(device):
    split = train_test_split(list(range(8)), random_state=42, device=device)
    assert split == [[7, 3, 5, 4, 2, 1], [6, 0]]


def test_every_row_is_as_likely_to_be_held_out():
    rows = np.arange(10)
    held = [train_test_split(rows, test_size=3, random_state=seed)[1] for seed in range(400)]
    assert np.abs(np.bincount(np.concatenate(held)) - 120).max() < 35


def test_each_array_comes_back_as_its_own_kind(device):
    values = np.arange(20.0)
    table = {"a": values}
    frame = risq.Frame(table, device=device)
    kinds = [
        *(values, values.tolist(), table, frame, frame["a"], sparse.csr_array(values[:, None])),
        *(pd.DataFrame(table), pd.Series(values, index=values[::-1])),
        *(pa.table(table), pa.array(values), pa.chunked_array([values])),
    ]
    parts = train_test_split(*kinds, random_state=5)
    for place, part in enumerate(parts):
        given = kinds[place // 2]
        assert type(part) is type(given)
        assert getattr(part, "device", None) == getattr(given, "device", None)
        plain = part["a"] if isinstance(part, dict) else part
        plain = plain.toarray() if sparse.issparse(plain) else plain
        assert np.asarray(plain).ravel().tolist() == parts[place % 2].tolist()


def test_polars_comes_back_as_polars():
    pl = pytest.importorskip("polars")
    values = np.arange(20.0)
    parts = train_test_split(values, pl.DataFrame({"a": values}), pl.Series(values), random_state=5)
    assert [type(part) for part in parts[2:]] == [pl.DataFrame] * 2 + [pl.Series] * 2
    for place, part in enumerate(parts):
        assert np.asarray(part).ravel().tolist() == parts[place % 2].tolist()


@pytest.mark.parametrize("name", ["cupy", "torch"])
def test_arrays_on_the_card_are_split_there(name, cuda):
    library = pytest.importorskip(name)
    X, y = np.arange(30000.0).reshape(-1, 3), np.arange(10000) % 2
    given = [library.asarray(a, **({"device": cuda} if name == "torch" else {})) for a in (X, y)]
    parts = train_test_split(*given, stratify=given[1], random_state=2)
    assert risq.last_usage().bytes_downloaded + risq.last_usage().bytes_uploaded < 1000
    for part, expected in zip(
        parts, train_test_split(X, y, stratify=y, random_state=2), strict=True
    ):
        assert (type(part), part.device) == (type(given[0]), given[0].device)
        assert part.tolist() == expected.tolist()
    train, _ = next(ours.KFold().split(given[0]))
    assert given[0][train].tolist() == X[2000:].tolist()


def test_cumls_first_script_runs(device):
    df = risq.Frame(device=device)
    df["a"] = [1.0, 2.0, 3.0, 4.0, 5.0]
    df["b"] = [10, 20, 30, 40, 50]
    df["label"] = [0, 0, 1, 1, 1]
    X = df[["a", "b"]]
    y = df["label"]
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.2, random_state=42)
    model = risq.RandomForestClassifier(n_estimators=100)
    model.fit(X_train, y_train)
    is_right = np.asarray(model.predict(X_test)) == np.asarray(y_test)
    assert model.score(X_test, y_test) == is_right.mean()
    assert model.score(X_train, y_train) == 1
    assert model.device_.startswith(device)


ROWS = np.zeros((10, 1))
HALVES = np.arange(10) % 2


@pytest.mark.parametrize(
    ("work", "message"),
    [
        (lambda: ours.KFold(1), "n_splits must be"),
        (lambda: ours.KFold(random_state=1), "no effect"),
        (lambda: ours.KFold(11).split(ROWS), "greater than the number of samples"),
        (lambda: ours.StratifiedKFold(6).split(ROWS, HALVES), "members in each class"),
        (lambda: ours.StratifiedKFold(2).split(ROWS, HALVES / 2), "continuous"),
        (lambda: ours.StratifiedKFold(2).split(ROWS, [None, *HALVES[1:]]), "null or NaN in row 1"),
        (lambda: ours.GroupKFold(2).split(ROWS), "'groups' parameter should not be None"),
        (lambda: ours.GroupKFold(3).split(ROWS, None, HALVES), "number of groups: 2"),
        (lambda: TimeSeriesSplit(3, gap=4).split(ROWS), "fold 0 has no training rows"),
        (lambda: TimeSeriesSplit(gap="7d").split(ROWS), "gap: a duration needs"),
        (lambda: TimeSeriesSplit(time="dya").split({"day": HALVES}), 'Did you mean "day"'),
        (lambda: TimeSeriesSplit(time=HALVES).split(ROWS), "too many splits"),
        (lambda: TimeSeriesSplit(time=HALVES[1:]).split(ROWS), "10 rows and 9 times"),
        (lambda: train_test_split(ROWS, HALVES[1:]), r"inconsistent numbers of samples: \[10, 9\]"),
        (lambda: train_test_split(ROWS, test_size=1.0), "share between 0 and 1"),
        (lambda: train_test_split(ROWS, test_size=10), "below the number of samples"),
        (lambda: train_test_split(ROWS, test_size=0.6, train_size=0.6), "more than all"),
        (lambda: train_test_split(ROWS[:1]), "train set will be empty"),
        (lambda: train_test_split(ROWS, stratify=HALVES, shuffle=False), "must be shuffled"),
        (lambda: train_test_split(ROWS, stratify=np.arange(10)), "only 1 member"),
        (lambda: train_test_split(ROWS, stratify=HALVES, test_size=1), "number of classes = 2"),
    ],
)
def test_an_impossible_split_is_explained(work, message):
    with pytest.raises(risq.InputError, match=message):
        work()


def test_a_class_too_small_for_the_folds_is_warned_of():
    with pytest.warns(UserWarning, match="only 2 members"):
        ours.StratifiedKFold(3).split(ROWS, np.arange(10) < 2)
