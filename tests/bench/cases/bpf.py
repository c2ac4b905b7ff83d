"""What --fast and --no-stop cost. These need root."""

import shutil
import sys
from pathlib import Path

import harness

from ..model import Case, Command, Figure, program, strace, utrace


def perf_trace(*command, lines):
    # With its default ring, it drops most calls of a tight loop.
    words = ["perf", "trace", "-m", "32768", "-o", "trace", "--", *command]
    return Command(words if shutil.which("perf") else None, lines)


def all_shown(title, command, lines):
    return Case(
        title,
        {
            "untraced": Command(command),
            "strace": strace(*command, lines=lines),
            "perf trace": perf_trace(*command, lines=1),
            "utrace --fast": utrace("--fast", *command, lines=lines),
        },
        [
            Figure("seconds", "strace", over="utrace --fast", target=(">=", 15)),
            Figure("seconds", "perf trace", over="utrace --fast", target=(">=", 5)),
            Figure("megabytes", "utrace --fast", target=("<", 64)),
        ],
        max_runs=3,
    )


def fast_loop(scaled):
    calls = scaled(1_000_000)
    return all_shown(f"{calls:,} getppid", [program("getppid_loop"), calls], calls)


def fast_dd(scaled):
    count = scaled(500_000)
    command = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", f"count={count}", "status=none"]
    return all_shown(f"dd bs=1, {2 * count:,} calls", command, 2 * count)


def fast_find(_scaled):
    command = ["find", "/usr", "-type", "f", "-size", "+1"]
    return Case(
        " ".join(command),
        {
            "untraced": Command(command),
            "strace": strace(*command, lines=1000),
            "utrace --fast": utrace("--fast", *command, lines=1000),
            "strace -y": strace("-y", *command, lines=1000),
            "utrace --fast -y": utrace("--fast", "-y", *command, lines=1000),
        },
        [
            Figure("seconds", "strace", over="utrace --fast", target=(">=", 10)),
            Figure("seconds", "strace -y", over="utrace --fast -y", target=(">=", 6)),
        ],
        max_runs=3,
    )


def fast_stacks(scaled):
    calls, frames = scaled(1_000_000), 22
    loop = [program("getppid_loop"), calls, frames]
    return Case(
        f"{calls:,} getppid from {frames} frames deep",
        {
            "strace without -k": strace(*loop, lines=calls),
            "utrace --fast -k": utrace("--fast", "-k", *loop, lines=calls * (1 + frames)),
        },
        [Figure("seconds", "strace without -k", over="utrace --fast -k", target=(">=", 5))],
        max_runs=3,
    )


def no_stop_nginx(scaled):
    def served(*options):
        script = Path(__file__).parents[1] / "nginx_load.py"
        tracer = [harness.utrace_path(), *options] if options else []
        words = [sys.executable, script, scaled(3), *tracer]
        return Command(words if shutil.which("wrk") else None, reports_seconds=True)

    ways = {"-c": 0.8, "-econnect": 0.8, "--min-duration=50ms": 0.8, "--record=run": 0.65}
    return Case(
        "nginx under wrk on loopback, attached: seconds for 100,000 requests",
        {
            "untraced": served(),
            "ptrace, -c": served("-c", "-o", "trace"),
            **{
                way: served("--no-stop", way, *([] if "record" in way else ["-o", "trace"]))
                for way in ways
            },
        },
        [
            Figure("seconds", "untraced", over="ptrace, -c"),
            *[Figure("seconds", "untraced", over=w, target=(">=", ways[w])) for w in ways],
        ],
        max_runs=5,
    )


def no_stop_bystander(scaled):
    calls = scaled(5_000_000)
    timed = [program("measure", static=True), "timing", program("getppid_loop"), calls]
    report = ["sh", "-c", '"$@" && cut -d" " -f1 timing >seconds', "sh", *timed]
    return Case(
        f"{calls:,} getppid by a process that is not traced",
        {
            "alone": Command(report, reports_seconds=True),
            # Without -f, only the shell is traced.
            "beside --no-stop": Command(utrace("--no-stop", *report).words, reports_seconds=True),
        },
        [Figure("seconds", "beside --no-stop", over="alone")],
    )


def bpf_startup(_scaled):
    engines = ["--fast", "--no-stop"]
    return Case(
        "/bin/true",
        {engine: utrace(engine, "/bin/true", lines=20) for engine in engines},
        [Figure("seconds", engine, target=("<=", 0.12)) for engine in engines],
    )


CASES = [fast_loop, fast_dd, fast_find, fast_stacks, no_stop_nginx, no_stop_bystander, bpf_startup]
