"""-k while the files behind the code change, vanish or are damaged."""

import os
import random
import re
import shutil
from pathlib import Path

import pytest

from harness import ABIS, NATIVE, build_probe, give_to_user, read_text, run, start, utrace_path
from harness.stacks import parse_stacks, trace_stacks

ALPHA = ["hidden", "alpha", "enter"]
BRAVO = ["hidden", "bravo", "enter"]
# Memory holds only the exported symbols, and "hidden" must not borrow a neighbour's.
ALPHA_EXPORTED = [None, "alpha", "enter"]


@pytest.fixture(params=["map-query", "old-kernel"])
def kernel(request):
    return [build_probe("without_map_query")] if request.param == "old-kernel" else []


@pytest.fixture(params=["sha1", "none"])
def build_id(request):
    return f"-Wl,--build-id={request.param}"


def library(name, *flags, path=None, abi=NATIVE):
    built = build_probe("stack_library", "-shared", "-fPIC", f"-DNAME={name}", *flags, abi=abi)
    copy = Path(shutil.copy(built, path or f"{name}.so")).resolve()
    give_to_user(copy)
    return copy


def load(*steps, abi=NATIVE, **options):
    return trace_stacks(build_probe("stack_loader", abi=abi), *steps, **options)


def library_names(stack):
    """The three frames of the library, in a stack that must be complete."""
    assert not stack.remarks
    symbols = [frame.symbol for frame in stack.frames]
    assert symbols[-1] == "_start"
    return symbols[symbols.index("getppid") + 1 : symbols.index("main")]


@pytest.mark.parametrize("step", ["load", "load-in-thread"])
def test_another_library_at_the_same_address(kernel, build_id, step):
    alpha, bravo = library("alpha", build_id), library("bravo", build_id)
    steps = [step, alpha, "call", step, bravo, "call", step, alpha, "call"]
    command = utrace_path(), "-k", "-e", "getppid", build_probe("stack_loader"), *steps
    result = run(*kernel, *command).check()
    stacks = parse_stacks(result.stderr)
    assert len(set(result.stdout.split())) == 1, "the address was not reused"
    assert list(map(library_names, stacks)) == [ALPHA, BRAVO, ALPHA]
    assert [stack.frames[1].module for stack in stacks] == list(map(str, [alpha, bravo, alpha]))


def test_library_overwritten_in_place(kernel, build_id):
    alpha, bravo = library("alpha", build_id), library("bravo", build_id)
    steps = "load", alpha, "call", "overwrite", bravo, alpha, "load", alpha, "call"
    assert list(map(library_names, load(*steps, under=kernel))) == [ALPHA, BRAVO]


@pytest.mark.parametrize("abi", ABIS)
@pytest.mark.parametrize("layout", ["--hash-style=gnu", "--hash-style=sysv", "-znoseparate-code"])
def test_deleted_library(kernel, layout, abi):
    alpha = library("alpha", f"-Wl,{layout}", abi=abi)
    steps = "load", alpha, "delete-in-child", alpha, "call", "call"
    first, second = load(*steps, under=kernel, abi=abi)
    assert library_names(first) == library_names(second) == ALPHA_EXPORTED
    assert f"{alpha} (deleted)" in [frame.module for frame in first.frames]


def test_root_opens_a_deleted_library():
    alpha = library("alpha")
    (stack,) = load("load", alpha, "delete-in-child", alpha, "call", root=True)
    assert library_names(stack) == ALPHA


def test_library_whose_removal_is_seen_keeps_its_names(kernel):
    alpha = library("alpha")
    (stack,) = load("load", alpha, "delete", alpha, "call", under=kernel)
    assert library_names(stack) == ALPHA


def test_deleted_program():
    program = Path(shutil.copy(build_probe("stack_loader"), "program")).resolve()
    (stack,) = trace_stacks(program, "load", library("alpha"), "delete", program, "call")
    assert library_names(stack) == ALPHA


