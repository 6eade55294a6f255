"""The OpenAPI document. Bodies are checked by the engine, so their schemas are written here."""

from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi

from risq.files.options import InputOptions
from risq.live import Live
from risq.service.gate import OPEN_ROUTE
from risq.service.reading import MOST_REASONS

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


def _one_or_list(name: str) -> Schema:
    return {"oneOf": [_named(name), _list_of(_named(name))]}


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
    "requestBody": {"required": True, **_json(_one_or_list("Event"))},
    "responses": _responses("An answer an event.", _one_or_list("Answer"), 400, 409, 413, 422, 503),
}
LABELS = {
    "requestBody": {"required": True, **_json(_one_or_list("Report"))},
    "responses": _responses(
        "A receipt a report.", _one_or_list("Receipt"), 400, 404, 413, 422, 503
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


def _model_schemas(live: Live) -> Schema:
    scorer = live.scorer
    time = _time(InputOptions.from_notes(scorer.notes))
    fields: Schema = {live.id: _ID}
    for name, field in live.fields.items():
        schema = time if field.kind == "time" else {"type": _TYPES[field.kind]}
        if name == scorer.time:
            fields[name] = schema
        elif name != live.id:
            fields[name] = {**schema, "type": [*schema["type"], "null"]}
    required = {name for name, field in live.fields.items() if not field.optional}
    if scorer.id:  # the log makes up ids only for a job that has none
        required.add(live.id)
    outcomes = {name: fields[name] for name in fields if scorer.is_outcome(name)}
    report = _object({live.id: _ID} | outcomes, optional=tuple(outcomes))
    report["description"] = f"An event's id, and columns of its label, {scorer.label}."
    return {
        "Event": _object(fields, optional=tuple(fields.keys() - required)),
        "Report": report,
    }


def describe(app: FastAPI, live: Live, *, has_token: bool) -> Schema:
    document = get_openapi(
        title=app.title, version=app.version, summary=app.summary, routes=app.routes
    )
    document["components"] = {"schemas": _model_schemas(live) | _FIXED_SCHEMAS}
    if has_token:
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{"token": []}]
        document["paths"][OPEN_ROUTE]["get"]["security"] = []
    return document
