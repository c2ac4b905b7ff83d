"""The calls that between them use each part of the decoder."""

import pytest

from harness import ABIS, VARIANTS, check_decoding, strace, strace_with_i386

STYLES = [["-X", "raw", "-x"], ["-X", "verbose", "-xx", "-v"], ["-N"]]

# Each group of the probe: the calls that it makes, and a piece of the trace.
GROUPS = {
    "getsockname": ("getsockname", '{sa_family=AF_UNIX, sun_path="so"}, [4 => 9]) = 0'),
    "nanosleep": ("nanosleep", "nanosleep({tv_sec=0, tv_nsec=1}, 0x"),
    "futex": ("futex", "FUTEX_OP_ADD<<28|0x1<<12|FUTEX_OP_CMP_NE<<24|0x1)"),
    "recvmsg": ("recvmsg", "cmsg_level=SOL_SOCKET, cmsg_type=SCM_RIGHTS, cmsg_data=["),
    "clone3": ("clone3", "stack=NULL, stack_size=0} => {pidfd=["),
    "stat": ("?newfstatat,?stat64", "{st_mode=S_IFCHR|0666, st_rdev=makedev(0x1, 0x3), ...}"),
    "files": ("openat,read,write,close", '"a<b>\\"\\n\\3771", O_RDWR|O_CREAT, 0640) = '),
    "mmap": ("?mmap,?mmap2", "MAP_FILE|1<<MAP_HUGE_SHIFT, -1, 0x1a"),
    "execve": ("execve", "/* 3 vars, unterminated */"),
    "signals": ("exit_group", "{si_signo=SIGSEGV, si_code=SEGV_MAPERR, si_addr=0x1ffff000}"),
}

# The reference build of strace 7.2 does not decode these groups' structs on i386.
NEED_OLDER_STRACE = {"recvmsg", "stat"}
# It also knows a flag of recvmsg that the older one does not.
NEWER_FLAGS = r"recvmsg\(-1, NULL, (.*)\) +="


@pytest.mark.parametrize("abi", ABIS)
@pytest.mark.parametrize("group", GROUPS)
def test_hard_calls_match_strace(group, abi):
    calls, expected = GROUPS[group]
    is_older = abi == "i386" and group in NEED_OLDER_STRACE
    check_decoding(
        "hard_calls",
        group,
        abi=abi,
        trace=calls,
        expect=[expected],
        variants=VARIANTS if is_older else VARIANTS + STYLES,
        reference=strace_with_i386 if is_older else strace,
        masks=(NEWER_FLAGS,) if is_older else (),
    )
