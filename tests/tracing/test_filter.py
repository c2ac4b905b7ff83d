"""The seccomp filter is on when it helps, and nothing can tell."""

import os
import random
import re
import shutil
import signal

import pytest

from harness import (
    ABIS,
    NATIVE,
    build_probe,
    compare_with_strace,
    read_text,
    run,
    split_by_pid,
    start_utrace,
    status_field,
    syscall_numbers,
    tracer_of,
    utrace,
    utrace_path,
    wait_for_exit,
    wait_for_text,
    wait_until_nothing_is_left,
)
from harness.processes import NO_LEAK_CHECK

FORCED = "--seccomp-bpf"
SHOW_MODE = ["grep", "^Seccomp:", "/proc/self/status"]

# Under an inherited filter, as in a container, the automatic one stays off.
pytestmark = pytest.mark.skipif(
    "Seccomp:\t0" not in read_text("/proc/self/status"), reason="already under a seccomp filter"
)


@pytest.mark.parametrize(
    ("options", "filtered"),
    [
        (["-e", "futex"], False),
        (["-e", "futex", "--seccomp-bpf"], True),
        (["--locks"], True),
        (["-f", "-e", "trace=%file"], True),
        (["-f", "-e", "!futex"], True),
        (["-f"], False),
        (["-f", "-e", "futex", "--no-seccomp-bpf"], False),
        (["-f", "-e", "futex", "-b", "execve"], False),
        (["-f", "-e", "futex", "--syscall-limit=9"], False),
        (["-f", "-e", "futex", "--duration=1h"], False),
        (["-f", "-e", "futex", "-I1"], False),
    ],
)
def test_when_the_filter_is_on(options, filtered):
    assert utrace(*options, *SHOW_MODE).stdout == f"Seccomp:\t{2 if filtered else 0}\n"


def test_environment_turns_it_off():
    result = utrace("-f", "-e", "futex", *SHOW_MODE, env={"UTRACE_SECCOMP": "never"})
    assert result.stdout.endswith("0\n")


@pytest.mark.parametrize(("insist", "count"), [(["-f"], 1), (["--seccomp-bpf"], 2)])
def test_under_another_filter_only_if_asked(insist, count):
    inner = [utrace_path(), *insist, "-o", "inner", "-e", "chdir"]
    show = ["grep", "^Seccomp_filters:", "/proc/self/status"]
    result = run(build_probe("with_failing_calls"), "afs_syscall", "--", *inner, *show).check()
    assert result.stdout == f"Seccomp_filters:\t{count}\n"


def test_kernel_without_seccomp_is_traced_all_the_same():
    inner = [utrace_path(), "--seccomp-bpf", "-e", "chdir", "sh", "-c", "cd /; (cd /tmp)"]
    result = run(build_probe("with_failing_calls"), "seccomp", "--", *inner).check()
    assert re.findall(r'chdir\("(.*)"\)', result.stderr) == ["/"]


@pytest.mark.parametrize("abi", ABIS)
@pytest.mark.parametrize("follow", [[FORCED], ["-f"]])
@pytest.mark.parametrize("where", [[], ["in-child"]])
@pytest.mark.parametrize(
    "case",
    ["family", "untraced-children", "own-filter", "own-filter-for-all-threads", "own-trace-rule"],
)
def test_calls_work_and_are_shown_as_without_it(case, where, follow, abi):
    def chdirs(*options):
        probe = build_probe("under_filter", abi=abi)
        utrace(*follow, *options, "-o", "log", "-e", "chdir", probe, case, *where).check()
        # Another thread's exit may be reported in the middle of a call.
        streams = split_by_pid(read_text("log").splitlines()).values()
        return sorted(" ".join(line.split()) for own in streams for line in own if "chdir(" in line)

    assert chdirs() == chdirs("--no-seccomp-bpf")


@pytest.mark.parametrize("where", [[], ["in-child"]])
def test_ignored_signals_do_not_interrupt_a_wait(where):
    utrace(FORCED, "-e", "chdir", build_probe("under_filter"), "ignored-signals", *where).check()


