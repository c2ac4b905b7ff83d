"""Memory, scheduling, credentials, prctl, ptrace, sandboxes and the machine as a whole."""

import pytest

from harness import ABIS, NATIVE, check_decoding, strace, strace_with_i386

PLAIN = [[]]
# strace 6.1 has no -N.
OLDER_VARIANTS = [[], ["-v"], ["-s", "5"], ["-X", "verbose"]]

MEMORY = (
    "munmap,mremap,remap_file_pages,map_shadow_stack,mprotect,mseal,/^pkey_,msync,mincore,/madvise,"
    "process_mrelease,/^m(un)?lock,/^memfd_,userfaultfd,mbind,/mempolicy,migrate_pages,move_pages"
)
SCHEDULING = "/^sched_,getcpu,getpriority,setpriority,?nice,/^ioprio_,membarrier"
CREDENTIALS = "/^[gs]et(e|re|res|fs)?[ug]id,/etgroups,capget,capset"
MACHINE = (
    "uname,sethostname,setdomainname,getrandom,syslog,reboot,/^kexec_,/_module$,/^swapo,"
    "acct,iopl,ioperm,uselib,lookup_dcookie"
)
MODULES = "/^landlock_,/^lsm_"
PTRACE = "ptrace,/^process_vm_"


def check_both_outcomes(probe, *arguments, calls, result, expect, expect_failed, **keywords):
    keywords["trace"] = calls
    check_decoding(probe, *arguments, inject=f"{calls}:retval={result}", expect=expect, **keywords)
    keywords["variants"] = PLAIN
    check_decoding(
        probe, *arguments, inject=f"{calls}:error=E2BIG", expect=expect_failed, **keywords
    )


@pytest.mark.parametrize("abi", ABIS)
def test_memory(abi):
    keywords = {"trace": f"brk,mmap,{MEMORY}", "abi": abi}
    check_decoding(
        "memory_calls",
        inject=f"{MEMORY}:retval=0",
        expect=[
            "mmap(NULL, 0, PROT_READ, MAP_PRIVATE|MAP_ANONYMOUS, -1, 0x1000) = -1 EINVAL",
            "mremap(0x1ffff000, 4096, 8192, MREMAP_MAYMOVE|MREMAP_DONTUNMAP, 0x1000)",
            "mremap(0x1ffff000, 4096, 8192, MREMAP_MAYMOVE)",
            "madvise(0x1ffff000, 4096, MADV_GUARD_INSTALL)",
            "mincore(0x1ffff000, 16380, [1, 0, 1, 0])",
            "memfd_create(NULL, MFD_CLOEXEC|MFD_HUGETLB|21<<MFD_HUGE_SHIFT)",
            "mbind(0x1ffff000, 4096, MPOL_BIND|MPOL_F_STATIC_NODES, [0x000",
            "[1, -2, -5000], [1, -ENOENT, -5000], MPOL_MF_MOVE|MPOL_MF_MOVE_ALL)",
        ],
        **keywords,
    )
    # The C library cannot start if mprotect fails.
    failing = "mincore,get_mempolicy,move_pages"
    check_decoding(
        "memory_calls",
        inject=[f"{MEMORY}:retval=0", f"{failing}:error=EIO"],
        variants=PLAIN,
        expect=["mincore(0x1ffff000, 16380, 0x2"],
        **keywords,
    )


@pytest.mark.parametrize("abi", ABIS)
def test_scheduling(abi):
    check_both_outcomes(
        "sched_calls",
        calls=SCHEDULING,
        result=2,
        abi=abi,
        expect=[
            "sched_getscheduler(0) = 0x2 (SCHED_RR)",
            "sched_setscheduler(0, SCHED_RESET_ON_FORK|SCHED_FIFO, 0x1ffff000)",
            "{size=56, sched_flags=SCHED_FLAG_KEEP_PARAMS, sched_util_min=6, sched_util_max=7}",
            "sched_period=5, sched_util_min=6, sched_util_max=7, ...}",
            "sched_setaffinity(0, 129, [0 2 64 1023 ...])",
            "sched_getaffinity(0, 128, [0 2])",
            "ioprio_set(IOPRIO_WHO_PGRP, -1, IOPRIO_PRIO_VALUE(IOPRIO_CLASS_BE, 4))",
            "membarrier(MEMBARRIER_CMD_QUERY, 0) = 0x2 (MEMBARRIER_CMD_GLOBAL_EXPEDITED)",
        ],
        expect_failed=["sched_setattr(0, {size=47} => {size=47}, 0)"],
    )


