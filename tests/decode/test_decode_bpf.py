"""perf_event_open, io_uring and bpf. No call runs: each gets its result by injection."""

import struct

import pytest

from harness import ABIS, build_probe, check_decoding

each_abi = pytest.mark.parametrize("abi", ABIS)


def check(probe, calls, result, *arguments, **keywords):
    check_decoding(probe, *arguments, trace=calls, inject=f"{calls}:{result}", **keywords)


@each_abi
def test_perf_event_open(abi):
    expect = [
        "config=PERF_COUNT_SW_DUMMY, sample_period=0, sample_type=0, read_format=0, "
        "precise_ip=0 /* arbitrary skid */, ...}, 0, 1, 0, PERF_FLAG_FD_CLOEXEC)",
        "config=0x1<<32|PERF_COUNT_HW_INSTRUCTIONS",
        "PERF_COUNT_HW_CACHE_OP_WRITE<<8|PERF_COUNT_HW_CACHE_L1I",
    ]
    check("perf_calls", "perf_event_open", "retval=0", abi=abi, expect=expect)


def test_perf_attribute_size_that_the_kernel_corrects():
    result = "error=E2BIG:poke_exit=@arg1=0100000048000000"
    expect = ["size=PERF_ATTR_SIZE_VER9 => PERF_ATTR_SIZE_VER1"]
    check("perf_calls", "perf_event_open", result, variants=[[]], expect=expect)


@each_abi
def test_io_uring(abi):
    expect = [
        "wq_fd=0, sq_entries=8, cq_entries=16, features=IORING_FEAT_SINGLE_MMAP|",
        "{sigmask=[INT], sigmask_sz=8, min_wait_usec=50, ts={tv_sec=1, tv_nsec=2}}, 24)",
        "{offset=1, fds=[0, -1, IORING_REGISTER_FILES_SKIP]}, 3)",
        "ops=[{op=IORING_OP_READV, flags=IO_URING_OP_SUPPORTED}, ...]}, 1)",
        "[[IO_WQ_BOUND]=4, [IO_WQ_UNBOUND]=8] => [[IO_WQ_BOUND]=4, [IO_WQ_UNBOUND]=8], 2)",
        "op=ZCRX_CTRL_EXPORT, zc_export={zcrx_fd=1, __resv1=[0x2, 0,",
        "next_entry=NULL}}}}}}}, 0)",
    ]
    check("io_uring_calls", "/^io_uring", "retval=0", abi=abi, expect=expect)


def test_failed_io_uring():
    expect = ["sq_thread_idle=0, wq_fd=0})", "op=ZCRX_CTRL_EXPORT}, 1)"]
    check("io_uring_calls", "/^io_uring", "error=EPERM", variants=[[]], expect=expect)


def test_io_uring_indexes_and_endless_queries():
    expect = ["io_uring_enter(0, 1,", "{addr=NULL, fd=0, flags=", "{src_fd=0, flags="]
    expect += [" /* ... */" + "}" * 50 + ", 0)"]
    keywords = {"variants": [["-v", "-y"]], "reference": None, "expect": expect}
    check("io_uring_calls", "/^io_uring", "retval=0", "differences", **keywords)


@each_abi
def test_bpf(abi):
    expect = [
        'license="GPL text", log_level=1, log_size=3, log_buf="GPL"..., '
        "kern_version=KERNEL_VERSION(6, 1, 2)",
        'numa_node=4294967295 /* NUMA_NO_NODE */, map_name="m", map_ifindex=if_nametoindex("lo")}',
        "bpf(BPF_MAP_FREEZE, {map_fd=1024, ...}, 20)",
        "prog_ids=[1, 2], prog_cnt=2",
        'cnt=1, syms=["GPL text"], addrs=[0x200000001]',
    ]
    check("bpf_calls", "bpf", "retval=0", "commands", abi=abi, expect=expect)


def test_failed_bpf():
    expect = ["prog_cnt=2, prog_attach_flags=0x"]
    check("bpf_calls", "bpf", "error=EPERM", "commands", variants=[["-v"]], expect=expect)


def test_counts_that_bpf_changes():
    result = "retval=0:poke_exit=@arg2=" + struct.pack("<24xI4xI", 2, 3).hex()
    expect = ["flags=0}} => {batch={count=3}}, 56)", "prog_cnt=5 => 2,"]
    check("bpf_calls", "bpf", result, "changes", variants=[[]], expect=expect)


def test_bpf_object_information():
    library = build_probe("bpf_descriptors", "-shared", "-fPIC")
    check(
        "bpf_calls",
        "bpf",
        "retval=0",
        "objects",
        env={"LD_PRELOAD": str(library), "ASAN_OPTIONS": "verify_asan_link_order=0"},
        variants=[["-v"], []],
        expect=[
            "id=1028, key_size=1032, value_size=1036, max_entries=1040",
            'jited_prog_insns="\\x95", xlated_prog_len=8, '
            "xlated_prog_insns=[{code=BPF_JMP|BPF_K|BPF_EXIT, dst_reg=BPF_REG_0",
        ],
    )


def test_bpf_where_strace_is_wrong():
    expect = [
        '{pathname="pin", bpf_fd=-1}, 12) = 0 (INJECTED)',
        "map_fd=-1, flags=0}}, 12) = 0 (INJECTED)",
        "iter_info=[{map={map_fd=77}}], iter_info_len=16}",
    ]
    keywords = {"variants": [["-y"]], "reference": None, "expect": expect}
    check("bpf_calls", "bpf", "retval=0", "corrections", **keywords)
