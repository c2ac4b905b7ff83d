"""--color puts strace's escape sequences in strace's places."""

import os
import re

import pytest

from described.comparison import traces_of_both
from described.samples import samples_of
from described.tables import tables
from harness import NATIVE, read_text, run, strace, utrace, utrace_path

COLORS = "syscall=1:argname=2:argval=3:call=4:const=5:comment=6:punct=7:retval=8:error=9"
ESCAPE = re.compile(r"\033\[([\d;]*)m")
# See doc/compatibility.md.
KNOWN = re.compile(r"_HUGE_SHIFT|FORCE_SYNC\|AT_STATX_DONT|getxattrat|lsm_get_self_attr")


def check_colors(theirs, ours, least):
    """Compares the lines that have the same text."""
    by_text = {ESCAPE.sub("", line): line for line in ours}
    pairs = [
        (line, by_text[text])
        for line in theirs
        if (text := ESCAPE.sub("", line)) in by_text and not KNOWN.search(text)
    ]
    assert len(pairs) >= least
    found = {}
    for pair in pairs:
        a, b = (ESCAPE.sub(r"<\1>", line) for line in pair)
        if a != b:
            start = max(len(os.path.commonprefix([a, b])) - 50, 0)
            kind = re.sub(r"0x\w+|\b[A-Z0-9_]+\b(?!>)", "", a[start + 25 : start + 60])
            found[kind] = f"{a[:60]}\n  strace: {a[start:][:130]}\n  utrace: {b[start:][:130]}"
    if found:
        pytest.fail("\n".join(found.values()), pytrace=False)


@pytest.mark.parametrize("variant", ["", "-v -y", "-v -X verbose", "-N -X raw"])
def test_made_up_calls(variant):
    samples = [s for call in tables().calls[NATIVE] for s in samples_of(call, NATIVE, 1, 1)]
    sides = zip(*traces_of_both(samples, variant + " --color=always"), strict=True)
    check_colors(*([line for trace in side for line in trace] for side in sides), least=1000)


@pytest.mark.parametrize(
    "colors",
    [COLORS, "", "SYSCALL=1;4: argval = 7", "syscall=x:error=:const:foo=3:punct=1:punct=2"],
)
def test_a_real_program_with_prefixes(colors):
    def lines(tracer):
        options = ["--color=always", "-o", "trace", "-v", "-yy", "-n", "-i", "-e", "write=1"]
        command = ["sh", "-c", "ip address >/dev/null; ls /missing; kill -TERM $$"]
        run("setarch", "-R", tracer, *options, *command, env={"STRACE_COLORS": colors})
        return read_text("trace").splitlines()

    check_colors(lines(strace.path()), lines(utrace_path()), least=20)


def test_color_changes_nothing_but_colors():
    arguments = ["-k", "-e", "chdir", "sh", "-c", "cd /missing 2>&-"]
    colored = utrace("--color=always", *arguments).stderr
    assert "\033[33mchdir" in colored
    plain = utrace(*arguments).stderr
    assert ESCAPE.sub("", colored) == plain
