"""The service's OpenAPI document, made from the types that it reads and writes."""

import tomllib
from importlib.resources import files
from typing import Any

import msgspec

from cemt import __version__
from cemt.service import messages

_COMPONENT = "#/components/schemas/{name}"
_ROUTES = {
    "/score": ("The probability that each sentence and word is correct", messages.ScoreRequest, messages.ScoreResponse),
    "/triage": ("Accept or review, for each segment", messages.TriageRequest, messages.TriageResponse),
}


def document(examples: dict[str, dict[str, Any]], max_body: int, has_token: bool) -> dict[str, Any]:
    """`examples` has a request for each route that is to be described."""
    refusals = {
        "400": "The body is not JSON in UTF-8.",
        **({"401": "The token is missing or wrong."} if has_token else {}),
        "413": f"The body is longer than {max_body:,} bytes.",
        "422": "A segment or an option cannot be used.",
    }
    health = {"summary": "Whether the service is up", "responses": {"200": _body(messages.Health, "Up.")}}
    paths: dict[str, Any] = {"/health": {"get": health}}
    problems = {status: _body(messages.Problem, cause) for status, cause in refusals.items()}
    for path, example in examples.items():
        summary, request, response = _ROUTES[path]
        body = _body(request, "The example has what this model reads.", example=example)
        operation = {
            "summary": summary,
            "operationId": path[1:],
            "requestBody": {"required": True, **body},
            "responses": {"200": _body(response, "One result a segment, in order."), **problems},
            "security": [{"token": []}] if has_token else [],
        }
        paths[path] = {"post": operation}
    components: dict[str, Any] = {"schemas": _schemas()}
    if has_token:
        components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    info = {"title": "cemt", "version": __version__, "description": "How far to trust a machine translation."}
    return {"openapi": "3.1.0", "info": info, "paths": paths, "components": components}


def _schemas() -> dict[str, Any]:
    kinds = [messages.Health, messages.Problem, *(kind for _, *pair in _ROUTES.values() for kind in pair)]
    schemas = msgspec.json.schema_components(kinds, ref_template=_COMPONENT)[1]
    descriptions = tomllib.loads(files("cemt.service").joinpath("fields.toml").read_text(encoding="utf-8"))
    for kind, fields in descriptions.items():
        for name, field in schemas[kind]["properties"].items():
            field["description"] = fields.get(name, "")
    return schemas


def _body(kind: type, description: str, **more: Any) -> dict[str, Any]:
    schema = {"$ref": _COMPONENT.format(name=kind.__name__)}
    return {"description": description, "content": {"application/json": {"schema": schema, **more}}}
