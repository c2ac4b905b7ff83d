"""A launched program: how it ends, its threads, its signals, and what it inherits."""

import os
import re
import resource
import signal
import subprocess

import pytest

from harness import (
    build_probe,
    children_of,
    compare_with_strace,
    is_alive,
    read_text,
    run,
    start,
    start_utrace,
    state_of,
    tracer_of,
    utrace,
    utrace_path,
    wait_for_exit,
    wait_for_text,
    wait_until,
    wait_until_nothing_is_left,
)

# With a set of calls, the filter and its separate tracer process are in use.
both_layouts = pytest.mark.parametrize(
    "calls", [[], ["-e", "read,write,exit_group"]], ids=["unfiltered", "filtered"]
)


@both_layouts
def test_exit_status_is_the_programs(calls):
    result = utrace(*calls, "sh", "-c", "exit 42").check(42)
    assert result.stderr.endswith("exit_group(42)".ljust(40) + "= ?\n+++ exited with 42 +++\n")


@both_layouts
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL", "SIGUSR1", "SIGSEGV"])
def test_fatal_signal_is_the_programs(calls, name):
    result = utrace(*calls, "sh", "-c", f"kill -s {name[3:]} $$").check(-getattr(signal, name))
    assert f"+++ killed by {name}" in result.stderr


@both_layouts
def test_signal_is_shown_and_delivered(calls):
    result = utrace(*calls, "sh", "-c", "trap 'echo caught' USR1; kill -USR1 $$").check()
    assert result.stdout == "caught\n"
    assert "--- SIGUSR1 {si_signo=SIGUSR1, si_code=SI_USER, si_pid=" in result.stderr


@both_layouts
def test_parent_is_the_process_that_was_started(calls):
    result = utrace(*calls, "sh", "-c", "echo $PPID").check()
    assert int(result.stdout) == result.pid


@pytest.mark.parametrize("filtering", [[], ["--no-seccomp-bpf"]])
@pytest.mark.parametrize("follow", [[], ["-ff"]])
@pytest.mark.parametrize("way", ["exec-from-thread", "exit-from-thread", "exec-after-leader"])
def test_awkward_ends_equal_strace(way, follow, filtering):
    options = [*follow, "-e", "read,execve,exit,exit_group"]
    env = {"UTRACE_SECCOMP": "never" if filtering else "auto"}
    compare_with_strace(options, [build_probe("lives"), way], env=env)


def test_exec_from_a_thread_in_one_file():
    result = utrace("-f", "-e", "execve", build_probe("lives"), "exec-after-leader").check(5)
    assert re.search(
        r"<pid changed to \d+ \.\.\.>\n\+\+\+ superseded by execve in pid \d+ \+\+\+\n"
        r"<\.\.\. execve resumed>\) +?= 0\n",
        result.stderr,
    )


def test_crash_equals_strace():
    compare_with_strace(["-e", "none"], [build_probe("lives"), "crash"])


def test_interrupted_line_is_resumed():
    tracer = start_utrace(
        "-fq", "-e", "read,chdir", build_probe("lives"), "chdir-while-leader-reads"
    )
    tracer.wait_for_stderr("exited")
    tracer.send("x")
    assert re.search(
        r"^\[pid +\d+\] read\(0 <unfinished \.\.\.>\n\[pid +\d+\] chdir.*\n.*exited.*\n"
        r'<\.\.\. read resumed>, "x", 1\) {13}= 1\n',
        tracer.wait().stderr,
        re.M,
    )


@both_layouts
def test_stopped_program_stays_stopped(calls):
    tracer = start_utrace(*calls, "sh", "-c", "echo $$; kill -STOP $$; echo again")
    pid = int(tracer.wait_for_stdout(r"\d+\n")[0])
    tracer.wait_for_stderr("--- stopped by SIGSTOP ---")
    assert state_of(pid) in "tT"
    os.kill(pid, signal.SIGCONT)
    assert tracer.wait().check().stdout.endswith("again\n")


@both_layouts
def test_sigterm_reaches_the_program(calls):
    tracer = start_utrace(*calls, "sh", "-c", "trap 'echo bye >out; exit' TERM; echo $$; read x")
    pid = int(tracer.wait_for_stdout(r"\d+\n")[0])
    tracer.wait_for_stderr(r"read\(0")
    tracer.send_signal(signal.SIGTERM)
    assert f"Process {pid} detached" in tracer.wait().check(-signal.SIGTERM).stderr
    wait_for_text("out", "bye")


def test_signal_counts_even_if_the_tracer_has_finished_before_it_hears():
    front = start_utrace("-f", "-e", "chdir", "sh", "-c", "echo $$; read x")
    tracer = tracer_of(int(front.wait_for_stdout(r"\d+\n")[0]))
    front.send_signal(signal.SIGSTOP)
    wait_until(lambda: state_of(front.pid) == "T", "the front to stop")
    front.send_signal(signal.SIGTERM)
    front.send("\n")
    wait_for_exit(tracer)
    front.send_signal(signal.SIGCONT)
    front.wait().check(-signal.SIGTERM)


@both_layouts
def test_with_an_output_file_sigterm_is_ignored(calls):
    tracer = start_utrace(*calls, "-o", "log", "cat")
    wait_for_text("log", r"read\(0")
    tracer.send_signal(signal.SIGTERM)
    tracer.close_stdin()
    tracer.wait().check()
    assert read_text("log").endswith("+++ exited with 0 +++\n")


