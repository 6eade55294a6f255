"""What the live engine says of an event, with its features under their names."""

import math
from typing import Literal, NamedTuple, TypeAlias

from risq._models.c_model import feature_names
from risq._models.c_trees import categories
from risq._native import Handle

Decision: TypeAlias = Literal["approve", "review", "decline"]
FeatureValue: TypeAlias = float | str | None


class Reason(NamedTuple):
    """A feature that raised a score, with its SHAP value in units of the margin."""

    feature: str
    value: FeatureValue
    contribution: float


class Answer(NamedTuple):
    """The decision is None without thresholds, and the rest unless they were asked for."""

    score: float
    decision: Decision | None
    reasons: list[Reason] | None = None
    features: dict[str, FeatureValue] | None = None


class FeatureNames:
    """Of a model's features and their categories, which the engine knows only by number."""

    def __init__(self, model: Handle) -> None:
        self._names = feature_names(model)
        self._categories = categories(model)
        self._has_categories = any(self._categories)

    def __len__(self) -> int:
        return len(self._names)

    def _shown(self, place: int, value: float) -> FeatureValue:
        if math.isnan(value):
            return None
        categories = self._categories[place]
        return categories[int(value)] if categories else value

    def named(self, row: list[float]) -> dict[str, FeatureValue]:
        is_plain = not self._has_categories and not math.isnan(sum(row))
        values = row if is_plain else map(self._shown, range(len(row)), row)
        return dict(zip(self._names, values, strict=True))

    def reasons(
        self, rows: Handle, places: Handle, shares: Handle, most: int
    ) -> list[list[Reason]]:
        """From what risq_live_reasons wrote: `most` places and shares for each of the rows."""
        names = self._names
        found: list[list[Reason]] = [[] for _ in range(len(places) // most)]
        for at, place in enumerate(places):
            if place >= 0:
                value = self._shown(place, rows[at // most * len(names) + place])
                found[at // most].append(Reason(names[place], value, shares[at]))
        return found
