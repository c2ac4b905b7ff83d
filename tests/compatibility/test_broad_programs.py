"""A broad set of Debian's programs: one run of utrace has 99.9% of strace's lines, and no others.

pytest's -s prints the counts for each program, and the lines that were missed or extra.
"""

import functools
import operator
import re
import shlex
import shutil
from collections import Counter
from pathlib import Path

import pytest

from harness import Scenario, strace, utrace_path
from harness.differential import CHILD_CPU_TIME, MOST_REFERENCE_RUNS

COREUTILS = """
mkdir -p a/b; seq 1000 >a/n; cp -a a c; ln -s n a/l; ln a/n a/h; mv c d; chmod 600 a/n
touch -d 2001-01-01 a/n; sort -rn a/n | tail -n 2 | tee e; du -s d; df -i /proc; stat -c %s a/n
id; uname -a; nproc; truncate -s 9 e; dd if=a/n of=f bs=99 conv=fsync status=none; mkfifo p
nice true; env -i true; sha256sum f; realpath a/l; install f g; sync f; ls -lR /etc/apt; rm -r d
"""
GIT = """
export HOME=. GIT_AUTHOR_DATE=2001-01-01T00:00Z GIT_COMMITTER_DATE=2001-01-01T00:00Z
git init -q .; git config user.name n; git config user.email n@example.org
seq 99 >f; git add f; git commit -qm one; seq 5 >f; git diff --stat; git stash -q; git log --oneline
"""
PYTHON = """
import asyncio, decimal, json, mmap, multiprocessing, os, pty, shutil, signal, socket, sqlite3
import ssl, subprocess, termios, uuid, xml.dom.minidom
socket.getaddrinfo("127.0.0.1", 80); socket.if_nameindex()
termios.tcgetattr(pty.openpty()[1]); asyncio.run(asyncio.sleep(0))
subprocess.run(["true"]); shutil.copy2("/etc/passwd", "copy"); mmap.mmap(-1, 99)
signal.setitimer(signal.ITIMER_REAL, 0); multiprocessing.Lock().acquire()
"""
WEB_SERVER = """
import os, socket, subprocess
server = socket.create_server(("127.0.0.1", 8080))
curl = subprocess.Popen(["curl", "-s", "http://127.0.0.1:8080/"])
client = server.accept()[0]
client.recv(999); client.send(b"HTTP/1.0 200 OK\\r\\n\\r\\nhello"); client.close(); curl.wait()
"""
SQL = "pragma journal_mode=wal; create table t(x); insert into t values (1), (2); select * from t;"
IP = """
ip link add a address 02:00:00:00:00:01 type veth peer name b address 02:00:00:00:00:02
ip addr add 192.0.2.1/24 dev a; ip link set a up; ip route add 198.51.100.0/24 dev a
ip neigh add 192.0.2.2 lladdr 02:00:00:00:00:02 dev a; ip rule add from 192.0.2.1 table 7
ip -d link; ip addr; ip route show table all; ip neigh; ip rule; tc qdisc
"""
SS = """
import socket, subprocess
server = socket.create_server(("127.0.0.1", 8080))
client = socket.create_connection(("127.0.0.1", 8080), source_address=("127.0.0.1", 8081))
local = socket.socket(socket.AF_UNIX); local.bind("name"); local.listen()
subprocess.run(["ss", "-anm"])
"""
# Not those, such as pipe, access and tee, whose workers race each other.
STRESSORS = """chmod dup eventfd fallocate fcntl flock inotify lockf mincore msg rename seek
    sendfile splice timerfd utime xattr""".split()


def shell(script):
    return ["sh", "-c", script]


def isolated(tracer):
    """TRACER in private namespaces: strace knows only the sockets of its own network."""
    script = Path(f"isolated-{tracer.name}").resolve()
    inside = shlex.quote('ip link set lo up; exec "$0" "$@"')
    script.write_text(f'#!/bin/sh\nexec unshare -Urnim sh -c {inside} {tracer} "$@"\n')
    script.chmod(0o755)
    return script


PROGRAMS = {
    "sort": shell(COREUTILS),
    "find": ["find", "/usr/include", "-name", "s*.h", "-size", "+8"],
    "tar": shell(
        "tar cf t.tar -C /usr/include net netinet; tar xf t.tar --no-same-owner; gzip t.tar"
    ),
    "git": shell(GIT),
    "gcc": shell("echo 'int main() {}' >m.c; gcc -O2 -save-temps m.c; ./a.out"),
    "python3": ["python3", "-B", "-c", PYTHON],
    "ip": shell(IP),
    "ss": ["python3", "-B", "-c", SS],
    "curl": ["python3", "-B", "-c", WEB_SERVER],
    "sqlite3": ["sqlite3", "db", SQL],
    "stress-ng": shell(
        f"for s in {' '.join(STRESSORS)}; do stress-ng -q --seed 1 --$s 1 --$s-ops 1; done"
    ),
}


# How often curl goes round its loop depends on how fast the server is, and so on the tracer.
RACY = {"curl": r"poll\(|rt_sigaction\(SIGPIPE|read\(\d+, 0x\w+, \d+\) += -1 EAGAIN"}


VALUES = re.compile(r'"(?:[^"\\]|\\.)*"|0x[0-9a-f]+|\d+|PID')


def trace_of(scenario, tracer, pids):
    result, files = scenario.run(isolated(tracer), ["-ff"])
    pids.update(str(pid) for pid in [*files, result.pid])
    return "".join(files.values())


def lines_of(text, pids, racy):
    """PIDS are those of all runs, since a size may equal one of them."""
    text = re.sub(r"\b\d+\b", lambda n: "PID" if n[0] in pids else n[0], text)
    # The first execve has the tracer's own addresses.
    text = re.sub(r"0x\w+ (/\* \d+ vars)", r"\1", text)
    lines = re.sub(CHILD_CPU_TIME, lambda field: field[0].removesuffix(field[1]), text).splitlines()
    return Counter(line for line in lines if not re.match(racy, line))


def shapes_of(lines):
    """Values may be noise, but no run of strace has a kind of line more often than it should."""
    return Counter(VALUES.sub("_", " ".join(line.split())) for line in lines.elements())


@pytest.mark.parametrize("program", PROGRAMS)
def test_stable_lines_match(program):
    if not shutil.which(program, path="/usr/bin:/usr/sbin"):
        pytest.skip(f"{program} is missing: run 'build-aux/setup test'")
    scenario = Scenario(PROGRAMS[program], env={"PYTHONHASHSEED": "0"})
    racy = RACY.get(program, "(?!)")

    pids = set()
    theirs = [trace_of(scenario, strace.path(), pids)]
    our_text = trace_of(scenario, utrace_path(), pids)
    # Two runs can agree on noise by chance, so strace runs until it explains what differs.
    while len(theirs) < MOST_REFERENCE_RUNS:
        theirs.append(trace_of(scenario, strace.path(), pids))
        ours, *references = (lines_of(text, pids, racy) for text in [our_text, *theirs])
        stable = functools.reduce(operator.and_, references)
        missed = stable - ours
        extra = shapes_of(ours) - functools.reduce(operator.or_, map(shapes_of, references))
        if not missed and not extra:
            break

    print(f"{program}: {missed.total()} of {stable.total()} missed", *missed, sep="\n")
    print(f"{program}: {extra.total()} extra", *extra, sep="\n")
    assert stable.total() > 100
    assert missed.total() + extra.total() <= stable.total() / 1000
