"""The scalers, the imputer, and what all transformers share."""

import pickle
from fractions import Fraction
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from sklearn import impute, preprocessing
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import risq

pd = pytest.importorskip("pandas")

SAVED = Path(__file__).parents[1] / "saved"
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(5000, 40)) * RANDOM.uniform(0.1, 100, 40) + RANDOM.normal(size=40)
X[:, 3] = RANDOM.integers(-3, 4, len(X))
X[:, 4] = 7.1
X[:, 6] = X[:, 6].round(1)
X[:, ::2][RANDOM.random((len(X), 20)) < 0.1] = np.nan
LOANS = {
    "income": np.array([10, np.nan, 30, 50, 10, 20], np.float32),
    "job": ["clerk", "nurse", None, "nurse", "clerk", "chef"],
    "age": [30, 40, None, 20, 30, 60],
}
BAD = [0, 1, 0, 1, 1, 0]


def each_kind():
    return {
        "standard_scaler": risq.StandardScaler(with_mean=False, columns=["income", "age"]),
        "min_max_scaler": risq.MinMaxScaler((-1, 2), clip=True, columns=["age"]),
        "imputer": risq.SimpleImputer(strategy="most_frequent", add_indicator=True),
        "ordinal": risq.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
        "one_hot": risq.OneHotEncoder(drop="first", min_frequency=2, columns=["job"]),
        "target": risq.TargetEncoder(smooth=2.0, columns=["job"]),
    }


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize(
    ("name", "parameters", "attributes"),
    [
        ("StandardScaler", {}, "mean_ var_ scale_ n_samples_seen_"),
        ("StandardScaler", {"with_mean": False}, "mean_ scale_"),
        ("StandardScaler", {"with_std": False}, "mean_"),
        ("MinMaxScaler", {}, "min_ scale_ data_min_ data_max_ data_range_ n_samples_seen_"),
        ("MinMaxScaler", {"feature_range": (-2, 3), "clip": True}, "min_ scale_"),
    ],
)
def test_the_scalers_match_scikit_learn(name, parameters, attributes, order, device):
    given = np.asarray(X, order=order)
    ours = getattr(risq, name)(**parameters, device=device).fit(given[:4500])
    theirs = getattr(preprocessing, name)(**parameters).fit(given[:4500])
    for attribute in attributes.split():
        assert_allclose(getattr(ours, attribute), getattr(theirs, attribute), 1e-12, 1e-12)
    result = ours.transform(given)
    assert_allclose(result, theirs.transform(given), 1e-12, 1e-12)
    assert_allclose(ours.inverse_transform(result), theirs.inverse_transform(result), 1e-12, 1e-12)
    assert result.flags.writeable
    assert result.flags[f"{order}_CONTIGUOUS"]


def test_weights_count_as_repeats_and_rows_of_weight_zero_as_absent(device):
    weights = RANDOM.integers(0, 4, len(X))
    spoilt = np.where(weights[:, None] == 0, np.inf, X)
    ours = risq.StandardScaler(device=device).fit(spoilt, sample_weight=weights)
    theirs = preprocessing.StandardScaler().fit(X.repeat(weights, axis=0))
    assert_allclose(ours.mean_, theirs.mean_, 1e-12)
    assert_allclose(ours.scale_, theirs.scale_, 1e-12)
    assert_array_equal(ours.n_samples_seen_, theirs.n_samples_seen_)


@pytest.mark.parametrize(("offset", "spread"), [(0, 1e-12), (1e9, 1e-3), (-1e150, 1e140)])
def test_badly_scaled_columns_get_their_exact_moments(offset, spread, device):
    values = offset + spread * (RANDOM.normal(size=500) + 1)
    exact = [Fraction(value) for value in values]
    mean = sum(exact) / len(exact)
    scaler = risq.StandardScaler(device=device).fit(values[:, None])
    assert_allclose(scaler.mean_, float(mean), 5e-16)
    assert_allclose(scaler.var_, float(sum((x - mean) ** 2 for x in exact) / len(exact)), 1e-15)
    ends = risq.MinMaxScaler(device=device).fit_transform(values[:, None])
    assert (ends.min(), ends.max()) == (0, 1)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("strategy", ["mean", "median", "most_frequent", "constant"])
def test_the_imputer_matches_scikit_learn(strategy, dtype, device):
    given = X[:, :12].astype(dtype)
    parameters = {"strategy": strategy, "add_indicator": True, "fill_value": -1.5}
    ours = risq.SimpleImputer(**parameters, device=device)
    theirs = impute.SimpleImputer(**parameters)
    result, tolerance = ours.fit_transform(given), 1e-4 if dtype is np.float32 else 1e-12
    assert result.dtype == dtype
    assert_allclose(result, theirs.fit_transform(given), tolerance)
    assert_allclose(ours.statistics_, theirs.statistics_.astype(float), tolerance)
    assert_array_equal(ours.indicator_.features_, theirs.indicator_.features_)
    assert_array_equal(ours.get_feature_names_out(), theirs.get_feature_names_out())
    assert_array_equal(ours.inverse_transform(result), given)


