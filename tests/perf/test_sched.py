"""--sched, on loads whose answer is known. A busy machine can only add runq and tracer."""

import json
import os
import re
import shutil
import signal
from collections import Counter
from itertools import pairwise
from pathlib import Path
from statistics import median

import pytest

from harness import (
    build_probe,
    parse_json_lines,
    read_text,
    run,
    start,
    start_utrace,
    status_field,
    tracer_of,
    utrace,
    utrace_path,
    wait_for_state,
    wait_for_text,
    wait_until,
    wait_until_blocked_in,
)

MS = 1_000_000
PARTS = ["cpu_ns", "runq_ns", "blocked_ns", "tracer_ns"]
NOTE = r" /\* cpu (\S+), runq (\S+), blocked (\S+), tracer ([\d.]+)(?:; ([^*]*))? \*/"


def load(*words):
    return [build_probe("sched_loads"), *words]


def without_perf():
    return [build_probe("with_failing_calls"), "perf_event_open", "--"]


def of_type(events, kind):
    return [event for event in events if event["type"] == kind]


def calls_in(events, name):
    """The splits of the calls NAME, with their pids. Checks that every call's split adds up."""
    returned = [call for call in of_type(events, "syscall") if "duration_ns" in call]
    for call in returned:
        assert sum(call["sched"][part] for part in PARTS) == call["duration_ns"], call
    return [call["sched"] | {"pid": call["pid"]} for call in returned if call["name"] == name]


def read_trace():
    return parse_json_lines(read_text(Path("trace")))


def trace(*arguments, inside=()):
    result = run(*inside, utrace_path(), "--sched", "--json", "-o", "trace", *arguments).check()
    return read_trace(), result


def assert_slept(split, milliseconds):
    # The timer starts a moment before the thread leaves its CPU, and it can be preempted between.
    assert split["blocked_ns"] + split["runq_ns"] >= 0.9 * milliseconds * MS
    assert split["blocked_ns"] >= 0.5 * milliseconds * MS
    assert split["cpu_ns"] < 0.5 * milliseconds * MS


@pytest.mark.parametrize("selection", [[], ["-e", "nanosleep"]], ids=["all", "filtered"])
def test_a_sleep_is_blocked(selection):
    events, result = trace(*selection, *load("sleep"))
    [sleep] = calls_in(events, "nanosleep")
    assert_slept(sleep, 100)
    assert sleep["successor"] is None
    assert sleep["back_ns"] >= 50 * MS
    assert sleep["tracer_ns"] > 0
    assert result.stderr == ""


@pytest.mark.parametrize("has_perf", [True, False])
def test_reading_zeros_is_cpu(has_perf):
    events, result = trace(*load("zeros"), inside=[] if has_perf else without_perf())
    [read] = calls_in(events, "preadv")
    # The thread's own clock leaves out what a hypervisor takes.
    assert 0.9 < read["cpu_ns"] / int(result.stdout) < 3
    assert read["blocked_ns"] < (0.1 if has_perf else 1) * read["cpu_ns"]


@pytest.mark.parametrize("has_perf", [True, False])
def test_beside_a_hog_half_is_runq(has_perf):
    events, result = trace(*load("zeros-beside-hog"), inside=[] if has_perf else without_perf())
    [read] = calls_in(events, "preadv")
    assert 0.9 < read["cpu_ns"] / int(result.stdout) < 3
    assert read["runq_ns"] > 0.6 * int(result.stdout)
    assert read["blocked_ns"] < 0.5 * read["runq_ns"]
    assert read.get("successor", "unseen") == (None if has_perf else "unseen")


def test_a_traced_hog_is_named():
    events, _ = trace("-f", *load("zeros-beside-hog"))
    [read] = calls_in(events, "preadv")
    [hog] = {event["pid"] for event in events} - {read["pid"]}
    assert read["successor"] == hog
    assert read["to_successor_ns"] < read["back_ns"] <= read["runq_ns"]


def test_waiting_for_a_cpu_after_a_sleep_is_runq():
    events, _ = trace("-e", "nanosleep", *load("naps-beside-hog"))
    naps = calls_in(events, "nanosleep")
    assert 0.5 * MS < median(nap["blocked_ns"] for nap in naps) < 2 * MS
    assert sum(nap["runq_ns"] for nap in naps) > 5 * MS


def test_an_injected_delay_is_the_tracers():
    events, _ = trace("-e", "inject=nanosleep:delay_enter=50ms", *load("sleep"))
    [sleep] = calls_in(events, "nanosleep")
    assert_slept(sleep, 100)
    assert sleep["tracer_ns"] > 45 * MS


def test_threads_that_take_turns_succeed_each_other():
    events, _ = trace("-f", "-e", "readv", *load("turns", 100))
    reads = calls_in(events, "readv")
    first, second = {read["pid"] for read in reads}
    waits = [read for read in reads if read["blocked_ns"]]
    pairs = Counter((read["pid"], read["successor"]) for read in waits)
    assert pairs[first, second] + pairs[second, first] > 0.8 * len(waits) > 5