@pytest.mark.parametrize("abi", ABIS)
def test_credentials(abi):
    short_ids = ["setuid(2)", "setresuid(-1, 1000, -1)", "setgroups(3, [-1, -1, 2])"]
    check_both_outcomes(
        "creds_calls",
        calls=CREDENTIALS,
        result=2,
        abi=abi,
        expect=[
            "(-1, 1000, 65535)",
            "(3, [-1, 65538, 1000])",
            "capget({version=_LINUX_CAPABILITY_VERSION_3, pid=0}, {effective=1<<CAP_CHOWN|"
            "1<<CAP_DAC_OVERRIDE|1<<CAP_MAC_OVERRIDE|1<<CAP_SYSLOG, "
            "permitted=0x100000 /* CAP_??? */, inheritable=1<<CAP_SYS_ADMIN})",
            *(short_ids if abi == "i386" else []),
        ],
        expect_failed=["capget({version=_LINUX_CAPABILITY_VERSION_3, pid=0}, 0x2"],
    )


def prctl_injections(abi, outcome):
    # The first arch_prctl of a 64-bit program sets up its thread-local storage.
    return [f"prctl:{outcome}", f"arch_prctl:{outcome}:when={2 if abi == NATIVE else 1}+"]


@pytest.mark.parametrize("abi", ABIS)
def test_prctl(abi):
    check_decoding(
        "prctl_calls",
        trace="prctl,arch_prctl",
        inject=prctl_injections(abi, "retval=1"),
        abi=abi,
        expect=[
            'prctl(PR_SET_NAME, "0123456789abcd")',
            'prctl(PR_SET_NAME, "0123456789abcde"...)',
            'prctl(PR_GET_NAME, "0123456789abcde")',
            "prctl(PR_GET_PDEATHSIG, [SIGINT])",
            "prctl(PR_GET_DUMPABLE) = 1 (SUID_DUMP_USER)",
            "prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_SYS_ADMIN, 0, 0)",
            "prctl(PR_SCHED_CORE, PR_SCHED_CORE_GET, 0, 0 /* PIDTYPE_PID */, [0x2])",
            'prctl(PR_SET_VMA, PR_SET_VMA_ANON_NAME, 0x1ffff000, 4096, "arena")',
            "prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY)",
            "arch_prctl(ARCH_GET_FS, [0x60207])",
            "arch_prctl(ARCH_REQ_XCOMP_PERM, 0x12 /* XFEATURE_XTILE_DATA */)",
        ],
    )


@pytest.mark.parametrize(
    ("outcome", "expected"),
    [
        ("retval=0", "PR_SPEC_STORE_BYPASS) = 0 (PR_SPEC_NOT_AFFECTED)"),
        ("retval=131088", "prctl(PR_SVE_GET_VL) = 0x20010 (PR_SVE_VL_INHERIT|0x10)"),
        ("error=EINVAL", "prctl(PR_GET_NAME, 0x2"),
    ],
)
def test_prctl_results(outcome, expected):
    check_decoding(
        "prctl_calls",
        trace="prctl,arch_prctl",
        inject=prctl_injections(NATIVE, outcome),
        variants=PLAIN,
        expect=[expected],
    )


@pytest.mark.parametrize("abi", ABIS)
def test_machine(abi):
    check_both_outcomes(
        "system_calls",
        "others",
        calls=MACHINE,
        result=3,
        abi=abi,
        expect=[
            'uname({sysname="aaa", nodename="' + "b" * 64 + '"..., ...})',
            'lookup_dcookie(1099511627776, "/no", 14)',
            'sethostname("aaa\\0", 4)',
            'getrandom("\\x81\\x82\\x83", 16, GRND_NONBLOCK)',
            'syslog(3 /* SYSLOG_ACTION_READ_ALL */, "aaa", 100)',
            'LINUX_REBOOT_CMD_RESTART2, "quiet splash")',
            "[{buf=0x1000, bufsz=2, mem=0x3000, memsz=4}], KEXEC_ARCH_X86_64|KEXEC_ON_CRASH|0x100)",
            'swapon("/no/such/file", SWAP_FLAG_PREFER|5)',
        ],
        expect_failed=["syslog(3 /* SYSLOG_ACTION_READ_ALL */, 0x2"],
    )


@pytest.mark.parametrize(
    ("abi", "reference", "expected"),
    [
        (NATIVE, strace, "procs=53969, totalhigh=16203915028776868569"),
        ("i386", strace_with_i386, "procs=43689, totalhigh=2964303533"),
    ],
)
def test_sysinfo_and_sysctl(abi, reference, expected):
    check_decoding(
        "system_calls",
        "structs",
        trace="sysinfo,_sysctl",
        inject="sysinfo,_sysctl:retval=0",
        abi=abi,
        reference=reference,
        variants=[[], ["-s", "2"]],
        expect=[expected, "_sysctl({name=0x8"],
    )


@pytest.mark.parametrize(("abi", "reference"), [(NATIVE, strace), ("i386", strace_with_i386)])
def test_seccomp(abi, reference):
    check_decoding(
        "security_calls",
        "seccomp",
        trace="seccomp",
        inject="seccomp:retval=0",
        abi=abi,
        reference=reference,
        variants=[["-v"], ["-X", "verbose"]],
        # The older strace has another comment for an unknown operation.
        masks=(r"/\* (SECCOMP_(?:SET_MODE_)?)\?",) if abi == "i386" else (),
        expect=[
            "SECCOMP_FILTER_FLAG_LOG, {len=1, filter=[BPF_STMT(BPF_RET|BPF_K, SECCOMP_RET_ALLOW)]}",
            "{seccomp_notif=80, seccomp_notif_resp=24, seccomp_data=64}",
        ],
    )


