"""Processes, signals, clocks, futexes and resources."""

import pytest

from harness import ABIS, NATIVE, check_decoding, strace_with_i386

each_abi = pytest.mark.parametrize("abi", ABIS)

# Every option that changes how values print, in few runs.
VARIANTS = [[], ["-v", "-y", "-X", "verbose"], ["-s", "5", "-xx", "-N", "-X", "raw"]]

CLOCK_CALLS = "/clock|time|nanosleep|alarm|rlimit|rusage"
SIGNAL_CALLS = "/sig|kill|pause|etmask"
FUTEX_CALLS = "/futex|robust_list"
PROCESS_CALLS = (
    "/^(clone3?|v?fork|execve(at)?|exit|wait(4|id|pid)|get(ppid|tid|pgrp|pgid|sid)|set(sid|pgid|ns)"
    "|set_tid_address|pidfd_(open|getfd)|kcmp|personality|get_thread_area|modify_ldt|rseq.*"
    "|unshare|listns)$"
)

# The calls whose i386 structs only Debian's strace decodes.
I386_STRUCTS = (
    "s?time|[gs]ettimeofday|[gs]etitimer|timer_create|getrusage|times|wait4|waitid"
    "|rt_(?:tg)?sigqueueinfo|sigaltstack"
)

# With -N, strace repeats the argument's name in these two.
REPEATED_NAMES = [r"^(?:times\(buf|get_thread_area\(u_info)=(.*)"]


def check_injected(probe, calls, abi, *arguments, outcome="retval=2", masks=(), **keywords):
    """Checks PROBE against strace 7.2, while none of CALLS runs."""
    # An i386 program cannot start without its first set_thread_area.
    first_area = 2 if abi == "i386" else 1
    inject = [f"{calls}:{outcome}", f"set_thread_area:{outcome}:when={first_area}+"]
    masks = [*masks, *REPEATED_NAMES]
    if abi == "i386" and "reference" not in keywords:
        masks.append(rf"^(?:{I386_STRUCTS})\((.*)")
    keywords.setdefault("variants", VARIANTS)
    check_decoding(probe, *arguments, inject=inject, abi=abi, masks=masks, **keywords)


@each_abi
def test_clocks_timers_and_resources(abi):
    expect = [
        "time([1000000000 /* 2001-09-09T01:46:40+0000 */]) = 2 (1970-01-01T00:00:02+0000)",
        "clock_getres(CLOCK_TAI, NULL)",
        "stbcnt=0, tai=0}) = 2 (TIME_DEL)",
        "{sigev_signo=SIGALRM, sigev_notify=SIGEV_THREAD_ID, sigev_notify_thread_id=0}",
        "prlimit64(0, RLIMIT_STACK, {rlim_cur=0, rlim_max=8192*1024}, NULL)",
        "{rlim_cur=RLIM64_INFINITY, rlim_max=RLIM64_INFINITY}",
        "getrusage(RUSAGE_SELF, {ru_utime={tv_sec=0, tv_usec=0}, ru_stime={tv_sec=0, tv_usec=0}, .",
    ]
    check_injected("clock_calls", CLOCK_CALLS, abi, expect=expect)


@each_abi
def test_interrupted_sleeps_show_what_remains(abi):
    zero = "{tv_sec=0, tv_nsec=0}"
    expect = [
        f"nanosleep({zero}, {zero}) = ? ERESTART_RESTARTBLOCK",
        f"clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, {zero}, 0x",
    ]
    outcome = "error=ERESTART_RESTARTBLOCK"
    check_injected("clock_calls", CLOCK_CALLS, abi, outcome=outcome, expect=expect, variants=[[]])


@each_abi
def test_signal_calls(abi):
    expect = [
        "rt_sigaction(SIGUSR1, {sa_handler=SIG_IGN, sa_mask=[INT RT_1], sa_flags=SA_RESTART}, NULL",
        "rt_sigprocmask(SIG_SETMASK, ~[], ~[], 8)",
        "rt_sigtimedwait([USR1], {si_signo=SIGUSR1, si_code=SI_USER, si_pid=0, si_uid=0}, NULL, 8)"
        " = 2 (SIGINT)",
        "ss_flags=SS_AUTODISARM",
    ]
    if abi == "i386":
        expect += ["sgetmask() = 0x2 (mask [INT])", "= 0x2 (old mask [INT])"]
    check_injected("signal_calls", SIGNAL_CALLS, abi, expect=expect)


def test_crowded_signal_sets():
    """Not with -X verbose, where strace dies of a set this long."""
    expect = ["RT_8 RT_9], NULL", "SIG_BLOCK, ~[RT_11 RT_12"]
    variants = [[], ["-X", "raw"]]
    check_injected(
        "signal_calls", SIGNAL_CALLS, NATIVE, "crowded", expect=expect, variants=variants
    )


@each_abi
def test_action_at_the_end_of_memory(abi):
    """strace reads past the struct, and shows only its address."""
    expect = ["rt_sigaction(SIGUSR1, {sa_handler=SIG_DFL, sa_mask=[INT], sa_flags=0}, NULL, 8)"]
    check_injected(
        "signal_calls", SIGNAL_CALLS, abi, "edge", expect=expect, reference=None, variants=[[]]
    )


