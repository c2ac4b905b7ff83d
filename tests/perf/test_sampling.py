"""--page-faults and --sample, on a probe whose faults and computing have known places."""

import json
import os
import re
import shutil
import signal
from collections import Counter
from pathlib import Path

import pytest

from harness import (
    ABIS,
    NATIVE,
    build_probe,
    children_of,
    parse_json_lines,
    read_text,
    run,
    start,
    start_utrace,
    tracer_of,
    utrace,
    utrace_path,
    wait_for_state,
    wait_until,
)

PAGE = 4096
ALONE = ["-e", "trace=none"]
WITH_AND_WITHOUT_STOPS = pytest.mark.parametrize("calls", [ALONE, []], ids=["alone", "calls"])


@pytest.fixture(autouse=True)
def _mappable_files():
    for name in "ab":
        Path(name).write_bytes(bytes(4 * PAGE))


def scene(name, amount=0, *words, abi=NATIVE, flags=()):
    return [build_probe("activity", *flags, abi=abi), name, amount, *words]


def read_trace():
    return parse_json_lines(read_text(Path("trace")))


def trace(*arguments, inside=()):
    result = run(*inside, utrace_path(), "--json", "-o", "trace", *arguments)
    assert result.status == 0, result.stderr
    return read_trace(), result


def of_type(events, kind):
    return [event for event in events if event["type"] == kind]


def by(events, function, kind="page_fault"):
    return [event for event in of_type(events, kind) if event["code"].get("symbol") == function]


def place(fault):
    return Path(fault.get("mapping", "?")).name, fault.get("offset")


def symbols(event):
    return [frame.get("symbol") for frame in event["stack"]]


def pages_from(first_line, count):
    return [hex(int(first_line, 16) + i * PAGE) for i in range(count)]


def weights_under(*functions):
    lines = [line.rsplit(" ", 1) for line in Path("folded").read_text().splitlines()]
    return [
        sum(int(weight) for path, weight in lines if function in path.split(";"))
        for function in functions
    ]


# Page faults


@pytest.mark.parametrize("abi", ABIS)
@pytest.mark.parametrize("options", [ALONE, [], [*ALONE, "-k"]], ids=["alone", "calls", "stacks"])
def test_500_fresh_pages_show_as_500_faults(options, abi):
    events, result = trace("--page-faults", *options, *scene("fresh", 500, abi=abi))
    faults = by(events, "touch")
    assert [fault["address"] for fault in faults] == pages_from(result.stdout, 500)
    assert {(fault["kind"], fault["mapping"]) for fault in faults} == {("minor", "[anonymous]")}
    if "-k" in options:
        whole = [fault for fault in faults if "stack_end" not in fault]
        assert {tuple(symbols(fault)[:3]) for fault in whole} == {("touch", "fresh", "main")}
        assert len(whole) > 50  # Other runs may hold most of this user's locked memory.


def test_faults_are_lines_among_the_calls_in_time_order():
    result = utrace("--page-faults", "-ttt", "-o", "trace", *scene("fresh", 2))
    lines = read_text(Path("trace")).splitlines()
    times = [float(line.split()[0]) for line in lines]
    assert times == sorted(times)
    assert " execve(" in lines[0]
    [write] = [i for i, line in enumerate(lines) if " write(1, " in line]
    shown = [line.split(" ", 1)[1] for line in lines[write:] if "(touch+" in line]
    for line, page in zip(shown, pages_from(result.stdout, 2), strict=True):
        code = r"/\S+/activity\(touch\+0x\w+\) \[0x\w+\]"
        assert re.fullmatch(rf"--- minor page fault at {page} in \[anonymous\] by {code} ---", line)


def test_each_kind_of_mapping_is_named():
    events, _ = trace("--page-faults", "-f", *ALONE, *scene("places"))
    faults = by(events, "touch")
    assert [place(fault) for fault in faults[:21]] == [("[heap]", None)] * 20 + [("a", "0x2000")]
    assert {fault["mapping"] for fault in faults[21:]} == {"[stack]"}
    assert len({fault["pid"] for fault in faults[21:]}) == 2