@pytest.mark.parametrize("impostor", ["library", "fifo"])
def test_replaced_library(kernel, build_id, impostor):
    alpha = library("alpha", build_id)
    for path in "new", f"{alpha} (deleted)":
        if impostor == "fifo":
            os.mkfifo(path)
        else:
            library("bravo", build_id, path=path)
    (stack,) = load("load", alpha, "rename", "new", alpha, "call", under=kernel)
    assert library_names(stack) == ALPHA


def test_other_mount_namespace(kernel):
    if run("unshare", "-m", "true", root=True).status != 0:
        pytest.skip("cannot make a mount namespace")
    alpha, bravo = library("alpha"), library("bravo")
    (stack,) = load("bind", bravo, alpha, "load", alpha, "call", under=kernel, root=True)
    assert library_names(stack) == BRAVO


def test_chroot(kernel):
    os.mkdir("jail")
    library("bravo", path="jail/bravo.so")
    (stack,) = load("chroot", "jail", "load", "/bravo.so", "call", under=kernel, root=True)
    assert library_names(stack) == BRAVO


def test_stripped_library_and_its_debug_file():
    alpha, bravo = library("alpha"), library("bravo")
    run("objcopy", "--only-keep-debug", alpha, "alpha.debug").check()
    run("objcopy", "--strip-all", "--add-gnu-debuglink=alpha.debug", alpha).check()
    assert library_names(*load("load", alpha, "call")) == ALPHA

    run("objcopy", "--only-keep-debug", bravo, "alpha.debug").check()
    assert library_names(*load("load", alpha, "call")) == ALPHA_EXPORTED

    os.unlink("alpha.debug")
    os.mkfifo("alpha.debug")
    assert library_names(*load("load", alpha, "call")) == ALPHA_EXPORTED


def test_library_without_sections():
    alpha = library("alpha")
    contents = bytearray(alpha.read_bytes())
    contents[40:48], contents[60:64] = bytes(8), bytes(4)  # e_shoff; e_shnum and e_shstrndx
    alpha.write_bytes(contents)
    assert library_names(*load("load", alpha, "call")) == ALPHA_EXPORTED


def test_names_cannot_forge_lines(kernel):
    alpha = library("alpha", path="a\n+++ b\033.so")
    run("objcopy", "--redefine-sym", "hidden=c\n+++ d\033", alpha).check()
    (stack,) = load("load", alpha, "call", under=kernel)
    assert library_names(stack)[1:] == ["alpha", "enter"]
    assert "+++ b" in stack.frames[1].module and "+++ d" in stack.frames[1].symbol
    assert "\033" not in read_text("trace")


def test_damaged_libraries():
    """Damages what the loader does not read, so that the program still runs."""
    whole = library("alpha")
    contents = whole.read_bytes()
    listing = run("readelf", "-SW", whole).check().stdout
    tables = re.findall(r"\.(?:eh_frame\w*|symtab|s?h?s?trtab) +\w+ +\w+ (\w+) (\w+)", listing)
    ranges = [(int(offset, 16), int(size, 16)) for offset, size in tables]
    section_headers = int.from_bytes(contents[40:48], "little")
    ranges += [(section_headers, len(contents) - section_headers), (40, 8), (58, 6)]
    generator = random.Random(1)
    steps = []
    for number in range(300):
        damaged = bytearray(contents)
        offset, size = ranges[number % len(ranges)]
        for _ in range(generator.randint(1, 12)):
            damaged[offset + generator.randrange(size)] = generator.randrange(256)
        Path(f"{number}.so").write_bytes(damaged)
        steps += ["load", f"./{number}.so", "call"]
    stacks = load(*steps, "load", whole, "call")
    assert len(stacks) == 301
    assert library_names(stacks[-1]) == ALPHA


def test_more_processes_than_fds(kernel):
    steps = "load", library("alpha"), "call-in-children", 100, "await"
    command = utrace_path(), "-f", "-k", "-e", "getppid", "-o", "trace", build_probe("stack_loader")
    tracer = start("prlimit", "--nofile=40", *kernel, *command, *steps)
    tracer.wait_for_stdout("waiting")
    tracer.close_stdin()
    tracer.wait().check()
    stacks = [stack for stack in parse_stacks(read_text("trace")) if stack.event == "getppid"]
    assert [stack.names_in("alpha.so") for stack in stacks] == [ALPHA] * 100
