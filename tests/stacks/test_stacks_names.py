"""Names that are not in a plain symbol table: mangled, compressed, fetched or made at run time."""

import http.server
import os
import re
import shutil
import threading
from pathlib import Path

import pytest

from harness import (
    build_probe,
    give_to_user,
    read_text,
    run,
    start_utrace,
    strace_with_stacks,
    wait_until,
)
from harness.stacks import parse_stacks, trace_stacks

CHAIN = ["holder", "main", "_start"]
NAMELESS = [None, None, None]


def need(program, package):
    if not shutil.which(program, path="/usr/local/bin:/usr/bin"):
        pytest.skip(f"install {package}")


def program(*flags):
    copy = Path(shutil.copy(build_probe("stack_lines", *flags), "program")).resolve()
    give_to_user(copy)
    return copy


def names(path, **options):
    (stack,) = trace_stacks(path, **options)
    assert not stack.remarks
    return stack.names_in(path)


def rename(path, **new_names):
    Path("names").write_text("".join(f"{old} {new}\n" for old, new in new_names.items()))
    run("objcopy", "--redefine-syms=names", path).check()
    return path


def test_mini_debug_info_adds_to_the_exported_names():
    need("xz", "xz-utils")
    path = program("-rdynamic")
    run("objcopy", "--only-keep-debug", path, "mini").check()
    run("objcopy", "--strip-all", "--keep-symbol=holder", "mini").check()
    run("xz", "mini").check()
    run("objcopy", "--strip-all", "--add-section=.gnu_debugdata=mini.xz", path).check()
    assert names(path) == CHAIN

    Path("cut.xz").write_bytes(Path("mini.xz").read_bytes()[:-40])
    run("objcopy", "--update-section=.gnu_debugdata=cut.xz", path).check()
    assert names(path) == [None, "main", "_start"]


@pytest.mark.parametrize("folder", [".", ".debug"])
def test_debug_link_without_a_build_id(folder):
    path = program("-Wl,--build-id=none")
    debug = Path(folder, "program.debug")
    debug.parent.mkdir(exist_ok=True)
    give_to_user(debug.parent)
    run("objcopy", "--only-keep-debug", path, debug).check()
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", path).check()
    assert names(path) == CHAIN

    debug.write_bytes(debug.read_bytes() + b"another checksum")
    assert names(path) == NAMELESS


def test_libc_is_named_from_its_debug_package():
    (stack,) = trace_stacks(program(), options=["-k", "-e", "getppid"])
    notes = run("readelf", "-n", stack.frames[0].module).check().stdout
    build_id = re.findall(r"Build ID: (\w\w)(\w+)", notes)[0]
    if not Path("/usr/lib/debug/.build-id/{}/{}.debug".format(*build_id)).exists():
        pytest.skip("install libc6-dbg")
    assert stack.frames[3].symbol == "__libc_start_call_main"
    assert stack.frames[3].file.endswith("libc_start_call_main.h")


@pytest.mark.parametrize(
    ("mangled", "readable"),
    [
        ("_ZNK5shape4areaIdEET_Ri", "double shape::area<double>(int&) const"),
        ("_Z4workv.cold", "work() [clone .cold]"),
        ("_ZN3std2rt10lang_start17h0123456789abcdefE", "std::rt::lang_start"),
        ("_RNvCs15kBYyAo9fc_7mycrate7example", "mycrate::example"),
        ("_Znot_mangled", "_Znot_mangled"),
        ("i", "i"),
        pytest.param("_ZN" + "4part" * 500 + "Ev", "::".join(["part"] * 500) + "()", id="nested"),
        pytest.param("_Z200000" + "x" * 200000 + "v", "x" * 200000 + "()", id="long"),
    ],
)
def test_demangling(mangled, readable):
    assert names(rename(program(), holder=mangled))[0] == readable


def test_demangling_is_like_straces():
    path = rename(program(), holder="_ZNKSs4findIdEET_Ri")
    (theirs,) = parse_stacks(strace_with_stacks("-k", "-e", "getppid", path).check().stderr)
    assert "::find<" in names(path)[0]
    assert names(path) == theirs.names_in(path)


def doubling_name():
    """Each parameter is a template of the one before, twice."""
    return "_Z1f1A1BIS_S_E" + "".join(f"S0_IS{n}_S{n}_E" for n in "123456789ABCDEFGHIJKLMNOPQRSTUV")


@pytest.mark.parametrize(
    "hostile", ["_Z1f" + "P" * 900000 + "i", doubling_name(), "_RNvB_1a"], ids=len
)
def test_name_that_cannot_be_demangled_stays_and_spoils_no_other(hostile):
    path = rename(program(), holder=hostile, main="_Z5outerv")
    assert names(path) == [hostile, "outer()", "_start"]