@WITH_AND_WITHOUT_STOPS
@pytest.mark.parametrize("then", [[], ["/bin/true"]], ids=["exit", "exec"])
@pytest.mark.parametrize("abi", ABIS)
def test_a_mapping_is_that_of_the_moment(calls, then, abi):
    events, _ = trace("--page-faults", *calls, *scene("reuse", 20, *then, abi=abi))
    each_round = [("a", "0x0"), ("[anonymous]", None), ("b", "0x1000")]
    after_mremap = [("a", "0x0")]
    assert [place(fault) for fault in by(events, "touch")] == each_round * 20 + after_mremap


def test_mappings_that_come_too_fast_are_unknown_and_never_wrong():
    small = ["prlimit", "--memlock=262144"]
    events, _ = trace("--page-faults", "-e", "getppid", *scene("flood", 3000), inside=small)
    faults = by(events, "touch")
    second_page = max(int(fault["address"], 16) for fault in faults)
    places = {(int(fault["address"], 16) == second_page, place(fault)[0]) for fault in faults}
    assert {name for is_second, name in places if is_second} - {"?"} == {"b"}
    assert {name for is_second, name in places if not is_second} - {"?"} == {"a", "[anonymous]"}
    # The kernel may tell of the loss only in the first calm round. The second has all its names.
    assert [place(fault)[0] for fault in faults[-3:]] == ["a", "[anonymous]", "b"]


@WITH_AND_WITHOUT_STOPS
def test_a_thread_that_is_not_shown_can_change_a_mapping(calls):
    events, _ = trace("--page-faults", *calls, *scene("other"))
    [fault] = by(events, "touch")
    assert place(fault)[0] in ["a", "?"]
    # Only the filter has utrace follow that thread.
    events, _ = trace("--page-faults", "--seccomp-bpf", *ALONE, *scene("other"))
    assert place(by(events, "touch")[0])[0] == "a"


def test_a_child_has_its_parents_mappings():
    events, _ = trace("--page-faults", "-f", *ALONE, *scene("fork"))
    [fault] = [fault for fault in by(events, "touch") if place(fault) == ("a", "0x0")]
    assert fault["pid"] != events[0]["pid"]


def test_code_is_named_after_its_library_has_been_replaced():
    names = ["first", "second"]
    libraries = [
        build_probe("activity_plugin", "-shared", "-fPIC", f"-DNAME={name}") for name in names
    ]
    events, _ = trace("--page-faults", "-k", *ALONE, *scene("plugins", 0, *libraries * 2))
    faults = [event for event in of_type(events, "page_fault") if symbols(event)[0] in names]
    assert [symbols(fault)[0] for fault in faults] == names * 2
    assert [fault["code"]["module"] for fault in faults] == [str(path) for path in libraries * 2]
    assert all("main" in symbols(fault) for fault in faults)


@pytest.mark.parametrize("kind", ["major", "minor", "all"])
def test_kinds_are_chosen(kind):
    events, _ = trace(f"--page-faults={kind}", "-k", *ALONE, *scene("disk"))
    kinds = {fault["kind"] for fault in of_type(events, "page_fault")}
    assert kinds <= {kind} or kind == "all"
    assert ("minor" in kinds) == (kind != "major")
    has_disk = run("stat", "-f", "-c", "%T", ".").stdout.strip() != "tmpfs"
    if has_disk and kind != "minor":
        [fault] = by(events, "touch")
        assert (fault["kind"], place(fault)) == ("major", ("a", "0x0"))
        assert "main" in symbols(fault)


