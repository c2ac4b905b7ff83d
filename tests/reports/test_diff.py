"""--diff: silent on two runs of one program, and specific on a real change."""

import socket
import subprocess
from pathlib import Path

import pytest

from harness import parse_json_lines, read_text, utrace

PYTHON = ["/usr/bin/python3", "-IBSc"]
THREADS = """
import os, queue, random, select, threading
jobs = queue.Queue()
def work():
    while jobs.get():
        for _ in range(random.randrange(8)):
            select.poll().poll(0)
threads = [threading.Thread(target=work) for _ in range(4)]
for thread in threads: thread.start()
for job in [1] * 100 + [0] * 4: jobs.put(job)
for thread in threads: thread.join()
"""
LOOPBACK = """
import socket
server = socket.create_server(("127.0.0.1", 0))
socket.create_connection(server.getsockname()).send(b"x")
server.accept()[0].recv(1)
left, right = (socket.socket(type=socket.SOCK_DGRAM) for _ in "lr")
left.bind(("127.0.0.1", 0))
right.sendto(b"x", left.getsockname())
left.sendto(*left.recvfrom(1))
"""
CLIENT = """
import socket, sys
host, port = sys.argv[1].split(":")
socket.socket().connect((host, int(port)))
"""
OTHER_FAMILIES = r"""
import contextlib, socket, sys
number = int(sys.argv[1])
socket.socket(socket.AF_INET6).connect_ex(("::1", number))
socket.socket(socket.AF_UNIX).connect_ex(f"\0abstract{number}")
socket.socket(socket.AF_UNIX).connect_ex(f"path{number}")
with contextlib.suppress(PermissionError):
    socket.socket(type=socket.SOCK_DGRAM).sendmsg([b"x"], [], 0, ("127.0.0.1", number))
"""
CHANCE_NAMES = """
import os, random, tempfile
os.dup2(0, random.randrange(3, 6))
open(f"/proc/{os.getpid()}/fd/{os.pipe()[0]}", "rb", 0).close()
with tempfile.TemporaryDirectory(dir=".") as folder:
    open(f"{folder}/a", "w").close()
for name in f"lock.{os.getpid()}", os.urandom(16).hex():
    open(name, "w").close()
    os.unlink(name)
"""
SAME = {
    "ls": ["ls", "-l", "/usr"],
    "gcc": ["sh", "-c", "gcc -o a a.c && rm a"],
    "pipeline": ["sh", "-c", "yes | head -n 9999 | sort | wc; t=$(mktemp -p .); rm $t"],
    "make": ["make", "-sj2"],
    "threads": [*PYTHON, THREADS],
    "loopback": [*PYTHON, LOOPBACK],
    "chance_names": [*PYTHON, CHANCE_NAMES],
}


def record(name, *command):
    utrace("-f", f"--record={name}", *command)


def record_both(*command, old, new):
    record("old", *command, old)
    record("new", *command, new)


def diff(*options):
    return utrace("--replay=new", "--diff=old", *options)


def rows(kind, *options):
    found = parse_json_lines(diff("--json", *options).check(1).stdout)
    return [row for row in found if row["type"] == f"diff_{kind}"]


def assert_same(*options):
    result = diff(*options).check()
    assert result.stdout + result.stderr == ""


@pytest.mark.parametrize("program", SAME)
def test_two_runs_of_a_program_are_the_same(program):
    Path("a.c").write_text("int main(void) { return 0; }\n")
    Path("Makefile").write_text("all: x y z\nx y z:\n\tcp a.c $@; cat $@ | wc; rm $@\n")
    for name in "old", "new":
        utrace("-f", f"--record={name}", *SAME[program]).check()
    assert_same()
    assert_same("--json")


def test_what_a_cut_recording_lacks_is_no_difference():
    script = "cat /dev/null; sleep 0.35; ls /; exit 3"
    record("whole", "sh", "-c", script)
    whole = Path("whole").read_bytes()
    index_offset = int.from_bytes(whole[-12:-4], "little")
    Path("cut").write_bytes(whole[: index_offset - 1])
    for new, old in ("whole", "cut"), ("cut", "whole"):
        lines = utrace(f"--replay={new}", f"--diff={old}").check(2).stderr.splitlines()
        assert len(lines) == 2
        assert "incomplete" in lines[0]
        assert "no difference shows" in lines[1]
    record("other", "true")
    text = utrace("--replay=cut", "--diff=other").check(1).stdout
    assert "Only the new run touched" in text
    assert "ended differently" not in text


@pytest.fixture
def file_gone_missing():
    Path("conf").write_text("x")
    record("old", "-k", "cat", "conf")
    Path("conf").unlink()
    record("new", "-k", "cat", "conf")


@pytest.mark.usefixtures("file_gone_missing")
def test_a_missing_file_is_the_first_difference():
    lines = diff("-k").check(1).stdout.splitlines()
    assert lines[0] == "First call whose outcome differs:"
    assert 'openat(AT_FDCWD, "conf", O_RDONLY) = -1 ENOENT' in lines[1]
    assert lines[2].startswith(" > ")
    assert "    in the old run, it succeeded" in lines
    [first] = rows("outcome")
    assert (first["new"]["args"]["pathname"], first["old"]) == ("conf", {})
    assert rows("exit") == [{"type": "diff_exit", "old_status": 0, "new_status": 1}]
    [error] = rows("errors")
    assert (error["name"], error["new_errors"] - error["old_errors"]) == ("openat", 1)


