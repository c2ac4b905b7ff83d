"""ioctl: the names of requests, and the arguments of each device family."""

import re
from pathlib import Path

import pytest

from described import tables
from harness import ABIS, NATIVE, build_probe, check_decoding, strace, strace_with_i386, utrace

DESCRIPTIONS = Path(__file__).resolve().parents[2] / "syscalls"
SUCCEED = "ioctl:retval=0"


def named_requests(abi):
    return {name: hex(number) for name, number in tables.named_requests(abi).items()}


def described_requests(abi):
    words = set()
    for path in DESCRIPTIONS.glob("ioctl_*.calls"):
        if not path.name.startswith("ioctl_names"):
            words.update(re.findall(r"\w+", path.read_text()))
    return {name: number for name, number in named_requests(abi).items() if name in words}


def request(direction, kind, number, size):
    return hex(direction << 30 | size << 16 | kind << 8 | number)


def names_shown(tracer, abi, requests):
    probe = build_probe("ioctl_requests", abi=abi, static=True)
    trace = tracer("-X", "verbose", "-e", "trace=ioctl", probe, *requests).stderr
    return re.findall(r"^ioctl\(-1, \w+ /\* (.*?) \*/", trace, re.MULTILINE)


@pytest.mark.parametrize("abi", ABIS)
def test_every_name(abi):
    requests = named_requests(abi)
    shown = names_shown(utrace, abi, requests.values())
    assert len(requests) > 3500
    for name, alternatives in zip(requests, shown, strict=True):
        assert name in alternatives.split(" or ")
    assert shown == names_shown(strace, abi, requests.values())


def test_macros_and_unknown_requests():
    expected = {
        "0x80104506": "EVIOCGNAME(16)",
        "0x80084521": "EVIOCGBIT(EV_KEY, 8)",
        "0x401845c1": "EVIOCSABS(ABS_Y)",
        "0x80044d01": "MIXER_READ(1) or MCE_GET_RECORD_LEN",
        "0xc004f001": "_IOC(_IOC_READ|_IOC_WRITE, 0xf0, 0x1, 0x4)",
        "0xc0104806": "HIDIOCSFEATURE(16)",
    }
    assert names_shown(utrace, NATIVE, expected) == list(expected.values())

    # strace calls this HIDIOCSFEATURE too, but the kernel does not.
    read_only = request(2, ord("H"), 6, 33)
    assert names_shown(utrace, NATIVE, [read_only]) == ["_IOC(_IOC_READ, 0x48, 0x6, 0x21)"]

    sweep = [request(d, k, n, 33) for d in range(4) for k in b"EHMUjk" for n in range(256)]
    sweep.remove(read_only)
    assert names_shown(utrace, NATIVE, sweep) == names_shown(strace, NATIVE, sweep)


def test_unknown_arguments_are_dumped_with_v():
    requests = [request(d, 0xF0, 1, size) for d in range(4) for size in (0, 4, 40)]
    requests += [request(1, kind, 0xFD, 5) for kind in range(256) if kind != ord("E")]
    check_decoding(
        "ioctl_arguments",
        *requests,
        trace="ioctl",
        variants=[["-v"], ["-v", "-s", "3", "-N"], []],
        expect=[r'0xf0, 0x1, 0x4), "\x01\x00\x00\x00" => "\x01\x00\x00\x00")'],
    )


def test_arguments_on_success():
    requests = described_requests(NATIVE)
    extensible = [request(3, 0xFF, 11, size) for size in (32, 64, 72, 96)]
    extensible += [request(2, 0xB7, 11, size) for size in (8, 32)]
    check_decoding(
        "ioctl_arguments",
        *requests.values(),
        *extensible,
        trace="ioctl",
        inject=SUCCEED,
        masks=(r"UDMABUF_CREATE\w*, (?:0x|NULL).*= 0(\S*)",),
        expect=[
            "TIOCGWINSZ, {ws_row=1, ws_col=0, ws_xpixel=2, ws_ypixel=0})",
            "FIONREAD, [1])",
            "FIOCLEX) = 0",
            "BTRFS_IOC_CLONE or FICLONE, 1)",
            "FS_IOC_GETFLAGS, [FS_SECRM_FL])",
            "BLKDISCARD, [8589934593, 17179869187])",
            r'SIOCGIFMTU, {ifr_name="\1", ifr_mtu=5})',
            "EPIOCGPARAMS, {busy_poll_usecs=1 /* 0.000001 s */, busy_poll_budget=2,",
            "{mask=PIDFD_INFO_PID|0x200000000, pid=5, tgid=6, ppid=7})",
            "UFFDIO_COPY, {dst=0, src=0, len=0, mode=0, copy=0})",
            "PERF_EVENT_IOC_MODIFY_ATTRIBUTES, {type=PERF_TYPE_HARDWARE, size=0 /*",
            "{tm_sec=1, tm_min=2, tm_hour=3, tm_mday=4, tm_mon=5, tm_year=6, ...})",
        ],
    )


