"""Each option's effect on the trace, against strace."""

import json
import os
import re

import pytest

from harness import (
    ABIS,
    Scenario,
    build_probe,
    check_decoding,
    check_replay,
    compare_with_strace,
    read_text,
    run,
    strace,
    strace_with_i386,
    utrace,
    utrace_path,
)

PROGRAM = ["sh", "-c", "trap : USR1; kill -USR1 $$; cd /missing; echo hi; exec cat /etc/passwd"]


@pytest.mark.parametrize(
    "options",
    [
        "-e trace=%file",
        "-e !%memory,%desc",
        "-e /^open,?nonesuch,stat64,3,write@64,read@32",
        "-etrace=%process,chdir -z -f -s2097152",
        "-Z",
        "-e status=unfinished,failed",
        "-e signal=none",
        "--signal=!usr1,CHLD",
        "-e signal=10 -e none",
        "-s 0",
        "-s 3 -v",
        "-q",
        "-qq",
        "-qqq",
        "--quiet=exit",
        "-a 0",
        "-a 70 -n -i",
        "-N",
        "-x -s 99",
        "-xx",
        "--strings-in-hex=non-ascii-chars",
        "-X raw",
        "-X verbose",
        "-y",
        "-yyy -e !ioctl",
        "-Y -f",
        "--always-show-pid",
        "-f -e raw=all",
        "-e raw=openat,close",
        "-e verbose=!newfstatat,execve,prlimit64",
        "-e abbrev=!newfstatat",
        "-P /etc/passwd",
        "-P /etc/../etc/ld.so.cache -P /missing",
        "--trace-fds=1",
        "-e fd=!3 -P /missing",
        "-E A=1 -E TZ -E LC_ALL=POSIX -v -e execve",
        "--argv0=other -e execve",
        "-b execve",
        "--syscall-limit=5",
        "-F",
        "--follow --no-ab --string-l 4 --abs=none",
        "-f --seccomp-bpf -e chdir",
    ],
)
def test_option_equals_strace(options):
    # The first execve is made by the tracer's own code, with its addresses and under its name.
    masks = [r"^\[ *59\] \[(\w+)\]", r"execve\(.*?(0x\w+(?:, 0x\w+)+)\)", r"<([su]trace)>"]
    command = ["true"] if options.startswith(("--syscall-limit", "-Y")) else PROGRAM
    compare_with_strace(options.split(), command, masks=masks)


def shape(text):
    """Times differ between runs, but their form and the columns must not."""
    return re.sub(r"\d", "0", text)


@pytest.mark.parametrize(
    "options",
    [
        "-t",
        "-tt",
        "-ttt",
        "-r",
        "-T",
        "-fttT",
        "-t -r",
        "--timestamps=unix,ns",
        "--absolute-timestamps=precision:ms",
        "--timestamps=format:unix",
        "--relative-timestamps=ms",
        "--relative-timestamps=s --syscall-times=ns",
        "--syscall-times=s",
    ],
)
def test_times_have_straces_form(options):
    arguments = [*options.split(), "-e", "chdir,exit_group", "sh", "-c", "cd /"]
    ours = utrace(*arguments).check().stderr
    assert re.search(r"^[ \d].* chdir|<\d[\d.]*>$", ours, re.M)
    assert shape(ours) == shape(strace(*arguments).stderr)


def test_times_are_true():
    before = float(run("date", "+%s.%N").stdout)
    trace = utrace("-ttt", "-T", "-e", "clock_nanosleep", "sleep", "0.05").stderr
    after = float(run("date", "+%s.%N").stdout)
    start, spent = map(float, re.match(r"([\d.]+) .* <([\d.]+)>", trace).groups())
    assert spent >= 0.05
    assert before <= start <= start + spent <= after


@pytest.mark.parametrize(
    "options",
    [
        "-c -S name",
        "-c -S calls -f",
        "-c -w -S errors",
        "-C -S none -e chdir",
        "-c -Z -S name",
        "-c -S name -w -O 1s",
        "-c -S name -U name,calls",
        "-c -S name -U errors,min-time,longest,wall-total,wall-min,wall-max,wall-avg",
    ],
)
def test_summary_equals_strace(options):
    masks = [r"^ *\d+\.\d\d +\d\.\d{6} +\d+ ", r" \d\.\d{6}(?: +\d\.\d{6})+ +\d+ "]
    trace = compare_with_strace(options.split(), PROGRAM, masks=masks)
    assert any(
        line.endswith("total") or line.startswith("total") for line in trace.streams["trace"]
    )


def test_summary_adds_up_and_is_sorted_by_time():
    rows = utrace("-c", "-w", "sleep", "0.05").check().stderr.splitlines()[2:]
    seconds = [float(row.split()[1]) for row in rows[:-2]]
    assert rows[0].endswith(" clock_nanosleep")
    assert seconds == sorted(seconds, reverse=True)
    assert seconds[0] >= 0.05
    assert float(rows[-1].split()[1]) == pytest.approx(sum(seconds), abs=1e-4)


