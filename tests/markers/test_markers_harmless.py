"""A program whose markers are traced goes on as it would have, during the trace and after it."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness import (
    ABIS,
    build_probe,
    parse_json_lines,
    read_text,
    start,
    start_utrace,
    threads_of,
    tracer_of,
    utrace,
    wait_for_state,
    wait_for_text,
    wait_until,
    wait_until_nothing_is_left,
)
from harness.markers import BREAKPOINT, SDT_FLAGS, marker_library, marker_lives

ALONE = ["-qq", "-e", "trace=none", "-e", "signal=none", "--usdt=test:hit"]
CLEAN, PATCHED = "clean, semaphore 0", "patched, semaphore 1"
with_and_without_filter = pytest.mark.parametrize("mode", ["--seccomp-bpf", "--no-seccomp-bpf"])


def numbers(result):
    return [int(number) for number in re.findall(r"test:hit\((\d+)\)", result.stderr)]


@with_and_without_filter
@pytest.mark.parametrize("build", [{}, {"static": True}, {"abi": "i386"}], ids=str)
def test_threads_and_children_followed_or_not(mode, build):
    result = utrace(*ALONE, mode, marker_lives(**build), "family").check()
    assert numbers(result) == [1, 8, 5]
    assert result.stdout == f"fork: {CLEAN}\nexec: {CLEAN}\nparent: {PATCHED}\nexec: {PATCHED}\n"

    result = utrace(*ALONE, mode, "-f", marker_lives(**build), "family").check()
    assert numbers(result) == [1, 2, 3, 4, 5, 8, 5]
    assert result.stdout.count(PATCHED) == 4


def test_detaching_at_execve():
    result = utrace(*ALONE, "-f", "-b", "execve", marker_lives(), "family").check()
    assert numbers(result) == [1, 2, 3, 4, 8]
    assert result.stdout.count(f"exec: {CLEAN}") == 2


@with_and_without_filter
@pytest.mark.parametrize("abi", ABIS)
def test_its_own_sigtrap_is_caught_blocked_ignored_and_fatal_as_ever(mode, abi):
    result = utrace(*ALONE, mode, "-e", "signal=TRAP", marker_lives(abi=abi), "own_traps")
    assert result.check(-signal.SIGTRAP).stdout == "all reached\n"
    assert numbers(result) == [105, 105, 1, 2, 105, 110, 3, 4, 6]
    assert result.stderr.count("--- SIGTRAP") == 6


@with_and_without_filter
@pytest.mark.parametrize("follow", ["-f", "-T"])
def test_its_handler_survives_threads_that_block_sigtrap(mode, follow):
    utrace("-o", "/dev/null", *ALONE, mode, follow, marker_lives(), "contested_traps").check()


def start_busy(*arguments):
    target = start(marker_lives(), "busy", *arguments)
    target.wait_for_stdout("ready")
    return target


def ask(process, letter):
    process.send(letter)
    return process.wait_for_stdout(f"(?m)^{letter}: (.*)\n")[1]


def ask_again(process):
    """For a state that is about to change. The answer may be that to an earlier question."""
    process.send("q")
    return process.wait_for_stdout(r"(?s).*\nq: ([^\n]*)\n")[1]


def attach(target, *options, **keywords):
    Path("trace").unlink(missing_ok=True)
    tracer = start_utrace("-o", "trace", "--usdt=test:*", *options, "-p", target.pid, **keywords)
    tracer.wait_for_stderr("attached")
    return tracer


def address_of_marker(target):
    (site,) = parse_json_lines(utrace("--json", f"--usdt-list={marker_lives()}").stdout)
    return int(read_text(f"/proc/{target.pid}/maps").split("-")[0], 16) + int(site["address"], 16)


def wait_until_patched(target, address):
    with open(f"/proc/{target.pid}/mem", "rb") as memory:
        wait_until(
            lambda: os.pread(memory.fileno(), len(BREAKPOINT), address) == BREAKPOINT,
            "the breakpoint",
        )


def finish(target, state=CLEAN):
    assert [tid for tid in threads_of(target.pid) if tracer_of(tid)] == []
    assert ask(target, "z") == state
    target.close_stdin()
    target.wait().check()


@pytest.mark.parametrize("follow", ["-f", "-T"])
def test_every_signal_that_ends_utrace_leaves_busy_threads_unharmed(follow):
    target = start_busy()
    address = address_of_marker(target)
    for letter, name in zip("abcdefg", ["INT", "TERM", "HUP", "PIPE", "USR1", "ABRT", "RTMIN"]):
        tracer = attach(target, follow, "-e", "none")
        wait_until_patched(target, address)
        assert ask(target, letter) == PATCHED
        tracer.send_signal(signal.Signals[f"SIG{name}"])
        tracer.wait().check(-signal.Signals[f"SIG{name}"])
        trace = read_text("trace")
        assert f"test:hit({ord(letter)})" in trace
        assert follow == "-f" or "test:hit(9)" not in trace
    finish(target)


def test_leaving_a_process_that_keeps_forking():
    target = start(marker_lives(), "forking")
    target.wait_for_stdout("ready")
    for limit in range(20, 32):
        attach(target, "-f", f"--syscall-limit={limit}").wait().check()
    target.close_stdin()
    target.wait().check()


@pytest.mark.parametrize(
    ("action", "calls"),
    [
        ("ignored", "clone,clone3"),
        ("caught", "clone,clone3"),
        ("changing", "clock_nanosleep"),
        # A thread's first stop is often for its SIGTRAP.
        ("ignored raising", "clock_nanosleep"),
        ("caught raising", "clock_nanosleep"),
    ],
)
def test_threads_that_raise_or_change_sigtrap_as_we_come_and_go(action, calls, soak):
    target = start(build_probe("marker_churn", *SDT_FLAGS), *action.split())
    target.wait_for_stdout("ready")
    for limit in [*range(20, 32)] * (200 if soak else 8):
        options = ["-f", "-e", calls, f"--syscall-limit={limit}", "--usdt=test:hit"]
        utrace("-o", "/dev/null", *options, "-p", target.pid).check()
    target.close_stdin()
    target.wait().check()


def test_sigkill_leaves_the_program_clean():
    target = start_busy()
    tracer = attach(target, "-f")
    wait_for_text("trace", "test:hit")
    tracer.send_signal(signal.SIGKILL)
    tracer.wait()
    wait_until(lambda: not any(map(tracer_of, threads_of(target.pid))), "the tracer to let go")
    finish(target)

    front = start_utrace("-o", "trace", *ALONE, marker_lives(), "busy")
    assert ask(front, "a") == PATCHED
    front.send_signal(signal.SIGKILL)
    front.wait()
    wait_until(lambda: ask_again(front) == CLEAN, "the tracer to let go")


@pytest.mark.parametrize("limit", ["--syscall-limit=30", "--duration=0.05"])
def test_limits(limit):
    target = start_busy()
    attach(target, "-f", limit).wait().check()
    finish(target)


def test_a_reader_that_goes_away():
    target = start_busy()
    tracer = start_utrace("-f", *ALONE, "-p", target.pid, stderr=subprocess.PIPE)
    assert b"test:hit" in tracer.popen.stderr.readline()
    tracer.popen.stderr.close()
    tracer.wait()
    finish(target)


def test_a_crash_of_utrace():
    target = start_busy()
    crashing = build_probe("crash_on_write", "-shared", "-fPIC")
    for ending, status in [("crash", -signal.SIGSEGV), ("exit", 1)] * 3:
        environment = {"LD_PRELOAD": str(crashing), "ENDING": ending}
        environment["ASAN_OPTIONS"] = "verify_asan_link_order=0"
        utrace("-f", *ALONE, "-p", target.pid, env=environment).check(status)
    finish(target)


def test_one_thread_of_a_process_and_another_tool_s_semaphore():
    target = start_busy("raised")
    thread = max(threads_of(target.pid))
    tracer = start_utrace("-o", "trace", *ALONE, "-p", thread)
    wait_for_text("trace", r"test:hit\(9\)")
    assert ask(target, "a") == "patched, semaphore 2"
    tracer.send_signal(signal.SIGINT)
    tracer.wait()
    assert set(read_text("trace").splitlines()) == {"test:hit(9)"}
    finish(target, "clean, semaphore 1")


def test_a_process_that_is_stopped_when_we_leave():
    target = start_busy()
    tracer = attach(target, "-f", "-e", "none")
    wait_for_text("trace", r"test:hit\(9\)")
    # Job control makes epoll_wait fail, traced or not.
    target.send("s")
    wait_for_text("trace", r"(?s)(stopped by SIGSTOP.*){4}")
    tracer.send_signal(signal.SIGINT)
    tracer.wait()
    for tid in threads_of(target.pid):
        wait_for_state(tid, "T")
    target.send_signal(signal.SIGCONT)
    finish(target)


def test_a_thread_that_another_tracer_has():
    target = start_busy()
    other = start_utrace("-e", "none", "-p", max(threads_of(target.pid)))
    other.wait_for_stderr("attached")
    attach(target, "-f").wait_for_stderr("are not traced: they would kill")
    assert ask(target, "a") == CLEAN


def test_a_breakpoint_of_another_tool_stays():
    target = start(marker_lives(), "load_and_wait", marker_library())
    target.wait_for_stdout("ready")
    address = address_of_marker(target)
    with open(f"/proc/{target.pid}/mem", "r+b", buffering=0) as memory:
        os.pwrite(memory.fileno(), BREAKPOINT, address)
        tracer = attach(target)
        tracer.wait_for_stderr("test:hit is not traced: another tool has a breakpoint there")
        tracer.send_signal(signal.SIGINT)
        tracer.wait()
        assert os.pread(memory.fileno(), len(BREAKPOINT), address) == BREAKPOINT


@pytest.mark.parametrize("mode", ["-f", "--no-seccomp-bpf"])
def test_a_command_that_outlives_the_trace(mode):
    tracer = start_utrace("-o", "trace", "-I2", "-f", *ALONE, mode, marker_lives(), "busy")
    assert ask(tracer, "a") == PATCHED
    tracer.send_signal(signal.SIGUSR1)
    tracer.wait()
    assert ask(tracer, "b") == CLEAN
    tracer.close_stdin()
    tracer.wait_for_stdout(f"end: {CLEAN}")


@with_and_without_filter
def test_a_tracer_in_the_background(mode):
    target = start_utrace("-o", "trace", "-D", "-I2", *ALONE, mode, marker_lives(), "busy")
    assert ask(target, "a") == PATCHED
    wait_for_text("trace", r"test:hit\(97\)")
    target.close_stdin()
    target.wait().check()


@with_and_without_filter
def test_children_that_ask_for_a_debugger(mode):
    result = utrace(*ALONE, mode, marker_lives(), "debugger").check()
    assert numbers(result) == [2]
    assert "is wanted by a debugger, so its markers are no longer traced" in result.stderr
    assert result.stdout == f"parent: {CLEAN}\n"


@with_and_without_filter
def test_a_process_that_makes_itself_undumpable(mode):
    result = utrace(*ALONE, mode, marker_lives(), "undumpable").check()
    assert numbers(result) == [1]
    assert "undumpable" in result.stderr


@with_and_without_filter
def test_children_whose_parent_dies_as_it_forks(mode):
    for _ in range(5):
        tracer = start_utrace(*ALONE, mode, marker_lives(), "orphans")
        tracer.wait().check()
        wait_until_nothing_is_left()
        assert set(tracer.wait().stdout.splitlines()) <= {f"orphan: {CLEAN}"}


def test_a_vfork_child_still_gains_its_privileges():
    if os.geteuid() != 0:
        pytest.skip("making a setgid program needs root")
    shutil.copy("/usr/bin/id", "id")
    os.chown("id", 0, 4321)
    Path("id").chmod(0o2755)
    result = utrace("--usdt=test:hit", marker_lives(), "spawn", "./id", "-g").check()
    assert (result.stdout, numbers(result)) == ("4321\n", [1])


def test_markers_are_restored_after_the_first_thread_has_ended():
    target = start(build_probe("marker_leaderless", *SDT_FLAGS))
    target.wait_for_stdout("ready")
    strict_kernel = {"LD_PRELOAD": str(build_probe("forced_by_tracer", "-shared", "-fPIC"))}
    tracer = attach(target, "-f", env=strict_kernel | {"ASAN_OPTIONS": "verify_asan_link_order=0"})
    wait_for_text("trace", r"read\(0")
    target.send("xx")
    wait_for_text("trace", "test:hit")
    tracer.send_signal(signal.SIGINT)
    tracer.wait()
    target.send("x")
    target.close_stdin()
    target.wait().check()
