"""What a reviewer should see first. docs/report.md lists the rules."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from risq.report.drift import Shift
from risq.report.formats import count, fixed, percent
from risq.report.parts import Record

_NAMED = 5  # features in one alert
_LOST_AUC, _LOST_R2 = 0.05, 0.1
_TOO_GOOD = 0.99
_NO_SKILL = {"auc": 0.52, "r2": 0.0}
_FEW_BADS = 50
_MISCALIBRATION, _STANDARD_ERRORS = 0.2, 3


class Alert(NamedTuple):
    level: str
    """warning, caution or note."""
    title: str
    text: str
    section: str | None = None


LEVELS = ("warning", "caution", "note")


def is_leak(found: Record) -> bool:
    return found["finding"] in ("separates", "decides")


def evidence(found: Record, is_classifier: bool) -> str:
    """Why the screen picked a feature."""
    ones = "bad" if is_classifier else "above the label's median"
    blanks = (
        f"It is missing in {percent(found['missing_share'])} of rows. Of those, "
        f"{percent(found['missing_rate'])} are {ones}, against {percent(found['present_rate'])} "
        "of the rest."
    )
    if found["finding"] == "missing":
        return blanks
    if found["finding"] == "decides":
        own, other = ("bads", "good") if found["decided_label"] else ("goods", "bad")
        share = percent(found["decided_share"])
        text = f"{share} of the {own} have values that almost no {other} has."
    else:
        text = f"Alone, it has an AUC of {fixed(found['auc'])}."
    if 2 * (found["missing_auc"] - 0.5) > found["auc"] - 0.5:
        return f"{text} {blanks}"
    if found["category"] is not None:
        return f'{text} Its most telling category is "{found["category"]}".'
    return text


def of_features(screen: Mapping[str, Record], is_classifier: bool) -> Iterator[Alert]:
    picked = [found for found in screen.values() if found["finding"]]
    picked.sort(key=lambda found: (not is_leak(found), -found["auc"]))
    for found in picked[:_NAMED]:
        if is_leak(found):
            level, title = "warning", "looks like a leak"
            advice = "If it is not known when the decision is made, drop it and train again."
        elif found["finding"] == "missing":
            level, title = "caution", "tells much by being missing"
            advice = (
                "That can be honest. Check that it is not filled in, or erased, after the decision."
            )
        else:
            level, title = "caution", "is unusually strong"
            advice = "Check that it is known when the decision is made."
        text = f"{evidence(found, is_classifier)} {advice}"
        yield Alert(level, f"{found['feature']} {title}", text, "leaks")
    if rest := picked[_NAMED:]:
        level = "warning" if is_leak(rest[0]) else "caution"
        yield Alert(level, f"The screen for leaks picked {count(len(rest))} more", "", "leaks")


def of_ordering(screen: Mapping[str, Record], names: Mapping[str, str | None]) -> Iterator[Alert]:
    for role, found in screen.items():
        if is_leak(found):
            text = (
                f"Alone, it has an AUC of {fixed(found['auc'])}. The rows may have been gathered "
                "or numbered by their outcome, and any feature that follows it then reveals it."
            )
            yield Alert("warning", f"The {role}, {names[role]}, sorts the label", text, "leaks")


def of_performance(
    judged: Record, before: Record | None, names: tuple[str, str]
) -> Iterator[Alert]:
    """`names` are those of the judged rows and of the ones before."""
    key, title, limit = ("auc", "AUC", _LOST_AUC) if "auc" in judged else ("r2", "R²", _LOST_R2)
    now, then = judged.get(key), before and before.get(key)
    if now is not None and now >= _TOO_GOOD:
        text = "Honest models of risk seldom do so well. Look for a leak across several features."
        yield Alert("caution", f"The {title} is {fixed(now)}", text, "performance")
    if now is not None and now <= _NO_SKILL[key]:
        text = f"Its {title} on the {names[0]} is {fixed(now)}."
        yield Alert("warning", "The model does about as well as a constant", text, "performance")
    if now is not None and isinstance(then, float) and then - now > limit:
        text = f"It is {fixed(then)} on the {names[1]} and {fixed(now)} on the {names[0]}."
        yield Alert("caution", f"The {title} falls by {fixed(then - now)}", text, "performance")
    if "bads" in judged:
        yield from _of_classes(judged, names[0])


def _of_classes(judged: Record, name: str) -> Iterator[Alert]:
    rarer = min(judged["bads"], judged["labelled"] - judged["bads"])
    if rarer == 0:
        text = "So there is no AUC, KS, curve or information value."
        yield Alert("warning", f"The labels of the {name} are all of one class", text, "data")
        return
    if rarer < _FEW_BADS:
        text = f"The rarer class has {count(rarer)} rows in the {name}."
        yield Alert("caution", "The metrics are noisy", text, "data")
    observed, predicted = judged["mean_label"], judged["mean_labelled_score"]
    error = math.sqrt(observed * (1 - observed) / judged["labelled"])
    if abs(predicted - observed) > max(_MISCALIBRATION * observed, _STANDARD_ERRORS * error):
        title = f"The scores {'over' if predicted > observed else 'under'}state the risk"
        text = (
            f"On the {name}, the mean score is {percent(predicted)} and the bad rate "
            f"{percent(observed)}."
        )
        yield Alert("caution", title, text, "performance")


def of_drift(score: Shift | None, features: Mapping[str, Shift]) -> Iterator[Alert]:
    levels = {"large": "warning", "moderate": "caution"}
    if score and score.level:
        text = f"Their PSI is {fixed(score.psi)}, so a cut-off approves another share than it did."
        yield Alert(levels[score.level], "The scores have drifted", text, "drift")
    ranked = sorted(features.items(), key=lambda item: -item[1].psi)
    for size, level in levels.items():
        moved = [f"{name} ({fixed(each.psi, 2)})" for name, each in ranked if each.level == size]
        if moved:
            which = "1 feature has" if len(moved) == 1 else f"{count(len(moved))} features have"
            more = f" and {count(len(moved) - _NAMED)} more" if len(moved) > _NAMED else ""
            text = f"By PSI: {', '.join(moved[:_NAMED])}{more}."
            yield Alert(level, f"{which} a {size} drift", text, "drift")
