"""Finding markers, and showing their hits."""

import re
import shutil
import struct
from pathlib import Path

import pytest

from harness import (
    ABIS,
    NATIVE,
    SOURCE_DIR,
    build_probe,
    parse_json_lines,
    reachable,
    read_text,
    run,
    start,
    start_utrace,
    utrace,
)
from harness.fuzzers import built_fuzzer, check_fuzzer_finds_nothing
from harness.markers import SDT_FLAGS, marker_library, marker_lives

ALONE = ["-qq", "-e", "trace=none", "-e", "signal=none"]
TYPES = ["--usdt=test:*", "--usdt=test:text(str, _, ptr)"]


def hits(*arguments):
    result = utrace(*ALONE, *arguments).check()
    return ((result.stdout if "--replay=run" in arguments else "") + result.stderr).splitlines()


def build_with(compiler, *flags):
    if NATIVE != "x86_64" and {"-m32", "-masm=intel"} & {*flags} or not shutil.which(compiler):
        pytest.skip(f"{compiler} cannot build that here")
    source = reachable(SOURCE_DIR / "tests/probes/marker_arguments.c")
    run(compiler, "-w", *SDT_FLAGS, *flags, source, "-o", "program").check()
    return "./program"


@pytest.mark.parametrize(
    "build",
    [
        "gcc -O0",
        "gcc -O2",
        "gcc -O2 -no-pie -fno-pie",
        "gcc -O2 -static",
        "gcc -O2 -masm=intel -DINTEL_SYNTAX",
        "gcc -O2 -DSTAP_SDT_ARG_CONSTRAINT=norx",
        "gcc -O0 -m32",
        "gcc -O2 -m32",
        "clang -O0",
        "clang -O2",
        "clang -O2 -m32",
    ],
)
def test_every_form_of_argument(build):
    lines = hits(*TYPES, build_with(*build.split()), "hello")
    assert re.fullmatch(r'test:text\("hello", \d+, NULL\)', lines.pop(5))
    assert lines == [
        "test:none()",
        "test:constants(42, -1, 4000000000)",
        "test:twelve(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 2)",
        "test:integers(-2, 254, -2, 65534, -2, 4294967294)",
        f"test:words(-2, {2 ** (32 if '-m32' in build else 64) - 2})",
        # That double is in two registers, of which the note names one.
        f"test:floats(0.5, {'???' if build == 'gcc -O2 -m32' else -1.5})",
        "test:pointed(7, 12, 12)",
        "test:variables(-5, 7, -8, 9)",
    ]


def test_operands_written_by_hand():
    assert hits("--usdt=hand:*", build_probe("marker_arguments"), "x") == [
        "hand:parts(18, -2, 4862, 4862)",
        "hand:scaled(13, 11, 12)" if NATIVE == "x86_64" else "hand:scaled(13)",
        "hand:unsized(4, -3)",
        "hand:unknown(???, ???, ???, ???, 1)",
    ]


def test_types_override_the_note():
    pattern = "--usdt=test:integers(uint,int,hex,ptr)"
    assert hits(pattern, build_probe("marker_arguments"), "x") == [
        "test:integers(254, -2, 0xfffe, 0xfffe, -2, 4294967294)"
    ]


@pytest.mark.parametrize("value", ["", "a:b(", "a:b)", "a:b(int)x", "a:b(long)", "(int)"])
def test_a_bad_pattern_is_refused(value):
    assert len(utrace(f"--usdt={value}", "true").check(1).stderr.splitlines()) == 1


def test_only_a_pattern_that_matched_nothing_is_reported():
    patterns = ["--usdt=test:hit", "--usdt=test:typo*"]
    (line,) = hits(*patterns, marker_lives())
    assert line.endswith(": --usdt pattern 'test:typo*' matched no marker")


def test_no_pattern_is_blamed_if_nothing_was_traced():
    assert "matched no" not in utrace("--usdt=test:hit", "./missing").check(1).stderr
    assert "matched no" not in utrace("--usdt=test:hit", "-p", 2**31 - 1).check(1).stderr


def test_markers_that_were_not_asked_for_are_left_alone():
    result = utrace("--usdt=other:*", marker_lives(), "once").check()
    assert result.stdout == "exec: clean, semaphore 0\n"


def test_hits_stand_between_calls_with_their_time_and_stack():
    options = ["-tt", "-i", "-kk", "-e", "trace=write", "--usdt=test:hit"]
    lines = utrace(*options, marker_lives(), "once").check().stderr.splitlines()
    assert re.fullmatch(r"[\d:.]{15} \[[0-9a-f]{16}\] test:hit\(5\)", lines[0])
    number = int(re.fullmatch(r" > .*\(hit\+0x\w+\) .*marker_lives.c:(\d+)", lines[1])[1])
    source = read_text(SOURCE_DIR / "tests/probes/marker_lives.c").splitlines()
    assert "DTRACE_PROBE1" in source[number - 1]
    assert any("write(1, " in line for line in lines[2:])


def test_counts_json_and_replay():
    command = ["-f", "--usdt=test:*", marker_lives(), "family"]
    assert re.search(r"100.00 +7 test:hit\n-.*\n100.00 +7 total", "\n".join(hits("-c", *command)))
    objects = parse_json_lines(utrace(*ALONE, "--json", "-C", *command).check().stderr)
    assert objects[0]["args"] == [1]
    assert objects[-1] == {"type": "marker_summary", "percent": 100, "hits": 7, "name": "test:hit"}

    live = hits("-C", "--record=run", *TYPES, build_probe("marker_arguments"), "hello")
    assert hits("-C", "--replay=run") == live
    narrowed = hits("--replay=run", "--usdt=*:none", "--usdt=*:typo")
    assert narrowed[0] == "test:none()"
    assert narrowed[1].endswith("'*:typo' matched no recorded hit")


