"""--record and --replay, beyond the equality that every decoder test checks."""

import os
import pty
import re
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness import (
    Scenario,
    build_probe,
    check_replay,
    parse_json_lines,
    read_text,
    run,
    start,
    start_utrace,
    utrace,
    utrace_path,
    wait_until,
)

PIPELINE = ["sh", "-c", "cat /etc/passwd | sort >/dev/null; kill -USR1 $$"]


@pytest.mark.parametrize(
    "options",
    [
        "-f",
        "-f -k",
        "-f -tt -r -T -y -v -n -i",
        "-f -C -w",
        "-c",
        "-f -Y -yy",
        "-f --json -k",
        "-f -Z -tt -y",
        "-f -z -k",
        "-f -c -k",
        "-f -e write=1 -e read=3",
        "-f -e signal=none",
        "-f -e openat -Y",
        "-f --errno=ENOENT --slowest=3",
    ],
)
def test_replay_equals_the_live_run(options):
    assert check_replay(Scenario(PIPELINE), options.split())


def test_exec_from_a_thread_replays():
    text = check_replay(Scenario([build_probe("lives"), "exec-from-thread"]), ["-f"])
    assert "superseded" in text


@pytest.mark.parametrize(
    "options", ["-e openat,read", "-P /etc/passwd -y", "-Z", "-s 100 -v -e read"]
)
def test_replay_takes_other_options_than_the_run_had(options):
    command = ["setarch", "-R", utrace_path()]
    run(*command, "--record=run", "head", "/etc/passwd").check()
    run(*command, "-o", "live", *options.split(), "head", "/etc/passwd").check()
    assert utrace("--replay=run", *options.split()).check().stdout == read_text("live")


def test_recording_alone_prints_nothing_and_is_private():
    assert utrace("--record=run", "-f", "sh", "-c", "true | true").check().stderr == ""
    assert os.stat("run").st_mode & 0o777 == 0o600


def test_recording_streams_through_a_pipe():
    script = '"$0" --record=- -e chdir sh -c "cd /" | "$0" --replay=-'
    assert 'chdir("/")' in run("sh", "-c", script, utrace_path()).check().stdout


def test_what_was_not_captured_is_said():
    utrace("--record=run", "-s", "4", "-e", "read", "head", "/etc/passwd").check()
    result = utrace("--replay=run", "-s", "99", "-k", "-yy").check()
    text = result.stderr
    assert '"root"...' in result.stdout
    assert "recorded up to 4 bytes" in text
    assert "recorded without -k" in text
    assert "recorded without -yy" in text


def test_recording_of_a_killed_run_is_incomplete():
    tracer = start_utrace("--record=run", "cat")
    wait_until(lambda: "read(0" in utrace("--replay=run").stdout, "the blocked call to be stored")
    tracer.send_signal(signal.SIGKILL)
    tracer.wait()
    text = utrace("--replay=run", stderr=subprocess.STDOUT).check().stdout
    assert re.search(r"read\(0 <unfinished \.\.\.>\n.*the recording is incomplete", text)
    utrace("--replay=run", "--json", "-o", "trace").check()
    assert parse_json_lines(read_text("trace"))[-1]["name"] == "read"


def test_full_disk_fails_the_run_before_it_starts():
    result = utrace("--record=/dev/full", "echo", "ran").check(1)
    assert (result.stdout, result.stderr.count("No space left")) == ("", 1)


def test_only_the_selected_outcomes_and_signals_are_stored():
    utrace("--record=run", "-f", "-Z", "-e", "signal=USR1", *PIPELINE)
    utrace("--replay=run", "-o", "trace").check()
    lines = read_text("trace").splitlines()
    calls = [line for line in lines if "+++" not in line and "--- SIGUSR1" not in line]
    assert calls
    assert all(" = -1 E" in line or "= ? ERESTART" in line for line in calls)


