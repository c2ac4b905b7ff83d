"""Both ways of the BPF engine show what ptrace shows."""

import re
import signal

import pytest

from harness import (
    ABIS,
    Scenario,
    as_ordinary_user,
    build_probe,
    parse_json_lines,
    read_text,
    run,
    start,
    start_utrace,
    utrace,
    utrace_path,
    wait_for_text,
    wait_until_blocked_in,
)
from harness.engines import attach_with, both_engines, traced_by
from harness.tracers import ptrace_engine


def compare(engine, options, command, **scenario):
    scenario = Scenario(command, root=True, **scenario)
    scenario.compare([*as_ordinary_user(), *options], reference=ptrace_engine, only_ours=[engine])


@both_engines
@pytest.mark.parametrize("options", ["", "-yy -v", "-k", "-i -n -s 200", "-Y"])
@pytest.mark.parametrize("command", ["ls -l /usr/include/linux/netfilter", "ip address"])
def test_real_programs(engine, options, command):
    compare(engine, options.split(), command.split())


@both_engines
@pytest.mark.parametrize("abi", ABIS)
def test_signals_and_children(engine, abi):
    compare(engine, [], [build_probe("process_life", abi=abi)])


@both_engines
@pytest.mark.parametrize("way", ["exec-from-thread", "exit-from-thread", "exec-after-leader"])
def test_awkward_ends(engine, way):
    compare(engine, ["-ff", "-e", "execve,exit,exit_group"], [build_probe("lives"), way])


@both_engines
def test_crash_has_its_stack(engine):
    compare(engine, ["-k", "-e", "none"], [build_probe("lives"), "crash"])


@both_engines
def test_short_processes_have_stacks(engine):
    script = "for i in 1 2 3; do ls / >/dev/null; done"
    compare(engine, ["-ff", "-k", "-e", "getdents64", "-e", "signal=none"], ["sh", "-c", script])


@both_engines
@pytest.mark.parametrize(
    "options",
    [
        "-Z",
        "-z -e chdir",
        "--errno=ENOTDIR",
        "-c -U calls,errors,name -S name",
        "-c -Z -U calls,errors,name -S name",
        "-C -e chdir -U calls,errors,name",
        "--syscall-limit=7",
        "-P /dev/null",
    ],
)
def test_selections_and_counts(engine, options):
    compare(engine, options.split(), [build_probe("questions"), "errors"])


@both_engines
@pytest.mark.parametrize(
    "options",
    [
        "-y -P top/sub/a.log",
        "--path-glob=*.log",
        "-e read=all -e write=all -e pread64,write",
        "--trace-fds=4",
        "--summary-by=file -U calls,bytes-read,bytes-written,name -S name",
    ],
)
def test_files(engine, options):
    compare(engine, options.split(), [build_probe("questions"), "files"])


@both_engines
def test_only_slow_calls(engine):
    naps = [build_probe("questions"), "naps", 0, 300, 0]
    trace = traced_by(engine, "-T", "--min-duration=300ms", "-k", *naps)
    assert len(re.findall(r"(?m)^nanosleep\(", trace)) == 1
    assert re.search(r"tv_nsec=300000000.* <0\.[3-9]\d+>\n.*\n.*\(nap\+", trace)


@both_engines
def test_recording_replays_as_it_was_shown(engine):
    trace = traced_by(engine, "-f", "-k", "-y", "--record=run", "sh", "-c", "ls / | wc -l")
    utrace("--replay=run", "-k", "-y", "-o", "replayed", root=True).check()
    assert read_text("replayed") == trace


@both_engines
def test_timeline_and_flame_graph(engine):
    traced_by(
        engine, "--timeline=t.json", "--flamegraph=f.svg", build_probe("questions"), "naps", 20
    )
    assert '"nanosleep"' in read_text("t.json")
    assert ">nap " in read_text("f.svg")


