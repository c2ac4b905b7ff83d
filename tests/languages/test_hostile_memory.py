"""The readers of runtimes, on memory that a fuzzer makes up."""

import random
from pathlib import Path

from harness.fuzzers import built_fuzzer, check_fuzzer_finds_nothing


def test_fuzzer_finds_nothing():
    corpus, chance = Path("corpus"), random.Random(1)
    corpus.mkdir()
    for i in range(64):
        (corpus / str(i)).write_bytes(bytes([i]) + chance.randbytes(8 << i // 8))
    limits = ["-max_len=2048", "-timeout=10", "-malloc_limit_mb=128"]
    check_fuzzer_finds_nothing(built_fuzzer("runtime-fuzzer"), corpus, 3000, limits)
