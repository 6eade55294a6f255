"""risq score --stream: JSON Lines in, and a line out for each."""

import contextlib
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import orjson

import risq
from risq.cli.flags import LiveFlags, as_flag
from risq.cli.inputs import check_sources, read_sources, scoring_plan
from risq.durable import (
    MOST_BYTES,
    DurableLive,
    Labels,
    Observe,
    Reply,
    Request,
    Score,
    StorageError,
    decode_json,
)
from risq.durable.messages import Record
from risq.durable.model import Model, Overrides, read_model
from risq.durable.recording import require_object
from risq.errors import blaming
from risq.files.options import InputOptions, Use
from risq.files.tables import read_table

_CHUNK = 1 << 18
_LABEL, _SOURCE, _ROW = "label", "source", "row"
_BLANK = b" \t\r"
_BYTE_ORDER_MARK = "\ufeff".encode()

_Run = Callable[[Sequence[Request]], list[Reply | risq.Error]]


def score_stream(
    model: Path,
    history: str | None,
    sources: dict[str, str],
    state: Path | None,
    reasons: int,
    device: str,
    threads: int | None,
    input_flags: InputOptions,
    live_flags: LiveFlags,
) -> None:
    if sys.stdin is None or sys.stdout is None:
        raise risq.InputError("--stream needs standard input and output, and one is closed.")
    if device.startswith("cuda"):
        raise risq.InputError(
            "--stream scores each line as it comes, which is done on the CPU. Leave out --device, "
            "or score a file with it."
        )
    if history is None and (given := input_flags.given()):
        raise risq.InputError(
            f"{as_flag(*given.popitem())} is for reading --history. "
            "The stream's times are read as the job's [input] says."
        )
    with contextlib.ExitStack() as stack:
        engine: DurableLive | _Unlogged
        if state is None:
            overrides = Overrides(device, threads, live_flags.thresholds, live_flags.options)
            engine = _Unlogged(read_model(model, overrides), history, sources, input_flags)
        else:
            engine = DurableLive.open(
                state,
                model,
                history=history,
                sources=sources,
                input_options=input_flags,
                device=device,
                n_jobs=threads,
                thresholds=live_flags.thresholds,
                **live_flags.options,
            )
            stack.callback(engine.close)
            engine.warn_if_cold()
        stream = _Stream(engine.run, engine.model, reasons)
        for lines in _groups(sys.stdin.buffer):
            sys.stdout.buffer.write(stream.answer(lines))
            sys.stdout.buffer.flush()
    if stream.refused:
        raise risq.InputError(
            f"{stream.refused:,} of {stream.answered:,} lines were refused. "
            f"The first is {stream.first_refusal}"
        )


def _groups(source: Any) -> Iterator[list[bytes]]:
    """The lines that have arrived: one for a slow producer, and many for a fast one.

    Only enough of an overlong line is kept to show that it is.
    """
    unfinished = bytearray()
    while chunk := source.read1(_CHUNK):
        *lines, rest = chunk.split(b"\n")
        if lines:
            lines[0] = bytes(unfinished) + lines[0]
            unfinished.clear()
            yield lines
        if len(unfinished) <= MOST_BYTES:
            unfinished += rest
    if unfinished:
        yield [bytes(unfinished)]


class _Stream:
    def __init__(self, run: _Run, model: Model, reasons: int) -> None:
        self._run, self._model, self._reasons = run, model, reasons
        self._line = self.answered = self.refused = 0
        self.first_refusal = ""

    def answer(self, lines: list[bytes]) -> bytes:
        numbered = [
            (number, self._request(line))
            for number, line in enumerate(lines, self._line + 1)
            if len(line) > MOST_BYTES or line.removeprefix(_BYTE_ORDER_MARK).strip(_BLANK)
        ]
        self._line += len(lines)
        self.answered += len(numbered)
        results = iter(self._run([each for _, each in numbered if isinstance(each, tuple)]))
        written = []
        for number, request in numbered:
            result = next(results) if isinstance(request, tuple) else request
            if isinstance(result, StorageError):  # every later line would be lost too
                raise StorageError(f"stopped before line {numbered[0][0]}: {result}")
            reply = (
                result[0] if isinstance(result, list) else self._refusal(number, request, result)
            )
            written.append(orjson.dumps(reply, option=orjson.OPT_APPEND_NEWLINE))
        return b"".join(written)

    def _request(self, line: bytes) -> Request | risq.Error:
        if len(line) > MOST_BYTES:
            return risq.InputError(f"the line is longer than {MOST_BYTES >> 20} MiB.")
        try:
            record = require_object(decode_json(line))
        except risq.InputError as error:
            return error
        if len(record) == 1 and isinstance(record.get(_LABEL), dict):
            return Labels([record[_LABEL]])
        if record.keys() == {_SOURCE, _ROW} and isinstance(record[_ROW], dict):
            return Observe([record[_ROW]], str(record[_SOURCE]))
        return Score([record], self._reasons)

    def _refusal(self, number: int, request: Request | risq.Error, error: risq.Error) -> Record:
        self.refused += 1
        self.first_refusal = self.first_refusal or f"line {number}: {error}"
        given = self._model.ids_in(request)[0] if isinstance(request, tuple) else None
        return {"line": number, "id": given, "error": str(error)}


class _Unlogged:
    """Without --state no id is remembered, so memory stays flat, and a repeat counts again."""

    def __init__(
        self, model: Model, history: str | None, paths: dict[str, str], input_flags: InputOptions
    ) -> None:
        self.model = model
        check_sources(model.scorer, paths, needs_all=False)
        model.warn_of_cold_start(lambda name: name in paths if name else history is not None)
        table = None
        if history is not None:
            plan = scoring_plan(model.scorer, needs_id=False)
            table = read_table(
                history,
                model.input.overridden_by(input_flags),
                lambda names: {model.id: Use.KEY | Use.OPTIONAL, **plan(names)},
            )
        sources = read_sources(model.scorer, paths, is_fitted=True)
        with blaming(history or "the model"):
            self.live = model.scorer.live(table, sources=sources, **model.options)
        model.configure(self.live)

    def run(self, requests: Sequence[Request]) -> list[Reply | risq.Error]:
        return [self._reply(request) for request in requests]

    def _reply(self, request: Request) -> Reply | risq.Error:
        model = self.model
        try:
            if isinstance(request, Labels):
                for report in request.reports:
                    model.outcomes.check_report(model.meaning.of(report), model.id)
                return model.report(self.live, request.reports)
            if isinstance(request, Observe):
                feed = model.source(request.source)
                self.live.observe(list(map(feed.meaning.of, request.rows)), source=feed.source)
                return [feed.receipt(row, is_repeat=False) for row in request.rows]
            events = list(map(model.meaning.of, request.events))
            answers = self.live.answer(events, reasons=request.reasons)
            return list(map(model.reply, request.events, answers))
        except (risq.InputError, risq.OutOfMemoryError) as error:
            return error
