"""--color puts strace's escape sequences in strace's places."""

import re

import pytest

from described.comparison import traces_of_both
from described.samples import samples_of
from described.tables import tables
from harness import read_text, run, strace, utrace, utrace_path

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
    for their_line, our_line in pairs:
        assert ESCAPE.sub(r"<\1>", our_line) == ESCAPE.sub(r"<\1>", their_line)


@pytest.mark.parametrize("variant", ["", "-v -y", "-v -X verbose", "-N -X raw"])
def test_made_up_calls(variant):
    samples = [s for call in tables().calls["x86_64"] for s in samples_of(call, "x86_64", 1, 1)]
    for theirs, ours in traces_of_both(samples, variant + " --color=always"):
        check_colors(theirs, ours, least=10)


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
