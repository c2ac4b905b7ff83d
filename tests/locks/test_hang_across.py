"""--hang follows a wait into other processes."""

import re
import socket
import subprocess
from pathlib import Path

import pytest

from harness import (
    build_probe,
    children_of,
    is_alive,
    parse_json_lines,
    read_text,
    run,
    start,
    tracer_of,
    utrace,
    wait_until,
    wait_until_blocked_in,
)
from harness.hangs import (
    cycle,
    deadlocks,
    objects,
    snapshot,
    tid_of,
    wait_for_deadlock,
    wait_until_settled,
)
from harness.runtimes import source

PYTHON = "/usr/bin/python3"


def crossing(way, *under, **options):
    target = start(*under, PYTHON, source("crossings.py"), way, **options)
    child = tid_of(target, "child")
    return target, child


def resources(rows, pid):
    return [row for row in rows if row["type"] == "hang_resource" and row["pid"] == pid]


@pytest.mark.parametrize(
    ("way", "words"),
    [
        ("flock", r"for a lock on fd \d+ \S+/[ab] \(flock, exclusive\), held by"),
        ("ofd", r"\(OFD, exclusive\), held by"),
        ("posix", r"\(POSIX, exclusive\), held by"),
        ("futex", r"on a shared futex in /dev/shm/sem"),
        ("unix_read", r"for data on fd \d+ UNIX-STREAM:\[\d+->\d+\], 0 bytes unread, 0 unsent"),
        ("unix_write", r"for room in fd \d+ UNIX-STREAM.*its peer has [1-9]\d+ unread"),
        ("tcp_read", r"TCP:\[127.0.0.1:\d+->127.0.0.1:\d+\] \(ESTABLISHED\)"),
        ("tcp_write", r"for room in fd \d+ TCP.*its peer has [1-9]\d+ unread"),
        ("poll", r"for data on fd \d+ UNIX"),
        ("epoll", r"for data on fd \d+ UNIX"),
        ("select_", r"for data on fd \d+ UNIX"),
        ("wait4", r"for room in fd \d+ pipe:\[\d+\], which holds 65536 of 65536 bytes"),
        ("waitid", r"waits for a process: \d+ \(python3\)"),
        ("pidfd", r"waits for a process fd \d+: \d+ \(python3\)"),
        ("fifo", r"for room in fd \d+ \S+/fifo"),
    ],
)
def test_deadlock_from_either_side(way, words):
    target, child = crossing(way)
    for pid in target.pid, child:
        text = wait_for_deadlock(pid)
        assert text.startswith("DEADLOCK")
        assert deadlocks(text) == cycle(target.pid, child)
        assert re.search(words, text.partition("\n\n")[0])
        assert text.count(f"crossings.py {way}\n") == 2
    for form in [], ["--json"]:
        live = utrace("--hang", "--record=run", *form, "-p", child)
        assert utrace("--hang", "--replay=run", *form).check(live.status).stdout == live.stdout
    assert parse_json_lines(live.stdout)[0]["type"] == "hang_verdict"


def test_sysv_semaphores():
    target, child = crossing("sysv")
    semaphores = tid_of(target, "set")
    try:
        text = wait_for_deadlock(target.pid)
    finally:
        run("ipcrm", "-s", semaphores).check()
    assert deadlocks(text) == cycle(target.pid, child)
    assert f"SysV semaphore, set {semaphores}, number 0, value 0; last used by {child} " in text


@pytest.mark.parametrize(
    "way", ["timed_poll", "timed_socket", "alarm", "other_reader", "self_pipe", "command_fifo"]
)
def test_what_is_no_deadlock(way):
    target, child = crossing(way)
    wait_until_settled(target.pid, child)
    text = snapshot(target.pid)
    assert "No deadlock was found." in text
    assert f"Process {child} " in text


def test_a_holder_that_cannot_be_seen_rules_it_out():
    target, child = crossing("hidden_reader")
    hidden = tid_of(target, "hidden")
    wait_until_settled(target.pid, child)
    assert f"Not checked: who could end the wait of {child}.\n" in snapshot(target.pid)
    unreadable = f"Not checked: process {hidden} (python3), which may not be read.\n"
    assert unreadable in snapshot(target.pid, "--tree")


def test_the_chain_comes_first():
    shell = start("sh", "-c", "yes | sleep 3600")
    wait_until(lambda: "room in a pipe" in snapshot(shell.pid), "a full pipe")
    yes, sleep = sorted(children_of(shell.pid), key=lambda p: read_text(f"/proc/{p}/comm"))[::-1]
    wait_until_settled(shell.pid, yes, sleep)
    assert snapshot(shell.pid).splitlines()[:3] == [
        f"sh ({shell.pid}) waits for yes ({yes}), which waits for room in a pipe that "
        f"sleep ({sleep}) is not reading.",
        f"sleep ({sleep}) is in clock_nanosleep.",
        "No deadlock was found.",
    ]
    rows = objects(shell.pid)
    assert rows[0]["chain"] == [shell.pid, yes, sleep]
    assert resources(rows, yes)[0]["holders"] == [{"process": sleep, "comm": "sleep"}]
    assert [row["command"] for row in rows if "followed" in row] == [["yes"], ["sleep", "3600"]]


