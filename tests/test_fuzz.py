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
    result = run(reachable(FUZZER), *LIMITS, "-seed=1", f"-runs={runs}", "corpus", timeout=240)
    assert f"Done {runs} runs" in result.check().stderr
