"""The generator names the place and the cause of each mistake in a description."""

import os
import subprocess
from pathlib import Path

import pytest

from harness import ALL_ABIS, BUILD_DIR

MISTAKES = [
    ("struct s { a int", "expected an item's name before the end of the file"),
    ("enum e { A=0x1g }", "bad number '0x1g'"),
    ('enum e "A {}', "the string has no end"),
    ("call c() %nothing", "unknown class '%nothing'"),
    ("call c@mips()", "expected an ABI, not 'mips'"),
    ("call c()", "no ABI has a number for this 'c'"),
    ("call known()", "'known' is already declared at test.calls:1"),
    ("struct s { a nothing }", "unknown type 'nothing'"),
    ("struct s { a int:fd }", "unknown storage 'fd'"),
    ("struct s { a int if(b) }", "unknown name 'b'"),
    ("struct s { a int, a int }", "there is already an item named 'a'"),
    ("struct s { a s }", "'s' contains itself"),
    ("struct s { a in s }", "'s' points to itself"),
    ("struct s { a int[4096] }", "a type cannot be larger than 8192 bytes"),
    ("struct s { a in bytes }", "what a pointer points to needs a length"),
    ("struct s { a inout int joined }", "only a struct can be joined"),
    ("struct s { a bytes[2] uncut }", "only an array can be uncut"),
    ("struct s { a @f }", "'a' needs a storage, a length or a direction"),
    ("struct s { a @f:int, b @f[2] }", "'@f' has other parameters at test.calls:2"),
    ("struct s { a int, switch(a) { 1: () 1: () } }", "the case at test.calls:2 has the same"),
    ("call known@i386(a u64, b u64, c u64, d int)", "a call has only 6 registers"),
    ("enum e { A=B B=A }", "depends on itself"),
    ("enum e:u8 { A=256 }", "'A' does not fit its table's storage"),
    ("flags f { A=3 B }", "'B' needs a value, since there is no next bit"),
    ("enum e { A=1 } enum f { A=2 B=A }", "'A' does not have exactly one value"),
]


def generate(description, numbers="0 known"):
    Path("test.calls").write_text(f"call known()\n{description}")
    for abi in ALL_ABIS:
        Path(abi).write_text(numbers)
    Path("io_uring").touch()
    command = [BUILD_DIR / "syscalls/generate", ".", ".", "test.calls"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(("description", "message"), MISTAKES)
def test_a_mistake_is_reported_with_its_line(description, message):
    result = generate(description)
    assert result.returncode == 1
    assert result.stderr.startswith("test.calls:2: ")
    assert message in result.stderr


def test_a_number_needs_a_description():
    assert generate("", "0 known\n1 other").stderr == "./x86_64:2: 'other' has no description\n"


def test_only_what_changes_is_written_again():
    def times():
        return {path.name: path.stat().st_mtime_ns for path in Path().glob("*.[ch]")}

    assert generate("const A=1").returncode == 0
    for path in Path().glob("*.[ch]"):
        os.utime(path, ns=(0, 0))
    assert generate("const A=2").returncode == 0
    assert [name for name, time in times().items() if time] == ["test.h"]
