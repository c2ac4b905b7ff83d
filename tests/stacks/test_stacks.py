"""-k on call chains that are known by construction."""

import re
import shutil
import sys

import pytest

from harness import ABIS, build_probe, run, start, start_utrace, wait_until_blocked_in
from harness.stacks import parse_stacks, trace_stacks

BUILDS = {
    "pie": lambda: shapes(),
    "no-pie": lambda: shapes("-no-pie"),
    "unoptimised": lambda: shapes("-O0"),
    "static": lambda: shapes(static=True),
    "static-pie": lambda: shapes("-static-pie"),
    "i386": lambda: shapes(abi="i386"),
    "i386-static": lambda: shapes(abi="i386", static=True),
    "debug-frame": lambda: shapes("-fno-asynchronous-unwind-tables", "-gz"),
    "frame-pointers": lambda: shapes(*NO_TABLES, "-fno-omit-frame-pointer"),
}
NO_TABLES = "-g0", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables"
PLAIN = ["inner", "outer", "main", "_start"]
# In a static program, libc's frames share the file.
OURS = re.compile(
    r"_start|(?!_|getppid|start_thread$|thread_start|clone|vfork|clock_|pthread_|create_).*"
)


def shapes(*flags, **options):
    no_cold_parts = "-fno-reorder-blocks-and-partition"
    return build_probe("stack_shapes", "-O2", no_cold_parts, *flags, **options)


@pytest.fixture(params=BUILDS)
def program(request):
    return BUILDS[request.param]()


def chain(stack):
    """The probe's own functions in a stack, which must be complete."""
    assert not stack.remarks
    return [name for name in stack.names_in("stack_shapes") if name and OURS.fullmatch(name)]


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ("plain", PLAIN),
        ("realigned", ["inner", "realigned", "main", "_start"]),
        ("noreturn", ["inner", "never_returns", "ends_with_call", "main", "_start"]),
    ],
)
def test_chain(program, shape, expected):
    (stack,) = trace_stacks(program, shape)
    assert chain(stack) == expected
    assert "getppid" in [frame.symbol for frame in stack.frames[:2]]


@pytest.mark.parametrize("shape", ["handler", "alternate"])
@pytest.mark.parametrize("build", [name for name in BUILDS if name != "debug-frame"])
def test_signal_and_its_handler(build, shape):
    signal, call = trace_stacks(BUILDS[build](), shape, of=None)
    assert signal.event == "SIGILL"
    assert signal.frames[0].symbol_offset == 0
    assert chain(signal) == ["faulting", "fault_with", "main", "_start"]
    assert chain(call) == ["inner", "handler", *chain(signal)]


def test_thread_and_its_creation(program):
    options = "-f", "-e", "getppid,clone,clone3"
    stacks = trace_stacks(program, "thread", of=None, options=options)
    assert {tuple(chain(stack)) for stack in stacks} == {
        ("start_thread_and_join", "main", "_start"),
        ("inner", "outer", "in_thread"),
    }


def test_after_fork_vfork_and_exec(program):
    stacks = trace_stacks(program, "children", of=None, options=["-f", "-e", "getppid,vfork,clone"])
    assert [chain(s) for s in stacks if s.event == "getppid"] == [
        ["inner", "outer", "start_children", "main", "_start"],
        PLAIN,
    ]
    births = [chain(stack) for stack in stacks if stack.event in ("vfork", "clone")]
    assert [names[-3:] for names in births] == [["start_children", "main", "_start"]] * 2


def test_exec_of_another_program_at_the_same_address():
    first = build_probe("without_map_query", "-no-pie")
    stacks = trace_stacks(first, shapes("-no-pie"), "plain", options=[])
    assert [chain(stack) for stack in stacks] == [PLAIN]


@pytest.mark.parametrize("abi", ABIS)
def test_vdso(abi):
    stacks = trace_stacks(shapes(abi=abi), "vdso", of=None, options=["-e", "/^clock_gettime"])
    assert [stack.frames[0].module for stack in stacks] == ["[vdso]"]
    assert chain(stacks[0]) == ["read_cpu_clock", "main", "_start"]


def test_deeper_than_one_read(program):
    (stack,) = trace_stacks(program, "recurse", 200)
    assert chain(stack) == ["inner", *["recurse"] * 200, "main", "_start"]


def test_too_deep_says_so():
    (stack,) = trace_stacks(shapes(), "recurse", 1000)
    assert len(stack.frames) == 256
    assert stack.remarks == ["too many stack frames"]


def test_generated_code_is_passed_by_frame_pointer():
    (stack,) = trace_stacks(shapes(), "generated")
    assert stack.frames[2].module == "[anon]"
    assert chain(stack) == ["inner", "run_generated_code", "main", "_start"]


def test_call_through_a_bad_pointer_shows_its_caller():
    (stack,) = trace_stacks(shapes(), "bad-call", of="SIGSEGV")
    assert stack.remarks == ["unexpected_backtracing_error [0x1ffff000]"]
    assert stack.names_in("stack_shapes") == ["fault_with", "main", "_start"]


@pytest.mark.parametrize("return_address", [0, 0x1234, -1])
def test_smashed_stack_says_so(program, return_address):
    (stack,) = trace_stacks(program, "smash", return_address)
    assert stack.frames[-1].symbol == "smash"
    assert "backtracing_error" in stack.remarks[0]


def test_ring_of_frames_ends(program):
    (stack,) = trace_stacks(program, "ring")
    assert len(stack.frames) < 8
    assert "backtracing_error" in stack.remarks[0]


def test_callers_are_found_without_tables_and_frame_pointers():
    (stack,) = trace_stacks(shapes(*NO_TABLES), "plain")
    assert stack.names_in("stack_shapes") == ["inner", "outer", "main", "_start"]
    assert not stack.remarks


@pytest.mark.parametrize("build", ["pie", "no-pie", "i386"])
def test_addresses_are_the_last_byte_of_each_call(build):
    path = BUILDS[build]()
    (stack,) = trace_stacks(path, "plain")
    listing = run("objdump", "-d", "--no-show-raw-insn", path).check().stdout
    after_calls = {int(at, 16) for at in re.findall(r"\t(?:call|bl).*\n(?= *(\w+):)", listing)}
    starts = {name: int(at, 16) for at, name in re.findall(r"^(\w+) <(.*)>:", listing, re.M)}
    frames = [frame for frame in stack.frames if frame.module == str(path)]
    assert len(frames) == len(PLAIN)
    for frame in frames:
        assert frame.address + 1 in after_calls
        assert frame.address - frame.symbol_offset == starts[frame.symbol]


def test_attached_process():
    target = start(build_probe("stack_loader"), "await")
    wait_until_blocked_in(target.pid, "read")
    tracer = start_utrace("-k", "-e", "read", "-p", target.pid)
    tracer.wait_for_stderr(r"read\(0")
    target.close_stdin()
    (stack,) = parse_stacks(tracer.wait().check().stderr)
    # glibc 2.41's read jumps to that function on aarch64.
    assert {"read", "__syscall_cancel"} & {frame.symbol for frame in stack.frames[:3]}
    assert stack.names_in("stack_loader")[-2:] == ["main", "_start"]


def test_every_stack_of_python_is_complete():
    python = shutil.which("python3", path="/usr/bin") or sys.executable
    stacks = trace_stacks(python, "-c", "import json, ssl, decimal", of=None, options=[])
    assert len(stacks) > 300
    assert [stack for stack in stacks if stack.remarks] == []
    assert any("Py_RunMain" in [frame.symbol for frame in stack.frames] for stack in stacks)