@pytest.mark.parametrize("abi", ABIS)
def test_security_modules(abi):
    check_both_outcomes(
        "security_calls",
        "modules",
        calls=MODULES,
        result=2,
        abi=abi,
        expect=[
            "handled_access_net=LANDLOCK_ACCESS_NET_CONNECT_TCP}, 10, ",
            "{allowed_access=LANDLOCK_ACCESS_NET_BIND_TCP, port=2}",
            '{id=LSM_ID_SELINUX} => [{id=LSM_ID_SELINUX, flags=0, len=40, ctx_len=4, ctx="\\x61',
            "{id=LSM_ID_APPARMOR, flags=0x1, len=40, ctx_len=0}], [80], 0)",
            "lsm_list_modules([LSM_ID_LANDLOCK, LSM_ID_IMA], [120], 0)",
        ],
        expect_failed=["{id=LSM_ID_SELINUX} => 0x2"],
    )


@pytest.mark.parametrize("abi", ABIS)
def test_ptrace_requests(abi):
    check_both_outcomes(
        "ptrace_calls",
        "requests",
        calls=PTRACE,
        result=16,
        abi=abi,
        expect=[
            "ptrace(PTRACE_TRACEME)",
            "ptrace(PTRACE_CONT, 2130706433, 0x3e8, SIGKILL)",
            "ptrace(PTRACE_SEIZE, 2130706433, NULL, PTRACE_O_EXITKILL)",
            "{off=1, flags=PTRACE_PEEKSIGINFO_SHARED, nr=2}, [{}, {}, ... /* 0x2",
            "{filter_off=9837979819026121345, flags=SECCOMP_FILTER_FLAG_TSYNC|",
            "args=[0x1, 0x2, 0x3, 0x4, 0x5, 0x6], ret_data=7}}",
            "exit={rval=-ENOENT, is_error=1}}",
            'process_vm_readv(2130706433, [{iov_base="abcdefgh", iov_len=8}], 1, [{iov_base=0x2',
        ],
        expect_failed=["{filter_off=9837979819026121345})"],
    )


def test_ptrace_registers():
    check_both_outcomes(
        "ptrace_calls",
        "registers",
        calls="ptrace",
        result=0,
        expect=[
            "NT_PRSTATUS, {iov_base={r15=0x8887868584838281}, iov_len=8}",
            "mxcr_mask=0xa09f9e9d, st_space=[0xa4a3a2a1, 0xa8a7a6a5]}, iov_len=40}",
        ],
        expect_failed=["NT_PRSTATUS, {iov_base=0x20000da8, iov_len=8}"],
    )


def test_ptrace_registers_on_i386():
    check_decoding(
        "ptrace_calls",
        "registers",
        trace="ptrace",
        inject="ptrace:retval=0",
        abi="i386",
        reference=strace_with_i386,
        variants=OLDER_VARIANTS,
        expect=["NT_PRSTATUS, {iov_base={ebx=0x84838281, ecx=0x88878685}, iov_len=8}"],
    )


def test_ptrace_names_its_output_before_the_call_returns():
    check_decoding(
        "ptrace_calls",
        "registers",
        trace="ptrace",
        inject="ptrace:retval=0:signal=KILL",
        variants=[[], ["-N"]],
        expect=["ptrace(PTRACE_GETREGS, 2130706433, <unfinished ...>"],
    )


def test_values_that_the_kernel_writes():
    check_decoding(
        "written_values",
        trace="capget,/^sched_.etattr,lsm_list_modules,ptrace",
        variants=PLAIN,
        expect=[
            "capget({version=0 /* _LINUX_CAPABILITY_VERSION_??? */, pid=0}, NULL) = 0",
            "sched_setattr(0, {size=1} => {size=56}, 0) = -1 E2BIG",
            "gs=0}, iov_len=1024 => 216}) = 0",
            "gs=0, ...}, iov_len=1024 => 216}) = 0",
        ],
    )


def test_the_truth_where_strace_is_wrong():
    calls = "get_mempolicy,getgroups,sched_getattr,prctl,ptrace"
    check_decoding(
        "misread_by_strace",
        trace=calls,
        inject=f"{calls}:retval=1",
        abi="i386",
        reference=None,
        variants=PLAIN,
        expect=[
            "get_mempolicy([1], NULL, 0, NULL, MPOL_F_NODE)",
            "getgroups(0, 0x20000ff0) = 1",
            "sched_getattr(0, {size=56, sched_policy=SCHED_FIFO}, 8, 0)",
            "0x9 /* PR_SPEC_??? */) = 1 (INJECTED)",
            "ptrace(PTRACE_POKEUSER, -1, 4*EIP, 0x1)",
        ],
    )