def test_the_imputer_fills_text_and_leaves_integers_and_times_their_types(device):
    table = {
        "job": ["b", "?", "a", None, "b", "a"],
        "id": [2**60 + 1, None, 2**60 + 1, 2**60, 5, 6],
        "day": np.array(["2024-01-02", "NaT", "2024-01-02", *["2024-03-04"] * 3], "datetime64[D]"),
    }
    imputer = risq.SimpleImputer(strategy="most_frequent", missing_values="?")
    result = imputer.fit_transform(risq.Frame(table, device=device))
    assert result.types == {"job": "text", "id": "int64", "day": "date"}
    assert list(result["job"]) == list("baaaba")
    assert result["id"].to_numpy()[1] == 2**60 + 1
    assert result["day"].to_numpy()[1] == np.datetime64("2024-03-04")
    filled = risq.SimpleImputer(strategy="constant", device=device).fit_transform(LOANS)
    assert filled[1:3].tolist() == [[0, "nurse", 40], [30, "missing_value", 0]]
    lone = {"job": [None], "id": [None], "day": [None]}
    assert imputer.transform(lone)[0, :2].tolist() == ["a", 2**60 + 1]


def test_a_marker_is_missing_too_and_comes_back(device):
    given = np.array([[1, -1], [-1, 4], [4, 8]])
    imputer = risq.SimpleImputer(missing_values=-1, add_indicator=True, device=device)
    result = imputer.fit_transform(given)
    assert_array_equal(result, [[1, 6, 0, 1], [2.5, 4, 1, 0], [4, 8, 0, 0]])
    assert_array_equal(imputer.inverse_transform(result), given)


@pytest.mark.parametrize("strategy", ["mean", "median", "most_frequent"])
def test_an_empty_feature_is_left_out_or_kept_as_zeros(strategy, device):
    given = np.array([[np.nan, 1], [np.nan, 1]])
    imputer = risq.SimpleImputer(strategy=strategy, device=device)
    with pytest.warns(risq.InputWarning, match='without any observed values: "x0"'):
        assert_array_equal(imputer.fit_transform(given), [[1], [1]])
    assert_array_equal(imputer.statistics_, [np.nan, 1])
    imputer.set_params(keep_empty_features=True)
    assert_array_equal(imputer.fit_transform(given), [[0, 1], [0, 1]])
    assert_array_equal(imputer.statistics_, [0, 1])


def cleaning():
    return make_pipeline(
        risq.SimpleImputer(strategy="median", add_indicator=True, columns="numbers"),
        risq.StandardScaler(columns=["income"]),
        risq.OneHotEncoder(columns="text", dtype=np.uint8),
    )


def test_chosen_columns_change_in_place_and_the_rest_pass_through(device):
    steps = cleaning()
    result = steps.fit_transform(risq.Frame(LOANS, device=device))
    jobs = ["job_chef", "job_clerk", "job_nurse", "job_nan"]
    indicators = ["missingindicator_income", "missingindicator_age"]
    assert result.columns == list(steps.get_feature_names_out())
    assert result.columns == ["income", *jobs, "age", *indicators]
    assert result.device.startswith(device)
    assert (result.types["income"], result.types["job_nan"]) == ("float32", "uint8")
    assert list(result["age"]) == [30, 40, 30, 20, 30, 60]
    encoder = steps[-1]
    assert list(encoder.inverse_transform(result)["job"]) == LOANS["job"]


def test_with_columns_a_table_comes_back_as_one_of_its_library():
    expected = cleaning().fit_transform(risq.Frame(LOANS)).to_numpy()
    frame = pd.DataFrame(LOANS, index=list("abcdef"))
    result = cleaning().fit_transform(frame)
    assert list(result.index) == list("abcdef")
    assert_array_equal(result.to_numpy(), expected)
    polars = pytest.importorskip("polars")
    for table in (pa.table(LOANS), polars.DataFrame(LOANS)):
        result = cleaning().fit_transform(table)
        assert type(result) is type(table)
        assert_array_equal(risq.Frame(result).to_numpy(), expected)


def test_a_table_on_the_gpu_does_not_visit_the_host(cuda):
    cupy = pytest.importorskip("cupy")
    given = cupy.asarray(np.tile(X.round(-2), (10, 1)))
    labels = cupy.asarray(RANDOM.integers(0, 2, len(given)))
    for kind in (
        "StandardScaler",
        "MinMaxScaler",
        "SimpleImputer",
        "OneHotEncoder",
        "TargetEncoder",
    ):
        transformer = getattr(risq, kind)()
        if kind == "TargetEncoder":
            transformer.random_state = 0
        result = transformer.fit_transform(given, labels)
        usage = risq.last_usage()
        assert usage.bytes_uploaded + usage.bytes_downloaded < given.nbytes / 100
        on_host = (
            clone(transformer).set_params(device="cpu").fit_transform(given.get(), labels.get())
        )
        assert_array_equal(result.get(), on_host.toarray() if kind == "OneHotEncoder" else on_host)


