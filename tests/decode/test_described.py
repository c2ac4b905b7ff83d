"""Calls that are made up from the descriptions decode as in strace."""

import fnmatch

import pytest

from described.comparison import (
    fail_on,
    mismatches,
    replay_mismatches,
    split_mismatches,
    whole_trace_mismatches,
)
from described.coverage import coverage
from described.samples import samples_in, samples_of
from described.tables import calls_by_file, tables
from harness import ABIS, ALL_ABIS, NATIVE, syscall_numbers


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
    if option("corpus"):
        samples = list(
            samples_in(pytestconfig.invocation_params.dir / option("corpus"), calls, abi)
        )

    # This comes first because it needs no strace, whose absence skips the rest.
    fail_on(replay_mismatches(samples, abi), len(samples), pytestconfig)
    fail_on(mismatches(samples, abi), len(samples), pytestconfig)


def samples_for(patterns, config, rounds=None):
    calls = chosen_calls(NATIVE, patterns)
    rounds = rounds or config.getoption("rounds")
    return [s for call in calls for s in samples_of(call, NATIVE, config.getoption("seed"), rounds)]


def test_made_up_calls_are_split_as_in_strace(pytestconfig):
    # seccomp lets these two through.
    samples = samples_for(pytestconfig.getoption("calls"), pytestconfig, rounds=1)
    samples = [s for s in samples if s.result == 3 and s.call not in ("uprobe", "uretprobe")]
    fail_on(split_mismatches(samples), len(samples), pytestconfig)


def test_made_up_calls_are_dumped_as_in_strace(pytestconfig):
    samples = samples_for("*read*,*write*,*send*,*recv*,vmsplice,mq_timed*", pytestconfig, rounds=6)
    for sample in samples:
        sample.args[0] = 1
    found = whole_trace_mismatches(samples, "-e read=all -e write=all")
    fail_on(found, len(samples), pytestconfig)


def test_coverage_counts_each_call_in_one_family():
    families = coverage()
    for column, abi in enumerate(ALL_ABIS):
        assert sum(counts[column] for counts in families.values()) == len(syscall_numbers(abi))