def test_text_adds_a_note_that_adds_up_and_nothing_else():
    options = ["--syscall-times=ns", "-e", "nanosleep,getpid", *load("sleep")]
    text = utrace("--sched", *options).check().stderr
    found = re.search(rf"^nanosleep\(.*\) = 0{NOTE} <(\S+)>$", text, re.MULTILINE)
    *parts, switch, wall = found.groups()
    assert sum(int(part.replace(".", "")) for part in parts) == int(wall.replace(".", ""))
    assert re.fullmatch(r"\d+ -> untraced, back in \d+\.\d{9}", switch)
    plain = utrace(*options).check().stderr
    assert re.sub(rf"({NOTE})? <.*>", "", text) == re.sub(" <.*>", "", plain)


def test_attaching():
    target = start(*load("sleep-on-cue"))
    wait_until_blocked_in(target.pid, "read")
    tracer = start_utrace("--sched", "--json", "-o", "trace", "-p", target.pid)
    tracer.wait_for_stderr("attached")
    target.send("x")
    wait_for_text(Path("trace"), "nanosleep")
    tracer.send_signal(signal.SIGINT)
    tracer.wait()
    [sleep] = calls_in(read_trace(), "nanosleep")
    assert_slept(sleep, 100)
    assert sleep["successor"] is None
    target.close_stdin()
    target.wait().check()


def test_an_idle_program_does_not_wake_the_tracer():
    tracer = start_utrace("--sched", "-o", "trace", *load("sleep-on-cue"))
    wait_for_text(Path("trace"), r"read\(0")

    def sleeps_through_another_programs_sleep():
        before = status_field(tracer.pid, "voluntary_ctxt_switches")
        run("sleep", "0.7")
        return status_field(tracer.pid, "voluntary_ctxt_switches") == before

    wait_until(sleeps_through_another_programs_sleep, "the tracer rests")


def test_a_thread_that_takes_its_leaders_place_is_still_measured():
    events, result = trace("-f", *load("exec-in-thread"))
    assert len(calls_in(events, "execve")) == 2
    [sleep] = calls_in(events, "nanosleep")
    assert_slept(sleep, 100)
    assert "back_ns" in sleep
    assert result.stderr == ""


def test_totals_are_those_of_the_calls():
    shell = ["sh", "-c", '"$0" turns 20; "$0" sleep', *load()]
    events, _ = trace("-C", "-f", "-e", "readv,nanosleep", *shell)
    reads, [sleep] = calls_in(events, "readv"), calls_in(events, "nanosleep")
    threads = {row["pid"]: row for row in of_type(events, "sched_thread")}
    main = threads[reads[0]["pid"]]["process"]
    [echo] = {read["pid"] for read in reads} - {main}

    def totals(splits):
        sums = {part: sum(split[part] for split in splits) for part in PARTS}
        return sums | {"calls": len(splits), "wall_ns": sum(sums.values())}

    def rows(kind, key):
        return {row[key]: {k: row[k] for k in totals([])} for row in of_type(events, kind)}

    assert rows("sched_syscall", "name") == {"readv": totals(reads), "nanosleep": totals([sleep])}
    assert rows("sched_thread", "pid") == {
        pid: totals([split for split in [*reads, sleep] if split["pid"] == pid])
        for pid in [main, echo, sleep["pid"]]
    }
    assert rows("sched_process", "pid") == {main: totals(reads), sleep["pid"]: totals([sleep])}
    assert (threads[echo]["process"], threads[echo]["comm"]) == (main, "ec\tho")
    assert {row["comm"] for row in of_type(events, "sched_process")} == {"sched_loads"}


def test_totals_in_text_follow_the_usual_table():
    text = utrace("--sched", "-c", "-f", "-qq", "-e", "readv", *load("turns", 20)).check().stderr
    usual, syscalls, threads, processes = text.split("\n\n")
    times = ["seconds", "cpu", "runq", "blocked", "tracer", "calls"]
    assert usual.startswith("% time")
    assert syscalls.split()[:7] == [*times, "syscall"]
    assert re.search(r" 40 readv$", syscalls, re.MULTILINE)
    assert threads.split()[:9] == [*times, "thread", "process", "name"]
    assert re.search(r" 20 +\d+ +\d+ ec\\011ho$", threads, re.MULTILINE)
    assert re.search(r" 40 +\d+ sched_loads$", processes, re.MULTILINE)


def test_without_perf_events_it_says_once_what_is_missing():
    result = run(*without_perf(), utrace_path(), "--sched", "-f", *load("crowd", 3)).check()
    [message] = re.findall("--sched: .*", result.stderr)
    assert "seccomp filter" in message
    assert "schedstat alone" in message
    sleeps = re.findall(rf"nanosleep.* = 0{NOTE}", result.stderr)
    assert [switch for *_, switch in sleeps] == ["switches not seen"] * 3
    assert all(float(blocked) > 0.01 for _, _, blocked, *_ in sleeps)


