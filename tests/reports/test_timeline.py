"""--timeline, held to the rules that Perfetto's importer goes by."""

import itertools
import signal
from pathlib import Path

import pytest

from harness import (
    parse_json,
    parse_json_lines,
    read_text,
    start,
    start_utrace,
    utrace,
    wait_for_text,
    wait_until_blocked_in,
    wait_until_traced,
)

PYTHON = ["/usr/bin/python3", "-ISc"]
NAMED_THREADS = r"""
import _thread, ctypes, os
done = _thread.allocate_lock()
done.acquire()
def work():
    ctypes.CDLL(None).prctl(15, b'work"er\xff')
    os.getppid()
    done.release()
_thread.start_new_thread(work, ())
done.acquire()
"""
EXEC_IN_THREAD = """
import _thread, os, signal
_thread.start_new_thread(os.execv, ("/bin/true", ["true"]))
signal.pause()
"""


class Timeline:
    def __init__(self, text=None):
        events = parse_json(text or read_text("t.json"))["traceEvents"]
        self.slices = [event for event in events if event["ph"] == "X"]
        self.instants = [event for event in events if event["ph"] == "i"]
        names = [event for event in events if event["ph"] == "M"]
        self.threads = {e["tid"]: e["args"]["name"] for e in names if e["name"] == "thread_name"}
        self.processes = {e["pid"]: e["args"]["name"] for e in names if e["name"] == "process_name"}
        assert len(events) == len(self.slices + self.instants + names)
        for event in self.slices + self.instants:
            assert event["tid"] in self.threads
            assert event["pid"] in self.processes
        spans = sorted(
            (e["tid"], round(e["ts"] * 1000), round(e["dur"] * 1000)) for e in self.slices
        )
        for (tid, start_ns, duration_ns), (next_tid, next_ns, _) in itertools.pairwise(spans):
            assert duration_ns >= 0
            assert tid != next_tid or start_ns + duration_ns <= next_ns

    def named(self, name):
        return [event for event in self.slices + self.instants if event["name"] == name]


def test_each_call_is_a_slice_with_what_json_says_of_it():
    script = "ls /missing | cat; kill -TERM $$"
    utrace("-f", "--timeline=t.json", "--json", "-o", "out", "sh", "-c", script)
    timeline = Timeline()
    calls = [event for event in parse_json_lines(read_text("out")) if event["type"] == "syscall"]
    assert len(calls) == len(timeline.slices) > 100
    for call, piece in zip(calls, timeline.slices):
        assert (piece["tid"], piece["name"]) == (call["pid"], call["name"])
        assert piece["args"] == {k: call[k] for k in call.keys() - {"type", "pid", "time_us"}}
        if "duration_ns" in call:
            assert round(piece["dur"] * 1000) == call["duration_ns"]
    assert sorted(timeline.processes.values()) == ["cat", "ls", "sh"]
    assert timeline.named("exited with 2")[0]["args"] == {"status": 2}
    assert timeline.named("SIGTERM")[0]["args"]["info"]["si_code"] == "SI_USER"
    assert timeline.named("killed by SIGTERM")


@pytest.mark.parametrize("calls", ["all", "getppid"])
def test_threads_have_their_own_names_in_one_process(calls):
    result = utrace("-f", "--timeline=t.json", "-e", calls, *PYTHON, NAMED_THREADS).check()
    timeline = Timeline()
    [call] = timeline.named("getppid")
    assert result.stderr == ""
    assert timeline.threads == {call["pid"]: "python3", call["tid"]: 'work"er\uf7ff'}
    assert timeline.processes == {call["pid"]: "python3"}


def test_a_threads_execve_stays_on_its_track():
    utrace("-f", "--timeline=t.json", *PYTHON, EXEC_IN_THREAD).check()
    timeline = Timeline()
    [takeover] = timeline.named("superseded by execve")
    assert timeline.named("execve")[-1]["tid"] == takeover["args"]["former_pid"]
    assert list(timeline.processes.values()) == ["true"]


def test_filters_and_stacks_apply_on_stdout():
    result = utrace(
        "--timeline=-", "-k", "-Z", "-qq", "-e", "chdir", "sh", "-c", "cd /; cd /a || :"
    )
    timeline = Timeline(result.check().stdout)
    [failure] = timeline.slices + timeline.instants
    assert failure["args"]["errno"] == "ENOENT"
    assert "(chdir+0x" in failure["args"]["stack"][0]


def test_a_replay_gives_the_same_timeline():
    utrace("-f", "--timeline=live.json", "--record=r", *PYTHON, NAMED_THREADS).check()
    assert utrace("--replay=r", "--timeline=t.json").check().stderr == ""
    assert Timeline().slices
    assert read_text("t.json") == read_text("live.json")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_file_is_whole_however_utrace_ends(ending):
    target = start("cat")
    wait_until_blocked_in(target.pid, "read")
    tracer = start_utrace("--timeline=t.json", "-p", target.pid)
    wait_until_traced(target.pid)
    target.send("x")
    wait_for_text(Path("t.json"), r'"write".*\n\]\}\n')
    wait_until_blocked_in(target.pid, "read")
    tracer.send_signal(ending)
    tracer.wait()
    timeline = Timeline()
    assert timeline.named("write")[0]["args"]["args"]["buf"] == "x"
    if ending != signal.SIGKILL:
        assert timeline.slices[-1]["args"]["state"] == "detached"


@pytest.mark.parametrize("path", ["/missing/t.json", "/dev/full"])
def test_a_file_that_cannot_be_written_is_a_failure(path):
    [line] = utrace(f"--timeline={path}", "true").check(1).stderr.splitlines()
    assert path in line
