"""docs/cluster.schema.json says what the cluster file's reader does."""

import json
import re

import jsonschema
import pytest
import yaml
from lab.admin import PROJECT

SCHEMA = json.loads((PROJECT / "docs/cluster.schema.json").read_text())


def resolved(schema):
    return resolved(SCHEMA["$defs"][schema["$ref"].split("/")[-1]]) if "$ref" in schema else schema


def samples(schema, wrap=lambda value: value):
    """For each key that the schema has: the key, its schema, and a way to put it into a file."""
    schema = resolved(schema)
    for choice in schema.get("anyOf", []):
        yield from samples(choice, wrap)
    properties = schema.get("properties", {})
    kind = properties.get("type", {}).get("examples", [None])[0]
    for key, inner in properties.items():

        def put(value, key=key):
            return wrap({**({"type": kind} if kind else {}), key: value})

        yield key, resolved(inner), put
        yield from samples(inner, put)


def test_it_has_every_key_that_is_read():
    sources = [*PROJECT.glob("manifest/parse*.cc"), PROJECT / "manifest/built_in.cc"]
    calls = r"\b(?:read|get|text|list|read_mode|read_choice<\w+>|parse_\w+)\((?:\w+, )?\"(\w+)\""
    read = {key for source in sources for key in re.findall(calls, source.read_text())}
    assert len(read) > 80 and read - {"password"} <= {key for key, _, _ in samples(SCHEMA)}


def test_every_key_that_it_has_is_read_with_that_type(admin):
    for key, schema, put in {key: (key, *rest) for key, *rest in samples(SCHEMA)}.values():
        is_typed = schema.get("type") in (["integer", "null"], ["boolean", "null"])
        cluster = {"controller": None, **put("many")}
        admin.write("c.yaml", cluster)
        output = admin.bundle("check", "--cluster", "c.yaml", status=None).output
        assert f"has no key {key}" not in output
        assert is_typed == bool(re.search(f"{key} (must be a whole|is neither true)", output)), key


@pytest.mark.parametrize("file", sorted(PROJECT.glob("examples/*/cluster.yaml")), ids=str)
def test_the_examples_are_valid_and_a_misspelt_key_is_not(file):
    cluster = yaml.safe_load(file.read_text())
    jsonschema.validate(cluster, SCHEMA)
    cluster["nodesets"][0]["zoen"] = "a"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(cluster, SCHEMA)
