"""--json as other tools meet it. The harness holds every test's JSON to the schema."""

import json
import os
import re
from pathlib import Path

import jsonschema
import pytest

from harness import SCHEMA_PATH, SOURCE_DIR, parse_json_lines, read_text, run, utrace

SCHEMA = json.loads(SCHEMA_PATH.read_text())
CALL = {"type": "syscall", "pid": 1, "time_us": 1, "name": "a", "args": {}, "ret": 0}
PYTHON = ["/usr/bin/python3", "-ISc"]


def to_bytes(text):
    return b"".join(
        bytes([ord(c) - 0xF700]) if 0xF780 <= ord(c) <= 0xF7FF else c.encode() for c in text
    )


def through_jq(path):
    return parse_json_lines(run("jq", "-c", ".", path).check().stdout)


def test_a_second_validator_accepts_the_schema_and_a_run():
    jsonschema.Draft7Validator.check_schema(SCHEMA)
    script = "trap : USR1; kill -USR1 $$; cd /missing; (exit 3)"
    utrace("--json", "-fCkYniy", "-o", "out", "sh", "-c", script)
    events = parse_json_lines(read_text("out"))
    assert {event["type"] for event in events} == {"syscall", "signal", "exit", "summary"}
    validator = jsonschema.Draft7Validator(SCHEMA)
    for event in events:
        validator.validate(event)


@pytest.mark.parametrize(
    "event",
    [
        CALL,
        CALL | {"duration_ns": 1, "surprise": 1},
        CALL | {"duration_ns": 1, "args": {"a": [{"b": 2**53}]}},
        CALL | {"duration_ns": 1, "type": "unheard_of"},
        {"type": "exit", "pid": 1, "time_us": 1},
    ],
)
def test_the_schema_is_strict(event):
    parse_json_lines(json.dumps(CALL | {"duration_ns": 1}))
    with pytest.raises(pytest.fail.Exception):
        parse_json_lines(json.dumps(event))


def test_every_type_is_listed_and_documented():
    listed = {choice["$ref"].split("/")[-1] for choice in SCHEMA["anyOf"]}
    defined = {
        name for name, part in SCHEMA["definitions"].items() if "type" in part.get("required", [])
    }
    page = (SOURCE_DIR / "doc" / "json.md").read_text()
    assert listed == defined
    types = [SCHEMA["definitions"][name]["properties"]["type"] for name in listed]
    names = {name for each in types for name in each.get("enum") or [each["const"]]}
    assert names <= set(re.findall(r"^\| `(\w+)` \|", page, re.MULTILINE))


def test_structs_are_objects_and_flags_are_arrays():
    script = "import os; os.fstat(os.open('a', os.O_RDWR | os.O_CREAT)); os.mkdir('a')"
    utrace("--json", "-o", "out", "-P", "a", "-P", Path("a").resolve(), *PYTHON, script)
    opened, stat, failed = through_jq("out")[:3]
    assert opened["args"]["flags"] == ["O_RDWR", "O_CREAT", "O_CLOEXEC"]
    assert stat["args"]["statbuf"]["st_size"] == 0
    assert (failed["name"], failed["ret"], failed["errno"]) == ("mkdir", -1, "EEXIST")


@pytest.mark.parametrize(
    ("child", "status"),
    [
        ("exit 3", {"value": 768, "state": "exited", "status": 3}),
        ("kill -TERM $$", {"value": 15, "state": "killed", "signal": "SIGTERM"}),
    ],
)
def test_a_wait_status_is_an_object(child, status):
    utrace("--json", "-o", "log", "-ze", "wait4", "sh", "-c", f"sh -c '{child}'; true").check()
    calls = [row for row in parse_json_lines(read_text("log")) if row["type"] == "syscall"]
    assert [call["args"]["status"] for call in calls] == [status]


def test_any_bytes_survive_jq():
    data = bytes(range(256)) + "é\uf7ff\U0001f600\u2028".encode() + b"\xed\xa0\x80\xc0\x80\xe2\x82"
    script = f"import os; os.write(os.open('{os.devnull}', os.O_WRONLY), {data!r})"
    utrace("--json", "-o", "out", "-s", "999", "-e", "write", *PYTHON, script).check()
    assert to_bytes(through_jq("out")[0]["args"]["buf"]) == data


@pytest.mark.parametrize("offset", [2**53 - 1, 2**53 + 1, 2**63 - 1, -(2**53) - 1])
def test_large_integers_survive_jq(offset):
    script = f"import os; os.lseek(99, {offset}, 0)"
    utrace("--json", "-o", "out", "-e", "lseek", "-e", "trace-fds=99", *PYTHON, script)
    assert int(through_jq("out")[0]["args"]["offset"]) == offset


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ("-e inject=chdir:retval=-1 --json", "Inadvertent injection"),
        ("--json -F", "deprecated"),
        ("--json -c -T", "has no effect"),
        ("--json --tips", "Tip: "),
        ("--json -d", "exit"),
        ("--json -A -F -o /dev/stderr", "deprecated"),
    ],
)
def test_messages_on_stderr_are_objects(options, text):
    # Only its owner may open the harness's stderr again.
    result = utrace(*options.split(), "sh", "-c", "(:)", root="/dev/stderr" in options)
    events = parse_json_lines(result.check().stderr)
    assert any(text in event["text"] for event in events if event["type"] == "message")


def test_a_fatal_message_is_an_object():
    result = utrace("--json", "/missing")
    [message] = parse_json_lines(result.stderr)
    assert result.status == 1
    assert message["fatal"]
    assert "No such file" in message["text"]


def test_messages_stay_text_when_the_json_goes_elsewhere():
    result = utrace("--json", "-F", "-o", "out", "true").check()
    assert re.fullmatch(r"\S+: option -F is deprecated.*\n", result.stderr)
