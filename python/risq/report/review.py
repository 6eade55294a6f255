"""Gathering what a page shows."""

import hashlib
from collections.abc import Iterator

from risq._models import c_model
from risq._native import VERSION, lib, operation, saved_bytes
from risq._warnings import quiet
from risq.report import alerts, drift, features, model_tables, performance, plots
from risq.report.alerts import Alert
from risq.report.baseline import Baseline, period_of
from risq.report.formats import count
from risq.report.origin import Checksum, Origin
from risq.report.parts import Part, Record, records
from risq.scorer import Scorer

_TRAINING, _NEW = "Training set", "New data"
_HELD_OUT = {"time": "Out-of-time set", "random": "Random hold-out", "condition": "Hold-out"}
_SCATTERED_ROWS = 2000


class Review:
    """The template's variables.

    `judged` is the new data, or else the held-out rows, or else the training rows again. `train` is
    None for new data, and only then may `baseline` be.
    """

    def __init__(
        self,
        scorer: Scorer,
        baseline: Baseline | None,
        train: Part | None,
        judged: Part,
        amount: str | None,
        origin: Origin,
    ) -> None:
        self.scorer, self.baseline, self.amount, self.origin = scorer, baseline, amount, origin
        self.version = VERSION
        self.is_new = train is None
        self.is_classifier = scorer._is_classifier()
        self.is_weighted = "weight" in judged.rows.columns
        with operation(scorer.device, scorer.n_jobs), quiet(True), plots.styled():
            self._summarize(judged)
            self._judge(train, judged)
            self._compare(train, judged)
            self._screen((judged if train is None else train).labelled)
            self._describe_model(judged)
        self.alerts = sorted(self._alerts(), key=lambda alert: alerts.LEVELS.index(alert.level))

    def _summarize(self, judged: Part) -> None:
        self.parts: dict[str, Record] = {}
        if self.baseline:
            self.parts[_TRAINING] = self.baseline.train
            if self.baseline.test and self.baseline.split:
                self.parts[_HELD_OUT[self.baseline.split]] = self.baseline.test
        if self.is_new:
            self.parts[_NEW] = performance.summarize(judged, self.is_classifier) | period_of(judged)
        *earlier, self.name = self.parts
        self.earlier = earlier[-1] if earlier else None
        self.judged = self.parts[self.name]

    def _judge(self, train: Part | None, judged: Part) -> None:
        drawn = ({} if train is None else {_TRAINING: train}) | {self.name: judged.labelled}
        self.plots: list[plots.Plot] = []
        self.bands: list[Record] = []
        if self.is_classifier and performance.has_both_classes(self.judged):
            curves = {
                name: performance.curves(part, self.parts[name]["mean_label"])
                for name, part in drawn.items()
            }
            self.plots = plots.of_classifier(curves, self.judged["mean_label"], self.judged["ks"])
            self.bands = performance.gains(judged.labelled)
        elif not self.is_classifier and self.judged["labelled"]:
            bands = {name: performance.value_bands(part) for name, part in drawn.items()}
            self.plots = plots.of_regressor(bands, judged.labelled.sample(_SCATTERED_ROWS).rows)
            self.bands = records(bands[self.name])
        self.cutoffs = self._cutoffs(judged) if self.is_classifier else []

    def _cutoffs(self, judged: Part) -> list[Record]:
        kept = self.baseline
        table = performance.cutoff_table(
            judged, kept.cutoffs if kept else performance.usual_cutoffs(self.scorer, judged)
        )
        thresholds = self.scorer.thresholds
        for place, row in enumerate(table):
            row["names"] = [name for name, value in thresholds.items() if value == row["cutoff"]]
            row["approval_before"] = kept.approval_rates[place] if kept else None
        return table

    def _compare(self, train: Part | None, judged: Part) -> None:
        self.shifts: dict[str, drift.Shift] = {}
        self.score_shift: drift.Shift | None = None
        if self.baseline is None or train is judged:
            return
        kept = self.baseline
        self.shifts = drift.compare(kept.features, kept.binned_rows, judged.features, judged)
        if train is None:
            bins, rows = kept.scores, kept.reference["rows"]
        else:
            bins, rows = drift.bins_of(train.rows[["score"]], train), len(train)
        self.score_shift = drift.compare(bins, rows, judged.rows[["score"]], judged)["score"]

    def _screen(self, labelled: Part) -> None:
        self.screen: dict[str, Record] = {}
        self.ordering: dict[str, Record] = {}
        self.information: dict[str, float | None] = {}
        self.screened = _NEW if self.is_new else _TRAINING
        if not len(labelled):
            return
        self.screen = features.screen(labelled, labelled.features, self.is_classifier)
        if (ordering := features.ordering_columns(labelled)).columns:
            self.ordering = features.screen(labelled, ordering, self.is_classifier)
        if performance.has_both_classes(self.parts[self.screened]):
            self.information = features.information_values(labelled)

    def _describe_model(self, judged: Part) -> None:
        scorer = self.scorer
        saved = saved_bytes(lib.risq_scorer_to_bytes, scorer._handle)
        self.files = self.origin.files or [
            Checksum(
                "model",
                "with its baseline" if self.baseline else "",
                len(saved),
                hashlib.sha256(saved).hexdigest(),
            )
        ]
        self.importances = features.importances(scorer)
        self.shap = features.shap(scorer, judged, len(c_model.to_bytes(scorer._model)))
        self.points = model_tables.points(scorer)
        self.coefficients = model_tables.coefficients(scorer)
        self.search = model_tables.search(scorer)
        self.uncalibrated = model_tables.uncalibrated(scorer, judged.labelled)

    @property
    def calibration_share(self) -> float:
        return float(self.scorer._settings.calibration_share)

    @property
    def outcome_delay(self) -> str | None:
        delay = self.scorer._text_setting("outcome_delay")
        return None if delay == "0s" else delay

    @property
    def split_rules(self) -> dict[str, str]:
        fields = {"Trained where": "train_where", "Held out where": "test_where"}
        rules = {title: self.scorer._text_setting(field) for title, field in fields.items()}
        return {title: rule for title, rule in rules.items() if rule}

    @property
    def findings(self) -> list[Record]:
        picked = [found for found in self.screen.values() if found["finding"]]
        return [
            found
            | {"is_leak": alerts.is_leak(found), "why": alerts.evidence(found, self.is_classifier)}
            for found in sorted(picked, key=lambda found: -found["auc"])
        ]

    @property
    def is_screened(self) -> bool:
        return any(found["auc"] is not None for found in self.screen.values())

    def _alerts(self) -> Iterator[Alert]:
        yield from alerts.of_features(self.screen, self.is_classifier)
        roles = {"time": self.scorer.time, "id": self.scorer.id}
        yield from alerts.of_ordering(self.ordering, roles)
        before = self.parts[self.earlier] if self.earlier else None
        names = (self.name.lower(), (self.earlier or "").lower())
        if self.judged["labelled"]:
            yield from alerts.of_performance(self.judged, before, names)
        # Scores of a random hold-out differ from the training rows' by overfitting alone.
        is_random = self.name == _HELD_OUT["random"]
        yield from alerts.of_drift(None if is_random else self.score_shift, self.shifts)
        yield from self._gaps()
        for message in dict.fromkeys(self.origin.warnings):
            yield Alert("caution", "risq warned", message)

    def _gaps(self) -> Iterator[Alert]:
        """What the page has to do without."""
        if self.baseline is None:
            text = (
                "So drift cannot be measured, and there are no training metrics to compare with. "
                "Train it again with risq train, or call risq.report.with_baseline."
            )
            yield Alert("warning", "This model has no baseline", text)
        elif not self.is_new and self.baseline.split is None:
            text = "Every figure is from rows that the model learned from, and so flatters it."
            yield Alert("warning", "No rows were held out", text, "data")
        elif not self.is_new and self.baseline.split == "condition" and self.scorer.time:
            text = "Some of its rows are no later than the last training row."
            yield Alert("caution", "The hold-out is not out of time", text, "data")
        if not self.judged["labelled"]:
            text = (
                "So this page leaves out its metrics, curves, bad rates, information values and "
                "the screen for leaks."
            )
            yield Alert("note", "The new data has no labels", text)
        elif unknown := self.judged["rows"] - self.judged["labelled"]:
            title = f"{count(unknown)} of the rows have no label, or no weight"
            yield Alert("note", title, "Whatever needs a label is from the others.", "data")
        if self.screen and not self.is_screened:
            text = "That needs 20 rows of each class."
            yield Alert("note", "The features were not screened for leaks", text, "leaks")
