"""Every syscall number has the name, register count and classes that strace 7.2 gives it."""

import re
import subprocess

import pytest

from harness import (
    ABIS,
    BUILD_DIR,
    IS_SANITIZED,
    SOURCE_DIR,
    build_probe,
    read_text,
    run,
    strace,
    syscall_numbers,
    utrace,
)

CLASSES = """%file %desc %process %net %signal %ipc %memory %creds %clock %pure
             %stat %lstat %fstat %%stat %statfs %fstatfs %%statfs""".split()
# These bypass the filter with which the every_number probe refuses calls.
UNFILTERABLE = {"x86_64": [335, 336], "i386": [], "aarch64": []}
# Names that the kernel's headers give to a number which strace treats as unused.
ONLY_IN_HEADERS = {"uprobe"}

each_abi = pytest.mark.parametrize("abi", ABIS)


def refused_calls(tracer, abi, *options):
    """The name and arguments of each call that TRACER shows the every_number probe making."""
    tracer("-o", "trace", *options, build_probe("every_number", static=True), abi).check()
    return re.findall(r"^(\w+)\((.*)\) += -1 EDOM", read_text("trace"), re.MULTILINE)


def known_names(calls):
    return [name for name, _ in calls if not name.startswith("syscall_0x")]


def table_of_strace(abi):
    """Maps each number to its name and register count."""
    calls = refused_calls(strace, abi, "-e", "raw=all")
    for number in UNFILTERABLE[abi]:
        probe = build_probe("one_number", static=True)
        strace("-o", "trace", "-e", "raw=all", "-e", f"inject={number}:error=EDOM", probe, number)
        calls.insert(number, re.findall(r"^(\w+)\((.*)\) +=", read_text("trace"), re.MULTILINE)[-2])
    return {
        number: (name, len(arguments.split()))
        for number, (name, arguments) in enumerate(calls)
        if not name.startswith("syscall_0x")
    }


def generated_table(abi):
    library = [BUILD_DIR / "libutrace.a", *["-fsanitize=address,undefined"] * IS_SANITIZED]
    printer = build_probe("print_table", f"-I{SOURCE_DIR}/src", *library)
    rows = map(str.split, run(printer).check().stdout.splitlines())
    return {int(number): (name, int(count)) for of, number, name, count in rows if of == abi}


@each_abi
def test_names_and_register_counts_equal_straces(abi):
    assert generated_table(abi) == table_of_strace(abi)


@each_abi
def test_every_number_is_shown_under_its_name(abi):
    names = {number: name for name, number in syscall_numbers(abi).items()}
    numbers = [number for number in range(600) if number not in UNFILTERABLE[abi]]
    expected = [names.get(number, f"syscall_{number:#x}") for number in numbers]
    assert [name for name, _ in refused_calls(utrace, abi)] == expected


@each_abi
def test_unknown_numbers_print_as_in_strace(abi):
    def unknown(tracer):
        return [call for call in refused_calls(tracer, abi) if call[0].startswith("syscall_0x")]

    ours = unknown(utrace)
    assert ours[-1] == ("syscall_0x257", "0, 0x2, 0x3, 0x4, 0x5, 0x6")
    assert ours == unknown(strace)


@each_abi
@pytest.mark.parametrize("name", CLASSES)
def test_class_has_straces_members(abi, name):
    ours = known_names(refused_calls(utrace, abi, "--no-seccomp-bpf", "-e", f"trace={name}"))
    assert ours or (abi == "aarch64" and name in ("%stat", "%lstat"))
    assert ours == known_names(refused_calls(strace, abi, "-e", f"trace={name}"))


@each_abi
def test_numbers_equal_the_kernel_headers(abi):
    header = "unistd_32.h" if abi == "i386" else "unistd_64.h"
    macros = subprocess.check_output(
        ["gcc", "-E", "-dM", "-include", f"asm/{header}", "-xc", "/dev/null"], text=True
    )
    defined = {name: int(number) for name, number in re.findall(r"__NR_(\w+) (\d+)", macros)}
    ours = syscall_numbers(abi)
    assert len(defined) > 300
    # Headers newer than the table have higher numbers.
    expected = {
        name: number
        for name, number in defined.items()
        if number <= max(ours.values()) and name not in ONLY_IN_HEADERS
    }
    assert {name: ours.get(name) for name in expected} == expected
