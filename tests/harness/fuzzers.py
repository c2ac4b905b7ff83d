"""Short, repeatable runs of the fuzzers."""

import shutil
from pathlib import Path

import pytest

from .paths import BUILD_DIR
from .processes import fixed_addresses, run
from .users import give_to_user, reachable


def built_fuzzer(name):
    fuzzer = BUILD_DIR / "fuzz" / name
    if not fuzzer.exists():
        pytest.skip("no fuzzer: install clang and libclang-rt-dev, configure, and run make check")
    return fuzzer


def check_fuzzer_finds_nothing(fuzzer, corpus, runs, limits):
    """What it does find is kept beside it, since the test's folder does not last."""
    findings = Path("findings")
    findings.mkdir()
    give_to_user(findings)
    give_to_user(corpus)
    # Mutations draw on the addresses that the code compares, and reloads come by the clock.
    repeatable = [*fixed_addresses(), reachable(fuzzer), "-seed=1", "-reload=0"]
    options = [*limits, f"-runs={runs}", f"-artifact_prefix={findings}/"]
    result = run(*repeatable, *options, corpus, timeout=240)
    for finding in findings.iterdir():
        print("To repeat it:", fuzzer, shutil.copy(finding, fuzzer.parent))
    assert f"Done {runs} runs" in result.check().stderr
