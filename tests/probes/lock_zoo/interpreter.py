"""CPython's locks. zoo.h describes what this prints."""

import ctypes
import os
import queue
import sys
import threading
from pathlib import Path

UNTIMED_WAIT = "0x189"  # Waits for the GIL have a time-out, by another clock.
holding_gil = ctypes.PyDLL(None)


def exhibit(label, kind, holder, wait, is_waiting):
    thread = threading.Thread(target=wait, daemon=True)
    thread.start()
    while not is_waiting(Path(f"/proc/self/task/{thread.native_id}/syscall").read_text().split()):
        os.sched_yield()
    print(thread.native_id, kind, holder, 0, label, flush=True)


lock, recursive = threading.Lock(), threading.RLock()
lock.acquire()
recursive.acquire()
# All of these are made of one sem_t.
for wait, kind, holder in [
    (lock.acquire, "mutex", 0),
    (recursive.acquire, "mutex", os.getpid()),
    (threading.Event().wait, "condvar", 0),
    (queue.Queue().get, "condvar", 0),
]:
    exhibit(wait.__qualname__, kind, holder, wait, lambda call: call[2:3] == [UNTIMED_WAIT])

reader, writer = os.pipe()
exhibit("gil", "gil", os.getpid(), lambda: os.read(reader, 1), lambda call: call[0] == "0")
sys.setswitchinterval(1000)
holding_gil.write(writer, b"x", 1)
holding_gil.write(1, b"ready\n", 6)
holding_gil.read(0, ctypes.create_string_buffer(1), 1)
holding_gil._exit(0)