def test_siginfo_forms():
    expect = [
        "{si_signo=SIGFPE, si_code=FPE_INTDIV, si_addr=NULL}",
        "{si_signo=SIGIO, si_code=POLL_HUP, si_band=0, si_fd=0}",
        "si_syscall=__NR_write, si_arch=AUDIT_ARCH_X86_64}",
        "si_syscall=102 /* socketcall */, si_arch=AUDIT_ARCH_I386}",
        "si_status=SIGKILL, si_utime=123 /* 1.23 s */, si_stime=0}",
    ]
    check_decoding("siginfo_forms", expect=expect, variants=VARIANTS)


@each_abi
def test_futex_calls(abi):
    expect = [
        "futex(NULL, FUTEX_WAKE_OP, 1, 2, NULL, FUTEX_OP_ADD<<28|0<<12|FUTEX_OP_CMP_EQ<<24|0)",
        "futex_waitv([{val=0, uaddr=NULL, flags=FUTEX2_SIZE_U8|FUTEX2_PRIVATE}], 1, 0x80, NULL, C",
        "futex_wait(NULL, 0, FUTEX_BITSET_MATCH_ANY, FUTEX2_SIZE_U32, NULL,",
        "get_robust_list(-2, [NULL], [0])",
    ]
    check_injected("futex_calls", FUTEX_CALLS, abi, expect=expect)


@each_abi
@pytest.mark.parametrize("outcome", ["retval=2", "error=EPERM"])
def test_process_calls(abi, outcome):
    expect = [
        "clone(child_stack=NULL, flags=CLONE_VM|SIGCHLD)",
        "personality(PER_LINUX|ADDR_NO_RANDOMIZE)",
        "setns(0, CLONE_NEWNET)",
        "rseq({cpu_id_start=RSEQ_CPU_ID_UNINITIALIZED, cpu_id=RSEQ_CPU_ID_UNINITIALIZED, rseq_cs=N",
        "listns({size=32, ns_id=0x1, ns_type=MNT_NS|NET_NS, user_ns_id=0x1}",
    ]
    variants = [[]]
    if outcome.startswith("retval"):
        expect += [
            "[{WIFSIGNALED(s) && WTERMSIG(s) == SIGSEGV && WCOREDUMP(s)}]",
            "[{WIFSTOPPED(s) && WSTOPSIG(s) == SIGTRAP}|PTRACE_EVENT_EXEC<<16]",
        ]
        variants = VARIANTS
    check_injected(
        "process_calls", PROCESS_CALLS, abi, outcome=outcome, expect=expect, variants=variants
    )


@pytest.mark.parametrize(
    ("probe", "calls", "expected"),
    [
        ("clock_calls", CLOCK_CALLS, "gettimeofday({tv_sec=-1, tv_usec=4294967295}, {tz_minutes"),
        ("signal_calls", SIGNAL_CALLS, "{ss_sp=0xffffffff, ss_flags=SS_ONSTACK|SS_DISABLE|SS_AUTO"),
        ("process_calls", PROCESS_CALLS, "ru_stime={tv_sec=-1, tv_usec=4294967295}, ...}"),
        ("siginfo_forms", SIGNAL_CALLS, "si_syscall=__NR_socketcall, si_arch=AUDIT_ARCH_I386}"),
    ],
    ids=["clock", "signal", "process", "siginfo"],
)
def test_i386_structs(probe, calls, expected):
    masks = [
        rf"^(?!(?:{I386_STRUCTS})\()\w+\(.*",
        # It extends the sign of an unsigned clock_t.
        r"^times\(.*",
        # Its build knows other codes and fields than that of strace 7.2.
        r"^.*SIG(?:ILL, si_code=(?:0x9|ILL_BADIADDR)|BUS, si_code=BUS_MCEERR).*",
        r"^.*SIGSEGV, si_code=(?:SEGV_(?:BND|PKU|CP)ERR|0xa).*",
    ]
    keywords = {"reference": strace_with_i386, "variants": [[], ["-v"]]}
    check_injected(probe, calls, "i386", masks=masks, expect=[expected], **keywords)


@each_abi
def test_real_signals_and_children(abi):
    expect = [
        "sigreturn({mask=[HUP RT_8]})",
        "rt_sigreturn({mask=[HUP RT_8]})",
        "si_int=42, si_ptr=0x2a} ---",
        "--- SIGSEGV {si_signo=SIGSEGV, si_code=SEGV_MAPERR, si_addr=0x1ffff000} ---",
        "[{WIFEXITED(s) && WEXITSTATUS(s) == 3}]",
        "=> {pidfd=[3]}, 88)",
        "[{WIFSIGNALED(s) && WTERMSIG(s) == SIGKILL}]",
        "EINVAL (Invalid argument)",
        "si_syscall=__NR_getsid, si_arch=AUDIT_ARCH_",
    ]
    trace = "%process,%signal,modify_ldt"
    if abi == "i386":
        # Debian's strace finds the mask in an i386 signal frame.
        keywords = {"reference": strace_with_i386, "variants": [[]]}
    else:
        keywords = {"variants": [[], ["-xx", "-N", "-X", "raw"]]}
    check_decoding("process_life", trace=trace, abi=abi, expect=expect, **keywords)
