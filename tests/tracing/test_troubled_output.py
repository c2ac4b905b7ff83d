"""A full disk, and readers that stall or go away, cost the program nothing but time."""

import fcntl
import os
import re
import signal

import pytest

from harness import (
    read_text,
    run,
    start,
    start_utrace,
    tracer_of,
    utrace,
    utrace_path,
    wait_for_exit,
    wait_until,
    wait_until_blocked_in,
    wait_until_nothing_is_left,
)
from harness.turmoil import LAYOUTS, REPORTS, assert_lines_are_whole, marks_in, turmoil

both_layouts = pytest.mark.parametrize("layout", LAYOUTS)
CALLS = 3000


def on_small_disk(script, *command):
    """Runs SCRIPT with 4 KiB free on ./disk, and with COMMAND in "$@".

    Removing disk/filler makes room for all that a tracer may still hold in its buffer.
    """
    os.mkdir("disk")
    fill = "mount -t tmpfs -o size=1024k none disk && head -c 1020k /dev/zero >disk/filler"
    script = f"{fill} || exit; {script}"
    return start("unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", *command)


@both_layouts
@pytest.mark.parametrize("files", ["-f", "-ff"])
@pytest.mark.parametrize("report", ["text", "json"])
def test_full_disk_is_reported_once(report, files, layout):
    command = [utrace_path(), files, "-o", "disk/log", *LAYOUTS[layout], *REPORTS[report]]
    result = on_small_disk('exec "$@"', *command, *turmoil("processes", 60)).wait().check()
    assert result.stdout == "marks: 60\n"
    assert result.stderr.count("No space left on device") == 1


@pytest.mark.parametrize("report", REPORTS)
def test_every_report_survives_a_full_disk(report):
    os.symlink("/dev/full", "run")
    options = ["-f", "-o", "/dev/full", *REPORTS[report]]
    result = utrace(*options, *turmoil("processes", 20))
    if report == "record":  # Found out before the program starts.
        assert "No space left" in result.check(1).stderr
    else:
        assert result.check().stdout == "marks: 20\n"
        assert result.stderr.count("No space left") == 1


@pytest.mark.parametrize("report", ["text", "json"])
def test_lines_stay_whole_when_the_disk_has_room_again(report):
    command = [utrace_path(), "-o", "disk/log", "-e", "chdir", *REPORTS[report]]
    tracer = on_small_disk('"$@" && cp disk/log log', *command, *turmoil("calls", CALLS, 10))
    program = tracer.wait_for_stdout(r"(\d+) rests")[1]
    tracer.wait_for_stderr("No space left")
    os.unlink(f"/proc/{program}/cwd/disk/filler")
    tracer.close_stdin()
    tracer.wait()
    trace = read_text("log")
    assert_lines_are_whole(trace)
    assert marks_in(trace)[-10:] == list(range(CALLS, CALLS + 10))
    if report == "text":
        assert re.fullmatch(r'(chdir\("/mark/\d+"\) += -1 ENOENT \([\w ]+\)\n)+\+.*\n', trace)


def test_ff_keeps_the_lines_of_a_pid_that_is_used_again():
    script = "for i in 1 2; do echo 99 >/proc/sys/kernel/ns_last_pid; (cd /mark/$i); done; true"
    private = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc"]
    run(*private, utrace_path(), "-ff", "-o", "log", "-e", "chdir", "sh", "-c", script).check()
    assert marks_in(read_text("log.100")) == [1, 2]


class Reader:
    """The far end of utrace's output, which takes nothing until it is told to."""

    def __init__(self, kind):
        os.mkfifo("fifo")
        os.chmod("fifo", 0o666)
        self.fd = os.open("fifo", os.O_RDONLY | os.O_NONBLOCK)
        fcntl.fcntl(self.fd, fcntl.F_SETPIPE_SZ, 4096)
        os.set_blocking(self.fd, True)
        self.kind = kind

    def start_utrace(self, *arguments):
        if self.kind in ("fifo", "command", "recording"):
            option = {"fifo": "-ofifo", "command": "-o|cat >fifo", "recording": "--record=fifo"}
            return start_utrace(option[self.kind], *arguments)
        flags = os.O_NONBLOCK if self.kind == "nonblocking-stderr" else 0
        with open(os.open("fifo", os.O_WRONLY | flags), "wb") as writer:
            return start_utrace(*arguments, stderr=writer)

    def wait_until_it_holds_up(self, program):
        tracer = wait_until(lambda: tracer_of(program), "the attach")
        wait_until_blocked_in(tracer, "poll" if self.kind == "nonblocking-stderr" else "write")

    def read_to_the_end(self):
        with open(self.fd, "rb") as reader:
            data = reader.read()
        if self.kind != "recording":
            return data.decode()
        with open("run", "wb") as copy:
            copy.write(data)
        return utrace("--replay=run", "-o", "/dev/stdout").check().stdout


