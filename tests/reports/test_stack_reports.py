"""-c -k, --folded and --flamegraph, on calls whose numbers and callers are known."""

import json
import re
import signal
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness import (
    IS_SANITIZED,
    build_probe,
    children_of,
    parse_json_lines,
    start,
    start_utrace,
    status_field,
    threads_of,
    utrace,
    wait_until,
    wait_until_blocked_in,
)
from harness.browser import Page

CALLS = "-e", "getppid,nanosleep,close"
# Leaves out the loader's close.
KNOWN_CALLS = "-e", "getppid,nanosleep"
FAILING = "failing_with_a_name_that_leaves_room_for_a_stranger_one"
STRANGE = b"""]]></title><script>x()</script>&lt;"' (a;b\n 9\x1b\xff\\073"""
STRANGE_SHOWN = r"""]]></title><script>x()</script>&lt;"' (a;b\012 9\033\377\134073"""


@pytest.fixture
def program():
    return build_probe("stack_weights", "-O0", "-pthread")


@pytest.fixture
def strange_program(program):
    copy = Path("strange").absolute()
    name = STRANGE.ljust(len(FAILING), b"\0")
    copy.write_bytes(Path(program).read_bytes().replace(FAILING.encode(), name))
    copy.chmod(0o755)
    return copy


def read_folded(text):
    rows = [line.rsplit(" ", 1) for line in text.splitlines()]
    assert [path for path, _ in rows] == sorted({path for path, _ in rows})
    return {path: int(weight) for path, weight in rows}


def folded(*arguments):
    return read_folded(utrace("--folded=-", *arguments).check().stdout)


def weight_of(stacks, pattern):
    (weight,) = [weight for path, weight in stacks.items() if re.search(pattern, path)]
    return weight


def titles_in(path):
    return [title.text for title in ElementTree.parse(path).iterfind(".//{*}title")]


def test_folded_by_calls(program):
    stacks = folded("--weight=calls", *CALLS, program)
    assert weight_of(stacks, "^_start;.*;main;often;ask;getppid;getppid$") == 30
    assert weight_of(stacks, ";main;seldom;ask;getppid;getppid$") == 6
    assert weight_of(stacks, f";main;{FAILING};.*;close$") == 3
    assert weight_of(stacks, ";main;napping;.*nanosleep$") == 1


def test_folded_by_microseconds(program):
    stacks = folded(*CALLS, program)
    assert 200_000 <= weight_of(stacks, "napping") < 20_000_000
    assert min(stacks.values()) > 0


def test_outcome_selects(program):
    assert list(folded("-Z", "--weight=calls", *CALLS, program).values()) == [3]


def test_cut_stack_says_so(program):
    stacks = folded("--stack-trace-frame-limit=2", "--weight=calls", "-e", "getppid", program, 5)
    assert stacks == {"[too many frames];ask;getppid;getppid": 5}


def test_execve_of_a_thread_keeps_its_stack(program):
    stacks = folded("-f", "--weight=calls", "-e", "execve", program, "exec")
    assert weight_of(stacks, ";replacing;.*execve$") == 1
    assert (len(stacks), stacks["execve"]) == (2, 1)


def test_call_that_the_exit_cuts_short(program):
    tracer = start_utrace("-f", "--folded=-", program, "abandon")
    # Before its execve, the child also blocks in a read. A side process has one thread.
    (pid,) = wait_until(
        lambda: [pid for pid in children_of(tracer.pid) if len(threads_of(pid)) > 1], "two threads"
    )
    (thread,) = set(threads_of(pid)) - {pid}
    wait_until_blocked_in(pid, "read")
    wait_until_blocked_in(thread, "pause")
    tracer.send("x")
    assert weight_of(read_folded(tracer.wait().check().stdout), ";pause$") >= 200_000


