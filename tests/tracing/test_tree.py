"""--tree and --end-with-command."""

import os
import re
import signal

import pytest

from harness import (
    children_of,
    is_alive,
    read_text,
    run,
    start,
    start_utrace,
    status_field,
    tracer_of,
    utrace,
    utrace_path,
    wait_for_text,
    wait_until,
)

each_engine = pytest.mark.parametrize("engine", [[], ["--fast"], ["--no-stop"]], ids=str)
FAMILY = """import os, sys, threading
def work():
    while not os.path.exists("go"):
        os.sched_yield()
    os.getppid()
    threading.Event().wait()
for _ in range(3):
    os.fork()
threading.Thread(target=work).start()
os.write(1, b"up\\n")"""


@each_engine
def test_every_thread_of_every_descendant(engine):
    target = start("/usr/bin/python3", "-c", FAMILY)
    target.wait_for_stdout("(up\n){8}")
    options = ["--tree", "-e", "getppid", "-o", "trace", "-p", target.pid]
    tracer = start_utrace(*engine, *options, root=bool(engine))
    tracer.wait_for_stderr("(?s)(attached with 2 threads.*){8}")
    open("go", "w").close()
    wait_for_text("trace", r"(?s)(getppid\(.*){8}")
    tracer.send_signal(signal.SIGINT)
    tracer.wait()
    assert all(tracer_of(child) == 0 for child in children_of(target.pid))


def test_no_fork_slips_through():
    target = start("sh", "-c", "for i in $(seq 60); do sleep 3600 & done; echo done; wait")
    wait_until(lambda: children_of(target.pid), "the first child")
    tracer = start_utrace("--tree", "-e", "none", "-p", target.pid)
    target.wait_for_stdout("done")
    wait_until(lambda: {tracer_of(c) for c in children_of(target.pid)} == {tracer.pid}, "them all")


def test_it_does_not_trace_itself():
    result = run("sh", "-c", f"{utrace_path()} --tree --duration=100ms -e none -p $$; true").check()
    assert "ptrace" not in result.stderr


@pytest.mark.parametrize(("options", "hints"), [(["-f"], 1), (["--tree"], 0), (["-q"], 0)])
def test_a_terminal_is_told_of_children(options, hints):
    target = start("sh", "-c", "sleep 3600 & wait")
    wait_until(lambda: children_of(target.pid), "the child")
    leader, follower = os.openpty()
    utrace(*options, "--duration=10ms", "-p", target.pid, stderr=follower).check()
    os.write(follower, b"end")
    shown = b""
    while not shown.endswith(b"end"):
        shown += os.read(leader, 4096)
    os.close(leader), os.close(follower)
    assert shown.count(b"has children that are not traced; --tree") == hints


@each_engine
def test_the_trace_ends_with_the_command(engine):
    script = "sleep 3600 & echo $!; exit 3"
    options = ["-f", "--end-with-command", "-e", "execve", "-o", "trace"]
    daemon = int(utrace(*engine, *options, "sh", "-c", script, root=bool(engine)).check(3).stdout)
    assert re.search(r"\+\+\+ exited with 3", read_text("trace"))
    assert is_alive(daemon)
    assert (tracer_of(daemon), status_field(daemon, "Seccomp")) == (0, "0")
