"""Waiting for something to happen. A wait ends as soon as it does, or fails at a deadline."""

import ctypes
import os
import re
import select
import time
from pathlib import Path

import pytest

# Generous, because only a test that is failing anyway waits this long.
TIMEOUT = float(os.environ.get("UTRACE_TEST_TIMEOUT", "30"))

_IN_MODIFY, _IN_MOVED_TO, _IN_CREATE = 0x2, 0x80, 0x100
_libc = ctypes.CDLL(None, use_errno=True)


def is_readable_within(fd, seconds):
    poller = select.poll()
    poller.register(fd, select.POLLIN)
    return bool(poller.poll(max(seconds, 0) * 1000))


def read_text(path):
    """A file's text, whatever bytes it holds; empty if it does not exist."""
    try:
        return Path(path).read_bytes().decode(errors="surrogateescape")
    except (FileNotFoundError, ProcessLookupError):
        return ""


def wait_for_text(path, pattern, timeout=TIMEOUT):
    """Returns the match of PATTERN in a file, which need not exist yet."""
    deadline = time.monotonic() + timeout
    changes = _libc.inotify_init1(os.O_CLOEXEC)
    if changes < 0:
        raise OSError(ctypes.get_errno(), "inotify_init1")
    try:
        folder = os.fsencode(Path(path).parent)
        if _libc.inotify_add_watch(changes, folder, _IN_MODIFY | _IN_MOVED_TO | _IN_CREATE) < 0:
            raise OSError(ctypes.get_errno(), "inotify_add_watch", folder)
        while not (match := re.search(pattern, text := read_text(path), re.MULTILINE)):
            remaining = deadline - time.monotonic()
            if remaining <= 0:
                pytest.fail(f"{pattern!r} did not appear in {path}, which ends:\n{text[-2000:]}")
            if is_readable_within(changes, remaining):
                os.read(changes, 65536)
        return match
    finally:
        os.close(changes)


def wait_for_exit(pid, timeout=TIMEOUT):
    """Waits for a process that need not be our child, and does not reap it."""
    try:
        pidfd = os.pidfd_open(pid)
    except ProcessLookupError:
        return
    try:
        if not is_readable_within(pidfd, timeout):
            pytest.fail(f"process {pid} is still there after {timeout} s")
    finally:
        os.close(pidfd)


def wait_until(condition, what, timeout=TIMEOUT):
    """Returns CONDITION's first true result. Polls: for states that send no event, as in /proc."""
    deadline = time.monotonic() + timeout
    pause = 0.0005
    while not (result := condition()):
        if time.monotonic() > deadline:
            pytest.fail(f"waited {timeout} s in vain for {what}")
        time.sleep(pause)
        pause = min(pause * 2, 0.02)
    return result
