"""Memory that cannot be read prints as its address."""

import pytest

from harness import ABIS, check_decoding


@pytest.mark.parametrize("abi", ABIS)
def test_unreadable_memory_prints_as_an_address(abi):
    check_decoding(
        "bad_pointers",
        abi=abi,
        trace="write,chdir,nanosleep,pwrite64",
        expect=[
            "write(-1, 0x1ffff000, 1) = -1 EBADF",
            'write(-1, "no end", 6) = -1 EBADF',
            "write(-1, 0x20004ffa, 7) = -1 EBADF",
            "chdir(0x20004ffa) = -1 EFAULT",
            'chdir("missing") = -1 ENOENT',
            "nanosleep({tv_sec=0, tv_nsec=1}, NULL) = 0",
            'pwrite64(-1, "mis", 3, 4886718345) = -1 EBADF',
        ],
    )
