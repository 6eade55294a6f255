"""The steps that the Python functions and the commands share."""

import dataclasses
import math
from typing import TYPE_CHECKING, Self

from risq._native import FilePath, last_usage, lib, operation
from risq._profile import stage
from risq.errors import InputError
from risq.frame import Frame
from risq.report import baseline
from risq.report.origin import Origin
from risq.report.parts import Part, Record, columns_among, side_columns
from risq.scorer import ScoredExamples, Scorer, Sources

if TYPE_CHECKING:
    from risq.job import Job


def _placed(scorer: Scorer, events: object) -> Frame:
    """The columns that are read, on the scorer's device, so that the examples stay there."""
    if not isinstance(scorer, Scorer):
        raise InputError(f"a report needs a risq.Scorer, not {scorer!r:.80}")
    if not hasattr(scorer, "feature_names_"):
        raise InputError("the scorer is not fitted. Call fit first.")
    given = columns_among(scorer, events, [*scorer.inputs, *scorer._named_columns()])
    return Frame(given, device=scorer.device, n_jobs=scorer.n_jobs)


def _require_same_hold_out(fitted: Record | None, found: Record | None) -> None:
    """A random split goes by places, so in another order it would hold out training rows."""
    for name in ("auc", "average_precision", "rmse"):
        then, now = (fitted or {}).get(name), (found or {}).get(name)
        if then is not None and now is not None and not math.isclose(then, now, rel_tol=1e-6):
            raise InputError(
                f"these are not the events that the scorer was fitted on, in their order: the "
                f"held-out {name} was {then:.6g}, and is {now:.6g} here. For other events, use "
                "risq.report.write_drift."
            )


class Training:
    """A fitted scorer's two parts. Its `scorer` keeps their baseline."""

    def __init__(
        self,
        scorer: Scorer,
        events: object,
        examples: list[ScoredExamples],
        device: str,
        job: "Job | baseline.Baseline | None",
        card: str | None = None,
    ) -> None:
        """`job` has the text and the amount that the baseline keeps. `card` may help with examples
        that are on the host."""
        self.device, self._events = device, events
        with operation(scorer.device, scorer.n_jobs):
            times = side_columns(scorer, events, {"time": scorer.time})
            self._parts = [Part.of(each).beside(times) for each in examples]
        text, amount = (job.text, job.amount) if job else (None, None)
        self._baseline = baseline.measure(scorer, *self._parts, text=text, amount=amount, card=card)
        self.scorer = baseline.keeping(scorer, self._baseline)

    @classmethod
    def fitted(
        cls, scorer: Scorer, events: object, sources: Sources, job: "Job", *, reports: bool
    ) -> Self:
        """Fits the scorer. Only a report needs more features than the baseline's sample."""
        samples = (lib.RISQ_ALL_ROWS,) * 2 if reports else (baseline.MOST_BINNED_ROWS, 0)
        examples = scorer._fit_parts(events, sources, samples)
        device, card = scorer.device_, None
        if examples[0].rows.device == "cpu":  # as after a fit in pieces, too large for the card
            scorer = scorer.with_notes({})
            scorer.device, card = "cpu", None if device == "cpu" else device
        return cls(scorer, events, examples, device, job, card)

    @classmethod
    def recomputed(
        cls, scorer: Scorer, events: object, sources: Sources, job: "Job | None" = None
    ) -> Self:
        placed = _placed(scorer, events)
        kept = baseline.kept_by(scorer)
        train = scorer.examples(placed, sources=sources, part="train")
        test = scorer.examples(placed, sources=sources, part="test")
        report = dataclasses.asdict(scorer.report_) if hasattr(scorer, "report_") else {}
        expected = kept.train["rows"] if kept else report.get("train_rows")
        if expected not in (None, len(train.rows)):
            raise InputError(
                f"the scorer was fitted on {expected:,} training rows, and these events have "
                f"{len(train.rows):,}. For other events, use risq.report.write_drift."
            )
        made = cls(scorer, events, [train, test], last_usage().device, job or kept)
        _require_same_hold_out(kept.test if kept else report, made._baseline.test)
        return made

    @stage("reporting")
    def write(self, path: FilePath, origin: Origin, amount: str | None = None) -> None:
        from risq.report.page import write_page
        from risq.report.review import Review

        scorer, amount = self.scorer, amount or self._baseline.amount
        with operation(scorer.device, scorer.n_jobs):
            sides = side_columns(scorer, self._events, {"id": scorer.id, "amount": amount})
            train, test = (part.beside(sides) for part in self._parts)
        judged = test if len(test) else train
        write_page(Review(scorer, self._baseline, train, judged, amount, origin), path)


class NewData:
    """Events that a scorer was not fitted on."""

    def __init__(
        self, scorer: Scorer, events: object, history: object, sources: Sources, amount: str | None
    ) -> None:
        placed = _placed(scorer, events)
        if not len(placed):
            raise InputError("there are no events to report on")
        self._scorer, self._baseline = scorer, baseline.kept_by(scorer)
        examples = scorer.examples(placed, history=history, sources=sources)
        self.device = last_usage().device
        roles = {"time": scorer.time, "id": scorer.id}
        with operation(scorer.device, scorer.n_jobs):
            self._amount = amount or self._usual(events)
            sides = side_columns(scorer, events, roles | {"amount": self._amount})
            self._part = Part.of(examples).beside(sides)

    def _usual(self, events: object) -> str | None:
        """The job's amount, if these events have it."""
        name = self._baseline.amount if self._baseline else None
        return name if name in columns_among(self._scorer, events, [name]).columns else None

    @stage("reporting")
    def write(self, path: FilePath, origin: Origin) -> None:
        from risq.report.page import write_page
        from risq.report.review import Review

        review = Review(self._scorer, self._baseline, None, self._part, self._amount, origin)
        write_page(review, path)
