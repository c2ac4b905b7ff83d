"""Calls that are made up from the descriptions decode as in strace."""

import fnmatch

import pytest

from described.comparison import known_differences, mismatches, report
from described.samples import samples_of
from described.tables import calls_by_file, tables
from harness import ABIS


def chosen_calls(abi, patterns):
    chosen = set()
    for pattern in patterns.split(","):
        chosen.update(fnmatch.filter(tables().calls[abi], pattern))
        for file, calls in calls_by_file().items():
            chosen.update(calls if fnmatch.fnmatch(file, pattern) and "." in pattern else ())
    return sorted(chosen & tables().calls[abi].keys())


@pytest.mark.parametrize("abi", ABIS)
def test_made_up_calls_decode_as_in_strace(abi, pytestconfig):
    option = pytestconfig.getoption
    calls = chosen_calls(abi, option("calls"))
    if not calls:
        pytest.skip(f"{abi} has no such call")
    samples = [s for call in calls for s in samples_of(call, abi, option("seed"), option("rounds"))]
    known = [] if option("known") else known_differences()
    found = [
        mismatch
        for mismatch in mismatches(samples, abi)
        if not any(pattern.match(str(mismatch)) for pattern in known)
    ]
    if found:
        pytest.fail(f"{report(found, option('examples'))} in {len(samples)} calls", pytrace=False)