def by_columns(library, imputers):
    numbers = make_pipeline(imputers.SimpleImputer(strategy="median"), library.StandardScaler())
    words = make_pipeline(
        imputers.SimpleImputer(strategy="most_frequent"), library.OneHotEncoder(drop="if_binary")
    )
    is_text = lambda table: [not pd.api.types.is_numeric_dtype(each) for each in table.dtypes]  # noqa: E731
    is_number = lambda table: np.logical_not(is_text(table))  # noqa: E731
    return ColumnTransformer([("numbers", numbers, is_number), ("words", words, is_text)])


def test_a_column_transformer_gives_what_it_gives_with_scikit_learns_steps():
    table = pd.DataFrame(LOANS).astype({"income": float})
    ours, theirs = by_columns(risq, risq), by_columns(preprocessing, impute)
    assert_allclose(ours.fit_transform(table), theirs.fit_transform(table), atol=1e-15)
    assert_array_equal(ours.get_feature_names_out(), theirs.get_feature_names_out())
    assert make_pipeline(clone(ours), LogisticRegression()).fit(table, BAD).score(table, BAD) > 0.5
    framed = clone(ours).set_output(transform="pandas").fit_transform(table)
    assert list(framed.columns) == list(theirs.get_feature_names_out())


@pytest.mark.parametrize("name", ["hmeq.csv", "lending_club_2016q1.csv.gz"])
def test_real_credit_tables_are_cleaned_as_scikit_learn_cleans_them(shared, name):
    table = pd.read_csv(shared / "data" / "credit" / name, nrows=3000)
    results = (
        by_columns(*libraries).set_params(sparse_threshold=0).fit_transform(table)
        for libraries in ((risq, risq), (preprocessing, impute))
    )
    assert_allclose(*results, atol=1e-12)


@pytest.mark.parametrize("kind", each_kind())
def test_a_saved_or_pickled_transformer_comes_back_whole(kind, device, tmp_path):
    frame = risq.Frame(LOANS)
    fitted = each_kind()[kind].set_params(device=device).fit(frame, BAD)
    fitted.save(tmp_path / "step.risq")
    kept = SAVED / f"{kind.replace('_', '-')}-0.1.risq"
    copies = [risq.load(path, device=device) for path in (tmp_path / "step.risq", kept)]
    for copy in (*copies, pickle.loads(pickle.dumps(fitted))):
        assert type(copy) is type(fitted)
        assert_equal(copy.get_params(), fitted.get_params())
        assert copy.transform(frame).to_pandas().equals(fitted.transform(frame).to_pandas())


def test_a_saved_label_encoder_loads():
    assert list(risq.load(SAVED / "label-0.1.risq").transform(["good", "bad"])) == [1, 0]


@pytest.mark.parametrize(
    ("transformer", "given", "message"),
    [
        (risq.StandardScaler(), LOANS, 'column "job" is text'),
        (risq.StandardScaler(), [[1.0], [np.inf]], 'column "x0" contains infinity'),
        (risq.StandardScaler(copy=False), X, "copy=False is not supported"),
        (risq.StandardScaler(columns=["incme"]), LOANS, 'Did you mean "income"'),
        (risq.StandardScaler(columns=[3]), LOANS, "X has 3 columns"),
        (risq.StandardScaler(columns="text"), X, "chooses no column"),
        (risq.StandardScaler(columns="age"), LOANS, "must be a list"),
        (risq.MinMaxScaler((1, 1)), X, "must be smaller than maximum"),
        (risq.SimpleImputer(), LOANS, "Cannot use mean strategy with non-numeric data"),
        (risq.SimpleImputer(strategy="mode"), X, 'strategy must be "mean"'),
        (risq.SimpleImputer(strategy="constant", fill_value="none"), LOANS, "it holds numbers"),
    ],
)
def test_what_cannot_be_fitted_is_refused_with_the_reason(transformer, given, message):
    with pytest.raises(ValueError, match=message):
        transformer.fit(given)
    with pytest.raises(NotFittedError):
        transformer.transform(given)


def test_a_transform_checks_the_shape_and_takes_no_rows(device):
    for transformer in each_kind().values():
        frame = risq.Frame(LOANS, device=device)
        assert len(transformer.fit(frame, BAD).transform(frame[:0])) == 0
        with pytest.raises(ValueError, match=r"X has 2 features, but \w+ is expecting 3"):
            transformer.transform(X[:, :2])
