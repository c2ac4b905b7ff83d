"""Finding and ending what a test leaves behind.

The test process adopts its orphans, so even a daemon ends up as its child. Only children are
killed: until we reap one, its pid cannot pass to a stranger.
"""

import ctypes
import os
import signal

from .tasks import children_of, is_alive
from .waiting import wait_until

_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans():
    one, zero = ctypes.c_ulong(1), ctypes.c_ulong(0)
    if ctypes.CDLL(None, use_errno=True).prctl(_PR_SET_CHILD_SUBREAPER, one, zero, zero, zero):
        raise OSError(ctypes.get_errno(), "PR_SET_CHILD_SUBREAPER")


def _own_children():
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return []
    return children_of(os.getpid())


def leftovers():
    """The live processes that this test started, or that those have orphaned."""
    return [pid for pid in _own_children() if is_alive(pid)]


def wait_until_nothing_is_left():
    wait_until(lambda: not leftovers(), "all of the test's processes to end")


def end_all_children():
    def none_remain():
        children = _own_children()
        for pid in children:
            os.kill(pid, signal.SIGKILL)
            # Not blocking: a traced child cannot be reaped before its tracer is gone too.
            os.waitpid(pid, os.WNOHANG)
        return not children

    wait_until(none_remain, "killed processes to end")
