"""Every command that the README and doc/ show runs, with stand-ins for the user's programs."""

import os
import re
import shutil
import time
from pathlib import Path

import pytest

from harness import SOURCE_DIR, run, start, utrace, utrace_path, wait_until_blocked_in

COMMAND = re.compile(r"^(?:\$ | {4}\$ | {4})?(utrace -.*)$|`(utrace -[^`]*)`", re.MULTILINE)
PAGES = [SOURCE_DIR / "README", *sorted(SOURCE_DIR.glob("doc/*.md"))]
EXAMPLES = sorted({"".join(found) for page in PAGES for found in COMMAND.findall(page.read_text())})

FILES = {
    "Makefile": "all check:\n\t@true\n",
    **dict.fromkeys(["app.conf", "client.py", "greet.py", "in", "job.py"], ""),
    **dict.fromkeys(["app", "bank", "gen.sh", "p", "prog", "server", "COMMAND"], "#!/bin/sh\n"),
    **dict.fromkeys(["flamegraph.pl", "ssh"], "#!/bin/sh\ncat >/dev/null\n"),
}
RECORDINGS = ["run", "run.utrace", "yesterday", "old", "new"]


def make_stand_ins(example, target):
    for name, text in FILES.items():
        Path(name).write_text(text)
        os.chmod(name, 0o777)
    os.symlink(utrace_path(), "utrace")
    if "--replay=server.hang" in example:
        utrace("--hang", "--record=server.hang", "-p", target.pid, root=True).check()
    elif "--replay" in example:
        utrace("-f", "-k", "--record=recorded", "./prog", root=True).check()
        for name in RECORDINGS:
            shutil.copy("recorded", name)


@pytest.mark.parametrize("example", EXAMPLES)
def test_example_runs(example):
    target = start("cat")
    wait_until_blocked_in(target.pid, "read")
    make_stand_ins(example, target)
    ending = "" if "--hang" in example else " --duration=50ms"
    command = re.sub(r"-p (?:PID|\d+)([^#]*)", rf"-p {target.pid}\1{ending} ", example)
    command = re.sub(r"14:03:\d\d", time.strftime("%T", time.localtime(time.time() + 5)), command)
    run("bash", "-o", "pipefail", "-c", f"PATH=$PWD:$PATH; {command}", root=True).check()