def test_locks_are_as_with_ptrace():
    def notes(engine):
        trace = traced_by(engine, "--locks", build_probe("lock_cases"), "mixed")
        found = re.findall(r" /\* ((?!join).*) \*/", trace)
        return sorted(re.sub(r"\d+", "N", note) for note in found)

    assert "mutex busy, held by N" in notes(None)
    assert notes("--fast") == notes(None)


@both_engines
def test_a_lock_that_blocks_has_its_name_and_holder(engine):
    command = [build_probe("lock_cases"), "blocked"]
    tracer = start_utrace(engine, "--locks", "-o", "trace", *command, root=True)
    wait_for_text("trace", "FUTEX_WAIT_BITSET")
    tracer.close_stdin()
    tracer.wait().check()
    assert re.search(r"/\* mutex busy, held by \d+ \*/", read_text("trace"))


@both_engines
def test_attach_shows_the_call_under_way(engine):
    target = start(build_probe("lives"), "three-threads")
    target.wait_for_stdout("ready")
    wait_until_blocked_in(target.pid, "read")
    tracer = attach_with(engine, target.pid, "-f", "-y", "-k", "-o", "trace")
    wait_for_text("trace", r"read\(0<pipe:")
    target.send("x")
    assert "attached with 3 threads" in tracer.wait().check().stderr
    trace = read_text("trace")
    assert re.search(r', "x", 1\) += 1\n', trace)
    assert "(main+" in trace
    assert trace.count("+++ exited with 1 +++") == 3


@both_engines
def test_detach_leaves_the_line_open(engine):
    target = start("cat")
    wait_until_blocked_in(target.pid, "read")
    tracer = attach_with(engine, target.pid, "-o", "trace")
    wait_for_text("trace", r"read\(0")
    tracer.send_signal(signal.SIGINT)
    tracer.wait().check(-signal.SIGINT)
    assert read_text("trace") == "read(0 <detached ...>\n"
    target.close_stdin()
    target.wait().check()


@both_engines
def test_kernel_frames_say_where_a_call_blocked(engine):
    naps = [build_probe("questions"), "naps", 30]
    trace = traced_by(engine, "--kernel-frames", "--json", "-e", "nanosleep", *naps)
    stack = parse_json_lines(trace)[0]["stack"]
    kinds = [frame.get("kind") for frame in stack]
    assert kinds == sorted(kinds, key=lambda kind: kind is None)
    assert {"do_nanosleep", "nap"} <= {frame.get("symbol") for frame in stack}
    traced_by(engine, "--kernel-frames", "--flamegraph=f.svg", *naps)
    assert "do_nanosleep" in read_text("f.svg")


@both_engines
def test_a_wait_names_its_waker(engine):
    trace = traced_by(engine, "-f", "--sched", "--json", "sh", "-c", "sleep 0.2 | cat")
    waits = {
        e["name"]: e["sched"]
        for e in parse_json_lines(trace)
        if e.get("ret") != -1 and "sched" in e
    }
    assert (waits["read"]["woken_by"], waits["read"]["waker_comm"]) == ("thread", "sleep")
    assert waits["clock_nanosleep"]["woken_by"] == "timer"
    assert waits["clock_nanosleep"].get("idle") or waits["clock_nanosleep"]["successor_comm"]


@both_engines
def test_other_pid_namespace(engine):
    command = ["unshare", "-Urpf", "sh", "-c", "kill -0 $$"]
    compare(engine, ["-ff", "-e", "kill,getpid", "-e", "signal=none"], command)


@both_engines
def test_utrace_in_a_pid_namespace_of_its_own(engine):
    command = [utrace_path(), engine, "-f", "-o", "trace", "-e", "getpid", "sh", "-c", "sh -c :"]
    run("unshare", "-pf", "--mount-proc", *command, root=True).check()
    pairs = re.findall(r"(?m)^(\d+) +getpid\(\) += (\d+)", read_text("trace"))
    assert pairs
    assert all(tid == result for tid, result in pairs)