def test_a_verdict_is_always_there():
    target = start("sleep", "3600")
    wait_until_blocked_in(target.pid, "clock_nanosleep")
    assert snapshot(target.pid).startswith("No deadlock was found.\n\nProcess ")


def test_vfork():
    target = start(build_probe("hangs"), "in_vfork")
    (child,) = wait_until(lambda: children_of(target.pid), "the child")
    wait_until_settled(target.pid, child)
    assert snapshot(target.pid).startswith(f"hangs ({target.pid}) waits for hangs ({child})")


def test_a_server_that_has_not_accepted():
    code = """import socket, os, signal
server = socket.create_server(("127.0.0.1", 0))
if child := os.fork():
    address = server.getsockname()
    server.close()
    client = socket.create_connection(address)
    print("child", child, flush=True)
    client.recv(1)
signal.pause()"""
    target = start(PYTHON, "-c", code)
    child = tid_of(target, "child")
    wait_until_settled(target.pid)
    (wait,) = resources(objects(target.pid), target.pid)
    assert (wait["detail"], wait["holders"][0]["process"]) == ("ESTABLISHED", child)


def test_a_peer_that_cannot_be_seen_has_its_address_and_state():
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        code = f"import socket; socket.create_connection(('127.0.0.1', {port})).recv(1)"
        target = start(PYTHON, "-c", code)
        with server.accept()[0]:
            wait_until_blocked_in(target.pid, "recvfrom")
            assert f"->127.0.0.1:{port}] (ESTABLISHED), 0 bytes unread" in snapshot(target.pid)


def test_root_looks_into_a_container():
    inside = 'ip link set lo up && exec "$@"'
    namespaces = ["unshare", "--net", "--ipc", "--pid", "--fork", "--kill-child", "sh", "-c"]
    target, _ = crossing("tcp_read", *namespaces, inside, "-", root=True, stdin=subprocess.DEVNULL)
    text = wait_until(
        lambda: (r := utrace("--hang", "-p", target.pid, root=True)).status == 2 and r.stdout, "it"
    )
    assert re.search(r"recvfrom\(\d+<TCP:\[127.0.0.1:\d+->127.0.0.1:\d+\]>", text)


LOADS = {
    "pipeline": "yes | tr y n | cat | gzip -1 | cat >/dev/null",
    "short pipelines": "while :; do x=$(seq 30000 | sort -r | head -1); done",
    "make": "while :; do make -sj4 -f many.mk; done",
    "file locks": "for i in 1 2 3; do while :; do flock a flock b true; done & done; wait",
    "ping-pong": f"exec {PYTHON} ping.py",
}
PING = """import os, socket
with socket.create_server(("127.0.0.1", 0)) as server:
    ends = socket.create_connection(server.getsockname()), server.accept()[0]
is_child = not os.fork()
ends[not is_child].close()
ends[True].send(b"x") if is_child else None
while ends[is_child].recv(1):
    ends[is_child].send(b"x")"""


@pytest.mark.parametrize("load", LOADS)
def test_healthy_programs_are_never_deadlocked(load, soak):
    Path("many.mk").write_text("all: a b c d e f g h\n%:\n\t@seq 20000 | cat >/dev/null\n")
    Path("ping.py").write_text(PING)
    target = start("sh", "-c", LOADS[load])
    for i in range(1000 if soak else 12):
        assert "DEADLOCK" not in snapshot(target.pid, *["--tree"] * (i % 2))
    assert target.is_running()


def test_a_command_that_ends_in_time_is_left_alone():
    script = "grep TracerPid /proc/self/status; exit 7"
    result = utrace("--hang", "--duration=1h", "sh", "-c", script).check(7)
    assert (result.stdout, result.stderr) == ("TracerPid:\t0\n", "")


def test_a_command_that_is_late_is_shown_and_killed():
    script = "(setsid sleep 3601 & echo $!); echo $$; yes | sleep 3602"
    result = utrace("--hang", "--duration=1s", "sh", "-c", script).check(124)
    assert "Command: sleep 3601\n" in result.stderr
    assert re.search(r"room in a pipe that sleep \(\d+\) is not reading", result.stderr)
    assert not any(is_alive(int(pid)) for pid in result.stdout.split())


def test_no_thread_stays_traced():
    target, child = crossing("flock")
    wait_for_deadlock(target.pid)
    assert tracer_of(target.pid) == tracer_of(child) == 0
