"""What a scorer keeps of its training, as JSON in a note, for new data to be compared with."""

import dataclasses
import hashlib
import json
import math
from typing import Any

from risq._limits import limited
from risq._models import c_model
from risq._native import operation
from risq._warnings import quiet
from risq.errors import InputError
from risq.report import drift, performance
from risq.report.parts import Part, Record
from risq.scorer import Scorer

NOTE = "baseline"
_VERSION = 1
MOST_BINNED_ROWS = 50_000  # which moves an index by about 0.0002


@dataclasses.dataclass(frozen=True, kw_only=True)
class Baseline:
    """docs/formats.md describes the fields."""

    version: int = _VERSION
    model: str
    text: str | None
    amount: str | None
    split: str | None
    train: Record
    test: Record | None
    binned_rows: int
    features: drift.Bins
    scores: drift.Bins
    cutoffs: list[float]
    approval_rates: list[float]

    @property
    def reference(self) -> Record:
        """The part that the scores and cut-offs are from. A model flatters its training rows."""
        return self.test or self.train


def _fingerprint(scorer: Scorer) -> str:
    return hashlib.sha256(c_model.to_bytes(scorer._model)).hexdigest()


def _summary(scorer: Scorer, part: Part, card: str | None) -> Record:
    with limited(scorer.memory_limit if card else None):
        found = performance.summarize(part, scorer._is_classifier(), card)
    finite = {
        name: None if value in (math.inf, -math.inf) else value for name, value in found.items()
    }
    return finite | period_of(part)


def period_of(part: Part) -> Record:
    if part.period is None:
        return {}
    texts = (str(end.astype("datetime64[s]")).replace("T", " ") for end in part.period)
    return dict(
        zip(("first", "last"), (text.removesuffix(" 00:00:00") for text in texts), strict=True)
    )


def _split_of(scorer: Scorer, train: Part, test: Part) -> str | None:
    if not len(test):
        return None
    if train.period and test.period and test.period[0] > train.period[1]:
        return "time"
    return "condition" if scorer._settings.train_where or scorer._settings.test_where else "random"


def measure(
    scorer: Scorer,
    train: Part,
    test: Part,
    *,
    text: str | None,
    amount: str | None,
    card: str | None = None,
) -> Baseline:
    """`card` is one that may help with parts that are on the host."""
    reference = test if len(test) else train
    with operation(scorer.device, scorer.n_jobs), quiet(True):
        binned = train.sample(MOST_BINNED_ROWS)
        cutoffs = performance.usual_cutoffs(scorer, reference) if scorer._is_classifier() else []
        return Baseline(
            model=_fingerprint(scorer),
            text=text,
            amount=amount,
            split=_split_of(scorer, train, test),
            train=_summary(scorer, train, card),
            test=_summary(scorer, test, card) if len(test) else None,
            binned_rows=len(binned),
            features=drift.bins_of(binned.features, binned),
            scores=drift.bins_of(reference.rows[["score"]], reference),
            cutoffs=cutoffs,
            approval_rates=performance.approval_rates(reference, cutoffs) if cutoffs else [],
        )


def keeping(scorer: Scorer, baseline: Baseline) -> Scorer:
    text = json.dumps(vars(baseline), separators=(",", ":"), allow_nan=False)
    return scorer.with_notes({NOTE: text})


def kept_by(scorer: Scorer) -> Baseline | None:
    """None too if the note is that of an earlier fit, since fitting again keeps the notes."""
    if (text := scorer.notes.get(NOTE)) is None:
        return None
    try:
        stored: dict[str, Any] = json.loads(text)
        if stored["version"] > _VERSION:
            raise InputError("its baseline is from a later release of risq. Upgrade to use it.")
        found = Baseline(
            **{field.name: stored[field.name] for field in dataclasses.fields(Baseline)}
        )
    except InputError:
        raise
    except (ValueError, KeyError, TypeError):
        raise InputError(f'its note "{NOTE}" is not a baseline that risq wrote.') from None
    return found if found.model == _fingerprint(scorer) else None
