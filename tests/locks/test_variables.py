"""The names that --locks gives. Each probe says, in a call to access, what its next lock is."""

import os
import random
import re
import shutil
import struct
from pathlib import Path

import pytest

from harness import (
    SOURCE_DIR,
    build_probe,
    parse_json_lines,
    read_text,
    run,
    start,
    utrace,
    utrace_path,
    wait_until,
)

PROBES = SOURCE_DIR / "tests/probes/variables"


def need(program):
    if not shutil.which(program):
        pytest.skip(f"install {program}")
    return program


def compiled(compiler, source, *flags):
    for name in (source, "expect.h"):
        shutil.copy(PROBES / name, name)
    run(need(compiler), "-g", *flags, source, "-o", "program").check()
    return "./program"


def own_copy(probe, name):
    """A copy that the tools, which run as the test's user, may change."""
    run("cp", probe, name).check()
    return f"./{name}"


def named_waits(*command, under=()):
    """Pairs of what the probe expects and the name of that thread's next wait."""
    options = ["--locks", "--json", "-e", "trace=futex,access,faccessat", "-o", "trace"]
    run(*under, utrace_path(), *options, *command).check()
    expected, pairs = {}, []
    for event in parse_json_lines(read_text("trace")):
        if "access" in event.get("name", "") and not event["args"]["pathname"].startswith("/"):
            assert event["pid"] not in expected
            expected[event["pid"]] = event["args"]["pathname"]
        elif "lock" in event and event["pid"] in expected:
            pairs.append((expected.pop(event["pid"]), event["lock"]["name"].split(" in ")[0]))
    assert pairs
    assert not expected
    return pairs


def misnamed(*command, under=()):
    return [
        (wanted, name)
        for wanted, name in named_waits(*command, under=under)
        if name not in wanted.split("|")
    ]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -gdwarf-4 -no-pie -fno-pie"])
def test_c(compiler, flags):
    assert misnamed(compiled(compiler, "names.c", "-pthread", *flags.split())) == []


@pytest.mark.parametrize("flags", ["-static", "-m32", "-flto -gz", "-fdebug-types-section"])
def test_other_builds(flags):
    assert misnamed(build_probe("variables/names", "-O2", *flags.split())) == []


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_cxx(compiler, level):
    assert misnamed(compiled(compiler, "names.cc", "-std=c++17", "-pthread", level)) == []


def test_rust():
    assert misnamed(compiled("rustc", "names.rs", "--edition=2021")) == []


def test_pointer_that_only_the_caller_still_has():
    assert (
        dict(named_waits(build_probe("variables/names", "-O2")))["passed->lock|*wanted"]
        == "passed->lock"
    )


def test_separate_debug_file_and_dwz():
    probe = build_probe("variables/names", "-O2", "-gdwarf-4")
    program, twin = own_copy(probe, "program"), own_copy(probe, "twin")
    run(need("dwz"), "-m", "shared", program, twin).check()
    run("objcopy", "--only-keep-debug", program, "program.debug").check()
    run("objcopy", "--strip-all", "--add-gnu-debuglink=program.debug", program).check()
    assert misnamed(program) == []


def test_variables_of_a_library_that_the_program_uses():
    library = build_probe("variables/externs", "-shared", "-fPIC", "-DLIBRARY")
    assert misnamed(build_probe("variables/externs", library)) == []


def test_kernel_without_map_queries():
    assert (
        misnamed(build_probe("variables/names", "-O2"), under=[build_probe("without_map_query")])
        == []
    )


def test_pid_namespace():
    assert misnamed("unshare", "-Urpf", build_probe("variables/names", "-O2")) == []


def test_hang_names_locks_on_stacks_and_behind_pointers():
    target = start(build_probe("variables/deadlock", "-O2"))
    tried = []

    def is_deadlocked():
        tried.append(utrace("--hang", "-p", target.pid))
        return tried[-1].status == 2

    target.wait_for_stdout("started")
    wait_until(is_deadlocked, "the deadlock")
    assert set(re.findall(r"waits for mutex (\S+),", tried[-1].stdout)) == {
        "alice.lock",
        "to->lock",
    }


