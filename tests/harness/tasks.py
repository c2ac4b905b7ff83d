"""What /proc says about a thread, and waits for it to change."""

import re
from pathlib import Path

from .table import NATIVE, native_call, syscall_numbers
from .waiting import read_text, wait_until


def status_field(tid, name):
    """A field of /proc/TID/status, or None if the thread is gone."""
    match = re.search(rf"^{name}:\s*(.*)$", read_text(f"/proc/{tid}/status"), re.MULTILINE)
    return match and match[1]


def state_of(tid):
    """R, S, D, T (stopped), t (in a ptrace stop), Z, or None if the thread is gone."""
    state = status_field(tid, "State")
    return state and state[0]


def is_alive(tid):
    return state_of(tid) not in (None, "Z", "X")


def tracer_of(tid):
    return int(status_field(tid, "TracerPid") or 0)


def threads_of(pid):
    return sorted(int(task.name) for task in Path(f"/proc/{pid}/task").iterdir())


def children_of(pid):
    # Not every kernel has /proc/PID/task/TID/children.
    pids = (int(entry.name) for entry in Path("/proc").iterdir() if entry.name.isdigit())
    return sorted(child for child in pids if status_field(child, "PPid") == str(pid))


def wait_for_state(tid, states):
    """STATES holds one or more of state_of's letters."""
    wait_until(lambda: state_of(tid) in list(states), f"{tid} to reach state {states}")


def wait_until_traced(tid):
    """Returns the tracer's pid."""
    return wait_until(lambda: tracer_of(tid), f"{tid} to be traced")


def wait_until_blocked_in(tid, call, abi=NATIVE):
    """Waits until the thread sleeps inside CALL, as opposed to being stopped at its entry."""
    prefix = f"{syscall_numbers(abi)[native_call(call)]} "
    wait_until(
        lambda: read_text(f"/proc/{tid}/syscall").startswith(prefix) and state_of(tid) == "S",
        f"{tid} to block in {call}",
    )
