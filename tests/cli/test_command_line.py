"""Mistakes, warnings, abbreviations and help."""

import os
import re
import shlex

import pytest

from harness import SOURCE_DIR, leftovers, run, strace, utrace, utrace_path


def as_strace(*arguments, **options):
    if not os.path.lexists("strace"):
        os.symlink(utrace_path(), "strace")
    return run("strace", *arguments, executable="./strace", **options)


def strace_under_its_name(*arguments):
    return run("strace", *arguments, executable=strace.path())


MISTAKES = """
    ;-j;--nonesuch;-e;--output;--help=x;--s true;--t true;--a true;nonesuch;./nonesuch;''
    -e foo true;-e trace= true;-e trace=! true;-e foo=bar true;-e 9999 true;-e /zzz true
    -e /[ true;-e brk@16 true;-e none,brk true;-e BRK true;-e signal=foo true;-e signal=256 true
    -e status=foo true;-e quiet=foo true;-e read=x true;-e fd=-1 true;-e decode-fds=foo true
    -e decode-pids=foo true;-e namespace=foo true;-p x;-p 0;-p 1x;-o /missing/x true
    -s x true;-s -1 true;-s 1073741824 true;-a x true;-X foo true;-O x true;-I 5 true;-I foo true
    -b foo true;--syscall-limit=0 true;--color=foo true;--tips=foo true;--timestamps=foo true
    --relative-timestamps=x true;--syscall-times=x true;--strings-in-hex=foo true
    --daemonize=foo true;-DDDD true;-D --daemonize true;-q --quiet=exit true;-y --decode-fds true
    -t --timestamps true;-x --strings-in-hex true;-f --follow-forks true;-c -C true;-w true
    -U calls true;-c -U foo true;-c -U calls,calls true;-S foo true;-ff -c -o x true
    -ff -o '|cat' true;-D -p 4194304;--argv0=x -p 4194304;--kill-on-exit -p 4194304;-p 4194304
    -e inject=access true;-e inject=access:error=0 true;-e inject=access:retval=1:error=1 true
    -e inject=access:error=1:when=3..2 true;-e inject=access:error=1:syscall=read true
    -e inject=foo:error=1 true;-e inject=access:poke_enter=@arg8=00 true
    -e inject=access:delay_enter=x true;-e fault=access:retval=1 true;-u nobody true
"""


@pytest.mark.parametrize("line", [part.strip() for part in re.split(r"[;\n]", MISTAKES.strip())])
def test_mistake_gets_straces_message_and_status_1(line):
    ours = as_strace(*shlex.split(line)).check(1)
    assert re.fullmatch(r"strace: .+\n(Try 'strace -h' for more information\.\n)?", ours.stderr)
    assert not leftovers()

    def sorted_words(result):
        """The order of an abbreviation's possibilities is free."""
        return sorted(result.stderr.split()) if "ambiguous" in result.stderr else result.stderr

    assert sorted_words(ours) == sorted_words(strace_under_its_name(*shlex.split(line)))


@pytest.mark.parametrize(
    "line",
    [
        "-c -i -n -N -r -t -T -y",
        "-S calls",
        "-A",
        "--output-separately",
        "-z -Z",
        "-F",
        "-F -f",
        "-f --seccomp-bpf -b execve",
        "-f --seccomp-bpf --syscall-limit=3",
        "-P /bin/../etc",
        "-e inject=access:retval=-5",
        "-e inject=access:retval=0x100000000",
        "-e inject=access:retval=0xfffffffe",
        "-p 4194304",
    ],
)
def test_warning_is_straces(line):
    arguments = [*line.split(), "-e", "none", "true"]
    ours = as_strace(*arguments).check()
    assert ours.stderr.startswith("strace: ")
    assert ours.stderr == strace_under_its_name(*arguments).stderr


def test_program_that_cannot_run():
    result = as_strace("/etc/passwd").check(1)
    assert re.fullmatch(
        r'execve\("/etc/passwd".* = -1 EACCES .*\n'
        r"strace: exec: Permission denied\n\+\+\+ exited with 1 \+\+\+\n",
        result.stderr,
    )


@pytest.mark.parametrize(
    "line",
    [
        "--replay=x true",
        "--replay=missing",
        "--record=/missing/x true",
        "-ff -o /missing/x true",
        "--json -e read=0 true",
    ],
)
def test_our_own_refusals(line):
    assert len(utrace(*line.split()).check(1).stderr.splitlines()) in (1, 2)


def test_old_kernel_gets_a_clear_message():
    result = run("setarch", "--uname-2.6", utrace_path(), "true").check(1)
    assert "Linux 5.3 or later is needed" in result.stderr


def long_options_in(text):
    return set(re.findall(r"--([a-z][a-z0-9-]+)", text))


def test_every_abbreviation_that_strace_takes_is_taken():
    """With "=?", a word that names one option gets some other complaint than these two."""

    def is_taken(tracer, prefix):
        return not re.search("ambiguous|unrecognized", tracer(f"--{prefix}=?").stderr)

    names = long_options_in(strace("-h").stdout)
    ours = long_options_in(utrace("-h").stdout) - names
    # Only our own options can change what a prefix means.
    prefixes = {name[:length] for name in ours for length in range(1, len(name))} | names
    assert [p for p in sorted(prefixes) if is_taken(strace, p) and not is_taken(utrace, p)] == []
    assert "HOME=" in utrace("--no", "-e", "execve", "true", env={"HOME": "/"}).check().stderr


def test_version():
    assert utrace("-V").check().stdout.startswith("utrace -- version ")
    first, second = as_strace("-V").check().stdout.splitlines()
    assert first == "strace -- version 7.2"
    assert re.search(r"utrace \d", second)


def test_manual_has_every_option_of_help():
    help_text = utrace("--help").check().stdout
    manual = (SOURCE_DIR / "doc/utrace.1").read_text().replace("\\-", "-")
    assert max(map(len, help_text.splitlines())) <= 100
    assert long_options_in(help_text) - long_options_in(manual) == set()