@pytest.mark.parametrize(
    ("recorded", "asked", "message"),
    [
        ("-e read", "-e read,close", "left out were not recorded: close"),
        ("-P /etc/passwd", "-P /etc/group", "calls that -P"),
        ("-Z", "-z", "calls that -z, -Z"),
        ("--path-glob=/etc", "--path-glob=/usr", "--path-glob or"),
        ("--min-duration=1ms", "--min-duration=1us", "calls that --min-duration"),
        ("--errno=ENOENT", "--errno=!ENOENT", "calls that --errno"),
        ("--errno=ENOENT", "-z", "calls that --errno"),
        ("-e signal=INT", "-e signal=TERM", "signals that -e signal="),
        ("-e read", "-f", "without -f"),
        ("-e read", "-e read=3", "without --read"),
    ],
)
def test_what_was_left_out_is_said_only_when_asked_for(recorded, asked, message):
    utrace("--record=run", *recorded.split(), "head", "/etc/passwd").check()
    assert message in utrace("--replay=run", "-o", "trace", *asked.split()).check().stderr
    assert utrace("--replay=run", "-o", "trace", *recorded.split()).check().stderr == ""
    assert utrace("--replay=run", "-o", "trace", "-y", "-Y").check().stderr == ""


@pytest.mark.parametrize("path", ["link", "data", "./data"])
def test_path_filter_needs_no_files(path):
    Path("data").write_text("contents")
    Path("link").symlink_to("data")
    utrace("--record=run", "head", "link").check()
    Path("data").unlink()
    Path("link").unlink()
    Path("link").symlink_to("/etc/ld.so.cache")
    Path("elsewhere").mkdir()
    script = 'cd elsewhere; "$0" --replay=../run -P "$1" -y'
    text = run("sh", "-c", script, utrace_path(), path).check().stdout
    assert '/data>, "contents"' in text
    assert "ld.so.cache" not in text


RENAMER = """
import ctypes, os, threading
go = threading.Event()
other = threading.Thread(target=lambda: go.wait() and os.chdir("/"))
other.start()
os.chdir(".")
ctypes.CDLL(None).prctl(15, b"by-itself", 0, 0, 0)
os.chdir("..")
with open(f"/proc/self/task/{other.native_id}/comm", "w") as file:
    file.write("by-another")
go.set()
"""


@pytest.mark.parametrize("selection", ["all", "chdir"])
def test_thread_names_are_always_stored(selection):
    utrace("--record=run", "-f", "-e", selection, sys.executable, "-Sc", RENAMER).check()
    utrace("--replay=run", "-Y", "-e", "chdir", "-o", "trace").check()
    names = re.findall(r"<([\w.-]+)> +chdir", read_text("trace"))
    assert names[1:] == ["by-itself", "by-another"]
    assert names[0].startswith("python")


def test_paths_follow_descriptors_that_are_reused_and_renamed():
    script = "exec >a; echo 1; exec >b; echo 2; mv b c; echo 3; rm c; echo 4"
    utrace("--record=run", "sh", "-c", script).check()
    text = utrace("--replay=run", "-y", "-e", "write").check().stdout
    assert re.findall(r"/(\w>[^,]*),", text) == ["a>", "b>", "c>", "c>(deleted)"]


def test_directory_entries_replay_in_full():
    assert 'd_name="passwd"' in check_replay(Scenario(["ls", "/etc"]), ["-v", "-e", "getdents64"])


def test_files_of_threads_and_flame_graphs_replay():
    def options(name):
        return ["-ff", "-o", name, "-k", f"--folded={name}-folded", f"--flamegraph={name}-svg"]

    utrace("--record=run", *options("live"), "sh", "-c", "true | true").check()
    utrace("--replay=run", *options("again")).check()
    live = {path.name[4:]: path.read_bytes() for path in Path().glob("live*")}
    assert len(live) == 5
    assert {path.name[5:]: path.read_bytes() for path in Path().glob("again*")} == live


def test_output_of_the_command_stays_out_of_a_piped_recording():
    script = '"$0" --record=- -e write echo hello | "$0" --replay=- -o trace'
    assert run("sh", "-c", script, utrace_path()).check().stderr == "hello\n"
    assert 'write(1, "hello' in read_text("trace")


