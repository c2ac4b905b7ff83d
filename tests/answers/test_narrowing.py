"""--only, --since, --until, --grep and --context, and monotonic time stamps."""

import re
import time

import pytest

from harness import parse_json_lines, read_text, utrace
from harness.engines import WAYS, asked

WORKERS = """
import ctypes, os, threading

def work(name, base):
    ctypes.CDLL(None).prctl(15, name)
    for number in range(base, base + 9):
        ctypes.CDLL(None).close(number)
        if number == 206:
            os.write(1, b"an error")

for arguments in (b"first worker", 100), (b"second-worker-of-many", 200):
    threading.Thread(target=work, args=arguments).start()
"""
COMMAND = ["python3", "-c", WORKERS]


def closed_in(text):
    return [int(number) for number in re.findall(r"close\((\d\d\d)", text)]


@pytest.mark.parametrize("way", WAYS)
def test_the_calls_of_a_worker_before_its_error(way):
    options = ["--only=second-worker-of-many", "--grep=write.*error", "--context=3,0"]
    # A wait for the interpreter's lock may come between any two calls.
    text = asked(way, [*options, "-e", "trace=!futex"], COMMAND)
    assert closed_in(text) == [204, 205, 206]
    assert len(text.splitlines()) == 4


def test_only():
    utrace("-f", "--record=run", *COMMAND).check()

    def replay(*options):
        return utrace("--replay=run", "-q", "--always-show-pid", *options).check()

    first = replay("--only", "first worker").stdout
    assert closed_in(first) == list(range(100, 109))
    assert closed_in(replay("--only", first.split()[0]).stdout) == closed_in(first)
    assert len(closed_in(replay("--only=python3").stdout)) == 18
    assert re.search(r" 9 +9 close", replay("-c", "--only= first worker, nobody").stdout)
    assert "no thread or process had" in replay("--only=nobody").stderr


def test_a_split_call_stays_whole():
    script = "(sleep 0.1; echo needle) | cat"
    text = asked("ptrace", ["-f", "--grep=^read.*needle"], ["sh", "-c", script])
    assert re.fullmatch(r'\d+ +read\(0, "needle\\n", \d+\) += 7\n', text)


def test_context_in_text_and_json():
    options = ["--only=first worker", r"--grep=close\(10[17]", "--context=1"]
    text = asked("replay", options, COMMAND)
    assert closed_in(text) == [100, 101, 102, 106, 107, 108]
    assert text.splitlines()[3] == "--"
    objects = parse_json_lines(utrace("--replay=run", "--json", *options).check().stdout)
    assert [each["args"]["fd"] for each in objects] == closed_in(text)


def test_grep_sees_signals_and_stacks_and_selects_for_reports():
    crash = ["sh", "-c", "kill -USR1 $$"]
    assert asked("ptrace", ["--grep=^--- SIGUSR1", "--context=1,0"], crash, -10).startswith("kill(")
    assert asked("ptrace", ["-k", "--grep=kill\\+"], crash, -10).startswith("kill(")
    assert re.search(r" 2 +2 total", asked("ptrace", ["-f", "-c", r"--grep=close\(.04"], COMMAND))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--grep=("], "invalid --grep argument '('"),
        ([r"--grep=\d"], "[0-9]"),
        (["--context=2"], "must be given with --grep"),
        (["--grep=x", "--context=100001"], "invalid --context"),
        (["--since=25:00"], "invalid --since"),
        (["--since=2", "--until=1"], "must be after --since"),
        (["--until=2001-01-01"], "must be in the future"),
    ],
)
def test_mistakes(options, message):
    assert message in utrace(*options, "true").check(1).stderr


def test_grep_that_matches_nothing_says_why_that_may_be():
    assert "first 32 bytes" in utrace("--grep=needle", "true").check().stderr


STEPS = [
    "python3",
    "-c",
    "import os, time\nfor n in 100, 101, 102: time.sleep(0.2); os.closerange(n, n + 1)",
]


def test_since_and_until_in_every_form():
    utrace("--record=run", *STEPS).check()
    objects = parse_json_lines(utrace("--replay=run", "--json").check().stdout)
    (middle,) = [
        each["time_us"] / 1e6 for each in objects if each.get("args", {}).get("first") == 101
    ]

    def forms(moment):
        fraction = f"{moment % 1:.6f}"[1:]
        clock = time.strftime("%T", time.gmtime(moment)) + fraction
        day = time.strftime("%F", time.gmtime(moment))
        offset = moment - objects[0]["time_us"] / 1e6
        return [
            f"{offset * 1000:.0f} ms",
            clock,
            f"{day} {clock}",
            f"{day}T{clock}",
            f"@{moment:.6f}",
            f"{moment:.6f}",
        ]

    for since, until in zip(forms(middle - 0.1), forms(middle + 0.1), strict=True):
        for end in f"--until={until}", "--duration=0.2":
            text = utrace("--replay=run", f"--since={since}", end).check().stdout
            assert re.findall(r"close_range\((\d+)", text) == ["101"], (since, end)


@pytest.mark.parametrize("way", WAYS[:3])
def test_since_and_until_live(way):
    text = asked(
        way,
        ["--since=0.5", "--until=1", "-e", "clock_nanosleep,execve"],
        ["sh", "-c", "exec sleep 9"],
    )
    assert re.fullmatch(r"clock_nanosleep\(.*<detached \.\.\.>\n", text)


@pytest.mark.parametrize("way", WAYS)
def test_monotonic_time_stamps(way):
    before = time.monotonic()
    text = asked(way, ["--absolute-timestamps=monotonic"], ["true"])
    stamps = [float(re.match(r"\d+\.\d{6} ", line)[0]) for line in text.splitlines()]
    assert before <= stamps[0] <= stamps[-1] <= time.monotonic()


def test_monotonic_time_in_json():
    utrace("--json", "--timestamps=monotonic", "-o", "trace", "true").check()
    assert parse_json_lines(read_text("trace"))[0]["monotonic_us"] < time.monotonic() * 1e6
