"""Tracing made-up calls with strace and with utrace, and sorting what differs into kinds."""

import difflib
import errno
import itertools
import re
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import (
    NATIVE,
    as_ordinary_user,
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
    "aarch64": ["-v -y"],
}
_DESIGNATORS = {"x86_64": "64", "i386": "32"}
_FREESTANDING = ["-nostdlib", "-ffreestanding", "-fno-stack-protector", "-fno-pie"]
_KNOWN = Path(__file__).with_name("known_differences")
_WIDTH = 200
_MOST_DEATHS = 30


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


def _run_whole(tracer, abi, result, variant):
    flags = {"i386": ["-DSCRIPT_IS_I386"], "aarch64": ["-DANSWERS_ITSELF"]}.get(abi, [])
    program = build_probe("perform_calls", *_FREESTANDING, *flags, static=True)
    outcome = f"error={errno.errorcode[-result]}" if result < 0 else f"retval={result}"
    options = ["-qq", *variant.split()]
    if abi in _DESIGNATORS:
        options += ["-e", f"inject=all@{_DESIGNATORS[abi]}:{outcome}"]
    with Path("script").open("rb") as script:
        # -y shows where the output goes, so that is the same place every time.
        ended = run(tracer, "-o", "trace", *options, program, stdin=script, output_dir=Path())
    return ended, split_lines(read_text("trace"))


def _run(*arguments):
    """Returns the Result and the lines of the script's calls."""
    ended, lines = _run_whole(*arguments)
    return ended, marked_region(lines)


def _write_script(samples):
    Path("script").write_bytes(b"".join(sample.pack() for sample in samples))


def _our_lines(samples, abi, result, variant):
    _write_script(samples)
    ended, lines = _run(utrace_path(), abi, result, variant)
    ended.check()
    return lines


def _their_lines(reference, samples, abi, result, variant):
    """None stands for a call on which strace has died, as it does on some sets of signals."""
    lines = []
    for _ in range(_MOST_DEATHS):
        _write_script(samples[len(lines) :])
        ended, more = _run(reference.path(), abi, result, variant)
        if ended.status == 0:
            return lines + more
        lines += [*more[:-1], None]
    pytest.fail(f"{ended.command}\nkeeps failing:\n{ended.stderr[-500:]}", pytrace=False)


def _is_beyond_strace(difference, line, older_line):
    """strace 7.2 reads i386 structs as 64-bit ones. The older strace disagrees with it there."""
    knows_call = older_line and not older_line.startswith("syscall_")
    return knows_call and any(map(difference.overlaps, line_differences(line, older_line)))


def _compare_script(samples, abi, result, variant):
    script = samples, abi, result, variant
    older = _their_lines(strace_with_i386, *script) if abi == "i386" else [None] * len(samples)
    rows = zip(samples, _their_lines(strace, *script), _our_lines(*script), older, strict=True)
    for sample, theirs, ours, older_line in rows:
        for difference in line_differences(theirs, ours) if theirs else []:
            if not _is_beyond_strace(difference, theirs, older_line):
                yield Mismatch(sample.call, f"{abi} {variant}".strip(), difference, theirs)


def _scripts(samples):
    """One run of a tracer injects one result."""
    for result in RESULTS:
        if chosen := [sample for sample in samples if sample.result == result]:
            yield chosen, result


def mismatches(samples, abi, variants=None):
    for chosen, result in _scripts(samples):
        for variant in variants or VARIANTS[abi]:
            yield from _compare_script(chosen, abi, result, variant)


def traces_of_both(samples, variant):
    for chosen, result in _scripts(samples):
        _write_script(chosen)
        yield [_run_whole(t, NATIVE, result, variant)[1] for t in (strace.path(), utrace_path())]


def replay_mismatches(samples, abi):
    """Here a live run plays strace's part. Also fails if the calls' JSON is not sound."""
    for chosen, result in _scripts(samples):
        live = _our_lines(chosen, abi, result, "--record=recording")
        utrace("--replay=recording", "-qq", "-o", "replayed").check()
        replayed = marked_region(split_lines(read_text("replayed")))
        for sample, theirs, ours in zip(chosen, live, replayed, strict=True):
            for difference in line_differences(theirs, ours):
                yield Mismatch(sample.call, f"{abi} replay", difference, theirs)
        utrace("--replay=recording", "--json", "-vy", "-o", "replayed").check()
        assert len(parse_json_lines(read_text("replayed"))) >= len(chosen)


def whole_trace_mismatches(samples, variant):
    """For options that add lines or leave calls out. A call goes with the lines after it."""
    for theirs, ours in traces_of_both(samples, variant):
        sides = ["\n".join(side[1:]).replace("\n ", " ").split("\n") for side in (theirs, ours)]
        sides = [[re.sub(r"pid \d+", "pid", line) for line in side] for side in sides]
        for tag, i, j, k, m in difflib.SequenceMatcher(None, *sides, autojunk=False).get_opcodes():
            pairs = itertools.zip_longest(sides[0][i:j], sides[1][k:m], fillvalue="(nothing)")
            for a, b in pairs if tag != "equal" else []:
                call = (a if "(nothing)" not in a else b).partition("(")[0]
                for difference in line_differences(a, b):
                    yield Mismatch(call, f"{NATIVE} {variant}", difference, a)


def _first_halves(tracer):
    """The process that answers makes a call of its own inside each one, which splits the line."""
    program = build_probe("perform_calls", *_FREESTANDING, "-DANSWERS_ITSELF", static=True)
    with Path("script").open("rb") as script:
        run(tracer, "-o", "trace", "-fqqN", program, stdin=script, output_dir=Path()).check()
    lines = [line.split(None, 1) for line in split_lines(read_text("trace"))]
    own = [text for pid, text in lines if pid == lines[0][0] and not text.startswith("<...")]
    return marked_region(own)


def split_mismatches(samples):
    _write_script(samples)
    sides = [_first_halves(tracer) for tracer in (strace.path(), utrace_path())]
    for sample, theirs, ours in zip(samples, *sides, strict=True):
        halves = [line.replace(" <unfinished ...>", ") = ?") for line in (theirs, ours)]
        for difference in line_differences(*halves):
            yield Mismatch(sample.call, f"{NATIVE} -N split", difference, halves[0])


def _answered_lines(abi, options):
    flags = ["-DANSWERS_ITSELF", *["-DSCRIPT_IS_I386"] * (abi == "i386")]
    program = build_probe("perform_calls", *_FREESTANDING, *flags, static=True)
    with Path("script").open("rb") as script:
        arguments = ["-o", "trace", "-qq", *as_ordinary_user(), *options, program]
        utrace(*arguments, stdin=script, output_dir=Path(), root=True).check()
    return marked_region(split_lines(read_text("trace")))


def engine_mismatches(samples, abi, engine, variant):
    """Here ptrace plays strace's part."""
    for chosen, _ in _scripts(samples):
        _write_script(chosen)
        sides = [_answered_lines(abi, [*more, *variant.split()]) for more in ([], [engine])]
        for sample, theirs, ours in zip(chosen, *sides, strict=True):
            for difference in line_differences(theirs, ours):
                yield Mismatch(sample.call, f"{abi} {variant}", difference, theirs)


def known_differences():
    lines = _KNOWN.read_text().splitlines()
    return [re.compile(line) for line in lines if line and not line.startswith("#")]


def fail_on(found, count, config):
    """COUNT calls were compared."""
    known = [] if config.getoption("known") else known_differences()
    if found := [each for each in found if not any(k.match(str(each)) for k in known)]:
        pytest.fail(f"{report(found, config.getoption('examples'))} in {count} calls", False)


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
