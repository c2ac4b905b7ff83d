"""What the BPF engine refuses, and what the program must never notice."""

import os
import re
import shutil
import signal

import pytest

from harness import (
    as_ordinary_user,
    build_probe,
    read_text,
    run,
    start,
    start_utrace,
    tracer_of,
    utrace,
    utrace_path,
    wait_for_text,
    wait_until,
    wait_until_blocked_in,
)
from harness.engines import attach_with, both_engines, is_loaded, programs_of, traced_by
from harness.processes import LACKS_BPF
from harness.terminal import Terminal
from harness.turmoil import turmoil
from harness.users import GROUP_ID, USER_ID


def assert_refused(result, reason):
    assert re.fullmatch(rf"\S+: [^\n]*{reason}[^\n]*\n", result.check(1).stderr)
    assert not os.path.exists("started")


@both_engines
def test_ordinary_user_is_told_what_is_missing(engine):
    assert_refused(utrace(engine, "touch", "started"), "needs root")


@both_engines
@pytest.mark.parametrize(
    "option", ["--inject=read:error=EIO", "--usdt=*", "--sample", "--page-faults"]
)
def test_what_cannot_work_is_refused(engine, option):
    assert_refused(
        utrace(engine, option, "touch", "started", root=True), f"cannot be used with {engine}"
    )


def test_two_capabilities_are_enough_for_no_stop():
    user = [f"--reuid={USER_ID}", f"--regid={GROUP_ID}", "--clear-groups"]
    capabilities = ["--inh-caps=+bpf,+perfmon", "--ambient-caps=+bpf,+perfmon"]
    command = [utrace_path(), "--no-stop", "-k", "-y", "-e", "write", "echo", "hello"]
    result = run("setpriv", *user, *capabilities, *command, root=True).check()
    assert re.search(r'write\(1</.*>, "hello\\n", 6\) = 6\n > .*libc', result.stderr)


@pytest.mark.parametrize("call", ["epoll_wait", "select", "recv", "sigtimedwait"])
def test_no_stop_does_not_disturb_a_wait(call):
    target = start(build_probe("timed_wait"), call, 600_000)
    names = {"select": "pselect6", "recv": "recvfrom", "sigtimedwait": "rt_sigtimedwait"}
    wait_until_blocked_in(target.pid, names.get(call, call))

    def switches():
        return re.findall(r"ctxt_switches:.*", read_text(f"/proc/{target.pid}/status"))

    before = switches()
    tracer = attach_with("--no-stop", target.pid, "-o", "trace")
    wait_for_text("trace", r"\(")
    assert tracer_of(target.pid) == 0
    tracer.send_signal(signal.SIGINT)
    tracer.wait().check(-signal.SIGINT)
    assert switches() == before


def test_setuid_and_gdb_work_under_no_stop():
    shutil.copy("/usr/bin/id", "id")
    os.chmod("id", 0o4755)
    options = ["--no-stop", "-f", "-o", "trace", *as_ordinary_user()]
    assert utrace(*options, "./id", "-u", root=True).check().stdout == "0\n"
    debugged = utrace(*options, "gdb", "-batch", "-ex", "run", "/bin/true", root=True)
    assert "exited normally" in debugged.check().stdout


@both_engines
def test_bystanders_are_not_captured(engine):
    target = start("cat")
    tracer = attach_with(engine, target.pid, "-f", "-o", "trace")
    run("sh", "-c", "echo secret").check()
    target.close_stdin()
    tracer.wait().check()
    assert set(re.findall(r"(?m)^\d+", read_text("trace"))) == {str(target.pid)}


@both_engines
@pytest.mark.parametrize("is_frozen", [False, True], ids=["running", "frozen"])
def test_sigkill_leaves_nothing_behind(engine, is_frozen):
    target = start(*turmoil("calls", 0, 400_000))
    target.wait_for_stdout("rests")
    tracer = attach_with(engine, target.pid, "-f", "-o", "trace")
    programs = programs_of(tracer.pid)
    assert programs
    if is_frozen:
        tracer.send_signal(signal.SIGSTOP)
    target.close_stdin()
    if not is_frozen:
        wait_for_text("trace", "/mark/")
    elif engine == "--fast":
        wait_until(lambda: "tracing stop" in read_text(f"/proc/{target.pid}/status"), "the brake")
    tracer.send_signal(signal.SIGKILL)
    tracer.wait()
    assert target.wait().check().stdout.endswith("marks: 400000\n")
    wait_until(lambda: not any(map(is_loaded, programs)), "the programs to be unloaded")


BLOCKS_ALL_SIGNALS = """
import os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
import ctypes
ctypes.CDLL(None).syscall(14, 0, ctypes.byref(ctypes.c_long(-1)), 0, 8)
for _ in range(300000):
    os.access("/" + "x" * 200, 0)
print(signal.sigpending())
"""


def test_the_brake_holds_a_program_that_blocks_every_signal():
    command = ["python3", "-c", BLOCKS_ALL_SIGNALS]
    result = utrace("--fast", "-e", "access", "-o", "|sleep 1; cat >trace", *command, root=True)
    assert result.check().stdout == "set()\n"
    trace = read_text("trace")
    assert (trace.count('"/xxx'), trace.count("SIG")) == (300_000, 0)


def test_memory_that_cannot_be_read_without_waiting_is_not_invented():
    script = """
import ctypes, mmap, os
with open("data", "w+b") as file:
    file.write(b"shared text"); file.flush()
    view = mmap.mmap(file.fileno(), 0)
address = ctypes.addressof(ctypes.c_char.from_buffer(view))
ctypes.CDLL(None).write(-7, ctypes.c_void_p(address), 11)
"""
    options = ["-e", "write", "-Z", "python3", "-c", script]
    assert 'write(-7, "shared text", 11)' in traced_by("--fast", *options)
    assert re.match(
        r"write\(-7, 0x\w+ /\* not captured \*/, 11\)", traced_by("--no-stop", *options)
    )


@pytest.mark.skipif(LACKS_BPF, reason="utrace was built --without-bpf")
def test_slow_run_on_a_terminal_names_the_engines():
    terminal = Terminal("sh", root=True)
    terminal.type("$U -o /dev/null dd if=/dev/zero of=/dev/null bs=1 count=15000 status=none\n")
    assert re.search("--fast would .* --no-stop would", terminal.expect("prompt> "))
    terminal.type("$U -o /dev/null true\n")
    assert "--fast" not in terminal.expect("prompt> ")


@both_engines
def test_daemonized_tracer(engine):
    tracer = start_utrace(engine, "-D", "-o", "trace", "sh", "-c", "echo $$; exit 4", root=True)
    assert tracer.wait().check(4).stdout == f"{tracer.pid}\n"
    wait_for_text("trace", "exited with 4")
