"""Files that releases of the real XGBoost wrote, with the margins that they gave."""

import contextlib
import json

import numpy as np
import pytest

import risq
import risq.xgboost as xgb
from xgboost_releases import FOLDER, PATH, table_for

CASES = ["dart.json", "texts.json", "wholes.ubj"]
READ = [
    f"{release}-{case}" for release in ("1.7", "2.1", "3.1", "3.3", "3.4", "3.5") for case in CASES
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [*READ, "3.5-expectile.json", "3.5-quantiles.json"])
def test_a_releases_file_gives_that_releases_margins(name):
    release, case = (FOLDER / name).stem.split("-")
    unsorted = pytest.warns(risq.InputWarning, match="sorts each row's quantiles")
    with unsorted if case == "quantiles" else contextlib.nullcontext():
        booster = xgb.Booster(model_file=FOLDER / name)
    table = table_for(case, tuple(map(int, release.split("."))))
    margins = booster.predict(xgb.DMatrix(table, enable_categorical=True), output_margin=True)
    np.testing.assert_allclose(margins, json.loads(booster.attr("margins")), rtol=0, atol=1e-5)
    assert booster.attr("path") == PATH


def test_several_expectiles_are_refused():
    with pytest.raises(risq.InputError, match="several expectiles"):
        xgb.Booster(model_file=FOLDER / "3.5-expectiles.json")
