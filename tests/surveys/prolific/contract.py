"""Prolific's own OpenAPI file, as a judge of requests and replies."""

import gzip
import json
import re

import yaml
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from tests.support.install import SHARED

OPENAPI_FILE = SHARED / "data/prolific_api/openapi.yaml.gz"


class Contract:
    def __init__(self):
        document = yaml.load(gzip.decompress(OPENAPI_FILE.read_bytes()), yaml.CSafeLoader)
        self.paths = document["paths"]
        schemas = document["components"]["schemas"]
        # A mistake in the file: a filter must fit just one of four shapes, which overlap so that none can.
        schemas["FilterListResultsItem"]["anyOf"] = schemas["FilterListResultsItem"].pop("oneOf")
        self.schemas = {name: as_json_schema(schema) for name, schema in schemas.items()}
        self.closed_schemas = {name: with_closed_parts(schema) for name, schema in self.schemas.items()}

    def operation(self, exchange):
        """Its name and its description. A fixed path comes before one with a placeholder."""
        for path in sorted(self.paths, key=lambda path: path.count("{")):
            if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", path), exchange.path):
                return f"{exchange.method} {path}", self.paths[path].get(exchange.method.lower())
        return f"{exchange.method} {exchange.path}", None

    def faults(self, exchange):
        name, operation = self.operation(exchange)
        if operation is None:
            return [f"{name}: no such operation"]
        found = [*self.request_faults(exchange, operation), *self.reply_faults(exchange, operation)]
        return [f"{name}: {fault}" for fault in found]

    def request_faults(self, exchange, operation):
        if operation.get("security") and not exchange.has_token:
            yield "no token"
        parameters = {one["name"]: one for one in operation.get("parameters", []) if one["in"] == "query"}
        query_schema = {
            "properties": {name: one["schema"] for name, one in parameters.items()},
            "required": [name for name, one in parameters.items() if one.get("required")],
        }
        yield from self.schema_faults(
            "query", {name: typed(text) for name, text in exchange.query.items()}, query_schema
        )
        if "requestBody" in operation:
            yield from self.schema_faults("body", exchange.body, json_schema_in(operation["requestBody"]))
        elif exchange.body is not None:
            yield "a body that it does not take"

    def reply_faults(self, exchange, operation):
        described = operation["responses"].get(str(exchange.status))
        if described is None:
            yield f"a reply with status {exchange.status}"
        elif "content" in described:
            reply = json.loads(exchange.reply)
            yield from self.schema_faults("reply", reply, json_schema_in(described), may_add_keys=True)

    def schema_faults(self, part, value, schema, may_add_keys=False):
        """The file allows any further key, and so would pass one that we had misspelt. A request may have none."""
        if may_add_keys:
            root = as_json_schema(schema) | {"components": {"schemas": self.schemas}}
        else:
            root = closed(with_closed_parts(as_json_schema(schema))) | {"components": {"schemas": self.closed_schemas}}
        for error in Draft202012Validator(root).iter_errors(value):
            cause = best_match([error])
            yield f"{part}{cause.json_path[1:]}: {cause.message}"


def json_schema_in(described):
    return described["content"]["application/json"]["schema"]


def typed(text):
    return json.loads(text) if re.fullmatch(r"true|false|\d{1,9}", text) else text


def as_json_schema(schema):
    """OpenAPI 3.0 says `nullable` where JSON Schema has the type null."""
    if isinstance(schema, list):
        return [as_json_schema(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    converted = {key: as_json_schema(part) for key, part in schema.items() if key != "nullable"}
    return {"if": {"type": "null"}, "else": converted} if schema.get("nullable") else converted


def closed(schema):
    return schema | {"unevaluatedProperties": False}


def with_closed_parts(schema):
    """No object inside it may have a key that is not described."""
    if isinstance(schema, list):
        return [with_closed_parts(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    parts = {key: with_closed_parts(part) for key, part in schema.items()}
    if "properties" in parts:
        parts["properties"] = {name: closed(part) for name, part in parts["properties"].items()}
    if parts.get("type") == "array":
        parts["items"] = closed(parts["items"])
    return parts
