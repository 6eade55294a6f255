"""Codes given for categories: read as XGBoost reads them, or refused, but never lost."""

import pickle

import numpy as np
import pytest

import risq
import risq.xgboost as xgb

pd = pytest.importorskip("pandas")
pytestmark = pytest.mark.filterwarnings("error::risq.InputWarning")

JOBS = ["Sales", "unused", "Other", "Mgr", "Office"]
SETTINGS = {"n_estimators": 4, "max_depth": 3, "enable_categorical": True}
REFUSAL = 'column "(job|x1)" holds numbers.*such as "Mgr".*not their codes'


def loans(categories=JOBS):
    """A data frame, the same as an array of codes, and a target."""
    random = np.random.default_rng(0)
    codes = random.choice([-1, 0, 2, 3, 4], 200)
    amount = random.normal(size=200).astype(np.float32)
    frame = pd.DataFrame({"amount": amount, "job": pd.Categorical.from_codes(codes, categories)})
    array = np.column_stack([amount, np.where(codes < 0, np.nan, codes)])
    return frame, array, amount + np.array([5, 0, -3, 1, 8])[codes] * (codes >= 0)


X, CODES, Y = loans()


@pytest.mark.parametrize("estimator", [risq.BoostedRegressor, risq.RandomForestRegressor])
def test_numbers_for_a_feature_of_words_are_refused(estimator, device):
    model = estimator(n_estimators=2, device=device).fit(X, Y)
    for given in (CODES, X.assign(job=X.job.cat.codes), X.assign(job=0.5)[:1]):
        with pytest.raises(risq.InputError, match=REFUSAL):
            model.predict(given)
    missing = model.predict(X.assign(job=pd.Categorical([None] * len(X), JOBS)))
    assert np.array_equal(model.predict(X.assign(job=np.nan)), missing)


def test_training_refuses_them_too():
    model, coded = risq.BoostedRegressor(n_estimators=2).fit(X, Y), X.assign(job=X.job.cat.codes)
    with pytest.raises(risq.InputError, match=REFUSAL):
        risq.BoostedRegressor().fit(coded, Y, init_model=model)
    with pytest.raises(risq.InputError, match=REFUSAL):
        risq.BoostedRegressor().fit(X, Y, eval_set=[(coded, Y)])


@pytest.mark.parametrize(
    ("categories", "new"),
    [([*JOBS[:4], "Caf\u00e9"], "Cafe\u0301"), ([30, 7, 2, 0, 1], 2.5)],
    ids=["words", "numbers"],
)
def test_unseen_categories_get_a_warning_from_11_rows_and_a_fifth(categories, new, device):
    frame, _, y = loans(categories)
    model = risq.BoostedRegressor(n_estimators=2, device=device).fit(frame, y)

    def predict(missing, seen, unseen):
        jobs = [None] * missing + [categories[4]] * seen + [new] * unseen
        model.predict(pd.DataFrame({"amount": 0.0, "job": jobs}))

    for counts in [(0, 0, 11), (0, 80, 20), (70_000, 80, 20)]:
        with pytest.warns(risq.UnseenCategoryWarning, match='"job" has many values'):
            predict(*counts)
    for counts in [(0, 0, 10), (0, 81, 20), (500, 0, 10), (500, 81, 20)]:
        predict(*counts)


def test_a_feature_that_dropped_rare_categories_warns_only_if_none_is_known():
    shops = {"shop": [f"s{i}" for i in range(2000)]}
    with pytest.warns(risq.InputWarning, match="rarest"):
        model = risq.BoostedRegressor(n_estimators=1).fit(shops, np.arange(2000))
    model.predict(shops)
    with pytest.warns(risq.UnseenCategoryWarning):
        model.predict({"shop": ["S1"] * 11})


def test_risq_score_gives_that_warning(command, tmp_path):
    risq.Scorer(model={"n_estimators": 2}, label="y").fit(X.assign(y=Y > 0)).save("m.risq")
    X.assign(job="other").to_csv("new.csv", index=False)
    assert '"job" has many values' in command("score", "m.risq", "new.csv", "-o", "s.csv").err


@pytest.mark.parametrize("categories", [JOBS, [30, 7, 2, 0, 1]], ids=["words", "numbers"])
def test_an_array_holds_the_codes_of_training(categories, device):
    frame, codes, y = loans(categories)
    model = xgb.XGBRegressor(**SETTINGS, device=device)
    model.fit(frame, y, eval_set=[(frame, y), (codes, y)], verbose=False)
    assert model.evals_result()["validation_0"] == model.evals_result()["validation_1"]
    expected, booster = model.predict(frame), model.get_booster()
    assert booster.attributes() == {}
    swapped = xgb.DMatrix(codes[:, ::-1], feature_names=["job", "amount"], feature_types=["c", "q"])
    for each in (booster, booster[:4], xgb.Booster(model_file=booster.save_raw())):
        assert np.array_equal(each.inplace_predict(np.nan_to_num(codes, nan=-1)), expected)
        assert np.array_equal(each.predict(swapped), expected)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(codes), expected)
    longer = [xgb.XGBRegressor(**SETTINGS).fit(each, y, xgb_model=model) for each in (frame, codes)]
    assert np.array_equal(longer[0].predict(codes), longer[1].predict(frame))


def test_codes_are_refused_in_a_data_frame_or_where_their_order_is_unknown():
    with pytest.raises(risq.InputError, match=REFUSAL):
        xgb.XGBRegressor(**SETTINGS).fit(X, Y).predict(X.assign(job=X.job.cat.codes))
    booster = xgb.XGBRegressor(**SETTINGS).fit(X.astype({"job": object}), Y).get_booster()
    for types in (None, ["q", "c"]):
        with pytest.raises(risq.InputError, match=REFUSAL):
            booster.predict(xgb.DMatrix(CODES, feature_types=types))


@pytest.mark.parametrize("categories", [JOBS, [30, 7, 2, 0, 1]], ids=["words", "numbers"])
def test_codes_mean_the_same_in_both_libraries(categories, tmp_path):
    peer = pytest.importorskip("xgboost")
    frame, codes, y = loans(categories)
    theirs = peer.XGBRegressor(**SETTINGS, n_jobs=1).fit(frame, y)
    imported = xgb.Booster(model_file=theirs.get_booster().save_raw())
    assert np.allclose(imported.inplace_predict(codes), theirs.predict(codes), atol=1e-5)
    ours = xgb.XGBRegressor(**SETTINGS).fit(frame, y)
    native = risq.BoostedRegressor(n_estimators=4).fit(frame, y)
    path = tmp_path / "model.json"
    for save, predict in [
        (imported.save_model, imported.inplace_predict),
        (ours.save_model, ours.predict),
        (native.save_xgboost, native.predict),
    ]:
        save(path)
        exported = peer.Booster({"nthread": 1}, model_file=path)
        for given in (frame, codes):
            assert np.allclose(exported.inplace_predict(given), predict(frame), atol=1e-5)