@pytest.mark.parametrize("choice", [FORCED, "--no-seccomp-bpf"])
def test_nor_do_they_undo_a_handlers_interruption(choice):
    utrace(
        choice, "-e", "chdir", build_probe("under_filter"), "handled-and-ignored-signals"
    ).check()


@pytest.mark.parametrize("root", [False, True])
@pytest.mark.parametrize("abi", ABIS)
@pytest.mark.parametrize("case", ["traced-by-parent", "attached-to-by-parent"])
def test_children_can_be_debugged(case, abi, root):
    probe = build_probe("under_filter", abi=abi)
    utrace(FORCED, "-e", "chdir,close", probe, case, root=root and os.geteuid() == 0).check()
    wait_until_nothing_is_left()


def test_child_that_tried_to_attach_to_itself_can_still_debug():
    utrace(
        FORCED, "-e", "chdir", build_probe("under_filter"), "attached-to-by-parent", "in-child"
    ).check()


def test_gdb_can_run_a_program():
    gdb = ["gdb", "-nx", "-batch", "-ex", "run", "--args", "/bin/echo", "debugged"]
    result = utrace(FORCED, "-o", "log", "-e", "openat,write", *gdb).check()
    assert "debugged\n" in result.stdout
    assert "exited normally" in result.stdout


def test_leak_sanitizer_works_in_a_child():
    probe = build_probe("under_filter", "-fsanitize=leak")
    result = utrace(
        FORCED, "-o", "log", "-e", "chdir,openat", "sh", "-c", f"{probe} family; echo $?"
    )
    assert (result.stdout, result.stderr) == ("0\n", "")


@pytest.mark.parametrize("abi", ABIS)
@pytest.mark.parametrize("follow", [FORCED, "-f"])
@pytest.mark.parametrize(
    "case", ["strict-mode", "strict-mode-broken", "strict-thread-broken", "strict-mode-clock"]
)
def test_strict_mode_is_enforced_as_the_kernel_does(case, follow, abi):
    probe = build_probe("under_filter", abi=abi)

    def outcome(*options):
        result = utrace(follow, *options, "-o", "log", "-e", "chdir,prctl", probe, case)
        streams = split_by_pid(read_text("log").splitlines()).values()
        return result.status, sorted(" ".join(line.split()) for own in streams for line in own)

    assert outcome() == outcome("--no-seccomp-bpf")
    assert outcome()[0] == run(probe, case).status
    assert not os.path.exists("forbidden")


def test_setuid_child_gets_a_hint_if_the_filter_is_forced():
    result = utrace(FORCED, "-e", "chdir", "sh", "-c", f"{shutil.which('su')} --help; true")
    assert result.stderr.count("--no-seccomp-bpf") == 1


def test_nested_utrace_shows_its_calls():
    inner = [utrace_path(), FORCED, "-o", "inner", "-e", "chdir", "sh", "-c", "cd /tmp"]
    utrace(FORCED, "-o", "outer", "-e", "chdir", *inner, env=NO_LEAK_CHECK).check()
    assert 'chdir("/tmp")' in read_text("inner")


def test_sibling_made_with_clone_parent_is_reaped():
    utrace("-f", "-e", "chdir", build_probe("under_filter"), "clone-parent").check()


def test_orphans_are_reaped_by_a_utrace_that_is_pid_1():
    os.mkfifo("fifo")
    inner = ["unshare", "-p", "sh", "-c", "cat fifo & echo >fifo &"]
    traced = [utrace_path(), "-f", "-o", "/dev/null", "-e", "getpid", *inner]
    run("unshare", "-pfm", "--mount-proc", "--kill-child", *traced, root=True).check()


def test_no_filter_if_the_second_process_cannot_be_had():
    # The limit counts the processes of one user, so this one is nobody else's.
    user = 3_000_000 + os.getpid()
    alone = ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups", "prlimit"]
    traced = [utrace_path(), "-f", "-e", "openat", *SHOW_MODE]
    result = run(*alone, "--nproc=2", *traced, root=True).check()
    assert result.stdout == "Seccomp:\t0\n"
    assert "/proc/self/status" in result.stderr


