"""Odd uses of ordinary calls and options, where scripts could tell the two tracers apart."""

import itertools
import re

import pytest

from harness import build_probe, check_decoding, compare_with_strace, run, strace, utrace_path


def messages_of_both(*arguments):
    """What each says on stderr, and its status."""
    for tracer in strace.path(), utrace_path():
        ended = run(tracer, *arguments)
        text = re.sub(r": umove\w+: short read .*\n", "", ended.stderr.replace(str(tracer), ""))
        yield re.sub(r"\d\d+", "N", text), ended.status


def test_the_first_and_last_video_port():
    expect = ["0x3b3)", "0x3b4 /* GPFIRST + 0 */", "0x3df /* GPFIRST + 43 */", "0x3e0)"]
    check_decoding("edges", "ports", trace="ioctl", inject="ioctl:retval=0", expect=expect)


@pytest.mark.parametrize("option", ["-P/dev/null", "--trace-fds=7"])
def test_a_set_that_cannot_be_read_selects_nothing(option):
    trace = compare_with_strace([option, "-e", "select"], [build_probe("edges"), "sets"])
    assert sum(line.startswith("select(") for line in trace.streams["trace"]) == 5


def test_a_dump_that_runs_into_unmapped_memory():
    options = ["-e", "pwrite64", "-e", "write=9", "-e", "inject=pwrite64:retval=1"]
    command = [build_probe("edges", static=True), "dump"]
    trace = compare_with_strace(options, command, masks=(r"from pid (\d+)",))
    assert sum("<Cannot fetch 1 byte from pid" in line for line in trace.streams["trace"]) == 1


@pytest.mark.parametrize(
    "injection",
    [
        "dup:retval=0x100000001",
        "dup:retval=2147483648",
        "chdir:poke_enter=@arg1=414243",
        "chdir:poke_exit=@arg1=41,@arg2=42",
    ],
)
def test_tampering_that_does_not_fit(injection):
    command = [build_probe("edges", static=True), "tampered"]
    theirs, ours = messages_of_both("-y", "-e", "dup,chdir", "-e", f"inject={injection}", *command)
    assert "INJECTED" in ours[0]
    assert ours == theirs


@pytest.mark.parametrize("quiet", [[], ["-q"], ["--quiet=exit"]])
@pytest.mark.parametrize("kind", ["sibling", "ptraced"])
def test_tasks_that_were_never_followed(kind, quiet):
    theirs, ours = messages_of_both(*quiet, "-enone", "-esignal=none", build_probe("edges"), kind)
    assert quiet or "unknown pid" in ours[0]
    assert ours == theirs


@pytest.mark.parametrize("number", ["400", "400@64", "222@32", "472", "512", "548", "?999"])
def test_numbers_of_calls_that_may_not_exist(number):
    theirs, ours = messages_of_both("-e", f"trace={number}", "true")
    assert ours == theirs


VALUES = {
    "absolute-timestamps": ["format:unix", "precision:ms", "none"],
    "decode-fds": ["path", "dev"],
    "decode-pids": ["comm", "pidns"],
    "quiet": ["exit", "attach"],
    "raw": ["openat", "close"],
    "status": ["failed", "successful"],
    "strings-in-hex": ["all", "none"],
    "syscall-times": ["ms", "s"],
    "trace-fds": ["0", "3"],
}


@pytest.mark.parametrize("option", VALUES)
def test_an_option_that_is_given_twice(option):
    for values in itertools.product(VALUES[option], repeat=2):
        twice = [f"--{option}={value}" for value in values]
        command = [build_probe("edges", static=True), "sets"]
        results = messages_of_both("-a0", "-e", "openat,dup2,getpid", *twice, *command)
        theirs, ours = (re.sub(r"0x\w+|\d", "N", text) for text, _ in results)
        assert ours == theirs


def test_a_last_line_has_the_number_of_the_last_call_made():
    theirs, ours = (
        run(t, "-n", "-e", "none", "sh", "-c", ":").stderr for t in (strace.path(), utrace_path())
    )
    assert ours == theirs == "[ 231] +++ exited with 0 +++\n"