def test_every_fault_of_a_burst_is_shown_or_counted_as_lost():
    pages = 50_000
    tracer = start_utrace("--page-faults", "-fc", "-o", "trace", *ALONE, *scene("cue", pages))
    tracer.wait_for_stdout("ready")
    reader = max(tracer_of(child) or 0 for child in children_of(tracer.pid))
    os.kill(reader, signal.SIGSTOP)
    wait_for_state(reader, "T")
    tracer.send("x")
    tracer.wait_for_stdout("done")
    os.kill(reader, signal.SIGCONT)
    tracer.send("x")
    lost = re.search(r"(\d+) page faults were lost", tracer.wait().stderr)
    shown = re.search(r"(\d+) +touch ", read_text(Path("trace")))
    assert pages <= int(shown[1]) + int(lost[1]) < pages + 100


def test_faults_are_counted_by_mapping_and_by_function():
    utrace("--page-faults", "--record", "r", *ALONE, *scene("fresh", 500))
    events, _ = trace("--replay", "r", "-c")
    mappings = {row["mapping"]: row["faults"] for row in of_type(events, "fault_mapping_summary")}
    functions = of_type(events, "fault_function_summary")
    assert 500 <= mappings["[anonymous]"] < 520
    assert (functions[0]["function"], functions[0]["faults"]) == ("touch", 500)
    assert sum(mappings.values()) == sum(row["faults"] for row in functions)
    text = utrace("--replay", "r", "-c").stdout
    assert re.search(rf"^ +[\d.]+ +{mappings['[anonymous]']} +\[anonymous\]$", text, re.M)
    assert re.search(r"^ +[\d.]+ +500 +touch +/\S+/activity$", text, re.M)


# Samples


@pytest.mark.parametrize("abi", ABIS)
def test_computing_and_sleeping_share_one_picture(abi):
    utrace("--sample", "--folded=folded", "--flamegraph=graph.svg", *scene("halves", 300, abi=abi))
    computing, resting, sampled, lost = weights_under("compute", "rest", "[cpu]", "[lost samples]")
    assert 240_000 < sampled + lost < 340_000
    assert computing > 0.9 * sampled
    assert resting > 299_000
    assert re.search(r"main;halves;compute;\[cpu\] ", Path("folded").read_text())
    assert "[cpu]" in Path("graph.svg").read_text()


def test_stops_are_left_out_of_the_picture():
    events, _ = trace("--sample=1", "--folded=folded", "-e", "clock_nanosleep", *scene("halves", 5))
    [sleep] = of_type(events, "syscall")
    assert "sched" not in sleep
    assert 4_900 < weights_under("rest")[0] < sleep["duration_ns"] / 1000 - 1


def test_the_rate_is_chosen_and_samples_are_counted_by_function():
    events, _ = trace("--sample=200", "-C", *ALONE, *scene("halves", 100))
    samples = by(events, "compute", "sample")
    assert 12 <= len(samples) <= 25
    assert {sample["period_ns"] for sample in samples} == {5_000_000}
    top = of_type(events, "sample_summary")[0]
    assert (top["function"], top["samples"]) == ("compute", len(samples))
    assert top["cpu_ns"] == len(samples) * 5_000_000


@pytest.mark.parametrize("flags", [["-O0"], ["-O2", "-fomit-frame-pointer"]], ids=["O0", "O2"])
def test_a_sample_at_any_instruction_has_its_whole_stack(flags):
    events, _ = trace("--sample=2000", "-k", *ALONE, *scene("calls", 30_000_000, flags=flags))
    samples = by(events, "tiny", "sample") + by(events, "calls", "sample")
    assert samples
    assert {(symbols(one)[-1], one.get("stack_end")) for one in samples} == {("_start", None)}


def test_a_stack_that_is_larger_than_its_copy_says_so():
    utrace("--sample", "-k", "--record", "r", *ALONE, *scene("deep", 30))
    events, _ = trace("--replay", "r", "-k", "--folded=folded")
    ends = {(*symbols(one), one["stack_end"]) for one in by(events, "compute", "sample")}
    # On aarch64, a frame's return address lies below its variables.
    seen = ["compute", "deep", "main"] if NATIVE == "aarch64" else ["compute", "deep"]
    assert ends == {(*seen, "cut_short")}
    assert f"[stack truncated];{';'.join(seen[::-1])};[cpu] " in Path("folded").read_text()
    replayed = utrace("--replay", "r", "-k").stdout
    assert re.search(rf"\({seen[-1]}\+.*\n > stack truncated", replayed)


