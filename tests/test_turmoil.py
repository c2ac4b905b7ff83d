"""Under load and sudden deaths, no call is lost or shown twice, and nothing is left behind."""

import re

import pytest

from harness import build_probe, read_text, utrace, wait_until_nothing_is_left


@pytest.mark.parametrize("filtering", [[], ["--no-seccomp-bpf"]])
@pytest.mark.parametrize("follow", [[], ["-f"]])
@pytest.mark.parametrize(
    ("way", "count"), [("threads", 300), ("kills", 100), ("exec", 1), ("signals", 300)]
)
def test_every_call_is_shown_once(way, count, follow, filtering):
    options = [*follow, *filtering, "-e", "chdir", "-o", "log", "--record=run"]
    assert utrace(*options, build_probe("turmoil"), way, count).check().stderr == ""
    trace = read_text("log")
    by_leader = way in ("kills", "signals")
    assert trace.count('chdir("/mark"') == (count if follow or by_leader else 0)
    assert len(re.findall(r"\) += ", trace)) == trace.count("chdir(")
    assert trace.endswith("+++ exited with 0 +++\n") or way == "kills"
    utrace("--replay=run", "-o", "replayed").check()
    assert read_text("replayed") == trace
    wait_until_nothing_is_left()
