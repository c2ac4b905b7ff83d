"""Tracing made-up calls with strace and with utrace, and sorting what differs into kinds."""

import errno
import re
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import (
    build_probe,
    marked_region,
    parse_json_lines,
    read_text,
    run,
    strace,
    strace_with_i386,
    utrace,
    utrace_path,
)
from harness.traces import split_lines

from .differences import Difference, line_differences
from .samples import RESULTS

VARIANTS = {
    "x86_64": ["", "-v -y", "-X raw", "-v -X verbose", "-xx -N", "-s 0", "-e verbose=none"],
    "i386": ["", "-v -y"],
}
_DESIGNATORS = {"x86_64": "64", "i386": "32"}
_FREESTANDING = ["-nostdlib", "-ffreestanding", "-fno-stack-protector", "-fno-pie"]
_KNOWN = Path(__file__).with_name("known_differences")
_WIDTH = 200


@dataclass
class Mismatch:
    call: str
    variant: str
    difference: Difference
    line: str  # strace's

    @property
    def kind(self):
        return f"{self.call} {'.'.join(self.difference.place) or 'line'}"

    def __str__(self):
        """What the patterns in known_differences are matched against."""
        found = self.difference
        return f"{self.kind} [{self.variant}] {found.theirs} <> {found.ours} @ {self.line}"


def _trace(tracer, abi, result, variant):
    flags = ["-DSCRIPT_IS_I386"] if abi == "i386" else []
    program = build_probe("perform_calls", *_FREESTANDING, *flags, static=True)
    outcome = f"error={errno.errorcode[-result]}" if result < 0 else f"retval={result}"
    options = ["-qq", "-e", f"inject=all@{_DESIGNATORS[abi]}:{outcome}", *variant.split()]
    with Path("script").open("rb") as script:
        # -y shows where the output goes, so that is the same place every time.
        run(tracer, "-o", "trace", *options, program, stdin=script, output_dir=Path()).check()
    return marked_region(split_lines(read_text("trace")))


def _is_beyond_strace(difference, line, older_line):
    """strace 7.2 reads i386 structs as 64-bit ones. The older strace disagrees with it there."""
    knows_call = not older_line.startswith("syscall_")
    return knows_call and any(map(difference.overlaps, line_differences(line, older_line)))


def _compare_script(samples, abi, result, variant):
    tracers = [strace.path(), utrace_path(), *([strace_with_i386.path()] * (abi == "i386"))]
    traces = [_trace(tracer, abi, result, variant) for tracer in tracers]
    for tracer, lines in zip(tracers, traces):
        if len(lines) != len(samples):
            pytest.fail(f"{tracer} {variant}: {len(lines)} lines for {len(samples)} calls")
    for sample, theirs, ours, *older in zip(samples, *traces):
        for difference in line_differences(theirs, ours):
            if not (older and _is_beyond_strace(difference, theirs, older[0])):
                yield Mismatch(sample.call, f"{abi} {variant}".strip(), difference, theirs)


def _scripts(samples):
    """Writes the script for each result in turn."""
    for result in RESULTS:
        if chosen := [sample for sample in samples if sample.result == result]:
            Path("script").write_bytes(b"".join(sample.pack() for sample in chosen))
            yield chosen, result


def mismatches(samples, abi):
    for chosen, result in _scripts(samples):
        for variant in VARIANTS[abi]:
            yield from _compare_script(chosen, abi, result, variant)


def replay_mismatches(samples, abi):
    """Here a live run plays strace's part. Also fails if the calls' JSON is not sound."""
    for chosen, result in _scripts(samples):
        live = _trace(utrace_path(), abi, result, "--record=recording")
        utrace("--replay=recording", "-qq", "-o", "replayed").check()
        replayed = marked_region(split_lines(read_text("replayed")))
        for sample, theirs, ours in zip(chosen, live, replayed, strict=True):
            for difference in line_differences(theirs, ours):
                yield Mismatch(sample.call, f"{abi} replay", difference, theirs)
        utrace("--replay=recording", "--json", "-vy", "-o", "replayed").check()
        assert len(parse_json_lines(read_text("replayed"))) >= len(chosen)


def known_differences():
    lines = _KNOWN.read_text().splitlines()
    return [re.compile(line) for line in lines if line and not line.startswith("#")]


def _clip(text, start=0):
    return "..." * (start > 0) + text[start : start + _WIDTH] + "..." * (len(text) > start + _WIDTH)


def _describe(mismatch, count):
    theirs, ours = mismatch.difference.theirs, mismatch.difference.ours
    same = next(
        (i for i, (a, b) in enumerate(zip(theirs, ours)) if a != b), min(len(theirs), len(ours))
    )
    start = max(same - _WIDTH // 2, 0)
    return (
        f"{mismatch.kind} [{mismatch.variant}] x{count}: {_clip(' '.join(mismatch.line.split()))}\n"
        f"    strace: {_clip(theirs, start)}\n"
        f"    utrace: {_clip(ours, start)}"
    )


def _command(mismatch):
    """Tells apart the commands of a multiplexed call, by the names before the difference."""
    before = mismatch.line.partition(mismatch.difference.theirs)[0]
    return tuple(re.findall(r"[( =]([A-Z]\w+)(?: \*/)?, ", re.split(r"[\[{]", before)[0]))


def report(found, examples):
    """The simplest EXAMPLES of each kind, each with another command if the call has those."""
    kinds = {}
    for mismatch in sorted(found, key=lambda each: (len(each.variant), len(each.line))):
        kinds.setdefault(mismatch.kind, {}).setdefault(_command(mismatch), []).append(mismatch)
    groups = (group for kind in sorted(kinds) for group in [*kinds[kind].values()][:examples])
    return "\n".join(
        [*(_describe(group[0], len(group)) for group in groups), f"{len(kinds)} kinds"]
    )
