"""Run under a release of XGBoost, this writes small models to tests/saved/xgboost. Each has, as an
attribute, the margins that its release gives for its table."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

FOLDER = Path(__file__).parents[1] / "saved" / "xgboost"
ROW = np.arange(24)
AMOUNT = np.where(ROW % 7 == 0, np.nan, ROW * 5 % 24 / 4)
TARGET = 3.0 * (ROW % 4 == 0) + np.nan_to_num(AMOUNT, nan=9) / 4
PATH = "C:\\users\\models"


def table_for(case, release):
    """XGBoost takes text that is not ASCII, and unsigned categories this large, from 3.4 on."""
    is_new = release >= (3, 4)
    categories = {
        "texts": pd.Index(["Zürich" if is_new else "Zurich", "Oslo", "Rome", "Bern"], dtype=object),
        "wholes": pd.Index([60000, 5, 7, 3], dtype="uint16" if is_new else "int64"),
    }
    table = pd.DataFrame({"amount": AMOUNT})
    if case in categories:
        table["city"] = pd.Categorical.from_codes(ROW % 4, categories[case])
    return table


def write_models():
    import xgboost

    release = tuple(map(int, xgboost.__version__.split(".")[:2]))
    dart = {"booster": "dart", "one_drop": 1, "objective": "multi:softprob", "num_class": 2}
    cases = {"dart.json": dart, "texts.json": {}, "wholes.ubj": {}}
    if release >= (3, 5):
        cases["expectile.json"] = {"objective": "reg:expectileerror", "expectile_alpha": 0.3}
        cases["expectiles.json"] = {**cases["expectile.json"], "expectile_alpha": [0.3, 0.7]}
        cases["quantiles.json"] = {"objective": "reg:quantileerror", "quantile_alpha": [0.4, 0.6]}
    for name, params in cases.items():
        table = table_for(Path(name).stem, release)
        data = xgboost.DMatrix(
            table, TARGET > 2 if params is dart else TARGET, enable_categorical=True
        )
        booster = xgboost.train({"max_depth": 2, "tree_method": "hist", **params}, data, 2)
        margins = booster.copy().predict(data, output_margin=True)
        booster.set_attr(margins=json.dumps(margins.astype(float).round(6).tolist()), path=PATH)
        booster.save_model(FOLDER / f"{release[0]}.{release[1]}-{name}")


if __name__ == "__main__":
    write_models()
