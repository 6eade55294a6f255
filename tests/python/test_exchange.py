"""Models that cross between risq and the real XGBoost, which gives the expected values."""

import copy
import json
import random

import numpy as np
import pandas as pd
import pytest

import risq
import risq.xgboost as ours

theirs = pytest.importorskip("xgboost", minversion="3.2")

ROWS = 400
OBJECTIVES = [
    {"objective": "binary:logistic"},
    {"objective": "binary:logitraw"},
    {"objective": "reg:logistic"},
    {"objective": "reg:squarederror"},
    {"objective": "reg:absoluteerror"},
    {"objective": "reg:pseudohubererror", "huber_slope": 4},
    {"objective": "reg:quantileerror", "quantile_alpha": 0.3},
    {"objective": "reg:quantileerror", "quantile_alpha": [0.1, 0.5, 0.9]},
    {"objective": "count:poisson"},
    {"objective": "reg:tweedie", "tweedie_variance_power": 1.2},
    {"objective": "reg:gamma"},
    {"objective": "multi:softprob", "num_class": 3},
    {"objective": "multi:softmax", "num_class": 3},
]
each_objective = pytest.mark.parametrize("params", OBJECTIVES, ids=lambda p: p["objective"])


def make_table(seed=0):
    """Numbers and categories, with missing values that matter, and a target of 1 or more."""
    rng = np.random.default_rng(seed)
    amount, age = rng.normal(size=(2, ROWS)).astype(np.float32)
    city, shop = rng.integers(-1, 40, ROWS), rng.integers(-1, 3, ROWS)
    age[rng.random(ROWS) < 0.2] = np.nan
    target = 1 + np.abs(amount) + 2 * np.isnan(age) + 2 * (city % 3 == 2) + (shop == 1)
    table = {
        "amount": amount,
        "city": pd.Categorical.from_codes(city, [f"c{7 * i % 40}" for i in range(40)]),
        "age": age,
        "shop": pd.Categorical.from_codes(shop, [30, 4, 17]),
    }
    return pd.DataFrame(table), target


X, TARGET = make_table()
LATER = make_table(1)[0]
NUMBERS = X[["amount", "age"]].to_numpy()


def as_codes(table):
    columns = [column.cat.codes.replace(-1, np.nan) for column in (table["city"], table["shop"])]
    return np.column_stack([table["amount"], table["age"], *columns]).astype(np.float32)


CODE_TYPES = {"feature_types": ["q", "q", "c", "c"]}


def labels_for(params):
    objective = params.get("objective", "")
    if objective.startswith("multi"):
        return np.digitize(TARGET, [2.5, 4])
    return (TARGET > 4).astype(int) if "logi" in objective or "rank" in objective else TARGET


def matrix(library, data, label=None, **options):
    return library.DMatrix(data, label, enable_categorical=True, nthread=1, **options)


def train(library, params, data=X, label=None, rounds=4, **options):
    label = labels_for(params) if label is None else label
    params = {"max_depth": 4, "nthread": 1, **params}
    return library.train(params, matrix(library, data, label, **options), rounds)


def document_of(booster):
    return json.loads(booster.save_raw("json"))


def load(library, document):
    saved = bytearray(json.dumps(document, ensure_ascii=False).encode())
    return library.Booster({"nthread": 1}, model_file=saved)


def carried(booster, library, raw_format="json"):
    return library.Booster({"nthread": 1}, model_file=booster.save_raw(raw_format))


def outputs(booster, data, asked, **options):
    library = ours if isinstance(booster, ours.Booster) else theirs
    return np.asarray(booster.predict(matrix(library, data, **options), **asked), np.float64)


def assert_same(one, other, data=LATER, shap=True, **options):
    for asked in [{"output_margin": True}, {}, {"pred_contribs": True}][: 2 + shap]:
        expected = outputs(other, data, asked, **options)
        actual = outputs(one, data, asked, **options)
        assert np.ptp(expected) > 0
        np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-5 * np.abs(expected).max())


@each_objective
def test_an_imported_model_predicts_as_in_xgboost_and_goes_back(params, device):
    original = train(theirs, params)
    imported = carried(original, ours)
    imported.set_param({"device": device})
    assert_same(imported, original)
    assert_same(carried(imported, theirs), original)


@each_objective
def test_an_exported_model_predicts_the_same_in_xgboost(params, device):
    original = train(ours, {**params, "device": device})
    assert_same(carried(original, theirs), original)


@each_objective
def test_the_objective_keeps_its_parameters(params):
    expected = document_of(train(theirs, params, rounds=1))["learner"]["objective"]
    exported = carried(train(ours, params, rounds=1), theirs)
    assert document_of(exported)["learner"]["objective"] == expected