class DebugServer(http.server.HTTPServer):
    """Serves one debug file on loopback, once `may_answer` is set."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.asked.append(self.path)
            self.server.may_answer.wait()
            body = self.server.files.get(self.path, b"")
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.asked, self.files, self.may_answer = [], {}, threading.Event()
        self.environment = {
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{self.server_port}",
            "DEBUGINFOD_CACHE_PATH": os.path.abspath("cache"),
        }

    def take_debug_file_of(self, path):
        notes = run("readelf", "-n", path).check().stdout
        build_id = re.findall(r"Build ID: (\w+)", notes)[0]
        self.files[f"/buildid/{build_id}/debuginfo"] = path.read_bytes()
        run("strip", path).check()
        return Path("cache", build_id, "debuginfo")


@pytest.fixture
def server():
    with DebugServer() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.may_answer.set()
        server.shutdown()


def test_debuginfod_only_on_request_and_from_its_cache_the_next_time(server):
    path = program()
    cached = server.take_debug_file_of(path)
    requested = {"options": ["--debuginfod", "-e", "getppid"], "env": server.environment}
    assert names(path, env=server.environment) == NAMELESS
    assert not server.asked and not Path("cache").exists()

    assert names(path, **requested) == NAMELESS
    server.may_answer.set()
    wait_until(cached.exists, "the download")
    assert names(path, **requested) == CHAIN
    assert names(path, env=server.environment) == NAMELESS


def test_debuginfod_names_arrive_while_the_program_runs(server):
    waiter = Path(shutil.copy(build_probe("stack_loader"), "waiter")).resolve()
    give_to_user(waiter)
    server.take_debug_file_of(waiter)
    options = "-kk", "--debuginfod", "-e", "read", "-o", "trace"
    tracer = start_utrace(*options, waiter, *["await"] * 2000, env=server.environment)
    tracer.wait_for_stdout("waiting")
    wait_until(lambda: server.asked, "a request")
    tracer.send("x")
    tracer.wait_for_stdout("waiting\nwaiting")
    assert "waiter(main" not in read_text("trace")

    def has_lines_after_another_call():
        tracer.send("x")
        return re.search(r"waiter\(main\+.*\.[ch]:\d+", read_text("trace"))

    server.may_answer.set()
    wait_until(has_lines_after_another_call, "the fetched names")
    tracer.close_stdin()
    tracer.wait().check()


def generated_names(*steps, **options):
    stacks = trace_stacks(build_probe("stack_jit"), *steps, **options)
    assert all(stack.names_in("stack_jit") == ["main", "_start"] for stack in stacks)
    return [name for stack in stacks for name in stack.names_in("[anon]")]


def test_perf_map_is_followed_as_it_grows():
    steps = ["call", "write", "\nnonsense\n1 2\n", "name-first-byte", "neighbour\n", "call"]
    steps += ["name", "JS:~first a.js:1\n", "call", "name", "sec", "call", "write", "ond\n", "call"]
    steps += ["size", 0, "name", "third\n", "call"]
    first = "JS:~first a.js:1"
    assert generated_names(*steps) == [None, None, first, first, "second", "third"]


@pytest.mark.parametrize(
    "steps",
    [["fifo", "-"], ["name", "old\n", "time", 1000], ["name", "linked\n", "link", "-"]],
    ids=["fifo", "stale", "hard-link"],
)
def test_perf_map_that_is_not_the_programs_own(steps):
    assert generated_names(*steps, "call") == [None]


def test_perf_map_is_not_followed_through_a_symlink():
    assert generated_names("symlink", os.path.abspath("target"), "call") == [None]


def test_perf_map_of_another_user():
    assert generated_names("name", "planted\n", "owner", 12345, "call", root=True) == [None]


def test_perf_map_in_another_pid_namespace_and_tmp():
    unshare = "unshare", "--pid", "--fork", "--mount"
    if run(*unshare, "true", root=True).status != 0:
        pytest.skip("cannot make namespaces")
    script = 'exec 3<"$0" && mount -t tmpfs none /tmp && exec /proc/self/fd/3 name "$1" call'
    command = *unshare, "sh", "-c", script, build_probe("stack_jit"), "inside\n"
    stacks = trace_stacks(*command, options=["-f", "-e", "getppid"], root=True)
    assert stacks[-1].names_in("[anon]") == ["inside"]


def test_node():
    need("node", "nodejs")
    Path("app.js").write_text(
        "function inner() { return process.ppid + 1 }\n"
        "function outer() { return inner() + 1 }\n"
        "outer(); require('fs').unlinkSync(`/tmp/perf-${process.pid}.map`)\n"
    )
    flags = "--perf-basic-prof", "--interpreted-frames-native-stack"
    stack = trace_stacks("node", *flags, "app.js")[-1]
    symbols = "\n".join(frame.symbol or "" for frame in stack.frames)
    assert re.search(r"inner \S*app\.js:1.*\nouter\n.*outer \S*app\.js:2", symbols)
    assert "\nnode::Start(int, char**)\n" in symbols
    assert not stack.remarks


GO_PROGRAM = """package main

import ("runtime"; "syscall")

func init() { runtime.LockOSThread() }

//go:noinline
func inner() int { return syscall.Getppid() + 1 }

//go:noinline
func outer() int { return inner() + 1 }

func main() { outer(); interrupted() }

//go:noinline
func interrupted() { syscall.Tgkill(syscall.Getpid(), syscall.Gettid(), syscall.SIGWINCH) }
"""


@pytest.mark.parametrize("flags", [[], ["-ldflags=-s -w"]], ids=["whole", "stripped"])
def test_go(flags):
    need("go", "golang-go")
    Path("app.go").write_text(GO_PROGRAM)
    environment = {"GOCACHE": os.path.abspath("cache"), "GOPROXY": "off"}
    run("go", "build", *flags, "app.go", env=environment, timeout=100).check()
    stacks = trace_stacks("./app", of=None, options=["-k", "-e", "getppid,rt_sigreturn"])
    returns = [stack.names_in("app") for stack in stacks if stack.event == "rt_sigreturn"]
    assert any({"main.interrupted", "main.main"} <= set(symbols) for symbols in returns)

    (stack,) = [stack for stack in stacks if stack.event == "getppid"]
    ours = [(f.symbol, Path(f.file).name, f.line) for f in stack.frames[-5:-2]]
    assert ours[1:] == [("main.outer", "app.go", 11), ("main.main", "app.go", 13)]
    assert ours[0][0] == "main.inner"
    assert stack.frames[-1].symbol.startswith("runtime.goexit")
    assert not stack.remarks
