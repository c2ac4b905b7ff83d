"""The syscall numbers that utrace is built from."""

import functools
import platform

from .paths import SOURCE_DIR

NATIVE = platform.machine()
# Those that this machine runs, and those that utrace knows, in the order of enum abi.
ABIS = [NATIVE, *["i386"] * (NATIVE == "x86_64")]
ALL_ABIS = ["x86_64", "i386", "aarch64"]


def native_call(name):
    """What the C library calls in its place, where the kernel lacks that call."""
    newer = {"epoll_wait": "epoll_pwait", "pause": "ppoll", "poll": "ppoll", "select": "pselect6"}
    return name if name in syscall_numbers(NATIVE) else newer.get(name, name)


@functools.cache
def syscall_numbers(abi):
    """Maps each call's name to its number."""
    lines = (SOURCE_DIR / "syscalls" / "numbers" / abi).read_text().splitlines()
    # The calls inside a multiplexer are indented.
    return {line.split()[1]: int(line.split()[0]) for line in lines if line[:1].isdigit()}
