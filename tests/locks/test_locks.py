"""--locks: its lines, its choice of kinds and its ranking. test_lock_zoo.py checks the kinds."""

import re
import signal
import socket
from collections import Counter

import pytest

from harness import (
    build_probe,
    parse_json_lines,
    read_text,
    run,
    start,
    start_utrace,
    utrace,
    wait_for_text,
    wait_until,
)
from harness import lock_zoo as zoo
from harness.terminal import Terminal


def case(name):
    return [build_probe("lock_cases"), name]


def notes(text):
    return re.findall(r" /\* (.*) \*/", text)


def trace(*arguments, **options):
    result = utrace("-o", "trace", *arguments, **options).check()
    assert result.stderr == ""
    return read_text("trace")


def ranking(text):
    return [row for row in parse_json_lines(text) if row["type"] == "lock_summary"]


def test_lines_are_straces_with_a_note():
    main = int(utrace("--locks", "-o", "trace", *case("mixed")).check().stdout)
    text = read_text("trace")
    counts = Counter(notes(text))
    assert counts[f"mutex busy, held by {main}"] == 3
    assert (counts["condvar idle"], counts["semaphore empty"], counts["unknown word"]) == (2, 1, 5)
    line = r"futex\(0x\w+, FUTEX_WAIT_PRIVATE, 1, NULL\) = -1 EAGAIN \(.*\) /\* unknown word \*/$"
    assert re.search(line, text, re.MULTILINE)
    assert set(re.findall(r"(?m)^\d+ +(\w+)\(", text)) == {"futex"}
    assert "FUTEX_WAKE" in text


def test_nothing_is_added_unasked():
    assert not notes(trace("-f", "-e", "futex", *case("mixed")))


@pytest.mark.parametrize(
    ("kinds", "shown"),
    [
        ("mutex", {"mutex"}),
        ("semaphore,condvar", {"semaphore", "condvar"}),
        ("!condvar,join", {"mutex", "semaphore", "unknown"}),
    ],
)
def test_kinds_live_and_replayed(kinds, shown):
    live = trace(f"--locks={kinds}", *case("mixed"))
    utrace("--locks", "--record=run", *case("mixed")).check()
    for text in live, trace(f"--locks={kinds}", "--replay=run"):
        assert {note.split()[0] for note in notes(text)} == shown
        assert text.count("futex(") == len(notes(text))


@pytest.mark.parametrize("options", [[], ["--json"], ["-cw"]])
def test_replay_equals_the_live_run(options):
    live = trace("--locks", *options, "--record=run", *case("mixed"))
    assert "busy" in live
    assert trace("--locks", *options, "--replay=run") == live


def test_replay_without_locks_says_so():
    utrace("-f", "--record=run", *case("mixed")).check()
    result = utrace("--locks=mutex", "--replay=run").check()
    assert "recorded without --locks" in result.stderr


def test_replay_of_kinds_that_were_left_out_says_so():
    utrace("--locks=mutex,join", "--record=run", *case("mixed")).check()
    assert len(notes(trace("--locks=mutex", "--replay=run"))) == 3
    assert "were not recorded" in utrace("--locks=condvar", "--replay=run").check().stderr


def test_trace_option_chooses_the_calls():
    text = trace("--locks=mutex", "-e", "trace=futex,write", *case("mixed"))
    assert "write(1, " in text
    assert len(notes(text)) == 3
    result = utrace("--locks", "-e", "write", *case("mixed")).check()
    assert "--locks has no effect unless -e trace selects futex" in result.stderr


@pytest.mark.parametrize("value", ["mutx", "mutex,!condvar", ""])
def test_bad_kinds(value):
    result = utrace(f"--locks={value}", "true").check(1)
    assert re.fullmatch(r".*invalid kind of lock '.*'(; use one of .*mutex.*)?\n", result.stderr)


def test_other_calls_that_wait():
    text = trace("--locks", *case("other_calls"))
    waits = [(line.split()[1].split("(")[0], notes(line)) for line in text.splitlines()[:4]]
    assert waits == [
        ("futex_wait", ["unknown word"]),
        ("futex_waitv", ["unknown word"]),
        ("futex_waitv", ["unknown"]),
        ("futex_waitv", []),
    ]


def test_a_holder_is_a_live_thread_of_the_process():
    text = trace("--locks=mutex", *case("odd_holders"))
    main = text.split()[0]
    assert notes(text) == [f"mutex busy, held by {main}", "mutex busy", "mutex guard"]


def test_last_resort_is_the_mapping_and_the_function():
    text = trace("--locks", build_probe("lock_cases", "-g0"), "on_heap")
    assert notes(text) == [f"mutex [heap] in on_heap, held by {text.split()[0]}"]


def test_holder_in_another_pid_namespace():
    if run("unshare", "-pf", "true", root=True).status != 0:
        pytest.skip("cannot make a pid namespace")
    text = trace("--locks=mutex", "unshare", "-pf", *case("odd_holders"), root=True)
    assert notes(text)[0] == f"mutex busy, held by {re.search(r'(?m)^([0-9]+) +futex', text)[1]}"


def test_limit_of_k_does_not_change_the_kinds():
    text = trace("--locks=condvar", "-k", "--stack-trace-frame-limit=1", *case("mixed"))
    assert notes(text) == ["condvar idle"] * 2


# The ranking


