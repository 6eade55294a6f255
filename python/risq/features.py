"""Point-in-time features over a log of events."""

from collections.abc import Collection, Iterable, Mapping
from types import MappingProxyType
from typing import Any

from numpy.typing import DTypeLike

from risq._arguments import float_type
from risq._frames.convert import Needs, as_frame
from risq._limits import MemoryLimit, limit_in_bytes, limited
from risq._native import (
    Handle,
    create,
    decode,
    encode,
    encode_optional,
    ffi,
    lib,
    listed,
    operation,
    saved_bytes,
    with_defaults,
)
from risq.errors import InputError, blaming
from risq.frame import Frame


def _require_dict(given: object, what: str, meaning: str) -> None:
    if not isinstance(given, Mapping):
        raise InputError(f"{what} must be a dict from {meaning}")


def parse_features(
    expressions: Mapping[str, str],
    time: str | None,
    dtype: DTypeLike,
    source_times: Mapping[str, str] = MappingProxyType({}),
) -> Handle:
    options = with_defaults("features")
    options.type = float_type(dtype)
    options.time = _kept_time = encode_optional(time, "time")
    times = [
        (encode(name, "a source's name"), encode(column, f'the time of source "{name}"'))
        for name, column in source_times.items()
    ]
    options.source_times = _kept_times = ffi.new("risq_named_text[]", times)
    options.source_time_count = len(times)
    pairs = [
        (encode(name, "a feature's name"), encode(text, f'feature "{name}"'))
        for name, text in expressions.items()
    ]
    return create("features", lib.risq_features_create, pairs, len(pairs), options)


def uses_by_name(inputs: Iterable[Any]) -> dict[str, int]:
    """From risq_inputs."""
    return {decode(each.name): each.uses for each in inputs}


def uses_by_source(sources: Iterable[Any]) -> dict[str, dict[str, int]]:
    """From risq_source_inputs."""
    return {decode(each.name): uses_by_name(each.inputs[0 : each.input_count]) for each in sources}


def as_sources(
    sources: Mapping[str, object] | None, inputs: Mapping[str, Collection[str]]
) -> list[tuple[Handle, Handle]]:
    """As risq_source structs, with only the columns that are read."""
    if sources is None:
        return []
    _require_dict(sources, "sources", "names to tables")
    converted = []
    for name, table in sources.items():
        encoded = encode(name, "a source's name")
        with blaming(f'source "{name}"'):
            converted.append((encoded, as_frame(table, Needs(inputs.get(name, ())))))
    return converted


class Features:
    """Named expressions, such as {"spend": "sum(amount, by=user, over=1d)"}.

    `time` is the column that orders the events. The expressions are parsed here, so a mistake in
    one is reported before any data is read. `source_times` names the time column of each table
    that is read with from=, where that is not `time`. `memory_limit` is how many bytes of the
    device a transform may use, or a size such as "8GiB": by default, what is free on a GPU. Work
    that needs more goes in pieces, with the same result (docs/large-data.md).
    """

    def __init__(
        self,
        expressions: Mapping[str, str],
        *,
        time: str | None = None,
        source_times: Mapping[str, str] | None = None,
        dtype: DTypeLike = "float64",
        memory_limit: MemoryLimit = None,
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        source_times = {} if source_times is None else source_times
        _require_dict(expressions, "features", "names to expressions")
        _require_dict(source_times, "source_times", "sources to columns")
        self._expressions = dict(expressions)
        self._time = time
        self._source_times = dict(source_times)
        self._dtype = dtype
        limit_in_bytes(memory_limit)
        self.memory_limit = memory_limit
        self.device = device
        self.n_jobs = n_jobs
        with operation(device, n_jobs):
            self._parse()

    def _parse(self) -> None:
        self._handle = parse_features(
            self._expressions, self._time, self._dtype, self._source_times
        )

    @property
    def expressions(self) -> Mapping[str, str]:
        """Each feature's, by its name."""
        return MappingProxyType(self._expressions)

    @property
    def time(self) -> str | None:
        """The column that orders the events."""
        return self._time

    @property
    def inputs(self) -> dict[str, int]:
        """The columns that are read, each with the RISQ_USE_* flags that say how."""
        return uses_by_name(listed(lib.risq_features_inputs, self._handle))

    @property
    def source_times(self) -> Mapping[str, str]:
        """The time columns of sources, as they were given."""
        return MappingProxyType(self._source_times)

    @property
    def sources(self) -> dict[str, dict[str, int]]:
        """The tables that are read with from=, each with its own `inputs`."""
        return uses_by_source(listed(lib.risq_features_sources, self._handle))

    def _tables(self, events: object, sources: Mapping[str, object] | None) -> tuple[Any, ...]:
        frame, others = as_frame(events, Needs(self.inputs)), as_sources(sources, self.sources)
        return frame, others, len(others)

    def transform(self, events: object, *, sources: Mapping[str, object] | None = None) -> Frame:
        """A column for each feature, in the order of the events and on the device they are on."""
        with limited(self.memory_limit), operation(self.device, self.n_jobs):
            tables = self._tables(events, sources)
            return Frame._result(lib.risq_features_transform_with, self._handle, *tables)

    def explain(self, events: object = None, *, sources: Mapping[str, object] | None = None) -> str:
        """The plan of `transform`, and the memory that it needs. Nothing is computed.

        Without events, the memory is for a million rows.
        """
        if events is None and sources is not None:
            raise InputError("explain needs the events as well as their sources")
        with limited(self.memory_limit), operation(self.device, self.n_jobs):
            tables = (ffi.NULL, ffi.NULL, 0) if events is None else self._tables(events, sources)
            return saved_bytes(lib.risq_features_explain, self._handle, *tables).decode()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_handle"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._parse()

    def __repr__(self) -> str:
        return f"Features({self._expressions!r}, time={self._time!r})"
