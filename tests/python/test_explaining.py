"""Margins, leaves and SHAP values, against XGBoost's on the same trees."""

import numpy as np
import pandas as pd
import pytest

import risq
import risq.xgboost

xgboost = pytest.importorskip("xgboost")

ROWS = 600


def table(categories=False):
    rng = np.random.default_rng(5)
    x = rng.standard_normal((ROWS, 12), dtype=np.float32)
    score = x[:, 0] * x[:, 1] + np.sin(3 * x[:, 2]) + x[:, 3:].sum(axis=1) / 3
    x[rng.random(x.shape) < 0.15] = np.nan
    frame = pd.DataFrame(x).add_prefix("c")
    if categories:
        codes = rng.integers(-1, 40, ROWS)
        frame["shop"] = pd.Categorical.from_codes(codes, [f"s{i:02}" for i in range(40)])
        score += codes % 3 - 1
    return frame, score


def assert_close(ours, theirs):
    """XGBoost works in float32."""
    assert ours.shape == theirs.shape
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-5 * np.abs(theirs).max())


@pytest.mark.parametrize("categories", [False, True])
@pytest.mark.parametrize(
    ("settings", "label"),
    [
        ({"objective": "binary:logistic", "max_depth": 6}, lambda score: score > 0),
        ({"objective": "multi:softprob", "num_class": 3}, lambda score: np.digitize(score, [0, 1])),
        ({"grow_policy": "lossguide", "max_leaves": 150, "max_depth": 0}, lambda score: score),
    ],
    ids=["binary", "classes", "deep"],
)
def test_xgboosts_trees_are_explained_as_it_explains_them(device, settings, label, categories):
    x, score = table(categories)
    theirs = xgboost.DMatrix(x, label(score), enable_categorical=True)
    peer = xgboost.train({**settings, "nthread": 1}, theirs, 6)
    booster = risq.xgboost.Booster({"device": device}, model_file=peer.save_raw("json"))
    ours = risq.xgboost.DMatrix(x, enable_categorical=True)
    # An import numbers the nodes level by level, which XGBoost does only in depth-wise trees.
    is_renumbered = "max_leaves" in settings
    numbered = xgboost.Booster(model_file=booster.save_raw("json")) if is_renumbered else peer
    for asked in ({}, {"iteration_range": (0, 4)}):
        for kind in ("output_margin", "pred_contribs"):
            request = {**asked, kind: True}
            assert_close(booster.predict(ours, **request), peer.predict(theirs, **request))
        np.testing.assert_array_equal(
            booster.predict(ours, pred_leaf=True, **asked),
            numbered.predict(theirs, pred_leaf=True, **asked),
        )


def test_a_boosted_models_values_add_up_to_its_margins(device):
    x, score = table(categories=True)
    model = risq.BoostedClassifier(n_estimators=10, device=device).fit(x, score > 0)
    margins = model.predict(x, output_margin=True)
    np.testing.assert_allclose(model.shap_values(x).sum(axis=1), margins, rtol=0, atol=1e-11)


def test_a_forests_values_add_up_to_its_class_shares(device):
    x, score = table()
    model = risq.RandomForestClassifier(n_estimators=5, random_state=0, device=device)
    model.fit(x, np.digitize(score, [-1, 1]))
    values = model.shap_values(x[:100])
    assert values.shape == (100, 3, x.shape[1] + 1)
    np.testing.assert_allclose(values.sum(axis=2), model.predict_proba(x[:100]), rtol=0, atol=1e-6)
