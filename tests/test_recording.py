"""--record and --replay, beyond the equality that every decoder test checks."""

import os
import random
import re
import signal
from pathlib import Path

import pytest

from harness import (
    Scenario,
    build_probe,
    check_replay,
    give_to_user,
    read_text,
    run,
    start_utrace,
    utrace,
    utrace_path,
    wait_until,
)

PIPELINE = ["sh", "-c", "cat /etc/passwd | sort >/dev/null; kill -USR1 $$"]


@pytest.mark.parametrize(
    "options",
    ["-f", "-f -k", "-f -tt -r -T -y -v -n -i", "-f -C -w", "-c", "-f -Y -yy", "-f --json -k"],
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
    assert utrace("--replay=run", *options.split()).check().stderr == read_text("live")


def test_recording_alone_prints_nothing_and_is_private():
    assert utrace("--record=run", "-f", "sh", "-c", "true | true").check().stderr == ""
    assert os.stat("run").st_mode & 0o777 == 0o600


def test_recording_streams_through_a_pipe():
    script = '"$0" --record=- -e chdir sh -c "cd /" | "$0" --replay=-'
    assert 'chdir("/")' in run("sh", "-c", script, utrace_path()).check().stderr


def test_what_was_not_captured_is_said():
    utrace("--record=run", "-s", "4", "-e", "read", "head", "/etc/passwd").check()
    text = utrace("--replay=run", "-s", "99", "-k", "-yy").check().stderr
    assert '"root"...' in text
    assert "recorded up to 4 bytes" in text
    assert "recorded without -k" in text
    assert "recorded without -yy" in text


def test_recording_of_a_killed_run_is_incomplete():
    tracer = start_utrace("--record=run", "cat")
    wait_until(lambda: "read(0" in utrace("--replay=run").stderr, "the blocked call to be stored")
    tracer.send_signal(signal.SIGKILL)
    tracer.wait()
    text = utrace("--replay=run").check().stderr
    assert re.search(r"read\(0 <unfinished \.\.\.>\n.*the recording is incomplete", text)


def test_full_disk_fails_the_run_before_it_starts():
    result = utrace("--record=/dev/full", "echo", "ran").check(1)
    assert (result.stdout, result.stderr.count("No space left")) == ("", 1)


def replay_of(data):
    Path("changed").write_bytes(data)
    give_to_user(Path("changed"))
    return utrace("--replay=changed", "-o", "/dev/null")


def test_foreign_newer_and_damaged_files_are_refused():
    utrace("--record=run", "true").check()
    data = Path("run").read_bytes()
    assert "not a utrace recording" in replay_of(b"execve(...)\n" * 9).check(1).stderr
    assert "format version 9 at offset 8" in replay_of(data[:8] + b"\t" + data[9:]).check(1).stderr

    chance = random.Random(1)
    for offset in chance.sample(range(12, len(data)), 20):
        damaged = data[:offset] + bytes([data[offset] ^ 0x55]) + data[offset + 1 :]
        assert re.search(r"offset \d+ is damaged: .", replay_of(damaged).check(1).stderr)