@pytest.mark.usefixtures("file_gone_missing")
def test_filters_apply_to_both_runs():
    assert_same("-qq", "-e", "trace=execve")
    assert_same("-qq", "-P", "/etc/ld.so.cache")
    assert_same("-qq", "--errno=EACCES")
    assert [row["name"] for row in rows("calls", "-Z")] == ["openat"]
    assert diff("-o", "out", "-P", "conf").check(1).stdout == ""
    assert "ENOENT" in read_text("out")


def test_a_changed_errno_is_named():
    record("old", "cat", "conf")
    Path("conf").touch(0)
    record("new", "cat", "conf")
    [first] = rows("outcome")
    assert (first["old"]["errno"], first["new"]["errno"]) == ("ENOENT", "EACCES")
    assert {row["errno"] for row in rows("errors")} == {"ENOENT", "EACCES"}


def test_an_input_of_another_size_is_named():
    for name in "old", "new":
        Path("conf").write_text("long" if name == "new" else "x")
        record(name, "grep", "-c", ".", "conf")
    [first] = rows("outcome")
    assert (first["old"]["ret"], first["new"]["ret"]) == (1, 4)


def test_files_of_one_run_are_listed_and_escaped():
    record_both("touch", old="apple.txt", new="/missing/\033grape")
    found = [(row["run"], row["name"], row.get("errno")) for row in rows("only")]
    assert found == [("old", "apple.txt", None), ("new", "/missing/\033grape", "ENOENT")]
    assert rows("outcome")[0]["old"] is None
    assert "\033" not in diff().stdout


@pytest.mark.parametrize("new_host", ["127.0.0.1", "127.0.0.2"])
def test_another_address_is_named(new_host):
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server((new_host, 0)) as b:
        old, new = ("{}:{}".format(*server.getsockname()) for server in (a, b))
        record_both(*PYTHON, CLIENT, old=old, new=new)
    found = [(row["run"], row["kind"], row["name"]) for row in rows("only")]
    assert found == [("old", "address", old), ("new", "address", new)]


def test_each_kind_of_address_is_named():
    # Injection answers every call, so nothing is sent.
    inject = ["-e", "inject=connect,sendmsg:error=EPERM"]
    record_both(*inject, *PYTHON, OTHER_FAMILIES, old=1, new=2)
    found = [row["name"] for row in rows("only") if row["run"] == "new"]
    assert found == ["[::1]:2", "@abstract2", "path2", "127.0.0.1:2"]


@pytest.mark.parametrize("shell", [[], ["sh", "-c", '"$@"; :', "sh"]])
def test_extra_calls_are_ranked(shell):
    script = "import os, sys\nfor i in range(int(sys.argv[1])): os.getppid(); i % 2 or os.getuid()"
    record_both(*shell, *PYTHON, script, old=10, new=1010)
    found = [(row["name"], row["new_calls"] - row["old_calls"]) for row in rows("calls")]
    assert found == [("getppid", 1000), ("getuid", 500)]


def test_a_slower_call_is_named():
    record_both("sleep", old=0.01, new=0.7)
    [row] = rows("time")
    assert row["name"] == "clock_nanosleep"
    assert row["new_max_ns"] >= 700e6 > row["old_total_ns"]


def test_a_reader_that_leaves_first_is_no_difference():
    late = "trap '' PIPE; (while echo; do :; done 2>/dev/null) | (exit)"
    record_both("sh", "-c", old=late, new="trap '' PIPE; (echo) | (read line)")
    assert "EPIPE" in utrace("--replay=old").stdout
    assert_same("-Z", "-e", "trace=write")


def test_where_stdin_leads_is_no_difference():
    command = [*PYTHON, "pass"]
    record("old", *command)
    utrace("-f", "--record=new", *command, stdin=subprocess.PIPE).check()
    assert "ESPIPE" in utrace("--replay=new").stdout
    assert_same("-e", "trace=openat,ioctl,write")


def test_endings_are_compared():
    record_both("sh", "-c", old="(exit 0); exit 3", new="(exit 4); kill -USR1 $$")
    assert rows("exit") == [{"type": "diff_exit", "old_status": 3, "new_signal": "SIGUSR1"}]
    [child] = rows("child")
    assert (child["comm"], child["ending"], child["new_count"]) == ("sh", "exited with 4", 1)


@pytest.mark.parametrize(
    "arguments",
    [
        "--bogus --replay=good --diff=good",
        "--replay=good --diff=good -e trace=bogus",
        "--replay=good --diff",
        "--diff=good",
        "--diff=good true",
        "--replay=- --diff=-",
        *(
            f"--replay=good --diff=good {option}"
            for option in ["-c", "--slowest", "--timeline=t", "-ff -o t", "-o /missing/t", "true"]
        ),
        *(f"--replay={name} --diff=good" for name in ["missing", "foreign", "damaged", "."]),
        *(f"--replay=good --diff={name}" for name in ["missing", "foreign", "damaged", "."]),
    ],
)
def test_trouble_has_status_2(arguments):
    record("good", "true")
    data = bytearray(Path("good").read_bytes())
    data[-20] ^= 1
    Path("damaged").write_bytes(data)
    Path("foreign").write_text("#!/bin/sh\necho this is no recording\n")
    assert 1 <= len(utrace(*arguments.split()).check(2).stderr.splitlines()) <= 2
    assert not Path("t").exists()


def test_a_report_that_cannot_be_written_is_trouble():
    record_both("env", old="true", new="false")
    diff("-o", "/dev/full").check(2)


def test_a_commands_own_options_do_not_change_the_status():
    utrace("/missing", "--replay=a", "--diff=b").check(1)