# Both


def test_many_threads_fit_in_locked_memory():
    count = 60
    # Part of the locked memory is shared by all of a user's processes, and this one takes it.
    other = start_utrace("--sample", "-k", "-o", "other", *ALONE, *scene("cue", 1))
    other.wait_for_stdout("ready")
    events, result = trace(
        "--page-faults", "--sample", "-f", "-k", *ALONE, *scene("threads", count)
    )
    assert result.stderr == ""
    assert list(Counter(fault["pid"] for fault in by(events, "touch")).values()) == [10] * count
    samples = by(events, "compute", "sample")
    assert len({sample["pid"] for sample in samples}) > count / 2
    assert {symbols(sample)[1] for sample in samples} == {"work"}


def test_attaching():
    target = start(*scene("cue", 500))
    target.wait_for_stdout("ready")
    options = ["--page-faults", "--sample", "-k", "--json", "-o", "trace"]
    tracer = start_utrace(*options, "-p", target.pid)
    wait_until(lambda: "perf_event" in read_text(f"/proc/{tracer.pid}/maps"), "its rings")
    target.send("x")
    target.wait_for_stdout("done")
    tracer.send_signal(signal.SIGINT)
    tracer.wait()
    events = read_trace()
    assert [fault["mapping"] for fault in by(events, "touch")] == ["[anonymous]"] * 500
    assert "main" in symbols(by(events, "compute", "sample")[0])
    target.send("x")
    assert target.wait().status == 0


def test_a_deleted_program_is_named():
    program = Path(shutil.copy(scene("cue")[0], "program")).resolve()
    tracer = start_utrace("--page-faults", "--json", "-o", "trace", *ALONE, program, "cue", 5)
    tracer.wait_for_stdout("ready")
    program.unlink()
    tracer.send("xx")
    tracer.wait()
    assert len(by(read_trace(), "touch")) == 5


@pytest.mark.parametrize("form", [["-k", "-tt", "-i"], ["--json"]], ids=["text", "json"])
def test_a_replay_equals_the_live_trace(form):
    both = ["--page-faults", "--sample"]
    utrace(*both, *form, "-o", "live", "--record", "r", *scene("halves", 20))
    utrace("--replay", "r", *form, "-o", "replayed", "--timeline=timeline.json")
    assert Path("replayed").read_text() == Path("live").read_text()
    items = json.loads(Path("timeline.json").read_text())["traceEvents"]
    assert {"sample", "minor fault"} <= {item["name"] for item in items}


@pytest.mark.parametrize(
    ("recorded", "asked", "message"),
    [
        ("--sample", "--page-faults", "no page faults: it was recorded without --page-faults"),
        ("--page-faults=major", "--page-faults=minor", "no minor page faults"),
        ("--page-faults", "--sample", "no CPU samples: it was recorded without --sample"),
        ("--sample", "--sample=5", "at the rate that they were recorded at"),
    ],
)
def test_a_replay_says_what_is_missing(recorded, asked, message):
    utrace(recorded, "--record", "r", "true")
    assert message in utrace("--replay", "r", asked, "-o", "trace").stderr


@pytest.mark.parametrize("option", ["--page-faults", "--sample"])
def test_forbidden_perf_events_are_explained_before_the_program_starts(option):
    forbidding = [build_probe("with_failing_calls"), "perf_event_open", "--"]
    result = run(*forbidding, utrace_path(), option, "echo", "started")
    assert (result.status, result.stdout) == (1, "")
    [message] = result.stderr.splitlines()
    assert f"{option} needs perf events: a seccomp filter" in message


@pytest.mark.parametrize("option", ["--page-faults=some", "--sample=0", "--sample=fast"])
def test_bad_values_are_refused(option):
    result = utrace(option, "echo", "started")
    assert (result.status, result.stdout) == (1, "")
    assert option.split("=")[0] in result.stderr
