"""The syscall numbers that utrace is built from."""

import functools

from .paths import SOURCE_DIR

ABIS = ["x86_64", "i386"]


@functools.cache
def syscall_numbers(abi):
    """Maps each call's name to its number."""
    lines = (SOURCE_DIR / "syscalls" / "numbers" / abi).read_text().splitlines()
    rows = (line.partition("#")[0].split() for line in lines)
    return {name: int(number) for number, name in filter(None, rows)}