def test_arguments_on_failure():
    check_decoding(
        "ioctl_arguments",
        *described_requests(NATIVE).values(),
        trace="ioctl",
        variants=[[], ["-v", "-N"]],
        expect=[
            r'SIOCGIFMTU, {ifr_name="\1"}) = -1 EBADF',
            "UFFDIO_COPY, {dst=0, src=0, len=0, mode=0}) = -1 EBADF",
            "PERF_EVENT_IOC_QUERY_BPF, {ids_len=1, ...}) = -1 EBADF",
            "RTC_PARAM_GET, {param=RTC_PARAM_FEATURES, index=0} => 0x",
        ],
    )


def test_i386_arguments():
    """The families whose layouts differ, which strace 6.1 decodes as 7.2 would."""
    families = ("BLK", "LOOP_", "SIOC", "RTC_", "FICLONE", "FIDEDUPE", "FS_IOC32", "PERF_", "TC")
    requests = described_requests("i386")
    del requests["PERF_EVENT_IOC_MODIFY_ATTRIBUTES"]  # The struct has grown since 6.1.
    check_decoding(
        "ioctl_arguments",
        *(number for name, number in requests.items() if name.startswith(families)),
        trace="ioctl",
        inject=SUCCEED,
        abi="i386",
        reference=strace_with_i386,
        variants=[[], ["-v"]],
        expect=["BLKGETSIZE, [1])", "ifr_map={mem_start=0x5, mem_end=0x6,", "pll_clock=7})"],
    )


@pytest.mark.parametrize("abi", ABIS)
def test_edges(abi):
    check_decoding(
        "ioctl_edges",
        trace="ioctl",
        inject=SUCCEED,
        abi=abi,
        **({"reference": strace_with_i386, "variants": [[], ["-v"]]} if abi == "i386" else {}),
        expect=[
            "c_cflag=B50|B50<<IBSHIFT|CS5|, c_lflag=ICANON, ...}",
            "KDMKTONE, 125<<16|1591 /* 749 Hz, 125 ms */",
            "kb_value=0xb41 /* K(KT_LETTER, 'A') */}",
            "{bytes_deduped=512, status=1}, ...]}",
            'data={start=512, length=1024, pno=3, devname="a", volname="b"}}',
            "ifr_hwaddr={sa_family=ARPHRD_ETHER, sa_data=02:00:00:00:00:07}}",
            '/* 1 * sizeof(struct ifreq) */, ifc_buf=[{ifr_name="eth7", ifr_addr={',
            "{ids_len=4, prog_cnt=3, ids=[11, 12, ... /* 0x",
            'RNDADDENTROPY, {entropy_count=8, buf_size=4, buf="abcd"}',
            "{id=0x1, val=0, error=-ENOENT, flags=0}",
            "{param=RTC_PARAM_BACKUP_SWITCH_MODE, index=0} => {uvalue=RTC_BSM_LEVEL}",
        ],
    )


def test_link_without_addresses():
    """strace repeats the last hardware address that it printed, so it is no reference here."""
    check_decoding(
        "ioctl_edges",
        "ppp",
        trace="ioctl",
        variants=[[]],
        reference=None,
        expect=["{sa_family=ARPHRD_PPP, sa_data=01:02:00:00:00:00:00:00:00:00:00:00:00:00}"],
    )


def test_live_requests():
    check_decoding(
        "ioctl_live",
        trace="ioctl",
        expect=[
            "ioctl(3, TCSETS, {c_iflag=ICRNL|IXON,",
            "ioctl(4, SNDCTL_TMR_START or TCSETS, {",
            'SIOCGIFNAME, {ifr_ifindex=1, ifr_name="lo"}) = 0',
            "SIOCGIFCONF, {ifc_len=41 => ",
            "NS_GET_NSTYPE) = 67108864 (CLONE_NEWUTS)",
        ],
    )
