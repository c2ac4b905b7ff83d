"""A program whose files lie on a mount that is slow or has stalled."""

import re
import shutil
import signal
from pathlib import Path

import pytest

from harness import (
    build_probe,
    read_text,
    start,
    utrace,
    utrace_path,
    wait_for_state,
    wait_for_text,
    wait_until,
    wait_until_blocked_in,
    wait_until_traced,
)
from harness.markers import SDT_FLAGS


class Mount:
    """The folder "real", as "mount" in a mount namespace of its own."""

    def __init__(self):
        for name in "real", "mount":
            Path(name).mkdir()
        Path("real/slow").touch()
        server = build_probe("slow_mount", "-lfuse3")
        self.server = start("unshare", "-m", server, "real", "mount", root=True)
        self.server.wait_for_stdout("mounted")
        self.path = Path("mount").resolve()

    def start(self, *command):
        inside = ["nsenter", "-m", "-t", self.server.pid, f"--wdns={Path.cwd()}"]
        return start(*inside, *command, root=True)

    def stall(self):
        self.server.send_signal(signal.SIGSTOP)
        wait_for_state(self.server.pid, "T")


@pytest.fixture
def mount():
    mount = Mount()
    yield mount
    mount.server.send_signal(signal.SIGKILL)


@pytest.fixture
def stalled(mount):
    """A program that has all its pages, and answers each letter."""
    shutil.copy(build_probe("resident_echo", *SDT_FLAGS), "real/program")
    program = mount.start(mount.path / "program")
    program.wait_for_stdout("ready")
    program.send("a")
    program.wait_for_stdout("a: ")
    mount.stall()
    return program


@pytest.mark.parametrize(
    "options", [["--hang"], ["--duration=100ms"], ["--duration=100ms", "-e", "none"]]
)
def test_a_slow_request_is_not_interrupted(mount, options):
    user = mount.start("stat", "-c", "%F", mount.path / "slow")
    mount.server.wait_for_stdout("asked")
    mount.start(utrace_path(), *options, "-o", "log", "-p", user.pid).wait().check()
    mount.server.send("x")
    assert user.wait().check().stdout == "regular empty file\n"


@pytest.mark.parametrize("option", ["-k", "--usdt=test:*", "--locks", "-yy"])
def test_the_program_runs_and_a_signal_ends_utrace(mount, stalled, option):
    tracer = mount.start(utrace_path(), option, "-e", "write,futex", "-o", "log", "-p", stalled.pid)
    wait_until_traced(stalled.pid)
    tracer.wait_for_stderr("attached")
    for letter in "bcd":
        stalled.send(letter)
        stalled.wait_for_stdout(f"{letter}: ")
    wait_for_text("log", '"d: ')
    tracer.send_signal(signal.SIGTERM)
    tracer.wait().check(-signal.SIGTERM)


@pytest.mark.parametrize("options", [["--hang"], ["-k", "--duration=100ms"]])
def test_utrace_ends_by_itself(mount, stalled, options):
    mount.start(utrace_path(), *options, "-o", "log", "-p", stalled.pid).wait().check()
    assert "read(0" in read_text("log")


def test_hang_shows_an_execve_that_waits_for_its_file(mount):
    mount.stall()
    user = mount.start("env", mount.path / "program")
    wait_until_in_execve_of(user.pid, "env")
    text = mount.start(utrace_path(), "--hang", "-p", user.pid).wait().check().stdout
    assert f'execve("{mount.path}/program"' in text


def wait_until_in_execve_of(pid, name):
    wait_until(
        lambda: (
            read_text(f"/proc/{pid}/comm") == f"{name}\n"
            and read_text(f"/proc/{pid}/syscall").startswith("59 ")
            and "fuse" in read_text(f"/proc/{pid}/stack")
        ),
        "the execve",
    )


def test_a_hang_leads_to_the_server_of_the_mount(mount):
    mount.stall()
    user = mount.start("stat", mount.path / "slow")
    wait_until_blocked_in(user.pid, "statx")
    text = utrace("--hang", "-p", user.pid, root=True).check().stdout
    assert text.startswith(f"stat ({user.pid}) waits for the file system at {mount.path}, served")
    assert f"(fuse.slow_mount), served by {mount.server.pid} (slow_mount)\n" in text
    assert re.search(r"^slow_mount \(\d+\) is stopped", text, re.MULTILINE)
    assert re.search(r"(?s) > \[kernel\]\(fuse_.* > \S+libc.so.6\(statx", text)