def test_models_cross_as_ubjson_too():
    for source, target in [(ours, theirs), (theirs, ours), (ours, ours)]:
        original = train(source, OBJECTIVES[-2])
        assert_same(carried(original, target, "ubj"), original)


def test_ubjson_is_packed_as_tightly_as_xgboosts():
    original = train(theirs, {"max_depth": 6}, NUMBERS)
    assert len(carried(original, ours).save_raw()) < 1.05 * len(original.save_raw())


def test_a_second_model_loaded_into_a_booster_brings_its_own_objective():
    booster = ours.Booster()
    for slope in (4, 0.5):
        original = train(theirs, {"objective": "reg:pseudohubererror", "huber_slope": slope})
        booster.load_model(original.save_raw())
        actual, expected = (
            float(each.eval(matrix(library, X, TARGET)).rpartition(":")[2])
            for each, library in ((booster, ours), (original, theirs))
        )
        assert actual == pytest.approx(expected, rel=1e-4)


def test_a_round_trip_through_json_keeps_every_bit_and_is_strict_json():
    original = train(ours, {"objective": "multi:softprob", "num_class": 3})
    assert "<-inf]" in "".join(original.get_dump())
    json.loads(original.save_raw("json"), parse_constant=pytest.fail)
    back = carried(original, ours)
    asked = {"output_margin": True}
    np.testing.assert_array_equal(outputs(back, LATER, asked), outputs(original, LATER, asked))
    assert back.get_score(importance_type="gain") == original.get_score(importance_type="gain")


def test_categories_are_matched_by_value_in_both_libraries():
    reordered = LATER.assign(
        city=LATER["city"].cat.reorder_categories(LATER["city"].cat.categories[::-1]),
        shop=LATER["shop"].cat.reorder_categories([17, 30, 4]),
    )
    for source, target in [(ours, theirs), (theirs, ours)]:
        original = train(source, {})
        expected = outputs(original, LATER, {})
        np.testing.assert_allclose(
            outputs(carried(original, target), reordered, {}), expected, 1e-5
        )


def test_a_code_outside_every_set_goes_left_as_in_xgboost():
    original = train(theirs, {}, as_codes(X), **CODE_TYPES)
    later = as_codes(LATER)
    later[::3, 2:] = [900, 3]
    imported = carried(original, ours)
    assert_same(imported, original, later, **CODE_TYPES)
    assert_same(carried(imported, theirs), original, later, **CODE_TYPES)


def test_a_model_without_category_values_reads_the_codes_of_a_pandas_column():
    document = document_of(train(theirs, {}))
    del document["learner"]["gradient_booster"]["model"]["cats"]
    assert_same(load(ours, document), load(theirs, document))


def test_exported_codes_that_training_never_saw_are_missing_in_xgboost_too():
    codes = as_codes(X) * np.float32([1, 1, 2, 5])
    original = train(ours, {}, codes, **CODE_TYPES)
    assert_same(carried(original, theirs), original, as_codes(LATER), **CODE_TYPES)


def test_large_and_negative_whole_categories_are_exported_by_value():
    table = X.assign(shop=X["shop"].cat.rename_categories([10**12, -4, 5411]))
    original = train(ours, {}, table)
    assert "shop" in original.get_score()
    assert_same(carried(original, theirs), original, table)


def test_a_split_that_sends_no_category_right_crosses_both_ways():
    document = document_of(train(theirs, {"max_depth": 1}, X[["shop"]], rounds=1))
    tree = document["learner"]["gradient_booster"]["model"]["trees"][0]
    tree.update(categories=[3], categories_sizes=[1], default_left=[0, 0, 0])
    document["learner"]["gradient_booster"]["model"]["cats"]["enc"][0]["values"] = [2, 0, 1]
    table = pd.DataFrame({"shop": X["shop"].cat.rename_categories([2, 0, 1])})
    imported = load(ours, document)
    assert "[shop:{}]" in imported.get_dump()[0]
    assert_same(imported, load(theirs, document), table)
    assert_same(carried(imported, theirs), imported, table)
    assert_same(carried(imported, ours), imported, table)


def test_training_goes_on_from_an_imported_model():
    for data, options in [(X, {}), (as_codes(X), CODE_TYPES)]:
        original = train(theirs, {}, data, **options)
        rows = matrix(ours, data, TARGET, **options)
        longer = ours.train({"nthread": 1}, rows, 3, xgb_model=carried(original, ours))
        assert_same(longer[:4], original, data, **options)
        assert_same(carried(longer, theirs), longer, data, **options)
        errors = [np.std(booster.predict(rows) - TARGET) for booster in (longer, longer[:4])]
        assert errors[0] < 0.6 * errors[1]


