"""What a slip of the user must not destroy or leak, and values as people type them."""

import re
import shutil
from pathlib import Path

import pytest

from harness import (
    compare_with_strace,
    give_to_user,
    parse_json_lines,
    read_text,
    run,
    start,
    threads_of,
    utrace,
    utrace_path,
    wait_until_blocked_in,
)

OUTPUTS = ["-o", "--record", "--timeline", "--flamegraph", "--folded"]
SECRET = {"TOKEN": "example-value"}


@pytest.mark.parametrize("option", [*OUTPUTS, "-Ao"])
@pytest.mark.parametrize(
    ("content", "mode"), [("\177ELF", 0o644), ("#!/bin/sh\n", 0o644), ("echo\n", 0o755)]
)
def test_no_output_overwrites_an_executable(option, content, mode):
    Path("program").write_text(content)
    Path("program").chmod(mode)
    give_to_user("program")
    assert "the executable './program'" in utrace(option, "./program", "true").check(1).stderr
    assert read_text("program") == content


def test_nor_the_script_of_an_interpreter():
    run("sh", "-c", "echo 'print(1)' >script.py").check()
    assert "would overwrite" in utrace("-o", "script.py", "python3", "script.py").check(1).stderr
    assert read_text("script.py") == "print(1)\n"


@pytest.mark.parametrize("second", OUTPUTS[1:])
def test_nor_another_output(second):
    first = "--folded" if second != "--folded" else "--timeline"
    Path("link").symlink_to("file")
    for one in "-o", first:
        assert "would overwrite" in utrace(one, "file", second, "link", "true").check(1).stderr


def test_nor_what_the_program_writes_to_the_same_file():
    script = 'echo before >log; "$0" -o /dev/stdout -e chdir sh -c "echo one; cd /; echo two" >>log'
    run("sh", "-c", script, utrace_path()).check()
    assert re.fullmatch(r"before\none\nchdir.*\ntwo\n\+\+\+.*\n", read_text("log"))


def test_outputs_may_share_dev_null():
    utrace(*(word for option in OUTPUTS for word in (option, "/dev/null")), "true").check()


def test_the_environment_is_recorded_only_with_v():
    utrace("--record=plain", "-f", "sh", "-c", "env true; :", env=SECRET).check()
    result = utrace("--replay=plain", "-v").check()
    assert "example-value" not in result.stdout
    assert re.search(r"execve.* /\* \d+ vars \*/", result.stdout)
    assert result.stderr.count("the environment was not captured") == 1

    utrace("--record=verbose", "-v", "true", env=SECRET).check()
    result = utrace("--replay=verbose", "-v").check()
    assert ("TOKEN=example-value" in result.stdout, result.stderr) == (True, "")


@pytest.mark.parametrize("typed", ["5 ms", "5MS", "5sec", "1m30s"])
def test_times_as_they_are_typed(typed):
    """tests/unit/base_test.c has what each is worth."""
    options = [f"--min-duration={typed}", "-e", "clock_nanosleep"]
    shown = "clock_nanosleep" in utrace(*options, "sleep", "0.01").check().stderr
    assert shown == (typed.lower().endswith("ms"))


@pytest.mark.parametrize(
    ("option", "forms"),
    [
        ("--min-duration=5 parsecs", "5ms, 1.5s or 1m30s"),
        ("--duration=1m30", "1m30s"),
        ("--duration=1,5s", "1.5s"),
        ("--summary-by=host", "one of syscall, thread, process, file, errno"),
        ("--slowest=many", "a whole number from 1"),
        ("--sample=fast", "99Hz"),
        ("--errno=ENOPE", "ENOENT"),
    ],
)
def test_a_refusal_gives_the_valid_forms(option, forms):
    assert forms in utrace(option, "true").check(1).stderr


def test_lists_and_columns_in_any_case_and_with_spaces():
    table = utrace("-c", "-U", "P99, Calls", "-S", "P99", "-e", "trace=execve, brk", "true").stderr
    assert re.search(r"p99 +calls syscall", table)
    assert "execve" in table and "brk" in table