def test_few_descriptors_are_enough():
    events, result = trace("-f", *load("crowd", 60), inside=["prlimit", "--nofile=20"])
    sleeps = calls_in(events, "nanosleep")
    assert len(sleeps) == 60
    assert all("back_ns" in sleep for sleep in sleeps)
    assert result.stderr == ""


def test_the_program_keeps_its_limits():
    limits = ["prlimit", "--nofile=100:", "--memlock=65536:"]
    _, result = trace("sh", "-c", "ulimit -n; ulimit -l", inside=limits)
    assert result.stdout.split() == ["100", "64"]


def test_threads_beyond_locked_memory_use_schedstat():
    # Each user may lock this much for perf events, whatever the limit.
    allowance_kb = int(Path("/proc/sys/kernel/perf_event_mlock_kb").read_text()) * os.cpu_count()
    count = allowance_kb // 8 + 10
    events, result = trace(
        "-f", "-e", "nanosleep", *load("crowd", count), inside=["prlimit", "--memlock=0"]
    )
    [message] = result.stderr.splitlines()
    assert "locked memory has run out" in message
    sleeps = calls_in(events, "nanosleep")
    assert len(sleeps) == count
    assert any(sleep.get("switches_unseen") for sleep in sleeps)
    assert median(sleep["blocked_ns"] for sleep in sleeps) > 15 * MS


@pytest.mark.parametrize("as_json", [True, False])
def test_lost_switches_are_counted(as_json):
    turns = 10_000
    options = ["--sched", "-f", "-o", "trace", "-e", "nanosleep", *["--json"] * as_json]
    options += ["--record", "r"]
    front = start_utrace(*options, *load("flood", turns))
    tracer = tracer_of(int(front.wait_for_stdout(r"ready (\d+)\n")[1]))
    os.kill(tracer, signal.SIGSTOP)
    wait_for_state(tracer, "T")
    front.send("x")
    front.wait_for_stdout("done")
    os.kill(tracer, signal.SIGCONT)
    result = front.wait().check()
    if as_json:
        events = read_trace()
        [lost] = [row["count"] for row in of_type(events, "lost") if row["kind"] == "switch"]
        assert_slept(*calls_in(events, "nanosleep"), 20)
    else:
        [lost] = re.findall(r"(\d+) context switches were lost", result.stderr)
    assert f" {lost} context switches were lost" in utrace("--replay", "r").check().stderr
    # Each turn is an out and an in for both threads, and their rings hold less than a third.
    assert 2.5 * turns < int(lost) < 5 * turns


@pytest.mark.parametrize("missing", ["afs_syscall", "eventfd2"], ids=["bell", "timer"])
def test_rings_are_read_while_nothing_stops(missing):
    """The naps make more switches than a ring holds."""
    inside = [build_probe("with_failing_calls"), missing, "--"]
    events, _ = trace("--seccomp-bpf", "-e", "chdir", *load("short-naps", 3500), inside=inside)
    assert [event["type"] for event in events] == ["exit"]


def test_a_program_that_cannot_be_watched_is_not_called_running():
    secret = Path(shutil.copy(*load(), "secret")).resolve()
    secret.chmod(0o111)
    events, result = trace(secret, "sleep")
    [sleep] = calls_in(events, "nanosleep")
    assert_slept(sleep, 100)
    assert sleep["switches_unseen"]
    assert result.stderr.count("setuid or undumpable") == 1


@pytest.mark.parametrize("view", [["-T"], ["--json"], ["-c", "-w"]])
@pytest.mark.parametrize("has_perf", [True, False])
def test_a_replay_shows_the_same(view, has_perf):
    inside = [] if has_perf else without_perf()
    options = ["--sched", "-f", "-e", "readv,clone3", *view]
    run(*inside, utrace_path(), *options, "-o", "live", "--record", "r", *load("turns", 20)).check()
    utrace(*options, "-o", "again", "--replay", "r").check()
    assert "runq" in read_text(Path("live"))
    assert read_text(Path("again")) == read_text(Path("live"))


@pytest.mark.parametrize("replayed", [False, True])
def test_the_timeline_shows_the_switches(replayed):
    options = ["--sched", "-f", "-e", "readv", *load("turns", 20)]
    if replayed:
        utrace("--record", "r", *options).check()
    utrace("--timeline=timeline", *(["--replay", "r"] if replayed else options)).check()
    items = json.loads(read_text(Path("timeline")))["traceEvents"]
    runs = [item for item in items if item.get("cat") == "sched" and item["name"] != "preempted"]
    runs.sort(key=lambda item: item["ts"])
    # From the second thread's first call on, they share one CPU.
    shared = runs[-60:]
    assert len({item["tid"] for item in shared}) == 2
    assert len({item["name"] for item in shared}) == 1
    assert all(a["ts"] + a["dur"] <= b["ts"] + 0.01 for a, b in pairwise(shared))


def test_a_replay_says_if_there_are_no_splits():
    utrace("--record", "r", "true").check()
    result = utrace("--sched", "-o", "again", "--replay", "r").check()
    assert "recorded without --sched" in result.stderr
    assert "runq" not in read_text(Path("again"))
