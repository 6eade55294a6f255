"""Graph features that know only the past."""

from collections.abc import Mapping
from typing import Any

from risq._arguments import as_list, real_number, whole_number
from risq._frames.convert import as_constant
from risq._frames.handles import assemble
from risq._frames.rows import Names
from risq._native import (
    Handle,
    encode,
    encode_all,
    encode_optional,
    ffi,
    lib,
    operation,
    with_defaults,
)
from risq._units import Span, is_time_type, spelled_span
from risq.errors import InputError, blaming
from risq.frame import Frame, concat
from risq.graph._graph import edge_options

_OF_EDGES = ("source", "target", "weight", "directed", "nodes")
_OF_SHARED = ("node", "by", "max_shared")
_FEATURES = ("degree", "components", "pagerank", "louvain", "cores", "triangles")


def _span(given: Span, what: str) -> Handle:
    return ffi.NULL if given is None else encode(str(spelled_span(given)), what)


def _read_dates(dates: list[object], time_type: str) -> Handle:
    """One list may mix text, dates and times."""
    if not dates:
        raise InputError("pass at least one date")
    read = []
    for date in dates:
        with blaming(f"the date {date!r:.80}"):
            alone = Frame._wrap(assemble(["dates"], [as_constant(date, "it")]))
            is_spelled = isinstance(date, str) and is_time_type(time_type)
            read.append(alone.cast(time_type) if is_spelled else alone)
    try:
        return concat(read)["dates"]._handle
    except InputError:
        raise InputError(
            f"the dates must all be of one kind, and the times are {time_type}"
        ) from None


def _set_links(options: Handle, links: Mapping[str, Any]) -> object:
    """Returns what must live as long as the options are used."""
    is_shared = bool(links.keys() & set(_OF_SHARED))
    if unknown := links.keys() - set(_OF_SHARED if is_shared else _OF_EDGES):
        raise InputError(
            f"features_as_of cannot take {min(unknown)}=. A graph is made from "
            f"{', '.join(_OF_EDGES)}; or else from {', '.join(_OF_SHARED)}."
        )
    if not is_shared:
        options.edges, _ = edges = edge_options(**links)
        return edges
    if not links.keys() >= {"node", "by"}:
        raise InputError("a graph of shared values needs both node and by")
    by = encode_all(as_list(links["by"]), "a name in by")
    options.node, options.by = kept = encode(links["node"], "node"), ffi.new("char *[]", by)
    options.by_count = len(by)
    options.max_shared = whole_number(links.get("max_shared", options.max_shared), "max_shared")
    return by, kept


def features_as_of(
    events: object,
    dates: object,
    *,
    time: str = "time",
    window: Span = None,
    features: Names = _FEATURES,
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
    options, names = with_defaults("graph_as_of"), encode_all(as_list(features), "a feature")
    options.features = _names = ffi.new("char *[]", names)
    options.feature_count = len(names)
    options.time = _time = encode(time, "time")
    options.window, options.delay = _spans = _span(window, "window"), _span(delay, "delay")
    options.resolution = real_number(resolution, "resolution")
    options.fraud = _fraud = encode_optional(fraud, "fraud")
    options.fraud_node = _marked = encode_optional(fraud_node, "fraud_node")
    table = Frame(events)
    with operation(device, n_jobs):
        _links = _set_links(options, links)
        moments = _read_dates(as_list(dates), table[time].type)
        return Frame._result(lib.risq_graph_features_as_of, table._handle, moments, options)
