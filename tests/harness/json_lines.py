"""Reads --json output more strictly than json.loads does, and holds it to the schema."""

import functools
import json

import fastjsonschema
import pytest

from .paths import SOURCE_DIR
from .traces import split_lines

SCHEMA_PATH = SOURCE_DIR / "doc" / "utrace.schema.json"


def _unique_members(pairs):
    members = dict(pairs)
    if len(members) != len(pairs):
        raise ValueError(f"repeated member in {[name for name, _ in pairs]}")
    return members


def _refuse_constant(name):
    raise ValueError(f"{name} is not JSON")


def parse_json(text):
    text.encode()  # Fails where the bytes were not UTF-8.
    return json.loads(text, object_pairs_hook=_unique_members, parse_constant=_refuse_constant)


@functools.cache
def _validator(only_type=None):
    schema = json.loads(SCHEMA_PATH.read_text())
    if only_type in schema["definitions"]:
        schema = {"definitions": schema["definitions"], **schema["definitions"][only_type]}
    return fastjsonschema.compile(schema)


def _validate(event):
    try:
        _validator()(event)
    except fastjsonschema.JsonSchemaException:
        if isinstance(event, dict):
            _validator(event.get("type"))(event)  # This names the key that is wrong.
        raise


def parse_json_lines(text):
    events = []
    for line in split_lines(text):
        try:
            events.append(parse_json(line))
            _validate(events[-1])
        except ValueError as error:
            pytest.fail(f"bad JSON, or not as in {SCHEMA_PATH.name}: {error}\n{line!a}", False)
    return events
