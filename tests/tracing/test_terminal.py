"""On a real terminal, under a shell with job control."""

import re

import pytest

from harness import (
    run,
    state_of,
    utrace_path,
    wait_for_exit,
    wait_until,
    wait_until_blocked_in,
    wait_until_nothing_is_left,
)
from harness.terminal import Terminal


class Shell(Terminal):
    def __init__(self, **environment):
        super().__init__("bash", "--norc", "--noediting", "+o", "history", **environment)

    def start_cat(self, options):
        self.type(f"$U {options} sh -c 'echo pid $$; exec cat'\n")
        pid = int(re.findall(r"pid (\d+)\r", self.expect(r"pid \d+\r"))[-1])
        wait_until_blocked_in(pid, "read")
        return pid

    def status(self):
        self.expect("prompt> ")
        self.type("echo status $?\n")
        return int(re.findall(r"status (\d+)", self.expect(r"status \d+\r"))[-1])


each_layout = pytest.mark.parametrize("options", ["", "-e read", "-o log", "-o log -e read"])


@each_layout
def test_ctrl_c(options):
    shell = Shell()
    pid = shell.start_cat(options)
    shell.type("\x03")
    assert shell.status() == 130
    wait_for_exit(pid)


@each_layout
def test_ctrl_z_and_fg(options):
    shell = Shell()
    pid = shell.start_cat(options)
    shell.type("\x1a")
    shell.expect("Stopped")
    wait_until(lambda: state_of(pid) in "tT", "the program to stop")
    shell.expect("prompt> ")
    shell.type("fg\n")
    wait_until(lambda: state_of(pid) == "S", "the program to go on")
    shell.type("echoed\n\x04")
    assert shell.status() == 0


@pytest.mark.parametrize("calls", [[], ["-e", "read"]])
def test_timeout_ends_both(calls):
    run("timeout", "0.2", utrace_path(), *calls, "sleep", "100").check(124)
    wait_until_nothing_is_left()


@pytest.mark.parametrize(
    ("options", "hinted"),
    [("", True), ("-e chdir", True), ("-f", False), ("-q", False), ("-o log", False)],
)
def test_hint_at_children_that_were_not_shown(options, hinted):
    shell = Shell()
    shell.type(f"$U {options} sh -c '/bin/true; :'\n")
    assert ("-f traces them too" in shell.expect("prompt> ")) == hinted


@pytest.mark.parametrize(
    ("environment", "colored"),
    [({"TERM": "xterm"}, True), ({"TERM": "xterm", "NO_COLOR": "1"}, False), ({}, False)],
)
def test_color_is_automatic(environment, colored):
    shell = Shell(**environment)
    shell.type("$U -e exit_group true\n")
    assert ("\033[33mexit_group" in shell.expect("exited with")) == colored