def test_a_library_is_patched_each_time_it_is_loaded():
    for abi, options in [(NATIVE, []), (NATIVE, ["--no-seccomp-bpf"]), ("i386", [])]:
        loaded = marker_library(abi=abi)
        program = marker_lives(abi=abi)
        lines = hits(*options, "--usdt=library:*", program, "reload", loaded)
        assert lines == [f"library:hit({number})" for number in (0, 1, 0, 2, 0, 3)]


@pytest.mark.parametrize("root", [False, True])
def test_a_deleted_library_needs_root(root):
    shutil.copy(marker_library(), "deleted.so")
    target = start(marker_lives(), "load_and_wait", "./deleted.so")
    target.wait_for_stdout("ready")
    Path("deleted.so").unlink()
    advice = "deleted.so (deleted): any markers in it are missed: run as root, or restart"
    listed = utrace(f"--usdt-list={target.pid}", "--usdt=library:*", root=root).check()
    assert ("library:hit" in listed.stdout, advice in listed.stderr) == (root, not root)
    assert "no markers" not in listed.stderr

    tracer = start_utrace("--usdt=library:*", "-p", target.pid, root=root)
    tracer.wait_for_stderr("attached")
    target.send("x")
    target.close_stdin()
    expected = "library:hit(1)" if root else advice
    assert expected in tracer.wait().stderr
    target.wait().check()


def test_a_library_in_another_mount_namespace():
    Path("private").mkdir()
    script = 'mount -t tmpfs none private && cp "$1" private/l.so && exec "$0" reload private/l.so'
    command = ["unshare", "-Urm", "sh", "-c", script, marker_lives(), marker_library()]
    assert len(hits("--no-seccomp-bpf", "--usdt=library:*", *command)) == 6


def test_listing_a_file_and_a_process():
    program = marker_lives()
    listed = utrace(f"--usdt-list={program}").check().stdout
    assert re.fullmatch(r"test:hit  semaphore  \(-4@(%edi|x0)\)\n", listed)
    plain = utrace("--usdt-list", build_probe("marker_arguments"), "--usdt=*:con*").check().stdout
    assert re.match(r"test:constants  -          \(-4@\$?42 -4@\$?-1 ", plain)

    target = start(program, "load_and_wait", marker_library())
    target.wait_for_stdout("ready")
    sites = parse_json_lines(utrace("--json", f"--usdt-list={target.pid}").check().stdout)
    assert {(site["name"], Path(site["file"]).name) for site in sites} == {
        ("test:hit", "marker_lives"),
        ("library:hit", "marker_library"),
    }
    assert "no markers" in utrace("--usdt-list=/bin/true").check().stderr
    for bad in ["missing", "/etc/passwd", "/dev/null", "999999999"]:
        assert len(utrace(f"--usdt-list={bad}").check(1).stderr.splitlines()) == 1


def with_changed_note(change):
    """A copy of marker_lives. CHANGE maps its note's size, address, base and semaphore."""
    image = bytearray(marker_lives().read_bytes())
    start_of_note = image.index(b"\3\0\0\0stapsdt\0") - 4
    layout = struct.Struct("<I12sQQQ")
    size, owner, *addresses = layout.unpack_from(image, start_of_note)
    size, *addresses = change(size, *addresses)
    layout.pack_into(image, start_of_note, size, owner, *addresses)
    Path("changed").write_bytes(image)
    Path("changed").chmod(0o755)
    return "./changed"


def test_addresses_follow_a_base_that_has_moved():
    program = with_changed_note(lambda size, *addresses: (size, *(a + 4096 for a in addresses)))
    result = utrace(*ALONE, "--usdt=*", program, "once").check()
    assert (result.stderr, result.stdout) == ("test:hit(5)\n", "exec: patched, semaphore 1\n")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda size, *rest: (size + 400, *rest), "runs past the end"),
        (lambda size, *rest: (8, *rest), "too short"),
        (lambda size, *rest: (26, *rest), "have no end"),
        (lambda size, at, *rest: (size, at + 1, *rest), "there is no nop"),
        (lambda size, at, *rest: (size, 1 << 40, *rest), "not in the code"),
        (lambda size, at, base, semaphore: (size, at, base, at), "not in the data"),
    ],
)
def test_a_malformed_note_gets_a_message_and_does_no_harm(change, message):
    program = with_changed_note(change)
    result = utrace(*ALONE, "--usdt=*", program, "once").check()
    assert re.search(f"malformed.*{message}", result.stderr)
    assert result.stdout == "exec: clean, semaphore 0\n"
    if "is not traced" not in result.stderr:
        assert message in utrace(f"--usdt-list={program}").check(1).stderr


def test_a_short_seeded_run_of_the_fuzzer_finds_nothing():
    fuzzer = built_fuzzer("sdt-fuzzer")
    Path("corpus").mkdir()
    for abi in ABIS:
        program = build_probe("marker_arguments", *SDT_FLAGS, "-O2", "-g0", abi=abi)
        shutil.copy(program, f"corpus/{abi}")
        run("objcopy", f"--dump-section=.note.stapsdt={abi}", program, "unused").check()
        shutil.move(abi, f"corpus/notes-{abi}")
    check_fuzzer_finds_nothing(fuzzer, "corpus", 10_000, ["-timeout=20"])
