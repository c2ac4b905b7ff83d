"""Sockets, their addresses, options and messages, and System V and POSIX IPC."""

import pytest

from harness import check_decoding, strace_with_i386

CALLS = "%net,%ipc,/^mq_,?socketcall"
SUCCESS = f"{CALLS}:retval=0"
FAILURE = f"{CALLS}:error=EIO"
# For sweeps of thousands of calls, two runs cover most options.
COMBINED = [[], ["-v", "-X", "verbose", "-N"], ["-X", "raw", "-xx", "-s", "5"]]


def check(probe, *arguments, inject=f"{CALLS}:retval=2", variants=COMBINED, **keywords):
    check_decoding(probe, *arguments, trace=CALLS, inject=inject, variants=variants, **keywords)


@pytest.mark.parametrize("abi", ["x86_64", "i386"])
def test_calls(abi):
    check(
        "sockets",
        "calls",
        abi=abi,
        variants=COMBINED if abi == "x86_64" else [[]],
        expect=[
            "socket(AF_INET, SOCK_STREAM, IPPROTO_TCP)",
            "socket(AF_UNIX, SOCK_DGRAM|SOCK_CLOEXEC|SOCK_NONBLOCK, 0)",
            "socket(AF_PACKET, SOCK_RAW, htons(ETH_P_LLDP))",
            'recvfrom(-1, "a", 1, MSG_TRUNC, 0x',
            'sin_port=htons(80), sin_addr=inet_addr("127.0.0.1")}, [16], SOCK_CLOEXEC)',
        ],
    )


def test_failed_calls():
    check("sockets", "calls", inject=FAILURE, variants=[[]], expect=["NULL, NULL) = -1 EIO"])


def test_addresses():
    check(
        "sockets",
        "addresses",
        expect=[
            '{sa_family=AF_UNIX, sun_path="/run/x"}',
            r'{sa_family=AF_UNIX, sun_path=@"a\0b"}',
            "{sa_family=AF_NETLINK, nl_pid=0, nl_groups=00000000}",
            "{sa_family=AF_AX25, sax25_call=AB1-1, sax25_ndigis=0}",
            "l2_psm=htobs(L2CAP_PSM_LE_DYN_START+2)",
            "svm_cid=VMADDR_CID_ANY, svm_port=VMADDR_PORT_ANY",
        ],
    )


def test_option_names():
    expect = ["SOL_IP, IPT_SO_GET_INFO,", "SOL_IP, IPT_SO_SET_REPLACE,", "0x2 /* SOL_?? */, 7,"]
    check("sockets", "names", variants=[[]], expect=expect)


def test_option_values():
    check(
        "sockets",
        "values",
        expect=[
            "SO_ERROR, [ECONNREFUSED], [4]",
            r'SO_LINGER, {l_onoff=-2071756159, l_linger="\x85"}, [5]',
            "IP_LOCAL_PORT_RANGE, [0x10000 /* ..1 */], 4",
            "ICMP_FILTER, [ICMP_ECHOREPLY], 4",
        ],
    )


def test_option_layouts_on_i386():
    expect = ["gr_group={sa_family=AF_INET,", "{len=1, filter=0x2"]
    check(
        "sockets",
        "layouts",
        abi="i386",
        reference=strace_with_i386,
        variants=[[], ["-v"]],
        expect=expect,
    )


def test_filters():
    check(
        "sockets",
        "filters",
        options=["-v"],
        expect=[
            "BPF_JUMP(BPF_JMP|BPF_K|BPF_JEQ, 0x15, 0x1, 0)",
            "BPF_STMT(BPF_LD|BPF_W|BPF_ABS, SKF_AD_OFF+SKF_AD_PKTTYPE)",
        ],
    )


def test_where_strace_is_wrong():
    check(
        "sockets",
        "corrections",
        reference=None,
        variants=[[]],
        expect=[
            "socket(AF_IRDA, SOCK_DGRAM, IRDAPROTO_ULTRA)",
            "scope=-0x80 ",
            "mr_alen=0, mr_address=}",
            "semget(0x1, 1, 0x8000|000)",
        ],
    )


REFERENCES = [{}, {"abi": "i386", "reference": strace_with_i386, "variants": [[], ["-v"]]}]
each_abi = pytest.mark.parametrize("abi_options", REFERENCES, ids=["x86_64", "i386"])


@each_abi
def test_messages(abi_options):
    expect = [
        '[{iov_base="ab", iov_len=3}, {iov_base="", iov_len=8}]',
        "msg_flags=MSG_OOB}, msg_len=5}], 2, 0, {tv_sec=1, tv_nsec=2}) = 2 (left {tv_sec=1,",
    ]
    check("socket_messages", "headers", expect=expect, **abi_options)


@pytest.mark.parametrize(
    ("inject", "text"), [(SUCCESS, "= 0 (Timeout)"), (FAILURE, "{msg_namelen=16}")]
)
def test_messages_that_do_not_arrive(inject, text):
    check("socket_messages", "headers", inject=inject, variants=[[]], expect=[text])


def test_control_messages():
    expect = ["cmsg_type=SO_TIMESTAMP_OLD, cmsg_data=???}", "cmsg_data={ipi_ifindex="]
    check("socket_messages", "controls", variants=[*COMBINED, ["-s", "0"]], expect=expect)


def test_a_control_length_that_wraps():
    expect = ["[{cmsg_len=18446744073709551615, cmsg_level=SOL_SOCKET, cmsg_type=SCM_RIGHTS}]"]
    check("socket_messages", "wrapping", reference=None, variants=[[]], expect=expect)


@each_abi
def test_real_messages(abi_options):
    expect = ["msg_namelen=110 => 0", "SCM_RIGHTS, cmsg_data=[5]", "SO_TYPE, [2], [110 => 4]"]
    check("socket_messages", "real", inject=(), expect=expect, **abi_options)


@each_abi
def test_ipc(abi_options):
    expect = [
        "SHM_HUGETLB|21<<SHM_HUGE_SHIFT|000)",
        r'msgsnd(-1, {mtype=-1, mtext="abc\0"}, 4,',
        "semctl(-1, 1, IPC_64|IPC_SET, {sem_perm={uid=2290583173,",
        'mq_timedreceive(-1, "qu", 5, [7], {tv_sec=1, tv_nsec=2})',
    ]
    check("ipc", expect=expect, **abi_options)


@pytest.mark.parametrize("inject", [SUCCESS, FAILURE])
def test_multiplexers(inject):
    expect = [
        "socketcall(SYS_SOCKET, 0x2",
        "listen(-1, ",
        'msgsnd(-1, {mtype=-1, mtext="abc"}, 3, IPC_NOWAIT)',
        "ipc(1<<16|5, 0xffffffff,",
    ]
    check("ipc", "multiplexed", inject=inject, expect=expect, **REFERENCES[1])
