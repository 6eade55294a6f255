"""Graph features that know only the past."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from risq._arguments import as_list
from risq._frames.convert import as_constant
from risq._frames.handles import assemble
from risq._frames.rows import Names
from risq._native import encode, lib
from risq._units import Span, is_duration, is_time_type, spelled_span
from risq.errors import InputError, blaming
from risq.features import Features
from risq.frame import Frame, concat
from risq.graph._graph import Graph

_DISTANCE = re.compile(r"\d+(\.\d+)?(e[+-]\d+)?")
_OF_EDGES = ("source", "target", "weight", "directed", "nodes")
_OF_SHARED = ("node", "by", "max_shared")
_FEATURES: dict[str, Callable[[Graph, float], Frame]] = {
    "degree": lambda graph, _: graph.degree(),
    "components": lambda graph, _: graph.components().drop("component"),
    "pagerank": lambda graph, _: graph.pagerank(),
    "louvain": lambda graph, resolution: graph.louvain(resolution).drop("community"),
    "cores": lambda graph, _: graph.cores(),
    "triangles": lambda graph, _: graph.triangles(),
}


def _span(given: Span, what: str, time_type: str) -> str:
    """A negative delay would read the future, and so would 7 meant as days and taken as seconds."""
    text = spelled_span(given)
    if is_time_type(time_type):
        is_valid, wanted = is_duration(text), 'a duration such as "7d"'
    else:
        is_valid, wanted = bool(_DISTANCE.fullmatch(str(text))), "a number, as the times are"
    if not is_valid:
        raise InputError(f"{what} must be {wanted}, 0 or more, not {given!r:.80}")
    return str(text)


def _read_dates(times: Frame, name: str, dates: list[object]) -> list[Frame]:
    """Each as one row of "time", in the times' zone."""
    time_type = times["time"].type
    if time_type in ("text", "bool"):
        raise InputError(f'"{name}" holds {time_type}, not times or numbers. Cast it first.')
    if missing := len(times.filter("is_null(time)")):
        raise InputError(f'"{name}" is null in {missing:,} rows. Fill or drop them first.')
    read = []
    for date in dates:
        with blaming(f"the date {date!r:.80}"):
            alone = Frame._wrap(assemble(["time"], [as_constant(date, "it")]))
            if isinstance(date, str) and is_time_type(time_type):
                alone = alone.cast(time_type)
            kind = alone["time"].type
            if (
                not len(alone.drop_nulls())
                or kind == "text"
                or is_time_type(kind) != is_time_type(time_type)
            ):
                raise InputError(
                    f'"{name}" holds {time_type}. Pass dates of that kind, or cast the column.'
                )
        read.append(concat([times.head(1), alone]).tail(1))
    return read


def _dated(table: Frame, date: Frame) -> Frame:
    return table._derive(
        lib.risq_frame_with_constant, encode("as_of", "as_of"), date["time"]._handle
    )


def _choose_builder(links: Mapping[str, object]) -> Callable[..., Graph]:
    is_shared = bool(links.keys() & set(_OF_SHARED))
    if unknown := links.keys() - set(_OF_SHARED if is_shared else _OF_EDGES):
        raise InputError(
            f"features_as_of cannot take {min(unknown)}=. A graph is made from "
            f"{', '.join(_OF_EDGES)}; or else from {', '.join(_OF_SHARED)}."
        )
    if is_shared and not links.keys() >= {"node", "by"}:
        raise InputError("a graph of shared values needs both node and by")
    return Graph.from_shared if is_shared else Graph


def _refuse_early_reads(table: Frame, time: str, fraud: str, links: Mapping[str, Any]) -> None:
    """An edge is there at once, so its weight must not read what is known only after the delay."""

    def columns_in(text: str) -> set[str]:
        return {text} if text in table.columns else set(Features({"value": text}).inputs)

    outcomes = columns_in(fraud) - {time}
    reads = {"by": set(as_list(links.get("by", [])))}
    if isinstance(links.get("weight"), str):
        reads["weight"] = columns_in(links["weight"])
    for argument, columns in reads.items():
        if early := columns & outcomes:
            raise InputError(
                f'{argument} reads "{min(early)}", which fraud says is known only after the delay. '
                f"Leave it out of {argument}."
            )


