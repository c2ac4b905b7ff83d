"""--overview on real programs, broken in ordinary ways."""

import os
import re
import shutil
import signal
import socket
from pathlib import Path

import pytest

from harness import (
    BUILD_DIR,
    build_probe,
    give_to_user,
    parse_json_lines,
    reachable,
    read_text,
    run,
    start,
    start_utrace,
    utrace,
    wait_until_blocked_in,
    wait_until_traced,
)
from harness.engines import WAYS, asked

MAKEFILE = (
    "printf 'p: a.o b.o\\n\\t$(CC) -o p a.o b.o $(LIBS)\\n' >Makefile; echo 'int main(){}' >a.c; "
)
GOOD_B = "echo 'int x;' >b.c; "
REPOSITORY = "git init -q .; touch f; "

# What breaks it, the command, its status, and what the first five lines must hold.
BROKEN = {
    "header": (MAKEFILE + "echo '#include \"gone.h\"' >b.c", "make", 2, r"openat gone\.h: ENOENT"),
    "syntax": (MAKEFILE + "echo 'int x = ;' >b.c", "make", 2, r"cc1 .*b\.c:1:9: error: expected"),
    "compiler": (MAKEFILE + GOOD_B, "make CC=gcc99", 2, r"gcc99: ENOENT"),
    "library": (MAKEFILE + GOOD_B, "make LIBS=-lgone", 2, r"ld .*cannot find -lgone"),
    "source": (MAKEFILE, "make", 2, r"No rule to make target 'b\.o'"),
    "read-only": (
        MAKEFILE + GOOD_B + "mkdir d; mv M* *.c d; chmod 555 d",
        "make -C d",
        2,
        r"the folder \S+/d \(mode 0555, owner \d+\) may not be changed",
    ),
    "no repository": ("", "git status", 128, r"\.git: ENOENT"),
    "index lock": (REPOSITORY + "touch .git/index.lock", "git add f", 128, r"index\.lock: EEXIST"),
    "unreadable": (
        REPOSITORY + "chmod 0 f",
        "git add f",
        128,
        r"the file \S+/f \(mode 0000.* may not be read",
    ),
    "clone": (
        "",
        "git clone http://127.0.0.1:{port}/r",
        128,
        r"connect 127\.0\.0\.1:\d+: ECONNREFUSED",
    ),
    "no package": ("", "npm run build", 254, r"package\.json: ENOENT"),
    "no tool": (
        """echo '{"scripts":{"build":"tsc9"}}' >package.json""",
        "npm run build",
        127,
        r"tsc9: ENOENT",
    ),
    "registry": (
        "echo {} >package.json",
        "npm install --fetch-retries=0 --registry=http://127.0.0.1:{port} x",
        1,
        r"connect 127\.0\.0\.1:\d+: ECONNREFUSED",
    ),
    "refused": (
        "",
        "curl -s http://127.0.0.1:{port}/",
        7,
        r"connect 127\.0\.0\.1:\d+: ECONNREFUSED",
    ),
    "no folder": (
        "",
        "curl -s -o out/x file:///etc/passwd",
        23,
        r"the folder \S+/out does not exist",
    ),
    "module": ("", "python3 -c 'import gone'", 1, r"No module named 'gone'"),
    "closed folder": (
        "mkdir -m0 d",
        "python3 d/e/x.py",
        2,
        r"the folder \S+/d \(mode 0000.* may not be entered",
    ),
    "open files": (
        "",
        "prlimit -n9 python3 -c 'import os; [os.dup(0) for _ in range(9)]'",
        1,
        r"the limit of 9 open files",
    ),
    "line ends": (
        r"printf '#!/bin/sh\r\n' >s; chmod +x s",
        "sh -c './s; exit 3'",
        3,
        r"interpreter /bin/sh\\r does not",
    ),
    "not executable": (
        "echo : >s",
        "sh -c ./s",
        126,
        r"the file \S+/s \(mode 0644.* may not be run",
    ),
    "loader": (
        "echo 'int main(){}' | cc -xc - -o p -Wl,-I/lib/ld-gone.so",
        "sh -c ./p",
        127,
        r"its loader /lib/ld-gone\.so does not",
    ),
    "shared library": (
        "cc -shared -xc /dev/null -o libq.so; "
        "echo 'int main(){}' | cc -xc - -o p -L. -Wl,--no-as-needed -lq",
        "./p",
        127,
        r"libq\.so: ENOENT",
    ),
    "late in a script": (
        "",
        "sh -c 'grep -q x /dev/null; cat a 2>/dev/null; cd /gone'",
        2,
        r"chdir /gone: ENOENT",
    ),
    "crash": ("", "sh -c 'sh -c \"kill -SEGV \\$$\"; exit 1'", 1, r"killed by SIGSEGV"),
}


@pytest.fixture
def closed_port():
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


def environment():
    node = next(BUILD_DIR.glob("runtimes/nodejs-*/bin"), None)
    path = f"/usr/bin:/bin:{reachable(node) if node else ''}"
    return {"HOME": os.getcwd(), "PATH": path, "GIT_CEILING_DIRECTORIES": str(Path.cwd().parent)}


@pytest.mark.parametrize("case", BROKEN)
def test_the_cause_is_in_the_first_five_lines(case, closed_port):
    breakage, command, status, cause = BROKEN[case]
    env = environment()
    if command.startswith("npm") and not shutil.which("npm", path=env["PATH"]):
        pytest.skip("npm is not installed")
    run("sh", "-ec", "umask 022; " + (breakage or ":"), env=env).check()
    words = ["sh", "-c", "exec " + command.replace("{port}", str(closed_port))]
    utrace("--overview", "--record=run", "-o", "live", *words, env=env).check(status)
    live = read_text("live")
    assert re.search(cause, "\n".join(live.splitlines()[:5])), live
    assert len(live.splitlines()) <= 50
    assert utrace("--overview", "--replay=run").check().stdout == live