@pytest.mark.parametrize("spelling", ["--pid={}", "--pid {}"])
def test_pid_means_attach(spelling):
    target = start("cat")
    wait_until_blocked_in(target.pid, "read")
    result = utrace("--hang", *spelling.format(target.pid).split()).check()
    assert f"Process {target.pid} (cat)" in result.stdout


def test_our_own_output_goes_to_stdout():
    utrace("--record=run", "-e", "chdir", "sh", "-c", "cd /").check()
    result = utrace("--replay=run").check()
    assert (result.stdout[:10], result.stderr) == ('chdir("/")', "")
    assert utrace("--replay=run", "-o", "/dev/stderr").check().stderr == result.stdout
    beside = utrace("--replay=run", "-C", "--timeline=-").check()
    assert beside.stdout.startswith("{") and beside.stderr.startswith("chdir")
    with open("/dev/full", "w") as full:
        assert "No space left" in utrace("--replay=run", stdout=full).check(1).stderr


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--record=run -T", "-T has no effect when no trace is printed"),
        ("--folded=out -y", "-y has no effect when no trace is printed"),
        ("--json -o out -X raw", "-X has no effect with --json"),
        ("-c --slowest -r", "-r has no effect on the list of --slowest"),
    ],
)
def test_an_option_that_does_nothing_is_named(options, said):
    assert said in utrace(*options.split(), "true").check().stderr


def test_a_name_that_ends_in_deleted():
    script = """import os
for name in "kept (deleted)", "gone", "linked":
    fd = os.open(name, os.O_CREAT)
    if name == "linked": os.link(name, "other")
    if name != "kept (deleted)": os.unlink(name)
    os.fsync(fd)"""
    options = ["-y", "-e", "fsync"]
    compare_with_strace(options, ["python3", "-c", script])
    live = utrace(*options, "--record=run", "-o", "/dev/stderr", "python3", "-c", script).stderr
    assert re.findall(r"work/(.*)\) +=", live) == [
        "kept (deleted)>",
        "gone>(deleted)",
        "linked>(deleted)",
    ]
    assert utrace("--replay=run", *options).stdout == live
    assert "fsync" in utrace("--replay=run", "-P", Path("kept (deleted)").resolve()).stdout
    assert "fsync" not in utrace("--replay=run", "-P", Path("kept").resolve()).stdout


def test_closed_memory_is_explained_once():
    shutil.copy("/bin/echo", "program")
    Path("program").chmod(0o111)
    for option in "-k", "-y":
        text = utrace(option, "./program").check().stderr
        assert len(re.findall(r"utrace: .*memory", text)) == 1
        assert "unexpected_backtracing_error" not in text


@pytest.mark.parametrize("status", ["-z", "-Z", "--status=unfinished"])
def test_status_holds_for_the_execve_of_a_thread(status):
    script = "import os, threading as t; t.Thread(target=os.execv, args=('/bin/true', 't')).start()"
    command = ["python3", "-c", script.replace("'t')", "['t'])") + "; t.Event().wait()"]
    trace = compare_with_strace(["-f", status, "-e", "execve"], command)
    assert not any("pid changed" in line for line in trace.lines)


def test_parked_threads_are_not_the_slowest_calls():
    script = """import threading, time
for _ in range(20): threading.Thread(target=threading.Event().wait, daemon=True).start()
print("ready", flush=True)
while True: time.sleep(0.01)"""
    target = start("python3", "-c", script)
    target.wait_for_stdout("ready")
    for tid in threads_of(target.pid)[1:]:
        wait_until_blocked_in(tid, "futex")
    options = ["-f", "-c", "--slowest=3", "--json", "--duration=300ms", "-p", target.pid]
    found = parse_json_lines(utrace(*options).check().stderr)
    assert [row["name"] for row in found if row["type"] == "slowest"] == 3 * ["clock_nanosleep"]
    assert [row["name"] for row in found if row["type"] == "parked"] == 3 * ["futex"]
