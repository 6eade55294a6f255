"""Monotone and interaction constraints hold, whatever else is set."""

import json

import numpy as np
import pandas as pd
import pytest

import risq
from tree_data import OBJECTIVES, estimator, saved, table

VARIANTS = [
    {},
    {"grow_policy": "lossguide", "max_depth": 0, "max_leaves": 40},
    {"subsample": 0.5, "colsample_bynode": 0.7, "max_bin": 32},
    {"subsample": 0.3, "sampling_method": "gradient_based", "reg_alpha": 0.5},
    {"max_depth": 10, "min_child_weight": 0.01, "max_delta_step": 0.4, "learning_rate": 1.0},
]


def steps_along(model, x, feature):
    """How each margin changes from one value of the feature to the next, for some rows."""
    grid = np.concatenate([[-np.inf], np.linspace(-3, 3, 60), [np.inf]])
    rows = np.repeat(x[:40], len(grid), axis=0)
    rows[:, feature] = np.tile(grid, 40)
    return np.diff(model.predict(rows, output_margin=True).reshape(40, len(grid), -1), axis=1)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_margins_never_move_against_a_monotone_constraint(device, objective):
    for seed, variant in enumerate(VARIANTS):
        x, y = table(objective, rows=800, seed=seed, missing=0.15 * (seed % 3))
        weights = np.random.default_rng(seed).exponential(size=len(y)) if seed % 2 else None
        model = estimator(objective, n_estimators=8, random_state=seed, device=device, **variant)
        free = steps_along(model.fit(x, y, weights), x, 0)
        assert free.min() < 0, "without a constraint the model does fall, or this shows nothing"
        signs = (1, -1, (-1) ** seed, 0, 0)
        model.set_params(monotone_constraints=signs).fit(x, y, weights)
        steps = [sign * steps_along(model, x, place) for place, sign in enumerate(signs[:3])]
        assert np.min(steps) >= 0, variant
        assert steps[0].max() > 0


def paths(node, above=frozenset()):
    """The features on the way to each leaf."""
    if "children" not in node:
        return [above]
    return [path for child in node["children"] for path in paths(child, above | {node["split"]})]


def paths_of(model):
    return {path for tree in model.dump(dump_format="json") for path in paths(json.loads(tree))}


@pytest.mark.parametrize("objective", ["binary:logistic", "multi:softprob", "reg:absoluteerror"])
def test_the_features_on_a_path_are_all_of_one_group(device, objective):
    for seed, variant in enumerate(VARIANTS):
        rng = np.random.default_rng(seed)
        x, y = table(objective, rows=800, seed=seed, width=7, missing=0.1)
        groups = [[0, 3], *(rng.choice(6, 3, replace=False).tolist() for _ in range(2))]
        allowed = [{f"x{place}" for place in group} for group in groups]

        def is_allowed(path, allowed=allowed):
            return len(path) < 2 or any(path <= group for group in allowed)

        model = estimator(objective, n_estimators=6, random_state=seed, device=device, **variant)
        assert not all(map(is_allowed, paths_of(model.fit(x, y))))
        found = paths_of(model.set_params(interaction_constraints=groups).fit(x, y))
        assert all(map(is_allowed, found)), variant
        assert max(map(len, found)) > 1


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        (
            "monotone_constraints",
            [(1, 0, -1), np.array([1, 0, -1]), "(1,0,-1)", {"0": 1, "odd `a`, b": -1}],
        ),
        (
            "interaction_constraints",
            [[[0, 2], [1]], "[[0, 2], [1]]", (("0", "odd `a`, b"), ["income"])],
        ),
    ],
)
def test_every_spelling_of_a_constraint_gives_the_same_trees(name, spellings):
    x, y = table("reg:squarederror", width=3)
    x = pd.DataFrame(x, columns=["0", "income", "odd `a`, b"])
    models = [risq.BoostedRegressor(n_estimators=3, **{name: each}) for each in [None, *spellings]]
    free, first, *others = (model.fit(x, y).dump() for model in models)
    assert free != first
    assert all(each == first for each in others)
    nothing = risq.BoostedRegressor(n_estimators=3, **{name: ()})
    assert saved(nothing.fit(x, y)) == saved(models[0])
