"""Running programs in a fixed environment, as the ordinary user, with a deadline."""

import functools
import os
import re
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from .paths import BUILD_DIR
from .users import credentials, give_to_user
from .waiting import TIMEOUT, is_readable_within, read_text, wait_for_text

ENVIRONMENT = {"PATH": "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin", "LC_ALL": "C", "TZ": "UTC"}
# So that a sanitized or instrumented utrace can be tested.
_PASSED_ON = ["ASAN_OPTIONS", "UBSAN_OPTIONS", "LSAN_OPTIONS", "LLVM_PROFILE_FILE"]
ENVIRONMENT.update({name: os.environ[name] for name in _PASSED_ON if name in os.environ})
# LeakSanitizer starts a task that attaches to the process, which is not always possible.
NO_LEAK_CHECK = {"LSAN_OPTIONS": "detect_leaks=0"}

LACKS_BPF = "#define HAVE_BPF 0" in read_text(BUILD_DIR / "config.h")

_started = []
_output_root = None


def keep_output_in(folder):
    """Says where the output of the programs that start from now on is stored."""
    global _output_root
    _output_root = folder


@dataclass
class Result:
    command: str
    pid: int
    status: int  # Minus the signal, if one ended the process.
    stdout: str
    stderr: str

    def check(self, status=0):
        if self.status != status:
            pytest.fail(
                f"{self.command}\nended with {self.status}, not {status}:\n{self.stderr[-4000:]}"
            )
        return self


class Process:
    """A running program, in a session of its own.

    Its output goes to files, so that a full pipe never blocks it and a daemon that keeps the
    output open never blocks us. POPEN_OPTIONS can replace that, and set anything else.
    """

    def __init__(self, command, *, root=False, env=None, output_dir=None, **popen_options):
        arguments = [os.fspath(a) if isinstance(a, os.PathLike) else str(a) for a in command]
        self.command = shlex.join(arguments)
        if LACKS_BPF and re.search(r" --(fast|no-stop|kernel-frames)\b", self.command):
            pytest.skip("utrace was built --without-bpf")
        output_dir = output_dir or Path(tempfile.mkdtemp(prefix="output-", dir=_output_root))
        self._stdout, self._stderr = output_dir / "stdout", output_dir / "stderr"
        with self._stdout.open("wb") as stdout, self._stderr.open("wb") as stderr:
            give_to_user(output_dir)
            defaults = {
                "stdin": subprocess.PIPE,
                "stdout": stdout,
                "stderr": stderr,
                "start_new_session": True,
                "env": ENVIRONMENT | (env or {}),
            }
            self.popen = subprocess.Popen(arguments, **defaults | credentials(root) | popen_options)
        self.pid = self.popen.pid
        _started.append(self)

    def send(self, text):
        self.popen.stdin.write(text.encode())
        self.popen.stdin.flush()

    def close_stdin(self):
        if self.popen.stdin:
            self.popen.stdin.close()

    def send_signal(self, number):
        self.popen.send_signal(number)

    def is_running(self):
        return self.popen.poll() is None

    def wait_for_stdout(self, pattern, timeout=TIMEOUT):
        return wait_for_text(self._stdout, pattern, timeout)

    def wait_for_stderr(self, pattern, timeout=TIMEOUT):
        return wait_for_text(self._stderr, pattern, timeout)

    def wait(self, timeout=TIMEOUT):
        if self.is_running() and not self._ends_within(timeout):
            stderr = read_text(self._stderr)[-4000:]
            pytest.fail(f"{self.command}\nis still running after {timeout} s:\n{stderr}")
        status = self.popen.wait()
        stdout, stderr = read_text(self._stdout), read_text(self._stderr)
        return Result(self.command, self.pid, status, stdout, stderr)

    def _ends_within(self, seconds):
        pidfd = os.pidfd_open(self.pid)
        try:
            return is_readable_within(pidfd, seconds)
        finally:
            os.close(pidfd)


def start(*command, **options):
    """Starts a program whose standard input is a pipe from us."""
    return Process(command, **options)


def run(*command, input=None, timeout=TIMEOUT, **options):
    """Runs a program to its end, with INPUT or nothing on its standard input."""
    if input is None:
        return Process(command, **{"stdin": subprocess.DEVNULL} | options).wait(timeout)
    with tempfile.TemporaryFile() as stdin:
        stdin.write(input.encode())
        stdin.seek(0)
        return Process(command, stdin=stdin, **options).wait(timeout)


@functools.cache
def fixed_addresses():
    """A prefix for commands. Containers often forbid it: addresses then vary, like other noise."""
    return ["setarch", "-R"] if run("setarch", "-R", "true").status == 0 else []


def forget_started():
    """Call once they are all reaped, or Popen would later wait for pids that are no longer ours."""
    while _started:
        popen = _started.pop().popen
        popen.poll()
        for pipe in filter(None, [popen.stdin, popen.stdout, popen.stderr]):
            pipe.raw.close()
