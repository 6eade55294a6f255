import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import preprocessing
from sklearn.model_selection import KFold, ShuffleSplit, StratifiedKFold

import risq

pd = pytest.importorskip("pandas")


def table(seed, rows=600, kinds=9):
    random = np.random.default_rng(seed)
    skewed = np.minimum(random.geometric(0.4, (5, rows)), kinds)
    is_there = random.random((2, rows)) > 0.05
    return pd.DataFrame(
        {
            "word": pd.Series([f"w{11 - each}" for each in skewed[0]]).where(is_there[0]),
            "whole": skewed[1] * -(2**55) + 1,
            "real": np.where(is_there[1], skewed[2] / 10 - 0.2, np.nan),
            "flag": skewed[3] > 1,
            "coded": pd.Categorical(skewed[4] + 7),
        }
    )


SEEN, LATER = table(0, kinds=6), table(1)


def assert_same_lists(ours, theirs):
    for one, other in zip(ours, theirs, strict=True):
        assert (one is None) == (other is None)
        assert one is None or pd.Series(list(one)).equals(pd.Series(list(other)))


@pytest.mark.parametrize(
    "parameters",
    [
        {"handle_unknown": "ignore"},
        {"handle_unknown": "ignore", "drop": "first", "dtype": np.int8},
        {"handle_unknown": "ignore", "drop": ["w9", 1 - 2**55, np.nan, True, 8]},
        {"handle_unknown": "ignore", "min_frequency": 0.08},
        {"handle_unknown": "infrequent_if_exist", "max_categories": 2, "drop": "if_binary"},
        {"handle_unknown": "infrequent_if_exist", "max_categories": 1},
        {"handle_unknown": "warn", "max_categories": 4, "min_frequency": 40, "drop": "first"},
    ],
)
def test_one_hot_matches_scikit_learn(parameters, device):
    ours = risq.OneHotEncoder(**parameters, device=device).fit(SEEN)
    theirs = preprocessing.OneHotEncoder(**parameters).fit(SEEN)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        sparse, expected = ours.transform(LATER), theirs.transform(LATER)
        assert len(caught) == 2 * ("drop" in parameters)
        dense = ours.set_params(sparse_output=False).transform(LATER)
    assert (type(sparse), sparse.nnz, sparse.dtype) == (
        type(expected),
        expected.nnz,
        expected.dtype,
    )
    assert_array_equal(sparse.toarray(), expected.toarray())
    assert_array_equal(dense, expected.toarray(), strict=True)
    assert_array_equal(ours.get_feature_names_out(), theirs.get_feature_names_out())
    assert_same_lists(ours.categories_, theirs.categories_)
    assert_array_equal(ours.drop_idx_, theirs.drop_idx_)
    assert_same_lists(*(getattr(each, "infrequent_categories_", []) for each in (ours, theirs)))
    words = (pd.Series(each.inverse_transform(sparse)[:, 0]).fillna("") for each in (ours, theirs))
    assert_array_equal(*words)


@pytest.mark.parametrize(
    "parameters",
    [
        {"unknown_value": np.nan},
        {"unknown_value": -1, "encoded_missing_value": -2, "dtype": np.int16},
        {"unknown_value": 99, "max_categories": 3, "dtype": np.float32},
    ],
)
def test_ordinal_matches_scikit_learn(parameters, device):
    parameters = {**parameters, "handle_unknown": "use_encoded_value"}
    ours = risq.OrdinalEncoder(**parameters, device=device).fit(SEEN)
    theirs = preprocessing.OrdinalEncoder(**parameters).fit(SEEN)
    assert_array_equal(ours.transform(LATER), theirs.transform(LATER), strict=True)
    assert_same_lists(ours.categories_, theirs.categories_)


@pytest.mark.parametrize("kind", [risq.OrdinalEncoder, risq.OneHotEncoder])
def test_the_inverse_gives_the_table_back(kind, device):
    frame = risq.Frame(SEEN, device=device)
    encoder = kind()
    back = encoder.inverse_transform(encoder.fit_transform(frame))
    assert back.types == frame.types
    assert back.to_pandas().equals(frame.to_pandas())


def test_categories_are_matched_by_value(device):
    encoder = risq.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    encoder.set_params(device=device).fit({"x": [0, 7, 2**53, 2**53 + 1, -3]})
    for given, expected in (
        ([7.0, -0.0, 7.5, 2.0**53], [2, 1, -1, 3]),
        (["7", "007", "-3", str(2**53 + 1)], [2, -1, 0, 4]),
        (np.array([7, 2**64 - 3], np.uint64), [2, -1]),
    ):
        assert list(encoder.transform({"x": given})[:, 0]) == expected
    encoder.fit([["b", 2], ["a", 10]])
    assert encoder.transform([["a", 2], ["b", 10]]).tolist() == [[0, 0], [1, 1]]


def test_listed_categories_keep_their_order_and_must_cover_the_rows(device):
    grades = {"grade": ["low", "high", "low"]}
    listed = [["low", "medium", "high"]]
    encoded = risq.OrdinalEncoder(categories=listed, device=device).fit_transform(grades)
    assert list(encoded[:, 0]) == [0, 2, 0]
    rare = risq.OneHotEncoder(categories=listed, min_frequency=2, device=device).fit(grades)
    assert list(rare.infrequent_categories_[0]) == ["medium", "high"]
    with pytest.raises(ValueError, match=r'unknown categories in column "grade".*"high" in row 2'):
        risq.OneHotEncoder(categories=[["low"]], device=device).fit(grades)


