"""One self-contained HTML page on a fitted scorer, fit for a model review. See docs/report.md.

Jinja2 and Matplotlib are loaded only when a page is written.
"""

from risq._drafts import check_writable
from risq._native import FilePath, expanded
from risq._warnings import listening
from risq.report.origin import Origin
from risq.scorer import Scorer, Sources

__all__ = ["with_baseline", "write", "write_drift"]


def write(
    scorer: Scorer,
    events: object,
    path: FilePath,
    *,
    sources: Sources = None,
    amount: str | None = None,
) -> None:
    """The page of `risq train --report`, for the events that the scorer was fitted on.

    `amount` names a column of the events, for the cut-off table to add up.
    """
    from risq.report import steps

    check_writable(expanded(path))
    with listening() as heard:
        training = steps.Training.recomputed(scorer, events, sources)
    training.write(path, Origin(device=training.device, warnings=heard), amount)


def write_drift(
    scorer: Scorer,
    events: object,
    path: FilePath,
    *,
    history: object = None,
    sources: Sources = None,
    amount: str | None = None,
) -> None:
    """The page of `risq report`: new events, with labels or not, against the scorer's baseline."""
    from risq.report import steps

    check_writable(expanded(path))
    with listening() as heard:
        new = steps.NewData(scorer, events, history, sources, amount)
    new.write(path, Origin(device=new.device, warnings=heard))


def with_baseline(scorer: Scorer, events: object, *, sources: Sources = None) -> Scorer:
    """The same scorer with a baseline of the events it was fitted on, as `risq train` saves."""
    from risq.report import steps

    return steps.Training.recomputed(scorer, events, sources).scorer
