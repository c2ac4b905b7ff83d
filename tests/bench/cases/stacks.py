"""What -k costs."""

import sys

from harness.paths import PROBE_DIR
from harness.users import reachable

from ..model import Case, Figure, program, strace, utrace
from .tracing import make


def stacks(scaled):
    calls, frames = scaled(50_000), 22
    loop = [program("getppid_loop"), calls, frames]
    return Case(
        f"{calls:,} getppid from {frames} frames deep",
        {
            "strace without -k": strace(*loop, lines=calls),
            "utrace without -k": utrace(*loop, lines=calls),
            "utrace -k": utrace("-k", *loop, lines=calls * (1 + frames)),
        },
        [
            Figure("seconds", "strace without -k", over="utrace -k", target=(">", 1)),
            Figure("seconds", "utrace -k", over="utrace without -k", target=("<=", 1.3)),
        ],
    )


def stacks_python(_scaled):
    modules = "argparse asyncio decimal email.parser http.client json logging sqlite3 ssl unittest"
    # The interpreter itself, since python3 on PATH may be a script that finds one.
    imports = [sys.executable, "-c", f"import {', '.join(modules.split())}"]
    return Case(
        "Python importing ten standard modules, each frame seen for the first time",
        {
            "strace without -k": strace(*imports, lines=500),
            "utrace -k": utrace("-k", *imports, lines=20_000),
        },
        [Figure("seconds", "utrace -k", over="strace without -k", target=("<=", 1.25))],
    )


def language_loop(title, calls, loop):
    return Case(
        f"{calls:,} writes from a loop in {title}",
        {
            "strace without -k": strace("-f", *loop, lines=calls),
            "utrace -k": utrace("-f", "-k", *loop, lines=calls * 5),
        },
        [Figure("seconds", "utrace -k", over="strace without -k", target=("<=", 1.5))],
    )


def stacks_java(scaled):
    calls = scaled(100_000)
    source = reachable(PROBE_DIR / "languages/Loop.java")
    return language_loop("Java", calls, ["java", "-XX:-UsePerfData", source, calls])


def stacks_node(scaled):
    calls = scaled(100_000)
    code = f"""const fs = require('fs'), fd = fs.openSync('/dev/null', 'w');
        for (let i = 0; i < {calls}; i++) fs.writeSync(fd, 'x');"""
    return language_loop("Node", calls, ["node", "-e", code])


def stacks_startup(_scaled):
    return Case(
        "/bin/true, where libc6-dbg would cost most",
        {
            "utrace without -k": utrace("/bin/true", lines=20),
            "utrace -k": utrace("-k", "/bin/true", lines=100),
        },
        [Figure("seconds", "utrace -k", over="utrace without -k", target=("<=", 3))],
    )


def stacks_make(scaled):
    def traced(count, recipe):
        return utrace("-f", "-k", *make(count, recipe), lines=100 * count)

    # Growth is measured with a small program, since the compiler's own peak would hide it.
    few, many = scaled(50), scaled(2_000)
    return Case(
        f"peak memory under -f -k make: running gcc, and {few:,} or {many:,} small programs",
        {
            "gcc": traced(scaled(20), "gcc -c -x c -include stdio.h -o /dev/null /dev/null"),
            "few processes": traced(few, "cat /dev/null"),
            "many processes": traced(many, "cat /dev/null"),
        },
        [
            Figure("megabytes", "gcc", target=("<", 64)),
            Figure("megabytes", "many processes", over="few processes", target=("<=", 1.1)),
        ],
        max_runs=3,
    )


CASES = [stacks, stacks_python, stacks_java, stacks_node, stacks_startup, stacks_make]