def test_call_that_is_blocked_at_detach(program):
    target = start(program, "hang")
    wait_until_blocked_in(target.pid, "read")
    tracer = start_utrace("-k", "--folded=-", "-p", target.pid)
    tracer.wait_for_stderr("stuck_in_read")  # Shown once the call is 50 ms old.
    tracer.send_signal(signal.SIGINT)
    assert weight_of(read_folded(tracer.wait().stdout), ";stuck_in_read;.*read$") >= 50_000


@pytest.mark.parametrize(
    ("options", "has_calls", "has_frames"),
    [([], False, False), (["-o/dev/stderr"], True, False), (["-k"], True, True)],
)
def test_trace_beside_the_graph(program, options, has_calls, has_frames):
    trace = utrace("--flamegraph=g.svg", *options, "-e", "getppid", program, 1).check().stderr
    assert ("getppid()" in trace, " > " in trace) == (has_calls, has_frames)
    assert any(title.startswith("ask (100.00%") for title in titles_in("g.svg"))


@pytest.mark.parametrize("option", ["--folded", "--flamegraph"])
def test_unwritable_file(option):
    result = utrace(f"{option}=missing/file", "echo", "ran").check(1)
    assert result.stdout == ""
    assert "Can't create 'missing/file': No such file" in result.stderr
    assert "No space left" in utrace(f"{option}=/dev/full", "true").check(1).stderr


def test_bad_weight():
    assert "invalid --weight argument" in utrace("--weight=size", "true").check(1).stderr
    assert "--weight has no effect" in utrace("--weight=calls", "-enone", "true").check().stderr


def test_no_calls():
    assert folded("--flamegraph=g.svg", "-e", "chroot", "true") == {}
    assert titles_in("g.svg") == []


def test_replay_writes_the_same_files(program):
    utrace("--record=run", "--folded=1.txt", "--flamegraph=1.svg", program).check()
    utrace("--replay=run", "--folded=2.txt", "--flamegraph=2.svg").check()
    assert "often" in Path("1.txt").read_text()
    assert Path("1.txt").read_bytes() == Path("2.txt").read_bytes()
    assert Path("1.svg").read_bytes() == Path("2.svg").read_bytes()


@pytest.mark.parametrize(
    ("recorded", "asked", "complaint"),
    [
        ("-q", "--folded=out", "there are no stacks"),
        ("-k", "-kk", "there are no source lines"),
        ("-kk", "--stack-trace=inline", "there are no inlined functions"),
        ("-kk", "-k", None),
    ],
)
def test_replay_with_more_detail_than_was_recorded(program, recorded, asked, complaint):
    utrace("--record=run", recorded, "-e", "getppid", program, 1).check()
    said = utrace("--replay=run", asked, "-o", "trace").check().stderr
    assert complaint in said if complaint else said == ""


def test_memory_does_not_follow_calls():
    script = "import os,sys\nfor n in 500, 20000:\n for _ in range(n): os.getppid()\n"
    script += " print(n, flush=True); sys.stdin.readline()"
    tracer = start_utrace("--folded=out", "/usr/bin/python3", "-Sc", script)
    sizes = []
    for count in "500", "20000":
        tracer.wait_for_stdout(count)
        sizes.append(int(status_field(tracer.pid, "RssAnon").split()[0]))
        tracer.send("\n")
    tracer.wait().check()
    assert IS_SANITIZED or sizes[1] - sizes[0] < 300


def test_names_stay_text(strange_program):
    stacks = folded("--flamegraph=g.svg", "--weight=calls", *CALLS, strange_program)
    assert weight_of(stacks, re.escape(";main;" + STRANGE_SHOWN.replace(";", r"\073") + ";")) == 3
    assert sum(title.startswith(f"{STRANGE_SHOWN} (") for title in titles_in("g.svg")) == 1
    assert len(ElementTree.parse("g.svg").findall(".//{*}script")) == 1