def test_text_that_is_not_ascii_survives_and_what_xgboost_has_cut_is_noticed():
    def table(*cities):
        return pd.DataFrame({"año": pd.Categorical.from_codes((TARGET > 3) * 1, cities)})

    original = train(ours, {}, table("München", "Paris"))
    assert carried(original, theirs).feature_names == ["año"]
    assert_same(carried(original, ours), original, table("München", "Paris"))
    document = document_of(original)
    document["learner"]["attributes"] = {}
    cities = document["learner"]["gradient_booster"]["model"]["cats"]["enc"][0]
    cities.update(offsets=[0, 7, 12], values=cities["values"][:12])
    with pytest.warns(risq.InputWarning, match="nPari"):
        load(ours, document)
    cities["offsets"][1] = 2
    with pytest.raises(risq.DamagedFileError, match="not UTF-8"):
        load(ours, document)


@pytest.mark.parametrize(
    "params",
    [
        {"tree_method": "exact", "gamma": 8},
        {"grow_policy": "lossguide", "max_leaves": 12, "max_depth": 0},
        {"booster": "dart", "rate_drop": 0.5},
        {"num_parallel_tree": 3, "subsample": 0.7, "objective": "multi:softprob", "num_class": 3},
        {"objective": "reg:squaredlogerror"},
        {"objective": "rank:pairwise"},
    ],
    ids=["pruned", "lossguide", "dart", "parallel", "squaredlog", "ranking"],
)
def test_other_kinds_of_xgboost_trees_are_imported(params):
    original = train(theirs, params, NUMBERS)
    if "gamma" in params:
        trees = document_of(original)["learner"]["gradient_booster"]["model"]["trees"]
        assert any(tree["tree_param"]["num_deleted"] != "0" for tree in trees)
    assert_same(carried(original, ours), original, NUMBERS)


@pytest.mark.parametrize("strategy", ["one_output_per_tree", "multi_output_tree"])
def test_several_targets_cross_both_ways(strategy):
    targets = np.column_stack([TARGET, -(TARGET**2)])
    original = train(theirs, {"multi_strategy": strategy}, NUMBERS, targets)
    imported = carried(original, ours)
    assert_same(imported, original, NUMBERS, shap=False)
    for raw_format in ("json", "ubj"):
        assert_same(carried(imported, theirs, raw_format), original, NUMBERS, shap=False)


def test_a_model_with_no_trees_crosses_both_ways():
    original = train(theirs, {"base_score": 2.5}, NUMBERS, rounds=0)
    imported = carried(original, ours)
    for booster in (imported, carried(imported, theirs)):
        assert (outputs(booster, NUMBERS, {}) == 2.5).all()


@pytest.mark.parametrize("params", [OBJECTIVES[0], OBJECTIVES[-2]], ids=["logistic", "softprob"])
def test_the_layout_of_xgboost_1_is_read(params):
    original = train(theirs, {**params, "base_score": 0.25}, NUMBERS)
    document = document_of(original)
    learner = document["learner"]
    booster = learner["gradient_booster"]["model"]
    document["version"] = [1, 2, 0]
    learner["learner_model_param"]["base_score"] = "2.5E-1"
    del learner["feature_names"], learner["feature_types"], booster["cats"]
    del learner["learner_model_param"]["num_target"], booster["iteration_indptr"]
    del booster["gbtree_model_param"]["num_parallel_tree"]
    for tree in booster["trees"]:
        tree["default_left"] = [bool(flag) for flag in tree["default_left"]]
        tree["tree_param"]["size_leaf_vector"] = "0"
        for key in [key for key in tree if key.startswith(("categories", "split_type"))]:
            del tree[key]
    assert_same(load(ours, document), original, NUMBERS)


def test_infinite_thresholds_are_read_and_written():
    document = document_of(train(theirs, {}, NUMBERS))
    trees = document["learner"]["gradient_booster"]["model"]["trees"]
    trees[0]["split_conditions"][0], trees[1]["split_conditions"][0] = np.inf, -np.inf
    original, imported = load(theirs, document), load(ours, document)
    assert_same(imported, original, NUMBERS)
    assert_same(carried(imported, theirs), original, NUMBERS)


def test_the_first_trees_hold_what_float32_drops_from_the_intercept(tmp_path):
    original = risq.BoostedRegressor(n_estimators=4).fit(NUMBERS, 1e9 + 20 + 100 * TARGET)
    original.save(tmp_path / "model.risq")
    document = document_of(ours.Booster(model_file=tmp_path / "model.risq"))
    document["learner"]["attributes"] = {}
    (tmp_path / "model.json").write_text(json.dumps(document))
    expected = original.predict(NUMBERS)
    in_float64 = risq.load_xgboost(tmp_path / "model.json").predict(NUMBERS)
    np.testing.assert_allclose(in_float64, expected, rtol=0, atol=1e-4)
    np.testing.assert_allclose(outputs(load(theirs, document), NUMBERS, {}), expected, rtol=2e-7)


