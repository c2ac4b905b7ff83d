"""What only aarch64 has. conftest.py leaves this folder out on other machines."""

import re
import struct
from pathlib import Path

import pytest

from harness import (
    build_probe,
    give_to_user,
    read_text,
    start,
    utrace,
    wait_for_state,
    wait_until_blocked_in,
)
from harness.stacks import parse_stacks

REFUSAL = "32-bit ARM programs are not supported"


@pytest.fixture
def arm_program():
    """It reads a byte, and exits with 7."""
    read = [0xE3A07003, 0xE3A00000, 0xE24D1008, 0xE3A02001, 0xEF000000]
    code = struct.pack("<8I", *read, 0xE3A00007, 0xE3A07001, 0xEF000000)
    base, size = 0x10000, 84 + len(code)
    header = b"\x7fELF\1\1\1" + bytes(9)
    header += struct.pack("<HHIIIIIHHHHHH", 2, 40, 1, base + 84, 52, 0, 5 << 24, 52, 32, 1, 0, 0, 0)
    segment = struct.pack("<8I", 1, 0, base, base, size, size, 5, 0x10000)
    path = Path("arm").resolve()
    path.write_bytes(header + segment + code)
    path.chmod(0o755)
    give_to_user(path)
    return path


def test_a_32_bit_command_is_refused(arm_program):
    (line,) = utrace(arm_program).check(1).stderr.splitlines()
    assert REFUSAL in line


@pytest.mark.parametrize("options", [[], ["--hang"], ["--no-stop"]])
def test_so_is_a_32_bit_process(arm_program, options):
    target = start(arm_program)
    wait_for_state(target.pid, "S")
    result = utrace(*options, "-p", target.pid, root=True)
    assert result.status == 1
    assert REFUSAL in result.stderr
    target.close_stdin()
    target.wait().check(7)


@pytest.mark.parametrize("options", [["-f"], ["-f", "-e", "close,read"], ["-f", "--fast"], []])
def test_a_32_bit_child_runs_untraced(arm_program, options):
    command = ["sh", "-c", f"{arm_program}; echo $?; exec {arm_program}"]
    result = utrace("-o", "trace", *options, *command, root=True).check(7)
    assert result.stdout == "7\n"
    assert result.stderr.count(REFUSAL) == 1 + bool(options)
    # The names that its numbers have here.
    assert not re.search("io_cancel|io_destroy", read_text("trace"))


def test_no_stop_counts_the_calls_of_a_32_bit_child_as_lost(arm_program):
    result = utrace("--no-stop", "-f", "sh", "-c", f"{arm_program}; true", root=True)
    assert not re.search("io_cancel|io_destroy", result.stderr)
    assert re.search(r"\b2 calls", result.stderr)


@pytest.mark.parametrize("tables", [[], ["-g0", "-fno-asynchronous-unwind-tables"]])
def test_signed_return_addresses(tables):
    flags = ["-mbranch-protection=standard", *tables, *["-fno-unwind-tables"] * bool(tables)]
    trace = utrace(
        "-k", "-e", "getppid", build_probe("stack_shapes", *flags), "recurse", 100
    ).stderr
    (stack,) = parse_stacks(trace)
    assert stack.names_in("stack_shapes") == ["inner", *["recurse"] * 100, "main", "_start"]


def test_a_leaf_that_cannot_be_stopped_has_its_callers():
    """/proc does not give the link register."""
    target = start(build_probe("timed_wait"), "epoll_wait", 3_600_000)
    wait_until_blocked_in(target.pid, "epoll_wait")
    assert "(main+" in utrace("--hang", "-p", target.pid).check().stdout
