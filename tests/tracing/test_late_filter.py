"""Without -f, only a program that can start no process gets the filter, and cannot tell."""

import fcntl
import os
import shutil
import subprocess
import sys
import termios
from pathlib import Path

import pytest

from harness import NATIVE, build_probe, read_text, run, start_utrace, utrace, wait_until
from harness.terminal import Terminal

pytestmark = pytest.mark.skipif(
    "Seccomp:\t0" not in read_text("/proc/self/status"), reason="already under a seccomp filter"
)

PROGRAM = """
#include <dlfcn.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>
void from_library(void);
int main(int argc, char **argv)
{
    long result = 0;
    for (int i = 0; i < 6000; i++)
        getppid();
    if (argc > 1)
        %s;
    printf("mode %%d\\n", prctl(PR_GET_SECCOMP));
    return chdir("/") + result;
}
"""


def program_that_could(code, *flags, static=False):
    Path("program.c").write_text(PROGRAM % code)
    return build_probe(Path("program.c"), "-w", *flags, static=static)


def test_a_program_that_can_start_nothing_gets_it():
    result = utrace("-e", "chdir", program_that_could("")).check()
    assert result.stdout == "mode 2\n"
    assert result.stderr.startswith('chdir("/")')


@pytest.mark.parametrize(
    "code",
    [
        "fork()",
        "vfork()",
        "system(*argv)",
        'popen(*argv, "r")',
        "execv(*argv, argv)",
        "posix_spawn(0, *argv, 0, 0, argv, argv)",
        "daemon(0, 0)",
        "dlopen(*argv, 0)",
        "syscall(argc)",
        '__asm__ volatile("syscall" : "=a"(result) : "a"(57) : "rcx", "r11")'
        if NATIVE == "x86_64"
        else '__asm__ volatile("mov x8, #220; svc #0" : : : "x0", "x8")',
    ],
)
def test_a_program_that_could_start_a_process_does_not(code):
    assert utrace("-e", "chdir", program_that_could(code)).check().stdout == "mode 0\n"


def test_nor_does_a_static_one_or_a_script():
    assert utrace("-e", "chdir", program_that_could("", static=True)).stdout == "mode 0\n"
    Path("script").write_text(f"#!{shutil.copy(program_that_could(''), os.getcwd())}\n")
    Path("script").chmod(0o755)
    assert utrace("-e", "chdir", "./script").check().stdout == "mode 0\n"


def test_libraries_count_even_if_preloaded():
    Path("library.c").write_text("#include <unistd.h>\nvoid from_library(void) { fork(); }")
    library = build_probe(Path("library.c"), "-shared", "-fPIC")
    linked = program_that_could("from_library()", library)
    assert utrace("-e", "chdir", linked).check().stdout == "mode 0\n"
    preloaded = utrace("-e", "chdir", "-E", f"LD_PRELOAD={library}", program_that_could(""))
    assert preloaded.check().stdout == "mode 0\n"


def test_children_are_not_traced():
    show = "grep -E '^(Seccomp|NoNewPrivs|TracerPid):' /proc/self/status; true"
    assert utrace("-e", "chdir", "sh", "-c", show).stdout == run("sh", "-c", show).stdout


@pytest.mark.parametrize(
    "case",
    "write writev send sendmsg sendfile recv getrandom epoll_wait timed-read".split(),
)
@pytest.mark.parametrize(
    ("options", "abi"), [([], NATIVE), (["-f"], NATIVE), (["--seccomp-bpf"], "i386")]
)
def test_ignored_signals_neither_cut_a_call_short_nor_put_off_its_end(case, options, abi):
    probe = build_probe("unshown_thread", abi=abi)
    assert utrace(*options, "-e", "chdir", probe, case).check().stdout == "filtered\n"


def test_threads_that_come_early_are_left_alone():
    result = utrace("-e", "chdir", build_probe("unshown_thread"), "write", "at-once").check()
    assert result.stdout == "not filtered\n"


def test_a_thread_goes_on_while_the_reader_stalls():
    probe = build_probe("unshown_thread")
    tracer = start_utrace("-e", "chdir", probe, "echo", stderr=subprocess.PIPE)
    trace = tracer.popen.stderr

    def unread():
        return int.from_bytes(fcntl.ioctl(trace, termios.FIONREAD, bytes(4)), sys.byteorder)

    wait_until(lambda: unread() > fcntl.fcntl(trace, fcntl.F_GETPIPE_SZ) - 8192, "a full pipe")
    for count in range(1, 300):
        tracer.send("x")
        tracer.wait_for_stdout(rf"\Afiltered\n(alive\n){{{count}}}")
    tracer.close_stdin()
    *calls, _, end = trace.read().decode().splitlines()
    assert {" ".join(line.split()) for line in calls} == {'chdir("/") = 0'}
    assert end == "+++ exited with 0 +++"


@pytest.mark.parametrize(
    ("prefix", "options", "advice"),
    [
        ("", "", "with -f or --seccomp-bpf it would have run faster"),
        ("CONTAINED", "-f", "with --seccomp-bpf it would have run faster"),
        ("", "-f", None),
        ("", "-q", None),
        ("", "--no-seccomp-bpf", None),
    ],
)
def test_a_terminal_is_told_what_would_have_been_faster(prefix, options, advice):
    prefix = prefix and f"{build_probe('with_failing_calls')} afs_syscall --"
    program = program_that_could("fork()")
    terminal = Terminal("sh")
    terminal.type(f"{prefix} $U {options} -e chdir {program}\n")
    shown = terminal.expect(r"(?s)exited with 0.*prompt> ")
    assert advice in shown if advice else "faster" not in shown
    assert "faster" not in utrace("-e", "chdir", program).stderr
