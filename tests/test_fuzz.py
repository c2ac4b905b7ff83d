"""No memory of a traced program makes a decoder crash, hang or allocate without bound."""

from pathlib import Path

import pytest

from described.fuzzing import FUZZER, LIMITS, write_seeds
from harness import give_to_user, reachable, run

MUTATIONS = 30_000


def test_a_short_seeded_run_finds_nothing():
    if not FUZZER.exists():
        pytest.skip("no fuzzer: install clang and libclang-rt-dev, configure, and run make check")
    runs = write_seeds(Path("corpus")) + MUTATIONS
    give_to_user("corpus")
    # A reload, which comes by the clock, would run inputs again and change the count.
    options = [*LIMITS, "-seed=1", "-reload=0", f"-runs={runs}"]
    result = run(reachable(FUZZER), *options, "corpus", timeout=240)
    assert f"Done {runs} runs" in result.check().stderr
