"""Starting the fuzzer from made-up calls. As a program: fuzzing.py CORPUS [LIBFUZZER-OPTION...]"""

import itertools
import os
import random
import socket
import struct
import sys
from pathlib import Path

from harness import ALL_ABIS, BUILD_DIR

from .samples import Sample, samples_of
from .tables import tables

FUZZER = BUILD_DIR / "fuzz" / "decode-fuzzer"
LIMITS = ["-timeout=10", "-malloc_limit_mb=256", "-max_len=2048"]

# See struct choices in tests/fuzz/decode_fuzzer.c.
_IS_NETLINK = 1 << 5
_SIGNAL = 0xFFFF
# Types of message for route, sock_diag, netfilter, uevent and generic.
_NETLINK_TYPES = {0: [2, *range(16, 124, 4)], 4: [18, 20], 12: [0x101], 15: [0], 16: [16]}


def _made_up_calls(chance):
    for abi in ALL_ABIS:
        for call in tables().calls[abi]:
            for sample in samples_of(call, abi, seed=0, rounds=1):
                yield sample.pack(options=chance.getrandbits(20)) + chance.randbytes(16)


def _inner_calls(chance):
    for call, row in tables().inner_rows.items():
        for sample in samples_of(
            call if call in tables().calls["i386"] else "sendto", "i386", 0, 1
        )[:20]:
            sample.number = row
            yield sample.pack(options=chance.getrandbits(20))


def _attribute(kind, payload):
    return struct.pack("<HH", 4 + len(payload), kind) + payload


def _netlink_bodies():
    """A header of any likely size, and then attributes of every type with more inside."""
    inner = _attribute(1, b"bridge\0\0") + _attribute(2, _attribute(1, bytes(range(1, 5))))
    attributes = b"".join(_attribute(kind, inner) for kind in range(1, 64))
    for family in socket.AF_UNIX, socket.AF_INET, socket.AF_INET6:
        for size in 4, 8, 12, 16, 20, 56, 72:
            yield bytes([family]).ljust(size, b"\0") + attributes


def _netlink_messages():
    """No description leads to these."""
    number, _ = tables().calls["x86_64"]["sendto"]
    for protocol, types in _NETLINK_TYPES.items():
        for kind, flags, body in itertools.product(types, [0, 1], _netlink_bodies()):
            message = struct.pack("<IHHII", 16 + len(body), kind, flags, 0, 0) + body
            sample = Sample("sendto", "x86_64", number, 0, [1, 0, len(message), 0, 0, 0])
            sample.args[1] = sample.place(message)
            yield sample.pack(options=protocol | _IS_NETLINK)
    # A length that wraps around when it is aligned must not repeat a short message.
    sample = Sample("sendto", "x86_64", number, 0, [1, 0, 2**64 - 2, 0, 0, 0])
    sample.args[1] = sample.place(struct.pack("<IHHII", 10, 0, 0, 2**32 - 1, 2**31))
    yield sample.pack(options=_IS_NETLINK)


def _signals():
    for number in range(32):
        yield Sample("", "x86_64", _SIGNAL, 0, [number, 1, 2, 3, 4, 5]).pack()


def write_seeds(corpus):
    corpus.mkdir(exist_ok=True)
    chance = random.Random(0)
    seeds = [*_made_up_calls(chance), *_inner_calls(chance), *_netlink_messages(), *_signals()]
    for index, seed in enumerate(seeds):
        (corpus / f"seed-{index}").write_bytes(seed)
    return len(seeds)


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1]))
    os.execv(FUZZER, [FUZZER, *LIMITS, *sys.argv[1:]])
