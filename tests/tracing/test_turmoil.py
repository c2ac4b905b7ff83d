"""Under load and sudden deaths, no call is lost or shown twice, and nothing is left behind."""

import os
import re
import signal

import pytest

from harness import (
    build_probe,
    children_of,
    native_call,
    read_text,
    run,
    start,
    start_utrace,
    state_of,
    status_field,
    threads_of,
    tracer_of,
    utrace,
    utrace_path,
    wait_for_state,
    wait_for_text,
    wait_until,
    wait_until_blocked_in,
    wait_until_nothing_is_left,
)
from harness.markers import SDT_FLAGS
from harness.turmoil import (
    LAYOUTS,
    LONG_TIMEOUT,
    REPORTS,
    assert_lines_are_whole,
    files_of_threads,
    marks_in,
    turmoil,
)

# In `make check`, and in `make soak`.
COUNTS = {
    "threads": (100, 5000),
    "processes": (60, 20_000),
    "execs": (4, 300),
    "signals": (200, 50_000),
    "kills": (30, 3000),
}
ALL_AS_TEXT = [option for name, options in REPORTS.items() if name != "json" for option in options]
both_layouts = pytest.mark.parametrize("layout", LAYOUTS)
with_and_without_f = pytest.mark.parametrize("follow", [[], ["-f"]], ids=["alone", "followed"])


def run_in_turmoil(way, count, *options):
    result = utrace(*options, "-o", "log", *turmoil(way, count), timeout=LONG_TIMEOUT).check()
    assert result.stdout.endswith(f"marks: {count}\n")
    wait_until_nothing_is_left()
    trace = read_text("log")
    assert_lines_are_whole(trace)
    return result, trace


def assert_all_is_shown(way, count, result, trace):
    assert marks_in(trace) == list(range(count))
    if way == "kills":
        least, most = map(int, re.findall(r"\d+", result.stdout)[:2])
        assert least <= trace.count('"/spin"') <= most
    if way == "signals":
        values = re.findall(r'si_int(?:=|": ?)(\d+)', re.sub(r".*rt_sigqueueinfo.*", "", trace))
        assert sorted(map(int, values)) == list(range(1, count + 1))


@both_layouts
@with_and_without_f
@pytest.mark.parametrize("way", COUNTS)
def test_every_call_is_shown_once(way, follow, layout, soak):
    count = COUNTS[way][soak]
    result, trace = run_in_turmoil(way, count, *follow, *LAYOUTS[layout], "--record=run")
    assert result.stderr == ""
    if follow:
        assert_all_is_shown(way, count, result, trace)
    elif way == "signals":  # Any thread may take one.
        assert marks_in(trace) == sorted(set(marks_in(trace)))
    else:
        assert marks_in(trace) == {"kills": list(range(count)), "execs": [0]}.get(way, [])
    assert "+++ exited with 0 +++\n" in trace
    utrace("--replay=run", "-o", "replayed", timeout=LONG_TIMEOUT).check()
    assert read_text("replayed") == trace


@both_layouts
@pytest.mark.parametrize("way", COUNTS)
def test_with_all_reports_at_once(way, layout, soak):
    count = COUNTS[way][soak]
    result, trace = run_in_turmoil(way, count, "-f", *LAYOUTS[layout], *ALL_AS_TEXT)
    assert_all_is_shown(way, count, result, trace)
    assert sorted(map(int, re.findall(r"turmoil:mark\((\d+)\)", trace))) == list(range(count))


@pytest.mark.parametrize("way", COUNTS)
def test_as_json_with_every_call(way, soak):
    count = COUNTS[way][soak]
    assert_all_is_shown(way, count, *run_in_turmoil(way, count, "-f", "--json"))


@both_layouts
@pytest.mark.parametrize("report", ["text", "json", "stacks", "locks", "sched", "usdt"])
def test_more_processes_than_descriptors(report, layout, soak):
    count = 1500 if soak else 40
    command = [utrace_path(), "-ff", "-o", "log", *LAYOUTS[layout], *REPORTS[report]]
    result = run("prlimit", "--nofile=24", *command, *turmoil("crowd", count), timeout=LONG_TIMEOUT)
    assert result.check().stdout == f"marks: {count}\n"
    assert "log." not in result.stderr
    trace = files_of_threads("log")
    assert marks_in(trace) == list(range(count))
    assert_lines_are_whole(trace)
    if report == "stacks":
        assert trace.count("(mark+") == count


@both_layouts
@pytest.mark.parametrize("reports", [[], ALL_AS_TEXT], ids=["plain", "all"])
@pytest.mark.parametrize("way", COUNTS)
def test_command_goes_on_whenever_tracing_ends(way, reports, layout, soak):
    count = COUNTS[way][False]
    for milliseconds in range(1, 60, 2) if soak else [5]:
        options = ["-f", f"--duration={milliseconds}ms", *LAYOUTS[layout], *reports, "-o", "log"]
        tracer = start_utrace(*options, *turmoil(way, count))
        tracer.wait().check()
        tracer.wait_for_stdout(f"marks: {count}$")
        wait_until_nothing_is_left()


@both_layouts
@with_and_without_f
def test_ctrl_c_during_vfork(follow, layout):
    tracer = start_utrace(*follow, *LAYOUTS[layout], *turmoil("vforks", 2))
    tracer.wait_for_stdout("in vfork")
    os.killpg(tracer.pid, signal.SIGINT)
    # The child is still in the parent's memory, so the parent cannot stop to be let go.
    tracer.wait().check(-signal.SIGINT)
    tracer.close_stdin()
    tracer.wait_for_stdout("marks: 2")
    wait_until_nothing_is_left()