def test_a_custom_objective_is_exported_as_margins():
    def squared(margins, _matrix):
        return margins - TARGET, np.ones_like(margins)

    original = ours.train({"nthread": 1}, matrix(ours, X, TARGET), 3, obj=squared)
    assert_same(carried(original, theirs), original)


def test_a_probability_beyond_xgboosts_range_of_base_score_is_kept():
    original = train(
        ours,
        {
            "objective": "binary:logistic",
            "base_score": 1e-7,
            "max_delta_step": 5,
            "min_child_weight": 0,
        },
    )
    assert_same(carried(original, theirs), original)


def test_attributes_and_names_cross_both_ways():
    for source, target in [(ours, theirs), (theirs, ours)]:
        original = train(source, {})
        original.set_attr(best_iteration="2", team="crédit")
        crossed = carried(original, target)
        assert (crossed.best_iteration, crossed.attr("team")) == (2, "crédit")
        assert crossed.feature_names == list(X)
        assert [kind == "c" for kind in crossed.feature_types] == [False, True, False, True]


def test_the_best_iteration_of_parallel_trees_covers_the_same_trees():
    original = train(theirs, {"num_parallel_tree": 3, "subsample": 0.7})
    original.set_attr(best_iteration="1")
    imported = carried(original, ours)
    assert_same(imported[: imported.best_iteration + 1], original[:2])


@pytest.mark.parametrize("kind", ["weight", "gain", "cover", "total_gain", "total_cover"])
def test_importances_are_xgboosts(kind):
    original = train(theirs, OBJECTIVES[-2])
    expected = original.get_score(importance_type=kind)
    assert carried(original, ours).get_score(importance_type=kind) == pytest.approx(expected, 1e-5)


@pytest.mark.parametrize("with_stats", [False, True])
@pytest.mark.parametrize("dump_format", ["text", "json"])
def test_dumps_are_xgboosts_to_the_byte(dump_format, with_stats):
    original = train(theirs, {}, as_codes(X), **CODE_TYPES)
    asked = {"with_stats": with_stats, "dump_format": dump_format}
    assert carried(original, ours).get_dump(**asked) == original.get_dump(**asked)


@pytest.mark.parametrize(
    ("params", "message"),
    [({"booster": "gblinear"}, "gblinear"), ({"objective": "survival:cox"}, "survival:cox")],
)
def test_a_model_that_risq_cannot_run_is_refused_by_name(params, message):
    original = theirs.train({"nthread": 1, **params}, matrix(theirs, NUMBERS, TARGET), 1)
    with pytest.raises(risq.InputError, match=message):
        carried(original, ours)


def test_files_of_other_kinds_are_refused_with_the_cure():
    original = train(theirs, {}, rounds=1)
    saved = original.save_raw("json")
    dump = f"[{original.get_dump(dump_format='json')[0]}]".encode()
    others = [b"binf\0", saved[:-9], b"", b"\xff\xfe\xfd", b"[" * 10**5, dump]
    for other in others:
        with pytest.raises(risq.Error, match=r'save_model\("model.json"\)'):
            ours.Booster(model_file=bytearray(other))


def places_in(node, path=()):
    """The path to everything in a document, but to only the first items of a list."""
    keys = node if isinstance(node, dict) else range(min(len(node), 2))
    for key in keys:
        yield (*path, key)
        if isinstance(node[key], dict | list):
            yield from places_in(node[key], (*path, key))


@pytest.mark.parametrize("has_values", [False, True])
@pytest.mark.filterwarnings("error", "ignore::risq.InputWarning")
def test_a_damaged_document_is_refused_or_safe_to_use(has_values):
    sound = document_of(train(theirs, {**OBJECTIVES[-2], "max_depth": 2}, rounds=1))
    if not has_values:
        del sound["learner"]["gradient_booster"]["model"]["cats"]
    junk = [None, -1, 0, 2, 2**31, 10**30, 0.5, np.nan, 1e300, True, [], {}, [[1]], [None]]
    junk += ["", "x", "0", "-1", "7", "1e999", "[nan]", "9" * 30, "\0", "\ud800"]
    chooser, refused = random.Random(0), 0
    for *path, last in places_in(sound):
        for value in chooser.sample(junk, 2):
            document = parent = copy.deepcopy(sound)
            for key in path:
                parent = parent[key]
            parent[last] = value
            try:
                booster = ours.Booster(model_file=bytearray(json.dumps(document).encode()))
                booster.get_dump()
                booster.save_raw("json")
            except risq.Error:
                refused += 1
    assert refused > 100