def test_disk_that_fills_up_spares_the_program():
    script = "for i in $(seq 9999); do echo $i; done >/dev/null; echo survived"
    limited = ["prlimit", "--fsize=20000", utrace_path()]
    result = run(*limited, "--record=run", "sh", "-c", script).check(1)
    assert result.stdout == "survived\n"
    assert "incomplete from here on: File too large" in result.stderr
    assert "is incomplete" in utrace("--replay=run", "-o", "trace").check().stderr


@pytest.mark.parametrize("option", ["--output", "--timeline", "--flamegraph", "--folded"])
def test_no_output_overwrites_the_recording(option):
    assert "would overwrite" in utrace("--record=run", f"{option}=run", "true").check(1).stderr
    utrace("--record=run", "true").check()
    assert "would overwrite" in utrace("--replay=run", f"{option}=./run").check(1).stderr
    from_stdin = run("sh", "-c", f'"$0" --replay=- {option}=run <run', utrace_path())
    assert "would overwrite" in from_stdin.check(1).stderr
    assert "exited with 0" in utrace("--replay=run").check().stdout


@pytest.mark.parametrize(
    ("recorded", "asked"),
    [
        ("--min-duration=1us", "--min-duration=1us"),
        ("--min-duration=1us", "--min-duration=1ms"),
        ("--errno=!EPERM", "--errno=ENOENT"),
        ("-Z", "--errno=ENOENT"),
        ("--path-glob=/etc --path-glob=*.so", "--path-glob=/etc"),
    ],
)
def test_asking_for_no_more_than_was_stored_gets_no_warning(recorded, asked):
    utrace("--record=run", *recorded.split(), "true").check()
    assert utrace("--replay=run", "-o", "trace", asked).check().stderr == ""


def test_patterns_refer_to_the_files_of_the_run():
    def reads_of(*options):
        return re.findall(r'read\(3, "(\w+)"', utrace(*options).check().stdout)

    run("sh", "-c", "mkdir a b; printf aa >a/f; printf bb >b/f; ln -s a link").check()
    utrace("--record=all", "head", "a/f", "b/f").check()
    utrace("--record=some", "--path-glob=./link/*", "head", "a/f", "b/f").check()
    run("ln", "-sfn", "b", "link").check()
    assert reads_of("--replay=some", "--path-glob=./link/*") == ["aa"]
    assert reads_of("--replay=all", "--path-glob=./link/*") == []
    os.chdir("b")
    assert reads_of("--replay=../all", "--path-glob=./a") == ["aa"]
    assert "ELF" in utrace("--replay=../all", "--path-glob=/lib/*").check().stdout


def test_replay_cannot_be_recorded():
    assert "cannot be used with" in utrace("--replay=a", "--record=b").check(1).stderr
    assert not Path("b").exists()


@pytest.mark.parametrize(("options", "status"), [("", 0), ("--diff=old", 1)])
def test_long_replay_shows_progress_on_a_terminal(options, status):
    utrace("--record=old", "true").check()
    screen, terminal = pty.openpty()
    os.chmod(os.ttyname(terminal), 0o666)
    script = '"$0" --record=- sh -c "while ! test -e stop; do sleep 0.05; done" 2>/dev/null |'
    script += f' TERM=xterm "$0" --replay=- {options} -o trace 2>"$1"'
    replay = start("sh", "-c", script, utrace_path(), os.ttyname(terminal))
    shown = bytearray()

    def shows(pattern):
        while select.select([screen], [], [], 0)[0]:
            shown.extend(os.read(screen, 4096))
        return re.search(pattern, shown)

    wait_until(lambda: shows(rb"replaying: \d+ calls"), "progress")
    Path("stop").touch()
    replay.wait().check(status)
    wait_until(lambda: shows(rb"calls\r\033\[K$"), "the line to be erased")
    assert "replaying" not in read_text("trace")
    os.close(screen)
    os.close(terminal)
