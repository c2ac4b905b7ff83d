"""-kk and --stack-trace=inline, and the forms that strace gives a stack's end."""

import os
import random
import re
import shutil
from pathlib import Path

import pytest

from harness import build_probe, give_to_user, parse_json_lines, run, strace_with_stacks, utrace
from harness.paths import PROBE_DIR
from harness.stacks import parse_stacks, trace_stacks

SOURCE = PROBE_DIR / "stack_lines.c"
LINE_IN = {
    match[1]: number
    for number, text in enumerate(SOURCE.read_text().splitlines(), 1)
    if (match := re.search(r"/\* in (\w+) \*/", text))
}
EXPECTED = {
    "symbol": [("holder", None, False), ("main", None, False)],
    "source": [("holder", LINE_IN["innermost"], False), ("main", LINE_IN["main"], False)],
    "inline": [(name, line, name in ("innermost", "middle")) for name, line in LINE_IN.items()],
}


def ours(stack):
    frames = [frame for frame in stack.frames if frame.symbol in LINE_IN]
    assert all(frame.file is None or frame.file.endswith(SOURCE.name) for frame in frames)
    return [(frame.symbol, frame.line, frame.inlined) for frame in frames]


def traced(path, detail, *options):
    result = utrace(f"--stack-trace={detail}", *options, "-e", "getppid", path).check()
    (stack,) = parse_stacks(result.stderr)
    return stack


def copy_of(built, name):
    copy = Path(shutil.copy(built, name)).resolve()
    give_to_user(copy)
    return copy


@pytest.mark.parametrize("detail", EXPECTED)
@pytest.mark.parametrize(
    "flags", ["-O2", "-O0", "-gdwarf-4", "-gz=zlib", "-gz=zlib-gnu", "-flto", "-m32", "-static"]
)
def test_lines(flags, detail):
    assert ours(traced(build_probe("stack_lines", flags), detail)) == EXPECTED[detail]


def test_clang_which_writes_no_address_index():
    if not shutil.which("clang"):
        pytest.skip("install clang")
    run("clang", "-g", "-O1", copy_of(SOURCE, SOURCE.name), "-o", "program").check()
    assert ours(traced("./program", "inline")) == EXPECTED["inline"]


def test_line_form():
    path = build_probe("stack_lines")
    text = utrace("--stack-trace=inline", "-e", "getppid", path).check().stderr
    text = re.sub(r"0x\w+", "0xN", text)
    assert f" > {path}(middle) [0xN] {SOURCE}:{LINE_IN['middle']} (inlined)\n" in text
    assert f" > {path}(main+0xN) [0xN] {SOURCE}:{LINE_IN['main']}\n" in text


def test_inlined_frames_do_not_count_towards_the_limit():
    stack = traced(build_probe("stack_lines"), "inline", "--stack-trace-frame-limit=2")
    assert ours(stack) == EXPECTED["inline"][:3]
    assert stack.remarks == ["too many stack frames"]


@pytest.mark.parametrize("detail", EXPECTED)
def test_replay_shows_what_it_is_asked_for(detail):
    path = build_probe("stack_lines")
    utrace("--stack-trace=inline", "--record=recording", "-e", "getppid", path).check()
    replay = "--replay=recording", f"--stack-trace={detail}", "-o", "out"
    utrace(*replay).check()
    assert parse_stacks(Path("out").read_text()) == [traced(path, detail)]

    utrace(*replay, "--json").check()
    frames = parse_json_lines(Path("out").read_text())[0]["stack"]
    frames = [frame for frame in frames if frame.get("symbol") in LINE_IN]
    assert [(f["symbol"], f.get("line"), f.get("inlined", False)) for f in frames] == EXPECTED[
        detail
    ]
    assert all(("symbol_offset" in frame) != ("inlined" in frame) for frame in frames)
    assert {frame.get("file") for frame in frames} == {None if detail == "symbol" else str(SOURCE)}


def test_lines_from_a_debug_file_when_only_they_were_stripped():
    path = copy_of(build_probe("stack_lines"), "program")
    run("objcopy", "--only-keep-debug", path, "program.debug").check()
    run("objcopy", "--strip-debug", "--add-gnu-debuglink=program.debug", path).check()
    assert ours(traced(path, "inline")) == EXPECTED["inline"]


def test_dwarf_shared_by_dwz():
    if not shutil.which("dwz"):
        pytest.skip("install dwz")
    first, second = (copy_of(build_probe("stack_lines", "-gdwarf-4"), name) for name in "ab")
    run("dwz", "-m", "shared", first, second).check()
    assert ours(traced(first, "inline")) == EXPECTED["inline"]

    os.unlink("shared")
    os.mkfifo("shared")
    assert traced(first, "inline").names_in(first)[-3:] == ["holder", "main", "_start"]


def test_split_dwarf_is_not_opened():
    source = copy_of(SOURCE, SOURCE.name)
    run("gcc", "-g", "-O1", "-gsplit-dwarf", source, "-o", "program").check()
    (split,) = Path().glob("*.dwo")
    split.unlink()
    os.mkfifo(split)
    assert ours(traced("./program", "inline")) == EXPECTED["source"]


def test_damaged_dwarf():
    whole = build_probe("stack_library", "-shared", "-fPIC", "-O2")
    contents = whole.read_bytes()
    listing = run("readelf", "-SW", whole).check().stdout
    tables = re.findall(r"\.debug_\w+ +\w+ +\w+ (\w+) (\w+)", listing)
    generator = random.Random(1)
    steps = []
    for number in range(300):
        damaged = bytearray(contents)
        offset, size = (int(word, 16) for word in tables[number % len(tables)])
        for _ in range(generator.randint(1, 6)):
            damaged[offset + generator.randrange(size)] = generator.randrange(256)
        Path(f"{number}.so").write_bytes(damaged)
        steps += ["load", f"./{number}.so", "call"]
    options = "--stack-trace=inline", "-e", "getppid"
    stacks = trace_stacks(build_probe("stack_loader"), *steps, options=options)
    assert [stack.frames[-1].symbol for stack in stacks] == ["_start"] * 300


@pytest.mark.parametrize("shape", [("recurse", 1000), ("smash", 0x1234)])
def test_unfinished_stacks_end_as_in_strace(shape):
    command = "-k", "-e", "getppid", build_probe("stack_shapes", "-O2"), *shape
    (theirs,) = parse_stacks(strace_with_stacks(*command).check().stderr)
    (stack,) = parse_stacks(utrace(*command).check().stderr)
    assert stack.remarks == theirs.remarks[:1] != []
    assert len(stack.frames) == len(theirs.frames)