@both_layouts
def test_killing_utrace_leaves_the_program_running(calls):
    tracer = start_utrace(*calls, "-o", "log", "cat")
    wait_for_text("log", r"read\(0")
    tracer.send_signal(signal.SIGKILL)
    wait_for_exit(tracer.pid)
    tracer.send("still here\n")
    tracer.wait_for_stdout("still here")
    tracer.close_stdin()
    tracer.wait()
    wait_until_nothing_is_left()


@both_layouts
@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM"])
def test_kill_on_exit(calls, name):
    tracer = start_utrace(*calls, "--kill-on-exit", "sh", "-c", "trap '' TERM; echo $$; read x")
    pid = int(tracer.wait_for_stdout(r"\d+\n")[0])
    tracer.send_signal(getattr(signal, name))
    wait_for_exit(pid)
    assert "detached" not in tracer.wait().stderr


def test_kill_on_exit_at_the_call_limit():
    options = ["--kill-on-exit", "--syscall-limit=1", "-e", "chdir"]
    tracer = start_utrace(*options, "sh", "-c", "echo $$; cd /; read x")
    wait_for_exit(int(tracer.wait_for_stdout(r"\d+\n")[0]))
    assert tracer.wait().check().stderr.endswith("+++ killed by SIGKILL +++\n")


@both_layouts
def test_kill_on_exit_spares_children_that_are_not_traced(calls):
    os.mkfifo("fifo")
    daemon = "(read x <fifo; cd / && echo worked) >result 2>&1 &"
    utrace(*calls, "--kill-on-exit", "sh", "-c", daemon, root=os.geteuid() == 0).check()
    with open("fifo", "r+b", buffering=0) as fifo:
        fifo.write(b"\n")
        wait_for_text("result", "worked")


def change_inheritance():
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2, signal.SIGRTMAX])
    resource.setrlimit(resource.RLIMIT_NOFILE, (100, 200))


@both_layouts
@pytest.mark.parametrize("options", [[], ["-f", "-k"], ["-D"], ["--record=r"]])
@pytest.mark.parametrize(
    "command",
    [
        [
            "grep",
            "-E",
            "^(Sig[BIC]|SigPnd|ShdPnd|Max|Umask)",
            "/proc/self/status",
            "/proc/self/limits",
        ],
        ["ls", "/proc/self/fd"],
        ["env"],
    ],
    ids=["signals", "fds", "environment"],
)
def test_program_inherits_what_it_would_untraced(calls, options, command):
    plain = run(*command, preexec_fn=change_inheritance).check()
    traced = utrace(*calls, *options, "-o", "log", *command, preexec_fn=change_inheritance).check()
    assert traced.stdout == plain.stdout


@both_layouts
def test_closed_standard_fds_stay_closed(calls):
    script = "for fd in 0 1 2; do test -e /proc/$$/fd/$fd && exit 1; done; exit 9"
    command = [utrace_path(), *calls, "-o", "log", "sh", "-c", script]
    run("sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh", *command).check(9)
    assert read_text("log").endswith("+++ exited with 9 +++\n")


@both_layouts
def test_reader_sees_the_end_when_the_program_closes_stdout(calls):
    tracer = start_utrace(*calls, "sh", "-c", "exec >&-; read x", stdout=subprocess.PIPE)
    assert tracer.popen.stdout.read() == b""
    assert tracer.is_running()


@both_layouts
def test_full_disk_is_reported_once_and_the_program_goes_on(calls):
    result = utrace(*calls, "-o", "/dev/full", "sh", "-c", "echo done; exit 3").check(3)
    assert result.stdout == "done\n"
    assert re.fullmatch(r".*: /dev/full: No space left on device\n", result.stderr)


@both_layouts
def test_closed_output_pipe_ends_tracing_as_in_strace(calls):
    reader, writer = os.pipe()
    os.close(reader)
    tracer = start_utrace(*calls, "cat", stderr=writer)
    os.close(writer)
    tracer.wait().check(-signal.SIGPIPE)
    tracer.close_stdin()
    wait_until_nothing_is_left()


@both_layouts
def test_output_and_trace_interleave_on_stderr(calls):
    result = utrace(*calls, "sh", "-c", "echo hi >&2")
    assert 'write(1, "hi\\n", 3hi\n)' in result.stderr


@both_layouts
@pytest.mark.parametrize("option", ["-D", "-DD", "-DDD"])
def test_daemonized_tracer_leaves_the_pid_to_the_program(calls, option):
    program = start(utrace_path(), *calls, option, "-o", "log", "sh", "-c", "echo $$; read x")
    assert int(program.wait_for_stdout(r"\d+\n")[0]) == program.pid
    tracer = tracer_of(program.pid)
    assert tracer and tracer not in children_of(program.pid)
    if not calls:
        assert (os.getpgid(tracer) == program.pid) == (option == "-D")
        assert (os.getsid(tracer) == program.pid) == (option != "-DDD")
    program.send("\n")
    program.wait().check()
    wait_for_text("log", r"exited with 0")
    wait_until(lambda: not is_alive(tracer), "the tracer to end")


@both_layouts
def test_daemonized_tracer_says_that_it_has_attached(calls):
    script = '"$0" -D "$@" true 2>&1 | cat'
    first = run("sh", "-c", script, utrace_path(), *calls).stdout.splitlines()[0]
    assert re.search(r": Process \d+ attached$", first)
