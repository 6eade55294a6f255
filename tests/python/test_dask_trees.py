"""Trees from several workers are those of one process, byte for byte."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

pytest.importorskip("distributed")

import dask
import dask.array as da
import dask.dataframe as dd

import risq
from dask_data import saved, scattered, table
from risq.dask._cards import visible_cards

X, Y = table()
GRADES = pd.Series(np.where(np.arange(len(Y)) < 30, "rare", np.where(Y > 0, "good", "bad")))
WEIGHTS = np.where(np.arange(len(Y)) % 900 < 600, np.arange(len(Y)) % 4, 0)
CASES = {
    "boosted": (risq.BoostedRegressor(n_estimators=4, subsample=0.8, max_depth=4), Y, None),
    "classes": (risq.BoostedClassifier(n_estimators=2, max_depth=3), GRADES, WEIGHTS),
    "forest": (risq.RandomForestClassifier(3, max_depth=4, class_weight="balanced"), GRADES, None),
}


@pytest.mark.parametrize("count", [1, 2, 4])
@pytest.mark.parametrize("case", CASES)
def test_a_model_has_the_bytes_of_one_process(workers, device, tmp_path, case, count):
    model, y, weights = CASES[case]
    alone = clone(model).set_params(device="cpu").fit(X, y, weights)
    with workers(count) as client:
        spread = clone(model).set_params(device=device)
        risq.dask.fit(spread, scattered(client, X), scattered(client, y, [900]), weights)
    assert saved(spread, tmp_path) == saved(alone, tmp_path)
    assert spread.device_.startswith(device)
    assert (spread.device, spread.n_jobs) == (device, None)


def test_more_workers_than_partitions_or_rows(workers, tmp_path):
    for rows in (3, 200):
        model = risq.BoostedRegressor(n_estimators=2, max_depth=2)
        expected = saved(clone(model).fit(X[:rows], Y[:rows]), tmp_path)
        with workers() as client:
            risq.dask.fit(model, scattered(client, X[:rows], []), Y[:rows])
        assert saved(model, tmp_path) == expected


@pytest.mark.filterwarnings("ignore:Dask annotations")
def test_a_data_frame_trains_by_a_named_label_and_gets_its_predictions(workers, tmp_path):
    model = risq.BoostedClassifier(n_estimators=2, max_depth=3)
    alone = clone(model).fit(X, GRADES)
    rows = dd.from_pandas(X.assign(grade=GRADES).set_axis(X.index * 2), npartitions=3)
    with workers(2) as client:
        risq.dask.fit(model, rows, "grade")
        assert list(risq.dask.predict_proba(model, rows).columns) == ["bad", "good", "rare"]
        both = [rows.clear_divisions(), risq.dask.predict(model, rows.clear_divisions())]
        found = client.compute(dd.concat(both, axis=1, ignore_unknown_divisions=True), sync=True)
    assert saved(model, tmp_path) == saved(alone, tmp_path)
    assert found["prediction"].tolist() == alone.predict(X).tolist()


def test_an_array_trains_with_early_stopping_and_goes_on_from_a_file(workers, tmp_path):
    values, y = X[list("abcd")].to_numpy(np.float32), (Y > 0).to_numpy()
    risq.BoostedClassifier(n_estimators=1).fit(values, y).save(first := tmp_path / "first.risq")
    model = risq.BoostedClassifier(
        n_estimators=50, max_depth=3, learning_rate=2, early_stopping_rounds=1
    )
    alone = clone(model).fit(
        values[:1500], y[:1500], eval_set=[(values[1500:], y[1500:])], init_model=first
    )
    rows, labels = da.from_array(values, (700, 3)), da.from_array(y, 450)
    with workers(2) as client:
        judged = [(rows[1500:], labels[1500:])]
        risq.dask.fit(model, rows[:1500], labels[:1500], eval_set=judged, init_model=first)
        shares = risq.dask.predict_proba(model, rows, base_margin=Y)
        assert shares.chunks == ((700, 700, 600), (2,))
        shares = client.compute(shares, sync=True)
    assert np.array_equal(shares, alone.predict_proba(values, base_margin=Y))
    assert saved(model, tmp_path) == saved(alone, tmp_path)
    assert model.evals_result_ == alone.evals_result_
    assert model.best_iteration_ < 40


@pytest.mark.parametrize(
    ("model", "y", "message"),
    [
        (risq.BoostedRegressor(), Y[:-1], "y has 1,999 rows, and X has 2,000"),
        (risq.BoostedRegressor(), "cost", 'X has no column "cost"'),
        (risq.BoostedRegressor(n_gpus=2), Y, "n_gpus starts a cluster"),
        (risq.RandomForestRegressor(oob_score=True), Y, "oob_score does not work"),
        (risq.KNeighborsRegressor(), Y, "workers"),
        (risq.CalibratedClassifierCV(risq.BoostedClassifier()), Y > 0, "CV cannot be fitted"),
        (risq.BoostedClassifier(), GRADES.where(Y.index != 1500), "missing, but row 1501 is"),
        ("boosted", Y, "one of risq's estimators"),
    ],
)
def test_what_cannot_be_spread_is_refused(workers, model, y, message):
    with workers(2), pytest.raises(risq.InputError, match=message):
        risq.dask.fit(model, X[list("ab")], y)


def test_more_gpus_than_there_are_is_an_error():
    count = len(visible_cards()) + 1
    for model in (risq.BoostedRegressor(), risq.RandomForestRegressor()):
        with pytest.raises(risq.DeviceError, match=f"{count} GPU.* asked for"):
            model.set_params(n_gpus=count).fit(X, Y)
        with pytest.raises(risq.InputError, match="the device cannot be cpu"):
            model.set_params(device="cpu").fit(X, Y)


def test_a_search_refuses_a_model_that_would_start_a_cluster_for_each_fold():
    with pytest.raises(risq.InputError, match="give the search to risq"):
        risq.model_selection.cross_val_score(risq.BoostedRegressor(n_gpus=1), X, Y)


def test_a_worker_for_each_card_sums_with_nccl(cuda, tmp_path):
    from risq.dask._nccl import library

    if library() is None:
        pytest.skip("NCCL is not installed")
    model, y, weights = CASES["classes"]
    expected = saved(clone(model).set_params(device="cpu").fit(X, y, weights), tmp_path)
    with dask.config.set({"risq.transport": "nccl"}):
        spread = clone(model).set_params(n_gpus=-1).fit(X, y, weights)
    assert saved(spread, tmp_path) == expected
    assert (spread.n_gpus, spread.device, spread.device_) == (-1, "auto", "cuda:0")
    assert risq.load(tmp_path / "saved.risq").n_gpus is None


@pytest.mark.filterwarnings("ignore:Dask annotations", "error::risq.InputWarning")
@pytest.mark.parametrize("is_scorer", [False, True])
def test_unseen_categories_are_judged_over_all_partitions(workers, is_scorer):
    if is_scorer:
        model = risq.Scorer(model={"n_estimators": 1}, label="y").fit(X.assign(y=Y > 0))
    else:
        model = risq.BoostedRegressor(n_estimators=1).fit(X, Y)
    below, fifth = (X.assign(shop=X["shop"].mask(X.index < count, "new")) for count in (399, 400))
    with workers(2) as client:
        risq.dask.predict(model, scattered(client, below, [300]))
        with pytest.warns(risq.UnseenCategoryWarning) as caught:
            risq.dask.predict(model, scattered(client, fifth, [300]))
    assert [each.category for each in caught].count(risq.UnseenCategoryWarning) == 1


@pytest.mark.filterwarnings("ignore:Dask annotations")
def test_a_search_on_workers_warns_of_a_folds_unseen_categories(workers):
    table = X.assign(shop=[f"s{row // 10}" for row in range(len(X))])
    model = risq.BoostedRegressor(n_estimators=1)
    search = risq.model_selection.GridSearchCV(model, {"max_depth": [1, 2]}, cv=2)
    with workers(2) as client, pytest.warns(risq.UnseenCategoryWarning, match='fold: .*"shop"'):
        risq.dask.fit(search, table, Y, client=client)


@pytest.mark.filterwarnings("ignore:Dask annotations")
def test_an_encoder_on_workers_names_no_row_of_a_partition(workers):
    encoder = risq.OneHotEncoder(handle_unknown="warn", sparse_output=False).fit(X[["shop"]])
    table = X[["shop"]].mask(X.index.to_series().isin([310, 1500]), "new", axis=0)
    with workers(2) as client, pytest.warns(risq.InputWarning, match=r'such as "new"\.') as caught:
        risq.dask.transform(encoder, scattered(client, table, [300, 1000]))
    assert sum("unknown categories" in str(each.message) for each in caught) == 1