def rows(text, kind):
    return [row for row in parse_json_lines(text) if row["type"] == f"overview_{kind}"]


@pytest.mark.parametrize("way", WAYS)
def test_files(way):
    run("sh", "-c", "echo >old; echo >doomed; echo >input; mkdir b; echo >b/found").check()
    script = (
        "echo >new; echo >>old; rm doomed; echo >t; rm t; mkdir d; cat input; ln -s new link;"
        "cat a/found b/found a/never b/never 2>/dev/null; true"
    )
    found = rows(asked(way, ["--overview", "--json"], ["sh", "-c", script]), "file")
    here = os.getcwd() + "/"
    assert {
        (row["use"], row["path"].removeprefix(here)) for row in found if here in row["path"]
    } == {
        *[("created", name) for name in ("new", "d", "link")],
        ("written", "old"),
        ("removed", "doomed"),
        ("temporary", "t"),
        ("read", "input"),
        ("read", "b/found"),
        ("missing", "a/never"),
    }
    assert not [row for row in found if "libc.so" in row["path"]]


@pytest.mark.parametrize("way", WAYS)
def test_processes(way):
    script = (
        "for i in 1 2 3; do /bin/true; done; for i in $(seq 9); do /bin/echo $i; done; "
        "sh -c '/bin/false; exit 4'; python3 -c 'sum(range(10**7))'; :"
    )
    tree = rows(asked(way, ["--overview", "--json"], ["sh", "-c", script]), "process")
    shown = [(row.get("parent_id"), row["count"], row["command"][0], row["status"]) for row in tree]
    assert shown == [
        (None, 1, "sh", 0),
        (1, 3, "/bin/true", 0),
        (1, 1, "seq", 0),
        (1, 9, "/bin/echo", 0),
        (1, 1, "sh", 4),
        (5, 1, "/bin/false", 1),
        (1, 1, "python3", 0),
    ]
    assert tree[3]["arguments_differ"]
    assert tree[0]["cpu_ns"] < 20e6 < tree[-1]["cpu_ns"] <= tree[-1]["wall_ns"]


@pytest.mark.parametrize("way", WAYS)
def test_addresses(way, closed_port):
    script = f"""
import socket
server = socket.create_server(("127.0.0.1", 0))
client = socket.create_connection(server.getsockname())
accepted, _ = server.accept()
client.send(b"ping"); accepted.recv(9); accepted.send(b"pong!!"); client.recv(9)
try: socket.create_connection(("127.0.0.1", {closed_port}), timeout=9)
except OSError: pass
"""
    refused, remote, served = rows(
        asked(way, ["--overview", "--json"], ["python3", "-c", script]), "address"
    )
    assert (refused["address"], refused["errno"]) == (f"127.0.0.1:{closed_port}", "ECONNREFUSED")
    assert (remote["connections"], remote["bytes_written"], remote["bytes_read"]) == (1, 4, 6)
    assert (served["role"], served["address"], served["bytes_written"]) == (
        "served",
        remote["address"],
        6,
    )


@pytest.mark.parametrize("way", ["--fast", "--no-stop"])
def test_causes_under_bpf(way):
    Path("s").write_text("#!/gone/sh\n")
    Path("s").chmod(0o755)
    assert "its interpreter /gone/sh does not exist" in asked(
        way, ["--overview"], ["sh", "-c", "./s; :"]
    )


def test_a_run_that_went_well_blames_nothing():
    text = asked(
        "ptrace",
        ["--overview"],
        ["sh", "-c", "yes | head -1; grep -q x /dev/null; test -e gone; ls"],
    )
    assert text.startswith("No failure stands out.\n")


def test_no_cause_is_made_up_for_an_error_that_was_injected():
    Path("f").touch()
    give_to_user("f")
    options = ["--overview", "-e", "inject=unlinkat:error=EACCES"]
    assert "unlinkat " + os.getcwd() + "/f: EACCES (Permission denied)\n" in asked(
        "ptrace", options, ["rm", "f"], 1
    )


def test_attached():
    target = start("sh", "-c", "read line; cat gone; read line")
    wait_until_blocked_in(target.pid, "read")
    tracer = start_utrace("--overview", "-p", target.pid)
    wait_until_traced(target.pid)
    target.send("\n")
    target.wait_for_stderr("gone")
    wait_until_blocked_in(target.pid, "read")
    tracer.send_signal(signal.SIGINT)
    text = tracer.wait().stderr
    assert "/gone: ENOENT" in text
    assert f"{target.pid} sh -c read line; cat gone; read line: still running" in text


def test_names_cannot_forge_lines():
    text = asked("ptrace", ["--overview"], ["sh", "-c", "echo >'a\nb\033'; cat 'c\n\033'"], 1)
    assert "\033" not in text
    assert r"a\012b\033" in text


def test_what_is_beyond_the_limit_is_counted():
    text = asked("--fast", ["--overview"], [build_probe("many_names"), 70_000])
    assert re.search(r"Left out: 44\d\d uses of files, beyond the limit", text)


@pytest.mark.parametrize("option", ["-eopenat", "-Z", "-P/etc", "--min-duration=1ms", "-ff"])
def test_what_would_hide_calls_is_refused(option):
    assert "cannot be used with --overview" in utrace("--overview", option, "true").check(1).stderr


def test_a_recording_that_lacks_calls_is_refused():
    utrace("-e", "openat", "--record=run", "true").check()
    assert "some were not recorded" in utrace("--overview", "--replay=run").check(1).stderr
