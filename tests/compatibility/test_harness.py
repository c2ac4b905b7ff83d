"""The harness excuses noise and nothing else, and leaves nothing behind."""

import os

import pytest

from harness import (
    cleanup,
    is_alive,
    leftovers,
    parse_json_lines,
    run,
    start,
    wait_for_text,
    wait_until_blocked_in,
)
from harness.matching import differences
from harness.traces import marked_region, split_by_pid, trace_by_process, whole_trace


def diff(ours, *theirs, racy=None):
    references = [whole_trace(text, tracer_pid=10) for text in theirs]
    return differences(whole_trace(ours, tracer_pid=20), references, racy)


@pytest.mark.parametrize(
    ("ours", "first", "second"),
    [
        ("time(NULL) = 8", "time(NULL) = 7", "time(NULL) = 9"),
        ("time(NULL)  = 99", "time(NULL)  = 98", "time(NULL)  = 100"),
        ('unlink("/tmp/c") = 0', 'unlink("/tmp/a") = 0', 'unlink("/tmp/b") = 0'),
        ("close(3</tmp/c>) = 0", "close(3</tmp/a>) = 0", "close(3</tmp/b>) = 0"),
        ("f(0xc)", "f(0xa)", "f(0xb)"),
    ],
)
def test_a_value_is_excused_once_strace_varies_it(ours, first, second):
    assert diff(ours, first)
    assert not diff(ours, first, second)


@pytest.mark.parametrize(
    "ours",
    [
        "f(2, A|B, 0xc)  = 0",
        "f(1, A|C, 0xc)  = 0",
        "f(1, A|B, 12)  = 0",
        'f(1, A|B, "c")  = 0',
        "f(1,A|B, 0xc)  = 0",
        "f(1,A|B, 0xcc)  = 0",
        "f(1, A|B, 0xc) = 0",
        "f(1, A|B, 0xc)  = 0 ",
        "f(1, A|B, 0xc)  = 0\nf(1, A|B, 0xc)  = 0",
        "",
    ],
)
def test_noise_in_one_value_excuses_nothing_else(ours):
    assert diff(ours, "f(1, A|B, 0xa)  = 0", "f(1, A|B, 0xb)  = 0")


def test_pids_are_matched_by_role():
    text = "getpid() = {}\nfork() = {}\nkill({}, 0) = 0".format
    assert not diff(text(21, 22, 22), text(11, 12, 12))
    assert diff(text(21, 22, 21), text(11, 12, 12), text(15, 16, 16))


def test_a_constant_that_equals_a_pid_is_still_a_constant():
    text = "getpid() = {0}\nf({0}, {1})".format
    assert not diff(text(4096, 4096), text(4090, 4096))
    assert diff(text(4096, 4095), text(4090, 4096))


def test_the_diff_shows_only_real_differences():
    text = "time() = {}\nf() = 0\nf() = 0\ng({})".format
    changed = [
        line
        for line in diff(text(2, "B"), text(1, "A"), text(3, "A")).split("\n")
        if line[0] in "+-"
    ]
    assert changed == ["--- strace: trace", "+++ utrace: trace", "-g(A)", "+g(B)"]


def test_racy_lines_keep_their_shape():
    theirs = "f()\nwait(A) = 1\ng()"
    assert not diff("wait(A) = 2\nf()\ng()\nwait(A) = 3", theirs, racy="^wait")
    assert diff("f()\nwait(B) = 1\ng()", theirs, racy="^wait")
    assert diff("f()\ng()", theirs, racy="^wait")


def test_interrupted_calls_are_rejoined_by_process():
    lines = ["7  read(0,  <unfinished ...>", "8  exit(0) = ?", '7  <... read resumed>"", 1) = 0']
    assert split_by_pid(lines) == {7: ['read(0, "", 1) = 0'], 8: ["exit(0) = ?"]}


def test_processes_are_named_by_descent():
    streams = {9: ["f()"], 5: ["vfork() = 9", "vfork() = 7"], 7: ["fork() = 8"], 8: ["g()"]}
    named = trace_by_process(streams, tracer_pid=4).streams
    assert (named["pid 1.1"], named["pid 1.2.1"]) == (["f()"], ["g()"])


def test_markers_bound_the_region():
    lines = ["a()", "afs_syscall(0x7e570001, 0x5) = -1", "b()", "afs_syscall(0x7e570002, 0)", "c()"]
    assert marked_region(lines) == ["b()"]


@pytest.mark.parametrize("line", ['{"a": 1, "a": 2}', '{"a": NaN}', '{"a": "\udcff"}', '{"a": 1'])
def test_doubtful_json_is_refused(line):
    with pytest.raises(pytest.fail.Exception, match="bad JSON"):
        parse_json_lines(line)


def test_programs_run_as_an_ordinary_user_who_owns_the_folder():
    uid = int(run("sh", "-c", "touch file && id -u").check().stdout)
    assert os.stat("file").st_uid == uid != 0


def test_waits_follow_a_program():
    cat = start("sh", "-c", "echo ready; exec cat >copy")
    cat.wait_for_stdout("^ready$")
    wait_until_blocked_in(cat.pid, "read")
    cat.send("one\n")
    assert wait_for_text("copy", r"\w+")[0] == "one"
    cat.close_stdin()
    assert cat.wait().status == 0


def test_a_hang_fails_the_test():
    with pytest.raises(pytest.fail.Exception, match="still running"):
        start("cat").wait(timeout=0.01)


def test_a_daemon_is_found_and_ended():
    daemon = int(run("sh", "-c", "setsid sleep 600 & echo $!").stdout)
    assert leftovers() == [daemon]
    cleanup.end_all_children()
    assert not is_alive(daemon)