def test_ranking_as_json():
    main = int(utrace("-c", "--locks", "--json", "-o", "trace", *case("mixed")).check().stdout)
    rows = ranking(read_text("trace"))
    assert rows == sorted(rows, key=lambda row: -row["total_ns"])
    by_name = {row.get("name"): row for row in rows}
    busy, idle, word = by_name["busy"], by_name["idle"], by_name["word"]
    assert (busy["kind"], busy["waits"], busy["eagain"]) == ("mutex", 3, 0)
    assert (busy["holder"], busy["site"]) == (main, "lock_and_unlock")
    assert busy["total_ns"] / 3 <= busy["max_ns"] < busy["total_ns"]
    assert (idle["kind"], idle["waits"], idle["site"]) == ("condvar", 2, "mixed")
    assert (word["waits"], word["eagain"], word["total_ns"]) == (0, 5, 0)


def test_ranking_as_text():
    text = trace("-c", "--locks=mutex", *case("mixed"))
    title, _, row, _, total = text.split("Locks by time waited:\n")[1].splitlines()
    assert " ".join(title.split()) == "seconds longest waits EAGAIN holder kind lock call site"
    assert re.fullmatch(r" +[\d.]+ +[\d.]+ +3 +\d+ mutex +busy +lock_and_unlock", row)
    assert total.split()[2:] == ["3", "total"]


# Threads that are already blocked


def start_blocked():
    target = start(*case("blocked"))
    return target, *zoo.await_exhibits(target)


def test_attach_tells_the_locks_at_once():
    target, locker, waiter = start_blocked()
    # The second tracer finds the timed waits in restart_syscall.
    for _ in range(2):
        tracer = start_utrace("--locks", "-p", target.pid)
        held = rf"mutex busy, held by {target.pid}"
        tracer.wait_for_stderr(rf"{locker.tid}\] futex\(.*NULL /\* {held} \*/ <unfinished")
        tracer.wait_for_stderr(rf"{waiter.tid}\] restart_syscall\(.* /\* condvar idle \*/")
        tracer.send_signal(signal.SIGINT)
        text = tracer.wait().stderr
        assert len(notes(text)) == 2
        assert text.count("restart_syscall(") == 1
    target.close_stdin()
    target.wait().check()


def test_waits_that_have_not_ended_are_ranked():
    target, _, _ = start_blocked()
    tracer = start_utrace("-C", "--locks", "-o", "trace", "-p", target.pid)
    wait_until(lambda: len(notes(read_text("trace"))) == 2, "both waits")
    tracer.send_signal(signal.SIGINT)
    tracer.wait()
    row = re.search(rf"([\d.]+) +1 +{target.pid} mutex +busy +lock_busy", read_text("trace"))
    assert float(row[1]) > 0


def test_interrupt_tells_the_locks():
    tracer = start_utrace("--locks", "-I2", "-o", "trace", "--no-seccomp-bpf", *case("blocked"))
    zoo.await_exhibits(tracer)
    tracer.send_signal(signal.SIGINT)
    tracer.wait()
    assert {note.split(",")[0] for note in notes(read_text("trace"))} == {
        "mutex busy",
        "condvar idle",
    }


def test_terminal_tells_the_locks_while_they_block():
    terminal = Terminal("sh")
    terminal.type(f"$U --locks {case('blocked')[0]} blocked\n")
    terminal.expect(r"<\.\.\. futex still blocked> /\* mutex busy, held by \d+ \*/")


# Real programs

THREADED_PYTHON = """
import threading
def count():
    for _ in range(400_000): pass
    with lock: pass
lock = threading.Lock()
threads = [threading.Thread(target=count) for _ in range(3)]
with lock:
    for thread in threads: thread.start()
    while any(open(f"/proc/self/task/{t.native_id}/syscall").read().split()[2:3] != ["0x189"]
              for t in threads): pass
for thread in threads: thread.join()
print(threading.get_native_id(), *(thread.native_id for thread in threads))
"""


def test_python():
    python = zoo.installed("python3", "python3")
    result = utrace("-c", "--locks", "--json", "-o", "trace", python, "-c", THREADED_PYTHON)
    rows = ranking(read_text("trace"))
    (gil,) = [row for row in rows if row["kind"] == "gil"]
    assert gil["name"].startswith("_PyRuntime")
    assert str(gil["holder"]) in result.check().stdout.split()
    assert {row["kind"] for row in rows} == {"gil", "mutex", "condvar"}


def test_java():
    target = start(*zoo.java())
    block, method, *_ = zoo.await_exhibits(target)
    blocked = {block.tid: "java.lang.Object", method.tid: "java.lang.Class"}
    tracer = start_utrace("--locks=monitor", "-p", target.pid)
    for tid, name in blocked.items():
        tracer.wait_for_stderr(rf"{tid}\] .* /\* monitor {name}, held by {block.holder} ")
    tracer.send_signal(signal.SIGINT)
    assert {int(tid) for tid in re.findall(r"\[pid +(\d+)\]", tracer.wait().stderr)} == {*blocked}
    target.close_stdin()
    target.wait().check()


def test_memcached():
    ports = {"MEMCACHED_PORT_FILENAME": "ports"}
    memcached = zoo.installed("memcached", "memcached")
    server = start(memcached, "-l", "127.0.0.1", "-p", "-1", "-U", "0", "-t", "2", env=ports)
    port = int(wait_for_text("ports", r"TCP INET: (\d+)")[1])
    tracer = start_utrace("--locks", "-p", server.pid)
    tracer.wait_for_stderr(r"/\* condvar ")
    with socket.create_connection(("127.0.0.1", port)) as client:
        client.sendall(b"set key 0 0 5\r\nvalue\r\n")
        assert client.recv(99) == b"STORED\r\n"
    tracer.send_signal(signal.SIGINT)
    text = tracer.wait().stderr
    assert {note.split()[0] for note in notes(text)} <= {"condvar", "mutex"}
    assert server.is_running()
