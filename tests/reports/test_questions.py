"""--min-duration, --slowest, --errno, --path-glob, --duration, and what -c has gained."""

import math
import os
import re
import signal
from pathlib import Path

import pytest

from harness import (
    ABIS,
    Scenario,
    build_probe,
    call_name,
    check_replay,
    parse_json_lines,
    read_text,
    start,
    start_utrace,
    tracer_of,
    utrace,
    wait_for_text,
    wait_until,
    wait_until_blocked_in,
)


def probe(*arguments, **how):
    return [build_probe("questions", "-pthread", **how), *arguments]


def text_of(*arguments):
    utrace("-o", "trace", *arguments).check()
    return read_text("trace")


def objects_of(kind, *arguments):
    objects = parse_json_lines(text_of("--json", *arguments))
    return [each for each in objects if each["type"] == kind]


@pytest.fixture(params=["live", "replay"])
def run_of(request):
    """Turns a command into the arguments that trace it, or that replay a whole recording of it."""

    def arguments(command, *options):
        if request.param == "live":
            return [*options, *command]
        utrace("--record=run", *options, *command).check()
        return [*options, "--replay=run"]

    return arguments


def idle_cat():
    target = start("cat")
    wait_until_blocked_in(target.pid, "read")
    return target


# Slow calls


def test_min_duration_selects_exactly_the_calls_that_took_that_long():
    utrace("--record=run", *probe("naps", 0, 30, 1, 40)).check()
    calls = [each for each in objects_of("syscall", "--replay=run") if "duration_ns" in each]
    limit = sorted(each["duration_ns"] for each in calls)[-3]
    shown = objects_of("syscall", "--replay=run", f"--min-duration={limit}ns", "-z")
    assert shown == [each for each in calls if each["duration_ns"] >= limit and "errno" not in each]


def test_min_duration_in_text(run_of):
    text = text_of("--min-duration=25ms", "-T", *run_of(probe("naps", 0, 30, 40)))
    assert "tv_nsec=30000000" in text
    assert "tv_nsec=40000000" in text
    assert min(map(float, re.findall(r"<([\d.]+)>$", text, re.MULTILINE))) >= 0.025


@pytest.mark.parametrize(
    ("option", "count"), [("--slowest", 10), ("--slowest=1", 1), ("--slowest=23", 23)]
)
def test_slowest_are_the_slowest_of_the_trace(option, count):
    objects = parse_json_lines(text_of("--json", "-z", "-k", "-Y", option, "ls", "/"))
    calls = [each for each in objects if each["type"] == "syscall"]
    calls.sort(key=lambda call: -call["duration_ns"])
    assert objects[-count:] == [
        {**call, "type": "slowest", "rank": rank} for rank, call in enumerate(calls[:count], 1)
    ]


def test_slowest_lines_are_those_of_the_trace(run_of):
    text = text_of("--slowest=999", "--always-show-pid", "-zTy", "-tt", *run_of(["ls", "-l", "/"]))
    trace, slowest = re.split(r"\nSlowest \d+ of \d+ calls:\n", text)
    assert sorted(slowest.splitlines()) == sorted(trace.splitlines()[:-1])
    times = [float(time) for time in re.findall(r"<([\d.]+)>$", slowest, re.MULTILINE)]
    assert times == sorted(times, reverse=True)


def test_slowest_has_stacks_and_follows_the_summary(run_of):
    text = text_of("-c", "--slowest=1", "-e", "nanosleep", *run_of(probe("naps", 20), "-k"))
    line = r"\d+ +nanosleep\(\{tv_sec=0, tv_nsec=20000000\}, NULL\) = 0 <[\d.]+>"
    assert re.search(rf"(?s)^% time.*\nSlowest 1 of 1 calls:\n{line}\n > .*\(main\+", text)


def test_a_call_that_is_still_blocked_counts():
    target = idle_cat()
    options = ["--min-duration=20ms", "--slowest"]
    live = text_of("-p", target.pid, "--duration=300ms", "--record=run", *options)
    assert re.fullmatch(
        rf"read\(0 <detached \.\.\.>\n\nBlocked from before the attach to the end, 1 of 1 calls:\n"
        rf"{target.pid} +read\(0 <unfinished \.\.\.>\) += \? <[\d.]+>\n",
        live,
    )
    assert text_of("--replay=run", *options) == live
    assert text_of("--replay=run", "--min-duration=1h") == ""


# Errors


@pytest.mark.parametrize(
    ("errors", "expected"),
    [
        ("ENOENT", ["ENOENT"] * 3),
        ("efault,20", ["ENOTDIR", "EFAULT"]),
        ("!ENOENT,EWOULDBLOCK", ["ENOTDIR", "EFAULT"]),
        ("none", []),
    ],
)
def test_errno(run_of, errors, expected):
    calls = objects_of("syscall", f"--errno={errors}", "-e", "chdir", *run_of(probe("errors")))
    assert [call["errno"] for call in calls] == expected