def test_summary_counts_system_time_and_not_sleep():
    script = "sleep 0.3; exec dd if=/dev/zero of=/dev/null bs=64M count=20 status=none"
    rows = utrace("-f", "-q", "-c", "sh", "-c", script).check().stderr.splitlines()
    assert rows[2].endswith(" read")


def test_summary_has_a_table_for_each_personality():
    arguments = ["-c", "-U", "calls", "-S", "name", "-e", "execve,chdir"]
    command = [build_probe("under_filter", abi="i386"), "family"]
    trace = compare_with_strace(arguments, command)
    assert "System call usage summary for 32 bit mode:" in trace.streams["trace"]


@pytest.mark.parametrize(
    "rule",
    [
        "inject=chdir:error=EPERM",
        "inject=chdir:error=4000",
        "inject=chdir:retval=0",
        "inject=chdir:retval=3:syscall=getpid",
        "inject=chdir:signal=USR1",
        "inject=chdir:error=enospc:when=2",
        "inject=chdir:error=EIO:when=2+",
        "inject=chdir:error=EIO:when=1+2",
        "inject=chdir:error=EIO:when=2..3",
        "inject=chdir:error=EIO:when=1..4+3",
        "inject=chdir:delay_enter=1:delay_exit=0.5ms",
        "inject=chdir:poke_enter=@arg1=2f757372",
        "inject=read:poke_exit=@arg2=7f454c46:when=1",
        "fault=chdir",
        "fault=%file:error=EACCES:when=3",
    ],
)
def test_tampering_equals_strace(rule):
    script = "trap 'echo caught' USR1; for i in 1 2 3 4 5; do cd /tmp; echo $? $(pwd -P); done"
    options = ["-e", "chdir,read", "-e", "signal=USR1", "-e", rule]
    trace = compare_with_strace(options, ["sh", "-c", script], racy=r"^read\(3, (?!.*ELF)")
    assert re.search("INJECTED|DELAYED|SIGUSR1", "".join(trace.streams["trace"]))


def test_injection_by_relative_path():
    options = ["--quiet=all", "-P", "data/x", "-e", "inject=openat:error=EIO"]

    def prepare(folder):
        (folder / "data").mkdir()
        (folder / "data/x").write_text("x")

    trace = compare_with_strace(options, ["cat", "data/x"], prepare=prepare)
    assert "Input/output error" in trace.streams["stderr"][0]


def test_delay_lasts_and_holds_up_nobody_else():
    trace = utrace("-T", "-e", "chdir", "-e", "inject=chdir:delay_enter=50ms", "sh", "-c", "cd /")
    assert float(re.search(r"\(DELAYED\) <([\d.]+)>", trace.stderr)[1]) >= 0.05

    script = "(cd /) & until grep -q chdir log; do :; done; echo passed; kill -9 $!"
    options = ["-f", "-o", "log", "-e", "chdir", "-e", "inject=chdir:delay_enter=1000s"]
    assert utrace(*options, "sh", "-c", script).check().stdout == "passed\n"


@pytest.mark.parametrize("details", ["all", "socket", "dev", "eventfd,pidfd,signalfd", "!path"])
def test_descriptor_details(details):
    expect = ["<TCP:[127.0.0.1:", "</dev/null<char 1:3>>", "<signalfd:[INT USR1]>"]
    check_decoding(
        "descriptor_kinds",
        trace="fchdir,kcmp,pidfd_getfd",
        variants=[[f"--decode-fds={details}"]],
        expect=expect if details == "all" else [],
        masks=[r"eventfd-id=(\d+)", r"^kcmp.* = (\d)$", r"(?<=[:>\[])\d{4,}", r"@/dev/pts/(\d+)"],
    )


@pytest.mark.parametrize("abi", ABIS)
def test_dumps(abi):
    options = ["-e", "read=11", "-e", "write=10"]
    command = [build_probe("transfers", abi=abi)]
    assert " * 40 bytes in buffer 1\n | 00000  81 82 " in check_replay(Scenario(command), options)
    compare_with_strace(
        options,
        command,
        reference=strace_with_i386 if abi == "i386" else strace,
        masks=[r"^\w+\((.*)"] if abi == "i386" else [],
    )


@pytest.mark.parametrize(
    "options", ["-Y", "--pidns-translation", "--decode-pids=all -e namespace=new"]
)
def test_pid_details(options):
    calls = "kill,getpid,getpgrp,unshare,clone"
    trace = compare_with_strace(
        ["-ff", "-e", calls, "-e", "signal=none", *options.split()],
        [build_probe("pid_namespace")],
        masks=[r":\[(\d+)\]"],
    )
    text = "".join(line for lines in trace.streams.values() for line in lines)
    assert ("<a\\74b\\76 c>" in text) == (options != "--pidns-translation")
    assert ("in strace's PID NS" in text) == (options != "-Y")


