"""Holds requests and replies to Google's own descriptions of its APIs."""

import functools
import json
import re

from lab.image import discovery_documents

TYPES = {"string": str, "boolean": bool, "integer": int, "number": (int, float), "array": list}


def _methods_in(resource):
    yield from resource.get("methods", {}).values()
    for child in resource.get("resources", {}).values():
        yield from _methods_in(child)


@functools.cache
def _document(name):
    document = json.loads((discovery_documents() / f"{name}.json").read_bytes())
    paths = [
        ("/" + document["servicePath"] + method.get("flatPath", method["path"]), method)
        for method in _methods_in(document)
    ]
    return document, [(re.sub(r"\{\w+\}", "[^/:]+", path), method) for path, method in paths]


@functools.lru_cache(1000)
def _method(name, verb, path):
    for pattern, method in _document(name)[1]:
        if method["httpMethod"] == verb and re.fullmatch(pattern, path):
            return method
    return None


def _faults(value, schema, schemas, place):
    schema = schemas.get(schema.get("$ref"), schema)
    kind = schema["type"]
    if kind == "any":
        return
    if not isinstance(value, TYPES.get(kind, dict)):
        yield f"{place} must be {kind}"
    elif kind == "array":
        for item in value:
            yield from _faults(item, schema["items"], schemas, place + "[]")
    elif kind == "object":
        for key, item in value.items():
            inner = schema.get("properties", {}).get(key) or schema.get("additionalProperties")
            yield from _faults(item, inner, schemas, f"{place}.{key}") if inner else [
                f"{place} has no {key}"
            ]
    elif value not in schema.get("enum", [value]):
        yield f"{place} cannot be {value}"


def request_faults(name, request):
    document, method = _document(name)[0], _method(name, request.method, request.path)
    if not method:
        return ["there is no such method"]
    known = {**document["parameters"], **method.get("parameters", {})}
    faults = [f"there is no parameter {key}" for key in request.query if key not in known]
    if request.body and request.headers.get("Content-Type") != "application/json":
        faults.append("the body is not labelled as JSON")
    if "request" in method:
        faults += _faults(json.loads(request.body), method["request"], document["schemas"], "body")
    elif request.body:
        faults.append("the method takes no body")
    return faults


def reply_faults(name, request, reply):
    method = _method(name, request.method, request.path)
    schemas = _document(name)[0]["schemas"]
    return list(_faults(json.loads(reply.body), method["response"], schemas, "reply"))


def select(value, fields):
    """The part of a reply that a `fields` parameter, such as a,b/*/c(d,e), asks for."""
    if isinstance(value, list):
        return [select(item, fields) for item in value]
    chosen = {}
    for first, below, inside in re.findall(
        r"([\w*]+)(?:/([\w*/]+(?:\(.*?\))?)|\((.*?)\))?", fields
    ):
        for key in value if first == "*" else {first} & set(value):
            part = select(value[key], below or inside) if below or inside else value[key]
            chosen[key] = _merged(chosen.get(key), part)
    return chosen


def _merged(old, new):
    if not isinstance(old, dict):
        return new
    return {**old, **{key: _merged(old.get(key), item) for key, item in new.items()}}