def test_symbols_without_dwarf():
    names = dict(named_waits(build_probe("variables/names", "-g0")))
    assert names["plain"] == "plain"
    assert names["grid[2][1]"] == f"grid+{(2 * 4 + 1) * 40:#x}"
    assert names["the_pool->queue_lock"] == "[heap]"
    assert re.fullmatch(r"\[stack of \d+\]", names["in_main"])
    assert re.fullmatch(r"\[stack of \d+\]", names["theirs.queue_lock"])
    assert names["in_main"] == names["mine[1].lock"] != names["theirs.queue_lock"]


def test_offset_in_the_file_without_symbols():
    probe = build_probe("variables/names")
    address = re.search(r"(\w+) B plain$", run("nm", probe).check().stdout, re.MULTILINE)[1]
    run("strip", own_copy(probe, "program")).check()
    assert dict(named_waits("./program"))["plain"] == f"program+{int(address, 16):#x}"


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_names_end_with_their_objects(level):
    plugins = [
        build_probe("variables/one_lock", "-shared", "-fPIC", f"-DLOCK={name}_plugin_lock")
        for name in ("first", "other")
    ]
    assert misnamed(build_probe("variables/lifetimes", level), *plugins) == []


def test_tables_of_pointers_and_pointers_of_the_holder():
    assert misnamed(build_probe("variables/strangers", "-O0")) == []


def test_dwarf_that_is_too_large_is_mentioned_once():
    Path("section").write_bytes(b"ZLIB" + struct.pack(">Q", 300 << 20))
    probe = build_probe("variables/names")
    run("objcopy", "--add-section", ".zdebug_macro=section", probe, "program").check()
    result = utrace("--locks", "-o", "trace", "./program").check()
    assert len(result.stderr.splitlines()) == 1
    assert "/program: its compressed DWARF is too large" in result.stderr
    assert "mutex grid+0x" in read_text("trace")


def test_slow_dwarf_does_not_hold_the_program():
    """The reading ends only when the program has gone on, so names go from symbols to DWARF."""
    shim = build_probe("variables/slow_dwarf", "-shared", "-fPIC", "-DLIBRARY")
    under = ["env", f"LD_PRELOAD={shim}", "ASAN_OPTIONS=verify_asan_link_order=0"]
    tracer = start(
        *under, utrace_path(), "--locks", "-o", "/dev/stdout", build_probe("variables/slow_dwarf")
    )
    tracer.wait_for_stdout(r"mutex locks\+0x28")
    Path("go").touch()
    tracer.wait_for_stdout(r"mutex locks\[1\]")
    Path("stop").touch()
    tracer.wait().check()


def test_names_end_at_exec():
    programs = [
        build_probe("variables/one_lock", "-no-pie", f"-DLOCK={name}") for name in ("one", "two")
    ]
    assert named_waits(*programs) == [("one", "one"), ("two", "two")]


def dwarf_extents(program):
    """The offset and size in the file of each section that variables are read from."""
    listing = run("readelf", "-SW", program).check().stdout
    found = re.findall(r"\.debug_(?:info|abbrev|loclists|str) +\w+ +\w+ (\w+) (\w+)", listing)
    return [(int(offset, 16), int(size, 16)) for offset, size in found]


def test_damaged_dwarf_does_no_harm():
    probe = build_probe("variables/names", "-O2")
    extents, count = dwarf_extents(probe), len(named_waits(probe))
    assert len(extents) == 4
    for seed in range(int(os.environ.get("DAMAGE_ROUNDS", "12"))):
        chance, contents = random.Random(seed), bytearray(Path(probe).read_bytes())
        for _ in range(chance.choice([2, 10, 50])):
            offset, size = chance.choice(extents)
            struct.pack_into("B", contents, offset + chance.randrange(size), chance.randrange(256))
        damaged = Path(f"damaged-{seed}")
        damaged.write_bytes(contents)
        damaged.chmod(0o755)
        assert len(named_waits(f"./{damaged}")) == count
        damaged.unlink()
