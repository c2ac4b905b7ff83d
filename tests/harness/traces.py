"""Taking a trace's text apart: marked regions, processes and their pids."""

import re
from dataclasses import dataclass, field

from .table import NATIVE

# See probe.h.
MARKER_CALL = "afs_syscall" if NATIVE == "x86_64" else "nfsservctl"
_BEGIN, _END, _NOTE_PID = "0x7e570001", "0x7e570002", "0x7e570003"
_MARKER = re.compile(rf"\b{MARKER_CALL}\((?:\w+=)?(0x7e57000.), (?:\w+=)?(\w+)")

PID_PREFIX = re.compile(r"\[pid +(\d+)(?:<.*?>)?\] |(\d+)(?:<.*?>)? +")
_CALL_NAME = re.compile(r"\w+(?=\(| resumed>)|--- \w+|\+\+\+")
_UNFINISHED = " <unfinished ...>"
_RESUMED = re.compile(r".*?<\.\.\. \w+ resumed>")
_NEW_TASK = re.compile(r"\b(?:clone3?|v?fork)(?:\(| resumed>).*\) += ([1-9]\d*)")
_OWN_PID = re.compile(r"\b(?:set_tid_address|getpid)\(.*\) += ([1-9]\d*)")
_BESIDE_THE_TRACE = ["status", "stdout", "stderr"]


@dataclass
class Trace:
    # The lines of each process by its role; or all lines under one key, if they were not split.
    streams: dict = field(default_factory=dict)
    # Names for pids that are the same in every run: "pid 1.2" is the program's second child.
    roles: dict = field(default_factory=dict)

    @property
    def lines(self):
        """The lines of all processes, one process after the other."""
        streams = (lines for name, lines in self.streams.items() if name not in _BESIDE_THE_TRACE)
        return [line for lines in streams for line in lines]


def call_name(line):
    """The call or signal that a line is about."""
    match = _CALL_NAME.search(line)
    return match[0] if match else ""


def split_lines(text):
    # Not splitlines(), which would hide a stray control character.
    return text.removesuffix("\n").split("\n") if text else []


def split_by_pid(lines):
    """Sorts the lines of -f by process, without their prefixes, and rejoins interrupted calls.

    Lines that have no prefix go under None.
    """
    streams = {}
    for line in lines:
        prefix = PID_PREFIX.match(line)
        stream = streams.setdefault(prefix and int(prefix[1] or prefix[2]), [])
        text = line[prefix.end() :] if prefix else line
        resumed = _RESUMED.match(text)
        if resumed and stream and stream[-1].endswith(_UNFINISHED):
            text = stream.pop().removesuffix(_UNFINISHED) + text[resumed.end() :]
        stream.append(text)
    return streams


def marked_region(lines):
    """The lines between probe_begin() and probe_end(), or all if there is no probe_begin()."""
    markers = [match[1] if (match := _MARKER.search(line)) else None for line in lines]
    inside = _BEGIN not in markers
    region = []
    for line, marker in zip(lines, markers):
        if marker in (_BEGIN, _END):
            inside = marker == _BEGIN
        elif inside and not marker and f"<... {MARKER_CALL} resumed>" not in line:
            region.append(line)
    return region


def _matches(pattern, lines):
    return filter(None, map(pattern.search, lines))


def assign_roles(streams, tracer_pid):
    """Names the pids in STREAMS, which maps a pid, or None if it is unknown, to its lines."""
    roles = {tracer_pid: "tracer"}
    children = {
        pid: [int(match[1]) for match in _matches(_NEW_TASK, lines)]
        for pid, lines in streams.items()
    }

    def name_family(pid, role):
        if pid not in roles:
            roles[pid] = role
            for index, child in enumerate(children.get(pid, []), 1):
                name_family(child, f"{role}.{index}")

    def age(pid):
        return (pid < tracer_pid, pid)  # Pids wrap around.

    lines = [line for stream in streams.values() for line in stream]
    noted = [int(match[2], 0) for match in _matches(_MARKER, lines)]
    own = [int(match[1]) for match in _matches(_OWN_PID, streams.get(None, []))]
    shown = sorted(filter(None, streams), key=age)
    founders = 0
    for pid in [*own[:1], *shown, *noted, *children.get(None, [])]:
        if pid and pid not in roles:
            founders += 1
            name_family(pid, f"pid {founders}")
    return roles


def whole_trace(text, tracer_pid):
    """All lines in their order."""
    lines = split_lines(text)
    return Trace({"trace": marked_region(lines)}, assign_roles(split_by_pid(lines), tracer_pid))


def trace_by_process(streams, tracer_pid):
    roles = assign_roles(streams, tracer_pid)
    named = {roles.get(pid, "no pid"): marked_region(lines) for pid, lines in streams.items()}
    return Trace(named, roles)
