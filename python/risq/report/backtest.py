"""The page on a backtest: one setting in full, and how the others compare."""

from typing import TYPE_CHECKING

import pyarrow.compute as pc

from risq._native import VERSION, FilePath, decode
from risq._profile import stage
from risq.frame import Frame
from risq.report import backtest_plots, plots
from risq.report.origin import Origin
from risq.report.page import write_template
from risq.report.parts import Record, is_time, known, records

if TYPE_CHECKING:
    from risq.portfolio import Backtest

_AXES = ("signal", "top", "quantile", "side", "rebalance", "cost", "slippage")
_MOST_LISTED = 200


def _by_year(history: Frame) -> list[Record]:
    if not is_time(history["time"]):
        return []
    years = history.with_columns(year="year(time)").group_by("year")
    totals = years.agg(
        bars="count()",
        net="if(min(`return`) <= -1, -1, exp(sum(log1p(`return`))) - 1)",
        gross="if(min(gross_return) <= -1, -1, exp(sum(log1p(gross_return))) - 1)",
        turnover="sum(turnover)",
        drawdown="min(drawdown)",
    )
    return records(totals.sort("year"))


def _by_choice(summary: Frame) -> dict[str, list[Record]]:
    """For each list of several items, the settings that have each item."""
    found = {}
    for axis in (name for name in _AXES if name in summary.columns):
        groups = summary.group_by(axis).agg(median="median(sharpe)", best="max(sharpe)")
        if len(groups) > 1:
            ordered = (
                groups.sort("median", descending=True) if axis == "signal" else groups.sort(axis)
            )
            found[axis] = records(ordered[:_MOST_LISTED])
    return found


def _last_positions(result: "Backtest", setting: int, last_time: Frame) -> Frame:
    held = result.positions(setting)
    roles = ("time", "symbol", "weight", "priced")
    held = Frame(dict(zip(roles, (held[name] for name in held), strict=True)))
    latest = held.join(last_time, on="time").drop("time")
    return latest.with_columns(size="abs(weight)").sort("size", descending=True)


def _as_on_the_clock(history: Frame) -> Frame:
    """With times in their zone and without it, since years and plots would go by UTC."""
    times, local = history["time"].to_arrow(), history[:]
    if getattr(times.type, "tz", None):
        local["time"] = pc.local_timestamp(times)
    return local


@stage("reporting")
def write(result: "Backtest", setting: int, path: FilePath, origin: Origin) -> None:
    history = result.returns(setting)
    time, *others = history.columns
    history = Frame({"time": history[time]} | {name: history[name] for name in others})
    held = _last_positions(result, setting, history[["time"]][-1:])
    history = _as_on_the_clock(history)
    options, summary = result._options, result.summary
    with plots.styled():
        curves = backtest_plots.of_history(history) if len(history) else []
        spread = backtest_plots.of_settings(summary, setting) if len(summary) > 1 else None
    chosen = records(summary[setting : setting + 1])[0]
    write_template(
        "backtest.html",
        path,
        chosen=chosen,
        text=result.signals[chosen["signal"]],
        is_best=setting == result.best,
        count=len(summary),
        listed=records(result.ranked[:_MOST_LISTED]),
        by_choice=_by_choice(summary),
        years=_by_year(history),
        held=records(held.filter("priced")[:_MOST_LISTED]),
        unpriced=len(held.filter("not priced")),
        span=[str(history["time"].to_arrow()[i]).removesuffix(" 00:00:00") for i in (0, -1)]
        if len(history)
        else None,
        curves=curves,
        spread=spread,
        symbols=result.panel.shape[1],
        price=decode(options.price),
        weighting=decode(options.weighting),
        options=options,
        bars_per_year=known(options.bars_per_year),
        origin=origin,
        version=VERSION,
    )