@pytest.mark.parametrize(
    ("option", "same_group", "same_session"),
    [("-D", True, True), ("-DD", False, True), ("-DDD", False, False)],
)
def test_daemon_is_where_the_manual_says(option, same_group, same_session):
    program = start_utrace(option, "-f", "-e", "chdir", "sh", "-c", "echo $$; read x")
    assert int(program.wait_for_stdout(r"\d+\n")[0]) == program.pid
    tracer = tracer_of(program.pid)
    assert status_field(program.pid, "Seccomp") == "2"
    assert (os.getpgid(tracer) == program.pid) == same_group
    assert (os.getsid(tracer) == program.pid) == same_session


def test_second_process_has_a_name_of_its_own():
    front = start_utrace("-f", "-e", "chdir", "sh", "-c", "echo $$; read x; cd /; echo survived")
    tracer = tracer_of(int(front.wait_for_stdout(r"\d+\n")[0]))
    assert status_field(tracer, "Name") == "seccomp-helper"
    assert read_text(f"/proc/{tracer}/cmdline").rstrip("\0") == "seccomp-helper"
    front.send_signal(signal.SIGKILL)
    front.send("\n")
    front.wait_for_stdout("survived")


def test_daemon_outlives_utrace_and_its_calls_work():
    daemon = "(read x <fifo; cd / && echo worked) >result 2>&1 &"
    script = (
        f'mkfifo fifo; echo "[$("$0" {FORCED} -e chdir,openat,read sh -c "{daemon} echo started")]"'
    )
    assert run("sh", "-c", script, utrace_path()).check().stdout == "[started]\n"
    with open("fifo", "w") as fifo:
        fifo.write("\n")
    wait_for_text("result", "worked")
    wait_until_nothing_is_left()


def test_with_f_utrace_waits_for_the_daemon():
    tracer = start_utrace("-f", "-e", "chdir", "sh", "-c", "mkfifo f; (read x <f; cd /) & exit 4")
    tracer.wait_for_stderr("exited with 4")
    assert tracer.is_running()
    with open("f", "w") as fifo:
        fifo.write("\n")
    assert 'chdir("/")' in tracer.wait().check(4).stderr


def test_killed_tracer_takes_the_program_along():
    front = start_utrace("-f", "-e", "chdir", "sh", "-c", "echo $$; read x")
    pid = int(front.wait_for_stdout(r"\d+\n")[0])
    os.kill(tracer_of(pid), signal.SIGKILL)
    wait_for_exit(pid)
    assert "the tracer was killed" in front.wait().check(-signal.SIGKILL).stderr


def test_unknown_numbers_are_shown_whatever_the_set():
    compare_with_strace(
        ["-e", "chdir"], ["perl", "-e", "syscall($_,1,2,3,4,5,6) for 400,1000,9999"]
    )


@pytest.mark.parametrize("seed", range(8))
def test_random_sets_show_the_same_calls_with_and_without_it(seed):
    chance = random.Random(seed)
    names = list(syscall_numbers(NATIVE))
    calls = ",".join(chance.sample(names, chance.randrange(20, 300)))
    follow = ["-f"] if seed % 2 else [FORCED]

    def trace(*options):
        command = ["sh", "-c", "ls / >/dev/null; cat /etc/passwd >/dev/null"]
        options = [*follow, *options, "-qq", "-e", "signal=none", "-e", calls, "-o", "log"]
        run("setarch", "-R", utrace_path(), *options, *command).check()
        return sorted(re.findall(r"^(?:\d+ +)?(\w+)\(", read_text("log"), re.M))

    assert trace() == trace("--no-seccomp-bpf")


@pytest.mark.parametrize("ending", ["crash", "exit"])
def test_the_program_outlives_a_crash_of_the_tracer(ending):
    crashing = build_probe("crash_on_write", "-shared", "-fPIC")
    environment = {"LD_PRELOAD": str(crashing), "ENDING": ending}
    environment["ASAN_OPTIONS"] = "verify_asan_link_order=0"
    script = "for i in $(seq 99); do (cd /) || exit; done; echo survived"
    result = utrace("-f", "-E", "ENDING", "-e", "chdir", "sh", "-c", script, env=environment)
    assert result.stdout == "survived\n"
    assert "tracing has failed" in result.stderr
    assert result.status != 0
