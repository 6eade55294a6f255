"""What some kinds of model can show of themselves."""

import itertools

from risq._models import c_model, c_trees
from risq._native import create, lib
from risq.frame import Column
from risq.report import performance
from risq.report.parts import Part, Record, records
from risq.scorer import Scorer


def points(scorer: Scorer) -> Record | None:
    """A scorecard's base points, and each feature's bins."""
    if scorer.kind != "scorecard":
        return None
    base, *bins = records(create("frame", lib.risq_scorecard_table, scorer._model))
    grouped = itertools.groupby(bins, lambda row: str(row["feature"]))
    return {
        "base": base["points"],
        "features": {name: list(rows) for name, rows in grouped},
        "are_whole": all(row["points"].is_integer() for row in (base, *bins)),
    }


def coefficients(scorer: Scorer) -> Record | None:
    """A linear model's intercept and terms, the one that moves the margin most first."""
    if scorer.kind not in ("linear", "logistic"):
        return None
    model, names = scorer._model, scorer.feature_names_
    fit, categories = c_model.linear_fit(model), c_trees.categories(model)

    def described(place: int) -> Record:
        term = fit.terms[place]
        named = {lib.RISQ_TERM_VALUE: "", lib.RISQ_TERM_MISSING: "is missing"}.get(term.category)
        return {
            "feature": names[term.feature],
            "term": f"= {categories[term.feature][term.category]}" if named is None else named,
            "coefficient": fit.coefficients[place],
            "mean": fit.means[place],
            "deviation": fit.deviations[place],
            "effect": fit.coefficients[place] * fit.deviations[place],
        }

    terms = sorted(map(described, range(fit.term_count)), key=lambda term: -abs(term["effect"]))
    return {"intercept": fit.intercepts[0], "terms": terms}


def search(scorer: Scorer) -> Record | None:
    if (settings := scorer.search) is None or (table := scorer.search_results) is None:
        return None
    axes = [name for name, values in settings.items() if isinstance(values, list)]
    results = [row | {"rank": rank} for rank, row in enumerate(records(table), 1)]
    return {"settings": settings, "axes": axes, "results": results}


def uncalibrated(scorer: Scorer, labelled: Part) -> Record | None:
    """The summary that these rows would have without the calibration."""
    if not scorer.calibration or not len(labelled):
        return None
    model = create("model", lib.risq_model_uncalibrated, scorer._model, 0)
    rows = labelled.rows[:]
    rows["score"] = Column._wrap(
        create("column", lib.risq_model_predict, model, labelled.features._handle)
    )
    return performance.summarize(Part(labelled.features, rows), is_classifier=True)
