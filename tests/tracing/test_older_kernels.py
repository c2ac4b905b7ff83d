"""What a newer call does fast, utrace does without it too."""

import re

import pytest

from harness import build_probe, read_text, run, utrace_path, wait_until_nothing_is_left
from harness.turmoil import CALLS, LONG_TIMEOUT, marks_in, turmoil

MISSING = {
    "seccomp": ["seccomp"],
    "pidfd": ["pidfd_open", "pidfd_getfd"],
    "close_range": ["close_range"],
    "process_vm": ["process_vm_readv", "process_vm_writev"],
    "kcmp": ["kcmp"],
}
MISSING["all"] = [call for calls in MISSING.values() for call in calls]


def utrace_without(calls, *arguments):
    """The wrappers' own filters would turn ours off, so this insists on it."""
    kernel = [build_probe("without_map_query"), build_probe("with_failing_calls"), *calls, "--"]
    return run(*kernel, utrace_path(), "--seccomp-bpf", *arguments, timeout=LONG_TIMEOUT)


@pytest.mark.parametrize("missing", MISSING)
@pytest.mark.parametrize("way", ["threads", "processes", "execs"])
def test_all_reports_are_complete(way, missing, soak):
    count = 200 if soak else 6
    reports = ["-k", "--locks", "--sched", "--usdt=turmoil:mark", "--record=run", "-o", "log"]
    result = utrace_without(MISSING[missing], "-f", *CALLS, *reports, *turmoil(way, count))
    assert (result.check().stdout, result.stderr) == (f"marks: {count}\n", "")
    trace = read_text("log")
    assert marks_in(trace) == list(range(count))
    assert trace.count("turmoil:mark(") == count
    assert trace.count("(mark+") == 2 * count
    wait_until_nothing_is_left()


@pytest.mark.parametrize("missing", MISSING)
def test_children_that_are_not_shown_work(missing):
    options = [*CALLS, "--usdt=turmoil:mark"]
    result = utrace_without(MISSING[missing], *options, *turmoil("processes", 12)).check()
    assert (result.stdout, marks_in(result.stderr)) == ("marks: 12\n", [])
    wait_until_nothing_is_left()


def test_memory_reads_the_same_through_ptrace():
    def trace(*missing):
        options = ["-v", "-s999", "-e", "execve,openat,read,write", "-o", "log"]
        utrace_without(missing, *options, "head", "-c5000", "/etc/services", "/bin/sh").check()
        return re.sub(r"0x[0-9a-f]+", "0x", read_text("log"))

    assert trace(*MISSING["process_vm"]) == trace()


def test_child_that_cannot_be_handed_to_a_debugger_gets_a_hint():
    probe = build_probe("under_filter")
    result = utrace_without(["pidfd_getfd"], "-e", "chdir", probe, "traced-by-parent")
    assert "cannot be debugged under the seccomp filter; run with --no-seccomp-bpf" in result.stderr
    wait_until_nothing_is_left()