TEXT_READERS = ["fifo", "command", "stderr", "nonblocking-stderr"]


def start_held_up(reader, way, count, *options):
    tracer = reader.start_utrace(*options, *turmoil(way, 0, count))
    program = int(tracer.wait_for_stdout(r"(\d+) rests")[1])
    tracer.close_stdin()
    reader.wait_until_it_holds_up(program)
    return tracer, program


@both_layouts
@pytest.mark.parametrize("kind", TEXT_READERS)
def test_reader_that_stalls_and_resumes_loses_nothing(kind, layout, soak):
    count = 200_000 if soak else 2 * CALLS
    reader = Reader(kind)
    tracer, _ = start_held_up(reader, "calls", count, *LAYOUTS[layout])
    trace = reader.read_to_the_end()
    assert tracer.wait().check().stdout.endswith(f"marks: {count}\n")
    assert marks_in(trace) == list(range(count))
    assert_lines_are_whole(trace)


@pytest.mark.parametrize("kind", ["stderr", "nonblocking-stderr"])
def test_messages_wait_for_a_stalled_reader_too(kind):
    reader = Reader(kind)
    quiet = ["--quiet=exit", "-e", "trace=none", "-e", "signal=none"]
    tracer, _ = start_held_up(reader, "processes", 150, "-f", *quiet)
    assert reader.read_to_the_end().count(" attached\n") == 150
    tracer.wait().check()


@both_layouts
@pytest.mark.parametrize("kind", ["fifo", "command", "stderr"])
def test_reader_that_goes_away(kind, layout):
    reader = Reader(kind)
    # As under strace, SIGPIPE would otherwise reach the command when there is no -o.
    options = ["-I3"] if kind == "stderr" else []
    tracer, _ = start_held_up(reader, "calls", 2 * CALLS, *options, *LAYOUTS[layout])
    os.close(reader.fd)
    assert tracer.wait().check().stdout.endswith(f"marks: {2 * CALLS}\n")
    wait_until_nothing_is_left()


def attach_held_up(reader, *options):
    target = start(*turmoil("calls", 0, 100_000))
    target.wait_for_stdout("rests")
    tracer = reader.start_utrace(*options, "-p", target.pid)
    wait_until(lambda: tracer_of(target.pid), "the attach")
    wait_until_blocked_in(target.pid, "read")
    target.close_stdin()
    return target, tracer


@pytest.mark.parametrize("kind", [*TEXT_READERS, "recording"])
def test_signal_frees_the_target_from_a_stalled_reader(kind):
    reader = Reader(kind)
    target, tracer = attach_held_up(reader)
    reader.wait_until_it_holds_up(target.pid)
    tracer.send_signal(signal.SIGTERM)
    assert target.wait().check().stdout.endswith("marks: 100000\n")
    marks = marks_in(reader.read_to_the_end())
    assert marks == list(range(marks[0], marks[-1] + 1))
    tracer.wait().check(-signal.SIGTERM)


def test_further_signal_gives_a_stalled_reader_up():
    reader = Reader("stderr")
    target, tracer = attach_held_up(reader)
    reader.wait_until_it_holds_up(target.pid)
    tracer.send_signal(signal.SIGTERM)
    target.wait().check()
    tracer.send_signal(signal.SIGINT)
    tracer.wait().check(-signal.SIGINT)
    os.close(reader.fd)


def test_reader_that_goes_away_frees_the_target():
    reader = Reader("stderr")
    target, tracer = attach_held_up(reader)
    reader.wait_until_it_holds_up(target.pid)
    os.close(reader.fd)
    tracer.wait().check(-signal.SIGPIPE)
    target.wait().check()


@both_layouts
@pytest.mark.parametrize("ending", ["duration", "kill"])
def test_command_goes_on_when_tracing_ends_under_a_stalled_reader(ending, layout):
    reader = Reader("fifo")
    options = ["--duration=300ms"] if ending == "duration" else []
    tracer = reader.start_utrace(*options, *LAYOUTS[layout], *turmoil("calls", 0, 2 * CALLS))
    program = int(tracer.wait_for_stdout(r"(\d+) rests")[1])
    tracer.close_stdin()
    if ending == "kill":
        reader.wait_until_it_holds_up(program)
        tracer.send_signal(signal.SIGKILL)
    wait_for_exit(program)
    tracer.wait_for_stdout(f"marks: {2 * CALLS}")
    marks = marks_in(reader.read_to_the_end())
    assert marks == list(range(len(marks)))
    wait_until_nothing_is_left()
