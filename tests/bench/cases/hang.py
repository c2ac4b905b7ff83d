"""How long --hang keeps a process from running."""

import shutil

from ..model import Case, Command, Figure, program, utrace


def hang(_scaled):
    threads = 200

    def held_by(words, lines=0):
        return Command([program("hold_gap"), threads, *words], lines, reports_seconds=True)

    gdb = ["sh", "-c", "exec gdb -nx -batch -p $0 -ex 'thread apply all bt' 2>&1", "PID"]
    return Case(
        f"the longest gap that a ticking thread sees, beside {threads} idle ones",
        {
            "nothing": held_by(["sleep", "0.2"]),
            "gdb": held_by(gdb) if shutil.which("gdb") else Command(None),
            "utrace --hang": held_by(utrace("--hang", "-p", "PID").words, lines=15),
        },
        [Figure("seconds", "utrace --hang", over="gdb", target=("<", 0.1))],
    )


CASES = [hang]
