"""Running utrace with its BPF engine, which takes root."""

import json
import re

import pytest

from .processes import run
from .tracers import start_utrace, utrace
from .users import as_ordinary_user
from .waiting import read_text

ENGINES = ["--fast", "--no-stop"]
both_engines = pytest.mark.parametrize("engine", ENGINES)


def traced_by(engine, *arguments, status=0, **options):
    """The trace of a command that the ordinary user runs. ENGINE is None for ptrace."""
    arguments = [*filter(None, [engine]), *as_ordinary_user(), "-o", "trace", *arguments]
    result = utrace(*arguments, root=True, **options).check(status)
    assert result.stderr == ""
    return read_text("trace")


def attach_with(engine, pid, *arguments, **options):
    tracer = start_utrace(engine, *arguments, "-p", pid, root=True, **options)
    tracer.wait_for_stderr("attached")
    return tracer


def lost_in(trace, what="calls"):
    return sum(map(int, re.findall(rf"--- lost (\d+) {what}", trace)))


def programs_of(pid):
    """The ids of the BPF programs that a process has loaded."""
    infos = run("sh", "-c", f"cat /proc/{pid}/fdinfo/*", root=True).stdout
    return set(map(int, re.findall(r"prog_id:\s*(\d+)", infos)))


def is_loaded(program):
    return "id" in json.loads(run("bpftool", "-j", "prog", "show", "id", program, root=True).stdout)


WAYS = ["ptrace", "--fast", "--no-stop", "replay"]


def asked(way, options, command, status=0, recorded_with=(), **run_options):
    """What a report says of a command: under one of the engines, or on a recording."""
    if way == "replay":
        utrace("-f", "--record=run", *recorded_with, *command, **run_options).check(status)
        result = utrace("--replay=run", *options, root=True).check()
        assert result.stderr == ""
        return result.stdout
    engine = [] if way == "ptrace" else [way]
    arguments = [*engine, *as_ordinary_user(), "-o", "trace", *options, *command]
    utrace(*arguments, root=True, **run_options).check(status)
    return read_text("trace")
