"""-u leaves the program nothing of root's, and nothing of utrace's."""

import os
import re
import shutil
from pathlib import Path

import pytest

from harness import (
    build_probe,
    children_of,
    leftovers,
    read_text,
    run,
    start_utrace,
    status_field,
    strace,
    tracer_of,
    utrace,
    utrace_path,
    wait_until,
)

NOBODY = "65534"
KEEP = ["--inh-caps=+net_raw,+dac_override", "--ambient-caps=+net_raw,+dac_override"]
STARTS = {
    "groups": ["--groups=0,4"],
    "ambient": KEEP,
    "no-fixup": [*KEEP, "--securebits=+no_setuid_fixup"],
    "locked": [*KEEP, "--securebits=+no_setuid_fixup,+no_setuid_fixup_locked,+keep_caps_locked"],
    "no-sys-admin": ["--bounding-set=-sys_admin"],
}
LAYOUTS = {"plain": [], "filter": ["-e", "chdir"], "daemon": ["-D"]}

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def status_under(start, tracer, *options, cat="cat"):
    command = [tracer, "-o", "/dev/null", *options, cat, "/proc/self/status"]
    status = run("setpriv", *start, *command, root=True).check().stdout
    fields = re.findall(r"^([UG]id|Groups|Cap...|NoNewPrivs):(.*)", status, re.MULTILINE)
    return {key: value.split() for key, value in fields}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("start", STARTS)
def test_nothing_is_kept(start, layout):
    for user, groups in [("nobody", [NOBODY]), (f"{NOBODY}:{NOBODY}", [])]:
        status = status_under(STARTS[start], utrace_path(), "-u", user, *LAYOUTS[layout])
        assert status["Uid"] == status["Gid"] == [NOBODY] * 4
        assert status["Groups"] == groups
        assert {status[f"Cap{name}"][0] for name in ["Inh", "Prm", "Eff", "Amb"]} == {"0" * 16}


def test_changing_user_takes_capabilities_away_again():
    command = [utrace_path(), "-u", "nobody", "-o", "/dev/null", "setpriv", "--dump"]
    result = run("setpriv", *STARTS["no-fixup"], *command, root=True).check()
    assert "Securebits: [none]" in result.stdout


def setuid_copy(program):
    copy = Path(shutil.copy(shutil.which(program), ".")).resolve()
    os.chown(copy, 0, int(NOBODY))
    copy.chmod(0o4750)
    return copy


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("start", ["groups", "no-sys-admin"])
def test_setuid_program_is_as_under_strace(start, layout):
    options, cat = ["-u", "nobody", *LAYOUTS[layout]], setuid_copy("cat")
    ours = status_under(STARTS[start], utrace_path(), *options, cat=cat)
    assert ours == status_under(STARTS[start], strace.path(), *options, cat=cat)
    assert ours["Uid"] == [NOBODY, "0", "0", "0"]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_no_descriptor_is_inherited(layout):
    outputs = ["-o", "|cat >log", "--record=a", "--folded=b", "--flamegraph=c", "--timeline=d"]
    features = ["-f", "-k", "--debuginfod", "--locks", "--sched", "--usdt=*:*", *LAYOUTS[layout]]
    # With no such server, nothing is fetched, but the process that would fetch is started.
    servers = {"DEBUGINFOD_URLS": Path("none").resolve().as_uri(), "HOME": os.getcwd()}
    command = ["-u", "nobody", *outputs, *features, "ls", "/proc/self/fd"]
    result = utrace(*command, root=True, env=servers).check()
    assert result.stdout == run("ls", "/proc/self/fd").stdout


def assert_out_of_reach(pid):
    assert run("kill", "-0", pid).status != 0
    assert "Permission denied" in run("ls", f"/proc/{pid}/fd").stderr
    assert "Permission denied" in run("cat", f"/proc/{pid}/mem").stderr


def test_our_processes_are_out_of_the_programs_reach():
    loader = Path(shutil.copy(build_probe("stack_loader"), ".")).resolve()
    run("objcopy", "--redefine-sym", "main=_Z4mainv", loader, root=True).check()
    tracer = start_utrace("-u", "nobody", "-k", "-e", "write", loader, "await", root=True)
    tracer.wait_for_stderr(r"main\(\)")
    started = [*leftovers(), *children_of(tracer.pid)]
    ours = [pid for pid in started if status_field(pid, "Name") == "utrace"]
    assert len(ours) == 3  # The front, the tracer and the demangler.
    for pid in ours:
        assert_out_of_reach(pid)


def test_lingering_tracer_keeps_nothing_and_does_no_favors():
    """Asking to debug a hidden process makes utrace let go of it, but not of a setuid one."""
    ask = f"import ctypes, sys; ctypes.CDLL(None).ptrace({0x4206}, int(sys.argv[1]), 0, 0)"
    script = f"""{setuid_copy("sleep")} 600 & echo $! >pid
        until grep -q '^Uid:.65534.0' /proc/$!/status; do :; done
        python3 -c '{ask}' $!"""
    utrace("-u", "nobody", "--seccomp-bpf", "-e", "chdir", "sh", "-c", script, root=True).check()
    sleeper = int(read_text("pid"))
    lingering = tracer_of(sleeper)
    assert lingering and int(status_field(sleeper, "Seccomp_filters")) == 1
    descriptors = Path(f"/proc/{lingering}/fd")
    # It closes its pipe to the front process just after it has let that return.
    wait_until(lambda: len(list(descriptors.iterdir())) <= 3, "it to close its descriptors")
    assert {os.readlink(fd) for fd in descriptors.iterdir()} == {"/dev/null"}
    assert_out_of_reach(lingering)
