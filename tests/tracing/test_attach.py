"""-p: attaching, leaving, and never harming the target."""

import os
import re
import signal

import pytest

from harness import (
    ABIS,
    NATIVE,
    build_probe,
    children_of,
    native_call,
    start,
    start_utrace,
    state_of,
    threads_of,
    tracer_of,
    utrace,
    wait_for_state,
    wait_for_text,
    wait_until_blocked_in,
)


def attach(target, *options):
    tracer = start_utrace(*options, "-p", target.pid)
    tracer.wait_for_stderr(f"Process {target.pid} attached")
    return tracer


def interrupt(tracer):
    tracer.send_signal(signal.SIGINT)
    return tracer.wait().check(-signal.SIGINT).stderr


def start_cat():
    target = start("cat")
    wait_until_blocked_in(target.pid, "read")
    return target


def test_ctrl_c_detaches_and_the_target_goes_on():
    target = start_cat()
    tracer = attach(target)
    tracer.wait_for_stderr(r"read\(0")
    assert re.search(r"read\(0.*Process \d+ detached\n <detached \.\.\.>\n$", interrupt(tracer))
    assert not tracer_of(target.pid)
    target.send("alive\n")
    target.wait_for_stdout("alive")


def test_ctrl_c_prints_the_summary():
    target = start_cat()
    tracer = attach(target, "-c")
    target.send("one\n")
    target.wait_for_stdout("one")
    wait_until_blocked_in(target.pid, "read")
    wait_for_state(target.pid, "S")
    table = interrupt(tracer)
    assert re.search(r" 1 +write\n", table)
    assert re.search(r"^100\.00 .* total\n\Z", table, re.M)


def test_utrace_ends_with_its_target_and_status_0():
    target = start("sh", "-c", "read x; exit 7")
    wait_until_blocked_in(target.pid, "read")
    tracer = attach(target)
    target.send("\n")
    assert tracer.wait().check(0).stderr.endswith("+++ exited with 7 +++\n")
    target.wait().check(7)


@pytest.mark.parametrize("follow", [False, True])
def test_threads_are_taken_only_with_f(follow):
    target = start(build_probe("lives"), "three-threads")
    target.wait_for_stdout("ready")
    tracer = attach(target, *(["-f"] if follow else []))
    traced = [tid for tid in threads_of(target.pid) if tracer_of(tid)]
    assert len(traced) == (3 if follow else 1)
    messages = interrupt(tracer)
    assert ("attached with 3 threads" in messages) == follow
    assert messages.count(" detached\n") == len(traced)
    assert not any(tracer_of(tid) for tid in threads_of(target.pid))


@pytest.mark.parametrize("attempt", range(10))
def test_threads_born_during_the_attach_are_taken(attempt):
    target = start(build_probe("lives"), "relay")
    target.wait_for_stdout("ready")
    tracer = attach(target, "-f", "-e", "chdir,read")
    # Only a thread that a traced one made is announced, so the tracer has caught up with the relay.
    tracer.wait_for_stderr(rf"Process (?!{target.pid} )\d+ attached")
    target.send("x")
    assert 'chdir("/last-of-the-relay"' in tracer.wait().check().stderr


@pytest.mark.parametrize("abi", ABIS)
def test_epoll_wait_survives_attach_and_detach(abi):
    target = start(build_probe("lives", abi=abi), "serve")
    for _ in range(5):
        wait_until_blocked_in(target.pid, "epoll_wait") if abi == NATIVE else None
        wait_for_state(target.pid, "S")
        tracer = attach(target)
        tracer.wait_for_stderr(r"epoll_p?wait\(")
        interrupt(tracer)
    target.close_stdin()
    target.wait().check()


@pytest.mark.parametrize("abi", ABIS)
def test_epoll_wait_survives_a_detach_at_its_entry(abi):
    target = start(build_probe("lives", abi=abi), "serve")
    wait_for_state(target.pid, "S")
    tracer = attach(target, "-e", f"inject={native_call('epoll_wait')}:delay_enter=1000s")
    tracer.wait_for_stderr(r"epoll_p?wait\(")
    interrupt(tracer)
    wait_for_state(target.pid, "S")
    target.close_stdin()
    target.wait().check()


def test_stopped_target_stays_stopped():
    target = start_cat()
    target.send_signal(signal.SIGSTOP)
    wait_for_state(target.pid, "T")
    tracer = attach(target)
    tracer.wait_for_stderr("--- stopped by SIGSTOP ---")
    interrupt(tracer)
    wait_for_state(target.pid, "T")
    target.send_signal(signal.SIGCONT)
    target.send("alive\n")
    target.wait_for_stdout("alive")


def test_detach_does_not_wait_for_a_leader_that_has_exited():
    target = start(build_probe("lives"), "outlive-leader")
    wait_until_blocked_in(target.pid, "read")
    tracer = attach(target, "-f")
    target.send("x")
    target.wait_for_stdout("ready")
    interrupt(tracer)
    target.send("x")
    target.wait().check(6)


def test_sleep_is_named_as_resumed():
    target = start("sleep", "100")
    wait_until_blocked_in(target.pid, "clock_nanosleep")
    tracer = attach(target)
    tracer.wait_for_stderr(r"restart_syscall\(<\.\.\. resuming interrupted clock_nanosleep \.\.\.>")


@pytest.mark.parametrize("separator", [",", " ", "\n"])
def test_several_pids(separator):
    targets = [start_cat(), start_cat()]
    tracer = start_utrace("-o", "log", "-p", separator.join(str(t.pid) for t in targets))
    for target in targets:
        wait_for_text("log", rf"^{target.pid} +read\(0")
    interrupt(tracer)


def test_already_traced():
    target = start_cat()
    first = attach(target)
    message = utrace("-p", target.pid).check(1).stderr
    assert f"Process {target.pid} is already being traced by pid {first.pid}\n" in message


def test_dead_pid():
    target = start("true")
    target.wait()
    message = utrace("-p", target.pid).check(1).stderr
    assert message.endswith(f": attach: ptrace(PTRACE_SEIZE, {target.pid}): No such process\n")
    assert message.count("\n") == 1


def test_forbidden_pid_gets_a_line_with_the_reason():
    if os.geteuid() == 0:
        target, reason = start("cat", root=True), "may be owned by a different user"
    else:
        script = "import ctypes; ctypes.CDLL(None).prctl(4, 0); input()"
        target, reason = start("python3", "-c", script), "undumpable"
    wait_for_state(target.pid, "S")
    message = utrace("-p", target.pid).check(1).stderr
    assert re.fullmatch(rf".*PTRACE_SEIZE, {target.pid}\): Operation not permitted\n.*\n", message)
    assert reason in message
    assert state_of(target.pid) == "S"


def test_a_detach_does_not_cut_a_write_short():
    unread, written = os.pipe()
    command = ["bash", "-c", f'exec "$0" one-write 0 2>&{written}', build_probe("timed_wait")]
    tracer = start_utrace("-o", "trace", "-I1", *command, pass_fds=[written])
    os.close(written)
    wait_for_text("trace", r"write\(2, ")
    (pid,) = children_of(tracer.pid)
    wait_until_blocked_in(pid, "write")
    interrupt(tracer)
    with open(unread, "rb") as pipe:
        assert pipe.read() == bytes(1 << 22)
