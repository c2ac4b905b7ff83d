"""Running tests/probes/turmoil.c under each kind of report, and counting what was shown."""

import json
import re
from pathlib import Path

from .markers import SDT_FLAGS
from .probes import build_probe

# A run of `make soak` on a busy machine.
LONG_TIMEOUT = 1200

REPORTS = {
    "text": [],
    "stacks": ["-k"],
    "record": ["--record=run"],
    "json": ["--json"],
    "summary": ["-C"],
    "locks": ["--locks"],
    "sched": ["--sched"],
    "usdt": ["--usdt=turmoil:*"],
}
CALLS = ["-e", "chdir,futex"]
LAYOUTS = {"filtered": CALLS, "unfiltered": [*CALLS, "--no-seccomp-bpf"]}


def turmoil(way, *counts):
    return [build_probe("turmoil", *SDT_FLAGS), way, *counts]


def marks_in(trace):
    """The numbers of the marked calls that a text or JSON trace shows, in ascending order."""
    return sorted(int(number) for number in re.findall(r'"/mark/(\d+)"', trace))


def assert_lines_are_whole(trace):
    """Each call that begins in the trace ends in it, once."""
    if trace.startswith("{"):
        assert all("type" in json.loads(line) for line in trace.splitlines())
    else:
        ends = re.findall(
            r"(?:chdir\(\S*(?: /\* not captured \*/)?|<\.\.\. chdir resumed>)\) += ", trace
        )
        assert len(ends) == trace.count("chdir(")


def files_of_threads(prefix):
    return "".join(path.read_text() for path in Path().glob(f"{prefix}.*"))