@pytest.mark.parametrize("labels", [["b", "a", "c", "a"], [5, -2, 5, 9], [0.5, 2.25, 0.5, 1.0]])
def test_labels_are_numbered_as_scikit_learn_numbers_them(labels, device):
    ours, theirs = risq.LabelEncoder(device=device), preprocessing.LabelEncoder()
    numbered = ours.fit_transform(labels)
    assert_array_equal(numbered, theirs.fit_transform(labels), strict=True)
    assert_array_equal(ours.classes_, theirs.classes_)
    assert list(ours.inverse_transform(numbered)) == labels
    column = risq.Frame({"y": labels}, device=device)["y"]
    assert ours.transform(column).device == column.device
    with pytest.raises(ValueError, match="previously unseen labels"):
        ours.transform([77])
    with pytest.raises(ValueError, match="no such code"):
        ours.inverse_transform([3])


RANDOM = np.random.default_rng(2)
TARGETS = {
    "binary": np.where(RANDOM.random(len(SEEN)) < 0.2 + 0.3 * SEEN["flag"], "bad", "good"),
    "multiclass": RANDOM.integers(0, 3, len(SEEN)) * 5 + 5 * SEEN["flag"].to_numpy(),
    "continuous": RANDOM.normal(size=len(SEEN)) + SEEN["flag"].to_numpy() + 1e3,
}


@pytest.mark.parametrize("smooth", ["auto", 0.0, 7.5])
@pytest.mark.parametrize("kind", TARGETS)
def test_target_encoding_matches_scikit_learn(kind, smooth, device):
    y, splitter = TARGETS[kind], (KFold if kind == "continuous" else StratifiedKFold)(4)
    ours = risq.TargetEncoder(smooth=smooth, cv=4, shuffle=False, device=device)
    theirs = preprocessing.TargetEncoder(smooth=smooth, cv=4, shuffle=False)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # of its `shuffle`
        expected = theirs.fit_transform(SEEN, y)
    assert_allclose(ours.fit_transform(SEEN, y), expected, 1e-12, 1e-15)
    assert_allclose(ours.set_params(cv=splitter).fit_transform(SEEN, y), expected, 1e-12, 1e-15)
    assert_allclose(ours.transform(LATER), theirs.transform(LATER), 1e-12, 1e-15)
    assert ours.target_type_ == kind
    assert_array_equal(ours.classes_, theirs.classes_)
    assert_allclose(ours.target_mean_, theirs.target_mean_, 1e-12)
    assert_allclose(
        np.concatenate(ours.encodings_), np.concatenate(theirs.encodings_), 1e-12, 1e-15
    )
    assert_array_equal(ours.get_feature_names_out(), theirs.get_feature_names_out())


def test_cross_fitting_keeps_a_rows_own_label_out_of_its_encoding(device):
    ids, y = np.arange(len(SEEN))[:, None], TARGETS["binary"] == "bad"
    encoder = risq.TargetEncoder(smooth=0, random_state=3, device=device)
    crossed = encoder.fit_transform(ids, y)
    assert_allclose(crossed, y.mean(), atol=0.01)
    assert_array_equal(encoder.transform(ids)[:, 0], y)
    assert_array_equal(encoder.set_params(device="cpu").fit_transform(ids, y), crossed)


@pytest.mark.parametrize(
    ("encoder", "message"),
    [
        (risq.OrdinalEncoder(dtype=np.int32), "encoded_missing_value is nan"),
        (risq.OrdinalEncoder(dtype=bool), "cannot number its 6 categories"),
        (risq.OrdinalEncoder(encoded_missing_value=1), "already used"),
        (risq.OrdinalEncoder(categories=[["a"]]), "Shape mismatch"),
        (risq.OrdinalEncoder(categories=[["a", "a"]], columns=[0]), "duplicate"),
        (risq.OneHotEncoder(drop=["z"], columns=[0]), "was not found"),
        (risq.OneHotEncoder(drop=["w5"], columns=[0], max_categories=2), "it is infrequent"),
        (risq.OneHotEncoder(min_frequency=1.5), "min_frequency must be"),
        (risq.OneHotEncoder(feature_name_combiner=max), "holds no code"),
        (risq.TargetEncoder(smooth=-1), "smooth must be"),
        (risq.TargetEncoder(target_type="multiclass"), "y has 2 classes"),
        (risq.TargetEncoder(cv=ShuffleSplit(2, test_size=0.5, random_state=0)), "exactly once"),
    ],
)
def test_what_cannot_be_encoded_is_refused_with_the_reason(encoder, message):
    with pytest.raises(ValueError, match=message):
        encoder.fit_transform(SEEN, TARGETS["binary"])


def test_a_missing_target_and_a_row_of_zeros_are_refused():
    for y in ([0, 1, np.nan], [0.5, 1, np.nan]):
        with pytest.raises(ValueError, match=r"row 3 is null or NaN|null or NaN in row 3"):
            risq.TargetEncoder().fit([[1], [2], [3]], y)
    with pytest.raises(ValueError, match="row 2 can not be inverted"):
        risq.OneHotEncoder().fit([[1], [2]]).inverse_transform([[0, 1], [0, 0]])
