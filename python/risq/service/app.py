"""The routes."""

import contextlib
from collections.abc import AsyncIterator, Callable
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from prometheus_client.exposition import choose_encoder
from starlette.exceptions import HTTPException

import risq
from risq.durable import MOST_BYTES, DurableLive, Labels, Observe, Score
from risq.service import schema
from risq.service.gate import Gate
from risq.service.groups import Groups
from risq.service.metrics import Metrics
from risq.service.reading import read_body, read_reasons, read_records
from risq.service.replies import REFUSED, EarlyRefusal, Json, Refusal, refusal_for
from risq.service.routes import SOURCES, source_in
from risq.service.shortcut import Endpoint, Shortcut
from risq.service.swaps import Swaps

MOST_MODEL_BYTES = 1 << 30
_ROUTES = (
    "POST /score, POST /labels, POST /sources/NAME, PUT /model, GET /health, GET /metrics and "
    "GET /openapi.json"
)


class Service(FastAPI):
    """The application. Whoever opened the engine closes it, once the application has stopped."""

    def __init__(
        self, engine: DurableLive, *, host: str, token: bytes | None, say: Callable[[str], None]
    ) -> None:
        super().__init__(
            title="risq",
            summary="Live scoring. Every answer is in the log before it is sent.",
            version=risq.__version__,
            redoc_url=None,
            lifespan=Service._lifespan,
            generate_unique_id_function=lambda route: route.name.removeprefix("_"),
        )
        self._engine = engine
        self._has_token = token is not None
        self._metrics = Metrics(engine.status)
        self._groups = Groups(engine, self._metrics)
        self.swaps = Swaps(engine, self._groups, self._metrics, say)

        # They are also routes, for OpenAPI and for the refusal of other methods.
        self.shortcuts: dict[str, Endpoint] = {
            "/score": self._score,
            "/labels": self._labels,
            SOURCES: self._observe,
        }
        self.add_middleware(Shortcut, endpoints=self.shortcuts)
        self.add_middleware(Gate, token=token, host=host, metrics=self._metrics)
        for kind in REFUSED:
            self.add_exception_handler(kind, _refuse)
        self.add_exception_handler(HTTPException, _refuse_route)
        self.add_exception_handler(Exception, _admit_fault)
        self.post("/score", summary="Score events", openapi_extra=schema.SCORE)(self._score)
        self.post("/labels", summary="Report outcomes", openapi_extra=schema.LABELS)(self._labels)
        self.post(SOURCES, summary="Add rows to a source")(self._observe)
        self.put("/model", summary="Swap the model", openapi_extra=schema.MODEL)(self._model)
        self.get("/health", summary="Check health", openapi_extra=schema.HEALTH)(self._health)
        self.get("/metrics", summary="Read metrics", response_class=Response)(self._read_metrics)

    def openapi(self) -> dict[str, Any]:
        """Never cached, since a swap may change the fields."""
        return schema.describe(self, self._engine.model, has_token=self._has_token)

    @contextlib.asynccontextmanager
    async def _lifespan(self) -> AsyncIterator[None]:
        async with self._groups.running():
            yield

    async def _score(self, request: Request) -> Response:
        """The events join the history, all or none. A repeated id gets its first answer."""
        body = await read_body(request, MOST_BYTES)
        events, is_list = await read_records(body, "an event")
        answers = await self._groups.submit(Score(events, read_reasons(request)), len(body))
        self._metrics.count_decisions(answers)
        return Json(answers if is_list else answers[0])

    async def _labels(self, request: Request) -> Response:
        """Each report replaces outcomes of an earlier event. All are recorded, or none."""
        body = await read_body(request, MOST_BYTES)
        if request.scope["query_string"]:
            raise risq.InputError("/labels takes no parameters.")
        reports, is_list = await read_records(body, "a report")
        receipts = await self._groups.submit(Labels(reports), len(body))
        return Json(receipts if is_list else receipts[0])

    async def _observe(self, request: Request) -> Response:
        """Later events' windows see them. All are recorded, or none. A repeated id counts once."""
        body = await read_body(request, MOST_BYTES)
        if request.scope["query_string"]:
            raise risq.InputError("/sources takes no parameters.")
        source = source_in(request.scope["path"])
        try:
            self._engine.model.source(source)
        except risq.InputError as error:
            return Refusal(HTTPStatus.NOT_FOUND, str(error))
        rows, is_list = await read_records(body, "a row")
        receipts = await self._groups.submit(Observe(rows, source), len(body))
        return Json(receipts if is_list else receipts[0])

    async def _model(self, request: Request) -> Response:
        """The body is a file from `risq train`. The old model serves until the new one is ready."""
        body = await read_body(request, MOST_MODEL_BYTES)
        swap = await self.swaps.swap(lambda: body, "PUT /model")
        return Json({"model": swap.model, "rebuilt": swap.is_rebuilt, "warnings": swap.warnings})

    async def _health(self) -> Response:
        """Fails while the log cannot be written."""
        status = self._engine.status()
        if not status.is_writable:
            return Refusal(HTTPStatus.SERVICE_UNAVAILABLE, "the log cannot be written.")
        return Json({"status": "ok", "model": status.model})

    async def _read_metrics(self, request: Request) -> Response:
        """In the text format of Prometheus."""
        encode, content_type = choose_encoder(request.headers.get("accept", ""))
        return Response(encode(self._metrics.registry), media_type=content_type)


async def _refuse(_request: Request, error: Exception) -> Response:
    return refusal_for(error)


async def _refuse_route(_request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    why = f"{error.detail.lower()}. The routes are {_ROUTES}."
    return EarlyRefusal(error.status_code, why, error.headers)


async def _admit_fault(_request: Request, _error: Exception) -> Response:
    return Refusal(HTTPStatus.INTERNAL_SERVER_ERROR, "a fault in risq. See the server's output.")
