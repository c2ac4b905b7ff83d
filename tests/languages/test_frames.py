"""Frames of Python, Java, JavaScript and Go, against what each runtime says of its own stack."""

import json
import re
from pathlib import Path

import pytest

from harness import build_probe, give_to_user, parse_json_lines, read_text, run, utrace
from harness.runtimes import (
    each_go,
    each_java,
    each_node,
    each_python,
    go_program,
    java_command,
    source,
    tool,
    user_for,
)
from harness.stacks import trace_stacks

PYTHON = "/usr/bin/python3"


def trace_server(version, kind, *command, engine=()):
    """Pairs of the runtime's own stack and ours. Checks that nearly all stacks are whole."""
    Path("answers").touch()
    give_to_user("answers")
    options = [*engine, "-f", "-k", "-y", "--json", "-s", 30000, "-o", "trace"]
    user = {"root": True} if engine else user_for(version)
    utrace(*options, *command, timeout=60, **user).check()
    with open("trace") as trace:
        calls = [call for call in map(json.loads, trace) if "stack" in call]
    broken = [call for call in calls if "stack_end" in call]
    assert len(broken) <= len(calls) / 100, broken[len(broken) // 2]
    pairs = []
    for call in calls:
        if call.get("name") == "write" and call["args"]["fd_path"].endswith("/answers"):
            text = call["args"]["buf"]
            theirs = [re.fullmatch(r"(.*) (\S+) (\d+)", line).groups() for line in text.split("\n")]
            ours = [
                (frame.get("symbol"), frame.get("file"), str(frame.get("line", 0)))
                for frame in call["stack"]
                if frame.get("kind") == kind
            ]
            pairs.append((theirs, ours))
    return pairs


def check_python(version, *options, engine=()):
    command = [tool(version, "python3"), *options, source("server.py"), 50]
    pairs = trace_server(version, "python", *command, engine=engine)
    assert len(pairs) == 350
    for theirs, ours in pairs:
        assert ours == theirs


@each_python
def test_python(version):
    check_python(version)


def test_python_with_trampolines_for_perf():
    check_python("python-3.14", "-X", "perf")


def test_python_with_fast():
    check_python("debian", engine=["--fast"])


def test_python_as_a_library():
    Path("embed.c").write_text(
        "int Py_BytesMain(); int main(int c, char **v) { Py_BytesMain(c, v); }"
    )
    library = next(Path("/usr/lib").glob("*/libpython3.*.so.1.0"))
    program = build_probe(Path("embed.c"), library)
    [stack] = trace_stacks(program, "-c", "import os\ndef work(): os.getppid()\nwork()")
    frames = [(f.symbol, f.line) for f in stack.frames if f.kind == "python"]
    assert frames == [("work", 2), ("<module>", 3)]
    assert {f.module for f in stack.frames if f.kind} == {str(library.resolve())}


def check_java(version, *options, engine=()):
    command = java_command(version, "Server", *options)
    pairs = trace_server(version, "java", *command, 200, engine=engine)
    assert len(pairs) == 1400
    for theirs, ours in pairs:
        assert ours[-len(theirs) :] == theirs
        assert all(
            name.startswith("java.io.FileOutputStream.") for name, *_ in ours[: -len(theirs)]
        )


@each_java
@pytest.mark.parametrize("compiling", ["-XX:CompileThresholdScaling=0.02", "-XX:+UseZGC"])
def test_java(version, compiling):
    check_java(version, compiling)


def test_java_with_fast():
    check_java("debian", engine=["--fast"])


@each_node
@pytest.mark.parametrize("inlines", [False, True])
def test_node(version, inlines):
    options = ["--interrupt-budget=1000"] if version == "debian" else []
    options += [] if inlines else ["--no-turbo-inlining", "--no-maglev"]
    pairs = trace_server(
        version, "javascript", tool(version, "node"), *options, source("server.js"), 200
    )
    assert len(pairs) == 1200
    lines = 0
    for theirs, ours in pairs:
        while ours and ours[0][1] == "node:fs":
            ours.pop(0)
        assert len(ours) == len(theirs) or inlines and ours
        candidates = iter(theirs)
        for frame in ours:
            assert any(is_same_function(frame, other, inlines) for other in candidates), frame
            lines += frame[2] != "0"
    assert lines


def is_same_function(ours, theirs, inlines):
    # V8 adds to a name what it was assigned to, and has it from the property if there is none.
    has_name = ours[0] == "<anonymous>" or theirs[0].endswith(ours[0]) or "node:" in theirs[1]
    return has_name and ours[1] == theirs[1] and ours[2] in ("0", theirs[2])


@each_go
@pytest.mark.parametrize("flags", [[], ["-ldflags=-s -w"]], ids=["plain", "stripped"])
def test_go(version, flags):
    pairs = trace_server(version, None, go_program(version, "server", *flags), 200)
    assert len(pairs) == 1400
    for theirs, ours in pairs:
        names = [name.removesuffix(".abi0") for name, *_ in ours]
        # Go hides the wrappers that it generates.
        names = [
            name for name in names if not re.search(r"\.gowrap|\.Serve\.func|main.func2", name)
        ]
        assert names[-len(theirs) :] == [name for name, *_ in theirs]


def test_go_through_c_and_back():
    stacks = trace_stacks(go_program("debian", "foreign"), options=["-f", "-e", "getppid"])
    wanted = ["runtime.cgocallbackg", "in_c", "main.goAbroad", "main.main"]
    found = [[f.symbol for f in stack.frames if f.symbol in wanted] for stack in stacks]
    assert found == [wanted[1:], wanted, wanted[1:]]
    assert not any(stack.remarks for stack in stacks)


RECURSION = """import os
def down(n): return down(n - 1) if n else os.getppid()
def main(): down(900)
main()"""


def test_deep_recursion_reaches_main():
    [stack] = trace_stacks(PYTHON, "-c", RECURSION)
    shown = [f.symbol for f in stack.frames if f.kind]
    assert shown == ["down", "900 frames left out, which repeat the last 1", "main", "<module>"]
    assert stack.frames[-1].symbol == "_start"
    assert not stack.remarks


def test_a_limit_that_is_given_cuts_the_stack():
    options = ["--stack-trace-frame-limit=3", "-e", "getppid"]
    [stack] = trace_stacks(PYTHON, "-c", RECURSION, options=options)
    assert stack.remarks == ["too many stack frames"]


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_a_recording_keeps_the_frames(form):
    options = ["-k", "-e", "getppid", *form]
    utrace(*options, "--record=run", PYTHON, "-c", RECURSION).check()
    replayed = utrace("--replay=run", *options).check().stdout
    if form:
        frames = parse_json_lines(replayed)[0]["stack"]
        assert [f["line"] for f in frames if f.get("kind") == "python"] == [2, 3, 4]
        assert [f["left_out"] for f in frames if f.get("kind") == "recursion"] == [900]
    else:
        assert re.search(r"python3[.\d]*\(main\) \[0x\w+\] <string>:3 \(python\)\n", replayed)


def test_a_flame_graph_has_only_the_programs_code():
    utrace("--folded=stacks", "-e", "getppid", PYTHON, "-c", RECURSION).check()
    path = read_text("stacks").rpartition(" ")[0].split(";")
    own = [name for name in path if "libc" not in name and "getppid" not in name]
    assert own == ["<module> (<string>)", "main (<string>)", "[recursion]", "down (<string>)"]


def test_a_crash_shows_the_line():
    code = "import ctypes\ndef fall(): ctypes.string_at(0)\nfall()"
    result = utrace("-k", "-e", "trace=none", PYTHON, "-c", code).check(-11)
    assert re.search(r"\(fall\) \[0x\w+\] <string>:2 \(python\)", result.stderr)


def test_names_stay_text():
    code = r"import os; exec(compile('os.getppid()', 'a\n > forged\x1b[2J', 'exec'))"
    trace = utrace("-k", "-e", "getppid", PYTHON, "-c", code).check().stderr
    assert r"a\012 > forged\033[2J:1 (python)" in trace


def test_no_stop_says_once_that_it_has_no_such_frames():
    result = utrace("--no-stop", "-k", "-o", "trace", PYTHON, "-c", "pass", root=True).check()
    assert result.stderr.count("Python frames are not shown") == 1
    assert "(python)" not in read_text("trace")


def test_a_program_that_only_looks_like_python_has_no_such_frames():
    Path("fake.c").write_text(
        """#include <unistd.h>
        char _PyRuntime[9999] = "xdebugpy", PyCode_Type[8], PyUnicode_Type[8];
        unsigned long Py_Version = 0x030d0000;
        int main(void) { return !getppid(); }"""
    )
    [stack] = trace_stacks(build_probe(Path("fake.c"), "-rdynamic"))
    assert not stack.remarks
    assert not any(frame.kind for frame in stack.frames)


@pytest.mark.parametrize("flags", [["-O2"], ["-O2", "-static"], ["-O0"]])
def test_musl_stacks_reach_the_program(flags):
    Path("p.c").write_text(
        """#include <pthread.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <unistd.h>
        __attribute__((noinline)) void *work(void *p) {
            printf("%f\\n", 1.5), fflush(stdout), fclose(fopen("p.c", "r")), usleep(1);
            free(realloc(malloc(1 << 20), 1 << 21));
            return p;
        }
        int main(void) {
            pthread_t t;
            work(0), pthread_create(&t, 0, work, 0); pthread_join(t, 0);
        }"""
    )
    run("musl-gcc", *flags, "p.c", "-o", "p").check()
    calls = "writev,open,openat,close,nanosleep"
    stacks = trace_stacks("./p", of=None, options=["-f", "-e", calls])
    assert len(stacks) == 8
    assert all("work" in stack.names_in("p") and not stack.remarks for stack in stacks)
    assert all("main" in stack.names_in("p") for stack in stacks[:4])


@pytest.mark.parametrize("options", [[], ["-f", "-e", "getppid"]])
def test_a_library_that_is_deleted_keeps_its_names(options):
    Path("l.c").write_text(
        "int getppid(); static void quiet(void) { getppid(); } void entry(void) { quiet(); }"
    )
    run("gcc", "-shared", "-fPIC", "l.c", "-o", "l.so").check()
    code = "import ctypes, os; l = ctypes.CDLL('./l.so'); os.unlink('l.so'); l.entry()"
    [stack] = trace_stacks(PYTHON, "-c", code, options=options)
    assert stack.names_in("l.so (deleted)") == ["quiet", "entry"]
