"""Reading the stacks that -k prints."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from .processes import run
from .tracers import utrace_path
from .traces import split_lines
from .waiting import read_text

_FRAME = re.compile(
    r" > (?P<module>.+?(?: \(deleted\))?)\((?P<symbol>.*?)(?:\+(?P<offset>0x[0-9a-f]+))?\)"
    r" \[(?P<address>0x[0-9a-f]+)\](?: (?P<file>.+?)(?::(?P<line>\d+))?)??"
    r"(?:(?P<inlined> \(inlined\))| \((?P<kind>python|java|javascript|recursion)\))?"
)
_EVENT = re.compile(r"(?:\d+ +|\[pid +\d+\] )?(?:<\.\.\. |--- )?(\w*)")


@dataclass
class Frame:
    module: str
    symbol: str | None
    symbol_offset: int | None
    address: int
    file: str | None
    line: int | None
    inlined: bool
    kind: str | None = None


def _frame_of(match):
    return Frame(
        match["module"],
        match["symbol"] or None,
        int(match["offset"], 16) if match["offset"] else None,
        int(match["address"], 16),
        match["file"],
        int(match["line"]) if match["line"] else None,
        bool(match["inlined"]),
        match["kind"],
    )


@dataclass
class Stack:
    event: str  # The name of the call or signal.
    frames: list = field(default_factory=list)
    remarks: list = field(default_factory=list)  # Lines that are not frames, such as an error.

    def names_in(self, *files):
        """The symbols of the frames in FILES, which are compared by their last component."""
        wanted = {Path(file).name for file in files}
        return [f.symbol for f in self.frames if Path(f.module).name in wanted]


def parse_stacks(text):
    """The events of a trace that have a stack."""
    stacks = []
    for line in split_lines(text):
        if not line.startswith(" > "):
            stacks.append(Stack(_EVENT.match(line)[1]))
        elif match := _FRAME.fullmatch(line):
            stacks[-1].frames.append(_frame_of(match))
        else:
            stacks[-1].remarks.append(line[3:])
    return [stack for stack in stacks if stack.frames or stack.remarks]


def trace_stacks(*command, of="getppid", options=("-e", "getppid"), under=(), **run_options):
    """Runs COMMAND with -k. Returns the stacks of the event OF, or of all if that is None."""
    run(*under, utrace_path(), "-k", "-o", "trace", *options, *command, **run_options).check()
    return [stack for stack in parse_stacks(read_text("trace")) if of in (None, stack.event)]
