"""The first process of a pid namespace, and a /proc that shows another namespace than ours."""

import re
import signal

import pytest

from harness import build_probe, read_text, run, utrace, utrace_path
from harness.markers import marker_lives
from harness.processes import NO_LEAK_CHECK

# /proc stays that of the outer namespace.
FOREIGN_PROC = ["unshare", "-pf", "--kill-child"]


@pytest.mark.parametrize("calls", [[], ["-e", "connect"]])
@pytest.mark.parametrize(
    ("fault", "number"),
    [
        ("address", signal.SIGSEGV),
        ("thread", signal.SIGSEGV),
        ("illegal", signal.SIGILL),
        ("breakpoint", signal.SIGTRAP),
        ("seccomp", signal.SIGSYS),
    ],
)
def test_a_first_process_dies_of_its_fault(fault, number, calls):
    probe = build_probe("first_process")
    run(probe, fault, root=True).check(128 + number)
    utrace("-f", "-o", "log", *calls, probe, fault, root=True).check(128 + number)
    assert f"+++ killed by {number.name}" in read_text("log")


def test_names_and_paths_with_a_foreign_proc():
    traced = [utrace_path(), "-f", "-Y", "-y", "-e", "read", "-o", "log", "head", "/etc/passwd"]
    run(*FOREIGN_PROC, *traced, root=True).check()
    assert re.search(r"^\d+<head> read\(3</etc/passwd>", read_text("log"), re.M)


def test_markers_and_stacks_with_a_foreign_proc():
    traced = [utrace_path(), "-k", "-e", "none", "--usdt=test:*", "-o", "log"]
    run(*FOREIGN_PROC, *traced, marker_lives(), "family", root=True).check()
    assert re.search(r"test:hit.*\n > .*marker_lives", read_text("log"))


@pytest.mark.parametrize("options", [[], ["-f", "-e", "chdir"]])
def test_a_command_that_is_the_first_of_a_new_namespace(options):
    command = ["unshare", "-p", utrace_path(), *options, "sh", "-c", "cd /; echo $$"]
    result = run(*command, root=True, env=NO_LEAK_CHECK)
    assert result.check().stdout == "1\n"
    assert 'chdir("/")' in result.stderr
