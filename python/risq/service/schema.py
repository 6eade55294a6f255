"""The OpenAPI document. Bodies are checked by the engine, so their schemas are written here."""

from typing import Any
from urllib.parse import quote

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi

from risq.durable.feed import Feed
from risq.durable.model import Model
from risq.files.options import InputOptions
from risq.service.gate import OPEN_ROUTE
from risq.service.reading import MOST_REASONS
from risq.service.routes import SOURCES

Schema = dict[str, Any]

_ID = {"type": ["integer", "string"]}
_MODEL = {"type": "string", "description": "The start of the model file's checksum."}
_REFUSALS = {
    400: "The body is not strict JSON.",
    404: "No event has that id.",
    409: "The id has been used for other content.",
    413: "The body is too large, or its list too long.",
    422: "The content is refused. Nothing has changed.",
    503: "There is no room in the queue, in memory or on the disk. Send it again.",
}
_TYPES = {
    "number": ["number", "boolean"],
    "integer": ["integer"],
    "key": ["integer", "string"],
    "any": ["number", "string", "boolean"],
}


def _object(properties: Schema, *, optional: tuple[str, ...] = ()) -> Schema:
    required = [name for name in properties if name not in optional]
    return {"type": "object", "properties": properties, "required": required}


def _named(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


def _list_of(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def _one_or_list(item: Schema) -> Schema:
    return {"oneOf": [item, _list_of(item)]}


def _json(schema: Schema) -> Schema:
    return {"content": {"application/json": {"schema": schema}}}


def _responses(meaning: str, schema: Schema, *refusals: int) -> Schema:
    return {"200": {"description": meaning, **_json(schema)}} | {
        str(status): {"description": _REFUSALS[status], **_json(_named("Refusal"))}
        for status in refusals
    }


_REASON = {
    "feature": {"type": "string"},
    "value": {"type": ["number", "string", "null"]},
    "contribution": {"type": "number", "description": "Its SHAP value, in units of the margin."},
}
_ANSWER = {
    "id": _ID,
    "score": {"type": "number"},
    "decision": {"enum": ["approve", "review", "decline", None]},
    "model": _MODEL,
    "reasons": _list_of(_object(_REASON)),
}
_FIXED_SCHEMAS = {
    "Answer": _object(_ANSWER, optional=("reasons",)),
    "Receipt": _object({"id": _ID, "applied": {"type": "boolean"}}),
    "RowReceipt": _object(
        {
            "source": {"type": "string"},
            "id": {"type": [*_ID["type"], "null"]},
            "repeat": {"type": "boolean", "description": "Whether the log had it already."},
        }
    ),
    "Swap": _object(
        {"model": _MODEL, "rebuilt": {"type": "boolean"}, "warnings": _list_of({"type": "string"})}
    ),
    "Health": _object({"status": {"const": "ok"}, "model": _MODEL}),
    "Refusal": _object({"detail": {"type": "string"}}),
}

SCORE = {
    "parameters": [
        {
            "name": "reasons",
            "in": "query",
            "description": "How many of the features that raised each score most to list.",
            "schema": {"type": "integer", "minimum": 0, "maximum": MOST_REASONS, "default": 0},
        }
    ],
    "requestBody": {"required": True, **_json(_one_or_list(_named("Event")))},
    "responses": _responses(
        "An answer an event.", _one_or_list(_named("Answer")), 400, 409, 413, 422, 503
    ),
}
LABELS = {
    "requestBody": {"required": True, **_json(_one_or_list(_named("Report")))},
    "responses": _responses(
        "A receipt a report.", _one_or_list(_named("Receipt")), 400, 404, 413, 422, 503
    ),
}
MODEL = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    },
    "responses": _responses("The model is in use.", _named("Swap"), 413, 422, 503),
}
HEALTH = {"responses": _responses("Events can be recorded.", _named("Health"), 503)}


def _time(options: InputOptions) -> Schema:
    described = f"Text in the format {options.date_format}" if options.date_format else "ISO 8601"
    if options.time_unit:
        described += f", or a number of {options.time_unit} since 1970"
    types = ["string", "number"] if options.time_unit else ["string"]
    return {"type": types, "description": f"{described}."}


def _fields(feed: Feed) -> Schema:
    time = _time(feed.input)
    fields: Schema = {feed.id: _ID} if feed.id else {}
    for name, field in feed.fields.items():
        schema = time if field.kind == "time" else {"type": _TYPES[field.kind]}
        if name == feed.time:
            fields[name] = schema
        elif name != feed.id:
            fields[name] = {**schema, "type": [*schema["type"], "null"]}
    return fields


def _model_schemas(model: Model) -> Schema:
    scorer = model.scorer
    fields = _fields(model.events)
    required = {name for name, field in model.fields.items() if not field.optional}
    if scorer.id:  # the log makes up ids only for a job that has none
        required.add(model.id)
    outcomes = {name: fields[name] for name in fields if scorer.is_outcome(name)}
    report = _object({model.id: _ID} | outcomes, optional=tuple(outcomes))
    report["description"] = f"An event's id, and columns of its label, {scorer.label}."
    return {
        "Event": _object(fields, optional=tuple(fields.keys() - required)),
        "Report": report,
    }


def _source_paths(model: Model, operation: Schema) -> Schema:
    """A path for each source, since each has its own fields."""
    receipts = _one_or_list(_named("RowReceipt"))
    return {
        SOURCES.format(name=quote(name)): {
            "post": operation
            | {
                "operationId": f"observe_{name}",
                "requestBody": {"required": True, **_json(_one_or_list(_object(_fields(feed))))},
                "responses": _responses("A receipt a row.", receipts, 400, 409, 413, 422, 503),
            }
        }
        for name, feed in model.sources.items()
    }


def describe(app: FastAPI, model: Model, *, has_token: bool) -> Schema:
    document = get_openapi(
        title=app.title, version=app.version, summary=app.summary, routes=app.routes
    )
    document["paths"] |= _source_paths(model, document["paths"].pop(SOURCES)["post"])
    document["components"] = {"schemas": _model_schemas(model) | _FIXED_SCHEMAS}
    if has_token:
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{"token": []}]
        document["paths"][OPEN_ROUTE]["get"]["security"] = []
    return document
