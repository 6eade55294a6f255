"""A model's file does not depend on where it was fitted, over seeded combinations of options."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from tree_data import OBJECTIVES, estimator, features, labels, saved

CHOICES = {
    "max_bin": [2, 16, 64, 255, 257, 512, 1024],
    "learning_rate": [0.05, 1.0],
    "reg_lambda": [0.0, 25.0],
    "reg_alpha": [0.5],
    "gamma": [0.3],
    "min_child_weight": [0.0, 0.01, 10.0],
    "max_delta_step": [0.2],
    "subsample": [0.1, 0.5, 0.9],
    "sampling_method": ["gradient_based"],
    "colsample_bytree": [0.3, 0.8],
    "colsample_bylevel": [0.6],
    "colsample_bynode": [0.5],
    "monotone_constraints": [{"x0": 1, "x1": -1}, {"x2": 1}],
    "interaction_constraints": [[[0, 1], [1, 2]], [[0], [1, 2]]],
    "max_cat_to_onehot": [1, 16],
    "max_cat_threshold": [2, 200],
}
GROWTH = [
    {"max_depth": 1},
    {"max_depth": 4},
    {"max_depth": 6},
    {"max_depth": 9, "max_leaves": 40},
    {"max_depth": 14},
    {"max_depth": 0},
    {"grow_policy": "lossguide", "max_depth": 0, "max_leaves": 31},
    {"grow_policy": "lossguide", "max_depth": 0, "max_leaves": 255},
    {"grow_policy": "lossguide", "max_depth": 5},
]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def with_categories(rng, x, signal):
    frame = pd.DataFrame(x).add_prefix("x")
    for count in (3, pick(rng, [12, 90, 400])):
        codes = rng.integers(-1, count, len(x))
        frame[f"kind_{count}"] = pd.Categorical.from_codes(codes, [f"k{i}" for i in range(count)])
        signal += rng.standard_normal(count)[codes]
    return frame


def case(seed, most_rows):
    """An estimator and the arguments of its fit."""
    rng = np.random.default_rng(seed)
    objective = list(OBJECTIVES)[seed % len(OBJECTIVES)]
    rows = int(np.geomspace(50, most_rows, 7)[seed % 7])
    x, signal = features(rng, rows, pick(rng, [3, 8, 33, 70]), pick(rng, [0, 0, 0.05, 0.6]))
    if rng.random() < 0.3:
        x[:, 2::2] = np.sign(x[:, 2::2])
    form = pick(rng, ["matrix", "matrix", "categories", "sparse"])
    if form == "categories":
        x = with_categories(rng, x, signal)
    if form == "sparse":
        x = scipy.sparse.csr_array(np.nan_to_num(x) * (rng.random(x.shape) < 0.4))
    y = labels(rng, objective, signal)
    options = {name: pick(rng, values) for name, values in CHOICES.items() if rng.random() < 0.35}
    if objective == "binary:logistic" and rng.random() < 0.4:
        options["scale_pos_weight"] = 7.0
    model = estimator(objective, n_estimators=3, random_state=seed, **pick(rng, GROWTH), **options)
    weights = [None, None, rng.integers(0, 4, rows), 10 ** rng.uniform(-3, 3, rows)]
    arguments = {"X": x, "y": y, "sample_weight": pick(rng, weights)}
    if rng.random() < 0.2:
        outputs = {"multi:softprob": len(set(y)), "reg:quantileerror": 2}.get(objective, 1)
        arguments["base_margin"] = rng.normal(0, 0.3, (rows, outputs))
    if rng.random() < 0.3:
        model.set_params(early_stopping_rounds=2)
        arguments["eval_set"] = [(x[: rows // 2], y[: rows // 2])]
    return model, arguments


def outcome(model, arguments, **placement):
    model.set_params(**placement).fit(**arguments)
    margins = model.predict(arguments["X"], output_margin=True)
    assert np.isfinite(margins).all()
    return saved(model), margins.tobytes(), model.evals_result_


@pytest.mark.parametrize("seed", range(154))
def test_a_gpu_writes_the_file_that_the_cpu_does(cuda, seed):
    model, arguments = case(seed, most_rows=60_000)
    on_host = outcome(model, arguments, device="cpu")
    is_same = outcome(model, arguments, device=cuda) == on_host
    assert model.device_.startswith("cuda")
    assert is_same, model


@pytest.mark.parametrize("seed", range(22))
def test_three_threads_write_the_file_that_one_does(seed):
    model, arguments = case(seed, most_rows=12_000)
    alone = outcome(model, arguments, device="cpu", n_jobs=1)
    is_same = outcome(model, arguments, n_jobs=3) == alone
    assert is_same, model
