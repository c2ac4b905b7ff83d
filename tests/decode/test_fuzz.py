"""No memory of a traced program makes a decoder crash, hang or allocate without bound."""

from pathlib import Path

from described.fuzzing import FUZZER, LIMITS, write_seeds
from harness.fuzzers import built_fuzzer, check_fuzzer_finds_nothing

MUTATIONS = 30_000


def test_a_short_seeded_run_finds_nothing():
    fuzzer = built_fuzzer(FUZZER.name)
    runs = write_seeds(Path("corpus")) + MUTATIONS
    check_fuzzer_finds_nothing(fuzzer, "corpus", runs, LIMITS)
