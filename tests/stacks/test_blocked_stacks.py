"""Stacks of calls that have not returned: after attaching, and on a terminal."""

import re
import signal
from pathlib import Path

import pytest

from harness import (
    NATIVE,
    build_probe,
    native_call,
    start,
    start_utrace,
    syscall_numbers,
    threads_of,
    utrace,
    wait_for_text,
    wait_until,
)
from tracing.test_terminal import Shell

CALLS = ["flock", "pause", "read"]
ALL_SHOWN = r"(?s)(stuck_in_.*){3}"


@pytest.fixture
def program():
    return build_probe("stack_weights", "-O0", "-pthread")


@pytest.fixture
def hung(program):
    target = start(program, "hang")
    wait_until(lambda: len(set(blocked_calls(target.pid).values()) - {None}) == 3, "a hang")
    return target


def blocked_calls(pid):
    def call_of(tid):
        number = Path(f"/proc/{tid}/syscall").read_text().split()[0]
        return {str(syscall_numbers(NATIVE)[native_call(call)]): call for call in CALLS}.get(number)

    return {tid: call_of(tid) for tid in threads_of(pid)}


def stuck_stacks(trace):
    """The line above each stack that has a stuck_in_ function, and the call that this names."""
    return re.findall(r"(?m)^(?! > )(.*?)\r?\n(?: > .*\n)*? > .*\(stuck_in_([a-z]+)\+", trace)


@pytest.mark.parametrize("to_file", [False, True])
def test_attach_shows_every_thread(hung, to_file):
    expected = blocked_calls(hung.pid)
    tracer = start_utrace("-f", "-k", *["-o", "trace"] * to_file, "-p", hung.pid)
    if to_file:
        wait_for_text(Path("trace"), ALL_SHOWN)
    else:
        tracer.wait_for_stderr(ALL_SHOWN)
    hung.send("x")
    stderr = tracer.wait().check().stderr
    trace = Path("trace").read_text() if to_file else stderr

    stacks = stuck_stacks(trace)
    assert len(stacks) == 3
    for line, call in stacks:
        tid = re.fullmatch(
            rf"(?:\[pid +)?(\d+)\]? +{native_call(call)}\(.* <unfinished \.\.\.>", line
        )[1]
        assert expected[int(tid)] == call
    assert re.search(r'<\.\.\. read resumed>, "x", 1\) += 1\n(?! > )', trace)


def test_attach_with_a_file_for_each_thread(hung):
    expected = blocked_calls(hung.pid)
    start_utrace("-ff", "-k", "-o", "trace", "-p", hung.pid)
    for tid, call in expected.items():
        wait_for_text(Path(f"trace.{tid}"), rf"(?s)^{native_call(call)}\(.*stuck_in_{call}")


def test_replay_of_an_attach(hung):
    tracer = start_utrace("-f", "-k", "--record=run", "-o", "live", "-p", hung.pid)
    wait_for_text(Path("live"), ALL_SHOWN)
    tracer.send_signal(signal.SIGINT)
    tracer.wait()
    utrace("--replay=run", "-k", "-o", "replayed").check()
    assert Path("replayed").read_text() == Path("live").read_text()
    assert sorted(call for _, call in stuck_stacks(Path("live").read_text())) == CALLS


def test_terminal_shows_calls_that_block(program):
    shell = Shell()
    shell.type(f"$U -f -k -e flock,{native_call('pause')},read {program} hang\n")
    shown = shell.expect(r"(?s)(stuck_in_.*){4}")
    shell.type("\n")
    shown += shell.expect("prompt> ")

    # The fourth is that of a flock that returns at once.
    stacks = [(line, call) for line, call in stuck_stacks(shown) if not line.endswith("= 0")]
    assert sorted(call for _, call in stacks) == CALLS
    for line, function in stacks:
        call = native_call(function)
        tid, rest = re.fullmatch(r"\[pid +(\d+)\] (.*)", line).groups()
        assert re.fullmatch(rf"<\.\.\. {call} still blocked>|{call}\(.* <unfinished \.\.\.>", rest)
        assert re.search(rf"\[pid +{tid}\] {call}\(", shown)


def test_only_a_terminal_shows_them():
    trace = utrace("-k", "-e", "clock_nanosleep", "sleep", "1.2").check().stderr
    assert re.match(r"clock_nanosleep\(.*\) = 0\n > ", trace)
