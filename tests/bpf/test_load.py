"""Under load, --fast shows every call, and with --no-stop what is shown and lost adds up."""

import re
import signal

import pytest

from harness import (
    IS_SANITIZED,
    build_probe,
    parse_json_lines,
    read_text,
    start,
    start_utrace,
    status_field,
    utrace,
    wait_for_state,
    wait_until_nothing_is_left,
)
from harness.engines import attach_with, both_engines, lost_in
from harness.markers import SDT_FLAGS
from harness.turmoil import LONG_TIMEOUT, assert_lines_are_whole, marks_in, turmoil

# In `make check`, and in `make soak`.
COUNTS = {
    "threads": (300, 5000),
    "processes": (300, 20_000),
    "execs": (10, 300),
    "signals": (2000, 50_000),
    "kills": (30, 3000),
}
# More than the ring holds.
FLOOD = 300_000


@both_engines
@pytest.mark.parametrize("reports", [[], ["-k", "-y"]], ids=["plain", "stacks"])
@pytest.mark.parametrize("way", COUNTS)
def test_every_call_is_shown_or_counted(engine, way, reports, soak):
    count = COUNTS[way][soak]
    options = [engine, "-f", "-e", "chdir", "--signal=RT_2", *reports, "-o", "log"]
    result = utrace(*options, *turmoil(way, count), root=True, timeout=LONG_TIMEOUT).check()
    assert result.stdout.endswith(f"marks: {count}\n")
    wait_until_nothing_is_left()
    trace = read_text("log")
    assert_lines_are_whole(trace)
    marks = marks_in(trace)
    if engine == "--fast" or not lost_in(trace):
        assert marks == list(range(count))
    elif way not in ("execs", "kills"):  # These also make calls that have no number.
        assert len(set(marks)) + lost_in(trace) == count
    if way == "signals":
        assert trace.count("si_int=") + lost_in(trace, "signals") == count
    if reports and engine == "--fast":
        assert trace.count("(mark+") >= count


@both_engines
@pytest.mark.parametrize("way", ["threads", "processes", "signals"])
def test_counts_in_the_kernel_are_exact(engine, way, soak):
    count = COUNTS[way][soak]
    options = [engine, "-f", "-c", "--json", "-e", "chdir", "-o", "log"]
    utrace(*options, *turmoil(way, count), root=True, timeout=LONG_TIMEOUT).check()
    row = parse_json_lines(read_text("log"))[0]
    assert (row["name"], row["calls"], row["errors"]) == ("chdir", count, count)


def flood_a_frozen_tracer(*options, way="calls", count=FLOOD):
    target = start(*turmoil(way, 0, count, 3))
    target.wait_for_stdout("rests")
    tracer = attach_with("--no-stop", target.pid, "-f", "-e", "chdir", "-o", "log", *options)
    tracer.send_signal(signal.SIGSTOP)
    target.send("x")
    target.wait_for_stdout(f"rests after {count}")
    tracer.send_signal(signal.SIGCONT)
    target.close_stdin()
    return tracer.wait().check(), read_text("log")


def test_losses_are_marked_where_they_happened():
    result, trace = flood_a_frozen_tracer("--record=run")
    expected = 0
    for mark, lost in re.findall(r'"/mark/(\d+)"|--- lost (\d+) calls', trace):
        assert lost or int(mark) == expected
        expected += int(lost or 1)
    assert expected == FLOOD + 3
    assert f"{lost_in(trace)} calls were lost" in result.stderr
    utrace("--replay=run", "-o", "replayed", root=True).check()
    assert read_text("replayed") == trace


def test_losses_in_json():
    _, trace = flood_a_frozen_tracer("--json")
    losses = parse_json_lines("".join(re.findall(r'.*"type":"lost".*\n', trace)))
    assert len(marks_in(trace)) + sum(loss["count"] for loss in losses) == FLOOD + 3


def test_losses_in_a_summary():
    _, trace = flood_a_frozen_tracer("--summary-by=thread", "-U", "calls,name")
    shown, lost = re.search(r"(\d+) +total\n(?s:.*?)(\d+) more calls were lost", trace).groups()
    assert int(shown) + int(lost) == FLOOD + 3


def test_losses_of_processes_that_end_unseen():
    _, trace = flood_a_frozen_tracer("-k", way="processes", count=12000)
    assert lost_in(trace)
    assert trace.count("chdir(") + lost_in(trace) == 12003


@both_engines
def test_stalled_reader(engine):
    options = [engine, "-e", "chdir", "-o", "|cat go; cat >log"]
    start("mkfifo", "go").wait().check()
    tracer = start_utrace(*options, *turmoil("calls", 1, FLOOD * 3), root=True)
    program = tracer.wait_for_stdout(r"(\d+) rests")[1]
    tracer.close_stdin()
    if engine == "--fast":
        wait_for_state(program, "t")
    else:
        tracer.wait_for_stdout("marks:")
    open("go", "w").close()
    tracer.wait().check()
    trace = read_text("log")
    assert trace.count("chdir(") + lost_in(trace) == FLOOD * 3 + 1
    assert engine == "--no-stop" or not lost_in(trace)


@both_engines
def test_attach_cycles_on_a_busy_server(engine, soak):
    server = start(build_probe("busy_server", *SDT_FLAGS))
    server.wait_for_stdout("ready")
    reports = [[], ["-k"], ["-c"], ["--locks"], ["--sched"], ["--record=run"]]
    for cycle in range(1000 if soak else 12):
        options = [engine, "-f", *reports[cycle % len(reports)], "-o", "log", "-p", server.pid]
        utrace(f"--duration={cycle % 7 + 1}ms", *options, root=True).check()
        assert server.is_running(), f"{options}: {server.wait()}"
    server.close_stdin()
    server.wait().check()


@both_engines
def test_memory_is_small_and_flat(engine, soak):
    count = 50_000_000 if soak else FLOOD
    tracer = start_utrace(engine, "-o", "/dev/null", *turmoil("calls", count, count), root=True)
    sizes = []
    for marks in count, 2 * count:
        tracer.wait_for_stdout(f"rests after {marks}$", LONG_TIMEOUT)
        sizes.append(int(status_field(tracer.pid, "RssAnon").split()[0]))
        peak = int(status_field(tracer.pid, "VmHWM").split()[0])
        tracer.send("x")
    tracer.wait().check()
    print(f"{sizes} KiB of its own, {peak} KiB in all")
    assert IS_SANITIZED or (sizes[1] - sizes[0] < 1024 and peak < 64 * 1024)
