"""Real programs, traced in full, look as they do under strace 7.2."""

import os
import re
from dataclasses import dataclass

import pytest

from harness import (
    Scenario,
    build_probe,
    call_name,
    check_replay,
    parse_json_lines,
    utrace_path,
)

# When a parent hears of its children is up to the scheduler.
WAITING_FOR_CHILDREN = r"^(wait4|--- SIGCHLD|rt_sigreturn)"
# These rise and fall, so two runs of strace often agree on them by chance.
MACHINE_LOAD = r"\b(?:freeram|sharedram|bufferram|procs)=(\d+)"
CPU_TIME = r"\bru_[us]time={tv_sec=0, tv_usec=(\d+)"

PYTHON_SCRIPT = """
import json, os, pathlib, select, socket, time
pathlib.Path("data").write_text(json.dumps({"answer": 42}))
os.rename("data", "data.json")
left, right = socket.socketpair()
left.sendall(pathlib.Path("data.json").read_bytes())
select.select([right], [], [], 5)
time.sleep(0.001)
print(json.loads(right.recv(100))["answer"], os.listdir())
"""

MAKEFILE = """
program: main.o twice.o
\tgcc -o $@ $^
%.o: %.c
\tgcc -c $<
"""


def some_files(folder):
    (folder / "text").write_text("one\ntwo\ntwo\n")
    (folder / "folder").mkdir()
    (folder / "link").symlink_to("text")
    for path in folder.iterdir():
        os.utime(path, (1e9, 1e9), follow_symlinks=False)


def c_project(folder):
    (folder / "Makefile").write_text(MAKEFILE)
    (folder / "main.c").write_text("int twice(int);\nint main(void) { return twice(0); }\n")
    (folder / "twice.c").write_text("int twice(int n) { return 2 * n; }\n")


@dataclass
class Program:
    scenario: Scenario
    # A line that the trace must have, checked even where strace is missing.
    landmark: str
    racy: str | None = None


def ls():
    scenario = Scenario(["ls", "-l"], prepare=some_files)
    return Program(scenario, r'readlink(at)?\(.*"link", "text", \d+\) += 4$')


def pipeline():
    scenario = Scenario(["sh", "-c", "cat text | uniq | wc -l"], prepare=some_files)
    return Program(scenario, r'write\(1, "2\\n", 2\) += 2$', WAITING_FOR_CHILDREN)


def make():
    job_server = r'|^pselect6|^rt_sigprocmask|^(read|write)\(\d+, ("\+"|0x\w+), 1\)'
    # Which job ends first decides these, and where make's heap has room for the linker's variables.
    finished_jobs = r'|^stat\("(main|twice)\.o", {'
    environment = r'"twice.o"\], (0x\w+) /\*'
    # mkstemp draws again when it dislikes a number.
    temporary_names = r"|^getrandom"
    masks = [MACHINE_LOAD, CPU_TIME, environment]
    scenario = Scenario(["make", "-s", "-j2"], prepare=c_project, masks=masks)
    landmark = r'execve\("[^"]*/gcc", \["gcc", "-o", "program", "main.o", "twice.o"\], 0x'
    racy = WAITING_FOR_CHILDREN + job_server + finished_jobs + temporary_names
    return Program(scenario, landmark, racy)


def python():
    command = ["python3", "-B", "-c", PYTHON_SCRIPT]
    scenario = Scenario(command, env={"PYTHONHASHSEED": "0"}, masks=[MACHINE_LOAD])
    return Program(scenario, r'rename\("data", "data.json"\) += 0$')


def threaded_server():
    scenario = Scenario([build_probe("loopback_server")])
    return Program(scenario, r'inet_addr\("127.0.0.1"\)}, \[128 => 16\], SOCK_CLOEXEC\)')


@pytest.fixture(params=[ls, pipeline, make, python, threaded_server])
def program(request):
    return request.param()


def test_equals_strace(program):
    trace = program.scenario.compare(["-ff"], racy=program.racy)
    assert trace.streams["status"] == ["status_0"]


@pytest.mark.parametrize("option", ["-v", "-y"])
def test_ls_equals_strace_with(option):
    trace = ls().scenario.compare([option])
    assert "getdents64" in map(call_name, trace.lines)


def test_pipeline_in_one_file_equals_strace():
    program = pipeline()
    program.scenario.per_process = True
    trace = program.scenario.compare(["-f"], racy=program.racy)
    assert {"pid 1", "pid 1.1", "pid 1.2", "pid 1.3"} <= set(trace.streams)


def test_replays_as_it_ran(program):
    text = check_replay(program.scenario, ["-f"])
    assert "+++ exited with 0 +++" in text


def test_shows_its_landmark(program):
    result, files = program.scenario.run(utrace_path(), ["-ff"])
    result.check()
    assert any(re.search(program.landmark, text, re.MULTILINE) for text in files.values())


def test_json_parses(program):
    result, files = program.scenario.run(utrace_path(), ["-f", "--json"])
    result.check()
    assert len(parse_json_lines(files[None])) > 50