def test_filters_reach_the_summary_and_the_flame_graph():
    options = ["--errno=ENOENT", "-e", "chdir", "--folded=folded", "--weight=calls", "-c"]
    assert [row["calls"] for row in objects_of("summary", *options, *probe("errors"))] == [3]
    assert sum(int(line.split()[-1]) for line in read_text("folded").splitlines()) == 3


# Paths

LOG_CALLS = "openat write pread64 sendfile poll"


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("{here}/top", f"mkdir mkdir openat {LOG_CALLS} chdir access rename"),
        ("top/sub/", f"mkdir {LOG_CALLS} chdir rename"),
        ("*.log", f"{LOG_CALLS} rename"),
        ("{here}/**/?.log", f"{LOG_CALLS} rename"),
        ("{here}/top/*.log", ""),
        ("*/top/[a-c].txt", "access"),
        ("./topmost/*", "openat sendfile poll"),
    ],
)
def test_path_glob(run_of, pattern, expected):
    option = "--path-glob=" + pattern.format(here=Path.cwd())
    lines = text_of("-qq", option, *run_of(probe("files"))).splitlines()
    assert [call_name(line) for line in lines] == expected.split()


def test_path_glob_follows_a_link_at_its_start():
    Path("link").symlink_to(".")
    lines = text_of("-qq", "--path-glob=link/top/sub/a.*", *probe("files")).splitlines()
    assert [call_name(line) for line in lines] == LOG_CALLS.split()


def test_path_glob_adds_to_exact_paths():
    text = text_of("-qq", "--path-glob=c.txt", "-P", "top/sub", *probe("files"))
    assert [call_name(line) for line in text.splitlines()] == ["mkdir", "chdir", "access"]


# Summaries


def test_percentiles_are_within_their_stated_error():
    options = ["--json", "-C", "-U", "calls,p50,p99,p99.9", "-S", "p99"]
    objects = parse_json_lines(text_of(*options, "ls", "-lR", "/usr/include/linux"))
    rows = [each for each in objects if each["type"] == "summary"]
    assert max(row["calls"] for row in rows) > 500
    assert rows == sorted(rows, key=lambda row: -row["p99_ns"])
    for row in rows:
        times = sorted(
            each["duration_ns"]
            for each in objects
            if each["type"] == "syscall" and each["name"] == row["name"]
        )
        for key, per_mille in ("p50_ns", 500), ("p99_ns", 990), ("p999_ns", 999):
            exact = times[math.ceil(len(times) * per_mille / 1000) - 1]
            assert row[key] == pytest.approx(exact, rel=1 / 128)


@pytest.mark.parametrize(
    ("by", "expected"),
    [("thread", {"worker": 6, "main": 4, "kid": 3}), ("process", {"main": 10, "kid": 3})],
)
def test_summary_by_thread_and_process(run_of, by, expected):
    run = run_of(probe("family"), "-f")
    rows = objects_of(f"{by}_summary", f"--summary-by={by}", "-e", "getppid", *run)
    assert {row["comm"]: row["calls"] for row in rows} == expected
    assert len({row["pid"] for row in rows}) == len(expected)


def test_summary_by_errno(run_of):
    options = ["--summary-by=errno", "-U", "calls", "-S", "calls", "-e", "chdir"]
    assert text_of(*options, *run_of(probe("errors"))) == (
        "    calls errno\n"
        "--------- ----------------\n"
        "        3 ENOENT\n"
        "        1 EFAULT\n"
        "        1 ENOTDIR\n"
        "        1 (success)\n"
        "--------- ----------------\n"
        "        6 total\n"
    )


def test_summary_by_file(run_of):
    rows = objects_of("file_summary", "--summary-by=file", *run_of(probe("files")))
    found = {
        row.get("group") or os.path.relpath(row["path"]): [
            row[key] for key in ("calls", "errors", "bytes_read", "bytes_written")
        ]
        for row in rows
    }
    assert found["top/sub/a.log"] == [4, 0, 350, 700]
    assert found["topmost/b\n.txt"] == [2, 0, 0, 50]
    assert found["top/c.txt"] == found["top/sub/e.log"] == [1, 1, 0, 0]
    assert found["several"] == [1, 0, 0, 0]


def test_file_names_are_escaped():
    assert "/topmost/b\\012.txt\n" in text_of("--summary-by=file", *probe("files"))


@pytest.mark.parametrize("abi", ABIS)
def test_bytes_of_several_messages(run_of, abi):
    run = run_of(probe("messages", abi=abi))
    rows = objects_of("file_summary", "--summary-by=file", "--path-glob=socket:*", *run)
    assert sorted((row["bytes_read"], row["bytes_written"]) for row in rows) == [(0, 100), (30, 0)]


def test_rows_are_limited():
    text = text_of("--summary-by=file", "-U", "calls", "-S", "calls", "-e", "chdir", *probe("many"))
    assert text.splitlines()[2].split() == [str(70000 - 65536), "(other)"]