@pytest.mark.parametrize("options", [[], ["-f"], ["-f", *REPORTS["usdt"]]], ids=" ".join)
def test_detach_during_vfork(options):
    target = start(*turmoil("vforks", 0, 2))
    target.wait_for_stdout("rests")
    tracer = start_utrace(*options, "-p", target.pid)
    tracer.wait_for_stderr(r"read\(0")
    target.send("x")
    target.wait_for_stdout("in vfork")
    tracer.send_signal(signal.SIGINT)
    tracer.wait().check(-signal.SIGINT)
    assert_left_alone(target.pid, *children_of(target.pid))
    target.close_stdin()
    assert target.wait().check().stdout.endswith("marks: 2\n")


def assert_left_alone(*tids):
    assert [tid for tid in tids if tracer_of(tid) or state_of(tid) in ("t", "T")] == []


def test_attach_and_detach_cycles_on_a_busy_server(soak):
    server = start(build_probe("busy_server", *SDT_FLAGS))
    server.wait_for_stdout("ready")
    reports = list(REPORTS.values())
    for cycle in range(1000 if soak else 24):
        options = [*reports[cycle % len(reports)], "-e", "all", "-o", "log", "-p", server.pid]
        if cycle % 3 == 0:
            utrace("-f", f"--syscall-limit={cycle % 50 + 1}", *options).check()
        else:
            tracer = start_utrace(*(["-f"] if cycle % 3 == 1 else []), *options)
            wait_until(lambda t=tracer: tracer_of(server.pid) or not t.is_running(), "the attach")
            tracer.send_signal(signal.SIGINT)
            assert tracer.wait().status == -signal.SIGINT or not server.is_running()
        assert server.is_running(), f"{options}: {server.wait()}"
        assert_left_alone(*threads_of(server.pid))
    server.close_stdin()
    assert re.fullmatch(r"ready\nserved [1-9]\d*\n", server.wait().check().stdout)


@pytest.mark.parametrize("report", ["text", "usdt"])
@pytest.mark.parametrize("way", ["processes", "execs", "signals", "kills"])
def test_attach_and_detach_cycles_in_turmoil(way, report, soak):
    count = COUNTS[way][False] * (25 if soak else 2)
    target = start(*turmoil(way, count))
    cycle = 0
    # It is not reaped meanwhile, so its pid stays its own.
    while not has_ended(target.pid):
        cycle += 1
        limit = f"--syscall-limit={cycle * 7 % 60 + 1}"
        options = [*REPORTS[report], "-e", "all", "--duration=20ms", "-o", "log"]
        result = utrace("-f", limit, *options, "-p", target.pid)
        assert result.status == 0 or "has exited" in result.stderr or has_ended(target.pid), result
        shown = marks_in(read_text("log"))
        assert shown == sorted(set(shown))
    assert target.wait().check().stdout.endswith(f"marks: {count}\n")
    wait_until_nothing_is_left()


def test_attach_names_a_leader_that_has_exited():
    target = start(build_probe("lives"), "outlive-leader")
    target.send("x")
    wait_for_state(target.pid, "Z")
    assert "name one of its other threads" in utrace("-p", target.pid).check(1).stderr


def has_ended(child):
    return os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None


def test_attach_to_many_threads(soak):
    count = COUNTS["threads"][soak]
    server = start(build_probe("busy_server", *SDT_FLAGS), count)
    server.wait_for_stdout("ready")
    tracer = start_utrace("-f", "-e", native_call("epoll_wait"), "-o", "log", "-p", server.pid)
    assert int(tracer.wait_for_stderr(r"attached with (\d+) threads")[1]) > count
    wait_for_text("log", "= 1$")
    tracer.send_signal(signal.SIGINT)
    tracer.wait().check(-signal.SIGINT)
    assert_left_alone(*threads_of(server.pid))
    server.close_stdin()
    server.wait().check()


def footprint_at_rest(tracer, marks):
    """The tracer's memory in KiB, and how many descriptors it has."""
    program = int(tracer.wait_for_stdout(rf"(\d+) rests after {marks}$", LONG_TIMEOUT)[1])
    wait_until_blocked_in(program, "read")
    pid = tracer_of(program)
    return int(status_field(pid, "RssAnon").split()[0]), len(os.listdir(f"/proc/{pid}/fd"))


def assert_footprint_is_flat(way, count, options):
    # Some tables grow to a bound first.
    warm_up = count // 2
    tracer = start_utrace(*options, "-o", "/dev/null", *turmoil(way, warm_up, count - warm_up))
    memory, descriptors = footprint_at_rest(tracer, warm_up)
    tracer.send("x")
    memory_after, descriptors_after = footprint_at_rest(tracer, count)
    tracer.close_stdin()
    tracer.wait().check()
    print(f"{memory} to {memory_after} KiB, {descriptors} to {descriptors_after} descriptors")
    assert descriptors_after <= descriptors
    # AddressSanitizer keeps freed memory out of use.
    if b"__asan_init" not in utrace_path().read_bytes():
        assert memory_after - memory < 512


FOOTPRINTS = {"plain": [], "all-as-text": ALL_AS_TEXT, "all-as-json": [*ALL_AS_TEXT, "--json"]}


@pytest.mark.parametrize("reports", FOOTPRINTS)
def test_footprint_is_flat_over_processes(reports, soak):
    options = ["-f", *LAYOUTS["filtered"], *FOOTPRINTS[reports]]
    assert_footprint_is_flat("processes", 20_000 if soak else 100, options)


@pytest.mark.parametrize("reports", FOOTPRINTS)
def test_footprint_is_flat_over_events(reports, soak):
    # A call is two events.
    count = (5_000_000 if reports == "plain" else 250_000) if soak else 2000
    assert_footprint_is_flat("calls", count, FOOTPRINTS[reports])
