"""Calls on files and descriptors: status, directories, attributes, fcntl, I/O, polling and aio."""

import re
from pathlib import Path

import pytest

from harness import ABIS, build_probe, check_decoding, compare_with_strace, strace_with_i386

FAMILY = ["files", "stat", "statfs", "xattr", "fcntl", "io", "poll", "notify", "aio"]
DESCRIPTIONS = Path(__file__).resolve().parents[2] / "syscalls"
CALLS = sorted(
    {
        name
        for family in FAMILY
        for name in re.findall(r"^call (\w+)", (DESCRIPTIONS / f"{family}.calls").read_text(), re.M)
    }
)
BOTH_each_abi = pytest.mark.parametrize("abi", ABIS)


def check_injected(probe, *groups, outcome, **keywords):
    """No call of the family runs, except the readlink with which libc starts."""
    others = ",".join(f"?{name}" for name in CALLS if name != "readlink")
    check_decoding(
        probe,
        *groups,
        trace=f"{others},readlink",
        inject=[f"{others}:{outcome}", f"readlink:{outcome}:when=2+"],
        **keywords,
    )


@BOTH_each_abi
def test_every_call_flag_and_command(abi):
    check_injected(
        "files_numbers",
        outcome="retval=1",
        abi=abi,
        variants=[["-y"], ["-X", "verbose", "-N"]],
        expect=[
            "access(NULL, 0x8 /* ?_OK */)",
            "open(NULL, O_RDONLY|O_CREAT, 000)",
            "fanotify_init(FAN_CLASS_NOTIF|FAN_REPORT_MNT, O_RDONLY)",
            "mknod(NULL, S_IFCHR|S_ISUID|0640, makedev(0x456, 0x12378))",
            "F_GETLEASE) = 0x1 (F_WRLCK)",
            "F_GET_SEALS) = 0x1 (seals F_SEAL_SEAL)",
            "umask(0177777) = 001",
        ],
    )


SAME_LAYOUT = "extended_status handles xattrs names hints transfers polls epolls aio".split()
OWN_LAYOUT = "status times locks selects aio_events".split()
SAME_LAYOUT_LINES = [
    "{stx_mask=0, stx_attributes=0, ...}",
    "/* STATX_ATTR_??? */, stx_mode=0117235, ...}",
    "{flags=O_RDONLY|O_CREAT, mode=",
    r'{handle_bytes=8, handle_type=-2004384123, f_handle="\x89\x8a\x8b\x8c\x8d\x8e\x8f\x90"}, [7]',
    'setxattr("a", "user.a", "vv", 3, 0)',
    'getcwd("/a", 100)',
    "F_SET_RW_HINT, [RWH_WRITE_LIFE_SHORT]",
    "sendfile(0, 0, [0 => 0], 9)",
    "= 3 ([{fd=-1, revents=POLLIN}], left {tv_sec=1, tv_nsec=2})",
    "EPOLL_CTL_ADD, 0, {events=EPOLLPRI, data=0xc})",
    'aio_fildes=0, aio_buf=[{iov_base="ab", iov_len=2}]',
]
OWN_LAYOUT_LINES = [
    "fstat(0, {st_mode=S_IFCHR|0620, st_rdev=makedev(",
    "f_flags=ST_VALID|ST_RDONLY|ST_NOSUID",
    'utimensat(0, "a", [UTIME_NOW, UTIME_OMIT], 0)',
    "{l_type=F_WRLCK, l_whence=SEEK_CUR, l_start=1, l_len=2}",
    "(in [0], out [0], except [0], left {",
    "{sigmask=[INT], sigsetsize=8})",
]


def test_memory():
    check_injected(
        "files_memory",
        *SAME_LAYOUT,
        *OWN_LAYOUT,
        outcome="retval=3",
        expect=SAME_LAYOUT_LINES + OWN_LAYOUT_LINES,
    )


def test_memory_of_i386():
    check_injected(
        "files_memory",
        *SAME_LAYOUT,
        outcome="retval=3",
        abi="i386",
        variants=[[], ["-v", "-N"]],
        expect=SAME_LAYOUT_LINES,
    )


def test_layouts_of_i386():
    check_injected(
        "files_memory",
        *OWN_LAYOUT,
        outcome="retval=3",
        abi="i386",
        reference=strace_with_i386,
        variants=[[], ["-v"]],
        masks=[r"^oldfstat.*(st_gid=.*)st_(?:size|rdev)"],
        expect=OWN_LAYOUT_LINES,
    )


def test_memory_after_failure():
    check_injected(
        "files_memory",
        *SAME_LAYOUT,
        *OWN_LAYOUT,
        "directories",
        outcome="error=EOVERFLOW",
        variants=[[]],
        expect=["{handle_bytes=8}, 0x", "sendfile(0, 0, [0], 9)", "readv(0, [{iov_base=0x"],
    )


def test_polling_outside_verbose():
    check_injected(
        "files_memory",
        "polls",
        "selects",
        outcome="retval=3",
        variants=[["-e", "verbose=none"]],
        expect=["2, -1) = 3 (INJECTED)", "= 3 (in [0], out [0], except [0], left 0x"],
    )


def test_file_system_types():
    types = re.findall(r"=(0x\w+)", (DESCRIPTIONS / "statfs.calls").read_text())
    check_injected(
        "files_memory", *types, outcome="retval=0", variants=[[]], expect=["f_type=TMPFS_MAGIC"]
    )


@pytest.mark.parametrize("length", [72, 384])
@BOTH_each_abi
def test_directories(abi, length):
    check_injected(
        "files_memory",
        "directories",
        outcome=f"retval={length}",
        abi=abi,
        variants=[[], ["-v"]],
        expect=[f"/* {length // 24} entries */", "/* d_reclen 19 bytes underflow */ /* 2+ entries"],
        **({"reference": strace_with_i386} if abi == "i386" else {}),
    )


@BOTH_each_abi
def test_calls_that_run(abi):
    check_decoding(
        "files_real",
        abi=abi,
        variants=[[], ["-v", "-y"]],
        expect=[
            "/* 3 entries */",
            'readlink("link", "folder/file", 1024) = 11',
            "= 0 (Timeout)",
            "4, [1 => 4], 3) = 3",
            "= 1 ([{fd=5, revents=POLLIN}])",
            "= 2 (in [5], out [6])",
            "epoll_wait(7, [{events=EPOLLIN, data=0x9}], 4, -1) = 1",
            "res=7, res2=0}]",
        ],
    )


@pytest.mark.parametrize("call", ["poll", "pselect6", "sendfile", "getdents64", "fcntl:when=2"])
def test_killed_in_a_call(call):
    name, *when = call.split(":")
    injection = ":".join([name, "error=EIO", "signal=KILL", *when])
    compare_with_strace(
        ["-e", f"trace={name}", "-e", f"inject={injection}"],
        [build_probe("files_real", static=True)],
    )


def test_where_strace_is_wrong():
    check_injected(
        "files_memory",
        "corrections",
        outcome="retval=3",
        abi="i386",
        reference=None,
        variants=[["-v", "-X", "raw"]],
        expect=[
            "{fd=59, revents=0x1}])",
            "= 3 (in [0], except [0])",
            'statx(0, "", 0, 0, NULL)',
            '"' + r"\0" * 32 + '"..., 40, 0)',
            "[4294967296], 0x1)",
            "st_gid=0, st_size=0",
            "{f_tfree=1, f_tinode=2}",
        ],
    )
