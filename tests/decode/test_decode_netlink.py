"""Netlink messages: made-up ones that the kernel never sees, and those of real programs."""

import pytest

from harness import VARIANTS, build_probe, check_decoding, compare_with_strace, strace_with_i386

SUPPRESSED = {"trace": "sendto", "inject": "sendto:retval=0"}
# Under -xx, strace shows an attribute's whole string as if it had been cut after its NUL.
STRING_END = r'((?:\\x00)*"(?:\.\.\.)?)\]'
ROUTE = '[[{nla_len=8, nla_type=RTA_DST}, inet_addr("10.0.0.0")]'


def check(part, expect, variants):
    plain = [variant for variant in variants if "-xx" not in variant]
    check_decoding("netlink", part, expect=expect, variants=plain, **SUPPRESSED)


def test_message_types():
    expect = [
        "nlmsg_type=RTM_GETLINK, nlmsg_flags=NLM_F_REQUEST|NLM_F_ACK|NLM_F_ECHO|NLM_F_DUMP|",
        "nlmsg_type=AUDIT_GET,",
        "nlmsg_type=XFRM_MSG_NEWSA,",
        "nlmsg_type=nlctrl,",
        "nlmsg_type=NFNL_SUBSYS_NFTABLES<<8|NFT_MSG_NEWTABLE,",
        "{family=AF_INET, prefix_len=8, port=80, addr=inet_addr(",
        '{rtvia_family=AF_INET6, inet_pton(AF_INET6, "7f00::1", &rtvia_addr)}',
    ]
    check("types", expect, VARIANTS)


def test_attributes():
    expect = [
        '[{nla_len=5, nla_type=IFLA_MTU}, "\\x81"], [{nla_len=8, nla_type=IFLA_MTU}, 2223211137]',
        "[[IPV4_DEVCONF_FORWARDING-1]=-2071756159]",
        "nla_type=IFLA_BR_HELLO_TIME}, 129 /* 1.29 s */]",
        "nla_type=NDA_LLADDR}, 81:82:83:84]",
        "nla_type=CTRL_ATTR_OP_ID}, NETDEV_CMD_DEV_GET]",
        "{is_icsk=1, mc_loop=1, mc_all=1, unused=0x1 /* bits 3..8 */}",
    ]
    check("attributes", expect, VARIANTS)


def test_attributes_that_end_too_soon():
    check("cuts", ["nla_type=IFLA_MTU}, 0x"], [[], ["-v"]])


@pytest.mark.parametrize(
    ("protocol", "shown"),
    [("7", "SELNL_MSG_SETENFORCE, nlmsg_flags=0"), ("21", "CRYPTOCFGA_REPORT_RNG}, {type=")],
)
def test_selinux_and_crypto(protocol, shown):
    disguise = build_probe("netlink_disguise", "-shared", "-fPIC")
    env = {"LD_PRELOAD": str(disguise), "NETLINK_DISGUISE": protocol}
    env["ASAN_OPTIONS"] = "verify_asan_link_order=0"
    options = ["-e", "trace=sendto", "-e", "inject=sendto:retval=0", "-s", "70"]
    trace = compare_with_strace(options, [build_probe("netlink"), "disguised"], env=env)
    assert any(shown in line for line in trace.streams["trace"])


def test_errors_and_cut_messages():
    expect = [
        ROUTE,
        "{error=-ENOENT, msg={nlmsg_len=44, nlmsg_type=RTM_NEWROUTE,",
        'nla_type=NLMSGERR_ATTR_MSG}, "no way"]',
        "{rtm_family=AF_INET, ...}",
        '{prefix="libudev", magic=htonl(0x81828384),',
    ]
    check("edges", expect, VARIANTS)


def test_hex_strings():
    check_decoding(
        "netlink",
        "types",
        "edges",
        variants=[["-xx", "-N"]],
        expect=['prefix="\\x6c\\x69'],
        masks=(STRING_END,),
        **SUPPRESSED,
    )


def test_i386():
    check_decoding(
        "netlink",
        "edges",
        abi="i386",
        reference=strace_with_i386,
        variants=[[]],
        expect=[ROUTE],
        **SUPPRESSED,
    )


def test_where_strace_is_wrong():
    hop = "{rtnh_len=0, rtnh_flags=0, rtnh_hops=0, rtnh_ifindex=0}"
    expect = [
        "nla_type=IFLA_ADDRESS}, 01:02:03:04:05:06]",
        "{ndm_family=AF_BRIDGE, ndm_ifindex=0,",
        "nla_type=CTRL_ATTR_OP_ID}, 0x1]",
        f"nla_type=RTA_MULTIPATH}}, {hop}]",
        'nla_type=NLMSGERR_ATTR_MSG}, "odd"]',
    ]
    check_decoding("netlink", "wrong", reference=None, variants=[[]], expect=expect, **SUPPRESSED)


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("ip -details address show lo", 'nla_type=IFA_LOCAL}, inet_addr("127.0.0.1")]'),
        ("ip route get 127.0.0.1", 'nla_type=RTA_OIF}, if_nametoindex("lo")]'),
        ("ip rule", "nla_type=FRA_TABLE}, RT_TABLE_MAIN]"),
        ("ss -tan sport = :1", "sdiag_protocol=IPPROTO_TCP"),
    ],
)
def test_iproute2(command, shown):
    trace = compare_with_strace(
        ["-e", "trace=sendto,sendmsg,recvmsg"],
        command.split(),
        env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"},
        # The time of day, and counters that other programs move.
        masks=(r"nlmsg_seq=(\d+)", r"nla_type=IFLA_STATS(?:64)?}, {([^}]*)}"),
    )
    assert any(shown in line for line in trace.streams["trace"])
