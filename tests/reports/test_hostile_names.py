"""No name that a program chooses can steer a terminal or forge a line, in any output."""

import os
import re
from pathlib import Path

import pytest

from harness import (
    build_probe,
    compare_with_strace,
    give_to_user,
    parse_json_lines,
    start,
    threads_of,
    utrace,
    wait_until,
    wait_until_blocked_in,
)
from harness.markers import SDT_FLAGS

# ESC, CR, DEL, CSI as a character and as a byte, and a newline, all within a thread name.
NAME = b'Zq\x1b[\r\x7f\xc2\x9b\x9b\nFAKE\xe2\x80\xa8\a\b<&"\\'
CALL = b'FAKE("/x") = 0 /* '
# What a terminal obeys, or a reader takes for the end of a line.
CONTROL = re.compile("[\0-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029]")
COLOR = re.compile("\033\\[[0-9;]*m")

# Options, and a pattern for a place where the output must have one of the names.
MODES = [
    ("-v -s99", r'mkdir\("Zq'),
    ("-yy", r'UNIX:\[.*,@"Zq'),
    ("-y -x", r"AT_FDCWD<.*5a\\x71"),
    ("-y --strings-in-hex=non-ascii-chars", "AT_FDCWD<.*Zq"),
    ("-Y", r"\d+<Zq"),
    ("-yy -Y -k --color=always", "Zq"),
    ("--write=all --read=all", r"Zq\.\["),
    ("-k", r"\(jitZq"),
    ("--stack-trace=inline", r"\(Zq.*Zq.*\(inlined\)"),
    ("-c -kk", "Zq"),
    ("--locks", r"mutex Zq.*\.Zq"),
    ("--locks -c -k", r"Zq.*\.Zq"),
    ("--sched -c", "Zq"),
    ("--usdt=*:*(str) -k", r'Zq.*:Zq.*\("Zq'),
    ("--usdt=*:* -c -k", "Zq.*:Zq"),
    ("--page-faults -k", "page fault at .* in /.*Zq"),
    ("--page-faults --sample -c -k", "Zq"),
    ("--sample -k", "cpu sample in .*Zq"),
    ("--slowest=999 -c -y -k", "Zq"),
    ("--summary-by=thread", "Zq"),
    ("--summary-by=process", "Zq"),
    ("--summary-by=file", "Zq"),
    ("--usdt=*:* -e all --folded=-", ";Zq"),
    ("--usdt=*:* -e all --flamegraph=-", "Zq"),
    ("--usdt=*:* -e all --locks --sched --page-faults --sample -k --timeline=-", "Zq"),
]
JSON_MODES = [
    "-e all -yy -Y -v --stack-trace=inline --locks --usdt=*:*(str) --slowest",
    "-e all -c -k --locks --sched --usdt=*:*",
    "--page-faults --sample -k",
    "--summary-by=thread",
    "--summary-by=file",
]
RECORD_ALL = "-f -e all -yy -Y -v -s99 --write=all --read=all --stack-trace=inline --locks --sched"


def plant(contents, word, name):
    """Keeps the length, and the digit that tells one word from another."""
    return re.sub(word + rb"_(?=\d)", lambda match: name.ljust(len(match[0]), b"_"), contents)


@pytest.fixture
def program():
    contents = build_probe("hostile_names", *SDT_FLAGS).read_bytes()
    contents = plant(contents, b"PLANTED_NAME_GOES_HERE", NAME)
    path = Path(os.fsdecode(NAME + b".exe")).resolve()
    path.write_bytes(plant(contents, b"PLANTED_CALL_GOES_HERE", CALL))
    path.chmod(0o755)
    give_to_user(path)
    return [path, os.fsdecode(NAME)]


def output_of(*arguments, status=0):
    """All that utrace writes, which must be harmless."""
    with open("output", "wb") as output:
        utrace(*arguments, stdout=output, stderr=output).check(status)
    text = Path("output").read_bytes().decode()
    if "--color=always" in arguments:
        text = COLOR.sub("", text)
    # The style sheet and script of a flame graph are ours, and have tabs.
    text = re.sub(r"<(style|script)\b.*?</\1>", "", text, flags=re.DOTALL)
    assert not CONTROL.findall(text), arguments
    assert not re.findall(r"^(?:\[pid[^]]*\] )?FAKE(?!\\050).*", text, re.MULTILINE), arguments
    return text


def record(program, name="recording"):
    activities = ["--usdt=*:*(str)", "--page-faults", "--sample"]
    output_of(*RECORD_ALL.split(), *activities, f"--record={name}", *program)
    return f"--replay={name}"


@pytest.mark.parametrize("is_live", [True, False], ids=["live", "replayed"])
def test_every_mode(program, is_live):
    source = ["-f", *program] if is_live else ["-f", record(program)]
    for options, place in MODES:
        assert re.search(place, output_of(*options.split(), *source)), options
    for options in JSON_MODES:
        text = output_of("--json", *options.split(), *source)
        assert parse_json_lines(text) and r"Zq\u001b[\r\u007f\u009b\uf79b" in text, options


@pytest.mark.parametrize("form", [[], ["--json"]], ids=["text", "json"])
def test_reports_on_a_process_a_file_and_two_runs(program, form):
    old, new = record(program, "old"), record([*program, "fail"], "new")
    assert "Zq" in output_of(*form, old.replace("replay", "diff"), new, "-k", status=1)
    assert "Zq" in output_of(*form, f"--usdt-list={program[0]}")

    target = start(*program, "hang")
    wait_until(lambda: len(threads_of(target.pid)) == 2, "the second thread")
    for thread in threads_of(target.pid):
        wait_until_blocked_in(thread, "futex")
    assert "Zq" in output_of(*form, f"--usdt-list={target.pid}")
    assert "Zq" in output_of(*form, "--hang", "-yy", "--stack-trace=inline", "-p", target.pid)


def test_messages(program):
    contents = bytearray(program[0].read_bytes())
    contents[contents.index(b"stapsdt\0", contents.index(b"\3\0\0\0stapsdt"))] = ord("x")
    program[0].write_bytes(contents)
    assert re.search("Zq.*malformed", output_of("--usdt=*:*", "-e", "none", *program))
    assert re.search("Zq.*malformed", output_of(f"--usdt-list={program[0]}", status=1))


def test_names_are_spelled_as_by_strace(program):
    calls = "mkdir,chdir,unlink,write,getcwd,memfd_create"
    compare_with_strace(["-y", "-s99", "-e", calls, "-e", "signal=none"], program)
    compare_with_strace(["-Y", "-e", "getpid,prctl", "-e", "signal=none"], program)
