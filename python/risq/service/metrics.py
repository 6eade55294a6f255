"""What /metrics shows. No label's value comes from a request, so their number is bounded."""

import functools
from collections.abc import Callable, Iterator

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, InfoMetricFamily, Metric

from risq.durable import Reply, Status
from risq.service.routes import SOURCES, route_of

_ROUTES = {"/score", "/labels", SOURCES, "/model", "/health", "/metrics", "/openapi.json", "/docs"}
_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
_GROUP_SIZES = tuple(2**power for power in range(11))


class Metrics:
    """Only the event loop may use it."""

    def __init__(self, status: Callable[[], Status]) -> None:
        self._status = status
        self._decisions = dict.fromkeys(("approve", "review", "decline", None), 0)
        self._by_route_and_status: dict[tuple[str, int], tuple[Counter, Histogram]] = {}
        self.registry = CollectorRegistry()
        counter = functools.partial(Counter, registry=self.registry)
        histogram = functools.partial(Histogram, registry=self.registry)
        self._requests = counter("risq_requests", "Requests answered.", ("route", "status"))
        self._seconds = histogram(
            "risq_request_seconds", "From a request to its reply.", ("route",), buckets=_SECONDS
        )
        self.group_requests = histogram(
            "risq_group_requests", "Requests that share a commit.", buckets=_GROUP_SIZES
        )
        self.commit_seconds = histogram(
            "risq_commit_seconds", "To commit a group, with any snapshot.", buckets=_SECONDS
        )
        swaps = counter("risq_swaps", "Attempts to change the model.", ("result",))
        self.swaps_done, self.swaps_refused = swaps.labels("done"), swaps.labels("refused")
        ProcessCollector(registry=self.registry)
        self.registry.register(self)

    def count_request(self, path: str, status: int, seconds: float) -> None:
        route = route_of(path)
        key = (route if route in _ROUTES else "other", status)
        if key not in self._by_route_and_status:  # labels() costs more than the counting does
            series = self._requests.labels(*key), self._seconds.labels(key[0])
            self._by_route_and_status[key] = series
        requests, latency = self._by_route_and_status[key]
        requests.inc()
        latency.observe(seconds)

    def count_decisions(self, answers: Reply) -> None:
        for answer in answers:
            self._decisions[answer["decision"]] += 1

    def collect(self) -> Iterator[Metric]:
        decisions = CounterMetricFamily(
            "risq_decisions", "Answers given, repeats included.", labels=["decision"]
        )
        for decision, count in self._decisions.items():
            decisions.add_metric([decision or "none"], count)
        yield decisions

        status = self._status()
        yield InfoMetricFamily("risq_model", "The model in use.", {"model": status.model})
        yield CounterMetricFamily("risq_events", "Events in the log.", status.events)
        yield CounterMetricFamily("risq_labels", "Labels in the log.", status.labels)
        rows = CounterMetricFamily(
            "risq_source_rows", "A source's rows in the log.", labels=["source"]
        )
        for source, count in status.source_rows.items():
            rows.add_metric([source], count)
        yield rows
        for name, meaning, value in (
            ("risq_log_writable", "Whether the log can be written.", status.is_writable),
            ("risq_state_bytes", "Host memory that the windows hold.", status.state.bytes),
            ("risq_state_keys", "Keys that have state.", status.state.keys),
            ("risq_state_events", "Events that the windows hold.", status.state.held_events),
        ):
            yield GaugeMetricFamily(name, meaning, value)
