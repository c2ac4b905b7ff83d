"""Starting the fuzzer from made-up calls. As a program: fuzzing.py CORPUS [LIBFUZZER-OPTION...]"""

import os
import random
import struct
import sys
from pathlib import Path

from harness import ABIS, BUILD_DIR

from .samples import Sample, samples_of
from .tables import tables

FUZZER = BUILD_DIR / "fuzz" / "decode-fuzzer"
LIMITS = ["-timeout=10", "-malloc_limit_mb=256", "-max_len=2048"]

# See struct choices in tests/fuzz/decode_fuzzer.c.
_IS_NETLINK, _HAS_STREAM = 1 << 5, 1 << 6
_SIGNAL = 0xFFFF


def _made_up_calls(chance):
    for abi in ABIS:
        for call in tables().calls[abi]:
            for sample in samples_of(call, abi, seed=0, rounds=1):
                yield sample.pack(options=chance.getrandbits(20)) + chance.randbytes(16)


def _netlink_messages():
    """No description leads to these: each type of each family, with room for attributes."""
    number, _ = tables().calls["x86_64"]["sendto"]
    for family, types in (0, range(128)), (4, [18, 20]), (9, [1000]), (12, [257]), (16, [16]):
        for kind in types:
            for fixed_size in 4, 8, 12, 16, 20:
                body = bytes([2]).ljust(fixed_size, b"\0") + struct.pack("<HHHHI", 12, 1, 8, 1, 0)
                message = struct.pack("<IHHII", 16 + len(body), kind, 0, 0, 0) + body
                sample = Sample("sendto", "x86_64", number, 0, [1, 0, len(message), 0, 0, 0])
                sample.args[1] = sample.place(message)
                yield sample.pack(options=family | _IS_NETLINK | _HAS_STREAM)


def _signals():
    for number in range(32):
        yield Sample("", "x86_64", _SIGNAL, 0, [number, 1, 2, 3, 4, 5]).pack()


def write_seeds(corpus):
    corpus.mkdir(exist_ok=True)
    seeds = [*_made_up_calls(random.Random(0)), *_netlink_messages(), *_signals()]
    for index, seed in enumerate(seeds):
        (corpus / f"seed-{index}").write_bytes(seed)
    return len(seeds)


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1]))
    os.execv(FUZZER, [FUZZER, *LIMITS, *sys.argv[1:]])
