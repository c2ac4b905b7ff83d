"""Pressing Tab in real shells."""

import os
import re
import shutil
from pathlib import Path

import pytest

from harness import SOURCE_DIR, start, utrace, utrace_path, wait_until_blocked_in
from harness.terminal import Terminal

SHELLS = {
    "bash": (["bash", "--norc"], ". ./utrace.bash"),
    "bash-completion": (
        ["bash", "--norc"],
        ". /usr/share/bash-completion/bash_completion; . ./utrace.bash",
    ),
    "zsh": (["zsh", "-f"], "bindkey -e; fpath+=$PWD; autoload compinit; compinit -uD"),
}
COMPLETIONS = {
    "--flameg\tx": "--flamegraph=x",
    "--kill-o\tx": "--kill-on-exit x",
    "-e trace=read,getpp\t": "-e trace=read,getppid",
    "-fe %proc\t": "-fe %process",
    "-e inj\tmincor\t": "-e inject=mincore",
    "--signals=SIGWIN\t": "--signals=SIGWINCH",
    "--replay=a-rec\t": "--replay=a-recording",
    "-ffo a-rec\t": "-ffo a-recording",
    "-u nobod\t": "-u nobody",
    "-s 9 --trace=read sha256su\t": "-s 9 --trace=read sha256sum",
    "--trace=read -- cat a-rec\t": "--trace=read -- cat a-recording",
}


@pytest.mark.parametrize("name", SHELLS)
def test_tab(name):
    command, setup = SHELLS[name]
    if not shutil.which(command[0]):
        pytest.skip(f"{name} is missing: run 'build-aux/setup test'")
    shutil.copy(SOURCE_DIR / "src/cli/completion.bash", "utrace.bash")
    shutil.copy(SOURCE_DIR / "src/cli/completion.zsh", "_utrace")
    os.symlink(utrace_path(), "utrace")
    Path("a-recording").touch()
    target = start("cat")
    wait_until_blocked_in(target.pid, "read")
    shell = Terminal(*command, TERM="vt100")
    shell.type(f"PATH=$PWD:$PATH; {setup}\n")

    # A space follows only a word that was recognised.
    for typed, completed in (COMPLETIONS | {f"-p {target.pid}\tx": f"-p {target.pid} x"}).items():
        shell.type(f"utrace {typed}\x01echo $((6 * 7)) \x05 end\n")
        assert re.findall(r"42 utrace (.*) end", shell.expect(r"42 utrace .* end")) == [completed]


def test_a_name_cannot_steer_the_terminal():
    os.symlink("/bin/cat", "\033[2Jcat")
    target = start("./\033[2Jcat")
    wait_until_blocked_in(target.pid, "read")
    assert f"\n{target.pid}\t?[2Jcat\n" in utrace("--complete", "-p", "").check().stdout
