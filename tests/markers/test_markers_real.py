"""Markers in Debian's own programs, beside the calls that they lead to."""

import re
import signal
from pathlib import Path

from harness import read_text, run, start_utrace, utrace
from harness.postgresql import SERVER_OPTIONS, SOCKET_FOLDER, create_cluster

PYTHON = Path("/usr/bin/python3")
THROWER = """
#include <cstdio>
#include <stdexcept>
void parse() { throw std::runtime_error("bad input"); }
int main() { try { parse(); } catch (std::exception &e) { puts(e.what()); } }
"""


def test_python_functions():
    assert "python:function__return " in utrace(f"--usdt-list={PYTHON}").check().stdout
    script = "import os\ndef greet():\n    os.write(1, b'hi')\ngreet()"
    pattern = "--usdt=python:function__return(str,str,int)"
    trace = utrace("-a1", "-e", "write", pattern, PYTHON, "-S", "-c", script).check().stderr
    assert ('write(1, "hi", 2) = 2\npython:function__return("<string>", "greet", 3)\n') in trace


def test_where_an_exception_is_thrown():
    run("g++", "-xc++", "-", "-o", "thrower", input=THROWER).check()
    trace = utrace("-k", "-e", "write", "--usdt=libstdcxx:throw", "./thrower").check().stderr
    assert re.match(
        r"libstdcxx:throw\(\d+, \d+\)\n"
        r" > .*libstdc\+\+.*\(__cxa_throw\+.*\n > .*\(parse\(\)\+.*\n > .*\(main\+.*\n"
        r'( > .*\n)*write\(1, "bad input',
        trace,
    )


def test_postgresql_queries():
    folder = create_cluster()
    server = start_utrace(
        *["-f", "-o", "trace", "-I2", "-e", "sendto", "--usdt=postgresql:query__[sd][to]*(str)"],
        *[folder / "postgres", *SERVER_OPTIONS],
    )
    server.wait_for_stderr("ready to accept connections")
    query = [folder / "psql", "-h", SOCKET_FOLDER, "-d", "postgres", "-Atc", "select 6 * 7"]
    assert run(*query, cwd="data").check().stdout == "42\n"

    # The server outlives the trace.
    server.send_signal(signal.SIGUSR1)
    server.wait()
    assert run(*query, cwd="data").check().stdout == "42\n"
    run(folder / "pg_ctl", "stop", "-D", "data", "-m", "fast").check()
    assert re.search(
        r'(?s)(\d+) +postgresql:query__start\("select 6 \* 7"\)\n.*'
        r'\1 +postgresql:query__done\("select 6 \* 7"\)\n.*\1 +sendto\(',
        read_text("trace"),
    )
