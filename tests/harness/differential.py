"""Running one command under strace and under utrace, and comparing all that they show."""

import functools
import re
import shlex
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pytest

from .matching import differences
from .processes import fixed_addresses, run
from .tracers import strace, utrace_path
from .traces import split_by_pid, split_lines, trace_by_process, whole_trace
from .users import give_to_user
from .waiting import read_text

MOST_REFERENCE_RUNS = 8
# A child's CPU time is almost always 0, so runs of strace seldom reveal that it can differ.
CHILD_CPU_TIME = r"\bsi_[us]time=(\d+(?: /\* [\d.]+ s \*/)?)"
# The first execve is made by the tracer's child, from the tracer's own memory.
_FIRST_ENVIRONMENT = r"\bexecve\(.*[ =](0x[0-9a-f]+) /\* \d+ vars? \*/"
# What strace says about its own build and its own reads.
_CHATTER = re.compile(r"strace: (WARNING: Proper structure decoding|umove\w+: short read) .*\n")
_PADDING = r"(?<=\))( +)= [^\"]*$"
# See probe.h.
_FAILED_REQUIRE = re.compile(r"^.*:\d+: REQUIRE\(.*", re.MULTILINE)


def _mask(line, pattern):
    def replace(match):
        start, end = match.span(1 if match.re.groups else 0)
        return f"{line[match.start() : start]}<masked>{line[end : match.end()]}"

    return re.sub(pattern, replace, line)


@dataclass
class Scenario:
    """A command, and how to run it and read its trace. Every run starts in the same, new folder."""

    command: list
    # Fills the folder, which it is given, before each run.
    prepare: Callable | None = None
    # Reads the trace from stderr, mixed with the program's own output, instead of using -o.
    on_stderr: bool = False
    # Splits the lines of -f by process. The files of -ff always are.
    per_process: bool = False
    # Patterns to blank: group 1, or else the whole match. Only for what repeated runs of strace
    # do not reveal as noise.
    masks: tuple = ()
    root: bool = False
    env: dict | None = None
    input: str | None = None

    def run(self, tracer, options):
        """Returns the Result, and the text of each trace file by its pid (None without -ff)."""
        folder, traces, output = (Path(name).resolve() for name in ["cwd", "traces", "output"])
        for path in folder, traces, output:
            shutil.rmtree(path, ignore_errors=True)
            path.mkdir()
        if self.prepare:
            self.prepare(folder)
        give_to_user(folder)
        give_to_user(traces)
        destination = [] if self.on_stderr else ["-o", traces / "trace"]
        command = [*fixed_addresses(), tracer, *destination, *options, *self.command]
        result = run(
            *command, cwd=folder, output_dir=output, root=self.root, env=self.env, input=self.input
        )
        result.stderr = _CHATTER.sub("", result.stderr.replace(f"{tracer}: ", "strace: "))
        if failure := _FAILED_REQUIRE.search(result.stderr):
            pytest.fail(f"{result.command}\n{failure[0]}", pytrace=False)
        if self.on_stderr:
            return result, {None: result.stderr}
        files = {int(p.suffix[1:]) if p.suffix else None: read_text(p) for p in traces.iterdir()}
        if not any(files.values()):
            pytest.fail(f"{result.command}\nwrote no trace:\n{result.stderr}", pytrace=False)
        return result, files

    def observe(self, tracer, options):
        """Returns a Trace whose streams also hold the exit status and the program's output."""
        result, files = self.run(tracer, options)
        masks = [CHILD_CPU_TIME, *self.masks]
        if None not in files:
            streams = {pid: split_lines(text) for pid, text in files.items()}
            trace = trace_by_process(streams, result.pid)
        elif self.per_process:
            trace = trace_by_process(split_by_pid(split_lines(files[None])), result.pid)
            masks.append(_PADDING)  # It depends on whether the call was interrupted.
        else:
            trace = whole_trace(files[None], result.pid)
        first_lines = trace.streams.get("trace") or trace.streams.get("pid 1") or []
        first_lines[:1] = [_mask(line, _FIRST_ENVIRONMENT) for line in first_lines[:1]]
        trace.streams["status"] = [f"status_{result.status}".replace("-", "signal_")]
        trace.streams["stdout"] = split_lines(result.stdout)
        trace.streams["stderr"] = [] if self.on_stderr else split_lines(result.stderr)
        for lines in trace.streams.values():
            lines[:] = [functools.reduce(_mask, masks, line) for line in lines]
        return trace

    def compare(self, options, *, reference=strace, racy=None, only_ours=()):
        """Fails unless one run of utrace shows what REFERENCE shows. Returns utrace's Trace.

        strace runs again only after a difference, to learn whether that is noise. Its runs then
        lie on both sides of utrace's, so any clock or counter that moved differs between them.
        """
        references = [self.observe(reference.path(), options)]
        ours = self.observe(utrace_path(), [*only_ours, *options])
        while diff := differences(ours, references, racy):
            if len(references) == MOST_REFERENCE_RUNS:
                arguments = shlex.join(map(str, [*only_ours, *options, *self.command]))
                pytest.fail(f"utrace differs from strace with: {arguments}\n{diff}", pytrace=False)
            references.append(self.observe(reference.path(), options))
        return ours


def compare_with_strace(options, command, *, reference=strace, racy=None, **scenario):
    """Checks trace, exit status and output. Further keywords are those of Scenario."""
    return Scenario(command, **scenario).compare(options, reference=reference, racy=racy)