def test_top_stacks(program):
    result = utrace("-c", "-k", "-w", *CALLS, program).check()
    table, stacks = result.stderr.split("\nCall stacks:\n")
    assert table.startswith("% time")
    assert table.endswith(" total\n")
    first, *others = re.findall(r"(?m)^[ \d.]+ [a-z]+\n(?: > .*\n)+", stacks)
    assert re.match(r"(?s) *\d+\.\d\d +\d+\.\d{6} +1 +nanosleep\n.*\(napping\+", first)
    assert any(re.match(rf"(?s)[ \d.]+ 3 +3 close\n.*\({FAILING}\+", row) for row in others)


def test_top_stacks_as_json(program):
    utrace("-c", "-k", "-S", "calls", "--json", "-o", "out", *KNOWN_CALLS, program).check()
    rows = parse_json_lines(Path("out").read_text())
    assert [row["type"] for row in rows] == ["summary"] * 2 + ["stack_summary"] * 4
    assert [(row["name"], row["calls"], row["errors"]) for row in rows[2:]] == [
        *[("getppid", calls, 0) for calls in (20, 10, 6)],
        ("nanosleep", 1, 0),
    ]
    assert [frame["symbol"] for frame in rows[2]["stack"][1:4]] == ["ask", "often", "main"]
    assert rows[-1]["wall_total_ns"] >= 200_000_000


def test_only_ten_stacks_are_shown():
    stacks = re.split(r"\nTop 10 of \d+ call stacks:\n", utrace("-ck", "true").check().stderr)[1]
    assert len(re.findall(r"(?m)^ *\d+\.\d\d ", stacks)) == 10


def box(name):
    begins = f"title.textContent.startsWith({json.dumps(name + ' (')})"
    return f"[...document.querySelectorAll('title')].find(title => {begins}).nextSibling"


def test_graph_in_a_browser(strange_program):
    utrace("--record=run", "-k", *CALLS, strange_program).check()
    utrace("--replay=run", "--flamegraph=g.svg", "--weight=calls").check()
    total = sum(folded("--replay=run", "--weight=calls").values())
    page = Page("g.svg")

    def text_of(name):
        return page.evaluate(f"document.getElementById('{name}').textContent")

    def calls_across(name):
        return round(page.area_of(box(name))["width"] / 1200 * total, 1)

    def lit():
        titles = "[...document.querySelectorAll('.match title')]"
        found = page.evaluate(f"{titles}.map(title => title.textContent)")
        return [title.rsplit(" (", 1)[0] for title in found]

    assert [calls_across(name) for name in ("all", "often", "seldom")] == [total, 30, 6]

    page.hover(box("often"))
    assert re.fullmatch(rf"often \({3000 / total:.2f}%, .*s, 30 calls\)", text_of("details"))
    page.hover(box(STRANGE_SHOWN))
    assert re.fullmatch(
        re.escape(STRANGE_SHOWN) + r" \(.*, 3 calls, 3 failed\)", text_of("details")
    )

    page.click(box(STRANGE_SHOWN))
    assert [calls_across(name) for name in (STRANGE_SHOWN, "main", "often")] == [total, total, 0]
    assert page.evaluate(f"{box(STRANGE_SHOWN)}.nextSibling.textContent") == STRANGE_SHOWN
    page.click("document.getElementById('reset')")
    assert calls_across("often") == 30

    # ask lies within the other two, and must not count twice.
    page.press(*"/^(often|seldom|ask)$")
    assert lit() == ["often", "ask", "seldom", "ask"]
    assert text_of("matched") == f"Matched: {3600 / total:.1f}%"
    page.press("Escape")
    assert (lit(), text_of("matched")) == ([], "")
    page.press(*"/(a;b")
    assert lit() == [STRANGE_SHOWN]

    page.resize(620, 800)
    wait_until(lambda: calls_across("often") == 15, "the graph to fit the window")

    page.resize(620, 150)
    page.evaluate("scrollTo(0, 40)")
    bars = "['header', 'footer'].map(id => document.getElementById(id).y.baseVal.value)"
    wait_until(lambda: page.evaluate(bars) == [40, 40 + 150 - 32], "the bars to stay in view")
    assert page.errors == []