def _near_fraud(graph: Graph, known: Frame) -> list[Frame]:
    """`known` has ids in "node". Those that the graph lacks are left out."""
    nodes = graph.degree()[["node"]]
    seeds = nodes.join(known.drop_duplicates(), "node")["node"]
    distances = graph.bfs(seeds, direction="both").select("node", fraud_distance="distance")
    if len(seeds) == 0:
        return [distances, nodes.with_columns(fraud_pagerank="0.0").cast({"fraud_pagerank": float})]
    return [distances, graph.pagerank(personalization=seeds).rename({"pagerank": "fraud_pagerank"})]


def features_as_of(
    events: object,
    dates: object,
    *,
    time: str = "time",
    window: Span = None,
    features: Names = tuple(_FEATURES),
    resolution: float = 1,
    fraud: str | None = None,
    delay: Span = None,
    fraud_node: str | None = None,
    device: str = "auto",
    n_jobs: int | None = None,
    **links: Any,
) -> Frame:
    """For each date, the features of each node in the graph of the events strictly before it.

    `links` are the arguments of Graph (`source`, `target` ...) or, with `by`, of Graph.from_shared.
    `window` keeps only the events of that long before the date. The result has "node", "as_of" and
    the columns of the methods that `features` names. Join it to the events with `join_asof`.
    `resolution` is Louvain's.

    `fraud` is a condition on an event, which is known `delay` after it and then marks its id in
    `fraud_node` (by default `node`, or `source`). That adds "fraud_distance" and "fraud_pagerank".
    """
    names, all_dates = as_list(features), as_list(dates)
    if unknown := [name for name in names if name not in _FEATURES]:
        raise InputError(f"there is no feature {unknown[0]!r:.80}: choose from {list(_FEATURES)}")
    if not all_dates or not (names or fraud):
        raise InputError("pass at least one date, and at least one feature")
    if fraud is None and (delay is not None or fraud_node is not None):
        raise InputError("delay and fraud_node describe fraud=, which was not given")
    if fraud is not None and delay is None:
        raise InputError('fraud needs delay: how long it takes to become known, such as "7d"')
    given = Frame(events)
    table = Frame(given, device=device, n_jobs=n_jobs)
    times = table[[time]].rename({time: "time"})
    time_type = times["time"].type
    moments = _read_dates(times, time, all_dates)
    recent = "" if window is None else f" and time + {_span(window, 'window', time_type)} >= as_of"
    reported = "" if delay is None else f"time + {_span(delay, 'delay', time_type)} < as_of"
    build = _choose_builder(links)
    if fraud is not None and re.search("[1-9]", _span(delay, "delay", time_type)):
        _refuse_early_reads(table, time, fraud, links)

    def before(date: Frame, condition: str) -> Frame:
        return table.filter(_dated(times, date).select(holds=condition)["holds"])

    def snapshot(date: Frame) -> Frame:
        past = before(date, "time < as_of" + recent)
        graph = build(past, **links, device=device, n_jobs=n_jobs)
        parts = [_FEATURES[name](graph, resolution) for name in names]
        if fraud is not None:
            marked = fraud_node or links.get("node") or links.get("source", "source")
            known = before(date, reported).filter(fraud)
            parts += _near_fraud(graph, known[[marked]].rename({marked: "node"}))
        made = _dated(parts[0][["node"]], date)
        for part in parts:
            for name in part.columns[1:]:
                made[name] = part[name]
        return made

    return Frame(concat([snapshot(date) for date in moments]), device=given.device, n_jobs=n_jobs)
