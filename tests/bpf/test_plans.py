"""The capture plans get all that the decoders read."""

import re

import pytest

from described.comparison import engine_mismatches, report
from described.samples import samples_of
from described.tables import tables
from harness import ABIS

CHAINED = r"BTRFS_IOC_INO_PATHS|lsm_get_self_attr.*\.\.\. /\* 0x"


# --no-stop has no second chance: whatever a plan lacks shows as not captured.
@pytest.mark.parametrize("variant", ["", "-v -yy", "-s 2", "-s 5000"])
@pytest.mark.parametrize("abi", ABIS)
def test_made_up_calls_are_captured_whole(abi, variant, pytestconfig):
    option = pytestconfig.getoption
    # seccomp lets the first two through. Another process's descriptors take a stop.
    left_out = {"uprobe", "uretprobe", *["kcmp", "pidfd_getfd"] * ("y" in variant)}
    calls = sorted(tables().calls[abi].keys() - left_out)
    samples = [s for call in calls for s in samples_of(call, abi, option("seed"), option("rounds"))]
    found = engine_mismatches(samples, abi, "--no-stop", variant)
    # Made-up offsets lead out of the buffer, where the kernel's never do and no plan follows.
    if found := [each for each in found if not re.search(CHAINED, each.line)]:
        pytest.fail(f"{report(found, option('examples'))} in {len(samples)} calls", False)
