"""Mounts, quotas and keys. No call runs: each gets its result by injection."""

import pytest

from harness import ABIS, check_decoding, strace, strace_with_i386

each_abi = pytest.mark.parametrize("abi", ABIS)
MOUNT_CALLS = "/mount,/^open_tree,fsopen,fsconfig,fspick,pivot_root"
OTHER_CALLS = "quotactl,quotactl_fd,add_key,request_key,keyctl"


@each_abi
def test_mounts(abi):
    expect = [
        'mount("no/such", "no/such", "no/such", MS_RDONLY, "no/such")',
        'MS_REMOUNT, "no/such")',
        "MS_MGC_VAL|MS_RDONLY|MS_BIND, 0x",
        'fsconfig(0, FSCONFIG_SET_BINARY, "no/such", "\\x6e\\x6f", 2)',
        "propagation=MS_PRIVATE, userns_fd=1, /* bytes 32..39 */",
        'mask=STATMOUNT_OPT_ARRAY, opt_num=2, opt_array=["ro", "noatime"]}',
        '"noatime", "cu"..., ???]',
        "sb_magic=EXT2_SUPER_MAGIC",
        "statmount({size=32, ???}, 0x",
        "mnt_id=LSMT_ROOT, param=0x21, mnt_ns_id=0x9}, [0x1, 0x2], 3, LISTMOUNT_REVERSE)",
    ]
    inject = f"{MOUNT_CALLS}:retval=2"
    check_decoding("mount_calls", trace=MOUNT_CALLS, inject=inject, abi=abi, expect=expect)


def test_failed_mounts():
    inject = f"{MOUNT_CALLS}:error=EPERM"
    expect = ["mnt_ns_id=0x9}, 0x"]
    check_decoding("mount_calls", trace=MOUNT_CALLS, inject=inject, variants=[[]], expect=expect)


@each_abi
def test_quotas_and_keys(abi):
    expect = [
        'quotactl(QCMD(Q_QUOTAON, PRJQUOTA), "no/such", QFMT_VFS_V0, "no/such")',
        "quotactl_fd(0, QCMD(Q_GETQUOTA, USRQUOTA), -1, NULL)",
        'add_key("no/such", "no/such", "no/", 3, KEY_SPEC_PROCESS_KEYRING)',
        'keyctl(KEYCTL_DESCRIBE, 1, "k", 2)',
        'in_len=2, out_len=3}, "no/such", "no", "no/")',
        "KEYCTL_CAPS1_NOTIFICATIONS|0xf8, 0xff], 4)",
    ]
    inject = f"{OTHER_CALLS}:retval=3"
    check_decoding("quota_and_key_calls", trace=OTHER_CALLS, inject=inject, abi=abi, expect=expect)


def test_failed_quotas_and_keys():
    check_decoding(
        "quota_and_key_calls",
        trace=OTHER_CALLS,
        inject=f"{OTHER_CALLS}:error=EPERM",
        variants=[[]],
        expect=['in_len=2, out_len=3}, "no/such", "no", 0x'],
    )


@each_abi
def test_layouts_that_depend_on_the_abi(abi):
    check_decoding(
        "quota_and_key_calls",
        "layouts",
        trace=OTHER_CALLS,
        inject=f"{OTHER_CALLS}:retval=0",
        abi=abi,
        variants=[["-v"]],
        reference=strace_with_i386 if abi == "i386" else strace,
        expect=['{hashname="no/such", otherinfo="no", otherinfolen=2}'],
    )