@pytest.mark.parametrize("abi", ABIS)
@pytest.mark.parametrize("option", ["-P/dev/full", "--trace-fds=77"])
def test_the_arguments_that_filters_look_at_are_straces(option, abi):
    def selected(tracer):
        probe = build_probe("operand_sweep", abi=abi, static=True)
        tracer("-qq", "-o", "log", "-e", "raw=all", option, probe).check()
        calls = re.findall(r"^(\w+)\((.*)\) += -1 EDOM", read_text("log"), re.M)
        return {
            (name, index, "fd" if value == "0x4d" else "path")
            for name, arguments in calls
            for index, value in enumerate(arguments.split(", "))
            if value not in ("0", "")
        }

    ours = selected(utrace)
    assert ("dup2", 1, "fd") in ours
    # strace also looks at getcwd's unwritten buffer, and at calls that take no such argument.
    pointless = {"getcwd", "getpmsg", "putpmsg", "socketcall"}
    assert sorted(o for o in ours ^ selected(strace) if o[0] not in pointless) == []


def test_output_to_a_command_is_complete_when_utrace_returns():
    for calls in [], ["-e", "exit_group"]:
        result = utrace(*calls, "-o", "|tail -n 1 | tr a-z A-Z", "true").check()
        assert result.stdout == "+++ EXITED WITH 0 +++\n"


def test_append():
    for _ in range(2):
        utrace("-A", "-o", "log", "-e", "none", "true").check()
    assert read_text("log") == "+++ exited with 0 +++\n" * 2


def test_daemonized_tracer_appends_to_a_fifo():
    options = "--daemonize=grandchild --kill-on-exit -A -o fifo -e chdir"
    script = f'mkfifo fifo; "$0" {options} sh -c "cd /" & cat fifo'
    assert 'chdir("/")' in run("sh", "-c", script, utrace_path()).check().stdout


def test_separate_files_without_o_go_to_stderr():
    script = '"$0" -f -ff -D -e chdir sh -c "(cd /); :" 2>&1 | cat'
    assert re.search(r'\[pid +\d+\] chdir\("/"\)', run("sh", "-c", script, utrace_path()).stdout)


@pytest.mark.parametrize("user", ["nobody", "65534:65534"])
def test_user(user):
    if os.geteuid() != 0:
        assert "must be root" in utrace("-u", user, "true").check(1).stderr
        return
    show = ["grep", "-E", "^(Uid|Gid|CapEff|CapPrm|NoNewPrivs)", "/proc/self/status"]
    result = utrace("-u", user, "-e", "none", *show, root=True).check()
    assert set(re.findall(r"\b\d+\b", result.stdout)) == {"65534", "0" * 16, "0"}


def test_tips_and_debug():
    assert utrace("--tips=2").check().stderr.startswith("Tip: -Z ")
    assert "\n     utrace " in utrace("--tips=id:2,full", "-e", "none", "true").check().stderr
    assert "Tip" not in utrace("--tips", "--tips=none", "-e", "none", "true").check().stderr
    assert re.search(r": \d+: call entry\n", utrace("-d", "-o", "log", "true").check().stderr)


def test_json_describes_calls_signals_exits_and_summary_rows():
    utrace("--json", "-C", "-k", "-Y", "-o", "log", "-e", "chdir,kill", *PROGRAM).check()
    events = [json.loads(line) for line in read_text("log").splitlines()]
    kinds = [event["type"] for event in events]
    assert kinds == ["syscall", "signal", "syscall", "exit", "summary", "summary"]
    assert events[1]["name"] == "SIGUSR1"
    assert events[1]["info"]["si_pid"] == events[1]["pid"]
    assert events[2]["args"] == {"path": "/missing"}
    assert (events[2]["errno"], events[2]["comm"]) == ("ENOENT", "sh")
    assert events[2]["stack"][0]["symbol"].endswith("chdir")
    assert events[3]["status"] == 0
    assert {row["name"]: row["errors"] for row in events[4:]} == {"chdir": 1, "kill": 0}


def test_last_line_has_the_name_from_an_execve_that_was_not_shown():
    utrace("-f", "-Y", "-o", "log", "-e", "chdir", "true").check()
    assert re.fullmatch(r"\d+<true> \+\+\+ exited with 0 \+\+\+\n", read_text("log"))


def test_color_takes_the_next_word_and_namespace_does_not():
    result = utrace("--color", "never", "--namespace", "-e", "chdir", "true").check()
    assert result.stderr == "+++ exited with 0 +++\n"