def test_intervals_add_up_to_the_whole_run(run_of):
    run = run_of(probe("naps", 30, 30, 30))
    rows = objects_of("summary", "--summary-interval=20ms", "-e", "nanosleep", *run)
    assert [row["calls"] for row in rows] == [1, 1, 1, 3]
    assert rows[0]["interval"] < rows[1]["interval"] < rows[2]["interval"]
    assert "interval" not in rows[3]


def test_an_interval_is_printed_while_the_program_is_idle():
    tracer = start_utrace("-C", "--summary-interval=50ms", "-o", "trace", "-e", "read", "cat")
    wait_for_text("trace", r"(?s)Interval from .* read\n.* total\n")
    tracer.close_stdin()
    tracer.wait().check()
    assert not re.search(r".Interval", read_text("trace"))


@pytest.mark.parametrize(
    "options",
    [
        "-C --summary-interval=7ms -U calls,p50,p99.9",
        "--summary-by=file --summary-interval=10ms --json",
        "--summary-by=process --slowest -k",
        "--min-duration=100us --slowest=5 -T -y",
        "--errno=!ENOENT --json --slowest",
        "--path-glob=/etc -C",
    ],
)
def test_replay_equals_the_live_run(options):
    command = ["sh", "-c", "sleep 0.03; cd /etc; cat passwd | sort >/dev/null"]
    assert check_replay(Scenario(command), ["-f", *options.split()])


def test_exec_from_a_thread():
    command = [build_probe("lives"), "exec-from-thread"]
    text = (
        utrace("-f", "--summary-by=thread", "--slowest", "-e", "execve", *command).check(5).stderr
    )
    assert len(re.findall(r"^\d+ +execve\(.*\) = 0 <", text, re.MULTILINE)) == 2


# A limited time


def test_duration_leaves_an_idle_process_as_it_was():
    target = idle_cat()
    text = utrace("-p", target.pid, "--duration=0.05", "-c").check().stderr
    assert "detached" in text
    assert re.search(r" 0 +total\n$", text)
    assert tracer_of(target.pid) == 0
    target.send("alive\n")
    target.wait_for_stdout("alive")


def test_duration_ends_a_busy_trace_with_its_summary():
    target = start("dd", "if=/dev/zero", "of=/dev/null", "bs=1")
    assert re.search(
        r" write\n(.*\n)+.* total\n", text_of("-p", target.pid, "--duration=.5s", "-c")
    )
    assert target.is_running()


@pytest.mark.parametrize("duration", ["1ns", "100ms"])
@pytest.mark.parametrize("options", ["", "-f -e openat", "-f -e openat --seccomp-bpf"])
def test_a_launched_command_outlives_the_duration(options, duration):
    os.mkfifo("go")
    Path("go").chmod(0o666)
    script = "read word <go; cat /proc/self/status >status; echo $word >>status"
    utrace(f"--duration={duration}", *options.split(), "sh", "-c", script).check()
    Path("go").write_text("finished\n")
    wait_for_text("status", "finished")
    assert ("TracerPid:\t0\n" in read_text("status")) == ("seccomp" not in options)


def test_a_command_that_ends_in_time_keeps_its_status():
    utrace("--duration=1h", "sh", "-c", "exit 3").check(3)


def test_duration_on_replay_shows_the_start():
    utrace("--record=run", *probe("naps", 300, 1)).check()
    calls = objects_of("syscall", "--replay=run")
    nap = next(index for index, call in enumerate(calls) if call["name"] == "nanosleep")
    duration_us = calls[nap]["time_us"] - calls[0]["time_us"] + 290_000
    shown = objects_of("syscall", "--replay=run", f"--duration={duration_us}us")
    assert shown[:-1] == calls[:nap]
    assert (shown[-1]["name"], shown[-1]["state"]) == ("nanosleep", "detached")


def test_slowest_of_a_recording_that_was_cut_short():
    target = idle_cat()
    tracer = start_utrace("--record=run", "-p", target.pid)
    wait_until(lambda: "read(0" in utrace("--replay=run").stdout, "the call to be recorded")
    tracer.send_signal(signal.SIGKILL)
    tracer.wait()
    assert [call["name"] for call in objects_of("parked", "--replay=run", "--slowest")] == ["read"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--min-duration=5", "needs a unit"),
        ("--min-duration=-1ms", "invalid --min-duration"),
        ("--duration=0", "invalid --duration"),
        ("--duration=nan", "invalid --duration"),
        ("--summary-interval=1y", "invalid --summary-interval"),
        ("--summary-by=colour", "invalid --summary-by"),
        ("--slowest=0", "invalid --slowest"),
        ("--errno=ENOPE", "invalid errno 'ENOPE'"),
        ("--errno=0", "invalid errno '0'"),
        ("--errno=EIO -z", "--errno selects failed calls"),
        ("--path-glob=", "invalid --path-glob"),
    ],
)
def test_bad_values(options, message):
    assert message in utrace(*options.split(), "true").check(1).stderr
